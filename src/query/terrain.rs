//! The ground's height and the distance to the borders, for a run of points that lie close together.
//!
//! Off the road, the height is a weighted mean (Shepard, 1968) of the borders' heights nearby and of a
//! smooth landscape through samples of the centerline. A border's weight grows without bound towards
//! it, so the terrain meets the road with no step. It needs nothing but the stored track.

use super::cell::Cell;
use super::lap::{Lap, Polyline, nearest_fraction};
use crate::math::{Vec2, Vectors, mix, point_at};
use crate::team::prelude::*;
use crate::track::blocks::BLOCK;

/// How far from a border its height still counts, in half-widths.
const SHOULDER: f32 = 2.0;
/// The weight of the landscape. It equals a border's at about half of that distance.
const LANDSCAPE_WEIGHT: f32 = 5.0;
/// The landscape has a sample for so many points, up to so many.
const POINTS_TO_A_SAMPLE: usize = 8;
const MOST_SAMPLES: usize = 64;

/// Points within `radius` of `middle`.
#[derive(CubeType, Clone, Copy)]
pub struct NearbyPoints {
    pub points: Vectors,
    pub middle: Vec2,
    pub radius: f32,
}

/// What the edges so far say of each point.
#[derive(CubeType, Clone, Copy)]
struct Sums {
    /// The squared distance to the nearest border.
    least: Lanes,
    weight: Lanes,
    weighted_height: Lanes,
    /// 1 on the road, and otherwise 0.
    on_road: Lanes,
    road_height: Lanes,
}

#[cube]
impl Sums {
    #[inline(always)]
    fn add_landscape(&mut self, lap: Lap, points: Vectors) {
        let stride = lap
            .count
            .div_ceil(MOST_SAMPLES)
            .max((lap.count / 8).min(POINTS_TO_A_SAMPLE))
            .max(1usize);
        let per_step = lap.along.density / float(stride);
        let mut weight = Lanes::splat(0.0);
        let mut sum = Lanes::splat(0.0);
        for sample in 0..lap.count.div_ceil(stride) {
            let (place, height) =
                (lap.center.at(sample * stride), lap.heights().get(sample * stride));
            for lane in lanes() {
                let square = points.get(lane).minus(place).length_squared();
                let near = 1.0f32 / min(fma(square, per_step * per_step, 0.5), 1e12f32);
                weight.set(lane, fma(near, near, weight.get(lane)));
                sum.set(lane, fma(near * near, height, sum.get(lane)));
            }
        }
        for lane in lanes() {
            self.weight.set(lane, LANDSCAPE_WEIGHT);
            self.weighted_height.set(lane, LANDSCAPE_WEIGHT * (sum.get(lane) / weight.get(lane)));
        }
    }

    /// Takes in an edge of the left border, or else of the right.
    #[inline(always)]
    fn add_edge(&mut self, lap: Lap, points: Vectors, edge: usize, left: bool, shoulder: f32) {
        let (border, next) = (lap.border(left), lap.center.next(edge));
        let (from, along) = (border.at(edge), border.at(next).minus(border.at(edge)));
        let inverse = along.times(1.0f32 / max(along.length_squared(), TINY));
        if shoulder > 0.0 {
            let (first, second) = (lap.border_heights(edge), lap.border_heights(next));
            let (start, end) = (select(left, first.x, first.y), select(left, second.x, second.y));
            let (share, reach) = (along.length() / shoulder, shoulder * shoulder);
            for lane in lanes() {
                let away = points.get(lane).minus(from);
                let fraction = clamp(away.dot(inverse), 0.0, 1.0);
                let square = away.moved(along, -fraction).length_squared();
                let near = max(reach / fma(1e-9f32, reach, square) - 1.0f32, 0.0);
                let weight = share * near * near;
                self.least.set(lane, min(square, self.least.get(lane)));
                self.weight.set(lane, self.weight.get(lane) + weight);
                let sum = fma(weight, mix(start, end, fraction), self.weighted_height.get(lane));
                self.weighted_height.set(lane, sum);
            }
        } else {
            for lane in lanes() {
                let away = points.get(lane).minus(from);
                let square =
                    away.moved(along, -clamp(away.dot(inverse), 0.0, 1.0)).length_squared();
                self.least.set(lane, min(square, self.least.get(lane)));
            }
        }
    }

    #[inline(always)]
    fn add_cell(&mut self, cell: Cell, points: Vectors) {
        for lane in lanes() {
            let place = cell.place(points.get(lane));
            let holds = Cell::holds(place);
            self.on_road.set(lane, select(holds, 1.0f32, self.on_road.get(lane)));
            self.road_height
                .set(lane, select(holds, cell.height(place), self.road_height.get(lane)));
        }
    }
}

/// The squared distances from `point` to a run of edges. Past the last they are huge.
#[cube]
#[inline(always)]
fn squares_to(border: Polyline, first: usize, point: Vec2) -> Lanes {
    let mut squares = Lanes::splat(0.0);
    for lane in lanes() {
        let (from, to) = (border.at(first + lane), border.end_in_run(first + lane));
        let away = from.minus(point).moved(to.minus(from), nearest_fraction(from, to, point));
        let exists = ((first + lane) as u32) < border.count as u32;
        squares.set(lane, select(exists, away.length_squared(), HUGE));
    }
    squares
}

/// The block whose middle is nearest to `point`.
#[cube]
#[inline(always)]
fn nearest_block(lap: Lap, point: Vec2) -> usize {
    let mut least: f32 = HUGE.runtime();
    let mut nearest: usize = 0;
    for block in 0..lap.blocks.count {
        let square = point_at(lap.blocks.middles, block).minus(point).length_squared();
        nearest = select(square < least, block, nearest);
        least = min(square, least);
    }
    nearest
}

/// For each of the `nearby` points: as x the ground's height, and as y the distance to the nearest border,
/// positive on the road.
#[cube]
#[inline(always)]
pub fn sample_ground(lap: Lap, nearby: NearbyPoints) -> Vectors {
    let (points, middle, radius, blocks) =
        (nearby.points, nearby.middle, nearby.radius, lap.blocks);
    let mut sums = Sums {
        least: Lanes::splat(HUGE),
        weight: Lanes::splat(1.0),
        weighted_height: Lanes::splat(0.0),
        on_road: Lanes::splat(0.0),
        road_height: Lanes::splat(0.0),
    };
    let shoulder = select(lap.is_hilly(), SHOULDER * lap.half_width(), 0.0f32);
    if lap.is_hilly() {
        sums.add_landscape(lap, points);
    }
    let (start, width) = (nearest_block(lap, middle), fma(2.001f32, blocks.reach(), radius));
    // From the middle, no edge that matters is further than this.
    let mut limit: f32 = 1e14;
    for number in 0..blocks.count {
        let block = start + number - select(start + number < blocks.count, 0usize, blocks.count);
        let within = limit + blocks.radii.get(block);
        if point_at(blocks.middles, block).minus(middle).length_squared() <= within * within {
            for run in 0..runs((lap.count - block * BLOCK).min(BLOCK)) {
                let first = block * BLOCK + run * run_width();
                let (left, right) =
                    (squares_to(lap.left, first, middle), squares_to(lap.right, first, middle));
                let mut nearest: u32 = u32::MAX.runtime();
                for lane in lanes() {
                    nearest = nearest.min(min(left.get(lane), right.get(lane)).to_bits());
                }
                let needed = max(fma(1.0001f32, f32::from_bits(nearest).sqrt(), radius), shoulder);
                limit = min(needed + radius + 1e-4f32 * width, limit);
                let mut edges = left.below(limit * limit) | (right.below(limit * limit) << 16);
                while edges != 0 {
                    let bit = edges.trailing_zeros() as usize;
                    sums.add_edge(lap, points, first + bit % 16, bit < 16, shoulder);
                    edges &= edges - 1;
                }
                let mut cells = left.below(width * width) & right.below(width * width);
                while cells != 0 {
                    let cell = Cell::new(lap, first + cells.trailing_zeros() as usize);
                    if cell.is_beside(middle, radius) {
                        sums.add_cell(cell, points);
                    }
                    cells &= cells - 1;
                }
            }
        }
    }
    let mut found = Vectors::zeros();
    for lane in lanes() {
        let (on_road, distance) = (sums.on_road.get(lane) > 0.0, sums.least.get(lane).sqrt());
        let terrain = Vec2::new(sums.weighted_height.get(lane) / sums.weight.get(lane), -distance);
        found.set(lane, Vec2::new(sums.road_height.get(lane), distance).or_else(on_road, terrain));
    }
    found
}
