//! Agents that touch and see each other, and their order in a race.

use hairpin::query::{Body, Course, CourseConfig, Discs, Lidar, Output::*, Questions};
use kurbo::{Line, Point};

use super::oracle::{distance, frame, point};
use super::*;
use crate::common::{meet, seeded};

const AGENTS: usize = 6;
const BODY: Body = Body { length: 0.9, width: 0.4 };

pub fn outline(body: Body, pose: [f32; 3]) -> Vec<Line> {
    let corner = |index: usize| {
        let [along, across] = [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]][index % 4];
        frame(pose) * Point::new(along * f64::from(body.length), across * f64::from(body.width))
    };
    (0..4).map(|index| Line::new(corner(index), corner(index + 1))).collect()
}

/// The gap between two outlines of one size, or `None` if they overlap.
fn gap(a: &[Line], b: &[Line]) -> Option<f64> {
    let corners = |of: &[Line], to| of.iter().map(|edge| distance(to, edge.p0)).reduce(f64::min);
    let overlap = a.iter().any(|&a| b.iter().any(|&b| meet(a, b)));
    (!overlap).then(|| corners(a, b).unwrap().min(corners(b, a).unwrap()))
}

/// Close together, so that some overlap.
pub fn pack() -> impl Strategy<Value = Vec<Spot>> {
    let spot = (0.3..0.36, -1.0..1.0, -PI..PI);
    prop::collection::vec(
        spot.prop_map(|(along, aside, turned)| Spot { along, aside, turned }),
        AGENTS,
    )
}

fn others(poses: &[[f32; 3]], row: usize) -> impl Iterator<Item = (usize, [f32; 3])> {
    let track = poses.iter().copied().skip(row - row % AGENTS).take(AGENTS).enumerate();
    track.filter(move |&(number, pose)| number != row % AGENTS && pose[0].is_finite())
}

/// How far a ray goes before there is no `room`, by sphere tracing.
fn range_to(origin: Point, angle: f64, most: f64, room: impl Fn(Point) -> f64) -> f64 {
    let mut range = 0.0;
    while range < most {
        match room(origin + Vec2::from_angle(angle) * range) {
            ..1e-7 => return range,
            room => range += room,
        }
    }
    most
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn contacts_and_the_nearest_rivals_are_exact(spots in pack(), listed in 0..8usize) {
        for batch in IMPORTED.iter() {
            let mut poses = batch.poses(&spots);
            poses[2] = [f32::NAN; 3];
            let questions = Questions { body: Some(BODY), rivals: Some(listed), ..Questions::NONE };
            let answers = batch.resident.ask(&poses, &questions, None).unwrap();
            let [clearances, normals, seen, borders] =
                [RivalClearance, RivalNormal, RivalPoses, Clearance].map(|it| answers.read::<f32>(it).unwrap());
            let [nearest, indices] = [RivalIndex, RivalIndices].map(|it| answers.read::<i32>(it).unwrap());
            let collided = answers.read::<bool>(Collided).unwrap();
            for (row, pose, road) in batch.each(&poses).filter(|each| each.0 != 2) {
                let gap_to = |pose, other| gap(&outline(BODY, pose), &outline(BODY, other));
                let gaps: Option<Vec<_>> = others(&poses, row).map(|(_, other)| gap_to(pose, other)).collect();
                assert_eq!(clearances[row] < 0.0, gaps.is_none());
                assert_eq!(collided[row], gaps.is_none() || borders[row] < 0.0);
                if let Some(gaps) = gaps {
                    assert_near(clearances[row], gaps.into_iter().fold(f64::MAX, f64::min), road.tolerance, row);
                }
                let by = 0.01 - clearances[row].min(0.0);
                let moved = [pose[0] + by * normals[2 * row], pose[1] + by * normals[2 * row + 1], pose[2]];
                let other = poses[row - row % AGENTS + nearest[row] as usize];
                let wanted = f64::from(clearances[row].max(0.0)) + 0.01;
                assert_near(gap_to(moved, other).unwrap(), wanted, road.tolerance, "along the normal");

                let mut sorted: Vec<_> = others(&poses, row).collect();
                sorted.sort_by_key(|(_, other)| point(other).distance(point(pose)).to_bits());
                for place in 0..listed {
                    let (got, index) = (&seen[3 * (row * listed + place)..][..3], indices[row * listed + place]);
                    let Some(&(number, other)) = sorted.get(place) else {
                        assert_eq!((got, index), (&[0.0; 3][..], -1));
                        continue;
                    };
                    assert_eq!(index, number as i32);
                    assert_near((frame(pose) * point(got)).distance(point(other)), 0.0, road.tolerance, row);
                    assert_near((got[2] + pose[2] - other[2]).cos(), 1.0, 1e-5, row);
                }
            }
        }
    }

    #[test]
    fn rays_from_a_mounted_lidar_stop_at_rivals_and_discs(
        spots in pack(),
        discs in pack(),
        offset in [-0.5f32..0.5, -0.2f32..0.2],
        rays in 1..40usize,
    ) {
        for batch in IMPORTED.iter() {
            let (poses, discs, lidar) = (batch.poses(&spots), batch.poses(&discs), Lidar::fan(rays, 6.0, 5.0));
            let questions = Questions {
                body: Some(BODY),
                rivals: Some(0),
                discs: Some(Discs { centers: batch.resident.upload(&discs).unwrap(), radius: Some(0.1) }),
                lidar: Some(lidar.clone()),
                lidar_offset: offset,
                lidar_sees_discs: true,
                ..Questions::NONE
            };
            let ranges = batch.resident.ask(&poses, &questions, None).unwrap().read::<f32>(Ranges).unwrap();
            for (row, pose, road) in batch.each(&poses) {
                let room = |at: Point| {
                    let bodies = others(&poses, row).map(|(_, other)| -oracle::offset(&outline(BODY, other), at));
                    let discs = discs[row - row % AGENTS..][..AGENTS].iter();
                    bodies.chain(discs.map(|disc| point(disc).distance(at) - 0.1)).fold(f64::MAX, f64::min)
                };
                for (&got, &angle) in ranges[row * rays..].iter().zip(&lidar.angles) {
                    let (origin, angle) = (frame(pose) * point(offset), f64::from(pose[2]) + f64::from(angle));
                    let wanted = range_to(origin, angle, road.range(origin, angle, 5.0), room);
                    assert_near(got, wanted, 1e-3, (row, angle));
                }
            }
        }
    }
}

#[test]
fn four_cars_are_placed_in_their_true_order_and_timed() {
    for device in devices() {
        let pipeline = imported(&device);
        let batch = Batch::of(&pipeline);
        let config = CourseConfig { agents: 4, time_step: Some(0.5), ..Default::default() };
        let mut course = Course::new(pipeline, &config).unwrap();
        // In laps. The last on the grid is the fastest, and overtakes the others one by one.
        let (grid, strides) = ([0.0, -0.02, -0.04, -0.06], [0.0100, 0.01033, 0.01071, 0.01127]);
        let mut orders = std::collections::BTreeSet::new();
        for step in 0..220 {
            let along = [0, 1, 2, 3].map(|car| grid[car] + strides[car] * f64::from(step));
            let spots = along.map(|along| Spot { along, aside: 0.0, turned: 0.0 });
            let answers = course.step(&batch.poses(&spots)).unwrap();
            let order = along.map(|own| along.iter().filter(|&&other| other >= own).count() as u32);
            assert_eq!(answers.read::<u32>(RacePosition).unwrap(), order.repeat(4), "step {step}");
            orders.insert(order);
            let [distances, last, best] =
                [RaceDistance, LapTime, BestLapTime].map(|it| answers.read::<f32>(it).unwrap());
            for (row, laps) in answers.read::<u32>(Laps).unwrap().into_iter().enumerate() {
                let length = batch.oracles[row / 4].length;
                assert_near(distances[row], along[row % 4] * length, 1e-3 * length, (step, row));
                let time = if laps == 0 { 0.0 } else { 0.5 / strides[row % 4] };
                assert_near(last[row], time, 0.02, (step, row));
                assert_near(best[row], time, 0.02, (step, row));
            }
        }
        assert!(orders.len() > 3 && orders.contains(&[4, 3, 2, 1]), "{orders:?}");
    }
}
