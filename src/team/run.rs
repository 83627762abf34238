//! Runs of consecutive elements that one unit holds in registers: 16 on the CPU, one on a GPU.
//!
//! An inner loop that accumulates is written `for run in each(runs(n))`, with `for lane in lanes()`
//! innermost, so that the CPU's compiler turns the lanes into one vector.

use std::ops::Range;

use cubecl::prelude::*;

use super::loops::on_device;
use super::reduce::{Fold, fold};

pub(super) const HOST_LANES: usize = 16;

/// Elements in a run.
#[inline(always)]
pub fn run_width() -> usize {
    HOST_LANES
}

pub mod run_width {
    use super::*;

    pub fn expand(_: &mut Scope) -> NativeExpand<usize> {
        1usize.into()
    }
}

/// Runs that cover `count` elements.
#[cube]
#[inline(always)]
pub fn runs(count: usize) -> usize {
    count.div_ceil(run_width())
}

/// The places in a run.
#[inline(always)]
pub fn lanes() -> Range<usize> {
    0..HOST_LANES
}

pub mod lanes {
    use super::*;

    pub fn expand(scope: &mut Scope) -> RangeExpand<usize> {
        RangeExpand::new(0usize.into(), run_width::expand(scope), false)
    }
}

/// Whether `lane` of the run at `start` is one of the first `count` elements. The run has at least one.
#[cube]
#[inline(always)]
pub fn is_among(start: usize, lane: usize, count: usize) -> bool {
    on_device() | ((lane as i32) < (count - start) as i32)
}

/// One float for each place in a run.
#[derive(Clone, Copy)]
pub struct Lanes([f32; HOST_LANES]);

impl Lanes {
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; HOST_LANES])
    }

    #[inline(always)]
    pub fn least(&self) -> f32 {
        self.fold(Fold::Least)
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> f32 {
        self.0[lane]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: f32) {
        self.0[lane] = value;
    }

    /// A bit for each lane that is under `limit`.
    #[inline(always)]
    pub fn below(&self, limit: f32) -> u32 {
        let mut bytes = [0u8; HOST_LANES];
        for lane in lanes() {
            bytes[lane] = if self.0[lane] < limit { u8::MAX } else { 0 };
        }
        // This form becomes one comparison of the whole vector. A sum of bits is split up instead.
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE2.
        return unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(bytes)) as u32 };
        #[cfg(not(target_arch = "x86_64"))]
        lanes().fold(0, |bits, lane| bits | u32::from(bytes[lane] & 1) << lane)
    }

    #[inline(always)]
    pub fn greatest(&self) -> f32 {
        self.fold(Fold::Greatest)
    }

    #[inline(always)]
    pub(super) fn fold(&self, how: Fold) -> f32 {
        let halve = |wide: &[f32], lane: usize| fold(wide[lane], wide[lane + wide.len() / 2], how);
        let eight: [f32; 8] = std::array::from_fn(|lane| halve(&self.0, lane));
        let four: [f32; 4] = std::array::from_fn(|lane| halve(&eight, lane));
        fold(halve(&four, 0), halve(&four, 1), how)
    }

    pub fn __expand_splat(_: &mut Scope, value: NativeExpand<f32>) -> LanesExpand {
        LanesExpand(value)
    }
}

#[derive(Clone)]
pub struct LanesExpand(NativeExpand<f32>);

impl LanesExpand {
    pub fn __expand_get_method(
        self,
        scope: &mut Scope,
        _: NativeExpand<usize>,
    ) -> NativeExpand<f32> {
        // A copy, or a later `set` would change what was read.
        self.0.into_mut(scope)
    }

    pub fn __expand_set_method(
        mut self,
        scope: &mut Scope,
        _: NativeExpand<usize>,
        value: NativeExpand<f32>,
    ) {
        self.0.expand_assign(scope, value);
    }

    pub fn __expand_below_method(
        self,
        scope: &mut Scope,
        limit: NativeExpand<f32>,
    ) -> NativeExpand<u32> {
        let below = cubecl::frontend::lt::expand(scope, self.0, limit);
        u32::__expand_cast_from(scope, below)
    }

    pub fn __expand_least_method(self, scope: &mut Scope) -> NativeExpand<f32> {
        self.0.into_mut(scope)
    }

    pub fn __expand_greatest_method(self, scope: &mut Scope) -> NativeExpand<f32> {
        self.0.into_mut(scope)
    }

    pub(super) fn __expand_fold_method(self, _: &mut Scope, _: Fold) -> NativeExpand<f32> {
        self.0
    }
}

impl CubeType for Lanes {
    type ExpandType = LanesExpand;
}

impl IntoMut for LanesExpand {
    fn into_mut(self, scope: &mut Scope) -> Self {
        Self(self.0.into_mut(scope))
    }
}

impl CubeDebug for LanesExpand {}
