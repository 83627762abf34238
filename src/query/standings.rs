//! Lap times, and the order of the agents on a track.

use super::answers::{AnswerRow, Output};
use super::progress::{LENGTH, MEMORY_WORDS, TIMING, race_distance};
use crate::team::prelude::*;

/// One more than the steps since the first, and the same when the lap began.
const CLOCK: usize = 0;
const LAP_START: usize = 1;
const LAPS: usize = 2;
/// In steps.
const LAST: usize = 3;
const BEST: usize = 4;
pub const TIMING_WORDS: usize = 5;

/// Moves a `timing` on by the `elapsed` steps, after which an agent has these `answers` on a lap of this
/// `length`. It starts as zeros. Returns the last lap's time, in steps.
#[cube]
#[inline(always)]
pub fn time_laps(timing: Words, elapsed: f32, length: f32, answers: AnswerRow) -> f32 {
    let (laps, is_first) = (answers.word(Output::Laps), timing.get(CLOCK) == 0.0);
    let clock = select(is_first, 1.0f32, timing.get(CLOCK) + elapsed);
    timing.set(CLOCK, clock);
    if laps > timing.word(LAPS) {
        // It crossed its line during the step. After leaving the road, progress no longer says when.
        let beyond = fma(-(laps as f32), length, answers.get(Output::Progress));
        let crossed =
            clock - elapsed * clamp(beyond / max(answers.get(Output::Gain), TINY), 0.0, 1.0);
        let time = crossed - max(timing.get(LAP_START), 1.0);
        timing.set(BEST, select(timing.word(LAPS) == 0, time, min(time, timing.get(BEST))));
        timing.set(LAST, time);
        timing.set(LAP_START, crossed);
        timing.set_word(LAPS, laps);
    }
    timing.get(LAST)
}

/// `memory` is that of a whole course with so many `agents` on each track.
#[cube]
#[inline(always)]
pub fn answer_standing(
    memory: Words,
    agents: usize,
    elapsed: f32,
    time_step: f32,
    answers: AnswerRow,
) {
    let (own, first) =
        (memory.skip(answers.agent * MEMORY_WORDS), answers.agent - answers.agent % agents);
    let (length, timing) = (own.get(LENGTH), own.skip(TIMING));
    let distance = race_distance(own, length);
    let mut position: u32 = 1;
    for other in first..first + agents {
        let theirs = race_distance(memory.skip(other * MEMORY_WORDS), length);
        let is_ahead = (theirs > distance) | ((theirs == distance) & (other < answers.agent));
        position += select(is_ahead & (other != answers.agent), 1u32, 0u32);
    }
    answers.set(Output::RaceDistance, distance);
    answers.set_word(Output::RacePosition, position);
    answers.set(Output::LapTime, time_step * time_laps(timing, elapsed, length, answers));
    answers.set(Output::BestLapTime, time_step * timing.get(BEST));
}
