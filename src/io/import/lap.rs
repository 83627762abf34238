//! Making exactly one lap of a path.

use kurbo::Vec2;

use super::polyline::{self, ArcLengths};
use super::{Adjustment, Outline, Sample};
use crate::io::fault::Fault;
use crate::io::geometry::direction;

/// Points nearer than this share of the usual step are one point, rounded twice.
const SAME_POINT: f64 = 1e-3;
/// Samples nearer than this share of both the usual step and the half-width give no heading.
const CLOSE_SAMPLES: f64 = 0.05;
/// The step back to the first point may be this many times the longest other step.
const CLOSING_STEP: f64 = 3.0;
/// A path that passes its start must follow its first lap for this many road widths, or to its end.
const FOLLOWS_FOR: f64 = 10.0;
/// How many passes of the start are tried. Each takes a walk along the path.
const MAX_PASSES: usize = 16;
/// A cut lap is eased over to its start along this many times its offset.
const EASING: f64 = 60.0;
/// That is at least this many road widths.
const LEAST_EASING: f64 = 4.0;

/// Drops repeated points, cuts the path where it passes its start, and refuses what is no loop.
pub fn close(outline: &mut Outline) -> Result<(), Fault> {
    let Outline { samples, adjustments } = outline;
    let gap = |a: &Sample, b: &Sample| a.center.distance(b.center);
    let steps = Vec::from_iter(samples.windows(2).map(|pair| gap(&pair[0], &pair[1])));
    let usual_step = polyline::quantile(steps.iter().copied(), 0.5);
    let same_point = SAME_POINT * usual_step;
    samples.dedup_by(|a, b| gap(a, b) <= same_point);
    let mut closed = false;
    while let [first, .., last] = &samples[..]
        && gap(first, last) <= same_point
    {
        samples.pop();
        closed = true;
    }
    if let Some(cut) = cut_overlap(samples) {
        adjustments.push(cut);
        closed = true;
    }
    adjustments.extend(drop_close_samples(samples, usual_step));

    let [first, _, .., last] = &samples[..] else {
        let cause =
            format!("a track needs at least 3 distinct points, and the file has {}", samples.len());
        return Err(Fault { line: samples.last().and_then(|sample| sample.line), cause });
    };
    let longest = polyline::quantile(steps, 1.0);
    if !closed && gap(first, last) > CLOSING_STEP * longest {
        let cause = format!(
            "the path is open: it ends {:.2} m from its start{}, and its steps are {longest:.2} m at most; \
             if a straight closes it, repeat the first point at the end",
            gap(first, last),
            first.line.map(|line| format!(" on line {line}")).unwrap_or_default(),
        );
        return Err(Fault { line: last.line, cause });
    }
    Ok(())
}

/// Cuts the path where it first crosses its start line again, on the road and the same way.
fn cut_overlap(samples: &mut Vec<Sample>) -> Option<Adjustment> {
    let points = polyline::centers(samples);
    let (start, width) = (*points.first()?, 2.0 * samples[0].half_width());
    let first_beyond = |reach: f64| points.iter().position(|point| point.distance(start) > reach);
    // A car that stands still at first has no heading.
    let heading = direction(start, points[first_beyond(width / 2.0)?]);
    let arcs = ArcLengths::new(&points);
    let total = arcs.distances[points.len() - 1];
    let passes = (first_beyond(2.0 * width)?..points.len() - 1).filter_map(|edge| {
        let (from, to) = (points[edge], points[edge + 1]);
        let [behind, ahead] = [from, to].map(|point| (point - start).dot(heading));
        let crossing = from.lerp(to, behind / (behind - ahead));
        let passes = behind < 0.0 && ahead >= 0.0 && direction(from, to).dot(heading) > 0.5;
        let lap = arcs.distances[edge] + from.distance(crossing);
        (passes && crossing.distance(start) < width).then_some((edge, crossing, lap))
    });
    // The two branches of a figure of eight part again.
    let (edge, crossing, lap) = passes.take(MAX_PASSES).find(|&(edge, _, lap)| {
        let further = arcs.at((lap + FOLLOWS_FOR * width).min(total));
        let as_far = first_beyond(further.distance(start)).unwrap_or(edge).min(edge - 1);
        let mut first_lap = polyline::edges(&points).take(as_far + 1);
        first_lap.any(|edge| polyline::deviation([edge.p0, further, edge.p1]) < width)
    })?;

    // A logger's altitude drifts, and would otherwise leave a step at the start.
    let passed = points[edge].distance(crossing) / points[edge].distance(points[edge + 1]);
    let drift: [f64; 3] = std::array::from_fn(|line| {
        let [first, from, to] = [0, edge, edge + 1].map(|index| samples[index].heights[line]);
        first - from - passed * (to - from)
    });
    // A very short last step would show as a tight bend.
    let least_step = points[edge].distance(points[edge + 1]).min(width) / 2.0;
    samples.truncate(edge + usize::from(points[edge].distance(crossing) > least_step));
    let offset: Vec2 = start - crossing;
    let easing = (EASING * offset.hypot()).max(LEAST_EASING * width).min(lap / 2.0);
    for (sample, distance) in samples.iter_mut().zip(&arcs.distances) {
        sample.heights =
            std::array::from_fn(|line| sample.heights[line] + drift[line] * distance / lap);
        if lap - distance < easing {
            let share = 1.0 - (lap - distance) / easing;
            sample.center += offset * share * share * (3.0 - 2.0 * share);
        }
    }
    Some(Adjustment::OverlapCut { length: total - lap, offset: offset.hypot() })
}

fn drop_close_samples(samples: &mut Vec<Sample>, usual_step: f64) -> Option<Adjustment> {
    let points = polyline::centers(samples);
    let (first, mut last_kept) = (*points.first()?, *points.first()?);
    let (mut index, mut shift) = (0, 0f64);
    samples.retain(|sample| {
        let near = CLOSE_SAMPLES * usual_step.min(sample.half_width());
        let closes_lap = index == points.len() - 1 && sample.center.distance(first) < near;
        let keep = index == 0 || !(sample.center.distance(last_kept) < near || closes_lap);
        if keep {
            last_kept = sample.center;
        } else {
            let [_, point, after] = polyline::around(&points, index);
            shift = shift.max(polyline::deviation([last_kept, point, after]));
        }
        index += 1;
        keep
    });
    let count = points.len() - samples.len();
    (count > 0).then_some(Adjustment::SamplesDropped { count, shift })
}
