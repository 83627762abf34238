//! Writing a finished gate course to its slot, and judging one that is there.

use std::sync::Arc;

use crate::backend::{Device, Given, Kernel, LaunchShape, Queue, arguments};
use crate::error::Result;
use crate::math::{Padding, Rotation, Vec2, Vec3};
use crate::settings::{Table, Values};
use crate::stages::Workspace;
use crate::stages::gates::frame::{Frame, FrameSize};
use crate::stages::gates::judge::{Standing, judge_gate, judge_line};
use crate::stages::gates::line::Line;
use crate::stages::gates::{FinishedCourse, GateRows, Rules};
use crate::stages::road::MIN_POINTS;
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::{BatchView, Defects, Field, Tracks, bit, complete_as};

/// Stores the line's measures and the verdict, and completes the slot.
#[cube]
#[inline(always)]
fn store_verdict(
    team: Team,
    batch: BatchView,
    slot: usize,
    course: FinishedCourse,
    points: usize,
    spare: Words,
) {
    for index in span(points) {
        spare.set(index, course.line.edge(index).length());
    }
    let length = team.prefix_sum(spare, points);
    for index in each(points) {
        batch.field(slot, Field::LineArcLength).set(index, spare.get(index));
    }
    if leader() {
        batch.set_word(slot, Field::Valid, select(course.defects == 0, 1u32, 0u32));
        batch.set_word(slot, Field::Defects, course.defects);
        batch.set(slot, Field::Length, length);
        batch.set(slot, Field::MinRadius, course.min_radius);
    }
    team.sync_buffers();
    complete_as(team, batch, slot, true);
}

/// Stores all of a course but where it came from, which the leader has written.
#[cube]
#[multiversion(targets = "simd")]
pub fn store_course(
    team: Team,
    batch: BatchView,
    slot: usize,
    gates: GateRows,
    course: FinishedCourse,
    rules: Rules,
    spare: Words,
) {
    let is_empty = course.defects & comptime!(Defects::TOO_LONG.bits()) != 0;
    let (count, points) =
        (select(is_empty, 0usize, course.count), select(is_empty, 0usize, course.line.count));
    for gate in each(count) {
        Frame::read(gates.frames, gate).center.write(batch.field(slot, Field::Position), gate);
        Rotation::read(gates.rotations, gate).write(batch.field(slot, Field::Orientation), gate);
        batch.field(slot, Field::GateEdge).set_word(gate, gates.edges.word(gate));
    }
    let out = batch.field(slot, Field::Line);
    for index in each(points) {
        course.line.at(index).write(out, index);
    }
    if leader() {
        batch.set_word(slot, Field::Count, count as u32);
        batch.set_word(slot, Field::LineCount, points as u32);
        batch.set(slot, Field::GateWidth, 2.0f32 * rules.size.inner);
        batch.set(slot, Field::GateFrame, rules.frame);
        batch.set(slot, Field::GateDepth, 2.0f32 * rules.size.half_depth);
        batch.set(slot, Field::DroneRadius, rules.drone_radius);
        rules.arena.write(batch.field(slot, Field::Arena), 0usize);
    }
    store_verdict(team, batch, slot, course, points, spare);
}

/// The size of the frames of the course in `slot`.
#[cube]
#[inline(always)]
pub fn stored_size(batch: BatchView, slot: usize) -> FrameSize {
    FrameSize::new(
        batch.field(slot, Field::GateWidth).get(0usize),
        batch.field(slot, Field::GateFrame).get(0usize),
        batch.field(slot, Field::GateDepth).get(0usize),
    )
}

arguments! {
    pub struct JudgeArgs {
        batch: BatchView,
        /// For each slot, its least turn radius, and its least and greatest spacing.
        limits: Words,
    }
}

/// A job is a slot of a batch with room for so many points and gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct JudgeCourses {
    points: usize,
    gates: usize,
}

#[cube]
#[multiversion(targets = "simd")]
fn judge_course(job: &Job, args: &JudgeArgs, #[comptime] kernel: JudgeCourses) {
    let (team, batch, slot) = (job.team, args.batch, job.index);
    let (count, points) =
        (batch.used_rows(slot, Field::Position), batch.used_rows(slot, Field::Line));
    let space = Workspace::whole(job.scratch, comptime!(Padding::Vectors.stride(kernel.points)));
    let gates = GateRows::new(
        job.scratch.skip(comptime!(Workspace::words(kernel.points, Padding::Vectors))),
        kernel.gates,
    );
    if (count != 0) & (points >= MIN_POINTS) {
        let (line, limits) = (Line::new(space, points), Vec3::read(args.limits, slot));
        for index in each(points) {
            line.put(index, Vec3::read(batch.field(slot, Field::Line), index));
        }
        line.close(team);
        let rules = Rules {
            size: stored_size(batch, slot),
            frame: batch.field(slot, Field::GateFrame).get(0usize),
            drone_radius: batch.field(slot, Field::DroneRadius).get(0usize),
            turn_radius: limits.x,
            arena: Vec3::read(batch.field(slot, Field::Arena), 0usize),
            spacing: Vec2::new(limits.y, limits.z),
        };
        let (min_radius, of_line) = judge_line(team, line, rules, space.spare());
        let mut defects = of_line;
        let (standing, edges) = (
            Standing { frames: gates.frames, count, first_ahead: 0usize, end_ahead: 0usize },
            batch.field(slot, Field::GateEdge),
        );
        for gate in 0..count {
            let rotation = Rotation::read(batch.field(slot, Field::Orientation), gate).unit();
            let frame = Frame::new(Vec3::read(batch.field(slot, Field::Position), gate), rotation);
            let edge = (edges.word(gate) as usize).min(points - 1);
            defects |= judge_gate(team, line, standing, gate, frame, edge, rules);
            defects |= bit(
                (gate > 0) & (edges.word(gate.max(1usize) - 1) >= edges.word(gate)),
                Defects::LINE_BLOCKED,
            );
            gates.put(team, gate, frame, rotation, edge);
        }
        store_verdict(
            team,
            batch,
            slot,
            FinishedCourse { line, count, min_radius, defects },
            points,
            space.spare(),
        );
    }
}

impl Kernel for JudgeCourses {
    const NAME: &'static str = "judge_courses";

    type Args = JudgeArgs;

    fn shape(self) -> LaunchShape {
        let scratch_words =
            Workspace::words(self.points, Padding::Vectors) + GateRows::words(self.gates);
        LaunchShape::team(self.points, scratch_words)
    }
    fn grain(self) -> usize {
        32
    }
    fn run(self, job: &Job, args: &JudgeArgs) {
        judge_course(job, args, self);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: JudgeArgsExpand) {
        judge_course::expand(scope, job, args, self);
    }
}

/// What the config with this `table` holds the course of `seed` to.
pub fn rules_of(table: &Table, seed: u32) -> Rules {
    let words = table.words();
    // SAFETY: the view is only read, while the table lives.
    let table = unsafe { Words::from_raw_parts(words.as_ptr().cast_mut(), words.len()) };
    Rules::read(Values { table, track: 0, seed })
}

/// The courses at `indices`, with the measures of their lines and the defects that those show.
pub fn judged_courses(courses: &Tracks, indices: &[usize]) -> Result<Tracks> {
    let (copy, queue) = (courses.select(indices)?, Queue::new(&Device::cpu())?);
    let mut last = None;
    let limits = copy.iter().map(|course| {
        let config = course.config();
        last = last.take().filter(|(known, _)| Arc::ptr_eq(known, &config));
        let (_, table) = last.get_or_insert_with(|| (config.clone(), config.table()));
        let rules = rules_of(table, course.seed());
        [rules.turn_radius, rules.spacing.x, rules.spacing.y]
    });
    let limits = queue.upload(&Vec::from_iter(limits))?;
    let kernel = JudgeCourses { points: copy.capacity(), gates: copy.layout().gates };
    // SAFETY: each job writes its own slot of a new batch, and has the memory for its rows.
    unsafe {
        queue.launch(
            kernel,
            copy.len(),
            Given::<JudgeArgs> { batch: copy.part.bind(), limits: limits.bind() },
        )?
    };
    Ok(copy)
}
