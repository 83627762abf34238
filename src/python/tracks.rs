//! A batch of tracks on a device: a snapshot, or a live view of a pipeline.

use std::sync::Arc;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::array::Array;
use super::config::{Config, Device};
use super::pipeline::Shared;
use super::state::{from_python, to_python};
use super::work::{interrupted, work, work_on};
use crate::backend::Queue;
use crate::io::join::join;
use crate::io::rejudge::rejudged;
use crate::io::state::TracksState;
use crate::io::{Sheet, findings};
use crate::{DeviceArray, DeviceTracks, Field, Gate, Result, Track};

/// Each stored array's name, its type and shape in words, its description, and the array that counts any
/// rows that it has.
pub fn fields() -> Vec<(&'static str, String, &'static str, Option<&'static str>)> {
    let describe = |field: &Field| {
        (field.name(), field.type_and_shape(), field.about(), field.counted_by().map(Field::name))
    };
    Field::ALL.iter().map(describe).collect()
}

enum Source {
    Snapshot(DeviceTracks, Arc<crate::Config>),
    Live(Arc<Shared>),
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Tracks {
    source: Source,
    len: usize,
    pub queue: Arc<Queue>,
}

impl Tracks {
    pub fn snapshot(tracks: DeviceTracks, config: &crate::Config) -> Self {
        let (len, queue) = (tracks.len(), tracks.queue.clone());
        Self { len, queue, source: Source::Snapshot(tracks, config.clone().into()) }
    }

    pub fn live(shared: Arc<Shared>) -> Self {
        Self { len: shared.len, queue: shared.queue.clone(), source: Source::Live(shared) }
    }

    /// A batch of the host's, on `device`.
    pub fn upload(
        py: Python,
        host: &crate::Tracks,
        config: &crate::Config,
        device: &Device,
    ) -> PyResult<Self> {
        let tracks =
            work_on(py, &device.0, || device.0.or_next(|on| DeviceTracks::from_host(host, on)))?;
        tracks.queue.set_interrupt(Some(Arc::new(interrupted)));
        Ok(Self::snapshot(tracks, config))
    }

    /// Works on the tracks as they are now.
    pub fn with<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&DeviceTracks) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.with_config(py, |tracks, _| call(tracks))
    }

    pub fn with_config<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&DeviceTracks, &crate::Config) -> Result<T> + Send,
    ) -> PyResult<T> {
        match &self.source {
            Source::Snapshot(tracks, config) => {
                work_on(py, tracks.device(), || call(tracks, config))
            }
            Source::Live(shared) => {
                shared.with(py, |pipeline| call(pipeline.resident(), pipeline.config()))
            }
        }
    }

    fn sheet<T: Send>(&self, py: Python, write: fn(&Sheet) -> Result<T>) -> PyResult<T> {
        self.with(py, |tracks| {
            Sheet::check_count(tracks.len())?;
            write(&Sheet::new(tracks.download()?.iter())?)
        })
    }
}

#[pymethods]
impl Tracks {
    fn __len__(&self) -> usize {
        self.len
    }

    #[getter]
    fn capacity(&self, py: Python) -> PyResult<usize> {
        self.with(py, |tracks| Ok(tracks.capacity()))
    }

    fn config(&self, py: Python) -> PyResult<Config> {
        self.with_config(py, |_, config| Ok(Config(config.clone())))
    }

    #[getter]
    fn device(&self) -> Device {
        Device(self.queue.device().clone())
    }

    fn array(&self, py: Python, name: &str) -> PyResult<Array> {
        let field = Field::ALL.iter().find(|field| field.name() == name);
        let array = self.with(py, |tracks| {
            let source = field.copied().unwrap_or(Field::Center);
            if !tracks.layout.has(source) {
                return Ok(Err(tracks.lacks(source, name)));
            }
            Ok(Ok(match (field, name) {
                (Some(&field), _) => {
                    DeviceArray { element: field.exported_element(), ..tracks.field(field)? }
                }
                (None, "tangent") => tracks.tangents()?,
                _ => tracks.normals()?,
            }))
        })?;
        array.map(Array::from).map_err(PyAttributeError::new_err)
    }

    /// Courses of rows of a position and an orientation, as `f32`.
    #[staticmethod]
    fn from_gates(
        py: Python,
        config: &Config,
        courses: Vec<PyBackedBytes>,
        device: &Device,
    ) -> PyResult<Self> {
        let gate =
            |[x, y, z, orientation @ ..]: [f32; 7]| Gate { position: [x, y, z], orientation };
        let gates = |bytes: &PyBackedBytes| {
            Vec::from_iter(bytemuck::pod_collect_to_vec(bytes).into_iter().map(gate))
        };
        let courses = Vec::from_iter(courses.iter().map(gates));
        let tracks = work(py, || crate::Tracks::from_gates(&config.0, &courses))?;
        Self::upload(py, &tracks, &config.0, device)
    }

    fn select(&self, py: Python, indices: Vec<usize>) -> PyResult<Self> {
        self.with_config(py, |tracks, config| Ok(Self::snapshot(tracks.select(&indices)?, config)))
    }

    fn to(&self, py: Python, device: &Device) -> PyResult<Self> {
        let (host, config) =
            self.with_config(py, |tracks, config| Ok((tracks.download()?, config.clone())))?;
        Self::upload(py, &host, &config, device)
    }

    fn road(&self, py: Python, index: usize) -> PyResult<[Vec<u8>; 5]> {
        let road = self.with(py, |tracks| {
            Ok(tracks.download()?.get(index).map(Track::to_road).unwrap_or_default())
        })?;
        let parts = [
            road.center.as_flattened(),
            &road.left_width,
            &road.right_width,
            &road.height,
            &road.bank,
        ];
        Ok(parts.map(|numbers| bytemuck::cast_slice(numbers).to_vec()))
    }

    fn findings(&self, py: Python, index: usize) -> PyResult<Vec<String>> {
        self.with(py, |tracks| Ok(tracks.download()?.get(index).map(findings).unwrap_or_default()))
    }

    fn to_svg(&self, py: Python) -> PyResult<String> {
        self.sheet(py, |sheet| Ok(sheet.to_svg()))
    }

    fn to_png(&self, py: Python) -> PyResult<Vec<u8>> {
        self.sheet(py, Sheet::to_png)
    }

    /// The number of invalid tracks, and the explanation if there are any.
    fn tally(&self, py: Python) -> PyResult<(usize, String)> {
        self.with(py, |tracks| {
            if tracks.read(Field::Defects)?.iter().all(|&defects| defects == 0) {
                return Ok(Default::default());
            }
            let tally = tracks.download()?.tally();
            Ok((tally.invalid(), tally.to_string()))
        })
    }

    fn has_one_config(&self, py: Python) -> PyResult<bool> {
        self.with(py, |tracks| Ok(tracks.configs.is_uniform()))
    }

    fn configs(&self, py: Python, indices: Vec<usize>) -> PyResult<Vec<Config>> {
        let own = |track: Track| Config(Arc::unwrap_or_clone(track.config()));
        self.with(py, |tracks| Ok(tracks.select(&indices)?.download()?.iter().map(own).collect()))
    }

    /// The tracks of `parts`, end to end, on the first one's device.
    #[staticmethod]
    fn join(py: Python, parts: Vec<PyRef<Self>>, config: &Config) -> PyResult<Self> {
        let device = parts.first().map_or(Device(crate::Device::cpu()), |first| first.device());
        let parts = parts
            .iter()
            .map(|part| part.with(py, DeviceTracks::download))
            .collect::<PyResult<Vec<_>>>()?;
        Self::upload(py, &work(py, || join(&parts, |_| 1.0))?, &config.0, &device)
    }

    /// Its words come apart from the rest, so that `restore` can read them where they are.
    fn save_state<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyBytes>)> {
        let mut state = self
            .with_config(py, |tracks, config| Ok(TracksState::of(&tracks.download()?, config)))?;
        let words = PyBytes::new(py, &std::mem::take(&mut state.words));
        Ok((to_python(py, &state)?, words))
    }

    #[staticmethod]
    fn restore(
        state: &Bound<PyAny>,
        words: &[u8],
        config: &Config,
        device: &Device,
    ) -> PyResult<Self> {
        let (py, state) = (state.py(), from_python::<TracksState>(state)?);
        Self::upload(
            py,
            &work(py, || rejudged(state.tracks_of(words, &config.0)?))?,
            &config.0,
            device,
        )
    }
}
