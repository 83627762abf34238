//! The arrays of a batch.
//!
//! A new one needs a line here, a kernel that writes it, and its type in Python's `_fields.py`.
//! Files, selection, padding, Python's attributes and the manual's table follow from this list.

use super::LOCATED_DEFECTS;
use crate::backend::{Element, named_arrays};

/// The `generator` of a slot that holds no generated track.
pub const NO_GENERATOR: u32 = u32::MAX;

/// What a field has a value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Per {
    Track,
    /// Of a road, or of a gate course's line.
    Point,
    Gate,
}

/// The batches that have a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Of {
    All,
    Roads,
    Hills,
    Gates,
}

macro_rules! fields {
    ($(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal: [$element:ident; $width:expr] per $per:ident of $of:ident,
    )+) => {
        named_arrays! {
            /// One array of a batch.
            Field;
            $($(#[doc = $doc])+ $variant $name: [$element; $width],)+
        }

        impl Field {
            pub(crate) const fn per(self) -> Per {
                match self {
                    $(Self::$variant => Per::$per,)+
                }
            }

            pub(crate) const fn of(self) -> Of {
                match self {
                    $(Self::$variant => Of::$of,)+
                }
            }
        }
    };
}

fields! {
    /// The closed centerline, in driving order. Rows past `count` repeat the first, so that a whole
    /// row plots as a loop.
    Center "center": [F32; 2] per Point of Roads,
    /// The border on the driver's left.
    Left "left": [F32; 2] per Point of Roads,
    /// The border on the driver's right.
    Right "right": [F32; 2] per Point of Roads,
    /// The distance along the centerline from point 0. Rows past `count` hold the lap length.
    ArcLength "arc_length": [F32; 1] per Point of Roads,
    /// The curvature of the circle through three points, positive in left turns.
    Curvature "curvature": [F32; 1] per Point of Roads,
    /// What to add to the points for world coordinates. It is 0 unless your own line was far away.
    Origin "origin": [F64; 2] per Track of Roads,
    /// The number of points in the track, or of gates in a gate course.
    Count "count": [U32; 1] per Track of All,
    /// Whether the track has no defect.
    Valid "valid": [Bool; 1] per Track of All,
    /// A bit for each of the track's defects.
    Defects "defects": [U32; 1] per Track of All,
    /// The first point that is too tight, too close, folded and crossed, for the defects that the
    /// track has.
    DefectPoints "defect_points": [U32; LOCATED_DEFECTS] per Track of Roads,
    /// The seed that, with the track's own config, gives it again.
    Seed "seed": [U32; 1] per Track of All,
    /// How often the track was drawn. It is 0 for a slot that has never been filled.
    Attempts "attempts": [U32; 1] per Track of All,
    /// The generator's place in the list of generators, from 0; or −1 for your own track.
    Generator "generator": [I32; 1] per Track of All,
    /// 1 for counter-clockwise and −1 for clockwise.
    Winding "winding": [I32; 1] per Track of Roads,
    /// The lap length.
    Length "length": [F32; 1] per Track of All,
    /// The track's `half_width`; for an imported road, its mean.
    HalfWidth "half_width": [F32; 1] per Track of Roads,
    /// The radius of the tightest corner.
    MinRadius "min_radius": [F32; 1] per Track of All,
    /// The number of bends of 30° or more.
    Corners "corners": [U32; 1] per Track of Roads,
    /// The longest stretch whose radius stays over 20 road widths.
    LongestStraight "longest_straight": [F32; 1] per Track of Roads,
    /// 4π·area / length²: 1 for a circle, and less the more the lap folds.
    Compactness "compactness": [F32; 1] per Track of Roads,
    /// Whether every bezier corner is wider than `min_angle`. It is true for other generators.
    AnglesOk "angles_ok": [Bool; 1] per Track of Roads,
    /// The centerline's z. Only a hilly batch has it.
    Height "height": [F32; 1] per Point of Hills,
    /// The cross-section's slope in radians, positive with the left border higher. Only a hilly batch
    /// has it.
    Bank "bank": [F32; 1] per Point of Hills,
    /// The centre of each gate's opening, in the order flown. Rows past `count` repeat the first.
    Position "position": [F32; 3] per Gate of Gates,
    /// Each gate's quaternion x, y, z, w. It is flown along its own +x, with +y to the left and +z up.
    Orientation "orientation": [F32; 4] per Gate of Gates,
    /// For each gate, the last point of the line before it.
    GateEdge "gate_edge": [U32; 1] per Gate of Gates,
    /// A closed line through the gates, in steps of at most a quarter of `gate_width`.
    Line "line": [F32; 3] per Point of Gates,
    /// The distance along the line from its point 0. Rows past `line_count` hold its length.
    LineArcLength "line_arc_length": [F32; 1] per Point of Gates,
    /// The number of points in the line.
    LineCount "line_count": [U32; 1] per Track of Gates,
    /// The side of the square openings.
    GateWidth "gate_width": [F32; 1] per Track of Gates,
    /// The width of the frame round them.
    GateFrame "gate_frame": [F32; 1] per Track of Gates,
    /// A frame's thickness along the way that it is flown.
    GateDepth "gate_depth": [F32; 1] per Track of Gates,
    /// The radius of the sphere that the line leaves room for.
    DroneRadius "drone_radius": [F32; 1] per Track of Gates,
    /// The arena's size. It is centred on the origin in plan, with its floor at z = 0.
    Arena "arena": [F32; 3] per Track of Gates,
}

impl Field {
    /// Whether it has a value at each point.
    pub const fn is_per_point(self) -> bool {
        matches!(self.per(), Per::Point)
    }

    /// Whether only a hilly batch has it. In a flat one it takes no memory, and is in no file.
    pub const fn is_of_hills(self) -> bool {
        matches!(self.of(), Of::Hills)
    }

    /// Whether only a batch of gate courses has it.
    pub const fn is_of_gates(self) -> bool {
        matches!(self.of(), Of::Gates)
    }

    /// The field that says how many of a track's rows of this one are in use, if it has rows.
    pub(crate) const fn counted_by(self) -> Option<Self> {
        match (self.per(), self.of()) {
            (Per::Track, _) => None,
            (Per::Point, Of::Gates) => Some(Self::LineCount),
            _ => Some(Self::Count),
        }
    }

    /// The array's shape in a batch of `tracks`, which each have room for so many `rows` of points or
    /// of gates.
    pub fn shape(self, tracks: usize, rows: usize) -> Vec<usize> {
        let rows = self.counted_by().map(|_| rows);
        let width = (self.width() > 1).then_some(self.width());
        [Some(tracks), rows, width].into_iter().flatten().collect()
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
        let points = ["", ", capacity", ", max_gates"][self.per() as usize];
        let last = if width > 1 { format!(", {width}") } else { String::new() };
        format!("{kind} `[E{points}{last}]`")
    }

    /// The raw words in one value.
    #[inline(always)]
    pub(crate) const fn words(self) -> usize {
        self.width() * self.element().words()
    }
}
