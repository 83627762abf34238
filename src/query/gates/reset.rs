//! Where drones start.

use super::step::{EPISODE, FIRST_GATE, HAS_STEPPED, LENGTH, MEMORY_WORDS, POSE_WORDS, SEED};
use super::stored::StoredCourse;
use crate::backend::{Mask, arguments, plain_kernel};
use crate::math::{Rotation, Vec3, atan2};
use crate::query::spawn::Starts;
use crate::team::prelude::*;
use crate::track::{BatchView, Field};

arguments! {
    /// The mask, the memory and the poses are those of the whole batch.
    pub struct ResetArgs {
        pub batch: BatchView,
        pub starts: Starts,
        pub mask: Mask,
        pub memory: Words,
        pub poses: Words,
        /// Negative for each course's own.
        pub radius: f32,
    }
}

/// Whether a sphere at `point` is clear of all the frames.
#[cube]
#[inline(always)]
fn is_clear(course: StoredCourse, point: Vec3, radius: f32) -> bool {
    let mut clear = true;
    for gate in 0..course.count {
        clear &= course.size.distance_squared(course.frame(gate).local(point))
            > 1.02f32 * radius * radius;
    }
    clear
}

/// Writes the level pose of the drone `number` on or beside the line, and the gate that it passes first.
#[cube]
#[inline(always)]
fn spawn(args: &ResetArgs, slot: usize, course: StoredCourse, number: usize, memory: Words) {
    let (starts, along, seed) = (args.starts, course.along, args.batch.word(slot, Field::Seed));
    // A grid ends short of the last gate, so that all its drones pass gate 0 first.
    let behind = along.length - along.arc_at(course.edge_of(course.count - 1) + 1);
    let start =
        starts.place(seed, memory.word(EPISODE), number, along.length, behind, course.size.inner);
    let place = along.point_at_arc(start.arc);
    let (from, to) = (course.point(place.edge), course.point(place.edge + 1));
    let (on_line, forward) = (from.towards(to, place.fraction), to.minus(from).plan().unit());
    let radius = select(args.radius < 0.0, course.drone_radius, args.radius);
    let aside =
        select(starts.is_grid(), 0.0f32, start.aside) * max(course.size.inner - radius, 0.0);
    let beside = on_line.moved(Vec3::above(forward.left(), 0.0), aside);
    let mut position = on_line.times(1.0);
    if aside != 0.0 {
        position =
            on_line.towards(beside, select(is_clear(course, beside, radius), 1.0f32, 0.0f32));
    }
    let mut first: usize = 0;
    for gate in 0..course.count {
        let edge = course.edge_of(gate);
        // Beside the line, a drone can be on the other side of a gate's plane than its point of the line.
        let is_near = (edge <= place.edge + 3) & (place.edge <= edge + 3);
        let is_past =
            select(is_near, course.frame(gate).local(position).x >= 0.0, edge < place.edge);
        first = select(is_past, gate + 1, first);
    }
    position.write(memory, 0usize);
    Rotation::of_angles(atan2(forward.y, forward.x) + start.turned, 0.0, 0.0)
        .write(memory.skip(3usize), 0usize);
    memory.set_word(FIRST_GATE, (first % course.count) as u32);
    memory.set(LENGTH, along.length);
    memory.set_word(SEED, seed);
}

#[cube]
#[multiversion(targets = "simd")]
fn reset_drones(job: &Job, args: &ResetArgs) {
    let drones = args.starts.agents;
    let (slot, agent) = (job.index / drones, args.batch.first * drones + job.index);
    let memory = args.memory.skip(agent * MEMORY_WORDS);
    if args.mask.picks(agent) {
        let course = StoredCourse::new(args.batch, slot);
        if course.exists() {
            spawn(args, slot, course, job.index % drones, memory);
        } else {
            Vec3::new(0.0, 0.0, 0.0).write(memory, 0usize);
            Rotation::of_angles(0.0, 0.0, 0.0).write(memory.skip(3usize), 0usize);
        }
        memory.set_word(HAS_STEPPED, 0u32);
        memory.set_word(EPISODE, wrapping_add(memory.word(EPISODE), 1u32));
    }
    for word in 0..POSE_WORDS {
        args.poses.set_word(POSE_WORDS * agent + word, memory.word(word));
    }
}

plain_kernel! {
    /// A job is a drone.
    ResetDrones runs reset_drones(ResetArgs), 1024 at a time
}
