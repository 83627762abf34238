//! Episodes of cars on a course, with observations and rewards.

mod episodes;
mod score;

pub(crate) use self::episodes::{Episodes, Parts};
#[cfg(all(test, feature = "cuda"))]
pub(super) use self::score::Score;
use super::{Answers, Bicycle, Cars, Course, Respawn, State};
use crate::backend::Input;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::settings::choice;

choice! {
    /// When the next episode begins, as Gymnasium defines it.
    pub enum Autoreset {
        /// The step after an episode's last ignores its actions, and gives the first observations.
        NextStep = "NextStep",
        /// The last step gives the first observations, and its own as `final_observation`.
        SameStep = "SameStep",
        /// The cars wait for [`Race::reset`].
        Disabled = "Disabled",
    }
}

/// The rules of a [`Race`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RaceConfig {
    /// The laps in an episode. The default is 1.
    pub laps: u32,
    /// The most steps in one. The default is 10,000.
    pub max_steps: u32,
    /// What a crash takes from the reward. The default is 10.
    pub crash_penalty: f32,
    /// The length that is 1 in observations, such as a half-width. The default is 1.
    pub unit: f32,
    /// The default is the next step.
    pub autoreset: Autoreset,
}

impl Default for RaceConfig {
    fn default() -> Self {
        Self {
            laps: 1,
            max_steps: 10_000,
            crash_penalty: 10.0,
            unit: 1.0,
            autoreset: Autoreset::NextStep,
        }
    }
}

/// An environment for learning to drive, whose arrays stay on the device. It has a car for each agent of a
/// course. When all the cars on a track are done, they start on its next one.
///
/// An observation holds the speed as a share of the top speed, the offset and the heading error. Then, as far
/// as the course asks for them, come x and y of each point ahead; each ray's range as a share of the longest;
/// x, y, heading and 1 for each of the nearest rivals; and x, y and colour of each of the nearest cones.
pub struct Race {
    episodes: Episodes,
    cars: Cars,
    course: Course,
}

impl Race {
    /// Begins an episode on each track of `course`, whose questions have a `body`.
    ///
    /// # Errors
    ///
    /// A number of the config or of the bicycle is out of range, or as for [`Course::step`].
    pub fn new(mut course: Course, bicycle: Bicycle, config: RaceConfig) -> Result<Self> {
        let mut cars = Cars::new(course.tracks(), bicycle, &course.agents.state.poses()?)?;
        Ok(Self {
            episodes: Episodes::new(&mut parts(&mut course, &mut cars), config, None)?,
            cars,
            course,
        })
    }

    /// Drives every car by its action, as [`Cars::drive`] takes them, and gives [`Race::answers`]. With
    /// actions on the device it only queues work.
    ///
    /// # Errors
    ///
    /// As for [`Cars::drive`].
    pub fn step<'a>(&mut self, actions: impl Into<Input<'a>>) -> Result<&Answers> {
        self.episodes.step(&mut parts(&mut self.course, &mut self.cars), actions.into())?;
        Ok(self.answers())
    }

    /// Begins an episode on the tracks that `mask` picks. On the same track, where the cars start depends on
    /// that track alone.
    ///
    /// # Errors
    ///
    /// As for [`Course::reset`].
    pub fn reset<'a>(&mut self, mask: impl Into<Input<'a>>, on: Respawn) -> Result<&Answers> {
        self.episodes.reset(
            &mut parts(&mut self.course, &mut self.cars),
            mask.into(),
            on,
            on == Respawn::SameTrack,
        )?;
        Ok(self.answers())
    }

    /// For each car: `observation`, `reward`, `terminated`, `truncated`, `done`, `ended`, `fits`, `laps`,
    /// `progress`, `lap_time`, `race_position` and `track_seed`. A car that is done keeps its last ones, with
    /// no reward.
    pub fn answers(&self) -> &Answers {
        &self.episodes.answers
    }

    /// The course's last answers, such as for a reward of your own.
    pub fn seen(&self) -> &Answers {
        &self.episodes.seen
    }

    /// The course that it runs on.
    pub fn course(&self) -> &Course {
        &self.course
    }

    /// The pipeline, for a curriculum or a pool. An episode whose track is changed is truncated, and the
    /// next begins on the new track.
    pub fn pipeline_mut(&mut self) -> &mut Pipeline {
        self.course.pipeline_mut()
    }

    /// The cars. Those that are done have left the track if it has several, and their poses are NaN.
    pub fn cars(&self) -> &Cars {
        &self.cars
    }

    /// The cars, to give each its own numbers.
    pub fn cars_mut(&mut self) -> &mut Cars {
        &mut self.cars
    }

    /// From now on its answers, its course and its cars are in place, so that a CUDA graph can record `step`
    /// and `reset`.
    ///
    /// # Errors
    ///
    /// As for [`Course::set_in_place`].
    ///
    /// # Safety
    ///
    /// Likewise.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        unsafe { self.episodes.set_in_place(&mut parts(&mut self.course, &mut self.cars)) }
    }

    /// Waits, and copies its episodes and its cars. The course and the pipeline have states of their own.
    ///
    /// # Errors
    ///
    /// [The wait](Pipeline::wait) fails.
    pub fn save_state(&self) -> Result<State> {
        let mut state = self.cars.save_state()?;
        self.episodes.save(&mut state).map(|()| state)
    }

    /// The race that was saved, given its [restored](Course::restore) course, its bicycle and its config.
    ///
    /// # Errors
    ///
    /// The state does not fit them, or as for [`Race::new`].
    pub fn restore(
        mut course: Course,
        bicycle: Bicycle,
        config: RaceConfig,
        state: &State,
    ) -> Result<Self> {
        let mut reader = state.reader();
        let mut cars = Cars::read(&course.tracks().queue, bicycle, &mut reader)?;
        Ok(Self {
            episodes: Episodes::new(&mut parts(&mut course, &mut cars), config, Some(&mut reader))?,
            cars,
            course,
        })
    }
}

fn parts<'a>(course: &'a mut Course, cars: &'a mut Cars) -> Parts<'a> {
    Parts { pipeline: &mut course.pipeline, agents: &mut course.agents, cars }
}
