//! The checkpoints that an agent has passed. They are spaced evenly from where it started.
//!
//! Its *frontier* is the furthest place that it has reached by the road. A step moves that on if it
//! starts at or behind it, unless leaving the road has saved much of the way since the last
//! checkpoint. Otherwise the frontier waits until the agent comes by again.

use super::lap::{EdgePoint, Lap, nearest_fraction};
use crate::math::Vec2;
use crate::team::prelude::*;

const PASSED: usize = 0;
/// The arc length of the stretch that the agent is following, which need not be the nearest.
const FOLLOWED: usize = 1;
/// The frontier's distance along the lap from the agent's start.
const FRONTIER: usize = 2;
/// How often the agent has gone forward over its start since the frontier did.
const TURNS_AHEAD: usize = 3;
/// The distance that leaving the road has saved since the last checkpoint.
const SAVED: usize = 4;
/// The arc length at which it started.
const START: usize = 5;
pub const WORDS: usize = 6;

/// An agent that runs wide follows its own stretch up to so many half-widths from its centerline.
const FOLLOWING: f32 = 2.0;

/// One step of an agent.
#[derive(CubeType, Clone, Copy)]
pub struct Move {
    pub position: Vec2,
    /// Those of the centerline's nearest point.
    pub last_arc: f32,
    pub arc: f32,
    /// The length of its straight line, and whether that lies on the road.
    pub driven: f32,
    pub kept: bool,
}

/// Sets up a `memory` of zeros for an agent at `arc`.
#[cube]
#[inline(always)]
pub fn start(arc: f32, memory: Words) {
    memory.set(FOLLOWED, arc);
    memory.set(START, arc);
}

/// The arc length that the step reaches on the stretch at `from`, or if it has left that, anywhere.
#[cube]
#[inline(always)]
fn follow(lap: Lap, from: f32, step: Move) -> f32 {
    let edge = lap.center.descend(lap.along.point_at_arc(from).edge, step.position);
    let fraction = nearest_fraction(lap.center.at(edge), lap.center.end(edge), step.position);
    let (widths, least) = (lap.widths_at(edge), lap.center.distance_squared(edge, step.position));
    let (reach, own) =
        (FOLLOWING * max(widths.x, widths.y), lap.along.arc(EdgePoint { edge, fraction }));
    // On the nearest stretch, it takes the very same number.
    let is_apart = (own - step.arc).abs() > 0.01f32 * reach;
    select((least <= reach * reach) & is_apart, own, step.arc)
}

/// The length of the way from the arc length `from` to `length` further on that takes every bend on
/// its inner border. No way on the road is shorter.
#[cube]
#[inline(always)]
fn inside_line(lap: Lap, from: f32, length: f32) -> f32 {
    let start = lap.along.point_at_arc(from);
    let mut edge = copy_of(start.edge);
    let mut reached =
        (1.0f32 - start.fraction) * (lap.along.arc_at(edge + 1) - lap.along.arc_at(edge));
    let mut way = length;
    for _ in 0..lap.count {
        if reached >= length {
            break;
        }
        let before = lap.center.edge(edge).unit();
        edge = lap.center.next(edge);
        let (after, widths) = (lap.center.edge(edge).unit(), lap.widths_at(edge));
        // Each edge of the inner border is shorter by the width times the tangent of half the turn.
        let tangent = before.cross(after) / max(1.0f32 + before.dot(after), 1e-6f32);
        way -= 2.0f32 * max(tangent * widths.x, -tangent * widths.y);
        reached += lap.along.arc_at(edge + 1) - lap.along.arc_at(edge);
    }
    way
}

/// Updates `memory` by a `step`, and returns how many checkpoints the agent has passed. A lap has `count`.
#[cube]
#[inline(always)]
pub fn pass(lap: Lap, count: usize, step: Move, memory: Words) -> usize {
    let (start, from, frontier) = (memory.get(START), memory.get(FOLLOWED), memory.get(FRONTIER));
    let is_on_road = step.kept & (from == step.last_arc);
    let mut arc = step.arc;
    if !is_on_road {
        arc = follow(lap, from, step);
    }
    let (before, after) = (lap.along.wrap(from - start), lap.along.wrap(arc - start));
    let (turn, moved) = lap.along.shorter_way(before, after);

    let mut turns = memory.get(TURNS_AHEAD) + turn;
    let mut saved = memory.get(SAVED);
    let mut was_behind = fma(turns - turn, lap.length, before - frontier) <= lap.along.rounding();
    if fma(turns, lap.length, after - frontier) > lap.length {
        // It has come round to the frontier again.
        turns -= 1.0f32;
        saved = 0.0;
        was_behind = true;
    }
    let beyond = fma(turns, lap.length, after - frontier);
    let mut passed = memory.word(PASSED) as usize;
    if was_behind & (beyond > 0.0) {
        if !is_on_road & (moved > step.driven) {
            saved += clamp(inside_line(lap, from, moved) - step.driven, 0.0, beyond);
        }
        let interval = lap.length / float(count);
        let sector = floor_index(after / interval, count - 1) + select(turns > 0.0, count, 0usize);
        let crossed = sector.max(passed % count) - passed % count;
        if saved <= min(2.0f32 * lap.half_width(), 0.25f32 * interval * float(crossed.max(1usize)))
        {
            passed += crossed;
            turns = 0.0;
            memory.set(FRONTIER, after);
            memory.set(SAVED, select(crossed == 0, saved, 0.0f32));
        }
    }
    memory.set(FOLLOWED, arc);
    memory.set(TURNS_AHEAD, turns);
    memory.set_word(PASSED, passed as u32);
    passed
}
