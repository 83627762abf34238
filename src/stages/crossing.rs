//! Where a ring crosses itself.

use super::group_screen::may_meet;
use super::screen::may_be_near;
use super::search::{Cursor, Search, Sought};
use crate::math::{Ring, segments_cross, segments_meet};
use crate::team::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// A generator's: edges cross only if they clearly do.
    Clear,
    /// The judge's: touching counts.
    Touching,
}

/// Fills `counts` with how many edges cross each edge, among those from 2 to `last` places ahead.
#[cube]
#[inline(always)]
pub fn mark_crossings(team: Team, ring: Ring, last: usize, counts: Words, #[comptime] rule: Rule) {
    let longest_edge = ring.longest_edge(team, counts);
    // Edges that meet start within two edges of each other.
    let search = Search::new(ring, 2.001f32 * longest_edge, longest_edge);
    for run in each(runs(ring.count)) {
        let start = run * run_width();
        let mut found = Lanes::splat(0.0);
        let mut cursor = Cursor::new(2usize, last + 1);
        while cursor.remains() {
            let mut offsets = cursor.step(search, start, Sought::Edges);
            while offsets.remain() {
                let offset = offsets.take();
                let partner = ring.wrap(start + offset);
                // Edges half a lap apart find each other twice.
                let weight = select(2 * offset == ring.count, 0.5f32, 1.0f32);
                for lane in lanes() {
                    let (a, b) = (ring.at(start + lane), ring.after(start + lane));
                    let (p, q) = (ring.at(partner + lane), ring.after(partner + lane));
                    let crossed = if comptime!(rule == Rule::Clear) {
                        segments_cross(a, b, p, q)
                    } else {
                        segments_meet(a, b, p, q)
                    };
                    found.set(lane, found.get(lane) + select(crossed, weight, 0.0f32));
                }
            }
        }
        counts.set_run(start, found);
    }
}

#[cube]
#[inline(always)]
fn may_cross(team: Team, ring: Ring, spare: Words) -> bool {
    if on_device() {
        may_meet(team, ring, spare)
    } else {
        may_be_near(ring, 1usize, 0.0f32, spare, Sought::Edges)
    }
}

/// How many pairs of edges clearly cross.
#[cube]
#[multiversion(targets = "simd")]
pub fn count_crossings(team: Team, ring: Ring, spare: Words) -> f32 {
    let mut crossings: f32 = 0.0;
    if may_cross(team, ring, spare) {
        mark_crossings(team, ring, ring.count / 2, spare, Rule::Clear);
        crossings = team.sum(spare, ring.count);
    }
    crossings
}

/// An edge that touches another with which it shares no point, or the count if none does.
#[cube]
#[multiversion(targets = "simd")]
pub fn first_touch(team: Team, ring: Ring, spare: Words) -> usize {
    let mut edge = ring.count;
    if may_cross(team, ring, spare) {
        mark_crossings(team, ring, ring.count / 2, spare, Rule::Touching);
        edge = team.first(spare, ring.count);
    }
    edge
}
