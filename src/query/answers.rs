//! A query's arrays, and where each lies in its one buffer.

use std::fmt;
use std::sync::Arc;

pub(super) use super::output::Output;
use crate::backend::{Binding, Buffer, DeviceArray, Element, Item, Queue};
use crate::error::{Error, Result};
use crate::math::{Vec2, put_point};
use crate::team::prelude::*;

/// The most numbers in one query's answers, so that kernels can count them in a `u32`.
const MAX_WORDS: usize = 1 << 31;

/// Those that answer questions about a pose, which come first.
const OUTPUTS: usize = Output::Poses as usize;
/// A directory has two words for each output: where it starts, and its numbers in a row.
pub const DIRECTORY_WORDS: usize = 2 * OUTPUTS;

/// A bit for each of the 32 outputs from `first` on that is made of flags.
fn flag_outputs(first: usize) -> u32 {
    let outputs = Output::ALL[first..OUTPUTS].iter().zip(0..32);
    outputs.filter(|(output, _)| output.element() == Element::Bool).map(|(_, bit)| 1 << bit).sum()
}

struct Entry {
    output: Output,
    /// In the buffer, counted in its own elements.
    start: usize,
    shape: Vec<usize>,
    row_len: usize,
}

/// Which arrays a query gives, and where.
pub struct AnswerLayout {
    entries: Vec<Entry>,
    words: usize,
}

impl AnswerLayout {
    /// Each output has the axes `lead`, then any given with it, then its own width.
    pub fn new<Axes: IntoIterator<Item = usize>>(
        queue: &Queue,
        lead: &[usize],
        outputs: impl IntoIterator<Item = (Output, Axes)>,
    ) -> Result<Arc<Self>> {
        let entry = |(output, axes): (Output, Axes)| {
            let width = (output.width() > 1).then_some(output.width());
            let shape = Vec::from_iter(lead.iter().copied().chain(axes).chain(width));
            let row_len =
                shape[lead.len()..].iter().fold(1, |len: usize, &axis| len.saturating_mul(axis));
            Entry { output, start: 0, shape, row_len }
        };
        let (mut entries, mut words) = (Vec::from_iter(outputs.into_iter().map(entry)), 0);
        // Flags come first, so that their places are small numbers too.
        let (flags, others): (Vec<_>, _) =
            entries.iter_mut().partition(|entry| entry.output.element() == Element::Bool);
        for entry in flags.into_iter().chain(others) {
            let per_word = 4 / queue.bytes_of(entry.output.element());
            let len = entry.shape.iter().fold(1usize, |len, &axis| len.saturating_mul(axis));
            entry.start = words * per_word;
            if len > MAX_WORDS.saturating_sub(entry.start) {
                let (name, shape) = (entry.output.name(), &entry.shape);
                return Err(Error::Input(format!(
                    "with `{name}` of shape {shape:?}, the answers are over {MAX_WORDS} numbers: \
                     use smaller batches"
                )));
            }
            // DLPack asks for 256 bytes of alignment.
            words += len.div_ceil(per_word).next_multiple_of(64);
        }
        Ok(Arc::new(Self { entries, words }))
    }

    /// What an [`AnswerRow`] reads.
    pub fn directory(&self) -> [u32; DIRECTORY_WORDS] {
        let mut words = [0; DIRECTORY_WORDS];
        for entry in self.entries.iter().filter(|entry| (entry.output as usize) < OUTPUTS) {
            words[2 * entry.output as usize] = entry.start as u32;
            words[2 * entry.output as usize + 1] = entry.row_len as u32;
        }
        words
    }
}

/// The arrays that a query gave, on the device. Clones share them. They never change, unless they
/// come from something that is in place.
#[derive(Clone)]
pub struct Answers {
    pub(crate) buffer: Buffer,
    pub(crate) queue: Arc<Queue>,
    layout: Arc<AnswerLayout>,
}

impl Answers {
    /// Memory for a kernel to fill, which no one else can see.
    pub(super) fn blank(queue: &Arc<Queue>, layout: &Arc<AnswerLayout>) -> Result<Self> {
        let buffer = queue.allocate_result(layout.words)?;
        Ok(Self { buffer, queue: queue.clone(), layout: layout.clone() })
    }

    /// Where the next answers of this layout go: here if these are in place, or else to new memory.
    pub(super) fn next(&self) -> Result<Self> {
        if self.is_in_place() { Ok(self.clone()) } else { Self::blank(&self.queue, &self.layout) }
    }

    /// A copy that is in place.
    pub(super) fn copied_in_place(&self) -> Result<Self> {
        let buffer = self.queue.duplicate(&self.buffer)?;
        buffer.set_in_place();
        Ok(Self { buffer, ..self.clone() })
    }

    /// Moves off memory that someone else holds, before a kernel writes a part of it.
    pub(super) fn unshare(&mut self) -> Result<()> {
        if !self.is_in_place() {
            self.queue.refuse_recording("updates arrays that are not in place")?;
        }
        if self.buffer.is_shared() {
            self.buffer = self.queue.duplicate(&self.buffer)?;
        }
        Ok(())
    }

    /// Memory of zeros.
    pub(super) fn zeroed(queue: &Arc<Queue>, layout: &Arc<AnswerLayout>) -> Result<Self> {
        Ok(Self {
            buffer: queue.upload(&vec![0u32; layout.words])?,
            queue: queue.clone(),
            layout: layout.clone(),
        })
    }

    pub(crate) fn is_in_place(&self) -> bool {
        self.buffer.is_in_place()
    }

    /// One of its outputs, as an argument.
    pub(super) fn bind(&self, output: Output) -> Binding<'_> {
        self.entry(output).map_or(Binding::NONE, |entry| self.buffer.bind_from(self.offset(entry)))
    }

    /// Every array that was asked for. Nothing is copied.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Output, DeviceArray)> {
        self.layout.entries.iter().map(|entry| (entry.output, self.view(entry)))
    }

    /// One array. Nothing is copied.
    ///
    /// # Errors
    ///
    /// It was not asked for.
    pub fn get(&self, output: Output) -> Result<DeviceArray> {
        let missing = || Error::Input(format!("`{}` was not asked for: {self:?}", output.name()));
        self.entry(output).map(|entry| self.view(entry)).ok_or_else(missing)
    }

    /// Waits, and copies one array to the host.
    ///
    /// # Errors
    ///
    /// As for [`Answers::get`] and [`DeviceArray::read`].
    pub fn read<T: Item>(&self, output: Output) -> Result<Vec<T>> {
        Ok(self.get(output)?.read()?.into_owned())
    }

    fn entry(&self, output: Output) -> Option<&Entry> {
        self.layout.entries.iter().find(|entry| entry.output == output)
    }

    fn offset(&self, entry: &Entry) -> usize {
        entry.start * self.queue.bytes_of(entry.output.element())
    }

    fn view(&self, entry: &Entry) -> DeviceArray {
        let array = DeviceArray::new(
            &self.queue,
            self.buffer.clone(),
            entry.shape.clone(),
            entry.output.element(),
        );
        DeviceArray { offset: self.offset(entry), ..array }
    }
}

impl fmt::Debug for Answers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Answers");
        for entry in &self.layout.entries {
            fields.field(entry.output.name(), &entry.shape);
        }
        fields.finish()
    }
}

/// One agent's row of the answers, as a kernel sees it.
#[derive(CubeType, Clone, Copy)]
pub struct AnswerRow {
    /// Both are the whole buffer.
    pub words: Words,
    pub flags: Flags,
    pub directory: Words,
    pub agent: usize,
}

#[cube]
impl AnswerRow {
    #[inline(always)]
    fn start(self, number: usize) -> usize {
        let start = self.directory.word(2 * number) as usize;
        start + self.agent * self.directory.word(2 * number + 1) as usize
    }

    #[inline(always)]
    pub fn row(self, #[comptime] output: Output) -> Words {
        self.words.skip(self.start(comptime!(output as usize)))
    }

    /// The numbers in the row, or 0 if the output was not asked for.
    #[inline(always)]
    pub fn len(self, #[comptime] output: Output) -> usize {
        self.directory.word(comptime!(2 * output as usize + 1)) as usize
    }

    #[inline(always)]
    pub fn wants(self, #[comptime] output: Output) -> bool {
        self.len(output) != 0
    }

    #[inline(always)]
    pub fn set(self, #[comptime] output: Output, value: f32) {
        self.row(output).set(0usize, value);
    }

    #[inline(always)]
    pub fn set_word(self, #[comptime] output: Output, word: u32) {
        self.row(output).set_word(0usize, word);
    }

    #[inline(always)]
    pub fn set_flag(self, #[comptime] output: Output, flag: bool) {
        self.flags.set(self.start(comptime!(output as usize)), flag);
    }

    /// What an earlier launch answered.
    #[inline(always)]
    pub fn get(self, #[comptime] output: Output) -> f32 {
        self.row(output).get(0usize)
    }

    #[inline(always)]
    pub fn word(self, #[comptime] output: Output) -> u32 {
        self.row(output).word(0usize)
    }

    #[inline(always)]
    pub fn flag(self, #[comptime] output: Output) -> bool {
        self.flags.get(self.start(comptime!(output as usize)))
    }

    #[inline(always)]
    pub fn set_pair(self, #[comptime] output: Output, index: usize, pair: Vec2) {
        put_point(self.row(output), index, pair);
    }

    /// Makes it the row of an agent that has no answer, and so needs a reset.
    #[inline(always)]
    pub fn set_unanswered(self) {
        for number in 0..OUTPUTS {
            let start = self.start(number);
            for index in start..start + self.directory.word(2 * number + 1) as usize {
                let flags = select(
                    number < 32,
                    comptime!(flag_outputs(0)).runtime(),
                    comptime!(flag_outputs(32)).runtime(),
                );
                if (flags >> (number % 32) as u32) & 1 != 0 {
                    self.flags.set(
                        index,
                        (number == Output::Collided as usize)
                            | (number == Output::OffRoad as usize),
                    );
                } else {
                    self.words.set_word(index, 0u32);
                }
            }
        }
    }
}
