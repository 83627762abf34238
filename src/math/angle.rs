//! Trigonometry as polynomials. They vectorize, give the same bits on every CPU and system, and
//! are good to about 2e-7 where WGSL promises only 5e-4.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, TAU};

use super::Vec2;
use crate::team::prelude::*;

/// What `FRAC_PI_2` lost when it was rounded to `f32`.
const FRAC_PI_2_REST: f32 = (std::f64::consts::FRAC_PI_2 - FRAC_PI_2 as f64) as f32;
const TAN_PI_8: f32 = std::f32::consts::SQRT_2 - 1.0;

/// `(cos angle, sin angle)`, by Taylor series about the nearest quarter turn.
#[cube]
#[inline(always)]
pub fn direction(angle: f32) -> Vec2 {
    let quarters = fma(angle, FRAC_2_PI, 0.5).floor();
    let x = fma(-quarters, FRAC_PI_2_REST, fma(-quarters, FRAC_PI_2, angle));
    let quadrant = quarters - 4.0 * (quarters * 0.25).floor();
    let near = small_direction(x);
    let turned = near.or_else((quadrant - 2.0).abs() != 1.0, near.left());
    turned.times(select(quadrant < 2.0, 1.0f32, -1.0f32))
}

/// Likewise, for an angle within ±π/4.
#[cube]
#[inline(always)]
fn small_direction(angle: f32) -> Vec2 {
    let square = angle * angle;
    let sine = fma(square, 1.0 / 362_880.0, -1.0 / 5040.0);
    let sine = fma(square, fma(square, sine, 1.0 / 120.0), -1.0 / 6.0);
    let cosine = fma(square, 1.0 / 40320.0, -1.0 / 720.0);
    let cosine = fma(square, fma(square, fma(square, cosine, 1.0 / 24.0), -0.5), 1.0);
    Vec2::new(cosine, fma(angle * square, sine, angle))
}

/// The angle of a `slope` within ±[`TAN_PI_8`].
#[cube]
#[inline(always)]
fn small_atan(slope: f32) -> f32 {
    let square = slope * slope;
    let series = fma(square, fma(square, -1.0 / 15.0, 1.0 / 13.0), -1.0 / 11.0);
    let series = fma(square, fma(square, series, 1.0 / 9.0), -1.0 / 7.0);
    let series = fma(square, fma(square, series, 1.0 / 5.0), -1.0 / 3.0);
    fma(slope * square, series, slope)
}

/// The angle of `(x, y)` in [−π, π], and 0 at the origin.
#[cube]
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let small = min(x.abs(), y.abs());
    let large = max(x.abs(), y.abs());
    // Measuring from the diagonal, where that is nearer, keeps the series short.
    let diagonal = small > TAN_PI_8 * large;
    let rise = select(diagonal, small - large, small);
    let slope = rise / max(select(diagonal, small + large, large), TINY);
    let octant = small_atan(slope) + select(diagonal, FRAC_PI_4, 0.0f32);
    let quadrant = select(y.abs() > x.abs(), FRAC_PI_2 - octant, octant);
    let half = select(x < 0.0, PI - quadrant, quadrant);
    select(y < 0.0, -half, half)
}

/// The signed angle from `from` to `to`, counter-clockwise positive.
#[cube]
#[inline(always)]
pub fn turn(from: Vec2, to: Vec2) -> f32 {
    atan2(from.cross(to), from.dot(to))
}

/// The same direction in [−π, π].
#[cube]
#[inline(always)]
pub fn wrap_angle(angle: f32) -> f32 {
    fma(fma(angle, 1.0 / TAU, 0.5).floor(), -TAU, angle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polynomials_match_the_standard_library() {
        for step in -6000..6000 {
            let angle = step as f32 * 0.0107;
            let (sine, cosine) = f64::from(angle).sin_cos();
            let got = direction(angle);
            assert!((f64::from(got.x) - cosine).hypot(f64::from(got.y) - sine) < 2e-7, "{angle}");
            let wanted = sine.atan2(cosine);
            assert!((f64::from(atan2(3.0 * got.y, 3.0 * got.x)) - wanted).abs() < 5e-7, "{angle}");
            assert!((f64::from(wrap_angle(angle)) - wanted).abs() < 3e-6, "{angle}");
        }
        assert_eq!(atan2(0.0, 0.0), 0.0);
    }
}
