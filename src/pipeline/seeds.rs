//! The seeds of a batch.

use std::collections::HashMap;
use std::ops::Range;

use rand::{Rng, RngExt};

use crate::error::{Error, Result};
use crate::rng::{hash, unreserved};

/// One seed for each track of a batch.
///
/// Runs, random draws and resets never give a seed below 2²⁴ (16,777,216). Hold those out for tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seeds {
    pub(super) source: Source,
    /// They are a run or a random draw, and not the user's own choice.
    pub(super) is_fresh: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// Counting up from `first`, wrapping.
    Counting { first: u32, count: usize },
    /// Each seed, and where its slot's fresh seeds start.
    List(Vec<[u32; 2]>),
}

impl Seeds {
    /// `count` seeds for the run numbered `seed`. The number is hashed to the first track seed, and
    /// the others count up from it. Two runs of n tracks overlap with a chance of n in 2³¹.
    pub fn run(seed: u64, count: usize) -> Self {
        let folded = seed as u32 ^ hash((seed >> 32) as u32) ^ hash(0);
        Self { is_fresh: true, ..Self::counting_from(hash(folded), count) }
    }

    /// The track seeds `first`, `first + 1` and so on, wrapping.
    pub fn counting_from(first: u32, count: usize) -> Self {
        Self { source: Source::Counting { first, count }, is_fresh: false }
    }

    /// `count` track seeds drawn from `rng`.
    pub fn from_rng(rng: &mut impl Rng, count: usize) -> Self {
        Self { is_fresh: true, ..(0..count).map(|_| rng.random::<u32>()).collect() }
    }

    /// The number of seeds.
    pub fn len(&self) -> usize {
        match &self.source {
            Source::Counting { count, .. } => *count,
            Source::List(seeds) => seeds.len(),
        }
    }

    /// Whether there are no seeds.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The track seeds in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u32> + '_ {
        (0..self.len()).map(|index| self.get(index)[0])
    }

    /// A seed, and where its slot's fresh seeds start.
    pub(super) fn get(&self, index: usize) -> [u32; 2] {
        let [seed, start] = match &self.source {
            Source::Counting { first, .. } => [first.wrapping_add(index as u32); 2],
            Source::List(seeds) => seeds[index],
        };
        [if self.is_fresh { unreserved(seed) } else { seed }, start]
    }

    /// The part of these seeds that worker `rank` of `workers` makes. The parts, in order of rank,
    /// are all the seeds, and differ in length by one at most.
    ///
    /// # Errors
    ///
    /// `rank` is not under `workers`.
    pub fn shard(&self, rank: usize, workers: usize) -> Result<Self> {
        if rank >= workers {
            return Err(Error::Input(format!(
                "`rank` must be under the number of workers, {workers}, not {rank}"
            )));
        }
        let boundary = |rank: usize| (self.len() as u128 * rank as u128 / workers as u128) as usize;
        Ok(self.slice(boundary(rank)..boundary(rank + 1)))
    }

    /// For each pair, the seed at that place of the run with that number.
    #[cfg(feature = "python")]
    pub(crate) fn of_runs(pairs: impl Iterator<Item = (u64, usize)>) -> Self {
        let seeds =
            pairs.map(|(run, place)| [Self::run(run, 1).get(0)[1].wrapping_add(place as u32); 2]);
        Self { source: Source::List(seeds.collect()), is_fresh: true }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let source = match &self.source {
            Source::Counting { first, .. } => Source::Counting {
                first: first.wrapping_add(range.start as u32),
                count: range.len(),
            },
            Source::List(seeds) => Source::List(seeds[range].to_vec()),
        };
        Self { source, ..*self }
    }
}

/// The track seeds in a range.
impl From<Range<u32>> for Seeds {
    fn from(range: Range<u32>) -> Self {
        Self::counting_from(range.start, range.len())
    }
}

/// These track seeds.
impl From<Vec<u32>> for Seeds {
    fn from(seeds: Vec<u32>) -> Self {
        seeds.into_iter().collect()
    }
}

impl FromIterator<u32> for Seeds {
    fn from_iter<I: IntoIterator<Item = u32>>(seeds: I) -> Self {
        // Slots that start with the same track still move on to different ones.
        let mut repeats = HashMap::new();
        let with_start = |seed| {
            let earlier = *repeats.entry(seed).and_modify(|count| *count += 1).or_insert(0);
            [seed, if earlier == 0 { seed } else { hash(hash(seed) ^ hash(earlier)) }]
        };
        Self { source: Source::List(seeds.into_iter().map(with_start).collect()), is_fresh: false }
    }
}
