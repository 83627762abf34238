//! How many points a config's tracks need.
//!
//! A generator's worst case is several times its longest real track, so the size comes from a
//! sample of centerlines at fixed seeds. It depends on the config alone. The rare track that is
//! longer still has the defect `TOO_LONG`, and is drawn again.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::Seeds;
use super::centerlines::draw_on;
use crate::backend::{Device, lock};
use crate::config::{Columns, Config, widen};
use crate::error::{Error, Result};
use crate::generators::Generator;
use crate::settings::Param;
use crate::stages::road::{BEAD_SPACING, MAX_POINTS, PointLimits};

const SAMPLE: usize = 128;
/// A sample takes as long as dozens of tracks, so the results of so many configs are kept.
const KEPT_SAMPLES: usize = 64;
/// Standard deviations over the mean length.
const DEVIATIONS: f64 = 4.75;

/// The length of a closed polyline.
pub fn perimeter(points: impl Iterator<Item = [f64; 2]> + Clone) -> f64 {
    let next = points.clone().cycle().skip(1);
    points.zip(next).map(|(a, b)| ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()).sum()
}

/// The config with each column's extent as a range, which can be checked and sampled.
pub fn with_columns(config: &Config, columns: &Columns) -> Result<Config> {
    let mut spanning = config.clone();
    for (key, column) in columns.iter().filter(|(_, column)| !column.is_empty()) {
        let ends =
            [f32::min, f32::max].map(|end| column.iter().copied().reduce(end).map_or(0.0, widen));
        spanning.set(key, ends.to_vec())?;
    }
    if columns.contains_key("scale") {
        spanning.generators.bezier.scale_range = None;
    }
    spanning.check_with(|| check_bounds(&spanning, columns)).map(|()| spanning)
}

/// One track's least may well be over another's most, so each slot's bounds are checked by themselves.
fn check_bounds(spanning: &Config, columns: &Columns) -> Result<()> {
    let mut bounds = spanning.bounds.clone();
    let own = bounds.by_key().map(|(key, _)| columns.get(key).filter(|column| !column.is_empty()));
    let Some(slots) = own.iter().flatten().map(|column| column.len()).next() else {
        return bounds.check(spanning.road.half_width.high());
    };
    (0..slots).try_for_each(|slot| {
        for ((_, bound), column) in bounds.by_key().into_iter().zip(own) {
            *bound = column.map(|column| f64::from(column[slot]).into()).or(*bound);
        }
        let half_width = columns.get("half_width").map(|column| column[slot].into());
        bounds.check(half_width.unwrap_or(spanning.road.half_width.high()))
    })
}

/// The limits that fit the tracks of a checked config.
pub fn needed(config: &Config, columns: &Columns) -> Result<PointLimits> {
    let mut largest = with_columns(config, columns)?;
    if config.gates.gates {
        return largest.gates.point_limits();
    }
    let (scale, half_width) = (largest.shape.scale.high(), largest.road.half_width);
    largest.shape.scale = Param::Fixed(scale);
    if let Some([low, high]) = &mut largest.generators.bezier.scale_range {
        *low = *high;
    }
    // Where both are set for each track, the largest need not also be the narrowest.
    let narrowest = match (columns.get("scale"), columns.get("half_width")) {
        (Some(scales), Some(widths)) if !scales.is_empty() => {
            let ratios = scales.iter().zip(widths).map(|(scale, width)| f64::from(scale / width));
            scale / ratios.fold(0.0, f64::max)
        }
        _ => half_width.low(),
    };
    let mut limits = PointLimits { beads: 0, points: 0 };
    for generator in config.generator.generators() {
        let own = match largest.generators.of(generator).longest(&largest.context()) {
            Some(longest) => for_length(config, longest, half_width.low(), half_width.high())?,
            None => for_length(
                config,
                sampled_longest(&largest, generator)?,
                narrowest,
                half_width.high(),
            )?,
        };
        limits = PointLimits {
            beads: limits.beads.max(own.beads),
            points: limits.points.max(own.points),
        };
    }
    Ok(limits)
}

fn sampled_longest(config: &Config, generator: Generator) -> Result<f64> {
    static KNOWN: Mutex<VecDeque<(Config, f64)>> = Mutex::new(VecDeque::new());
    let alone = Config { generator: generator.into(), ..config.clone() };
    if let Some((_, longest)) = lock(&KNOWN).iter().find(|(known, _)| *known == alone) {
        return Ok(*longest);
    }
    let longest = longest_of_sample(&alone)?;
    let mut known = lock(&KNOWN);
    known.push_front((alone, longest));
    known.truncate(KEPT_SAMPLES);
    Ok(longest)
}

fn longest_of_sample(config: &Config) -> Result<f64> {
    let lines = draw_on(config, &Seeds::run(0, SAMPLE), &Device::cpu())?;
    let lengths: Vec<_> =
        lines.iter().map(|line| perimeter(line.iter().map(|point| point.map(f64::from)))).collect();
    let mean = lengths.iter().sum::<f64>() / SAMPLE as f64;
    let variance =
        lengths.iter().map(|length| (length - mean).powi(2)).sum::<f64>() / SAMPLE as f64;
    Ok((mean + DEVIATIONS * variance.sqrt()).max(1.05 * lengths.into_iter().fold(0.0, f64::max)))
}

/// The limits for centerlines up to `length` long, in whole vectors.
pub fn for_length(
    config: &Config,
    length: f64,
    narrowest: f64,
    widest: f64,
) -> Result<PointLimits> {
    let count = |wanted: f64, key| {
        if wanted + 1.0 <= MAX_POINTS as f64 {
            return Ok((wanted as usize + 2).next_multiple_of(16).clamp(32, MAX_POINTS));
        }
        let problem = format!(
            "is too small for this `scale`: tracks up to {length:.4} long would need {wanted:.0} points, and {MAX_POINTS} is the most"
        );
        Err(Error::setting(key, problem))
    };
    let beads = count(length / (f64::from(BEAD_SPACING) * narrowest), "half_width")?;
    let points = match config.road.spacing {
        // Relaxing blows a tiny loop up to a circle that the road fits round.
        Some(spacing) => count(1.02 * length.max(12.0 * widest) / spacing, "spacing")?,
        None => beads,
    };
    Ok(PointLimits { beads, points })
}

/// The limits that kernels apply: those `needed`, unless the config sets a `capacity`.
pub fn applied(config: &Config, needed: PointLimits) -> PointLimits {
    let Some(points) = config.road.capacity.map(|capacity| capacity as usize) else {
        return needed;
    };
    if config.gates.gates {
        return PointLimits { beads: needed.beads.min(points), points };
    }
    let in_proportion = (needed.beads * points / needed.points).clamp(needed.beads, MAX_POINTS);
    PointLimits {
        beads: if config.road.spacing.is_some() { in_proportion } else { points },
        points,
    }
}
