//! What an export calls its files and folders.

use std::path::{Path, PathBuf};

use super::f1tenth;
use crate::io::Format;
use crate::{Track, Tracks};

pub(super) const PREFIX: &str = "track_";

/// How the tracks of an export are named.
#[derive(Clone, Copy)]
pub(super) enum Naming {
    /// One track, in the file at the path.
    File,
    /// One track, whose files are named after their folder.
    AfterFolder,
    /// Tracks that are named by their place in the batch, with this many digits.
    Numbered(usize),
}

impl Naming {
    pub fn of(path: &Path, format: Format, count: usize) -> Self {
        let names_folder =
            path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        match count {
            1 if format == Format::F1tenth => Self::AfterFolder,
            1 if !names_folder => Self::File,
            _ => Self::numbered(count),
        }
    }

    pub fn numbered(count: usize) -> Self {
        Self::Numbered(count.saturating_sub(1).to_string().len().max(4))
    }

    /// The name of the track at `index`, and the folder of its files, relative to `path`.
    pub fn place(
        self,
        path: &Path,
        format: Format,
        track: Track,
        index: usize,
    ) -> (String, PathBuf) {
        let name = match self {
            Self::File => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            Self::AfterFolder => {
                // The path may be `.`, which has no name of its own.
                let full = path.canonicalize().unwrap_or_default();
                let name = path.file_name().or(full.file_name());
                name.map_or("track".into(), |name| name.to_string_lossy().into_owned())
            }
            Self::Numbered(digits) => {
                let mark = if track.is_valid() { "" } else { "_invalid" };
                format!("{PREFIX}{index:0digits$}{mark}")
            }
        };
        let has_own_folder = matches!((self, format), (Self::Numbered(_), Format::F1tenth));
        let folder = if has_own_folder { PathBuf::from(&name) } else { PathBuf::new() };
        (name, folder)
    }
}

/// The names of a track's files, in the order in which they are rendered.
pub(super) fn file_names(format: Format, name: &str) -> Vec<String> {
    let endings =
        if format == Format::F1tenth { &f1tenth::ENDINGS[..] } else { &[format.extension()] };
    endings.iter().map(|ending| format!("{name}{ending}")).collect()
}

/// Every file that saving `tracks` to `path` may write.
pub fn destinations(path: &Path, format: Format, tracks: &Tracks) -> Vec<PathBuf> {
    let naming = Naming::of(path, format, tracks.len());
    if !format.is_for_simulators() || matches!(naming, Naming::File) {
        return vec![path.to_owned()];
    }
    let files = tracks.iter().flat_map(|track| {
        let (name, folder) = naming.place(path, format, track, track.index());
        file_names(format, &name).into_iter().map(move |file| path.join(&folder).join(file))
    });
    files.collect()
}

/// `name` without the characters that XML has no way to hold.
pub(super) fn printable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "_")
}
