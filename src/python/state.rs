//! States as Python's own values, which pickle.

use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

pub fn to_python<'py>(py: Python<'py>, state: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, state)?)
}

pub fn from_python<T: DeserializeOwned>(state: &Bound<PyAny>) -> PyResult<T> {
    let foreign =
        |error| Error::Input(format!("this was pickled by another version of hairpin: {error}"));
    Ok(pythonize::depythonize(state).map_err(foreign)?)
}
