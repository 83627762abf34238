//! Finished roads a second: backends × generators × batch sizes, then track length and resets.

use std::time::Duration;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use hairpin::{Backend, Config, Device, Generator, Pipeline, Seeds};

/// Every backend that is present. A GPU emulated on the CPU says nothing about speed.
fn devices() -> impl Iterator<Item = Device> {
    let open =
        |backend| Device::open(backend, 0).inspect_err(|error| eprintln!("skipped: {error}")).ok();
    [Backend::Cpu, Backend::Cuda, Backend::Wgpu]
        .into_iter()
        .filter_map(open)
        .filter(|device| !device.is_software())
}

/// Times `step` and the wait for the device, on a pipeline that is set up only if the benchmark runs.
fn time(
    criterion: &mut Criterion,
    device: &Device,
    name: &str,
    config: &Config,
    slots: usize,
    changed: usize,
) {
    let mut group = criterion.benchmark_group(device.backend().name());
    group.throughput(Throughput::Elements(changed as u64)).sampling_mode(SamplingMode::Flat);
    let (mut made, mut run) = (None, 0);
    let resets: Vec<_> = (0..changed).map(|index| index * slots / changed).collect();
    group.bench_function(BenchmarkId::new(name, changed), |bencher| {
        let pipeline = made.get_or_insert_with(|| {
            let mut pipeline = Pipeline::new(config, slots, device).unwrap();
            pipeline.generate(&Seeds::run(0, slots)).and_then(|()| pipeline.wait()).unwrap();
            pipeline
        });
        bencher.iter(|| {
            run += 1;
            let queued = if changed == slots {
                pipeline.generate(&Seeds::run(run, slots))
            } else {
                pipeline.regenerate(&resets)
            };
            queued.and_then(|()| pipeline.wait()).unwrap();
        });
    });
}

/// `hairpin::generate`, which also sizes and allocates its batch, and brings it to the host.
fn one_call(criterion: &mut Criterion) {
    let mut run = 0;
    criterion.bench_function("auto/one-call/4096", |bencher| {
        bencher.iter(|| {
            run += 1;
            hairpin::generate(&Config::default(), &Seeds::run(run, 4096)).unwrap()
        })
    });
}

fn all(criterion: &mut Criterion) {
    for device in devices() {
        let on_cpu = device.backend() == Backend::Cpu;
        for &generator in Generator::ALL {
            let sizes: &[usize] = match (generator, on_cpu) {
                (Generator::Repulsive, true) => &[1, 64],
                (Generator::Repulsive, false) => &[1, 64, 4096],
                (Generator::Bezier, false) => &[1, 64, 4096, 65_536, 1_000_000],
                _ => &[1, 64, 4096, 65_536],
            };
            for &size in sizes {
                time(criterion, &device, generator.name(), &Config::new(generator), size, size);
            }
            if generator != Generator::Repulsive {
                let mut narrow = Config::new(generator);
                narrow.road.half_width = 0.03.into();
                time(criterion, &device, &format!("{generator}-narrow"), &narrow, 4096, 4096);
            }
        }
        for (name, flat, keys) in [
            ("bezier", Config::default(), "height_range = 0.1"),
            ("grand-prix", Config::preset("grand-prix").unwrap(), "height_range = 60"),
        ] {
            let mut hilly = flat.clone();
            hilly.update_from_toml(&format!("{keys}\nmax_bank = 0.15")).unwrap();
            time(criterion, &device, &format!("{name}-flat"), &flat, 1024, 1024);
            time(criterion, &device, &format!("{name}-hilly"), &hilly, 1024, 1024);
        }
        for name in ["gates", "crazyflie", "fpv"] {
            time(criterion, &device, name, &Config::preset(name).unwrap(), 4096, 4096);
        }
        let long = Config::from_toml("half_width = 0.0047").unwrap();
        time(criterion, &device, "bezier-1800-beads", &long, 1024, 1024);
        time(criterion, &device, "regenerate-of-4096", &Config::default(), 4096, 41);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800));
    targets = all, one_call
}
criterion_main!(benches);
