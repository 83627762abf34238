//! Trying many random detours at once, and taking the one nearest to the brief.

use super::brief::Brief;
use super::detour::{Detour, PATH_WORDS, Path};
use super::survey::{Leg, Survey, bend_between};
use crate::generators::Bench;
use crate::math::{Ring, Vec2, segments_cross};
use crate::rng::Stream;
use crate::team::prelude::*;

/// Detours tried in each round, one for a unit.
const CANDIDATES: usize = 32;
pub const CANDIDATE_WORDS: usize = CANDIDATES * PATH_WORDS;

pub const FINGER: u32 = 0;
pub const STEP_CHICANE: u32 = 1;
pub const RETURNING_CHICANE: u32 = 2;
pub const ESSES: u32 = 3;
pub const KINK: u32 = 4;

/// What a round looks for.
#[derive(CubeType, Clone, Copy)]
pub struct Wish {
    pub shape: u32,
    /// The length that a finger should add.
    pub gain: f32,
    /// The share of detours that go into the infield.
    pub inward: f32,
}

/// A path from the vertex before `edge` to the one after it, with `added` vertices in its middle.
#[derive(CubeType, Clone, Copy)]
struct Candidate {
    path: Path,
    edge: usize,
    added: usize,
}

#[cube]
#[inline(always)]
fn propose(survey: Survey, brief: Brief, wish: Wish, path: Path, stream: &mut Stream) -> Candidate {
    // Edge 0 is the main straight, which stays. Long edges are picked more often.
    let outline = survey.outline;
    let one = 1 + stream.pick(outline.count - 1);
    let other = 1 + stream.pick(outline.count - 1);
    let choosy = (stream.uniform() < 0.5) | (wish.shape != FINGER);
    let edge = select(choosy & (survey.lengths.get(other) > survey.lengths.get(one)), other, one);
    let length = survey.lengths.get(edge);
    let heading = outline.edge(edge).times(1.0f32 / length);
    let detour = Detour { start: outline.at(edge), heading, length, added: path.skip(2usize) };
    let side = select(stream.uniform() < wish.inward, 1.0f32, -1.0f32);
    let added = if wish.shape == FINGER {
        detour.finger(brief, side, wish.gain, stream)
    } else if wish.shape == ESSES {
        detour.esses(brief, side, stream)
    } else if wish.shape == KINK {
        detour.kink(side, stream)
    } else {
        detour.chicane(brief, side, wish.shape == RETURNING_CHICANE, stream)
    };
    path.put(0usize, outline.before(edge));
    path.put(1usize, outline.at(edge));
    path.put(added + 2, outline.after(edge));
    path.put(added + 3, outline.after(edge + 1));
    Candidate { path, edge, added }
}

/// How far a candidate is from the brief, leaving aside the rest of the lap. `HUGE` rules it out.
#[cube]
#[inline(always)]
fn own_cost(survey: Survey, brief: Brief, wish: Wish, candidate: Candidate) -> f32 {
    let (path, edge) = (candidate.path, candidate.edge);
    let (before, replaced, after) = (survey.leg(edge - 1), survey.leg(edge), survey.leg(edge + 1));
    let mut corners = survey.corners - before.corners(brief) - replaced.corners(brief);
    let mut sharpness = -before.sharpness() - replaced.sharpness();
    let mut gain = -before.length - replaced.length;
    let mut twice_area = 2.0f32 * survey.area;
    let mut sprawl: f32 = 0.0;
    let mut fits = true;
    let mut length = before.length * 1.0f32;
    let mut bend = before.from * 1.0f32;
    for vertex in 1..candidate.added + 3 {
        let (point, onward) = (path.at(vertex), path.at(vertex + 1).minus(path.at(vertex)));
        let onward_length = max(onward.length(), 1e-6);
        let arriving = point.minus(path.at(vertex - 1)).times(1.0f32 / length);
        let to = bend_between(arriving, onward.times(1.0f32 / onward_length));
        let leg = Leg { length, from: bend, to };
        fits &= leg.fits(brief);
        corners += leg.corners(brief);
        sharpness += leg.sharpness();
        gain += leg.length;
        if (vertex > 1) & (vertex < candidate.added + 2) {
            twice_area += point.minus(path.at(1usize)).cross(onward);
            sprawl = max(point.minus(survey.middle).length_squared(), sprawl);
        }
        length = onward_length;
        bend = to;
    }
    let last = Leg { length: after.length, from: bend, to: after.to };
    corners += last.corners(brief) - after.corners(brief);
    fits &= last.fits(brief)
        & (twice_area > 0.0)
        & (survey.perimeter + gain <= 1.03f32 * brief.perimeter);

    let mut cost = 0.9f32 * sharpness;
    if wish.shape == FINGER {
        fits &= corners <= brief.most_corners;
        cost += 0.8f32 * (gain - wish.gain).abs() / wish.gain
            + 100.0f32 * (0.5f32 * twice_area / (brief.lap * brief.lap) - brief.area).abs()
            + 9.0f32 * max(sprawl.sqrt() / brief.lap - 0.13f32, 0.0)
            + 0.4f32 * max(corners - brief.corners, 0.0);
    } else {
        // Kinks go on middling edges, which spares the long straights.
        let suited = select(wish.shape == KINK, 0.09f32, 0.15f32);
        fits &= corners <= max(brief.corners, survey.corners);
        cost += 3.0f32 * (replaced.length / brief.lap - suited).abs()
            + select(corners > survey.corners, 0.0f32, 0.3f32);
    }
    select(fits, cost, HUGE)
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
#[cube]
#[inline(always)]
fn alongside(a: Vec2, b: Vec2, others: Path, count: usize, gone: usize, brief: Brief) -> f32 {
    let (own, middle) = (b.minus(a), a.towards(b, 0.5));
    let per_own = 1.0f32 / own.length_squared();
    let (gap, near) = (brief.gap * brief.gap, 0.0025f32 * brief.lap * brief.lap);
    let mut closest = Lanes::splat(0.0);
    for run in 0..runs(count) {
        for lane in lanes() {
            let index = run * run_width() + lane;
            let (p, q) = (others.at(index), others.at(index + 1));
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
            let counts = ((index as u32) < count as u32) & (index as u32 != gone as u32);
            let score = select(counts, select(blocked, HUGE, score), 0.0f32);
            closest.set(lane, max(score, closest.get(lane)));
        }
    }
    let mut greatest: f32 = 0.0;
    for lane in lanes() {
        greatest = max(closest.get(lane), greatest);
    }
    greatest
}

/// The cost of a candidate among the other edges. Real circuits save land, so a finger is better
/// the more of it runs beside another stretch.
#[cube]
#[inline(always)]
fn shared_cost(outline: Ring, brief: Brief, wish: Wish, candidate: Candidate) -> f32 {
    let (old, new) = (Path { x: outline.xs(), y: outline.ys() }, candidate.path.skip(1usize));
    let edges = candidate.added + 1;
    let mut beside: f32 = 0.0;
    let mut total: f32 = 0.0;
    let mut clear = true;
    let mut edge: usize = 0;
    while clear & (edge < edges) {
        let (a, b) = (new.at(edge), new.at(edge + 1));
        let score = max(
            alongside(a, b, old, outline.count, candidate.edge, brief),
            alongside(a, b, new, edges, edge, brief),
        );
        let length = b.minus(a).length();
        clear = score < HUGE;
        beside += min(score, 1.0) * length;
        total += length;
        edge += 1;
    }
    select(clear, select(wish.shape == FINGER, 2.0f32 * (1.0f32 - beside / total), 0.0f32), HUGE)
}

/// Writes the outline with its best detour to ring `target`, and returns how many vertices that
/// added: none if no detour fits.
#[cube]
#[multiversion(targets = "simd")]
pub fn take_detour(
    bench: Bench,
    survey: Survey,
    brief: Brief,
    wish: Wish,
    key: u32,
    target: usize,
) -> usize {
    let (team, outline, costs) = (bench.team, survey.outline, bench.small.row(7usize));
    let paths = Path { x: bench.large.row(0usize), y: bench.large.row(1usize) };
    let (edges, counts) = (bench.small.row(8usize), bench.small.row(9usize));
    let mut best = HUGE.runtime();
    for number in each(CANDIDATES) {
        let mut stream = Stream::new(key, 1u32, number as u32);
        let candidate = propose(survey, brief, wish, paths.skip(number * PATH_WORDS), &mut stream);
        let mut cost = own_cost(survey, brief, wish, candidate) + 0.5f32 * stream.uniform();
        // The rest only adds to the cost, so skipping it never changes the winner.
        if cost < best {
            cost += shared_cost(outline, brief, wish, candidate);
            best = min(cost, best);
        } else {
            cost = HUGE;
        }
        costs.set(number, cost);
        edges.set_word(number, candidate.edge as u32);
        counts.set_word(number, candidate.added as u32);
    }
    let least = team.least(costs, CANDIDATES);
    for number in each(CANDIDATES) {
        costs.set(number, select(costs.get(number) <= least, 1.0f32, 0.0f32));
    }
    let winner = team.first(costs, CANDIDATES).min(CANDIDATES - 1);
    let edge = edges.word(winner) as usize;
    let added = select(least < HUGE, counts.word(winner) as usize, 0usize);
    let grown = bench.small.ring(target, outline.count + added);
    for vertex in each(grown.count) {
        if vertex <= edge {
            grown.put(vertex, outline.at(vertex));
        } else if vertex <= edge + added {
            grown.put(vertex, paths.at(winner * PATH_WORDS + 1 + vertex - edge));
        } else {
            grown.put(vertex, outline.at(vertex - added));
        }
    }
    grown.close(team);
    added
}
