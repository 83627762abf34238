//! A fixed set of seeds or of tracks, from which slots draw their next ones by weight.

use super::make::{MakeArgs, is_wanted, seeds, slot_of};
use super::own_gates::as_own;
use super::store::store_config;
use super::{DeviceTracks, Pipeline, Seeds};
use crate::backend::{Binding, Buffer, Given, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::rng::{hash, unreserved};
use crate::settings::Values;
use crate::team::prelude::*;
use crate::track::{BatchView, Field, Tracks, complete, copy_fields};

/// The most entries. Each then still has over a hundred of the 2³¹ draws.
const MAX_POOL: usize = 1 << 24;

#[derive(Clone)]
pub(crate) struct Pool {
    /// For a pool of tracks, their places in it.
    pub seeds: Vec<u32>,
    pub weights: Vec<f32>,
    pub tracks: Option<DeviceTracks>,
    /// See [`PoolView`].
    buffer: Buffer,
}

arguments! {
    pub struct PoolView {
        /// For each entry, the number under which a draw of 31 bits picks it or an earlier one. Then
        /// come their seeds.
        words: Words,
        /// 0 if there is no pool.
        len: usize,
    }
}

#[cube]
impl PoolView {
    /// The seed at this place in a slot's sequence of `fresh` ones.
    #[inline(always)]
    pub fn draw(self, fresh: u32) -> u32 {
        let mut seed = unreserved(fresh);
        if self.len != 0 {
            let drawn = hash(fresh) >> 1;
            let mut low: usize = 0;
            let mut high = self.len - 1;
            while low < high {
                let middle = (low + high) / 2;
                let is_later = self.words.word(middle) <= drawn;
                low = select(is_later, middle + 1, low);
                high = select(is_later, high, middle);
            }
            seed = self.words.word(self.len + low);
        }
        seed
    }
}

pub fn bind(pool: Option<&Pool>) -> Given<'_, PoolView> {
    let (words, len) =
        pool.map_or((Binding::NONE, 0), |pool| (pool.buffer.bind(), pool.seeds.len()));
    Given::<PoolView> { words, len }
}

/// The words of a [`PoolView`].
fn words(seeds: &[u32], weights: &[f32]) -> Result<Vec<u32>> {
    if !(1..=MAX_POOL).contains(&seeds.len()) {
        return Err(Error::Input(format!(
            "a pool holds from 1 to {MAX_POOL} tracks, not {}",
            seeds.len()
        )));
    }
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    let problem = if weights.len() != seeds.len() {
        format!(
            "needs one number for each of the pool's {} tracks, not {}",
            seeds.len(),
            weights.len()
        )
    } else if weights.iter().any(|weight| !(0.0..=f32::MAX).contains(weight)) || total == 0.0 {
        "must be finite and not negative, and not all 0".into()
    } else {
        let sums = weights.iter().scan(0.0, |sum, &weight| {
            *sum += f64::from(weight);
            Some((*sum / total * 2f64.powi(31)) as u32)
        });
        return Ok(sums.chain(seeds.iter().copied()).collect());
    };
    Err(Error::setting("weights", problem))
}

arguments! {
    pub struct DrawArgs {
        pub make: MakeArgs,
        pub from: BatchView,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn draw_tracks(job: &Job, args: &DrawArgs) {
    let (batch, slot) = (args.make.batch, slot_of(job, &args.make));
    let is_picked = is_wanted(&args.make, slot);
    let (seed, fresh) = seeds(job, &args.make, slot);
    // All have read the slot before any writes it.
    job.team.sync_buffers();
    if is_picked {
        copy_fields(job.team, args.from, (seed as usize).min(args.from.tracks - 1), batch, slot);
        if leader() {
            args.make.fresh_seeds.set_word(batch.first + slot, fresh);
            batch.set_word(slot, Field::Seed, seed);
            store_config(
                batch,
                slot,
                Values { table: args.make.table, track: batch.first + slot, seed },
            );
        }
        complete(job.team, batch, slot);
    }
}

plain_kernel! {
    /// A job is as for `Make`.
    DrawTracks runs draw_tracks(DrawArgs), 256 at a time, in teams of 128
}

impl Pipeline {
    /// From now on, a slot that moves on to a fresh seed draws one of these, each as likely as the
    /// others. The tracks that it holds now stay.
    ///
    /// # Errors
    ///
    /// There are no seeds or over 2²⁴, or a CUDA graph has recorded a reset.
    pub fn set_seed_pool(&mut self, seeds: &Seeds) -> Result<()> {
        self.adopt_pool(seeds.iter().collect(), None)
    }

    /// Likewise, slots draw copies of `tracks`, such as real circuits. Each has its place among them as its
    /// seed, also for [`Pipeline::regenerate_with`]. Masked resets then replace the user's own tracks too.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::set_seed_pool`]; one of them is empty; or they are of another kind than the
    /// pipeline's, or need more room than it has in place.
    pub fn set_track_pool(&mut self, tracks: &Tracks) -> Result<()> {
        let (theirs, ours) = (tracks.layout(), self.tracks.layout);
        if (theirs.gates == 0) != (ours.gates == 0) || theirs.gates > ours.gates {
            return Err(Error::Input(
                "the pool must hold the pipeline's kind of track, with no more gates".into(),
            ));
        } else if let Some(empty) = tracks.iter().find(|track| track.is_empty()) {
            return Err(Error::Input(format!("track {} of the pool is empty", empty.index())));
        }
        let pool = DeviceTracks::on_queue(&as_own(tracks)?, self.tracks.queue.clone())?;
        if pool.parts.len() > 1 {
            return Err(Error::Input(
                "a pool of tracks must fit the device's largest buffer".into(),
            ));
        }
        self.make_room(theirs.capacity, theirs.hilly)?;
        self.adopt_pool((0..tracks.len() as u32).collect(), Some(pool))
    }

    /// Makes each of the pool's entries as likely as its weight, such as for prioritized replay. A CUDA
    /// graph follows this.
    ///
    /// # Errors
    ///
    /// There is no pool, or not one finite weight for each entry that is not negative, or all are 0.
    pub fn set_pool_weights(&mut self, weights: &[f32]) -> Result<()> {
        let pool =
            self.pool.as_mut().ok_or_else(|| Error::setting("weights", "need a pool of tracks"))?;
        let (queue, words) = (&self.tracks.queue, words(&pool.seeds, weights)?);
        if queue.is_recorded(&pool.buffer) {
            // SAFETY: it has as many words, and only this pipeline's launches read it.
            unsafe { queue.write(pool.buffer.bind(), bytemuck::cast_slice(&words))? };
        } else {
            pool.buffer = queue.upload(&words)?;
        }
        pool.weights = weights.to_vec();
        Ok(())
    }

    /// Goes back to fresh seeds.
    ///
    /// # Errors
    ///
    /// A CUDA graph has recorded a reset.
    pub fn clear_pool(&mut self) -> Result<()> {
        self.refuse_recorded_pool().map(|()| self.pool = None)
    }

    fn refuse_recorded_pool(&self) -> Result<()> {
        if self.tracks.queue.is_recorded(&self.table) {
            return Err(Error::Input(
                "a CUDA graph would go on drawing as before: set the pool before recording".into(),
            ));
        }
        Ok(())
    }

    fn adopt_pool(&mut self, seeds: Vec<u32>, tracks: Option<DeviceTracks>) -> Result<()> {
        self.refuse_recorded_pool()?;
        let weights = vec![1.0; seeds.len()];
        let buffer = self.tracks.queue.upload(&words(&seeds, &weights)?)?;
        self.pool = Some(Pool { seeds, weights, tracks, buffer });
        if self.table.is_in_place() { self.compile() } else { Ok(()) }
    }
}
