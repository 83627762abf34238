//! Host memory that kernels write to.

use std::ptr::NonNull;

use crate::error::{Error, Result};
use crate::team::Words;

/// Vectors that straddle cache lines are slow, and DLPack asks for this much.
const ALIGNMENT: usize = 256;

/// Aligned, zeroed words. Pages are not touched until they are used.
pub struct HostWords {
    allocation: NonNull<[u32]>,
    start: *mut u32,
    len: usize,
}

// SAFETY: it owns its allocation, and writing through a shared reference takes `view`'s contract.
unsafe impl Send for HostWords {}
unsafe impl Sync for HostWords {}

impl HostWords {
    pub fn zeroed(len: usize) -> Result<Self> {
        let refused = |()| Error::OutOfMemory { device: "the host".into(), bytes: 4 * len as u64 };
        let words = bytemuck::try_zeroed_slice_box::<u32>(len + ALIGNMENT / 4).map_err(refused)?;
        let allocation = NonNull::from(Box::leak(words));
        let first = allocation.cast::<u32>().as_ptr();
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(first.cast(), 4 * len);
        Ok(Self { allocation, start: first.wrapping_add(first.align_offset(ALIGNMENT)), len })
    }

    pub fn as_slice(&self) -> &[u32] {
        // SAFETY: the words are allocated and initialized.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    pub fn as_mut_slice(&mut self) -> &mut [u32] {
        // SAFETY: as above, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }

    /// For kernels to write through. No slice of these words may be alive across such a write.
    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// # Safety
    ///
    /// That of [`Words::from_raw_parts`], and of [`HostWords::address`].
    pub unsafe fn view(&self) -> Words {
        unsafe { Words::from_raw_parts(self.start, self.len) }
    }
}

/// A batch in small pages costs more in page faults than in copying, and a query misses the TLB at every field.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let before = start.align_offset(HUGE_PAGE);
    if bytes >= 2 * HUGE_PAGE {
        let whole = (bytes - before) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the pages lie within the allocation, and advice changes none of their contents.
        unsafe { libc::madvise(start.wrapping_add(before).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

impl Drop for HostWords {
    fn drop(&mut self) {
        // SAFETY: leaked from a box in `zeroed`.
        drop(unsafe { Box::from_raw(self.allocation.as_ptr()) });
    }
}
