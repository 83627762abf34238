//! Which scratch row holds what, while a line is worked out. Lengths are in half-widths.

use crate::math::{Padding, Ring, ScratchRows};
use crate::team::prelude::*;

const RINGS: usize = 7;
const ROWS: usize = 2 * RINGS + 14;
const HILL_ROWS: usize = 9;

/// A line has a *node* on each of `count` cross-sections, which are evenly spaced along the centerline.
#[derive(CubeType, Clone, Copy)]
pub struct LineRows {
    pub rows: ScratchRows,
    pub count: usize,
    /// The track's, in its own unit.
    pub half_width: f32,
    /// How far each way a crest is measured.
    pub baseline: f32,
}

impl LineRows {
    pub const fn words(nodes: usize, hilly: bool, padding: Padding) -> usize {
        (ROWS + if hilly { HILL_ROWS } else { 0 }) * padding.stride(nodes)
    }
}

macro_rules! named_rows {
    (
        rings { $($(#[$ring_doc:meta])* $ring:ident = $ring_number:literal,)+ }
        rows { $($(#[$row_doc:meta])* $row:ident = $row_number:literal,)+ }
    ) => {
        #[cube]
        impl LineRows {
            $(
                $(#[$ring_doc])*
                #[inline(always)]
                pub fn $ring(self) -> Ring {
                    self.rows.ring($ring_number, self.count)
                }
            )+
            $(
                $(#[$row_doc])*
                #[inline(always)]
                pub fn $row(self) -> Words {
                    self.rows.row(2 * RINGS + $row_number)
                }
            )+
        }
    };
}

named_rows! {
    rings {
        /// Each section's end on the right border, in the track's own unit.
        bases = 0usize,
        /// The unit vector along it.
        normals = 1usize,
        /// x is the node's distance from its base.
        offsets = 2usize,
        /// The unit vector along the line's edge from each node.
        directions = 3usize,
        /// x is that edge's length, and y what a unit of it costs.
        edges = 4usize,
        /// These two hold whatever a step needs of its neighbours.
        spare_ring = 5usize,
        other_spare_ring = 6usize,
    }
    rows {
        /// The least and the greatest offset.
        low = 0usize,
        high = 1usize,
        /// The multipliers of those two bounds.
        low_force = 2usize,
        high_force = 3usize,
        /// What a unit of the integral of the squared curvature costs.
        bend_cost = 4usize,
        curvature = 5usize,
        /// The squares of the speeds that accelerating allows, and braking.
        accelerating = 6usize,
        braking = 7usize,
        /// A step's matrix, its right-hand side and what solving it takes. Spare between steps.
        diagonal = 8usize,
        first_band = 9usize,
        second_band = 10usize,
        solution = 11usize,
        spare = 12usize,
        other_spare = 13usize,
        /// Only a hilly batch has the rest. These are the height of each base, and the section's slope.
        base_height = 14usize,
        section_slope = 15usize,
        /// Of the line that is being timed: its height, and the ground's slope to its left.
        height = 16usize,
        cross_slope = 17usize,
        /// Each edge's length along the slope.
        slope_length = 18usize,
        /// How hard the car presses on the road at rest, and how that grows with its squared speed.
        resting_load = 19usize,
        load_gain = 20usize,
        /// Likewise, what the tyres must push it to the left with.
        resting_turn = 21usize,
        turn_gain = 22usize,
    }
}
