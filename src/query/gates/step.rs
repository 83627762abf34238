//! The kernel that answers for each drone's step.

use super::stored::StoredCourse;
use super::sweep::sweep_touches;
use crate::backend::{arguments, plain_kernel};
use crate::math::{FAR, Rotation, Vec3, finite_or_zero, is_finite};
use crate::query::answers::{AnswerRow, Output};
use crate::stages::gates::frame::Crossing;
use crate::stages::gates::judge::room_in_arena;
use crate::team::prelude::*;
use crate::track::{BatchView, Field};

/// A drone's memory starts with its last finite pose, which has so many words. Then come:
pub const POSE_WORDS: usize = 7;
/// Resets so far.
pub const EPISODE: usize = 7;
/// Whether it has stepped since its reset.
pub const HAS_STEPPED: usize = 8;
/// The length and the seed of the course that the rest refers to.
pub const LENGTH: usize = 9;
pub const SEED: usize = 10;
/// The gate that it was to pass first, and how many it has passed.
pub const FIRST_GATE: usize = 11;
const PASSED: usize = 12;
/// Where along the line it started, and its last progress.
const START: usize = 13;
const PROGRESS: usize = 14;
pub const MEMORY_WORDS: usize = 16;

/// A gate is missed within so many of its frame's half-widths from its centre.
const MISSED_WITHIN: f32 = 4.0;

arguments! {
    /// The poses, the answers and the memory are those of the whole batch.
    pub struct StepArgs {
        pub batch: BatchView,
        /// On each course.
        pub drones: usize,
        pub poses: Words,
        /// 3 or 7.
        pub pose_width: usize,
        pub directory: Words,
        pub answers: Words,
        pub answer_flags: Flags,
        pub memory: Words,
        /// Negative for each course's own.
        pub radius: f32,
    }
}

#[cube]
#[inline(always)]
fn number(row: Words, index: usize) -> f32 {
    finite_or_zero(row.word(index), FAR)
}

/// How many gates from `target` on the step passes in their turn.
#[cube]
#[inline(always)]
fn pass_gates(course: StoredCourse, target: usize, from: Vec3, to: Vec3) -> usize {
    let mut passed: usize = 0;
    let mut reached: f32 = 0.0;
    while passed < course.count {
        let frame = course.frame((target + passed) % course.count);
        let crossing = Crossing::of(frame.local(from), frame.local(to));
        if (crossing.through(course.size) <= 0.0) | (crossing.fraction < reached) {
            break;
        }
        reached = crossing.fraction;
        passed += 1;
    }
    passed
}

/// Answers what the step does at all the gates, but for the `passed` ones from `target` on.
#[cube]
#[inline(always)]
fn meet_gates(
    course: StoredCourse,
    target: usize,
    passed: usize,
    from: Vec3,
    to: Vec3,
    radius: f32,
    answers: AnswerRow,
) {
    let (size, moved) = (course.size, to.minus(from).length());
    let mut least = to.z;
    let mut collided = min(from.z, to.z) <= radius;
    let mut missed = false;
    let mut wrong_gate = false;
    let mut wrong_way = false;
    // From the last gate, since that and the next are the likeliest to be nearest.
    let first = target + passed + course.count - 1;
    let mut gate = first % course.count;
    for number in 0..course.count {
        let reach = size.radius() + max(least, radius + moved);
        if (number == 1) | (course.center(gate).minus(to).length_squared() <= reach * reach) {
            let frame = course.frame(gate);
            let (start, end) = (frame.local(from), frame.local(to));
            let crossing = Crossing::of(start, end);
            let (way, is_passed) =
                (crossing.through(size), (gate + course.count - target) % course.count < passed);
            least = min(size.distance_squared(end).sqrt(), least);
            collided |= sweep_touches(size, start, end, radius);
            wrong_gate |= (way > 0.0) & !is_passed;
            wrong_way |= way < 0.0;
            missed |= (number == 1)
                & (crossing.way > 0.0)
                & (way == 0.0)
                & (crossing.offset < MISSED_WITHIN * size.outer);
        }
        gate = select(gate + 1 == course.count, 0usize, gate + 1);
    }
    answers.set(Output::Clearance, least - radius);
    answers.set_flag(Output::Collided, collided);
    answers.set_flag(Output::Missed, missed);
    answers.set_flag(Output::WrongGate, wrong_gate);
    answers.set_flag(Output::WrongWay, wrong_way);
}

#[cube]
#[inline(always)]
fn answer(args: &StepArgs, slot: usize, course: StoredCourse, row: Words, answers: AnswerRow) {
    let (memory, seed) =
        (args.memory.skip(answers.agent * MEMORY_WORDS), args.batch.word(slot, Field::Seed));
    let (position, length) = (
        Vec3::new(number(row, 0usize), number(row, 1usize), number(row, 2usize)),
        course.along.length,
    );
    let is_new = (memory.get(LENGTH) != length) | (memory.word(SEED) != seed);
    let first_gate =
        select(is_new, 0usize, (memory.word(FIRST_GATE) as usize).min(course.count - 1));
    if is_new | (memory.word(HAS_STEPPED) == 0) {
        position.write(memory, 0usize);
        memory.set_word(HAS_STEPPED, 1u32);
        memory.set(LENGTH, length);
        memory.set_word(SEED, seed);
        memory.set_word(FIRST_GATE, first_gate as u32);
        memory.set_word(PASSED, 0u32);
        memory.set(START, course.arc_towards(first_gate, position));
        memory.set(PROGRESS, 0.0);
    }
    let (last, before) = (Vec3::read(memory, 0usize), memory.word(PASSED) as usize);
    let (old_target, radius) = (
        (first_gate + before) % course.count,
        select(args.radius < 0.0, course.drone_radius, args.radius),
    );
    let passed = pass_gates(course, old_target, last, position);
    meet_gates(course, old_target, passed, last, position, radius, answers);

    let (total, target) = (before + passed, (old_target + passed) % course.count);
    let arc = course.arc_towards(target, position);
    let progress = fma(float((first_gate + total) / course.count), length, arc - memory.get(START));
    let arena = Vec3::read(args.batch.field(slot, Field::Arena), 0usize);
    let lifted = Vec3::above(position.plan(), max(position.z, 0.5f32 * arena.z));
    answers.set_flag(
        Output::OutsideArena,
        room_in_arena(arena, lifted, Vec3::new(radius, radius, radius)) < 0.0,
    );
    answers.set_word(Output::Passed, passed as u32);
    answers.set_word(Output::Checkpoints, total as u32);
    answers.set_word(Output::Laps, (total / course.count) as u32);
    answers.set_word(Output::Target, target as u32);
    answers.set(Output::ArcLength, course.along.wrap(arc));
    answers.set(Output::Gain, progress - memory.get(PROGRESS));
    answers.set(Output::Progress, progress);
    memory.set_word(PASSED, total as u32);
    memory.set(PROGRESS, progress);
    position.write(memory, 0usize);

    if args.pose_width == POSE_WORDS {
        let given = Rotation {
            x: number(row, 3usize),
            y: number(row, 4usize),
            z: number(row, 5usize),
            w: number(row, 6usize),
        };
        given.write(memory.skip(3usize), 0usize);
    }
    let turned = args.pose_width == POSE_WORDS;
    let own = Rotation::read(memory.skip(3usize), 0usize);
    let kept = select(turned, 1.0f32, 0.0f32);
    let back = Rotation { x: kept * own.x, y: kept * own.y, z: kept * own.z, w: kept * own.w }
        .unit()
        .inverse();
    for ahead in 0..answers.len(Output::GatePositions) / 3 {
        let gate = (target + ahead) % course.count;
        back.turn(course.center(gate).minus(position))
            .write(answers.row(Output::GatePositions), ahead);
        back.after(course.rotation(gate)).write(answers.row(Output::GateOrientations), ahead);
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn step_drones(job: &Job, args: &StepArgs) {
    let (slot, agent) = (
        (job.index as u32 / args.drones as u32) as usize,
        args.batch.first * args.drones + job.index,
    );
    let answers = AnswerRow {
        words: args.answers,
        flags: args.answer_flags,
        directory: args.directory,
        agent,
    };
    let (course, row) =
        (StoredCourse::new(args.batch, slot), args.poses.skip(agent * args.pose_width));
    // Past its own jobs, another thread may be writing the memory.
    if !on_device() & (job.index + 1 < job.thread_end) {
        let next = args.memory.skip((agent + 1) * MEMORY_WORDS);
        let slot = ((job.index + 1) as u32 / args.drones as u32) as usize;
        StoredCourse::new(args.batch, slot).prefetch(next.get(START) + next.get(PROGRESS));
    }
    let mut usable = course.exists() & !args.batch.has_failed(slot);
    for index in 0..args.pose_width {
        usable &= is_finite(row.word(index));
    }
    if usable {
        answer(args, slot, course, row, answers);
        answers.set_flag(Output::Answered, true);
    } else {
        answers.set_unanswered();
    }
}

plain_kernel! {
    /// A job is a drone.
    StepDrones runs step_drones(StepArgs), 256 at a time
}
