//! A queue's latest buffers. Allocating or uploading one can take longer than a query does.

use std::collections::VecDeque;
use std::sync::atomic::{Ordering, fence};

use super::Buffer;
use crate::error::Result;

/// Enough for a loop of several queries that each hold on to their last answers.
const KEPT: usize = 16;
/// The most words that stay unused while more are allocated.
const IDLE_WORDS: usize = 32 << 20;

/// Each list starts with the buffer that was used last.
#[derive(Default)]
pub struct Recent {
    results: VecDeque<(usize, Buffer)>,
    constants: VecDeque<(Vec<u32>, Buffer)>,
}

fn keep<T>(kept: &mut VecDeque<(T, Buffer)>, key: T, buffer: Buffer) -> Buffer {
    kept.push_front((key, buffer.clone()));
    kept.truncate(KEPT);
    buffer
}

impl Recent {
    /// A buffer of so many `words` that no one else holds, from `allocate` if there is none.
    pub fn result(
        &mut self,
        words: usize,
        allocate: impl FnOnce() -> Result<Buffer>,
    ) -> Result<Buffer> {
        let free = self.results.iter().position(|(len, kept)| *len == words && !kept.is_shared());
        let buffer = if let Some((_, free)) = free.and_then(|place| self.results.remove(place)) {
            // Another thread's last reads come before our writes.
            fence(Ordering::Acquire);
            free
        } else {
            let mut idle = 0;
            self.results.retain(|(len, kept)| {
                kept.is_shared() || {
                    idle += len;
                    idle <= IDLE_WORDS
                }
            });
            allocate()?
        };
        Ok(keep(&mut self.results, words, buffer))
    }

    /// The buffer with these words, from `upload` if there is none.
    pub fn constant(
        &mut self,
        words: &[u32],
        upload: impl FnOnce() -> Result<Buffer>,
    ) -> Result<Buffer> {
        let known = self.constants.iter().position(|(kept, _)| kept == words);
        let (words, buffer) = match known.and_then(|place| self.constants.remove(place)) {
            Some(known) => known,
            None => (words.to_vec(), upload()?),
        };
        Ok(keep(&mut self.constants, words, buffer))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::track::HostWords;

    #[test]
    fn results_of_ever_new_sizes_do_not_pile_up() {
        let mut recent = Recent::default();
        for words in IDLE_WORDS / 3..IDLE_WORDS / 3 + 8 {
            let allocate = || Ok(Buffer::Host(Arc::new(HostWords::zeroed(words)?)));
            recent.result(words, allocate).unwrap();
        }
        assert_eq!(recent.results.len(), 3);
    }
}
