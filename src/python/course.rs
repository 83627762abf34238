//! Agents on a pipeline's tracks, and cars to drive them.

use std::sync::{Arc, LazyLock, Mutex};

use pyo3::prelude::*;

use super::array::Array;
use super::config::Device;
use super::input::Input;
use super::pipeline::{Pipeline, Shared};
use super::query::{Answers, Limits, Questions, Spawn, with_lead};
use super::tracks::Tracks;
use super::work::work;
use crate::Result;
use crate::backend::interop::Port;
use crate::backend::lock;
use crate::query::{self, Body, CourseConfig, Respawn};

/// What a course holds between calls. Python keeps using the real pipeline, and may give it to
/// several courses, so each has it only for the length of a call.
static STAND_IN: LazyLock<crate::Pipeline> = LazyLock::new(|| {
    crate::Pipeline::new(&crate::Config::default(), 0, &crate::Device::cpu())
        .expect("the defaults are sound")
});

#[pyclass(frozen, module = "hairpin._native")]
pub struct Course {
    course: Mutex<query::Course>,
    /// Poses have no axis for agents.
    alone: bool,
    shared: Arc<Shared>,
}

impl Course {
    fn on<T>(
        &self,
        pipeline: &mut crate::Pipeline,
        call: impl FnOnce(&mut query::Course, &Port) -> Result<T>,
    ) -> Result<T> {
        let (mut course, port) =
            (lock(&self.course), self.shared.device.port(&pipeline.resident().queue));
        std::mem::swap(course.pipeline_mut(), pipeline);
        let outcome = call(&mut course, &port);
        std::mem::swap(course.pipeline_mut(), pipeline);
        outcome
    }
}

#[pymethods]
impl Course {
    #[new]
    fn new(
        pipeline: &Pipeline,
        agents: Option<usize>,
        checkpoints: u32,
        spawn: Spawn,
        asked: &Bound<PyAny>,
        discs: Option<(Input, Option<f32>)>,
    ) -> PyResult<Self> {
        let (questions, shared) = (Questions::new(asked, &discs)?, pipeline.0.clone());
        let course = work(asked.py(), || {
            shared.with(|state| {
                let questions =
                    questions.on(&shared.device.port(&state.pipeline.resident().queue))?;
                let config = CourseConfig {
                    agents: agents.unwrap_or(1),
                    checkpoints,
                    spawn: spawn.into(),
                    questions,
                };
                let mut course = query::Course::new(state.pipeline.clone(), &config)?;
                *course.pipeline_mut() = STAND_IN.clone();
                Ok(course)
            })
        })?;
        Ok(Self { course: Mutex::new(course), alone: agents.is_none(), shared })
    }

    fn set_questions(
        &self,
        asked: &Bound<PyAny>,
        discs: Option<(Input, Option<f32>)>,
    ) -> PyResult<()> {
        let questions = Questions::new(asked, &discs)?;
        let set =
            |course: &mut query::Course, port: &Port| course.set_questions(&questions.on(port)?);
        work(asked.py(), || self.shared.with(|state| self.on(&mut state.pipeline, set)))
    }

    fn step(&self, py: Python, poses: Input) -> PyResult<Answers> {
        let poses = &poses.numbers;
        let step =
            |course: &mut query::Course, port: &Port| course.step(&poses.floats("poses", port)?);
        let answers = work(py, || self.shared.with(|state| self.on(&mut state.pipeline, step)))?;
        let lead = poses.shape[..poses.shape.len() - 1].to_vec();
        Ok(Answers::new(answers, Some(lead), &self.shared.device))
    }

    fn reset(&self, py: Python, mask: Input, new_tracks: bool) -> PyResult<Array> {
        let (mask, on) =
            (&mask.numbers, if new_tracks { Respawn::NewTrack } else { Respawn::SameTrack });
        let reset = |course: &mut query::Course, port: &Port| course.reset(&mask.mask(port)?, on);
        work(py, || {
            let poses = self.shared.write(|pipeline| self.on(pipeline, reset))?;
            let tracks = [self.shared.layout.tracks];
            with_lead(poses, self.alone.then_some(&tracks), &self.shared.device)
        })
    }
}

#[derive(FromPyObject)]
struct Bicycle {
    body: [f32; 2],
    wheelbase: f32,
    max_steering: f32,
    limits: Limits,
    time_step: f32,
}

/// The numbers of the library's car for a road, in the order of Python's `Bicycle`.
#[pyfunction]
pub fn bicycle_for(half_width: f32) -> ([f32; 2], f32, f32, [f32; 4], f32) {
    let query::Bicycle { body, wheelbase, max_steering, limits, time_step } =
        query::Bicycle::for_half_width(half_width);
    let limits = [limits.top_speed, limits.grip, limits.acceleration, limits.braking];
    ([body.length, body.width], wheelbase, max_steering, limits, time_step)
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Cars {
    cars: Mutex<query::Cars>,
    port: Port,
    device: Device,
}

#[pymethods]
impl Cars {
    #[new]
    fn new(py: Python, tracks: &Tracks, bicycle: Bicycle, poses: Input) -> PyResult<Self> {
        let Bicycle { body: [length, width], wheelbase, max_steering, limits, time_step } = bicycle;
        let (body, limits) = (Body { length, width }, limits.into());
        let bicycle = query::Bicycle { body, wheelbase, max_steering, limits, time_step };
        let (poses, device) = (&poses.numbers, tracks.device.clone());
        tracks.with(py, |tracks| {
            let port = device.port(&tracks.queue);
            let cars = query::Cars::new(tracks, bicycle, &poses.floats("poses", &port)?)?;
            Ok(Self { cars: Mutex::new(cars), port, device })
        })
    }

    fn state(&self, py: Python) -> PyResult<Answers> {
        work(py, || Ok(Answers::new(lock(&self.cars).state().clone(), None, &self.device)))
    }

    fn drive(&self, py: Python, actions: Input) -> PyResult<()> {
        let actions = &actions.numbers;
        work(py, || lock(&self.cars).drive(&actions.floats("actions", &self.port)?))
    }

    fn place(&self, py: Python, poses: Input, mask: Input) -> PyResult<()> {
        let (poses, mask, port) = (&poses.numbers, &mask.numbers, &self.port);
        work(py, || lock(&self.cars).place(&poses.floats("poses", port)?, &mask.mask(port)?))
    }
}
