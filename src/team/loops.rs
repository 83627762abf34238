//! Loops that a team shares out among its units.

use std::ops::Range;

use cubecl::prelude::*;

use super::run::HOST_LANES;
use super::{Team, TeamExpand};

/// False on the CPU. Both compilers drop the branch that is not taken.
#[inline(always)]
pub fn on_device() -> bool {
    false
}

pub mod on_device {
    use super::*;

    pub fn expand(_: &mut Scope) -> NativeExpand<bool> {
        true.into()
    }
}

/// This unit's number in its team.
#[inline(always)]
pub fn unit() -> usize {
    0
}

pub mod unit {
    use super::*;

    pub fn expand(scope: &mut Scope) -> NativeExpand<usize> {
        let unit = UNIT_POS_X::expand(scope);
        usize::__expand_cast_from(scope, unit)
    }
}

/// True for one unit of the team, which does the serial work.
#[cube]
#[inline(always)]
pub fn leader() -> bool {
    unit() == 0
}

/// This unit's share of `0..count`.
#[inline(always)]
pub fn each(count: usize) -> Range<usize> {
    0..count
}

pub mod each {
    use super::*;

    pub fn expand(scope: &mut Scope, count: NativeExpand<usize>) -> SteppedRangeExpand<usize> {
        let first = unit::expand(scope);
        let units = CUBE_DIM_X::expand(scope);
        let step = usize::__expand_cast_from(scope, units);
        range_stepped::expand(scope, first, count, step)
    }
}

/// Like [`each`], and all of `0..count` where a job is one unit.
#[inline(always)]
pub fn each_of(_: Team, count: usize) -> Range<usize> {
    0..count
}

pub mod each_of {
    use super::*;

    pub fn expand(
        scope: &mut Scope,
        team: TeamExpand,
        count: NativeExpand<usize>,
    ) -> SteppedRangeExpand<usize> {
        let first = if team.units > 1 { unit::expand(scope) } else { 0usize.into() };
        range_stepped::expand(scope, first, count, team.units.into())
    }
}

/// Like [`each`], but the CPU runs on to a whole number of vectors. The body must tolerate up to
/// 15 indices past `count`, as rows and rings do.
#[inline(always)]
pub fn span(count: usize) -> Range<usize> {
    0..(count + HOST_LANES - 1) & !(HOST_LANES - 1)
}

pub mod span {
    pub use super::each::expand;
}

/// Stops the CPU's compiler from vectorizing the loop that this is in. Over runs, or over lookups, it
/// would do so by gathers and scatters, which are several times slower.
#[inline(always)]
pub fn keep_scalar() {
    // SAFETY: it is empty.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

pub mod keep_scalar {
    use super::*;

    pub fn expand(_: &mut Scope) {}
}
