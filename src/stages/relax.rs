//! Pushing a chain of beads into a shape that a road fits round.
//!
//! Position-based dynamics with Jacobi sweeps and Chebyshev acceleration (Wang, 2015), then Taubin
//! smoothing (1995). Lengths here are in half-widths, or in a large `min_radius`. Every term is continuous, so that rounding
//! does not part the backends.

use super::Workspace;
use super::judge::{BEAD_GAP, judge_beads};
use super::neighbours::Neighbours;
use super::resample::resample;
use super::separation::separate;
use crate::math::{Ring, Vec2, Vectors};
use crate::settings::{Param, Values, settings};
use crate::team::prelude::*;

settings! {
    /// Relaxation
    pub struct Relax (prefix "relax_") {
        /// Whether to open up tight corners and narrow gaps. Few tracks are valid without it.
        enable as ENABLE: bool = true;
        /// The most sweeps of the solver. Most tracks settle in the first 24.
        iters as ITERS: u32 = 72, in 0.0..=10_000.0;
        /// How much wider than the road the solver makes corners and gaps, as a fraction of its width.
        margin as MARGIN: Param = Param::Fixed(0.15), in 0.0..=10.0;
    }
}

/// Sweeps between two looks at whether a track has settled. Fewer leave the roads rougher.
pub const ROUND: usize = 24;
/// A track has settled when its corners and gaps have reached these fractions of the goal.
const SETTLED_RADIUS: f32 = 0.88;
const SETTLED_GAP: f32 = 0.86;
/// Sweeps before the acceleration starts, which is unstable on a raw centerline.
const PLAIN_SWEEPS: usize = 8;
const SPECTRAL_RADIUS_SQUARED: f32 = 0.98 * 0.98;
const UNDER_RELAXATION: f32 = 0.9;
const TAUBIN_PASSES: usize = 5;
const SPACING_PASSES: usize = 10;

/// What the beads of one track are relaxed towards.
#[derive(CubeType, Clone, Copy)]
pub struct Goal {
    /// The distance between consecutive beads.
    pub rest: f32,
    /// The radius that corners are opened to, and the least that a valid track may have.
    pub radius: f32,
    pub least_radius: f32,
    /// The least distance between beads more than `band` places apart.
    pub gap: f32,
    pub band: usize,
}

/// Beads this many places apart or fewer belong to the same stretch of road.
#[cube]
#[inline(always)]
pub fn band_of(rest: f32, count: usize) -> usize {
    floor_index(2.0f32 / max(rest, TINY) + 0.5f32, count / 2).max(1)
}

/// The move that brings both edges at a bead towards their rest length. `back` and `ahead` lead to
/// its neighbours.
#[cube]
#[inline(always)]
pub fn spacing_move(back: Vec2, ahead: Vec2, rest: f32) -> Vec2 {
    let pull_back = fma(back.inverse_length(), -0.25f32 * rest, 0.25);
    let pull_ahead = fma(ahead.inverse_length(), -0.25f32 * rest, 0.25);
    back.times(pull_back).moved(ahead, pull_ahead)
}

/// The move that opens a corner tighter than `radius`.
#[cube]
#[inline(always)]
pub fn bending_move(back: Vec2, ahead: Vec2, radius: f32) -> Vec2 {
    // The circle through a triangle has a diameter of the product of its sides over twice its area.
    let sides = back.length_squared() * ahead.length_squared() * ahead.minus(back).length_squared();
    let area = back.cross(ahead);
    let diameter = sides * rsqrt(max(sides * area * area, TINY));
    back.plus(ahead).times(clamp(fma(diameter, -0.375f32 / radius, 0.75), 0.0, 0.5))
}

/// The run that the CPU takes at a `turn` of a sweep. Each sweep starts one further on, where the last
/// one's results have long been stored.
#[cube]
#[inline(always)]
fn rotated(turn: usize, first: usize, runs: usize) -> usize {
    select(on_device(), turn, (turn + first).min(wrapping_sub(turn + first, runs)))
}

/// Runs the sweeps on ring 0, leaving the result in ring `sweeps % 2`.
#[cube]
#[multiversion(targets = "simd")]
fn sweep(team: Team, space: Workspace, count: usize, goal: Goal, sweeps: usize) {
    let mut neighbours = Neighbours::new(space, count, goal.band, goal.gap);
    let mut omega: f32 = 1.0;
    let mut is_stale = true;
    let mut first: usize = 0;
    team.clear_signals();
    for number in 0..sweeps {
        let beads = space.ring(number % 2, count);
        // The other ring holds the sweep before last, and takes the result.
        let next = space.ring(1 - number % 2, count);
        if is_stale {
            neighbours.rebuild(team, beads);
        }
        let accelerated = number > PLAIN_SWEEPS;
        let earlier = space.ring(select(accelerated, number + 1, number) % 2, count);
        let damping = select(number < PLAIN_SWEEPS, 1.0f32, UNDER_RELAXATION);
        let strength = select(number == PLAIN_SWEEPS + 1, 0.5f32, 0.25f32 * omega);
        omega = select(accelerated, 1.0f32 / (1.0f32 - SPECTRAL_RADIUS_SQUARED * strength), 1.0f32);
        let mut drifts = Lanes::splat(0.0);
        for turn in each(runs(count)) {
            let run = rotated(turn, first, runs(count));
            let pushes = separate(beads, &neighbours, run);
            let mut places = Vectors::zeros();
            for lane in lanes() {
                let index = run * run_width() + lane;
                let bead = beads.at(index);
                let (back, ahead) = (beads.before(index).minus(bead), beads.edge(index));
                let step = spacing_move(back, ahead, goal.rest)
                    .plus(bending_move(back, ahead, goal.radius))
                    .plus(pushes.mean(lane));
                let moved = earlier.at(index).towards(bead.moved(step, damping), omega);
                places.set(lane, moved);
                drifts.set(lane, max(neighbours.drift(index, moved), drifts.get(lane)));
            }
            next.put_run(run * run_width(), places);
        }
        if Neighbours::is_outgrown(drifts) {
            team.signal(number);
        }
        next.close(team);
        is_stale = team.signalled(number);
        first = rotated(1usize, first, runs(count));
    }
}

#[cube]
#[inline(always)]
pub fn blur(team: Team, from: Ring, to: Ring, amount: f32) {
    for index in span(from.count) {
        let middle = from.before(index).plus(from.after(index)).times(0.5);
        to.put(index, from.at(index).towards(middle, amount));
    }
    to.close(team);
}

#[cube]
#[inline(always)]
fn even_out(team: Team, from: Ring, to: Ring, rest: f32) {
    for index in span(from.count) {
        let bead = from.at(index);
        to.put(
            index,
            bead.plus(spacing_move(from.before(index).minus(bead), from.edge(index), rest)),
        );
    }
    to.close(team);
}

/// Takes the ripple out of `beads` without shrinking them.
#[cube]
#[multiversion(targets = "simd")]
fn smooth(team: Team, beads: Ring, other: Ring, rest: f32) {
    for _ in 0..TAUBIN_PASSES {
        blur(team, beads, other, 0.5);
        blur(team, other, beads, -0.53);
    }
    for _ in 0..SPACING_PASSES / 2 {
        even_out(team, beads, other, rest);
        even_out(team, other, beads, rest);
    }
}

/// Relaxes the beads in ring 0, in rounds that each end with them evenly spaced there, until they
/// are near enough to the goal or `relax_iters` is spent. Returns whether they got there, in
/// which case they also pass the judge.
#[cube]
pub fn relax(team: Team, space: Workspace, count: usize, goal: Goal, values: Values) -> bool {
    let (beads, even) = (space.ring(0usize, count), space.ring(2usize, count));
    let radius = max(SETTLED_RADIUS * goal.radius, goal.least_radius);
    let gap = max(SETTLED_GAP * goal.gap, BEAD_GAP);
    let most = values.whole(Relax::ITERS);
    let mut settled = false;
    for round in 0..most.div_ceil(ROUND).max(1) {
        let sweeps = (most - round * ROUND).min(ROUND);
        sweep(team, space, count, goal, sweeps);
        let swept = space.ring(sweeps % 2, count);
        smooth(team, swept, space.ring(1 - sweeps % 2, count), goal.rest);
        resample(team, swept, even, space.spare(), space.other_spare());
        even.copy_to(team, beads);
        settled = judge_beads(team, beads, goal.band, radius, gap, space.spare()).defects == 0;
        if settled | is_interrupted(team) {
            break;
        }
    }
    settled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spacing_pulls_towards_the_long_edge() {
        let step = spacing_move(Vec2::new(-1.0, 0.0), Vec2::new(3.0, 0.0), 1.0);
        assert!((step.x - 0.5).abs() < 1e-6 && step.y == 0.0, "{step:?}");
    }

    #[test]
    fn bending_starts_at_the_radius_and_grows_to_the_midpoint() {
        // Three points of a unit circle, whose neighbours' midpoint is 1 below the bead.
        let drop = |radius| -bending_move(Vec2::new(-1.0, -1.0), Vec2::new(1.0, -1.0), radius).y;
        assert_eq!(drop(0.9), 0.0);
        assert!((drop(2.0) - 0.75).abs() < 1e-6);
        assert_eq!(drop(4.0), 1.0);
    }
}
