//! Asking about poses: the checks, the table that the kernel reads, and the single questions.

use std::sync::Arc;

use super::answers::{AnswerLayout, Output::*};
use super::ask::{Ask, AskArgs};
use super::discs::DiscRows;
use super::{Answers, Body, Discs, Lidar, NOT_NEGATIVE, Output, RacingLines, check};
use crate::backend::{Binding, Buffer, DeviceArray, Element, Given, Input, Jobs, PerTrackRows};
use crate::error::{Error, Result};
use crate::math::FAR;
use crate::pipeline::DeviceTracks;
use crate::track::BatchView;

/// So few agents leave most of a GPU idle, unless each has a team.
const FEW_AGENTS: usize = 8192;

/// What to find out about each pose. The default is to localize it and no more.
#[derive(Clone, Debug)]
pub struct Questions {
    /// Gives `arc_length`, `offset`, `left_distance`, `right_distance` and, for poses with a
    /// heading, `heading_error`. A [`Course`](super::Course) always does.
    pub localize: bool,
    /// Gives `clearance`, `nearest`, `normal` and `collided`.
    pub body: Option<Body>,
    /// With a body, gives `disc_clearance`, `disc_index`, `disc_nearest` and `disc_normal`.
    pub discs: Option<Discs>,
    /// Distances along the lap, negative for behind. Gives `ahead_points`, `ahead_widths` and
    /// `ahead_curvature`.
    pub look_ahead: Option<Vec<f32>>,
    /// Gives `ranges`.
    pub lidar: Option<Lidar>,
    /// Gives `road_coordinates`. A course always does.
    pub road_coordinates: bool,
    /// Gives `line_offset` and `line_speed`, and with `look_ahead`, `line_ahead_points` and
    /// `line_ahead_speeds`. A pose whose track has changed since its line was worked out is not
    /// answered. A course keeps its own lines up to date.
    pub line: Option<RacingLines>,
    /// Gives `ground_height`, `ground_normal` and `position`; for poses with a heading, `orientation`;
    /// and with `look_ahead`, `ahead_grade` and `ahead_bank`. A flat track's ground is the plane z = 0.
    pub ground: bool,
}

impl Default for Questions {
    fn default() -> Self {
        Self { localize: true, ..Self::NONE }
    }
}

impl Questions {
    /// Nothing but `answered`.
    pub const NONE: Self = Self {
        localize: false,
        body: None,
        discs: None,
        look_ahead: None,
        lidar: None,
        road_coordinates: false,
        line: None,
        ground: false,
    };

    fn distances(&self) -> &[f32] {
        self.look_ahead.as_deref().unwrap_or_default()
    }

    fn angles(&self) -> &[f32] {
        self.lidar.as_ref().map_or(&[], |lidar| &lidar.angles)
    }

    fn check(&self) -> Result<()> {
        if let Some(body) = self.body {
            check("length", body.length, NOT_NEGATIVE)?;
            check("width", body.width, NOT_NEGATIVE)?;
        } else if self.discs.is_some() {
            return Err(Error::setting("discs", "need a `body` to collide with"));
        }
        if let Some(lidar) = &self.lidar {
            check("max_range", lidar.max_range, NOT_NEGATIVE)?;
        }
        self.angles().iter().try_for_each(|&angle| check("angles", angle, -FAR..=FAR))?;
        self.distances().iter().try_for_each(|&ahead| check("look_ahead", ahead, -FAR..=FAR))
    }

    fn outputs(&self, heading: bool, progress: bool) -> Vec<(Output, Option<usize>)> {
        let (points, rays) = (Some(self.distances().len()), Some(self.angles().len()));
        let groups: [(bool, &[Output], _); 14] = [
            (true, &[Answered], None),
            (self.localize, &[ArcLength, Offset, LeftDistance, RightDistance], None),
            (self.localize && heading, &[HeadingError], None),
            (self.body.is_some(), &[Clearance, Nearest, Normal, Collided], None),
            (self.discs.is_some(), &[DiscClearance, DiscIndex, DiscNearest, DiscNormal], None),
            (self.look_ahead.is_some(), &[AheadPoints, AheadWidths, AheadCurvature], points),
            (self.lidar.is_some(), &[Ranges], rays),
            (self.road_coordinates, &[RoadCoordinates], None),
            (self.line.is_some(), &[LineOffset, LineSpeed], None),
            (
                self.line.is_some() && self.look_ahead.is_some(),
                &[LineAheadPoints, LineAheadSpeeds],
                points,
            ),
            (self.ground, &[GroundHeight, GroundNormal, Position], None),
            (self.ground && heading, &[Orientation], None),
            (self.ground && self.look_ahead.is_some(), &[AheadGrade, AheadBank], points),
            (progress, &[Gain, Progress, Checkpoints, Laps, WrongWay, OffRoad], None),
        ];
        let asked = groups.into_iter().filter(|group| group.0);
        asked.flat_map(|(_, outputs, axis)| outputs.iter().map(move |&each| (each, axis))).collect()
    }

    /// [`AskArgs::table`].
    fn table(&self, layout: &AnswerLayout) -> Vec<u32> {
        let mut table = layout.directory().to_vec();
        table.extend(self.distances().iter().map(|distance| distance.to_bits()));
        let angles = self.angles();
        for part in [f64::cos, f64::sin] {
            let padded = angles.iter().chain(angles.last().into_iter().cycle());
            let padded = padded.take(angles.len().next_multiple_of(16));
            table.extend(padded.map(|&angle| (part(angle.into()) as f32).to_bits()));
        }
        table
    }
}

/// Checked questions about so many poses, ready to launch.
pub struct PreparedQuery {
    pub layout: Arc<AnswerLayout>,
    pub table: Buffer,
    kernel: Ask,
    /// For each track.
    jobs: Jobs,
    body: Body,
    max_range: f32,
    /// With their radius, or a negative one.
    discs: Option<(PerTrackRows, f32)>,
}

/// What a launch knows of each agent from before.
#[derive(Clone, Copy)]
pub struct Prior<'a> {
    /// An arc length for each, so many words apart.
    pub hints: Option<(Binding<'a>, usize)>,
    /// A course's memory, and its checkpoints in a lap.
    pub progress: Option<(Binding<'a>, u32)>,
    pub lines: Option<&'a RacingLines>,
}

impl PreparedQuery {
    /// `lead` is the shape of the poses but for their last axis. Following `progress` needs
    /// `localize` and headings.
    pub fn new(
        tracks: &DeviceTracks,
        questions: &Questions,
        lead: &[usize],
        heading: bool,
        progress: bool,
    ) -> Result<Self> {
        questions.check()?;
        questions.line.as_ref().map_or(Ok(()), |lines| lines.kept.check(tracks))?;
        let layout = AnswerLayout::new(&tracks.queue, lead, questions.outputs(heading, progress))?;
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
            body: questions.body.unwrap_or(Body { length: 0.0, width: 0.0 }),
            max_range: questions.lidar.as_ref().map_or(0.0, |lidar| lidar.max_range),
            layout,
            jobs,
            discs,
        })
    }

    /// # Safety
    ///
    /// `tracks` and the shape of `poses` are those given to `new`, and `answers` have this layout
    /// and are not shared. `prior` covers every agent, and has `progress` and `lines` if they were asked for.
    pub unsafe fn launch(
        &self,
        tracks: &DeviceTracks,
        poses: &PerTrackRows,
        prior: Prior,
        answers: &Answers,
    ) -> Result<()> {
        let args = |batch| self.args(batch, poses, prior, answers);
        unsafe { tracks.launch(self.kernel, self.jobs, args) }
    }

    /// Compiles what that would launch.
    pub fn compile(
        &self,
        tracks: &DeviceTracks,
        poses: &PerTrackRows,
        prior: Prior,
        answers: &Answers,
    ) -> Result<()> {
        tracks.compile(self.kernel, |batch| self.args(batch, poses, prior, answers))
    }

    fn args<'a>(
        &'a self,
        batch: Given<'a, BatchView>,
        poses: &'a PerTrackRows,
        prior: Prior<'a>,
        answers: &'a Answers,
    ) -> Given<'a, AskArgs> {
        let (hints, hint_stride) = prior.hints.unwrap_or((Binding::NONE, 0));
        let (memory, checkpoints) = prior.progress.unwrap_or((Binding::NONE, 0));
        let discs = match &self.discs {
            Some((PerTrackRows { array, per_track, width }, radius)) => Given::<DiscRows> {
                rows: array.bind(),
                count: *per_track,
                width: *width,
                radius: *radius,
            },
            None => Given::<DiscRows> { rows: Binding::NONE, count: 0, width: 0, radius: 0.0 },
        };
        Given::<AskArgs> {
            batch,
            agents: poses.per_track,
            poses: poses.array.bind(),
            pose_width: poses.width,
            table: self.table.bind(),
            answers: answers.buffer.bind(),
            answer_flags: answers.buffer.bind(),
            memory,
            checkpoints: checkpoints as usize,
            hints,
            hint_stride,
            discs,
            lines: RacingLines::bind(prior.lines),
            half_length: 0.5 * self.body.length,
            half_width: 0.5 * self.body.width,
            max_range: self.max_range,
        }
    }
}

/// The questions. A pose is x, y and a heading in radians, in the frame of its track's points.
/// Poses have the shape `[tracks, …, 3]`, and the answers have the same axes before their own.
impl DeviceTracks {
    pub(super) fn rows(&self, input: Input, name: &str, widths: &[usize]) -> Result<PerTrackRows> {
        input.rows(&self.queue, self.len(), name, widths)
    }

    /// Answers any of the questions in one launch.
    ///
    /// `hints` has an arc length for each pose, such as the last step's. Good hints save time, and
    /// with wrong ones the answers are still right.
    ///
    /// # Errors
    ///
    /// An array has another shape or type or belongs to another pipeline, a question's number is out
    /// of range, the answers do not fit in memory, or the kernel cannot be launched.
    pub fn ask<'a>(
        &self,
        poses: impl Into<Input<'a>>,
        questions: &Questions,
        hints: Option<&DeviceArray>,
    ) -> Result<Answers> {
        let needs_heading =
            questions.body.is_some() || questions.look_ahead.is_some() || questions.lidar.is_some();
        let poses = self.rows(poses.into(), "poses", if needs_heading { &[3] } else { &[2, 3] })?;
        let query = PreparedQuery::new(self, questions, poses.lead(), poses.width == 3, false)?;
        if let Some(hints) = hints {
            Input::from(hints).on(&self.queue, self.len(), "hints")?;
            if hints.element() != Element::F32 || hints.len() != self.len() * poses.per_track {
                let lead = poses.lead();
                return Err(Error::Input(format!("`hints` must be F32 {lead:?}: {hints:?}")));
            }
        }
        let prior = Prior {
            hints: hints.map(|hints| (hints.bind(), 1)),
            progress: None,
            lines: questions.line.as_ref(),
        };
        let answers = Answers::blank(&self.queue, &query.layout)?;
        // SAFETY: the query was made for these poses, each has any hint, and the answers are new.
        unsafe { query.launch(self, &poses, prior, &answers).map(|()| answers) }
    }

    /// Where each point `[tracks, …, 2]` or pose is on its track: see [`Questions::localize`].
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn localize<'a>(&self, points: impl Into<Input<'a>>) -> Result<Answers> {
        self.ask(points, &Questions::default(), None)
    }

    /// The ground under each point `[tracks, …, 2]` or pose, on the road or off it: see
    /// [`Questions::ground`]. It puts the poses of [`DeviceTracks::spawn`] in three dimensions.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn ground<'a>(&self, points: impl Into<Input<'a>>) -> Result<Answers> {
        self.ask(points, &Questions { ground: true, ..Questions::NONE }, None)
    }

    /// How near a `body` at each pose is to the borders: see [`Questions::body`].
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn collide<'a>(&self, poses: impl Into<Input<'a>>, body: Body) -> Result<Answers> {
        self.ask(poses, &Questions { body: Some(body), ..Questions::NONE }, None)
    }

    /// The road at `distances` along the lap from each pose: see [`Questions::look_ahead`].
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn look_ahead<'a>(
        &self,
        poses: impl Into<Input<'a>>,
        distances: &[f32],
    ) -> Result<Answers> {
        let look_ahead = Some(distances.to_vec());
        self.ask(poses, &Questions { look_ahead, ..Questions::NONE }, None)
    }

    /// The distance to the first border at each of `angles` from each pose's heading, up to
    /// `max_range`: `[tracks, …, angles]`.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn raycast<'a>(
        &self,
        poses: impl Into<Input<'a>>,
        angles: &[f32],
        max_range: f32,
    ) -> Result<DeviceArray> {
        let lidar = Some(Lidar { angles: angles.to_vec(), max_range });
        self.ask(poses, &Questions { lidar, ..Questions::NONE }, None)?.get(Ranges)
    }
}
