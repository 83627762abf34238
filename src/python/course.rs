//! Agents on a pipeline's roads, and drones on its gate courses.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::array::Array;
use super::input::Input;
use super::pipeline::{Pipeline, Shared, check_shares_memory};
use super::query::{Answers, Questions, Spawn, with_lead};
use super::state::{from_python, to_python};
use crate::backend::lock;
use crate::query::{Agents, CourseConfig, Drones, GateCourseConfig, Respawn};
use crate::{DeviceArray, Result};

/// Declares the class of a course with this kind of agents, and these methods of its own.
macro_rules! course {
    ($name:ident of $agents:ident { $($methods:tt)+ }) => {
        /// Python keeps using the pipeline, and may give it to several courses.
        #[pyclass(frozen, module = "hairpin._native")]
        pub struct $name {
            agents: Mutex<$agents>,
            pub shared: Arc<Shared>,
            /// The mask that picks every track.
            everyone: DeviceArray,
            /// Poses have no axis for agents.
            pub alone: bool,
        }

        impl $name {
            fn build(
                py: Python,
                shared: &Arc<Shared>,
                [alone, in_place]: [bool; 2],
                new: impl FnOnce(&mut crate::Pipeline) -> Result<$agents> + Send,
            ) -> PyResult<Self> {
                shared.with(py, |pipeline| {
                    if in_place {
                        check_shares_memory(&shared.queue, "`in_place`")?;
                    }
                    let mut agents = new(pipeline)?;
                    if in_place {
                        // SAFETY: hairpin writes its arrays only under the pipeline's lock.
                        unsafe { agents.set_in_place(pipeline)? };
                    }
                    let everyone = pipeline.resident().upload(&vec![true; pipeline.len()])?;
                    Ok(Self { agents: Mutex::new(agents), shared: shared.clone(), everyone, alone })
                })
            }

            pub fn with<T: Send>(
                &self,
                py: Python,
                call: impl FnOnce(&mut $agents, &mut crate::Pipeline) -> Result<T> + Send,
            ) -> PyResult<T> {
                self.shared.with(py, |pipeline| call(&mut lock(&self.agents), pipeline))
            }
        }

        #[pymethods]
        impl $name {
            $($methods)+

            fn step(&self, poses: &Bound<PyAny>) -> PyResult<Answers> {
                let (py, queue) = (poses.py(), &self.shared.queue);
                let poses = Input::floats("poses", poses, queue)?;
                let answers = self.with(py, |agents, pipeline| {
                    agents.step(pipeline.resident(), (&poses.on(queue)?).into())
                })?;
                Ok(Answers::about(&poses, answers))
            }

            fn save_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                to_python(py, &self.with(py, |agents, _| agents.state.save())?)
            }

            fn reset(
                &self,
                py: Python,
                mask: Option<&Bound<PyAny>>,
                new_tracks: bool,
            ) -> PyResult<Array> {
                let queue = &self.shared.queue;
                let on = if new_tracks { Respawn::NewTrack } else { Respawn::SameTrack };
                let mask = mask.map(|mask| Input::mask(mask, queue)).transpose()?;
                let poses = self.with(py, |agents, pipeline| {
                    let mask = mask.as_ref().map(|mask| mask.on(queue)).transpose()?;
                    agents.reset(pipeline, mask.as_ref().unwrap_or(&self.everyone).into(), on)
                })?;
                Ok(with_lead(poses, self.alone.then_some(&[self.shared.len])))
            }
        }
    };
}

course! { Course of Agents {
    #[new]
    fn new(
        pipeline: &Pipeline,
        numbers: (Option<usize>, u32, Option<f32>),
        spawn: Spawn,
        asked: &Bound<PyAny>,
        in_place: bool,
        state: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (agents, checkpoints, time_step) = numbers;
        let (queue, spawn) = (&pipeline.0.queue, spawn.into());
        let (questions, state) = (Questions::new(asked, queue)?, state.map(from_python).transpose()?);
        Self::build(asked.py(), &pipeline.0, [agents.is_none(), in_place], |pipeline| {
            let (agents, questions) = (agents.unwrap_or(1), questions.on(queue, !in_place)?);
            let config = CourseConfig { agents, checkpoints, spawn, questions, time_step };
            Agents::new(pipeline, &config, state.as_ref())
        })
    }

    fn observe(&self, poses: &Bound<PyAny>) -> PyResult<Answers> {
        let queue = &self.shared.queue;
        let given = Input::floats("poses", poses, queue)?;
        let answers = self.with(poses.py(), |agents, pipeline| {
            agents.answer(pipeline.resident(), (&given.on(queue)?).into(), 0.0)
        })?;
        Ok(Answers::about(&given, answers))
    }

    /// Its obstacles, or else the discs that it was given.
    fn discs(&self, py: Python) -> PyResult<Option<Array>> {
        self.with(py, |agents, pipeline| {
            agents.update(pipeline.resident())?;
            let given = agents.config.questions.discs.as_ref().map(|discs| discs.centers.clone());
            Ok(agents.obstacles().or(given).map(Array::from))
        })
    }

    fn set_questions(&self, asked: &Bound<PyAny>) -> PyResult<()> {
        let queue = &self.shared.queue;
        let questions = Questions::new(asked, queue)?;
        self.with(asked.py(), |agents, pipeline| {
            let questions = questions.on(queue, agents.state.in_place().is_none())?;
            agents.set_questions(pipeline.resident(), &questions)
        })
    }
}}

course! { GateCourse of Drones {
    #[new]
    fn new(
        py: Python,
        pipeline: &Pipeline,
        numbers: (Option<usize>, Option<f32>, usize),
        spawn: Spawn,
        in_place: bool,
        state: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (drones, radius, gates_ahead) = numbers;
        let (alone, drones) = (drones.is_none(), drones.unwrap_or(1));
        let config = GateCourseConfig { drones, spawn: spawn.into(), radius, gates_ahead };
        let state = state.map(from_python).transpose()?;
        Self::build(py, &pipeline.0, [alone, in_place], |pipeline| {
            Drones::new(pipeline, config, state.as_ref())
        })
    }
}}
