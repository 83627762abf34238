//! A GPU's quick proof that no two edges of a ring meet, which spares most rings the search.
//!
//! Each unit tests its edge against the boxes round *groups* of edges, and skips the groups that cannot
//! have come near enough.

use crate::math::{Ring, Vec2, boxes_meet, segments_meet};
use crate::team::prelude::*;

/// The edges in a group. A ring repeats that many points.
const GROUP: usize = 8;
/// In a shorter ring, a group half a lap ahead could reach round to the edge itself.
const FEWEST_EDGES: usize = 3 * GROUP;

/// Writes the least and the greatest x, and then y, of each group. Returns the longest side of any.
#[cube]
fn box_groups(team: Team, ring: Ring, boxes: Words) -> f32 {
    let mut longest: f32 = 0.0;
    for group in each(ring.count.div_ceil(GROUP)) {
        let points = ring.onward(group * GROUP);
        let (mut left, mut right) = (points.at(0usize).x, points.at(0usize).x);
        let (mut bottom, mut top) = (points.at(0usize).y, points.at(0usize).y);
        #[unroll]
        for place in 0..GROUP {
            let point = points.after(place);
            left = min(point.x, left);
            right = max(point.x, right);
            bottom = min(point.y, bottom);
            top = max(point.y, top);
        }
        let sides = boxes.skip(4 * group);
        sides.set(0usize, left);
        sides.set(1usize, right);
        sides.set(2usize, bottom);
        sides.set(3usize, top);
        longest = max(max(right - left, top - bottom), longest);
    }
    team.greatest_over_units(longest)
}

/// Whether `ab` meets one of the first [`GROUP`] edges of `others`.
#[cube]
fn meets_one_of(a: Vec2, b: Vec2, others: Ring) -> bool {
    let mut is_near = false;
    #[unroll]
    for edge in 0..GROUP {
        is_near |= boxes_meet(a, b, others.at(edge), others.after(edge));
    }
    let mut meets = false;
    if is_near {
        for edge in 0..GROUP {
            meets |= segments_meet(a, b, others.at(edge), others.after(edge));
        }
    }
    meets
}

/// The group of an edge under twice the count. Those of the second lap follow the first's.
#[cube]
fn group_of(ring: Ring, edge: usize) -> usize {
    select(edge < ring.count, 0usize, ring.count.div_ceil(GROUP)) + ring.wrap(edge) / GROUP
}

#[cube]
pub fn may_meet(team: Team, ring: Ring, boxes: Words) -> bool {
    let mut found: f32 = 1.0;
    if ring.count >= FEWEST_EDGES {
        let groups = ring.count.div_ceil(GROUP);
        let density = 0.999f32 / max(box_groups(team, ring, boxes), TINY);
        let mut meets = false;
        for edge in each(ring.count) {
            let (a, b) = (ring.at(edge), ring.after(edge));
            let (low, high) =
                (Vec2::new(min(a.x, b.x), min(a.y, b.y)), Vec2::new(max(a.x, b.x), max(a.y, b.y)));
            let last = group_of(ring, edge + ring.count / 2);
            // The nearest edges come first, without a look at their box, which nearly always meets.
            let mut first = ring.wrap(edge + 2);
            let mut group = group_of(ring, edge + 2 + GROUP);
            let mut is_near = true;
            while is_near {
                meets |= meets_one_of(a, b, ring.onward(first));
                is_near = false;
                while !is_near & (group <= last) {
                    let wrapped = group.min(wrapping_sub(group, groups));
                    let sides = boxes.skip(4 * wrapped);
                    let along_x = max(sides.get(0usize) - high.x, low.x - sides.get(1usize));
                    let along_y = max(sides.get(2usize) - high.y, low.y - sides.get(3usize));
                    let gap = max(along_x, along_y);
                    is_near = gap <= 0.0;
                    first = wrapped * GROUP;
                    group += 1 + floor_index(gap * density, 0xffff);
                }
            }
        }
        found = team.greatest_over_units(select(meets, 1.0f32, 0.0f32));
    }
    found > 0.0
}
