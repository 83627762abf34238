//! One stored track, as the queries read it.

use super::arcs::ArcLengths;
use crate::math::{Vec2, mix, point_at};
use crate::team::prelude::*;
use crate::track::blocks::{BLOCK, Blocks};
use crate::track::{BatchView, Defects, Field, NO_GENERATOR};

/// The defects with which the road is not a ring of convex cells that do not overlap.
const TANGLED: u32 =
    Defects::FOLDED.union(Defects::BORDERS_CROSS).union(Defects::WRONG_TURNING).bits();

/// The most points in a lap that wide runs test whole, which is quicker than working out skips.
pub const SHORT: usize = 128;

/// The edges on each side of an agent on the road that a search for its borders may test.
const NEARBY: usize = 4;

/// How far from `from` to `to` the point of that segment is that is nearest to `point`.
#[cube]
#[inline(always)]
pub fn nearest_fraction(from: Vec2, to: Vec2, point: Vec2) -> f32 {
    let edge = to.minus(from);
    clamp(point.minus(from).dot(edge) / max(edge.length_squared(), TINY), 0.0, 1.0)
}

/// A place on a line: so much of the way along an edge.
#[derive(CubeType, Clone, Copy)]
pub struct EdgePoint {
    pub edge: usize,
    pub fraction: f32,
}

/// The point of a line that is nearest to some other point.
#[derive(CubeType, Clone, Copy)]
pub struct Foot {
    pub place: EdgePoint,
    pub point: Vec2,
    /// The other point's distance, positive to the left.
    pub offset: f32,
    /// The unit vector along which the offset grows.
    pub normal: Vec2,
}

/// The centerline or a border. Edge `i` runs from point `i` to the next.
#[derive(CubeType, Clone, Copy)]
pub struct Polyline {
    pub points: Words,
    pub count: usize,
}

#[cube]
impl Polyline {
    /// A run may read past the last point, since other fields follow these in the buffer.
    #[inline(always)]
    pub fn at(self, index: usize) -> Vec2 {
        point_at(self.points, index)
    }

    #[inline(always)]
    pub fn end(self, edge: usize) -> Vec2 {
        self.at(self.next(edge))
    }

    /// Likewise, for an edge in a run. The CPU reads consecutive points, so that a run of them is one vector.
    #[inline(always)]
    pub fn end_in_run(self, edge: usize) -> Vec2 {
        if on_device() {
            self.end(edge)
        } else {
            // LLVM would turn a select of two loads into a gather. Weights of 0 and 1 are as exact.
            let last = select(edge as u32 + 1 == self.count as u32, 1.0f32, 0.0f32);
            self.at(edge + 1).times(1.0f32 - last).moved(self.at(0usize), last)
        }
    }

    #[inline(always)]
    pub fn next(self, index: usize) -> usize {
        select(index + 1 == self.count, 0usize, index + 1)
    }

    #[inline(always)]
    pub fn previous(self, index: usize) -> usize {
        select(index == 0, self.count, index) - 1
    }

    #[inline(always)]
    pub fn edge(self, edge: usize) -> Vec2 {
        self.end(edge).minus(self.at(edge))
    }

    #[inline(always)]
    pub fn point(self, place: EdgePoint) -> Vec2 {
        self.at(place.edge).towards(self.end(place.edge), place.fraction)
    }

    /// The direction of travel, which turns smoothly from one point's tangent to the next's.
    #[inline(always)]
    pub fn tangent(self, place: EdgePoint) -> Vec2 {
        self.bearing(place).unit()
    }

    /// Likewise, of about unit length.
    #[inline(always)]
    pub fn bearing(self, place: EdgePoint) -> Vec2 {
        let edge = self.edge(place.edge);
        let first = edge.plus(self.edge(self.previous(place.edge))).unit();
        let second = edge.plus(self.edge(self.next(place.edge))).unit();
        first.towards(second, place.fraction)
    }

    #[inline(always)]
    pub fn distance_squared(self, edge: usize, point: Vec2) -> f32 {
        let (from, to) = (self.at(edge), self.end(edge));
        from.towards(to, nearest_fraction(from, to, point)).minus(point).length_squared()
    }

    /// The edge at which the distance to `point` stops falling, either way from `start`.
    #[inline(always)]
    pub fn descend(self, start: usize, point: Vec2) -> usize {
        let mut edge = copy_of(start);
        let mut least = self.distance_squared(edge, point);
        for way in 0..2u32 {
            for _ in 0..self.count {
                let other = select(way == 0, self.next(edge), self.previous(edge));
                let distance = self.distance_squared(other, point);
                if distance >= least {
                    break;
                }
                edge = other;
                least = distance;
            }
        }
        copy_of(edge)
    }

    /// A normal to the left, of any length. At a corner it halves the angle, and so tells the sides apart
    /// for all that is nearest to the corner (Bærentzen and Aanæs's pseudonormal).
    #[inline(always)]
    pub fn leftward(self, place: EdgePoint) -> Vec2 {
        let before = select(place.fraction <= 0.0, self.previous(place.edge), place.edge);
        let other = select(place.fraction >= 1.0, self.next(place.edge), before);
        self.edge(place.edge).unit().plus(self.edge(other).unit()).left()
    }

    /// The foot of `point` on `edge`, which is the nearest edge to it.
    #[inline(always)]
    pub fn foot(self, edge: usize, point: Vec2) -> Foot {
        let fraction = nearest_fraction(self.at(edge), self.end(edge), point);
        let place = EdgePoint { edge, fraction };
        let (foot, leftward) = (self.point(place), self.leftward(place));
        let away = point.minus(foot);
        let side = select(away.dot(leftward) < 0.0, -1.0f32, 1.0f32);
        let at_corner = ((fraction <= 0.0) | (fraction >= 1.0)) & (away.length_squared() > TINY);
        let normal = away.unit().times(side).or_else(at_corner, leftward.unit());
        Foot { place, point: foot, offset: side * away.length(), normal }
    }
}

/// A track. Only `count` may be used if that is 0.
#[derive(CubeType, Clone, Copy)]
pub struct Lap {
    pub center: Polyline,
    pub left: Polyline,
    pub right: Polyline,
    pub count: usize,
    pub length: f32,
    pub along: ArcLengths,
    /// The judge found its edges even. It does not look at the user's own.
    pub is_even: bool,
    pub blocks: Blocks,
    pub curvature: Words,
    batch: BatchView,
    slot: usize,
}

#[cube]
impl Lap {
    #[inline(always)]
    pub fn new(batch: BatchView, slot: usize) -> Lap {
        let count = batch.count(slot);
        let length = batch.field(slot, Field::Length).get(0usize);
        let is_generated = batch.word(slot, Field::Generator) != NO_GENERATOR;
        let defects = batch.word(slot, Field::Defects);
        Lap {
            center: Polyline { points: batch.field(slot, Field::Center), count },
            left: Polyline { points: batch.field(slot, Field::Left), count },
            right: Polyline { points: batch.field(slot, Field::Right), count },
            count,
            length,
            along: ArcLengths::new(batch.field(slot, Field::ArcLength), count, length),
            is_even: is_generated & (defects & comptime!(Defects::UNEVEN.bits()) == 0),
            blocks: Blocks::new(batch, slot, count),
            curvature: batch.field(slot, Field::Curvature),
            batch,
            slot,
        }
    }

    /// Starts the CPU loading what queries near `arc` will read, with or without `rays`, and with points as
    /// far as `ahead`. A batch outgrows its caches, and a search would wait for one miss after another.
    #[inline(always)]
    pub fn prefetch(self, arc: f32, ahead: f32, rays: bool) {
        let edge = floor_index(arc * self.along.density, self.count);
        let onward = ceil_index(ahead * self.along.density, 3 * BLOCK) + 2;
        // A search reads whole blocks, as far as a few edges either way.
        let is_short = self.count <= SHORT;
        let before = select(is_short, edge, (edge + BLOCK - NEARBY) % BLOCK + NEARBY);
        let after = (BLOCK + 1 - (edge + NEARBY) % BLOCK + NEARBY).max(onward);
        let after = select(is_short, self.count - edge, after);
        let seen = select(rays & !is_short, 3 * BLOCK, 0usize);
        self.blocks.middles.prefetch(3 * self.blocks.count);
        self.prefetch_line(self.center, edge, before, after);
        self.prefetch_line(self.left, edge, before.max(seen), after.max(seen));
        self.prefetch_line(self.right, edge, before.max(seen), after.max(seen));
        self.along.prefetch_from(edge, 1usize, onward, self.along.arcs, 1usize);
        if ahead > 0.0 {
            self.along.prefetch_from(edge, 1usize, onward, self.curvature, 1usize);
        }
    }

    #[inline(always)]
    fn prefetch_line(self, line: Polyline, edge: usize, before: usize, after: usize) {
        // Every run of edges reads point 0 too.
        line.points.prefetch(1usize);
        self.along.prefetch_from(edge, before, after, line.points, 2usize);
    }

    /// The left border, or else the right.
    #[inline(always)]
    pub fn border(self, left: bool) -> Polyline {
        let apart = self.batch.start(Field::Right) - self.batch.start(Field::Left);
        Polyline { points: self.left.points.skip(select(left, 0usize, apart)), count: self.count }
    }

    #[inline(always)]
    pub fn seed(self) -> u32 {
        self.batch.word(self.slot, Field::Seed)
    }

    #[inline(always)]
    pub fn half_width(self) -> f32 {
        self.batch.field(self.slot, Field::HalfWidth).get(0usize)
    }

    /// Whether the cells between cross-sections are convex, and cover no point twice.
    #[inline(always)]
    pub fn is_untangled(self) -> bool {
        self.batch.word(self.slot, Field::Defects) & TANGLED == 0
    }

    #[inline(always)]
    pub fn is_hilly(self) -> bool {
        self.batch.hilly
    }

    /// The centerline's z at each point. Only a hilly batch has these, `banks` and `border_heights`.
    #[inline(always)]
    pub fn heights(self) -> Words {
        self.batch.field(self.slot, Field::Height)
    }

    #[inline(always)]
    pub fn banks(self) -> Words {
        self.batch.field(self.slot, Field::Bank)
    }

    /// The z of the left border and of the right.
    #[inline(always)]
    pub fn border_heights(self, index: usize) -> Vec2 {
        point_at(self.batch.border_heights(self.slot), index)
    }

    /// What a `row` with a number for each point has at `place`.
    #[inline(always)]
    pub fn between(self, row: Words, place: EdgePoint) -> f32 {
        mix(row.get(place.edge), row.get(self.center.next(place.edge)), place.fraction)
    }

    /// The widths to the left and to the right.
    #[inline(always)]
    pub fn widths(self, place: EdgePoint) -> Vec2 {
        self.widths_at(place.edge)
            .towards(self.widths_at(self.center.next(place.edge)), place.fraction)
    }

    #[inline(always)]
    pub fn widths_at(self, index: usize) -> Vec2 {
        let center = self.center.at(index);
        let left = self.left.at(index).minus(center);
        Vec2::new(left.length(), self.right.at(index).minus(center).length())
    }
}
