//! Racing lines as kernels see them, and what they answer about a pose.

use crate::backend::arguments;
use crate::math::mix;
use crate::query::answers::{AnswerRow, Output};
use crate::query::arcs::ArcLengths;
use crate::query::kept::Revisions;
use crate::query::lap::{EdgePoint, Polyline};
use crate::query::pose::Pose;
use crate::team::prelude::*;

arguments! {
    /// Those of a whole batch.
    pub struct LineView {
        pub rows: usize,
        pub points: Words,
        pub distances: Words,
        pub curvature: Words,
        pub speeds: Words,
        pub counts: Words,
        pub lengths: Words,
        pub lap_times: Words,
        pub fits: Flags,
        pub revisions: Revisions,
    }
}

#[cube]
impl LineView {
    #[inline(always)]
    pub fn set_summary(self, track: usize, count: usize, length: f32, lap_time: f32) {
        self.counts.set_word(track, count as u32);
        self.lengths.set(track, length);
        self.lap_times.set(track, lap_time);
    }

    /// The speed changes evenly with time, and so its square does with distance.
    #[inline(always)]
    fn speed(self, track: usize, line: Polyline, place: EdgePoint) -> f32 {
        let speeds = self.speeds.skip(track * self.rows);
        let (from, to) = (speeds.get(place.edge), speeds.get(line.next(place.edge)));
        mix(from * from, to * to, place.fraction).sqrt()
    }

    /// Answers for a `pose` that is `fraction` of the way round the centerline of `track`.
    #[inline(always)]
    pub fn answer(
        self,
        team: Team,
        track: usize,
        pose: Pose,
        fraction: f32,
        distances: Words,
        answers: AnswerRow,
    ) {
        // Other libraries can write to the counts.
        let (first, count) =
            (track * self.rows, (self.counts.word(track) as usize).min(self.rows).max(1usize));
        let line = Polyline { points: self.points.skip(2 * first), count };
        let along = ArcLengths::new(self.distances.skip(first), count, self.lengths.get(track));
        let foot = line.foot(
            line.descend(floor_index(fraction * float(count), count - 1), pose.position),
            pose.position,
        );
        if team.is_led_here() {
            answers.set(Output::LineOffset, foot.offset);
            answers.set(Output::LineSpeed, self.speed(track, line, foot.place));
        }
        for index in each_of(team, answers.len(Output::LineAheadSpeeds)) {
            let place = along.point_at_arc(along.arc(foot.place) + distances.get(index));
            answers.set_pair(Output::LineAheadPoints, index, pose.local(line.point(place)));
            answers.row(Output::LineAheadSpeeds).set(index, self.speed(track, line, place));
        }
    }
}
