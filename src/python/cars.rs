//! Cars to drive a course.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::input::Input;
use super::pipeline::check_shares_memory;
use super::query::{Answers, Limits};
use super::tracks::Tracks;
use super::work::{work, work_on};
use crate::backend::{Queue, lock};
use crate::query::{self, Body};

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
    queue: Arc<Queue>,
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
        let Bicycle { body: [length, width], wheelbase, max_steering, limits, time_step } = bicycle;
        let (body, limits) = (Body { length, width }, limits.into());
        let bicycle = query::Bicycle { body, wheelbase, max_steering, limits, time_step };
        let (py, queue) = (poses.py(), &tracks.queue);
        let poses = Input::floats("poses", poses, queue)?;
        if in_place {
            check_shares_memory(queue, "`in_place`")?;
        }
        tracks.with(py, |tracks| {
            let mut cars = query::Cars::new(tracks, bicycle, &poses.on(queue)?)?;
            if in_place {
                // SAFETY: hairpin writes their arrays only under their lock.
                unsafe { cars.set_in_place()? };
            }
            Ok(Self { cars: Mutex::new(cars), queue: queue.clone() })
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
