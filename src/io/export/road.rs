//! A road in metres: what every simulator's format is drawn from.

use std::io;

use kurbo::{Point, Rect, Vec2};

use super::names::printable;
use crate::Road;
use crate::io::geometry::{Side, bounds, direction};
use crate::math::{self, Rotation};

/// Single precision holds a millimetre up to about this far from the origin.
const SINGLE_PRECISION_REACH: f64 = 8_000.0;

/// One cross-section of the road.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub center: Point,
    /// Unit vector in the driving direction.
    pub tangent: Vec2,
    pub left_width: f64,
    pub right_width: f64,
    /// Length of the centerline from the first point to here.
    pub distance: f64,
    pub height: f64,
    /// The rise over a metre of plan: along the centerline, and towards the left.
    pub grade: f64,
    pub cross_slope: f64,
}

impl Section {
    pub fn width(&self) -> f64 {
        self.left_width + self.right_width
    }

    pub fn border(&self, side: Side) -> Point {
        let width = match side {
            Side::Left => self.left_width,
            Side::Right => self.right_width,
        };
        self.center + width * side.outward(self.tangent)
    }

    pub fn border_height(&self, side: Side) -> f64 {
        match side {
            Side::Left => self.height + self.cross_slope * self.left_width,
            Side::Right => self.height - self.cross_slope * self.right_width,
        }
    }

    /// How fast z grows with x and with y at the centerline.
    pub fn gradient(&self) -> Vec2 {
        self.grade * self.tangent + self.cross_slope * self.tangent.turn_90()
    }
}

/// A road that is ready to be written.
#[derive(Clone)]
pub(super) struct ExportRoad {
    /// What the track is called inside a file.
    pub name: String,
    pub warning: Option<String>,
    /// The first section is repeated at the end, one lap further on.
    pub lap: Vec<Section>,
    /// The metres in a unit of the track.
    pub scale: f64,
    /// Whether any height or banking is not zero.
    pub is_hilly: bool,
}

impl ExportRoad {
    /// With a `width`, the road is scaled about the origin to that mean width.
    pub fn new(
        road: &Road,
        width: Option<f64>,
        name: &str,
        warning: Option<String>,
    ) -> io::Result<Self> {
        let count = road.center.len();
        let total: f64 = road.left_width.iter().chain(&road.right_width).sum();
        if total == 0.0 {
            return Err(io::Error::other("the road has no width"));
        }
        let scale = width.map_or(1.0, |width| width * count as f64 / total);
        let point = |index: usize| {
            let [x, y] = road.center[index % count];
            Point::new(x * scale, y * scale)
        };
        let height =
            |index: usize| road.height.get(index % count).map_or(0.0, |height| height * scale);
        let mut distance = 0.0;
        let lap = (0..=count).map(|index| {
            let (before, after) = (index + count - 1, index + 1);
            let run = point(before).distance(point(index)) + point(index).distance(point(after));
            let section = Section {
                center: point(index),
                tangent: direction(point(before), point(after)),
                left_width: road.left_width[index % count] * scale,
                right_width: road.right_width[index % count] * scale,
                distance,
                height: height(index),
                grade: (height(after) - height(before)) / run.max(f64::MIN_POSITIVE),
                cross_slope: road.bank.get(index % count).map_or(0.0, |bank| bank.tan()),
            };
            distance += point(index).distance(point(index + 1));
            section
        });
        Ok(Self {
            name: printable(name),
            warning,
            lap: lap.collect(),
            scale,
            is_hilly: road.height.iter().chain(&road.bank).any(|&value| value != 0.0),
        })
    }

    /// Each section once.
    pub fn sections(&self) -> &[Section] {
        &self.lap[..self.lap.len() - 1]
    }

    pub fn length(&self) -> f64 {
        self.lap[self.lap.len() - 1].distance
    }

    pub fn mean_width(&self) -> f64 {
        self.sections().iter().map(Section::width).sum::<f64>() / self.sections().len() as f64
    }

    /// A border, with its first point repeated at the end.
    pub fn border(&self, side: Side) -> Vec<Point> {
        self.lap.iter().map(|section| section.border(side)).collect()
    }

    /// The box round both borders.
    pub fn bounds(&self) -> Rect {
        bounds(Side::BOTH.into_iter().flat_map(|side| self.border(side)))
    }

    /// What to subtract from coordinates for a reader that works in single precision: zero, unless
    /// the road lies far out, as survey coordinates do.
    pub fn local_origin(&self) -> Vec2 {
        let middle = self.bounds().center().to_vec2();
        if middle.hypot() > SINGLE_PRECISION_REACH { middle.round() } else { Vec2::ZERO }
    }
}

/// The quaternion w, x, y, z of a body that stands on a slope with this `gradient`, and seen from above
/// faces along `forward`.
pub(super) fn quaternion(forward: Vec2, gradient: Vec2) -> [f64; 4] {
    let [forward, gradient] =
        [forward, gradient].map(|it| math::Vec2::new(it.x as f32, it.y as f32));
    let Rotation { x, y, z, w } = Rotation::on_slope(forward, gradient);
    [w, x, y, z].map(f64::from)
}

/// `value` with at most `places` decimals, no trailing zeros and no exponent.
pub(super) fn decimal(value: f64, places: i32) -> String {
    let unit = 10f64.powi(places);
    // Adding zero turns -0 into 0.
    ((value * unit).round() / unit + 0.0).to_string()
}
