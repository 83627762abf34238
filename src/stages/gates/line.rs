//! The line of a course: its route with heights, and any vertical loop.
//!
//! The loop is flown from its foot, over its top the other way, and down. Its second half moves to the
//! side, so that it passes beside the gate at its foot. It lies half-way round the line.

use std::f32::consts::{PI, TAU};

use super::params::Rules;
use crate::math::{Ring, Vec2, Vec3, atan2, curvature, direction, mix, smoothstep};
use crate::rng::Pcg;
use crate::stages::Workspace;
use crate::team::prelude::*;

/// A closed line in space, in scratch memory.
#[derive(CubeType, Clone, Copy)]
pub struct Line {
    plan: Ring,
    /// Its x is the height.
    heights: Ring,
    pub count: usize,
}

#[cube]
impl Line {
    /// In the workspace's late rings.
    #[inline(always)]
    pub fn new(space: Workspace, count: usize) -> Line {
        Line {
            plan: space.late_ring(0usize, count),
            heights: space.late_ring(1usize, count),
            count,
        }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> Vec3 {
        Vec3::above(self.plan.at(index), self.heights.at(index).x)
    }

    /// From point `index` to the next.
    #[inline(always)]
    pub fn edge(self, index: usize) -> Vec3 {
        self.at(index + 1).minus(self.at(index))
    }

    #[inline(always)]
    pub fn put(self, index: usize, point: Vec3) {
        self.plan.put(index, point.plan());
        self.heights.put(index, Vec2::new(point.z, 0.0));
    }

    #[inline(always)]
    pub fn close(self, team: Team) {
        self.plan.close(team);
        self.heights.close(team);
    }
}

/// The size of a vertical loop.
#[derive(CubeType, Clone, Copy)]
pub struct LoopSize {
    pub radius: f32,
    /// How far to the side it ends.
    pub shift: f32,
}

#[cube]
impl LoopSize {
    /// The least that has room for gates at its foot, its top and its side.
    #[inline(always)]
    pub fn least(rules: Rules) -> LoopSize {
        let size = rules.size;
        let shift = 1.05f32 * (size.outer + rules.drone_radius) + 0.25f32 * rules.step();
        let roomy = max(1.03f32 * size.outer + 2.0f32 * size.half_depth, 0.7f32 * rules.spacing.x);
        // Moving to the side bends it further.
        let bent = Vec2::new(1.0, 0.61f32 * shift / max(roomy, rules.turn_radius)).length();
        LoopSize { radius: max(1.02f32 * bent * rules.turn_radius, roomy), shift }
    }
}

/// The bead at which a loop fits best: where the route is straight, and far from the walls.
#[cube]
#[inline(always)]
pub fn place_loop(team: Team, beads: Ring, rules: Rules, size: LoopSize, spare: Words) -> usize {
    let half = rules.arena.plan().times(0.5);
    for index in span(beads.count) {
        let (bead, forward) = (beads.at(index), beads.tangent(index));
        let (front, back) = (
            bead.moved(forward, size.radius),
            bead.moved(forward, -size.radius - rules.size.outer),
        );
        let room = min(
            half.x - max(front.x.abs(), back.x.abs()),
            half.y - max(front.y.abs(), back.y.abs()),
        );
        let bend = curvature(beads.before(index), bead, beads.after(index)).abs();
        let next_bend = curvature(bead, beads.after(index), beads.after(index + 1)).abs();
        spare.set(
            index,
            min(room / rules.size.outer, 1.0) - 0.5f32 * size.radius * (bend + next_bend),
        );
    }
    let best = team.greatest(spare, beads.count);
    for index in span(beads.count) {
        spare.set(index, select(spare.get(index) >= best - 0.02f32, 1.0f32, 0.0f32));
    }
    team.first(spare, beads.count).min(beads.count - 1)
}

/// The heights that are wanted.
#[derive(CubeType, Clone, Copy)]
pub struct Climb {
    /// The least and the greatest.
    pub heights: Vec2,
    /// The share of that range to use, the steepest grade and the least radius.
    pub share: f32,
    pub grade: f32,
    pub radius: f32,
    pub crosses: bool,
}

/// Gives the x of `heights` a few waves round the route of `beads`. If that crosses itself, its two
/// stretches are at the crest and in the trough of the longest wave there.
#[cube]
#[inline(always)]
pub fn raise_route(team: Team, beads: Ring, climb: Climb, seed: u32, heights: Ring, spare: Words) {
    let (count, mut rng) = (beads.count, Pcg::new(seed, 4243u32, 3u32));
    let (frequency, per_bead) = (TAU / beads.perimeter(team, spare), TAU / float(count));
    let mut phase = rng.angle();
    if climb.crosses {
        for index in span(count) {
            spare.set(index, beads.at(index).length_squared());
        }
        phase = select(phase < PI, 0.0f32, PI) - per_bead * float(team.least_at(spare, count));
    }
    let (second, third) =
        (rng.between(0.3, 1.0), select(climb.crosses, 0.0f32, 0.6f32) * rng.uniform());
    let (second_phase, third_phase) = (rng.angle(), rng.angle());
    let (range, total) = (climb.heights.y - climb.heights.x, 1.0f32 + second + third);
    let by_grade = climb.grade / (frequency * (1.0f32 + 2.0f32 * second + 3.0f32 * third));
    let by_radius = 1.0f32
        / (climb.radius * frequency * frequency * (1.0f32 + 4.0f32 * second + 9.0f32 * third));
    let amplitude = min(0.5f32 * climb.share * range / total, min(by_grade, by_radius));
    let middle =
        climb.heights.x + amplitude * total + rng.uniform() * (range - 2.0f32 * amplitude * total);
    for index in span(count) {
        let angle = per_bead * float(index);
        let waves = direction(angle + phase).x
            + second * direction(fma(2.0f32, angle, second_phase)).x
            + third * direction(fma(3.0f32, angle, third_phase)).x;
        heights.put(index, Vec2::new(fma(amplitude, waves, middle), 0.0));
    }
}

/// Makes the `heights` level at the bead `foot`, and no more than `highest` there.
#[cube]
#[inline(always)]
pub fn level_for_loop(team: Team, heights: Ring, foot: usize, highest: f32) {
    let (level, count) = (min(heights.at(foot).x, highest), float(heights.count));
    team.sync();
    for index in span(heights.count) {
        let apart = (float(index) - float(foot)).abs();
        let share = smoothstep((min(apart, count - apart) - 1.0f32) / (0.3f32 * count));
        heights.put(index, Vec2::new(mix(level, heights.at(index).x, share), 0.0));
    }
    heights.close(team);
}

/// How many points a line has on its route and on its loop.
#[derive(CubeType, Clone, Copy)]
pub struct Points {
    pub route: usize,
    pub looped: usize,
}

#[cube]
impl Points {
    /// Enough for steps of at most `step`, but no more than `most` on each. A loop of no size has none.
    #[inline(always)]
    pub fn needed(
        team: Team,
        beads: Ring,
        heights: Ring,
        size: LoopSize,
        step: f32,
        most: usize,
        spare: Words,
    ) -> Points {
        // A B-spline is never faster than its fastest edge.
        for index in span(beads.count) {
            spare
                .set(index, Vec3::above(beads.edge(index), heights.edge(index).x).length_squared());
        }
        let route =
            float(beads.count) * team.greatest(spare, beads.count).sqrt() + 3.0f32 * size.shift;
        let round = TAU * Vec2::new(size.radius, 1.5f32 * size.shift / PI).length();
        Points {
            route: 2 * ceil_index(0.5f32 * route / step, most).max(8usize),
            looped: 4 * ceil_index(0.25f32 * round / step, most),
        }
    }
}

/// Fills `line` from half a lap before the bead `foot`, at which any loop stands. No point lies at the
/// loop's foot, top or side: the middles of edges do.
#[cube]
#[inline(always)]
pub fn trace(
    team: Team,
    beads: Ring,
    heights: Ring,
    foot: usize,
    size: LoopSize,
    points: Points,
    line: Line,
) {
    let (count, half) = (float(beads.count), points.route / 2);
    let start = Vec3::above(beads.b_spline_at(foot), heights.b_spline_at(foot).x);
    let forward = beads.tangent(foot);
    let aside =
        forward.left().times(select(forward.cross(start.plan()) > 0.0, -size.shift, size.shift));
    let (middle, stride) = (float(foot) + count, count / float(points.route));
    // A run that overshoots its half on the CPU is overwritten later.
    for side in 0..2usize {
        for run in each(runs(half)) {
            let first = side * half + run * run_width();
            let (mut along, past) = (Lanes::splat(0.0), float(first) - float(half) + 0.5f32);
            for lane in lanes() {
                along.set(lane, fma(past + float(lane), stride, middle));
            }
            let last = along.get(run_width() - 1);
            let (mut plan, raised) = (beads.b_spline(along, last), heights.b_spline(along, last));
            for lane in lanes() {
                let shifted = 1.0f32 - smoothstep((past + float(lane)) / float(half));
                plan.set(lane, plan.get(lane).moved(aside, float(side) * shifted));
            }
            line.plan.put_run(first + side * points.looped, plan);
            line.heights.put_run(first + side * points.looped, raised);
        }
    }
    for index in each(points.looped) {
        let turned = (float(index) + 0.5f32) / float(points.looped);
        let spoke = direction(TAU * turned).times(size.radius);
        let plan =
            start.plan().moved(forward, spoke.y).moved(aside, smoothstep(2.0f32 * turned - 1.0f32));
        line.put(half + index, Vec3::above(plan, start.z + size.radius - spoke.x));
    }
    line.close(team);
}

/// The yaw and the pitch with which +x points along `way`.
#[cube]
#[inline(always)]
pub fn facing(way: Vec3) -> Vec2 {
    Vec2::new(atan2(way.y, way.x), atan2(-way.z, way.plan().length()))
}
