//! Devices, batches and an independent judge for the tests.

use std::io::Write;

use hairpin::{Backend, Config, Device, Pipeline, Seeds, Track, Tracks};
use kurbo::{Line, Point};
use proptest::test_runner::{Config as Cases, RngSeed};

/// The GPU to test: the one that `HAIRPIN_TEST_BACKEND` demands, or else WGPU if it is there.
pub fn gpu() -> Option<Device> {
    if let Ok(backend) = std::env::var("HAIRPIN_TEST_BACKEND") {
        return Some(Device::open(backend.parse().unwrap(), 0).unwrap());
    }
    Device::open(Backend::Wgpu, 0).inspect_err(|error| report_skip(error)).ok()
}

pub fn report_skip(reason: &dyn std::fmt::Display) {
    // Straight to the stream, because the test harness hides `eprintln!`.
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let _ = writeln!(std::io::stderr(), "SKIPPED on the GPU: {test}: {reason}");
}

/// A wgpu device of the test's own, where WGPU is being tested. It has WebGPU's default limits, so
/// no buffer is over 128 MiB.
#[cfg(feature = "wgpu")]
pub fn lent_gpu() -> Option<&'static (Device, wgpu::Device, wgpu::Queue)> {
    static LENT: std::sync::OnceLock<(Device, wgpu::Device, wgpu::Queue)> =
        std::sync::OnceLock::new();
    if gpu()?.backend() != Backend::Wgpu {
        report_skip(&"it is for WGPU");
        return None;
    }
    Some(LENT.get_or_init(|| {
        let instance = wgpu::Instance::default();
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        (
            Device::from_wgpu(instance, adapter, device.clone(), queue.clone()).unwrap(),
            device,
            queue,
        )
    }))
}

/// The CPU, and the GPU if there is one.
pub fn devices() -> Vec<Device> {
    [Some(Device::cpu()), gpu()].into_iter().flatten().collect()
}

/// The same `cases` random cases on every run.
pub fn seeded(cases: u32) -> Cases {
    let rng_seed = RngSeed::Fixed(2027);
    Cases { cases, rng_seed, failure_persistence: None, max_shrink_iters: 32, ..Cases::default() }
}

pub fn config(toml: &str) -> Config {
    Config::from_toml(toml).unwrap()
}

/// Mount Panorama's kind of hills, on a circuit of its size.
pub fn hilly_grand_prix() -> Config {
    let mut config = Config::preset("grand-prix").unwrap();
    let keys = "height_range = 60\nmax_grade = 0.12\nmin_vertical_radius = 400\nmax_bank = 0.15";
    config.update_from_toml(keys).unwrap();
    config
}

pub fn make(config: &Config, seeds: impl Into<Seeds>, device: &Device) -> Tracks {
    let seeds = seeds.into();
    let mut pipeline = Pipeline::new(config, seeds.len(), device).unwrap();
    pipeline.generate(&seeds).unwrap();
    pipeline.tracks().unwrap()
}

/// A pipeline with the tracks of run 1, and those on the host.
pub fn filled(config: &Config, count: usize, device: &Device) -> (Pipeline, Tracks) {
    let mut pipeline = Pipeline::new(config, count, device).unwrap();
    pipeline.generate(&Seeds::run(1, count)).unwrap();
    let tracks = pipeline.tracks().unwrap();
    (pipeline, tracks)
}

pub fn points(line: &[[f32; 2]]) -> Vec<Point> {
    line.iter().map(|&[x, y]| Point::new(x.into(), y.into())).collect()
}

/// The edges of a closed polyline.
pub fn edges(line: &[[f32; 2]]) -> Vec<Line> {
    let points = points(line);
    (0..points.len()).map(|i| Line::new(points[i], points[(i + 1) % points.len()])).collect()
}

pub fn meet(a: Line, b: Line) -> bool {
    let apart = |a: Line, b: Line| {
        (a.p1 - a.p0).cross(b.p0 - a.p0) * (a.p1 - a.p0).cross(b.p1 - a.p0) > 0.0
    };
    let [box_a, box_b] = [a, b].map(|line| kurbo::Rect::from_points(line.p0, line.p1));
    box_a.overlaps(box_b) && !apart(a, b) && !apart(b, a)
}

/// Why nobody could drive this road, by brute force in `f64`.
pub fn flaw(track: Track) -> Option<&'static str> {
    let count = track.count();
    let lines = [track.center(), track.left(), track.right()].map(edges);
    let all: Vec<_> = lines.iter().flatten().copied().enumerate().collect();
    let joined = |i: usize, j: usize| i / count == j / count && (j - i == 1 || j - i == count - 1);
    let [center, left, right] = &lines;
    let each = || center.iter().zip(left).zip(right).map(|((c, l), r)| (c.p1 - c.p0, *c, *l, *r));
    if count < 6 {
        Some("too few points")
    } else if all
        .iter()
        .any(|&(i, a)| all[i + 1..].iter().any(|&(j, b)| !joined(i, j) && meet(a, b)))
    {
        Some("two edges meet")
    } else if each()
        .any(|(ahead, c, l, r)| ahead.cross(l.p0 - c.p0) <= 0.0 || ahead.cross(r.p0 - c.p0) >= 0.0)
    {
        Some("a border is on the wrong side")
    } else if each()
        .any(|(ahead, _, l, r)| ahead.dot(l.p1 - l.p0) <= 0.0 || ahead.dot(r.p1 - r.p0) <= 0.0)
    {
        Some("a border runs backwards")
    } else {
        None
    }
}

/// Whether two tracks have the same points, to the bit.
pub fn same(a: Track, b: Track) -> bool {
    (a.center(), a.left(), a.right(), a.defects()) == (b.center(), b.left(), b.right(), b.defects())
}
