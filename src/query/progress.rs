//! What an agent has earned since its reset.
//!
//! Moves along the lap count in both directions, except that a forward one is forfeited unless its
//! straight line lies on the road.

use super::answers::{AnswerRow, Output};
use super::checkpoints::{self, Move};
use super::lap::{EdgePoint, Lap};
use super::pose::read_point;
use super::rays::cast_ray;
use super::standings::TIMING_WORDS;
use crate::math::Vec2;
use crate::team::prelude::*;

// An agent's memory starts with its last finite pose. Then come:
/// Its last arc length, which is also the next step's hint.
pub const ARC: usize = 3;
/// The length of the lap that the rest refers to, or 0 after a reset; and that lap's seed.
pub const LENGTH: usize = 4;
const SEED: usize = 5;
/// Resets so far.
pub const EPISODE: usize = 6;
/// The last distance to the nearer border.
const ROOM: usize = 7;
/// Its distance along the lap at the start, in road coordinates.
const START: usize = 8;
/// The same from the start line, and negative on the grid.
const FROM_LINE: usize = 9;
/// Times that it has gone round, less those in reverse. A running sum of gains would drift.
const TURNS: usize = 10;
const FORFEITED: usize = 11;
/// The last such distance, from its start.
const ALONG: usize = 12;
/// What [`checkpoints`] remembers, and what lap times need.
const CHECKPOINTS: usize = 13;
pub const TIMING: usize = CHECKPOINTS + checkpoints::WORDS;
pub const MEMORY_WORDS: usize = TIMING + TIMING_WORDS;

/// How far an agent has raced from the start line, or `-HUGE` if it has not stepped on a lap of this `length`.
#[cube]
#[inline(always)]
pub fn race_distance(memory: Words, length: f32) -> f32 {
    let progress = fma(memory.get(TURNS), length, memory.get(ALONG)) - memory.get(FORFEITED);
    select(memory.get(LENGTH) == length, progress + memory.get(FROM_LINE), -HUGE)
}

/// Where an agent is now.
#[derive(CubeType, Clone, Copy)]
pub struct Location {
    pub position: Vec2,
    /// The centerline's nearest point.
    pub place: EdgePoint,
    /// The first of its road coordinates.
    pub along: f32,
    /// The distance to the nearer border, negative off the road.
    pub room: f32,
}

/// Whether the straight line back to `last`, which had `last_room`, lies on the road.
#[cube]
#[inline(always)]
fn kept_to_road(lap: Lap, now: Location, last: Vec2, last_room: f32) -> bool {
    let back = last.minus(now.position);
    let mut kept = min(now.room, last_room) >= 0.0;
    if kept & (back.length() > now.room + last_room) {
        kept = cast_ray(lap, now.position, back.unit(), back.length()) >= back.length();
    }
    kept
}

/// Updates an agent's `memory`, but for its pose, and answers. A lap has `count` checkpoints.
#[cube]
#[inline(always)]
pub fn advance(lap: Lap, now: Location, count: usize, memory: Words, answers: AnswerRow) {
    let arc = lap.along.arc(now.place);
    if (memory.get(LENGTH) != lap.length) | (memory.word(SEED) != lap.seed()) {
        // A reset has noted where it put the agent, which for a long grid can be most of a lap back.
        let placed = select(memory.word(LENGTH) == 0, memory.get(ARC), 0.0f32);
        let (_turn, apart) = lap.along.shorter_way(lap.along.wrap(placed), now.along);
        memory.set(FROM_LINE, placed + apart);
        memory.set(0usize, now.position.x);
        memory.set(1usize, now.position.y);
        memory.set(ARC, arc);
        memory.set(LENGTH, lap.length);
        memory.set_word(SEED, lap.seed());
        memory.set(ROOM, now.room);
        memory.set(START, now.along);
        #[unroll]
        for word in TURNS..MEMORY_WORDS {
            memory.set_word(word, 0u32);
        }
        checkpoints::start(arc, memory.skip(CHECKPOINTS));
    }
    let last = read_point(memory);
    let along = now.position.minus(last).dot(lap.center.bearing(now.place));
    answers.set_flag(Output::WrongWay, along < 0.0);
    let kept = kept_to_road(lap, now, last, memory.get(ROOM));
    answers.set_flag(Output::OffRoad, !kept);

    let after = lap.along.wrap(now.along - memory.get(START));
    let (turn, moved) = lap.along.shorter_way(memory.get(ALONG), after);
    let gain = select(kept, moved, min(moved, 0.0));
    let (turns, forfeited) = (memory.get(TURNS) + turn, memory.get(FORFEITED) + (moved - gain));
    let progress = fma(turns, lap.length, after) - forfeited;

    let driven = now.position.minus(last).length();
    let step = Move { position: now.position, last_arc: memory.get(ARC), arc, driven, kept };
    let passed = checkpoints::pass(lap, count, step, memory.skip(CHECKPOINTS));

    memory.set(ARC, arc);
    memory.set(ROOM, now.room);
    memory.set(ALONG, after);
    memory.set(TURNS, turns);
    memory.set(FORFEITED, forfeited);
    answers.set(Output::Gain, gain);
    answers.set(Output::Progress, progress);
    answers.set_word(Output::Checkpoints, passed as u32);
    answers.set_word(Output::Laps, (passed / count) as u32);
}
