//! Copying chosen tracks from one batch to another.

use super::{BatchView, Field, Part, complete};
use crate::backend::{Given, Queue, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::team::prelude::*;

const FIELDS: usize = Field::ALL.len();

arguments! {
    pub struct CopyArgs {
        from: BatchView,
        to: BatchView,
        /// For each job, a slot of each.
        slots: Words,
    }
}

/// Copies the fields of a track to a batch with at least as many rows. It is then to be completed.
#[cube]
#[inline(always)]
pub fn copy_fields(team: Team, from: BatchView, source: usize, to: BatchView, target: usize) {
    #[unroll]
    for position in 0..FIELDS {
        let field = comptime!(Field::ALL[position]);
        if to.has(field) {
            let (out, words) =
                (to.field(target, field), from.used_rows(source, field) * field.words());
            if from.has(field) {
                let given = from.field(source, field);
                for word in each(words) {
                    out.set_word(word, given.word(word));
                }
            } else {
                for word in each(words) {
                    out.set_word(word, 0u32);
                }
            }
        }
    }
    team.sync_buffers();
}

#[cube]
#[multiversion(targets = "simd")]
fn copy_slots(job: &Job, args: &CopyArgs) {
    let source = args.slots.word(2 * job.index) as usize;
    let target = args.slots.word(2 * job.index + 1) as usize;
    if leader() {
        args.to
            .config_number(target)
            .set_word(0usize, args.from.config_number(source).word(0usize));
    }
    copy_fields(job.team, args.from, source, args.to, target);
    complete(job.team, args.to, target);
}

plain_kernel! {
    CopySlots runs copy_slots(CopyArgs), 128 at a time, in teams of 128
}

/// Fills the batch `to` with the tracks at `indices` of the batch `from`.
///
/// # Safety
///
/// Both are on `queue`, and `to` has at least as many rows. `to` is not shared, and has a slot for each index.
pub unsafe fn copy_tracks(
    queue: &Queue,
    from: &[Part],
    indices: &[usize],
    to: &[Part],
) -> Result<()> {
    let len = from.last().map_or(0, |part| part.tracks().end);
    if let Some(index) = indices.iter().find(|&&index| index >= len) {
        return Err(Error::Input(format!("there is no track {index} in a batch of {len}")));
    }
    for (from, to) in from.iter().flat_map(|from| to.iter().map(move |to| (from, to))) {
        let pairs =
            indices[to.tracks()].iter().zip(0..).filter(|(index, _)| from.tracks().contains(index));
        let slots: Vec<_> =
            pairs.map(|(index, slot)| [(index - from.first) as u32, slot]).collect();
        let buffer = queue.upload(&slots)?;
        let args = Given::<CopyArgs> { from: from.bind(), to: to.bind(), slots: buffer.bind() };
        // SAFETY: the slots exist, and each job writes its own.
        unsafe { queue.launch(CopySlots, slots.len(), args)? };
    }
    Ok(())
}
