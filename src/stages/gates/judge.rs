//! Whether a course's line proves that it can be flown.

use super::frame::{Crossing, Frame};
use super::line::Line;
use super::params::Rules;
use crate::math::Vec3;
use crate::team::prelude::*;
use crate::track::{Defects, bit};

/// How far a point is inside the arena's walls, floor and ceiling, less the `reach` towards each.
#[cube]
#[inline(always)]
pub fn room_in_arena(arena: Vec3, point: Vec3, reach: Vec3) -> f32 {
    let from_middle = Vec3::new(point.x, point.y, point.z - 0.5f32 * arena.z).abs();
    let room = arena.times(0.5).minus(from_middle).minus(reach);
    min(min(room.x, room.y), room.z)
}

/// The curvature of the circle through the ends of two edges.
#[cube]
#[inline(always)]
pub fn bend_between(back: Vec3, ahead: Vec3) -> f32 {
    let chord = back.moved(ahead, 1.0).length();
    // Past a right angle, the circle through three points would widen again.
    let sine = select(back.dot(ahead) > 0.0, back.unit().cross(ahead.unit()).length(), 1.0f32);
    2.0f32 * sine / max(chord, 1e-12f32)
}

/// The line's least radius, and the defects that it has by itself.
#[cube]
#[inline(always)]
pub fn judge_line(team: Team, line: Line, rules: Rules, spare: Words) -> (f32, u32) {
    for index in span(line.count) {
        spare.set(index, bend_between(line.edge(index), line.edge(index + 1)));
    }
    let radius = 1.0f32 / max(team.greatest(spare, line.count), 1.0f32 / HUGE);
    let reach = Vec3::new(rules.drone_radius, rules.drone_radius, rules.drone_radius);
    for index in span(line.count) {
        spare.set(index, room_in_arena(rules.arena, line.at(index), reach));
    }
    let is_inside = team.least(spare, line.count) >= 0.0;
    for index in span(line.count) {
        spare.set(index, line.edge(index).length_squared());
    }
    let is_fine = team.greatest(spare, line.count) <= 0.25f32 * rules.size.inner * rules.size.inner;
    let is_wide = radius >= rules.turn_radius;
    (
        radius,
        bit(!is_wide, Defects::SMALL_RADIUS)
            | bit(!is_inside, Defects::OUTSIDE_ARENA)
            | bit(!is_fine, Defects::UNEVEN),
    )
}

/// The least squared distance from a frame that the line's points must keep. Along an edge, the line can
/// come nearer than at both of its ends.
#[cube]
#[inline(always)]
pub fn needed_square(rules: Rules) -> f32 {
    fma(rules.drone_radius, rules.drone_radius, 0.0625f32 * rules.size.inner * rules.size.inner)
}

/// Whether this unit's part of the line keeps clear of `frame`, and passes its opening on `edge` alone.
#[cube]
#[inline(always)]
fn is_clear(line: Line, frame: Frame, edge: usize, rules: Rules) -> bool {
    let (size, needed) = (rules.size, needed_square(rules));
    let near = size.radius() + needed.sqrt() + 0.5f32 * size.inner;
    let mut faults: u32 = 0;
    for run in each(runs(line.count)) {
        let first = run * run_width();
        let mut squares = Lanes::splat(0.0);
        for lane in lanes() {
            squares.set(lane, line.at(first + lane).minus(frame.center).length_squared());
        }
        if squares.below(near * near) != 0 {
            for lane in lanes() {
                let index = (first + lane) as u32;
                let from = frame.local(line.at(first + lane));
                let way = Crossing::of(from, frame.local(line.at(first + lane + 1))).through(size);
                let is_wrong = (size.distance_squared(from) < needed)
                    | ((way != 0.0) & (index != edge as u32));
                faults |= select(is_wrong & (index < line.count as u32), 1u32, 0u32);
            }
        }
    }
    let own = Crossing::of(frame.local(line.at(edge)), frame.local(line.at(edge + 1)));
    (faults == 0) & (own.through(size) > 0.0)
}

/// The gates of a course that stand already: those before the one that is judged, and these.
#[derive(CubeType, Clone, Copy)]
pub struct Standing {
    pub frames: Words,
    /// In the whole course.
    pub count: usize,
    pub first_ahead: usize,
    pub end_ahead: usize,
}

/// The defects that the gate `number` would bring, with this `frame` on this `edge` of the line.
#[cube]
#[multiversion(targets = "simd")]
pub fn judge_gate(
    team: Team,
    line: Line,
    standing: Standing,
    number: usize,
    frame: Frame,
    edge: usize,
    rules: Rules,
) -> u32 {
    let size = rules.size;
    let reach = Vec3::new(
        frame.reach(size, Vec3::new(1.0, 0.0, 0.0)),
        frame.reach(size, Vec3::new(0.0, 1.0, 0.0)),
        frame.reach(size, Vec3::new(0.0, 0.0, 1.0)),
    );
    let is_inside = room_in_arena(rules.arena, frame.center, reach) >= 0.0;
    let mut defects = bit(!is_inside, Defects::OUTSIDE_ARENA);
    for other in each(number.max(standing.end_ahead)) {
        keep_scalar();
        if (other < number) | ((other >= standing.first_ahead) & (other != number)) {
            let theirs = Frame::read(standing.frames, other);
            let places = other.max(number) - other.min(number);
            let apart = theirs.center.minus(frame.center).length();
            let is_spaced = (apart >= rules.spacing.x) & (apart <= rules.spacing.y);
            defects |= bit(
                ((places == 1) | (places + 1 == standing.count)) & !is_spaced,
                Defects::GATE_SPACING,
            );
            defects |= bit(frame.touches(theirs, size), Defects::FRAMES_TOUCH);
        }
    }
    defects |= bit(!is_clear(line, frame, edge, rules), Defects::LINE_BLOCKED);
    // A team has no bitwise or, so it takes the greatest first, and seldom needs more.
    let mut all: u32 = 0;
    for _ in 0..4u32 {
        let greatest = u32::MAX - team.least_word(u32::MAX - ((defects | all) ^ all));
        if greatest == 0 {
            break;
        }
        all |= greatest;
    }
    all
}
