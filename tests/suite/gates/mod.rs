//! Gate courses for drones.

mod files;
mod oracle;
mod steps;

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use hairpin::query::{Course, GateCourse};
use hairpin::{Config, Defects, Device, Gate, Generator, Pipeline, Seeds, Track, Tracks};
use proptest::prelude::*;
use rayon::prelude::*;

use self::oracle::{Oracle, distance, dot};
use crate::common::{devices, filled, gpu, make, seeded};

fn preset(name: &str, keys: &str) -> Config {
    let mut config = Config::preset(name).unwrap();
    config.update_from_toml(keys).unwrap().check().unwrap();
    config
}

fn flaw(track: Track) -> Option<&'static str> {
    let keys = &track.config().gates;
    let least = keys.min_turn_radius.map_or(keys.gate_width.low() / 2.0, |radius| radius.low());
    Oracle::new(track).flaw(least)
}

#[track_caller]
fn assert_can_be_flown(tracks: &Tracks) {
    assert_eq!(tracks.valid_count(), tracks.len(), "{}", tracks.tally());
    Vec::from_iter(tracks.iter())
        .into_par_iter()
        .for_each(|track| assert_eq!(flaw(track), None, "{track:?}"));
}

/// `HAIRPIN_TEST_GATES` sets how many the CPU makes.
#[test]
fn every_preset_can_be_flown_at_every_difficulty() {
    let many = std::env::var("HAIRPIN_TEST_GATES").map_or(500, |count| count.parse().unwrap());
    for (device, count) in devices().iter().zip([many, 12]) {
        for (name, difficulty) in
            ["gates", "crazyflie", "fpv"].into_iter().flat_map(|name| [(name, 0), (name, 1)])
        {
            let config = preset(name, &format!("difficulty = {difficulty}"));
            for tracks in hairpin::Batches::new(&config, Seeds::run(3, count), device).unwrap() {
                let tracks = tracks.unwrap();
                assert_can_be_flown(&tracks);
                let wanted = config.gates.min_gates as usize..=config.gates.max_gates as usize;
                assert!(
                    tracks
                        .iter()
                        .all(|track| wanted.contains(&track.gates().unwrap().iter().len()))
                );
            }
        }
    }
}

#[test]
fn every_generator_gives_courses() {
    for &generator in Generator::ALL {
        let mut config = preset("fpv", "num_points = 256");
        config.generator = generator.into();
        assert_can_be_flown(&make(&config, 0..8, &Device::cpu()));
    }
}

#[test]
fn a_gpu_makes_the_same_courses() {
    let Some(gpu) = gpu() else { return };
    let [ours, theirs] =
        [gpu, Device::cpu()].map(|device| make(&preset("fpv", "difficulty = 0.7"), 0..32, &device));
    let agree = |(a, b): &(Track, Track)| {
        let [a, b] = [a, b].map(|&track| Oracle::new(track));
        let near = |(p, q): (&oracle::Frame, &oracle::Frame)| {
            distance(p.center, q.center) < 0.01 && dot(p.axes[0], q.axes[0]) > 0.999
        };
        (a.line.len(), a.frames.len()) == (b.line.len(), b.frames.len())
            && a.frames.iter().zip(&b.frames).all(near)
    };
    assert!(ours.iter().zip(theirs.iter()).filter(agree).count() >= 30);
}

#[test]
fn difficulty_brings_crossings_stacks_and_dives() {
    let shares = |difficulty| {
        let tracks =
            make(&preset("fpv", &format!("difficulty = {difficulty}")), 0..200, &Device::cpu());
        let courses = Vec::from_iter(tracks.iter().map(Oracle::new));
        let count =
            |has: &dyn Fn(&Oracle) -> bool| courses.iter().filter(|course| has(course)).count();
        let stacked = count(&|course| {
            course.frames.windows(2).any(|pair| {
                let [a, b] = [pair[0].center, pair[1].center];
                (a[0] - b[0]).hypot(a[1] - b[1]) < 0.01
                    && dot(pair[0].axes[0], pair[1].axes[0]) < -0.99
            })
        });
        let dives = count(&|course| course.frames.iter().any(|frame| frame.axes[0][2] < -0.99));
        let crossed = count(&|course| {
            let plan = Vec::from_iter(
                course.edges().map(|(a, b)| kurbo::Line::new((a[0], a[1]), (b[0], b[1]))),
            );
            // A loop doubles back too, but only within a short stretch.
            let far = |index: usize| {
                &plan[(index + plan.len() * 2 / 5).min(plan.len())
                    ..(index + plan.len() * 3 / 5).min(plan.len())]
            };
            (0..plan.len()).any(|index| {
                far(index).iter().any(|&other| crate::common::meet(plan[index], other))
            })
        });
        [stacked, dives, crossed]
    };
    assert_eq!(shares(0), [0; 3]);
    assert!(shares(1).iter().all(|&count| count > 60), "{:?}", shares(1));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_valid_course_keeps_its_keys(
        width in 0.6..1.8f64,
        turn in 0.5..2.5f64,
        (lowest, highest) in (1.5..3.0f64, 3.5..7.0f64),
        (nearest, furthest) in (1.0..4.0f64, 12.0..30.0f64),
        (pitch, roll) in (0.0..1.0f64, 0.0..3.0f64),
        difficulty in 0.0..1.0f64,
    ) {
        let config = preset("fpv", &format!(
            "gate_width = [{width}, 1.8]\nmin_turn_radius = {turn}\nmin_gate_height = {lowest}\n\
             max_gate_height = {highest}\nmin_gate_spacing = {nearest}\nmax_gate_spacing = {furthest}\n\
             max_gate_pitch = {pitch}\nmax_gate_roll = {roll}\ndifficulty = {difficulty}"
        ));
        let tracks = make(&config, 0..16, &Device::cpu());
        assert_can_be_flown(&tracks);
        for course in tracks.iter().map(Oracle::new) {
            prop_assert!((width - 1e-6..1.8 + 1e-6).contains(&(2.0 * course.inner)));
            for (frame, next) in course.frames.iter().zip(course.frames.iter().cycle().skip(1)) {
                prop_assert!((lowest..=highest).contains(&frame.center[2]));
                prop_assert!((nearest..=furthest).contains(&distance(frame.center, next.center)));
                let climb = frame.axes[0][2];
                prop_assert!(climb.abs() <= pitch.sin() + 1e-5 || climb < -0.9999);
            }
        }
    }
}

#[test]
fn resets_and_values_for_each_course_work_as_for_roads() {
    for device in devices() {
        let config = preset("fpv", "");
        let (mut pipeline, before) = filled(&config, 4, &device);
        pipeline.set_per_track("drone_radius", Some(&[0.1, 0.2, 0.3, 0.4])).unwrap();
        pipeline.regenerate_masked(&[false, true, false, true]).unwrap();
        let after = pipeline.tracks().unwrap();
        assert_eq!(after.select(&[0, 2]).unwrap(), before.select(&[0, 2]).unwrap());
        let new = after.get(3).unwrap();
        assert!(
            new.seed() != before.get(3).unwrap().seed()
                && new.gates().unwrap().drone_radius() == 0.4
        );
        assert_eq!(make(&new.config(), vec![new.seed()], &device), after.select(&[3]).unwrap());
    }
}

/// Upright gates that face along a circle.
fn ring(count: u16, radius: f32, height: f32) -> Vec<Gate> {
    let gate = |number| {
        let angle = TAU * f32::from(number) / f32::from(count);
        let (z, w) = (0.5 * (angle + TAU / 4.0)).sin_cos();
        Gate {
            position: [radius * angle.cos(), radius * angle.sin(), height],
            orientation: [0.0, 0.0, z, w],
        }
    };
    (0..count).map(gate).collect()
}

#[test]
fn the_users_own_gates_get_a_line_and_a_verdict() {
    let config = preset("fpv", "");
    let changed = |change: fn(&mut [Gate])| {
        let mut gates = ring(5, 8.0, 3.0);
        change(&mut gates);
        gates
    };
    let courses = [
        changed(|_| {}),
        // One faces backwards, and one is a dive.
        changed(|gates| gates[0].orientation = [0.0, 0.0, -FRAC_1_SQRT_2, FRAC_1_SQRT_2]),
        changed(|gates| {
            gates[2] = Gate {
                position: [-6.0, 5.0, 4.0],
                orientation: [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2],
            }
        }),
        changed(|gates| gates[1].position[2] = 0.9),
        changed(|gates| gates[2].position = gates[0].position),
    ];
    let tracks = Tracks::from_gates(&config, &courses).unwrap();
    assert_can_be_flown(&tracks.select(&[0, 1, 2]).unwrap());
    assert!(tracks.get(3).unwrap().defects().contains(Defects::OUTSIDE_ARENA));
    assert!(tracks.get(4).unwrap().defects().contains(Defects::FRAMES_TOUCH));

    for device in devices() {
        let mut pipeline = Pipeline::from_tracks(&tracks, &device).unwrap();
        pipeline.regenerate_masked(&[true; 5]).unwrap();
        assert_eq!(
            pipeline.tracks().unwrap().words(hairpin::Field::Line),
            tracks.words(hairpin::Field::Line)
        );
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let refused = |keys: &str| {
        Config::preset("fpv").unwrap().update_from_toml(keys).and_then(|it| it.check()).unwrap_err()
    };
    let (gates, roads) = (
        filled(&preset("fpv", ""), 1, &Device::cpu()).0,
        filled(&Config::default(), 1, &Device::cpu()).0,
    );
    let own = |gates: &[Gate]| Tracks::from_gates(&preset("fpv", ""), &[gates]).unwrap_err();
    let errors = [
        (refused("min_gates = 13"), "`min_gates`"),
        (refused("drone_radius = 1"), "`drone_radius`"),
        (refused("arena = [30, 4, 8]"), "`arena`"),
        (refused("arena = [30, 30]"), "three numbers"),
        (refused("arena = [30, nan, 8]"), "finite"),
        (refused("height_range = 3"), "is for roads"),
        (Config::from_toml("gate_width = 1").unwrap_err(), "is for gate courses"),
        (gates.clone().set_config(&Config::default()).unwrap_err(), "`gates`"),
        (gates.resident().localize(&[[0.0; 2]]).unwrap_err(), "is for roads"),
        (Course::new(gates, &Default::default()).err().unwrap(), "`GateCourse`"),
        (GateCourse::new(roads, Default::default()).err().unwrap(), "`Course`"),
        (own(&ring(1, 8.0, 3.0)), "from 2 to 64"),
        (own(&ring(3, f32::NAN, 3.0)), "`position`"),
        (own(&ring(3, 8e3, 3.0)), "`gate_width`"),
    ];
    for (error, words) in errors {
        assert!(error.to_string().contains(words), "{error} lacks {words}");
    }
}
