//! What each track of a batch was made with.
//!
//! A mask on the device decides which slots a config fills, so the host cannot know. Each config
//! gets a number instead, which kernels store with a track.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Config;
use crate::settings::Key;

/// Past this, a history is worth one wait to learn which of its configs are still in use.
const MOST_BYTES: usize = 64 << 20;

/// Values that the user has set for each slot, by key.
pub type Columns = BTreeMap<&'static str, Vec<f32>>;

/// The decimal number that the user meant: 0.1, and not 0.10000000149.
pub fn widen(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// The configs of a batch's tracks. Clones are cheap.
#[derive(Clone, Default)]
pub struct ConfigHistory {
    shared: Arc<Entries>,
    /// For a selection, each track's slot in the batch that it came from.
    slots: Option<Arc<[usize]>>,
}

#[derive(Clone, Default)]
struct Entries {
    /// The number of the first of `recent`.
    first: u32,
    recent: Vec<(Arc<Config>, Arc<Columns>)>,
    bytes: usize,
    /// For each slot, the config of a track with a lower number.
    earlier: Arc<[Arc<Config>]>,
}

impl ConfigHistory {
    /// Where kernels find the number of the config that they are given.
    pub const NUMBER_KEY: Key = Key::new::<Self>(0, "");

    /// That of tracks with these configs, whatever their numbers. If a pipeline adds to it, theirs must
    /// be 0.
    pub fn of_tracks(configs: impl IntoIterator<Item = Arc<Config>>) -> Self {
        let entries =
            Entries { first: 1, earlier: configs.into_iter().collect(), ..Entries::default() };
        Self { shared: entries.into(), slots: None }
    }

    /// Whether no config has been added.
    pub fn is_new(&self) -> bool {
        self.shared.recent.is_empty()
    }

    /// The number that the next config will have.
    pub fn next_number(&self) -> u32 {
        self.shared.first + self.shared.recent.len() as u32
    }

    /// Adds the config of the tracks that are made from now on.
    pub fn push(&mut self, config: Config, columns: &Columns) {
        let entries = Arc::make_mut(&mut self.shared);
        entries.bytes +=
            size_of::<Config>() + columns.values().map(|column| 4 * column.len()).sum::<usize>();
        entries.recent.push((config.into(), columns.clone().into()));
    }

    /// Whether it should be [resolved](Self::resolved).
    pub fn is_long(&self) -> bool {
        self.shared.recent.len() > 8 && self.shared.bytes > MOST_BYTES
    }

    /// The history of tracks that were all made with the latest config.
    pub fn latest(&self) -> Self {
        self.with_latest(Arc::default())
    }

    /// The same configs for tracks that have these `numbers`, with no others but the latest.
    pub fn resolved(&self, numbers: &[u32]) -> Self {
        self.with_latest(self.each(numbers).collect())
    }

    /// The same configs for tracks that had these `numbers`, and now have any.
    pub fn unnumbered(&self, numbers: &[u32]) -> Self {
        if self.is_uniform() { self.clone() } else { Self::of_tracks(self.each(numbers)) }
    }

    fn each(&self, numbers: &[u32]) -> impl Iterator<Item = Arc<Config>> {
        numbers.iter().enumerate().map(|(track, &number)| self.get(track, number))
    }

    fn with_latest(&self, earlier: Arc<[Arc<Config>]>) -> Self {
        let recent = Vec::from_iter(self.shared.recent.last().cloned());
        let first = self.next_number() - recent.len() as u32;
        let shared = Arc::new(Entries { first, recent, bytes: 0, earlier });
        Self { shared, slots: None }
    }

    /// The history of the tracks at `indices`, which exist.
    pub fn select(&self, indices: &[usize]) -> Self {
        let slots = indices.iter().map(|&track| self.slot(track)).collect();
        Self { shared: self.shared.clone(), slots: Some(slots) }
    }

    /// Whether every track has one config, whatever its number.
    pub fn is_uniform(&self) -> bool {
        matches!(&self.shared.recent[..], [(_, columns)] if columns.is_empty() && self.shared.earlier.is_empty())
    }

    /// The config of the track at `index`, which has `number`.
    pub fn get(&self, index: usize, number: u32) -> Arc<Config> {
        let (Entries { first, recent, earlier, .. }, slot) = (&*self.shared, self.slot(index));
        let entry = recent.get(number.wrapping_sub(*first) as usize);
        // An empty slot's number means nothing.
        let entry = entry.or(recent.last().filter(|_| earlier.is_empty()));
        let Some((config, columns)) = entry else { return earlier[slot].clone() };
        let mut config = config.clone();
        for (key, column) in columns.iter() {
            let own = Arc::make_mut(&mut config);
            own.set(key, widen(column[slot])).expect("a column has the key of a real parameter");
            own.generators.bezier.unset_range_of(key);
        }
        config
    }

    fn slot(&self, index: usize) -> usize {
        self.slots.as_ref().map_or(index, |slots| slots[index])
    }
}

#[test]
fn a_long_history_keeps_the_configs_that_are_in_use() {
    let (mut history, mut numbers) = (ConfigHistory::default(), [0; 3]);
    for round in 1..=40u16 {
        numbers[usize::from(round.min(3)) - 1] = history.next_number();
        let column = vec![f32::from(round); MOST_BYTES / 64];
        history.push(Config::default(), &[("scale", column)].into());
        if history.is_long() {
            history = history.resolved(&numbers);
        }
        assert!(history.shared.recent.len() <= 17);
    }
    let selected = history.select(&[2, 0, 1]);
    let scales = [2, 0, 1]
        .into_iter()
        .enumerate()
        .map(|(index, slot)| selected.get(index, numbers[slot]).shape.scale);
    assert!(scales.eq([40.0, 1.0, 2.0].map(crate::Param::Fixed)));
}
