//! Numbers that describe a whole track.

use std::f32::consts::PI;

use super::{Offsets, Workspace};
use crate::math::Ring;
use crate::team::prelude::*;

/// A radius over this many half-widths is straight.
pub const STRAIGHT_RADIUS: f32 = 40.0;
/// A bend that turns this far is a corner.
const CORNER_TURN: f32 = PI / 6.0;

#[derive(CubeType, Clone, Copy)]
pub struct Measured {
    pub length: f32,
    pub area: f32,
    pub min_radius: f32,
    pub corners: f32,
    pub longest_straight: f32,
}

/// −1 for a right-hand bend, 1 for a left-hand one and 0 for a straight.
#[cube]
#[inline(always)]
fn hand(curvature: f32, straight: f32) -> f32 {
    select(curvature >= straight, 1.0f32, select(curvature <= -straight, -1.0f32, 0.0f32))
}

/// Lists the indices of the `marks` that are 1, and returns how many there are. The others are 0.
#[cube]
#[inline(always)]
fn list_marked(team: Team, marks: Words, count: usize, list: Words) -> usize {
    let mut listed: usize = 0;
    if on_device() {
        listed = floor_index(team.prefix_sum(marks, count), count);
        for index in each(count) {
            if marks.skip(1usize).get(index) > marks.get(index) {
                list.set_word(floor_index(marks.get(index), count), index as u32);
            }
        }
        team.sync();
    } else {
        for run in 0..runs(count) {
            let (start, mut negated) = (run * run_width(), Lanes::splat(0.0));
            for lane in lanes() {
                negated.set(
                    lane,
                    select(is_among(start, lane, count), -marks.get(start + lane), 0.0f32),
                );
            }
            let mut marked = Offsets::new(start, negated.below(0.0));
            while marked.remain() {
                list.set_word(listed, marked.take() as u32);
                listed += 1;
            }
        }
    }
    listed
}

/// What a prefix sum over a lap of `count` points gains from `start` round to `end`.
#[cube]
#[inline(always)]
fn gain(sums: Words, count: usize, start: usize, end: usize) -> f32 {
    sums.get(end) + select(start < end, 0.0f32, sums.get(count)) - sums.get(start)
}

/// The point after `stretch`, of so many `listed` by their `lasts`. A lap with none starts at 0.
#[cube]
#[inline(always)]
fn after_stretch(center: Ring, lasts: Words, listed: usize, stretch: usize) -> usize {
    // A driver that cuts loops short leaves any word in the list.
    let last = (lasts.word(stretch) as usize).min(center.count - 1);
    select(listed == 0, 0usize, center.wrap(last + 1))
}

/// Measures an inflated road, whose arc lengths the workspace holds too.
#[cube]
#[multiversion(targets = "simd")]
pub fn measure(team: Team, space: Workspace, center: Ring, half_width: f32) -> Measured {
    let (count, along) = (center.count, space.arc_length());
    let length = along.get(count);
    let area = center.signed_area(team, space.spare());
    for index in span(count) {
        space.spare().set(index, space.curvature().get(index).abs());
    }
    let min_radius = 1.0f32 / max(team.greatest(space.spare(), count), 1.0f32 / HUGE);

    let straight = 1.0f32 / (STRAIGHT_RADIUS * half_width);
    let (curvature, spare, lasts) = (space.curvature(), space.spare(), space.other_spare());
    let at_start = curvature.get(0usize);
    for index in span(count) {
        let next = select(index as u32 + 1 == count as u32, at_start, curvature.get(index + 1));
        let is_last = hand(curvature.get(index), straight) != hand(next, straight);
        spare.set(index, select(is_last, 1.0f32, 0.0f32));
    }
    // The last point of each bend or straight. A lap that is all one has none.
    let listed = list_marked(team, spare, count, lasts);
    for index in span(count) {
        spare.set(index, space.turn().get(index));
    }
    team.prefix_sum(spare, count);
    let mut corners: f32 = 0.0;
    let mut longest_straight: f32 = 0.0;
    for stretch in each(listed.max(1)) {
        let start =
            after_stretch(center, lasts, listed, select(stretch == 0, listed.max(1), stretch) - 1);
        let end = after_stretch(center, lasts, listed, stretch);
        let own = hand(curvature.get(start), straight);
        corners += select(gain(spare, count, start, end) * own >= CORNER_TURN, 1.0f32, 0.0f32);
        let straight = select(own == 0.0, gain(along, count, start, end), 0.0f32);
        longest_straight = max(straight, longest_straight);
    }
    Measured {
        length,
        area,
        min_radius,
        corners: team.sum_over_units(corners),
        longest_straight: team.greatest_over_units(longest_straight),
    }
}
