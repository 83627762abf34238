//! A point or a vector in space, with z up.

use super::Vec2;
use crate::team::prelude::*;

#[derive(CubeType, CubeTypeMut, Clone, Copy, Debug, PartialEq)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[cube]
impl Vec3 {
    #[inline(always)]
    pub fn new(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3 { x, y, z }
    }

    #[inline(always)]
    pub fn above(plan: Vec2, z: f32) -> Vec3 {
        Vec3::new(plan.x, plan.y, z)
    }

    /// The triple at `index` of a row of them.
    #[inline(always)]
    pub fn read(row: Words, index: usize) -> Vec3 {
        Vec3::new(row.get(3 * index), row.get(3 * index + 1), row.get(3 * index + 2))
    }

    #[inline(always)]
    pub fn write(self, row: Words, index: usize) {
        row.set(3 * index, self.x);
        row.set(3 * index + 1, self.y);
        row.set(3 * index + 2, self.z);
    }

    #[inline(always)]
    pub fn plan(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    #[inline(always)]
    pub fn minus(self, other: Vec3) -> Vec3 {
        Vec3::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }

    #[inline(always)]
    pub fn times(self, factor: f32) -> Vec3 {
        Vec3::new(self.x * factor, self.y * factor, self.z * factor)
    }

    /// `self + amount * along`.
    #[inline(always)]
    pub fn moved(self, along: Vec3, amount: f32) -> Vec3 {
        Vec3::above(self.plan().moved(along.plan(), amount), fma(along.z, amount, self.z))
    }

    /// The point `fraction` of the way to `other`.
    #[inline(always)]
    pub fn towards(self, other: Vec3, fraction: f32) -> Vec3 {
        self.moved(other.minus(self), fraction)
    }

    #[inline(always)]
    pub fn dot(self, other: Vec3) -> f32 {
        fma(self.z, other.z, self.plan().dot(other.plan()))
    }

    #[inline(always)]
    pub fn cross(self, other: Vec3) -> Vec3 {
        Vec3::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.plan().cross(other.plan()),
        )
    }

    #[inline(always)]
    pub fn abs(self) -> Vec3 {
        Vec3::new(self.x.abs(), self.y.abs(), self.z.abs())
    }

    #[inline(always)]
    pub fn length_squared(self) -> f32 {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// The unit vector this way. Zero stays zero.
    #[inline(always)]
    pub fn unit(self) -> Vec3 {
        self.times(rsqrt(max(self.dot(self), TINY)))
    }
}

impl From<[f32; 3]> for Vec3 {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Vec3> for [f32; 3] {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        [x, y, z]
    }
}
