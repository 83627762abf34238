//! A rotation in space, as a unit quaternion.

use super::{Vec2, Vec3, atan2, direction};
use crate::team::prelude::*;

#[derive(CubeType, Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

#[cube]
impl Rotation {
    /// A `roll` about x, then a `pitch` about y, which lowers +x, and then a `yaw` about z.
    #[inline(always)]
    pub fn of_angles(yaw: f32, pitch: f32, roll: f32) -> Rotation {
        let (a, b, c) =
            (direction(0.5f32 * yaw), direction(0.5f32 * pitch), direction(0.5f32 * roll));
        Rotation {
            x: a.x * b.x * c.y - a.y * b.y * c.x,
            y: a.x * b.y * c.x + a.y * b.x * c.y,
            z: a.y * b.x * c.x - a.x * b.y * c.y,
            w: a.x * b.x * c.x + a.y * b.y * c.y,
        }
    }

    /// That of a body which stands on a slope with this `gradient`, and seen from above faces along the
    /// unit vector `forward`.
    #[inline(always)]
    pub fn on_slope(forward: Vec2, gradient: Vec2) -> Rotation {
        let (grade, cross_slope) = (forward.dot(gradient), forward.cross(gradient));
        let roll = atan2(cross_slope, fma(grade, grade, 1.0).sqrt());
        Rotation::of_angles(atan2(forward.y, forward.x), atan2(-grade, 1.0), roll)
    }

    /// It, of unit length. A quaternion of zeros turns nothing.
    #[inline(always)]
    pub fn unit(self) -> Rotation {
        let square = self.x * self.x + self.y * self.y + self.z * self.z + self.w * self.w;
        let factor = rsqrt(max(square, TINY));
        let w = select(square > TINY, factor * self.w, 1.0f32);
        Rotation { x: factor * self.x, y: factor * self.y, z: factor * self.z, w }
    }

    #[inline(always)]
    pub fn inverse(self) -> Rotation {
        Rotation { x: -self.x, y: -self.y, z: -self.z, w: self.w }
    }

    /// `first`, and then this.
    #[inline(always)]
    pub fn after(self, first: Rotation) -> Rotation {
        let (own, other) =
            (Vec3::new(self.x, self.y, self.z), Vec3::new(first.x, first.y, first.z));
        let axis = own.cross(other).moved(other, self.w).moved(own, first.w);
        Rotation { x: axis.x, y: axis.y, z: axis.z, w: self.w * first.w - own.dot(other) }
    }

    #[inline(always)]
    pub fn turn(self, vector: Vec3) -> Vec3 {
        let axis = Vec3::new(self.x, self.y, self.z);
        let twice = axis.cross(vector).times(2.0);
        vector.moved(twice, self.w).moved(axis.cross(twice), 1.0)
    }

    #[inline(always)]
    pub fn read(row: Words, index: usize) -> Rotation {
        let own = row.skip(4 * index);
        Rotation { x: own.get(0usize), y: own.get(1usize), z: own.get(2usize), w: own.get(3usize) }
    }

    /// Writes x, y, z and w to the place `index` of a row of quaternions.
    #[inline(always)]
    pub fn write(self, row: Words, index: usize) {
        row.set(4 * index, self.x);
        row.set(4 * index + 1, self.y);
        row.set(4 * index + 2, self.z);
        row.set(4 * index + 3, self.w);
    }
}
