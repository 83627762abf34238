//! Where everything lies in a batch's buffer.
//!
//! The fields that every batch has come first, one array after another. Then come the `Bool` ones
//! again as [`Flags`], each track's config number and revision, and its [blocks](super::blocks). A hilly
//! batch goes on with `height`, `bank` and the heights of the borders.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::{OVERRUN, block_words};
use super::{Field, NO_GENERATOR};
use crate::backend::{Buffer, Element, Given, arguments};
use crate::rng::hash;
use crate::team::prelude::*;

const FIELDS: usize = Field::ALL.len();
const HILL_FIELDS: usize = FIELDS - Field::Height as usize;

/// What the fields of every batch hold, before some place in [`Field::ALL`].
#[derive(Clone, Copy)]
struct Before {
    point_words: usize,
    track_words: usize,
    flags: usize,
}

const BEFORE: [Before; FIELDS + 1] = {
    let mut before = [Before { point_words: 0, track_words: 0, flags: 0 }; FIELDS + 1];
    let mut index = 0;
    while index < FIELDS {
        let (field, mut next) = (Field::ALL[index], before[index]);
        match (field.is_of_hills(), field.is_per_point()) {
            (true, _) => {}
            (false, true) => next.point_words += field.words(),
            (false, false) => next.track_words += field.words(),
        }
        next.flags += matches!(field.element(), Element::Bool) as usize;
        index += 1;
        before[index] = next;
    }
    before
};

/// Rounds up to 256 bytes, the alignment that DLPack asks for.
#[cube]
#[inline(always)]
fn aligned(words: usize) -> usize {
    words.div_ceil(64) * 64
}

#[cube]
#[inline(always)]
fn words_per_track(capacity: usize, #[comptime] field: Field) -> usize {
    select(field.is_per_point(), capacity, 1usize) * field.words()
}

#[cube]
#[inline(always)]
fn required_words(tracks: usize, capacity: usize, #[comptime] position: usize) -> usize {
    let before = comptime!(BEFORE[position]);
    aligned(tracks * capacity) * before.point_words + aligned(tracks) * before.track_words
}

/// The flags before those of the field at `position`. Each has room for a word.
#[cube]
#[inline(always)]
fn flags_before(tracks: usize, #[comptime] position: usize) -> usize {
    tracks.div_ceil(256) * 256 * comptime!(BEFORE[position].flags)
}

#[cube]
#[inline(always)]
fn config_numbers_start(tracks: usize, capacity: usize) -> usize {
    required_words(tracks, capacity, FIELDS) + flags_before(tracks, FIELDS)
}

#[cube]
#[inline(always)]
fn blocks_start(tracks: usize, capacity: usize) -> usize {
    config_numbers_start(tracks, capacity) + 2 * aligned(tracks)
}

/// The word after so many of the hills' arrays, which have a word for each point.
#[cube]
#[inline(always)]
fn after_hill_arrays(tracks: usize, capacity: usize, arrays: usize) -> usize {
    let blocks = aligned(tracks * block_words(capacity));
    blocks_start(tracks, capacity) + blocks + arrays * aligned(tracks * capacity)
}

#[cube]
#[inline(always)]
fn start(tracks: usize, capacity: usize, #[comptime] field: Field) -> usize {
    if comptime!(field.is_of_hills()) {
        after_hill_arrays(tracks, capacity, comptime!(field as usize - Field::Height as usize))
    } else {
        required_words(tracks, capacity, comptime!(field as usize))
    }
}

/// What fixes where everything in a batch is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub tracks: usize,
    pub capacity: usize,
    pub hilly: bool,
}

impl Layout {
    pub fn words(self) -> usize {
        let arrays = if self.hilly { HILL_FIELDS + 2 } else { 0 };
        after_hill_arrays(self.tracks, self.capacity, arrays) + OVERRUN
    }

    pub fn has(self, field: Field) -> bool {
        self.hilly || !field.is_of_hills()
    }

    pub fn fields(self) -> impl Iterator<Item = Field> + Clone {
        Field::ALL.iter().copied().filter(move |&field| self.has(field))
    }

    /// The words of `field` for some of the tracks: none, if the batch lacks it.
    pub fn range(self, field: Field, tracks: Range<usize>) -> Range<usize> {
        if !self.has(field) {
            return 0..0;
        }
        let (start, each) =
            (start(self.tracks, self.capacity, field), words_per_track(self.capacity, field));
        start + tracks.start * each..start + tracks.end * each
    }

    /// The words that hold the [number of each track's config](crate::config::ConfigHistory).
    pub fn config_numbers(self) -> Range<usize> {
        let start = config_numbers_start(self.tracks, self.capacity);
        start..start + self.tracks
    }

    /// The first byte of a `Bool` field's flags, where each has `flag_bytes`.
    pub fn flags_offset(self, field: Field, flag_bytes: usize) -> usize {
        let flags = flags_before(self.tracks, field as usize);
        4 * required_words(self.tracks, self.capacity, FIELDS) + flag_bytes * flags
    }

    /// The most tracks with this capacity and these fields that are sure to fit in `words`.
    pub fn most_tracks(self, words: usize) -> usize {
        // For 256 tracks nothing is rounded up. For any number, no array gains over 256 words.
        let words_for = |tracks| Self { tracks, ..self }.words();
        let rounding = 256 * Field::ALL.iter().map(|field| field.words() + 1).sum::<usize>();
        words.saturating_sub(rounding) / ((words_for(256) - words_for(0)) / 256)
    }
}

/// As many consecutive tracks of a batch as one buffer holds.
#[derive(Clone)]
pub struct Part {
    pub buffer: Buffer,
    pub layout: Layout,
    /// The index in the batch of its slot 0.
    pub first: usize,
}

impl Part {
    pub fn tracks(&self) -> Range<usize> {
        self.first..self.first + self.layout.tracks
    }

    /// It as an argument.
    pub fn bind(&self) -> Given<'_, BatchView> {
        static BOUND: AtomicU32 = AtomicU32::new(0);
        let Layout { tracks, capacity, hilly } = self.layout;
        Given::<BatchView> {
            words: self.buffer.bind(),
            flags: self.buffer.bind_from(4 * required_words(tracks, capacity, FIELDS)),
            tracks,
            capacity,
            hilly,
            first: self.first,
            salt: hash(BOUND.fetch_add(1, Relaxed)),
        }
    }
}

arguments! {
    /// A [`Part`] as a kernel sees it.
    pub struct BatchView {
        words: Words,
        flags: Flags,
        pub tracks: usize,
        pub capacity: usize,
        pub hilly: bool,
        /// The index in the whole batch of slot 0.
        pub first: usize,
        /// Another for each launch.
        salt: u32,
    }
}

#[cube]
impl BatchView {
    #[inline(always)]
    pub fn has(self, #[comptime] field: Field) -> bool {
        comptime!(!field.is_of_hills()) | self.hilly
    }

    #[inline(always)]
    pub fn words_per_track(self, #[comptime] field: Field) -> usize {
        words_per_track(self.capacity, field)
    }

    /// The first word of a field.
    #[inline(always)]
    pub fn start(self, #[comptime] field: Field) -> usize {
        start(self.tracks, self.capacity, field)
    }

    /// One track's part of a field.
    #[inline(always)]
    pub fn field(self, slot: usize, #[comptime] field: Field) -> Words {
        self.words.skip(self.start(field) + slot * self.words_per_track(field))
    }

    /// The one word that a track has of a field.
    #[inline(always)]
    pub fn word(self, slot: usize, #[comptime] field: Field) -> u32 {
        self.field(slot, field).word(0usize)
    }

    #[inline(always)]
    pub fn set_word(self, slot: usize, #[comptime] field: Field, word: u32) {
        self.field(slot, field).set_word(0usize, word);
    }

    #[inline(always)]
    pub fn set(self, slot: usize, #[comptime] field: Field, value: f32) {
        self.field(slot, field).set(0usize, value);
    }

    /// A track's points. Other libraries can write to a batch, so the field is not trusted.
    #[inline(always)]
    pub fn count(self, slot: usize) -> usize {
        (self.word(slot, Field::Count) as usize).min(self.capacity)
    }

    /// One word.
    #[inline(always)]
    pub fn config_number(self, slot: usize) -> Words {
        self.words.skip(config_numbers_start(self.tracks, self.capacity) + slot)
    }

    /// A word that changes whenever the slot's track does.
    #[inline(always)]
    pub fn revision(self, slot: usize) -> u32 {
        self.config_number(slot).word(aligned(self.tracks))
    }

    /// The salt tells launches apart in new memory, and the old word the replays of one launch.
    #[inline(always)]
    pub fn revise(self, slot: usize) {
        let new = hash(wrapping_add(self.revision(slot), wrapping_add(self.salt, slot as u32)));
        self.config_number(slot).set_word(aligned(self.tracks), new);
    }

    /// Whether the user put this track in its slot.
    #[inline(always)]
    pub fn is_imported(self, slot: usize) -> bool {
        (self.word(slot, Field::Generator) == NO_GENERATOR)
            & (self.word(slot, Field::Attempts) != 0)
    }

    /// Whether a generator made this track, and it has a defect.
    #[inline(always)]
    pub fn has_failed(self, slot: usize) -> bool {
        (self.word(slot, Field::Generator) != NO_GENERATOR) & (self.word(slot, Field::Valid) == 0)
    }

    /// Copies a track's `Bool` fields to its flags.
    #[inline(always)]
    pub fn update_flags(self, slot: usize) {
        #[unroll]
        for position in 0..FIELDS {
            let field = comptime!(Field::ALL[position]);
            if comptime!(field.element() == Element::Bool) {
                self.flags
                    .set(flags_before(self.tracks, position) + slot, self.word(slot, field) != 0);
            }
        }
    }

    /// The words of one track's [`Blocks`](super::blocks::Blocks).
    #[inline(always)]
    pub fn blocks(self, slot: usize) -> Words {
        self.words
            .skip(blocks_start(self.tracks, self.capacity) + slot * block_words(self.capacity))
    }

    /// Of a hilly batch: the z of the left and of the right border, in a pair for each point.
    #[inline(always)]
    pub fn border_heights(self, slot: usize) -> Words {
        let start = after_hill_arrays(self.tracks, self.capacity, HILL_FIELDS);
        self.words.skip(start + 2 * slot * self.capacity)
    }
}

#[test]
fn the_most_tracks_fit_and_few_more_would() {
    for (words, capacity) in [(1 << 20, 6), (1 << 25, 400), (1 << 25, 32_768), (12_345_678, 131)] {
        let layout = Layout { tracks: 0, capacity, hilly: true };
        let words_for = |tracks| Layout { tracks, ..layout }.words();
        let most = layout.most_tracks(words);
        assert!(words_for(most) <= words && words_for(most + 256) > words, "{capacity}: {most}");
    }
}
