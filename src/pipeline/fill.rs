//! Filling a pipeline's slots from seeds.

use super::make::{Make, MakeArgs, SlotChoice};
use super::pool::{self, DrawArgs, DrawTracks};
use super::seeds::Source;
use super::{DeviceTracks, Pipeline, Seeds};
use crate::backend::{Binding, Buffer, Given, Input, Jobs, MaskArray};
use crate::error::{Error, Result};
use crate::track::{Field, NO_GENERATOR, Part};

/// The most seeds that a course tries for a slot in one reset.
const COURSE_SEEDS: u32 = 16;

/// The slots that a call fills.
#[derive(Clone, Copy)]
enum Slots<'a> {
    All(&'a Seeds),
    /// With these seeds, or else each with its next fresh one.
    Listed(&'a [usize], Option<&'a Seeds>),
    /// `seeds` is the most that each tries.
    Masked {
        mask: &'a MaskArray,
        only_failed: bool,
        seeds: u32,
    },
}

impl Pipeline {
    /// Fills every slot from its seed. A run, and any first call, also fixes the fresh seeds that the
    /// slots will move on to. Later seeds of your own choice leave those as they were.
    ///
    /// # Errors
    ///
    /// There is not one seed for each slot, or the kernel cannot be launched. After
    /// [`Error::Interrupted`] the slots are empty.
    pub fn generate(&mut self, seeds: &Seeds) -> Result<()> {
        if seeds.len() != self.len() {
            return Err(Error::Input(format!(
                "the pipeline has {} slots, and got {} seeds",
                self.len(),
                seeds.len()
            )));
        }
        let outcome = self.unshare_fresh_seeds().and_then(|()| {
            let new = self.tracks.prepare_overwrite()?;
            self.fill(new.as_ref().unwrap_or(&self.tracks), Slots::All(seeds))?;
            new.into_iter().for_each(|new| self.tracks = new);
            (self.is_seeded, self.is_imported) = (true, false);
            // A recorded launch may never run.
            if !self.tracks.queue.is_recording()? {
                self.tracks.configs = self.tracks.configs.latest();
            }
            Ok(())
        });
        if let Err(Error::Interrupted) = outcome {
            self.tracks.clear()?;
        }
        outcome
    }

    /// Moves each of `slots` on to a fresh seed and its track. The other slots are unchanged, and
    /// the cost follows the number of slots. A slot that is named twice moves on once.
    ///
    /// # Errors
    ///
    /// A slot does not exist, or the kernel cannot be launched.
    pub fn regenerate(&mut self, slots: &[usize]) -> Result<()> {
        let mut slots = slots.to_vec();
        slots.sort_unstable();
        slots.dedup();
        self.check_slots(&slots, slots.len(), "")?;
        self.refill(Slots::Listed(&slots, None))
    }

    /// Fills each of `slots` from the seed at the same place in `seeds`. Their fresh seeds go on
    /// from where they were.
    ///
    /// # Errors
    ///
    /// A slot does not exist or is named twice, there is not one seed for each, or the kernel cannot
    /// be launched.
    pub fn regenerate_with(&mut self, slots: &[usize], seeds: &Seeds) -> Result<()> {
        self.check_slots(slots, seeds.len(), "seeds")?;
        let pooled = self.pooled_tracks().map_or(usize::MAX, |pool| pool.layout.tracks);
        if let Some(seed) = seeds.iter().find(|&seed| seed as usize >= pooled) {
            return Err(Error::Input(format!("there is no track {seed} in a pool of {pooled}")));
        }
        self.refill(Slots::Listed(slots, Some(seeds)))
    }

    /// Starts the fresh seeds of each of `slots` again from its seed, and fills it: from that seed, or
    /// with a pool, by a draw. What the slot does from then on depends on that seed alone. Without a pool
    /// of tracks, the user's own stay. It waits for the device.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::regenerate_with`].
    pub fn restart(&mut self, slots: &[usize], seeds: &Seeds) -> Result<()> {
        self.check_slots(slots, seeds.len(), "seeds")?;
        let (mut fresh, mut picked) = (self.read_fresh_seeds()?, vec![false; self.len()]);
        for (index, &slot) in slots.iter().enumerate() {
            (fresh[slot], picked[slot]) = (seeds.get(index)[1], true);
        }
        self.unshare_fresh_seeds()?;
        // SAFETY: it has a word for each slot, and is not shared.
        unsafe { self.tracks.queue.write(self.fresh_seeds.bind(), bytemuck::cast_slice(&fresh))? };
        self.is_seeded = true;
        if self.pool.is_some() {
            return self.regenerate_masked(&picked);
        }
        let (generators, attempts) =
            (self.tracks.read(Field::Generator)?, self.tracks.read(Field::Attempts)?);
        let is_free =
            |&(&slot, _): &(&usize, u32)| generators[slot] != NO_GENERATOR || attempts[slot] == 0;
        let (free, seeds): (Vec<usize>, Vec<u32>) =
            slots.iter().zip(seeds.iter()).filter(is_free).unzip();
        if free.is_empty() { Ok(()) } else { self.regenerate_with(&free, &seeds.into()) }
    }

    pub(super) fn read_fresh_seeds(&self) -> Result<Vec<u32>> {
        let mut fresh = vec![0; self.len()];
        self.tracks.queue.read(self.fresh_seeds.bind(), &mut fresh).map(|()| fresh)
    }

    fn pooled_tracks(&self) -> Option<&Part> {
        self.pool.as_ref()?.tracks.as_ref()?.parts.first()
    }

    /// Like [`Pipeline::regenerate`], for the slots whose flag is set, but for any that hold the
    /// user's own tracks. `mask` has a `bool` for each slot. If it is a [`DeviceArray`](crate::DeviceArray), the host never sees it, and with a
    /// pipeline that is [in place](Pipeline::set_in_place) a CUDA graph can record the call.
    ///
    /// # Errors
    ///
    /// The mask has another length or type, or the kernel cannot be launched.
    pub fn regenerate_masked<'a>(&mut self, mask: impl Into<Input<'a>>) -> Result<()> {
        let mask = mask.into().mask(&self.tracks.queue, self.len(), 1)?;
        self.refill(Slots::Masked { mask: &mask, only_failed: false, seeds: 1 })
    }

    /// Gives each slot with an agent that `mask` picks a valid track, as far as [`COURSE_SEEDS`] can:
    /// a new one, or with `only_failed`, in place of a generated one that is invalid.
    pub(crate) fn draw_until_valid(&mut self, mask: &MaskArray, only_failed: bool) -> Result<()> {
        if self.is_imported && self.pooled_tracks().is_none() && !self.tracks.is_in_place() {
            // It has no slot to fill, and a GPU would compile a kernel to find that out.
            return Ok(());
        }
        self.refill(Slots::Masked { mask, only_failed, seeds: COURSE_SEEDS })
    }

    /// Refuses slots that are out of range or repeated, or are not as many as the `items`.
    pub(super) fn check_slots(&self, slots: &[usize], items: usize, name: &str) -> Result<()> {
        let mut sorted = slots.to_vec();
        sorted.sort_unstable();
        let problem = if slots.len() != items {
            format!("there are {} slots and {items} {name}", slots.len())
        } else if let Some(slot) = sorted.last().filter(|&&slot| slot >= self.len()) {
            format!("there is no slot {slot} in a batch of {}", self.len())
        } else if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            format!("slot {} is named twice", pair[0])
        } else {
            return Ok(());
        };
        Err(Error::Input(problem))
    }

    /// Compiles the kernel that fills slots, which its first launch would do otherwise.
    pub(super) fn compile(&self) -> Result<()> {
        let Some(part) = self.tracks.parts.first() else { return Ok(()) };
        let (queue, make) = (&self.tracks.queue, self.make_args(part));
        match self.pooled_tracks() {
            Some(pool) => queue.compile(DrawTracks, Given::<DrawArgs> { make, from: pool.bind() }),
            None => queue.compile(Make(self.spec), make),
        }
    }

    fn make_args<'a>(&'a self, part: &'a Part) -> Given<'a, MakeArgs> {
        Given::<MakeArgs> {
            batch: part.bind(),
            table: self.table.bind(),
            choice: SlotChoice::Counting as u32,
            first_seed: 0,
            list: Binding::NONE,
            mask: Binding::NONE,
            flags_per_slot: 0,
            fresh_seeds: self.fresh_seeds.bind(),
            pool: pool::bind(self.pool.as_ref()),
            replaces_own: self.pooled_tracks().is_some(),
            restart: false,
            only_failed: false,
            seeds: 1,
            first_attempt: 0,
            end_attempt: u32::MAX,
        }
    }

    /// Moves off any memory that a snapshot or a clone holds.
    pub(super) fn unshare(&mut self) -> Result<()> {
        self.tracks.unshare().and_then(|()| self.unshare_fresh_seeds())
    }

    fn unshare_fresh_seeds(&mut self) -> Result<()> {
        if self.fresh_seeds.is_shared() {
            self.fresh_seeds = self.tracks.queue.duplicate(&self.fresh_seeds)?;
        }
        Ok(())
    }

    fn refill(&mut self, slots: Slots) -> Result<()> {
        self.unshare()?;
        self.is_imported &= matches!(slots, Slots::Masked { .. });
        self.fill(&self.tracks, slots)
    }

    /// `tracks` are this pipeline's or will be. Neither they nor the fresh seeds are shared. Listed
    /// slots are distinct and exist, and a mask has as many flags for each slot.
    fn fill(&self, tracks: &DeviceTracks, slots: Slots) -> Result<()> {
        for part in &tracks.parts {
            let (mut args, mut list) = (self.make_args(part), None);
            let entry =
                |slot: usize, [seed, start]: [u32; 2]| [(slot - part.first) as u32, seed, start];
            let choice = match slots {
                Slots::All(seeds) => {
                    args.restart = seeds.is_fresh || !self.is_seeded;
                    if let Source::Counting { first, .. } = seeds.source {
                        args.first_seed = first;
                        if seeds.is_fresh { SlotChoice::Run } else { SlotChoice::Counting }
                    } else {
                        list = Some(Vec::from_iter(
                            part.tracks().map(|slot| entry(slot, seeds.get(slot))),
                        ));
                        SlotChoice::Listed
                    }
                }
                Slots::Listed(slots, seeds) => {
                    let own =
                        slots.iter().enumerate().filter(|(_, slot)| part.tracks().contains(slot));
                    let seed = |index| seeds.map_or([0; 2], |seeds| seeds.get(index));
                    list = Some(own.map(|(index, &slot)| entry(slot, seed(index))).collect());
                    if seeds.is_some() { SlotChoice::Listed } else { SlotChoice::ListedNext }
                }
                Slots::Masked { mask, only_failed, seeds } => {
                    (args.mask, args.flags_per_slot) =
                        (mask.flags.bind(), mask.flags.len() / self.len());
                    (args.only_failed, args.seeds) = (only_failed, seeds);
                    SlotChoice::Masked
                }
            };
            let uploaded = list.as_ref().map(|list| tracks.queue.upload(list)).transpose()?;
            (args.choice, args.list) =
                (choice as u32, uploaded.as_ref().map_or(Binding::NONE, Buffer::bind));
            let count = list.map_or(part.layout.tracks, |list| list.len());
            match self.pooled_tracks().filter(|_| !matches!(slots, Slots::All(_))) {
                // SAFETY: the batch has at least the pool's rows.
                Some(pool) => unsafe {
                    tracks.queue.launch(
                        DrawTracks,
                        count,
                        Given::<DrawArgs> { make: args, from: pool.bind() },
                    )?
                },
                // SAFETY: the kernel and the limits come from the checked config whose table is bound.
                None => unsafe { self.launch_attempts(count, args)? },
            }
        }
        Ok(())
    }

    /// Makes all the attempts at all the seeds, in as many launches as the device needs.
    unsafe fn launch_attempts(&self, count: usize, mut args: Given<MakeArgs>) -> Result<()> {
        let (queue, kernel) = (&self.tracks.queue, Make(self.spec));
        let (weight, attempts) =
            (self.spec.attempt_weight(&self.config), self.config.road.max_attempts);
        let per_launch = queue.steps_per_launch(Jobs { count, weight }.worst_seconds(kernel));
        let (seeds, seeds_per_launch) = (args.seeds, (per_launch / attempts).max(1));
        let jobs = Jobs { count, weight: weight * per_launch.min(seeds * attempts) as f32 };
        for tried in (0..seeds).step_by(seeds_per_launch as usize) {
            args.seeds = seeds_per_launch.min(seeds - tried);
            for first in (0..attempts).step_by(per_launch as usize) {
                (args.first_attempt, args.end_attempt) = (first, first.saturating_add(per_launch));
                unsafe { queue.launch(kernel, jobs, args)? };
                args.only_failed = true;
            }
        }
        Ok(())
    }
}
