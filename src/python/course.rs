//! Agents on a pipeline's roads, and drones on its gate courses.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::array::Array;
use super::input::Input;
use super::pipeline::{Pipeline, Shared, check_shares_memory};
use super::query::{Answers, Questions, Spawn, with_lead};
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
            shared: Arc<Shared>,
            /// The mask that picks every track.
            everyone: DeviceArray,
            /// Poses have no axis for agents.
            alone: bool,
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
                let lead = poses.shape().split_last().map(|(_, lead)| lead.to_vec());
                Ok(Answers { answers, lead })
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
                Ok(with_lead(poses, self.alone.then_some(&[self.shared.layout.tracks])))
            }
        }
    };
}

course! { Course of Agents {
    #[new]
    fn new(
        pipeline: &Pipeline,
        agents: Option<usize>,
        checkpoints: u32,
        spawn: Spawn,
        asked: &Bound<PyAny>,
        in_place: bool,
    ) -> PyResult<Self> {
        let queue = &pipeline.0.queue;
        let questions = Questions::new(asked, queue)?;
        Self::build(asked.py(), &pipeline.0, [agents.is_none(), in_place], |pipeline| {
            let (agents, questions) = (agents.unwrap_or(1), questions.on(queue, !in_place)?);
            let config = CourseConfig { agents, checkpoints, spawn: spawn.into(), questions };
            Agents::new(pipeline, &config)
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
        drones: Option<usize>,
        spawn: Spawn,
        radius: Option<f32>,
        gates_ahead: usize,
        in_place: bool,
    ) -> PyResult<Self> {
        let (alone, drones) = (drones.is_none(), drones.unwrap_or(1));
        let config = GateCourseConfig { drones, spawn: spawn.into(), radius, gates_ahead };
        Self::build(py, &pipeline.0, [alone, in_place], |pipeline| Drones::new(pipeline, config))
    }
}}
