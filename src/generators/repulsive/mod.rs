//! A circle that grows inside a round wall, among obstacles, and folds because it repels itself.
//!
//! Yu, Schumacher and Crane, "Repulsive Curves" (2021); Henrich and Kötter, "Generating Race Tracks
//! With Repulsive Curves" (2024); with TrackGen's schedule. Lengths here are at `scale` 1.

mod flow;

use std::f32::consts::TAU;

use self::flow::{Flow, ROWS};
use super::scratch::LARGE_ROWS;
use super::{Context, Family, GeneratorScratch, ScratchSize, Shape, Traits};
use crate::error::{Error, Result};
use crate::math::{Vec2, direction};
use crate::rng::Pcg;
use crate::settings::{Param, Values, settings};
use crate::stages::resample::resample;
use crate::team::prelude::*;

/// The flow's rows in each of the scratch's large ones.
const PARTS: usize = ROWS.div_ceil(LARGE_ROWS);
const WALL_RADIUS: f32 = 1.716;
const START_RADIUS: f32 = WALL_RADIUS / 4.0;
const WALL_POINTS: usize = 96;
const DISC_POINTS: usize = 12;
const START_POINTS: usize = 64;
const MAX_POINTS: usize = 256;
const RESAMPLE_PERIOD: usize = 25;
/// The flow has settled when so many iterations change the area by less than this fraction.
const SETTLING_PERIOD: usize = 16;
const SETTLED_CHANGE: f32 = 0.05;
/// Iterations at the final length, at most.
const MAX_SETTLING: usize = 128;

settings! {
    /// Generator: repulsive
    pub struct Repulsive (prefix "repulsive_") {
        /// The least final length, as a multiple of the starting circle's.
        grow_mult_min as GROW_MULT_MIN: Param = Param::Fixed(4.5), in 1.0..=12.0;
        /// The greatest final length, likewise.
        grow_mult_max as GROW_MULT_MAX: Param = Param::Fixed(5.5), in 1.0..=12.0;
        /// The fewest obstacles.
        obstacle_count_min as OBSTACLE_COUNT_MIN: u32 = 8, in 0.0..=64.0;
        /// The most obstacles.
        obstacle_count_max as OBSTACLE_COUNT_MAX: u32 = 12, in 0.0..=64.0;
        /// How much the length grows in an iteration. From 0.016 on, the folds collapse.
        ratchet_rate as RATCHET_RATE: Param = Param::Fixed(0.012), in 0.002..=0.05;
    }
}

impl Family for Repulsive {
    fn traits() -> Traits {
        Traits { slow: true, resident_units: Some(640), chaotic: true }
    }

    fn scratch_size(&self, context: &Context) -> ScratchSize {
        let obstacles = WALL_POINTS + DISC_POINTS * self.obstacle_count_max as usize;
        // The obstacles take three rows of the twelve, so four small rows make one of theirs.
        ScratchSize::for_split(PARTS, MAX_POINTS.max(context.shape.num_points as usize))
            .max(ScratchSize { small: obstacles / 4 + DISC_POINTS, large: 0 })
    }

    fn check(&self, _: &Context) -> Result<()> {
        if self.grow_mult_min.high() > self.grow_mult_max.low() {
            return Err(Error::setting(
                "repulsive_grow_mult_min",
                "must not exceed `repulsive_grow_mult_max`",
            ));
        }
        if self.obstacle_count_min > self.obstacle_count_max {
            let problem = "must not exceed `repulsive_obstacle_count_max`";
            return Err(Error::setting("repulsive_obstacle_count_min", problem));
        }
        Ok(())
    }

    fn longest(&self, context: &Context) -> Option<f64> {
        Some(f64::from(TAU * START_RADIUS) * self.grow_mult_max.high() * context.shape.scale.high())
    }
}

/// Places the wall, then the discs, and returns how many points they have in all.
#[cube]
#[inline(always)]
fn place_obstacles(flow: Flow, values: Values, rng: &mut Pcg) -> usize {
    let fewest = values.whole(Repulsive::OBSTACLE_COUNT_MIN);
    let discs = fewest + rng.pick(values.whole(Repulsive::OBSTACLE_COUNT_MAX) - fewest + 1);
    let phase = rng.angle();
    for point in each(WALL_POINTS) {
        let place = direction(TAU * float(point) / float(WALL_POINTS)).times(WALL_RADIUS);
        flow.set_obstacle(point, place, TAU * WALL_RADIUS / float(WALL_POINTS));
    }
    for disc in 0..discs {
        let radius = rng.between(0.02, 0.045) * WALL_RADIUS;
        let distance = rng.between(radius + (START_RADIUS + 0.05 * WALL_RADIUS), 0.9 * WALL_RADIUS);
        let centre = direction(phase + TAU * float(disc) / float(discs)).times(distance);
        for point in each(DISC_POINTS) {
            let place = centre.moved(direction(TAU * float(point) / float(DISC_POINTS)), radius);
            let weight = 0.25f32 * TAU * radius / float(DISC_POINTS);
            flow.set_obstacle(WALL_POINTS + disc * DISC_POINTS + point, place, weight);
        }
    }
    WALL_POINTS + discs * DISC_POINTS
}

#[cube]
#[multiversion(targets = "simd")]
pub fn draw(scratch: GeneratorScratch, values: Values, seed: u32) {
    let team = scratch.team;
    let flow =
        Flow { team, rows: scratch.large.split(PARTS), obstacles: scratch.small.joined(4usize) };
    let mut rng = Pcg::new(seed, 6367u32, 23u32);
    let growth =
        rng.between(values.real(Repulsive::GROW_MULT_MIN), values.real(Repulsive::GROW_MULT_MAX));
    let obstacles = place_obstacles(flow, values, &mut rng);
    let rate = 1.0f32 + values.real(Repulsive::RATCHET_RATE);

    let circle = flow.curve(START_POINTS);
    for point in span(START_POINTS) {
        circle.put(point, direction(TAU * float(point) / float(START_POINTS)).times(START_RADIUS));
    }
    circle.close(team);
    let mut points: usize = START_POINTS.runtime();
    let mut filtered: usize = 0;
    let mut grown: f32 = 1.0;
    let mut settling: usize = 0;
    let mut area: f32 = 0.0;
    let mut iteration: usize = 0;
    while settling < MAX_SETTLING {
        let count = points;
        if filtered != count {
            flow.prepare_filter(count);
            filtered = count;
        }
        let growing = grown < growth;
        grown = min(grown * rate, growth);
        flow.step(count, select(growing, obstacles, WALL_POINTS), grown * (TAU * START_RADIUS));
        iteration += 1;

        let doubled = (grown * float(START_POINTS) >= float(2 * count)) & (count < MAX_POINTS);
        if doubled | iteration.is_multiple_of(RESAMPLE_PERIOD) {
            points = select(doubled, 2 * count, count);
            flow.resample(count, points);
        }
        if !growing {
            if settling.is_multiple_of(SETTLING_PERIOD) {
                let now = flow.curve(points).signed_area(team, flow.spare());
                if (now - area).abs() < SETTLED_CHANGE * now.abs() {
                    break;
                }
                area = now;
            }
            settling += 1;
        }
    }
    resample(team, flow.curve(points), scratch.line, flow.spare(), scratch.spare);
    scratch.line.transform(team, Vec2::new(0.0, 0.0), values.real(Shape::SCALE), scratch.line);
}
