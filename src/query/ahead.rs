//! The road ahead of an agent, in its own frame.

use super::answers::{AnswerRow, Output};
use super::lap::{EdgePoint, Lap};
use super::pose::Pose;
use crate::math::{Vec2, mix, put_point};
use crate::team::prelude::*;

/// The grade from the point before the one at `index` to the point after it.
#[cube]
#[inline(always)]
fn grade_at(lap: Lap, index: usize) -> f32 {
    let (before, after) = (lap.center.previous(index), lap.center.next(index));
    let run = lap.center.edge(before).length() + lap.center.edge(index).length();
    (lap.heights().get(after) - lap.heights().get(before)) / max(run, TINY)
}

#[cube]
#[inline(always)]
fn grade_and_bank(lap: Lap, place: EdgePoint) -> Vec2 {
    let mut slopes = Vec2::new(0.0, 0.0);
    if lap.is_hilly() {
        let (first, second) =
            (grade_at(lap, place.edge), grade_at(lap, lap.center.next(place.edge)));
        slopes = Vec2::new(mix(first, second, place.fraction), lap.between(lap.banks(), place));
    }
    slopes
}

/// Answers for each of `distances` along the lap from `arc`, with or without the `ground`.
#[cube]
#[inline(always)]
pub fn look_ahead(
    lap: Lap,
    pose: Pose,
    arc: f32,
    distances: Words,
    answers: AnswerRow,
    #[comptime] ground: bool,
) {
    let (points, widths) = (answers.row(Output::AheadPoints), answers.row(Output::AheadWidths));
    let curvature = answers.row(Output::AheadCurvature);
    for index in each(answers.len(Output::AheadCurvature)) {
        let place = lap.along.point_at_arc(arc + distances.get(index));
        let (point, sides) = (lap.center.point(place), lap.widths(place));
        let bend = lap.between(lap.curvature, place);
        put_point(points, index, pose.local(point));
        put_point(widths, index, sides);
        curvature.set(index, bend);
        if ground {
            let slopes = grade_and_bank(lap, place);
            answers.row(Output::AheadGrade).set(index, slopes.x);
            answers.row(Output::AheadBank).set(index, slopes.y);
        }
    }
}
