//! Which keys of a config an import can follow.

use crate::params::Direction;
use crate::{Config, Error, Preset, Result};

/// Refuses a key that was set and cannot apply. A preset's keys may be there unused, since the
/// preset stands for its bounds and width.
pub fn check(config: &Config, relax: bool, takes_half_width: bool) -> Result<()> {
    let presets = Preset::ALL.iter().filter_map(|preset| Config::preset(preset.name).ok());
    let starts = [Config::default()].into_iter().chain(presets);
    let mut followed =
        starts.min_by_key(|start| differences(start, config).len()).unwrap_or_default();

    let (road, set) = (&mut followed.road, &config.road);
    (road.metres, road.capacity) = (set.metres, set.capacity);
    if set.direction != Direction::Random {
        road.direction = set.direction;
    }
    if takes_half_width && (relax || set.half_width.low() == set.half_width.high()) {
        road.half_width = set.half_width;
    }
    if relax {
        (road.min_half_width, road.spacing) = (set.min_half_width, set.spacing);
        followed.relax = config.relax.clone();
    }
    (followed.bounds, followed.hills) = (config.bounds.clone(), config.hills.clone());

    let Some(&key) = differences(&followed, config).first() else { return Ok(()) };
    let why = match key {
        "direction" => "it can be native, clockwise or counterclockwise",
        "scale" => "the option `scale` (--scale) sets the size of a file's unit",
        "half_width" => "it is one width for a file that has none, or for `relax` (--relax)",
        "min_half_width" | "spacing" => "it needs `relax` (--relax)",
        _ if key.starts_with("relax_") => "it needs `relax` (--relax)",
        _ => "it is for generating tracks",
    };
    Err(Error::setting(key, format!("cannot apply to a track from a file: {why}")))
}

fn differences(one: &Config, other: &Config) -> Vec<&'static str> {
    let pairs = one.keys().into_iter().zip(other.keys());
    pairs.filter(|(one, other)| one.value != other.value).map(|(key, _)| key.name).collect()
}
