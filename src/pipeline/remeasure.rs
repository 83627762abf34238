//! Measuring and judging stored tracks by their three polylines alone.

use super::store::store;
use crate::backend::{Device, Kernel, LaunchShape, Queue};
use crate::error::Result;
use crate::math::{Padding, point_at};
use crate::stages::Workspace;
use crate::stages::inflate::{Strip, measure_turns};
use crate::stages::judge::{judge_borders, judge_points};
use crate::stages::measure::measure;
use crate::stages::resample::measure_arcs;
use crate::stages::road::{FinishedRoad, MIN_POINTS};
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::{BatchView, Field, NO_GENERATOR, Tracks};

/// A job is a slot of a batch with this capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Remeasure(usize);

#[cube]
#[multiversion(targets = "simd")]
fn remeasure(job: &Job, batch: BatchView, #[comptime] capacity: usize) {
    let (team, slot, count) = (job.team, job.index, batch.count(job.index));
    let space = Workspace::whole(job.scratch, comptime!(Padding::Vectors.stride(capacity)));
    if count >= MIN_POINTS {
        let strip = Strip::new(space, count);
        for index in each(count) {
            let center = point_at(batch.field(slot, Field::Center), index);
            let left = point_at(batch.field(slot, Field::Left), index);
            let right = point_at(batch.field(slot, Field::Right), index);
            strip.center.put(index, center);
            strip.left.put(index, left);
            strip.right.put(index, right);
            space.spare().set(index, left.minus(center).length() + right.minus(center).length());
        }
        strip.center.close(team);
        strip.left.close(team);
        strip.right.close(team);
        let half_width = team.sum(space.spare(), count) / float(2 * count);
        measure_arcs(team, strip.center, space.arc_length());
        measure_turns(team, space, strip.center);
        let measured = measure(team, space, strip.center, half_width);
        let mut verdict = judge_borders(team, space, strip);
        if batch.word(slot, Field::Generator) != NO_GENERATOR {
            // A little narrower, so that no other device's rounding changes a verdict.
            verdict =
                verdict.and(judge_points(team, space, strip.center, 0.999f32 * half_width, true));
        }
        store(team, batch, slot, space, FinishedRoad { strip, half_width, measured, verdict });
    }
}

impl Kernel for Remeasure {
    const NAME: &'static str = "remeasure";

    type Args = BatchView;

    fn shape(self) -> LaunchShape {
        LaunchShape::team(self.0, Workspace::words(self.0, Padding::Vectors))
    }
    fn grain(self) -> usize {
        16
    }
    fn run(self, job: &Job, batch: &BatchView) {
        remeasure(job, *batch, self.0);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, batch: <BatchView as CubeType>::ExpandType) {
        remeasure::expand(scope, job, batch, self.0);
    }
}

/// The tracks at `indices`, with the measures of their points, their mean half-widths, and the
/// defects that their points show. Bounds are not applied.
pub fn remeasured(tracks: &Tracks, indices: &[usize]) -> Result<Tracks> {
    let copy = tracks.select(indices)?;
    // SAFETY: each job writes its own slot of a new batch, and has a workspace for its capacity.
    unsafe {
        Queue::new(&Device::cpu())?.launch(
            Remeasure(copy.capacity()),
            copy.len(),
            copy.part.bind(),
        )?
    };
    Ok(copy)
}
