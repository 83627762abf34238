//! The road ahead of an agent, in its own frame.

use super::answers::{AnswerRow, Output};
use super::lap::{Lap, mix};
use super::pose::Pose;
use crate::team::prelude::*;

/// Answers for each of `distances` along the lap from `arc`.
#[cube]
#[inline(always)]
pub fn look_ahead(lap: Lap, pose: Pose, arc: f32, distances: Words, answers: AnswerRow) {
    for index in each(answers.len(Output::AheadCurvature)) {
        let place = lap.along.point_at_arc(arc + distances.get(index));
        answers.set_pair(Output::AheadPoints, index, pose.local(lap.center.point(place)));
        answers.set_pair(Output::AheadWidths, index, lap.widths(place));
        let ending = lap.curvature.get(lap.center.next(place.edge));
        let curvature = mix(lap.curvature.get(place.edge), ending, place.fraction);
        answers.row(Output::AheadCurvature).set(index, curvature);
    }
}
