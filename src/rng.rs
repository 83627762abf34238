//! The random numbers behind every track.

use crate::team::prelude::*;

/// The PCG hash of Jarzynski and Olano, "Hash Functions for GPU Rendering" (2020). A permutation.
#[cube]
#[inline(always)]
pub fn hash(x: u32) -> u32 {
    let mixed = wrapping_add(wrapping_mul(x, 747_796_405u32), 2_891_336_453u32);
    // Two shifts that start together are quicker than a shift by a sum.
    let word = wrapping_mul(((mixed >> 4) >> (mixed >> 28)) ^ mixed, 277_803_737u32);
    (word >> 22) ^ word
}

/// The seed that the generator gets on a track's attempt number `attempt`, counted from 0.
#[cube]
#[inline(always)]
pub fn attempt_seed(seed: u32, attempt: u32) -> u32 {
    select(attempt == 0, seed, hash(wrapping_add(seed, hash(attempt))))
}

/// Runs and resets give no seed below this, so that those are the user's to hold out.
pub const RESERVED_SEEDS: u32 = 1 << 24;

/// `seed`, or another in place of a reserved one.
#[cube]
#[inline(always)]
pub fn unreserved(seed: u32) -> u32 {
    select(seed < RESERVED_SEEDS, seed | 0x8000_0000u32, seed)
}

/// The seed that a slot moves on to. The sequence visits all 2³² seeds before it repeats, and
/// depends on the seed alone, so a shard of a batch resets as the whole batch would.
#[cube]
#[inline(always)]
pub fn next_seed(seed: u32) -> u32 {
    // The multiplier is 1 modulo 4 and the increment is odd, which gives the full period.
    wrapping_add(wrapping_mul(seed, 2_654_435_761u32), 1_013_904_223u32)
}

/// A `draw` in [0, 1), moved to [`low`, `high`).
#[cube]
#[inline(always)]
pub fn between(draw: f32, low: f32, high: f32) -> f32 {
    low + draw * (high - low)
}

/// A sequence of draws from one seed.
#[derive(CubeType, Clone, Copy)]
pub struct Pcg {
    pub state: u32,
}

#[cube]
impl Pcg {
    /// The sequence of `seed` that `factor` and `offset` name.
    #[inline(always)]
    pub fn new(seed: u32, factor: u32, offset: u32) -> Pcg {
        Pcg { state: hash(wrapping_add(wrapping_mul(seed, factor), offset)) }
    }

    /// Uniform in [0, 1).
    #[inline(always)]
    pub fn uniform(&mut self) -> f32 {
        self.state = hash(self.state);
        (self.state >> 8) as f32 * (1.0f32 / 16_777_216.0f32)
    }

    /// Uniform in [−1, 1).
    #[inline(always)]
    pub fn signed(&mut self) -> f32 {
        2.0f32 * self.uniform() - 1.0f32
    }

    /// Uniform in [`low`, `high`).
    #[inline(always)]
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        between(self.uniform(), low, high)
    }

    /// Uniform in [0, 2π).
    #[inline(always)]
    pub fn angle(&mut self) -> f32 {
        self.uniform() * std::f32::consts::TAU
    }

    /// Uniform in `0..count`.
    #[inline(always)]
    pub fn pick(&mut self, count: usize) -> usize {
        floor_index(self.uniform() * float(count), count - 1)
    }
}

/// One draw in [0, 1) that `salt` names, independent of every generator's streams.
#[cube]
#[inline(always)]
pub fn salted_uniform(seed: u32, salt: u32) -> f32 {
    let mut rng = Pcg::new(hash(seed), 1u32, salt);
    rng.uniform()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hash_matches_wide_arithmetic() {
        for x in [0u64, 1, 77, 0xffff_ffff] {
            let mixed = (x * 747_796_405 + 2_891_336_453) % (1 << 32);
            let word = ((mixed >> ((mixed >> 28) + 4)) ^ mixed) * 277_803_737 % (1 << 32);
            assert_eq!(u64::from(hash(x as u32)), (word >> 22) ^ word);
        }
        assert_eq!(hash(0), 129_708_002);
    }

    #[test]
    fn picks_cover_their_range_evenly() {
        let mut rng = Pcg::new(5, 3, 1);
        let mut counts = [0; 5];
        (0..5000).for_each(|_| counts[rng.pick(5)] += 1);
        assert!(counts.iter().all(|count| (900..1100).contains(count)), "{counts:?}");
    }
}
