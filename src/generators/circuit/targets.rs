//! What one circuit aims at, drawn from within the user's bounds.

use std::f32::consts::PI;

use super::{Circuit, MIN_CORNERS};
use crate::generators::Shape;
use crate::math::Vec2;
use crate::rng::Pcg;
use crate::settings::Values;
use crate::stages::{Bounds, RoadParams, corner_count};
use crate::team::prelude::*;

/// The longest lap over the shortest, unless both are given.
const LAP_SPREAD: f32 = 1.5;
/// The shortest lap at `scale` 1, unless a bound says otherwise.
const LAP: f32 = 16.0;
/// Smoothing takes some radius, and relaxation leaves alone what has 15% to spare.
const RADIUS_MARGIN: f32 = 1.2;

/// The least radius to draw, for a `min_radius` that is 0 if it is not set.
#[cube]
#[inline(always)]
pub fn least_radius(min_radius: f32, half_width: f32) -> f32 {
    RADIUS_MARGIN * max(min_radius, 1.25f32 * half_width)
}

/// The shortest lap as x and the longest as y, for bounds that are 0 if they are not set.
#[cube]
#[inline(always)]
pub fn lap_range(shortest: f32, longest: f32, scale: f32, radius: f32) -> Vec2 {
    let room_to_fold = 40.0f32 * radius;
    let by_scale = max(LAP * scale, room_to_fold);
    let both = (shortest > 0.0) & (longest > 0.0);
    let open_ended = LAP_SPREAD * max(by_scale, shortest);
    let high = select(both | ((longest > 0.0) & (longest < open_ended)), longest, open_ended);
    let low = select(both, min(room_to_fold, high / LAP_SPREAD), high / LAP_SPREAD);
    Vec2::new(max(low, shortest), high)
}

/// Lengths are in road widths.
#[derive(CubeType, Clone, Copy)]
pub struct CircuitTargets {
    /// One road width in world units.
    pub width: f32,
    pub lap: f32,
    pub shortest_lap: f32,
    pub longest_lap: f32,
    /// The outline's perimeter, which rounding shortens to about the lap.
    pub perimeter: f32,
    /// The area to enclose, over the square of the lap.
    pub area: f32,
    pub radius: f32,
    /// The least distance between two stretches of the centerline.
    pub gap: f32,
    /// Corners that turn the same way at the ends of a shorter edge become one.
    pub short_edge: f32,
    pub main_edge: f32,
    pub longest_edge: f32,
    pub longest_straight: f32,
    pub corners: f32,
    pub most_corners: f32,
    pub sweepers: f32,
    pub chicanes: usize,
}

#[cube]
impl CircuitTargets {
    /// Whether an outline with this perimeter is still to be folded.
    #[inline(always)]
    pub fn is_short(self, perimeter: f32) -> bool {
        perimeter < 0.93f32 * self.perimeter
    }

    /// For a centerline of `points` points.
    #[inline(always)]
    pub fn sample(values: Values, seed: u32, points: usize) -> CircuitTargets {
        let mut rng = Pcg::new(seed, 4409u32, 1u32);
        let half_width = values.real(RoadParams::HALF_WIDTH);
        let width = 2.0f32 * half_width;
        let least = least_radius(values.real(Bounds::MIN_RADIUS), half_width);
        let laps = lap_range(
            values.real(Bounds::MIN_LAP_LENGTH),
            values.real(Bounds::MAX_LAP_LENGTH),
            values.real(Shape::SCALE),
            least,
        )
        .times(1.0f32 / width);
        // The later stages change the length a little.
        let margin = min(0.005f32 * laps.x, 0.5f32 * (laps.y - laps.x));
        let lap = rng.between(laps.x + margin, laps.y - margin);

        // Where the lap has room, some circuits have no really slow corner.
        let tightest = max(least / width, lap / float(points));
        let ease = rng.uniform();
        let radius = tightest + ease * ease * min(0.0018f32 * lap, tightest);

        let bounded = values.is_set(Bounds::MAX_STRAIGHT);
        let longest_straight = select(bounded, values.real(Bounds::MAX_STRAIGHT) / width, lap);
        let edge_limit = max(0.9f32 * longest_straight + 1.5f32 * radius, lap / 20.0f32);
        let main_edge = min(lap * rng.between(0.13, 0.27), edge_limit * rng.between(0.85, 0.99));
        let main_edge = max(main_edge, 2.5f32 * radius);

        let fewest = corner_count(values.real(Bounds::MIN_CORNERS));
        let capped = values.is_set(Bounds::MAX_CORNERS);
        let most_corners = select(capped, corner_count(values.real(Bounds::MAX_CORNERS)), HUGE);
        let fitting = clamp(lap / (6.0f32 * radius), MIN_CORNERS as f32, 18.0).floor();
        let low = select(fewest > 0.0, fewest, (0.5f32 * min(fitting, most_corners)).ceil());
        let high = select(capped, most_corners, max(fitting, low + 3.0f32));
        // The count on the road can differ by one from the outline's.
        let inset = select(high - low >= 4.0, 1.0f32, 0.0f32);
        let drawn = rng.between(low + inset, high + 1.0f32 - inset);
        // Short straights need many corners between them.
        let corners = max(drawn, min(1.1f32 * lap / edge_limit, most_corners - inset)).floor();

        CircuitTargets {
            width,
            lap,
            shortest_lap: laps.x + margin,
            longest_lap: laps.y - margin,
            perimeter: min(1.09f32 * lap, 1.04f32 * laps.y),
            area: values.real(Circuit::COMPACTNESS) / (4.0f32 * PI),
            radius,
            gap: max(0.006f32 * lap, 1.4),
            short_edge: max(0.03f32 * lap, 3.5f32 * radius),
            main_edge,
            longest_edge: max(min(edge_limit, 1.1f32 * main_edge), 1.01f32 * main_edge),
            longest_straight,
            corners,
            most_corners,
            sweepers: values.real(Circuit::SWEEPERS),
            chicanes: values.whole(Circuit::CHICANES),
        }
    }
}
