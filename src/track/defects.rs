//! What the judge can find wrong with a track.

use std::fmt;

bitflags::bitflags! {
    /// A track's defects. A track with none is valid.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Defects: u32 {
        /// A corner is tighter than the road is wide, or so sharp that it narrows the road.
        const TOO_TIGHT = 1;
        /// Two parts of the lap are nearer than the road is wide.
        const TOO_CLOSE = 1 << 1;
        /// A border runs backwards, or on the wrong side of the centerline.
        const FOLDED = 1 << 2;
        /// The borders meet themselves or each other.
        const BORDERS_CROSS = 1 << 3;
        /// The turns do not add up to one lap.
        const WRONG_TURNING = 1 << 4;
        /// The longest step between points is over 1.14 times the shortest.
        const UNEVEN = 1 << 5;
        /// The track needs more points than the capacity. It is left empty.
        const TOO_LONG = 1 << 6;
        /// The track has fewer than six points, or has not been generated. It is left empty.
        const DEGENERATE = 1 << 7;
        /// A number came out NaN or infinite. The track is left empty.
        const NOT_FINITE = 1 << 8;
        /// The lap is outside `min_lap_length` to `max_lap_length`.
        const LAP_LENGTH = 1 << 9;
        /// A corner is tighter than `min_radius`, or a gate course's line than `min_turn_radius`.
        const SMALL_RADIUS = 1 << 10;
        /// A straight is longer than `max_straight`.
        const LONG_STRAIGHT = 1 << 11;
        /// The number of corners is outside `min_corners` to `max_corners`.
        const CORNER_COUNT = 1 << 12;
        /// The frames of two gates touch.
        const FRAMES_TOUCH = 1 << 13;
        /// A gate course's line comes within `drone_radius` of a frame, or does not pass each opening
        /// once and in order.
        const LINE_BLOCKED = 1 << 14;
        /// A frame is not within the arena, or the line comes within `drone_radius` of its walls.
        const OUTSIDE_ARENA = 1 << 15;
        /// Two consecutive gates are not from `min_gate_spacing` to `max_gate_spacing` apart.
        const GATE_SPACING = 1 << 16;
    }
}

/// The lowest bits are the defects that lie at one place on the lap.
pub const LOCATED_DEFECTS: usize = 4;

const NAMES: [&str; 17] = [
    "too tight",
    "too close",
    "folded",
    "borders cross",
    "wrong turning",
    "uneven",
    "too long",
    "degenerate",
    "not finite",
    "lap length out of bounds",
    "radius under the bound",
    "straight over the bound",
    "corners out of bounds",
    "frames touch",
    "line blocked",
    "outside the arena",
    "gate spacing out of bounds",
];

impl Defects {
    /// Those of a track that is outside the config's bounds.
    pub(crate) const BOUNDS: Self = Self::LAP_LENGTH
        .union(Self::SMALL_RADIUS)
        .union(Self::LONG_STRAIGHT)
        .union(Self::CORNER_COUNT);

    /// The name of each defect.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let known = self.intersection(Self::all());
        known.iter().map(|defect| NAMES[defect.bits().trailing_zeros() as usize])
    }
}

impl fmt::Display for Defects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return formatter.pad("no defects");
        }
        formatter.pad(&self.names().collect::<Vec<_>>().join(", "))
    }
}

/// The bit of `defect` if `found`, else 0.
#[cubecl::cube]
#[inline(always)]
pub fn bit(found: bool, #[comptime] defect: Defects) -> u32 {
    cubecl::prelude::select(found, defect.bits(), 0u32)
}
