//! What a simulator asks of its tracks at each step, answered where the tracks are.
//!
//! Single questions are methods of [`DeviceTracks`]. A [`Course`] answers
//! several in one launch, counts laps and respawns; [`Cars`] drive on it, and a [`Race`]
//! scores them.
//!
//! ```
//! use hairpin::query::{Bicycle, Cars, Course, CourseConfig, Output, Respawn};
//! use hairpin::{Config, Device, Pipeline, Seeds};
//!
//! let mut pipeline = Pipeline::new(&Config::default(), 64, &Device::auto())?;
//! pipeline.generate(&Seeds::run(0, 64))?;
//! let bicycle = Bicycle::for_half_width(0.1);
//! let mut config = CourseConfig::default();
//! config.questions.body = Some(bicycle.body);
//! let mut course = Course::new(pipeline, &config)?;
//!
//! let grid = course.reset(&[true; 64], Respawn::SameTrack)?;
//! let mut cars = Cars::new(course.tracks(), bicycle, &grid)?;
//! for _ in 0..20 {
//!     cars.drive(&[[0.0, 1.0]; 64])?;
//!     let crashed = course.step(cars.poses())?.get(Output::Collided)?;
//!     cars.place(&course.reset(&crashed, Respawn::NewTrack)?, &crashed)?;
//! }
//! # Ok::<(), hairpin::Error>(())
//! ```

mod agent_state;
mod agents;
mod ahead;
mod answers;
mod arcs;
mod ask;
mod bicycle;
mod border_poses;
mod camera;
mod cars;
mod cell;
mod checkpoints;
mod collide;
mod cones;
mod coordinates;
mod course;
mod discs;
mod edge_search;
mod gates;
mod grids;
mod ground;
mod kept;
mod lap;
mod line;
mod localize;
mod nearest;
mod obstacles;
mod output;
mod pose;
mod prepared;
mod progress;
mod questions;
mod race;
mod rays;
mod rivals;
mod spawn;
mod speed;
mod standings;
mod state;
mod terrain;
mod walls;

#[cfg(feature = "python")]
pub(crate) use agents::Agents;
pub use answers::Answers;
pub use bicycle::Bicycle;
pub use border_poses::BorderPoses;
pub use camera::Camera;
pub use cars::Cars;
pub use collide::Body;
pub use cones::Cones;
pub use course::{Course, CourseConfig, Respawn};
pub use discs::Discs;
#[cfg(feature = "python")]
pub(crate) use gates::Drones;
pub use gates::{GateCourse, GateCourseConfig};
pub(crate) use grids::MAX_GRID_SIDE;
pub use grids::{GridConfig, Grids};
pub use line::{LineConfig, LineOptions, Objective, RacingLine, RacingLines};
pub use obstacles::Obstacles;
pub use output::Output;
pub use questions::Questions;
pub use race::{Autoreset, Race, RaceConfig};
#[cfg(feature = "python")]
pub(crate) use race::{Episodes, Parts};
pub use rays::Lidar;
pub use spawn::Spawn;
pub use speed::SpeedLimits;
pub use state::State;
pub(crate) use walls::{WALL_HEIGHT, WALL_THICKNESS};
pub use walls::{WallConfig, Walls};

use std::ops::RangeInclusive;

use crate::backend::{Given, Jobs, Kernel};
use crate::error::{Error, Result};
use crate::math::FAR;
use crate::pipeline::DeviceTracks;
use crate::track::BatchView;

const POSITIVE: RangeInclusive<f32> = 1.0 / FAR..=FAR;
const NOT_NEGATIVE: RangeInclusive<f32> = 0.0..=FAR;

/// Refuses a `value` of `key` that is NaN or not `allowed`.
fn check(key: &str, value: f32, allowed: RangeInclusive<f32>) -> Result<()> {
    if allowed.contains(&value) {
        return Ok(());
    }
    let (low, high) = allowed.into_inner();
    Err(Error::setting(key, format!("must be from {low:?} to {high:?}, not {value:?}")))
}

impl DeviceTracks {
    /// [`Self::launch_on_any`], for a kernel that reads roads.
    unsafe fn launch<'a, K: Kernel>(
        &'a self,
        kernel: K,
        per_track: impl Into<Jobs>,
        args: impl Fn(Given<'a, BatchView>) -> Given<'a, K::Args>,
    ) -> Result<()> {
        self.check_roads().and_then(|()| unsafe { self.launch_on_any(kernel, per_track, args) })
    }

    /// Runs `kernel` on each part of the batch, with the jobs `per_track` for each of its tracks.
    ///
    /// # Safety
    ///
    /// That of `Queue::launch`, and the kernel only reads the batch.
    unsafe fn launch_on_any<'a, K: Kernel>(
        &'a self,
        kernel: K,
        per_track: impl Into<Jobs>,
        args: impl Fn(Given<'a, BatchView>) -> Given<'a, K::Args>,
    ) -> Result<()> {
        let per_track = per_track.into();
        self.parts.iter().try_for_each(|part| {
            let jobs = Jobs { count: part.layout.tracks * per_track.count, ..per_track };
            unsafe { self.queue.launch(kernel, jobs, args(part.bind())) }
        })
    }

    /// Compiles what that would launch.
    fn compile<'a, K: Kernel>(
        &'a self,
        kernel: K,
        args: impl Fn(Given<'a, BatchView>) -> Given<'a, K::Args>,
    ) -> Result<()> {
        self.parts.first().map_or(Ok(()), |part| self.queue.compile(kernel, args(part.bind())))
    }

    /// So many jobs, each of which walks a whole lap.
    fn lap_jobs(&self, count: usize) -> Jobs {
        Jobs { count, weight: 1.0 + self.capacity() as f32 / 256.0 }
    }
}

#[cfg(all(test, feature = "cuda"))]
#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_queries() {
    use crate::backend::cuda::testing::assert_compiles;

    for (team, line, ground) in [false, true]
        .into_iter()
        .flat_map(|team| [(team, false, false), (team, true, false), (team, false, true)])
    {
        let label = format!("ask-team-{team}-line-{line}-ground-{ground}");
        assert_compiles(ask::Ask { team, line, ground }, &label);
    }
    for (rows, hilly) in [(224, false), (2048, false), (224, true)] {
        let kernel = line::PlanLines { rows, hilly, padding: crate::math::Padding::Tight };
        assert_compiles(kernel, &format!("lines-{rows}-hilly-{hilly}"));
    }
    assert_compiles(gates::StepDrones, "step-drones");
    assert_compiles(gates::ResetDrones, "reset-drones");
    assert_compiles(rivals::MeetRivals, "rivals");
    assert_compiles(cones::SeeCones, "cones");
    assert_compiles(camera::DrawImages, "images");
    assert_compiles(obstacles::ScatterObstacles, "obstacles");
    assert_compiles(race::Score, "score");
    assert_compiles(grids::FillGrids, "grids");
    assert_compiles(walls::BuildWalls, "walls");
    assert_compiles(coordinates::PlaceCoordinates, "coordinates");
    assert_compiles(spawn::SpawnAgents, "spawn");
    assert_compiles(agents::ResetAgents, "reset");
    assert_compiles(border_poses::SpaceBorders, "border-poses");
    assert_compiles(speed::SpeedProfile, "speed-profile");
    assert_compiles(bicycle::DriveCars, "drive");
    assert_compiles(bicycle::PlaceCars, "place");
}
