//! The cone table of the Formula Student simulators FSDS and EUFS.

use std::io;

use kurbo::{Affine, Point};

use super::plan::{Plan, Section, Side, decimal};

/// How far ahead of the car the start line is.
const START_LINE: f64 = 6.0;
/// Two big cones stand on each side, this far before and after the line.
const GATE_DEPTH: f64 = 0.25;
/// How far a bend may move an end of the start line before the car starts elsewhere.
const START_LINE_SLACK: f64 = 0.5;
/// In a corner, cones close up so that the border turns by about this many radians between two,
const TURN_BETWEEN_CONES: f64 = 0.4;
/// but no further than to this share of the spacing on a straight.
const CLOSEST_SHARE: f64 = 0.4;
const MAX_CONES: f64 = 100_000.0;
/// The table has four decimals, which may part two cones by this much more.
const ROUNDING: f64 = 1.5e-4;

pub(super) fn render(plan: &Plan, spacing: f64) -> io::Result<Vec<u8>> {
    if !(plan.length() >= 3.0 * START_LINE && plan.length() / spacing <= MAX_CONES) {
        return Err(io::Error::other(format!(
            "the lap is {:.1} m long; cones need at least {} m, and at most {MAX_CONES} times cone_spacing",
            plan.length(),
            3.0 * START_LINE,
        )));
    }
    let car = car_start(plan);
    let to_car = frame(car);
    let line = car.distance + START_LINE;

    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record([
        "tag",
        "x",
        "y",
        "direction",
        "x_variance",
        "y_variance",
        "xy_covariance",
    ])?;
    let mut put = |tag: &str, cone: Point| {
        let Point { x, y } = to_car * cone;
        table.write_record([tag, &decimal(x, 4), &decimal(y, 4), "0", "0.01", "0.01", "0"])
    };
    for (tag, side) in [("blue", Side::Left), ("yellow", Side::Right)] {
        for cone in along_border(plan, side, line, spacing - ROUNDING) {
            put(tag, cone)?;
        }
    }
    for side in Side::BOTH {
        for shift in [-GATE_DEPTH, GATE_DEPTH] {
            put("big_orange", border_at(plan, side, line + shift))?;
        }
    }
    table.write_record(["car_start", "0", "0", "0", "0", "0", "0"])?;
    table.into_inner().map_err(|error| error.into_error())
}

/// From the world to a car that stands on `section`.
fn frame(section: &Section) -> Affine {
    Affine::translate(-section.center.to_vec2()).then_rotate(-section.tangent.atan2())
}

/// The first section that has the start line straight ahead, or else the one that comes nearest.
fn car_start(plan: &Plan) -> &Section {
    let bend = |section: &Section| {
        let ends = Side::BOTH
            .map(|side| frame(section) * border_at(plan, side, section.distance + START_LINE));
        ends.iter().fold(START_LINE_SLACK, |worst, end| worst.max((end.x - START_LINE).abs()))
    };
    let bends = plan.sections().iter().map(|section| (bend(section), section));
    bends.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&plan.lap[0], |(_, section)| section)
}

/// The edge that is `distance` along the centerline, and the share of it that lies before.
fn edge_at(plan: &Plan, distance: f64) -> (usize, f64) {
    let distance = distance % plan.length();
    let edge = plan.lap.partition_point(|section| section.distance <= distance) - 1;
    let (from, to) = (plan.lap[edge].distance, plan.lap[edge + 1].distance);
    (edge, (distance - from) / (to - from))
}

fn border_at(plan: &Plan, side: Side, distance: f64) -> Point {
    let (edge, share) = edge_at(plan, distance);
    plan.lap[edge].border(side).lerp(plan.lap[edge + 1].border(side), share)
}

/// Cones in driving order, with the start line half-way between the last and the first.
fn along_border(plan: &Plan, side: Side, line: f64, spacing: f64) -> Vec<Point> {
    let border = plan.border(side);
    // How many cones the border deserves up to each of its points.
    let mut deserved = vec![0.0];
    for (edge, pair) in plan.lap.windows(2).enumerate() {
        let length = border[edge].distance(border[edge + 1]);
        let turn =
            pair[0].tangent.cross(pair[1].tangent).atan2(pair[0].tangent.dot(pair[1].tangent));
        let straight = length / spacing;
        let share = (turn.abs() / TURN_BETWEEN_CONES).max(straight).min(straight / CLOSEST_SHARE);
        deserved.push(deserved[edge] + share);
    }
    let total = deserved[deserved.len() - 1];
    let count = total.ceil().min(MAX_CONES / CLOSEST_SHARE);
    let (edge, share) = edge_at(plan, line);
    let start = deserved[edge] + share * (deserved[edge + 1] - deserved[edge]);
    let cones = (0..count as usize).map(|cone| {
        let mark = (start + (cone as f64 + 0.5) * total / count) % total;
        let edge = deserved.partition_point(|&before| before <= mark) - 1;
        border[edge]
            .lerp(border[edge + 1], (mark - deserved[edge]) / (deserved[edge + 1] - deserved[edge]))
    });
    cones.collect()
}
