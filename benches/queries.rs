//! The queries on 4,096 default tracks, with poses and answers on the device, timed until it has
//! finished. Software GPUs are left out.
//!
//! On a GPU each is also timed `queued`: many calls and then one wait, as in a loop that stays on the
//! device.

use std::f32::consts::PI;
use std::time::Instant;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hairpin::query::{Answers, Bicycle, Cars, Course, CourseConfig, Lidar, Questions, Spawn};
use hairpin::{Backend, Config, Device, DeviceTracks, Pipeline, Seeds};

const TRACKS: usize = 4096;
const HALF_WIDTH: f32 = 0.1;

fn pipeline(config: &Config, device: &Device) -> Pipeline {
    let mut pipeline = Pipeline::new(config, TRACKS, device).unwrap();
    pipeline.generate(&Seeds::run(0, TRACKS)).unwrap();
    pipeline
}

fn mean_length(pipeline: &Pipeline) -> f32 {
    pipeline.tracks().unwrap().iter().map(|track| track.length()).sum::<f32>() / TRACKS as f32
}

fn time(
    criterion: &mut Criterion,
    tracks: &DeviceTracks,
    name: &str,
    elements: usize,
    mut ask: impl FnMut() -> Answers,
) {
    let backend = tracks.device().backend();
    let mut group = criterion.benchmark_group(backend.name());
    group.throughput(Throughput::Elements(elements as u64));
    group.bench_function(name, |bencher| bencher.iter(|| (ask(), tracks.wait().unwrap())));
    if backend != Backend::Cpu {
        group.bench_function(format!("{name}, queued"), |bencher| {
            bencher.iter_custom(|calls| {
                let started = Instant::now();
                (0..calls).for_each(|_| drop(ask()));
                tracks.wait().unwrap();
                started.elapsed()
            })
        });
    }
}

/// Times a course's step. Its agents are all over the road, and move at every step.
fn step(
    criterion: &mut Criterion,
    name: &str,
    pipeline: Pipeline,
    questions: Questions,
    elements: usize,
) {
    let mut course =
        Course::new(pipeline, &CourseConfig { questions, ..Default::default() }).unwrap();
    let tracks = course.tracks();
    let spawn = Spawn::Anywhere { seed: 0, aside: 0.8, turned: 0.5 };
    let car = Bicycle { time_step: 0.2, ..Bicycle::for_half_width(HALF_WIDTH) };
    let mut cars = Cars::new(tracks, car, &tracks.spawn(1, spawn).unwrap()).unwrap();
    let mut poses = [cars.poses().clone(), cars.poses().clone()];
    cars.drive(&[[0.0, 1.0]; TRACKS]).unwrap();
    poses[1] = cars.poses().clone();

    time(criterion, &tracks.clone(), name, elements, || {
        poses.swap(0, 1);
        course.step(&poses[0]).unwrap()
    });
}

/// Times boxes with no hints, at any heading and right up to the borders, so that many collide.
fn boxes(criterion: &mut Criterion, pipeline: &Pipeline, per_track: usize) {
    let (tracks, count) = (pipeline.resident(), TRACKS * per_track);
    let poses =
        tracks.spawn(per_track, Spawn::Anywhere { seed: 0, aside: 1.0, turned: PI }).unwrap();
    let body = Bicycle::for_half_width(HALF_WIDTH).body;
    let name = format!("{count} boxes");
    time(criterion, tracks, &name, count, || tracks.collide(&poses, body).unwrap());
}

fn queries(criterion: &mut Criterion) {
    let backends = [Backend::Cpu, Backend::Cuda, Backend::Wgpu].into_iter();
    let devices = backends.filter_map(|backend| Device::open(backend, 0).ok());
    for device in devices.filter(|device| !device.is_software()) {
        let default = Config::default();
        let body = Some(Bicycle::for_half_width(HALF_WIDTH).body);
        let look_ahead = Some((1..=16).map(|point| 0.5 * HALF_WIDTH * point as f32).collect());
        let questions = Questions { body, look_ahead, ..Default::default() };
        step(criterion, "step", pipeline(&default, &device), questions, TRACKS);

        let tracks = pipeline(&default, &device);
        for per_track in [1, 16] {
            boxes(criterion, &tracks, per_track);
        }

        // Relaxing lengthens a small track more than a large one, hence a scale over 10.
        let long = Config::from_toml("scale = 11").unwrap();
        let ratio = mean_length(&pipeline(&long, &device)) / mean_length(&tracks);
        assert!(ratio >= 10.0, "the long tracks are only {ratio} times as long");
        for (name, config) in [("default", &default), ("long", &long)] {
            for rays in [64, 1080] {
                let lidar = Some(Lidar::fan(rays, 1.5 * PI, 100.0));
                let questions = Questions { lidar, ..Default::default() };
                let name = format!("{rays} rays, {name} tracks");
                step(criterion, &name, pipeline(config, &device), questions, TRACKS * rays);
            }
        }
    }
}

criterion_group!(benches, queries);
criterion_main!(benches);
