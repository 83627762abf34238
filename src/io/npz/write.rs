//! Writing an archive as the tracks are made.
//!
//! An archive holds one array after another, and each batch adds to all of them. Their sizes are
//! known, so the archive is laid out first, batches are written straight to their places, and the
//! archive's own records go round them last, once the checksums are known.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use npyz::{DType, WriteOptions, WriterBuilder};
use rawzip::{DataDescriptorOutput, ZipArchiveWriter};

use crate::error::{Error, Result};
use crate::io::atomic::AtomicFile;
use crate::io::rejudge::rounded;
use crate::io::stored::{self, FORMAT_VERSION};
use crate::track::Layout;
use crate::{Config, Element, Field, Seeds, Tally, Tracks};

/// The type of the per-point arrays in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// As the tracks were judged.
    #[default]
    F32,
    /// Half the size, to three digits. A track that this spoils is written as invalid.
    F16,
}

struct Array {
    name: &'static str,
    /// Bytes in all, the `.npy` header included.
    size: u64,
    start: u64,
    written: u64,
    checksum: crc32fast::Hasher,
}

/// Writes a known number of tracks to an `.npz` file, batch by batch.
///
/// The file appears when [`NpzWriter::finish`] succeeds; until then an older one stays as it was.
pub struct NpzWriter {
    file: AtomicFile,
    config: Config,
    precision: Precision,
    /// That of all the tracks, which have the fields of the first batch.
    layout: Layout,
    /// None until the first batch.
    arrays: Vec<Array>,
    /// The place in `config_changes` of each of its entries.
    config_changes: HashMap<Arc<str>, u32>,
    tally: Tally,
}

/// An array's name, NumPy type and shape.
type Declared = (&'static str, String, Vec<usize>);

impl NpzWriter {
    /// Starts a file for `count` tracks of `capacity` points, which [`NpzWriter::push`] adds.
    ///
    /// # Errors
    ///
    /// The file cannot be made.
    pub fn create(
        path: &Path,
        config: &Config,
        count: usize,
        capacity: usize,
        precision: Precision,
    ) -> Result<Self> {
        let layout = Layout { tracks: count, capacity, ..Layout::of(config) };
        let file = AtomicFile::create(path)?;
        Ok(Self {
            file,
            config: config.clone(),
            precision,
            layout,
            arrays: Vec::new(),
            config_changes: HashMap::new(),
            tally: Tally::default(),
        })
    }

    /// Starts a file for raw centerlines, which [`NpzWriter::push_centerlines`] adds.
    ///
    /// # Errors
    ///
    /// The file cannot be made.
    pub fn create_centerlines(path: &Path, config: &Config, count: usize) -> Result<Self> {
        let shape = vec![count, config.shape.num_points as usize, 2];
        let mut writer = Self::create(path, config, count, 0, Precision::F32)?;
        writer.start(vec![
            ("centerline", "<f4".to_owned(), shape),
            ("seed", "<u4".to_owned(), vec![count]),
        ])?;
        Ok(writer)
    }

    /// Adds the next tracks.
    ///
    /// # Errors
    ///
    /// They are too many, their capacity or their fields are not those of the file, a number is too
    /// large for `f16`, or the file cannot be written.
    pub fn push(&mut self, tracks: &Tracks) -> Result<()> {
        if self.arrays.is_empty() {
            (self.layout.hilly, self.layout.gates) = (tracks.is_hilly(), tracks.layout().gates);
            self.start_tracks()?;
        }
        if tracks.layout() != (Layout { tracks: tracks.len(), ..self.layout }) {
            let capacity = self.layout.capacity;
            return Err(Error::Input(format!(
                "the file holds tracks of capacity {capacity}, with the fields of its first batch"
            )));
        }
        let rounded = (self.precision == Precision::F16).then(|| rounded(tracks)).transpose()?;
        self.tally.add_rounded(tracks, rounded.as_ref().unwrap_or(tracks));
        let tracks = rounded.as_ref().unwrap_or(tracks);
        let index = |changes| {
            let next = self.config_changes.len() as u32;
            *self.config_changes.entry(changes).or_insert(next)
        };
        let indices =
            Vec::from_iter(stored::config_changes(tracks, &self.config).into_iter().map(index));
        self.append("config_index", bytemuck::cast_slice(&indices))?;
        for field in tracks.fields() {
            let bytes: Cow<[u8]> = match field.element() {
                Element::Bool => tracks.words(field).iter().map(|&word| word as u8).collect(),
                _ if field.is_per_point() && self.precision == Precision::F16 => {
                    bytemuck::cast_slice(&tracks.halves(field)?).to_vec().into()
                }
                _ => bytemuck::cast_slice(tracks.words(field)).into(),
            };
            self.append(field.name(), &bytes)?;
        }
        Ok(())
    }

    /// The count of the tracks so far, as they are in the file.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Adds the next centerlines, with their seeds.
    ///
    /// # Errors
    ///
    /// They are too many, or the file cannot be written.
    pub fn push_centerlines(&mut self, lines: &[Vec<[f32; 2]>], seeds: &Seeds) -> Result<()> {
        self.append("centerline", bytemuck::cast_slice(&lines.concat()))?;
        self.append("seed", bytemuck::cast_slice(&Vec::from_iter(seeds.iter())))
    }

    /// Completes the file and gives it its name.
    ///
    /// # Errors
    ///
    /// It was given too few tracks, or cannot be written.
    pub fn finish(mut self) -> Result<()> {
        if self.arrays.is_empty() {
            self.start_tracks()?;
        }
        if self.arrays.iter().any(|array| array.written != array.size) {
            return Err(Error::Input(
                "the file was given fewer tracks than it was made for".into(),
            ));
        }
        let mut changes = Vec::from_iter(self.config_changes.drain());
        changes.sort_by_key(|(_, index)| *index);
        self.add_text(
            "config_changes",
            &format!("[{}]", Vec::from_iter(changes.iter().map(|(text, _)| &**text)).join(",")),
        )?;
        self.file
            .with(|file| file.rewind().and_then(|()| write_records(file, &mut self.arrays)))?;
        self.file.commit()
    }

    fn start_tracks(&mut self) -> Result<()> {
        let declare = |field: Field| {
            let kind = match field.exported_element() {
                Element::F32 if field.is_per_point() && self.precision == Precision::F16 => "<f2",
                element => element.numpy_type(),
            };
            (field.name(), kind.to_owned(), self.layout.shape(field))
        };
        let indices = ("config_index", "<i4".to_owned(), vec![self.layout.tracks]);
        self.start(self.layout.fields().map(declare).chain([indices]).collect())
    }

    fn start(&mut self, mut declared: Vec<Declared>) -> Result<()> {
        declared.push(("format_version", "<u4".to_owned(), vec![]));
        self.add(&declared)?;
        self.append("format_version", &FORMAT_VERSION.to_le_bytes())?;
        self.add_text("config", &serde_json::json!(self.config).to_string())
    }

    /// Lays out more arrays after the others, and writes their headers.
    fn add(&mut self, declared: &[Declared]) -> Result<()> {
        let (headers, arrays): (Vec<_>, Vec<_>) =
            self.file.with(|_| declared.iter().map(declare).collect())?;
        self.arrays.extend(arrays);
        self.file.with(|_| write_records(io::empty(), &mut self.arrays))?;
        declared.iter().zip(headers).try_for_each(|((name, ..), header)| self.append(name, &header))
    }

    fn add_text(&mut self, name: &'static str, text: &str) -> Result<()> {
        let text = Vec::from_iter(text.chars());
        self.add(&[(name, format!("<U{}", text.len()), vec![])])?;
        self.append(name, bytemuck::cast_slice(&text))
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let fits = |array: &&mut Array| {
            array.name == name && array.written + bytes.len() as u64 <= array.size
        };
        let Some(array) = self.arrays.iter_mut().find(fits) else {
            return Err(Error::Input(format!("the file has no room for more of `{name}`")));
        };
        self.file.with(|file| {
            file.seek(SeekFrom::Start(array.start + array.written))
                .and_then(|_| file.write_all(bytes))
        })?;
        array.checksum.update(bytes);
        array.written += bytes.len() as u64;
        Ok(())
    }
}

/// An array's `.npy` header, and its entry with nothing written.
fn declare((name, kind, shape): &Declared) -> io::Result<(Vec<u8>, Array)> {
    let kind = DType::Plain(kind.parse().map_err(io::Error::other)?);
    let shape: Vec<_> = shape.iter().map(|&side| side as u64).collect();
    let data = shape.iter().product::<u64>() * kind.num_bytes().unwrap_or(0) as u64;
    let header = WriteOptions::new_header_only()
        .dtype(kind)
        .shape(&shape)
        .writer(Vec::new())
        .write_header_only()?;
    let size = header.len() as u64 + data;
    Ok((header, Array { name, size, start: 0, written: 0, checksum: crc32fast::Hasher::new() }))
}

/// Seeks instead of writing while `skipping` is set.
struct Around<'a, W> {
    file: W,
    skipping: &'a Cell<bool>,
}

impl<W: Write + Seek> Write for Around<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.skipping.get() {
            true => self.file.seek_relative(bytes.len() as i64).map(|()| bytes.len()),
            false => self.file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Writes all of the archive but the arrays' bytes, and notes where those start.
fn write_records(file: impl Write + Seek, arrays: &mut [Array]) -> io::Result<()> {
    let (skipping, filler) = (Cell::new(false), vec![0; 1 << 24]);
    let mut archive = ZipArchiveWriter::new(Around { file, skipping: &skipping });
    for array in arrays {
        let name = format!("{}.npy", array.name);
        let (mut entry, _) = archive.new_file(name.as_str()).start().map_err(io::Error::other)?;
        array.start = entry.stream_offset();
        skipping.set(true);
        for done in (0..array.size).step_by(filler.len()) {
            entry.write_all(&filler[..(array.size - done).min(filler.len() as u64) as usize])?;
        }
        skipping.set(false);
        let contents = DataDescriptorOutput::new(array.checksum.clone().finalize(), array.size);
        entry.finish(contents).map_err(io::Error::other)?;
    }
    archive.finish().map(drop).map_err(io::Error::other)
}
