//! Tracks in files: [`save`] writes any [`Format`], and [`load`] reads batches and real tracks.
//!
//! ```
//! use hairpin::io::{self, LoadOptions, SaveOptions};
//! use hairpin::{Config, Seeds};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("track.csv");
//! let config = Config::default();
//! let tracks = hairpin::generate(&config, &Seeds::run(0, 1))?;
//! io::save(&path, &tracks, &config, &SaveOptions { width: Some(8.0), ..Default::default() })?;
//!
//! let loaded = io::load(&path, &LoadOptions::default())?;
//! assert!(loaded.tracks.iter().all(|track| (track.half_width() - 4.0).abs() < 0.01));
//! # Ok::<(), hairpin::Error>(())
//! ```

mod atomic;
mod contents;
mod contours;
mod csv;
mod export;
mod fault;
mod findings;
mod format;
mod gate_picture;
mod geometry;
mod import;
pub(crate) mod join;
mod json;
mod load;
mod lsy;
mod npy;
mod npz;
mod read;
pub(crate) mod rejudge;
mod save;
mod sheet;
pub(crate) mod state;
mod stored;

pub use atomic::abandon_and;
pub use findings::findings;
pub use format::Format;
pub use import::Adjustment;
pub use load::{LoadOptions, Loaded, Source, load, load_all};
pub use npz::{NpzWriter, Precision};
pub use save::{SaveOptions, Saved, Writer, save};
pub use sheet::{MAX_SHEET_TRACKS, Sheet};
pub use state::PipelineState;
pub use stored::FORMAT_VERSION;
