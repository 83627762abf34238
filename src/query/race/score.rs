//! The kernel that turns a course's answers into observations, rewards and the ends of episodes.

use crate::backend::{arguments, plain_kernel};
use crate::query::answers::{AnswerRow, Output};
use crate::query::standings::{TIMING_WORDS, time_laps};
use crate::team::prelude::*;
use crate::track::{BatchView, Field};

/// What is remembered of a track's episode: its steps, the seed and the length of its track, and the cars
/// that have finished. Then comes each car's timing.
const STEPS: usize = 0;
const SEED: usize = 1;
const LENGTH: usize = 2;
const FINISHED: usize = 3;
const TRACK_WORDS: usize = 4;

#[cube]
#[inline(always)]
pub fn memory_words(cars: usize) -> usize {
    TRACK_WORDS + cars * TIMING_WORDS
}

arguments! {
    /// A race's answers.
    pub struct Outcome {
        pub observations: Words,
        pub rewards: Words,
        pub terminated: Flags,
        pub truncated: Flags,
        pub done: Flags,
        pub ended: Flags,
        pub fits: Flags,
        pub laps: Words,
        pub progress: Words,
        pub lap_times: Words,
        pub positions: Words,
        pub seeds: Words,
        pub final_observations: Words,
        pub final_seeds: Words,
    }
}

arguments! {
    /// All but the batch are those of the whole batch.
    pub struct ScoreArgs {
        pub batch: BatchView,
        /// On each track.
        pub cars: usize,
        /// The course's answers.
        pub directory: Words,
        pub seen: Words,
        pub seen_flags: Flags,
        pub speeds: Words,
        pub memory: Words,
        pub out: Outcome,
        /// For each track: whether its episode is over, and whether the next is to have a new track.
        pub is_over: Flags,
        pub renews: Flags,
        /// The tracks on which an episode begins. It may be `is_over`.
        pub begins: Flags,
        pub never_begins: bool,
        /// Whether the cars on the others have driven a step.
        pub has_driven: bool,
        /// Whether the outcome of the last step stays, beside the first observation.
        pub keeps_outcome: bool,
        /// The numbers in an observation.
        pub size: usize,
        pub per_unit: f32,
        pub per_range: f32,
        pub top_speed: f32,
        pub time_step: f32,
        pub crash_penalty: f32,
        pub laps: u32,
        pub max_steps: u32,
    }
}

#[cube]
#[inline(always)]
fn scale(from: Words, count: usize, factor: f32, to: Words) {
    for index in 0..count {
        to.set(index, factor * from.get(index));
    }
}

#[cube]
#[inline(always)]
fn observe(args: &ScoreArgs, seen: AnswerRow) {
    let (out, per_unit) = (args.out.observations.skip(seen.agent * args.size), args.per_unit);
    out.set(0usize, args.speeds.get(seen.agent) / args.top_speed);
    out.set(1usize, per_unit * seen.get(Output::Offset));
    out.set(2usize, seen.get(Output::HeadingError));
    let (ahead, rays, rivals) =
        (seen.len(Output::AheadPoints), seen.len(Output::Ranges), seen.len(Output::RivalIndices));
    scale(seen.row(Output::AheadPoints), ahead, per_unit, out.skip(3usize));
    scale(seen.row(Output::Ranges), rays, args.per_range, out.skip(3 + ahead));
    for rival in 0..rivals {
        let (pose, row) =
            (seen.row(Output::RivalPoses).skip(3 * rival), out.skip(3 + ahead + rays + 4 * rival));
        scale(pose, 2usize, per_unit, row);
        row.set(2usize, pose.get(2usize));
        row.set(
            3usize,
            select(seen.row(Output::RivalIndices).word(rival) == u32::MAX, 0.0f32, 1.0f32),
        );
    }
    for cone in 0..seen.len(Output::ConeColours) {
        let (colour, row) = (
            seen.row(Output::ConeColours).word(cone),
            out.skip(3 + ahead + rays + 4 * rivals + 3 * cone),
        );
        scale(seen.row(Output::ConePoints).skip(2 * cone), 2usize, per_unit, row);
        row.set(2usize, select(colour == u32::MAX, -1.0f32, colour as f32));
    }
}

#[cube]
#[inline(always)]
fn seen_by(args: &ScoreArgs, car: usize) -> AnswerRow {
    AnswerRow { words: args.seen, flags: args.seen_flags, directory: args.directory, agent: car }
}

#[cube]
#[inline(always)]
fn set_outcome(out: Outcome, car: usize, reward: f32, terminated: bool, truncated: bool) {
    out.rewards.set(car, reward);
    out.terminated.set(car, terminated);
    out.truncated.set(car, truncated);
}

/// Answers how a car stands. `finished` others have a place before it.
#[cube]
#[inline(always)]
fn set_standing(out: Outcome, seen: AnswerRow, lap_time: f32, finished: u32) {
    let mut position: u32 = 1;
    if seen.wants(Output::RacePosition) {
        position = seen.word(Output::RacePosition).max(finished + 1);
    }
    out.laps.set_word(seen.agent, seen.word(Output::Laps));
    out.progress.set(seen.agent, seen.get(Output::Progress));
    out.lap_times.set(seen.agent, lap_time);
    out.positions.set_word(seen.agent, position);
}

#[cube]
#[inline(always)]
fn begin(args: &ScoreArgs, slot: usize, memory: Words) {
    let (out, track, seed) =
        (args.out, args.batch.first + slot, args.batch.word(slot, Field::Seed));
    for word in 0..memory_words(args.cars) {
        memory.set_word(word, 0u32);
    }
    memory.set_word(SEED, seed);
    memory.set_word(LENGTH, args.batch.word(slot, Field::Length));
    for number in 0..args.cars {
        let seen = seen_by(args, track * args.cars + number);
        let lap_time = time_laps(memory.skip(memory_words(number)), 0.0f32, 0.0f32, seen);
        if args.keeps_outcome {
            let row = seen.agent * args.size;
            scale(out.observations.skip(row), args.size, 1.0f32, out.final_observations.skip(row));
            out.final_seeds.set_word(seen.agent, out.seeds.word(seen.agent));
        } else {
            set_outcome(out, seen.agent, 0.0f32, false, false);
            set_standing(out, seen, lap_time, 0u32);
            out.ended.set(seen.agent, false);
        }
        observe(args, seen);
        out.seeds.set_word(seen.agent, seed);
        out.done.set(seen.agent, false);
        out.fits.set(seen.agent, !seen.flag(Output::Collided));
    }
    args.is_over.set(track, false);
    args.renews.set(track, false);
}

/// Scores a step of a car that was driving, and returns whether it has finished its laps.
#[cube]
#[inline(always)]
fn score_car(args: &ScoreArgs, seen: AnswerRow, memory: Words, timing: Words) -> bool {
    let (out, length) = (args.out, memory.get(LENGTH));
    let crashed = seen.flag(Output::Collided) | seen.flag(Output::OffRoad);
    let mut has_finished = !crashed & (seen.word(Output::Laps) >= args.laps);
    if seen.wants(Output::RaceDistance) {
        has_finished &= seen.get(Output::RaceDistance) >= args.laps as f32 * length;
    }
    let stopped = !crashed & (has_finished | (memory.word(STEPS) >= args.max_steps));
    let gain = seen.get(Output::Gain) / (args.top_speed * args.time_step);
    set_outcome(
        out,
        seen.agent,
        gain - select(crashed, args.crash_penalty, 0.0f32),
        crashed,
        stopped,
    );
    set_standing(
        out,
        seen,
        args.time_step * time_laps(timing, 1.0f32, length, seen),
        memory.word(FINISHED),
    );
    observe(args, seen);
    out.done.set(seen.agent, crashed | stopped);
    has_finished
}

#[cube]
#[inline(always)]
fn advance(args: &ScoreArgs, slot: usize, memory: Words) {
    let (out, track) = (args.out, args.batch.first + slot);
    // An episode cannot go on where its track has been changed. It ends as it stood.
    let is_changed = (memory.word(SEED) != args.batch.word(slot, Field::Seed))
        | (memory.word(LENGTH) != args.batch.word(slot, Field::Length));
    memory.set_word(STEPS, wrapping_add(memory.word(STEPS), 1u32));
    let mut is_over = true;
    let mut finished = memory.word(FINISHED);
    for number in 0..args.cars {
        let car = track * args.cars + number;
        let was_done = out.done.get(car);
        if was_done | is_changed {
            set_outcome(out, car, 0.0f32, false, !was_done);
            out.done.set(car, true);
        } else if score_car(args, seen_by(args, car), memory, memory.skip(memory_words(number))) {
            finished += 1;
        }
        is_over &= out.done.get(car);
    }
    memory.set_word(FINISHED, finished);
    for car in track * args.cars..(track + 1) * args.cars {
        out.ended.set(car, is_over & !args.is_over.get(track));
    }
    args.is_over.set(track, is_over);
    args.renews.set(track, is_over & !is_changed);
}

#[cube]
#[multiversion(targets = "simd")]
fn score(job: &Job, args: &ScoreArgs) {
    let track = args.batch.first + job.index;
    let memory = args.memory.skip(track * memory_words(args.cars));
    if args.begins.get(track) & !args.never_begins {
        begin(args, job.index, memory);
    } else if args.has_driven {
        advance(args, job.index, memory);
    }
}

plain_kernel! {
    /// A job is a slot.
    Score runs score(ScoreArgs), 1024 at a time
}
