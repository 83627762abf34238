//! What a reader found wrong, before it is known in which file.

use std::path::Path;

use super::Format;
use crate::Error;

#[derive(Debug)]
pub struct Fault {
    pub line: Option<u64>,
    pub cause: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    pub fn at(line: u64, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    pub fn write_only(format: Format) -> Self {
        Self::new(format!(
            "hairpin writes {format}, but reads only its own .npz and .json, tables, cones, \
             occupancy maps, GeoJSON, GPX, DeepRacer's and MPCC's tracks, and gates in TOML"
        ))
    }

    pub fn in_file(self, path: &Path) -> Error {
        Error::File { path: path.to_owned(), line: self.line, cause: self.cause }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.to_string())
    }
}
