//! Which scratch row holds what, while a road is made.

use super::neighbours::LIST_ROWS;
use crate::math::{Padding, Ring, ScratchRows};
use crate::team::prelude::*;

const RINGS: usize = 3;
const SPARE: usize = 2 * RINGS;
const EARLY_ROWS: usize = SPARE + 1;

/// Three rings, a spare row and a few named ones.
#[derive(CubeType, Clone, Copy)]
pub struct Workspace {
    /// The rows that are written while the centerline is still needed.
    early: ScratchRows,
    /// The neighbour lists while beads relax, then what is known of each output point.
    late: ScratchRows,
}

impl Workspace {
    /// The memory for roads of up to `points` beads or output points.
    pub const fn words(points: usize, padding: Padding) -> usize {
        Self::early_words(points, padding) + Self::late_words(points, padding)
    }

    pub const fn early_words(points: usize, padding: Padding) -> usize {
        EARLY_ROWS * padding.stride(points)
    }

    pub const fn late_words(points: usize, padding: Padding) -> usize {
        LIST_ROWS * padding.stride(points)
    }
}

#[cube]
impl Workspace {
    #[inline(always)]
    pub fn new(early: Words, late: Words, stride: usize) -> Workspace {
        Workspace { early: ScratchRows::new(early, stride), late: ScratchRows::new(late, stride) }
    }

    /// In one piece of memory.
    #[inline(always)]
    pub fn whole(memory: Words, stride: usize) -> Workspace {
        Workspace::new(memory, memory.skip(EARLY_ROWS * stride), stride)
    }

    /// Ring 0, 1 or 2.
    #[inline(always)]
    pub fn ring(self, number: usize, count: usize) -> Ring {
        self.early.ring(number, count)
    }

    /// Ring 0 or 1 of two more, in place of the last four named rows.
    #[inline(always)]
    pub fn late_ring(self, number: usize, count: usize) -> Ring {
        self.late.skip(1usize).ring(number, count)
    }

    /// A row that any stage may overwrite.
    #[inline(always)]
    pub fn spare(self) -> Words {
        self.early.row(SPARE)
    }

    /// Likewise, except during the sweeps and while the widths are needed.
    #[inline(always)]
    pub fn other_spare(self) -> Words {
        self.right_width()
    }

    #[inline(always)]
    pub fn lists(self) -> Words {
        self.late.row(0usize)
    }

    #[inline(always)]
    pub fn arc_length(self) -> Words {
        self.late.row(0usize)
    }

    #[inline(always)]
    pub fn curvature(self) -> Words {
        self.late.row(1usize)
    }

    /// The signed angle by which the centerline turns at each point.
    #[inline(always)]
    pub fn turn(self) -> Words {
        self.late.row(2usize)
    }

    #[inline(always)]
    pub fn left_width(self) -> Words {
        self.late.row(3usize)
    }

    #[inline(always)]
    pub fn right_width(self) -> Words {
        self.late.row(4usize)
    }
}
