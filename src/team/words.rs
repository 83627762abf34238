//! A view of 32-bit words in host memory, shared memory or a device buffer.

use cubecl::prelude::*;

use super::loops::keep_scalar;
use super::run::{HOST_LANES, Lanes, LanesExpand};

/// Words from some address on, read as floats or as integers.
///
/// Indices are checked only with debug assertions, which CI turns on: kernels run unchecked on
/// every backend. An index computed from data goes through `floor_index` or `ceil_index`.
#[derive(Clone, Copy)]
pub struct Words {
    start: *mut u32,
    #[cfg(debug_assertions)]
    len: usize,
}

impl Words {
    /// # Safety
    ///
    /// The `len` words at `start` must outlive the view, kernel code must stay within them, and no
    /// word may be written by one thread while another uses it.
    #[allow(unused_variables)]
    pub unsafe fn from_raw_parts(start: *mut u32, len: usize) -> Self {
        Self {
            start,
            #[cfg(debug_assertions)]
            len,
        }
    }

    /// The view that starts `count` words later.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self {
            // SAFETY: in bounds by the contract of `from_raw_parts`.
            start: unsafe { self.start.add(count) },
            #[cfg(debug_assertions)]
            len: self.len.checked_sub(count).expect("a view starts past the end of its buffer"),
        }
    }

    #[inline(always)]
    fn address(self, index: usize, count: usize) -> *mut u32 {
        let from_index = self.skip(index);
        if cfg!(debug_assertions) {
            from_index.skip(count);
        }
        from_index.start
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> u32 {
        // SAFETY: the contract of `from_raw_parts`, here and below.
        unsafe { self.address(index, 1).read() }
    }

    #[inline(always)]
    pub fn set_word(self, index: usize, word: u32) {
        unsafe { self.address(index, 1).write(word) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> f32 {
        unsafe { self.address(index, 1).cast::<f32>().read() }
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: f32) {
        unsafe { self.address(index, 1).cast::<f32>().write(value) }
    }

    /// Asks the CPU to bring `count` words into its cache. It does nothing on a GPU.
    #[inline(always)]
    pub fn prefetch(self, count: usize) {
        // They need not start a cache line, so the last may be in one more.
        let indices = (0..count).step_by(16).chain(count.checked_sub(1));
        for _line in indices.map(|index| self.address(index, 1)) {
            // SAFETY: a prefetch is only a hint, and every x86-64 has it.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T1)
            };
        }
    }

    /// The words at `index` and after it. Being volatile, several such reads never become a gather.
    #[inline(always)]
    pub(super) fn pair(self, index: usize) -> u64 {
        #[repr(C, packed(4))]
        struct Pair(u64);
        unsafe { self.address(index, 2).cast::<Pair>().read_volatile().0 }
    }

    /// Repeats the run at `from` at `to`.
    #[inline(always)]
    pub fn copy_run(self, from: usize, to: usize) {
        unsafe { self.address(from, HOST_LANES).copy_to(self.address(to, HOST_LANES), HOST_LANES) }
    }

    /// Writes a whole run from `index` on.
    #[inline(always)]
    pub fn set_run(self, index: usize, run: Lanes) {
        keep_scalar();
        let start = self.address(index, HOST_LANES).cast::<f32>();
        for lane in 0..HOST_LANES {
            unsafe { start.add(lane).write(run.get(lane)) }
        }
    }
}

#[derive(Clone)]
pub struct WordsExpand {
    array: NativeExpand<Array<u32>>,
    /// Of 64 bits in a view that is [`Self::widened`].
    start: Index,
}

#[cube]
fn load(array: &Array<u32>, index: usize) -> u32 {
    array[index]
}

#[cube]
fn store(array: &mut Array<u32>, index: usize, word: u32) {
    array[index] = word;
}

type Index = NativeExpand<usize>;

fn widened(scope: &mut Scope, index: Index) -> Index {
    Index::new(u64::__expand_cast_from(scope, index).expand)
}

impl WordsExpand {
    /// A global or shared array, from `start` on.
    pub fn new(array: NativeExpand<Array<u32>>, start: Index) -> Self {
        Self { array, start }
    }

    /// The same view, whose indices are added up in 64 bits. CUDA then need not allow for a sum that
    /// wraps round, and makes each constant an offset in the load or the store itself.
    pub fn widened(self, scope: &mut Scope) -> Self {
        Self { array: self.array, start: widened(scope, self.start) }
    }

    pub fn __expand_skip_method(self, scope: &mut Scope, count: Index) -> Self {
        let is_wide = self.start.expand.ty == u64::as_type(scope);
        let count = if is_wide { widened(scope, count) } else { count };
        Self { array: self.array, start: cubecl::frontend::add::expand(scope, self.start, count) }
    }

    pub fn __expand_word_method(self, scope: &mut Scope, index: Index) -> NativeExpand<u32> {
        let Self { array, start } = self.__expand_skip_method(scope, index);
        load::expand(scope, array, start)
    }

    pub fn __expand_set_word_method(
        self,
        scope: &mut Scope,
        index: Index,
        word: NativeExpand<u32>,
    ) {
        let Self { array, start } = self.__expand_skip_method(scope, index);
        store::expand(scope, array, start, word);
    }

    pub fn __expand_get_method(self, scope: &mut Scope, index: Index) -> NativeExpand<f32> {
        let word = self.__expand_word_method(scope, index);
        f32::__expand_from_bits(scope, word)
    }

    pub fn __expand_set_method(self, scope: &mut Scope, index: Index, value: NativeExpand<f32>) {
        // CUDA reinterprets through a reference, which a literal does not have.
        let value = value.into_mut(scope);
        let word = f32::__expand_to_bits(scope, value);
        self.__expand_set_word_method(scope, index, word);
    }

    pub fn __expand_prefetch_method(self, _: &mut Scope, _: Index) {}

    pub fn __expand_copy_run_method(self, scope: &mut Scope, from: Index, to: Index) {
        let word = self.clone().__expand_word_method(scope, from);
        self.__expand_set_word_method(scope, to, word);
    }

    pub fn __expand_set_run_method(self, scope: &mut Scope, index: Index, run: LanesExpand) {
        let value = run.__expand_get_method(scope, 0usize.into());
        self.__expand_set_method(scope, index, value);
    }
}

impl CubeType for Words {
    type ExpandType = WordsExpand;
}

impl IntoMut for WordsExpand {
    fn into_mut(self, scope: &mut Scope) -> Self {
        Self { array: self.array, start: self.start.into_mut(scope) }
    }
}

impl CubeDebug for WordsExpand {}
