//! Arguments that may be on the device or on the host.

use std::borrow::Cow;
use std::sync::Arc;

use super::{DeviceArray, Element, Given, Item, Queue, arguments};
use crate::error::{Error, Result};
use crate::team::prelude::*;

/// An argument with rows for each track: a `&DeviceArray`, or a slice, array or `Vec` of [`Item`]s.
///
/// A slice lists the first track's items, then as many of the second's, and so on. It has the shape
/// `[tracks, items]` or `[tracks, items, N]`, and is uploaded by each call that takes it.
pub struct Input<'a>(Source<'a>);

enum Source<'a> {
    Device(&'a DeviceArray),
    Host { words: Cow<'a, [u32]>, items: usize, element: Element, width: usize },
}

impl<'a> From<&'a DeviceArray> for Input<'a> {
    fn from(array: &'a DeviceArray) -> Self {
        Self(Source::Device(array))
    }
}

impl<'a, T: Item> From<&'a [T]> for Input<'a> {
    fn from(items: &'a [T]) -> Self {
        Self(Source::Host {
            words: T::to_words(items),
            items: items.len(),
            element: T::ELEMENT,
            width: T::WIDTH,
        })
    }
}

impl<'a, T: Item, const N: usize> From<&'a [T; N]> for Input<'a> {
    fn from(items: &'a [T; N]) -> Self {
        items.as_slice().into()
    }
}

impl<'a, T: Item> From<&'a Vec<T>> for Input<'a> {
    fn from(items: &'a Vec<T>) -> Self {
        items.as_slice().into()
    }
}

impl Input<'_> {
    /// The argument `name` on `queue`, with a first axis of `tracks`.
    pub(crate) fn on(self, queue: &Arc<Queue>, tracks: usize, name: &str) -> Result<DeviceArray> {
        let problem = match self.0 {
            Source::Device(array) if !Arc::ptr_eq(&array.queue, queue) => {
                "belongs to another pipeline: `read` it, and pass the slice".to_owned()
            }
            Source::Device(array) if array.shape.first() != Some(&tracks) => {
                format!("has the shape {:?}, and there are {tracks} tracks", array.shape)
            }
            Source::Device(array) => return Ok(array.clone()),
            Source::Host { items, .. } if !items.is_multiple_of(tracks) => {
                format!("has {items} rows, which {tracks} tracks cannot share")
            }
            Source::Host { words, items, element, width } => {
                let mut shape = vec![tracks, items / tracks.max(1)];
                shape.extend((width > 1).then_some(width));
                return DeviceArray::upload(queue, &words, shape, element);
            }
        };
        Err(Error::Input(format!("`{name}` {problem}")))
    }

    /// Like [`Self::on`], for rows of `f32`s that are one of `widths` long.
    pub(crate) fn rows(
        self,
        queue: &Arc<Queue>,
        tracks: usize,
        name: &str,
        widths: &[usize],
    ) -> Result<PerTrackRows> {
        let array = self.on(queue, tracks, name)?;
        match array.shape[..] {
            [_, ref middle @ .., width]
                if array.element == Element::F32 && widths.contains(&width) =>
            {
                Ok(PerTrackRows { per_track: middle.iter().product(), width, array })
            }
            _ => {
                let widths = widths.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
                let (element, shape) = (array.element, &array.shape);
                Err(Error::Input(format!(
                    "`{name}` must be F32 [{tracks}, …, {widths}], not {element:?} {shape:?}"
                )))
            }
        }
    }

    /// Like [`Self::on`], for a flag for each track or for each of its `agents`.
    pub(crate) fn mask(
        self,
        queue: &Arc<Queue>,
        tracks: usize,
        agents: usize,
    ) -> Result<MaskArray> {
        let mask = self.on(queue, tracks, "mask")?;
        match mask.element {
            Element::Bool if mask.len() == tracks => {
                Ok(MaskArray { flags: mask, per_flag: agents })
            }
            Element::Bool if mask.len() == tracks * agents => {
                Ok(MaskArray { flags: mask, per_flag: 1 })
            }
            element => {
                let or = if agents > 1 { format!(" or [{tracks}, {agents}]") } else { "".into() };
                let shape = &mask.shape;
                Err(Error::Input(format!(
                    "`mask` must be Bool [{tracks}]{or}, not {element:?} {shape:?}"
                )))
            }
        }
    }
}

/// An array of points, poses or the like.
#[derive(Clone, Debug)]
pub struct PerTrackRows {
    pub array: DeviceArray,
    pub per_track: usize,
    pub width: usize,
}

impl PerTrackRows {
    /// The shape without its last axis.
    pub fn lead(&self) -> &[usize] {
        &self.array.shape[..self.array.shape.len() - 1]
    }

    /// Refuses any other number of rows for each track.
    pub fn exactly(self, per_track: usize, name: &str) -> Result<Self> {
        if self.per_track == per_track || self.array.shape[0] == 0 {
            return Ok(self);
        }
        let given = self.per_track;
        Err(Error::Input(format!("`{name}` needs {per_track} rows for each track, not {given}")))
    }
}

arguments! {
    /// Picks some of a batch's agents.
    pub struct Mask {
        flags: Flags,
        /// The agents to a flag.
        per_flag: usize,
    }
}

#[cube]
impl Mask {
    #[inline(always)]
    pub fn picks(self, agent: usize) -> bool {
        self.flags.get(agent / self.per_flag)
    }
}

/// A checked mask.
pub struct MaskArray {
    pub flags: DeviceArray,
    per_flag: usize,
}

impl MaskArray {
    pub fn bind(&self) -> Given<'_, Mask> {
        Given::<Mask> { flags: self.flags.bind(), per_flag: self.per_flag }
    }
}
