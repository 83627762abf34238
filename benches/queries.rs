//! The queries on 4,096 default tracks, with poses and answers on the device, timed until it has
//! finished. Software GPUs are left out.
//!
//! On a GPU each is also timed `queued`: many calls and then one wait, as in a loop that stays on the
//! device.

use std::f32::consts::PI;
use std::time::Instant;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hairpin::query::{
    Answers, Bicycle, Camera, Cars, Cones, Course, CourseConfig, GateCourse, GateCourseConfig,
    GridConfig, Grids, Lidar, LineConfig, Objective, Questions, RacingLines, Spawn,
};
use hairpin::{Backend, Config, Device, DeviceTracks, Pipeline, Seeds, Track};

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
fn boxes(criterion: &mut Criterion, pipeline: &Pipeline, per_track: usize, name: &str) {
    let (tracks, count) = (pipeline.resident(), TRACKS * per_track);
    let poses =
        tracks.spawn(per_track, Spawn::Anywhere { seed: 0, aside: 1.0, turned: PI }).unwrap();
    let body = Bicycle::for_half_width(HALF_WIDTH).body;
    let name = format!("{count} boxes, {name} tracks");
    time(criterion, tracks, &name, count, || tracks.collide(&poses, body).unwrap());
}

/// Times scans from up to a road's width beyond the borders, with no hints.
fn scans_off_the_road(criterion: &mut Criterion, pipeline: &Pipeline, name: &str) {
    let beside = |track: Track| {
        let index = track.index() % track.count();
        let ([x, y], [left_x, left_y]) = (track.center()[index], track.left()[index]);
        let aside = [-3.0, -2.0, -1.1, 1.1, 2.0, 3.0][track.index() % 6];
        [x + aside * (left_x - x), y + aside * (left_y - y), track.index() as f32]
    };
    let poses: Vec<_> = pipeline.tracks().unwrap().iter().map(beside).collect();
    let (tracks, lidar) = (pipeline.resident(), Some(Lidar::fan(64, 1.5 * PI, 100.0)));
    let (poses, questions) =
        (tracks.upload(&poses).unwrap(), Questions { lidar, ..Questions::NONE });
    let name = format!("64 rays off the road, {name} tracks");
    time(criterion, tracks, &name, TRACKS * 64, || tracks.ask(&poses, &questions, None).unwrap());
}

/// Times the replays of two CUDA graphs: of a drive and a step, and of a reset of 41 tracks.
#[cfg(feature = "cuda")]
fn graphs(criterion: &mut Criterion, pipeline: Pipeline, questions: Questions) {
    use cudarc::driver::{CudaContext, sys};

    let mut course =
        Course::new(pipeline, &CourseConfig { questions, ..Default::default() }).unwrap();
    let tracks = course.tracks();
    let poses = tracks.spawn(1, Spawn::Anywhere { seed: 0, aside: 0.8, turned: 0.5 }).unwrap();
    // So slow that the cars stay on the road through all the replays.
    let car = Bicycle { time_step: 1e-6, ..Bicycle::for_half_width(HALF_WIDTH) };
    let mut cars = Cars::new(tracks, car, &poses).unwrap();
    let actions = tracks.upload(&[[0.0, 1.0]; TRACKS]).unwrap();
    let mask = tracks.upload(&Vec::from_iter((0..TRACKS).map(|slot| slot % 100 == 0))).unwrap();
    // SAFETY: there is one thread.
    unsafe { course.set_in_place().and_then(|()| cars.set_in_place()).unwrap() };
    course.tracks().wait().unwrap();

    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    let mut time = |name: &str, calls: &mut dyn FnMut() -> hairpin::Result<()>| {
        stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        // SAFETY: the stream, the course and the cars outlive the replays.
        unsafe { hairpin::on_cuda_stream(stream.cu_stream() as usize, calls).unwrap() };
        let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = stream.end_capture(flags).unwrap().unwrap();
        criterion.bench_function(&format!("cuda/{name}, replayed"), |bencher| {
            bencher.iter_custom(|replays| {
                let started = Instant::now();
                (0..replays).for_each(|_| graph.launch().unwrap());
                stream.synchronize().unwrap();
                started.elapsed()
            })
        });
    };
    time("drive and step", &mut || {
        cars.drive(&actions).and_then(|()| course.step(cars.poses()).map(drop))
    });
    time("reset of 41", &mut || course.reset(&mask, hairpin::query::Respawn::NewTrack).map(drop));
}

/// Times the racing lines of 256 tracks.
fn lines(criterion: &mut Criterion, device: &Device) {
    let small = LineConfig::for_half_width(HALF_WIDTH);
    let cases = [
        ("default", Config::default(), small),
        ("long", Config::from_toml("scale = 11").unwrap(), small),
        (
            "grand-prix",
            Config::preset("grand-prix").unwrap(),
            LineConfig::of_preset("grand-prix").unwrap(),
        ),
    ];
    for (name, config, car) in cases {
        let mut pipeline = Pipeline::new(&config, 256, device).unwrap();
        pipeline.generate(&Seeds::run(0, 256)).unwrap();
        for objective in [Objective::Curvature, Objective::Time] {
            let (tracks, title) =
                (pipeline.resident(), format!("lines of least {objective}, {name} tracks"));
            let plan = || RacingLines::new(tracks, LineConfig { objective, ..car }).unwrap();
            time(criterion, tracks, &title, 256, || plan().answers().clone());
        }
    }
}

/// Both grids, 128 nodes a side, and a step with the ground.
fn hills(criterion: &mut Criterion, device: &Device) {
    let hilly = Config::from_toml("height_range = 0.1\nmax_bank = 0.15").unwrap();
    for (name, config) in [("flat", &Config::default()), ("hilly", &hilly)] {
        let pipeline = pipeline(config, device);
        let grids = || Grids::new(pipeline.resident(), GridConfig::square(128)).unwrap();
        let title = format!("grids, {name} tracks");
        time(criterion, pipeline.resident(), &title, TRACKS, || grids().answers().clone());
    }
    let questions = Questions { ground: true, ..Default::default() };
    step(criterion, "step with the ground", pipeline(&hilly, device), questions, TRACKS);
}

/// A step of four cars on each `f1tenth` track, and what one car sees.
fn races(criterion: &mut Criterion, device: &Device) {
    let (config, car) =
        (Config::preset("f1tenth").unwrap(), Bicycle::of_preset("f1tenth").unwrap());
    let (body, lidar) = (Some(car.body), Some(Lidar::fan(108, 1.5 * PI, 30.0)));
    let cones = Some(Cones { spacing: 1.0, nearest: 12, max_range: 10.0, field_of_view: PI });
    for (name, agents, questions) in [
        (
            "4 cars with 108 rays",
            4,
            Questions { body, lidar, rivals: Some(3), ..Default::default() },
        ),
        (
            "96 x 96 images",
            1,
            Questions { body, camera: Some(Camera::square(96)), ..Default::default() },
        ),
        ("12 cones", 1, Questions { cones, ..Default::default() }),
        ("nothing more", 1, Questions::default()),
    ] {
        // Several start on the grid, where they see each other.
        let anywhere = Spawn::Anywhere { seed: 0, aside: 0.8, turned: 0.5 };
        let spawn = if agents > 1 { Spawn::default() } else { anywhere };
        let config =
            (pipeline(&config, device), CourseConfig { agents, questions, ..Default::default() });
        let mut course = Course::new(config.0, &config.1).unwrap();
        let (tracks, name) = (course.tracks().clone(), format!("f1tenth, {name}"));
        let poses = tracks.spawn(agents, spawn).unwrap();
        time(criterion, &tracks, &name, TRACKS * agents, || course.step(&poses).unwrap());
    }
}

/// Drones that are all round their laps, and move at every step.
fn drones(criterion: &mut Criterion, device: &Device) {
    let courses = pipeline(&Config::preset("fpv").unwrap(), device);
    let (tracks, host) = (courses.resident().clone(), courses.tracks().unwrap());
    let mut poses = [0, 1].map(|step| {
        let on_line = |track: Track| {
            let line = track.gates().unwrap().line();
            line[(track.index() + step) % line.len()]
        };
        tracks.upload(&Vec::from_iter(host.iter().map(on_line))).unwrap()
    });
    let mut course = GateCourse::new(courses, GateCourseConfig::default()).unwrap();
    time(criterion, &tracks, "step of drones", TRACKS, || {
        poses.swap(0, 1);
        course.step(&poses[0]).unwrap()
    });
}

fn queries(criterion: &mut Criterion) {
    let backends = [Backend::Cpu, Backend::Cuda, Backend::Wgpu].into_iter();
    let devices = backends.filter_map(|backend| Device::open(backend, 0).ok());
    for device in devices.filter(|device| !device.is_software()) {
        lines(criterion, &device);
        hills(criterion, &device);
        races(criterion, &device);
        drones(criterion, &device);
        let default = Config::default();
        // Relaxing lengthens a small track more than a large one, hence a scale over 10.
        let long = Config::from_toml("scale = 11").unwrap();
        let lengths = [&long, &default].map(|config| mean_length(&pipeline(config, &device)));
        assert!(lengths[0] >= 10.0 * lengths[1], "the long tracks are too short: {lengths:?}");

        for (name, config) in [("default", &default), ("long", &long)] {
            let body = Some(Bicycle::for_half_width(HALF_WIDTH).body);
            let look_ahead = Some((1..=16).map(|point| 0.5 * HALF_WIDTH * point as f32).collect());
            let questions = Questions { body, look_ahead, ..Default::default() };
            #[cfg(feature = "cuda")]
            if device.backend() == Backend::Cuda && name == "default" {
                graphs(criterion, pipeline(config, &device), questions.clone());
            }
            let title = format!("step, {name} tracks");
            step(criterion, &title, pipeline(config, &device), questions, TRACKS);

            let tracks = pipeline(config, &device);
            for per_track in [1, 16] {
                boxes(criterion, &tracks, per_track, name);
            }
            scans_off_the_road(criterion, &tracks, name);
            for rays in [64, 1080] {
                let lidar = Some(Lidar::fan(rays, 1.5 * PI, 100.0));
                let questions = Questions { lidar, ..Default::default() };
                let title = format!("{rays} rays, {name} tracks");
                step(criterion, &title, pipeline(config, &device), questions, TRACKS * rays);
            }
        }
    }
}

criterion_group!(benches, queries);
criterion_main!(benches);
