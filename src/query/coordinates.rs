//! Road coordinates: a distance along the lap, and an offset along the cross-section there.
//!
//! Between two points of the centerline, a cross-section's direction is a mix of theirs. On a valid
//! road no two sections meet, so the coordinates are continuous, where the nearest point is not.

use super::answers::AnswerLayout;
use super::cell::{CELL_TRIES, section_fraction};
use super::lap::{EdgePoint, Lap};
use super::pose::{read_point, write_pose};
use super::{Answers, Output, Questions};
use crate::backend::{DeviceArray, Given, Input, arguments, plain_kernel};
use crate::error::Result;
use crate::math::{Vec2, atan2, is_finite};
use crate::pipeline::DeviceTracks;
use crate::team::prelude::*;
use crate::track::BatchView;

/// The unit vector from a point of the right border to that of the left.
#[cube]
#[inline(always)]
fn across(lap: Lap, index: usize) -> Vec2 {
    lap.left.at(index).minus(lap.right.at(index)).unit()
}

/// The unit vector along the cross-section at `place`.
#[cube]
#[inline(always)]
fn section(lap: Lap, place: EdgePoint) -> Vec2 {
    across(lap, place.edge).towards(across(lap, lap.center.next(place.edge)), place.fraction).unit()
}

/// The coordinates of `point`, whose nearest point of the centerline is on the edge `near`. Where no
/// section near that passes through it, far off the road, they are the `fallback`.
#[cube]
#[inline(always)]
pub fn road_coordinates(lap: Lap, point: Vec2, near: usize, fallback: Vec2) -> Vec2 {
    let mut edge = copy_of(near);
    let mut found = Vec2::new(fallback.x, fallback.y);
    for _ in 0..CELL_TRIES {
        let (first, second) = (across(lap, edge), across(lap, lap.center.next(edge)));
        let away = point.minus(lap.center.at(edge));
        // How far it is ahead of the cell's two sections.
        let (past_first, past_second) =
            (away.cross(first), point.minus(lap.center.end(edge)).cross(second));
        if past_first < 0.0 {
            edge = lap.center.previous(edge);
        } else if past_second > 0.0 {
            edge = lap.center.next(edge);
        } else {
            let bend = lap.center.edge(edge).cross(first.minus(second));
            let fraction = section_fraction(past_first, past_second, bend);
            let place = EdgePoint { edge: copy_of(edge), fraction };
            let offset = point.minus(lap.center.point(place)).dot(section(lap, place));
            found = Vec2::new(lap.along.arc(place), offset);
            break;
        }
    }
    found
}

arguments! {
    /// The coordinates and the poses are those of the whole batch.
    pub struct PlacingArgs {
        batch: BatchView,
        per_track: usize,
        coordinates: Words,
        poses: Words,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn place_coordinates(job: &Job, args: &PlacingArgs) {
    let (lap, row) = (
        Lap::new(args.batch, job.index / args.per_track),
        args.batch.first * args.per_track + job.index,
    );
    let (given, out) = (args.coordinates.skip(2 * row), args.poses.skip(3 * row));
    if (lap.count != 0) & is_finite(given.word(0usize)) & is_finite(given.word(1usize)) {
        let coordinates = read_point(given);
        let place = lap.along.point_at_arc(coordinates.x);
        let left = section(lap, place);
        write_pose(out, lap.center.point(place).moved(left, coordinates.y), atan2(-left.x, left.y));
    } else {
        // A NaN goes on as one, so that a query of this pose is not answered.
        let word = select(is_finite(given.word(0usize)), given.word(1usize), given.word(0usize));
        for number in 0..3usize {
            out.set_word(number, select(is_finite(word), 0u32, word));
        }
    }
}

plain_kernel! {
    /// A job is a row.
    PlaceCoordinates runs place_coordinates(PlacingArgs), 4096 at a time
}

impl DeviceTracks {
    /// The road coordinates of points or poses: `[tracks, …, 2]`. See [`Output::RoadCoordinates`].
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn to_road_coordinates<'a>(&self, points: impl Into<Input<'a>>) -> Result<DeviceArray> {
        let questions = Questions { road_coordinates: true, ..Questions::NONE };
        self.ask(points, &questions, None)?.get(Output::RoadCoordinates)
    }

    /// The poses at road coordinates `[tracks, …, 2]`, facing along the road. An empty slot's are
    /// zero, and those of numbers that are not finite are not finite either.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::ask`].
    pub fn from_road_coordinates<'a>(
        &self,
        coordinates: impl Into<Input<'a>>,
    ) -> Result<DeviceArray> {
        let rows = self.rows(coordinates.into(), "coordinates", &[2])?;
        let layout = AnswerLayout::new(&self.queue, rows.lead(), [(Output::Poses, None)])?;
        let (answers, per_track) = (Answers::blank(&self.queue, &layout)?, rows.per_track);
        let (coordinates, poses) = (rows.array.bind(), answers.bind(Output::Poses));
        let args = |batch| Given::<PlacingArgs> { batch, per_track, coordinates, poses };
        // SAFETY: each job reads its own row, and writes its own pose of a new buffer.
        unsafe { self.launch(PlaceCoordinates, per_track, args)? };
        answers.get(Output::Poses)
    }
}
