//! Localization and the road ahead.

use hairpin::query::{Answers, Output::*, Questions};

use super::oracle::{distance, frame, offset, point};
use super::*;
use crate::common::seeded;

fn check(batch: &Batch, poses: &[[f32; 3]], answers: &Answers) {
    let [arcs, offsets, errors, lefts, rights] =
        [ArcLength, Offset, HeadingError, LeftDistance, RightDistance]
            .map(|output| answers.read::<f32>(output).unwrap());
    for (row, pose, road) in batch.each(poses) {
        let (position, what) = (point(pose), (&batch.resident, row, pose));
        let wanted = offset(&road.center, position);
        let tolerance = road.tolerance + 1e-5 * wanted.abs();
        assert_near(offsets[row], wanted, tolerance, what);
        assert_near(lefts[row], -offset(&road.left, position), tolerance, what);
        assert_near(rights[row], offset(&road.right, position), tolerance, what);
        // Several places may be nearest, so the one that was given is checked.
        let length = batch.tracks.get(row / (poses.len() / batch.tracks.len())).unwrap().length();
        assert!((0.0..length).contains(&arcs[row]), "{what:?}");
        let place = road.place(arcs[row].into());
        assert_near(place.on(&road.center).distance(position), wanted.abs(), tolerance, what);
        let heading = road.tangent(place).atan2() + f64::from(errors[row]);
        let apart = Vec2::from_angle(heading) - Vec2::from_angle(pose[2].into());
        assert!(apart.length() < 1e-3 && errors[row].abs() <= PI as f32, "{what:?}");
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn localization_is_exact_with_any_hint(
        spots in spots(48),
        hints in prop::collection::vec(prop_oneof![-50f32..300.0, prop::num::f32::ANY], 4 * 48),
    ) {
        for batch in batches() {
            let (tracks, poses) = (&batch.resident, batch.poses(&spots));
            let cold = tracks.localize(&poses).unwrap();
            check(batch, &poses, &cold);
            for hints in [cold.get(ArcLength).unwrap(), tracks.upload(&hints).unwrap()] {
                let hinted = tracks.ask(&poses, &Questions::default(), Some(&hints)).unwrap();
                check(batch, &poses, &hinted);
            }
        }
    }

    #[test]
    fn the_road_ahead_is_in_the_agents_frame(
        spots in spots(12),
        distances in prop::collection::vec(-40f32..300.0, 1..40),
    ) {
        for batch in batches() {
            let poses = batch.poses(&spots);
            let questions = Questions { look_ahead: Some(distances.clone()), ..Default::default() };
            let answers = batch.resident.ask(&poses, &questions, None).unwrap();
            let [arcs, bends] = [ArcLength, AheadCurvature].map(|o| answers.read::<f32>(o).unwrap());
            let [points, widths] =
                [AheadPoints, AheadWidths].map(|output| answers.read::<[f32; 2]>(output).unwrap());
            for (row, pose, road) in batch.each(&poses) {
                let track = batch.tracks.get(row / spots.len()).unwrap();
                for (index, &ahead) in (row * distances.len()..).zip(&distances) {
                    let place = road.place(f64::from(arcs[row]) + f64::from(ahead));
                    let (what, tolerance) = ((row, ahead), road.tolerance + 2e-4);
                    let got = frame(pose) * point(points[index]);
                    assert_near(got.distance(place.on(&road.center)), 0.0, tolerance, what);
                    for (got, border) in widths[index].into_iter().zip([&road.left, &road.right]) {
                        let width = |at: usize| border[at].p0.distance(road.center[at].p0);
                        assert_near(got, place.between(width, track.count()), tolerance, what);
                    }
                    let bend = place.between(|at| track.curvature()[at].into(), track.count());
                    assert_near(bends[index], bend, 1e-3 / road.half_width, what);
                }
            }
        }
    }
}

#[test]
fn points_on_the_start_line_are_at_the_start() {
    let spots = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|aside| Spot { along: 0.0, aside, turned: 0.0 });
    for batch in batches() {
        let poses = batch.poses(&spots);
        let answers = batch.resident.localize(&poses).unwrap();
        check(batch, &poses, &answers);
        let arcs = answers.read::<f32>(ArcLength).unwrap();
        assert!(arcs.iter().skip(2).step_by(5).all(|&arc| arc == 0.0), "{arcs:?}");
    }
    for batch in IMPORTED.iter() {
        let answers = batch.resident.localize(&[[0.0, 0.5], [0.0, -0.25]].repeat(4)).unwrap();
        let of_stadium = |output| answers.read::<f32>(output).unwrap()[..2].to_vec();
        assert_eq!(of_stadium(ArcLength), [0.0, 0.0]);
        assert_eq!(of_stadium(Offset), [0.5, -0.25]);
        assert_eq!(of_stadium(LeftDistance), [0.5, 1.25]);
        assert_eq!(of_stadium(RightDistance), [1.5, 0.75]);
        assert!(answers.get(HeadingError).is_err());
    }
}

#[test]
fn a_query_just_after_regenerate_sees_the_new_track() {
    for device in devices() {
        let mut pipeline = generated(4, &device);
        let points: Vec<_> = pipeline.tracks().unwrap().iter().map(|t| t.center()[9]).collect();
        let before = pipeline.resident().localize(&points).unwrap();
        pipeline.regenerate(&[2]).unwrap();
        let after = pipeline.resident().localize(&points).unwrap();
        let [before, after] = [before, after].map(|answers| answers.read::<f32>(Offset).unwrap());
        assert!(before.iter().all(|offset| offset.abs() < 1e-6) && after[2].abs() > 1e-3);
        for (slot, road) in Batch::of(&pipeline).oracles.iter().enumerate() {
            let wanted = distance(&road.center, point(points[slot]));
            assert_near(after[slot].abs(), wanted, road.tolerance, slot);
        }
    }
}

/// Runs of edges and of blocks read past a lap's end, which debug assertions hold within the buffer.
#[test]
fn a_lap_that_fills_its_buffer_is_searched_to_its_end() {
    let spots = [0.0, 0.5, 0.97, 0.999].map(|along| Spot { along, aside: 0.4, turned: 0.0 });
    for points in (8..300).step_by(11) {
        let pipeline = Pipeline::from_roads(&Config::default(), &[flower(points)], &Device::cpu());
        let batch = Batch::of(&pipeline.unwrap());
        let poses = batch.poses(&spots);
        check(&batch, &poses, &batch.resident.localize(&poses).unwrap());
    }
}
