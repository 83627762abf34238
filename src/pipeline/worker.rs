//! One worker's share of a batch whose tracks have their own parameters.

use super::configure::check_column;
use super::spec::KernelSpec;
use super::{Pipeline, Seeds, sizing};
use crate::backend::Device;
use crate::config::{Columns, Config};
use crate::error::Result;

impl Pipeline {
    /// Empty slots for worker `rank`'s share of `total` tracks. `per_track` has values for them all,
    /// and they size the pipeline, so every worker has the capacity that one alone would.
    pub(crate) fn for_worker(
        config: &Config,
        per_track: &[(String, Vec<f32>)],
        total: usize,
        [rank, workers]: [usize; 2],
        device: &Device,
    ) -> Result<Self> {
        let mut columns = Columns::new();
        for (key, values) in per_track {
            columns.insert(check_column(config, key, Some(values), total)?, values.clone());
        }
        let spanning = sizing::with_columns(config, &columns)?;
        let places = Seeds::counting_from(0, total).shard(rank, workers)?;
        let mut pipeline =
            Self::with_limits(config, sizing::needed(config, &columns)?, places.len(), device)?;
        for column in columns.values_mut() {
            *column = places.iter().map(|place| column[place as usize]).collect();
        }
        pipeline.make_room(0, spanning.hills.is_any())?;
        pipeline.spec =
            KernelSpec::new(&spanning, 0, pipeline.resident().device()).and(pipeline.spec);
        if !columns.is_empty() {
            pipeline.adopt(config.clone(), columns, pipeline.needed)?;
        }
        Ok(pipeline)
    }
}
