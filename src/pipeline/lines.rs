//! Checking the user's own centerlines and roads, and bringing them near the origin.

use super::sizing::perimeter;
use crate::error::{Error, Result};
use crate::settings::LENGTHS;
use crate::stages::road::{MAX_POINTS, MIN_POINTS};
use crate::track::{MAX_BANK, Road};

/// The fewest and the most points in a centerline that is to be relaxed.
pub const LINE_POINTS: std::ops::RangeInclusive<usize> = 3..=1 << 20;

/// A checked line near the origin. A point is x and y, then for a road its left and right width.
pub struct ImportedLine {
    pub origin: [f64; 2],
    pub points: Vec<[f32; 4]>,
    /// For a hilly road, the height and the banking at each.
    pub hills: Vec<[f32; 2]>,
}

impl ImportedLine {
    fn of_centerline(number: usize, points: &[[f64; 2]]) -> Result<Self> {
        let points = points.iter().map(|&[x, y]| [x, y, 1.0, 1.0, 0.0, 0.0]).collect();
        Self::new(points, LINE_POINTS, false)
            .map_err(|problem| Error::Input(format!("centerline {number} {problem}")))
    }

    fn of_road(number: usize, road: &Road) -> Result<Self> {
        let wrong = |problem| Error::Input(format!("road {number} {problem}"));
        if [road.left_width.len(), road.right_width.len()] != [road.center.len(); 2] {
            return Err(wrong("needs one left and one right width for each point".to_owned()));
        }
        if [&road.height, &road.bank].iter().any(|row| ![0, road.center.len()].contains(&row.len()))
        {
            return Err(wrong(
                "needs one `height` and one `bank` for each point, or none".to_owned(),
            ));
        }
        if let Some(index) = road.bank.iter().position(|bank| bank.abs() > MAX_BANK.into()) {
            let bank = road.bank[index];
            return Err(wrong(format!(
                "has a `bank` of {bank} at point {index}: the most is {MAX_BANK} radians"
            )));
        }
        if let Some(index) = road.height.iter().position(|height| height.abs() > *LENGTHS.end()) {
            return Err(wrong(format!("has a `height` at point {index} that is past 1e8")));
        }
        let point = |(index, &[x, y]): (usize, &[f64; 2])| {
            let [height, bank] =
                [&road.height, &road.bank].map(|row| row.get(index).map_or(0.0, |&it| it));
            [x, y, road.left_width[index], road.right_width[index], height, bank]
        };
        let points = road.center.iter().enumerate().map(point).collect();
        Self::new(points, MIN_POINTS..=MAX_POINTS, road.is_hilly()).map_err(wrong)
    }

    fn new(
        points: Vec<[f64; 6]>,
        counts: std::ops::RangeInclusive<usize>,
        hilly: bool,
    ) -> Result<Self, String> {
        if let Some(index) =
            points.iter().position(|point| point.iter().any(|value| !value.is_finite()))
        {
            return Err(format!("has a NaN or an infinity at point {index}"));
        }
        if let Some(index) =
            points.iter().position(|point| point[2..4].iter().any(|width| !LENGTHS.contains(width)))
        {
            return Err(format!("has a width at point {index} that is not from 1e-8 to 1e8"));
        }
        let [low, high] = [f64::min, f64::max].map(|end| {
            [0, 1].map(|axis| points.iter().map(|point| point[axis]).reduce(end).unwrap_or(0.0))
        });
        let extent = (high[0] - low[0]).max(high[1] - low[1]);
        let middle = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        // Users keep their own coordinates wherever `f32` loses little by it.
        let round = 10f64.powf(extent.log10().floor());
        let far = middle.iter().any(|middle| middle.abs() > 4.0 * extent) && extent > 0.0;
        let origin =
            if far { middle.map(|middle| (middle / round).round() * round) } else { [0.0; 2] };
        let local = |[x, y, left, right, height, bank]: [f64; 6]| {
            [x - origin[0], y - origin[1], left, right, height, bank].map(|v| v as f32)
        };
        let mut points: Vec<_> = points.into_iter().map(local).collect();
        points.dedup_by(|a, b| a[..2] == b[..2]);
        if points.len() > 1 && points[0][..2] == points[points.len() - 1][..2] {
            points.pop();
        }
        if !counts.contains(&points.len()) {
            let (fewest, most) = counts.into_inner();
            return Err(format!(
                "has {} distinct points, and needs from {fewest} to {most}",
                points.len()
            ));
        }
        if !LENGTHS.contains(&extent) {
            return Err(format!("is {extent:e} across, which is not from 1e-8 to 1e8"));
        }
        let hills =
            points.iter().filter(|_| hilly).map(|&[.., height, bank]| [height, bank]).collect();
        let points =
            points.into_iter().map(|[x, y, left, right, ..]| [x, y, left, right]).collect();
        Ok(Self { origin, points, hills })
    }

    pub fn length(&self) -> f64 {
        perimeter(self.points.iter().map(|point| [point[0].into(), point[1].into()]))
    }
}

pub fn of_centerlines(lines: &[impl AsRef<[[f64; 2]]>]) -> Result<Vec<ImportedLine>> {
    lines
        .iter()
        .enumerate()
        .map(|(number, line)| ImportedLine::of_centerline(number, line.as_ref()))
        .collect()
}

pub fn of_roads(roads: &[Road]) -> Result<Vec<ImportedLine>> {
    roads.iter().enumerate().map(|(number, road)| ImportedLine::of_road(number, road)).collect()
}

/// The roads of `tracks`, which need no checks and are near their origins already.
#[cfg(feature = "python")]
pub fn of_tracks(tracks: &crate::Tracks) -> Result<Vec<ImportedLine>> {
    let line = |track: crate::Track| {
        if track.count() < MIN_POINTS {
            return ImportedLine::of_road(track.index(), &track.to_road());
        }
        let borders = track.center().iter().zip(track.left()).zip(track.right());
        let points = borders.map(|((&[x, y], left), right)| {
            let width = |edge: &[f32; 2]| ((edge[0] - x).powi(2) + (edge[1] - y).powi(2)).sqrt();
            [x, y, width(left), width(right)]
        });
        let hills = track.height().unwrap_or_default().iter().zip(track.bank().unwrap_or_default());
        let hills = hills.map(|(&height, &bank)| [height, bank]).collect();
        Ok(ImportedLine { origin: track.origin(), points: points.collect(), hills })
    };
    tracks.iter().map(line).collect()
}

pub fn most_points(lines: &[ImportedLine]) -> usize {
    lines.iter().map(|line| line.points.len()).max().unwrap_or(0).max(MIN_POINTS)
}
