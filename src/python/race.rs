//! Episodes on a course, with a quick way to NumPy for Gymnasium.

use std::sync::Mutex;

use numpy::{PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::cars::Cars;
use super::course::Course;
use super::input::Input;
use super::query::{Answers, exported_element};
use super::state::{from_python, to_python};
use crate::backend::lock;
use crate::query::{self, Episodes, Output, Parts, RaceConfig, Respawn, State};
use crate::{DeviceArray, Element, Result};

/// The laps, the most steps, the penalty for a crash, the unit of length and the kind of autoreset.
type Rules = (u32, u32, f32, f32, String);

#[pyclass(frozen, module = "hairpin._native")]
pub struct Race {
    episodes: Mutex<Episodes>,
    course: Py<Course>,
    cars: Py<Cars>,
    /// The shape of the actions.
    shape: Vec<usize>,
}

/// Locks the pipeline, the course and the cars, in that order.
fn with_parts<T: Send>(
    py: Python,
    course: &Course,
    cars: &Cars,
    call: impl FnOnce(Parts) -> Result<T> + Send,
) -> PyResult<T> {
    course
        .with(py, |agents, pipeline| call(Parts { pipeline, agents, cars: &mut lock(&cars.cars) }))
}

impl Race {
    fn with<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&mut Episodes, &mut Parts) -> Result<T> + Send,
    ) -> PyResult<T> {
        with_parts(py, self.course.get(), self.cars.get(), |mut parts| {
            call(&mut lock(&self.episodes), &mut parts)
        })
    }

    fn lead(&self) -> &[usize] {
        &self.shape[..self.shape.len() - 1]
    }

    fn shown(&self, answers: query::Answers) -> Answers {
        Answers { answers, lead: Some(self.lead().to_vec()) }
    }

    /// Steps, and gives what `then` takes from the episodes.
    fn step_and<T: Send>(
        &self,
        actions: &Bound<PyAny>,
        then: impl FnOnce(&Episodes) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (py, queue) = (actions.py(), &self.course.get().shared.queue);
        // NumPy's own `float32` needs no capsule, which for one car would take longer than the step.
        let plain = actions
            .cast::<PyArrayDyn<f32>>()
            .ok()
            .filter(|it| it.shape() == self.shape && it.is_c_contiguous());
        if let Some(numbers) = plain.and_then(|array| array.to_vec().ok()) {
            return self.with(py, |episodes, parts| {
                episodes
                    .step(parts, numbers.as_chunks::<2>().0.into())
                    .and_then(|()| then(episodes))
            });
        }
        let actions = Input::floats("actions", actions, queue)?;
        self.with(py, |episodes, parts| {
            episodes.step(parts, (&actions.on(queue)?).into()).and_then(|()| then(episodes))
        })
    }

    fn to_numpy<'py>(
        &self,
        py: Python<'py>,
        output: Output,
        array: &DeviceArray,
        words: &[u32],
    ) -> Bound<'py, PyAny> {
        fn filled<'py, T: numpy::Element>(
            py: Python<'py>,
            shape: &[usize],
            values: impl Iterator<Item = T>,
        ) -> Bound<'py, PyAny> {
            // SAFETY: nothing else has seen the array, and there is a value for each of its elements.
            unsafe {
                let array = PyArrayDyn::<T>::new(py, shape, false);
                let data = array.data();
                values
                    .take(array.len())
                    .enumerate()
                    .for_each(|(index, value)| data.add(index).write(value));
                array.into_any()
            }
        }
        let (shape, own) =
            ([self.lead(), &array.shape()[2..]].concat(), &words[array.offset / 4..]);
        match exported_element(output) {
            Element::Bool => filled(py, &shape, flags(array, words)),
            Element::U32 => filled(py, &shape, own.iter().copied()),
            Element::I32 => filled(py, &shape, own.iter().map(|&word| word as i32)),
            _ => filled(py, &shape, own.iter().map(|&word| f32::from_bits(word))),
        }
    }
}

/// The flags of `array`, whose buffer has these `words`.
fn flags<'a>(array: &DeviceArray, words: &'a [u32]) -> impl Iterator<Item = bool> + 'a {
    let bytes = &bytemuck::cast_slice::<_, u8>(words)[array.offset..][..array.bytes()];
    bytes.iter().step_by(array.queue.flag_bytes()).map(|&byte| byte != 0)
}

/// What Gymnasium's step gives, in order.
const FOR_GYMNASIUM: [Output; 8] = {
    use Output::*;
    [Observation, Reward, Terminated, Truncated, Laps, Progress, LapTime, TrackSeed]
};

#[pymethods]
impl Race {
    #[new]
    fn new(
        py: Python,
        course: Py<Course>,
        cars: Py<Cars>,
        rules: Rules,
        in_place: bool,
        state: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (laps, max_steps, crash_penalty, unit, autoreset) = rules;
        let config =
            RaceConfig { laps, max_steps, crash_penalty, unit, autoreset: autoreset.parse()? };
        let state: Option<State> = state.map(from_python).transpose()?;
        let (episodes, shape) = with_parts(py, course.get(), cars.get(), |mut parts| {
            let mut episodes =
                Episodes::new(&mut parts, config, state.as_ref().map(State::reader).as_mut())?;
            if in_place {
                // SAFETY: hairpin writes its arrays only under the pipeline's lock.
                unsafe { episodes.set_in_place(&mut parts)? };
            }
            let cars = (!course.get().alone).then_some(parts.agents.config.agents);
            Ok((
                episodes,
                [Some(parts.pipeline.len()), cars, Some(2)].into_iter().flatten().collect(),
            ))
        })?;
        Ok(Self { episodes: Mutex::new(episodes), course, cars, shape })
    }

    fn save_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut state = State::default();
        self.with(py, |episodes, _| episodes.save(&mut state))?;
        to_python(py, &state)
    }

    fn reset(&self, mask: &Bound<PyAny>, new_tracks: bool, restart: bool) -> PyResult<Answers> {
        let (py, queue) = (mask.py(), &self.course.get().shared.queue);
        let (mask, on) = (
            Input::mask(mask, queue)?,
            if new_tracks { Respawn::NewTrack } else { Respawn::SameTrack },
        );
        self.with(py, |episodes, parts| {
            episodes.reset(parts, (&mask.on(queue)?).into(), on, restart)
        })?;
        self.answers(py)
    }

    fn step(&self, actions: &Bound<PyAny>) -> PyResult<Answers> {
        self.step_and(actions, |episodes| Ok(episodes.answers.clone()))
            .map(|answers| self.shown(answers))
    }

    /// The arrays for Gymnasium; whether any episode has ended; and whether all the cars fit where they began.
    fn step_to_numpy<'py>(
        &self,
        actions: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyTuple>, bool, bool)> {
        let py = actions.py();
        let (answers, copy) = self.step_and(actions, |episodes| {
            let (answers, mut copy) = (episodes.answers.clone(), Vec::new());
            if answers.buffer.on_host().is_none() || answers.is_in_place() {
                copy.resize(answers.buffer.bytes() / 4, 0);
                answers.queue.read(answers.buffer.bind(), &mut copy)?;
            }
            Ok((answers, copy))
        })?;
        let words = answers.buffer.on_host().filter(|_| copy.is_empty()).unwrap_or(&copy);
        let arrays = FOR_GYMNASIUM
            .into_iter()
            .map(|output| Ok(self.to_numpy(py, output, &answers.get(output)?, words)));
        let (has_ended, all_fit) = (
            flags(&answers.get(Output::Ended)?, words).any(|it| it),
            flags(&answers.get(Output::Fits)?, words).all(|it| it),
        );
        Ok((PyTuple::new(py, arrays.collect::<Result<Vec<_>>>()?)?, has_ended, all_fit))
    }

    fn answers(&self, py: Python) -> PyResult<Answers> {
        self.with(py, |episodes, _| Ok(episodes.answers.clone())).map(|answers| self.shown(answers))
    }

    fn seen(&self, py: Python) -> PyResult<Answers> {
        self.with(py, |episodes, _| Ok(episodes.seen.clone())).map(|answers| self.shown(answers))
    }
}
