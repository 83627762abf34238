//! From latitude and longitude to metres.
//!
//! The projection is azimuthal equidistant on the WGS 84 ellipsoid, centred on the track's first
//! point. Within 10 km of it, lengths are true to a millionth.

use geographiclib_rs::{Geodesic, InverseGeodesic};
use kurbo::Point;

use super::{Adjustment, Outline, Sample};
use crate::io::fault::Fault;
use crate::io::geometry::bounds;

/// A point further than this from the first is a logger's glitch, such as latitude and longitude 0.
const MAX_REACH: f64 = 200e3;
/// Among several lines, one is a loop if its ends are within this share of its size.
const LOOP_GAP: f64 = 0.1;
/// The most loops in a file.
const MAX_LOOPS: usize = 1_024;

/// Projects `samples`, whose x is the longitude and whose y is the latitude.
pub fn project(samples: &mut [Sample]) -> Result<Option<Adjustment>, Fault> {
    let Some(first) = samples.first().map(|sample| sample.center) else { return Ok(None) };
    let earth = Geodesic::wgs84();
    for sample in samples {
        let line = sample.line;
        let to_metres = |Point { x: longitude, y: latitude }| {
            let wrong = |why: &str| Fault {
                line,
                cause: format!("latitude {latitude}, longitude {longitude} {why}"),
            };
            if !(latitude.abs() <= 90.0 && longitude.abs() <= 360.0) {
                return Err(wrong("is no place on Earth: both must be in degrees"));
            }
            let (distance, azimuth, _, _): (f64, f64, f64, f64) =
                earth.inverse(first.y, first.x, latitude, longitude);
            if distance > MAX_REACH {
                return Err(wrong(&format!("is {:.0} km from the first point", distance / 1e3)));
            }
            let (east, north) = azimuth.to_radians().sin_cos();
            Ok(Point::new(distance * east, distance * north))
        };
        sample.center = to_metres(sample.center)?;
        if let Some([left, right]) = sample.borders {
            let borders = [to_metres(left)?, to_metres(right)?];
            let widths = borders.map(|border| border.distance(sample.center));
            *sample = Sample { widths, borders: Some(borders), ..*sample };
        }
    }
    Ok(Some(Adjustment::Projected { latitude: first.y, longitude: first.x }))
}

/// The tracks among a file's `lines` of longitude and latitude: the only line, or else the loops.
pub(super) fn outlines(mut lines: Vec<Vec<Sample>>) -> Result<Vec<Outline>, Fault> {
    lines.retain(|line| !line.is_empty());
    let all = lines.len();
    if all > 1 {
        lines.retain(|line| {
            let size = bounds(line.iter().map(|sample| sample.center)).size().max_side();
            line[0].center.distance(line[line.len() - 1].center) < LOOP_GAP * size
        });
    }
    match (all, lines.len()) {
        (0, _) => return Err(Fault::new("it holds no line, only single places or nothing")),
        (_, 0) => {
            return Err(Fault::new(format!(
                "none of its {all} lines is a loop: join them into one"
            )));
        }
        (_, loops) if loops > MAX_LOOPS => {
            return Err(Fault::new(format!("its {loops} loops are past the limit of {MAX_LOOPS}")));
        }
        _ => {}
    }
    let count = all - lines.len();
    let left_out = (count > 0).then_some(Adjustment::OpenLinesLeftOut { count });
    let outline = |line| {
        let mut outline = Outline::new(line, Vec::from_iter(left_out))?;
        outline.adjustments.extend(project(&mut outline.samples)?);
        Ok(outline)
    };
    lines.into_iter().map(outline).collect()
}
