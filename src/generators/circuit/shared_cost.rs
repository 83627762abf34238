//! The cost of a candidate among the other edges of the lap.

use super::candidates::{Candidates, DetourRequest, FINGER};
use super::detour::MOST_ADDED;
use super::targets::CircuitTargets;
use crate::math::{Ring, Vec2, segments_cross};
use crate::team::prelude::*;

/// Room for the ends of one candidate's new edges. An odd number keeps a GPU's units in different banks.
pub const POLYLINE_WORDS: usize = 2 * (MOST_ADDED + 2) + 1;

#[derive(CubeType, Clone, Copy)]
struct OpenPolyline {
    x: Words,
    y: Words,
}

#[cube]
impl OpenPolyline {
    #[inline(always)]
    fn at(self, index: usize) -> Vec2 {
        Vec2::new(self.x.get(index), self.y.get(index))
    }

    #[inline(always)]
    fn after(self, index: usize) -> Vec2 {
        Vec2::new(self.x.skip(1usize).get(index), self.y.skip(1usize).get(index))
    }
}

/// The squared distance from `point` to the segment from `start` along `edge`.
#[cube]
#[inline(always)]
fn distance_squared(point: Vec2, start: Vec2, edge: Vec2, per_length_squared: f32) -> f32 {
    let offset = point.minus(start);
    offset.moved(edge, -clamp(offset.dot(edge) * per_length_squared, 0.0, 1.0)).length_squared()
}

#[cube]
#[inline(always)]
fn is_neither(point: Vec2, a: Vec2, b: Vec2) -> bool {
    ((point.x != a.x) | (point.y != a.y)) & ((point.x != b.x) | (point.y != b.y))
}

/// From 0 to 1, how closely the new edge `ab` runs back alongside one of the first `count` edges of
/// `others`, leaving out edge `gone`. `HUGE` if it crosses one, or if `b` or the start of one comes
/// too near the other edge; over a whole detour, that tests every vertex against every edge.
/// Otherwise it is 0, unless it `is_scored`.
#[cube]
#[inline(always)]
fn alongside(
    a: Vec2,
    b: Vec2,
    others: OpenPolyline,
    count: usize,
    gone: usize,
    targets: CircuitTargets,
    #[comptime] is_scored: bool,
) -> f32 {
    let (own, middle) = (b.minus(a), a.towards(b, 0.5));
    let per_own = 1.0f32 / own.length_squared();
    let (gap, near) = (targets.gap * targets.gap, 0.0025f32 * targets.lap * targets.lap);
    let mut closest = Lanes::splat(0.0);
    for run in 0..runs(count) {
        let start = run * run_width();
        for lane in lanes() {
            let index = start + lane;
            let (p, q) = (others.at(index), others.after(index));
            let other = q.minus(p);
            let per_other = 1.0f32 / max(other.length_squared(), 1e-12);
            let blocked = segments_cross(a, b, p, q)
                | (is_neither(p, a, b) & (distance_squared(p, a, own, per_own) < gap))
                | (is_neither(b, p, q) & (distance_squared(b, p, other, per_other) < gap));
            let against = min(own.dot(other), 0.0);
            let parallel = against * per_own * against * per_other;
            let parallel = parallel * parallel;
            let score =
                parallel * parallel * near / (near + distance_squared(middle, p, other, per_other));
            let counts =
                is_among(start, lane, count) & (lane as u32 != wrapping_sub(gone, start) as u32);
            let score =
                select(counts, select(blocked, HUGE, select(is_scored, score, 0.0f32)), 0.0f32);
            closest.set(lane, max(score, closest.get(lane)));
        }
    }
    closest.greatest()
}

/// It is not negative, and `HUGE` rules the candidate out. Real circuits save land, so a finger is better
/// the more of it runs beside another stretch. `spare` has [`POLYLINE_WORDS`] for each candidate.
#[cube]
#[inline(always)]
pub fn shared_cost(
    outline: Ring,
    targets: CircuitTargets,
    request: DetourRequest,
    candidates: Candidates,
    number: usize,
    spare: Words,
) -> f32 {
    let own = spare.skip(number * POLYLINE_WORDS);
    let new = OpenPolyline { x: own, y: own.skip(MOST_ADDED + 2) };
    #[unroll]
    for vertex in 0..MOST_ADDED + 2 {
        let point = candidates.vertex(number, vertex + 1);
        new.x.set(vertex, point.x);
        new.y.set(vertex, point.y);
    }
    let (edges, gone) =
        (floor_index(candidates.added(number), MOST_ADDED) + 1, candidates.edge(number));
    if request.shape == FINGER {
        cost_of_edges(new, edges, outline, gone, targets, true)
    } else {
        cost_of_edges(new, edges, outline, gone, targets, false)
    }
}

#[cube]
#[inline(always)]
fn cost_of_edges(
    new: OpenPolyline,
    edges: usize,
    outline: Ring,
    gone: usize,
    targets: CircuitTargets,
    #[comptime] is_finger: bool,
) -> f32 {
    let old = OpenPolyline { x: outline.xs(), y: outline.ys() };
    let mut beside: f32 = 0.0;
    let mut total: f32 = 0.0;
    let mut clear = true;
    let mut edge: usize = 0;
    while clear & (edge < edges) {
        let (a, b) = (new.at(edge), new.after(edge));
        let score = max(
            alongside(a, b, old, outline.count, gone, targets, is_finger),
            alongside(a, b, new, edges, edge, targets, is_finger),
        );
        let length = b.minus(a).length();
        clear = score < HUGE;
        beside += min(score, 1.0) * length;
        total += length;
        edge += 1;
    }
    select(clear, select(is_finger, 2.0f32 * (1.0f32 - beside / total), 0.0f32), HUGE)
}
