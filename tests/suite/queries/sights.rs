//! Cones, images and obstacles.

use hairpin::query::{Body, Camera, Cones, Discs, Obstacles, Output::*, Questions};
use kurbo::Point;

use super::oracle::{distance, frame, offset, point};
use super::rivals::{outline, pack};
use super::*;
use crate::common::seeded;

const BODY: Body = Body { length: 0.9, width: 0.4 };
const GRASS: [u8; 4] = [0xe3, 0xee, 0xda, 255];
const ROAD: [u8; 4] = [0x36, 0x3b, 0x45, 255];
const OWN: [u8; 4] = [0xff, 0xc4, 0x1f, 255];
const RIVAL: [u8; 4] = [0x1f, 0x5f, 0xc4, 255];
const DISC: [u8; 4] = [0xdc, 0x35, 0x30, 255];

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_nearest_cones_in_view_are_listed_in_order(
        spots in spots(8),
        nearest in 1..20usize,
        spacing in 0.2f32..2.0,
        max_range in 0.5f32..20.0,
        field_of_view in prop_oneof![0.5f32..6.0, Just(std::f32::consts::TAU)],
    ) {
        for batch in batches() {
            let (poses, cones) = (batch.poses(&spots), Some(Cones { spacing, nearest, max_range, field_of_view }));
            let answers = batch.resident.ask(&poses, &Questions { cones, ..Questions::NONE }, None).unwrap();
            let (points, colours) = (answers.read::<f32>(ConePoints).unwrap(), answers.read::<i32>(ConeColours).unwrap());
            let standing = batch.resident.border_poses(2048, Some(spacing)).unwrap();
            let (all, counts) = (standing.read::<f32>(Poses).unwrap(), standing.read::<u32>(Count).unwrap());
            for (row, pose, road) in batch.each(&poses) {
                let border = |side: usize| {
                    let border = 2 * (row / 8) + side;
                    let cones = all[3 * 2048 * border..].chunks(3).take(counts[border] as usize);
                    cones.map(move |cone| (frame(pose).inverse() * point(cone), [1, -1][side]))
                };
                let mut seen: Vec<_> = border(0).chain(border(1)).collect();
                seen.retain(|(at, _)| {
                    at.to_vec2().length() <= max_range.into() && at.to_vec2().atan2().abs() <= (0.5 * field_of_view).into()
                });
                seen.sort_by_key(|(at, _)| at.to_vec2().length().to_bits());
                for place in 0..nearest {
                    let (got, colour) = (point(&points[2 * (row * nearest + place)..]), colours[row * nearest + place]);
                    let Some((wanted, _)) = seen.get(place) else {
                        assert_eq!((got, colour), (Point::ZERO, 0));
                        continue;
                    };
                    // Two cones may be as near as each other.
                    assert_near(got.to_vec2().length(), wanted.to_vec2().length(), 4.0 * road.tolerance, (row, place));
                    assert!(seen.iter().any(|cone| cone.0.distance(got) < 4.0 * road.tolerance && cone.1 == colour));
                }
            }
        }
    }

    #[test]
    fn each_pixel_shows_what_is_under_its_middle(
        spots in pack(),
        discs in pack(),
        (width, height) in (1..24usize, 1..16usize),
        view in prop_oneof![1f32..8.0, Just(80.0)],
        ahead in -0.5f32..0.5,
    ) {
        for batch in IMPORTED.iter() {
            let (poses, discs) = (batch.poses(&spots), batch.poses(&discs));
            let questions = Questions {
                body: Some(BODY),
                discs: Some(Discs { centers: batch.resident.upload(&discs).unwrap(), radius: Some(0.3) }),
                camera: Some(Camera { width, height, view: Some(view), ahead }),
                ..Questions::NONE
            };
            let image = batch.resident.ask(&poses, &questions, None).unwrap().get(Image).unwrap();
            assert_eq!(image.shape(), [4, 6, height, width, 4]);
            let (pixels, size) = (image.read::<[u8; 4]>().unwrap(), f64::from(view) / width as f64);
            for (row, pose, road) in batch.each(&poses) {
                let track = row - row % 6..row - row % 6 + 6;
                let start_line = [kurbo::Line::new(road.left[0].p0, road.right[0].p0)];
                for (index, pixel) in pixels.iter().copied().skip(row * width * height).take(width * height).enumerate() {
                    let up = (0.5 + f64::from(ahead)) * height as f64 - (index / width) as f64 - 0.5;
                    let at = frame(pose) * Point::new(size * up, size * (0.5 * (width - 1) as f64 - (index % width) as f64));
                    let inside = |pose: &[f32; 3]| offset(&outline(BODY, *pose), at);
                    let layers = [
                        (inside(&pose), OWN),
                        (poses[track.clone()].iter().map(inside).fold(f64::MIN, f64::max), RIVAL),
                        (discs[track.clone()].iter().map(|disc| 0.3 - point(disc).distance(at)).fold(f64::MIN, f64::max), DISC),
                        (road.room(at), ROAD),
                        (1.0, GRASS),
                    ];
                    let is_plain = layers.iter().all(|layer| layer.0.abs() > 1e-3);
                    if is_plain && distance(&start_line, at) > 0.1 * road.half_width {
                        assert_eq!(pixel, layers.iter().find(|layer| layer.0 > 0.0).unwrap().1, "{row} {index}");
                    }
                }
            }
        }
    }

    #[test]
    fn obstacles_stand_on_the_road_and_leave_a_way_past(seed: u32, count in 1..40usize, gap in 0.02f32..0.15) {
        for batch in batches() {
            let obstacles = Obstacles { count, radius: [0.01, 0.6], gap, seed };
            let scatter = |obstacles| batch.resident.obstacles(obstacles).unwrap().read::<f32>().unwrap().to_vec();
            let rows = scatter(obstacles);
            assert_eq!(rows, scatter(obstacles));
            assert_ne!(rows, scatter(Obstacles { seed: seed ^ 1, ..obstacles }));
            let mut placed = 0;
            for (rows, road) in rows.chunks(3 * count).zip(&batch.oracles) {
                let discs: Vec<_> = rows.chunks(3).filter(|disc| disc[2] >= 0.0).map(|disc| (point(disc), f64::from(disc[2]))).collect();
                for (number, &(at, radius)) in discs.iter().enumerate() {
                    let way = distance(&road.left, at).max(distance(&road.right, at)) - radius;
                    assert!(road.room(at) > 0.0 && radius <= 0.6001 && way >= gap.into());
                    assert!(discs[..number].iter().all(|other| other.0.distance(at) - other.1 - radius >= gap.into()));
                }
                placed += discs.len();
            }
            assert!(placed >= count, "{placed} of {count} on each of four");
        }
    }
}
