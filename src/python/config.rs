//! What fixes a batch: its config, its seeds and its device.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::work::work;
use crate::Error;

#[pyclass(frozen, module = "hairpin._native")]
pub struct Config(pub crate::Config);

#[pymethods]
impl Config {
    #[new]
    fn new(base: Option<&Self>, keys: &Bound<PyDict>) -> PyResult<Self> {
        let mut table = toml::Table::new();
        for (key, value) in keys {
            let key: String = key.extract()?;
            let Ok(value) = pythonize::depythonize(&value) else {
                return Err(Error::setting(&key, format!("cannot be {}", value.repr()?)).into());
            };
            table.insert(key, value);
        }
        let mut config = base.map_or_else(Default::default, |base| base.0.clone());
        config.update(&table)?.check()?;
        Ok(Self(config))
    }

    #[staticmethod]
    fn from_toml(text: &str) -> PyResult<Self> {
        Ok(Self(crate::Config::from_toml(text)?))
    }

    fn to_toml(&self) -> String {
        self.0.to_commented_toml()
    }

    /// Each key's name and value.
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, &Vec::from_iter(self.0.values()))?)
    }

    /// The keys that can vary by track.
    fn varying(&self) -> Vec<&'static str> {
        self.0.keys().into_iter().filter(|key| key.varies).map(|key| key.name).collect()
    }

    fn idle_keys(&self) -> Vec<&'static str> {
        self.0.idle_keys()
    }
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Seeds(pub crate::Seeds);

#[pymethods]
impl Seeds {
    #[staticmethod]
    fn run(seed: u64, count: usize) -> Self {
        Self(crate::Seeds::run(seed, count))
    }

    #[staticmethod]
    fn counting_from(first: u32, count: usize) -> Self {
        Self(crate::Seeds::counting_from(first, count))
    }

    #[staticmethod]
    fn listed(words: &[u8]) -> Self {
        Self(bytemuck::pod_collect_to_vec::<_, u32>(words).into())
    }

    #[staticmethod]
    fn of_runs(runs: Vec<u64>, places: Vec<usize>) -> Self {
        Self(crate::Seeds::of_runs(runs.into_iter().zip(places)))
    }

    fn shard(&self, rank: usize, workers: usize) -> PyResult<Self> {
        Ok(Self(self.0.shard(rank, workers)?))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(u32::to_ne_bytes).collect()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Device(pub crate::Device);

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, backend: &str, ordinal: usize) -> PyResult<Self> {
        work(py, || crate::Device::open(backend.parse()?, ordinal)).map(Self)
    }

    #[getter]
    fn backend(&self) -> &'static str {
        self.0.backend().name()
    }

    #[getter]
    fn ordinal(&self) -> usize {
        self.0.ordinal()
    }
}

#[pyfunction]
pub fn devices(py: Python, backend: &str) -> PyResult<Vec<String>> {
    work(py, || crate::Device::list(backend.parse()?))
}

#[pyfunction]
pub fn look_for_nvrtc_in(folders: Vec<std::path::PathBuf>) {
    crate::backend::cuda::add_folders(folders);
}
