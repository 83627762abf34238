//! Telling what kind of file a path names, and handing it to its reader.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::atomic::at;
use super::fault::Fault;
use super::import::Outline;
use super::import::formats::json::{self as other_json, JsonKind};
use super::import::formats::{deepracer, xml, yaml};
use super::stored::MAX_BATCH_BYTES;
use super::{Format, csv, json, lsy, npz};
use crate::{Config, Result, Tracks};

const MAX_JSON_BYTES: u64 = 512 << 20;
/// For a table, GeoJSON, MPCC's JSON, GPX or `.npy`.
const MAX_IMPORT_BYTES: u64 = 16 << 20;
/// For YAML and TOML.
const MAX_YAML_BYTES: u64 = 4 << 20;
pub const MAX_IMAGE_BYTES: u64 = 256 << 20;

/// What one file holds.
pub enum Contents {
    /// hairpin's own tracks.
    Batch(Tracks, Box<Config>),
    /// Anyone else's, before any `scale`.
    Outlines(Vec<Outline>),
    /// One gate course, which has no line yet.
    Gates(Box<lsy::GateFile>),
}

/// Adds the files that it reads to `files`. Where it reads `only` the track at that place, it makes the place 0.
pub fn read(
    path: &Path,
    scale: Option<f64>,
    only: &mut Option<usize>,
    files: &mut Vec<PathBuf>,
) -> Result<Contents> {
    let file = File::open(path).map_err(at(path))?;
    files.push(path.to_owned());
    read_file(file, path, scale, only, files).map_err(|fault| fault.in_file(path))
}

fn read_file(
    file: File,
    path: &Path,
    scale: Option<f64>,
    only: &mut Option<usize>,
    files: &mut Vec<PathBuf>,
) -> Result<Contents, Fault> {
    let one = |outline| Contents::Outlines(vec![outline]);
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        _ if path.is_dir() => Err(Fault::new("this is a folder: name the files in it")),
        "npz" => check_size(&file, MAX_BATCH_BYTES).and_then(|()| npz::read(file, only)).map(batch),
        "json" => with_text(file, MAX_JSON_BYTES, read_json),
        "geojson" => with_text(file, MAX_IMPORT_BYTES, read_json),
        "npy" => deepracer::read(&bytes_of(file, MAX_IMPORT_BYTES)?).map(one),
        "gpx" | "xml" => with_text(file, MAX_IMPORT_BYTES, xml::read).map(Contents::Outlines),
        "yaml" | "yml" => {
            let (outline, image) = with_text(file, MAX_YAML_BYTES, |text| {
                yaml::read(text, path, scale.unwrap_or(1.0))
            })?;
            files.extend(image);
            Ok(one(outline))
        }
        "toml" => with_text(file, MAX_YAML_BYTES, lsy::read).map(|it| Contents::Gates(it.into())),
        "png" | "pgm" | "bmp" => Err(Fault::new(
            "this is an image, which has no scale: for an occupancy map, name its .yaml file",
        )),
        _ => match Format::of_path(path) {
            Some(format) if format != Format::Tumftm => Err(Fault::write_only(format)),
            _ => with_text(file, MAX_IMPORT_BYTES, |text| {
                let start = text.trim_start();
                if start.starts_with("<?xml")
                    || (start.starts_with('<') && text.trim_end().ends_with('>'))
                {
                    xml::read(text).map(Contents::Outlines)
                } else if start.starts_with('{') && text.trim_end().ends_with('}') {
                    read_json(text)
                } else {
                    csv::read(text, scale).map(one)
                }
            }),
        },
    }
}

fn batch((tracks, config): (Tracks, Config)) -> Contents {
    Contents::Batch(tracks, Box::new(config))
}

fn read_json(text: &str) -> Result<Contents, Fault> {
    match other_json::kind(text)? {
        JsonKind::Hairpin => json::read(text).map(batch),
        _ if text.len() as u64 > MAX_IMPORT_BYTES => Err(too_large(MAX_IMPORT_BYTES)),
        JsonKind::GeoJson => other_json::read_geojson(text).map(Contents::Outlines),
        JsonKind::Mpcc => Ok(Contents::Outlines(vec![other_json::read_mpcc(text)?])),
    }
}

fn check_size(file: &File, limit: u64) -> Result<(), Fault> {
    if file.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        Err(too_large(limit))
    } else {
        Ok(())
    }
}

fn too_large(limit: u64) -> Fault {
    Fault::new(format!("it is past the limit of {} MiB for its kind of file", limit >> 20))
}

pub fn bytes_of(file: File, limit: u64) -> Result<Vec<u8>, Fault> {
    check_size(&file, limit)?;
    let mut bytes = Vec::new();
    // Growing by doubling could take twice the memory.
    let size = file.metadata().map_or(0, |metadata| metadata.len() as usize);
    bytes
        .try_reserve_exact(size)
        .map_err(|_| Fault::new("there is not enough memory to read it"))?;
    // A pipe has no size to check beforehand.
    match file.take(limit + 1).read_to_end(&mut bytes) {
        Ok(size) if size as u64 > limit => Err(too_large(limit)),
        Ok(_) => Ok(bytes),
        Err(error) => Err(Fault::new(error.to_string())),
    }
}

/// What `read` makes of the file's text, which is not copied if it is UTF-8.
fn with_text<T>(
    file: File,
    limit: u64,
    read: impl FnOnce(&str) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let bytes = bytes_of(file, limit)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if !text.contains('\0') {
        return read(&text);
    }
    let kind = infer::get(&bytes).map_or("binary data", |kind| kind.extension());
    Err(Fault::new(format!("this is not a text file, but {kind}; save a table as CSV")))
}
