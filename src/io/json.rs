//! JSON: the fields of an `.npz`, track by track and without padding, one track to a line.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use bytemuck::cast_slice;
use rayon::prelude::*;
use serde::Deserialize;
use serde::ser::{Error as _, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::atomic::AtomicFile;
use super::fault::Fault;
use super::stored::{self, FORMAT_VERSION};
use crate::backend::in_parallel;
use crate::stages::road::MIN_POINTS;
use crate::track::Layout;
use crate::{Config, Element, Field, Result, Tracks};

/// Tracks whose text is held at a time.
const CHUNK: usize = 256;
const CONFIG_CHANGES: &str = "config_changes";
const UNCHANGED: &str = "{}";

pub struct JsonWriter {
    file: AtomicFile,
    config: Box<Config>,
    separator: &'static str,
}

impl JsonWriter {
    pub fn create(path: &Path, config: &Config) -> Result<Self> {
        let mut file = AtomicFile::create(path)?;
        let keys = serde_json::json!(config);
        let start =
            format!("{{\"format_version\":{FORMAT_VERSION},\n\"config\":{keys},\n\"tracks\":[");
        file.with(|file| file.write_all(start.as_bytes()))?;
        Ok(Self { file, config: config.clone().into(), separator: "\n" })
    }

    pub fn push(&mut self, tracks: &Tracks) -> Result<()> {
        let changes = stored::config_changes(tracks, &self.config);
        self.file.with(|file| {
            for first in (0..tracks.len()).step_by(CHUNK) {
                let indices = in_parallel(first..tracks.len().min(first + CHUNK));
                let lines = indices.map(|index| {
                    serde_json::to_string(&Entry { tracks, index, changes: &changes[index] })
                });
                let lines = lines.collect::<Result<Vec<_>, _>>()?.join(",\n");
                write!(file, "{}{lines}", std::mem::replace(&mut self.separator, ",\n"))?;
            }
            io::Result::Ok(())
        })
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.with(|file| file.write_all(b"\n]}\n"))?;
        self.file.commit()
    }
}

struct Entry<'a> {
    tracks: &'a Tracks,
    index: usize,
    /// How its config differs from the file's, as JSON.
    changes: &'a str,
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for field in self.tracks.fields() {
            let mut words = self.tracks.of_track(field, self.index);
            let rows = self.tracks.get(self.index).map_or(0, |track| track.used_rows(field));
            if field.counted_by().is_some() {
                words = &words[..rows * field.width()];
            }
            let shape = &field.shape(1, rows)[1..];
            map.serialize_key(field.name())?;
            match field.element() {
                Element::F32 => map.serialize_value(&Nested::<f32>::new(cast_slice(words), shape)),
                Element::F64 => map.serialize_value(&Nested::<f64>::new(cast_slice(words), shape)),
                Element::U32 | Element::U8 => map.serialize_value(&Nested::new(words, shape)),
                Element::I32 => map.serialize_value(&Nested::<i32>::new(cast_slice(words), shape)),
                Element::Bool => map.serialize_value(&(words[0] != 0)),
            }?;
        }
        if self.changes != UNCHANGED {
            let changes: &RawValue =
                serde_json::from_str(self.changes).map_err(S::Error::custom)?;
            map.serialize_entry(CONFIG_CHANGES, changes)?;
        }
        map.end()
    }
}

/// One track's part of a field. Those with two axes are points or quaternions.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Nested<'a, T> {
    One(&'a T),
    List(&'a [T]),
    Pairs(&'a [[T; 2]]),
    Triples(&'a [[T; 3]]),
    Quadruples(&'a [[T; 4]]),
}

impl<'a, T> Nested<'a, T> {
    fn new(values: &'a [T], shape: &[usize]) -> Self {
        match shape {
            [] => Self::One(&values[0]),
            [_] => Self::List(values),
            [_, 2] => Self::Pairs(values.as_chunks().0),
            [_, 3] => Self::Triples(values.as_chunks().0),
            _ => Self::Quadruples(values.as_chunks().0),
        }
    }
}

pub fn read(text: &str) -> Result<(Tracks, Config), Fault> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    #[derive(Deserialize)]
    struct Document<'a> {
        #[serde(borrow)]
        config: &'a RawValue,
        tracks: Vec<&'a RawValue>,
    }
    let foreign = |error| Fault::new(format!("this is not hairpin's JSON: {error}"));
    stored::check_version(
        serde_json::from_str::<Versioned>(text).map_err(foreign)?.format_version,
    )?;
    let Document { config, tracks: entries } = serde_json::from_str(text).map_err(foreign)?;
    let config = stored::config(&Config::default(), config.get())?;

    let entries = entries.iter().enumerate().map(|(index, entry)| fields(index, entry));
    let (entries, changes): (Vec<_>, Vec<_>) = entries.collect::<Result<_, _>>()?;

    // The words of one track's `field`, when it has `count` rows.
    let words = |index: usize, field: Field, count: usize| {
        let wrong =
            |cause: String| Fault::new(format!("track {index}: `{}` {cause}", field.name()));
        let text = entries[index][field as usize].ok_or_else(|| wrong("is missing".into()))?;
        let shape = &field.shape(1, count)[1..];
        match field.element() {
            Element::F32 => flatten::<f32>(text, shape),
            Element::F64 => flatten::<f64>(text, shape),
            Element::U32 | Element::U8 => flatten::<u32>(text, shape),
            Element::I32 => flatten::<i32>(text, shape),
            Element::Bool => text
                .parse::<bool>()
                .map(|on| vec![on.into()])
                .map_err(|_| "must be true or false".into()),
        }
        .map_err(wrong)
    };
    let counts = |field| {
        let each = (0..entries.len()).map(|index| Ok(words(index, field, 0)?[0] as usize));
        each.collect::<Result<Vec<_>, Fault>>()
    };
    let is_given = |field: Field| entries.iter().any(|entry| entry[field as usize].is_some());
    let has_gates = is_given(Field::Position) || (entries.is_empty() && config.gates.gates);
    let (counts, points) =
        (counts(Field::Count)?, counts(if has_gates { Field::LineCount } else { Field::Count })?);
    let layout = Layout {
        tracks: entries.len(),
        capacity: points.iter().copied().fold(MIN_POINTS, usize::max),
        hilly: !has_gates && [Field::Height, Field::Bank].into_iter().any(is_given),
        gates: if has_gates { counts.iter().copied().fold(2, usize::max) } else { 0 },
    };
    stored::check_size(layout)?;
    let tracks = stored::tracks(layout, 0, stored::configs(&config, changes)?, |field, target| {
        let each = (target.len() / entries.len().max(1)).max(1);
        in_parallel(target.par_chunks_mut(each)).enumerate().try_for_each(|(index, target)| {
            let given =
                words(index, field, if field.is_per_point() { &points } else { &counts }[index])?;
            target[..given.len()].copy_from_slice(&given);
            Ok(())
        })
    })?;
    Ok((tracks, config))
}

/// The text of each of [`Field::ALL`] that a track's object has, and of its config's changes.
fn fields(index: usize, entry: &RawValue) -> Result<(Vec<Option<&str>>, &str), Fault> {
    let object: BTreeMap<&str, &RawValue> = serde_json::from_str(entry.get())
        .map_err(|_| Fault::new(format!("track {index} is not an object of fields")))?;
    let text = |field: &Field| object.get(field.name()).map(|value| value.get());
    let changes = object.get(CONFIG_CHANGES).map_or(UNCHANGED, |changes| changes.get());
    Ok((Field::ALL.iter().map(text).collect(), changes))
}

/// The inverse of [`Nested`].
fn flatten<'a, T: Deserialize<'a> + bytemuck::Pod>(
    text: &'a str,
    shape: &[usize],
) -> Result<Vec<u32>, String> {
    let values: Vec<T> = match shape {
        [] => serde_json::from_str(text).map(|one| vec![one]),
        [_] => serde_json::from_str(text),
        [_, 2] => serde_json::from_str(text).map(Vec::<[T; 2]>::into_flattened),
        [_, 3] => serde_json::from_str(text).map(Vec::<[T; 3]>::into_flattened),
        _ => serde_json::from_str(text).map(Vec::<[T; 4]>::into_flattened),
    }
    .map_err(|error| format!("is malformed: {error} of its value"))?;
    match shape.iter().product::<usize>() {
        expected if values.len() == expected => Ok(cast_slice(&values).to_vec()),
        expected => Err(format!("has {} numbers, not {expected}", values.len())),
    }
}
