//! What follows from a track's own rows: its padding, its flags, its revision, its blocks and
//! the heights of its borders.

use super::blocks::compute_blocks;
use super::{BatchView, Field};
use crate::backend::plain_kernel;
use crate::math::{Vec2, Vectors, direction, point_at, put_point};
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
fn border_heights(batch: BatchView, slot: usize, index: usize) -> Vec2 {
    let (point, height) = (
        point_at(batch.field(slot, Field::Center), index),
        batch.field(slot, Field::Height).get(index),
    );
    let widths = Vec2::new(
        point_at(batch.field(slot, Field::Left), index).minus(point).length(),
        -point_at(batch.field(slot, Field::Right), index).minus(point).length(),
    );
    Vec2::new(height, height).moved(widths, cross_slope(batch.field(slot, Field::Bank).get(index)))
}

#[cube]
#[inline(always)]
fn raise_borders(batch: BatchView, slot: usize, count: usize) {
    // The CPU vectorizes only a run that is read before any of it is written.
    let (out, whole) =
        (batch.border_heights(slot), select(on_device(), 0usize, count / run_width()));
    for run in 0..whole {
        let mut heights = Vectors::zeros();
        for lane in lanes() {
            heights.set(lane, border_heights(batch, slot, run * run_width() + lane));
        }
        for lane in lanes() {
            put_point(out, run * run_width() + lane, heights.get(lane));
        }
    }
    for rest in each(count - whole * run_width()) {
        let index = whole * run_width() + rest;
        put_point(out, index, border_heights(batch, slot, index));
    }
}

/// Fills the rows that are not in use: with the lap length for arc lengths, and otherwise with row 0.
#[cube]
#[inline(always)]
fn pad(batch: BatchView, slot: usize, #[comptime] field: Field) {
    let (rows, count) = (batch.field(slot, field), batch.used_rows(slot, field));
    let is_arc = comptime!(matches!(field, Field::ArcLength | Field::LineArcLength));
    let from = if is_arc { batch.field(slot, Field::Length) } else { rows };
    let width = comptime!(field.width());
    let mut first: u32 = 0;
    let mut second: u32 = 0;
    let mut third: u32 = 0;
    let mut fourth: u32 = 0;
    if count > 0 {
        first = from.word(0usize);
        second = from.word(comptime!(1 % width));
        third = from.word(comptime!(2 % width));
        fourth = from.word(comptime!(3 % width));
    }
    let padding = rows.skip(count * width);
    for row in each(batch.rows(field) - count) {
        padding.set_word(row * width, first);
        if comptime!(width > 1) {
            padding.set_word(row * width + 1, second);
        }
        if comptime!(width > 2) {
            padding.set_word(row * width + 2, third);
        }
        if comptime!(width > 3) {
            padding.set_word(row * width + 3, fourth);
        }
    }
}

/// Completes the track in `slot`, whose fields all of the team can read. Whatever stores a track
/// ends with this.
#[cube]
#[inline(always)]
pub fn complete(team: Team, batch: BatchView, slot: usize) {
    if batch.gates == 0 {
        complete_as(team, batch, slot, false);
    } else {
        complete_as(team, batch, slot, true);
    }
}

/// Likewise, where it is known whether the batch is of `gates`.
#[cube]
#[inline(always)]
pub fn complete_as(team: Team, batch: BatchView, slot: usize, #[comptime] gates: bool) {
    #[unroll]
    for position in 0..FIELDS {
        let field = comptime!(Field::ALL[position]);
        // One condition would compile the padding for every field.
        #[allow(clippy::collapsible_if)]
        if comptime!(field.counted_by().is_some() && field.is_of_gates() == gates) {
            if batch.has(field) {
                pad(batch, slot, field);
            }
        }
    }
    if leader() {
        batch.update_flags(slot);
        batch.revise(slot);
    }
    if comptime!(!gates) {
        if batch.hilly {
            raise_borders(batch, slot, batch.count(slot));
        }
        compute_blocks(team, batch, slot);
    }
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
