//! What can be asked about poses, and the single questions.

use super::answers::{AnswerLayout, Output::*};
use super::prepared::{PreparedQuery, Prior};
use super::{
    Answers, Body, Camera, Cones, Discs, Lidar, NOT_NEGATIVE, Obstacles, Output, RacingLines, check,
};
use crate::backend::{DeviceArray, Element, Input, PerTrackRows};
use crate::error::{Error, Result};
use crate::math::FAR;
use crate::pipeline::DeviceTracks;

/// The most rivals that are listed.
const MAX_RIVALS: f32 = 1024.0;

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
    /// Where the lidar is mounted: so far ahead of the agent's position, and so far to its left.
    pub lidar_offset: [f32; 2],
    /// Whether rays stop at `discs`. They always do at `obstacles` and at `rivals`.
    pub lidar_sees_discs: bool,
    /// With a body, the agents of a track collide with each other and stop each other's rays. Gives
    /// `rival_clearance`, `rival_index` and `rival_normal`, and the `rival_poses` and `rival_indices` of so
    /// many of the nearest. An agent whose pose is not finite is not there.
    pub rivals: Option<usize>,
    /// Discs that are scattered by seed, in place of `discs`.
    pub obstacles: Option<Obstacles>,
    /// Gives `cone_points` and `cone_colours`. Like obstacles, the cones are worked out again at each
    /// [`ask`](DeviceTracks::ask), and by a course only for new tracks.
    pub cones: Option<Cones>,
    /// Gives `image`.
    pub camera: Option<Camera>,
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
        lidar_offset: [0.0; 2],
        lidar_sees_discs: false,
        rivals: None,
        obstacles: None,
        cones: None,
        camera: None,
    };

    pub(super) fn distances(&self) -> &[f32] {
        self.look_ahead.as_deref().unwrap_or_default()
    }

    pub(super) fn angles(&self) -> &[f32] {
        self.lidar.as_ref().map_or(&[], |lidar| &lidar.angles)
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(body) = self.body {
            check("length", body.length, NOT_NEGATIVE)?;
            check("width", body.width, NOT_NEGATIVE)?;
        } else if self.discs.is_some() && !self.lidar_sees_discs && self.camera.is_none() {
            return Err(Error::setting("discs", "need a `body` to collide with"));
        } else if self.rivals.is_some() {
            return Err(Error::setting("rivals", "need a `body`"));
        }
        if self.discs.is_some() && self.obstacles.is_some() {
            return Err(Error::setting(
                "obstacles",
                "take the place of `discs`: give one or the other",
            ));
        }
        check("rivals", self.rivals.unwrap_or(0) as f32, 0.0..=MAX_RIVALS)?;
        self.lidar_offset
            .iter()
            .try_for_each(|&offset| check("lidar_offset", offset, -FAR..=FAR))?;
        self.camera.map_or(Ok(()), Camera::check)?;
        if let Some(lidar) = &self.lidar {
            check("max_range", lidar.max_range, NOT_NEGATIVE)?;
        }
        self.angles().iter().try_for_each(|&angle| check("angles", angle, -FAR..=FAR))?;
        self.distances().iter().try_for_each(|&ahead| check("look_ahead", ahead, -FAR..=FAR))
    }

    pub(super) fn outputs(
        &self,
        heading: bool,
        progress: bool,
        standings: bool,
    ) -> Vec<(Output, Vec<usize>)> {
        let (points, rays) = (Some(self.distances().len()), Some(self.angles().len()));
        let groups: [(bool, &[Output], _); 18] = [
            (true, &[Answered], None),
            (self.localize, &[ArcLength, Offset, LeftDistance, RightDistance], None),
            (self.localize && heading, &[HeadingError], None),
            (self.body.is_some(), &[Clearance, Nearest, Normal, Collided], None),
            (
                self.body.is_some() && (self.discs.is_some() || self.obstacles.is_some()),
                &[DiscClearance, DiscIndex, DiscNearest, DiscNormal],
                None,
            ),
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
            (standings, &[RaceDistance, RacePosition, LapTime, BestLapTime], None),
            (self.rivals.is_some(), &[RivalClearance, RivalIndex, RivalNormal], None),
            (self.rivals.is_some(), &[RivalPoses, RivalIndices], self.rivals),
            (
                self.cones.is_some(),
                &[ConePoints, ConeColours],
                self.cones.map(|cones| cones.nearest),
            ),
        ];
        let asked = groups.into_iter().filter(|group| group.0);
        let image = self.camera.map(|camera| (Image, vec![camera.height, camera.width]));
        let each = asked.flat_map(|(_, outputs, axis)| {
            outputs.iter().map(move |&each| (each, Vec::from_iter(axis)))
        });
        each.chain(image).collect()
    }

    /// The table that the kernels read.
    pub(super) fn table(&self, layout: &AnswerLayout) -> Vec<u32> {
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
        let needs_heading = questions.body.is_some()
            || questions.look_ahead.is_some()
            || questions.lidar.is_some()
            || questions.cones.is_some()
            || questions.camera.is_some();
        let poses = self.rows(poses.into(), "poses", if needs_heading { &[3] } else { &[2, 3] })?;
        let query = PreparedQuery::new(self, questions, poses.lead(), poses.width == 3, None)?;
        if let Some(hints) = hints {
            Input::from(hints).on(&self.queue, self.len(), "hints")?;
            if hints.element() != Element::F32 || hints.len() != self.len() * poses.per_track {
                let lead = poses.lead();
                return Err(Error::Input(format!("`hints` must be F32 {lead:?}: {hints:?}")));
            }
        }
        let prior =
            Prior { hints: hints.map(|hints| (hints.bind(), 1)), progress: None, elapsed: 0.0 };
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

    /// The view from above each pose, `[tracks, …, height, width, 4]`. With a `body` it shows the agents.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn images<'a>(
        &self,
        poses: impl Into<Input<'a>>,
        camera: Camera,
        body: Option<Body>,
    ) -> Result<DeviceArray> {
        self.ask(poses, &Questions { camera: Some(camera), body, ..Questions::NONE }, None)?
            .get(Image)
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
