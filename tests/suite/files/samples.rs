//! One small file of each kind that people publish, in `tests/data/imports`.

use hairpin::io::{Adjustment, Source};

use super::*;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/imports").join(name)
}

fn load(name: &str, options: &LoadOptions) -> Loaded {
    let loaded = io::load(sample(name), options).unwrap();
    assert_eq!((loaded.tracks.len(), loaded.tracks.valid_count()), (1, 1), "{name}");
    loaded
}

/// The ellipse that most of the files hold.
fn ellipse(left: f64, right: f64) -> Road {
    let angles = (0..24).map(|index| f64::from(index) * TAU / 24.0);
    let center = angles.map(|angle| [120.0 * angle.cos(), 70.0 * angle.sin()]).collect();
    Road { center, left_width: vec![left; 24], right_width: vec![right; 24], ..Road::default() }
}

#[test]
fn a_lap_that_runs_past_its_start_is_cut() {
    let loaded = load("lap_overshoots_start.csv", &LoadOptions { relax: true, ..wide(12.0) });
    let measures = loaded.tracks.get(0).unwrap().measures();
    assert!(measures.corners == 2 && (35.0..38.0).contains(&measures.min_radius), "{measures:?}");
    let [(0, Adjustment::OverlapCut { length, .. })] = loaded.adjustments[..] else { panic!() };
    assert_near(length, 14.0, 0.01);
}

#[test]
fn a_distance_column_settles_the_unit() {
    let loaded = load("decimetres.csv", &wide(12.0));
    assert_near(lap_length(&loaded), 651.0, 0.5);
    assert_eq!(loaded.adjustments, [(0, Adjustment::UnitsFromDistance { factor: 0.1 })]);
}

#[test]
fn only_the_inner_border_of_a_tight_apex_is_trimmed() {
    let loaded = load("tight_apex.csv", &LoadOptions::default());
    let road = only_road(&loaded);
    let text = fs::read_to_string(sample("tight_apex.csv")).unwrap();
    assert_eq!(road.center.len(), text.lines().count() - 1);
    for (index, line) in text.lines().skip(1).enumerate() {
        let [x, y] = [0, 1].map(|cell| line.split(',').nth(cell).unwrap().parse().unwrap());
        assert_near(kurbo::Point::new(x, y).distance(point(road.center[index])), 0.0, 1e-5);
        assert_near(road.right_width[index], 1.1, 1e-5);
        // The apex has a radius of 0.8.
        let least = if x > 3.5 && y > 3.5 { 0.75 } else { 1.0999 };
        assert!((least..1.1001).contains(&road.left_width[index]), "point {index}");
    }
    let [(0, Adjustment::BorderTrimmed { shift, place, .. })] = loaded.adjustments[..] else {
        panic!()
    };
    assert_near(shift, 0.32, 0.03);
    assert!(place[0] > 5.0 && place[1] > 5.0);
}

#[test]
fn close_samples_do_not_fold_the_road() {
    let loaded = load("close_samples.csv", &wide(12.0));
    only_road(&loaded).left_width.into_iter().for_each(|width| assert_near(width, 6.0, 1e-4));
    assert_near(loaded.tracks.get(0).unwrap().measures().min_radius.into(), 40.0, 0.5);
    assert!(matches!(loaded.adjustments[..], [(0, Adjustment::SamplesDropped { count: 2, .. })]));
}

#[test]
fn a_direction_reverses_the_road_and_its_sides() {
    let way = |name: &str| LoadOptions {
        config: config(&format!("direction = '{name}'")),
        ..Default::default()
    };
    assert_eq!(load("oval.csv", &way("clockwise")).tracks.get(0).unwrap().winding(), -1);
    let mut reversed = ellipse(3.0, 6.0);
    reversed.center[1..].reverse();
    assert_same_road(&only_road(&load("d_left_d_right.csv", &way("clockwise"))), &reversed);
    assert_same_road(
        &only_road(&load("d_left_d_right.csv", &way("counterclockwise"))),
        &ellipse(6.0, 3.0),
    );
}

#[test]
fn widths_and_borders_give_the_same_road() {
    for name in ["oval.csv", "signed_right_width.csv", "two_borders.csv", "centre_inner_outer.npy"]
    {
        assert_same_road(&only_road(&load(name, &LoadOptions::default())), &ellipse(5.0, 5.0));
    }
    assert_same_road(
        &only_road(&load("d_left_d_right.csv", &LoadOptions::default())),
        &ellipse(6.0, 3.0),
    );
    // This file has two decimals.
    let mpcc = only_road(&load("other_tool.json", &LoadOptions::default()));
    assert_near(borders_apart(&mpcc, &ellipse(5.0, 5.0)), 0.0, 0.015);
}

#[test]
fn a_game_has_its_ground_in_x_and_z() {
    for name in ["x_z_header.csv", "y_is_height.csv"] {
        let loaded = load(name, &wide(10.0));
        assert_same_road(&only_road(&loaded), &ellipse(5.0, 5.0));
        assert_eq!(loaded.adjustments, [(0, Adjustment::HeightInY)]);
    }
}

#[test]
fn degrees_are_projected_to_metres() {
    for name in ["loop.geojson", "loop.gpx"] {
        let loaded = load(name, &wide(10.0));
        let road = only_road(&loaded);
        // On WGS 84 at 47.6° north, a degree is 75,200 m eastwards and 111,183 m northwards.
        assert_near(road.center[12][0], -0.0032 * 75_200.0, 0.01);
        assert_near(road.center[6][1], 0.000631 * 111_183.0, 0.01);
        assert_near(lap_length(&loaded), 606.9, 0.1);
        assert_eq!(
            loaded.adjustments,
            [(0, Adjustment::Projected { latitude: 47.6, longitude: 12.3016 })]
        );
    }
}

#[test]
fn the_road_lies_between_the_bases_of_the_cones() {
    for name in ["cones_no_header.csv", "cones.yaml"] {
        let loaded = load(name, &LoadOptions::default());
        let road = only_road(&loaded);
        for (index, &[x, y]) in road.center.iter().enumerate() {
            assert_near((x / 120.0).hypot(y / 70.0), 1.0, 0.002);
            assert_near(road.left_width[index] + road.right_width[index], 10.0 - 0.228, 0.03);
        }
        assert_eq!(loaded.tracks.get(0).unwrap().winding(), 1);
    }
}

#[test]
fn another_kind_of_file_is_refused_as_what_it_is() {
    let plain = LoadOptions::default();
    assert_refused(io::load(sample("named_but_no_xy.csv"), &plain), "the header has no x and y");
    assert_refused(io::load(sample("circuit.xml"), &plain), "XML that hairpin does not read");
    for (name, bytes, words) in [
        ("a.kml", "<?xml version='1.0'?><kml></kml>", "its root is <kml>"),
        ("a.xml", "<mujoco></mujoco>", "hairpin writes mjcf"),
        ("a.json", r#"{"laps": [1]}"#, "its keys are [laps]"),
        ("a.txt", r#"{"laps": [1]}"#, "its keys are [laps]"),
        ("a.yaml", "grip_map: 1", "its keys are [grip_map]"),
        ("a.pgm", "P5", "name its .yaml"),
        ("a.csv", "%PDF-1.7\0", "but pdf"),
    ] {
        assert_refused(load_bytes(name, bytes, &plain), words);
    }
}

#[test]
fn a_key_that_cannot_apply_is_refused() {
    let with = |keys: &str, relax| {
        io::load(
            sample("oval.csv"),
            &LoadOptions { config: config(keys), relax, ..Default::default() },
        )
    };
    for (keys, key) in [
        ("direction = 'random'", "direction"),
        ("scale = 2", "scale"),
        ("half_width = 3", "half_width"),
        ("relax_iters = 5", "relax_iters"),
        ("generator = 'polar'", "generator"),
        ("preset = 'kart'\nspacing = 1", "spacing"),
    ] {
        assert_refused(with(keys, false), &format!("`{key}` cannot apply"));
    }
    assert_refused(with("max_attempts = 2", true), "`max_attempts` cannot apply");
    assert_eq!(
        with("half_width = 3\nrelax_iters = 5", true).unwrap().tracks.get(0).unwrap().half_width(),
        3.0
    );
    let judged = with("preset = 'kart'\nmin_corners = 0", false).unwrap().tracks;
    assert_eq!(judged.get(0).unwrap().defects(), hairpin::Defects::LAP_LENGTH);
}

#[test]
fn several_files_make_one_batch_at_one_width() {
    let (_folder, own) = scratch("own.npz");
    let generated = hairpin::generate(&Config::default(), &hairpin::Seeds::from(5..7)).unwrap();
    io::save(&own, &generated, &Config::default(), &SaveOptions::default()).unwrap();
    let paths = [sample("oval.csv"), own, sample("decimetres.csv")];
    assert_refused(io::load_all(&paths[..2], &LoadOptions::default()), "others have no unit");

    let loaded = io::load_all(&paths, &wide(2.0)).unwrap();
    assert!(loaded.source == Source::Road && loaded.config.road.metres);
    assert_eq!((&loaded.file_of_track[..], loaded.adjustments[0].0), (&[0, 1, 1, 2][..], 3));
    let lengths = [
        605.55 / 5.0,
        10.0 * generated.get(0).unwrap().length(),
        10.0 * generated.get(1).unwrap().length(),
        650.68,
    ];
    for (track, length) in loaded.tracks.iter().zip(lengths) {
        assert_near(track.length().into(), length.into(), 0.01);
        assert_near(track.to_road().left_width[3], 1.0, 1e-4);
        assert_near(track.half_width().into(), 1.0, 1e-4);
    }
    // The batch is padded as a generated one is, so its JSON reads back the same.
    let (_folder, path) = scratch("all.json");
    io::save(&path, &loaded.tracks, &loaded.config, &SaveOptions::default()).unwrap();
    let back = io::load(path, &LoadOptions::default()).unwrap().tracks;
    let rows = |tracks: &Tracks| {
        tracks.floats(hairpin::Field::ArcLength).unwrap()[..tracks.capacity()].to_vec()
    };
    assert!(rows(&loaded.tracks).starts_with(&rows(&back)) && back.valid_count() == 4);

    let third = io::load_all(&paths, &LoadOptions { track: Some(2), ..wide(2.0) }).unwrap();
    assert_eq!((third.tracks.get(0).unwrap().seed(), &third.file_of_track[..]), (6, &[1][..]));
}

#[test]
fn a_scale_multiplies_the_files_own_lengths() {
    let scaled =
        |name, width| load(name, &LoadOptions { scale: Some(0.5), width, ..Default::default() });
    for (name, width, length, half_width) in [
        ("oval.csv", None, 302.8, 2.5),
        ("decimetres.csv", Some(12.0), 3253.4, 6.0),
        ("cones.yaml", None, 303.7, 2.5 - 0.114),
    ] {
        let loaded = scaled(name, width);
        assert_near(lap_length(&loaded), length, 0.1);
        assert_near(loaded.tracks.get(0).unwrap().half_width().into(), half_width, 0.01);
    }
    assert_refused(
        io::load(sample("oval.csv"), &LoadOptions { scale: Some(-1.0), ..Default::default() }),
        "`scale` must be",
    );
}

proptest::proptest! {
    #![proptest_config(crate::common::seeded(300))]

    #[test]
    fn a_damaged_file_is_read_or_refused_with_its_name(
        name in proptest::sample::select(vec![
            "centre_inner_outer.npy", "cones.yaml", "cones_no_header.csv", "loop.geojson", "loop.gpx",
            "other_tool.json", "two_borders.csv",
        ]),
        place in 0..1000usize,
        byte: u8,
    ) {
        let mut bytes = fs::read(sample(name)).unwrap();
        bytes[place] = byte;
        match load_bytes(name, bytes, &wide(10.0)) {
            Ok(loaded) => assert!(only_road(&loaded).center.len() >= 6),
            refused => assert_refused(refused, name),
        }
    }
}
