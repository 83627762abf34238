//! Rays against the borders.
//!
//! A road is a ring of convex cells between cross-sections. A ray from inside one leaves it through
//! a border, or through a cross-section into the next cell, and never turns back. So it costs the
//! cells that it crosses, however long the lap is, and a run of rays shares one walk each way.
//! From anywhere else, a ray tests the edges of each block whose circle it meets.

use super::answers::{AnswerRow, Output};
use super::lap::Lap;
use super::pose::Pose;
use crate::math::{Vec2, Vectors, mix, point_at};
use crate::stages::Offsets;
use crate::team::prelude::*;
use crate::track::blocks::BLOCK;

/// Rays from an agent's position.
#[derive(Clone, Debug, PartialEq)]
pub struct Lidar {
    /// Each ray's angle from the heading, counter-clockwise.
    pub angles: Vec<f32>,
    /// What a ray reports if it meets no border sooner. At most 10¹².
    pub max_range: f32,
}

impl Lidar {
    /// `rays` rays from right to left, in the middles of equal parts of `field_of_view` radians.
    pub fn fan(rays: usize, field_of_view: f32, max_range: f32) -> Self {
        let angle = |ray| field_of_view * ((ray as f32 + 0.5) / rays as f32 - 0.5);
        Self { angles: (0..rays).map(angle).collect(), max_range }
    }
}

/// Cells to try on from the centerline's nearest edge, which is at most a few from the right one.
const CELL_TRIES: u32 = 8;

// What remains to do for a ray.
const FORWARD: f32 = 1.0;
const BACKWARD: f32 = -1.0;
const DONE: f32 = 0.0;
const LOST: f32 = 2.0;

#[cube]
#[inline(always)]
fn is_past_section(lap: Lap, index: usize, point: Vec2) -> bool {
    let right = lap.right.at(index);
    lap.left.at(index).minus(right).cross(point.minus(right)) <= 0.0
}

/// The cell near the edge `near` that has `point` strictly between its borders, or else `count`.
#[cube]
#[inline(always)]
pub fn find_cell(lap: Lap, point: Vec2, near: usize) -> usize {
    let mut cell = near;
    let mut found = false;
    for _ in 0..CELL_TRIES {
        if !is_past_section(lap, cell, point) {
            cell = lap.center.previous(cell);
        } else if is_past_section(lap, lap.center.next(cell), point) {
            cell = lap.center.next(cell);
        } else {
            found = (lap.left.edge(cell).cross(point.minus(lap.left.at(cell))) < 0.0)
                & (lap.right.edge(cell).cross(point.minus(lap.right.at(cell))) > 0.0);
            break;
        }
    }
    select(found & lap.is_untangled(), cell, lap.count)
}

/// How far along `ray` its line meets a segment whose ends are not on one side of it. The result
/// lies between the ends' own distances however nearly parallel the two are.
#[cube]
#[inline(always)]
fn crossing(ray: Vec2, from: Vec2, to: Vec2) -> f32 {
    let (first, second) = (ray.cross(from).abs(), ray.cross(to).abs());
    mix(ray.dot(from), ray.dot(to), first / max(first + second, TINY))
}

/// How far along `ray` it meets any segment, or `HUGE`.
#[cube]
#[inline(always)]
fn meeting(ray: Vec2, from: Vec2, to: Vec2) -> f32 {
    let (first, second) = (ray.cross(from), ray.cross(to));
    let straddles = (min(first, second) <= 0.0) & (max(first, second) >= 0.0);
    let (near, far) = (min(ray.dot(from), ray.dot(to)), max(ray.dot(from), ray.dot(to)));
    let in_line = (first == 0.0) & (second == 0.0);
    let range = select(in_line, min(max(near, 0.0), far), crossing(ray, from, to));
    select(straddles & (range >= 0.0), range, HUGE)
}

/// Negative if the first `range` of `ray` may meet the road in `block`.
#[cube]
#[inline(always)]
fn passing(lap: Lap, block: usize, origin: Vec2, ray: Vec2, range: f32) -> f32 {
    let middle = point_at(lap.blocks.middles, block).minus(origin);
    // Rounding grows with the distance.
    let radius = fma(middle.x.abs() + middle.y.abs(), 1e-6f32, lap.blocks.radii.get(block));
    middle.moved(ray, -clamp(ray.dot(middle), 0.0, range)).length_squared() - radius * radius
}

/// How far along `ray` it meets a border in `block`, or `HUGE`.
#[cube]
#[inline(always)]
fn meeting_block(lap: Lap, block: usize, origin: Vec2, ray: Vec2) -> f32 {
    let mut least = HUGE.to_bits().runtime();
    for place in 0..BLOCK {
        let edge = block * BLOCK + place;
        let left =
            meeting(ray, lap.left.at(edge).minus(origin), lap.left.end_in_run(edge).minus(origin));
        let right = meeting(
            ray,
            lap.right.at(edge).minus(origin),
            lap.right.end_in_run(edge).minus(origin),
        );
        // The least of their bits vectorizes.
        let range = min(left, right).abs().to_bits();
        least = least.min(select((edge as u32) < lap.count as u32, range, u32::MAX));
    }
    f32::from_bits(least)
}

/// The range of one ray from any origin, up to `most`.
#[cube]
#[inline(always)]
pub fn cast_ray(lap: Lap, origin: Vec2, ray: Vec2, most: f32) -> f32 {
    let mut range = most;
    for block in 0..lap.blocks.count {
        if passing(lap, block, origin, ray, range) < 0.0 {
            range = min(meeting_block(lap, block, origin, ray), range);
        }
    }
    range
}

/// A run of unit vectors from one origin.
#[derive(CubeType, Clone, Copy)]
struct Rays {
    origin: Vec2,
    directions: Vectors,
}

#[cube]
impl Rays {
    /// The ranges, up to `most`, from any origin. The search starts at the edge `near`.
    #[inline(always)]
    fn search_blocks(&self, lap: Lap, most: f32, near: usize) -> Lanes {
        let mut ranges = Lanes::splat(most);
        let mut block = near / BLOCK + 1;
        let mut remaining = lap.blocks.count;
        while remaining != 0 {
            // Each unit of a plane finds its next block, and then all test theirs together.
            let mut meeting: u32 = 0;
            while (meeting == 0) & (remaining != 0) {
                block = select(block == 0, lap.blocks.count, block) - 1;
                let mut gaps = Lanes::splat(0.0);
                for lane in lanes() {
                    let (ray, range) = (self.directions.get(lane), ranges.get(lane));
                    gaps.set(lane, passing(lap, block, self.origin, ray, range));
                }
                meeting = gaps.below(0.0);
                remaining -= 1;
            }
            let mut rays = Offsets::new(0usize, meeting);
            while rays.remain() {
                let lane = rays.take();
                let range = meeting_block(lap, block, self.origin, self.directions.get(lane));
                ranges.set(lane, min(range, ranges.get(lane)));
            }
        }
        ranges
    }

    /// The ranges from inside `cell`. A ray that rounding has put outside it gets a negative one.
    #[inline(always)]
    fn walk(&self, lap: Lap, cell: usize) -> Lanes {
        // The ends of the border's edge that each ray has met.
        let mut from = Vectors::zeros();
        let mut to = Vectors::zeros();
        let mut ways = Lanes::splat(DONE);
        let back_left = lap.left.at(cell).minus(self.origin);
        let back_right = lap.right.at(cell).minus(self.origin);
        let front_left = lap.left.end(cell).minus(self.origin);
        let front_right = lap.right.end(cell).minus(self.origin);
        // A ray leaves through the side whose first end, counter-clockwise, is on its right and
        // whose second is on its left. Touching a border's vertex is a hit.
        for lane in lanes() {
            let ray = self.directions.get(lane);
            let forward = (ray.cross(front_right) < 0.0) & (ray.cross(front_left) > 0.0);
            let backward = (ray.cross(back_left) < 0.0) & (ray.cross(back_right) > 0.0);
            let left = (ray.cross(front_left) <= 0.0) & (ray.cross(back_left) >= 0.0);
            let right = (ray.cross(back_right) <= 0.0) & (ray.cross(front_right) >= 0.0);
            from.set(lane, back_left.or_else(left, back_right));
            to.set(lane, front_left.or_else(left, front_right));
            let stays = select(left | right, DONE, LOST);
            ways.set(lane, select(forward, FORWARD, select(backward, BACKWARD, stays)));
        }
        #[unroll]
        for pass in 0..2u32 {
            let way = comptime!(if pass == 0 { FORWARD } else { BACKWARD });
            let mut walking: u32 = 0;
            for lane in lanes() {
                walking |= select(ways.get(lane) == way, 1u32, 0u32);
            }
            let mut section = select(pass == 0, lap.center.next(cell), cell);
            let mut steps: usize = 0;
            while (walking != 0) & (steps < lap.count) {
                let near_left = lap.left.at(section).minus(self.origin);
                let near_right = lap.right.at(section).minus(self.origin);
                section = select(pass == 0, lap.center.next(section), lap.center.previous(section));
                let far_left = lap.left.at(section).minus(self.origin);
                let far_right = lap.right.at(section).minus(self.origin);
                walking = 0;
                for lane in lanes() {
                    let (ray, mine) = (self.directions.get(lane), ways.get(lane) == way);
                    let left = ray.cross(far_left) * way <= 0.0;
                    let hit = mine & (left | (ray.cross(far_right) * way >= 0.0));
                    let near = near_left.or_else(left, near_right);
                    let far = far_left.or_else(left, far_right);
                    from.set(lane, near.or_else(hit, from.get(lane)));
                    to.set(lane, far.or_else(hit, to.get(lane)));
                    ways.set(lane, select(hit, DONE, ways.get(lane)));
                    walking |= select(mine & !hit, 1u32, 0u32);
                }
                steps += 1;
            }
        }
        let mut ranges = Lanes::splat(0.0);
        for lane in lanes() {
            let range = crossing(self.directions.get(lane), from.get(lane), to.get(lane));
            ranges.set(lane, select(ways.get(lane) == DONE, max(range, 0.0), -1.0f32));
        }
        ranges
    }
}

/// Where an agent's rays start.
#[derive(CubeType, Clone, Copy)]
pub struct Scan {
    pub pose: Pose,
    /// The centerline's nearest edge.
    pub near: usize,
    /// From [`find_cell`].
    pub cell: usize,
    pub max_range: f32,
}

/// Answers for each ray. `directions` has their cosines and then their sines, each padded to a
/// whole number of the CPU's runs.
#[cube]
#[multiversion(targets = "simd")]
pub fn cast_rays(lap: Lap, scan: Scan, directions: Words, answers: AnswerRow) {
    let (count, out) = (answers.len(Output::Ranges), answers.row(Output::Ranges));
    let sines = directions.skip(count.div_ceil(16) * 16);
    for run in each(runs(count)) {
        let start = run * run_width();
        let mut turned = Vectors::zeros();
        for lane in lanes() {
            let own = Vec2::new(directions.get(start + lane), sines.get(start + lane));
            turned.set(lane, scan.pose.turned(own));
        }
        let rays = Rays { origin: scan.pose.position, directions: turned };
        let mut ranges = Lanes::splat(0.0);
        let mut lost: u32 = 1;
        if scan.cell < lap.count {
            let walked = rays.walk(lap, scan.cell);
            lost = 0;
            for lane in lanes() {
                lost |= select(walked.get(lane) < 0.0, 1u32, 0u32);
                ranges.set(lane, min(walked.get(lane), scan.max_range));
            }
        }
        if lost != 0 {
            let found = rays.search_blocks(lap, scan.max_range, scan.near);
            for lane in lanes() {
                ranges.set(lane, found.get(lane));
            }
        }
        if start + run_width() <= count {
            out.set_run(start, ranges);
        } else {
            for lane in 0..count - start {
                out.set(start + lane, ranges.get(lane));
            }
        }
    }
}
