//! Tracks with agents on them: all the questions in one launch, with progress and resets.

use super::agents::Agents;
use super::{Answers, Questions, Spawn, State};
use crate::backend::{DeviceArray, Input};
use crate::error::Result;
use crate::pipeline::{DeviceTracks, Pipeline};

/// What a [`Course`] holds and answers.
#[derive(Clone, Debug)]
pub struct CourseConfig {
    /// Agents on each track. The default is 1.
    pub agents: usize,
    /// Checkpoints in a lap, from 1 to 4,096. The default is 16.
    pub checkpoints: u32,
    /// Where a reset puts agents.
    pub spawn: Spawn,
    /// What each step answers besides localization and progress.
    pub questions: Questions,
    /// The time from one step to the next. With it, steps also give `race_distance`, `race_position`,
    /// `lap_time` and `best_lap_time`. So they do with `rivals`, where a step otherwise takes a time of 1.
    pub time_step: Option<f32>,
}

impl Default for CourseConfig {
    fn default() -> Self {
        Self {
            agents: 1,
            checkpoints: 16,
            spawn: Spawn::default(),
            questions: Questions::default(),
            time_step: None,
        }
    }
}

/// The track that a reset puts agents on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Respawn {
    /// The one that they are on, unless that was generated and is invalid.
    SameTrack,
    /// The slot's next valid one. A slot that holds the user's own track keeps it.
    NewTrack,
}

/// A pipeline's tracks with agents on them. See the [module](super) for an example.
///
/// Given arrays that are on the device, `step` and `reset` only queue work: they do not wait.
pub struct Course {
    pub(super) agents: Agents,
    pub(super) pipeline: Pipeline,
}

impl Course {
    /// Puts agents on the pipeline's tracks, as a reset of them all does.
    ///
    /// # Errors
    ///
    /// A value of the config is out of range, the agents do not fit in memory, or a kernel cannot be
    /// launched.
    pub fn new(mut pipeline: Pipeline, config: &CourseConfig) -> Result<Self> {
        Ok(Self { agents: Agents::new(&mut pipeline, config, None)?, pipeline })
    }

    /// Waits, and copies what it remembers of its agents.
    ///
    /// # Errors
    ///
    /// [The wait](Pipeline::wait) fails.
    pub fn save_state(&self) -> Result<State> {
        self.agents.state.save()
    }

    /// The course that was saved, given its [restored](Pipeline::restore) pipeline and its config.
    ///
    /// # Errors
    ///
    /// The state has another number of agents, or as for [`Course::new`].
    pub fn restore(mut pipeline: Pipeline, config: &CourseConfig, state: &State) -> Result<Self> {
        Ok(Self { agents: Agents::new(&mut pipeline, config, Some(state))?, pipeline })
    }

    /// Any obstacles as of the last step or reset: `[tracks, count, 3]`.
    pub fn obstacles(&self) -> Option<DeviceArray> {
        self.agents.obstacles()
    }

    /// From now on every step answers in the same arrays, every reset gives its poses in the same
    /// array, and the pipeline is [in place](Pipeline::set_in_place). A CUDA graph can then record
    /// `step` and `reset`, if their arguments are on the device.
    ///
    /// # Errors
    ///
    /// There is no memory for those arrays, or a kernel cannot be compiled.
    ///
    /// # Safety
    ///
    /// That of [`Pipeline::set_in_place`]. On the CPU, no other thread may use those arrays during a
    /// step or a reset, and a step's poses are no part of its answers.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        unsafe { self.agents.set_in_place(&mut self.pipeline) }
    }

    /// The config in use.
    pub fn config(&self) -> &CourseConfig {
        &self.agents.config
    }

    /// The tracks, for other questions.
    pub fn tracks(&self) -> &DeviceTracks {
        self.pipeline.resident()
    }

    /// The pipeline that holds them.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The pipeline, to change its config or refill its slots. Where a slot's seed or length has
    /// changed, progress starts again at the next step. Do not put another pipeline in its place:
    /// the course would refuse every call.
    pub fn pipeline_mut(&mut self) -> &mut Pipeline {
        &mut self.pipeline
    }

    /// Gives the pipeline back.
    pub fn into_pipeline(self) -> Pipeline {
        self.pipeline
    }

    /// Changes what later steps answer, such as the discs after a reset. Progress carries on.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`], or a CUDA graph has recorded a step.
    pub fn set_questions(&mut self, questions: &Questions) -> Result<()> {
        self.agents.set_questions(self.pipeline.resident(), questions)
    }

    /// Answers the config's questions about `poses`, `[tracks, agents, 3]`. Adds
    /// `gain`, `progress`, `checkpoints`, `laps`, `wrong_way` and `off_road`, which count from the
    /// first step after an agent's reset. Every array starts with the axes `[tracks, agents]`.
    ///
    /// # Errors
    ///
    /// The poses have another shape or type or belong to another pipeline, or the kernel cannot be
    /// launched.
    pub fn step<'a>(&mut self, poses: impl Into<Input<'a>>) -> Result<Answers> {
        self.agents.step(self.pipeline.resident(), poses.into())
    }

    /// A step that takes no time, such as to observe the poses that a reset gave.
    ///
    /// # Errors
    ///
    /// As for [`Course::step`].
    pub fn observe<'a>(&mut self, poses: impl Into<Input<'a>>) -> Result<Answers> {
        self.agents.answer(self.pipeline.resident(), poses.into(), 0.0)
    }

    /// Respawns the agents that `mask` picks, and clears their progress. The mask has a flag for
    /// each track; on the same track, it may have one for each agent instead.
    ///
    /// Returns all the poses, `[tracks, agents, 3]`: new ones for those agents, and the last finite
    /// ones for the others. Observing them gives the first observations, and no gain to anyone.
    ///
    /// # Errors
    ///
    /// As for [`Course::step`], with the mask in place of the poses.
    pub fn reset<'a>(&mut self, mask: impl Into<Input<'a>>, on: Respawn) -> Result<DeviceArray> {
        self.agents.reset(&mut self.pipeline, mask.into(), on)
    }
}
