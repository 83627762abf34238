//! One Gauss-Newton step of a primal-dual interior-point method, on the offsets.
//!
//! What it lowers is the sum over the nodes of `bend_cost` × turn² / length, which with a cost of 1 is
//! the integral of the squared curvature, and over the edges of their cost × length.

use super::banded::solve;
use super::corridor::LEAST_ROOM;
use super::rows::LineRows;
use crate::math::{Vec2, Vectors};
use crate::team::prelude::*;

/// The most of the way to a bound that one step goes.
const TO_BOUND: f32 = 0.9;
/// Raises the diagonal by this fraction. A long straight is otherwise too soft for `f32`.
const DAMPING: f32 = 1e-6;

/// What a step aims at.
#[derive(CubeType, Clone, Copy)]
pub struct Aim {
    /// The weight of the barrier that keeps the nodes within their bounds.
    pub barrier: f32,
    /// The most of the whole step to take.
    pub stride: f32,
    /// The costs stand for a lap's time, and so follow the curvature and not the turn.
    pub is_timed: bool,
}

/// Puts the nodes midway between their bounds, where only bends cost.
#[cube]
#[multiversion(targets = "simd")]
pub fn start(team: Team, rows: LineRows, barrier: f32) {
    for node in span(rows.count) {
        // Past the last node these only keep the CPU's vectors from holding slow numbers.
        let own = node.min(rows.count - 1);
        let (low, high) = (rows.low().get(own), rows.high().get(own));
        rows.low().set(node, low);
        rows.high().set(node, high);
        rows.offsets().put(node, Vec2::new(0.5f32 * (low + high), 0.0));
        rows.edges().put(node, Vec2::new(1.0, 0.0));
        rows.low_force().set(node, 2.0f32 * barrier / (high - low));
        rows.high_force().set(node, 2.0f32 * barrier / (high - low));
        rows.bend_cost().set(node, 1.0);
    }
    rows.offsets().close(team);
}

/// Works out the edges from the offsets.
#[cube]
#[multiversion(targets = "simd")]
pub fn measure_edges(team: Team, rows: LineRows) {
    let (normals, offsets, scale) = (rows.normals(), rows.offsets(), 1.0f32 / rows.half_width);
    for run in each(runs(rows.count)) {
        let start = run * run_width();
        let mut directions = Vectors::zeros();
        let mut edges = Vectors::zeros();
        for lane in lanes() {
            let node = start + lane;
            let between = normals
                .after(node)
                .times(offsets.after(node).x)
                .moved(normals.at(node), -offsets.at(node).x);
            let edge = between.moved(rows.bases().edge(node), scale);
            let length = max(edge.length(), 1e-6f32);
            directions.set(lane, edge.times(1.0f32 / length));
            edges.set(lane, Vec2::new(length, rows.edges().at(node).y));
        }
        rows.directions().put_run(start, directions);
        rows.edges().put_run(start, edges);
    }
    rows.directions().close(team);
    rows.edges().close(team);
}

/// Leaves each node's residual, and its slopes by the offsets of that node and its two neighbours.
#[cube]
#[inline(always)]
fn linearize(team: Team, rows: LineRows, is_timed: bool) {
    let (normals, directions, edges) = (rows.normals(), rows.directions(), rows.edges());
    let by_length = select(is_timed, 0.5f32, 0.25f32);
    for run in each(runs(rows.count)) {
        let start = run * run_width();
        let mut beside = Vectors::zeros();
        let mut own = Vectors::zeros();
        for lane in lanes() {
            let node = start + lane;
            let (back, ahead) = (directions.before(node), directions.at(node));
            let (back_length, ahead_length) = (edges.before(node).x, edges.at(node).x);
            let per_length = 2.0f32 / (back_length + ahead_length);
            // Twice the tangent of half the turn, which unlike its sine grows without end.
            let turn = 2.0f32 * back.cross(ahead) / max(1.0f32 + back.dot(ahead), 1e-3f32);
            let (weight, slope) =
                ((rows.bend_cost().get(node) * per_length).sqrt(), fma(0.25f32 * turn, turn, 1.0));
            let stretch = by_length * turn * per_length;
            // How the residual changes as the far end of each edge moves.
            let by_back = back.left().times(slope / back_length).moved(back, stretch).times(weight);
            let by_ahead =
                ahead.left().times(slope / ahead_length).moved(ahead, -stretch).times(weight);
            beside.set(
                lane,
                Vec2::new(by_back.dot(normals.before(node)), by_ahead.dot(normals.after(node))),
            );
            own.set(lane, Vec2::new(-by_back.plus(by_ahead).dot(normals.at(node)), weight * turn));
        }
        rows.spare_ring().put_run(start, beside);
        rows.other_spare_ring().put_run(start, own);
    }
    rows.spare_ring().close(team);
    rows.other_spare_ring().close(team);
}

/// Fills the matrix and the right-hand side.
#[cube]
#[inline(always)]
fn assemble(rows: LineRows, barrier: f32) {
    let (beside, own) = (rows.spare_ring(), rows.other_spare_ring());
    let (normals, directions, edges) = (rows.normals(), rows.directions(), rows.edges());
    for run in each(runs(rows.count)) {
        let start = run * run_width();
        let mut bands = Vectors::zeros();
        let mut sides = Vectors::zeros();
        for lane in lanes() {
            let node = start + lane;
            let (from_back, here, from_ahead) =
                (beside.before(node).y, own.at(node).x, beside.after(node).x);
            let bending = fma(from_back, from_back, fma(here, here, from_ahead * from_ahead));
            let bend_force = fma(
                from_back,
                own.before(node).y,
                fma(here, own.at(node).y, from_ahead * own.after(node).y),
            );

            let (normal, back, ahead) =
                (normals.at(node), directions.before(node), directions.at(node));
            let (back_edge, ahead_edge) = (edges.before(node), edges.at(node));
            let (back_tension, ahead_tension) =
                (back_edge.y.abs() / back_edge.x, ahead_edge.y.abs() / ahead_edge.x);
            let (back_aside, ahead_aside) = (back.cross(normal), ahead.cross(normal));
            let tension = fma(
                back_tension * back_aside,
                back_aside,
                ahead_tension * ahead_aside * ahead_aside,
            );
            let pull = ahead.times(ahead_edge.y).moved(back, -back_edge.y).dot(normal);

            let offset = rows.offsets().at(node).x;
            let (per_low, per_high) = (
                1.0f32 / (offset - rows.low().get(node)),
                1.0f32 / (rows.high().get(node) - offset),
            );
            let walls =
                fma(rows.low_force().get(node), per_low, rows.high_force().get(node) * per_high);
            let near = 2.0f32 * fma(here, beside.at(node).y, from_ahead * own.after(node).x)
                - ahead_tension * ahead_aside * ahead.cross(normals.after(node));
            bands.set(lane, Vec2::new(near, 2.0f32 * from_ahead * beside.after(node).y));
            let diagonal = fma(fma(2.0f32, bending, tension), 1.0f32 + DAMPING, walls);
            sides.set(
                lane,
                Vec2::new(
                    diagonal,
                    fma(barrier, per_low - per_high, fma(-2.0f32, bend_force, pull)),
                ),
            );
        }
        rows.first_band().set_run(start, bands.x);
        rows.second_band().set_run(start, bands.y);
        rows.diagonal().set_run(start, sides.x);
        rows.solution().set_run(start, sides.y);
    }
}

/// Moves the nodes along the solution as far as the first of them may go.
#[cube]
#[inline(always)]
fn advance(team: Team, rows: LineRows, aim: Aim) {
    let (offsets, solution) = (rows.offsets(), rows.solution());
    for run in each(runs(rows.count)) {
        let start = run * run_width();
        let mut reaches = Lanes::splat(0.0);
        for lane in lanes() {
            let (node, step) = (start + lane, solution.get(start + lane));
            let bound = select(step < 0.0, rows.low().get(node), rows.high().get(node));
            reaches.set(lane, step / (bound - offsets.at(node).x));
        }
        rows.spare().set_run(start, reaches);
    }
    let stride = min(TO_BOUND / max(team.greatest(rows.spare(), rows.count), TINY), aim.stride);
    for run in each(runs(rows.count)) {
        let start = run * run_width();
        let mut forces = Vectors::zeros();
        let mut moved = Vectors::zeros();
        for lane in lanes() {
            let (node, step) = (start + lane, solution.get(start + lane));
            let (low, offset, high) =
                (rows.low().get(node), offsets.at(node).x, rows.high().get(node));
            let (low_force, high_force) = (rows.low_force().get(node), rows.high_force().get(node));
            let from_low = max(
                fma(-low_force, step, aim.barrier) / (offset - low),
                (1.0f32 - TO_BOUND) * low_force,
            );
            let from_high = max(
                fma(high_force, step, aim.barrier) / (high - offset),
                (1.0f32 - TO_BOUND) * high_force,
            );
            forces.set(lane, Vec2::new(from_low, from_high));
            let inside = clamp(
                fma(stride, step, offset),
                low + 0.05f32 * LEAST_ROOM,
                high - 0.05f32 * LEAST_ROOM,
            );
            moved.set(lane, Vec2::new(inside, 0.0));
        }
        rows.low_force().set_run(start, forces.x);
        rows.high_force().set_run(start, forces.y);
        offsets.put_run(start, moved);
    }
    offsets.close(team);
}

/// The edges have been measured.
#[cube]
#[multiversion(targets = "simd")]
pub fn step(team: Team, rows: LineRows, aim: Aim) {
    linearize(team, rows, aim.is_timed);
    assemble(rows, aim.barrier);
    team.sync();
    if leader() {
        solve(rows);
    }
    team.sync();
    advance(team, rows, aim);
}
