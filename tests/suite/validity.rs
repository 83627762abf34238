//! Configs that are hard to meet, and what users are told of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hairpin::{Config, Defects, Device, Error, Pipeline, Road, Seeds};
use kurbo::{ParamCurve, ParamCurveNearest};

use crate::common::{config, devices, edges, flaw, make};

#[test]
fn a_batch_with_no_valid_track_is_an_error_that_explains() {
    let error = hairpin::generate(&config("half_width = 5"), &Seeds::run(0, 64)).unwrap_err();
    assert!(matches!(&error, Error::NoValidTrack(tally) if tally.invalid() == 64));
    assert!(error.to_string().contains("64 degenerate: lower `half_width`"), "{error}");
}

#[test]
fn the_key_that_an_explanation_names_helps() {
    for (keys, advice, followed) in [
        ("half_width = 0.8", "lower `half_width`", "half_width = 0.5"),
        ("relax_enable = false", "turn `relax_enable` on", "relax_enable = true"),
        ("relax_iters = 4", "raise `relax_iters`", "relax_iters = 24"),
        ("relax_margin = 0", "raise `relax_margin` to its default", "relax_margin = 0.15"),
        ("relax_margin = 4\nhalf_width = 0.01", "lower `relax_margin`", "relax_margin = 1"),
    ] {
        let mut config = config(&format!("max_attempts = 1\n{keys}"));
        let tally = make(&config, 0..48, &Device::cpu()).tally();
        let text = tally.to_string();
        assert!(
            text.lines()
                .skip(1)
                .all(|line| line.ends_with(advice) || line.contains("max_attempts")),
            "{text}"
        );
        config.update_from_toml(followed).unwrap();
        assert!(
            2 * make(&config, 0..48, &Device::cpu()).tally().invalid() < tally.invalid(),
            "{keys}"
        );
    }
}

#[test]
fn a_large_min_radius_is_met() {
    for keys in
        ["min_radius = 9", "min_radius = 25", "min_radius = 25\nspacing = 2\ngenerator = 'hull'"]
    {
        let config = config(&format!("scale = 300\nhalf_width = 5\n{keys}"));
        for device in devices().iter().take(if keys == "min_radius = 25" { 2 } else { 1 }) {
            let count = if device.backend() == hairpin::Backend::Cpu { 256 } else { 6 };
            let tracks = make(&config, 0..count, device);
            assert_eq!(tracks.valid_count(), tracks.len(), "{keys}");
            assert!(
                tracks.iter().map(|track| track.attempts()).sum::<u32>() <= count + 1 + count / 20
            );
            for track in tracks.iter().take(6) {
                assert!(
                    flaw(track).is_none()
                        && f64::from(track.measures().min_radius)
                            >= config.bounds.min_radius.unwrap().low()
                );
            }
        }
    }
}

#[test]
fn the_corners_of_a_long_line_open_to_a_large_min_radius() {
    let line = [[0.0, 0.0], [900.0, 0.0], [500.0, 300.0], [880.0, 600.0], [20.0, 520.0]];
    let tracks = Pipeline::from_centerlines(
        &config("half_width = 5\nmin_radius = 20"),
        &[line],
        &Device::cpu(),
    );
    let tracks = tracks.unwrap().tracks().unwrap();
    let track = tracks.get(0).unwrap();
    assert!(
        track.is_valid()
            && track.measures().min_radius >= 20.0
            && track.measures().longest_straight > 600.0,
        "{track:?}"
    );
}

#[test]
fn a_valid_road_is_as_wide_as_was_asked() {
    let tracks = make(
        &config("relax_margin = 10\nrelax_iters = 24\nhalf_width = 0.05"),
        0..100,
        &Device::cpu(),
    );
    assert!(tracks.valid_count() > 50);
    for track in tracks.iter().filter(|track| track.is_valid()) {
        for (center, left) in edges(track.center()).iter().zip(edges(track.left())) {
            assert!(
                center.nearest(left.eval(0.5), 0.0).distance_sq.sqrt() >= 0.89 * 0.05,
                "{track:?}"
            );
        }
    }
}

#[test]
fn bounds_judge_generated_tracks_and_not_the_roads_beside_them() {
    let circle = (0..60)
        .map(|step| kurbo::Vec2::from_angle(f64::from(step) * std::f64::consts::TAU / 60.0) * 12.0);
    let center = circle.map(|point| [point.x, point.y]).collect();
    let roads =
        [Road { center, left_width: vec![2.0; 60], right_width: vec![2.0; 60], ..Road::default() }];
    let preset = Config::preset("kart").unwrap();
    let mut beside = Pipeline::new(&preset, 2, &Device::cpu()).unwrap();
    beside.set_roads(&[1], &roads).unwrap();
    assert!(beside.tracks().unwrap().get(1).unwrap().is_valid());
    let judged = Pipeline::from_roads(&preset, &roads, &Device::cpu()).unwrap().tracks().unwrap();
    assert!(judged.get(0).unwrap().defects().contains(Defects::LAP_LENGTH));
}

#[test]
fn every_limit_is_accepted_as_it_is_printed() {
    for key in Config::default().keys() {
        for limit in key.limits.iter().flat_map(|limits| limits.split(" to ")) {
            let mut config = Config::default();
            let is_set = config.set_text(key.name, limit).is_ok();
            let refusal = config.check().err().map(|error| error.to_string()).unwrap_or_default();
            assert!(!is_set || !refusal.contains("must be from"), "{refusal}");
        }
    }
}

#[test]
fn an_interrupt_stops_one_slow_track() {
    // No track has so many corners, and each attempt takes many sweeps to find that out.
    let slow = config(
        "half_width = 0.002\nrelax_margin = 10\nrelax_iters = 10000\nmin_corners = 9000\nmax_attempts = 256",
    );
    let (mut pipeline, checks) =
        (Pipeline::new(&slow, 1, &Device::cpu()).unwrap(), AtomicUsize::new(0));
    pipeline.set_interrupt(Some(Arc::new(move || checks.fetch_add(1, Relaxed) > 0)));
    assert!(matches!(pipeline.generate(&Seeds::run(0, 1)), Err(Error::Interrupted)));
}
