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
    let [len, capacity, _] = open(&mut archive, Field::Center.name())?.shape[..] else {
        return Err(Fault::new("`center` must have three axes"));
    };
    let hilly = Field::ALL.iter().any(|field| {
        field.is_of_hills() && archive.index_for_name(&format!("{}.npy", field.name())).is_some()
    });
    let layout = Layout { tracks: len, capacity, hilly };
    stored::check_size(layout)?;
    let configs = match version {
        [1] => stored::configs(&config, [])?,
        _ => configs(&mut archive, &config, len)?,
    };
    let tracks = stored::tracks(layout, configs, |field, words| {
        open(&mut archive, field.name())?.fill(field.element(), &field.shape(len, capacity), words)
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
