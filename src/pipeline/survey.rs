//! The blocks of tracks that were copied to a device, and not made there.

use super::resident::shelf;
use crate::backend::plain_kernel;
use crate::team::prelude::*;
use crate::track::blocks::survey;

#[cube]
#[multiversion(targets = "simd")]
fn survey_slot(job: &Job) {
    survey(job.team, shelf(job), job.index);
}

plain_kernel! {
    /// Takes a shard. A job is a slot.
    Survey runs survey_slot, 256 at a time, in teams of 32
}
