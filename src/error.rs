//! The one error type.

use std::path::PathBuf;

/// A result whose error is hairpin's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong. A track with a [defect](crate::Defects) beside valid ones is
/// not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A key has a value that cannot be used.
    #[error("`{key}` {problem}")]
    Setting {
        /// The key at fault.
        key: String,
        /// The rest of the sentence.
        problem: String,
    },
    /// An argument other than the config cannot be used.
    #[error("{0}")]
    Input(String),
    /// The tracks asked for need more points than the pipeline was built with.
    #[error(
        "these tracks need a `capacity` of {needed} points, and the pipeline has {capacity}: \
         set a larger `capacity`, before the pipeline is put in place"
    )]
    Capacity {
        /// Points per track that would do.
        needed: usize,
        /// Points per track that the pipeline has.
        capacity: usize,
    },
    /// Every track has a defect. It prints why, and what would help.
    #[error("{0}")]
    NoValidTrack(crate::Tally),
    /// The backend or device asked for is missing.
    #[error("the {backend} backend is not available: {reason}")]
    Unavailable {
        /// The backend's name.
        backend: &'static str,
        /// What is missing.
        reason: String,
    },
    /// The batch does not fit in memory.
    #[error("{device} has no room for {} MB: use smaller batches", bytes.div_ceil(1_000_000))]
    OutOfMemory {
        /// The device's name.
        device: String,
        /// The size that was refused.
        bytes: u64,
    },
    /// The device's compiler refused a kernel.
    #[error("a kernel could not be compiled for {device}: {reason}")]
    Compile {
        /// The device's name.
        device: String,
        /// What the compiler reported.
        reason: String,
    },
    /// The call was made while a CUDA graph was being recorded, and cannot be part of one. The
    /// recording can go on.
    #[error(
        "this call cannot be recorded in a CUDA graph, because it {0}: a graph can hold the steps \
         and resets of a pipeline, a course and cars that are in place, with arguments on the device"
    )]
    Recording(String),
    /// The device did not finish its work. The pipeline's buffers can no longer be trusted.
    #[error("a kernel failed on {device}: {reason}")]
    Launch {
        /// The device's name.
        device: String,
        /// What the driver reported.
        reason: String,
    },
    /// The caller's interrupt check asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// A file's contents cannot be used.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, from 1, if there is one.
        line: Option<u64>,
        /// What is wrong.
        cause: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        source: std::io::Error,
    },
}

impl Error {
    pub(crate) fn setting(key: &str, problem: impl Into<String>) -> Self {
        Self::Setting { key: key.to_owned(), problem: problem.into() }
    }
}

/// "a, b, c", after the closest of them to `given` if one is close.
pub(crate) fn choices<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let listed = format!("the choices are {}", names.join(", "));
    match closest(given, names) {
        Some(name) => format!("did you mean `{name}`? ({listed})"),
        None => listed,
    }
}

/// The name that `given` is most likely a slip for.
pub(crate) fn closest<'a>(
    given: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let given = given.to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::jaro(&given, name), name));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
