//! Poses to start from.

use std::f32::consts::PI;

use super::answers::AnswerLayout;
use super::collide::{PlacedBody, collide};
use super::lap::Lap;
use super::pose::{Pose, write_pose};
use super::{Answers, Body, Output, POSITIVE, check};
use crate::backend::{DeviceArray, Given, arguments, plain_kernel};
use crate::error::Result;
use crate::math::{Vec2, atan2, wrap_angle};
use crate::pipeline::DeviceTracks;
use crate::rng::{Pcg, hash};
use crate::team::prelude::*;
use crate::track::BatchView;

/// How far towards its border a place on the grid is.
const GRID_ASIDE: f32 = 0.4;
/// A body that touches a border moves to the centerline, and turns along it, in so many steps.
const RETREATS: usize = 4;
/// The fraction of its size by which it must be clear, so that rounding cannot make it touch.
const CLEARANCE: f32 = 0.01;

/// Where agents start. The default is a grid with a gap of 1. In a course, an agent whose body
/// would touch a border starts nearer to the centerline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spawn {
    /// The first on the start line and the others behind it, on alternate sides. One alone is on
    /// the centerline.
    Grid {
        /// From one agent to the next, in half-widths. It shrinks if the lap is too short.
        gap: f32,
    },
    /// Evenly spaced round the lap from a random place, which the track's seed and `seed` fix.
    Anywhere {
        /// Another seed gives other poses.
        seed: u32,
        /// The furthest towards a border, from 0 to 1.
        aside: f32,
        /// The most by which the heading differs from the road's, in radians.
        turned: f32,
    },
}

impl Default for Spawn {
    fn default() -> Self {
        Self::Grid { gap: 1.0 }
    }
}

impl Spawn {
    /// It, checked, as an argument for so many `agents` on each track, which may have a `body`.
    pub(super) fn bind<'a>(self, agents: usize, body: Option<Body>) -> Result<Given<'a, Starts>> {
        let (gap, seed, aside, turned) = match self {
            Self::Grid { gap } => check("gap", gap, POSITIVE).map(|()| (gap, 0, 0.0, 0.0))?,
            Self::Anywhere { seed, aside, turned } => (0.0, seed, aside, turned),
        };
        check("aside", aside, 0.0..=1.0)?;
        check("turned", turned, 0.0..=PI)?;
        let [half_length, half_width] =
            body.map_or([0.0; 2], |body| [0.5 * body.length, 0.5 * body.width]);
        Ok(Given::<Starts> {
            agents,
            gap,
            seed,
            aside,
            turned,
            half_length,
            half_width,
            least_gap: 0.0,
        })
    }
}

arguments! {
    /// A [`Spawn`] as a kernel sees it.
    pub struct Starts {
        /// On each track.
        pub agents: usize,
        /// 0 for anywhere.
        gap: f32,
        seed: u32,
        aside: f32,
        turned: f32,
        /// Of the body that must start clear of the borders, or 0.
        pub half_length: f32,
        pub half_width: f32,
        /// The least distance along a grid from one agent to the next.
        pub least_gap: f32,
    }
}

/// Where one agent starts.
#[derive(CubeType, Clone, Copy)]
pub struct Start {
    pub arc: f32,
    /// The share of the way to the left border, or if negative, to the right.
    pub aside: f32,
    /// From the heading of the road.
    pub turned: f32,
}

#[cube]
impl Starts {
    #[inline(always)]
    pub fn is_grid(self) -> bool {
        self.gap > 0.0
    }

    /// The start of the agent `number` on the track of `seed`, which has this `length` and `half_width`.
    /// A grid is at most `grid_length` long.
    #[inline(always)]
    pub fn place(
        self,
        seed: u32,
        episode: u32,
        number: usize,
        length: f32,
        grid_length: f32,
        half_width: f32,
    ) -> Start {
        let mixed = hash(wrapping_add(hash(wrapping_add(hash(self.seed), episode)), seed));
        let mut of_track = Pcg::new(mixed, 1u32, 0u32);
        let mut own = Pcg::new(hash(mixed), 1u32, number as u32);
        let mut aside = own.signed() * self.aside;
        let mut arc = of_track.uniform() * length - float(number) * (length / float(self.agents));
        if self.is_grid() {
            arc = -float(number)
                * min(max(self.gap * half_width, self.least_gap), grid_length / float(self.agents));
            aside =
                select(self.agents == 1, 0.0f32, select(number & 1 == 0, GRID_ASIDE, -GRID_ASIDE));
        }
        Start { arc, aside, turned: own.signed() * self.turned }
    }
}

/// Writes the pose of the agent `index` of `batch` to `out`, and returns its arc length. It is
/// so far `back` from its place.
#[cube]
#[inline(always)]
pub fn spawn(
    team: Team,
    starts: Starts,
    batch: BatchView,
    index: usize,
    episode: u32,
    back: f32,
    out: Words,
) -> f32 {
    let agents = starts.agents;
    let (lap, number) = (Lap::new(batch, index / agents), index % agents);
    let mut arc: f32 = 0.0;
    if lap.count == 0 {
        write_pose(out, Vec2::new(0.0, 0.0), 0.0f32);
    } else {
        let start =
            starts.place(lap.seed(), episode, number, lap.length, lap.length, lap.half_width());
        let aside = start.aside;
        arc = start.arc - back;
        let place = lap.along.point_at_arc(arc);
        let (center, border) = (lap.center.point(place), lap.border(aside > 0.0).point(place));
        let (tangent, widths) = (lap.center.tangent(place), lap.widths(place));
        let half = Vec2::new(starts.half_length, starts.half_width);
        for retreat in 0..=RETREATS {
            let kept = 1.0f32 - float(retreat) / float(RETREATS);
            let heading = fma(start.turned, kept, atan2(tangent.y, tangent.x));
            write_pose(out, center.towards(border, kept * aside.abs()), wrap_angle(heading));
            // No border is nearer than this, even at the coarsest spacing.
            let room = min(widths.x, widths.y) * (0.75f32 - kept * aside.abs());
            if half.length() <= max(room, 0.0) {
                break;
            }
            let body = PlacedBody { pose: Pose::read(out, 3usize), half, near: place.edge };
            if collide(team, lap, body).clearance > CLEARANCE * half.length() {
                break;
            }
        }
    }
    arc
}

arguments! {
    pub struct SpawnArgs {
        batch: BatchView,
        starts: Starts,
        /// Those of the whole batch.
        poses: Words,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn spawn_agents(job: &Job, args: &SpawnArgs) {
    let agent = args.batch.first * args.starts.agents + job.index;
    spawn(job.team, args.starts, args.batch, job.index, 0u32, 0.0f32, args.poses.skip(3 * agent));
}

plain_kernel! {
    /// A job is an agent.
    SpawnAgents runs spawn_agents(SpawnArgs), 2048 at a time
}

impl DeviceTracks {
    /// Poses `[tracks, agents, 3]` on the road, facing along it. An empty slot's are zero.
    ///
    /// # Errors
    ///
    /// A number of `spawn` is out of range, the poses do not fit in memory, or the kernel cannot be
    /// launched.
    pub fn spawn(&self, agents: usize, spawn: Spawn) -> Result<DeviceArray> {
        let layout =
            AnswerLayout::new(&self.queue, &[self.len(), agents], [(Output::Poses, None)])?;
        let (starts, answers) = (spawn.bind(agents, None)?, Answers::blank(&self.queue, &layout)?);
        let poses = answers.bind(Output::Poses);
        // SAFETY: each job writes its own pose of a new buffer.
        unsafe {
            self.launch(SpawnAgents, agents, |batch| Given::<SpawnArgs> { batch, starts, poses })?
        };
        answers.get(Output::Poses)
    }
}
