//! Racing lines that follow a pipeline.

use std::sync::Mutex;

use pyo3::prelude::*;

use super::pipeline::check_shares_memory;
use super::query::Answers;
use super::tracks::Tracks;
use crate::backend::lock;
use crate::query::{self, LineConfig, LineOptions, SpeedLimits};
use crate::{DeviceTracks, Field, Result};

/// The objective, the margin, and the car's top speed, grip, acceleration and braking.
#[derive(FromPyObject)]
pub struct Line(Option<String>, Option<f32>, Option<f32>, Option<f32>, Option<f32>, Option<f32>);

impl Line {
    pub fn into_options(self) -> Result<LineOptions> {
        let Self(objective, margin, top_speed, grip, acceleration, braking) = self;
        let objective = objective.map(|name| name.parse()).transpose()?;
        Ok(LineOptions { objective, margin, top_speed, grip, acceleration, braking })
    }
}

/// The config that suits the first track with any points.
fn suited(tracks: &DeviceTracks, config: &crate::Config) -> Result<LineConfig> {
    let first = tracks.read(Field::Count)?.iter().position(|&count| count > 0);
    let host = tracks.select(first.as_slice())?.download()?;
    let of_track =
        host.get(0).map(|track| LineConfig::for_track(track, config.road.metres.then_some(1.0)));
    Ok(of_track.unwrap_or(LineConfig::for_half_width(config.road.half_width.low() as f32)))
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct RacingLines {
    lines: Mutex<query::RacingLines>,
    tracks: Py<Tracks>,
}

impl RacingLines {
    /// The lines of the tracks as they are now.
    pub fn current(&self, py: Python) -> PyResult<query::RacingLines> {
        self.tracks.get().with(py, |tracks| {
            let mut lines = lock(&self.lines);
            lines.update(tracks).map(|()| lines.clone())
        })
    }
}

#[pymethods]
impl RacingLines {
    #[new]
    fn new(py: Python, tracks: Py<Tracks>, line: Line, in_place: bool) -> PyResult<Self> {
        let options = line.into_options()?;
        let lines = tracks.get().with_config(py, |tracks, config| {
            let mut lines = query::RacingLines::new(tracks, options.over(suited(tracks, config)?))?;
            if in_place {
                check_shares_memory(&tracks.queue, "`in_place`")?;
                // SAFETY: hairpin writes their arrays only under the pipeline's lock.
                unsafe { lines.set_in_place()? };
            }
            Ok(lines)
        })?;
        Ok(Self { lines: Mutex::new(lines), tracks })
    }

    /// As [`Line`] has it.
    fn config(&self, py: Python) -> PyResult<(&'static str, f32, [f32; 4])> {
        let LineConfig { objective, margin, limits, .. } =
            super::work::work(py, || Ok(lock(&self.lines).config()))?;
        let SpeedLimits { top_speed, grip, acceleration, braking } = limits;
        Ok((objective.name(), margin, [top_speed, grip, acceleration, braking]))
    }

    fn update(&self, py: Python) -> PyResult<Answers> {
        Ok(self.current(py)?.answers().clone().into())
    }
}
