//! Finding which of many values is the least, without storing them.

use super::prelude::*;

/// The least value so far in each lane, and its index.
#[derive(CubeType, Clone, Copy)]
pub struct Least {
    values: Lanes,
    indices: Lanes,
    count: usize,
}

#[cube]
impl Least {
    #[inline(always)]
    pub fn among(count: usize) -> Least {
        Least { values: Lanes::splat(HUGE), indices: Lanes::splat(0.0), count }
    }

    /// Takes the value of `lane` in the run at `start`. A unit's runs come in order.
    #[inline(always)]
    pub fn offer(&mut self, start: usize, lane: usize, value: f32) {
        let is_less = is_among(start, lane, self.count) & (value < self.values.get(lane));
        self.values.set(lane, select(is_less, value, self.values.get(lane)));
        self.indices.set(lane, select(is_less, float(start) + float(lane), self.indices.get(lane)));
    }

    /// The first index with the team's least value, or 0 if none is under `HUGE`.
    #[inline(always)]
    pub fn index(&self, team: Team) -> usize {
        let (least, mut tied) = (team.least_over_units(self.values.least()), Lanes::splat(0.0));
        for lane in lanes() {
            tied.set(lane, select(self.values.get(lane) <= least, self.indices.get(lane), HUGE));
        }
        floor_index(team.least_over_units(tied.least()), self.count - 1)
    }
}
