//! The offsets between which a line keeps its margin.
//!
//! Each bound is moved in from its border until the edges that join the bounds keep the margin. Every
//! line between the bounds then keeps it too, along its edges and not only at its nodes.

use super::rows::LineRows;
use crate::math::Vec2;
use crate::query::lap::{Lap, Polyline, nearest_fraction};
use crate::team::prelude::*;

/// What a bound aims to keep beyond the margin, in half-widths. It is there once it has half of that.
const ALLOWANCE: f32 = 1e-3;
/// A skewed section closes only a part of the gap at each pass.
const MOST_PASSES: usize = 24;
/// The least room between the bounds, which the solver needs.
pub const LEAST_ROOM: f32 = 2e-4;

#[cube]
#[inline(always)]
fn to_segment(point: Vec2, from: Vec2, to: Vec2) -> f32 {
    from.towards(to, nearest_fraction(from, to, point)).minus(point).length_squared()
}

/// The distance from `border` to the edge from `from` to `to`, but for its second end. It is negative
/// if the edge cuts the border. Its ends lie beside the border's edges `first` and `last`, and `side`
/// is 1 if the border is on the left. Distances over `margin` may be too large.
#[cube]
#[inline(always)]
fn clearance(
    border: Polyline,
    first: usize,
    last: usize,
    from: Vec2,
    to: Vec2,
    side: f32,
    margin: f32,
) -> f32 {
    // Beyond a vertex this far away, no corner of 60° or more brings the border back within the margin.
    let reach = 4.0f32 * margin * margin;
    let mut least: f32 = HUGE.runtime();
    let mut depth: f32 = 0.0;
    let mut edge = copy_of(first);
    let mut is_beside = first != last;
    for _ in 0..border.count {
        let vertex = border.at(border.next(edge));
        let distance = to_segment(vertex, from, to);
        least = min(min(distance, to_segment(from, border.at(edge), vertex)), least);
        if is_beside {
            depth = max(side * vertex.minus(from).cross(to.minus(from)), depth);
        } else if distance > reach {
            break;
        }
        edge = border.next(edge);
        is_beside &= edge != last;
    }
    edge = first;
    for _ in 0..border.count {
        let vertex = border.at(edge);
        if vertex.minus(from).length_squared() > reach {
            break;
        }
        edge = border.previous(edge);
        least = min(
            min(to_segment(vertex, from, to), to_segment(from, border.at(edge), vertex)),
            least,
        );
    }
    select(depth > 0.0, -depth * to.minus(from).inverse_length(), least.sqrt())
}

/// Moves one side's `bounds` in, and returns whether they keep the margin.
#[cube]
#[inline(always)]
fn inset(
    team: Team,
    rows: LineRows,
    border: Polyline,
    bounds: Words,
    side: f32,
    margin: f32,
) -> bool {
    let (bases, normals, width) = (rows.bases(), rows.normals(), rows.half_width);
    let (beside, gaps, moves) = (rows.diagonal(), rows.spare_ring(), rows.spare());
    let mut is_clear = false;
    for pass in 0..MOST_PASSES {
        for node in each(rows.count) {
            let next = bases.wrap(node + 1);
            let mut gap: f32 = 0.0;
            if (pass == 0) | (moves.get(node) + moves.get(next) > 0.0) {
                let from = bases.at(node).moved(normals.at(node), width * bounds.get(node));
                let to = bases.at(next).moved(normals.at(next), width * bounds.get(next));
                let (first, last) = (beside.word(node) as usize, beside.word(next) as usize);
                gap = margin + ALLOWANCE
                    - clearance(border, first, last, from, to, side, width * margin) / width;
            }
            gaps.put(node, Vec2::new(select(gap > 0.5f32 * ALLOWANCE, gap, 0.0f32), 0.0));
        }
        gaps.close(team);
        for node in each(rows.count) {
            let gap = max(gaps.at(node).x, gaps.before(node).x);
            moves.set(node, gap);
            bounds.set(node, fma(-side, gap, bounds.get(node)));
        }
        is_clear = team.greatest(moves, rows.count) == 0.0;
        if is_clear {
            break;
        }
    }
    is_clear
}

/// Lays out the sections and their bounds, and returns whether the road has room for `margin`
/// half-widths on both sides. Where it has not, the bounds are in its middle.
#[cube]
#[multiversion(targets = "simd")]
pub fn lay_corridor(team: Team, rows: LineRows, lap: Lap, margin: f32) -> bool {
    for node in each(rows.count) {
        let place = lap.along.point_at_arc(lap.length * float(node) / float(rows.count));
        let right = lap.right.point(place);
        let across = lap.left.point(place).minus(right);
        rows.bases().put(node, right);
        rows.normals().put(node, across.unit());
        rows.diagonal().set_word(node, place.edge as u32);
        rows.other_spare().set(node, across.length() / rows.half_width);
        rows.low().set(node, margin + ALLOWANCE);
        rows.high().set(node, across.length() / rows.half_width - margin - ALLOWANCE);
    }
    rows.bases().close(team);
    rows.normals().close(team);
    let right_is_clear = inset(team, rows, lap.right, rows.low(), -1.0, margin);
    let left_is_clear = inset(team, rows, lap.left, rows.high(), 1.0, margin);
    for node in each(rows.count) {
        let (low, high) = (rows.low().get(node), rows.high().get(node));
        let middle = clamp(0.5f32 * (low + high), 0.0, rows.other_spare().get(node));
        let is_roomy = high - low >= LEAST_ROOM;
        rows.low().set(node, select(is_roomy, low, middle - 0.5f32 * LEAST_ROOM));
        rows.high().set(node, select(is_roomy, high, middle + 0.5f32 * LEAST_ROOM));
        rows.spare().set(node, select(is_roomy, 0.0f32, 1.0f32));
    }
    right_is_clear & left_is_clear & (team.first(rows.spare(), rows.count) == rows.count)
}
