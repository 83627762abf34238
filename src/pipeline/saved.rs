//! All that a pipeline knows besides its config, its tracks and its pool.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::configure::check_column;
use super::spec::KernelSpec;
use super::{DeviceTracks, Pipeline, sizing};
use crate::backend::Device;
use crate::config::{Columns, Config};
use crate::error::{Error, Result};
use crate::stages::road::MAX_POINTS;
use crate::track::Tracks;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Progress {
    columns: BTreeMap<String, Vec<f32>>,
    fresh_seeds: Vec<u32>,
    is_seeded: bool,
    is_imported: bool,
    allowed: usize,
    /// Those of the kernel, which decide the order of a GPU's sums.
    points: usize,
}

impl Pipeline {
    pub(crate) fn progress(&self) -> Result<Progress> {
        Ok(Progress {
            columns: self
                .columns
                .iter()
                .map(|(key, column)| (key.to_string(), column.clone()))
                .collect(),
            fresh_seeds: self.read_fresh_seeds()?,
            is_seeded: self.is_seeded,
            is_imported: self.is_imported,
            allowed: self.allowed,
            points: self.spec.points,
        })
    }

    /// `tracks` have the config number 0, and configs that can be added to.
    pub(crate) fn resume(
        config: &Config,
        tracks: &Tracks,
        progress: &Progress,
        device: &Device,
    ) -> Result<Self> {
        let mut columns = Columns::new();
        for (key, column) in &progress.columns {
            columns.insert(check_column(config, key, Some(column), tracks.len())?, column.clone());
        }
        let (needed, spanning) =
            (sizing::needed(config, &columns)?, sizing::with_columns(config, &columns)?);
        let (wanted, layout) = (Self::layout(&spanning, needed, tracks.len()), tracks.layout());
        let has_room = wanted.capacity <= layout.capacity
            && wanted.gates <= layout.gates
            && wanted.hilly <= layout.hilly;
        if !has_room
            || config.gates.gates != tracks.has_gates()
            || progress.fresh_seeds.len() != tracks.len()
        {
            return Err(Error::Input(
                "the parts of the pipeline's state do not go together".into(),
            ));
        }
        let mut pipeline = Self::holding(
            config,
            needed,
            DeviceTracks::from_host(tracks, device)?,
            progress.is_imported,
        )?;
        let points = progress.points.clamp(layout.capacity, MAX_POINTS);
        pipeline.spec = KernelSpec::new(&spanning, points, device).and(pipeline.spec);
        pipeline.fresh_seeds = pipeline.tracks.queue.upload(&progress.fresh_seeds)?;
        (pipeline.is_seeded, pipeline.allowed) = (progress.is_seeded, progress.allowed);
        pipeline.adopt(config.clone(), columns, needed).map(|()| pipeline)
    }
}
