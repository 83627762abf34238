//! The table of parameter values that kernels read. Changing it recompiles nothing.

use crate::math::Vec3;
use crate::rng::salted_uniform;
use crate::team::prelude::*;

const KEYS_PER_GROUP: usize = 20;
/// A low value, a high value, a source and the key's salt. Were the salt a constant, CUDA would make
/// every draw ahead of time, needed or not.
const ENTRY_WORDS: usize = 4;

/// The sources. Any greater number is where a column of per-track values starts.
const UNSET: u32 = 0;
const FIXED: u32 = 1;
const DRAWN: u32 = 2;

/// Something with a block of keys in the table. The list of generators and the config number them.
pub trait Numbered {
    const NUMBER: usize;
}

/// Where a parameter is in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    start: usize,
    /// Names the parameter's draw. It comes from the name, so new keys move no old track.
    salt: u32,
}

impl Key {
    pub const fn new<G: Numbered>(position: usize, name: &str) -> Self {
        assert!(position < KEYS_PER_GROUP);
        let (mut salt, mut index) = (0u32, 0);
        while index < name.len() {
            salt = salt.wrapping_mul(65_599).wrapping_add(name.as_bytes()[index] as u32);
            index += 1;
        }
        Self { start: (G::NUMBER * KEYS_PER_GROUP + position) * ENTRY_WORDS, salt }
    }
}

/// A value as the table holds it.
pub enum TableEntry {
    Unset,
    Whole(u32),
    Real(f64, f64),
    Triple([f64; 3]),
}

/// The host's copy of the table.
pub struct Table(Vec<u32>);

impl Table {
    pub fn new(groups: usize) -> Self {
        Self(vec![0; groups * KEYS_PER_GROUP * ENTRY_WORDS])
    }

    pub fn set(&mut self, key: Key, entry: TableEntry) {
        self.0[key.start..][..ENTRY_WORDS].copy_from_slice(&match entry {
            TableEntry::Unset => [0, 0, UNSET, key.salt],
            TableEntry::Whole(whole) => [whole, whole, FIXED, key.salt],
            TableEntry::Triple(triple) => {
                let [x, y, z] = triple.map(|real| (real as f32).to_bits());
                [x, y, z, key.salt]
            }
            TableEntry::Real(low, high) => {
                let source = if low == high { FIXED } else { DRAWN };
                [(low as f32).to_bits(), (high as f32).to_bits(), source, key.salt]
            }
        });
    }

    /// Gives each track its own value of `key`.
    pub fn set_column(&mut self, key: Key, column: &[f32]) {
        self.0[key.start + 2] = self.0.len() as u32;
        self.0.extend_from_slice(bytemuck::cast_slice(column));
    }

    pub fn words(&self) -> &[u32] {
        &self.0
    }
}

/// The parameters of one track.
#[derive(CubeType, Clone, Copy)]
pub struct Values {
    pub table: Words,
    /// The track's place in the batch.
    pub track: usize,
    /// The track's own seed, which every attempt shares.
    pub seed: u32,
}

#[cube]
impl Values {
    /// A real parameter. An optional one that is not set reads 0.
    #[inline(always)]
    pub fn real(self, #[comptime] key: Key) -> f32 {
        let source = self.table.word(key.start + 2);
        let mut value = self.table.get(key.start);
        if source > DRAWN {
            value = self.table.get(source as usize + self.track);
        } else if source == DRAWN {
            value = self.between(key, salted_uniform(self.seed, self.table.word(key.start + 3)));
        }
        value
    }

    /// An optional real parameter, or else `unset`.
    #[inline(always)]
    pub fn real_or(self, #[comptime] key: Key, unset: f32) -> f32 {
        select(self.is_set(key), self.real(key), unset)
    }

    #[inline(always)]
    pub fn triple(self, #[comptime] key: Key) -> Vec3 {
        Vec3::read(self.table.skip(key.start), 0usize)
    }

    /// The value `fraction` of the way through a range.
    #[inline(always)]
    pub fn between(self, #[comptime] key: Key, fraction: f32) -> f32 {
        let low = self.table.get(key.start);
        low + fraction * (self.table.get(key.start + 1) - low)
    }

    /// A whole number, or the number of a choice.
    #[inline(always)]
    pub fn whole(self, #[comptime] key: Key) -> usize {
        self.table.word(key.start) as usize
    }

    #[inline(always)]
    pub fn flag(self, #[comptime] key: Key) -> bool {
        self.table.word(key.start) != 0
    }

    #[inline(always)]
    pub fn is_set(self, #[comptime] key: Key) -> bool {
        self.table.word(key.start + 2) != UNSET
    }

    #[inline(always)]
    pub fn is_per_track(self, #[comptime] key: Key) -> bool {
        self.table.word(key.start + 2) > DRAWN
    }
}
