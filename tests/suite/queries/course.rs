//! Progress, resets and poses that are not numbers.

use hairpin::Element;
use hairpin::query::{Answers, Body, Course, CourseConfig, Discs, Lidar, Output, Output::*};
use hairpin::query::{LineConfig, Questions, RacingLines, Respawn, Spawn};

use super::*;
use crate::common::{same, seeded};

/// One agent on the stadium.
struct Driver {
    course: Course,
    at: [f32; 2],
    gains: f64,
    last: Answers,
}

impl Driver {
    fn new(device: &Device, checkpoints: u32) -> Self {
        let config = CourseConfig { checkpoints, ..Default::default() };
        let mut course = Course::new(imported(device), &config).unwrap();
        let last = course.step(&[[0.0; 3]; 4]).unwrap();
        Self { course, at: [0.0; 2], gains: 0.0, last }
    }

    /// Drives straight to each waypoint in `steps` steps.
    fn drive(&mut self, waypoints: &[[f32; 2]], steps: u16) {
        for &to in waypoints {
            for step in 1..=steps {
                let share = f32::from(step) / f32::from(steps);
                let [x, y] = [0, 1].map(|axis| self.at[axis] + (to[axis] - self.at[axis]) * share);
                self.last = self.course.step(&[[x, y, 0.0]; 4]).unwrap();
                self.gains += f64::from(self.get::<f32>(Gain));
            }
            self.at = to;
        }
        assert_near(self.get::<f32>(Progress), self.gains, 1e-3, "the sum of the gains");
    }

    fn get<T: hairpin::Item>(&self, output: Output) -> T {
        self.last.read::<T>(output).unwrap()[0]
    }
}

const LAP: [[f32; 2]; 7] =
    [[8.0, 0.0], [10.0, 2.0], [8.0, 4.0], [-8.0, 4.0], [-10.0, 2.0], [-8.0, 0.0], [0.5, 0.0]];

#[test]
fn rocking_over_the_line_and_reversing_earn_nothing() {
    for (device, checkpoints) in devices().iter().flat_map(|device| [(device, 1), (device, 16)]) {
        let mut driver = Driver::new(device, checkpoints);
        driver.drive(&[[-0.5, 0.0], [0.5, 0.0]].repeat(4), 2);
        assert_near(driver.gains, 0.5, 1e-4, "after rocking");
        assert!(!driver.get::<bool>(WrongWay));
        let backwards: Vec<_> = LAP.iter().rev().chain(&LAP[6..]).copied().collect();
        driver.drive(&backwards, 2);
        assert!(driver.get::<bool>(WrongWay));
        assert_near(driver.gains, 0.5 - IMPORTED[0].oracles[0].length, 1e-3, "in reverse");
        driver.drive(&LAP, 2);
        assert_eq!((driver.get::<u32>(Checkpoints), driver.get::<u32>(Laps)), (0, 0));
        driver.drive(&LAP, 2);
        driver.drive(&[[-0.5, 0.0], [0.5, 0.0]].repeat(4), 1);
        assert_eq!((driver.get::<u32>(Checkpoints), driver.get::<u32>(Laps)), (checkpoints, 1));
    }
}

#[test]
fn cutting_across_the_infield_earns_nothing() {
    for device in devices() {
        for (steps, checkpoints) in [(1, 16), (9, 16), (1, 1), (9, 1)] {
            let mut driver = Driver::new(&device, checkpoints);
            driver.drive(&[[4.0, 0.0], [4.0, 4.0]], steps);
            assert_near(driver.gains, 4.0, 1e-3, "after the cut");
            assert_eq!(driver.get::<bool>(OffRoad), steps == 1);
            driver.drive(&LAP[3..], 3);
            assert_eq!(driver.get::<u32>(Laps), 0);
            // The missed checkpoint is waiting on the next lap.
            driver.drive(&LAP, 3);
            assert_eq!(driver.get::<u32>(Laps), 1);
            // A cut backwards is charged, or the same bend could be earned again and again.
            let before = driver.gains;
            driver.drive(&[LAP[0], LAP[1], LAP[2], [7.0, 4.0], [7.0, 0.0], [0.5, 0.0]], steps);
            assert_near(driver.gains, before, 1e-3, "after a circuit of one bend");
        }
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn progress_is_the_distance_along_the_lap(
        start in 0.0..1.0,
        moves in prop::collection::vec(-0.004..0.012, 330),
        checkpoints in 1u32..300,
    ) {
        for (device, batch) in devices().iter().zip(IMPORTED.iter()) {
            let config = CourseConfig { checkpoints, ..Default::default() };
            let mut course = Course::new(imported(device), &config)?;
            let (mut laps, mut furthest) = (0.0, 0.0f64);
            for step in [0.0].iter().chain(&moves) {
                laps += step;
                furthest = furthest.max(laps);
                let spot = Spot { along: start + laps, aside: 0.0, turned: 0.0 };
                let answers = course.step(&batch.poses(&[spot]))?;
                let [gains, sums] = [Gain, Progress].map(|o| answers.read::<f32>(o).unwrap());
                let [passed, done] = [Checkpoints, Laps].map(|o| answers.read::<u32>(o).unwrap());
                for (slot, road) in batch.oracles.iter().enumerate() {
                    assert_near(gains[slot], step * road.length, 1e-5 * road.length, slot);
                    assert_near(sums[slot], laps * road.length, 1e-5 * road.length, slot);
                    assert_near(passed[slot], furthest * f64::from(checkpoints) - 0.5, 0.503, slot);
                    assert_eq!(done[slot], passed[slot] / checkpoints);
                }
            }
            assert!(furthest > 1.0);
        }
    }
}

#[test]
fn a_reset_starts_again_for_the_masked_alone() {
    let spawn = Spawn::Anywhere { seed: 3, aside: 0.0, turned: 0.0 };
    let config = CourseConfig { agents: 2, spawn, ..Default::default() };
    for device in devices() {
        let mut course = Course::new(generated(4, &device), &config).unwrap();
        let before = Batch::of(course.pipeline());
        let spots = |along| [Spot { along, aside: 0.0, turned: 0.0 }; 2];
        course.step(&before.poses(&spots(0.1))).unwrap();
        let moved = before.poses(&spots(0.11));
        let held = course.step(&moved).unwrap();
        let progress = held.read::<f32>(Progress).unwrap();
        assert!(progress.iter().all(|&progress| progress > 0.0));

        course.reset(&[false, true, false, false], Respawn::NewTrack).unwrap();
        let last_agent: Vec<_> = (0..8).map(|agent| agent == 7).collect();
        let first = course.reset(&last_agent, Respawn::SameTrack).unwrap();
        let poses = course.reset(&last_agent, Respawn::SameTrack).unwrap();
        assert!(course.reset(&last_agent, Respawn::NewTrack).is_err());
        assert_ne!(first.read::<[f32; 3]>().unwrap()[7], poses.read::<[f32; 3]>().unwrap()[7]);
        let answers = course.step(&poses).unwrap();
        let [gains, sums, offsets] =
            [Gain, Progress, Offset].map(|o| answers.read::<f32>(o).unwrap());
        for (agent, &pose) in poses.read::<[f32; 3]>().unwrap().iter().enumerate() {
            let was_reset = [2, 3, 7].contains(&agent);
            assert_eq!(pose != moved[agent], was_reset);
            assert_eq!(
                (gains[agent], sums[agent]),
                (0.0, if was_reset { 0.0 } else { progress[agent] })
            );
            assert!(offsets[agent].abs() < 1e-5);
        }
        let mut expected = generated(4, &device);
        expected.regenerate(&[1]).unwrap();
        let (got, expected) = (course.pipeline().tracks().unwrap(), expected.tracks().unwrap());
        assert!(got.iter().zip(expected.iter()).all(|(a, b)| same(a, b)));

        // A track that changes behind the course's back takes its agents' progress with it.
        course.pipeline_mut().regenerate(&[0]).unwrap();
        let sums = course.step(&poses).unwrap().read::<f32>(Progress).unwrap();
        assert_eq!((sums[0], sums[4]), (0.0, progress[4]));
        assert_eq!(held.read::<f32>(Progress).unwrap(), progress);
        *course.pipeline_mut() = generated(5, &device);
        assert!(course.step(&[[0.0; 3]; 10]).unwrap_err().to_string().contains("replaced"));
    }
}

fn asking_everything(pipeline: Pipeline, agents: usize) -> Course {
    let cones = pipeline.resident().border_poses(5, None).unwrap().get(Poses).unwrap();
    let questions = Questions {
        localize: true,
        body: Some(Body { length: 0.1, width: 0.0 }),
        discs: Some(Discs { centers: cones, radius: Some(0.01) }),
        look_ahead: Some(vec![0.0, 1.0, -1e12]),
        lidar: Some(Lidar::fan(5, 3.0, 1e12)),
        road_coordinates: true,
        ground: true,
        line: Some(RacingLines::new(pipeline.resident(), LineConfig::for_half_width(0.1)).unwrap()),
        lidar_offset: [0.05, 0.0],
        lidar_sees_discs: true,
        cones: Some(hairpin::query::Cones {
            spacing: 0.1,
            nearest: 3,
            max_range: 1.0,
            field_of_view: 3.0,
        }),
        camera: Some(hairpin::query::Camera::square(4)),
        ..Questions::NONE
    };
    Course::new(pipeline, &CourseConfig { agents, questions, ..Default::default() }).unwrap()
}

/// Each agent's words of every output.
fn rows(answers: &Answers, agents: usize) -> Vec<Vec<u32>> {
    let mut rows = vec![Vec::new(); agents];
    for (_, array) in answers.iter() {
        let words = array.words().unwrap();
        rows.iter_mut()
            .zip(words.chunks(words.len() / agents))
            .for_each(|(row, own)| row.extend(own));
    }
    rows
}

#[test]
fn a_pose_that_is_not_finite_spoils_its_own_row_alone() {
    for (device, batch) in devices().iter().zip(IMPORTED.iter()) {
        let [mut clean, mut spoiled] = [(); 2].map(|()| asking_everything(imported(device), 3));
        let at = |along| batch.poses(&[Spot { along, aside: 0.2, turned: 0.0 }; 3]);
        for course in [&mut clean, &mut spoiled] {
            course.step(&at(0.1)).unwrap();
        }
        let mut poses = at(0.101);
        (poses[1][0], poses[5][1], poses[9][2]) = (f32::NAN, f32::INFINITY, f32::NAN);
        let wanted = rows(&clean.step(&at(0.101)).unwrap(), 12);
        for (agent, row) in rows(&spoiled.step(&poses).unwrap(), 12).iter().enumerate() {
            match agent % 4 {
                // All but `collided` and `off_road` are zero.
                1 => assert!(row.iter().sum::<u32>() == 2 && wanted[agent][0] == 1),
                _ => assert_eq!(*row, wanted[agent]),
            }
        }
        let [wanted, got] = [clean, spoiled]
            .map(|mut course| course.step(&at(0.102)).unwrap().read::<f32>(Progress));
        assert_eq!(got.unwrap(), wanted.unwrap());
    }
}

#[test]
fn finite_poses_give_finite_answers_and_empty_slots_none() {
    let numbers = [0.0, 1e-40, -1e-20, 1.0, 1e9, -1e19, f32::MAX, f32::MIN];
    let pose = |index: usize| [index % 8, index / 8 % 8, index / 64].map(|place| numbers[place]);
    let poses: Vec<_> = (0..512).map(pose).collect::<Vec<_>>().repeat(4);
    for device in devices() {
        let mut pipeline = Pipeline::new(&Config::default(), 4, &device).unwrap();
        pipeline.regenerate(&[0, 2, 3]).unwrap();
        for (pipeline, empty) in [(pipeline, 512..1024), (imported(&device), 0..0)] {
            let mut course = asking_everything(pipeline, 512);
            course.step(&poses.iter().rev().copied().collect::<Vec<_>>()).unwrap();
            let answers = course.step(&poses).unwrap();
            for (output, array) in answers.iter().filter(|(o, _)| o.element() == Element::F32) {
                assert!(array.read::<f32>().unwrap().iter().all(|x| x.is_finite()), "{output:?}");
            }
            let answered = answers.read::<bool>(Answered).unwrap();
            assert!((0..2048).all(|agent| answered[agent] != empty.contains(&agent)));
        }
    }
}
