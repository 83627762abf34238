//! Boxes against borders and discs.

use hairpin::query::{Body, Discs, Output::*, Questions};
use kurbo::{Line, ParamCurve, Point, Rect};

use super::oracle::{distance, frame, point};
use super::*;
use crate::common::seeded;

fn corners(body: Body) -> [Point; 4] {
    let (x, y) = (0.5 * f64::from(body.length), 0.5 * f64::from(body.width));
    [(x, y), (-x, y), (-x, -y), (x, -y)].map(Point::from)
}

/// The distance from the box's outline, negative inside.
fn from_box(body: Body, point: Point) -> f64 {
    let corners = corners(body);
    let sides = [0, 1, 2, 3].map(|side| Line::new(corners[side], corners[(side + 1) % 4]));
    let inside = Rect::from_points(corners[0], corners[2]).contains(point);
    distance(&sides, point) * if inside { -1.0 } else { 1.0 }
}

/// The distance from a box is convex along an edge, so a ternary search finds its least.
fn least_along(body: Body, edge: Line) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let thirds = [(2.0 * low + high) / 3.0, (low + 2.0 * high) / 3.0];
        let [first, second] = thirds.map(|share| from_box(body, edge.eval(share)));
        if first < second { high = thirds[1] } else { low = thirds[0] }
    }
    from_box(body, edge.eval(low))
}

fn clearance(road: &Oracle, pose: [f32; 3], body: Body) -> f64 {
    let of_corners = corners(body).map(|corner| road.room(frame(pose) * corner));
    let least = of_corners.into_iter().fold(f64::MAX, f64::min);
    let edges = road.borders().map(|edge| frame(pose).inverse() * edge);
    let matters = |edge: &Line| from_box(body, edge.p0) - edge.length() < least;
    edges.filter(matters).map(|edge| least_along(body, edge)).fold(least, f64::min)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn clearance_is_exact(spots in spots(32), scale in -3f32..1.5, shape in prop_oneof![3 => 0.02f32..1.5, 1 => Just(0.0)]) {
        let body = Body { length: scale.exp(), width: shape * scale.exp() };
        for batch in batches() {
            let poses = batch.poses(&spots);
            let answers = batch.resident.collide(&poses, body).unwrap();
            let (gaps, hits) = (answers.read::<f32>(Clearance)?, answers.read::<bool>(Collided)?);
            let [points, normals] = [Nearest, Normal].map(|o| answers.read::<[f32; 2]>(o).unwrap());
            for (row, pose, road) in batch.each(&poses) {
                let (wanted, what) = (clearance(road, pose, body), (&batch.resident, row, pose));
                let tolerance = road.tolerance + 1e-5 * wanted.abs();
                assert_near(gaps[row], wanted, tolerance, what);
                assert_eq!(hits[row], gaps[row] < 0.0);
                let (nearest, normal) = (point(points[row]), point(normals[row]).to_vec2());
                assert_near(road.room(nearest), 0.0, tolerance, what);
                assert_near(normal.length(), 1.0, 1e-5, what);
                // The clearance along the normal leads to the outline, unless a border lies deeper
                // than half-way through the box.
                if wanted.abs() > 0.5 * f64::from(body.width.min(body.length)) + tolerance
                    || wanted > 0.0
                {
                    let reached = frame(pose).inverse() * (nearest + wanted * normal);
                    assert_near(from_box(body, reached), 0.0, 4.0 * tolerance, what);
                }
            }
        }
    }

    #[test]
    fn the_nearest_disc_is_found(
        poses in prop::collection::vec([-2f32..2.0, -2f32..2.0, -7f32..7.0], 4 * 16),
        discs in prop::collection::vec([-2f32..2.0, -2f32..2.0, -0.1f32..0.4], 4 * 41),
        radius in prop::option::of(0f32..0.3),
    ) {
        let body = Body { length: 0.9, width: 0.4 };
        for batch in IMPORTED.iter() {
            let asked = Some(Discs { centers: batch.resident.upload(&discs)?, radius });
            let questions = Questions { body: Some(body), discs: asked, ..Questions::NONE };
            let answers = batch.resident.ask(&poses, &questions, None)?;
            let [gaps, walls] = [DiscClearance, Clearance].map(|o| answers.read::<f32>(o).unwrap());
            let (picks, hits) = (answers.read::<i32>(DiscIndex)?, answers.read::<bool>(Collided)?);
            let [points, normals] =
                [DiscNearest, DiscNormal].map(|output| answers.read::<[f32; 2]>(output).unwrap());
            for (row, &pose) in poses.iter().enumerate() {
                let own = &discs[row / 16 * 41..][..41];
                let size = |disc: [f32; 3]| f64::from(radius.unwrap_or(disc[2]));
                let gap = |disc| from_box(body, frame(pose).inverse() * point(disc)) - size(disc);
                let present = own.iter().copied().filter(|&disc| size(disc) >= 0.0);
                let wanted = present.map(gap).fold(f64::MAX, f64::min);
                let (picked, nearest) = (own[picks[row] as usize], point(points[row]));
                assert_near(gaps[row], wanted, 1e-5, row);
                assert_near(gap(picked), wanted, 1e-5, row);
                assert_near(nearest.distance(point(picked)), size(picked), 1e-5, row);
                let reached = nearest + wanted * point(normals[row]).to_vec2();
                assert_near(from_box(body, frame(pose).inverse() * reached), 0.0, 1e-5, row);
                assert_eq!(hits[row], gaps[row].min(walls[row]) < 0.0);
            }
        }
    }
}

/// A GPU gives a team to each of a few agents, and one unit to each of many.
#[test]
fn many_agents_get_the_answers_that_few_do() {
    let questions =
        Questions { body: Some(Body { length: 0.5, width: 0.1 }), ..Default::default() };
    let spot = |number: i32| {
        let [along, aside, turned] =
            [0.618, 0.755, 0.57].map(|step| step * f64::from(number) % 1.0);
        Spot { along, aside: 6.0 * aside - 3.0, turned: TAU * turned }
    };
    let spots: Vec<_> = (0..256).map(spot).collect();
    for batch in batches() {
        let ask =
            |copies| batch.resident.ask(&batch.poses(&spots.repeat(copies)), &questions, None);
        let answers = [1, 16].map(|copies| ask(copies).unwrap());
        for output in [Offset, LeftDistance, RightDistance, Clearance] {
            let [few, many] = answers.each_ref().map(|each| each.read::<f32>(output).unwrap());
            for (row, got) in many.into_iter().enumerate() {
                let wanted = few[row / (16 * 256) * 256 + row % 256];
                assert_near(got, wanted.into(), 1e-4, (&batch.resident, output, row));
            }
        }
    }
}

#[test]
fn a_side_over_the_inner_border_collides_with_every_corner_on_the_road() {
    // The stadium's infield ends at (9, 2). The tip goes right through the thin boxes.
    let across = std::f32::consts::FRAC_PI_2;
    for (x, width, depth) in [(9.2, 0.6, 0.1), (8.85, 0.02, 0.01), (8.85, 0.0, 0.0)] {
        let (pose, body) = ([x, 2.0, across], Body { length: 2.4, width });
        for batch in IMPORTED.iter() {
            let on_road = |&corner: &Point| batch.oracles[0].room(frame(pose) * corner) > 0.1;
            assert!(corners(body).iter().all(on_road));
            let answers = batch.resident.collide(&[pose; 4], body).unwrap();
            assert_near(answers.read::<f32>(Clearance).unwrap()[0], -depth, 1e-5, pose);
            assert_eq!(answers.read::<bool>(Collided).unwrap()[0], depth > 0.0);
            let [nearest, normal] = [Nearest, Normal].map(|o| answers.read::<[f32; 2]>(o).unwrap());
            assert_near(nearest[0][0], f64::from(x).min(9.0), 1e-4, pose);
            assert_near(normal[0][0], 1.0, 1e-5, pose);
        }
    }
}

#[test]
fn of_equally_near_discs_the_first_is_named() {
    let mut rows = [[0.0, 3.0, 0.5]; 70];
    rows[..31].fill([4.0, 0.0, 0.5]);
    for batch in IMPORTED.iter() {
        let centers = batch.resident.upload(&rows.repeat(4)).unwrap();
        let body = Some(Body { length: 1.0, width: 1.0 });
        let discs = Some(Discs { centers, radius: None });
        let questions = Questions { body, discs, ..Questions::NONE };
        let answers = batch.resident.ask(&[[0.0; 3]; 4], &questions, None).unwrap();
        assert_eq!(answers.read::<i32>(DiscIndex).unwrap(), [31; 4]);
    }
}

#[test]
fn without_a_usable_disc_none_is_named() {
    for batch in IMPORTED.iter() {
        let rows = [[0.0, 0.0, -1.0], [f32::NAN, 0.0, 1.0]].repeat(4);
        let discs = Some(Discs { centers: batch.resident.upload(&rows).unwrap(), radius: None });
        let body = Some(Body { length: 0.5, width: 0.5 });
        let questions = Questions { body, discs, ..Questions::NONE };
        let answers = batch.resident.ask(&[[0.0; 3]; 4], &questions, None).unwrap();
        assert_eq!(answers.read::<i32>(DiscIndex).unwrap(), [-1; 4]);
        assert!(!answers.read::<bool>(Collided).unwrap()[0]);
    }
}
