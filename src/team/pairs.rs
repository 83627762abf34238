//! Looking up two neighbouring floats for each of several places.

use cubecl::prelude::*;

use super::loops::{on_device, span};
use super::{Words, WordsExpand};

/// A vector that is loaded from floats which were just stored one by one has to wait for them, so
/// the CPU looks up several runs at a time.
const HOST_PLACES: usize = 64;

/// The places that [`Pairs`] has.
#[cube]
#[inline(always)]
pub fn pair_places() -> usize {
    select(on_device(), 1usize, HOST_PLACES)
}

/// The places to use while `left` elements remain. On the CPU they are whole runs.
#[inline(always)]
pub fn places_for(left: usize) -> std::ops::Range<usize> {
    span(left.min(HOST_PLACES))
}

pub mod places_for {
    use super::*;

    pub fn expand(scope: &mut Scope, _: Index) -> RangeExpand<usize> {
        crate::team::run::lanes::expand(scope)
    }
}

/// The CPU reads the pairs one by one into memory, and parts them as whole vectors.
pub struct Pairs([u64; HOST_PLACES]);

impl Pairs {
    #[inline(always)]
    pub fn zeros() -> Self {
        Self([0; HOST_PLACES])
    }

    /// Gives `place` the floats of `row` at `index` and after it.
    #[inline(always)]
    pub fn read(&mut self, place: usize, row: Words, index: usize) {
        // SAFETY: it is a reference. An ordinary write would stay in a register, and be parted there.
        unsafe { std::ptr::write_volatile(&mut self.0[place], row.pair(index)) }
    }

    /// The first or the second float of `place`, for a `member` of 0 or 1.
    #[inline(always)]
    pub fn get(&self, place: usize, member: usize) -> f32 {
        bytemuck::cast_slice(&self.0)[2 * place + member]
    }

    pub fn __expand_zeros(_: &mut Scope) -> PairsExpand {
        PairsExpand([0.0.into(), 0.0.into()])
    }
}

#[derive(Clone)]
pub struct PairsExpand([NativeExpand<f32>; 2]);

type Index = NativeExpand<usize>;

impl PairsExpand {
    pub fn __expand_read_method(
        mut self,
        scope: &mut Scope,
        _: Index,
        row: WordsExpand,
        index: Index,
    ) {
        let pair = row.__expand_skip_method(scope, index);
        for (member, float) in self.0.iter_mut().enumerate() {
            let value = pair.clone().__expand_get_method(scope, member.into());
            float.expand_assign(scope, value);
        }
    }

    pub fn __expand_get_method(
        self,
        scope: &mut Scope,
        _: Index,
        member: usize,
    ) -> NativeExpand<f32> {
        self.0[member].clone().into_mut(scope)
    }
}

impl CubeType for Pairs {
    type ExpandType = PairsExpand;
}

impl IntoMut for PairsExpand {
    fn into_mut(self, scope: &mut Scope) -> Self {
        Self(self.0.map(|float| float.into_mut(scope)))
    }
}

impl CubeDebug for PairsExpand {}
