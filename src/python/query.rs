//! Questions about poses, and their answers.

use std::sync::Arc;

use bytemuck::pod_collect_to_vec;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;

use super::array::Array;
use super::input::Input;
use super::line::RacingLines;
use super::tracks::Tracks;
use crate::backend::Queue;
use crate::query::{self, Body, Discs, Lidar, Output, SpeedLimits};
use crate::{DeviceArray, Element, Result};

/// Whether to localize, the body, the distances ahead, the lidar's angles and range, the discs with
/// their radius, whether to give road coordinates, the racing lines, and whether to give the ground.
type Asked<'a, 'py> = (
    bool,
    Option<[f32; 2]>,
    Option<&'a [u8]>,
    Option<(&'a [u8], f32)>,
    Option<(Bound<'py, PyAny>, Option<f32>)>,
    bool,
    Option<PyRef<'py, RacingLines>>,
    bool,
);

/// Questions whose discs are not on the device yet.
pub struct Questions {
    plain: query::Questions,
    discs: Option<(Input, Option<f32>)>,
}

impl Questions {
    pub fn new(asked: &Bound<PyAny>, queue: &Arc<Queue>) -> PyResult<Self> {
        let (localize, body, look_ahead, lidar, discs, road_coordinates, line, ground): Asked =
            asked.extract()?;
        let plain = query::Questions {
            localize,
            body: body.map(|[length, width]| Body { length, width }),
            discs: None,
            road_coordinates,
            ground,
            line: line.map(|line| line.current(asked.py())).transpose()?,
            look_ahead: look_ahead.map(pod_collect_to_vec),
            lidar: lidar
                .map(|(angles, max_range)| Lidar { angles: pod_collect_to_vec(angles), max_range }),
        };
        let discs = discs.map(|(centers, radius)| {
            Input::floats("discs", &centers, queue).map(|centers| (centers, radius))
        });
        Ok(Self { plain, discs: discs.transpose()? })
    }

    /// With `copy`, the discs stay as they are now.
    pub fn on(&self, queue: &Arc<Queue>, copy: bool) -> Result<query::Questions> {
        let place = |(centers, radius): &(Input, _)| -> Result<_> {
            let centers = centers.on(queue)?;
            Ok(Discs {
                centers: if copy { centers.duplicate()? } else { centers },
                radius: *radius,
            })
        };
        Ok(query::Questions {
            discs: self.discs.as_ref().map(place).transpose()?,
            ..self.plain.clone()
        })
    }
}

#[derive(FromPyObject)]
pub enum Spawn {
    Grid { gap: f32 },
    Anywhere { seed: u32, aside: f32, turned: f32 },
}

impl From<Spawn> for query::Spawn {
    fn from(spawn: Spawn) -> Self {
        match spawn {
            Spawn::Grid { gap } => Self::Grid { gap },
            Spawn::Anywhere { seed, aside, turned } => Self::Anywhere { seed, aside, turned },
        }
    }
}

#[derive(FromPyObject)]
pub struct Limits {
    top_speed: f32,
    grip: f32,
    acceleration: f32,
    braking: f32,
}

impl From<Limits> for SpeedLimits {
    fn from(Limits { top_speed, grip, acceleration, braking }: Limits) -> Self {
        Self { top_speed, grip, acceleration, braking }
    }
}

/// Shows a query's `array`, `[tracks, agents, …]`, with any axes `lead` in place of those two.
pub fn with_lead(mut array: DeviceArray, lead: Option<&[usize]>) -> Array {
    if let Some(lead) = lead {
        array.shape.splice(..2, lead.iter().copied());
    }
    // Its unsigned numbers are all counts, which users want signed.
    if array.element == Element::U32 {
        array.element = Element::I32;
    }
    array.into()
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Answers {
    pub answers: query::Answers,
    /// See [`with_lead`].
    pub lead: Option<Vec<usize>>,
}

impl From<query::Answers> for Answers {
    fn from(answers: query::Answers) -> Self {
        Self { answers, lead: None }
    }
}

#[pymethods]
impl Answers {
    fn names(&self) -> Vec<&'static str> {
        self.answers.iter().map(|(output, _)| output.name()).collect()
    }

    fn array(&self, name: &str) -> PyResult<Array> {
        let output = Output::ALL.iter().find(|output| output.name() == name);
        let Some(array) = output.and_then(|&output| self.answers.get(output).ok()) else {
            let names = self.names().join(", ");
            return Err(PyAttributeError::new_err(format!(
                "`{name}` was not asked for: there are {names}"
            )));
        };
        Ok(with_lead(array, self.lead.as_deref()))
    }
}

#[pyfunction]
pub fn ask(
    tracks: &Tracks,
    poses: &Bound<PyAny>,
    asked: &Bound<PyAny>,
    hints: Option<&Bound<PyAny>>,
) -> PyResult<Answers> {
    let queue = &tracks.queue;
    let (questions, poses) = (Questions::new(asked, queue)?, Input::floats("poses", poses, queue)?);
    let hints = hints.map(|hints| Input::floats("hints", hints, queue)).transpose()?;
    tracks.with(asked.py(), |tracks| {
        let hints = hints.as_ref().map(|hints| hints.on(queue)).transpose()?;
        tracks
            .ask(&poses.on(queue)?, &questions.on(queue, false)?, hints.as_ref())
            .map(Answers::from)
    })
}

#[pyfunction]
pub fn spawn(py: Python, tracks: &Tracks, agents: Option<usize>, spawn: Spawn) -> PyResult<Array> {
    tracks.with(py, |tracks| {
        let (poses, alone) = (tracks.spawn(agents.unwrap_or(1), spawn.into())?, [tracks.len()]);
        Ok(with_lead(poses, agents.is_none().then_some(&alone)))
    })
}

#[pyfunction]
pub fn border_poses(
    py: Python,
    tracks: &Tracks,
    rows: usize,
    spacing: Option<f32>,
) -> PyResult<Answers> {
    tracks.with(py, |tracks| tracks.border_poses(rows, spacing).map(Answers::from))
}

#[pyfunction]
pub fn from_road_coordinates(tracks: &Tracks, coordinates: &Bound<PyAny>) -> PyResult<Array> {
    let (py, queue) = (coordinates.py(), &tracks.queue);
    let coordinates = Input::floats("coordinates", coordinates, queue)?;
    tracks.with(py, |tracks| tracks.from_road_coordinates(&coordinates.on(queue)?).map(Array::from))
}

#[pyfunction]
pub fn speed_profile(py: Python, tracks: &Tracks, limits: Limits) -> PyResult<Array> {
    tracks.with(py, |tracks| tracks.speed_profile(limits.into()).map(Array::from))
}

#[pyfunction]
pub fn fan(rays: u16, field_of_view: f32) -> Vec<f32> {
    Lidar::fan(rays.into(), field_of_view, 0.0).angles
}
