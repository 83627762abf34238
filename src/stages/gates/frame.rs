//! A gate's frame: four bars round a square opening.

use crate::math::{Rotation, Vec2, Vec3};
use crate::team::prelude::*;

/// The words of a frame in scratch memory.
pub const FRAME_WORDS: usize = 12;

/// Half of each of a frame's measures.
#[derive(CubeType, Clone, Copy)]
pub struct FrameSize {
    pub inner: f32,
    pub outer: f32,
    pub half_depth: f32,
}

#[cube]
impl FrameSize {
    #[inline(always)]
    pub fn new(width: f32, frame: f32, depth: f32) -> FrameSize {
        FrameSize {
            inner: 0.5f32 * width,
            outer: fma(0.5f32, width, frame),
            half_depth: 0.5f32 * depth,
        }
    }

    /// That of the sphere round a frame.
    #[inline(always)]
    pub fn radius(self) -> f32 {
        Vec3::new(self.half_depth, self.outer, self.outer).length()
    }

    /// The squared distance to the frame from a point in its own coordinates.
    #[inline(always)]
    pub fn distance_squared(self, local: Vec3) -> f32 {
        let (point, widest) = (local.abs(), max(local.y.abs(), local.z.abs()));
        let beyond = Vec3::new(
            max(point.x - self.half_depth, 0.0),
            max(max(point.y - self.outer, self.inner - widest), 0.0),
            max(point.z - self.outer, 0.0),
        );
        beyond.length_squared()
    }

    /// The middle and the half-size of one of the four bars, in the frame's own coordinates.
    #[inline(always)]
    pub fn bar(self, number: u32) -> (Vec3, Vec3) {
        let (out, half) = (0.5f32 * (self.outer + self.inner), 0.5f32 * (self.outer - self.inner));
        let (is_level, side) = (number < 2, select(number & 1 == 0, out, -out));
        let middle = Vec2::new(0.0, side).or_else(is_level, Vec2::new(side, 0.0));
        let size = Vec2::new(self.outer, half).or_else(is_level, Vec2::new(half, self.inner));
        (Vec3::new(0.0, middle.x, middle.y), Vec3::new(self.half_depth, size.x, size.y))
    }
}

/// Where a step meets a gate's plane.
#[derive(CubeType, Clone, Copy)]
pub struct Crossing {
    /// 1 forwards, −1 backwards, and 0 if it does not.
    pub way: f32,
    /// How far along the step.
    pub fraction: f32,
    /// The greater of the distances from the centre to the side and upwards.
    pub offset: f32,
}

#[cube]
impl Crossing {
    /// Of a step between two points in the gate's own coordinates. A point in the plane is past it.
    #[inline(always)]
    pub fn of(from: Vec3, to: Vec3) -> Crossing {
        let way = select(from.x < 0.0, 1.0f32, 0.0f32) - select(to.x < 0.0, 1.0f32, 0.0f32);
        let fraction = from.x.abs() / max(from.x.abs() + to.x.abs(), TINY);
        let point = from.towards(to, fraction);
        Crossing { way, fraction, offset: max(point.y.abs(), point.z.abs()) }
    }

    /// Its `way` if it is through the opening, and otherwise 0.
    #[inline(always)]
    pub fn through(self, size: FrameSize) -> f32 {
        select(self.offset < size.inner, self.way, 0.0f32)
    }
}

/// Where a gate stands.
#[derive(CubeType, Clone, Copy)]
pub struct Frame {
    pub center: Vec3,
    pub forward: Vec3,
    pub left: Vec3,
    pub up: Vec3,
}

#[cube]
impl Frame {
    #[inline(always)]
    pub fn new(center: Vec3, rotation: Rotation) -> Frame {
        let (forward, left) =
            (rotation.turn(Vec3::new(1.0, 0.0, 0.0)), rotation.turn(Vec3::new(0.0, 1.0, 0.0)));
        Frame { center, forward, left, up: forward.cross(left) }
    }

    #[inline(always)]
    pub fn read(frames: Words, index: usize) -> Frame {
        let own = frames.skip(FRAME_WORDS * index);
        Frame {
            center: Vec3::read(own, 0usize),
            forward: Vec3::read(own, 1usize),
            left: Vec3::read(own, 2usize),
            up: Vec3::read(own, 3usize),
        }
    }

    #[inline(always)]
    pub fn write(self, frames: Words, index: usize) {
        let own = frames.skip(FRAME_WORDS * index);
        self.center.write(own, 0usize);
        self.forward.write(own, 1usize);
        self.left.write(own, 2usize);
        self.up.write(own, 3usize);
    }

    /// A point in its own coordinates.
    #[inline(always)]
    pub fn local(self, point: Vec3) -> Vec3 {
        let away = point.minus(self.center);
        Vec3::new(away.dot(self.forward), away.dot(self.left), away.dot(self.up))
    }

    /// How far it reaches from its centre along `axis`, times the length of that.
    #[inline(always)]
    pub fn reach(self, size: FrameSize, axis: Vec3) -> f32 {
        let across = self.left.dot(axis).abs() + self.up.dot(axis).abs();
        fma(size.outer, across, size.half_depth * self.forward.dot(axis).abs())
    }

    #[inline(always)]
    fn is_apart_along(self, other: Frame, size: FrameSize, axis: Vec3) -> bool {
        other.center.minus(self.center).dot(axis).abs()
            > self.reach(size, axis) + other.reach(size, axis)
    }

    /// Whether an axis of this frame, or one that is square to an edge of each, has a gap between them.
    #[inline(always)]
    fn is_apart_by_its_axes(self, other: Frame, size: FrameSize) -> bool {
        self.is_apart_along(other, size, self.forward)
            | self.is_apart_along(other, size, self.left)
            | self.is_apart_along(other, size, self.up)
            | self.is_apart_along(other, size, self.left.cross(other.up))
    }

    /// Whether two frames of this size may touch, with their openings counted as solid.
    #[inline(always)]
    pub fn touches(self, other: Frame, size: FrameSize) -> bool {
        let mut touches = other.center.minus(self.center).length() <= 2.0f32 * size.radius();
        if touches {
            touches = !self.is_apart_along(other, size, self.forward);
        }
        if touches {
            touches = !(self.is_apart_by_its_axes(other, size)
                | other.is_apart_by_its_axes(self, size)
                | self.is_apart_along(other, size, self.left.cross(other.left))
                | self.is_apart_along(other, size, self.up.cross(other.up)));
        }
        touches
    }
}
