//! The kernel that answers every question about an agent's pose.

use super::ahead::look_ahead;
use super::answers::{AnswerRow, DIRECTORY_WORDS, Output};
use super::collide::{BodySearch, Collision, PlacedBody, collide_with};
use super::coordinates::road_coordinates;
use super::discs::DiscRows;
use super::edge_search::{EdgeSearch, is_searched_whole};
use super::ground::answer_ground;
use super::lap::{EdgePoint, Lap, nearest_fraction};
use super::line::LineView;
use super::localize::{Nearest, PointSearch, guess_edge};
use super::pose::{Pose, all_finite, copy_pose};
use super::progress::{Location, MEMORY_WORDS, advance};
use super::rays::{Scan, cast_rays, find_cell};
use crate::backend::{Kernel, LaunchShape, arguments};
use crate::math::{FAR, Vec2, finite_or_zero, is_finite, turn};
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::BatchView;

arguments! {
    /// What every kernel of a query takes. Poses and answers are those of the whole batch.
    pub struct AgentArgs {
        pub batch: BatchView,
        pub per_track: usize,
        pub poses: Words,
        /// The answers' directory, the distances ahead, and the rays' directions.
        pub table: Words,
        pub answers: Words,
        pub answer_flags: Flags,
        pub half_length: f32,
        pub half_width: f32,
        pub max_range: f32,
        /// Where the lidar is, in an agent's frame.
        pub lidar_x: f32,
        pub lidar_y: f32,
    }
}

#[cube]
impl AgentArgs {
    /// Those of the agent `index` of the part.
    #[inline(always)]
    pub fn answers_of(self, index: usize) -> AnswerRow {
        let agent = self.batch.first * self.per_track + index;
        AnswerRow { words: self.answers, flags: self.answer_flags, directory: self.table, agent }
    }

    /// This and the next are for poses with headings.
    #[inline(always)]
    pub fn pose(self, agent: usize) -> Pose {
        Pose::read(self.poses.skip(3 * agent), 3usize)
    }

    #[inline(always)]
    pub fn is_there(self, agent: usize) -> bool {
        all_finite(self.poses.skip(3 * agent), 3usize)
    }

    /// A body's corner, in its own frame.
    #[inline(always)]
    pub fn half(self) -> Vec2 {
        Vec2::new(self.half_length, self.half_width)
    }

    #[inline(always)]
    pub fn lidar(self, pose: Pose) -> Pose {
        Pose { position: pose.placed(Vec2::new(self.lidar_x, self.lidar_y)), forward: pose.forward }
    }
}

arguments! {
    /// Hints and discs are those of the whole batch.
    pub struct AskArgs {
        pub agents: AgentArgs,
        pub pose_width: usize,
        /// A course's, to follow progress.
        pub memory: Words,
        pub checkpoints: usize,
        pub hints: Words,
        /// Words from one agent's hint to the next, or 0 if there are none.
        pub hint_stride: usize,
        pub discs: DiscRows,
        pub lines: LineView,
    }
}

/// A job is an agent. What is asked is in the table, so that few kernels are compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ask {
    /// Whether a team shares out each agent's edges, rays and points ahead. Without one an agent
    /// takes longer and costs less, and has no rays or points.
    pub team: bool,
    /// Whether it answers about the racing line, which would cost the others registers.
    pub line: bool,
    /// Likewise for the ground.
    pub ground: bool,
}

/// The bits of an agent's hint, or of a NaN if there are no hints.
#[cube]
#[inline(always)]
fn hint(args: &AskArgs, agent: usize) -> u32 {
    let mut bits: u32 = u32::MAX.runtime();
    if args.hint_stride != 0 {
        bits = args.hints.word(agent * args.hint_stride);
    }
    bits
}

/// Where the search for an agent's place starts.
#[cube]
#[inline(always)]
fn first_edge(team: Team, args: &AskArgs, lap: Lap, position: Vec2, agent: usize) -> usize {
    let mut edge: usize = 0;
    if !is_searched_whole(team, lap) {
        // The unit that will overwrite a course's hint is the only one to read it.
        let mut own: u32 = u32::MAX.runtime();
        if team.is_led_here() {
            own = hint(args, agent);
        }
        let bits = team.least_word(own);
        if is_finite(bits) {
            edge = lap.along.point_at_arc(finite_or_zero(bits, FAR)).edge;
        } else {
            edge = guess_edge(team, lap, position);
        }
    }
    edge
}

/// Answers where the agent is, and what it has earned. `row` is its pose as it was given.
#[cube]
#[inline(always)]
fn answer_place(
    args: &AskArgs,
    lap: Lap,
    row: Words,
    pose: Pose,
    nearest: Nearest,
    answers: AnswerRow,
) {
    let foot = lap.center.foot(nearest.center, pose.position);
    let mut coordinates = Vec2::new(lap.along.arc(foot.place), foot.offset);
    if answers.wants(Output::RoadCoordinates) {
        coordinates = road_coordinates(lap, pose.position, nearest.center, coordinates);
        answers.set_pair(Output::RoadCoordinates, 0usize, coordinates);
    }
    if answers.wants(Output::ArcLength) {
        let left = -lap.left.foot(nearest.left, pose.position).offset;
        let right = lap.right.foot(nearest.right, pose.position).offset;
        answers.set(Output::ArcLength, lap.along.arc(foot.place));
        answers.set(Output::Offset, foot.offset);
        answers.set(Output::LeftDistance, left);
        answers.set(Output::RightDistance, right);
        if answers.wants(Output::HeadingError) {
            answers.set(Output::HeadingError, turn(lap.center.bearing(foot.place), pose.forward));
        }
        if answers.wants(Output::Gain) {
            let (memory, room) = (args.memory.skip(answers.agent * MEMORY_WORDS), min(left, right));
            let now =
                Location { position: pose.position, place: foot.place, along: coordinates.x, room };
            advance(lap, now, args.checkpoints, memory, answers);
            copy_pose(row, memory);
        }
    }
}

#[cube]
#[inline(always)]
fn answer_body(team: Team, args: &AskArgs, collision: Collision, pose: Pose, answers: AnswerRow) {
    let half = args.agents.half();
    let mut least = collision.clearance;
    if answers.wants(Output::DiscClearance) {
        let discs = args.discs.of_track(answers.agent / args.agents.per_track);
        least = min(discs.collide(team, pose, half, answers), least);
    }
    if team.is_led_here() {
        answers.set(Output::Clearance, collision.clearance);
        answers.set_pair(Output::Nearest, 0usize, collision.nearest);
        answers.set_pair(Output::Normal, 0usize, collision.normal);
        answers.set_flag(Output::Collided, least < 0.0);
    }
}

/// Answers the points ahead and the rays. `near` is the centerline's nearest edge.
#[cube]
#[inline(always)]
fn answer_lists(
    args: &AskArgs,
    lap: Lap,
    pose: Pose,
    near: usize,
    answers: AnswerRow,
    #[comptime] ground: bool,
) {
    let distances = args.agents.table.skip(DIRECTORY_WORDS);
    let fraction = nearest_fraction(lap.center.at(near), lap.center.end(near), pose.position);
    look_ahead(
        lap,
        pose,
        lap.along.arc(EdgePoint { edge: near, fraction }),
        distances,
        answers,
        ground,
    );
    if answers.wants(Output::Ranges) {
        let lidar = args.agents.lidar(pose);
        let cell = find_cell(lap, lidar.position, near);
        let scan = Scan { pose: lidar, near, cell, max_range: args.agents.max_range };
        cast_rays(lap, scan, distances.skip(answers.len(Output::AheadCurvature)), answers);
    }
}

#[cube]
#[inline(always)]
fn answer(
    team: Team,
    args: &AskArgs,
    lap: Lap,
    row: Words,
    answers: AnswerRow,
    #[comptime] kernel: Ask,
) {
    let (pose, localize) = (Pose::read(row, args.pose_width), answers.wants(Output::ArcLength));
    let (body, rays) = (answers.wants(Output::Clearance), answers.wants(Output::Ranges));
    let is_placed = localize | answers.wants(Output::RoadCoordinates);
    let is_searched = is_placed
        | rays
        | answers.wants(Output::AheadCurvature)
        | comptime!(kernel.line || kernel.ground);
    let mut near: usize = 0;
    if is_searched | body {
        near = first_edge(team, args, lap, pose.position, answers.agent);
        // One search serves both, since each of its steps waits for the last.
        let placed = PlacedBody { pose, half: args.agents.half(), near: copy_of(near) };
        let mut of_point = PointSearch::new(localize);
        let mut of_body = BodySearch::new();
        let mut search = EdgeSearch::new(team, lap, near);
        while search.remains() {
            let radius = max(
                select(is_searched, of_point.radius(), 0.0f32),
                select(body, of_body.radius(placed), 0.0f32),
            );
            let run = search.step(team, lap, pose.position, radius);
            if run.exists() & is_searched {
                of_point.offer(run, lap, pose.position);
            }
            if run.exists() & body {
                of_body.offer(run, lap, placed);
            }
        }
        if is_searched {
            near = of_point.nearest().center;
        }
        if is_placed & team.is_led_here() {
            answer_place(args, lap, row, pose, of_point.nearest(), answers);
        }
        if body {
            answer_body(
                team,
                args,
                collide_with(team, lap, placed, of_body.best.edge),
                pose,
                answers,
            );
        }
    }
    if comptime!(kernel.team) {
        answer_lists(args, lap, pose, near, answers, comptime!(kernel.ground));
    }
    // One condition would compile it into every kernel.
    #[allow(clippy::collapsible_if)]
    if comptime!(kernel.ground) {
        if team.is_led_here() {
            answer_ground(lap, pose, near, answers);
        }
    }
    if comptime!(kernel.line) {
        let (track, fraction) =
            (answers.agent / args.agents.per_track, lap.along.arc_at(near) / lap.length);
        args.lines.answer(
            team,
            track,
            pose,
            fraction,
            args.agents.table.skip(DIRECTORY_WORDS),
            answers,
        );
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn ask(job: &Job, args: &AskArgs, #[comptime] kernel: Ask) {
    let (batch, agents) = (args.agents.batch, args.agents.per_track);
    let slot = (job.index as u32 / agents as u32) as usize;
    let answers = args.agents.answers_of(job.index);
    let agent = answers.agent;
    // Past its own jobs, another thread may be writing the hint.
    let reads_road = answers.wants(Output::ArcLength)
        | answers.wants(Output::Clearance)
        | answers.wants(Output::Ranges);
    if !on_device()
        & reads_road
        & (job.index == slot * agents)
        & (job.index + agents < job.thread_end)
    {
        let arc = finite_or_zero(hint(args, agent + agents), FAR);
        // The distances ahead usually rise. Without any, this reads the directory.
        let distances = answers.len(Output::AheadCurvature);
        let ahead =
            select(distances == 0, 0.0f32, args.agents.table.get(DIRECTORY_WORDS + distances - 1));
        Lap::new(batch, slot + 1).prefetch(arc, ahead, answers.wants(Output::Ranges));
    }
    let (lap, row) = (Lap::new(batch, slot), args.agents.poses.skip(agent * args.pose_width));
    let mut usable = all_finite(row, args.pose_width) & (lap.count != 0);
    if answers.wants(Output::Gain) {
        usable &= !batch.has_failed(slot);
    }
    if comptime!(kernel.line) {
        usable &= !args.lines.revisions.is_stale(batch.first + slot, batch, slot);
    }

    if usable {
        answer(job.team, args, lap, row, answers, kernel);
    }
    if job.team.is_led_here() {
        if usable {
            answers.set_flag(Output::Answered, true);
        } else {
            answers.set_unanswered();
        }
    }
}

impl Kernel for Ask {
    const NAME: &'static str = "ask";

    type Args = AskArgs;

    fn shape(self) -> LaunchShape {
        if self.team { LaunchShape::team(32, 0) } else { LaunchShape::Solo }
    }
    fn resident_units(self) -> usize {
        // With a team each, 4,096 agents then fit on an H100 at once.
        if self.team && !self.line && !self.ground { 1024 } else { 640 }
    }
    fn grain(self) -> usize {
        128
    }
    fn run(self, job: &Job, args: &AskArgs) {
        ask(job, args, self);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: AskArgsExpand) {
        ask::expand(scope, job, args, self);
    }
}
