//! Cars to drive a course.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::config::{Config, Device};
use super::input::Input;
use super::pipeline::check_shares_memory;
use super::query::{Answers, SpeedLimits};
use super::state::{from_python, to_python};
use super::tracks::Tracks;
use super::work::{work, work_on};
use crate::backend::{Queue, lock};
use crate::query::{self, Body, State};
use crate::{Error, Result};

#[derive(FromPyObject)]
struct Bicycle {
    body: [f32; 2],
    wheelbase: f32,
    max_steering: f32,
    limits: SpeedLimits,
    time_step: f32,
}

impl From<Bicycle> for query::Bicycle {
    fn from(
        Bicycle { body: [length, width], wheelbase, max_steering, limits, time_step }: Bicycle,
    ) -> Self {
        Self {
            body: Body { length, width },
            wheelbase,
            max_steering,
            limits: limits.into(),
            time_step,
        }
    }
}

#[derive(FromPyObject)]
pub enum Roads<'py> {
    Config(PyRef<'py, Config>),
    Preset(String),
    HalfWidth(f32),
}

/// A car's numbers, in the order of Python's `Bicycle`.
type Numbers = ([f32; 2], f32, f32, [f32; 4], f32);

#[pyfunction]
pub fn bicycle_for(roads: Roads) -> PyResult<Numbers> {
    let query::Bicycle { body, wheelbase, max_steering, limits, time_step } = match roads {
        Roads::Config(config) => query::Bicycle::for_config(&config.0),
        Roads::HalfWidth(half_width) => query::Bicycle::for_half_width(half_width),
        Roads::Preset(name) => query::Bicycle::of_preset(&name).ok_or_else(|| {
            let choices =
                crate::error::choices(&name, crate::Preset::ALL.iter().map(|preset| preset.name));
            Error::setting("preset", format!("cannot be `{name}`: {choices}"))
        })?,
    };
    let limits = [limits.top_speed, limits.grip, limits.acceleration, limits.braking];
    Ok(([body.length, body.width], wheelbase, max_steering, limits, time_step))
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Cars {
    pub cars: Mutex<query::Cars>,
    queue: Arc<Queue>,
}

impl Cars {
    fn holding(mut cars: query::Cars, queue: &Arc<Queue>, in_place: bool) -> Result<Self> {
        if in_place {
            check_shares_memory(queue, "`in_place`")?;
            // SAFETY: hairpin writes their arrays only under their lock.
            unsafe { cars.set_in_place()? };
        }
        Ok(Self { cars: Mutex::new(cars), queue: queue.clone() })
    }
}

#[pymethods]
impl Cars {
    #[new]
    fn new(
        tracks: &Tracks,
        bicycle: Bicycle,
        poses: &Bound<PyAny>,
        in_place: bool,
    ) -> PyResult<Self> {
        let (py, queue) = (poses.py(), &tracks.queue);
        let poses = Input::floats("poses", poses, queue)?;
        tracks.with(py, |tracks| {
            Self::holding(
                query::Cars::new(tracks, bicycle.into(), &poses.on(queue)?)?,
                queue,
                in_place,
            )
        })
    }

    /// On the queue of any `tracks`, and otherwise on one of their own.
    #[staticmethod]
    fn restore(
        state: &Bound<PyAny>,
        bicycle: Bicycle,
        device: &Device,
        tracks: Option<&Tracks>,
        in_place: bool,
    ) -> PyResult<Self> {
        let saved: State = from_python(state)?;
        work_on(state.py(), &device.0, || {
            let queue =
                tracks.map_or_else(|| Queue::new(&device.0), |tracks| Ok(tracks.queue.clone()))?;
            Self::holding(
                query::Cars::read(&queue, bicycle.into(), &mut saved.reader())?,
                &queue,
                in_place,
            )
        })
    }

    fn save_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &work_on(py, self.queue.device(), || lock(&self.cars).save_state())?)
    }

    #[getter]
    fn device(&self) -> Device {
        Device(self.queue.device().clone())
    }

    fn set_per_car(&self, py: Python, key: &str, values: &[u8]) -> PyResult<()> {
        work_on(py, self.queue.device(), || {
            lock(&self.cars).set_per_car(key, &bytemuck::pod_collect_to_vec(values))
        })
    }

    fn state(&self, py: Python) -> PyResult<Answers> {
        work(py, || Ok(lock(&self.cars).state().clone().into()))
    }

    fn drive(&self, actions: &Bound<PyAny>) -> PyResult<()> {
        let (py, queue) = (actions.py(), &self.queue);
        let actions = Input::floats("actions", actions, queue)?;
        work_on(py, queue.device(), || lock(&self.cars).drive(&actions.on(queue)?))
    }

    fn place(&self, poses: &Bound<PyAny>, mask: &Bound<PyAny>) -> PyResult<()> {
        let (py, queue) = (poses.py(), &self.queue);
        let (poses, mask) = (Input::floats("poses", poses, queue)?, Input::mask(mask, queue)?);
        work_on(py, queue.device(), || lock(&self.cars).place(&poses.on(queue)?, &mask.on(queue)?))
    }
}
