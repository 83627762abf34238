//! A table with a row for each point along the lap.

use super::column::{Axis, Column, Role};
use super::number::Notation;
use super::{Fault, Header, Record, units};
use crate::io::import::{Adjustment, Outline, Sample, projection};
use crate::stages::road::MAX_POINTS;

/// No circuit is banked more than this in radians, and hardly any less in degrees.
const SURELY_RADIANS: f64 = 0.8;

/// `rows` gives the table's body, each time that it is called.
pub fn read<Rows: Iterator<Item = Record>>(
    mut header: Header,
    rows: impl Fn() -> Rows,
    unit_is_known: bool,
) -> Result<Outline, Fault> {
    if header.positions.iter().all(|line| line.z.is_some())
        && units::y_is_height(&header.positions[0], rows())
    {
        for line in &mut header.positions {
            line.z.iter_mut().for_each(|z| std::mem::swap(z, &mut line.ground[1]));
        }
    }
    let (mut notation, mut right_sign) = (Notation::default(), None);
    let (mut samples, mut distances) = (Vec::<Sample>::new(), Vec::new());
    // Two more than the limit show that the table is past it.
    for row in rows() {
        if samples.len() == MAX_POINTS + 2 {
            break;
        }
        header.check_length(&row)?;
        let mut point = |line: usize| header.positions[line].read(&row, &mut notation);
        let mut sample = match header.positions.len() {
            1 => Sample::at(point(0)?),
            2 => Sample::between([point(0)?, point(1)?], None),
            _ => Sample::between([point(1)?, point(2)?], Some(point(0)?)),
        };
        sample.line = Some(row.line);
        if let Some(columns) = &header.widths {
            sample.widths = widths(columns, &row, &mut notation, &mut right_sign)?;
        }
        let number = |column: Option<&Column>| {
            column.and_then(|it| it.read_if_number(&row)).unwrap_or(f64::NAN)
        };
        for (height, line) in sample
            .heights
            .iter_mut()
            .skip(usize::from(header.positions.len() == 2))
            .zip(&header.positions)
        {
            *height = number(line.height_column());
        }
        // Only TUM's 3D tracks have both a roll and a negative width.
        sample.bank = number(
            header.bank.as_ref().or(header.roll.as_ref().filter(|_| right_sign == Some(-1.0))),
        );
        // A logger that stands still repeats its point many times.
        if samples.last().is_none_or(|last| last.center != sample.center) {
            samples.push(sample);
            distances.push(header.distance.as_ref().and_then(|column| column.read_if_number(&row)));
        }
    }
    notation.check()?;
    // A column of "12 m" may be all that shows the unit, so it is not passed over.
    if let Some(column) = header.distance.as_ref().filter(|_| !unit_is_known)
        && distances.iter().all(Option::is_none)
        && let Some(row) =
            rows().find(|row| column.cell(row).contains(|c: char| c.is_ascii_digit()))
    {
        return Err(column.refuse(&row, "a plain number, unless `scale` (--scale) gives the unit"));
    }

    let mut outline = Outline::new(samples, Vec::new())?;
    let Outline { samples, adjustments } = &mut outline;
    adjustments.extend(header.positions[0].has(Axis::Z).then_some(Adjustment::HeightInY));
    if header.bank.is_none() {
        unroll(samples);
    } else if header.bank.as_ref().is_some_and(|column| column.unit.is_none())
        && samples.iter().any(|sample| sample.bank.abs() > SURELY_RADIANS)
    {
        samples.iter_mut().for_each(|sample| sample.bank = f64::NAN);
        adjustments.push(Adjustment::BankingLeftOut);
    }
    if header.positions[0].has(Axis::Latitude) {
        adjustments.extend(projection::project(samples)?);
    } else if !unit_is_known {
        units::refuse_degrees(samples)?;
        adjustments.extend(units::settle(&header, samples, &distances)?);
    }
    Ok(outline)
}

/// Takes `samples` whose `bank` is a roll about the climbing centerline, with widths along the surface.
fn unroll(samples: &mut [Sample]) {
    let last = samples.len().saturating_sub(1);
    for index in 0..samples.len() {
        let (before, after) = (samples[index.saturating_sub(1)], samples[last.min(index + 1)]);
        let grade = (after.heights[0] - before.heights[0]) / before.center.distance(after.center);
        let sample = &mut samples[index];
        if !sample.bank.is_nan() {
            sample.widths = sample.widths.map(|width| width * sample.bank.cos());
            sample.bank =
                (sample.bank.tan() * if grade.is_finite() { grade.hypot(1.0) } else { 1.0 }).atan();
        }
    }
}

/// TUM's 3D tracks give the right width as a negative offset. The first row sets `right_sign`.
fn widths(
    columns: &[Column; 2],
    row: &Record,
    notation: &mut Notation,
    right_sign: &mut Option<f64>,
) -> Result<[f64; 2], Fault> {
    let (left, right) = (columns[0].read(row, notation)?, columns[1].read(row, notation)?);
    let sign = *right_sign.get_or_insert(if right < 0.0 { -1.0 } else { 1.0 });
    if left <= 0.0 {
        return Err(columns[0].refuse(row, "above 0"));
    }
    if sign * right <= 0.0 {
        let wanted = if sign < 0.0 { "below 0, as in the first row" } else { "above 0" };
        return Err(columns[1].refuse(row, wanted));
    }
    let share = if columns[0].role == Role::Width { 0.5 } else { 1.0 };
    Ok([share * left, share * sign * right])
}
