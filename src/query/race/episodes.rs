//! What a race knows of its episodes, apart from the course and the cars that it is given for each call.

use std::sync::Arc;

use super::score::{Outcome, Score, ScoreArgs, memory_words};
use super::{Autoreset, RaceConfig};
use crate::backend::{Buffer, DeviceArray, Given, Input};
use crate::error::{Error, Result};
use crate::math::FAR;
use crate::pipeline::{DeviceTracks, Pipeline};
use crate::query::Output::*;
use crate::query::agents::Agents;
use crate::query::answers::AnswerLayout;
use crate::query::state::StateReader;
use crate::query::{Answers, Cars, POSITIVE, Respawn, State, check};

/// What a race runs on.
pub struct Parts<'a> {
    pub pipeline: &'a mut Pipeline,
    pub agents: &'a mut Agents,
    pub cars: &'a mut Cars,
}

/// Which episodes a launch of [`Score`] begins, and what it does with the others.
#[derive(Clone, Copy, PartialEq)]
enum Scoring {
    /// It begins those that are over, and scores a step of the others.
    NextStep,
    Step,
    /// It begins those that are over, and keeps their last outcome.
    SameStep,
    Reset,
}

/// Each method is that of [`Race`](super::Race).
pub struct Episodes {
    pub config: RaceConfig,
    pub answers: Answers,
    /// The course's last answers.
    pub seen: Answers,
    /// For each track, whether its episode is over, as `ended`, and whether the next needs a new track, as `done`.
    flags: Answers,
    /// The same two arrays.
    is_over: DeviceArray,
    renews: DeviceArray,
    memory: Buffer,
    /// With several cars on a track, the poses that take those that are done off it.
    nowhere: Option<DeviceArray>,
    /// The numbers in an observation.
    size: usize,
    /// The questions that they come from.
    layout: Arc<AnswerLayout>,
}

impl Episodes {
    pub fn new(
        parts: &mut Parts,
        config: RaceConfig,
        saved: Option<&mut StateReader>,
    ) -> Result<Self> {
        check("unit", config.unit, POSITIVE)?;
        check("crash_penalty", config.crash_penalty, -FAR..=FAR)?;
        for (key, count) in [("laps", config.laps), ("max_steps", config.max_steps)] {
            check(key, count as f32, 1.0..=f32::MAX)?;
        }
        let (tracks, questions, cars) =
            (parts.pipeline.resident(), &parts.agents.query.questions, parts.agents.config.agents);
        if questions.body.is_none() {
            return Err(Error::setting("body", "is needed for a race, so that cars can crash"));
        }
        questions
            .lidar
            .as_ref()
            .map_or(Ok(()), |lidar| check("max_range", lidar.max_range, POSITIVE))?;
        tracks.rows(parts.cars.poses().into(), "cars", &[3])?.exactly(cars, "cars")?;
        let (rivals, cones) =
            (questions.rivals.unwrap_or(0), questions.cones.map_or(0, |cones| cones.nearest));
        let size =
            3 + 2 * questions.distances().len() + questions.angles().len() + 4 * rivals + 3 * cones;
        let plain = [
            Reward,
            Terminated,
            Truncated,
            Done,
            Ended,
            Fits,
            Laps,
            Progress,
            LapTime,
            RacePosition,
            TrackSeed,
        ];
        let finals = [(FinalObservation, Some(size)), (FinalTrackSeed, None)];
        let finals = finals.into_iter().filter(|_| config.autoreset == Autoreset::SameStep);
        let outputs = [(Observation, Some(size))]
            .into_iter()
            .chain(plain.map(|output| (output, None)))
            .chain(finals);
        let (queue, len, layout) = (&tracks.queue, tracks.len(), parts.agents.query.layout.clone());
        let flags = Answers::zeroed(
            queue,
            &AnswerLayout::new(queue, &[len], [(Ended, None), (Done, None)])?,
        )?;
        let mut new = Self {
            config,
            answers: Answers::zeroed(queue, &AnswerLayout::new(queue, &[len, cars], outputs)?)?,
            seen: parts.agents.state.answers(&layout)?,
            is_over: flags.get(Ended)?,
            renews: flags.get(Done)?,
            flags,
            memory: queue.upload(&vec![0u32; len * memory_words(cars)])?,
            nowhere: (cars > 1)
                .then(|| tracks.upload(&vec![[f32::NAN; 3]; len * cars]))
                .transpose()?,
            size,
            layout,
        };
        // Only its own launches use the flags.
        new.flags.buffer.set_in_place();
        match saved {
            Some(saved) => {
                new.memory = queue.upload(&saved.words(Some(len * memory_words(cars)))?)?;
                [&new.answers, &new.seen, &new.flags]
                    .into_iter()
                    .try_for_each(|answers| saved.fill(answers))?;
            }
            None => new.reset(parts, (&vec![true; len]).into(), Respawn::SameTrack, true)?,
        }
        Ok(new)
    }

    pub fn save(&self, state: &mut State) -> Result<()> {
        let cars = self.answers.get(Reward)?.shape()[1];
        state.push_buffer(
            &self.answers.queue,
            &self.memory,
            self.is_over.len() * memory_words(cars),
        )?;
        [&self.answers, &self.seen, &self.flags]
            .into_iter()
            .try_for_each(|answers| state.push_answers(answers))
    }

    /// # Safety
    ///
    /// That of [`Race::set_in_place`](super::Race::set_in_place).
    pub unsafe fn set_in_place(&mut self, parts: &mut Parts) -> Result<()> {
        unsafe {
            parts.agents.set_in_place(parts.pipeline).and_then(|()| parts.cars.set_in_place())?
        };
        if !self.answers.is_in_place() {
            self.answers = self.answers.copied_in_place()?;
        }
        Ok(())
    }

    pub fn reset(
        &mut self,
        parts: &mut Parts,
        mask: Input,
        on: Respawn,
        restart: bool,
    ) -> Result<()> {
        self.check(parts)?;
        let mask = mask.mask(&self.answers.queue, parts.pipeline.len(), 1)?.flags;
        let poses = parts.agents.respawn(parts.pipeline, (&mask).into(), on, restart)?;
        parts.cars.place(&poses, &mask)?;
        self.look(parts, Scoring::Reset, &mask)
    }

    pub fn step(&mut self, parts: &mut Parts, actions: Input) -> Result<()> {
        self.check(parts)?;
        parts.cars.drive(actions)?;
        if let Some(nowhere) = &self.nowhere {
            parts.cars.place(nowhere, &self.answers.get(Done)?)?;
        }
        let (mode, is_over) = (self.config.autoreset, self.is_over.clone());
        if mode == Autoreset::NextStep && self.may_be_over() {
            self.respawn(parts)?;
        }
        self.look(
            parts,
            if mode == Autoreset::NextStep { Scoring::NextStep } else { Scoring::Step },
            &is_over,
        )?;
        if mode == Autoreset::SameStep && self.may_be_over() {
            self.respawn(parts)?;
            self.look(parts, Scoring::SameStep, &is_over)?;
        }
        Ok(())
    }

    fn check(&self, parts: &Parts) -> Result<()> {
        if Arc::ptr_eq(&self.layout, &parts.agents.query.layout) {
            return Ok(());
        }
        Err(Error::Input(
            "the course's questions have changed, and the race observes them: make a new race"
                .into(),
        ))
    }

    /// False if no episode is over. Only on the CPU is that known without a wait.
    fn may_be_over(&self) -> bool {
        let on_host = self.is_over.buffer.on_host().map(bytemuck::cast_slice::<_, u8>);
        on_host.is_none_or(|flags| flags[self.is_over.offset..][..self.is_over.len()].contains(&1))
    }

    fn respawn(&self, parts: &mut Parts) -> Result<()> {
        let renews =
            Input::from(&self.renews).mask(&self.answers.queue, parts.pipeline.len(), 1)?;
        parts.pipeline.draw_until_valid(&renews, false)?;
        let poses =
            parts.agents.reset(parts.pipeline, (&self.is_over).into(), Respawn::SameTrack)?;
        parts.cars.place(&poses, &self.is_over)
    }

    /// Asks the course about the cars, and scores its answers.
    fn look(&mut self, parts: &mut Parts, scoring: Scoring, begins: &DeviceArray) -> Result<()> {
        let (tracks, has_driven) =
            (parts.pipeline.resident(), matches!(scoring, Scoring::NextStep | Scoring::Step));
        self.seen = parts.agents.answer(tracks, parts.cars.poses().into(), has_driven.into())?;
        self.answers.unshare()?;
        self.score(tracks, parts.agents, parts.cars, scoring, begins)
    }

    fn score(
        &self,
        tracks: &DeviceTracks,
        agents: &Agents,
        cars: &Cars,
        scoring: Scoring,
        begins: &DeviceArray,
    ) -> Result<()> {
        let (bicycle, bind) = (cars.bicycle(), |output| self.answers.bind(output));
        let out = Given::<Outcome> {
            observations: bind(Observation),
            rewards: bind(Reward),
            terminated: bind(Terminated),
            truncated: bind(Truncated),
            done: bind(Done),
            ended: bind(Ended),
            fits: bind(Fits),
            laps: bind(Laps),
            progress: bind(Progress),
            lap_times: bind(LapTime),
            positions: bind(RacePosition),
            seeds: bind(TrackSeed),
            final_observations: bind(FinalObservation),
            final_seeds: bind(FinalTrackSeed),
        };
        let args = |batch| Given::<ScoreArgs> {
            batch,
            cars: agents.config.agents,
            directory: agents.query.table.bind(),
            seen: self.seen.buffer.bind(),
            seen_flags: self.seen.buffer.bind(),
            speeds: cars.state().bind(Speed),
            memory: self.memory.bind(),
            out,
            is_over: self.is_over.bind(),
            renews: self.renews.bind(),
            begins: begins.bind(),
            never_begins: scoring == Scoring::Step,
            has_driven: matches!(scoring, Scoring::NextStep | Scoring::Step),
            keeps_outcome: scoring == Scoring::SameStep,
            size: self.size,
            per_unit: self.config.unit.recip(),
            per_range: agents
                .query
                .questions
                .lidar
                .as_ref()
                .map_or(0.0, |lidar| lidar.max_range.recip()),
            top_speed: bicycle.limits.top_speed,
            time_step: bicycle.time_step,
            crash_penalty: self.config.crash_penalty,
            laps: self.config.laps,
            max_steps: self.config.max_steps,
        };
        // SAFETY: each job writes its own track's memory and flags, and its own cars' rows, which are not shared.
        unsafe { tracks.launch(Score, 1, args) }
    }
}
