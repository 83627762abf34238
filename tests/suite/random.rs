//! Random configs, for any generator.

use hairpin::params::Direction;
use hairpin::{Config, Generator};
use proptest::prelude::*;

/// The generators whose tracks rounding does not change beyond recognition.
pub fn steady() -> impl Iterator<Item = Generator> {
    Generator::ALL.iter().copied().filter(|generator| !generator.is_chaotic())
}

/// Every real parameter of roads within `spread` of its default, fixed or as a range, and any direction.
/// These all share one compiled kernel.
pub fn values(generator: Generator, spread: f64) -> impl Strategy<Value = Config> {
    let keys: Vec<_> = Config::default()
        .keys()
        .into_iter()
        .filter(|key| key.varies && key.group != "Gate courses")
        .collect();
    let shifts = prop::collection::vec((-spread..spread, any::<bool>()), keys.len());
    let config =
        (shifts, prop::sample::select(Direction::ALL)).prop_map(move |(shifts, direction)| {
            let mut config = Config::new(generator);
            config.road.direction = direction;
            for (key, (shift, ranged)) in keys.iter().zip(shifts) {
                let (low, high) = match &key.value {
                    Some(toml::Value::Float(0.0)) => (shift, shift + 0.1),
                    Some(toml::Value::Float(default)) => {
                        (default * (1.0 + shift), default * (1.05 + shift))
                    }
                    _ => continue,
                };
                if ranged {
                    config.set(key.name, vec![low, high])
                } else {
                    config.set(key.name, low)
                }
                .unwrap();
            }
            config
        });
    config.prop_filter("values that go together", |config| config.check().is_ok())
}

/// Any steady generator, with its counts, switches and output varied too.
pub fn anything() -> impl Strategy<Value = Config> {
    let real = prop::sample::select(Vec::from_iter(steady()))
        .prop_flat_map(|generator| values(generator, 0.7));
    let counts = (8..600u32, 2..50u32, 2..20u32, 0..12u32, 6..40u32, 0..100u32);
    let layouts = prop::sample::select(hairpin::params::SiteLayout::ALL);
    let output =
        (prop::option::of(0.1..1.5f64), prop::option::of(0.3..1.0f64), 1..4u32, any::<bool>());
    let config =
        (real, counts, layouts, output).prop_map(|(mut config, counts, layout, output)| {
            let (points, samples, fewest, more, knots, sweeps) = counts;
            let (spacing, narrowing, attempts, switch) = output;
            (config.shape.num_points, config.shape.num_points_per_segment) = (points, samples);
            (config.corners.min_num_points, config.corners.max_num_points) =
                (fewest, fewest + more);
            let own = &mut config.generators;
            (own.polar.num_knots, own.checkpoint.count, own.voronoi.control_points) =
                (knots, knots, knots);
            (own.voronoi.num_sites, own.voronoi.site_layout) = (knots + points, layout);
            (own.checkpoint.clip_fallback, own.checkpoint.best_of_k) = (switch, attempts);
            let narrowest = config.road.half_width.low();
            config.road.spacing = spacing.map(|share| share * narrowest);
            config.road.min_half_width = narrowing.map(|share| share * narrowest);
            (config.road.max_attempts, config.relax.iters) = (attempts, sweeps);
            config
        });
    config.prop_filter("values that go together", |config| config.check().is_ok())
}
