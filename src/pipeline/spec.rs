//! What a track kernel is compiled for, and how it lays out its scratch memory.

use crate::backend::{Device, LaunchShape};
use crate::config::Config;
use crate::generators::{Generator, GeneratorScratch, ScratchSize, Traits};
use crate::math::{Padding, ScratchRows};
use crate::stages::Workspace;
use crate::stages::gates::GateRows;
use crate::stages::relax::ROUND;
use crate::team::MAX_UNITS;
use crate::team::prelude::*;
use crate::track::Layout;

/// Words at the start, for a generator's notes.
const NOTES: usize = 16;
const LINE_ROWS: usize = 3;
/// The capacity of all the tracks in a grain.
const GRAIN_POINTS: usize = 2560;
/// The time that a slow generator takes for one track.
const SLOW_GRAINS: usize = 16;

/// All that a track kernel's code depends on. Every other parameter is read as it runs.
///
/// Scratch memory serves the generator first, and then as the workspace's early rows. Cold memory
/// has the centerline first, and then the late rows and the gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelSpec {
    /// The bits of the generators in use.
    pub generators: u32,
    pub generator_scratch: ScratchSize,
    /// The most points in a centerline.
    pub line: usize,
    /// The most beads or output points.
    pub points: usize,
    /// The output may lie on a spline through the beads.
    pub splined: bool,
    /// The batch is hilly.
    pub hilly: bool,
    /// The most gates, or 0 for roads.
    pub gates: usize,
    pub padding: Padding,
}

impl KernelSpec {
    pub fn new(config: &Config, points: usize, device: &Device) -> Self {
        Self {
            generators: config.generator.generators().map(Generator::bit).sum(),
            generator_scratch: config.scratch_size(),
            line: config.shape.num_points as usize,
            points,
            splined: config.road.spacing.is_some()
                || (config.bounds.min_radius.is_some() && config.relax.iters > 0),
            hilly: config.hills.is_any(),
            gates: Layout::of(config).gates,
            padding: device.padding(),
        }
    }

    /// This spec, with the generators and the memory of an `earlier` one too.
    pub fn and(self, earlier: Self) -> Self {
        Self {
            generators: self.generators | earlier.generators,
            generator_scratch: self.generator_scratch.max(earlier.generator_scratch),
            points: self.points.max(earlier.points),
            splined: self.splined || earlier.splined,
            hilly: self.hilly || earlier.hilly,
            gates: self.gates.max(earlier.gates),
            ..self
        }
    }

    fn gates_start(self) -> usize {
        Workspace::late_words(self.points, self.padding)
    }

    pub fn shape(self) -> LaunchShape {
        let early_words = Workspace::early_words(self.points, self.padding);
        let scratch_words = NOTES + self.generator_scratch.words(self.padding).max(early_words);
        let cold_words = (LINE_ROWS * self.padding.stride(self.line))
            .max(self.gates_start() + GateRows::words(self.gates));
        // Capacity is for the rare long track. Most have under 0.7 of it, and idle units cost.
        // Most of a gate course's work is on the few beads of its route.
        let usual = if self.gates == 0 { self.points * 7 / 10 } else { self.points / 8 };
        let width = if self.is_slow() { MAX_UNITS } else { usual };
        LaunchShape::Team { width: width.max(64), scratch_words, cold_words }
    }

    pub fn grain(self) -> usize {
        if self.is_slow() { 1 } else { (GRAIN_POINTS / self.points.max(self.line / 2)).max(1) }
    }

    /// Sweeps mostly wait, so on an H100 more cubes win although a few values spill.
    pub fn resident_units(self) -> usize {
        let most = if self.gates == 0 { 1280 } else { 640 };
        self.traits().filter_map(|traits| traits.resident_units).fold(most, usize::min)
    }

    /// How many times longer than [`KernelSpec::grain`] supposes one attempt can take.
    pub fn attempt_weight(self, config: &Config) -> f32 {
        let rounds = (config.relax.iters as usize).div_ceil(ROUND).max(1);
        let beyond_a_grain = (self.points / GRAIN_POINTS).max(1);
        (rounds * beyond_a_grain + if self.is_slow() { SLOW_GRAINS } else { 0 }) as f32
    }

    fn is_slow(self) -> bool {
        self.traits().any(|traits| traits.slow)
    }

    fn traits(self) -> impl Iterator<Item = Traits> {
        let compiled = move |generator: &&Generator| self.generators & generator.bit() != 0;
        Generator::ALL.iter().filter(compiled).map(|generator| generator.traits())
    }
}

#[cube]
#[inline(always)]
pub fn line_rows(job: &Job, #[comptime] spec: KernelSpec) -> ScratchRows {
    ScratchRows::new(job.cold, comptime!(spec.padding.stride(spec.line)))
}

#[cube]
#[inline(always)]
pub fn scratch(job: &Job, #[comptime] spec: KernelSpec) -> GeneratorScratch {
    let (lines, memory) = (line_rows(job, spec), job.scratch.skip(NOTES));
    GeneratorScratch::new(
        job.team,
        lines,
        spec.line,
        job.scratch,
        memory,
        spec.generator_scratch,
        spec.padding,
    )
}

#[cube]
#[inline(always)]
pub fn workspace(job: &Job, #[comptime] spec: KernelSpec) -> Workspace {
    let stride = comptime!(spec.padding.stride(spec.points));
    Workspace::new(job.scratch.skip(NOTES), job.cold, stride)
}

#[cube]
#[inline(always)]
pub fn gate_rows(job: &Job, #[comptime] spec: KernelSpec) -> GateRows {
    GateRows::new(job.cold.skip(spec.gates_start()), spec.gates)
}
