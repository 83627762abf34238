//! A stream's latest buffers. Allocating or uploading one takes longer than a query does.

use std::collections::VecDeque;

use cubecl::server::Handle;

use crate::error::Result;

/// Enough for a loop of several queries that each hold on to their last answers.
const KEPT: usize = 16;

pub fn words_in(handle: &Handle) -> usize {
    handle.size_in_used() as usize / 4
}

/// Keeping them costs no memory: a stream's pool does not shrink until the stream is dropped.
#[derive(Default)]
pub struct Recent {
    allocations: VecDeque<Handle>,
    constants: VecDeque<(Vec<u32>, Handle)>,
}

fn keep<T>(kept: &mut VecDeque<T>, new: T) {
    kept.push_front(new);
    kept.truncate(KEPT);
}

impl Recent {
    pub fn note_allocation(&mut self, handle: &Handle) {
        keep(&mut self.allocations, handle.clone());
    }

    /// An allocation of this size that nothing else holds.
    pub fn unused(&self, words: usize) -> Option<Handle> {
        self.allocations.iter().find(|kept| words_in(kept) == words && kept.can_mut()).cloned()
    }

    /// The buffer with these words, from `upload` if there is none.
    pub fn constant(
        &mut self,
        words: &[u32],
        upload: impl FnOnce() -> Result<Handle>,
    ) -> Result<Handle> {
        if let Some((_, handle)) = self.constants.iter().find(|(kept, _)| kept == words) {
            return Ok(handle.clone());
        }
        upload().inspect(|handle| keep(&mut self.constants, (words.to_vec(), handle.clone())))
    }
}
