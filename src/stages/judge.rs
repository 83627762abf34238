//! Deciding whether a road can be driven.
//!
//! The borders are judged on the very numbers that users get. If each patch of road between two
//! cross-sections is convex and the right way round, and neither border touches itself, then no
//! point of the plane is covered twice: the number of covers is the difference of the borders'
//! winding numbers. So the centerline is simple and the borders do not meet, without a test.

use std::f32::consts::TAU;

use super::Workspace;
use super::crossing::first_touch;
use super::inflate::Strip;
use super::screen::may_be_near;
use super::search::{Cursor, Search, Sought};
use crate::math::{Ring, Vec2, curvature};
use crate::team::prelude::*;
use crate::track::{Defects, bit};

/// The least radius through three beads, in half-widths.
pub const BEAD_RADIUS: f32 = 0.98;
/// The least radius through three output points. A spline peaks a little between its beads.
const POINT_RADIUS: f32 = 0.92;
/// The most that a road may turn at one point, unless its `spacing` was chosen. On the edges beside
/// such a point it has 0.9 of its width.
const POINT_TURN: f32 = 0.9;
/// The least distance between two stretches of road, in half-widths.
pub const BEAD_GAP: f32 = 1.96;
/// The most that one step between output points may be longer than another.
pub const UNEVENNESS: f32 = 1.14;

/// With fewer beads, most runs are near each other, and the search is quicker than the screen.
const SCREENED: usize = 256;

/// A road's defects, and as a fraction of the lap the first place that has each of the local ones.
#[derive(CubeType, CubeTypeMut, Clone, Copy)]
pub struct Verdict {
    pub defects: u32,
    pub tight: f32,
    pub close: f32,
    pub folded: f32,
    pub crossed: f32,
}

#[cube]
impl Verdict {
    #[inline(always)]
    pub fn of(defects: u32) -> Verdict {
        Verdict { defects, tight: 1.0, close: 1.0, folded: 1.0, crossed: 1.0 }
    }

    #[inline(always)]
    pub fn and(self, other: Verdict) -> Verdict {
        Verdict {
            defects: self.defects | other.defects,
            tight: min(self.tight, other.tight),
            close: min(self.close, other.close),
            folded: min(self.folded, other.folded),
            crossed: min(self.crossed, other.crossed),
        }
    }
}

#[cube]
#[inline(always)]
fn mark(fine: bool) -> f32 {
    select(fine, 0.0f32, 1.0f32)
}

#[cube]
#[inline(always)]
fn lap_fraction(index: usize, count: usize) -> f32 {
    (float(index) + 0.5f32) / float(count)
}

/// The first bead with another stretch nearer than `gap`, or the count.
#[cube]
#[inline(always)]
fn first_crowded(team: Team, beads: Ring, band: usize, gap: f32, spare: Words) -> usize {
    let count = beads.count;
    let search = Search::new(beads, gap, beads.longest_edge(team, spare));
    for run in each(runs(count)) {
        let start = run * run_width();
        let mut crowded = Lanes::splat(0.0);
        let mut cursor = Cursor::new(band + 1, count / 2 + 1);
        while cursor.remains() {
            let mut offsets = cursor.step(search, start, Sought::Points);
            while offsets.remain() {
                let partner = beads.wrap(start + offsets.take());
                for lane in lanes() {
                    let apart = beads.at(partner + lane).minus(beads.at(start + lane));
                    crowded
                        .set(lane, crowded.get(lane) + mark(apart.length_squared() >= gap * gap));
                }
            }
        }
        spare.set_run(start, crowded);
    }
    team.first(spare, count)
}

/// Tests that beads have no corner tighter than `radius` and no gap narrower than `gap`.
#[cube]
#[multiversion(targets = "simd")]
pub fn judge_beads(
    team: Team,
    beads: Ring,
    band: usize,
    radius: f32,
    gap: f32,
    spare: Words,
) -> Verdict {
    let count = beads.count;
    for index in span(count) {
        let bend = curvature(beads.before(index), beads.at(index), beads.after(index));
        spare.set(index, mark(bend.abs() * radius <= 1.0));
    }
    let tight = team.first(spare, count);
    let mut close = count;
    if count < SCREENED || may_be_near(beads, band, gap, spare, Sought::Points) {
        close = first_crowded(team, beads, band, gap, spare);
    }
    Verdict {
        defects: bit(tight < count, Defects::TOO_TIGHT) | bit(close < count, Defects::TOO_CLOSE),
        tight: lap_fraction(tight, count),
        close: lap_fraction(close, count),
        folded: 1.0,
        crossed: 1.0,
    }
}

/// Tests that the output points of a generated road are even, and as gentle as its beads.
#[cube]
#[multiversion(targets = "simd")]
pub fn judge_points(
    team: Team,
    space: Workspace,
    center: Ring,
    half_width: f32,
    is_spaced: bool,
) -> Verdict {
    let (count, spare) = (center.count, space.spare());
    let most_turn = select(is_spaced, HUGE, POINT_TURN);
    for index in span(count) {
        let is_wide = space.curvature().get(index).abs() * POINT_RADIUS * half_width <= 1.0;
        spare.set(index, mark(is_wide & (space.turn().get(index).abs() <= most_turn)));
    }
    let tight = team.first(spare, count);
    center.edge_lengths(spare);
    let uneven = team.greatest(spare, count) > UNEVENNESS * team.least(spare, count);
    Verdict {
        defects: bit(tight < count, Defects::TOO_TIGHT) | bit(uneven, Defects::UNEVEN),
        tight: lap_fraction(tight, count),
        close: 1.0,
        folded: 1.0,
        crossed: 1.0,
    }
}

/// Whether the patch between an edge of the centerline and of a border is convex, on its `side`
/// (1 for left), and has both edges running the same way. NaN fails.
#[cube]
#[inline(always)]
fn is_convex_patch(center: Ring, border: Ring, index: usize, side: f32) -> bool {
    let (forward, outer) = (center.edge(index), border.edge(index));
    let near: Vec2 = border.at(index).minus(center.at(index)).times(side);
    let far: Vec2 = border.after(index).minus(center.after(index)).times(side);
    (forward.dot(outer) > 0.0)
        & (forward.cross(near) > 0.0)
        & (forward.cross(far) > 0.0)
        & (outer.cross(near) > 0.0)
        & (outer.cross(far) > 0.0)
}

/// Tests that an inflated road makes one lap and nowhere lies on itself.
#[cube]
#[multiversion(targets = "simd")]
pub fn judge_borders(team: Team, space: Workspace, strip: Strip) -> Verdict {
    let (count, spare) = (strip.center.count, space.spare());
    let one_lap = (team.sum(space.turn(), count).abs() - TAU).abs() <= 0.1;
    for index in span(count) {
        let convex = is_convex_patch(strip.center, strip.left, index, 1.0)
            & is_convex_patch(strip.center, strip.right, index, -1.0);
        spare.set(index, mark(convex));
    }
    let folded = team.first(spare, count);
    let mut crossed = count;
    // A loop, so that a GPU compiles the search once.
    for side in 0..2usize {
        crossed = first_touch(team, space.ring(1 + side, count), spare).min(crossed);
    }
    let local = bit(folded < count, Defects::FOLDED) | bit(crossed < count, Defects::BORDERS_CROSS);
    Verdict {
        defects: local | bit(!one_lap, Defects::WRONG_TURNING),
        tight: 1.0,
        close: 1.0,
        folded: lap_fraction(folded, count),
        crossed: lap_fraction(crossed, count),
    }
}
