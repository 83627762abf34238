//! The blocks of tracks that were copied to a device, and not made there.

use super::resident::shelf;
use crate::backend::{Crew, Kernel};
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::blocks::survey;

/// Takes a shard. A job is a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Survey;

#[cube]
#[multiversion(targets = "simd")]
fn survey_slot(job: &Job) {
    survey(job.team, shelf(job), job.index);
}

impl Kernel for Survey {
    const NAME: &'static str = "survey";

    fn crew(self) -> Crew {
        Crew::Team { width: 32, scratch_words: 0 }
    }
    fn grain(self) -> usize {
        256
    }
    fn run(self, job: &Job) {
        survey_slot(job);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand) {
        survey_slot::expand(scope, job);
    }
}
