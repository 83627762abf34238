//! Checked questions, with all that their kernels need.

use std::sync::Arc;

use super::answers::AnswerLayout;
use super::ask::{AgentArgs, Ask, AskArgs};
use super::camera::DrawImages;
use super::cones::SeeCones;
use super::discs::{DiscRows, no_discs};
use super::obstacles::Scattered;
use super::rivals::{MeetRivals, RivalArgs};
use super::{
    Answers, Body, BorderPoses, CourseConfig, Discs, NOT_NEGATIVE, Output, Questions, RacingLines,
    check,
};
use crate::backend::{Binding, Buffer, Given, Jobs, Kernel, PerTrackRows};
use crate::error::Result;
use crate::pipeline::DeviceTracks;
use crate::track::BatchView;

/// So few agents leave most of a GPU idle, unless each has a team.
const FEW_AGENTS: usize = 8192;

/// Questions about so many poses, ready to launch.
pub struct PreparedQuery {
    pub layout: Arc<AnswerLayout>,
    pub table: Buffer,
    pub questions: Questions,
    pub cones: Option<BorderPoses>,
    pub(super) obstacles: Option<Scattered>,
    kernel: Ask,
    /// For each track.
    jobs: Jobs,
    /// With their radius, or a negative one.
    discs: Option<(PerTrackRows, f32)>,
    /// That of a course with standings.
    time_step: Option<f32>,
}

/// What a launch knows of each agent from before.
#[derive(Clone, Copy)]
pub struct Prior<'a> {
    /// An arc length for each, so many words apart.
    pub hints: Option<(Binding<'a>, usize)>,
    /// A course's memory, and its checkpoints in a lap.
    pub progress: Option<(Binding<'a>, u32)>,
    /// The steps that have passed since.
    pub elapsed: f32,
}

impl PreparedQuery {
    /// `lead` is the shape of the poses but for their last axis. A `course` needs `localize` and headings.
    pub fn new(
        tracks: &DeviceTracks,
        questions: &Questions,
        lead: &[usize],
        heading: bool,
        course: Option<&CourseConfig>,
    ) -> Result<Self> {
        questions.check().and(tracks.check_roads())?;
        questions.line.as_ref().map_or(Ok(()), |lines| lines.kept.check(tracks))?;
        let time_step =
            course.and_then(|course| course.time_step.or(questions.rivals.map(|_| 1.0)));
        let cones = questions.cones.map(|cones| cones.stand(tracks)).transpose()?;
        let outputs = questions.outputs(heading, course.is_some(), time_step.is_some());
        let layout = AnswerLayout::new(&tracks.queue, lead, outputs)?;
        let place = |Discs { centers, radius }: &Discs| {
            radius.map_or(Ok(()), |radius| check("radius", radius, NOT_NEGATIVE))?;
            let widths: &[usize] = if radius.is_some() { &[2, 3] } else { &[3] };
            tracks.rows(centers.into(), "discs", widths).map(|rows| (rows, radius.unwrap_or(-1.0)))
        };
        let discs = questions.discs.as_ref().map(place).transpose()?;
        let listed = questions.distances().len() + questions.angles().len();
        let mut jobs = tracks.lap_jobs(lead[1..].iter().product());
        jobs.weight *= 1.0 + listed as f32 / 32.0;
        jobs.weight += discs.as_ref().map_or(0.0, |(rows, _)| rows.per_track as f32 / 256.0);
        Ok(Self {
            kernel: Ask {
                team: listed > 0 || tracks.len() * jobs.count <= FEW_AGENTS,
                line: questions.line.is_some(),
                ground: questions.ground,
            },
            table: tracks.queue.constant(&questions.table(&layout))?,
            obstacles: questions
                .obstacles
                .map(|config| Scattered::new(tracks, config))
                .transpose()?,
            questions: questions.clone(),
            cones,
            layout,
            jobs,
            discs,
            time_step,
        })
    }

    /// Works out the lines, the cones and the obstacles of the tracks that have changed.
    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        self.questions.line.as_mut().map_or(Ok(()), |lines| lines.update(tracks))?;
        if let Some((standing, cones)) = self.cones.as_mut().zip(self.questions.cones) {
            match standing.kept.is_outgrown(tracks)? {
                true => *standing = cones.stand(tracks)?,
                false => standing.update(tracks)?,
            }
        }
        self.obstacles.as_mut().map_or(Ok(()), |obstacles| obstacles.update(tracks))
    }

    /// Keeps those at their addresses from now on.
    pub fn set_in_place(&mut self) -> Result<()> {
        let lines = self.questions.line.as_mut().map(|lines| &mut lines.kept);
        let others = [
            self.cones.as_mut().map(|it| &mut it.kept),
            self.obstacles.as_mut().map(|it| &mut it.kept),
        ];
        others.into_iter().chain([lines]).flatten().try_for_each(|kept| kept.set_in_place())
    }

    /// # Safety
    ///
    /// `tracks` and the shape of `poses` are those given to `new`, and `answers` have this layout and are
    /// not shared. `prior` covers every agent, and has `progress` for a course.
    pub unsafe fn launch(
        &self,
        tracks: &DeviceTracks,
        poses: &PerTrackRows,
        prior: Prior,
        answers: &Answers,
    ) -> Result<()> {
        self.run(Runner { tracks, launches: true }, poses, prior, answers)
    }

    /// Compiles what that would launch.
    pub fn compile(
        &self,
        tracks: &DeviceTracks,
        poses: &PerTrackRows,
        prior: Prior,
        answers: &Answers,
    ) -> Result<()> {
        self.run(Runner { tracks, launches: false }, poses, prior, answers)
    }

    fn run<'a>(
        &'a self,
        runner: Runner<'a>,
        poses: &'a PerTrackRows,
        prior: Prior<'a>,
        answers: &'a Answers,
    ) -> Result<()> {
        let (questions, jobs) = (&self.questions, self.jobs);
        let (hints, hint_stride) = prior.hints.unwrap_or((Binding::NONE, 0));
        let (memory, checkpoints) = prior.progress.unwrap_or((Binding::NONE, 0));
        let Body { length, width } = questions.body.unwrap_or(Body { length: 0.0, width: 0.0 });
        let agents = |batch| Given::<AgentArgs> {
            batch,
            per_track: poses.per_track,
            poses: poses.array.bind(),
            table: self.table.bind(),
            answers: answers.buffer.bind(),
            answer_flags: answers.buffer.bind(),
            half_length: 0.5 * length,
            half_width: 0.5 * width,
            max_range: questions.lidar.as_ref().map_or(0.0, |lidar| lidar.max_range),
            lidar_x: questions.lidar_offset[0],
            lidar_y: questions.lidar_offset[1],
        };
        let discs = match (&self.discs, &self.obstacles) {
            (Some((PerTrackRows { array, per_track, width }, radius)), _) => Given::<DiscRows> {
                rows: array.bind(),
                count: *per_track,
                width: *width,
                radius: *radius,
            },
            (None, obstacles) => obstacles.as_ref().map_or_else(no_discs, Scattered::bind),
        };
        runner.run(self.kernel, jobs, |batch| Given::<AskArgs> {
            agents: agents(batch),
            pose_width: poses.width,
            memory,
            checkpoints: checkpoints as usize,
            hints,
            hint_stride,
            discs,
            lines: RacingLines::bind(questions.line.as_ref()),
        })?;
        let sees_discs =
            questions.lidar.is_some() && (questions.lidar_sees_discs || self.obstacles.is_some());
        if sees_discs || questions.rivals.is_some() || self.time_step.is_some() {
            let (discs, time_step) =
                (if sees_discs { discs } else { no_discs() }, self.time_step.unwrap_or(0.0));
            let args = |batch| Given::<RivalArgs> {
                agents: agents(batch),
                discs,
                memory,
                elapsed: prior.elapsed,
                time_step,
            };
            let weight = jobs.weight * (1.0 + (poses.per_track + discs.count) as f32 / 16.0);
            runner.run(MeetRivals, Jobs { weight, ..jobs }, args)?;
        }
        if let Some((cones, standing)) = questions.cones.zip(self.cones.as_ref()) {
            runner.run(SeeCones, jobs, |batch| cones.bind(agents(batch), standing))?;
        }
        questions.camera.map_or(Ok(()), |camera| {
            let rows = Jobs {
                count: jobs.count * camera.height,
                weight: jobs.weight + camera.width as f32 / 128.0,
            };
            runner.run(DrawImages, rows, |batch| {
                camera.bind(agents(batch), discs, answers.bind(Output::Image))
            })
        })
    }
}

/// Launches a query's kernels under the contract of [`PreparedQuery::launch`], or only compiles them.
#[derive(Clone, Copy)]
struct Runner<'a> {
    tracks: &'a DeviceTracks,
    launches: bool,
}

impl<'a> Runner<'a> {
    fn run<K: Kernel>(
        self,
        kernel: K,
        jobs: Jobs,
        args: impl Fn(Given<'a, BatchView>) -> Given<'a, K::Args>,
    ) -> Result<()> {
        // SAFETY: that contract. Each job writes only its own agent's answers and memory.
        if self.launches {
            unsafe { self.tracks.launch(kernel, jobs, args) }
        } else {
            self.tracks.compile(kernel, args)
        }
    }
}
