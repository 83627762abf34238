//! Batches and pipelines as values that serde can write, for checkpoints and for other processes.

use std::io::Read;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::fault::Fault;
use super::stored;
use crate::config::ConfigHistory;
use crate::pipeline::Progress;
use crate::track::Layout;
use crate::{Config, Device, Error, Pipeline, Result, Tracks};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct TracksState {
    capacity: usize,
    hilly: bool,
    gates: usize,
    /// The fields, end to end. Of a field with rows, each track has only those in use, after a word with
    /// their size in words.
    pub words: ByteBuf,
    /// As in an `.npz` file.
    config_changes: Vec<String>,
    config_index: Vec<u32>,
}

impl TracksState {
    pub fn of(tracks: &Tracks, config: &Config) -> Self {
        let Layout { capacity, hilly, gates, .. } = tracks.layout();
        let mut words = Vec::new();
        for field in tracks.fields() {
            let Some(counter) = field.counted_by() else {
                words.extend_from_slice(bytemuck::cast_slice(tracks.words(field)));
                continue;
            };
            for (index, &count) in tracks.words(counter).iter().enumerate() {
                let rows = tracks.of_track(field, index);
                let used = &rows[..rows.len().min(count as usize * field.words())];
                words.extend((used.len() as u32).to_ne_bytes());
                words.extend_from_slice(bytemuck::cast_slice(used));
            }
        }
        let (mut config_changes, mut config_index) = (Vec::new(), Vec::new());
        for alike in stored::config_changes(tracks, config).chunk_by(|a, b| a == b) {
            config_index.extend(alike.iter().map(|_| config_changes.len() as u32));
            config_changes.push(alike[0].to_string());
        }
        Self { capacity, hilly, gates, words: words.into(), config_changes, config_index }
    }

    /// The tracks, checked but not judged again.
    pub fn tracks(&self, config: &Config) -> Result<Tracks> {
        self.tracks_of(&self.words, config)
    }

    /// Likewise, where its words were kept apart.
    pub fn tracks_of(&self, mut bytes: &[u8], config: &Config) -> Result<Tracks> {
        let Self { capacity, hilly, gates, .. } = *self;
        let layout = Layout { tracks: self.config_index.len(), capacity, hilly, gates };
        let foreign = || Fault::new("they come from another version of hairpin");
        let mut read = || {
            stored::check_rows(layout)?;
            let changes =
                self.config_index.iter().map(|&index| self.config_changes.get(index as usize));
            let changes: Vec<_> = changes.collect::<Option<_>>().ok_or_else(foreign)?;
            let configs = stored::configs(config, changes.into_iter().map(String::as_str))?;
            let mut take = |words: &mut [u32]| {
                bytes.read_exact(bytemuck::cast_slice_mut(words)).map_err(|_| foreign())
            };
            let tracks = stored::unjudged(layout, 0, configs, |field, words| {
                if field.counted_by().is_none() {
                    return take(words);
                }
                words.chunks_mut(layout.rows(field) * field.words()).try_for_each(|rows| {
                    let mut used = [0];
                    take(&mut used)?;
                    take(rows.get_mut(..used[0] as usize).ok_or_else(foreign)?)
                })
            })?;
            if bytes.is_empty() { Ok(tracks) } else { Err(foreign()) }
        };
        read().map_err(|fault| {
            Error::Input(format!("the saved tracks cannot be restored: {}", fault.cause))
        })
    }
}

/// All that a [`Pipeline`] needs to go on as it would have. Write it with any format of serde's.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct PipelineState {
    /// As TOML, since not every format can hold a table.
    config: String,
    tracks: TracksState,
    progress: Progress,
    /// Its seeds, their weights and any tracks.
    pool: Option<(Vec<u32>, Vec<f32>, Option<TracksState>)>,
}

impl Pipeline {
    /// Waits, and copies its tracks, its config, its fresh seeds and its pool.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::tracks`].
    pub fn save_state(&self) -> Result<PipelineState> {
        let saved = |tracks: &crate::DeviceTracks| {
            tracks.download().map(|it| TracksState::of(&it, self.config()))
        };
        let pool = self.pool.as_ref().map(|pool| {
            let tracks = pool.tracks.as_ref().map(saved).transpose();
            tracks.map(|tracks| (pool.seeds.clone(), pool.weights.clone(), tracks))
        });
        Ok(PipelineState {
            config: self.config().to_table().to_string(),
            tracks: saved(self.resident())?,
            progress: self.progress()?,
            pool: pool.transpose()?,
        })
    }

    /// The pipeline that was saved. On the same kind of device it goes on exactly as that one would.
    ///
    /// # Errors
    ///
    /// The state is damaged, or as for [`Pipeline::new`].
    pub fn restore(state: &PipelineState, device: &Device) -> Result<Self> {
        let config = Config::from_toml(&state.config)?;
        let mut tracks = state.tracks.tracks(&config)?;
        tracks.configs = ConfigHistory::of_tracks(tracks.iter().map(|track| track.config()));
        let mut pipeline = Self::resume(&config, &tracks, &state.progress, device)?;
        if let Some((seeds, weights, tracks)) = &state.pool {
            match tracks {
                Some(tracks) => pipeline.set_track_pool(&tracks.tracks(&config)?)?,
                None => pipeline.set_seed_pool(&seeds.clone().into())?,
            }
            pipeline.set_pool_weights(weights)?;
        }
        Ok(pipeline)
    }
}
