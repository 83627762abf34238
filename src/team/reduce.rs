//! Barriers, and the sums that a team takes together.

use std::array::from_fn;

use super::loops::unit;
use super::prelude::*;

/// The largest team. WebGPU promises this many units to a cube.
pub const MAX_UNITS: usize = 256;
/// A team's memory holds two signals, and from here on a partial result for each plane.
const PARTIALS: usize = 4;
/// Each unit reads so many partial results itself. More are first folded into so many groups, whose
/// results follow the planes'.
const FEW_PLANES: usize = 8;
/// Memory that a team needs for itself on the CPU: one vector, so that what follows is aligned.
pub const HOST_TEAM_WORDS: usize = 16;

/// A device's planes (warps, subgroups), whose units exchange values without a barrier.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[cfg_attr(not(any(feature = "cuda", feature = "wgpu")), allow(dead_code))]
pub enum Planes {
    /// Each unit is its own plane.
    None,
    Fixed(usize),
    /// The driver picks a width for each kernel, and WebGPU promises at least 4.
    Varying,
}

impl Planes {
    /// Memory that a team of `units` needs for itself.
    pub fn team_words(self, units: usize) -> usize {
        let groups = if self.group(units) > 1 { FEW_PLANES } else { 0 };
        PARTIALS + self.most(units).next_multiple_of(4) + groups
    }

    /// The planes in a group.
    fn group(self, units: usize) -> usize {
        self.most(units).div_ceil(FEW_PLANES)
    }

    fn most(self, units: usize) -> usize {
        units.div_ceil(self.width().unwrap_or(4))
    }

    fn width(self) -> Option<usize> {
        match self {
            Self::None => Some(1),
            Self::Fixed(width) => Some(width),
            Self::Varying => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Fold {
    Sum,
    Least,
    Greatest,
    /// The least index of a positive element.
    First,
}

impl Fold {
    #[inline(always)]
    fn identity(self) -> f32 {
        match self {
            Self::Sum => 0.0,
            Self::Least | Self::First => HUGE,
            Self::Greatest => -HUGE,
        }
    }
}

#[cube]
#[inline(always)]
pub(super) fn fold(a: f32, b: f32, #[comptime] how: Fold) -> f32 {
    if comptime!(how == Fold::Sum) {
        a + b
    } else if comptime!(how == Fold::Greatest) {
        max(a, b)
    } else {
        min(a, b)
    }
}

/// The units that work on one track.
///
/// Every unit must reach every call of these methods. The reductions read each element from the
/// unit that `each` gives it to, so they need no barrier before them, and they act as one.
#[derive(CubeType, Clone, Copy)]
pub struct Team {
    pub(crate) memory: Words,
    /// A multiple of 32, or 1 on the CPU and where a job is one unit.
    #[cube(comptime)]
    pub(crate) units: usize,
    /// Some of the memory is in a global buffer, because it does not fit in shared memory.
    #[cube(comptime)]
    pub(crate) spilled: bool,
    #[cube(comptime)]
    pub(crate) planes: Planes,
}

impl Team {
    /// One thread of the CPU, with [`HOST_TEAM_WORDS`] of `memory`.
    pub fn on_host(memory: Words) -> Self {
        Self { memory, units: 1, spilled: false, planes: Planes::None }
    }
}

#[cube]
impl Team {
    /// Waits until all that the team has written can be read by all of it.
    #[inline(always)]
    pub fn sync(self) {
        if comptime!(self.spilled) {
            self.sync_buffers();
        } else if on_device() {
            sync_cube();
        }
    }

    /// Likewise, for what it has written to a buffer too.
    #[inline(always)]
    pub fn sync_buffers(self) {
        if on_device() {
            sync_cube();
            sync_storage();
        }
    }

    #[inline(always)]
    pub fn sum(self, row: Words, count: usize) -> f32 {
        self.reduce(row, count, Fold::Sum)
    }

    #[inline(always)]
    pub fn least(self, row: Words, count: usize) -> f32 {
        self.reduce(row, count, Fold::Least)
    }

    #[inline(always)]
    pub fn greatest(self, row: Words, count: usize) -> f32 {
        self.reduce(row, count, Fold::Greatest)
    }

    /// The index of the first positive element, or `count` if there is none.
    #[inline(always)]
    pub fn first(self, row: Words, count: usize) -> usize {
        floor_index(self.reduce(row, count, Fold::First), count)
    }

    /// Replaces each element by the sum of those before it, and returns the total, which it also
    /// leaves at index `count`.
    #[inline(always)]
    pub fn prefix_sum(self, row: Words, count: usize) -> f32 {
        scan(self, row, count)
    }

    /// Tells the team, without a barrier, that something happened in round `round`. Rounds count
    /// up from 0, each ends in a barrier, and the first follows [`Self::clear_signals`].
    #[inline(always)]
    pub fn signal(self, round: usize) {
        self.memory.set_word(round % 2, round as u32 + 1);
    }

    /// Whether any unit signalled in `round`. Ask in the round after it.
    #[inline(always)]
    pub fn signalled(self, round: usize) -> bool {
        self.memory.word(round % 2) == round as u32 + 1
    }

    #[inline(always)]
    pub fn clear_signals(self) {
        if leader() {
            self.memory.set_word(0usize, 0);
            self.memory.set_word(1usize, 0);
        }
        self.sync();
    }

    /// How many consecutive elements the team tests at once: a run for each unit.
    #[inline(always)]
    pub fn breadth(self) -> usize {
        run_width() * comptime!(self.units)
    }

    /// The place among those of this unit's `lane`.
    #[inline(always)]
    pub fn lane_index(self, lane: usize) -> usize {
        if on_device() & comptime!(self.units > 1) { unit() } else { lane }
    }

    /// Whether `each` gives element `index` to this unit, which may then write it without a barrier.
    #[inline(always)]
    pub fn is_given(self, index: usize) -> bool {
        index % comptime!(self.units) == unit()
    }

    /// Like `leader`, and also true where a job is one unit.
    #[inline(always)]
    pub fn is_led_here(self) -> bool {
        self.lane_index(0usize) == 0
    }

    /// The place in the team's [breadth](Self::breadth) of the first lane whose bit is set, or the breadth.
    #[inline(always)]
    pub fn first_lane(self, bits: u32) -> usize {
        let own = select(on_device(), self.lane_index(0usize) as u32, bits.trailing_zeros());
        self.least_word(select(bits == 0, self.breadth() as u32, own)) as usize
    }

    /// The least of the units' words. It is no barrier for their memory.
    #[inline(always)]
    pub fn least_word(self, word: u32) -> u32 {
        let mut least = word;
        if on_device() & comptime!(self.units > 1) {
            if comptime!(self.planes != Planes::None) {
                least = plane_min(word);
            }
            if comptime!(self.planes.most(self.units) > 1) {
                self.publish(least);
                for plane in 0..self.plane_count() {
                    least = least.min(self.memory.word(PARTIALS + plane));
                }
                self.sync();
            }
        }
        least
    }

    /// The sum of the units' values.
    #[inline(always)]
    pub fn sum_over_units(self, value: f32) -> f32 {
        self.fold_units(value, Fold::Sum)
    }

    #[inline(always)]
    pub fn greatest_over_units(self, value: f32) -> f32 {
        self.fold_units(value, Fold::Greatest)
    }

    #[inline(always)]
    pub fn least_over_units(self, value: f32) -> f32 {
        self.fold_units(value, Fold::Least)
    }

    /// The index of the least element, or of the first such.
    #[inline(always)]
    pub fn least_at(self, row: Words, count: usize) -> usize {
        let mut least = Least::among(count);
        for run in each(runs(count)) {
            let start = run * run_width();
            for lane in lanes() {
                least.offer(start, lane, row.get(start + lane));
            }
        }
        least.index(self)
    }

    #[inline(always)]
    fn reduce(self, row: Words, count: usize, #[comptime] how: Fold) -> f32 {
        let identity = comptime!(how.identity());
        let mut partial = Lanes::splat(identity);
        for run in each(runs(count)) {
            let start = run * run_width();
            for lane in lanes() {
                let mut value = row.get(start + lane);
                if comptime!(how == Fold::First) {
                    value = select(value > 0.0, float(start) + float(lane), identity);
                }
                let value = select(is_among(start, lane, count), value, identity);
                partial.set(lane, fold(value, partial.get(lane), how));
            }
        }
        self.fold_units(partial.fold(how), how)
    }

    #[inline(always)]
    fn fold_units(self, value: f32, #[comptime] how: Fold) -> f32 {
        let mut result = value;
        if on_device() {
            self.publish_fold(value, how);
            result = self.fold_team(how);
            self.sync();
        }
        result
    }

    /// Whether this unit is in the plane and the lane that the reductions take it to be in. WGSL
    /// does not promise that planes are filled in order.
    pub fn is_in_order(self) -> bool {
        if comptime!(self.planes == Planes::None || self.units == 1) {
            true.runtime()
        } else {
            let width = self.plane_width() as u32;
            (PLANE_POS * width + UNIT_POS_PLANE == UNIT_POS_X) & (UNIT_POS_PLANE < width)
        }
    }

    fn plane_width(self) -> usize {
        if comptime!(self.planes == Planes::Varying) {
            PLANE_DIM as usize
        } else {
            comptime!(self.planes.width().unwrap_or(1)).runtime()
        }
    }

    fn plane_count(self) -> usize {
        (comptime!(self.units - 1) + self.plane_width()) / self.plane_width()
    }

    fn fold_plane(self, value: f32, #[comptime] how: Fold) -> f32 {
        if comptime!(self.planes == Planes::None) {
            value
        } else if comptime!(how == Fold::Sum) {
            plane_sum(value)
        } else if comptime!(how == Fold::Greatest) {
            plane_max(value)
        } else {
            plane_min(value)
        }
    }

    /// Leaves the word that each plane has agreed on in the team's memory.
    fn publish(self, word: u32) {
        if unit().is_multiple_of(self.plane_width()) {
            self.memory.set_word(PARTIALS + unit() / self.plane_width(), word);
        }
        self.sync();
    }

    /// Publishes the fold of each plane's values, and of each group's.
    fn publish_fold(self, value: f32, #[comptime] how: Fold) {
        self.publish(self.fold_plane(value, how).to_bits());
        let group = comptime!(self.planes.group(self.units));
        if comptime!(group > 1) {
            if unit() < FEW_PLANES {
                let end = ((unit() + 1) * group).min(self.plane_count());
                self.groups().set(unit(), self.fold_planes(unit() * group, end, how));
            }
            self.sync();
        }
    }

    /// The results of the groups, which are the planes themselves if those are few.
    fn groups(self) -> Words {
        let (planes, group) =
            comptime!((self.planes.most(self.units), self.planes.group(self.units)));
        self.memory.skip(comptime!(PARTIALS + if group > 1 { planes } else { 0 }))
    }

    fn fold_planes(self, first: usize, end: usize, #[comptime] how: Fold) -> f32 {
        let mut folded: f32 = comptime!(how.identity()).runtime();
        for plane in first..end {
            folded = fold(self.memory.get(PARTIALS + plane), folded, how);
        }
        folded
    }

    fn fold_groups(self, count: usize, #[comptime] how: Fold) -> f32 {
        let identity = comptime!(how.identity());
        let mut folded: f32 = identity.runtime();
        #[unroll]
        for group in 0..comptime!(self.planes.most(self.units).min(FEW_PLANES)) {
            folded = fold(select(group < count, self.groups().get(group), identity), folded, how);
        }
        folded
    }

    /// Every unit folds the same numbers in the same order, so all agree to the bit. They must: a
    /// count that differed would part them at a barrier.
    fn fold_team(self, #[comptime] how: Fold) -> f32 {
        self.fold_groups(self.plane_count().div_ceil(comptime!(self.planes.group(self.units))), how)
    }

    /// The sum of what the planes before this unit's have published.
    fn sum_of_earlier_planes(self) -> f32 {
        let (plane, group) =
            (unit() / self.plane_width(), comptime!(self.planes.group(self.units)));
        let mut sum = self.fold_groups(plane / group, Fold::Sum);
        if comptime!(group > 1) {
            sum += self.fold_planes(plane / group * group, plane, Fold::Sum);
        }
        sum
    }
}

/// The CPU sums in `f64`, which WGSL lacks.
#[inline(always)]
fn scan(_: Team, row: Words, count: usize) -> f32 {
    const STEP: usize = 8;
    let (mut total, mut done) = (0.0, 0);
    if count >= 4 * STEP {
        let mut sums: [f64; STEP] = from_fn(|place| {
            let before = total;
            total += f64::from(row.get(place));
            before
        });
        // Each sum moves on by the elements that it steps over, so that all move as one vector.
        // The compiler would share the loads that overlap, and then not vectorize them.
        let shifted: [Words; STEP] = std::hint::black_box(from_fn(|later| row.skip(later)));
        while done + 2 * STEP <= count {
            let over = |place, later: usize| f64::from(shifted[later].get(done + place));
            let four = |place, later| {
                (over(place, later) + over(place, later + 1))
                    + (over(place, later + 2) + over(place, later + 3))
            };
            let next = from_fn(|place| sums[place] + (four(place, 0) + four(place, 4)));
            keep_scalar();
            for (place, sum) in sums.iter().enumerate() {
                row.set(done + place, *sum as f32);
            }
            (sums, done) = (next, done + STEP);
        }
        total = sums[0];
    }
    for index in done..count {
        let value = f64::from(row.get(index));
        row.set(index, total as f32);
        total += value;
    }
    row.set(count, total as f32);
    total as f32
}

mod scan {
    pub use super::scan_in_chunks::expand;
}

#[cube]
pub fn scan_in_chunks(team: Team, row: Words, count: usize) -> f32 {
    let chunk = count.div_ceil(comptime!(team.units));
    let start = (unit() * chunk).min(count);
    let end = (start + chunk).min(count);
    team.sync();
    let mut own: f32 = 0.0;
    for index in start..end {
        own += row.get(index);
    }
    team.publish_fold(own, Fold::Sum);
    let mut before = team.sum_of_earlier_planes();
    if comptime!(team.planes != Planes::None) {
        before += plane_exclusive_sum(own);
    }
    let total = team.fold_team(Fold::Sum);
    for index in start..end {
        let value = row.get(index);
        row.set(index, before);
        before += value;
    }
    if leader() {
        row.set(count, total);
    }
    team.sync();
    total
}

#[test]
fn prefix_sums_and_the_least_agree_with_plain_loops() {
    let words = crate::backend::HostWords::zeroed(128).unwrap();
    // SAFETY: the rows are shorter, and nothing else uses the words.
    let row = unsafe { words.view() };
    for count in 1..100 {
        let values = Vec::from_iter((0..count).map(|index| float((7 * index + count) % 13)));
        values.iter().enumerate().for_each(|(index, &value)| row.set(index, value));
        row.set(count, -1.0);
        let least = (0..count).min_by_key(|&index| values[index] as u32);
        assert_eq!(Some(Team::on_host(row).least_at(row, count)), least);
        Team::on_host(row).prefix_sum(row, count);
        assert!((0..=count).all(|index| row.get(index) == values[..index].iter().sum::<f32>()));
    }
}
