//! A batch on the host.

use std::fmt;
use std::slice::from_ref;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::{CompleteSlots, Field, Layout, Part, Tally, Track, copy_tracks};
use crate::backend::{Buffer, Device, Element, HostWords, Queue};
use crate::config::ConfigHistory;
use crate::error::{Error, Result};

/// A batch of tracks in host memory. It never changes, and cloning it is cheap.
#[derive(Clone)]
pub struct Tracks {
    /// All of it, in a buffer that hairpin allocated on the host.
    pub(crate) part: Part,
    pub(crate) configs: ConfigHistory,
}

impl Tracks {
    /// A batch whose every field `fill` writes, into words that start at zero. It need not write
    /// the rows past a track's count. Every track's config number is 0.
    pub(crate) fn from_fields(
        layout: Layout,
        configs: ConfigHistory,
        mut fill: impl FnMut(Field, &mut [u32]) -> Result<()>,
    ) -> Result<Self> {
        let mut words = HostWords::zeroed(layout.words())?;
        for field in layout.fields() {
            fill(field, &mut words.as_mut_slice()[layout.range(field, 0..layout.tracks)])?;
        }
        Self::completed(words, layout, configs)
    }

    /// Waits, and copies a part that is a whole batch from `queue`.
    pub(crate) fn read(queue: &Queue, part: &Part, configs: ConfigHistory) -> Result<Self> {
        let mut words = HostWords::zeroed(part.layout.words())?;
        queue.read(part.buffer.bind(), words.as_mut_slice())?;
        if queue.flag_bytes() == 1 {
            return Ok(Self { part: Part { buffer: Buffer::new(words), ..*part }, configs });
        }
        Self::completed(words, part.layout, configs)
    }

    fn completed(words: HostWords, layout: Layout, configs: ConfigHistory) -> Result<Self> {
        let part = Part { buffer: Buffer::new(words), layout, first: 0 };
        // SAFETY: each job writes its own slot of a new buffer.
        unsafe { Queue::new(&Device::cpu())?.launch(CompleteSlots, layout.tracks, part.bind())? };
        Ok(Self { part, configs })
    }

    pub(crate) fn layout(&self) -> Layout {
        self.part.layout
    }

    /// The whole buffer.
    pub(crate) fn all_words(&self) -> &[u32] {
        self.part.buffer.on_host().expect("tracks are on the host")
    }

    pub(crate) fn config_numbers(&self) -> &[u32] {
        &self.all_words()[self.layout().config_numbers()]
    }

    /// Its tracks' configs, for a copy that lacks their numbers.
    pub(crate) fn unnumbered_configs(&self) -> ConfigHistory {
        self.configs.unnumbered(self.config_numbers())
    }

    /// The arrays that it has: [`Field::ALL`] but for those of another kind of batch.
    pub fn fields(&self) -> impl Iterator<Item = Field> + Clone + use<> {
        self.layout().fields()
    }

    /// Whether it has heights and banking.
    pub fn is_hilly(&self) -> bool {
        self.layout().hilly
    }

    /// Whether it holds gate courses, and not roads.
    pub fn has_gates(&self) -> bool {
        self.layout().gates != 0
    }

    /// The shape of one of its arrays.
    pub fn shape(&self, field: Field) -> Vec<usize> {
        self.layout().shape(field)
    }

    /// The number of tracks.
    pub fn len(&self) -> usize {
        self.layout().tracks
    }

    /// Whether there are no tracks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Rows that each track has in the arrays, used or not.
    pub fn capacity(&self) -> usize {
        self.layout().capacity
    }

    /// One track, or `None` past the end.
    pub fn get(&self, index: usize) -> Option<Track<'_>> {
        (index < self.len()).then_some(Track { tracks: self, index })
    }

    /// Every track, valid or not.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Track<'_>> + Clone {
        (0..self.len()).map(|index| Track { tracks: self, index })
    }

    /// A copy of the tracks at `indices`, in that order.
    ///
    /// # Errors
    ///
    /// An index is past the end, or there is no memory for the copy.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        self.copied(indices, self.is_hilly())
    }

    /// The same tracks in plan, without heights or banking.
    ///
    /// # Errors
    ///
    /// There is no memory for the copy.
    pub fn flattened(&self) -> Result<Self> {
        if self.is_hilly() {
            self.copied(&Vec::from_iter(0..self.len()), false)
        } else {
            Ok(self.clone())
        }
    }

    fn copied(&self, indices: &[usize], hilly: bool) -> Result<Self> {
        let (queue, layout) =
            (Queue::new(&Device::cpu())?, Layout { tracks: indices.len(), hilly, ..self.layout() });
        let part = Part { buffer: queue.allocate(layout.words())?, layout, first: 0 };
        // SAFETY: both are on the host and have one capacity, and the copy is new.
        unsafe { copy_tracks(&queue, from_ref(&self.part), indices, from_ref(&part))? };
        Ok(Self { part, configs: self.configs.select(indices) })
    }

    /// How many tracks have no defect.
    pub fn valid_count(&self) -> usize {
        self.words(Field::Valid).iter().filter(|&&valid| valid != 0).count()
    }

    /// How many are invalid, why, and what would help.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        tally.add(self);
        tally
    }

    /// A whole array as raw words, in the order of [`Tracks::shape`]. One that the batch lacks is
    /// empty.
    pub fn words(&self, field: Field) -> &[u32] {
        &self.all_words()[self.layout().range(field, 0..self.len())]
    }

    /// A whole array of `f32`, in the order of [`Tracks::shape`].
    ///
    /// # Errors
    ///
    /// The field holds another type.
    pub fn floats(&self, field: Field) -> Result<&[f32]> {
        match field.element() {
            Element::F32 => Ok(bytemuck::cast_slice(self.words(field))),
            other => Err(Error::Input(format!("`{}` holds {other:?}, not F32", field.name()))),
        }
    }

    /// An array of `f32` rounded to `f16`, which keeps three digits: enough to observe a track,
    /// but the judge's verdict is on the `f32` points.
    ///
    /// # Errors
    ///
    /// The field holds another type, or a value past 65,504.
    pub fn halves(&self, field: Field) -> Result<Vec<f16>> {
        let floats = self.floats(field)?;
        let mut halves = vec![f16::ZERO; floats.len()];
        halves.convert_from_f32_slice(floats);
        if halves.iter().any(|half| half.is_infinite()) {
            let name = field.name();
            return Err(Error::Input(format!("`{name}` has values too large for f16: use f32")));
        }
        Ok(halves)
    }

    pub(crate) fn of_track(&self, field: Field, index: usize) -> &[u32] {
        &self.all_words()[self.layout().range(field, index..index + 1)]
    }
}

/// Batches are equal when all their bits are.
impl PartialEq for Tracks {
    fn eq(&self, other: &Self) -> bool {
        self.layout() == other.layout() && self.fields().all(|f| self.words(f) == other.words(f))
    }
}

impl fmt::Debug for Tracks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, valid, capacity) = (self.len(), self.valid_count(), self.capacity());
        write!(formatter, "Tracks {{ len: {len}, valid: {valid}, capacity: {capacity} }}")
    }
}
