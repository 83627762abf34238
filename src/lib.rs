//! Closed, drivable race tracks from seeds, thousands at a time, on CUDA, WGPU or the CPU.
//!
//! ```
//! use hairpin::{Config, Generator, Seeds};
//!
//! let mut config = Config::new(Generator::Polar);
//! config.road.half_width = 0.05.into();
//! let tracks = hairpin::generate(&config, &Seeds::run(0, 100))?;
//! for track in tracks.iter().filter(|track| track.is_valid()) {
//!     println!("seed {}: {} long, from {:?}", track.seed(), track.length(), track.center()[0]);
//! }
//! # Ok::<(), hairpin::Error>(())
//! ```
//!
//! A [`Config`] and a seed fix a track. A [`Pipeline`] holds a batch on a [`Device`] and refills
//! any of its slots; [`Tracks`] is a batch on the host, and [`io`] writes it to files.

#![warn(missing_docs, clippy::missing_errors_doc)]

mod backend;
#[cfg(feature = "cli")]
pub mod cli;
mod config;
mod error;
mod generators;
pub mod io;
mod math;
mod palette;
mod pipeline;
#[cfg(feature = "python")]
mod python;
pub mod query;
mod rng;
mod settings;
mod stages;
mod team;
mod track;

#[cfg(feature = "cuda")]
pub use backend::cuda::on_cuda_stream;
pub use backend::{Backend, Device, DeviceArray, Element, Input, Interrupt, Item};
pub use config::{Config, KeyInfo, Preset};
pub use error::{Error, Result};
pub use generators::{Generator, Mix};
pub use half::f16;
pub use pipeline::{Batches, DeviceTracks, Pipeline, Seeds, centerlines, generate};
pub use settings::Param;
pub use track::{Defects, Field, Gate, Gates, Measures, Road, Tally, Track, Tracks};

/// The typed parameters that make up a [`Config`].
pub mod params {
    pub use crate::generators::params::*;
    pub use crate::generators::{Corners, GeneratorParams, Shape, SiteLayout};
    pub use crate::stages::{Bounds, Direction, GateParams, Hills, Relax, RoadParams};
}

/// The manual's Rust examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/batches.md")]
#[doc = include_str!("../docs/queries.md")]
#[doc = include_str!("../docs/racing-lines.md")]
#[doc = include_str!("../docs/hills.md")]
#[doc = include_str!("../docs/gates.md")]
#[doc = include_str!("../docs/files.md")]
#[doc = include_str!("../docs/importing.md")]
#[doc = include_str!("../docs/training.md")]
struct Manual;
