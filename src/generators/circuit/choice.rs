//! Trying many random detours at once, and taking the one nearest to the targets.

use super::detour::{Detour, PATH_WORDS, Path};
use super::measures::{Leg, OutlineMeasures, bend_between};
use super::targets::CircuitTargets;
use crate::generators::GeneratorScratch;
use crate::math::{Ring, Vec2, segments_cross};
use crate::rng::Pcg;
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
pub struct DetourRequest {
    pub shape: u32,
    /// The length that a finger should add.
    pub gain: f32,
    /// The fraction of detours that go into the infield.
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
fn propose(
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
    path: Path,
    rng: &mut Pcg,
) -> Candidate {
    // Edge 0 is the main straight, which stays. Long edges are picked more often.
    let outline = measures.outline;
    let one = 1 + rng.pick(outline.count - 1);
    let other = 1 + rng.pick(outline.count - 1);
    let choosy = (rng.uniform() < 0.5) | (request.shape != FINGER);
    let edge =
        select(choosy & (measures.lengths.get(other) > measures.lengths.get(one)), other, one);
    let length = measures.lengths.get(edge);
    let heading = outline.edge(edge).times(1.0f32 / length);
    let detour = Detour { start: outline.at(edge), heading, length, added: path.skip(2usize) };
    let side = select(rng.uniform() < request.inward, 1.0f32, -1.0f32);
    let added = if request.shape == FINGER {
        detour.finger(targets, side, request.gain, rng)
    } else if request.shape == ESSES {
        detour.esses(targets, side, rng)
    } else if request.shape == KINK {
        detour.kink(side, rng)
    } else {
        detour.chicane(targets, side, request.shape == RETURNING_CHICANE, rng)
    };
    path.put(0usize, outline.before(edge));
    path.put(1usize, outline.at(edge));
    path.put(added + 2, outline.after(edge));
    path.put(added + 3, outline.after(edge + 1));
    Candidate { path, edge, added }
}

/// The part of a candidate's cost that its edge decides. No other part is negative.
#[cube]
#[inline(always)]
fn edge_cost(
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
    edge: usize,
) -> f32 {
    let (before, replaced) = (measures.leg(edge - 1), measures.leg(edge));
    // Kinks go on middling edges, which spares the long straights.
    let suited = select(request.shape == KINK, 0.09f32, 0.15f32);
    let unsuited = 3.0f32 * (replaced.length / targets.lap - suited).abs();
    select(request.shape == FINGER, 0.0f32, unsuited)
        - 0.9f32 * (before.sharpness() + replaced.sharpness())
}

/// How far its shape is from the targets, leaving aside the rest of the lap. `HUGE` rules it out.
#[cube]
#[inline(always)]
fn own_cost(
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
    candidate: Candidate,
) -> f32 {
    let (path, edge) = (candidate.path, candidate.edge);
    let (before, replaced, after) =
        (measures.leg(edge - 1), measures.leg(edge), measures.leg(edge + 1));
    let mut corners = measures.corners - before.corners(targets) - replaced.corners(targets);
    let mut sharpness: f32 = 0.0;
    let mut gain = -before.length - replaced.length;
    let mut twice_area = 2.0f32 * measures.area;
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
        fits &= leg.fits(targets);
        if !fits {
            break;
        }
        corners += leg.corners(targets);
        sharpness += leg.sharpness();
        gain += leg.length;
        if (vertex > 1) & (vertex < candidate.added + 2) {
            twice_area += point.minus(path.at(1usize)).cross(onward);
            sprawl = max(point.minus(measures.middle).length_squared(), sprawl);
        }
        length = onward_length;
        bend = to;
    }
    let last = Leg { length: after.length, from: bend, to: after.to };
    corners += last.corners(targets) - after.corners(targets);
    fits &= last.fits(targets)
        & (twice_area > 0.0)
        & (measures.perimeter + gain <= 1.03f32 * targets.perimeter);

    let mut cost = 0.9f32 * sharpness;
    if request.shape == FINGER {
        fits &= corners <= targets.most_corners;
        cost += 0.8f32 * (gain - request.gain).abs() / request.gain
            + 100.0f32 * (0.5f32 * twice_area / (targets.lap * targets.lap) - targets.area).abs()
            + 9.0f32 * max(sprawl.sqrt() / targets.lap - 0.13f32, 0.0)
            + 0.4f32 * max(corners - targets.corners, 0.0);
    } else {
        fits &= corners <= max(targets.corners, measures.corners);
        cost += select(corners > measures.corners, 0.0f32, 0.3f32);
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
fn alongside(
    a: Vec2,
    b: Vec2,
    others: Path,
    count: usize,
    gone: usize,
    targets: CircuitTargets,
) -> f32 {
    let (own, middle) = (b.minus(a), a.towards(b, 0.5));
    let per_own = 1.0f32 / own.length_squared();
    let (gap, near) = (targets.gap * targets.gap, 0.0025f32 * targets.lap * targets.lap);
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
    closest.greatest()
}

/// The cost of a candidate among the other edges. Real circuits save land, so a finger is better
/// the more of it runs beside another stretch.
#[cube]
#[inline(always)]
fn shared_cost(
    outline: Ring,
    targets: CircuitTargets,
    request: DetourRequest,
    candidate: Candidate,
) -> f32 {
    let (old, new) = (Path { x: outline.xs(), y: outline.ys() }, candidate.path.skip(1usize));
    let edges = candidate.added + 1;
    let mut beside: f32 = 0.0;
    let mut total: f32 = 0.0;
    let mut clear = true;
    let mut edge: usize = 0;
    while clear & (edge < edges) {
        let (a, b) = (new.at(edge), new.at(edge + 1));
        let score = max(
            alongside(a, b, old, outline.count, candidate.edge, targets),
            alongside(a, b, new, edges, edge, targets),
        );
        let length = b.minus(a).length();
        clear = score < HUGE;
        beside += min(score, 1.0) * length;
        total += length;
        edge += 1;
    }
    select(clear, select(request.shape == FINGER, 2.0f32 * (1.0f32 - beside / total), 0.0f32), HUGE)
}

/// The candidates of one round.
#[derive(CubeType, Clone, Copy)]
struct Trial {
    paths: Path,
    edges: Words,
    counts: Words,
    /// Each one's cost so far, and how many of the three parts that has.
    costs: Words,
    parts: Words,
}

#[cube]
impl Trial {
    /// For the CPU, on which the candidates are two runs.
    #[inline(always)]
    fn cheapest(self) -> usize {
        let (mut low, mut high, mut both) =
            (Lanes::splat(0.0), Lanes::splat(0.0), Lanes::splat(0.0));
        for lane in lanes() {
            both.set(lane, -min(self.costs.get(lane), self.costs.get(lane + run_width())));
        }
        let least = -both.greatest();
        for lane in lanes() {
            low.set(lane, self.costs.get(lane) - least);
            high.set(lane, self.costs.get(lane + run_width()) - least);
        }
        (low.below(TINY) | high.below(TINY) << 16 | 1 << 31).trailing_zeros() as usize
    }
}

/// Adds the next part to a candidate's cost. Returns false if it has them all, or is ruled out.
#[cube]
#[inline(always)]
fn add_part(
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
    trial: Trial,
    number: usize,
) -> bool {
    let (edge, added) = (trial.edges.word(number) as usize, trial.counts.word(number) as usize);
    let candidate = Candidate { path: trial.paths.skip(number * PATH_WORDS), edge, added };
    let (cost, parts) = (trial.costs.get(number), trial.parts.word(number));
    let is_open = (cost < HUGE) & (parts < 3);
    if is_open {
        let part = if parts == 1 {
            own_cost(measures, targets, request, candidate)
        } else {
            shared_cost(measures.outline, targets, request, candidate)
        };
        trial.costs.set(number, cost + part);
        trial.parts.set_word(number, parts + 1);
    }
    is_open
}

/// Writes the outline with its best detour to ring `target`, and returns how many vertices that
/// added: none if no detour fits.
#[cube]
#[multiversion(targets = "simd")]
pub fn take_detour(
    scratch: GeneratorScratch,
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
    key: u32,
    target: usize,
) -> usize {
    let (team, outline, costs) = (scratch.team, measures.outline, scratch.small.row(7usize));
    let paths = Path { x: scratch.large.row(0usize), y: scratch.large.row(1usize) };
    let (edges, counts) = (scratch.small.row(8usize), scratch.small.row(9usize));
    let trial = Trial { paths, edges, counts, costs, parts: scratch.small.row(10usize) };
    for number in each(CANDIDATES) {
        let mut rng = Pcg::new(key, 1u32, number as u32);
        let candidate =
            propose(measures, targets, request, paths.skip(number * PATH_WORDS), &mut rng);
        costs.set(
            number,
            edge_cost(measures, targets, request, candidate.edge) + 0.5f32 * rng.uniform(),
        );
        edges.set_word(number, candidate.edge as u32);
        counts.set_word(number, candidate.added as u32);
        trial.parts.set_word(number, 1u32);
    }
    // Each part only adds to a cost, so the CPU works on the cheapest candidate until that has all its parts.
    // A finger's edge says little, so each gets its second part first. A GPU has a unit for each candidate.
    let eager = select(on_device(), 2usize, select(request.shape == FINGER, 1usize, 0usize));
    for _ in 0..eager {
        for number in each(CANDIDATES) {
            add_part(measures, targets, request, trial, number);
        }
    }
    if !on_device() {
        let mut is_open = true;
        while is_open {
            is_open = add_part(measures, targets, request, trial, trial.cheapest());
        }
    }
    let least = team.least(costs, CANDIDATES);
    for number in each(CANDIDATES) {
        costs.set(number, select(costs.get(number) <= least, 1.0f32, 0.0f32));
    }
    let winner = team.first(costs, CANDIDATES).min(CANDIDATES - 1);
    let edge = edges.word(winner) as usize;
    let added = select(least < HUGE, counts.word(winner) as usize, 0usize);
    let grown = scratch.small.ring(target, outline.count + added);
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
