//! The ground on and off the road, its grids, and what stands on it.

use hairpin::Track;
use hairpin::query::{
    Course, CourseConfig, GridConfig, Grids, Output, Questions, Respawn, WallConfig, Walls,
};
use kurbo::Point;

use super::oracle::{Place, distance, point};
use super::*;
use crate::common::{filled, hilly_grand_prix, seeded};

const HILLS: &str = "height_range = 0.2\nmax_grade = 0.2\nmin_vertical_radius = 1\nmax_bank = 0.2";

static HILLY: LazyLock<Vec<Batch>> = LazyLock::new(|| {
    let wave = |road: &Road, turns: f64, size: f64| {
        let count = road.center.len();
        Vec::from_iter(
            (0..count).map(|index| size * (turns * TAU * index as f64 / count as f64).sin()),
        )
    };
    let roads = [stadium(), flower(400)].map(|road| Road {
        height: wave(&road, 2.0, 1.0),
        bank: wave(&road, 3.0, 0.2),
        ..road
    });
    let of = |device: &Device| {
        let imported = Pipeline::from_roads(&Config::default(), &roads, device).unwrap();
        [Batch::of(&filled(&config(HILLS), 2, device).0), Batch::of(&imported)]
    };
    devices().iter().flat_map(of).collect()
});

/// The point of the road's surface at `place`, so far across from the right border.
fn surface(track: Track, road: &Oracle, place: Place, across: f64) -> (Point, f64) {
    let Road { height, bank, left_width, right_width, .. } = track.to_road();
    let z = |index: usize| {
        let offset = across * left_width[index] - (1.0 - across) * right_width[index];
        height[index] + offset * bank[index].tan()
    };
    (place.on(&road.right).lerp(place.on(&road.left), across), place.between(z, track.count()))
}

/// The vector that the quaternion turns a unit `axis` into.
fn turned([x, y, z, w]: [f32; 4], axis: usize) -> [f64; 3] {
    let columns = [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)],
        [2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)],
        [2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)],
    ];
    columns[axis].map(f64::from)
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn on_the_road_it_is_the_ruled_surface(
        spots in prop::collection::vec((0.0..1.0, 0.1..0.9, 0.0..=1.0, -PI..PI), 24),
    ) {
        for batch in HILLY.iter() {
            let (mut poses, mut wanted) = (Vec::new(), Vec::new());
            for (track, road) in batch.tracks.iter().zip(&batch.oracles) {
                for &(along, share, across, heading) in &spots {
                    let edge = (along * track.count() as f64) as usize;
                    let at = |ahead, aside| surface(track, road, Place { edge, share: share + ahead }, across + aside);
                    let (place, height) = at(0.0, 0.0);
                    poses.push([place.x, place.y, heading].map(|number| number as f32));
                    let steps = [at(1e-4, 0.0), at(0.0, 1e-4)].map(|(to, z)| (to - place, z - height));
                    wanted.push((height, steps, road.tolerance));
                }
            }
            let answers = batch.resident.ground(&poses).unwrap();
            let positions: Vec<[f32; 3]> = answers.read(Output::Position).unwrap();
            let normals: Vec<[f32; 3]> = answers.read(Output::GroundNormal).unwrap();
            let orientations: Vec<[f32; 4]> = answers.read(Output::Orientation).unwrap();
            for (row, (height, steps, tolerance)) in wanted.into_iter().enumerate() {
                let normal = normals[row].map(f64::from);
                assert_near(positions[row][2], height, tolerance, poses[row]);
                for (run, rise) in steps {
                    let tilt = (run.x * normal[0] + run.y * normal[1] + rise * normal[2]) / run.length();
                    assert_near(tilt, 0.0, 1e-3, poses[row]);
                }
                let (forward, up) = (turned(orientations[row], 0), turned(orientations[row], 2));
                (0..3).for_each(|axis| assert_near(up[axis], normal[axis], 1e-5, poses[row]));
                let heading = Vec2::new(forward[0], forward[1]).normalize();
                assert_near(heading.dot(Vec2::from_angle(poses[row][2].into())), 1.0, 1e-6, poses[row]);
            }
        }
    }
}

#[test]
fn the_terrain_has_no_step_and_its_normals_are_its_own() {
    const STEPS: usize = 3000;
    for batch in HILLY.iter().take(2) {
        for chord in 0..12 {
            // Through the road at two places, and far out on both sides.
            let cut = |road: &Oracle| {
                let [from, to] = [0.0, 0.37].map(|ahead| {
                    road.place((f64::from(chord) / 12.0 + ahead) * road.length).on(&road.center)
                });
                (0..STEPS).map(move |step| from.lerp(to, 3.0 * step as f64 / STEPS as f64 - 1.0))
            };
            let places = Vec::from_iter(batch.oracles.iter().flat_map(cut));
            let points = Vec::from_iter(places.iter().map(|at| [at.x as f32, at.y as f32]));
            let answers = batch.resident.ground(&points).unwrap();
            let heights: Vec<f32> = answers.read(Output::GroundHeight).unwrap();
            let normals: Vec<[f32; 3]> = answers.read(Output::GroundNormal).unwrap();
            let mut steepest = vec![(0.0, 1); batch.oracles.len()];
            for row in (0..places.len()).filter(|row| (1..STEPS - 1).contains(&(row % STEPS))) {
                let (run, road) = (places[row + 1] - places[row - 1], &batch.oracles[row / STEPS]);
                let slope = f64::from(heights[row + 1] - heights[row - 1]) / run.length();
                steepest[row / STEPS] =
                    std::cmp::max_by((slope.abs(), row), steepest[row / STEPS], |a, b| {
                        a.0.total_cmp(&b.0)
                    });
                if row % 16 == 0 && road.room(places[row]) < -0.5 * road.half_width {
                    let own = -point(normals[row]).to_vec2().dot(run.normalize())
                        / f64::from(normals[row][2]);
                    assert_near(own, slope, 0.02, places[row]);
                }
            }
            // A step would be no less in a part of the way, as a slope is.
            let closer = |&(_, row): &(f64, usize)| {
                let (from, to) = (places[row - 1], places[row + 1]);
                (0..=20)
                    .map(move |part| from.lerp(to, f64::from(part) / 20.0))
                    .map(|at| [at.x as f32, at.y as f32])
            };
            let points = Vec::from_iter(steepest.iter().flat_map(closer));
            let heights: Vec<f32> =
                batch.resident.ground(&points).unwrap().read(Output::GroundHeight).unwrap();
            for parts in heights.chunks(21) {
                let whole = (parts[20] - parts[0]).abs();
                assert!(
                    parts.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.2 * whole),
                    "{parts:?}"
                );
            }
        }
    }
}

/// Every node of every track's grid, in order.
fn nodes(grids: &Grids, GridConfig { rows, columns, .. }: GridConfig) -> Vec<[f32; 2]> {
    let corners: Vec<[f32; 2]> = grids.answers().read(Output::Corner).unwrap();
    let of_track = |([x, y], cell): ([f32; 2], f32)| {
        (0..rows * columns).map(move |node| {
            [x + cell * (node % columns) as f32, y + cell * (node / columns) as f32]
        })
    };
    corners
        .into_iter()
        .zip(grids.answers().read(Output::CellSize).unwrap())
        .flat_map(of_track)
        .collect()
}

#[test]
fn grids_agree_with_brute_force_and_with_single_points() {
    let config = GridConfig { rows: 19, columns: 26, cell_size: None };
    let flat = IMPORTED.iter();
    for batch in HILLY.iter().chain(flat) {
        let grids = Grids::new(&batch.resident, config).unwrap();
        assert_eq!(
            grids.answers().get(Output::Heightfield).unwrap().shape(),
            [batch.tracks.len(), 19, 26]
        );
        let nodes = nodes(&grids, config);
        let [heights, distances] = [Output::Heightfield, Output::SignedDistance]
            .map(|grid| grids.answers().read::<f32>(grid).unwrap());
        let single: Vec<f32> =
            batch.resident.ground(&nodes).unwrap().read(Output::GroundHeight).unwrap();
        for (node, &at) in nodes.iter().enumerate() {
            let road = &batch.oracles[node / (19 * 26)];
            assert_near(
                distances[node],
                road.room(point(at)),
                road.tolerance + 5e-4 * road.half_width,
                at,
            );
            assert_near(heights[node], single[node].into(), road.tolerance, at);
            assert!(distances[node] < 0.0 || (26..18 * 26).contains(&(node % (19 * 26))));
        }
    }
}

#[test]
fn at_eight_cells_across_the_heightfield_is_within_a_hundredth_of_the_width() {
    let hilly = |preset, range: f64| {
        let mut config = Config::preset(preset).unwrap();
        config.update_from_toml(&format!("height_range = {range}\nmax_bank = 0.15")).unwrap();
        config
    };
    // Default tracks can have stretches under two cells apart, whose borders no grid tells apart.
    let (whole, inner) = ([0.0, 0.03, 0.5, 0.97, 1.0], [0.18, 0.3, 0.5, 0.7, 0.82]);
    for (config, count, side, shares) in [
        (hilly_grand_prix(), 3, 1800, whole),
        (hilly("kart", 10.0), 4, 800, whole),
        (hilly("formula-student", 3.0), 4, 600, whole),
        (hilly("f1tenth", 2.0), 4, 500, whole),
        (config("height_range = 0.1\nmax_bank = 0.15"), 32, 128, inner),
    ] {
        let batch = Batch::of(&filled(&config, count, &Device::cpu()).0);
        let width = 2.0 * config.road.min_half_width.unwrap_or(config.road.half_width.low());
        let grids = Grids::new(
            &batch.resident,
            GridConfig { cell_size: Some(width as f32 / 8.0), ..GridConfig::square(side) },
        )
        .unwrap();
        let heights: Vec<f32> = grids.answers().read(Output::Heightfield).unwrap();
        let corners: Vec<[f32; 2]> = grids.answers().read(Output::Corner).unwrap();
        let mut worst = 0f64;
        for (track, road) in batch.tracks.iter().zip(&batch.oracles) {
            for (edge, across) in (0..track.count()).flat_map(|edge| shares.map(|it| (edge, it))) {
                let (place, wanted) = surface(track, road, Place { edge, share: 0.3 }, across);
                let cells = (place - point(corners[track.index()])) / (width / 8.0);
                let (whole, part) = (cells.floor(), cells - cells.floor());
                let node = |right: usize, up: usize| {
                    f64::from(
                        heights[(track.index() * side + whole.y as usize + up) * side
                            + whole.x as usize
                            + right],
                    )
                };
                let [low, high] =
                    [0, 1].map(|up| node(0, up) * (1.0 - part.x) + node(1, up) * part.x);
                worst = worst.max((low * (1.0 - part.y) + high * part.y - wanted).abs() / width);
            }
        }
        println!("the heightfield is off by {worst:.4} of the width");
        assert!(worst < 0.01, "{worst}");
    }
}

#[test]
fn grids_and_walls_follow_resets() {
    for device in devices() {
        let (mut pipeline, _) = filled(&config(HILLS), 3, &device);
        let new = |tracks: &DeviceTracks| {
            (
                Grids::new(tracks, GridConfig::square(18)).unwrap(),
                Walls::new(tracks, WallConfig::new(20)).unwrap(),
            )
        };
        let numbers = |(grids, walls): &(Grids, Walls)| {
            [
                grids.answers().read::<f32>(Output::Heightfield).unwrap(),
                walls.answers().read(Output::Position).unwrap(),
            ]
        };
        let mut kept = new(pipeline.resident());
        let before = numbers(&kept);
        pipeline.regenerate(&[1]).unwrap();
        kept.0.update(pipeline.resident()).and(kept.1.update(pipeline.resident())).unwrap();
        assert!(numbers(&kept) == numbers(&new(pipeline.resident())) && numbers(&kept) != before);
    }
}

#[test]
fn border_poses_and_walls_stand_on_the_borders() {
    for batch in HILLY.iter() {
        let poses = batch.resident.border_poses(13, None).unwrap();
        let positions: Vec<[f32; 3]> = poses.read(Output::Position).unwrap();
        let ground = batch.resident.ground(&poses.get(Output::Poses).unwrap()).unwrap();
        let under: Vec<[f32; 3]> = ground.read(Output::Position).unwrap();
        let [own, wanted] =
            [&poses, &ground].map(|answers| answers.read::<[f32; 4]>(Output::Orientation).unwrap());

        let walls = Walls::new(
            &batch.resident,
            WallConfig { thickness: Some(0.02), ..WallConfig::new(13) },
        )
        .unwrap();
        let [middles, sizes] = [Output::Position, Output::HalfSize]
            .map(|it| walls.answers().read::<[f32; 3]>(it).unwrap());
        let turns: Vec<[f32; 4]> = walls.answers().read(Output::Orientation).unwrap();
        for (row, position) in positions.iter().enumerate() {
            let (road, is_left) = (&batch.oracles[row / 26], row % 26 < 13);
            assert_near(
                distance(if is_left { &road.left } else { &road.right }, point(position)),
                0.0,
                road.tolerance,
                row,
            );
            let (along, aside) = (turned(turns[row], 0), turned(turns[row], 1));
            for axis in 0..3 {
                assert_near(position[axis], under[row][axis].into(), road.tolerance, row);
                // At a point of the road, either of two cells may answer.
                assert!(
                    row % 13 == 0
                        || (turned(own[row], 2)[axis] - turned(wanted[row], 2)[axis]).abs() < 0.02
                );
                let inner = f64::from(middles[row][axis])
                    - if is_left { 0.01 } else { -0.01 } * aside[axis];
                assert_near(
                    position[axis],
                    inner - f64::from(sizes[row][0]) * along[axis],
                    road.tolerance,
                    row,
                );
            }
        }
    }
}

#[test]
fn a_course_answers_about_the_ground_and_the_slopes_ahead() {
    for device in devices() {
        let (pipeline, tracks) = filled(&config(HILLS), 1, &device);
        let track = tracks.get(0).unwrap();
        let look_ahead = Some(track.arc_length()[20..22].to_vec());
        let questions = Questions { ground: true, look_ahead, ..Questions::default() };
        let mut course =
            Course::new(pipeline, &CourseConfig { questions, ..CourseConfig::default() }).unwrap();
        let start = course.reset(&[true], Respawn::SameTrack).unwrap();
        let answers = course.step(&start).unwrap();
        let read = |output| answers.read::<f32>(output).unwrap();
        assert_near(read(Output::GroundHeight)[0], 0.0, 1e-6, &device);
        let (heights, arcs) = (track.height().unwrap(), track.arc_length());
        for (index, at) in (20..22).enumerate() {
            let grade = (heights[at + 1] - heights[at - 1]) / (arcs[at + 1] - arcs[at - 1]);
            assert_near(read(Output::AheadGrade)[index], grade.into(), 1e-4, &device);
            assert_near(
                read(Output::AheadBank)[index],
                track.bank().unwrap()[at].into(),
                1e-4,
                &device,
            );
        }
    }
}
