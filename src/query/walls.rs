//! A fixed number of boxes along each border, for a physics engine whose model is compiled once.

use super::border_poses::{in_cell, perimeter, place_at, space_out};
use super::cell::Cell;
use super::kept::{Kept, Revisions};
use super::lap::Lap;
use super::{Answers, Output, POSITIVE, check};
use crate::backend::{Given, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::math::{Rotation, Vec3};
use crate::pipeline::DeviceTracks;
use crate::team::prelude::*;
use crate::track::BatchView;

/// A wall's height and its thickness by default, as shares of the road's width. It is thin enough to
/// fit inside a hairpin.
pub const WALL_HEIGHT: f64 = 0.1;
pub const WALL_THICKNESS: f64 = 0.03;

/// The boxes of each track's two walls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WallConfig {
    /// Along each border, at least 3.
    pub boxes: usize,
    /// Above the border. A box reaches as far below it, so that no gap opens on a slope. Unset, it is
    /// a tenth of the road's width.
    pub height: Option<f32>,
    /// Unset, it is 3% of the road's width.
    pub thickness: Option<f32>,
}

impl WallConfig {
    /// So many boxes, of a size that suits each track.
    pub fn new(boxes: usize) -> Self {
        Self { boxes, height: None, thickness: None }
    }
}

arguments! {
    /// The arrays are those of the whole batch.
    pub struct WallArgs {
        batch: BatchView,
        boxes: usize,
        /// Each is 0 for the default.
        height: f32,
        thickness: f32,
        positions: Words,
        orientations: Words,
        half_sizes: Words,
        revisions: Revisions,
    }
}

/// The point of the border at one of its `places`.
#[cube]
#[inline(always)]
fn joint(lap: Lap, left: bool, places: Words, index: usize) -> Vec3 {
    let place = place_at(places, index);
    Vec3::above(
        lap.border(left).point(place),
        Cell::new(lap, place.edge).height(in_cell(place, left)),
    )
}

#[cube]
#[inline(always)]
fn build_wall(args: &WallArgs, lap: Lap, left: bool, first: usize) {
    let (width, places) = (2.0f32 * lap.half_width(), args.positions.skip(3 * first));
    let height = select(args.height > 0.0, args.height, comptime!(WALL_HEIGHT as f32) * width);
    let half_thickness = 0.5f32
        * select(args.thickness > 0.0, args.thickness, comptime!(WALL_THICKNESS as f32) * width);
    space_out(
        lap.border(left),
        args.boxes,
        perimeter(lap.border(left)) / float(args.boxes),
        places,
    );
    let start = joint(lap, left, places, 0usize);
    for index in 0..args.boxes {
        let from = joint(lap, left, places, index);
        let mut to = start.times(1.0);
        if index + 1 < args.boxes {
            to = joint(lap, left, places, index + 1);
        }
        let (middle, along) = (from.towards(to, 0.5), to.minus(from));
        let (forward, grade) = (along.plan().unit(), along.z * along.plan().inverse_length());
        let outside =
            middle.plan().moved(forward.left(), select(left, half_thickness, -half_thickness));
        Vec3::above(outside, middle.z).write(args.positions, first + index);
        Rotation::on_slope(forward, forward.times(grade)).write(args.orientations, first + index);
        Vec3::new(0.5f32 * along.length(), half_thickness, height)
            .write(args.half_sizes, first + index);
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn build_walls(job: &Job, args: &WallArgs) {
    let (slot, number) = (job.index / 2, 2 * args.batch.first + job.index);
    if args.revisions.is_stale(number, args.batch, slot) {
        let (lap, first) = (Lap::new(args.batch, slot), number * args.boxes);
        if lap.count == 0 {
            for index in first..first + args.boxes {
                Vec3::new(0.0, 0.0, 0.0).write(args.positions, index);
                Rotation::of_angles(0.0, 0.0, 0.0).write(args.orientations, index);
                Vec3::new(0.0, 0.0, 0.0).write(args.half_sizes, index);
            }
        } else {
            build_wall(args, lap, job.index & 1 == 0, first);
        }
        args.revisions.set(number, args.batch, slot);
    }
}

plain_kernel! {
    /// A job is a border.
    BuildWalls runs build_walls(WallArgs), 32 at a time
}

/// Boxes whose inner faces join evenly spaced points of each border. Clones share the memory.
#[derive(Clone, Debug)]
pub struct Walls {
    kept: Kept,
    config: WallConfig,
}

impl Walls {
    /// Those of every track.
    ///
    /// # Errors
    ///
    /// A number of the config is out of range, the boxes do not fit in memory, or the kernel cannot be
    /// launched.
    pub fn new(tracks: &DeviceTracks, config: WallConfig) -> Result<Self> {
        if config.boxes < 3 {
            return Err(Error::setting(
                "boxes",
                format!("must be at least 3, not {}", config.boxes),
            ));
        }
        for (key, size) in [("height", config.height), ("thickness", config.thickness)] {
            size.map_or(Ok(()), |size| check(key, size, POSITIVE))?;
        }
        let outputs = [Output::Position, Output::Orientation, Output::HalfSize];
        let kept =
            Kept::new(tracks, &[tracks.len(), 2], outputs.map(|each| (each, Some(config.boxes))))?;
        let mut walls = Self { kept, config };
        walls.update(tracks).map(|()| walls)
    }

    /// Works out those of the tracks that have changed, and no others.
    ///
    /// # Errors
    ///
    /// The tracks are another pipeline's, or the kernel cannot be launched.
    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        let (WallConfig { boxes, height, thickness }, mut jobs) = (self.config, tracks.lap_jobs(2));
        jobs.weight += boxes as f32 / 64.0;
        self.kept.update(tracks, |kept| {
            let args = |batch| Given::<WallArgs> {
                batch,
                boxes,
                height: height.unwrap_or(0.0),
                thickness: thickness.unwrap_or(0.0),
                positions: kept.answers.bind(Output::Position),
                orientations: kept.answers.bind(Output::Orientation),
                half_sizes: kept.answers.bind(Output::HalfSize),
                revisions: kept.bind(),
            };
            // SAFETY: each job writes its own border's boxes and revision.
            unsafe { tracks.launch(BuildWalls, jobs, args) }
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
    /// On the CPU, no other thread may use them during an update.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        self.kept.set_in_place()
    }

    /// Each box's `position`, `orientation` and `half_size`, `[tracks, 2, boxes, …]` with the left wall
    /// first, and `revision`.
    pub fn answers(&self) -> &Answers {
        &self.kept.answers
    }
}
