//! What grade, banking and crests do to a point mass on a line.
//!
//! At each node, the load on the road and the sideways force are both linear in the squared speed. The
//! circle of grip has the load as its radius.

use super::lap_time::{after, before};
use super::rows::LineRows;
use crate::math::Vec2;
use crate::query::lap::Lap;
use crate::team::prelude::*;
use crate::track::cross_slope;

/// Crests are measured over this many half-widths each way, or so many of the road's edges if that is
/// more, since a road is straight between its points and surveyed heights are rough.
const BASELINE: f32 = 1.5;
const BASELINE_EDGES: f32 = 3.0;
const MOST_BASELINE_EDGES: usize = 32;
/// A car that could not stand on a banking is taken to have this much of its grip to spare.
const LEAST_SPARE: f32 = 0.05;

#[cube]
#[inline(always)]
pub fn baseline(lap: Lap, half_width: f32) -> f32 {
    clamp(BASELINE_EDGES / (lap.along.density * half_width), BASELINE, 4.0f32 * BASELINE)
}

/// Gives the line's sections their heights and slopes.
#[cube]
#[inline(always)]
pub fn raise_sections(team: Team, rows: LineRows, lap: Lap) {
    for node in each(rows.count) {
        let place = lap.along.point_at_arc(lap.length * float(node) / float(rows.count));
        let next = lap.border_heights(lap.center.next(place.edge));
        let heights = lap.border_heights(place.edge).towards(next, place.fraction);
        let across = lap.left.point(place).minus(lap.right.point(place));
        rows.base_height().set(node, (heights.y - lap.heights().get(0usize)) / rows.half_width);
        rows.section_slope().set(node, (heights.x - heights.y) * across.inverse_length());
    }
    team.sync();
}

/// Writes the heights and the cross slopes of the centerline.
#[cube]
#[inline(always)]
pub fn raise_centerline(rows: LineRows, lap: Lap) {
    for point in each(lap.count) {
        rows.height()
            .set(point, (lap.heights().get(point) - lap.heights().get(0usize)) / rows.half_width);
        rows.cross_slope().set(point, cross_slope(lap.banks().get(point)));
    }
}

#[cube]
#[inline(always)]
fn node_height(rows: LineRows, node: usize) -> f32 {
    fma(rows.section_slope().get(node), rows.offsets().at(node).x, rows.base_height().get(node))
}

/// Writes those of the line, whose edges are measured.
#[cube]
#[inline(always)]
pub fn raise_line(rows: LineRows) {
    for node in each(rows.count) {
        let rise = node_height(rows, after(node, rows.count))
            - node_height(rows, before(node, rows.count));
        let grade = rise / (rows.edges().before(node).x + rows.edges().at(node).x);
        let forward = rows.directions().before(node).plus(rows.directions().at(node)).unit();
        // A section that is askew to the line takes in some of its grade.
        let section = rows.normals().at(node);
        let slope = fma(-grade, forward.dot(section), rows.section_slope().get(node));
        rows.height().set(node, node_height(rows, node));
        rows.cross_slope().set(node, slope / max(forward.cross(section), 0.25));
    }
}

/// As x the mean grade from `node` over the baseline, `forwards` or backwards, and as y that distance.
/// It leaves out the climb that comes of turning on a cross slope, which is known at each node.
#[cube]
#[inline(always)]
fn chord(
    rows: LineRows,
    count: usize,
    lengths: Words,
    node: usize,
    #[comptime] forwards: bool,
) -> Vec2 {
    let mut at = copy_of(node);
    let mut run: f32 = 0.0;
    let mut rise: f32 = 0.0;
    let mut of_turning: f32 = 0.0;
    let mut last_length: f32 = 0.0;
    for _ in 0..MOST_BASELINE_EDGES {
        let next = select(forwards, after(at, count), before(at, count));
        let length = max(lengths.get(select(forwards, copy_of(at), next)), 1e-6f32);
        let part = min(rows.baseline - run, length);
        of_turning +=
            rows.cross_slope().get(at) * rows.curvature().get(at) * 0.5f32 * (last_length + length);
        rise += part * ((rows.height().get(next) - rows.height().get(at)) / length - of_turning);
        run += part;
        last_length = length;
        at = next;
        if part < length {
            break;
        }
    }
    Vec2::new(select(forwards, rise, -rise) / run, run)
}

/// Fills the rows of the loads, of the turns and of the lengths along the slope, for a line with these
/// plan `lengths`. Each of `bends` becomes one over the greatest squared speed at its node.
#[cube]
#[multiversion(targets = "simd")]
pub fn weigh(team: Team, rows: LineRows, count: usize, lengths: Words, gravity: f32, bends: Words) {
    team.sync();
    for node in each(count) {
        let (ahead, behind) =
            (chord(rows, count, lengths, node, true), chord(rows, count, lengths, node, false));
        let (grade, dip) =
            (0.5f32 * (ahead.x + behind.x), 2.0f32 * (ahead.x - behind.x) / (ahead.y + behind.y));
        let (slope, bend) = (rows.cross_slope().get(node), rows.curvature().get(node));
        let stretch = fma(grade, grade, 1.0);
        let upright = rsqrt(fma(slope, slope, stretch));
        let sideways = upright * rsqrt(stretch);
        let load_gain = upright * dip / (gravity * stretch);
        let (resting_turn, turn_gain) = (
            sideways * gravity * slope,
            sideways * (bend + slope * fma(slope, bend, dip) / stretch),
        );
        rows.resting_load().set(node, upright);
        rows.load_gain().set(node, load_gain);
        rows.resting_turn().set(node, resting_turn);
        rows.turn_gain().set(node, turn_gain);
        let leftwards = (turn_gain - load_gain) / max(upright - resting_turn, LEAST_SPARE);
        let rightwards = (-turn_gain - load_gain) / max(upright + resting_turn, LEAST_SPARE);
        bends.set(node, max(max(leftwards, rightwards), 0.0));
        let rise = rows.height().get(after(node, count)) - rows.height().get(node);
        rows.slope_length().set(node, Vec2::new(lengths.get(node), rise).length());
    }
}

/// As x the load and as y the sideways force at `node`, at a squared speed.
#[cube]
#[inline(always)]
fn forces(rows: LineRows, node: usize, square: f32) -> Vec2 {
    Vec2::new(
        fma(rows.load_gain().get(node), square, rows.resting_load().get(node)),
        fma(rows.turn_gain().get(node), square, rows.resting_turn().get(node)),
    )
}

/// The grip that turning leaves at `node`.
#[cube]
#[inline(always)]
pub fn spare_grip(rows: LineRows, node: usize, square: f32) -> f32 {
    let forces = forces(rows, node, square);
    max(fma(forces.x, max(forces.x, 0.0), -forces.y * forces.y), 0.0).sqrt()
}

/// What the tyres can add to the squared speed with which a car would coast to `node`, within the grip
/// that they have there. `twice` is twice the length of the way.
#[cube]
#[inline(always)]
pub fn gain_within_grip(rows: LineRows, node: usize, coasting: f32, twice: f32) -> f32 {
    let now = forces(rows, node, coasting).times(twice);
    let gains = Vec2::new(rows.load_gain().get(node), rows.turn_gain().get(node)).times(twice);
    // The greater root of gain² = load² − turn², in which both grow with the gain.
    let spread = max(1.0f32 + gains.y * gains.y - gains.x * gains.x, 0.25);
    let (lean, room) = (now.x * gains.x - now.y * gains.y, max(now.x * now.x - now.y * now.y, 0.0));
    (lean + fma(lean, lean, spread * room).sqrt()) / spread
}
