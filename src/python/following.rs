//! Border poses, walls and grids that follow a pipeline.

use std::sync::Mutex;

use pyo3::prelude::*;

use super::pipeline::check_shares_memory;
use super::query::Answers;
use super::tracks::Tracks;
use crate::backend::lock;
use crate::query::{self, GridConfig, WallConfig};

/// Declares the class of a type of `query`. It is made with the arguments, from which `new` is called.
macro_rules! following {
    ($name:ident($($argument:ident: $kind:ty),+) => new($($given:expr),+)) => {
        #[pyclass(frozen, module = "hairpin._native")]
        pub struct $name {
            kept: Mutex<query::$name>,
            tracks: Py<Tracks>,
        }

        #[pymethods]
        impl $name {
            #[new]
            fn new(py: Python, tracks: Py<Tracks>, $($argument: $kind,)+ in_place: bool) -> PyResult<Self> {
                let kept = tracks.get().with(py, |tracks| {
                    let mut kept = query::$name::new(tracks, $($given),+)?;
                    if in_place {
                        check_shares_memory(&tracks.queue, "`in_place`")?;
                        // SAFETY: hairpin writes their arrays only under the pipeline's lock.
                        unsafe { kept.set_in_place()? };
                    }
                    Ok(kept)
                })?;
                Ok(Self { kept: Mutex::new(kept), tracks })
            }

            fn update(&self, py: Python) -> PyResult<Answers> {
                self.tracks.get().with(py, |tracks| {
                    let mut kept = lock(&self.kept);
                    kept.update(tracks).map(|()| kept.answers().clone().into())
                })
            }
        }
    };
}

following!(BorderPoses(rows: usize, spacing: Option<f32>) => new(rows, spacing));
following! {
    Walls(boxes: usize, height: Option<f32>, thickness: Option<f32>)
        => new(WallConfig { boxes, height, thickness })
}
following! {
    Grids(rows: usize, columns: usize, cell_size: Option<f32>)
        => new(GridConfig { rows, columns, cell_size })
}
