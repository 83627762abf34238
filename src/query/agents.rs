//! What a course knows of its agents, apart from the pipeline that it is given for each call.

use std::sync::Arc;

use super::answers::AnswerLayout;
use super::pose::copy_pose;
use super::progress::{ARC, EPISODE, LENGTH, MEMORY_WORDS};
use super::questions::{PreparedQuery, Prior};
use super::spawn::{Starts, spawn};
use super::{Answers, CourseConfig, Output, Questions, Respawn};
use crate::backend::{Buffer, DeviceArray, Given, Input, Mask, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::pipeline::{DeviceTracks, Pipeline};
use crate::team::prelude::*;
use crate::track::BatchView;

/// The most checkpoints in a lap.
const MAX_CHECKPOINTS: u32 = 4096;
/// The most agents in a course, so that kernels can address their memory with a `u32`.
const MAX_AGENTS: usize = 1 << 26;

/// Each method is that of [`Course`](super::Course).
pub struct Agents {
    pub config: CourseConfig,
    query: PreparedQuery,
    memory: Buffer,
    /// What the last reset gave.
    poses: Answers,
    /// Where every step answers, if the course is in place.
    in_place: Option<Answers>,
    /// The pipeline's writes when any racing lines were last updated.
    writes: Option<u64>,
}

impl Agents {
    pub fn new(pipeline: &mut Pipeline, config: &CourseConfig) -> Result<Self> {
        let (tracks, agents) = (pipeline.resident(), config.agents);
        let most = MAX_AGENTS / tracks.len().max(1);
        if !(1..=most).contains(&agents) {
            return Err(Error::setting(
                "agents",
                format!("must be from 1 to {most}, not {agents}"),
            ));
        }
        if !(1..=MAX_CHECKPOINTS).contains(&config.checkpoints) {
            let problem =
                format!("must be from 1 to {MAX_CHECKPOINTS}, not {}", config.checkpoints);
            return Err(Error::setting("checkpoints", problem));
        }
        let query = prepare(tracks, agents, &config.questions)?;
        let poses =
            AnswerLayout::new(&tracks.queue, &[tracks.len(), agents], [(Output::Poses, None)])?;
        let mut new = Self {
            config: config.clone(),
            query,
            memory: tracks.queue.upload(&vec![0u32; tracks.len() * agents * MEMORY_WORDS])?,
            poses: Answers::blank(&tracks.queue, &poses)?,
            in_place: None,
            writes: None,
        };
        new.reset(pipeline, (&vec![true; pipeline.len()]).into(), Respawn::SameTrack)?;
        Ok(new)
    }

    /// # Safety
    ///
    /// That of [`Course::set_in_place`](super::Course::set_in_place).
    pub unsafe fn set_in_place(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        self.check(pipeline.resident())?;
        if self.in_place.is_none() {
            unsafe { pipeline.set_in_place()? };
            self.config
                .questions
                .line
                .as_mut()
                .map_or(Ok(()), |lines| lines.kept.set_in_place())?;
            let answers =
                self.answers_in_place(pipeline.resident(), &self.query, &self.config.questions)?;
            (self.poses, self.in_place) = (self.poses.copied_in_place()?, Some(answers));
        }
        Ok(())
    }

    pub fn set_questions(&mut self, tracks: &DeviceTracks, questions: &Questions) -> Result<()> {
        self.check(tracks)?;
        if self.in_place.as_ref().is_some_and(|answers| tracks.queue.is_recorded(&answers.buffer)) {
            return Err(Error::Input(
                "a CUDA graph would go on asking the old questions: set them before recording, and \
                 move discs by writing to their array"
                    .into(),
            ));
        }
        let query = prepare(tracks, self.config.agents, questions)?;
        let mut questions = questions.clone();
        if self.in_place.is_some() {
            questions.line.as_mut().map_or(Ok(()), |lines| lines.kept.set_in_place())?;
            self.in_place = Some(self.answers_in_place(tracks, &query, &questions)?);
        }
        (self.query, self.config.questions, self.writes) = (query, questions, None);
        Ok(())
    }

    pub fn step(&mut self, tracks: &DeviceTracks, poses: Input) -> Result<Answers> {
        self.check(tracks)?;
        let poses = tracks.rows(poses, "poses", &[3])?.exactly(self.config.agents, "poses")?;
        let new = || Answers::blank(&tracks.queue, &self.query.layout);
        let answers = self.in_place.clone().map_or_else(new, Ok)?;
        self.update_lines(tracks)?;
        // SAFETY: the query and the memory were made for this many poses.
        unsafe {
            self.query
                .launch(tracks, &poses, self.prior(&self.config.questions), &answers)
                .map(|()| answers)
        }
    }

    pub fn reset(
        &mut self,
        pipeline: &mut Pipeline,
        mask: Input,
        on: Respawn,
    ) -> Result<DeviceArray> {
        self.check(pipeline.resident())?;
        let agents = self.config.agents;
        let mask = mask.mask(&self.poses.queue, pipeline.len(), agents)?;
        let (starts, poses) =
            (self.config.spawn.bind(agents, self.config.questions.body)?, self.poses.next()?);
        if on == Respawn::NewTrack {
            Input::from(&mask.flags).mask(&self.poses.queue, pipeline.len(), 1)?;
        }
        pipeline.draw_until_valid(&mask, on == Respawn::SameTrack)?;
        self.update_lines(pipeline.resident())?;
        let (memory, out) = (self.memory.bind(), poses.bind(Output::Poses));
        let args =
            |batch| Given::<ResetArgs> { batch, starts, mask: mask.bind(), memory, poses: out };
        // SAFETY: each agent has a flag, and writes its own memory and its own pose.
        unsafe { pipeline.resident().launch(ResetAgents, agents, args)? };
        self.poses = poses;
        self.poses.get(Output::Poses)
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

    fn prior<'a>(&'a self, questions: &'a Questions) -> Prior<'a> {
        Prior {
            lines: questions.line.as_ref(),
            hints: Some((self.memory.bind_from(4 * ARC), MEMORY_WORDS)),
            progress: Some((self.memory.bind(), self.config.checkpoints)),
        }
    }

    /// Memory for all the answers of `query`, whose kernel is then ready to be recorded.
    fn answers_in_place(
        &self,
        tracks: &DeviceTracks,
        query: &PreparedQuery,
        questions: &Questions,
    ) -> Result<Answers> {
        let answers = Answers::blank(&tracks.queue, &query.layout)?;
        answers.buffer.set_in_place();
        let poses = tracks.rows((&self.poses.get(Output::Poses)?).into(), "poses", &[3])?;
        query.compile(tracks, &poses, self.prior(questions), &answers).map(|()| answers)
    }

    /// Refuses any tracks but those that the buffers fit.
    fn check(&self, tracks: &DeviceTracks) -> Result<()> {
        let is_same = Arc::ptr_eq(&tracks.queue, &self.poses.queue);
        if is_same && (self.in_place.is_none() || tracks.is_in_place()) {
            return Ok(());
        }
        Err(Error::Input("the course's pipeline was replaced: make a new course".into()))
    }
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
