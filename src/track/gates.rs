//! One gate course of a batch.

use super::{Field, Track};
use crate::math::Rotation;

/// A square gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gate {
    /// The centre of its opening.
    pub position: [f32; 3],
    /// A quaternion x, y, z, w. The gate is flown along its own +x, with +y to the left and +z up.
    pub orientation: [f32; 4],
}

impl Gate {
    pub(crate) fn rotation(self) -> Rotation {
        let [x, y, z, w] = self.orientation;
        Rotation { x, y, z, w }.unit()
    }
}

/// The gates of a course, and the line that proves it.
#[derive(Clone, Copy, Debug)]
pub struct Gates<'a>(Track<'a>);

impl<'a> Track<'a> {
    /// Its gates, if it is a gate course. It then has a road of no points.
    pub fn gates(self) -> Option<Gates<'a>> {
        self.tracks.has_gates().then_some(Gates(self))
    }
}

impl<'a> Gates<'a> {
    /// Each gate, in the order flown.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Gate> + Clone + 'a {
        let poses = self.0.used(Field::Position).iter().zip(self.0.used(Field::Orientation));
        poses.map(|(&position, &orientation)| Gate { position, orientation })
    }

    /// A closed line through them, which does not repeat its first point.
    pub fn line(self) -> &'a [[f32; 3]] {
        self.0.used(Field::Line)
    }

    /// For each gate, the last point of the line before it.
    pub fn edges(self) -> &'a [u32] {
        self.0.used(Field::GateEdge)
    }

    /// The side of the openings.
    pub fn width(self) -> f32 {
        self.0.one(Field::GateWidth)
    }

    /// The width of the frames round them.
    pub fn frame(self) -> f32 {
        self.0.one(Field::GateFrame)
    }

    /// A frame's thickness along the way that it is flown.
    pub fn depth(self) -> f32 {
        self.0.one(Field::GateDepth)
    }

    /// The radius of the sphere that the line leaves room for.
    pub fn drone_radius(self) -> f32 {
        self.0.one(Field::DroneRadius)
    }

    /// The arena's size. It is centred on the origin in plan, with its floor at z = 0.
    pub fn arena(self) -> [f32; 3] {
        self.0.one(Field::Arena)
    }
}
