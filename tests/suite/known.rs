//! Tracks whose answers are known, and seeds whose tracks must never change.

use std::f64::consts::{PI, TAU};

use hairpin::{Config, Defects, Device, Field, Generator, Pipeline, Road, Tracks};

use crate::common::{config, flaw, make, same};

fn curve(count: usize, point: impl Fn(f64) -> [f64; 2]) -> Vec<[f64; 2]> {
    (0..count).map(|index| point(index as f64 / count as f64)).collect()
}

/// Two straights of 60 joined by half circles of radius 10, from the middle of a straight.
fn stadium() -> Vec<[f64; 2]> {
    let half = 60.0 + 10.0 * PI;
    curve(400, |share| {
        let (side, along) = if share < 0.5 {
            (1.0, 2.0 * share * half)
        } else {
            (-1.0, (2.0 * share - 1.0) * half)
        };
        let angle = ((along - 30.0) / 10.0).clamp(0.0, PI);
        let x = along.min(30.0) + 10.0 * angle.sin() - (along - 30.0 - 10.0 * PI).max(0.0);
        [side * x, -side * 10.0 * angle.cos()]
    })
}

fn kept(center: Vec<[f64; 2]>, left: f64, right: f64) -> Tracks {
    let road = Road {
        left_width: vec![left; center.len()],
        right_width: vec![right; center.len()],
        center,
        ..Road::default()
    };
    Pipeline::from_roads(&Config::default(), &[road], &Device::cpu()).unwrap().tracks().unwrap()
}

fn relaxed(keys: &str, line: Vec<[f64; 2]>) -> Tracks {
    Pipeline::from_centerlines(&config(keys), &[line], &Device::cpu()).unwrap().tracks().unwrap()
}

fn near(got: f32, wanted: f64, share: f64) -> bool {
    (f64::from(got) / wanted - 1.0).abs() <= share
}

#[test]
fn a_circle_stays_a_circle() {
    for spacing in ["'none'", "0.1"] {
        let circle = curve(999, |share| [20.0 * (TAU * share).cos(), 20.0 * (TAU * share).sin()]);
        let tracks = relaxed(&format!("half_width = 1\nspacing = {spacing}"), circle);
        let (track, measures) = (tracks.get(0).unwrap(), tracks.get(0).unwrap().measures());
        assert!(track.is_valid() && track.winding() == 1 && track.generator_index().is_none());
        assert_eq!(track.count(), if spacing == "0.1" { 1257 } else { 210 });
        let radii = [(track.center(), 20.0), (track.left(), 19.0), (track.right(), 21.0)];
        assert!(radii.iter().all(|(line, radius)| line.iter().all(|[x, y]| near(
            x.hypot(*y),
            *radius,
            1e-3
        ))));
        assert!(track.curvature().iter().all(|&curvature| near(curvature, 0.05, 0.03)));
        assert!(near(measures.length, 20.0 * TAU, 1e-3) && near(measures.compactness, 1.0, 1e-3));
        assert_eq!((measures.corners, measures.longest_straight), (1, 0.0));
        let [east, north] = track.tangents().next().unwrap();
        assert!(east.abs() < 1e-3 && near(north, 1.0, 1e-5));
    }
}

#[test]
fn a_stadium_has_two_corners_and_a_straight_across_the_start() {
    let tracks = kept(stadium(), 1.5, 0.5);
    let (track, length) = (tracks.get(0).unwrap(), 120.0 + 20.0 * PI);
    let measures = track.measures();
    assert!(track.is_valid() && measures.corners == 2 && track.half_width() == 1.0);
    assert!(near(measures.longest_straight, 60.0, 0.01) && near(measures.min_radius, 10.0, 0.01));
    assert!(near(measures.compactness, 4.0 * PI * (1200.0 + 100.0 * PI) / length.powi(2), 1e-3));
    assert_eq!((track.left()[0], track.right()[0]), ([0.0, -8.5], [0.0, -10.5]));
}

#[test]
fn each_defect_is_named_and_placed() {
    let eight = curve(400, |share| [50.0 * (TAU * share).cos(), 25.0 * (2.0 * TAU * share).sin()]);
    let tracks = kept(eight, 1.0, 1.0);
    let track = tracks.get(0).unwrap();
    assert_eq!(track.defects(), Defects::BORDERS_CROSS | Defects::WRONG_TURNING);
    let [x, y] = track.center()[track.defect_point(Defects::BORDERS_CROSS).unwrap()];
    assert!(x.hypot(y) < 2.5 && track.defect_point(Defects::FOLDED).is_none());

    let tracks = kept(stadium(), 11.0, 1.0);
    let track = tracks.get(0).unwrap();
    assert!(track.center()[track.defect_point(Defects::FOLDED).unwrap()][0] > 29.0);

    let unrelaxed = |width, line| {
        relaxed(&format!("relax_enable = false\nhalf_width = {width}"), line)
            .get(0)
            .unwrap()
            .defects()
    };
    assert_eq!(unrelaxed(5.0, stadium()), Defects::empty());
    assert!(unrelaxed(11.0, stadium()).contains(Defects::TOO_TIGHT | Defects::TOO_CLOSE));
    assert_eq!(unrelaxed(100.0, stadium()), Defects::DEGENERATE);
    let waisted = curve(400, |share| {
        let (sine, cosine) = (TAU * share).sin_cos();
        [60.0 * cosine, sine * (0.9 + 60.0 * cosine * cosine)]
    });
    assert_eq!(unrelaxed(1.0, waisted.clone()), Defects::TOO_CLOSE | Defects::BORDERS_CROSS);
    assert!(relaxed("half_width = 1", waisted).get(0).unwrap().is_valid());
}

#[test]
fn survey_coordinates_lose_nothing() {
    let shifted = stadium().iter().map(|[x, y]| [x + 691_200.0, y + 5_334_700.0]).collect();
    let [home, far] = [stadium(), shifted].map(|line| relaxed("half_width = 2", line));
    let (home, far) = (home.get(0).unwrap(), far.get(0).unwrap());
    assert_eq!(
        (home.origin(), far.origin(), flaw(far)),
        ([0.0; 2], [691_200.0, 5_334_700.0], None)
    );
    for (home, far) in home.to_road().center.iter().zip(far.to_road().center) {
        assert!((far[0] - home[0] - 691_200.0).hypot(far[1] - home[1] - 5_334_700.0) < 1e-3);
    }
}

#[test]
fn own_lines_sit_beside_generated_tracks_or_are_refused() {
    let config = config("scale = 30\nhalf_width = 2");
    let mut pipeline = Pipeline::new(&config, 3, &Device::cpu()).unwrap();
    pipeline.generate(&(0..3).into()).unwrap();
    let mut broken = stadium();
    broken[7][1] = f64::NAN;
    let huge = stadium().iter().map(|point| point.map(|value| 10.0 * value)).collect();
    for (line, cause) in [
        (broken, "at point 7"),
        (vec![[0.0; 2], [1.0; 2], [0.0; 2]], "2 distinct points"),
        (huge, "capacity"),
    ] {
        let message = pipeline.set_centerlines(&[0], &[line]).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    pipeline.set_centerlines(&[1], &[stadium()]).unwrap();
    let (tracks, generated) = (pipeline.tracks().unwrap(), make(&config, 0..3, &Device::cpu()));
    assert!(
        [0, 2].iter().all(|&slot| same(tracks.get(slot).unwrap(), generated.get(slot).unwrap()))
    );
    assert!(same(tracks.get(1).unwrap(), relaxed("half_width = 2", stadium()).get(0).unwrap()));
}

/// The CPU gives the same bits on every processor. Changing these breaks users' seeds.
#[test]
fn pinned_seeds() {
    let pinned: &[(&str, [u32; 3], u32)] = &[
        ("bezier", [68, 79, 74], 645102026),
        ("polar", [82, 85, 80], 3840596777),
        ("hull", [87, 67, 94], 4184010465),
        ("voronoi", [65, 70, 72], 2064800954),
        ("checkpoint", [67, 59, 88], 3914331422),
        ("repulsive", [221, 234, 204], 3112331044),
        ("circuit", [386, 323, 346], 1861559724),
    ];
    let got = Generator::ALL.iter().map(|&generator| {
        let tracks = make(&Config::new(generator), vec![0, 1, u32::MAX], &Device::cpu());
        let borders: Vec<_> =
            tracks.iter().flat_map(|track| [track.left(), track.right()].concat()).collect();
        (
            generator.name(),
            tracks.words(Field::Count).try_into().unwrap(),
            crc32fast::hash(bytemuck::cast_slice(&borders)),
        )
    });
    assert_eq!(Vec::from_iter(got), pinned);
}
