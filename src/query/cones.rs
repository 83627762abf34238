//! The cones that an agent can see.

use std::f32::consts::TAU;

use super::answers::{AnswerRow, Output};
use super::ask::AgentArgs;
use super::nearest::NearestList;
use super::pose::Pose;
use super::{BorderPoses, NOT_NEGATIVE, POSITIVE, check};
use crate::backend::{Given, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::math::Vec2;
use crate::pipeline::DeviceTracks;
use crate::stages::Offsets;
use crate::team::prelude::*;
use crate::track::Field;

/// Cones are passed over in groups of so many. It is a whole number of runs.
const GROUP: usize = 16;
const MAX_NEAREST: usize = 1024;
const MAX_ROWS: f32 = 65_536.0;

/// Cones along both borders, as [`DeviceTracks::border_poses`] spaces them, and how many are seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cones {
    /// The most distance from one to the next.
    pub spacing: f32,
    /// How many of the nearest are given, up to 1,024.
    pub nearest: usize,
    /// Those that are further from the agent are not seen.
    pub max_range: f32,
    /// The angle round the heading within which they are seen, up to 2π.
    pub field_of_view: f32,
}

impl Cones {
    /// Checks it, and stands the cones in enough rows for a lap that fills the capacity.
    pub(super) fn stand(self, tracks: &DeviceTracks) -> Result<BorderPoses> {
        check("spacing", self.spacing, POSITIVE)?;
        check("max_range", self.max_range, NOT_NEGATIVE)?;
        check("field_of_view", self.field_of_view, 0.0..=TAU)?;
        check("nearest", self.nearest as f32, 0.0..=MAX_NEAREST as f32)?;
        let (lengths, counts) = (tracks.read(Field::Length)?, tracks.read(Field::Count)?);
        let steps = lengths
            .into_iter()
            .zip(counts)
            .map(|(length, count)| f32::from_bits(length) / count.max(1) as f32);
        let rows = 1.25 * steps.fold(0.0, f32::max) * tracks.capacity() as f32 / self.spacing;
        if rows > MAX_ROWS {
            return Err(Error::setting(
                "spacing",
                format!(
                    "is too small: a border could need {rows:.0} cones, and {MAX_ROWS} is the most"
                ),
            ));
        }
        BorderPoses::new(tracks, (rows as usize + 1).next_multiple_of(GROUP), Some(self.spacing))
    }

    pub(super) fn bind<'a>(
        self,
        agents: Given<'a, AgentArgs>,
        standing: &'a BorderPoses,
    ) -> Given<'a, ConeArgs> {
        let [cones, counts, lengths] =
            [Output::Poses, Output::Count, Output::Length].map(|it| standing.answers().bind(it));
        // Rounding must not hide a cone that is straight behind.
        let cosine =
            if self.field_of_view >= TAU { -2.0 } else { (0.5 * self.field_of_view).cos() };
        Given::<ConeArgs> {
            agents,
            cones,
            counts,
            lengths,
            rows: standing.rows,
            max_range: self.max_range,
            cosine,
        }
    }
}

arguments! {
    /// The cones, their counts and the borders' lengths are those of the whole batch.
    pub struct ConeArgs {
        agents: AgentArgs,
        cones: Words,
        counts: Words,
        lengths: Words,
        /// A whole number of groups.
        rows: usize,
        max_range: f32,
        /// Of half the field of view.
        cosine: f32,
    }
}

/// The cones of one border.
#[derive(CubeType, Clone, Copy)]
struct Row {
    cones: Words,
    count: usize,
    groups: usize,
    /// How far a group's cones can be from its middle one.
    reach: f32,
}

#[cube]
impl Row {
    #[inline(always)]
    fn new(args: &ConeArgs, border: usize) -> Row {
        let count = (args.counts.word(border) as usize).min(args.rows);
        let reach = 0.501f32 * float(GROUP) * args.lengths.get(border) / float(count.max(1usize));
        Row {
            cones: args.cones.skip(3 * border * args.rows),
            count,
            groups: count.div_ceil(GROUP),
            reach,
        }
    }

    #[inline(always)]
    fn at(self, index: usize) -> Vec2 {
        Vec2::new(self.cones.get(3 * index), self.cones.get(3 * index + 1))
    }

    #[inline(always)]
    fn middle(self, group: usize) -> Vec2 {
        self.at((group * GROUP + GROUP / 2).min(self.count - 1))
    }

    /// Starts the CPU loading what decides which groups are near.
    #[inline(always)]
    fn prefetch(self) {
        for group in 0..self.groups {
            self.cones.skip(3 * (group * GROUP + GROUP / 2)).prefetch(1usize);
        }
    }

    #[inline(always)]
    fn prefetch_group(self, group: usize) {
        self.cones.skip(3 * group * GROUP).prefetch(3 * GROUP);
    }

    /// Offers the cones of `group` that can be seen.
    #[inline(always)]
    fn offer(self, group: usize, colour: u32, pose: Pose, cosine: f32, list: &mut NearestList) {
        let within = list.bound.sqrt() + self.reach;
        if self.middle(group).minus(pose.position).length_squared() <= within * within {
            for run in 0..runs(GROUP) {
                let first = group * GROUP + run * run_width();
                let mut squares = Lanes::splat(0.0);
                for lane in lanes() {
                    // Only if the CPU reads whole rows does it load a run as vectors, and not by a slow gather.
                    let (at, heading) =
                        (self.at(first + lane), self.cones.get(3 * (first + lane) + 2));
                    let point = pose.local(Vec2::new(fma(heading, 0.0f32, at.x), at.y));
                    let is_seen = (point.x >= cosine * point.length())
                        & (((first + lane) as u32) < self.count as u32);
                    squares.set(lane, select(is_seen, point.length_squared(), HUGE));
                }
                let mut near = Offsets::new(first, squares.below(list.bound));
                while near.remain() {
                    list.offer(pose.local(self.at(near.take())), 0.0f32, colour);
                }
            }
        }
    }
}

#[cube]
#[inline(always)]
fn answer_cones(args: &ConeArgs, pose: Pose, answers: AnswerRow) {
    let border = 2 * (answers.agent / args.agents.per_track);
    let (left, right) = (Row::new(args, border), Row::new(args, border + 1));
    let (points, colours) = (answers.row(Output::ConePoints), answers.row(Output::ConeColours));
    let mut list =
        NearestList::new(points, colours, answers.len(Output::ConeColours), 2usize, args.max_range);
    // Starting with the nearest group, the list soon fills, and most others are passed over.
    let mut nearest: usize = 0;
    let mut least: f32 = HUGE.runtime();
    for group in 0..left.groups {
        let square = left.middle(group).minus(pose.position).length_squared();
        nearest = select(square < least, group, nearest);
        least = min(square, least);
    }
    let mut on_left = copy_of(nearest);
    let mut on_right = floor_index(
        (float(nearest) + 0.5f32) * float(right.count) / float(left.count.max(1usize)),
        right.groups.max(1usize) - 1,
    );
    // Both borders' misses then overlap.
    for group in 0..select(on_device(), 0usize, 2usize) {
        left.prefetch_group((on_left + group).min(left.groups.max(1usize) - 1));
        right.prefetch_group((on_right + group).min(right.groups.max(1usize) - 1));
    }
    for number in 0..left.groups.max(right.groups) {
        if number < left.groups {
            left.offer(on_left, 1u32, pose, args.cosine, &mut list);
        }
        if number < right.groups {
            right.offer(on_right, u32::MAX, pose, args.cosine, &mut list);
        }
        on_left = select(on_left + 1 >= left.groups, 0usize, on_left + 1);
        on_right = select(on_right + 1 >= right.groups, 0usize, on_right + 1);
    }
    list.finish(0u32);
}

#[cube]
#[multiversion(targets = "simd")]
fn see_cones(job: &Job, args: &ConeArgs) {
    let answers = args.agents.answers_of(job.index);
    if !on_device() & (job.index + 1 < job.thread_end) {
        let border = 2 * ((answers.agent + 1) / args.agents.per_track);
        Row::new(args, border).prefetch();
        Row::new(args, border + 1).prefetch();
    }
    if answers.flag(Output::Answered) {
        answer_cones(args, args.agents.pose(answers.agent), answers);
    }
}

plain_kernel! {
    /// A job is an agent.
    SeeCones runs see_cones(ConeArgs), 256 at a time
}
