//! Reading an archive that hairpin wrote, also after NumPy has filtered or compressed it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use serde_json::value::RawValue;
use zip::{CompressionMethod, ZipArchive};

use crate::config::ConfigHistory;
use crate::io::fault::Fault;
use crate::io::npy::{Array, damaged};
use crate::io::stored;
use crate::track::Layout;
use crate::{Config, Element, Field, Tracks};

type Archive = ZipArchive<BufReader<File>>;

/// One track among so many.
#[derive(Clone, Copy)]
struct Row {
    place: usize,
    len: usize,
}

/// If the archive has a track at the place `only`, it reads that alone, and makes the place 0.
pub fn read(file: File, only: &mut Option<usize>) -> Result<(Tracks, Config), Fault> {
    let mut archive = ZipArchive::new(BufReader::new(file))
        .map_err(|error| Fault::new(format!("this is no whole .npz file ({error})")))?;
    let mut version = [0];
    open(&mut archive, "format_version")?.fill(Element::U32, &[], &mut version)?;
    stored::check_version(version[0])?;
    if archive.index_for_name("centerline.npy").is_some() {
        return Err(Fault::new(
            "it holds raw centerlines, not roads: write it without --centerline-only",
        ));
    }
    let config = stored::config(&Config::default(), &open(&mut archive, "config")?.text()?)?;
    let has = |field: &Field| archive.index_for_name(&format!("{}.npy", field.name())).is_some();
    let (hilly, has_gates) = ([Field::Height, Field::Bank].iter().any(has), has(&Field::Position));
    let mut size = |field: Field| match open(&mut archive, field.name())?.shape[..] {
        [len, rows, _] if rows > 0 => Ok((len, rows)),
        _ => Err(Fault::new(format!("`{}` must have three axes, and some rows", field.name()))),
    };
    let (len, capacity) = size(if has_gates { Field::Line } else { Field::Center })?;
    let gates = if has_gates { size(Field::Position)?.1 } else { 0 };
    let row = only.filter(|&place| place < len).map(|place| Row { place, len });
    let layout =
        Layout { tracks: row.map_or(len, |_| 1), capacity, hilly: hilly && !has_gates, gates };
    stored::check_size(layout)?;
    let configs = match version {
        [1] => stored::configs(&config, [])?,
        _ => configs(&mut archive, &config, layout.tracks, row)?,
    };
    let tracks =
        stored::tracks(layout, row.map_or(0, |row| row.place), configs, |field, words| {
            open_rows(&mut archive, field.name(), row)?.fill(
                field.element(),
                &layout.shape(field),
                words,
            )
        })?;
    *only = row.map(|_| 0).or(*only);
    Ok((tracks, config))
}

fn configs(
    archive: &mut Archive,
    base: &Config,
    len: usize,
    row: Option<Row>,
) -> Result<ConfigHistory, Fault> {
    let (text, mut indices) = (open(archive, "config_changes")?.text()?, vec![0; len]);
    open_rows(archive, "config_index", row)?.fill(Element::U32, &[len], &mut indices)?;
    let changes: Vec<&RawValue> = serde_json::from_str(&text)
        .map_err(|error| Fault::new(format!("`config_changes` is no list: {error}")))?;
    if let Some(index) = indices.iter().find(|&&index| index as usize >= changes.len()) {
        return Err(Fault::new(format!(
            "`config_index` has {index}, and `config_changes` has no such entry"
        )));
    }
    stored::configs(base, indices.iter().map(|&index| changes[index as usize].get()))
}

fn open<'a>(archive: &'a mut Archive, name: &'static str) -> Result<Array<'a>, Fault> {
    let entry = archive.by_name(&format!("{name}.npy")).map_err(|error| {
        Fault::new(format!(
            "cannot open its array `{name}`, which hairpin's own files have ({error})"
        ))
    })?;
    Array::open(entry, name)
}

/// An array with a row for each track, or just one `row` of it.
fn open_rows<'a>(
    archive: &'a mut Archive,
    name: &'static str,
    row: Option<Row>,
) -> Result<Array<'a>, Fault> {
    let Some(Row { place, len }) = row else { return open(archive, name) };
    let ((array, bytes), name_there) =
        (open(archive, name)?.of_one_row(len)?, format!("{name}.npy"));
    let mut at_row = || -> io::Result<Vec<u8>> {
        let (mut entry, mut data) = (archive.by_name(&name_there)?, Vec::new());
        // The rows end the entry.
        let rest = bytes.saturating_mul((len - place) as u64);
        let start = entry.size().checked_sub(rest).ok_or(io::ErrorKind::UnexpectedEof)?;
        if entry.compression() == CompressionMethod::Stored {
            drop(entry);
            let mut entry = archive.by_name_seek(&name_there)?;
            entry.seek(SeekFrom::Start(start))?;
            entry.take(bytes).read_to_end(&mut data)?;
        } else {
            io::copy(&mut entry.by_ref().take(start), &mut io::sink())?;
            entry.take(bytes).read_to_end(&mut data)?;
        }
        Ok(data)
    };
    Ok(array.with_data(io::Cursor::new(at_row().map_err(damaged(name))?)))
}
