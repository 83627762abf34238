//! Adding points on long edges, as maps draw straights. The centerline stays where it is.

use crate::io::geometry::direction;
use crate::io::import::{Sample, polyline};
use crate::stages::road::MAX_POINTS;

/// The least cosine between a point's tangent and each of its edges.
const LEAST_COSINE: f64 = 0.3;
/// A trimmed border is back at its width within this many half-widths.
const TAPER: f64 = 4.0;

/// The tangent at a corner follows the longer edge, and may then run against the shorter one.
/// A new point makes the two equally long.
pub fn split_at_sharp_corners(samples: &mut Vec<Sample>) {
    let points = polyline::centers(samples);
    split(samples, |index| {
        let [before, at, after] = polyline::around(&points, index);
        let cosines = [direction(before, at), direction(at, after)]
            .map(|edge| edge.dot(direction(before, after)));
        (cosines[0].min(cosines[1]) < LEAST_COSINE)
            .then(|| at.distance(before).min(at.distance(after)))
    });
}

/// Keeps the trimming of a corner from narrowing the whole straight beside it.
pub fn split_beside_trims(samples: &mut Vec<Sample>, trimmed: &[Sample]) {
    let tapers = samples.iter().zip(trimmed).map(|(sample, trimmed)| {
        (sample.widths != trimmed.widths).then(|| TAPER * sample.half_width())
    });
    let tapers = Vec::from_iter(tapers);
    split(samples, |index| tapers[index]);
}

/// Adds a point at `distance(index)` from each sample that has one, on each edge with room for it.
fn split(samples: &mut Vec<Sample>, distance: impl Fn(usize) -> Option<f64>) {
    let mut all = Vec::new();
    for (index, &from) in samples.iter().enumerate() {
        let next = (index + 1) % samples.len();
        let to = samples[next];
        let shares =
            [index, next].map(|end| Some(distance(end)? / from.center.distance(to.center)));
        let room = if shares.iter().all(Option::is_some) { 0.4 } else { 0.8 };
        let [near, far] = shares.map(|share| share.filter(|&share| share < room));
        let between = |share: f64| {
            let mix = |from: f64, to: f64| from + share * (to - from);
            Sample {
                center: from.center.lerp(to.center, share),
                widths: [0, 1].map(|side| mix(from.widths[side], to.widths[side])),
                heights: [mix(from.heights[0], to.heights[0]); 3],
                bank: mix(from.bank, to.bank),
                ..from
            }
        };
        all.push(from);
        all.extend(near.into_iter().chain(far.map(|share| 1.0 - share)).map(between));
    }
    if all.len() <= MAX_POINTS {
        *samples = all;
    }
}
