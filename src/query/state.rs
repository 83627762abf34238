//! What a course, cars or a race remember, as a value that serde can write.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Answers;
use crate::backend::{Buffer, DeviceArray, Queue};
use crate::error::{Error, Result};

/// What a [`Course`](super::Course), a [`GateCourse`](super::GateCourse), [`Cars`](super::Cars) or a
/// [`Race`](super::Race) needs to go on as it would have. Write it with any format of serde's. It holds neither
/// the config nor the [pipeline's state](crate::Pipeline::save_state).
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct State(Vec<ByteBuf>);

impl State {
    pub(crate) fn push(&mut self, words: &[u32]) {
        self.0.push(bytemuck::cast_slice(words).to_vec().into());
    }

    /// Adds the first `len` words of `buffer`.
    pub(crate) fn push_buffer(&mut self, queue: &Queue, buffer: &Buffer, len: usize) -> Result<()> {
        let mut words = vec![0; len];
        queue.read(buffer.bind(), &mut words).map(|()| self.push(&words))
    }

    pub(crate) fn push_answers(&mut self, answers: &Answers) -> Result<()> {
        answers.iter().try_for_each(|(_, array)| array.words().map(|words| self.push(&words)))
    }

    pub(crate) fn reader(&self) -> StateReader<'_> {
        StateReader(self.0.iter())
    }
}

/// Takes the parts of a [`State`] in the order in which they were added.
pub struct StateReader<'a>(std::slice::Iter<'a, ByteBuf>);

fn misfit() -> Error {
    Error::Input("the state was saved with other tracks or another config, or is damaged".into())
}

impl StateReader<'_> {
    /// The next part, which has `len` words if that is given.
    pub fn words(&mut self, len: Option<usize>) -> Result<Vec<u32>> {
        let bytes = self.0.next().filter(|bytes| len.is_none_or(|len| bytes.len() == 4 * len));
        bytes.map(|bytes| bytemuck::pod_collect_to_vec(bytes)).ok_or_else(misfit)
    }

    /// Fills `answers`, which no one else holds.
    pub fn fill(&mut self, answers: &Answers) -> Result<()> {
        answers.iter().try_for_each(|(_, array)| {
            let (queue, words) = (&answers.queue, self.words(None)?);
            if words.len() != array.words()?.len() {
                return Err(misfit());
            }
            let saved = DeviceArray::upload(queue, &words, array.shape.clone(), array.element)?;
            // SAFETY: they have one shape and one type.
            unsafe { queue.copy(saved.bind(), array.bind(), array.bytes()) }
        })
    }
}
