//! What hairpin's own formats share: the version, the configs, and the checks on a batch read back.

use std::collections::HashMap;
use std::sync::Arc;

use super::fault::Fault;
use super::rejudge::rejudged;
use crate::config::ConfigHistory;
use crate::stages::gates::MAX_GATES;
use crate::stages::road::{MAX_POINTS, MIN_POINTS};
use crate::track::Layout;
use crate::{Config, Element, Field, Tracks};

/// The version of the `.npz` and JSON files that this release writes.
pub const FORMAT_VERSION: u32 = 2;
/// The most memory that a file's tracks may take.
pub const MAX_BATCH_BYTES: u64 = 4 << 30;
/// No track has a number this large, and sums and products of smaller ones stay finite.
const MAX_VALUE: f64 = 1e18;

pub fn check_version(version: u32) -> Result<(), Fault> {
    if (1..=FORMAT_VERSION).contains(&version) {
        return Ok(());
    }
    Err(Fault::new(format!(
        "its format version is {version}, and this hairpin reads up to {FORMAT_VERSION}: upgrade hairpin"
    )))
}

/// `base` with the keys in a file's JSON text. Those of other releases do not keep its tracks from
/// being read.
pub fn config(base: &Config, text: &str) -> Result<Config, Fault> {
    let wrong = |error: &dyn std::fmt::Display| Fault::new(format!("in `config`: {error}"));
    let mut table: toml::Table = serde_json::from_str(text).map_err(|error| wrong(&error))?;
    let (mut config, known) = (base.clone(), Vec::from_iter(base.values().map(|(name, _)| name)));
    table.retain(|name, _| known.contains(&name));
    config.update(&table).map_err(|error| wrong(&error))?;
    Ok(config)
}

/// The JSON text of how each track's config differs from `base`.
pub fn config_changes(tracks: &Tracks, base: &Config) -> Vec<Arc<str>> {
    let mut last: Option<(Arc<Config>, Arc<str>)> = None;
    let changes = |track: crate::Track| {
        let config = track.config();
        last = last.take().filter(|(known, _)| Arc::ptr_eq(known, &config) || *known == config);
        let text = || serde_json::json!(config.changes_from(base)).to_string().into();
        last.get_or_insert_with(|| (config.clone(), text())).1.clone()
    };
    tracks.iter().map(changes).collect()
}

/// The inverse of [`config_changes`].
pub fn configs<'a>(
    base: &Config,
    changes: impl IntoIterator<Item = &'a str>,
) -> Result<ConfigHistory, Fault> {
    let mut known = HashMap::new();
    let parse = |text| match known.get(text) {
        Some(config) => Ok(Arc::clone(config)),
        None => Ok(known.entry(text).or_insert(Arc::new(config(base, text)?)).clone()),
    };
    let configs: Vec<_> = changes.into_iter().map(parse).collect::<Result<_, Fault>>()?;
    if known.values().all(|config| **config == *base) {
        let mut uniform = ConfigHistory::default();
        uniform.push(base.clone(), &Default::default());
        return Ok(uniform);
    }
    Ok(ConfigHistory::of_tracks(configs))
}

/// Refuses a file whose tracks would take too much memory.
pub fn check_size(layout: Layout) -> Result<(), Fault> {
    let Layout { tracks: len, capacity, .. } = layout;
    check_rows(layout)?;
    if len > layout.most_tracks((MAX_BATCH_BYTES / 4) as usize) {
        let limit = MAX_BATCH_BYTES >> 30;
        return Err(Fault::new(format!(
            "its {len} tracks of {capacity} points are past the limit of {limit} GiB"
        )));
    }
    Ok(())
}

pub fn check_rows(Layout { capacity, gates, .. }: Layout) -> Result<(), Fault> {
    if gates > MAX_GATES {
        return Err(Fault::new(format!(
            "it has {gates} gates to a course, and {MAX_GATES} is the most"
        )));
    }
    if (MIN_POINTS..=MAX_POINTS).contains(&capacity) {
        return Ok(());
    }
    Err(Fault::new(format!(
        "it has {capacity} points to a track, not {MIN_POINTS} to {MAX_POINTS}"
    )))
}

/// The batch whose fields `fill` writes, if it is one that the rest of the crate can rely on. Faults count its
/// tracks from `first`.
pub fn tracks(
    layout: Layout,
    first: usize,
    configs: ConfigHistory,
    fill: impl FnMut(Field, &mut [u32]) -> Result<(), Fault>,
) -> Result<Tracks, Fault> {
    Ok(rejudged(unjudged(layout, first, configs, fill)?)?)
}

/// Likewise, with the verdicts and the measures that were stored.
pub fn unjudged(
    layout: Layout,
    first: usize,
    configs: ConfigHistory,
    mut fill: impl FnMut(Field, &mut [u32]) -> Result<(), Fault>,
) -> Result<Tracks, Fault> {
    let len = layout.tracks;
    check_rows(layout)?;
    let tracks = Tracks::from_fields(layout, configs, |field, words| {
        fill(field, words)
            .and_then(|()| check_numbers(field, words, first, len))
            .map_err(|fault| crate::Error::Input(fault.cause))
    })?;
    for track in tracks.iter() {
        let index = first + track.index();
        if track.is_valid() != track.defects().is_empty() {
            return Err(Fault::new(format!("track {index}: `valid` and `defects` disagree")));
        }
        let fewest = [(Field::Center, MIN_POINTS), (Field::Line, MIN_POINTS), (Field::Position, 2)];
        for (rows, fewest) in fewest.into_iter().filter(|(rows, _)| layout.has(*rows)) {
            let (counter, most) = (rows.counted_by().unwrap_or(rows), layout.rows(rows));
            let (name, count) = (counter.name(), tracks.words(counter)[track.index()] as usize);
            if !((fewest..=most).contains(&count) || (count == 0 && !track.is_valid())) {
                return Err(Fault::new(format!(
                    "track {index}: `{name}` is {count}, not {fewest} to {most}"
                )));
            }
        }
    }
    Ok(tracks)
}

fn check_numbers(field: Field, words: &[u32], first: usize, len: usize) -> Result<(), Fault> {
    // Without a branch for each number, this vectorizes.
    let first_past = |most: f32| {
        let is_past = |word: &u32| word & !(1 << 31) > most.to_bits();
        words
            .iter()
            .fold(false, |any, word| any | is_past(word))
            .then(|| words.iter().position(is_past))?
    };
    let wrong = match field.element() {
        Element::F32 if field.is_per_point() || field.is_of_gates() => first_past(MAX_VALUE as f32),
        Element::F32 => first_past(f32::MAX),
        Element::F64 => {
            let is_sane = |value: &f64| value.abs() <= MAX_VALUE;
            bytemuck::cast_slice(words).iter().position(|value| !is_sane(value)).map(|at| 2 * at)
        }
        _ => None,
    };
    wrong.map_or(Ok(()), |word| {
        let (index, name) = (first + word / (words.len() / len), field.name());
        Err(Fault::new(format!(
            "track {index}: `{name}` has a number that is not finite, or is past {MAX_VALUE:e}"
        )))
    })
}
