//! Reading an archive that hairpin wrote, also after NumPy has filtered or compressed it.

use std::fs::File;
use std::io::BufReader;

use serde_json::value::RawValue;
use zip::ZipArchive;

use crate::config::ConfigHistory;
use crate::io::fault::Fault;
use crate::io::npy::Array;
use crate::io::stored;
use crate::track::Layout;
use crate::{Config, Element, Field, Tracks};

type Archive = ZipArchive<BufReader<File>>;

pub fn read(file: File) -> Result<(Tracks, Config), Fault> {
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
    let layout = Layout { tracks: len, capacity, hilly: hilly && !has_gates, gates };
    stored::check_size(layout)?;
    let configs = match version {
        [1] => stored::configs(&config, [])?,
        _ => configs(&mut archive, &config, len)?,
    };
    let tracks = stored::tracks(layout, configs, |field, words| {
        open(&mut archive, field.name())?.fill(field.element(), &layout.shape(field), words)
    })?;
    Ok((tracks, config))
}

fn configs(archive: &mut Archive, base: &Config, len: usize) -> Result<ConfigHistory, Fault> {
    let (text, mut indices) = (open(archive, "config_changes")?.text()?, vec![0; len]);
    open(archive, "config_index")?.fill(Element::U32, &[len], &mut indices)?;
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
