//! A track as its file gives it.

use kurbo::{Affine, Point};

use super::{Adjustment, borders, heights, lap, polyline};
use crate::Road;
use crate::io::fault::Fault;
use crate::params::Direction;
use crate::stages::road::MAX_POINTS;

/// Far beyond any map projection, and far short of overflow.
pub const MAX_COORDINATE: f64 = 1e9;

/// One point of a centerline, with what the file says of the road there.
#[derive(Clone, Copy)]
pub struct Sample {
    /// Where it is in a text file.
    pub line: Option<u64>,
    pub center: Point,
    /// Left, then right. Zero if the file has none.
    pub widths: [f64; 2],
    /// A point on each border. They need not be square to the centerline, nor left before right.
    pub borders: Option<[Point; 2]>,
    /// The z of `center`, and that of each of `borders`. They are NaN where the file has none.
    pub heights: [f64; 3],
    /// In radians, positive with the left border higher. Likewise.
    pub bank: f64,
}

impl Sample {
    pub fn at(center: Point) -> Self {
        Self {
            line: None,
            center,
            widths: [0.0; 2],
            borders: None,
            heights: [f64::NAN; 3],
            bank: f64::NAN,
        }
    }

    /// Without a `center`, it lies half-way between the `borders`.
    pub fn between(borders: [Point; 2], center: Option<Point>) -> Self {
        let center = center.unwrap_or(borders[0].midpoint(borders[1]));
        let widths = borders.map(|border| border.distance(center));
        Self { widths, borders: Some(borders), ..Self::at(center) }
    }

    pub fn half_width(&self) -> f64 {
        self.widths[0].midpoint(self.widths[1])
    }

    /// Multiplies the places, but not the widths, by `factor`.
    pub fn scale_points(&mut self, factor: f64) {
        let scale = Affine::scale(factor);
        self.center = scale * self.center;
        self.borders = self.borders.map(|borders| borders.map(|point| scale * point));
    }
}

/// Samples in driving order, which may repeat each other or run past the start.
pub struct Outline {
    pub samples: Vec<Sample>,
    /// What reading them took.
    pub adjustments: Vec<Adjustment>,
}

impl Outline {
    pub fn new(mut samples: Vec<Sample>, adjustments: Vec<Adjustment>) -> Result<Self, Fault> {
        let is_sane = |sample: &Sample| {
            let mut points = sample.borders.into_iter().flatten().chain([sample.center]);
            points.all(|point| point.x.abs() <= MAX_COORDINATE && point.y.abs() <= MAX_COORDINATE)
        };
        if let Some(index) = samples.iter().position(|sample| !is_sane(sample)) {
            return Err(Fault::new(format!(
                "point {index} is not finite, or is past {MAX_COORDINATE:e}"
            )));
        }
        samples.dedup_by_key(|sample| sample.center);
        // One more may be the first point again.
        if let Some(extra) = samples.get(MAX_POINTS)
            && (extra.center != samples[0].center || samples.len() > MAX_POINTS + 1)
        {
            let cause = format!("a track has at most {MAX_POINTS} points; thin them out");
            return Err(Fault { line: extra.line, cause });
        }
        Ok(Self { samples, adjustments })
    }

    pub fn has_widths(&self) -> bool {
        self.samples.iter().any(|sample| sample.half_width() > 0.0)
    }

    pub fn scale(&mut self, factor: f64) {
        for sample in &mut self.samples {
            sample.scale_points(factor);
            sample.widths = sample.widths.map(|width| width * factor);
            sample.heights = sample.heights.map(|height| height * factor);
        }
    }

    /// Makes one lap of the samples, which must have widths, and runs it the `direction` way round.
    pub fn close(&mut self, direction: Direction) -> Result<(), Fault> {
        heights::fill_gaps(&mut self.samples);
        lap::close(self)?;
        if self.samples[0].borders.is_some() {
            let mut road = borders::along_rows(&self.samples)?;
            heights::take_from_borders(&mut road, &self.samples);
            self.samples = road;
        }
        let is_clockwise = polyline::signed_area(&polyline::centers(&self.samples)) < 0.0;
        if direction
            == if is_clockwise { Direction::Counterclockwise } else { Direction::Clockwise }
        {
            self.samples[1..].reverse();
            for sample in &mut self.samples {
                sample.widths.reverse();
                sample.bank = 0.0 - sample.bank;
            }
        }
        Ok(())
    }
}

pub fn to_road(samples: &[Sample]) -> Road {
    let [left_width, right_width] =
        [0, 1].map(|side| samples.iter().map(|sample| sample.widths[side]).collect());
    let center = samples.iter().map(|sample| [sample.center.x, sample.center.y]).collect();
    // A column of zeros says that the road is flat.
    let row = |of: fn(&Sample) -> f64| {
        let is_given = samples.iter().any(|sample| of(sample).abs() > 0.0);
        samples.iter().filter(|_| is_given).map(of).collect()
    };
    let (height, bank) = (row(|sample| sample.heights[0]), row(|sample| sample.bank));
    Road { center, left_width, right_width, height, bank }
}
