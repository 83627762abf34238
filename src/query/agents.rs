//! What a course knows of its agents, apart from the pipeline that it is given for each call.

use super::agent_state::AgentState;
use super::pose::copy_pose;
use super::progress::{ARC, EPISODE, LENGTH, MEMORY_WORDS};
use super::questions::{PreparedQuery, Prior};
use super::spawn::{Starts, spawn};
use super::{Answers, CourseConfig, Output, Questions, Respawn};
use crate::backend::{DeviceArray, Given, Input, Mask, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::pipeline::{DeviceTracks, Pipeline};
use crate::team::prelude::*;
use crate::track::BatchView;

/// The most checkpoints in a lap.
const MAX_CHECKPOINTS: u32 = 4096;
/// Each method is that of [`Course`](super::Course).
pub struct Agents {
    pub config: CourseConfig,
    query: PreparedQuery,
    pub state: AgentState,
    /// The pipeline's writes when any racing lines were last updated.
    writes: Option<u64>,
}

impl Agents {
    pub fn new(pipeline: &mut Pipeline, config: &CourseConfig) -> Result<Self> {
        let (tracks, agents) = (pipeline.resident(), config.agents);
        tracks.check_roads()?;
        let state = AgentState::new(tracks, ("agents", agents), MEMORY_WORDS, Output::Poses)?;
        if !(1..=MAX_CHECKPOINTS).contains(&config.checkpoints) {
            let problem =
                format!("must be from 1 to {MAX_CHECKPOINTS}, not {}", config.checkpoints);
            return Err(Error::setting("checkpoints", problem));
        }
        let query = prepare(tracks, agents, &config.questions)?;
        let mut new = Self { config: config.clone(), query, state, writes: None };
        new.reset(pipeline, (&vec![true; pipeline.len()]).into(), Respawn::SameTrack)?;
        Ok(new)
    }

    /// # Safety
    ///
    /// That of [`Course::set_in_place`](super::Course::set_in_place).
    pub unsafe fn set_in_place(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        self.state.check(pipeline.resident())?;
        if self.state.in_place().is_some() {
            return Ok(());
        }
        unsafe { pipeline.set_in_place()? };
        answer_in_place(&mut self.state, pipeline.resident(), &self.query, &mut self.config)
    }

    pub fn set_questions(&mut self, tracks: &DeviceTracks, questions: &Questions) -> Result<()> {
        self.state.check(tracks)?;
        if self.state.in_place().is_some_and(|answers| tracks.queue.is_recorded(&answers.buffer)) {
            return Err(Error::Input(
                "a CUDA graph would go on asking the old questions: set them before recording, and \
                 move discs by writing to their array"
                    .into(),
            ));
        }
        let query = prepare(tracks, self.config.agents, questions)?;
        let mut config = CourseConfig { questions: questions.clone(), ..self.config };
        if self.state.in_place().is_some() {
            answer_in_place(&mut self.state, tracks, &query, &mut config)?;
        }
        (self.query, self.config, self.writes) = (query, config, None);
        Ok(())
    }

    pub fn step(&mut self, tracks: &DeviceTracks, poses: Input) -> Result<Answers> {
        self.state.check(tracks)?;
        let poses = tracks.rows(poses, "poses", &[3])?.exactly(self.config.agents, "poses")?;
        let answers = self.state.answers(&self.query.layout)?;
        self.update_lines(tracks)?;
        // SAFETY: the query and the memory were made for this many poses.
        unsafe { self.query.launch(tracks, &poses, prior(&self.state, &self.config), &answers)? };
        Ok(answers)
    }

    pub fn reset(
        &mut self,
        pipeline: &mut Pipeline,
        mask: Input,
        on: Respawn,
    ) -> Result<DeviceArray> {
        let CourseConfig { agents, spawn, questions: Questions { body, .. }, .. } = self.config;
        spawn.bind(agents, body)?;
        let poses = self.state.reset(pipeline, mask, on, |tracks, mask, [memory, poses]| {
            let starts = spawn.bind(agents, body)?;
            let args = |batch| Given::<ResetArgs> { batch, starts, mask, memory, poses };
            // SAFETY: each agent has a flag, and writes its own memory and its own pose.
            unsafe { tracks.launch(ResetAgents, agents, args) }
        })?;
        self.update_lines(pipeline.resident()).map(|()| poses)
    }

    fn update_lines(&mut self, tracks: &DeviceTracks) -> Result<()> {
        if let Some(lines) =
            self.config.questions.line.as_mut().filter(|_| self.writes != Some(tracks.writes))
        {
            lines.update(tracks)?;
            self.writes = Some(tracks.writes);
        }
        Ok(())
    }
}

fn prior<'a>(state: &'a AgentState, config: &'a CourseConfig) -> Prior<'a> {
    Prior {
        lines: config.questions.line.as_ref(),
        hints: Some((state.memory.bind_from(4 * ARC), MEMORY_WORDS)),
        progress: Some((state.memory.bind(), config.checkpoints)),
    }
}

/// Puts the answers of `query` in place, with any lines that it asks about.
fn answer_in_place(
    state: &mut AgentState,
    tracks: &DeviceTracks,
    query: &PreparedQuery,
    config: &mut CourseConfig,
) -> Result<()> {
    config.questions.line.as_mut().map_or(Ok(()), |lines| lines.kept.set_in_place())?;
    state.answer_in_place(&query.layout, |state, answers| {
        let poses = tracks.rows((&state.poses()?).into(), "poses", &[3])?;
        query.compile(tracks, &poses, prior(state, config), answers)
    })
}

fn prepare(tracks: &DeviceTracks, agents: usize, questions: &Questions) -> Result<PreparedQuery> {
    let questions = Questions { localize: true, road_coordinates: true, ..questions.clone() };
    PreparedQuery::new(tracks, &questions, &[tracks.len(), agents], true, true)
}

arguments! {
    /// The mask, the memory and the poses are those of the whole batch.
    pub struct ResetArgs {
        batch: BatchView,
        starts: Starts,
        mask: Mask,
        memory: Words,
        poses: Words,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn reset_agents(job: &Job, args: &ResetArgs) {
    let agent = args.batch.first * args.starts.agents + job.index;
    let memory = args.memory.skip(agent * MEMORY_WORDS);
    if args.mask.picks(agent) {
        let episode = memory.word(EPISODE);
        memory.set(ARC, spawn(job.team, args.starts, args.batch, job.index, episode, memory));
        memory.set_word(LENGTH, 0u32);
        memory.set_word(EPISODE, wrapping_add(episode, 1u32));
    }
    copy_pose(memory, args.poses.skip(3 * agent));
}

plain_kernel! {
    /// A job is an agent.
    ResetAgents runs reset_agents(ResetArgs), 4096 at a time
}
