//! The user's own centerlines and roads, in the slots of a batch.

use super::import_kernel::{HEADER, Import, ImportArgs, Source};
use super::lines::{ImportedLine, LINE_POINTS, most_points, of_centerlines, of_roads};
use super::spec::KernelSpec;
use super::{Pipeline, sizing};
use crate::backend::{Binding, Device, Given, Input, Jobs};
use crate::config::{Columns, Config};
use crate::error::{Error, Result};
use crate::generators::ScratchSize;
use crate::stages::road::{BEAD_SPACING, MAX_POINTS, PointLimits};
use crate::track::{Defects, Part, Road};

/// The limits that fit `lines`, which are either kept or relaxed.
fn needed(config: &Config, lines: &[ImportedLine], keep: bool) -> Result<PointLimits> {
    if keep {
        return Ok(PointLimits { beads: 0, points: most_points(lines) });
    }
    let (longest, half_width) =
        (lines.iter().map(ImportedLine::length).fold(0.0, f64::max), config.road.half_width);
    sizing::for_length(config, longest, half_width.low(), half_width.high())
}

impl Pipeline {
    /// A batch of the user's closed centerlines, each relaxed, inflated and judged as a generated
    /// one is. Unless the config sets a `capacity`, it is chosen to fit them.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::new`] and [`Pipeline::set_centerlines`].
    pub fn from_centerlines(
        config: &Config,
        lines: &[impl AsRef<[[f64; 2]]>],
        device: &Device,
    ) -> Result<Self> {
        Self::from_lines(config, &of_centerlines(lines)?, false, device)
    }

    /// A batch of the user's roads, which keep their points and widths and are only judged. One
    /// that has no heights or banking of its own gets those of the config.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::new`] and [`Pipeline::set_roads`].
    pub fn from_roads(config: &Config, roads: &[Road], device: &Device) -> Result<Self> {
        Self::from_lines(config, &of_roads(roads)?, true, device)
    }

    /// Likewise, for the roads of `tracks`.
    #[cfg(feature = "python")]
    pub(crate) fn from_roads_of(
        config: &Config,
        tracks: &crate::Tracks,
        device: &Device,
    ) -> Result<Self> {
        Self::from_lines(config, &super::lines::of_tracks(tracks)?, true, device)
    }

    /// Puts a centerline in each of `slots`, as [`Pipeline::from_centerlines`] does. A line far
    /// from the origin is moved near it: see [`Track::origin`](crate::Track::origin). Beside generated
    /// tracks, it is not held to the config's bounds.
    ///
    /// # Errors
    ///
    /// A slot does not exist or is named twice; a line has too few or too many points, or a number
    /// that is not finite; or it needs more than the capacity. Nothing has changed then.
    pub fn set_centerlines(
        &mut self,
        slots: &[usize],
        lines: &[impl AsRef<[[f64; 2]]>],
    ) -> Result<()> {
        self.set_lines(slots, &of_centerlines(lines)?, false)
    }

    /// Puts a road in each of `slots`, as [`Pipeline::from_roads`] does.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::set_centerlines`], and a width is missing or not positive.
    pub fn set_roads(&mut self, slots: &[usize], roads: &[Road]) -> Result<()> {
        self.set_lines(slots, &of_roads(roads)?, true)
    }

    /// Fills the slots that `mask` picks, or all, from centerlines `[tracks, points, 2]` that may be
    /// on the device, so that a network or a kernel of the caller's can be the generator.
    ///
    /// The host does not look at the lines. One that is not finite or needs more than the capacity
    /// leaves its slot empty, with that [defect](crate::Defects).
    ///
    /// # Errors
    ///
    /// An argument has another shape or type, or the kernel cannot be launched.
    pub fn set_centerline_array<'a>(
        &mut self,
        lines: impl Into<Input<'a>>,
        mask: Option<Input<'_>>,
    ) -> Result<()> {
        self.tracks.check_roads()?;
        let (queue, len) = (&self.tracks.queue, self.len());
        let lines = lines.into().rows(queue, len, "lines", &[2])?;
        let mask = mask.map(|mask| mask.mask(queue, len, 1)).transpose()?;
        let (points, (fewest, most)) = (lines.per_track, LINE_POINTS.into_inner());
        if len > 0 && !LINE_POINTS.contains(&points) {
            let problem = format!("must have from {fewest} to {most} points each, not {points}");
            return Err(Error::setting("lines", problem));
        }
        // Enough for any line whose points fit the capacity.
        let spanning = sizing::with_columns(&self.config, &self.columns)?.road;
        let per_point =
            spanning.spacing.unwrap_or(0.0) / (f64::from(BEAD_SPACING) * spanning.half_width.low());
        let beads = ((per_point * self.capacity() as f64) as usize).min(MAX_POINTS);
        let (kernel, beads) = self.import_kernel(Source::Array, points, beads);
        self.tracks.unshare()?;
        self.tracks.parts.iter().try_for_each(|part| {
            let args = Given::<ImportArgs> {
                points,
                excused: 0,
                masked: mask.is_some(),
                mask: mask.as_ref().map_or(Binding::NONE, |mask| mask.flags.bind()),
                ..self.import_args(part, lines.array.bind(), beads)
            };
            // SAFETY: there are a line and a flag for each slot, and the kernel fits the lines.
            unsafe { self.tracks.queue.launch(kernel, self.import_jobs(part.layout.tracks), args) }
        })
    }

    fn from_lines(
        config: &Config,
        lines: &[ImportedLine],
        keep: bool,
        device: &Device,
    ) -> Result<Self> {
        config.check()?;
        let mut config = config.clone();
        let points = needed(&config, lines, keep)?.points;
        config.road.capacity.get_or_insert(points as u32);
        let limits = sizing::needed(&config, &Columns::new())?;
        device.or_next(|device| {
            let mut pipeline = Self::empty(&config, limits, lines.len(), device)?;
            pipeline.is_imported = true;
            pipeline.set_lines(&Vec::from_iter(0..lines.len()), lines, keep).map(|()| pipeline)
        })
    }

    fn set_lines(&mut self, slots: &[usize], lines: &[ImportedLine], keep: bool) -> Result<()> {
        self.tracks.check_roads()?;
        self.check_slots(slots, lines.len(), "lines")?;
        let capacity = self.capacity();
        let needed = needed(&sizing::with_columns(&self.config, &self.columns)?, lines, keep)?;
        if needed.points > capacity {
            return Err(Error::Capacity { needed: needed.points, capacity });
        }
        if lines.iter().any(|line| !line.hills.is_empty()) {
            self.make_room(0, true)?;
        }
        let source = if keep { Source::Roads } else { Source::Centerlines };
        let (kernel, beads) = self.import_kernel(source, most_points(lines), needed.beads);
        self.tracks.unshare()?;
        for part in &self.tracks.parts {
            let jobs: Vec<_> =
                slots.iter().zip(lines).filter(|(slot, _)| part.tracks().contains(slot)).collect();
            let mut input = vec![0; HEADER * jobs.len()];
            input.reserve(
                jobs.iter().map(|(_, line)| 4 * line.points.len() + 2 * line.hills.len()).sum(),
            );
            for (job, (slot, line)) in jobs.iter().enumerate() {
                let header =
                    [**slot - part.first, input.len(), line.points.len(), line.hills.len()];
                input[HEADER * job..][..4].copy_from_slice(&header.map(|word| word as u32));
                input[HEADER * job + 4..][..4].copy_from_slice(bytemuck::cast_slice(&line.origin));
                input.extend_from_slice(bytemuck::cast_slice(&line.points));
                input.extend_from_slice(bytemuck::cast_slice(&line.hills));
            }
            let input = self.tracks.queue.upload(&input)?;
            let args = self.import_args(part, input.bind(), beads);
            // SAFETY: the slots are distinct and in the part, and the kernel fits every line.
            unsafe { self.tracks.queue.launch(kernel, self.import_jobs(jobs.len()), args)? };
        }
        Ok(())
    }

    /// The kernel for lines of up to `points`, and its most beads. With a `spacing` that is at least
    /// `beads`, and otherwise the capacity.
    fn import_kernel(&self, source: Source, points: usize, beads: usize) -> (Import, usize) {
        let relaxed = source != Source::Roads;
        let spaced = relaxed && self.config.road.spacing.is_some();
        // Powers of two, so that lines of many lengths share a few compiled kernels.
        let beads = if spaced { beads.max(8).next_power_of_two() } else { self.capacity() };
        let spec = KernelSpec {
            generators: 0,
            generator_scratch: ScratchSize::default(),
            line: if relaxed { points.next_power_of_two() } else { 0 },
            points: beads.max(self.capacity()),
            splined: relaxed && self.spec.splined,
            ..self.spec
        };
        (Import { spec, source }, beads)
    }

    fn import_args<'a>(
        &'a self,
        part: &'a Part,
        lines: Binding<'a>,
        beads: usize,
    ) -> Given<'a, ImportArgs> {
        let (batch, table) = (part.bind(), self.table.bind());
        Given::<ImportArgs> {
            batch,
            table,
            lines,
            beads,
            points: 0,
            excused: if self.is_imported { 0 } else { Defects::BOUNDS.bits() },
            masked: false,
            mask: Binding::NONE,
        }
    }

    fn import_jobs(&self, count: usize) -> Jobs {
        Jobs { count, weight: self.spec.attempt_weight(&self.config) }
    }
}
