//! Finding which of many values is the least, without storing them.

use super::prelude::*;

/// The least value so far in each lane, and the start of its run.
#[derive(CubeType, Clone, Copy)]
pub struct Least {
    values: Lanes,
    starts: Lanes,
    count: usize,
}

#[cube]
impl Least {
    #[inline(always)]
    pub fn among(count: usize) -> Least {
        Least { values: Lanes::splat(HUGE), starts: Lanes::splat(0.0), count }
    }

    /// Takes the value of `lane` in the run at `start`. A unit's runs come in order.
    #[inline(always)]
    pub fn offer(&mut self, start: usize, lane: usize, value: f32) {
        let is_less = is_among(start, lane, self.count) & (value < self.values.get(lane));
        self.values.set(lane, select(is_less, value, self.values.get(lane)));
        self.starts.set(lane, select(is_less, float(start), self.starts.get(lane)));
    }

    /// The first index with the team's least value, or 0 if none is under `HUGE`.
    #[inline(always)]
    pub fn index(&self, team: Team) -> usize {
        let (least, mut tied) = (team.least_over_units(self.values.least()), Lanes::splat(0.0));
        for lane in lanes() {
            let index = self.starts.get(lane) + float(lane);
            tied.set(lane, select(self.values.get(lane) <= least, index, HUGE));
        }
        floor_index(team.least_over_units(tied.least()), self.count - 1)
    }
}
