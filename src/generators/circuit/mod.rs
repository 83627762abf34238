//! Straights joined by arcs, laid out like a race circuit.
//!
//! A four-sided outline on a main straight takes one detour after another: first fingers that fold
//! the lap until it is long enough, then chicanes, esses and kinks until it has its corners. Every
//! step keeps room for the road and for the least radius, so the rounded outline needs no relaxing.

mod candidates;
mod choice;
mod detour;
mod measures;
mod outline;
mod own_cost;
mod rounding;
mod shared_cost;
mod targets;

use targets::{CircuitTargets, lap_range};

use super::scratch::LARGE_ROWS;
use super::{Context, Family, GeneratorScratch, ScratchSize, Traits};
use crate::error::{Error, Result};
use crate::math::Vec2;
use crate::settings::{Param, Values, settings};
use crate::team::prelude::*;

/// The corners of the first outline.
const MIN_CORNERS: u32 = 4;
const MAX_CORNERS: u32 = 40;
/// Kinks and the second apex of a hairpin take a vertex but are no corner.
const MAX_VERTICES: usize = 2 * MAX_CORNERS as usize;

settings! {
    /// Generator: circuit
    ///
    /// It also aims at the [`Bounds`](crate::params::Bounds).
    pub struct Circuit (prefix "circuit_") {
        /// The 4π·area / length² to aim at. Lower gives thinner, more folded layouts.
        compactness as COMPACTNESS: Param = Param::Range(0.13, 0.31), in 0.0..=1.0;
        /// The fraction of corners that are as wide and fast as their room allows.
        sweepers as SWEEPERS: Param = Param::Fixed(0.45), in 0.0..=1.0;
        /// The most chicanes in a lap.
        chicanes as CHICANES: u32 = 2, in 0.0..=16.0;
    }
}

fn laps(context: &Context) -> Vec2 {
    let Context { shape, road, bounds, .. } = context;
    let [shortest, longest, radius] =
        [bounds.min_lap_length, bounds.max_lap_length, bounds.min_radius]
            .map(|bound| bound.map_or(0.0, Param::high) as f32);
    let radius = targets::least_radius(radius, road.half_width.high() as f32);
    lap_range(shortest, longest, shape.scale.high() as f32, radius)
}

impl Family for Circuit {
    fn traits() -> Traits {
        Traits { resident_units: Some(960), ..Traits::default() }
    }

    fn scratch_size(&self, context: &Context) -> ScratchSize {
        let large =
            (context.shape.num_points as usize).max(choice::ROUND_WORDS.div_ceil(LARGE_ROWS));
        ScratchSize { small: MAX_VERTICES, large }
    }

    fn check(&self, context: &Context) -> Result<()> {
        let bounds = context.bounds;
        if bounds.max_corners.is_some_and(|most| most.low().round() < MIN_CORNERS.into()) {
            let problem = format!("must be at least {MIN_CORNERS} for a circuit");
            return Err(Error::setting("max_corners", problem));
        }
        if bounds.min_corners.is_some_and(|fewest| fewest.high().round() > MAX_CORNERS.into()) {
            let problem = format!("must be at most {MAX_CORNERS} for a circuit");
            return Err(Error::setting("min_corners", problem));
        }
        // Coarser points would turn each arc into short straights, and the bounds would be missed.
        let longest = laps(context).y;
        let needed = (f64::from(longest) / (1.5 * context.road.half_width.low())).ceil();
        if bounds.min_lap_length.is_some() && f64::from(context.shape.num_points) < needed {
            let problem = format!(
                "must be at least {needed} for a circuit up to {longest} long: \
                 one point for every 1.5 times `half_width`"
            );
            return Err(Error::setting("num_points", problem));
        }
        Ok(())
    }

    fn longest(&self, context: &Context) -> Option<f64> {
        Some(1.01 * f64::from(laps(context).y))
    }
}

#[cube]
pub fn draw(scratch: GeneratorScratch, values: Values, seed: u32) {
    let targets = CircuitTargets::sample(values, seed, scratch.line.count);
    let outline = outline::grow(scratch, targets, seed);
    rounding::trace(scratch, outline, targets, seed);
}
