//! The buffers that a course of either kind keeps for its agents.

use std::sync::Arc;

use super::answers::AnswerLayout;
use super::{Answers, Output, Respawn, State};
use crate::backend::{Binding, Buffer, DeviceArray, Input, MaskArray};
use crate::error::{Error, Result};
use crate::pipeline::{DeviceTracks, Pipeline};

/// The most agents in a course, so that kernels can address their memory with a `u32`.
const MAX_AGENTS: usize = 1 << 26;

pub struct AgentState {
    /// On each track.
    agents: usize,
    pub memory: Buffer,
    words: usize,
    /// What the last reset gave, as its one output.
    poses: Answers,
    output: Output,
    /// Where every step answers, if the course is in place.
    in_place: Option<Answers>,
}

impl AgentState {
    /// For so many `agents` on each track, by the `key` that counts them. Each has `words` of zeros.
    pub fn new(
        tracks: &DeviceTracks,
        (key, agents): (&str, usize),
        words: usize,
        output: Output,
    ) -> Result<Self> {
        let most = MAX_AGENTS / tracks.len().max(1);
        if !(1..=most).contains(&agents) {
            return Err(Error::setting(key, format!("must be from 1 to {most}, not {agents}")));
        }
        let poses = AnswerLayout::new(&tracks.queue, &[tracks.len(), agents], [(output, None)])?;
        let words = tracks.len() * agents * words;
        let memory = tracks.queue.upload(&vec![0u32; words])?;
        Ok(Self {
            agents,
            memory,
            words,
            poses: Answers::zeroed(&tracks.queue, &poses)?,
            output,
            in_place: None,
        })
    }

    /// Refuses any tracks but those that the buffers fit.
    pub fn check(&self, tracks: &DeviceTracks) -> Result<()> {
        let is_same = Arc::ptr_eq(&tracks.queue, &self.poses.queue);
        if is_same && (self.in_place.is_none() || tracks.is_in_place()) {
            return Ok(());
        }
        Err(Error::Input("the course's pipeline was replaced: make a new course".into()))
    }

    pub fn save(&self) -> Result<State> {
        let mut state = State::default();
        state.push_buffer(&self.poses.queue, &self.memory, self.words).map(|()| state)
    }

    /// Takes the place of the first reset.
    pub fn restore(&mut self, state: &State) -> Result<()> {
        self.memory = self.poses.queue.upload(&state.reader().words(Some(self.words))?)?;
        Ok(())
    }

    pub fn poses(&self) -> Result<DeviceArray> {
        self.poses.get(self.output)
    }

    /// The answers that are in place, if any are.
    pub fn in_place(&self) -> Option<&Answers> {
        self.in_place.as_ref()
    }

    /// Where a step with this `layout` answers.
    pub fn answers(&self, layout: &Arc<AnswerLayout>) -> Result<Answers> {
        self.in_place.clone().map_or_else(|| Answers::blank(&self.poses.queue, layout), Ok)
    }

    /// From now on steps answer in one buffer of this `layout`, once `compile` has made their kernel ready
    /// to be recorded.
    pub fn answer_in_place(
        &mut self,
        layout: &Arc<AnswerLayout>,
        compile: impl FnOnce(&Self, &Answers) -> Result<()>,
    ) -> Result<()> {
        let answers = Answers::blank(&self.poses.queue, layout)?;
        answers.buffer.set_in_place();
        compile(self, &answers)?;
        if self.in_place.is_none() {
            self.poses = self.poses.copied_in_place()?;
        }
        self.in_place = Some(answers);
        Ok(())
    }

    /// Gives the slots that `mask` picks the tracks that `on` asks for, and has `respawn` write every
    /// agent's memory and pose, which it is given in that order.
    pub fn reset(
        &mut self,
        pipeline: &mut Pipeline,
        mask: Input,
        on: Respawn,
        respawn: impl FnOnce(&DeviceTracks, &MaskArray, [Binding; 2]) -> Result<()>,
    ) -> Result<DeviceArray> {
        self.check(pipeline.resident())?;
        let (mask, poses) =
            (mask.mask(&self.poses.queue, pipeline.len(), self.agents)?, self.poses.next()?);
        if on == Respawn::NewTrack {
            Input::from(&mask.flags).mask(&self.poses.queue, pipeline.len(), 1)?;
        }
        pipeline.draw_until_valid(&mask, on == Respawn::SameTrack)?;
        respawn(pipeline.resident(), &mask, [self.memory.bind(), poses.bind(self.output)])?;
        self.poses = poses;
        self.poses()
    }
}
