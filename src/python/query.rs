//! Questions about poses, and their answers.

use std::sync::Arc;

use bytemuck::pod_collect_to_vec;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::array::Array;
use super::input::Input;
use super::line::RacingLines;
use super::tracks::Tracks;
use crate::backend::Queue;
use crate::query::{self, Body, Discs, Lidar, Output};
use crate::{DeviceArray, Element, Result};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Asked<'py> {
    localize: bool,
    body: Option<[f32; 2]>,
    look_ahead: Option<PyBackedBytes>,
    /// Its angles, its range, its offset and whether it sees discs.
    lidar: Option<(PyBackedBytes, f32, [f32; 2], bool)>,
    discs: Option<(Bound<'py, PyAny>, Option<f32>)>,
    road_coordinates: bool,
    line: Option<PyRef<'py, RacingLines>>,
    ground: bool,
    rivals: Option<usize>,
    obstacles: Option<Obstacles>,
    cones: Option<Cones>,
    camera: Option<Camera>,
}

/// Declares how a dataclass with the fields of a type of `query` is read.
macro_rules! mirrors {
    ($($name:ident { $($field:ident: $kind:ty),+ })+) => {$(
        #[derive(FromPyObject)]
        pub struct $name {
            $($field: $kind,)+
        }

        impl From<$name> for query::$name {
            fn from($name { $($field),+ }: $name) -> Self {
                Self { $($field),+ }
            }
        }
    )+};
}

mirrors! {
    Obstacles { count: usize, radius: [f32; 2], gap: f32, seed: u32 }
    Cones { spacing: f32, nearest: usize, max_range: f32, field_of_view: f32 }
    Camera { width: usize, height: usize, view: Option<f32>, ahead: f32 }
    SpeedLimits { top_speed: f32, grip: f32, acceleration: f32, braking: f32 }
}

/// Questions whose discs are not on the device yet.
pub struct Questions {
    plain: query::Questions,
    discs: Option<(Input, Option<f32>)>,
}

impl Questions {
    pub fn new(given: &Bound<PyAny>, queue: &Arc<Queue>) -> PyResult<Self> {
        let asked: Asked = given.extract()?;
        let lidar = asked.lidar.as_ref();
        let plain = query::Questions {
            localize: asked.localize,
            body: asked.body.map(|[length, width]| Body { length, width }),
            discs: None,
            road_coordinates: asked.road_coordinates,
            ground: asked.ground,
            line: asked.line.map(|line| line.current(given.py())).transpose()?,
            look_ahead: asked.look_ahead.as_deref().map(pod_collect_to_vec),
            lidar: lidar
                .map(|lidar| Lidar { angles: pod_collect_to_vec(&lidar.0), max_range: lidar.1 }),
            lidar_offset: lidar.map_or([0.0; 2], |lidar| lidar.2),
            lidar_sees_discs: lidar.is_some_and(|lidar| lidar.3),
            rivals: asked.rivals,
            obstacles: asked.obstacles.map(Into::into),
            cones: asked.cones.map(Into::into),
            camera: asked.camera.map(Into::into),
        };
        let discs = asked.discs.map(|(centers, radius)| {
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

/// Shows a query's `array`, `[tracks, agents, …]`, with any axes `lead` in place of those two.
pub fn with_lead(mut array: DeviceArray, lead: Option<&[usize]>) -> Array {
    if let Some(lead) = lead {
        array.shape.splice(..2, lead.iter().copied());
    }
    array.into()
}

/// Unsigned numbers other than seeds are counts, which users want signed.
pub fn exported_element(output: Output) -> Element {
    match output.element() {
        Element::U32 if !matches!(output, Output::TrackSeed | Output::FinalTrackSeed) => {
            Element::I32
        }
        element => element,
    }
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Answers {
    pub answers: query::Answers,
    /// See [`with_lead`].
    pub lead: Option<Vec<usize>>,
}

impl Answers {
    /// A course's answers, with the axes of the `poses`.
    pub fn about(poses: &Input, answers: query::Answers) -> Self {
        Self { answers, lead: poses.shape().split_last().map(|(_, lead)| lead.to_vec()) }
    }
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
        let Some((array, &output)) = output.and_then(|&it| self.answers.get(it).ok()).zip(output)
        else {
            let names = self.names().join(", ");
            return Err(PyAttributeError::new_err(format!(
                "`{name}` was not asked for: there are {names}"
            )));
        };
        Ok(with_lead(
            DeviceArray { element: exported_element(output), ..array },
            self.lead.as_deref(),
        ))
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
pub fn speed_profile(py: Python, tracks: &Tracks, limits: SpeedLimits) -> PyResult<Array> {
    tracks.with(py, |tracks| tracks.speed_profile(limits.into()).map(Array::from))
}

#[pyfunction]
pub fn obstacles(py: Python, tracks: &Tracks, obstacles: Obstacles) -> PyResult<Array> {
    tracks.with(py, |tracks| tracks.obstacles(obstacles.into()).map(Array::from))
}

#[pyfunction]
pub fn fan(rays: u16, field_of_view: f32) -> Vec<f32> {
    Lidar::fan(rays.into(), field_of_view, 0.0).angles
}
