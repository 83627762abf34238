//! Evenly spaced poses along the borders, for cones and walls.

use super::cell::Cell;
use super::kept::{Kept, Revisions};
use super::lap::{EdgePoint, Lap, Polyline};
use super::pose::{copy_pose, write_pose};
use super::{Answers, Output, POSITIVE, check};
use crate::backend::{Given, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::math::{Rotation, Vec2, Vec3, atan2};
use crate::pipeline::DeviceTracks;
use crate::team::prelude::*;
use crate::track::BatchView;

/// The lengths of a run of edges. Past the last they are 0.
#[cube]
#[inline(always)]
fn edge_lengths(border: Polyline, run: usize) -> Lanes {
    let mut lengths = Lanes::splat(0.0);
    for lane in lanes() {
        let edge = run * run_width() + lane;
        let exists = (edge as u32) < border.count as u32;
        let length = border.end_in_run(edge).minus(border.at(edge)).length();
        lengths.set(lane, select(exists, length, 0.0f32));
    }
    lengths
}

#[cube]
#[inline(always)]
pub fn perimeter(border: Polyline) -> f32 {
    let mut total: f32 = 0.0;
    for run in 0..runs(border.count) {
        let lengths = edge_lengths(border, run);
        for lane in lanes() {
            total += lengths.get(lane);
        }
    }
    total
}

/// Writes `count` places that are `step` apart along `border` to the first two words of rows of three.
#[cube]
#[inline(always)]
pub fn space_out(border: Polyline, count: usize, step: f32, out: Words) {
    let mut index: usize = 0;
    // Measured from the edge's start, so that rounding does not grow with the lap.
    let mut along: f32 = 0.0;
    for run in 0..runs(border.count) {
        let lengths = edge_lengths(border, run);
        for lane in lanes() {
            let (edge, length) = (run * run_width() + lane, lengths.get(lane));
            while ((along < length) | (edge + 1 == border.count)) & (index < count) {
                out.set_word(3 * index, edge as u32);
                out.set(3 * index + 1, min(along / max(length, TINY), 1.0));
                along += step;
                index += 1;
            }
            along -= length;
        }
    }
}

/// One of the places that [`space_out`] wrote.
#[cube]
#[inline(always)]
pub fn place_at(places: Words, index: usize) -> EdgePoint {
    EdgePoint { edge: places.word(3 * index) as usize, fraction: places.get(3 * index + 1) }
}

/// Where `place` on the left border, or else on the right, is in its cell.
#[cube]
#[inline(always)]
pub fn in_cell(place: EdgePoint, left: bool) -> Vec2 {
    Vec2::new(place.fraction, select(left, 1.0f32, 0.0f32))
}

arguments! {
    /// The poses and the counts are those of the whole batch.
    pub struct BorderArgs {
        batch: BatchView,
        rows: usize,
        /// 0 to fill every row.
        spacing: f32,
        poses: Words,
        counts: Words,
        lengths: Words,
        /// Whether there are these two.
        in_space: bool,
        positions: Words,
        orientations: Words,
        revisions: Revisions,
    }
}

#[cube]
#[inline(always)]
fn space_border(job: &Job, args: &BorderArgs, number: usize) {
    let (rows, spacing) = (args.rows, args.spacing);
    let (lap, left) = (Lap::new(args.batch, job.index / 2), job.index & 1 == 0);
    let (border, first) = (lap.border(left), rows * number);
    let out = args.poses.skip(3 * first);
    let mut count: usize = 0;
    let length = perimeter(border);
    if border.count == 0 {
        write_pose(out, Vec2::new(0.0, 0.0), 0.0f32);
        if args.in_space {
            Vec3::new(0.0, 0.0, 0.0).write(args.positions, first);
            Rotation::of_angles(0.0, 0.0, 0.0).write(args.orientations, first);
        }
    } else {
        count = select(spacing > 0.0, ceil_index(length / spacing, rows).max(1usize), rows);
        space_out(border, count, length / float(count), out);
    }
    for index in 0..count {
        let place = place_at(out, index);
        let (point, forward) = (border.point(place), border.edge(place.edge));
        write_pose(out.skip(3 * index), point, atan2(forward.y, forward.x));
        if args.in_space {
            let (cell, within) = (Cell::new(lap, place.edge), in_cell(place, left));
            Vec3::above(point, cell.height(within)).write(args.positions, first + index);
            Rotation::on_slope(forward.unit(), cell.gradient(within))
                .write(args.orientations, first + index);
        }
    }
    for index in count.max(1usize)..rows {
        copy_pose(out, out.skip(3 * index));
        if args.in_space {
            Vec3::read(args.positions, first).write(args.positions, first + index);
            Rotation::read(args.orientations, first).write(args.orientations, first + index);
        }
    }
    args.counts.set_word(number, count as u32);
    args.lengths.set(number, length);
}

#[cube]
#[multiversion(targets = "simd")]
fn space_border_poses(job: &Job, args: &BorderArgs) {
    let number = 2 * args.batch.first + job.index;
    if args.revisions.is_stale(number, args.batch, job.index / 2) {
        space_border(job, args, number);
        args.revisions.set(number, args.batch, job.index / 2);
    }
}

plain_kernel! {
    /// A job is a border.
    SpaceBorders runs space_border_poses(BorderArgs), 128 at a time
}

/// [Poses along the borders](DeviceTracks::border_poses) that follow a pipeline's resets.
#[derive(Clone, Debug)]
pub struct BorderPoses {
    pub(super) kept: Kept,
    pub(super) rows: usize,
    spacing: f32,
    in_space: bool,
}

impl BorderPoses {
    /// Those of every track.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::border_poses`].
    pub fn new(tracks: &DeviceTracks, rows: usize, spacing: Option<f32>) -> Result<Self> {
        if rows == 0 {
            return Err(Error::setting("rows", "must be at least 1"));
        }
        spacing.map_or(Ok(()), |spacing| check("spacing", spacing, POSITIVE))?;
        let in_space = tracks.is_hilly();
        let by_row =
            [Output::Poses, Output::Position, Output::Orientation].map(|each| (each, Some(rows)));
        let outputs = by_row
            .into_iter()
            .take(if in_space { 3 } else { 1 })
            .chain([(Output::Count, None), (Output::Length, None)]);
        let kept = Kept::new(tracks, &[tracks.len(), 2], outputs)?;
        let mut poses = Self { kept, rows, spacing: spacing.unwrap_or(0.0), in_space };
        poses.update(tracks).map(|()| poses)
    }

    /// Works out those of the tracks that have changed, and no others.
    ///
    /// # Errors
    ///
    /// The tracks are another pipeline's, or the kernel cannot be launched.
    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        let (rows, spacing, mut jobs) = (self.rows, self.spacing, tracks.lap_jobs(2));
        let in_space = self.in_space;
        jobs.weight += rows as f32 / 64.0;
        self.kept.update(tracks, |kept| {
            let (poses, counts) =
                (kept.answers.bind(Output::Poses), kept.answers.bind(Output::Count));
            let args = |batch| Given::<BorderArgs> {
                batch,
                rows,
                spacing,
                poses,
                counts,
                lengths: kept.answers.bind(Output::Length),
                in_space,
                positions: kept.answers.bind(Output::Position),
                orientations: kept.answers.bind(Output::Orientation),
                revisions: kept.bind(),
            };
            // SAFETY: each job writes its own border's rows, count and revision.
            unsafe { tracks.launch(SpaceBorders, jobs, args) }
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

    /// Those of [`DeviceTracks::border_poses`], and `revision`.
    pub fn answers(&self) -> &Answers {
        &self.kept.answers
    }
}

impl DeviceTracks {
    /// Poses at equal steps along each border from the start line, facing along it: `poses`
    /// `[tracks, 2, rows, 3]`, left border first, and their `count` and each border's `length`, `[tracks, 2]`. A hilly batch
    /// also gives each one's `position` and `orientation` on the road's surface.
    ///
    /// With a `spacing`, a border has the fewest poses that are no further apart than that, up to
    /// `rows`, and later rows repeat the first. Without one, it has `rows` poses.
    ///
    /// # Errors
    ///
    /// `rows` or `spacing` is not positive, the poses do not fit in memory, or the kernel cannot be
    /// launched.
    pub fn border_poses(&self, rows: usize, spacing: Option<f32>) -> Result<Answers> {
        Ok(BorderPoses::new(self, rows, spacing)?.kept.answers)
    }
}
