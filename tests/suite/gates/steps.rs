//! A gate course's steps, against brute force.

use hairpin::query::{Answers, GateCourse, GateCourseConfig, Output, Respawn, Spawn};
use hairpin::{Device, Gate, Pipeline, Tracks};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::oracle::{Frame, Oracle, Point, distance, minus, moved};
use super::{preset, ring};
use crate::common::{devices, filled};

fn generated(config: GateCourseConfig, device: &Device) -> (GateCourse, Vec<Oracle>) {
    let (pipeline, tracks) = filled(&preset("fpv", "difficulty = 1\nmax_gate_roll = 1"), 4, device);
    (GateCourse::new(pipeline, config).unwrap(), tracks.iter().map(Oracle::new).collect())
}

fn step(course: &mut GateCourse, points: &[Point]) -> Answers {
    course
        .step(&Vec::from_iter(points.iter().map(|point| point.map(|along| along as f32))))
        .unwrap()
}

fn flags(answers: &Answers, output: Output) -> Vec<bool> {
    answers.read(output).unwrap()
}

#[test]
fn a_drone_on_the_line_passes_every_gate_and_earns_the_lap() {
    for device in devices() {
        let (mut course, oracles) = generated(GateCourseConfig::default(), &device);
        let (steps, mut gained) = (150, vec![0.0; 4]);
        for number in 0..=steps {
            let points = Vec::from_iter(
                oracles.iter().map(|it| it.line[number * it.line.len() / steps % it.line.len()]),
            );
            let answers = step(&mut course, &points);
            for event in [Output::Missed, Output::WrongGate, Output::WrongWay, Output::OutsideArena]
            {
                assert!(!flags(&answers, event).contains(&true), "{event:?} at step {number}");
            }
            let gains = answers.read::<f32>(Output::Gain).unwrap();
            assert!(gains.iter().all(|gain| (0.0..2.0).contains(gain)), "{gains:?}");
            gained.iter_mut().zip(gains).for_each(|(sum, gain)| *sum += f64::from(gain));
            if number == steps {
                assert_eq!(answers.read::<u32>(Output::Laps).unwrap(), [1; 4]);
                assert_eq!(answers.read::<u32>(Output::Target).unwrap(), [0; 4]);
            }
        }
        for (oracle, gained) in oracles.iter().zip(gained) {
            let length: f64 = oracle.edges().map(|(from, to)| distance(from, to)).sum();
            assert!((gained - length).abs() < 1e-2, "{gained} of {length}");
        }
    }
}

#[test]
fn any_steps_agree_with_brute_force() {
    const DRONES: usize = 16;
    for device in devices() {
        let (mut course, oracles) =
            generated(GateCourseConfig { drones: DRONES, ..Default::default() }, &device);
        let (mut rng, mut seen) = (StdRng::seed_from_u64(19), [0; 5]);
        let (mut last, mut targets) = (Vec::<Point>::new(), [0; 4 * DRONES]);
        for number in 0..24 {
            // On alternate sides of the next gate, or of any.
            let points = Vec::from_iter((0..4 * DRONES).map(|row| {
                let frames = &oracles[row / DRONES].frames;
                let gate = if row % 2 == 0 { targets[row] } else { row % frames.len() };
                let along = rng.random_range(0.01..1.0) * if number % 2 == 0 { -1.0 } else { 1.0 };
                let point = frames[gate].world([
                    along,
                    rng.random_range(-1.5..1.5),
                    rng.random_range(-1.5..1.5),
                ]);
                point.map(|along| f64::from(along as f32))
            }));
            let answers = step(&mut course, &points);
            let passed = answers.read::<u32>(Output::Passed).unwrap();
            let events = [Output::Missed, Output::WrongGate, Output::WrongWay, Output::Collided]
                .map(|it| flags(&answers, it));
            let clearances = answers.read::<f32>(Output::Clearance).unwrap();
            for (row, &to) in points.iter().enumerate() {
                let (oracle, from) = (&oracles[row / DRONES], *last.get(row).unwrap_or(&to));
                let count = oracle.frames.len();
                let crossing =
                    |turn: usize| oracle.frames[(targets[row] + turn) % count].crossing(from, to);
                let through = |turn| crossing(turn).filter(|it| it.2 < oracle.inner);
                let mut reached = 0.0;
                let in_turn = (0..count)
                    .map_while(through)
                    .take_while(|it| it.0 && std::mem::replace(&mut reached, it.1) <= it.1)
                    .count();
                let gap = |from: Point| {
                    oracle
                        .frames
                        .iter()
                        .map(|&frame| oracle.gap(frame, from, to))
                        .fold(from[2].min(to[2]), f64::min)
                        - oracle.radius
                };
                let wanted = [
                    crossing(in_turn).is_some_and(|it| {
                        it.0 && (oracle.inner..4.0 * oracle.outer).contains(&it.2)
                    }),
                    (in_turn..count).filter_map(through).any(|it| it.0),
                    (0..count).filter_map(through).any(|it| !it.0),
                    gap(from) <= 0.0,
                ];
                assert_eq!(
                    (passed[row] as usize, events.each_ref().map(|it| it[row])),
                    (in_turn, wanted),
                    "step {number}, row {row}"
                );
                assert!((f64::from(clearances[row]) - gap(to)).abs() < 1e-4);
                targets[row] = (targets[row] + in_turn) % count;
                seen.iter_mut()
                    .zip(wanted.into_iter().chain([in_turn > 0]))
                    .for_each(|(count, it)| *count += u32::from(it));
            }
            last = points;
        }
        assert!(seen.iter().all(|&count| count > 20), "{seen:?}");
    }
}

#[test]
fn a_corner_two_gates_at_once_and_a_frame_between_two_positions() {
    let mut gates = ring(4, 10.0, 3.0);
    gates.insert(1, Gate { position: [10.0, 3.5, 3.0], ..gates[0] });
    let tracks = Tracks::from_gates(&preset("fpv", ""), &[gates]).unwrap();
    // The opening reaches 0.75 from its centre, and the frame 1.05.
    let cases = [
        ([10.745, -1.0, 3.745], 1.0, 1, false),
        ([10.755, -1.0, 3.745], 1.0, 0, true),
        ([10.0, -1.0, 3.0], 5.0, 2, false),
        ([10.9, -2.0, 3.0], 2.0, 0, true),
        ([11.06, -2.0, 3.0], 2.0, 0, false),
    ];
    for device in devices() {
        let config =
            GateCourseConfig { drones: cases.len(), radius: Some(0.001), ..Default::default() };
        let mut course =
            GateCourse::new(Pipeline::from_tracks(&tracks, &device).unwrap(), config).unwrap();
        assert!(
            !flags(&step(&mut course, &cases.map(|case| case.0)), Output::Collided).contains(&true)
        );
        let answers = step(&mut course, &cases.map(|([x, _, z], y, ..)| [x, y, z]));
        assert_eq!(answers.read::<u32>(Output::Passed).unwrap(), cases.map(|case| case.2));
        assert_eq!(flags(&answers, Output::Collided), cases.map(|case| case.3));
        assert_eq!(flags(&answers, Output::Missed), cases.map(|case| case.2 == 0));
    }
}

#[test]
fn drones_start_clear_and_see_the_next_gates_in_their_own_frame() {
    for device in devices() {
        let spawn = Spawn::Anywhere { seed: 1, aside: 1.0, turned: 1.0 };
        let (mut course, oracles) = generated(
            GateCourseConfig { drones: 24, spawn, gates_ahead: 3, radius: None },
            &device,
        );
        let mut poses = course
            .reset(&[true; 4], Respawn::SameTrack)
            .unwrap()
            .read::<[f32; 7]>()
            .unwrap()
            .into_owned();
        poses
            .iter_mut()
            .step_by(2)
            .for_each(|pose| pose[3..].copy_from_slice(&[0.5, -0.1, 0.7, 0.5]));
        poses[5][1] = f32::NAN;
        let answers = course.step(&poses).unwrap();
        let unanswered = Vec::from_iter((0..poses.len()).map(|row| row == 5));
        assert_eq!(flags(&answers, Output::Collided), unanswered);
        let targets = answers.read::<u32>(Output::Target).unwrap();
        let positions = answers.read::<[f32; 3]>(Output::GatePositions).unwrap();
        let orientations = answers.read::<[f32; 4]>(Output::GateOrientations).unwrap();
        for (row, &[x, y, z, orientation @ ..]) in
            poses.iter().enumerate().filter(|(row, _)| *row != 5)
        {
            let (drone, frames) =
                (Frame::new(Gate { position: [x, y, z], orientation }), &oracles[row / 24].frames);
            for ahead in 0..3 {
                let seen = Frame::new(Gate {
                    position: positions[3 * row + ahead],
                    orientation: orientations[3 * row + ahead],
                });
                let gate = frames[(targets[row] as usize + ahead) % frames.len()];
                let corner = [1.0, 2.0, 3.0];
                assert!(distance(drone.world(seen.world(corner)), gate.world(corner)) < 1e-4);
            }
        }
    }
}

#[test]
fn a_reset_clears_only_the_drones_that_it_picks() {
    for device in devices() {
        let (mut course, oracles) = generated(GateCourseConfig::default(), &device);
        // SAFETY: there is one thread.
        unsafe { course.set_in_place().unwrap() };
        let beside = |along: f64| {
            Vec::from_iter(
                oracles.iter().map(|it| moved(it.frames[0].center, it.frames[0].axes[0], along)),
            )
        };
        step(&mut course, &beside(-0.2));
        let answers = step(&mut course, &beside(0.2));
        let poses = course.reset(&[false, true, false, true], Respawn::NewTrack).unwrap();
        course.step(&poses).unwrap();
        assert_eq!(answers.read::<u32>(Output::Checkpoints).unwrap(), [1, 0, 1, 0]);
        let new = Oracle::new(course.pipeline().tracks().unwrap().get(1).unwrap());
        let [x, y, z, ..] = poses.read::<[f32; 7]>().unwrap()[1];
        assert!(
            new.line != oracles[1].line && minus([x, y, z].map(f64::from), new.line[0]) == [0.0; 3]
        );
    }
}
