//! Lists of the beads that may push each other apart, kept from one sweep to the next.
//!
//! A bead's *partners* are every second bead, counted both ways from the ends of its own stretch.
//! They are listed two at a time, in *cells*. The lists never miss a contact: they are rebuilt before
//! any bead can have come from outside them, and a run with too many cells searches for them at each
//! sweep. So they change the speed of a sweep and never its result.

use super::Workspace;
use super::road::BEAD_SPACING;
use super::search::{CELL, Cursor, Search, Sought, is_short};
use crate::math::{Ring, Vec2};
use crate::team::prelude::*;

/// Each row has room for two cells a bead. Its own stretch takes two, and others two or three each.
pub const LIST_ROWS: usize = 5;

/// The nearest partner on another stretch is up to a bead's spacing from straight across. This is
/// the mean square of that, which gaps would otherwise lose.
const ASKEW: f32 = BEAD_SPACING * BEAD_SPACING / 3.0;

/// How far past the gap the lists look, in half-widths. It changes only the speed: a GPU rebuilds
/// them more cheaply than it walks them.
#[cube]
#[inline(always)]
fn skin() -> f32 {
    select(on_device(), 1.25f32, 1.6f32)
}

#[derive(CubeType, Clone, Copy)]
pub struct Neighbours {
    /// The distance at which partners start to push.
    pub gap: f32,
    /// Where the beads were when the lists were made, and in a ring that is not short, their longest edge then.
    anchors: Ring,
    longest_edge: f32,
    /// Each run's list. A word has the first partners of two cells.
    words: Words,
    /// How many cells each run has.
    lengths: Words,
    /// The nearest offset, and the offsets that the cells span on each side.
    first: usize,
    side: usize,
}

#[cube]
impl Neighbours {
    /// Takes ring 2, the spare row and the lists. Beads up to `band` places apart never push.
    #[inline(always)]
    pub fn new(space: Workspace, count: usize, band: usize, gap: f32) -> Neighbours {
        // The sides meet or overlap half a lap away, but neither may reach into the band.
        let outside = count - 2 * band;
        let cells = outside.div_ceil(2 * CELL).min(outside / CELL);
        Neighbours {
            gap: fma(gap, gap, ASKEW).sqrt(),
            anchors: space.ring(2usize, count),
            longest_edge: 0.0f32.runtime(),
            words: space.lists(),
            lengths: space.spare(),
            first: band + 1,
            side: cells * CELL,
        }
    }

    /// The search that the lists came from.
    #[inline(always)]
    pub fn search(&self) -> Search {
        Search::new(self.anchors, self.gap + skin(), self.longest_edge)
    }

    /// The cells ahead of a bead, or for side 1, behind it.
    #[inline(always)]
    pub fn cursor(&self, side: usize) -> Cursor {
        let behind = self.anchors.count + 2 - self.first - self.side;
        let from = select(side == 0, self.first, behind);
        Cursor::new(from, from + self.side)
    }

    /// Each unit writes only the lists that it will read.
    #[inline(always)]
    pub fn rebuild(&mut self, team: Team, beads: Ring) {
        beads.copy_to(team, self.anchors);
        if !is_short(beads) {
            self.longest_edge = beads.longest_edge(team, self.lengths);
        }
        list_cells(self);
    }

    /// The square of how far a bead at `place` is from where it was when the lists were made.
    #[inline(always)]
    pub fn drift(&self, index: usize, place: Vec2) -> f32 {
        place.minus(self.anchors.at(index)).length_squared()
    }

    /// Whether one of these drifts is too far for the lists. Two beads that each stay within half the
    /// skin cannot cross it.
    #[inline(always)]
    pub fn is_outgrown(drifts: Lanes) -> bool {
        let mut leeway = Lanes::splat(0.0);
        for lane in lanes() {
            leeway.set(lane, 0.25f32 * skin() * skin() - drifts.get(lane));
        }
        leeway.below(0.0) != 0
    }

    #[inline(always)]
    pub fn cells(&self, run: usize) -> usize {
        self.lengths.word(run) as usize
    }

    /// Whether a list has room for so many cells.
    #[inline(always)]
    pub fn fits(&self, cells: usize) -> bool {
        cells <= 2 * LIST_ROWS * run_width()
    }

    /// Each word has two cells, the earlier in the high half. If only one is left, it is in the low half.
    #[inline(always)]
    pub fn list(&self, run: usize) -> Words {
        self.words.skip(run * LIST_ROWS * run_width())
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn list_cells(neighbours: &Neighbours) {
    let (search, anchors) = (neighbours.search(), neighbours.anchors);
    for run in each(runs(anchors.count)) {
        let start = run * run_width();
        let mut cells: usize = 0;
        let mut word: u32 = 0;
        for side in 0..2usize {
            let mut cursor = neighbours.cursor(side);
            while cursor.remains() {
                let mut offsets = cursor.step(search, start, Sought::Cells);
                while offsets.remain() {
                    word = (word << 16) | anchors.wrap(start + offsets.take()) as u32;
                    if neighbours.fits(cells + 1) {
                        neighbours.list(run).set_word(cells / 2, word);
                    }
                    cells += 1;
                }
            }
        }
        neighbours.lengths.set_word(run, cells as u32);
    }
}
