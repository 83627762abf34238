//! Looking up two neighbouring floats for each place in a run.

use cubecl::prelude::*;

use super::run::HOST_LANES;
use super::{Words, WordsExpand};

/// The CPU reads the pairs one by one into memory, and parts them as whole vectors.
pub struct Pairs([u64; HOST_LANES]);

impl Pairs {
    #[inline(always)]
    pub fn zeros() -> Self {
        Self([0; HOST_LANES])
    }

    /// Gives `lane` the floats of `row` at `index` and after it.
    #[inline(always)]
    pub fn read(&mut self, lane: usize, row: Words, index: usize) {
        // SAFETY: it is a reference. An ordinary write would stay in a register, and be parted there.
        unsafe { std::ptr::write_volatile(&mut self.0[lane], row.pair(index)) }
    }

    /// The first or the second float of `lane`, for a `place` of 0 or 1.
    #[inline(always)]
    pub fn get(&self, lane: usize, place: usize) -> f32 {
        bytemuck::cast_slice(&self.0)[2 * lane + place]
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
        for (place, float) in self.0.iter_mut().enumerate() {
            let value = pair.clone().__expand_get_method(scope, place.into());
            float.expand_assign(scope, value);
        }
    }

    pub fn __expand_get_method(
        self,
        scope: &mut Scope,
        _: Index,
        place: usize,
    ) -> NativeExpand<f32> {
        self.0[place].clone().into_mut(scope)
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
