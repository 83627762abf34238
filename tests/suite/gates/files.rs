//! Gate courses in files. `tests/readers` opens the scenes.

use hairpin::io::{self, Format, LoadOptions, SaveOptions};
use hairpin::{Config, Defects, Device, Field};

use super::oracle::{Oracle, distance};
use super::{assert_can_be_flown, preset};
use crate::common::make;

#[test]
fn a_batch_comes_back_whole_and_an_edited_one_is_judged_again() {
    let (folder, config) = (tempfile::tempdir().unwrap(), preset("fpv", "difficulty = 1"));
    let tracks = make(&config, 0..40, &Device::cpu());
    for name in ["all.npz", "all.json"] {
        let path = folder.path().join(name);
        io::save(&path, &tracks, &config, &SaveOptions::default()).unwrap();
        let loaded = io::load(&path, &LoadOptions::default()).unwrap();
        assert_eq!(loaded.config, config);
        for (ours, theirs) in tracks.iter().zip(loaded.tracks.iter()) {
            let [ours, theirs] = [ours, theirs]
                .map(|track| (track.is_valid(), track.length(), track.gates().unwrap()));
            assert_eq!((ours.0, ours.1, ours.2.line()), (theirs.0, theirs.1, theirs.2.line()));
            assert!(ours.2.iter().eq(theirs.2.iter()));
        }
        assert_eq!(loaded.tracks.words(Field::Seed), tracks.words(Field::Seed));
    }
    let path = folder.path().join("all.json");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(
        &path,
        text.replace(
            "\"gate_width\":1.5,\"gate_frame\":0.3",
            "\"gate_width\":0.3,\"gate_frame\":0.3",
        ),
    )
    .unwrap();
    let edited = io::load(&path, &LoadOptions::default()).unwrap().tracks;
    assert!(edited.iter().all(|track| track.defects().contains(Defects::LINE_BLOCKED)));
}

#[test]
fn gates_come_back_from_toml_and_can_still_be_flown() {
    let folder = tempfile::tempdir().unwrap();
    for config in [preset("crazyflie", ""), preset("fpv", "max_gate_roll = 3\ndifficulty = 0")] {
        let tracks = make(&config, 0..6, &Device::cpu());
        let options = SaveOptions { format: Some(Format::Lsy), ..Default::default() };
        io::save(folder.path(), &tracks, &config, &options).unwrap();
        let paths = Vec::from_iter(
            (0..6).map(|index| folder.path().join(format!("track_{index:04}.toml"))),
        );
        let loaded = io::load_all(&paths, &LoadOptions::default()).unwrap().tracks;
        assert_can_be_flown(&loaded);
        for (ours, theirs) in tracks.iter().map(Oracle::new).zip(loaded.iter().map(Oracle::new)) {
            assert_eq!(
                (ours.inner, ours.arena, ours.frames.len()),
                (theirs.inner, theirs.arena, theirs.frames.len())
            );
            let corners = |course: &Oracle| {
                Vec::from_iter(course.frames.iter().map(|frame| frame.world([1.0, 2.0, 3.0])))
            };
            assert!(
                corners(&ours)
                    .into_iter()
                    .zip(corners(&theirs))
                    .all(|(a, b)| distance(a, b) < 1e-4)
            );
        }
    }
}

#[test]
fn formats_and_options_of_roads_are_refused() {
    let (folder, config) = (tempfile::tempdir().unwrap(), preset("crazyflie", ""));
    let (gates, roads) =
        (make(&config, 0..1, &Device::cpu()), make(&Config::default(), 0..1, &Device::cpu()));
    let (at, plain) = (|name| folder.path().join(name), SaveOptions::default());
    io::save(at("gates.npz"), &gates, &config, &plain).unwrap();
    io::save(at("roads.npz"), &roads, &Config::from_toml("metres = true").unwrap(), &plain)
        .unwrap();
    std::fs::write(at("bad.toml"), "[[env.track.gates]]\npos = [0, 0]\nrpy = [0, 0, 0]").unwrap();
    let errors = [
        (io::save(at("a.xodr"), &gates, &config, &plain).unwrap_err(), "gltf, mjcf, usd, lsy"),
        (io::save(at("a.toml"), &roads, &Config::default(), &plain).unwrap_err(), "not roads"),
        (
            io::save(
                at("a.glb"),
                &gates,
                &config,
                &SaveOptions { width: Some(2.0), ..plain.clone() },
            )
            .unwrap_err(),
            "`width`",
        ),
        (
            io::save(
                at("a.npz"),
                &gates,
                &config,
                &SaveOptions { precision: io::Precision::F16, ..plain },
            )
            .unwrap_err(),
            "`f16`",
        ),
        (
            io::load(at("gates.npz"), &LoadOptions { relax: true, ..Default::default() })
                .unwrap_err(),
            "`relax`",
        ),
        (
            io::load_all(&[at("gates.npz"), at("roads.npz")], &LoadOptions::default()).unwrap_err(),
            "one batch",
        ),
        (io::load(at("bad.toml"), &LoadOptions::default()).unwrap_err(), "line 2"),
    ];
    for (error, words) in errors {
        assert!(error.to_string().contains(words), "{error} lacks {words}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 3);
}
