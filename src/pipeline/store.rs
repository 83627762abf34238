//! Writing a finished road to its slot, and emptying slots.

use std::f32::consts::PI;

use crate::backend::{arguments, plain_kernel};
use crate::config::ConfigHistory;
use crate::math::{Ring, put_point};
use crate::settings::Values;
use crate::stages::Workspace;
use crate::stages::hills::raise;
use crate::stages::road::FinishedRoad;
use crate::team::prelude::*;
use crate::track::{BatchView, Defects, Field, NO_GENERATOR, complete_as};

/// The defects that leave a slot with no points.
const EMPTY: u32 = Defects::TOO_LONG.union(Defects::DEGENERATE).union(Defects::NOT_FINITE).bits();
const FIELDS: usize = Field::ALL.len();

#[cube]
#[inline(always)]
fn store_points(ring: Ring, count: usize, out: Words) {
    for index in each(count) {
        put_point(out, index, ring.at(index));
    }
}

#[cube]
#[inline(always)]
fn store_numbers(row: Words, count: usize, out: Words) {
    for index in each(count) {
        out.set(index, row.get(index));
    }
}

/// Stores all of a road but where it came from, which the leader has written: its origin, seed,
/// config, attempts, generator and angles.
#[cube]
#[multiversion(targets = "simd")]
pub fn store(team: Team, batch: BatchView, slot: usize, space: Workspace, road: FinishedRoad) {
    store_plan(team, batch, slot, space, road);
    complete_as(team, batch, slot, false);
}

/// Likewise, with the hills of its config.
#[cube]
#[multiversion(targets = "simd")]
pub fn store_with_hills(
    team: Team,
    batch: BatchView,
    slot: usize,
    space: Workspace,
    road: FinishedRoad,
    values: Values,
) {
    store_plan(team, batch, slot, space, road);
    if road.verdict.defects & EMPTY == 0 {
        let (heights, banks) = (batch.field(slot, Field::Height), batch.field(slot, Field::Bank));
        raise(team, space, road.strip.center, road.half_width, values, heights, banks);
    }
    team.sync_buffers();
    complete_as(team, batch, slot, false);
}

#[cube]
#[multiversion(targets = "simd")]
fn store_plan(team: Team, batch: BatchView, slot: usize, space: Workspace, road: FinishedRoad) {
    let (strip, measured, verdict) = (road.strip, road.measured, road.verdict);
    let empty = verdict.defects & EMPTY != 0;
    let count = select(empty, 0usize, strip.center.count);
    store_points(strip.center, count, batch.field(slot, Field::Center));
    store_points(strip.left, count, batch.field(slot, Field::Left));
    store_points(strip.right, count, batch.field(slot, Field::Right));
    store_numbers(space.arc_length(), count, batch.field(slot, Field::ArcLength));
    store_numbers(space.curvature(), count, batch.field(slot, Field::Curvature));
    if leader() {
        // The other verdicts on an empty road were on a stand-in of the wrong size.
        let defects = select(empty, verdict.defects & EMPTY, verdict.defects);
        batch.set_word(slot, Field::Count, count as u32);
        batch.set_word(slot, Field::Valid, select(defects == 0, 1u32, 0u32));
        batch.set_word(slot, Field::Defects, defects);
        let points = batch.field(slot, Field::DefectPoints);
        points.set_word(0usize, floor_index(verdict.tight * float(count), count) as u32);
        points.set_word(1usize, floor_index(verdict.close * float(count), count) as u32);
        points.set_word(2usize, floor_index(verdict.folded * float(count), count) as u32);
        points.set_word(3usize, floor_index(verdict.crossed * float(count), count) as u32);
        let winding = select(measured.area < 0.0, u32::MAX, 1u32);
        batch.set_word(slot, Field::Winding, select(empty, 0u32, winding));
        batch.set_word(slot, Field::Corners, select(empty, 0.0f32, measured.corners) as u32);
        batch.set(slot, Field::HalfWidth, road.half_width);
        let compactness =
            4.0f32 * PI * measured.area.abs() / max(measured.length * measured.length, TINY);
        batch.set(slot, Field::Length, select(empty, 0.0f32, measured.length));
        batch.set(slot, Field::MinRadius, select(empty, 0.0f32, measured.min_radius));
        batch.set(slot, Field::LongestStraight, select(empty, 0.0f32, measured.longest_straight));
        batch.set(slot, Field::Compactness, select(empty, 0.0f32, compactness));
    }
    team.sync_buffers();
}

/// For the leader: records which config made a track.
#[cube]
#[inline(always)]
pub fn store_config(batch: BatchView, slot: usize, values: Values) {
    batch.config_number(slot).set_word(0usize, values.whole(ConfigHistory::NUMBER_KEY) as u32);
}

/// For the leader, where a track's points are its world coordinates.
#[cube]
#[inline(always)]
pub fn clear_origin(batch: BatchView, slot: usize) {
    #[unroll]
    for word in 0..4usize {
        batch.field(slot, Field::Origin).set_word(word, 0u32);
    }
}

arguments! {
    pub struct ClearArgs {
        pub batch: BatchView,
        /// The slots' seeds count up from this.
        pub first_seed: u32,
    }
}

#[cube]
fn clear(job: &Job, args: &ClearArgs) {
    let (batch, slot) = (args.batch, job.index);
    // On the host an empty slot's points are zeros already, and new memory stays unmapped.
    let mut has_points = true;
    if !on_device() {
        has_points = batch.word(slot, Field::Count) != 0;
    }
    #[unroll]
    for position in 0..FIELDS {
        let field = comptime!(Field::ALL[position]);
        if batch.has(field) & (has_points | comptime!(field.counted_by().is_none())) {
            for word in each(batch.words_per_track(field)) {
                batch.field(slot, field).set_word(word, 0u32);
            }
        }
    }
    if leader() {
        batch.set_word(slot, Field::Defects, comptime!(Defects::DEGENERATE.bits()));
        batch.set_word(slot, Field::Generator, NO_GENERATOR);
        batch.set_word(
            slot,
            Field::Seed,
            wrapping_add(args.first_seed, (batch.first + slot) as u32),
        );
        batch.config_number(slot).set_word(0usize, 0u32);
        batch.update_flags(slot);
        batch.revise(slot);
    }
}

plain_kernel! {
    /// A job is a slot.
    Clear runs clear(ClearArgs), 8192 at a time, in teams of 64
}
