//! The shapes that can replace an edge of the outline. Its inside is on the left.
//!
//! They have no branches, so that the CPU draws a run of them at once.

use super::targets::CircuitTargets;
use crate::math::Vec2;
use crate::rng::{Pcg, between};
use crate::team::prelude::*;

/// The most vertices that a detour adds.
pub const MOST_ADDED: usize = 4;

/// New vertices, each at x along the edge and y to its left. Only the first `count` are meant.
#[derive(CubeType, CubeTypeMut, Clone, Copy)]
pub struct Detour {
    pub first: Vec2,
    pub second: Vec2,
    pub third: Vec2,
    pub fourth: Vec2,
    pub count: f32,
    /// The draw that follows the last one which the shape used.
    pub next_draw: f32,
}

/// A slanted finger on `side` that makes the lap up to about `gain` longer. It ends in a point or in a
/// hairpin, and grows from the whole edge or from one end of it.
#[cube]
#[inline(always)]
pub fn finger(length: f32, targets: CircuitTargets, side: f32, gain: f32, rng: &mut Pcg) -> Detour {
    let kind = rng.uniform();
    let partial = (kind >= 0.6) & (length >= 0.08f32 * targets.lap);
    let full_depth = 0.5f32 * (gain * (gain + 2.0f32 * length)).sqrt();
    let depth = min(full_depth, targets.longest_edge) * rng.between(0.45, 1.0);
    let axis = Vec2::new(rng.signed(), side).unit();
    let wide = rng.uniform();
    let tip_width =
        max(2.6f32 * targets.radius, 0.016f32 * targets.lap) + 0.05f32 * targets.lap * wide * wide;
    let across = axis.left().times(-side).moved(axis, 0.7f32 * rng.signed()).unit();
    let root = length * rng.between(0.2, 0.8);

    // Beside a partial finger the rest of the edge stays, nearly in line, up to its foot.
    let (draw, late) = (rng.uniform(), kind < 0.8);
    let kept = length * between(draw, 0.3, 0.65);
    let foot = Vec2::new(select(late, kept, length - kept), 0.12f32 * length * rng.signed());
    let root = select(partial, 0.5f32 * (foot.x + select(late, length, 0.0f32)), root);
    let tip = Vec2::new(root, 0.0).moved(axis, depth * select(partial, 0.7f32, 1.0f32));
    let (out, back) =
        (tip.moved(across, -0.5f32 * tip_width), tip.moved(across, 0.5f32 * tip_width));
    let (pointed, foot_first) = (kind < 0.1, partial & late);
    Detour {
        first: tip.or_else(pointed, foot.or_else(foot_first, out)),
        second: out.or_else(foot_first, back),
        third: back.or_else(foot_first, foot),
        fourth: foot,
        count: select(pointed, 1.0f32, select(partial, 3.0f32, 2.0f32)),
        next_draw: select(partial, rng.uniform(), draw),
    }
}

/// The size of a chicane, and its middle.
#[cube]
#[inline(always)]
fn place_chicane(length: f32, targets: CircuitTargets, rng: &mut Pcg) -> (f32, f32) {
    let size = max(2.4f32 * targets.radius, 1.1f32 * targets.gap) * rng.between(1.0, 1.6);
    (size, length * rng.between(0.2, 0.8))
}

/// A quick step sideways.
#[cube]
#[inline(always)]
pub fn step_chicane(length: f32, targets: CircuitTargets, side: f32, rng: &mut Pcg) -> Detour {
    let (size, middle) = place_chicane(length, targets, rng);
    let step = Vec2::new(rng.between(0.0, 0.7), side).unit();
    let first = Vec2::new(middle, 0.0).moved(step, -0.5f32 * size);
    let second = Vec2::new(middle, 0.0).moved(step, 0.5f32 * size);
    Detour { first, second, third: second, fourth: second, count: 2.0, next_draw: rng.uniform() }
}

/// A step out and a slower way back.
#[cube]
#[inline(always)]
pub fn returning_chicane(length: f32, targets: CircuitTargets, side: f32, rng: &mut Pcg) -> Detour {
    let (size, middle) = place_chicane(length, targets, rng);
    let first = Vec2::new(middle - size * rng.between(0.6, 1.0), 0.0);
    let second = Vec2::new(middle, 1.1f32 * side * size);
    let third = Vec2::new(middle + size * rng.between(2.0, 4.0), 0.0);
    Detour { first, second, third, fourth: third, count: 3.0, next_draw: rng.uniform() }
}

/// Bend `number` of some esses, which lie `step` apart from `start` on. `draw` is its first.
#[cube]
#[inline(always)]
fn ess(number: f32, start: f32, step: f32, swing: f32, draw: f32, rng: &mut Pcg) -> Vec2 {
    let along = start + step * (number + 0.2f32 * between(draw, -1.0, 1.0));
    Vec2::new(along, swing * rng.between(0.6, 1.3))
}

/// Two to four bends, left and right in turn.
#[cube]
#[inline(always)]
pub fn esses(length: f32, targets: CircuitTargets, side: f32, rng: &mut Pcg) -> Detour {
    let count = 2.0f32 + float(rng.pick(MOST_ADDED - 1));
    let wanted = max(targets.lap * rng.between(0.022, 0.036), 3.0f32 * targets.radius);
    let step = min(wanted, length / (count + 0.6f32));
    let start = 0.8f32 * step + (length - step * (count + 0.6f32)) * rng.uniform();
    let swing = side * wanted * rng.between(0.18, 0.36);
    let first = ess(0.0, start, step, swing, rng.uniform(), rng);
    let second = ess(1.0, start, step, -swing, rng.uniform(), rng);
    let after_two = rng.uniform();
    let third = ess(2.0, start, step, swing, after_two, rng);
    let after_three = rng.uniform();
    let fourth = ess(3.0, start, step, -swing, after_three, rng);
    let next_draw = select(count < 3.0, after_two, select(count < 4.0, after_three, rng.uniform()));
    Detour { first, second, third, fourth, count, next_draw }
}

/// One bend.
#[cube]
#[inline(always)]
pub fn kink(length: f32, side: f32, rng: &mut Pcg) -> Detour {
    let fraction = rng.between(0.15, 0.85);
    let aside = side * fraction * (1.0f32 - fraction) * rng.between(0.2, 1.3);
    let first = Vec2::new(fraction, aside).times(length);
    Detour {
        first,
        second: first,
        third: first,
        fourth: first,
        count: 1.0,
        next_draw: rng.uniform(),
    }
}
