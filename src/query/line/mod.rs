//! Racing lines, with their speeds and lap times.

mod banded;
mod config;
mod corridor;
mod kernel;
mod lap_time;
mod newton;
mod rows;
mod slopes;
mod stored;

pub use self::config::{LineConfig, LineOptions, Objective};
pub(super) use self::kernel::PlanLines;
use self::kernel::{FEWEST_NODES, LineArgs, node_spacing};
pub(super) use self::stored::LineView;
use super::kept::{Kept, Revisions};
use super::{Answers, NOT_NEGATIVE, Output, POSITIVE, check};
use crate::backend::{Binding, Device, Given, Jobs};
use crate::error::Result;
use crate::pipeline::DeviceTracks;
use crate::stages::road::{BEAD_SPACING, MAX_POINTS};
use crate::track::{Field, Track};

/// A racing line for each track of a pipeline, on its device. Clones share the memory.
///
/// ```
/// use hairpin::query::{LineConfig, Output, RacingLines};
/// use hairpin::{Config, Device, Pipeline, Seeds};
///
/// let mut pipeline = Pipeline::new(&Config::default(), 64, &Device::auto())?;
/// pipeline.generate(&Seeds::run(0, 64))?;
/// let mut lines = RacingLines::new(pipeline.resident(), LineConfig::for_half_width(0.1))?;
///
/// pipeline.regenerate(&[3, 41])?;
/// lines.update(pipeline.resident())?; // costs two lines
/// let lap_times: Vec<f32> = lines.answers().read(Output::LapTime)?;
/// # Ok::<(), hairpin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RacingLines {
    pub(super) kept: Kept,
    config: LineConfig,
    rows: usize,
}

impl RacingLines {
    /// Works out every track's line. It waits once, to see how many points they need.
    ///
    /// # Errors
    ///
    /// A number of the config is out of range, the lines do not fit in memory, or the kernel cannot be
    /// launched. A road that is too narrow is no error: see [`Output::Fits`].
    pub fn new(tracks: &DeviceTracks, config: LineConfig) -> Result<Self> {
        config.check().and(tracks.check_roads())?;
        let rows = rows_for(tracks, config.spacing_bound())?;
        let by_row = [Output::Points, Output::Distance, Output::Curvature, Output::Speed]
            .map(|output| (output, Some(rows)));
        let by_track = [Output::Count, Output::Length, Output::LapTime, Output::Fits]
            .map(|output| (output, None));
        let kept = Kept::new(tracks, &[tracks.len()], [by_row, by_track].concat())?;
        let mut lines = Self { kept, config, rows };
        lines.update(tracks).map(|()| lines)
    }

    /// Works out the lines of the tracks that have changed, and no others.
    ///
    /// # Errors
    ///
    /// The tracks are another pipeline's, or the kernel cannot be launched.
    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        if self.kept.is_outgrown(tracks)? {
            return Self::new(tracks, self.config).map(|new| *self = new);
        }
        let LineConfig { objective, margin, limits, gravity, .. } = self.config;
        let kernel = PlanLines {
            rows: self.rows,
            hilly: tracks.is_hilly(),
            padding: tracks.device().padding(),
        };
        let (least_time, max_spacing) = (objective == Objective::Time, self.config.spacing_bound());
        self.kept.update(tracks, |kept| {
            let (lines, limits) = (bind(Some(kept), kernel.rows), limits.bind()?);
            let args = |batch| Given::<LineArgs> {
                batch,
                lines,
                limits,
                gravity,
                margin,
                max_spacing,
                least_time,
            };
            // SAFETY: each job writes its own track's line, and has a row for each node and each point.
            unsafe { tracks.launch(kernel, Jobs { count: 1, weight: kernel.weight() }, args) }
        })
    }

    /// From now on the arrays keep their addresses, so that a CUDA graph can record `update`.
    ///
    /// # Errors
    ///
    /// There is no memory for a copy of them.
    ///
    /// # Safety
    ///
    /// On the CPU, no other thread may use them, or a clone, during an update.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        self.kept.set_in_place()
    }

    /// The config in use.
    pub fn config(&self) -> LineConfig {
        self.config
    }

    /// `points`, `distance`, `curvature` and `speed`, `[tracks, rows, …]`; and `count`, `length`,
    /// `lap_time`, `fits` and `revision`, `[tracks]`.
    pub fn answers(&self) -> &Answers {
        &self.kept.answers
    }

    /// Any `lines` as an argument.
    pub(super) fn bind(lines: Option<&Self>) -> Given<'_, LineView> {
        bind(lines.map(|lines| &lines.kept), lines.map_or(0, |lines| lines.rows))
    }
}

impl LineConfig {
    pub(crate) fn check(self) -> Result<()> {
        check("margin", self.margin, NOT_NEGATIVE)?;
        check("gravity", self.gravity, POSITIVE)?;
        check("max_spacing", self.spacing_bound(), POSITIVE).and(self.limits.bind().map(drop))
    }

    fn spacing_bound(self) -> f32 {
        self.max_spacing.unwrap_or(*POSITIVE.end())
    }
}

fn bind(kept: Option<&Kept>, rows: usize) -> Given<'_, LineView> {
    let of = |output| kept.map_or(Binding::NONE, |kept| kept.answers.bind(output));
    Given::<LineView> {
        rows,
        points: of(Output::Points),
        distances: of(Output::Distance),
        curvature: of(Output::Curvature),
        speeds: of(Output::Speed),
        counts: of(Output::Count),
        lengths: of(Output::Length),
        lap_times: of(Output::LapTime),
        fits: of(Output::Fits),
        revisions: kept
            .map_or(Given::<Revisions> { words: Binding::NONE, is_blank: false }, Kept::bind),
    }
}

/// Enough for any track that fits the capacity at the usual spacing, and for those that are there.
fn rows_for(tracks: &DeviceTracks, max_spacing: f32) -> Result<usize> {
    let (lengths, half_widths) = (tracks.read(Field::Length)?, tracks.read(Field::HalfWidth)?);
    let (capacity, mut most) = (tracks.capacity() as f32, 0.0f32);
    for (length, half_width) in lengths.into_iter().zip(half_widths) {
        let [length, half_width] = [length, half_width].map(f32::from_bits);
        let lap = (length / half_width).max(capacity * BEAD_SPACING);
        most = most.max(lap / node_spacing(max_spacing, half_width));
    }
    Ok((most.min(MAX_POINTS as f32).ceil() as usize).max(1).next_multiple_of(FEWEST_NODES))
}

/// One track's racing line, on the host. It is closed, and does not repeat its first point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RacingLine {
    /// In the frame of the track's points.
    pub points: Vec<[f32; 2]>,
    /// Along the line, from the first point.
    pub distance: Vec<f32>,
    /// Positive in left turns.
    pub curvature: Vec<f32>,
    /// On a flying lap.
    pub speed: Vec<f32>,
    /// Of the whole line.
    pub length: f32,
    /// In seconds.
    pub lap_time: f32,
    /// False if the road is too narrow somewhere for the margin, or the slot is empty.
    pub fits: bool,
}

impl Track<'_> {
    /// Works out its racing line on the CPU.
    ///
    /// # Errors
    ///
    /// As for [`RacingLines::new`].
    pub fn racing_line(self, config: LineConfig) -> Result<RacingLine> {
        let lines =
            RacingLines::new(&DeviceTracks::from_host(&self.alone()?, &Device::cpu())?, config)?;
        let (answers, count) =
            (lines.answers(), lines.answers().read::<u32>(Output::Count)?[0] as usize);
        let used = |output| answers.read::<f32>(output).map(|rows| rows[..count].to_vec());
        Ok(RacingLine {
            points: answers.read(Output::Points)?[..count].to_vec(),
            distance: used(Output::Distance)?,
            curvature: used(Output::Curvature)?,
            speed: used(Output::Speed)?,
            length: answers.read(Output::Length)?[0],
            lap_time: answers.read(Output::LapTime)?[0],
            fits: answers.read(Output::Fits)?[0],
        })
    }
}
