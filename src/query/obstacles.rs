//! Discs that are scattered on the road by seed, with a way past them.
//!
//! Each is at least the gap from one border, and from every other. So no chain of them with narrower gaps
//! joins the two borders.

use super::discs::DiscRows;
use super::kept::{Kept, Revisions};
use super::lap::Lap;
use super::localize::Nearest;
use super::{NOT_NEGATIVE, Output, check};
use crate::backend::{DeviceArray, Given, arguments, plain_kernel};
use crate::error::Result;
use crate::math::{Vec3, mix};
use crate::pipeline::DeviceTracks;
use crate::rng::{Pcg, hash};
use crate::team::prelude::*;
use crate::track::BatchView;

const MAX_OBSTACLES: f32 = 1024.0;
/// The places that an obstacle tries.
const TRIES: u32 = 8;
/// The half-widths that stay clear on each side of the start line, or this share of the lap if that is less.
const CLEAR: f32 = 8.0;
const CLEAR_SHARE: f32 = 0.15;

/// Round obstacles, which a track's seed and `seed` scatter evenly round its lap but for the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacles {
    /// On each track, up to 1,024.
    pub count: usize,
    /// The least and the greatest radius. One shrinks where the road has no room for it.
    pub radius: [f32; 2],
    /// The width of the way that always remains.
    pub gap: f32,
    /// Another seed gives other obstacles.
    pub seed: u32,
}

/// [`Obstacles`] that follow a pipeline's resets.
pub(super) struct Scattered {
    config: Obstacles,
    pub kept: Kept,
}

impl Scattered {
    pub fn new(tracks: &DeviceTracks, config: Obstacles) -> Result<Self> {
        check("count", config.count as f32, 0.0..=MAX_OBSTACLES)?;
        check("radius", config.radius[0], NOT_NEGATIVE)?;
        check("radius", config.radius[1], config.radius[0]..=*NOT_NEGATIVE.end())?;
        check("gap", config.gap, NOT_NEGATIVE)?;
        let kept = Kept::new(tracks, &[tracks.len()], [(Output::Obstacles, Some(config.count))])?;
        let mut new = Self { config, kept };
        new.update(tracks).map(|()| new)
    }

    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        let Obstacles { count, radius: [least, greatest], gap, seed } = self.config;
        let mut jobs = tracks.lap_jobs(1);
        jobs.weight *= 1.0 + count as f32 / 8.0;
        self.kept.update(tracks, |kept| {
            let (discs, revisions) = (kept.answers.bind(Output::Obstacles), kept.bind());
            let args = |batch| Given::<ScatterArgs> {
                batch,
                count,
                least,
                greatest,
                gap,
                seed,
                discs,
                revisions,
            };
            // SAFETY: each job writes its own track's rows and revision.
            unsafe { tracks.launch(ScatterObstacles, jobs, args) }
        })
    }

    pub fn bind(&self) -> Given<'_, DiscRows> {
        Given::<DiscRows> {
            rows: self.kept.answers.bind(Output::Obstacles),
            count: self.config.count,
            width: 3,
            radius: -1.0,
        }
    }
}

arguments! {
    /// The discs are those of the whole batch.
    pub struct ScatterArgs {
        batch: BatchView,
        count: usize,
        least: f32,
        greatest: f32,
        gap: f32,
        seed: u32,
        discs: Words,
        revisions: Revisions,
    }
}

/// Tries a place for the obstacle `number`, and writes it if it leaves the gap.
#[cube]
#[inline(always)]
fn try_place(
    team: Team,
    args: &ScatterArgs,
    lap: Lap,
    discs: Words,
    number: usize,
    rng: &mut Pcg,
) -> bool {
    let (clear, gap) =
        (min(CLEAR * lap.half_width(), CLEAR_SHARE * lap.length), 1.001f32 * args.gap);
    let share = (float(number) + rng.uniform()) / float(args.count);
    let place = lap.along.point_at_arc(mix(clear, lap.length - clear, share));
    let on_left = rng.uniform() < 0.5;
    let (near, far) = (lap.border(on_left).point(place), lap.border(!on_left).point(place));
    let room = far.minus(near).length() - 1.05f32 * gap;
    let radius = min(rng.between(args.least, args.greatest), 0.5f32 * room);
    let center = near.moved(far.minus(near).unit(), rng.between(radius, room - radius));
    let nearest = Nearest::find(team, lap, center, place.edge, true);
    let apart = max(
        lap.left.distance_squared(nearest.left, center),
        lap.right.distance_squared(nearest.right, center),
    );
    let mut fits = (radius >= 0.0) & (apart.sqrt() >= radius + gap);
    for other in 0..number {
        let theirs = Vec3::read(discs, other);
        fits &=
            (theirs.z < 0.0) | (theirs.plan().minus(center).length() >= radius + theirs.z + gap);
    }
    if fits {
        Vec3::above(center, radius).write(discs, number);
    }
    fits
}

#[cube]
#[multiversion(targets = "simd")]
fn scatter_obstacles(job: &Job, args: &ScatterArgs) {
    let (slot, track) = (job.index, args.batch.first + job.index);
    if args.revisions.is_stale(track, args.batch, slot) {
        let (lap, discs) = (Lap::new(args.batch, slot), args.discs.skip(3 * track * args.count));
        let mut rng = Pcg::new(hash(lap.seed()), 7331u32, args.seed);
        for number in 0..args.count {
            Vec3::new(0.0, 0.0, -1.0).write(discs, number);
            for _ in 0..select(lap.count == 0, 0u32, TRIES) {
                if try_place(job.team, args, lap, discs, number, &mut rng) {
                    break;
                }
            }
        }
        args.revisions.set(track, args.batch, slot);
    }
}

plain_kernel! {
    /// A job is a slot.
    ScatterObstacles runs scatter_obstacles(ScatterArgs), 256 at a time
}

impl DeviceTracks {
    /// The obstacles of every track, as rows of [`Discs`](super::Discs): `[tracks, count, 3]`.
    ///
    /// # Errors
    ///
    /// A number is out of range, they do not fit in memory, or the kernel cannot be launched.
    pub fn obstacles(&self, obstacles: Obstacles) -> Result<DeviceArray> {
        Scattered::new(self, obstacles)?.kept.answers.get(Output::Obstacles)
    }
}
