//! What a table's numbers are, where its header does not say.

use super::header::Position;
use super::{Fault, Header, Record};
use crate::io::geometry::bounds;
use crate::io::import::polyline::quantile;
use crate::io::import::{Adjustment, Sample};

/// A logger works out its distance from its speed, on slopes too, so it may be off by this share.
const DISTANCE_SLACK: f64 = 0.05;

/// Whether the track lies flat in x and z, as in games. A single wild value does not decide it.
pub fn y_is_height(position: &Position, rows: impl Iterator<Item = Record>) -> bool {
    let mut values = [const { Vec::new() }; 3];
    for row in rows {
        for (values, column) in values.iter_mut().zip(position.ground.iter().chain(&position.z)) {
            values.extend(column.read_if_number(&row));
        }
    }
    let [x, y, z] = values.map(|values| quantile(values.clone(), 0.9) - quantile(values, 0.1));
    // A z that dwarfs x is in another unit, such as an altitude beside degrees.
    y < x && y < z && z < 50.0 * x
}

/// A circuit spans a fraction of a degree, and hardly any lies at latitude and longitude zero.
pub fn refuse_degrees(samples: &[Sample]) -> Result<(), Fault> {
    let bounds = bounds(samples.iter().map(|sample| sample.center));
    let (middle, span) = (bounds.center(), bounds.size().max_side());
    let (x, y) = (middle.x.abs(), middle.y.abs());
    match samples {
        [first, _, _, ..]
            if span < 0.5 && x.max(y) > 10.0 * span && x.max(y) <= 360.0 && x.min(y) <= 90.0 =>
        {
            let cause = format!(
                "from ({}, {}) and their spread, the points are latitude and longitude; name the \
                 columns `latitude` and `longitude`, to say which is which",
                first.center.x, first.center.y
            );
            Err(Fault { line: first.line, cause })
        }
        _ => Ok(()),
    }
}

/// Scales the `samples` by a power of ten, if that makes them agree with their `distances`.
pub fn settle(
    header: &Header,
    samples: &mut [Sample],
    distances: &[Option<f64>],
) -> Result<Option<Adjustment>, Fault> {
    let Some(column) = &header.distance else { return Ok(None) };
    let (mut logged, mut measured, mut since_logged, mut last) = (0.0, 0.0, 0.0, None);
    for (index, &distance) in distances.iter().enumerate() {
        since_logged += samples[index].center.distance(samples[index.saturating_sub(1)].center);
        let Some(distance) = distance else { continue };
        // The distance starts again at each lap.
        if let Some(before) = last.replace(distance).filter(|&before| before <= distance) {
            logged += distance - before;
            measured += since_logged;
        }
        since_logged = 0.0;
    }
    if measured == 0.0 {
        return Ok(None);
    }
    let power = (logged / measured).log10().round();
    let factor = 10f64.powi(power as i32);
    if !(power.abs() <= 6.0 && (logged / (measured * factor) - 1.0).abs() <= DISTANCE_SLACK) {
        return Err(Fault::new(format!(
            "column {:?} covers {logged:.2} where the points cover {measured:.2}, so their unit is \
             unclear: give its size in metres as `scale` (--scale), which is 1 for metres",
            column.name
        )));
    }
    // A unit in a column's name is surer than none.
    if power == 0.0 || (header.positions[0].ground[0].unit.is_some() && column.unit.is_none()) {
        return Ok(None);
    }
    let widths_name_unit = header.widths.as_ref().is_some_and(|[left, _]| left.unit.is_some());
    let heights_name_unit = header.positions[0].height_column().is_some_and(|z| z.unit.is_some());
    for sample in samples {
        sample.scale_points(factor);
        if !heights_name_unit {
            sample.heights = sample.heights.map(|height| height * factor);
        }
        if !widths_name_unit {
            sample.widths = sample.widths.map(|width| width * factor);
        }
    }
    Ok(Some(Adjustment::UnitsFromDistance { factor }))
}
