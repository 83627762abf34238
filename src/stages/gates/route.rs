//! A generator's centerline as a smooth route that fills the arena in plan.

use std::f32::consts::FRAC_PI_2;

use crate::math::{Ring, Vec2, curvature, direction};
use crate::settings::Values;
use crate::stages::Workspace;
use crate::stages::relax::{bending_move, blur, spacing_move};
use crate::stages::resample::resample;
use crate::stages::road::orient;
use crate::team::prelude::*;

/// Corners are opened in so many rounds at most, each of twice so many sweeps.
const ROUNDS: usize = 6;
const SWEEP_PAIRS: usize = 4;
/// The share of the radius that is aimed at with which a route is done.
const ENOUGH: f32 = 0.8;

/// Centres the `beads`, and scales them to the `half` size on each axis, by a factor of `most` at most.
#[cube]
#[inline(always)]
fn fit(team: Team, beads: Ring, half: Vec2, most: f32) {
    let low = Vec2::new(team.least(beads.xs(), beads.count), team.least(beads.ys(), beads.count));
    let high =
        Vec2::new(team.greatest(beads.xs(), beads.count), team.greatest(beads.ys(), beads.count));
    let (middle, size) = (low.towards(high, 0.5), high.minus(low));
    let (x, y) = (
        min(2.0f32 * half.x / max(size.x, 1e-18f32), most),
        min(2.0f32 * half.y / max(size.y, 1e-18f32), most),
    );
    for index in span(beads.count) {
        let away = beads.at(index).minus(middle);
        beads.put(index, Vec2::new(x * away.x, y * away.y));
    }
    beads.close(team);
}

/// Turns one half of the route over, as one twists a rubber band into an eight.
#[cube]
#[inline(always)]
fn twist(team: Team, beads: Ring, half: Vec2) {
    let is_along_x = half.x >= half.y;
    for index in span(beads.count) {
        let bead = beads.at(index);
        let side = direction(FRAC_PI_2 * select(is_along_x, bead.x / half.x, bead.y / half.y)).y;
        beads.put(
            index,
            Vec2::new(bead.x, side * bead.y).or_else(is_along_x, Vec2::new(side * bead.x, bead.y)),
        );
    }
    beads.close(team);
}

#[cube]
#[inline(always)]
fn open_corners(team: Team, from: Ring, to: Ring, rest: f32) {
    for index in span(from.count) {
        let bead = from.at(index);
        let (back, ahead) = (from.before(index).minus(bead), from.edge(index));
        to.put(
            index,
            bead.plus(spacing_move(back, ahead, rest)).plus(bending_move(back, ahead, 1.0)),
        );
    }
    to.close(team);
}

/// The route that is wanted.
#[derive(CubeType, Clone, Copy)]
pub struct Outline {
    /// Half the size of the box that it fills.
    pub half: Vec2,
    /// The radius that its corners are opened to.
    pub radius: f32,
    pub beads: usize,
    pub crosses: bool,
}

/// Makes ring 1 of the workspace the route of the centerline `line`, which lies outside it.
#[cube]
#[multiversion(targets = "simd")]
pub fn lay_route(
    team: Team,
    space: Workspace,
    line: Ring,
    line_spare: Words,
    outline: Outline,
    values: Values,
) {
    let (beads, other) = (space.ring(0usize, outline.beads), space.ring(2usize, outline.beads));
    // The solver works in radii.
    let (half, spare) = (outline.half.times(1.0f32 / outline.radius), space.spare());
    resample(team, line, beads, line_spare, spare);
    for _ in 0..select(outline.crosses, 6u32, 1u32) {
        blur(team, beads, other, 0.5);
        blur(team, other, beads, 0.5);
    }
    fit(team, beads, half, HUGE);
    if outline.crosses {
        twist(team, beads, half);
        fit(team, beads, half, 2.0);
    }
    for _ in 0..ROUNDS {
        resample(team, beads, other, space.other_spare(), spare);
        let rest = space.other_spare().get(beads.count) / float(beads.count);
        for _ in 0..SWEEP_PAIRS {
            open_corners(team, other, beads, rest);
            open_corners(team, beads, other, rest);
        }
        blur(team, other, beads, 0.5);
        fit(team, beads, half, 1.0);
        for index in span(beads.count) {
            spare.set(
                index,
                curvature(beads.before(index), beads.at(index), beads.after(index)).abs(),
            );
        }
        if team.greatest(spare, beads.count) * ENOUGH <= 1.0 {
            break;
        }
    }
    orient(team, beads, outline.radius, space.ring(1usize, outline.beads), spare, values);
}
