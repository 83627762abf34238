//! hairpin's own `.npz` and JSON.

use hairpin::io::Precision;
use hairpin::{Defects, Field, Seeds};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::common::{make, seeded};

const FIXTURES: [(&str, &[u8]); 2] = [
    ("a.npz", include_bytes!("../../data/version-1.npz")),
    ("a.json", include_bytes!("../../data/version-1.json")),
];

fn round_trip(name: &str, tracks: &Tracks, config: &Config, options: &SaveOptions) -> Loaded {
    let (_folder, path) = scratch(name);
    io::save(&path, tracks, config, options).unwrap();
    io::load(path, &LoadOptions::default()).unwrap()
}

fn edited(edit: impl FnOnce(&mut Value)) -> Result<Loaded> {
    let mut document = serde_json::from_slice(FIXTURES[1].1).unwrap();
    edit(&mut document);
    load_bytes("a.json", format!("{document:#}"), &LoadOptions::default())
}

#[test]
fn a_batch_comes_back_bit_for_bit() {
    let config = config("max_attempts = 1\nrelax_iters = 12\ncapacity = 100\ndirection = 'random'");
    let generated = make(&config, Seeds::run(1, 300), &Device::cpu());
    assert!(generated.iter().any(|track| track.count() == 0) && generated.valid_count() > 0);
    for tracks in [generated, judged(&[eight(), oval([691_234.5, 5_336_789.25])])] {
        let plain = SaveOptions::default();
        let loaded = round_trip("a.npz", &tracks, &config, &plain);
        assert_eq!((&loaded.tracks, &loaded.config), (&tracks, &config));
        let loaded = round_trip("a.JSON", &tracks, &config, &plain);
        assert_eq!((&loaded.tracks, &loaded.config), (&tracks, &config));
    }
}

#[test]
fn half_precision_comes_back_to_three_digits() {
    let tracks = judged(&[oval([0.0; 2])]);
    let options = SaveOptions { precision: Precision::F16, ..SaveOptions::default() };
    let loaded = round_trip("a.npz", &tracks, &in_metres(), &options).tracks;
    let pairs = loaded.floats(Field::Left).unwrap().iter().zip(tracks.floats(Field::Left).unwrap());
    assert!(
        pairs.into_iter().all(|(half, whole)| (half - whole).abs() <= whole.abs() / 2000.0 + 1e-6)
    );
}

#[test]
fn the_verdicts_of_a_half_precision_file_are_those_of_its_points() {
    let options = SaveOptions { precision: Precision::F16, ..SaveOptions::default() };
    for (keys, spoiled) in [
        ("preset = 'grand-prix'\nspacing = 1", 4..=4),
        ("min_half_width = 0.0001\nscale = 4", 1..=4),
        ("", 0..=0),
    ] {
        let (config, (_folder, path)) = (config(keys), scratch("a.npz"));
        let tracks = make(&config, 0..4, &Device::cpu());
        let tally = io::save(&path, &tracks, &config, &options).unwrap().tally;
        assert!(tracks.valid_count() == 4 && spoiled.contains(&tally.invalid()), "{keys}: {tally}");
        assert_eq!(tally.to_string().contains("without f16"), tally.invalid() > 0);
        assert_eq!(
            io::load(path, &LoadOptions::default()).unwrap().tracks.tally().invalid(),
            tally.invalid()
        );
    }
}

#[test]
fn a_track_whose_points_were_scaled_or_mirrored_is_measured_again() {
    let stored = edited(|_| {}).unwrap().tracks;
    let moved = |factors: [f64; 2], lines: [&str; 3]| {
        let loaded = edited(|document| {
            let old = document["tracks"][1].clone();
            for (to, from) in ["center", "left", "right"].into_iter().zip(lines) {
                let points = old[from].as_array().unwrap().iter();
                let moved = points.map(|point| {
                    json!([0, 1].map(|axis| factors[axis] * point[axis].as_f64().unwrap()))
                });
                document["tracks"][1][to] = moved.collect();
            }
        });
        loaded.unwrap().tracks
    };
    let old = stored.get(1).unwrap();
    let larger = moved([1.5; 2], ["center", "left", "right"]);
    let new = larger.get(1).unwrap();
    let sizes = |track: hairpin::Track| {
        [track.length(), track.half_width(), track.arc_length()[5], 1.0 / track.curvature()[5]]
    };
    assert!(
        new.is_valid()
            && sizes(new)
                .into_iter()
                .zip(sizes(old))
                .all(|(new, old)| (new / old - 1.5).abs() < 1e-3)
    );
    assert_eq!(larger.select(&[0]).unwrap(), stored.select(&[0]).unwrap());
    let mirrored = moved([1.0, -1.0], ["center", "right", "left"]);
    assert!(mirrored.valid_count() == 2 && mirrored.get(1).unwrap().winding() == -old.winding());
    assert_eq!(moved([1.0, -1.0], ["center", "left", "right"]).valid_count(), 1);
}

#[cfg(all(target_os = "linux", feature = "cli"))]
#[test]
fn a_json_file_is_read_without_a_copy_or_refused_by_name() {
    let (_folder, path) = scratch("a.json");
    let tracks = make(&Config::default(), 0..8000, &Device::cpu());
    io::save(&path, &tracks, &Config::default(), &SaveOptions::default()).unwrap();
    let kilobytes = fs::metadata(&path).unwrap().len() / 1024;
    for (cap, status, words) in [(2 * kilobytes, 0, ""), (kilobytes, 1, "not enough memory")] {
        let script = format!("ulimit -d {cap}; exec \"$0\" check \"$1\"");
        let mut command = std::process::Command::new("sh");
        command
            .args(["-c", &script, env!("CARGO_BIN_EXE_hairpin")])
            .arg(&path)
            .env("RAYON_NUM_THREADS", "2");
        let output = command.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(words), "{said}");
    }
}

#[test]
fn one_track_of_a_batch_is_read_without_the_others() {
    let (folder, config) =
        (tempfile::tempdir().unwrap(), crate::common::config("height_range = 0.1"));
    let (path, tracks) = (folder.path().join("batch.npz"), make(&config, 0..40, &Device::cpu()));
    io::save(&path, &tracks, &config, &SaveOptions::default()).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    let damaged: &[u8] = bytemuck::cast_slice(&tracks.get(20).unwrap().center()[..2]);
    let place = bytes.windows(damaged.len()).position(|window| window == damaged).unwrap();
    bytes[place] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert_refused(io::load(&path, &LoadOptions::default()), "damaged");
    for place in [0, 3, 39] {
        let loaded = io::load(&path, &LoadOptions { track: Some(place), ..Default::default() });
        assert_eq!(loaded.unwrap().tracks, tracks.select(&[place]).unwrap());
    }
}

#[test]
fn files_of_version_1_still_open() {
    for (name, bytes) in FIXTURES {
        let options = LoadOptions { track: Some(1), ..LoadOptions::default() };
        let Loaded { tracks, config, .. } = load_bytes(name, bytes, &options).unwrap();
        let track = tracks.get(0).unwrap();
        assert!(config.road.metres && track.is_valid() && *track.config() == config);
        assert_eq!((tracks.len(), track.seed(), track.count()), (1, 8, 17));
        assert_eq!((track.center()[3], track.length()), ([4.0760436, 15.191295], 97.55628));
        let options = LoadOptions { track: Some(2), ..options };
        assert_refused(load_bytes(name, bytes, &options), "`track` must be under 2");
    }
}

#[test]
fn damaged_json_names_the_cause() {
    for (pointer, value, words) in [
        ("/format_version", json!(3), "upgrade hairpin"),
        ("/tracks/1/count", json!(7), "track 1: `center` has"),
        ("/tracks/1/count", json!(4_000_000_000u32), "points to a track"),
        ("/tracks/0/left/2", json!([1, null]), "track 0: `left` is malformed"),
        ("/tracks/1/center/2/0", json!(1e30), "track 1: `center` has a number"),
        ("/tracks/0/defects", json!(1), "`valid` and `defects` disagree"),
        ("/tracks/0", json!({}), "`count` is missing"),
        ("/config/half_width", json!("wide"), "`half_width`"),
        ("", json!({ "type": "FeatureCollection" }), "not hairpin's JSON"),
    ] {
        assert_refused(edited(|document| *document.pointer_mut(pointer).unwrap() = value), words);
    }
}

#[test]
fn keys_of_another_release_are_passed_over() {
    let loaded = edited(|document| document["config"]["banking"] = json!(3)).unwrap();
    assert_eq!(loaded.tracks.valid_count(), 2);
}

#[test]
fn a_track_that_was_edited_is_judged_again() {
    let loaded = edited(|document| {
        for line in ["center", "left", "right"] {
            document["tracks"][1][line].as_array_mut().unwrap().swap(3, 4);
        }
    });
    let defects: Vec<_> = loaded.unwrap().tracks.iter().map(|track| track.defects()).collect();
    assert!(defects[0].is_empty() && defects[1].contains(Defects::FOLDED), "{defects:?}");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_archive_is_refused_or_unharmed(place: prop::sample::Index, flip in 1..=255u8, cut: bool) {
        let (name, whole) = FIXTURES[0];
        let (mut bytes, place) = (whole.to_vec(), place.index(whole.len()));
        if cut { bytes.truncate(place) } else { bytes[place] ^= flip }
        if let Ok(loaded) = load_bytes(name, bytes, &LoadOptions::default()) {
            prop_assert_eq!(loaded.tracks, load_bytes(name, whole, &LoadOptions::default()).unwrap().tracks);
        }
    }
}
