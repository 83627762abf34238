//! How many tracks are invalid, why, and what would help.

use std::collections::BTreeMap;
use std::fmt;

use super::{Defects, Track, Tracks};
use crate::config::Config;
use crate::stages::Relax;

/// Past this `relax_margin`, the solver's own moves are what spoils tracks.
const WIDE_MARGIN: f64 = 1.0;
const OWN: &str = "`hairpin check` and `findings` say where";
const ROUNDED: &str = "rounding did this, so write the points without f16";

/// A count of tracks by their defects. It prints as an explanation, with the keys that would help.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    total: usize,
    invalid: usize,
    /// How many tracks have a defect, by its bit and its remedy.
    defects: BTreeMap<(u32, &'static str), usize>,
    /// Another attempt would have helped one of them.
    has_failed_draws: bool,
}

impl Tally {
    /// Counts more tracks.
    pub fn add(&mut self, tracks: &Tracks) {
        self.add_rounded(tracks, tracks);
    }

    /// Counts `rounded`, which were `tracks` before they were rounded.
    pub(crate) fn add_rounded(&mut self, tracks: &Tracks, rounded: &Tracks) {
        self.total += tracks.len();
        for (before, track) in
            tracks.iter().zip(rounded.iter()).filter(|(_, track)| !track.is_valid())
        {
            self.invalid += 1;
            self.has_failed_draws |= !before.is_valid() && has_spent_its_attempts(track);
            for defect in track.defects() {
                let remedy = if before.is_valid() { ROUNDED } else { remedy(track, defect) };
                *self.defects.entry((defect.bits(), remedy)).or_default() += 1;
            }
        }
    }

    /// How many tracks it has counted.
    pub fn total(&self) -> usize {
        self.total
    }

    /// How many of them have a defect.
    pub fn invalid(&self) -> usize {
        self.invalid
    }
}

fn has_spent_its_attempts(track: Track) -> bool {
    track.generator_index().is_some() && track.attempts() >= track.config().road.max_attempts
}

/// What would make `defect` rarer, given what `track` was made with.
fn remedy(track: Track, defect: Defects) -> &'static str {
    match defect {
        Defects::TOO_LONG => "raise `capacity`",
        _ if track.attempts() == 0 => "the slot has not been filled",
        _ if track.generator_index().is_none() => OWN,
        _ if !has_spent_its_attempts(track) => "its points were rounded or edited",
        Defects::GATE_SPACING => {
            "widen `min_gate_spacing` to `max_gate_spacing`, or lower `max_gates`"
        }
        Defects::SMALL_RADIUS if track.gates().is_some() => {
            "lower `min_turn_radius`, or enlarge the `arena`"
        }
        _ if track.gates().is_some() => {
            "lower `max_gates`, `gate_width` or `drone_radius`, or enlarge the `arena`"
        }
        Defects::DEGENERATE => {
            "lower `half_width` or raise `scale`, so that a lap is over 12 half-widths"
        }
        Defects::NOT_FINITE => "bring `scale` and `half_width` nearer to 1",
        Defects::LAP_LENGTH => "widen `min_lap_length` to `max_lap_length`",
        Defects::LONG_STRAIGHT => "raise `max_straight`",
        Defects::CORNER_COUNT => "widen `min_corners` to `max_corners`",
        _ => solver_remedy(&track.config(), defect),
    }
}

fn solver_remedy(config: &Config, defect: Defects) -> &'static str {
    let (relax, usual) = (&config.relax, Relax::default());
    match defect {
        _ if !relax.enable => "turn `relax_enable` on",
        _ if relax.margin.high() > WIDE_MARGIN => "lower `relax_margin`",
        _ if relax.iters < usual.iters => "raise `relax_iters`",
        _ if relax.margin.low() < usual.margin.low() => "raise `relax_margin` to its default",
        Defects::SMALL_RADIUS => "lower `min_radius`",
        _ => "lower `half_width`",
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tracks = if self.total == 1 { "track" } else { "tracks" };
        if self.invalid == 0 {
            return write!(formatter, "{} {tracks}, all valid", self.total);
        }
        write!(formatter, "{} {tracks}, {} of them invalid:", self.total, self.invalid)?;
        for (&(bits, remedy), count) in &self.defects {
            write!(formatter, "\n  {count:>7} {}: {remedy}", Defects::from_bits_retain(bits))?;
        }
        if self.has_failed_draws && self.invalid < self.total {
            formatter.write_str("\n  A higher `max_attempts` would draw them again.")?;
        }
        Ok(())
    }
}
