//! The arrays of a batch.
//!
//! A new one needs a line here, a kernel that writes it, and its type in Python's `_fields.py`.
//! Files, selection, padding, Python's attributes and the manual's table follow from this list.

use super::LOCATED_DEFECTS;
use crate::backend::{Element, named_arrays};

/// The `generator` of a slot that holds no generated track.
pub const NO_GENERATOR: u32 = u32::MAX;

macro_rules! fields {
    ($(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal: [$element:ident; $width:expr] per $per:ident $(if $hilly:ident)?,
    )+) => {
        named_arrays! {
            /// One array of a batch.
            Field;
            $($(#[doc = $doc])+ $variant $name: [$element; $width],)+
        }

        impl Field {
            /// Whether it has a value at each point, rather than one for the track.
            pub const fn is_per_point(self) -> bool {
                match self {
                    $(Self::$variant => fields!(@$per),)+
                }
            }

            /// Whether only a hilly batch has it. In a flat one it takes no memory, and is in no file.
            pub const fn is_of_hills(self) -> bool {
                match self {
                    $(Self::$variant => fields!(@$($hilly)?),)+
                }
            }
        }
    };
    (@point) => { true };
    (@track) => { false };
    (@hilly) => { true };
    (@) => { false };
}

fields! {
    /// The closed centerline, in driving order. Rows past `count` repeat the first, so that a whole
    /// row plots as a loop.
    Center "center": [F32; 2] per point,
    /// The border on the driver's left.
    Left "left": [F32; 2] per point,
    /// The border on the driver's right.
    Right "right": [F32; 2] per point,
    /// The distance along the centerline from point 0. Rows past `count` hold the lap length.
    ArcLength "arc_length": [F32; 1] per point,
    /// The curvature of the circle through three points, positive in left turns.
    Curvature "curvature": [F32; 1] per point,
    /// What to add to the points for world coordinates. It is 0 unless your own line was far away.
    Origin "origin": [F64; 2] per track,
    /// The number of points in the track.
    Count "count": [U32; 1] per track,
    /// Whether the track has no defect.
    Valid "valid": [Bool; 1] per track,
    /// A bit for each of the track's defects.
    Defects "defects": [U32; 1] per track,
    /// The first point that is too tight, too close, folded and crossed, for the defects that the
    /// track has.
    DefectPoints "defect_points": [U32; LOCATED_DEFECTS] per track,
    /// The seed that, with the track's own config, gives it again.
    Seed "seed": [U32; 1] per track,
    /// How often the track was drawn. It is 0 for a slot that has never been filled.
    Attempts "attempts": [U32; 1] per track,
    /// The generator's place in the list of generators, from 0; or −1 for your own track.
    Generator "generator": [I32; 1] per track,
    /// 1 for counter-clockwise and −1 for clockwise.
    Winding "winding": [I32; 1] per track,
    /// The lap length.
    Length "length": [F32; 1] per track,
    /// The track's `half_width`; for an imported road, its mean.
    HalfWidth "half_width": [F32; 1] per track,
    /// The radius of the tightest corner.
    MinRadius "min_radius": [F32; 1] per track,
    /// The number of bends of 30° or more.
    Corners "corners": [U32; 1] per track,
    /// The longest stretch whose radius stays over 20 road widths.
    LongestStraight "longest_straight": [F32; 1] per track,
    /// 4π·area / length²: 1 for a circle, and less the more the lap folds.
    Compactness "compactness": [F32; 1] per track,
    /// Whether every bezier corner is wider than `min_angle`. It is true for other generators.
    AnglesOk "angles_ok": [Bool; 1] per track,
    /// The centerline's z. Only a hilly batch has it.
    Height "height": [F32; 1] per point if hilly,
    /// The cross-section's slope in radians, positive with the left border higher. Only a hilly batch
    /// has it.
    Bank "bank": [F32; 1] per point if hilly,
}

impl Field {
    /// The array's shape in a batch of `tracks` with `capacity` points each.
    pub fn shape(self, tracks: usize, capacity: usize) -> Vec<usize> {
        let points = self.is_per_point().then_some(capacity);
        let width = (self.width() > 1).then_some(self.width());
        [Some(tracks), points, width].into_iter().flatten().collect()
    }

    /// The type in files and in Python, where counts are signed: unsigned ones wrap in users'
    /// arithmetic, and PyTorch cannot index by them.
    pub(crate) fn exported_element(self) -> Element {
        match self.element() {
            Element::U32 if !matches!(self, Self::Seed | Self::Defects) => Element::I32,
            element => element,
        }
    }

    /// Such as ``f32 `[E, capacity, 2]` ``, as it is in files and in Python.
    #[doc(hidden)]
    pub fn type_and_shape(self) -> String {
        let (kind, width) = (format!("{:?}", self.exported_element()).to_lowercase(), self.width());
        let points = if self.is_per_point() { ", capacity" } else { "" };
        let last = if width > 1 { format!(", {width}") } else { String::new() };
        format!("{kind} `[E{points}{last}]`")
    }

    /// The raw words in one value.
    #[inline(always)]
    pub(super) const fn words(self) -> usize {
        self.width() * self.element().words()
    }
}
