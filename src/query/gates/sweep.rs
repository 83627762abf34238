//! Whether a sphere that moves in a straight line touches a frame.

use crate::math::Vec3;
use crate::stages::gates::frame::FrameSize;
use crate::team::prelude::*;

/// From the nearest point of a box of this `half` size round the origin to `point`.
#[cube]
#[inline(always)]
fn beyond(point: Vec3, half: Vec3) -> Vec3 {
    point.minus(Vec3::new(
        clamp(point.x, -half.x, half.x),
        clamp(point.y, -half.y, half.y),
        clamp(point.z, -half.z, half.z),
    ))
}

/// The least squared distance from that box to the segment from `from` `along`.
///
/// The squared distance is convex, and its slope is linear between the places where the segment passes
/// the planes of the box's faces. So those narrow it down to where the slope's root is exact.
#[cube]
#[inline(always)]
fn box_distance_squared(from: Vec3, along: Vec3, half: Vec3) -> f32 {
    let mut low: f32 = 0.0;
    let mut high: f32 = 1.0;
    for face in 0..6u32 {
        let axis = Vec3::new(
            select(face < 2, 1.0f32, 0.0f32),
            select(face / 2 == 1, 1.0f32, 0.0f32),
            select(face > 3, 1.0f32, 0.0f32),
        );
        let (speed, plane) =
            (along.dot(axis), select(face % 2 == 0, 1.0f32, -1.0f32) * half.dot(axis));
        let fraction =
            clamp((plane - from.dot(axis)) * speed / max(speed * speed, TINY), low, high);
        let is_falling = beyond(from.moved(along, fraction), half).dot(along) < 0.0;
        low = select(is_falling, fraction, low);
        high = select(is_falling, high, fraction);
    }
    let (first, second) =
        (beyond(from.moved(along, low), half), beyond(from.moved(along, high), half));
    let share = clamp(-first.dot(along) / max(second.minus(first).dot(along), TINY), 0.0, 1.0);
    first.towards(second, share).length_squared()
}

/// Whether a sphere of `radius` touches a frame between two points in its own coordinates.
#[cube]
#[inline(always)]
pub fn sweep_touches(size: FrameSize, from: Vec3, to: Vec3, radius: f32) -> bool {
    let along = to.minus(from);
    let apart = size.distance_squared(from).sqrt() + size.distance_squared(to).sqrt();
    let mut least: f32 = HUGE.runtime();
    if apart <= 1.001f32 * fma(2.0f32, radius, along.length()) {
        for number in 0..4u32 {
            let (middle, half) = size.bar(number);
            least = min(box_distance_squared(from.minus(middle), along, half), least);
        }
    }
    least <= radius * radius
}
