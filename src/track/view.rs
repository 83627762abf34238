//! One track of a batch.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Defects, Field, Road, Tracks};
use crate::config::Config;
use crate::math::Vec2;
use crate::team::prelude::*;

/// The unit normal of the road between a point of each border.
#[cube]
#[inline(always)]
pub fn road_normal(left: Vec2, right: Vec2) -> Vec2 {
    let across = left.minus(right);
    let width = max((across.x * across.x + across.y * across.y).sqrt(), 1e-30);
    Vec2::new(across.x / width, across.y / width)
}

/// Numbers to sort tracks by, such as for a curriculum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measures {
    /// The lap length.
    pub length: f32,
    /// The radius of the tightest corner.
    pub min_radius: f32,
    /// Bends of 30° or more.
    pub corners: u32,
    /// The longest stretch whose radius stays over 20 road widths.
    pub longest_straight: f32,
    /// 4π·area / length²: 1 for a circle, and less the more the lap folds.
    pub compactness: f32,
}

/// A view of one track. Its polylines are closed and do not repeat their first point.
#[derive(Clone, Copy)]
pub struct Track<'a> {
    pub(super) tracks: &'a Tracks,
    pub(super) index: usize,
}

impl<'a> Track<'a> {
    fn all<T: Pod>(self, field: Field) -> &'a [T] {
        bytemuck::cast_slice(self.tracks.of_track(field, self.index))
    }

    /// Zero if the batch lacks the field.
    pub(super) fn one<T: Pod>(self, field: Field) -> T {
        self.all(field).first().copied().unwrap_or_else(T::zeroed)
    }

    /// The rows of `field` that are in use: none, if the batch lacks it.
    pub(crate) fn used_rows(self, field: Field) -> usize {
        let (layout, counted) =
            (self.tracks.layout(), field.counted_by().map_or(1, |count| self.one::<u32>(count)));
        // Another library may have written to the batch.
        if layout.has(field) { layout.rows(field).min(counted as usize) } else { 0 }
    }

    pub(super) fn used<T: Pod>(self, field: Field) -> &'a [T] {
        &self.all(field)[..self.used_rows(field)]
    }

    /// A batch of a copy of it.
    pub(crate) fn alone(self) -> crate::Result<Tracks> {
        self.tracks.select(&[self.index])
    }

    /// The track's place in its batch.
    pub fn index(self) -> usize {
        self.index
    }

    /// The number of points in its road, which for a gate course is 0.
    pub fn count(self) -> usize {
        self.used_rows(Field::Center)
    }

    /// Whether its slot holds no road and no gates.
    pub(crate) fn is_empty(self) -> bool {
        self.one::<u32>(Field::Count) == 0
    }

    /// The centerline, in driving order.
    pub fn center(self) -> &'a [[f32; 2]] {
        self.used(Field::Center)
    }

    /// The border on the driver's left.
    pub fn left(self) -> &'a [[f32; 2]] {
        self.used(Field::Left)
    }

    /// The border on the driver's right.
    pub fn right(self) -> &'a [[f32; 2]] {
        self.used(Field::Right)
    }

    /// The distance between the borders at each point.
    pub fn widths(self) -> impl ExactSizeIterator<Item = f32> + 'a {
        let across =
            |(left, right): (&[f32; 2], &[f32; 2])| (left[0] - right[0]).hypot(left[1] - right[1]);
        self.left().iter().zip(self.right()).map(across)
    }

    /// The unit normal at each point, which points to the driver's left.
    pub fn normals(self) -> impl ExactSizeIterator<Item = [f32; 2]> + 'a {
        self.left().iter().zip(self.right()).map(|(left, right)| {
            let normal = road_normal(Vec2::new(left[0], left[1]), Vec2::new(right[0], right[1]));
            [normal.x, normal.y]
        })
    }

    /// The unit direction of travel at each point.
    pub fn tangents(self) -> impl ExactSizeIterator<Item = [f32; 2]> + 'a {
        self.normals().map(|[x, y]| [y, -x])
    }

    /// The distance along the centerline from point 0 to each point.
    pub fn arc_length(self) -> &'a [f32] {
        self.used(Field::ArcLength)
    }

    /// The signed curvature at each point, positive in left turns.
    pub fn curvature(self) -> &'a [f32] {
        self.used(Field::Curvature)
    }

    /// The centerline's z at each point, if the batch is hilly.
    pub fn height(self) -> Option<&'a [f32]> {
        self.tracks.is_hilly().then(|| self.used(Field::Height))
    }

    /// The cross-section's slope at each point in radians, if the batch is hilly. It is positive with
    /// the left border higher.
    pub fn bank(self) -> Option<&'a [f32]> {
        self.tracks.is_hilly().then(|| self.used(Field::Bank))
    }

    /// What to add to the points for world coordinates. It is zero unless the user gave a line so
    /// far from the origin that `f32` could not hold it.
    pub fn origin(self) -> [f64; 2] {
        self.one(Field::Origin)
    }

    /// Whether the track has no defect.
    pub fn is_valid(self) -> bool {
        self.one::<u32>(Field::Valid) != 0
    }

    /// What the judge found.
    pub fn defects(self) -> Defects {
        Defects::from_bits_retain(self.one(Field::Defects))
    }

    /// The first point that has `defect`, for one of `TOO_TIGHT`, `TOO_CLOSE`, `FOLDED` and
    /// `BORDERS_CROSS` that this track has.
    pub fn defect_point(self, defect: Defects) -> Option<usize> {
        let points = self.all::<u32>(Field::DefectPoints);
        let point = *points.get(defect.bits().trailing_zeros() as usize)? as usize;
        (self.defects().contains(defect) && point < self.count()).then_some(point)
    }

    /// What it was made with, any values that were set for its slot included. For the user's own
    /// track, that is what judged it.
    pub fn config(self) -> Arc<Config> {
        self.tracks.configs.get(self.index, self.tracks.config_numbers()[self.index])
    }

    /// The seed that, with [its config](Track::config), gives this track again.
    pub fn seed(self) -> u32 {
        self.one(Field::Seed)
    }

    /// How many attempts were made, from 1.
    pub fn attempts(self) -> u32 {
        self.one(Field::Attempts)
    }

    /// The generator's place in [`Generator::ALL`](crate::Generator::ALL), or `None` for the
    /// user's own track.
    pub fn generator_index(self) -> Option<usize> {
        self.one::<i32>(Field::Generator).try_into().ok()
    }

    /// 1 for counter-clockwise and −1 for clockwise.
    pub fn winding(self) -> i32 {
        self.one(Field::Winding)
    }

    /// The lap length.
    pub fn length(self) -> f32 {
        self.one(Field::Length)
    }

    /// The track's `half_width`; for a road that was read in, its mean.
    pub fn half_width(self) -> f32 {
        self.one(Field::HalfWidth)
    }

    /// Whether every bezier corner is wider than `min_angle`. True for other generators.
    pub fn angles_ok(self) -> bool {
        self.one::<u32>(Field::AnglesOk) != 0
    }

    /// Numbers to sort tracks by.
    pub fn measures(self) -> Measures {
        Measures {
            length: self.length(),
            min_radius: self.one(Field::MinRadius),
            corners: self.one(Field::Corners),
            longest_straight: self.one(Field::LongestStraight),
            compactness: self.one(Field::Compactness),
        }
    }

    /// The centerline, the widths and any heights in world coordinates.
    pub fn to_road(self) -> Road {
        let [east, north] = self.origin();
        let center = || self.center().iter().map(|point| point.map(f64::from));
        let widths = |border: &[[f32; 2]]| {
            let apart = |([x, y], edge): ([f64; 2], &[f32; 2])| {
                (f64::from(edge[0]) - x).hypot(f64::from(edge[1]) - y)
            };
            center().zip(border).map(apart).collect()
        };
        let wide =
            |row: Option<&[f32]>| row.unwrap_or_default().iter().map(|&it| it.into()).collect();
        Road {
            center: center().map(|[x, y]| [x + east, y + north]).collect(),
            left_width: widths(self.left()),
            right_width: widths(self.right()),
            height: wide(self.height()),
            bank: wide(self.bank()),
        }
    }
}

impl fmt::Debug for Track<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seed, count, defects) = (self.seed(), self.one::<u32>(Field::Count), self.defects());
        write!(formatter, "Track {{ seed: {seed}, count: {count}, {defects} }}")
    }
}
