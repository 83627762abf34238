//! A batch of slots that is filled again and again.

use std::sync::{Arc, Mutex};

use bytemuck::pod_collect_to_vec;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::array::Array;
use super::config::{Config, Device, Seeds};
use super::input::Input;
use super::state::{from_python, to_python};
use super::tracks::Tracks;
use super::work::{check_interrupt, interrupted, work_on};
use crate::backend::{Queue, lock};
use crate::{Backend, DeviceArray, Element, Error, Result, Road};

/// Raw centerlines that are drawn between two looks for Ctrl-C.
const CENTERLINES: usize = 256;

/// A pipeline that threads, courses and live views share.
pub struct Shared {
    pub queue: Arc<Queue>,
    pub len: usize,
    pipeline: Mutex<crate::Pipeline>,
}

impl Shared {
    pub fn with<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&mut crate::Pipeline) -> Result<T> + Send,
    ) -> PyResult<T> {
        work_on(py, self.queue.device(), || call(&mut lock(&self.pipeline)))
    }
}

/// Refuses `what` on WGPU, where the tensors that other libraries get are copies.
pub fn check_shares_memory(queue: &Queue, what: &str) -> Result<()> {
    if queue.device().backend() == Backend::Wgpu {
        return Err(Error::Input(format!(
            "{what} needs the cpu or cuda backend: WGPU cannot share its memory"
        )));
    }
    Ok(())
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Pipeline(pub Arc<Shared>);

/// The bytes of a centerline, its left and right widths, its heights and its banking, all `f64`.
type RoadBytes = [PyBackedBytes; 5];

fn to_lines(lines: &[Bound<PyAny>]) -> PyResult<Vec<Vec<[f64; 2]>>> {
    lines.iter().map(|line| Ok(pod_collect_to_vec(line.extract::<&[u8]>()?))).collect()
}

fn to_roads(roads: &[Bound<PyAny>]) -> PyResult<Vec<Road>> {
    let to_road = |[center, left, right, height, bank]: RoadBytes| Road {
        center: pod_collect_to_vec(&center),
        left_width: pod_collect_to_vec(&left),
        right_width: pod_collect_to_vec(&right),
        height: pod_collect_to_vec(&height),
        bank: pod_collect_to_vec(&bank),
    };
    roads.iter().map(|road| road.extract().map(to_road)).collect()
}

impl Pipeline {
    fn build(
        py: Python,
        device: &Device,
        build: impl FnOnce(&crate::Device) -> Result<crate::Pipeline> + Send,
    ) -> PyResult<Self> {
        let mut pipeline = work_on(py, &device.0, || build(&device.0))?;
        pipeline.set_interrupt(Some(Arc::new(interrupted)));
        let (queue, len) = (pipeline.resident().queue.clone(), pipeline.len());
        Ok(Self(Arc::new(Shared { queue, len, pipeline: Mutex::new(pipeline) })))
    }

    fn mask(&self, mask: &Bound<PyAny>) -> PyResult<Input> {
        Ok(Input::mask(mask, &self.0.queue)?.for_each_track(self.0.len)?)
    }
}

#[pymethods]
impl Pipeline {
    #[new]
    fn new(
        py: Python,
        config: &Config,
        per_track: Vec<(String, Vec<u8>)>,
        total: usize,
        worker: [usize; 2],
        device: &Device,
    ) -> PyResult<Self> {
        let columns = per_track.into_iter().map(|(key, values)| (key, pod_collect_to_vec(&values)));
        let columns = Vec::from_iter(columns);
        Self::build(py, device, |on| {
            crate::Pipeline::for_worker(&config.0, &columns, total, worker, on)
        })
    }

    #[staticmethod]
    fn from_centerlines(
        py: Python,
        config: &Config,
        lines: Vec<Bound<PyAny>>,
        device: &Device,
    ) -> PyResult<Self> {
        let lines = to_lines(&lines)?;
        Self::build(py, device, |on| crate::Pipeline::from_centerlines(&config.0, &lines, on))
    }

    #[staticmethod]
    fn from_roads(
        py: Python,
        config: &Config,
        roads: Vec<Bound<PyAny>>,
        device: &Device,
    ) -> PyResult<Self> {
        let roads = to_roads(&roads)?;
        Self::build(py, device, |on| crate::Pipeline::from_roads(&config.0, &roads, on))
    }

    #[staticmethod]
    fn from_tracks(py: Python, tracks: &Tracks, device: &Device) -> PyResult<Self> {
        let tracks = tracks.with(py, crate::DeviceTracks::download)?;
        Self::build(py, device, |on| crate::Pipeline::from_tracks(&tracks, on))
    }

    fn config(&self, py: Python) -> PyResult<Config> {
        self.0.with(py, |pipeline| Ok(Config(pipeline.config().clone())))
    }

    fn __len__(&self) -> usize {
        self.0.len
    }

    #[getter]
    fn capacity(&self, py: Python) -> PyResult<usize> {
        self.0.with(py, |pipeline| Ok(pipeline.capacity()))
    }

    #[staticmethod]
    fn from_roads_of(
        py: Python,
        config: &Config,
        tracks: &Tracks,
        device: &Device,
    ) -> PyResult<Self> {
        let tracks = tracks.with(py, crate::DeviceTracks::download)?;
        Self::build(py, device, |on| crate::Pipeline::from_roads_of(&config.0, &tracks, on))
    }

    /// Its state, and whether it is in place.
    fn save_state<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, bool)> {
        let (state, in_place) = self
            .0
            .with(py, |it| Ok((it.save_state()?, it.resident().is_in_place() && !it.is_empty())))?;
        Ok((to_python(py, &state)?, in_place))
    }

    #[staticmethod]
    fn restore(state: &Bound<PyAny>, device: &Device) -> PyResult<Self> {
        let saved = from_python(state)?;
        Self::build(state.py(), device, |on| crate::Pipeline::restore(&saved, on))
    }

    /// With neither seeds nor tracks, it clears the pool.
    fn set_pool(&self, py: Python, seeds: Option<&Seeds>, tracks: Option<&Tracks>) -> PyResult<()> {
        let tracks =
            tracks.map(|tracks| tracks.with(py, crate::DeviceTracks::download)).transpose()?;
        self.0.with(py, |pipeline| match (seeds, &tracks) {
            (Some(seeds), _) => pipeline.set_seed_pool(&seeds.0),
            (_, Some(tracks)) => pipeline.set_track_pool(tracks),
            _ => pipeline.clear_pool(),
        })
    }

    fn set_pool_weights(&self, py: Python, weights: &[u8]) -> PyResult<()> {
        self.0.with(py, |pipeline| pipeline.set_pool_weights(&pod_collect_to_vec(weights)))
    }

    fn restart(&self, py: Python, slots: Vec<usize>, seeds: &Seeds) -> PyResult<()> {
        self.0.with(py, |pipeline| pipeline.restart(&slots, &seeds.0))
    }

    fn tracks(&self, py: Python) -> PyResult<Tracks> {
        self.0.with(py, |pipeline| {
            Ok(Tracks::snapshot(pipeline.resident().snapshot()?, pipeline.config()))
        })
    }

    /// Its tracks as they are at each call.
    fn current(&self) -> Tracks {
        Tracks::live(self.0.clone())
    }

    fn live(&self, py: Python) -> PyResult<Tracks> {
        check_shares_memory(&self.0.queue, "a live view")?;
        self.0.with(py, |pipeline| {
            if pipeline.resident().parts.len() > 1 {
                return Err(Error::Input("a live view needs a batch that fits one buffer".into()));
            }
            // SAFETY: hairpin reads it only under the pipeline's lock.
            unsafe { pipeline.set_in_place() }
        })?;
        Ok(Tracks::live(self.0.clone()))
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |pipeline| pipeline.wait())
    }

    fn set_config(&self, py: Python, config: &Config) -> PyResult<()> {
        self.0.with(py, |pipeline| pipeline.set_config(&config.0))
    }

    fn set_per_track(&self, py: Python, key: &str, values: Option<&[u8]>) -> PyResult<()> {
        let values = values.map(pod_collect_to_vec::<_, f32>);
        self.0.with(py, |pipeline| pipeline.set_per_track(key, values.as_deref()))
    }

    fn generate(&self, py: Python, seeds: &Seeds) -> PyResult<()> {
        self.0.with(py, |pipeline| pipeline.generate(&seeds.0))
    }

    fn regenerate(&self, py: Python, slots: Vec<usize>, seeds: Option<&Seeds>) -> PyResult<()> {
        self.0.with(py, |pipeline| match seeds {
            Some(seeds) => pipeline.regenerate_with(&slots, &seeds.0),
            None => pipeline.regenerate(&slots),
        })
    }

    fn regenerate_masked(&self, mask: &Bound<PyAny>) -> PyResult<()> {
        let (py, mask) = (mask.py(), self.mask(mask)?);
        self.0.with(py, |pipeline| pipeline.regenerate_masked(&mask.on(&self.0.queue)?))
    }

    fn set_centerline_array(
        &self,
        lines: &Bound<PyAny>,
        mask: Option<&Bound<PyAny>>,
    ) -> PyResult<()> {
        let (py, queue) = (lines.py(), &self.0.queue);
        let (lines, mask) =
            (Input::floats("lines", lines, queue)?, mask.map(|mask| self.mask(mask)).transpose()?);
        self.0.with(py, |pipeline| {
            let mask = mask.as_ref().map(|mask| mask.on(queue)).transpose()?;
            pipeline.set_centerline_array(&lines.on(queue)?, mask.as_ref().map(Into::into))
        })
    }

    fn set_centerlines(
        &self,
        py: Python,
        slots: Vec<usize>,
        lines: Vec<Bound<PyAny>>,
    ) -> PyResult<()> {
        let lines = to_lines(&lines)?;
        self.0.with(py, |pipeline| pipeline.set_centerlines(&slots, &lines))
    }

    fn set_roads(&self, py: Python, slots: Vec<usize>, roads: Vec<Bound<PyAny>>) -> PyResult<()> {
        let roads = to_roads(&roads)?;
        self.0.with(py, |pipeline| pipeline.set_roads(&slots, &roads))
    }
}

#[pyfunction]
pub fn centerlines(py: Python, config: &Config, seeds: &Seeds, device: &Device) -> PyResult<Array> {
    work_on(py, &device.0, || {
        let (len, points) = (seeds.0.len(), config.0.shape.num_points as usize);
        let (parts, mut floats) = (len.div_ceil(CENTERLINES), Vec::<f32>::new());
        let refused =
            Error::OutOfMemory { device: "the host".into(), bytes: 8 * (len * points) as u64 };
        floats.try_reserve(2 * len * points).map_err(|_| refused)?;
        for part in 0..parts {
            check_interrupt()?;
            let lines = crate::centerlines(&config.0, &seeds.0.shard(part, parts)?, &device.0)?;
            floats.extend(lines.iter().flat_map(|line| line.as_flattened()));
        }
        let (words, shape) = (bytemuck::cast_slice(&floats), vec![len, points, 2]);
        DeviceArray::upload(&Queue::new(&device.0)?, words, shape, Element::F32).map(Array::from)
    })
}
