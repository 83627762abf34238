//! Files in and out. `tests/readers` opens the simulators' formats with other people's readers.

mod batches;
#[cfg(feature = "cli")]
mod command;
mod cones;
mod exports;
mod heights;
mod maps;
mod mending;
mod samples;
mod tables;

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fs;
use std::path::{Path, PathBuf};

use hairpin::io::{self, Format, LoadOptions, Loaded, SaveOptions};
use hairpin::{Config, Device, Pipeline, Result, Road, Tracks};
use kurbo::{Line, ParamCurveNearest, Point};
use tempfile::{TempDir, tempdir};

use crate::common::config;

/// An oval whose numbers have two decimals, and whose sides differ in width.
fn oval(middle: [f64; 2]) -> Road {
    let angles = || (0..48).map(|index| f64::from(index) * TAU / 48.0);
    let round = |value: f64| (value * 100.0).round() / 100.0;
    Road {
        center: angles()
            .map(|a| [middle[0] + 90.0 * a.cos(), middle[1] + 60.0 * a.sin()].map(round))
            .collect(),
        left_width: angles().map(|a| round(5.5 + a.sin())).collect(),
        right_width: vec![3.25; 48],
        ..Road::default()
    }
}

/// A figure of eight that crosses itself at (500, 200).
fn eight() -> Road {
    let angles = (0..200).map(|index| (f64::from(index) + 0.3) * TAU / 200.0);
    Road {
        center: angles.map(|a| [500.0 + 200.0 * a.cos(), 200.0 + 90.0 * (2.0 * a).sin()]).collect(),
        left_width: vec![4.0; 200],
        right_width: vec![4.0; 200],
        ..Road::default()
    }
}

/// The lines of a `tumftm` table.
fn table(road: &Road) -> Vec<String> {
    let rows = road.center.iter().zip(&road.right_width).zip(&road.left_width);
    let rows = rows.map(|(([x, y], right), left)| format!("{x:.2},{y:.2},{right:.2},{left:.2}"));
    ["# x_m,y_m,w_tr_right_m,w_tr_left_m".to_owned()].into_iter().chain(rows).collect()
}

fn of_roads() -> impl Iterator<Item = Format> {
    Format::all().filter(|&format| format != Format::Lsy)
}

fn in_metres() -> Config {
    config("metres = true")
}

fn judged(roads: &[Road]) -> Tracks {
    Pipeline::from_roads(&in_metres(), roads, &Device::cpu()).unwrap().tracks().unwrap()
}

fn as_format(format: Format) -> SaveOptions {
    SaveOptions { format: Some(format), ..SaveOptions::default() }
}

/// A path in a folder that lasts as long as the first value.
fn scratch(name: &str) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join(name);
    (folder, path)
}

fn load_bytes(name: &str, bytes: impl AsRef<[u8]>, options: &LoadOptions) -> Result<Loaded> {
    let (_folder, path) = scratch(name);
    fs::write(&path, bytes).unwrap();
    io::load(path, options)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

#[track_caller]
fn assert_same_road(found: &Road, expected: &Road) {
    let numbers =
        |road: &Road| [road.center.as_flattened(), &road.left_width, &road.right_width].concat();
    assert_eq!(found.center.len(), expected.center.len());
    for (found, expected) in numbers(found).into_iter().zip(numbers(expected)) {
        assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
    }
}

fn wide(width: f64) -> LoadOptions {
    LoadOptions { width: Some(width), ..LoadOptions::default() }
}

fn only_road(loaded: &Loaded) -> Road {
    loaded.tracks.get(0).unwrap().to_road()
}

fn lap_length(loaded: &Loaded) -> f64 {
    loaded.tracks.get(0).unwrap().length().into()
}

fn point([x, y]: [f64; 2]) -> Point {
    Point::new(x, y)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

/// The greatest distance from any of `points` to a closed `line`.
fn furthest(points: &[Point], line: &[Point]) -> f64 {
    let edges = || line.iter().zip(line.iter().cycle().skip(1)).map(|(&a, &b)| Line::new(a, b));
    let squared = |&point| {
        edges().map(|edge| edge.nearest(point, 0.0).distance_sq).fold(f64::INFINITY, f64::min)
    };
    points.iter().map(squared).fold(0.0, f64::max).sqrt()
}

/// The furthest that a border of either road lies from the same border of the other.
fn borders_apart(one: &Road, other: &Road) -> f64 {
    let tracks = judged(&[one.clone(), other.clone()]);
    let [one, other] = [0, 1].map(|index| tracks.get(index).unwrap());
    let pairs = [[one.left(), other.left()], [one.right(), other.right()]];
    let apart = pairs
        .map(|pair| pair.map(crate::common::points))
        .map(|[a, b]| furthest(&a, &b).max(furthest(&b, &a)));
    apart[0].max(apart[1])
}

/// Every file under `folder`, and every folder with no bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            all.extend(contents(&path));
        }
        all.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    all
}

fn names(folder: &Path) -> Vec<String> {
    let relative =
        |path: PathBuf| path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
    contents(folder).into_keys().map(relative).collect()
}
