//! A batch in a device's memory.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Seeds;
use super::store::{Clear, ClearArgs};
use crate::backend::{Device, Given, Queue};
use crate::config::ConfigHistory;
use crate::error::{Error, Result};
use crate::track::{CompleteSlots, Field, Layout, Part, Tracks, copy_tracks};

/// The most tracks in a batch, so that kernels can count them in a `u32`.
pub const MAX_TRACKS: usize = 1 << 31;

/// A batch of tracks on a device.
///
/// A clone is a snapshot that costs nothing until the pipeline next writes; the pipeline then
/// moves to new memory, and the clone stays as it was. That does not hold for a pipeline that is
/// [in place](crate::Pipeline::set_in_place), of which [`DeviceTracks::snapshot`] takes a copy.
#[derive(Clone)]
pub struct DeviceTracks {
    pub(crate) parts: Vec<Part>,
    pub(crate) queue: Arc<Queue>,
    pub(crate) layout: Layout,
    pub(crate) configs: ConfigHistory,
    /// How many calls have written to it.
    pub(crate) writes: u64,
}

impl DeviceTracks {
    /// A batch with no known contents, which is not fit to be queried.
    fn allocate(queue: &Arc<Queue>, layout: Layout, configs: ConfigHistory) -> Result<Self> {
        if layout.tracks > MAX_TRACKS {
            return Err(Error::Input(format!(
                "a batch holds at most {MAX_TRACKS} tracks, not {}",
                layout.tracks
            )));
        }
        queue.check_room(layout.words())?;
        let most = layout.most_tracks(queue.max_buffer_words()).max(1);
        let part = |first: usize| {
            let layout = Layout { tracks: most.min(layout.tracks - first), ..layout };
            Ok(Part { buffer: queue.allocate(layout.words())?, layout, first })
        };
        let parts = (0..layout.tracks).step_by(most).map(part).collect::<Result<_>>()?;
        Ok(Self { parts, queue: queue.clone(), layout, configs, writes: 0 })
    }

    /// A batch of empty slots.
    pub(crate) fn empty(device: &Device, layout: Layout) -> Result<Self> {
        let mut tracks = Self::allocate(&Queue::new(device)?, layout, ConfigHistory::default())?;
        tracks.clear().map(|()| tracks)
    }

    /// A copy of `tracks` on `device`, such as to query those of a file.
    ///
    /// # Errors
    ///
    /// They do not fit in its memory, or a kernel cannot be launched.
    pub fn from_host(tracks: &Tracks, device: &Device) -> Result<Self> {
        Self::on_queue(tracks, Queue::new(device)?)
    }

    pub(super) fn on_queue(tracks: &Tracks, queue: Arc<Queue>) -> Result<Self> {
        let layout = tracks.layout();
        if queue.device().backend() == crate::Backend::Cpu {
            return Ok(Self {
                parts: vec![tracks.part.clone()],
                queue,
                layout,
                configs: tracks.configs.clone(),
                writes: 0,
            });
        }
        let copy = Self::allocate(&queue, layout, tracks.unnumbered_configs())?;
        for part in &copy.parts {
            for field in tracks.fields() {
                let words = &tracks.all_words()[layout.range(field, part.tracks())];
                let to = part.buffer.bind_from(4 * part.layout.range(field, 0..0).start);
                // SAFETY: the part is new, and this is its range for these tracks.
                unsafe { queue.write(to, bytemuck::cast_slice(words))? };
            }
            // SAFETY: each job writes its own slot.
            unsafe { queue.launch(CompleteSlots, part.layout.tracks, part.bind())? };
        }
        Ok(copy)
    }

    /// A copy of the tracks at `indices`, in that order, made on the device.
    ///
    /// # Errors
    ///
    /// An index is past the end, the copy does not fit in memory, or a kernel cannot be launched.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        let copy = Self::allocate(
            &self.queue,
            Layout { tracks: indices.len(), ..self.layout },
            ConfigHistory::default(),
        )?;
        // SAFETY: they are alike, and the copy is new.
        unsafe { copy_tracks(&self.queue, &self.parts, indices, &copy.parts)? };
        Ok(Self { configs: self.configs.select(indices), ..copy })
    }

    /// A copy with a `layout` that has more room.
    pub(super) fn enlarged(&self, layout: Layout) -> Result<Self> {
        let copy = Self::allocate(&self.queue, layout, self.configs.clone())?;
        // SAFETY: the copy is new, and has at least as many rows.
        unsafe {
            copy_tracks(&self.queue, &self.parts, &Vec::from_iter(0..self.len()), &copy.parts)?
        };
        Ok(Self { writes: self.writes + 1, ..copy })
    }

    /// The tracks as they are now: a clone, or if they are in place, a copy.
    ///
    /// # Errors
    ///
    /// The copy does not fit in memory.
    pub fn snapshot(&self) -> Result<Self> {
        let mut snapshot = self.clone();
        for part in snapshot.parts.iter_mut().filter(|part| part.buffer.is_in_place()) {
            part.buffer = self.queue.duplicate(&part.buffer)?;
        }
        Ok(snapshot)
    }

    /// Empties every slot, and gives them the seeds of run 0.
    pub(super) fn clear(&mut self) -> Result<()> {
        let first_seed = Seeds::run(0, 1).get(0)[0];
        let new = self.prepare_overwrite()?;
        for part in &new.as_ref().unwrap_or(self).parts {
            let args = Given::<ClearArgs> { batch: part.bind(), first_seed };
            // SAFETY: each job writes its own slot of an unshared part.
            unsafe { self.queue.launch(Clear, part.layout.tracks, args)? };
        }
        new.into_iter().for_each(|new| *self = new);
        Ok(())
    }

    pub(crate) fn is_in_place(&self) -> bool {
        self.parts.iter().all(|part| part.buffer.is_in_place())
    }

    /// Moves off any memory that a snapshot holds. Call it before every launch that writes to some
    /// of the slots.
    pub(super) fn unshare(&mut self) -> Result<()> {
        self.refuse_recording()?;
        self.writes += 1;
        for part in self.parts.iter_mut().filter(|part| part.buffer.is_shared()) {
            part.buffer = self.queue.duplicate(&part.buffer)?;
        }
        Ok(())
    }

    /// For a call that writes every slot: new memory, if a snapshot holds this. It has no known
    /// contents, so let it take this batch's place only once it has been filled.
    pub(super) fn prepare_overwrite(&mut self) -> Result<Option<Self>> {
        self.refuse_recording()?;
        self.writes += 1;
        let is_shared = self.parts.iter().any(|part| part.buffer.is_shared());
        let new = is_shared.then(|| Self::allocate(&self.queue, self.layout, self.configs.clone()));
        Ok(new.transpose()?.map(|new| Self { writes: self.writes, ..new }))
    }

    /// A graph would go on using memory that the pipeline has left.
    pub(crate) fn refuse_recording(&self) -> Result<()> {
        match self.is_in_place() {
            true => Ok(()),
            false => self.queue.refuse_recording("uses a pipeline that is not in place"),
        }
    }

    /// The number of tracks.
    pub fn len(&self) -> usize {
        self.layout.tracks
    }

    /// Whether there are no tracks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Rows that each track has in the arrays, used or not.
    pub fn capacity(&self) -> usize {
        self.layout.capacity
    }

    /// Whether the batch has heights and banking.
    pub fn is_hilly(&self) -> bool {
        self.layout.hilly
    }

    /// Whether it holds gate courses, and not roads.
    pub fn has_gates(&self) -> bool {
        self.layout.gates != 0
    }

    /// Where the tracks are.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    /// Waits until the device has finished.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::wait`](crate::Pipeline::wait).
    pub fn wait(&self) -> Result<()> {
        self.queue.wait()
    }

    /// Waits, and brings all the tracks to the host. On the CPU this copies nothing, unless they
    /// are in place.
    ///
    /// # Errors
    ///
    /// [The wait](crate::Pipeline::wait) fails, or they do not fit in the host's memory.
    pub fn download(&self) -> Result<Tracks> {
        match self.parts.as_slice() {
            [part] if part.buffer.on_host().is_some() && !self.is_in_place() => {
                Ok(Tracks { part: part.clone(), configs: self.configs.clone() })
            }
            [part] => Tracks::read(&self.queue, part, self.configs.clone()),
            _ => {
                let configs = self.configs.unnumbered(&self.config_numbers()?);
                Tracks::from_fields(self.layout, configs, |field, words| {
                    self.read_into(words, |part| whole(part, field))
                })
            }
        }
    }

    /// Waits, and brings one array to the host as raw words.
    ///
    /// # Errors
    ///
    /// [The wait](crate::Pipeline::wait) fails.
    pub fn read(&self, field: Field) -> Result<Vec<u32>> {
        let mut words = vec![0; whole(self.layout, field).len()];
        self.read_into(&mut words, |part| whole(part, field)).map(|()| words)
    }

    pub(super) fn config_numbers(&self) -> Result<Vec<u32>> {
        let mut numbers = vec![0; self.len()];
        self.read_into(&mut numbers, Layout::config_numbers).map(|()| numbers)
    }

    /// Fills `words` with a range of each part's.
    fn read_into(
        &self,
        mut words: &mut [u32],
        range: impl Fn(Layout) -> Range<usize>,
    ) -> Result<()> {
        for part in &self.parts {
            let range = range(part.layout);
            let (filled, rest) = words.split_at_mut(range.len());
            self.queue.read(part.buffer.bind_from(4 * range.start), filled)?;
            words = rest;
        }
        Ok(())
    }
}

fn whole(layout: Layout, field: Field) -> Range<usize> {
    layout.range(field, 0..layout.tracks)
}

impl fmt::Debug for DeviceTracks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, capacity, device) = (self.len(), self.capacity(), self.device());
        let buffers = self.parts.len();
        write!(
            formatter,
            "DeviceTracks {{ len: {len}, capacity: {capacity}, buffers: {buffers}, device: {device} }}"
        )
    }
}
