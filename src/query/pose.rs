//! An agent's position and heading, read from numbers that may be anything.

use crate::math::{FAR, Vec2, direction, finite_or_zero, is_finite, wrap_angle};
use crate::team::prelude::*;

/// Whether the first `width` numbers of a row of two or three are finite.
#[cube]
#[inline(always)]
pub fn all_finite(row: Words, width: usize) -> bool {
    is_finite(row.word(0usize)) & is_finite(row.word(1usize)) & is_finite(row.word(width - 1))
}

#[cube]
#[inline(always)]
pub fn read_point(row: Words) -> Vec2 {
    Vec2::new(finite_or_zero(row.word(0usize), FAR), finite_or_zero(row.word(1usize), FAR))
}

#[cube]
#[inline(always)]
pub fn write_pose(row: Words, position: Vec2, heading: f32) {
    row.set(0usize, position.x);
    row.set(1usize, position.y);
    row.set(2usize, heading);
}

#[cube]
#[inline(always)]
pub fn copy_pose(from: Words, to: Words) {
    #[unroll]
    for word in 0..3usize {
        to.set_word(word, from.word(word));
    }
}

#[derive(CubeType, Clone, Copy)]
pub struct Pose {
    pub position: Vec2,
    /// The unit vector along the heading.
    pub forward: Vec2,
}

#[cube]
impl Pose {
    /// From a row of x and y, and the heading if `width` is 3.
    #[inline(always)]
    pub fn read(row: Words, width: usize) -> Pose {
        let heading = finite_or_zero(select(width == 3, row.word(width - 1), 0u32), FAR);
        // Rounding leaves a huge angle outside the circle even when it is wrapped.
        let forward = direction(clamp(wrap_angle(heading), -4.0f32, 4.0f32));
        Pose { position: read_point(row), forward }
    }

    /// A point in the agent's frame: x forward, y to the left.
    #[inline(always)]
    pub fn local(self, point: Vec2) -> Vec2 {
        let away = point.minus(self.position);
        Vec2::new(self.forward.dot(away), self.forward.cross(away))
    }

    /// Another pose in the agent's frame.
    #[inline(always)]
    pub fn relative(self, other: Pose) -> Pose {
        let forward = Vec2::new(self.forward.dot(other.forward), self.forward.cross(other.forward));
        Pose { position: self.local(other.position), forward }
    }

    /// A vector of the agent's frame in the track's.
    #[inline(always)]
    pub fn turned(self, vector: Vec2) -> Vec2 {
        self.forward.times(vector.x).moved(self.forward.left(), vector.y)
    }

    /// A point of the agent's frame in the track's.
    #[inline(always)]
    pub fn placed(self, point: Vec2) -> Vec2 {
        self.position.plus(self.turned(point))
    }
}
