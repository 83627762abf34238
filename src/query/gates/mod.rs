//! Gate courses with drones on them.

mod reset;
mod step;
mod stored;
mod sweep;

use std::sync::Arc;

use self::reset::ResetArgs;
pub(super) use self::reset::ResetDrones;
pub(super) use self::step::StepDrones;
use self::step::{MEMORY_WORDS, POSE_WORDS, StepArgs};
use super::agent_state::AgentState;
use super::answers::AnswerLayout;
use super::{Answers, NOT_NEGATIVE, Output, Respawn, Spawn, State, check};
use crate::backend::{Buffer, DeviceArray, Given, Input, PerTrackRows};
use crate::error::{Error, Result};
use crate::pipeline::{DeviceTracks, Pipeline};
use crate::stages::gates::MAX_GATES;
use crate::track::BatchView;

/// What a [`GateCourse`] holds and answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GateCourseConfig {
    /// Drones on each course. The default is 1.
    pub drones: usize,
    /// Where on the line a reset puts them. A half-width is half of `gate_width`.
    pub spawn: Spawn,
    /// That of a drone's sphere. By default it is each course's `drone_radius`.
    pub radius: Option<f32>,
    /// How many of the next gates a step gives, up to 64. The default is 2.
    pub gates_ahead: usize,
}

impl Default for GateCourseConfig {
    fn default() -> Self {
        Self { drones: 1, spawn: Spawn::default(), radius: None, gates_ahead: 2 }
    }
}

/// What a gate course knows of its drones. Each method is that of [`GateCourse`].
pub struct Drones {
    config: GateCourseConfig,
    layout: Arc<AnswerLayout>,
    directory: Buffer,
    pub state: AgentState,
}

impl Drones {
    pub fn new(
        pipeline: &mut Pipeline,
        config: GateCourseConfig,
        saved: Option<&State>,
    ) -> Result<Self> {
        use Output::*;

        let (tracks, GateCourseConfig { drones, gates_ahead, .. }) = (pipeline.resident(), config);
        if !tracks.has_gates() {
            return Err(Error::Input(
                "this is for gate courses, and these are roads: a `Course` steps on them".into(),
            ));
        }
        if gates_ahead > MAX_GATES {
            return Err(Error::setting(
                "gates_ahead",
                format!("must be at most {MAX_GATES}, not {gates_ahead}"),
            ));
        }
        config.radius.map_or(Ok(()), |radius| check("radius", radius, NOT_NEGATIVE))?;
        let state = AgentState::new(tracks, ("drones", drones), MEMORY_WORDS, DronePoses)?;
        let events = [Answered, Passed, Missed, WrongGate, WrongWay, Collided, OutsideArena];
        let measures = [Clearance, Target, Checkpoints, Laps, ArcLength, Gain, Progress];
        let ahead = [GatePositions, GateOrientations].map(|output| (output, Some(gates_ahead)));
        let outputs = events.into_iter().chain(measures).map(|output| (output, None)).chain(ahead);
        let layout = AnswerLayout::new(&tracks.queue, &[tracks.len(), drones], outputs)?;
        let mut new =
            Self { config, directory: tracks.queue.constant(&layout.directory())?, layout, state };
        match saved {
            Some(saved) => new.state.restore(saved)?,
            None => drop(new.reset(
                pipeline,
                (&vec![true; pipeline.len()]).into(),
                Respawn::SameTrack,
            )?),
        }
        Ok(new)
    }

    /// # Safety
    ///
    /// That of [`GateCourse::set_in_place`].
    pub unsafe fn set_in_place(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        self.state.check(pipeline.resident())?;
        if self.state.in_place().is_some() {
            return Ok(());
        }
        unsafe { pipeline.set_in_place()? };
        let (tracks, (config, directory)) = (pipeline.resident(), (self.config, &self.directory));
        self.state.answer_in_place(&self.layout, |state, answers| {
            let poses = tracks.rows((&state.poses()?).into(), "poses", &[POSE_WORDS])?;
            tracks.compile(StepDrones, |batch| {
                step_args(batch, config, [directory, &state.memory], &poses, answers)
            })
        })
    }

    pub fn step(&mut self, tracks: &DeviceTracks, poses: Input) -> Result<Answers> {
        self.state.check(tracks)?;
        let poses =
            tracks.rows(poses, "poses", &[3, POSE_WORDS])?.exactly(self.config.drones, "poses")?;
        let answers = self.state.answers(&self.layout)?;
        let args = |batch| {
            step_args(batch, self.config, [&self.directory, &self.state.memory], &poses, &answers)
        };
        // SAFETY: each job reads its own pose, and writes its own memory and its own row of the answers.
        unsafe { tracks.launch_on_any(StepDrones, tracks.lap_jobs(self.config.drones), args)? };
        Ok(answers)
    }

    pub fn reset(
        &mut self,
        pipeline: &mut Pipeline,
        mask: Input,
        on: Respawn,
    ) -> Result<DeviceArray> {
        let GateCourseConfig { drones, spawn, radius, .. } = self.config;
        spawn.bind(drones, None)?;
        self.state.reset(pipeline, mask, on, |tracks, mask, [memory, poses]| {
            let (starts, radius) = (spawn.bind(drones, None)?, radius.unwrap_or(-1.0));
            let args = |batch| Given::<ResetArgs> {
                batch,
                starts,
                mask: mask.bind(),
                memory,
                poses,
                radius,
            };
            // SAFETY: each drone has a flag, and writes its own memory and its own pose.
            unsafe { tracks.launch_on_any(ResetDrones, drones, args) }
        })
    }
}

fn step_args<'a>(
    batch: Given<'a, BatchView>,
    config: GateCourseConfig,
    [directory, memory]: [&'a Buffer; 2],
    poses: &'a PerTrackRows,
    answers: &'a Answers,
) -> Given<'a, StepArgs> {
    Given::<StepArgs> {
        batch,
        drones: config.drones,
        poses: poses.array.bind(),
        pose_width: poses.width,
        directory: directory.bind(),
        answers: answers.buffer.bind(),
        answer_flags: answers.buffer.bind(),
        memory: memory.bind(),
        radius: config.radius.unwrap_or(-1.0),
    }
}

/// A pipeline's gate courses with drones on them. It steps and resets as a [`Course`](super::Course) does.
pub struct GateCourse {
    drones: Drones,
    pipeline: Pipeline,
}

impl GateCourse {
    /// Puts drones on the pipeline's courses, as a reset of them all does.
    ///
    /// # Errors
    ///
    /// The pipeline holds roads, or as for [`Course::new`](super::Course::new).
    pub fn new(mut pipeline: Pipeline, config: GateCourseConfig) -> Result<Self> {
        Ok(Self { drones: Drones::new(&mut pipeline, config, None)?, pipeline })
    }

    /// As [`Course::save_state`](super::Course::save_state).
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn save_state(&self) -> Result<State> {
        self.drones.state.save()
    }

    /// As [`Course::restore`](super::Course::restore).
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn restore(
        mut pipeline: Pipeline,
        config: GateCourseConfig,
        state: &State,
    ) -> Result<Self> {
        Ok(Self { drones: Drones::new(&mut pipeline, config, Some(state))?, pipeline })
    }

    /// As [`Course::set_in_place`](super::Course::set_in_place), so that a CUDA graph can record `step`
    /// and `reset`.
    ///
    /// # Errors
    ///
    /// As for that.
    ///
    /// # Safety
    ///
    /// Likewise.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        unsafe { self.drones.set_in_place(&mut self.pipeline) }
    }

    /// The config in use.
    pub fn config(&self) -> GateCourseConfig {
        self.drones.config
    }

    /// The pipeline that holds the courses.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The pipeline, to change its config or refill its slots. Where a slot's course has changed, its
    /// drones start again from gate 0 at the next step.
    pub fn pipeline_mut(&mut self) -> &mut Pipeline {
        &mut self.pipeline
    }

    /// Answers for each drone's straight way from its last position, in one launch. The first step after
    /// a reset has no such way.
    ///
    /// `poses` are `[courses, drones, 7]`: a position and a quaternion x, y, z, w. With positions alone,
    /// `[courses, drones, 3]`, the next gates are given along the arena's axes.
    ///
    /// # Errors
    ///
    /// As for [`Course::step`](super::Course::step).
    pub fn step<'a>(&mut self, poses: impl Into<Input<'a>>) -> Result<Answers> {
        self.drones.step(self.pipeline.resident(), poses.into())
    }

    /// As [`Course::reset`](super::Course::reset), with poses `[courses, drones, 7]`.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn reset<'a>(&mut self, mask: impl Into<Input<'a>>, on: Respawn) -> Result<DeviceArray> {
        self.drones.reset(&mut self.pipeline, mask.into(), on)
    }
}
