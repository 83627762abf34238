//! Where everything lies in a batch's buffer.
//!
//! The fields that every batch has come first, one array after another. Then come the `Bool` ones
//! again as [`Flags`], each track's config number and revision, and its [blocks](super::blocks). A hilly
//! batch goes on with `height`, `bank` and the heights of the borders. A batch of gate courses has roads
//! of no points, and goes on with its own fields.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::{OVERRUN, block_words};
use super::field::{Of, Per};
use super::{Field, NO_GENERATOR};
use crate::backend::{Buffer, Element, Given, arguments};
use crate::config::Config;
use crate::rng::hash;
use crate::team::prelude::*;

const FIELDS: usize = Field::ALL.len();
const HILL_FIELDS: usize = Field::Position as usize - Field::Height as usize;

/// What some fields hold, before a place in [`Field::ALL`].
#[derive(Clone, Copy)]
struct Before {
    /// By [`Per`].
    words: [usize; 3],
    flags: usize,
}

/// Counts the fields of gates, or else those that every buffer has room for.
const fn before(of_gates: bool) -> [Before; FIELDS + 1] {
    let mut before = [Before { words: [0; 3], flags: 0 }; FIELDS + 1];
    let mut index = 0;
    while index < FIELDS {
        let (field, mut next) = (Field::ALL[index], before[index]);
        if !field.is_of_hills() && field.is_of_gates() == of_gates {
            next.words[field.per() as usize] += field.words();
            next.flags += matches!(field.element(), Element::Bool) as usize;
        }
        index += 1;
        before[index] = next;
    }
    before
}

const BEFORE: [Before; FIELDS + 1] = before(false);
const GATES_BEFORE: [Before; FIELDS + 1] = before(true);

/// Rounds up to 256 bytes, the alignment that DLPack asks for.
#[cube]
#[inline(always)]
fn aligned(words: usize) -> usize {
    words.div_ceil(64) * 64
}

#[cube]
#[inline(always)]
fn rows(capacity: usize, gates: usize, #[comptime] field: Field) -> usize {
    select(
        comptime!(field.per() == Per::Gate),
        gates,
        select(field.is_per_point(), capacity, 1usize),
    )
}

#[cube]
#[inline(always)]
fn required_words(tracks: usize, capacity: usize, #[comptime] position: usize) -> usize {
    let words = comptime!(BEFORE[position].words);
    aligned(tracks * capacity) * comptime!(words[Per::Point as usize])
        + aligned(tracks) * comptime!(words[Per::Track as usize])
}

/// The word after the fields of gates that come before `position`.
#[cube]
#[inline(always)]
fn after_gate_fields(
    tracks: usize,
    capacity: usize,
    gates: usize,
    #[comptime] position: usize,
) -> usize {
    let words = comptime!(GATES_BEFORE[position].words);
    after_hill_arrays(tracks, 0usize, 0usize)
        + aligned(tracks) * comptime!(words[Per::Track as usize])
        + aligned(tracks * capacity) * comptime!(words[Per::Point as usize])
        + aligned(tracks * gates) * comptime!(words[Per::Gate as usize])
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

/// The first word of a field that is not of gates.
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
    /// The rows for a road's points, or for a gate course's line.
    pub capacity: usize,
    pub hilly: bool,
    /// The rows for gates, or 0 in a batch of roads.
    pub gates: usize,
}

impl Layout {
    /// That of no tracks of the kind that `config` makes.
    pub fn of(config: &Config) -> Self {
        let gates = if config.gates.gates { config.gates.max_gates as usize } else { 0 };
        Self { tracks: 0, capacity: 0, hilly: config.hills.is_any(), gates }
    }

    pub fn road_capacity(self) -> usize {
        if self.gates == 0 { self.capacity } else { 0 }
    }

    pub fn words(self) -> usize {
        let arrays = if self.hilly { HILL_FIELDS + 2 } else { 0 };
        OVERRUN
            + match self.gates {
                0 => after_hill_arrays(self.tracks, self.capacity, arrays),
                gates => after_gate_fields(self.tracks, self.capacity, gates, FIELDS),
            }
    }

    pub fn has(self, field: Field) -> bool {
        match field.of() {
            Of::All => true,
            Of::Roads => self.gates == 0,
            Of::Hills => self.hilly,
            Of::Gates => self.gates != 0,
        }
    }

    /// The rows that a track has of `field`.
    pub fn rows(self, field: Field) -> usize {
        rows(self.capacity, self.gates, field)
    }

    pub fn shape(self, field: Field) -> Vec<usize> {
        field.shape(self.tracks, self.rows(field))
    }

    pub fn fields(self) -> impl Iterator<Item = Field> + Clone {
        Field::ALL.iter().copied().filter(move |&field| self.has(field))
    }

    /// The words of `field` for some of the tracks: none, if the batch lacks it.
    pub fn range(self, field: Field, tracks: Range<usize>) -> Range<usize> {
        if !self.has(field) {
            return 0..0;
        }
        let start = match field.of() {
            Of::Gates => after_gate_fields(self.tracks, self.capacity, self.gates, field as usize),
            _ => start(self.tracks, self.road_capacity(), field),
        };
        let each = self.rows(field) * field.words();
        start + tracks.start * each..start + tracks.end * each
    }

    /// The words that hold the [number of each track's config](crate::config::ConfigHistory).
    pub fn config_numbers(self) -> Range<usize> {
        let start = config_numbers_start(self.tracks, self.road_capacity());
        start..start + self.tracks
    }

    /// The first byte of a `Bool` field's flags, where each has `flag_bytes`.
    pub fn flags_offset(self, field: Field, flag_bytes: usize) -> usize {
        let flags = flags_before(self.tracks, field as usize);
        4 * required_words(self.tracks, self.road_capacity(), FIELDS) + flag_bytes * flags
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
        let (Layout { tracks, hilly, gates, .. }, capacity) =
            (self.layout, self.layout.road_capacity());
        Given::<BatchView> {
            words: self.buffer.bind(),
            flags: self.buffer.bind_from(4 * required_words(tracks, capacity, FIELDS)),
            tracks,
            capacity,
            hilly,
            gates,
            line_capacity: self.layout.capacity - capacity,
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
        /// Of a road. It is 0 in a batch of gate courses, which alone has the two after `hilly`.
        pub capacity: usize,
        pub hilly: bool,
        pub gates: usize,
        pub line_capacity: usize,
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
        comptime!(field.of() == Of::All)
            | (comptime!(field.of() == Of::Roads) & (self.gates == 0))
            | (comptime!(field.of() == Of::Hills) & self.hilly)
            | (comptime!(field.of() == Of::Gates) & (self.gates != 0))
    }

    /// The rows that a track has of `field`.
    #[inline(always)]
    pub fn rows(self, #[comptime] field: Field) -> usize {
        rows(select(field.is_of_gates(), self.line_capacity, self.capacity), self.gates, field)
    }

    /// How many of them are in use. Other libraries can write to a batch, so counts are not trusted.
    #[inline(always)]
    pub fn used_rows(self, slot: usize, #[comptime] field: Field) -> usize {
        let counted =
            self.word(slot, comptime!(field.counted_by().unwrap_or(Field::Count))) as usize;
        select(comptime!(field.per() == Per::Track), 1usize, counted.min(self.rows(field)))
    }

    #[inline(always)]
    pub fn words_per_track(self, #[comptime] field: Field) -> usize {
        self.rows(field) * field.words()
    }

    /// The first word of a field.
    #[inline(always)]
    pub fn start(self, #[comptime] field: Field) -> usize {
        if comptime!(field.is_of_gates()) {
            after_gate_fields(
                self.tracks,
                self.line_capacity,
                self.gates,
                comptime!(field as usize),
            )
        } else {
            start(self.tracks, self.capacity, field)
        }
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

    /// A road's points.
    #[inline(always)]
    pub fn count(self, slot: usize) -> usize {
        self.used_rows(slot, Field::Center)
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
        let layout = Layout { tracks: 0, capacity, hilly: true, gates: 0 };
        let words_for = |tracks| Layout { tracks, ..layout }.words();
        let most = layout.most_tracks(words);
        assert!(words_for(most) <= words && words_for(most + 256) > words, "{capacity}: {most}");
    }
}
