//! What a course knows of its agents, apart from the pipeline that it is given for each call.

use super::agent_state::AgentState;
use super::discs::{DiscRows, no_discs};
use super::obstacles::Scattered;
use super::pose::{Pose, copy_pose};
use super::prepared::{PreparedQuery, Prior};
use super::progress::{ARC, EPISODE, LENGTH, MEMORY_WORDS};
use super::spawn::{Starts, spawn};
use super::{Answers, CourseConfig, Output, POSITIVE, Questions, Respawn, State, check};
use crate::backend::{DeviceArray, Given, Input, Mask, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::math::Vec2;
use crate::pipeline::{DeviceTracks, Pipeline};
use crate::team::prelude::*;
use crate::track::BatchView;

/// The most checkpoints in a lap.
const MAX_CHECKPOINTS: u32 = 4096;
/// Rivals on a grid are at least so many lengths of their body apart.
const RIVAL_GAP: f32 = 1.25;
/// An agent that would start on an obstacle moves back by its length, up to so many times.
const STEPS_BACK: usize = 16;

/// Each method is that of [`Course`](super::Course).
pub struct Agents {
    pub config: CourseConfig,
    pub query: PreparedQuery,
    pub state: AgentState,
    /// The pipeline's writes when the query was last updated.
    writes: Option<u64>,
}

impl Agents {
    pub fn new(
        pipeline: &mut Pipeline,
        config: &CourseConfig,
        saved: Option<&State>,
    ) -> Result<Self> {
        let tracks = pipeline.resident();
        tracks.check_roads()?;
        let state =
            AgentState::new(tracks, ("agents", config.agents), MEMORY_WORDS, Output::Poses)?;
        if !(1..=MAX_CHECKPOINTS).contains(&config.checkpoints) {
            let problem =
                format!("must be from 1 to {MAX_CHECKPOINTS}, not {}", config.checkpoints);
            return Err(Error::setting("checkpoints", problem));
        }
        config.time_step.map_or(Ok(()), |time_step| check("time_step", time_step, POSITIVE))?;
        let mut new =
            Self { config: config.clone(), query: prepare(tracks, config)?, state, writes: None };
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
    /// That of [`Course::set_in_place`](super::Course::set_in_place).
    pub unsafe fn set_in_place(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        self.state.check(pipeline.resident())?;
        if self.state.in_place().is_some() {
            return Ok(());
        }
        unsafe { pipeline.set_in_place()? };
        self.update(pipeline.resident())?;
        answer_in_place(
            &mut self.state,
            pipeline.resident(),
            &mut self.query,
            self.config.checkpoints,
        )?;
        self.config.questions.line.clone_from(&self.query.questions.line);
        Ok(())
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
        let mut config = CourseConfig { questions: questions.clone(), ..self.config };
        let mut query = prepare(tracks, &config)?;
        if self.state.in_place().is_some() {
            answer_in_place(&mut self.state, tracks, &mut query, config.checkpoints)?;
            config.questions.line.clone_from(&query.questions.line);
        }
        (self.query, self.config, self.writes) = (query, config, None);
        Ok(())
    }

    pub fn step(&mut self, tracks: &DeviceTracks, poses: Input) -> Result<Answers> {
        self.answer(tracks, poses, 1.0)
    }

    /// A step that takes so many `elapsed` steps' time.
    pub fn answer(&mut self, tracks: &DeviceTracks, poses: Input, elapsed: f32) -> Result<Answers> {
        self.state.check(tracks)?;
        let poses = tracks.rows(poses, "poses", &[3])?.exactly(self.config.agents, "poses")?;
        let answers = self.state.answers(&self.query.layout)?;
        self.update(tracks)?;
        let prior = Prior { elapsed, ..prior(&self.state, self.config.checkpoints) };
        // SAFETY: the query and the memory were made for this many poses.
        unsafe { self.query.launch(tracks, &poses, prior, &answers).map(|()| answers) }
    }

    pub fn reset(
        &mut self,
        pipeline: &mut Pipeline,
        mask: Input,
        on: Respawn,
    ) -> Result<DeviceArray> {
        self.respawn(pipeline, mask, on, false)
    }

    /// A reset. With `restart`, the agents' random starts no longer depend on earlier resets.
    pub fn respawn(
        &mut self,
        pipeline: &mut Pipeline,
        mask: Input,
        on: Respawn,
        restart: bool,
    ) -> Result<DeviceArray> {
        let CourseConfig { agents, spawn, questions: Questions { body, rivals, .. }, .. } =
            self.config;
        spawn.bind(agents, body)?;
        let (query, writes, config) = (&mut self.query, &mut self.writes, &mut self.config);
        self.state.reset(pipeline, mask, on, |tracks, mask, [memory, poses]| {
            update(query, config, writes, tracks)?;
            let mut starts = spawn.bind(agents, body)?;
            starts.least_gap =
                body.filter(|_| rivals.is_some()).map_or(0.0, |body| RIVAL_GAP * body.length);
            let obstacles = query.obstacles.as_ref().map_or_else(no_discs, Scattered::bind);
            let args = |batch| Given::<ResetArgs> {
                batch,
                starts,
                mask: mask.bind(),
                memory,
                poses,
                obstacles,
                restart,
            };
            // SAFETY: each agent has a flag, and writes its own memory and its own pose.
            unsafe { tracks.launch(ResetAgents, agents, args) }
        })
    }

    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        update(&mut self.query, &mut self.config, &mut self.writes, tracks)
    }

    pub fn obstacles(&self) -> Option<DeviceArray> {
        self.query.obstacles.as_ref()?.kept.answers.get(Output::Obstacles).ok()
    }
}

/// Brings the query up to date if the tracks have changed since their last `writes`, and shows its lines in
/// the `config`.
fn update(
    query: &mut PreparedQuery,
    config: &mut CourseConfig,
    writes: &mut Option<u64>,
    tracks: &DeviceTracks,
) -> Result<()> {
    if *writes == Some(tracks.writes) {
        return Ok(());
    }
    // Lines that are held twice would be copied.
    config.questions.line = None;
    let updated = query.update(tracks).map(|()| *writes = Some(tracks.writes));
    config.questions.line.clone_from(&query.questions.line);
    updated
}

fn prior(state: &AgentState, checkpoints: u32) -> Prior<'_> {
    Prior {
        hints: Some((state.memory.bind_from(4 * ARC), MEMORY_WORDS)),
        progress: Some((state.memory.bind(), checkpoints)),
        elapsed: 0.0,
    }
}

fn answer_in_place(
    state: &mut AgentState,
    tracks: &DeviceTracks,
    query: &mut PreparedQuery,
    checkpoints: u32,
) -> Result<()> {
    query.set_in_place()?;
    state.answer_in_place(&query.layout, |state, answers| {
        let poses = tracks.rows((&state.poses()?).into(), "poses", &[3])?;
        query.compile(tracks, &poses, prior(state, checkpoints), answers)
    })
}

fn prepare(tracks: &DeviceTracks, config: &CourseConfig) -> Result<PreparedQuery> {
    let questions =
        Questions { localize: true, road_coordinates: true, ..config.questions.clone() };
    PreparedQuery::new(tracks, &questions, &[tracks.len(), config.agents], true, Some(config))
}

arguments! {
    /// All but the batch are those of the whole batch.
    pub struct ResetArgs {
        batch: BatchView,
        starts: Starts,
        mask: Mask,
        memory: Words,
        poses: Words,
        obstacles: DiscRows,
        restart: bool,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn reset_agents(job: &Job, args: &ResetArgs) {
    let (starts, agent) = (args.starts, args.batch.first * args.starts.agents + job.index);
    let memory = args.memory.skip(agent * MEMORY_WORDS);
    if args.mask.picks(agent) {
        let episode = select(args.restart, 1u32, memory.word(EPISODE));
        let (obstacles, half) = (
            args.obstacles.of_track(agent / starts.agents),
            Vec2::new(starts.half_length, starts.half_width),
        );
        for steps in 0..STEPS_BACK {
            let back = 2.0f32 * half.x * float(steps);
            memory.set(ARC, spawn(job.team, starts, args.batch, job.index, episode, back, memory));
            if obstacles.clearance(job.team, Pose::read(memory, 3usize), half) > half.y {
                break;
            }
        }
        memory.set_word(LENGTH, 0u32);
        memory.set_word(EPISODE, wrapping_add(episode, 1u32));
    }
    copy_pose(memory, args.poses.skip(3 * agent));
}

plain_kernel! {
    /// A job is an agent.
    ResetAgents runs reset_agents(ResetArgs), 4096 at a time
}
