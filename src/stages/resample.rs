//! Evenly spaced points on a closed polyline, or on the spline through it.

use crate::math::{Ring, Vec2};
use crate::team::prelude::*;

/// Each pass halves the error of the spline's second derivatives.
const SPLINE_PASSES: usize = 12;

/// Finds the edges of a ring that evenly spaced points lie on, in rising order.
#[derive(CubeType, Clone, Copy)]
struct Ruler {
    /// The ring's arc lengths.
    along: Words,
    edges: usize,
    step: f32,
    /// On the CPU, where a search would branch: at each point that is the first on an edge, that edge.
    marks: Words,
}

/// The CPU works out a few runs' marks as vectors, and then stores them one by one.
#[inline(always)]
fn mark_edges(along: Words, edges: usize, per_length: f32, points: usize, marks: Words) {
    let mut firsts = [0u32; 64];
    for start in (0..edges).step_by(firsts.len()) {
        let count = (edges - start).min(firsts.len());
        let firsts = &mut firsts[..span(count).end];
        for (place, first) in firsts.iter_mut().enumerate() {
            let point = ceil_index(along.get(start + place) * per_length, points) as u32;
            *first = select(is_among(0, place, count), point, points as u32);
        }
        for (four, firsts) in firsts.as_chunks::<4>().0.iter().enumerate() {
            keep_scalar();
            for (place, &first) in firsts.iter().enumerate() {
                marks.set_word(first as usize, (start + 4 * four + place) as u32);
            }
        }
    }
}

mod mark_edges {
    use super::*;

    type Count = NativeExpand<usize>;
    type Row = <Words as CubeType>::ExpandType;

    pub fn expand(_: &mut Scope, _: Row, _: Count, _: NativeExpand<f32>, _: Count, _: Row) {}
}

#[cube]
impl Ruler {
    #[inline(always)]
    fn new(along: Words, edges: usize, points: usize, marks: Words) -> Ruler {
        let step = along.get(edges) / float(points);
        if !on_device() {
            for point in span(points) {
                marks.set_word(point, 0);
            }
            let per_length = 1.0f32 / max(step, TINY);
            mark_edges(along, edges, per_length, points, marks);
        }
        Ruler { along, edges, step, marks }
    }

    /// The edge of `point`, given that of an earlier one.
    #[inline(always)]
    fn edge(self, point: usize, earlier: usize) -> usize {
        let mut low = earlier;
        if on_device() {
            let mut high = self.edges;
            while high - low > 1 {
                let middle = (low + high) / 2;
                let passed = self.along.get(middle) <= float(point) * self.step;
                low = select(passed, middle, low);
                high = select(passed, high, middle);
            }
        } else {
            low = low.max(self.marks.word(point) as usize);
        }
        low
    }

    /// How far along its edge `point` is, from 0 to 1, where `arcs` has the arc lengths at the edges' ends.
    #[inline(always)]
    fn fraction(self, point: usize, arcs: &Pairs, place: usize) -> f32 {
        let start = arcs.get(place, 0usize);
        clamp(
            fma(float(point), self.step, -start) / max(arcs.get(place, 1usize) - start, TINY),
            0.0,
            1.0,
        )
    }
}

/// An edge of a ring for each place of [`Pairs`].
#[derive(CubeType)]
struct Edges {
    x: Pairs,
    y: Pairs,
}

#[cube]
impl Edges {
    #[inline(always)]
    fn zeros() -> Edges {
        Edges { x: Pairs::zeros(), y: Pairs::zeros() }
    }

    #[inline(always)]
    fn read(&mut self, place: usize, ring: Ring, edge: usize) {
        self.x.read(place, ring.xs(), edge);
        self.y.read(place, ring.ys(), edge);
    }

    /// The start or the end of one, for an `end` of 0 or 1.
    #[inline(always)]
    fn point(&self, place: usize, #[comptime] end: usize) -> Vec2 {
        Vec2::new(self.x.get(place, end), self.y.get(place, end))
    }
}

/// Fills `target` with points at even steps along `source`, times `factor`. They lie on its edges, or if
/// `splined`, on the spline whose second derivatives are `bends`.
#[cube]
#[inline(always)]
fn place_points(
    team: Team,
    source: Ring,
    along: Words,
    factor: f32,
    bends: Ring,
    target: Ring,
    spare: Words,
    #[comptime] splined: bool,
) {
    let ruler = Ruler::new(along, source.count, target.count, spare);
    let mut edge: usize = 0;
    let mut arcs = Pairs::zeros();
    let mut edges = Edges::zeros();
    let mut bent = Edges::zeros();
    for turn in each(target.count.div_ceil(pair_places())) {
        let start = turn * pair_places();
        for place in places_for(target.count - start) {
            edge = ruler.edge(start + place, edge);
            arcs.read(place, along, edge);
            edges.read(place, source, edge);
            if splined {
                bent.read(place, bends, edge);
            }
        }
        for place in places_for(target.count - start) {
            let fraction = ruler.fraction(start + place, &arcs, place);
            let mut point =
                edges.point(place, 0usize).towards(edges.point(place, 1usize), fraction);
            if splined {
                let rest = 1.0f32 - fraction;
                let bulge = bent
                    .point(place, 0usize)
                    .times(1.0f32 + rest)
                    .moved(bent.point(place, 1usize), 1.0f32 + fraction);
                point = point.moved(bulge, fraction * rest * (-1.0f32 / 6.0f32));
            }
            target.put(start + place, point.times(factor));
        }
    }
    target.close(team);
}

/// Fills `target` with evenly spaced points of `source`, from its point 0, times `factor`.
/// `along` holds the source's arc lengths.
#[cube]
#[multiversion(targets = "simd")]
pub fn space_evenly(
    team: Team,
    source: Ring,
    along: Words,
    factor: f32,
    target: Ring,
    spare: Words,
) {
    place_points(team, source, along, factor, source, target, spare, false);
}

/// Fills `along` with the arc lengths of `ring`, and returns its length.
#[cube]
#[multiversion(targets = "simd")]
pub fn measure_arcs(team: Team, ring: Ring, along: Words) -> f32 {
    ring.arc_lengths(team, along)
}

/// Fills `target` with evenly spaced points of `source`, from its point 0.
#[cube]
pub fn resample(team: Team, source: Ring, target: Ring, along: Words, spare: Words) {
    measure_arcs(team, source, along);
    space_evenly(team, source, along, 1.0, target, spare);
}

/// Like [`space_evenly`], on the periodic C² cubic spline through nearly even points. `bends` and `other`
/// are rings of the source's size to work in; `target` may share memory with `other`.
#[cube]
#[multiversion(targets = "simd")]
pub fn space_on_spline(
    team: Team,
    source: Ring,
    along: Words,
    bends: Ring,
    other: Ring,
    target: Ring,
    spare: Words,
) {
    source.transform(team, Vec2::new(0.0, 0.0), 0.0, bends);
    for _ in 0..SPLINE_PASSES / 2 {
        refine_bends(team, source, bends, other);
        refine_bends(team, source, other, bends);
    }
    place_points(team, source, along, 1.0, bends, target, spare, true);
}

/// One Jacobi pass on m₋ + 4m + m₊ = 6(x₋ − 2x + x₊), whose solution is the second derivatives.
#[cube]
#[inline(always)]
fn refine_bends(team: Team, points: Ring, from: Ring, to: Ring) {
    for index in span(points.count) {
        let second = points.edge(index).plus(points.before(index).minus(points.at(index)));
        to.put(index, second.times(1.5).moved(from.before(index).plus(from.after(index)), -0.25));
    }
    to.close(team);
}
