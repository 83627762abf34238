//! From the outline to the centerline: an arc in each vertex, eased into its straights.

use super::measures::{CORNER_BEND, bend_at};
use super::targets::CircuitTargets;
use crate::generators::GeneratorScratch;
use crate::math::{Ring, Vectors, atan2, direction};
use crate::rng::salted_uniform;
use crate::team::prelude::*;

/// The widest corner in road widths, well short of the 20 that count as straight.
const WIDEST_RADIUS: f32 = 14.0;
/// The straight, in road widths, that keeps two corners of one hand apart.
const PARTING: f32 = 1.3;
/// Curvature changes evenly over twice this many road widths.
const EASING: f32 = 0.4;
/// The most points on either side that easing reads, which a ring's wrap-around must cover.
const EASING_POINTS: usize = 15;
/// Rounds in which arcs share out what is left of their edges.
const SHARINGS: usize = 3;

const KIND_SALT: u32 = 0x0c17_c001;
const SIZE_SALT: u32 = 0x0c17_c100;

/// An outline with an arc in each vertex.
#[derive(CubeType, Clone, Copy)]
struct Arcs {
    outline: Ring,
    lengths: Words,
    /// The tangent of half of each turn, never quite 0.
    bends: Words,
    /// What each arc takes from both its edges.
    cuts: Words,
}

#[cube]
impl Arcs {
    #[inline(always)]
    fn next(self, vertex: usize) -> usize {
        self.outline.wrap(vertex + 1)
    }

    #[inline(always)]
    fn previous(self, vertex: usize) -> usize {
        self.outline.wrap(vertex + self.outline.count - 1)
    }

    /// What the arcs leave of an edge.
    #[inline(always)]
    fn straight(self, edge: usize) -> f32 {
        self.lengths.get(edge) - self.cuts.get(edge) - self.cuts.get(self.next(edge))
    }

    #[inline(always)]
    fn radius(self, vertex: usize) -> f32 {
        self.cuts.get(vertex) / self.bends.get(vertex).abs()
    }

    /// The length of an arc for each radian that it turns, once easing has shrunk it.
    #[inline(always)]
    fn eased_radius(self, vertex: usize) -> f32 {
        self.radius(vertex) - EASING * EASING / (6.0f32 * self.radius(vertex))
    }

    /// The least radius that an edge asks of the arcs at its ends: they should meet on a short edge,
    /// and leave no more than the longest straight of a long one.
    #[inline(always)]
    fn radius_for(self, edge: usize, targets: CircuitTargets) -> f32 {
        let length = self.lengths.get(edge);
        let excess = length - 0.8f32 * targets.longest_straight;
        let taken = select(length < targets.short_edge, 1.3f32 * length, excess);
        taken / (self.bends.get(edge).abs() + self.bends.get(self.next(edge)).abs())
    }

    /// The largest cut whose arc keeps the gap to every vertex that lies inside the turn.
    #[inline(always)]
    fn clear_cut(self, vertex: usize, gap: f32) -> f32 {
        let (outline, bend) = (self.outline, self.bends.get(vertex).abs());
        let heading = outline.edge(vertex).unit();
        let inside = heading.left().times(select(self.bends.get(vertex) > 0.0, 1.0f32, -1.0f32));
        // An arc of radius r has its centre at r times this from the vertex.
        let centre = inside.moved(heading, bend);
        let mut cut = HUGE.runtime();
        for step in 2..outline.count - 1 {
            let offset = outline.at(outline.wrap(vertex + step)).minus(outline.at(vertex));
            let depth = offset.dot(centre);
            if depth > offset.length() * bend {
                // The larger root of |offset − r·centre| = r − gap, times the bend.
                let half = (depth - gap) / bend;
                let spread = max(half * half - offset.length_squared() + gap * gap, 0.0).sqrt();
                cut = min(half + spread, cut);
            }
        }
        cut
    }

    /// The cut that a vertex would take if its neighbours left it room.
    #[inline(always)]
    fn preferred_cut(self, vertex: usize, targets: CircuitTargets, seed: u32) -> f32 {
        // Steps of the golden ratio give every lap its share of each kind of corner.
        let stepped = fma(float(vertex), 0.618_034, salted_uniform(seed, KIND_SALT));
        let (kind, size) =
            (stepped - stepped.floor(), salted_uniform(seed, SIZE_SALT + vertex as u32));
        let (bend, previous) = (self.bends.get(vertex).abs(), self.previous(vertex));
        let slow = targets.radius * (1.0f32 + 0.6f32 * size);
        let medium = targets.radius + targets.lap * (0.003f32 + 0.009f32 * size);
        let fast = targets.radius + targets.lap * (0.014f32 + 0.04f32 * size);
        let is_slow = kind > 1.0f32 - 0.45f32 * (1.0f32 - targets.sweepers);
        let mut cut = bend * select(kind < targets.sweepers, fast, select(is_slow, slow, medium));
        if bend < CORNER_BEND {
            let shorter = min(self.lengths.get(previous), self.lengths.get(vertex));
            cut = shorter * (0.35f32 + 0.6f32 * size);
        }
        if vertex < 2 {
            cut = min(cut, 0.12f32 * targets.main_edge);
        }
        cut = max(
            cut,
            bend * max(self.radius_for(previous, targets), self.radius_for(vertex, targets)),
        );
        // A kink may be so gentle that it joins two straights, unless the result would outdo the
        // main straight or their bound is tight.
        let joined = self.lengths.get(previous) + self.lengths.get(vertex);
        let outdoes = (vertex >= 2) & (joined > 1.2f32 * targets.main_edge);
        if (bend >= CORNER_BEND) | outdoes | (targets.longest_straight < 0.3f32 * targets.lap) {
            cut = min(cut, bend * WIDEST_RADIUS);
        }
        min(cut, self.clear_cut(vertex, targets.gap))
    }
}

/// Gives every arc the least radius, then as much of its preferred cut as its edges have room for.
#[cube]
#[inline(always)]
fn fit_arcs(scratch: GeneratorScratch, outline: Ring, targets: CircuitTargets, seed: u32) -> Arcs {
    let (team, small, count) = (scratch.team, scratch.small, outline.count);
    let arcs = Arcs {
        outline,
        lengths: small.row(8usize),
        bends: small.row(9usize),
        cuts: small.row(10usize),
    };
    let (preferred, fractions) = (small.row(4usize), small.row(5usize));
    outline.edge_lengths(arcs.lengths);
    for vertex in each(count) {
        let bend = bend_at(outline, vertex);
        let size = max(bend.abs(), 1e-4);
        arcs.bends.set(vertex, select(bend < 0.0, -size, size));
        arcs.cuts.set(vertex, targets.radius * size);
    }
    team.sync();
    for vertex in each(count) {
        preferred
            .set(vertex, max(arcs.preferred_cut(vertex, targets, seed), arcs.cuts.get(vertex)));
    }
    team.sync();
    for _ in 0..SHARINGS {
        for edge in each(count) {
            let next = arcs.next(edge);
            let parted = (arcs.bends.get(edge) * arcs.bends.get(next) > 0.0)
                & (arcs.lengths.get(edge) >= targets.short_edge);
            let room = arcs.straight(edge) - select(parted, PARTING, 0.0f32);
            let wanted = preferred.get(edge) - arcs.cuts.get(edge) + preferred.get(next)
                - arcs.cuts.get(next);
            // The constant keeps a fraction continuous where there is no room and no more is wanted.
            fractions.set(edge, clamp(room / (wanted + 0.02f32), 0.0, 1.0));
        }
        team.sync();
        for vertex in each(count) {
            let fraction = min(fractions.get(vertex), fractions.get(arcs.previous(vertex)));
            let cut = arcs.cuts.get(vertex);
            arcs.cuts.set(vertex, fma(preferred.get(vertex) - cut, fraction, cut));
        }
        team.sync();
    }
    arcs
}

/// Fills `target` with points of the straights and arcs about their middle, from halfway along the
/// main straight. `along` holds the arc length at which each straight starts.
#[cube]
#[inline(always)]
fn sample(team: Team, arcs: Arcs, along: Words, target: Ring, firsts: Words) {
    let (lap, start) = (along.get(arcs.outline.count), 0.5f32 * arcs.straight(0usize));
    let (outline, step) = (arcs.outline, lap / float(target.count));
    // A piece is a straight and the arc after it. The last is the first half of the main straight.
    for piece in each(outline.count + 2) {
        let first = ceil_index((along.get(piece) - start) / step, target.count);
        firsts.set_word(piece, select(piece > outline.count, target.count, first) as u32);
    }
    let middle = outline.mean(team);
    let mut piece: usize = 0;
    let mut point = team.lane_index(0usize);
    while point < target.count {
        while firsts.skip(1usize).word(piece) as usize <= point {
            piece += 1;
        }
        let (first, end) = (firsts.word(piece) as usize, firsts.skip(1usize).word(piece) as usize);
        let edge = outline.wrap(piece);
        let vertex = arcs.next(edge);
        let from = along.get(piece) - start;
        let heading = outline.edge(edge).unit();
        let inside = heading.left().times(select(arcs.bends.get(vertex) > 0.0, 1.0f32, -1.0f32));
        let entry = outline.at(vertex).minus(middle).moved(heading, -arcs.cuts.get(vertex));
        let (diameter, per_length) =
            (2.0f32 * arcs.radius(vertex), 0.5f32 / arcs.eased_radius(vertex));
        let at_first = fma(float(first), step, -from) - arcs.straight(edge);
        // A run that overshoots its piece on the CPU is overwritten by the next piece.
        while point < end {
            let mut points = Vectors::zeros();
            for lane in lanes() {
                let past_entry = fma(float(point - first) + float(lane), step, at_first);
                let half_turn = direction(max(past_entry, 0.0) * per_length);
                let chord = diameter * half_turn.y;
                let ahead = fma(chord, half_turn.x, min(past_entry, 0.0));
                points
                    .set(lane, entry.plus(heading.times(ahead).moved(inside, chord * half_turn.y)));
            }
            target.put_run(point, points);
            point += team.breadth();
        }
        if !on_device() {
            point = end;
        }
    }
    target.close(team);
}

/// Fills `target` with the mean of `source` over `reach` points either way, times `factor`. That
/// leaves straights straight, and turns each step in curvature into a ramp, as a clothoid does.
#[cube]
#[inline(always)]
fn ease(team: Team, source: Ring, reach: f32, factor: f32, target: Ring) {
    let taps = ceil_index(reach - 0.5f32, (source.count / 2 - 1).min(EASING_POINTS));
    let per_weight = 0.5f32 / clamp(reach, 0.5, float(taps) + 0.5f32);
    for run in each(runs(source.count)) {
        let start = run * run_width();
        let first = source.wrap(start + source.count - taps);
        let mut points = Vectors::zeros();
        for tap in 0..2 * taps + 1 {
            let weight = min(reach + 0.5f32 - (float(tap) - float(taps)).abs(), 1.0) * per_weight;
            let from = source.wrap(first + tap);
            for lane in lanes() {
                // Summing offsets, which are small, keeps the digits that curvature needs.
                let offset = source.at(from + lane).minus(source.at(start + lane));
                points.set(lane, points.get(lane).moved(offset, weight));
            }
        }
        for lane in lanes() {
            let point = source.at(start + lane).plus(points.get(lane)).times(factor);
            points.set(lane, point);
        }
        target.put_run(start, points);
    }
    target.close(team);
}

/// Makes the scratch's line the rounded outline, scaled to the lap.
#[cube]
#[multiversion(targets = "simd")]
pub fn trace(scratch: GeneratorScratch, outline: Ring, targets: CircuitTargets, seed: u32) {
    let (team, count) = (scratch.team, outline.count);
    let arcs = fit_arcs(scratch, outline, targets, seed);
    let (along, straights) = (scratch.small.row(4usize), scratch.small.row(5usize));
    for edge in each(count) {
        let vertex = arcs.next(edge);
        let turn = 2.0f32 * atan2(arcs.bends.get(vertex).abs(), 1.0);
        straights.set(edge, arcs.straight(edge));
        along.set(edge, fma(turn, arcs.eased_radius(vertex), arcs.straight(edge)));
    }
    let straight = max(team.greatest(straights, count), 1e-6);
    let length = team.prefix_sum(along, count);

    // Shrinking would eat into the radii and gaps, and growing into the bound on straights.
    let wanted = max(min(targets.lap / length, 0.97f32 * targets.longest_straight / straight), 1.0);
    let factor = clamp(wanted, targets.shortest_lap / length, targets.longest_lap / length);
    let sharp = scratch.large.ring(0usize, scratch.line.count);
    sample(team, arcs, along, sharp, scratch.small.row(6usize));
    ease(team, sharp, EASING * float(sharp.count) / length, factor * targets.width, scratch.line);
}
