//! Limits that users put on a track's measures, whatever its generator.

use super::measure::{Measured, STRAIGHT_RADIUS};
use crate::error::{Error, Result};
use crate::settings::{LENGTHS, Param, Values, settings};
use crate::team::prelude::*;
use crate::track::{Defects, bit};

settings! {
    /// Bounds
    ///
    /// A track outside them has a defect, and is drawn again.
    pub struct Bounds (prefix "") {
        /// The shortest lap.
        min_lap_length as MIN_LAP_LENGTH: Option<Param> = None, in LENGTHS;
        /// The longest lap.
        max_lap_length as MAX_LAP_LENGTH: Option<Param> = None, in LENGTHS;
        /// The least radius of the centerline. Relaxation opens corners up to it.
        min_radius as MIN_RADIUS: Option<Param> = None, in LENGTHS;
        /// The longest straight: a stretch whose radius stays over 20 road widths.
        max_straight as MAX_STRAIGHT: Option<Param> = None, in LENGTHS;
        /// The fewest corners: bends of 30° or more. It is rounded to a whole number.
        min_corners as MIN_CORNERS: Option<Param> = None, in 0.0..=10_000.0;
        /// The most corners, likewise.
        max_corners as MAX_CORNERS: Option<Param> = None, in 1.0..=10_000.0;
    }
}

impl Bounds {
    /// Each bound, by its key.
    pub(crate) fn by_key(&mut self) -> [(&'static str, &mut Option<Param>); 6] {
        [
            ("min_lap_length", &mut self.min_lap_length),
            ("max_lap_length", &mut self.max_lap_length),
            ("min_radius", &mut self.min_radius),
            ("max_straight", &mut self.max_straight),
            ("min_corners", &mut self.min_corners),
            ("max_corners", &mut self.max_corners),
        ]
    }

    /// Refuses bounds that no closed track can meet, whatever is drawn from their ranges.
    pub(crate) fn check(&self, half_width: f64) -> Result<()> {
        let fewest = self.min_corners.map_or(0.0, Param::high).round();
        if self.max_corners.is_some_and(|most| fewest > most.low().round()) {
            return Err(Error::setting("min_corners", "must not exceed `max_corners`"));
        }
        let radius = self.min_radius.map_or(0.0, Param::high).max(half_width);
        let straight = f64::from(STRAIGHT_RADIUS) * half_width;
        if radius > straight && (fewest > 0.0 || self.max_straight.is_some()) {
            let problem = format!(
                "must be under {straight:.4} with `min_corners` or `max_straight`: \
                 a wider bend counts as straight"
            );
            return Err(Error::setting("min_radius", problem));
        }
        let Some(longest) = self.max_lap_length.map(Param::low) else { return Ok(()) };
        if self.min_lap_length.is_some_and(|shortest| shortest.high() >= longest) {
            return Err(Error::setting("min_lap_length", "must be less than `max_lap_length`"));
        }
        // A lap turns a whole circle, and each corner a twelfth of one.
        let circles = (fewest / 12.0).max(1.0);
        let least = circles * std::f64::consts::TAU * radius;
        if longest < least {
            let turns = if circles > 1.0 { "`min_corners` corners" } else { "a circle" };
            let problem =
                format!("must be at least {least:.4}: {turns} of `min_radius` or `half_width`");
            return Err(Error::setting("max_lap_length", problem));
        }
        Ok(())
    }
}

#[cube]
#[inline(always)]
pub fn corner_count(bound: f32) -> f32 {
    (bound + 0.5f32).floor()
}

/// The defects of a track that is out of bounds.
#[cube]
#[inline(always)]
pub fn judge_bounds(measured: Measured, values: Values) -> u32 {
    let short = measured.length < values.real(Bounds::MIN_LAP_LENGTH);
    let long = values.is_set(Bounds::MAX_LAP_LENGTH)
        & (measured.length > values.real(Bounds::MAX_LAP_LENGTH));
    let straight = values.is_set(Bounds::MAX_STRAIGHT)
        & (measured.longest_straight > values.real(Bounds::MAX_STRAIGHT));
    let few = measured.corners < corner_count(values.real(Bounds::MIN_CORNERS));
    let many = values.is_set(Bounds::MAX_CORNERS)
        & (measured.corners > corner_count(values.real(Bounds::MAX_CORNERS)));
    bit(short | long, Defects::LAP_LENGTH)
        | bit(measured.min_radius < values.real(Bounds::MIN_RADIUS), Defects::SMALL_RADIUS)
        | bit(straight, Defects::LONG_STRAIGHT)
        | bit(few | many, Defects::CORNER_COUNT)
}
