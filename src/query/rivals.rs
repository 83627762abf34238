//! What an agent sees and touches besides the borders: the other agents on its track, and discs.

use super::answers::{AnswerRow, DIRECTORY_WORDS, Output};
use super::ask::AgentArgs;
use super::collide::{Contact, point_contact, slab};
use super::discs::DiscRows;
use super::nearest::NearestList;
use super::pose::Pose;
use super::standings::answer_standing;
use crate::backend::{arguments, plain_kernel};
use crate::math::{FAR, Vec2, turn};
use crate::team::prelude::*;

arguments! {
    pub struct RivalArgs {
        pub agents: AgentArgs,
        /// Those that rays see, which may be none.
        pub discs: DiscRows,
        /// A course's, if it has standings.
        pub memory: Words,
        /// The time that this step takes, in steps, and that of a step.
        pub elapsed: f32,
        pub time_step: f32,
    }
}

/// The greatest gap between two boxes along an axis of the first, in whose frame the `other` stands.
#[cube]
#[inline(always)]
fn along_own_axes(half: Vec2, other: Pose) -> Contact {
    let (cosine, sine) = (other.forward.x.abs(), other.forward.y.abs());
    let reach = Vec2::new(half.x * cosine + half.y * sine, half.x * sine + half.y * cosine);
    let (along, across) =
        (other.position.x.abs() - half.x - reach.x, other.position.y.abs() - half.y - reach.y);
    let away = Vec2::new(
        select(other.position.x < 0.0, 1.0f32, -1.0f32),
        select(other.position.y < 0.0, 1.0f32, -1.0f32),
    );
    Contact {
        clearance: max(along, across),
        normal: Vec2::new(away.x, 0.0).or_else(along > across, Vec2::new(0.0, away.y)),
    }
}

/// Likewise, the least gap to a corner of the `other`.
#[cube]
#[inline(always)]
fn to_corners(half: Vec2, other: Pose) -> Contact {
    let mut clearance: f32 = HUGE.runtime();
    let mut normal = Vec2::new(0.0, 0.0);
    for number in 0..4u32 {
        let corner = Vec2::new(
            select(number < 2, -half.x, half.x),
            select(number & 1 == 0, -half.y, half.y),
        );
        let contact = point_contact(half, other.placed(corner));
        if contact.clearance < clearance {
            clearance = contact.clearance;
            normal = contact.normal;
        }
    }
    Contact { clearance, normal }
}

/// Two boxes of one size. The normal is in the track's frame, and gets the first clear.
#[cube]
#[inline(always)]
fn contact_between(half: Vec2, own: Pose, other: Pose) -> Contact {
    let (seen, seeing) = (own.relative(other), other.relative(own));
    let (first, second) = (along_own_axes(half, seen), along_own_axes(half, seeing));
    let mut clearance = max(first.clearance, second.clearance);
    let mut normal = own
        .turned(first.normal)
        .or_else(first.clearance >= second.clearance, other.turned(second.normal).times(-1.0));
    if clearance > 0.0 {
        let (first, second) = (to_corners(half, seen), to_corners(half, seeing));
        clearance = min(first.clearance, second.clearance);
        normal = own
            .turned(first.normal)
            .or_else(first.clearance <= second.clearance, other.turned(second.normal).times(-1.0));
    }
    Contact { clearance, normal }
}

#[cube]
#[inline(always)]
fn answer_rivals(agents: AgentArgs, own: Pose, answers: AnswerRow) {
    let (first, half) = (answers.agent - answers.agent % agents.per_track, agents.half());
    let (poses, indices) = (answers.row(Output::RivalPoses), answers.row(Output::RivalIndices));
    let mut list =
        NearestList::new(poses, indices, answers.len(Output::RivalIndices), 3usize, 4.0f32 * FAR);
    let mut clearance: f32 = HUGE.runtime();
    let mut normal = Vec2::new(0.0, 0.0);
    let mut index: u32 = u32::MAX.runtime();
    for number in 0..agents.per_track {
        if (first + number != answers.agent) & agents.is_there(first + number) {
            let other = agents.pose(first + number);
            let position = own.local(other.position);
            list.offer(position, turn(own.forward, other.forward), number as u32);
            if position.length() - 2.0f32 * half.length() < clearance {
                let contact = contact_between(half, own, other);
                if contact.clearance < clearance {
                    clearance = contact.clearance;
                    normal = contact.normal;
                    index = number as u32;
                }
            }
        }
    }
    list.finish(u32::MAX);
    answers.set(Output::RivalClearance, clearance);
    answers.set_word(Output::RivalIndex, index);
    answers.set_pair(Output::RivalNormal, 0usize, normal);
    if clearance < 0.0 {
        answers.set_flag(Output::Collided, true);
    }
}

/// The rays of a lidar, with the ranges that they have so far.
#[derive(CubeType, Clone, Copy)]
struct Rays {
    cosines: Words,
    sines: Words,
    ranges: Words,
    count: usize,
}

#[cube]
impl Rays {
    #[inline(always)]
    fn direction(self, ray: usize) -> Vec2 {
        Vec2::new(self.cosines.get(ray), self.sines.get(ray))
    }

    /// Shortens a run of them, from `start` on, to these `ranges`.
    #[inline(always)]
    fn shorten(self, start: usize, ranges: Lanes) {
        if ranges.below(HUGE) != 0 {
            for lane in 0..(self.count - start).min(run_width()) {
                self.ranges.set(start + lane, min(ranges.get(lane), self.ranges.get(start + lane)));
            }
        }
    }

    /// Stops them at a box, in whose frame the `lidar` stands.
    #[inline(always)]
    fn stop_at_box(self, half: Vec2, lidar: Pose) {
        for run in each(runs(self.count)) {
            let mut ranges = Lanes::splat(0.0);
            for lane in lanes() {
                let ray = lidar.turned(self.direction(run * run_width() + lane));
                let (along, across) =
                    (slab(lidar.position.x, ray.x, half.x), slab(lidar.position.y, ray.y, half.y));
                let entry = max(max(along.x, across.x), 0.0);
                ranges.set(lane, select(entry <= min(along.y, across.y), entry, HUGE));
            }
            self.shorten(run * run_width(), ranges);
        }
    }

    /// Stops them at a disc whose `center` is in the lidar's frame.
    #[inline(always)]
    fn stop_at_disc(self, center: Vec2, radius: f32) {
        for run in each(runs(self.count)) {
            let mut ranges = Lanes::splat(0.0);
            for lane in lanes() {
                let ray = self.direction(run * run_width() + lane);
                let (along, aside) = (ray.dot(center), ray.cross(center));
                let half_chord = max(fma(-aside, aside, radius * radius), 0.0).sqrt();
                let is_hit = (aside.abs() <= radius) & (along + half_chord >= 0.0);
                ranges.set(lane, select(is_hit, max(along - half_chord, 0.0), HUGE));
            }
            self.shorten(run * run_width(), ranges);
        }
    }
}

#[cube]
#[inline(always)]
fn stop_rays(args: &RivalArgs, own: Pose, answers: AnswerRow) {
    let (agents, count) = (args.agents, answers.len(Output::Ranges));
    let cosines = agents.table.skip(DIRECTORY_WORDS + answers.len(Output::AheadCurvature));
    let rays = Rays {
        cosines,
        sines: cosines.skip(count.div_ceil(16) * 16),
        ranges: answers.row(Output::Ranges),
        count,
    };
    let (lidar, track) = (agents.lidar(own), answers.agent / agents.per_track);
    if answers.wants(Output::RivalClearance) {
        for other in track * agents.per_track..(track + 1) * agents.per_track {
            let seen = agents.pose(other).relative(lidar);
            let is_near = seen.position.length() <= agents.max_range + agents.half().length();
            if is_near & (other != answers.agent) & agents.is_there(other) {
                rays.stop_at_box(agents.half(), seen);
            }
        }
    }
    let discs = args.discs.of_track(track);
    for index in 0..discs.count {
        let (center, radius) = (lidar.local(discs.center(index)), discs.radius_at(index));
        if (radius >= 0.0) & (center.length() <= agents.max_range + radius) {
            rays.stop_at_disc(center, radius);
        }
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn meet_rivals(job: &Job, args: &RivalArgs) {
    let answers = args.agents.answers_of(job.index);
    if answers.flag(Output::Answered) {
        let own = args.agents.pose(answers.agent);
        if leader() & answers.wants(Output::RivalClearance) {
            answer_rivals(args.agents, own, answers);
        }
        if leader() & answers.wants(Output::RacePosition) {
            answer_standing(
                args.memory,
                args.agents.per_track,
                args.elapsed,
                args.time_step,
                answers,
            );
        }
        if answers.wants(Output::Ranges) {
            stop_rays(args, own, answers);
        }
    }
}

plain_kernel! {
    /// A job is an agent, which `Ask` has answered for.
    MeetRivals runs meet_rivals(RivalArgs), 256 at a time, in teams of 32
}
