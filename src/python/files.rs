//! Reading and writing files.

use std::path::PathBuf;

use pyo3::prelude::*;

use super::config::{Config, Device};
use super::line::Line;
use super::tracks::Tracks;
use super::work::{check_interrupt, work};
use crate::io::{self, LoadOptions, Precision, SaveOptions, Writer};

/// Tracks that are written between two looks for Ctrl-C: a file each, or rows of one file.
const FILES: usize = 16;
const ROWS: usize = 1024;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    format: Option<String>,
    width: Option<f64>,
    keep_invalid: bool,
    f16: bool,
    resolution: Option<f64>,
    cone_spacing: Option<f64>,
    wall_height: Option<f64>,
    tile: bool,
    line: Line,
}

/// How many tracks were written, which were skipped, how many older ones remain, the explanation if
/// writing spoiled any, and the warning if it left out their heights.
type Report = (usize, Vec<usize>, usize, Option<String>, Option<&'static str>);

#[pyfunction]
pub fn save(py: Python, tracks: &Tracks, path: PathBuf, options: Options) -> PyResult<Report> {
    let Options {
        format,
        width,
        keep_invalid,
        f16,
        resolution,
        cone_spacing,
        wall_height,
        tile,
        line,
    } = options;
    let format = format.map(|name| name.parse()).transpose()?;
    let precision = if f16 { Precision::F16 } else { Precision::F32 };
    let options = SaveOptions {
        format,
        width,
        keep_invalid,
        precision,
        resolution,
        cone_spacing,
        wall_height,
        tile,
        line: line.into_options()?,
    };
    let part = if options.format_for(&path)?.is_for_simulators() { FILES } else { ROWS };
    let (saved, invalid) = tracks.with_config(py, |tracks, config| {
        let mut writer = Writer::create(&path, config, tracks.len(), tracks.capacity(), &options)?;
        let host = tracks.download()?;
        for places in Vec::from_iter(0..host.len()).chunks(part) {
            writer.push(&host.select(places)?)?;
            check_interrupt()?;
        }
        Ok((writer.finish()?, host.len() - host.valid_count()))
    })?;
    let spoiled = (saved.tally.invalid() > invalid).then(|| saved.tally.to_string());
    Ok((
        saved.written,
        saved.skipped,
        saved.older,
        spoiled,
        saved.flattened.then_some(io::Saved::FLATTENED),
    ))
}

/// The width, the scale, whether to relax and to flatten, and the one track to take.
type Reading = (Option<f64>, Option<f64>, bool, bool, Option<usize>);

/// Returns the tracks, and each adjustment with its track's place.
#[pyfunction]
pub fn load(
    py: Python,
    paths: Vec<PathBuf>,
    reading: Reading,
    config: &Config,
    device: &Device,
) -> PyResult<(Tracks, Vec<(usize, String)>)> {
    let (width, scale, relax, flat, track) = reading;
    let options = LoadOptions { width, scale, relax, flat, track, config: config.0.clone() };
    let loaded = work(py, || io::load_all(&paths, &options))?;
    let adjustments = loaded.adjustments.iter().map(|(track, what)| (*track, what.to_string()));
    Ok((Tracks::upload(py, &loaded.tracks, &loaded.config, device)?, adjustments.collect()))
}
