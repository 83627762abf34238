//! A GPU's quick proof that no two edges of a ring meet, which spares most rings the search.
//!
//! It puts a box round each *group* of edges. A unit tests a group, or an edge, against the boxes ahead,
//! and skips those that cannot have come near enough.

use crate::math::{Ring, Vec2, boxes_meet, point_at, put_point, segments_meet};
use crate::team::prelude::*;

/// The edges in a group. A ring repeats that many points.
const GROUP: usize = 8;
/// In a shorter ring, a group half a lap ahead could reach round to the edge itself.
const FEWEST_EDGES: usize = 3 * GROUP;
/// From here on, so many groups are clear as a whole that they are tested before their edges are.
const MANY_EDGES: usize = 160;
/// A group's box, as its least and its greatest corner, and then whether its edges need a test.
const GROUP_WORDS: usize = 5;
const IS_SUSPECT: usize = 4;

#[derive(CubeType, Clone, Copy)]
struct Groups {
    ring: Ring,
    count: usize,
    words: Words,
    /// Groups in a unit of length at least, along x or y.
    density: f32,
}

#[cube]
impl Groups {
    fn new(team: Team, ring: Ring, words: Words) -> Groups {
        let count = ring.count.div_ceil(GROUP);
        let mut longest: f32 = 0.0;
        for group in each(count) {
            let points = ring.onward(group * GROUP);
            let mut low = points.at(0usize);
            let mut high = points.at(0usize);
            #[unroll]
            for place in 0..GROUP {
                low = least(points.after(place), low);
                high = greatest(points.after(place), high);
            }
            put_point(words.skip(group * GROUP_WORDS), 0usize, low);
            put_point(words.skip(group * GROUP_WORDS), 1usize, high);
            longest = max(max(high.x - low.x, high.y - low.y), longest);
        }
        Groups {
            ring,
            count,
            words,
            density: 0.999f32 / max(team.greatest_over_units(longest), TINY),
        }
    }

    fn words_of(self, group: usize) -> Words {
        self.words.skip(group * GROUP_WORDS)
    }

    /// The group of an edge under twice the ring's count. Those of the second lap follow the first's.
    fn of_edge(self, edge: usize) -> usize {
        select(edge < self.ring.count, 0usize, self.count) + self.ring.wrap(edge) / GROUP
    }

    fn wrap(self, group: usize) -> usize {
        group.min(wrapping_sub(group, self.count))
    }

    /// The first group from `first` on whose box meets the one from `low` to `high`, or one past `last`.
    fn next_near(self, low: Vec2, high: Vec2, first: usize, last: usize) -> usize {
        let mut group = first;
        while group <= last {
            let words = self.words_of(self.wrap(group));
            let apart =
                greatest(point_at(words, 0usize).minus(high), low.minus(point_at(words, 1usize)));
            let gap = max(apart.x, apart.y);
            if gap <= 0.0 {
                break;
            }
            group += 1 + floor_index(gap * self.density, 0xffff);
        }
        group
    }

    /// Whether no edge of `group` can meet one up to half a lap ahead.
    fn is_clear(self, group: usize) -> bool {
        let (ring, start) = (self.ring, group * GROUP);
        let (own, next) = (ring.onward(start), ring.onward(ring.wrap(start + GROUP)));
        // Edges that all go one way do not meet. The margin is well over rounding.
        let chord = next.at(GROUP).minus(own.at(0usize));
        let mut shortest = HUGE.runtime();
        #[unroll]
        for edge in 0..GROUP {
            shortest = min(min(own.edge(edge).dot(chord), next.edge(edge).dot(chord)), shortest);
        }
        let (words, last) = (self.words_of(group), self.of_edge(start + GROUP + ring.count / 2));
        let first = self.of_edge(start + 2 * GROUP);
        (shortest > 1e-3f32 * chord.length_squared())
            & (self.next_near(point_at(words, 0usize), point_at(words, 1usize), first, last) > last)
    }

    /// Whether `edge` meets one from 2 places to half a lap ahead.
    fn is_met(self, edge: usize) -> bool {
        let (ring, last) = (self.ring, self.of_edge(edge + self.ring.count / 2));
        let (a, b) = (ring.at(edge), ring.after(edge));
        // The nearest edges come first, without a look at their box, which nearly always meets.
        let mut first = ring.wrap(edge + 2);
        let mut group = self.of_edge(edge + 2 + GROUP) - 1;
        let mut is_met = false;
        while group <= last {
            is_met |= meets_one_of(a, b, ring.onward(first));
            group = self.next_near(least(a, b), greatest(a, b), group + 1, last);
            first = self.wrap(group) * GROUP;
        }
        is_met
    }
}

#[cube]
fn least(a: Vec2, b: Vec2) -> Vec2 {
    Vec2::new(min(a.x, b.x), min(a.y, b.y))
}

#[cube]
fn greatest(a: Vec2, b: Vec2) -> Vec2 {
    Vec2::new(max(a.x, b.x), max(a.y, b.y))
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

#[cube]
pub fn may_meet(team: Team, ring: Ring, spare: Words) -> bool {
    let mut found: f32 = 1.0;
    if ring.count >= FEWEST_EDGES {
        let (groups, is_long) = (Groups::new(team, ring, spare), ring.count >= MANY_EDGES);
        if is_long {
            for group in each(groups.count) {
                groups
                    .words_of(group)
                    .set(IS_SUSPECT, select(groups.is_clear(group), 0.0f32, 1.0f32));
            }
            team.sync();
        }
        let mut meets = false;
        for edge in each(ring.count) {
            if !is_long | (groups.words_of(edge / GROUP).get(IS_SUSPECT) > 0.0) {
                meets |= groups.is_met(edge);
            }
        }
        found = team.greatest_over_units(select(meets, 1.0f32, 0.0f32));
    }
    found > 0.0
}
