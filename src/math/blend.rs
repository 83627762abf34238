//! Going from one number to another.

use crate::team::prelude::*;

#[cube]
#[inline(always)]
pub fn mix(from: f32, to: f32, fraction: f32) -> f32 {
    fma(to - from, fraction, from)
}

/// 0 up to 0 and 1 from 1 on, with no kink.
#[cube]
#[inline(always)]
pub fn smoothstep(x: f32) -> f32 {
    let t = clamp(x, 0.0, 1.0);
    t * t * fma(-2.0f32, t, 3.0)
}
