//! What follows from a track's own rows: its padding, its flags, its revision, its blocks and
//! the heights of its borders.

use super::blocks::compute_blocks;
use super::{BatchView, Field};
use crate::backend::plain_kernel;
use crate::math::{Vec2, direction, point_at, put_point};
use crate::team::prelude::*;

const FIELDS: usize = Field::ALL.len();

/// The steepest banking, in radians.
pub const MAX_BANK: f32 = 1.4;

/// The rise towards the left over a unit of plan distance.
#[cube]
#[inline(always)]
pub fn cross_slope(bank: f32) -> f32 {
    let angle = direction(clamp(bank, -MAX_BANK, MAX_BANK));
    angle.y / angle.x
}

#[cube]
#[inline(always)]
fn raise_borders(batch: BatchView, slot: usize, count: usize) {
    let (heights, banks) = (batch.field(slot, Field::Height), batch.field(slot, Field::Bank));
    let (left, right) = (batch.field(slot, Field::Left), batch.field(slot, Field::Right));
    let (center, out) = (batch.field(slot, Field::Center), batch.border_heights(slot));
    for index in each(count) {
        let (point, height) = (point_at(center, index), heights.get(index));
        let widths = Vec2::new(
            point_at(left, index).minus(point).length(),
            -point_at(right, index).minus(point).length(),
        );
        put_point(
            out,
            index,
            Vec2::new(height, height).moved(widths, cross_slope(banks.get(index))),
        );
    }
}

/// Fills the rows past `count`: with the lap length for arc lengths, and otherwise with row 0.
#[cube]
#[inline(always)]
fn pad(batch: BatchView, slot: usize, count: usize, #[comptime] field: Field) {
    let rows = batch.field(slot, field);
    let from =
        if comptime!(field == Field::ArcLength) { batch.field(slot, Field::Length) } else { rows };
    let mut first: u32 = 0;
    let mut last: u32 = 0;
    if count > 0 {
        first = from.word(0usize);
        last = from.word(comptime!(field.width() - 1));
    }
    let padding = rows.skip(count * field.width());
    for row in each(batch.capacity - count) {
        padding.set_word(row * field.width(), first);
        if comptime!(field.width() == 2) {
            padding.set_word(2 * row + 1, last);
        }
    }
}

/// Completes the track in `slot`, whose fields all of the team can read. Whatever stores a track
/// ends with this.
#[cube]
#[inline(always)]
pub fn complete(team: Team, batch: BatchView, slot: usize) {
    let count = batch.count(slot);
    #[unroll]
    for position in 0..FIELDS {
        let field = comptime!(Field::ALL[position]);
        // One condition would compile the padding for every field.
        #[allow(clippy::collapsible_if)]
        if comptime!(field.is_per_point()) {
            if batch.has(field) {
                pad(batch, slot, count, field);
            }
        }
    }
    if leader() {
        batch.update_flags(slot);
        batch.revise(slot);
    }
    if batch.hilly {
        raise_borders(batch, slot, count);
    }
    compute_blocks(team, batch, slot);
}

#[cube]
#[multiversion(targets = "simd")]
fn complete_slots(job: &Job, batch: &BatchView) {
    complete(job.team, *batch, job.index);
}

plain_kernel! {
    /// A job is a slot.
    CompleteSlots runs complete_slots(BatchView), 256 at a time, in teams of 32
}
