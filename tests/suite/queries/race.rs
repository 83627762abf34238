//! Episodes, pools of tracks, and going on from a saved state.

use hairpin::io::PipelineState;
use hairpin::query::{
    Autoreset, Bicycle, Cars, Course, CourseConfig, Lidar, Obstacles, Output::*, Questions, Race,
    RaceConfig, Respawn, State,
};

use super::*;
use crate::common::same;

fn course_config(cars: usize) -> CourseConfig {
    let questions = Questions {
        body: Some(Bicycle::for_half_width(0.1).body),
        look_ahead: Some(vec![0.1, 0.3]),
        lidar: Some(Lidar::fan(5, 3.0, 1.0)),
        rivals: (cars > 1).then_some(1),
        obstacles: Some(Obstacles { count: 3, radius: [0.01, 0.02], gap: 0.08, seed: 1 }),
        ..Questions::default()
    };
    CourseConfig { agents: cars, questions, ..Default::default() }
}

fn race(pipeline: Pipeline, cars: usize, config: RaceConfig) -> Race {
    let course = Course::new(pipeline, &course_config(cars)).unwrap();
    Race::new(course, Bicycle::for_half_width(0.1), config).unwrap()
}

/// Flat out, which soon ends an episode. Gives every word of every step.
fn drive(race: &mut Race, steps: usize) -> Vec<Vec<u32>> {
    let actions = vec![[0.1f32, 1.0]; race.answers().get(Reward).unwrap().len()];
    let step = |_| {
        let answers = race.step(&actions).unwrap();
        let numbers = [Observation, Reward].map(|it| answers.read::<f32>(it).unwrap()).concat();
        numbers.into_iter().map(f32::to_bits).chain(answers.read(TrackSeed).unwrap()).collect()
    };
    (0..steps).map(step).collect()
}

#[test]
fn a_restored_race_goes_on_as_the_original_does() {
    for (device, autoreset) in devices().iter().flat_map(|device| {
        [Autoreset::NextStep, Autoreset::SameStep].map(|autoreset| (device, autoreset))
    }) {
        let mut pipeline = generated(4, device);
        pipeline.set_seed_pool(&Seeds::run(3, 20)).unwrap();
        let config = RaceConfig { autoreset, max_steps: 12, ..Default::default() };
        let mut original = race(pipeline, 2, config);
        original.cars_mut().set_per_car("start_speed", &[0.3]).unwrap();
        drive(&mut original, 17);

        let course = original.course();
        let states = (course.pipeline().save_state(), course.save_state(), original.save_state());
        let text =
            serde_json::to_string(&(states.0.unwrap(), states.1.unwrap(), states.2.unwrap()));
        let (pipeline, course, episodes): (PipelineState, State, State) =
            serde_json::from_str(&text.unwrap()).unwrap();
        let pipeline = || Pipeline::restore(&pipeline, device).unwrap();
        assert!(Course::restore(pipeline(), &course_config(3), &course).is_err());
        let course = Course::restore(pipeline(), &course_config(2), &course).unwrap();
        let mut restored =
            Race::restore(course, original.cars().bicycle(), config, &episodes).unwrap();
        assert_eq!(drive(&mut restored, 30), drive(&mut original, 30));
    }
}

#[test]
fn a_pool_is_drawn_from_by_its_weights() {
    for device in devices() {
        let (mut pipeline, pool) = (generated(300, &device), Seeds::counting_from(40, 3));
        pipeline.set_seed_pool(&pool).unwrap();
        assert!(pipeline.set_pool_weights(&[0.0; 3]).is_err());
        assert!(pipeline.set_pool_weights(&[1.0; 2]).is_err());
        pipeline.set_pool_weights(&[1.0, 0.0, 3.0]).unwrap();
        pipeline.regenerate_masked(&[true; 300]).unwrap();
        let (tracks, pool) = (pipeline.tracks().unwrap(), make(&Config::default(), pool, &device));
        assert!(tracks.iter().all(|it| same(it, pool.get(it.seed() as usize - 40).unwrap())));
        let drawn = |seed| tracks.iter().filter(|track| track.seed() == seed).count();
        assert!((50..100).contains(&drawn(40)) && drawn(41) == 0, "{}", drawn(40));
    }
}

#[test]
fn the_users_own_tracks_can_be_the_pool() {
    for (device, pool) in devices().iter().zip(IMPORTED.iter()) {
        let mut pipeline = generated(40, device);
        pipeline.set_track_pool(&pool.tracks).unwrap();
        let mut drawn = Vec::new();
        for _ in 0..2 {
            pipeline.regenerate_masked(&[true; 40]).unwrap();
            let tracks = pipeline.tracks().unwrap();
            assert!(tracks.iter().all(|it| same(it, pool.tracks.get(it.seed() as usize).unwrap())));
            drawn.push(tracks.iter().map(|track| track.seed()).collect::<Vec<_>>());
        }
        assert!(drawn[0] != drawn[1] && (0..4).all(|seed| drawn[0].contains(&seed)));
    }
}

#[test]
fn a_changed_track_truncates_its_episode_and_is_then_driven() {
    for device in devices() {
        let mut race = race(generated(2, &device), 1, RaceConfig::default());
        let (rest, seeds) = ([[0.0f32; 2]; 2], race.answers().read::<u32>(TrackSeed).unwrap());
        race.pipeline_mut().regenerate_with(&[1], &Seeds::counting_from(7, 1)).unwrap();
        let answers = race.step(&rest).unwrap();
        assert_eq!(answers.read::<bool>(Terminated).unwrap(), [false; 2]);
        assert_eq!(answers.read::<bool>(Truncated).unwrap(), [false, true]);
        assert_eq!(answers.read::<u32>(TrackSeed).unwrap(), seeds);
        assert_eq!(race.step(&rest).unwrap().read::<u32>(TrackSeed).unwrap(), [seeds[0], 7]);
        let answers = race.reset(&[true, false], Respawn::NewTrack).unwrap();
        assert_ne!(answers.read::<u32>(TrackSeed).unwrap()[0], seeds[0]);
    }
}

#[test]
fn narrowing_a_road_makes_room_and_keeps_the_other_tracks() {
    for device in devices() {
        let mut pipeline = generated(3, &device);
        let (before, capacity) = (pipeline.tracks().unwrap(), pipeline.capacity());
        pipeline.set_config(&config("half_width = 0.04")).unwrap();
        pipeline.regenerate(&[1]).unwrap();
        let after = pipeline.tracks().unwrap();
        assert!(after.get(1).unwrap().count() > capacity && after.valid_count() == 3);
        assert!([0, 2].iter().all(|&it| same(before.get(it).unwrap(), after.get(it).unwrap())));
    }
}

#[test]
fn each_car_has_its_own_numbers_and_can_start_rolling() {
    for device in devices() {
        let (pipeline, poses) = (generated(2, &device), [[0.0f32; 3]; 2]);
        let mut cars =
            Cars::new(pipeline.resident(), Bicycle::for_half_width(1.0), &poses).unwrap();
        assert!(cars.set_per_car("grip", &[1.0, -1.0]).is_err());
        cars.set_per_car("start_speed", &[0.0, 2.0]).unwrap();
        cars.set_per_car("acceleration", &[4.0, 10.0]).unwrap();
        cars.place(&poses, &[true; 2]).unwrap();
        cars.drive(&[[0.0f32, 1.0]; 2]).unwrap();
        for (got, wanted) in cars.state().read::<f32>(Speed).unwrap().into_iter().zip([0.2, 2.5]) {
            assert_near(got, wanted, 1e-6, "speed");
        }
    }
}
