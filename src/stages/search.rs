//! Finding the points of a ring that are near each other, without trying every pair.
//!
//! Partners are named by their *offset*, the number of places ahead round the loop. Consecutive
//! points are at most one edge apart, so one distance says how many offsets can be skipped.

use crate::math::{Ring, boxes_meet};
use crate::team::prelude::*;

/// Offsets that the CPU tests in one step...
const HOST_WINDOW: usize = 16;
/// ...and points or edges that a GPU's unit does.
const PROBES: usize = 4;
/// The most offsets, or cells, that one step finds.
const MOST_FINDS: usize = 20;
/// The offsets that a cell spans. Its partners are at the first and the third.
pub const CELL: usize = 4;

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sought {
    /// Points within reach.
    Points,
    /// Edges that may meet. Their first points are within reach.
    Edges,
    /// Cells with a partner within reach, each named by its first offset.
    Cells,
}

impl Sought {
    #[inline(always)]
    fn span(self) -> usize {
        if self == Self::Cells { CELL } else { 1 }
    }
}

/// A search for pairs nearer than `reach`.
#[derive(CubeType, Clone, Copy)]
pub struct Search {
    ring: Ring,
    reach: f32,
    /// Edges in a unit of length at least, a little short for rounding.
    density: f32,
}

/// The offsets that remain to be searched for one run.
#[derive(CubeType, Clone, Copy)]
pub struct Cursor {
    from: usize,
    end: usize,
}

#[cube]
impl Cursor {
    #[inline(always)]
    pub fn new(from: usize, end: usize) -> Cursor {
        Cursor { from, end }
    }

    #[inline(always)]
    pub fn remains(&self) -> bool {
        self.from < self.end
    }

    /// Moves on, and gives the offsets passed at which some point of the run at `start` has what is
    /// `sought`. Often there are none: a plane's units stay in step by each doing as much at a time.
    #[inline(always)]
    pub fn step(&mut self, search: Search, start: usize, #[comptime] sought: Sought) -> Offsets {
        let (first, span) = (copy_of(self.from), comptime!(sought.span()).runtime());
        let (partner, left) = (search.ring.wrap(start + first), (self.end - first) / span);
        let step = if comptime!(sought == Sought::Cells) && is_short(search.ring) {
            search.every_cell(start, partner, left)
        } else if on_device() {
            search.probe(start, partner, sought)
        } else {
            search.leap(start, partner, sought)
        };
        self.from += step.passed;
        Offsets { first, span, bits: step.near & ((1u32 << left.min(MOST_FINDS) as u32) - 1) }
    }
}

/// Whether a ring has so few cells that trying all of them is quicker than skipping some.
#[cube]
#[inline(always)]
pub fn is_short(ring: Ring) -> bool {
    ring.count <= 2 * CELL * MOST_FINDS
}

#[derive(CubeType, CubeTypeMut, Clone, Copy)]
struct Step {
    /// A bit for each offset, or each cell, with a find.
    near: u32,
    passed: usize,
}

#[cube]
impl Search {
    #[inline(always)]
    pub fn new(ring: Ring, reach: f32, longest_edge: f32) -> Search {
        Search { ring, reach, density: 0.999f32 / max(longest_edge, TINY) }
    }

    /// How many edges a point `apart` away is beyond reach.
    #[inline(always)]
    fn clearance(self, apart: f32) -> f32 {
        (apart - self.reach) * self.density
    }

    /// The whole offsets or cells in `clear` offsets.
    #[inline(always)]
    fn skip(self, clear: f32, #[comptime] sought: Sought) -> usize {
        let span = comptime!(sought.span());
        floor_index(clear, 0xffff) / span * span
    }

    /// A few partners with no branch, and a skip from the last of them.
    #[inline(always)]
    fn probe(self, start: usize, partner: usize, #[comptime] sought: Sought) -> Step {
        let (ring, own) = (self.ring, self.ring.at(start));
        let apart = comptime!(sought.span().div_ceil(2));
        let mut near: u32 = 0;
        #[unroll]
        for probe in 0..PROBES {
            let others = ring.onward(probe * apart);
            let found = if comptime!(sought == Sought::Edges) {
                boxes_meet(own, ring.after(start), others.at(partner), others.after(partner))
            } else {
                others.at(partner).minus(own).length_squared() < self.reach * self.reach
            };
            near |= select(found, comptime!(1u32 << (probe * apart / sought.span())), 0u32);
        }
        let furthest = ring.onward((PROBES - 1) * apart).at(partner).minus(own).length();
        Step { near, passed: PROBES * apart + self.skip(self.clearance(furthest), sought) }
    }

    /// A long skip, or else a whole window, which a CPU tests in the time that a short skip takes.
    #[inline(always)]
    fn leap(self, start: usize, partner: usize, #[comptime] sought: Sought) -> Step {
        let half_run = run_width() / 2;
        let apart = self.ring.at(partner + half_run).minus(self.ring.at(start + half_run)).length();
        let clear = self.clearance(apart) - float(2 * half_run);
        let mut near: u32 = 0;
        let mut passed: usize = HOST_WINDOW.runtime();
        if clear >= 10.0 {
            passed = self.skip(clear, sought);
        } else {
            near = if comptime!(sought == Sought::Cells) {
                self.near_cells(start, partner, comptime!(HOST_WINDOW / CELL))
            } else {
                self.near(start, partner)
            };
        }
        Step { near, passed }
    }

    /// A bit for each step from `partner` on at which some point of the run has one in reach. The
    /// vector runs along the steps, so that nothing is folded across it until the end.
    #[inline(always)]
    fn near(self, start: usize, partner: usize) -> u32 {
        let mut nearest = Lanes::splat(HUGE);
        for point in lanes() {
            let own = self.ring.at(start + point);
            for step in lanes() {
                let apart = self.ring.at(partner + point + step).minus(own);
                nearest.set(step, min(apart.length_squared(), nearest.get(step)));
            }
        }
        nearest.below(self.reach * self.reach)
    }

    /// Likewise for some `cells`. Only every second step has a partner, so here the vector runs along the points.
    #[inline(always)]
    fn near_cells(self, start: usize, partner: usize, #[comptime] cells: usize) -> u32 {
        let mut near: u32 = 0;
        #[unroll]
        for cell in 0..cells {
            let (others, mut nearest) = (self.ring.onward(cell * CELL), Lanes::splat(0.0));
            for lane in lanes() {
                let own = self.ring.at(start + lane);
                let one = others.at(partner + lane).minus(own);
                let other = others.onward(2usize).at(partner + lane).minus(own);
                nearest.set(lane, min(one.length_squared(), other.length_squared()));
            }
            near |= select(nearest.below(self.reach * self.reach) != 0, 1u32 << cell as u32, 0u32);
        }
        near
    }

    /// All of so many `cells` from `partner` on, two at a time.
    #[inline(always)]
    fn every_cell(self, start: usize, partner: usize, cells: usize) -> Step {
        let mut near: u32 = 0;
        let mut cell: usize = 0;
        let mut first = partner;
        while cell < cells {
            near |= self.near_cells(start, first, 2usize) << cell as u32;
            first = self.ring.wrap(first + 2 * CELL);
            cell += 2;
        }
        Step { near, passed: cells * CELL }
    }
}

/// The offsets that one step found.
#[derive(CubeType, Clone, Copy)]
pub struct Offsets {
    first: usize,
    /// The offsets from one bit to the next.
    span: usize,
    bits: u32,
}

#[cube]
impl Offsets {
    /// `first` plus the place of each bit.
    #[inline(always)]
    pub fn new(first: usize, bits: u32) -> Offsets {
        Offsets { first, span: 1, bits }
    }

    #[inline(always)]
    pub fn remain(&self) -> bool {
        self.bits != 0
    }

    #[inline(always)]
    pub fn take(&mut self) -> usize {
        let offset = self.first + self.span * self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        offset
    }
}
