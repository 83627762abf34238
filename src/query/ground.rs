//! The ground under one point: the road's surface, or the terrain beside it.

use super::answers::{AnswerRow, Output};
use super::cell::{CELL_TRIES, Cell};
use super::lap::Lap;
use super::pose::Pose;
use super::terrain::{NearbyPoints, sample_ground};
use crate::math::{Rotation, Vec2, Vec3, Vectors};
use crate::team::prelude::*;

/// The terrain's slope is measured over this share of a half-width.
const PROBE: f32 = 0.02;

/// The terrain's gradient and height at `point`.
#[cube]
#[multiversion(targets = "simd")]
fn probe_terrain(lap: Lap, point: Vec2) -> Vec3 {
    // Far from the origin, a shorter step would be lost to rounding.
    let step = max(PROBE * lap.half_width(), 1e-5f32 * (point.x.abs() + point.y.abs()) + 1e-12f32);
    let mut sum = Vec3::new(0.0, 0.0, 0.0);
    for run in 0..runs(5usize) {
        // The point itself, and then a step each way along x and along y.
        let mut ways = Vectors::zeros();
        let mut points = Vectors::zeros();
        for lane in lanes() {
            let probe = (run * run_width() + lane) as u32;
            let east = select(probe == 1, 1.0f32, select(probe == 2, -1.0f32, 0.0f32));
            let north = select(probe == 3, 1.0f32, select(probe == 4, -1.0f32, 0.0f32));
            ways.set(lane, Vec2::new(east, north));
            points.set(lane, point.moved(Vec2::new(east, north), step));
        }
        let found = sample_ground(lap, NearbyPoints { points, middle: point, radius: step });
        for lane in lanes() {
            let own = select(run * run_width() + lane == 0, 1.0f32, 0.0f32);
            sum = sum.moved(Vec3::above(ways.get(lane), own), found.get(lane).x);
        }
    }
    Vec3::above(sum.plan().times(0.5f32 / step), sum.z)
}

/// As x and y the ground's gradient at `point`, and as z its height. `near` is the centerline's nearest
/// edge.
#[cube]
#[inline(always)]
fn ground_at(lap: Lap, point: Vec2, near: usize) -> Vec3 {
    let mut ground = Vec3::new(0.0, 0.0, 0.0);
    if lap.is_hilly() {
        let mut edge = copy_of(near);
        let mut is_on_road = false;
        for _ in 0..CELL_TRIES {
            let cell = Cell::new(lap, edge);
            let (past, place) = (cell.past(point), cell.place(point));
            is_on_road = Cell::holds(place);
            if is_on_road {
                ground = Vec3::above(cell.gradient(place), cell.height(place));
            }
            if is_on_road | ((past.x >= 0.0) & (past.y <= 0.0)) {
                break;
            }
            edge = select(past.x < 0.0, lap.center.previous(edge), lap.center.next(edge));
        }
        if !is_on_road {
            ground = probe_terrain(lap, point);
        }
    }
    ground
}

#[cube]
#[inline(always)]
pub fn answer_ground(lap: Lap, pose: Pose, near: usize, answers: AnswerRow) {
    let ground = ground_at(lap, pose.position, near);
    answers.set(Output::GroundHeight, ground.z);
    let normal = Vec3::new(0.0f32 - ground.x, 0.0f32 - ground.y, 1.0).unit();
    normal.write(answers.row(Output::GroundNormal), 0usize);
    Vec3::above(pose.position, ground.z).write(answers.row(Output::Position), 0usize);
    if answers.wants(Output::Orientation) {
        Rotation::on_slope(pose.forward, ground.plan())
            .write(answers.row(Output::Orientation), 0usize);
    }
}
