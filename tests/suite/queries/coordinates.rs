//! Road coordinates.

use super::oracle::point;
use super::*;
use crate::common::seeded;

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn on_the_road_they_invert_and_are_continuous(spots in prop::collection::vec((0.0..1.0, -0.98..0.98), 48)) {
        let spots = Vec::from_iter(spots.into_iter().map(|(along, aside)| Spot { along, aside, turned: 0.0 }));
        for batch in batches() {
            let poses = batch.poses(&spots);
            let coordinates = batch.resident.to_road_coordinates(&poses).unwrap();
            let back: Vec<[f32; 3]> = batch.resident.from_road_coordinates(&coordinates).unwrap().read().unwrap().to_vec();
            let coordinates: Vec<[f32; 2]> = coordinates.read().unwrap().to_vec();
            for (row, pose, road) in batch.each(&poses) {
                assert_near(point(back[row]).distance(point(pose)), 0.0, 3.0 * road.tolerance, (row, pose));
                let [along, aside] = coordinates[row].map(f64::from);
                let place = road.place(along);
                let wanted = place.on(&road.center) + road.tangent(place).normalize().turn_90() * aside;
                assert_near(wanted.distance(point(pose)), 0.0, 10.0 * road.tolerance, (row, pose));
            }
        }
    }
}

#[test]
fn gain_neither_jumps_inside_a_corner_nor_stalls_outside_one() {
    use hairpin::query::{Course, CourseConfig, Output};

    const STEPS: usize = 400;
    for device in devices() {
        let mut pipeline = Pipeline::new(&Config::preset("f1tenth").unwrap(), 1, &device).unwrap();
        pipeline.generate(&Seeds::run(0, 1)).unwrap();
        let batch = Batch::of(&pipeline);
        let (track, road) = (batch.tracks.get(0).unwrap(), &batch.oracles[0]);
        let bends = track.curvature().iter().map(|bend| bend.abs()).zip(track.arc_length());
        let (_, &apex) = bends.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        // Agents a step of 5 mm apart, on each side, all move on by one step.
        let poses = |start: usize| {
            let along = |step: usize| (f64::from(apex) - 1.0 + 0.005 * step as f64) / road.length;
            let side = |aside| {
                (start..start + STEPS).map(move |step| Spot {
                    along: along(step),
                    aside,
                    turned: 0.0,
                })
            };
            batch.poses(&Vec::from_iter(side(0.7).chain(side(-0.7))))
        };
        let mut course =
            Course::new(pipeline, &CourseConfig { agents: 2 * STEPS, ..Default::default() })
                .unwrap();
        course.step(&poses(0)).unwrap();
        for gain in course.step(&poses(1)).unwrap().read::<f32>(Output::Gain).unwrap() {
            assert_near(gain, 0.005, 0.001, &device);
        }
    }
}
