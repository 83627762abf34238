//! The options that say which tracks are read.

use std::path::PathBuf;

use clap::Args;

use super::options::ConfigOptions;
use crate::Result;
use crate::io::{self, LoadOptions, Loaded};

#[derive(Args)]
pub struct InputOptions {
    /// hairpin's .npz or .json, a table of points or cones, a ROS map's or PacSim's .yaml, GeoJSON,
    /// GPX, DeepRacer's .npy, MPCC's .json or lsy_drone_racing's .toml. Several files make one batch
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Take only the track at this place in the files, counting from 0
    #[arg(long, value_name = "N")]
    pub track: Option<usize>,
    /// Multiply the file's lengths by this to get metres, such as 0.3048 for feet
    #[arg(long, value_name = "FACTOR")]
    scale: Option<f64>,
    /// Relax the centerline as a generated one is, which changes its shape and evens its width
    #[arg(long)]
    pub relax: bool,
    /// Leave out any heights and banking
    #[arg(long)]
    flat: bool,
    #[command(flatten)]
    config: ConfigOptions,
}

impl InputOptions {
    pub fn load(&self, width: Option<f64>) -> Result<Loaded> {
        let config = self.config.config()?;
        let Self { scale, relax, flat, track, .. } = *self;
        io::load_all(&self.files, &LoadOptions { width, scale, relax, flat, track, config })
    }

    /// What to call the track at `index` of those that were `loaded`.
    pub fn label(&self, loaded: &Loaded, index: usize) -> String {
        let track = format!("track {}", self.track.unwrap_or(index));
        match self.files.len() {
            1 => track,
            _ => format!("{track} ({})", self.files[loaded.file_of_track[index]].display()),
        }
    }

    /// A line for each thing that loading mended, converted or left out.
    pub fn adjustments(&self, loaded: &Loaded) -> impl Iterator<Item = String> {
        let lines = loaded.adjustments.iter();
        lines
            .map(move |(index, adjustment)| format!("{}: {adjustment}", self.label(loaded, *index)))
    }
}
