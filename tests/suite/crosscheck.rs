//! The kernels on a GPU against the same kernels on the CPU, stage by stage and end to end.

use std::cell::Cell;

use hairpin::params::SiteLayout;
use hairpin::{Config, Device, Generator, Pipeline, Seeds, Track, Tracks, centerlines};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::common::{config, flaw, gpu, make, points, same, seeded};
use crate::random::{steady, values};

/// In half-widths. The solver amplifies rounding; the other stages only accumulate it.
const SOLVED: f64 = 0.01;
const ROUNDED: f64 = 0.001;
/// Rounding tips a few tracks over a threshold, such as into one more bead or attempt.
const MOST_PARTED: f64 = 0.01;

fn farthest(a: &[[f32; 2]], b: &[[f32; 2]]) -> f64 {
    points(a).iter().zip(points(b)).map(|(p, q)| p.distance(q)).fold(0.0, f64::max)
}

fn agree(a: Track, b: Track, tolerance: f64) -> bool {
    let near = |p, q| farthest(p, q) <= tolerance * f64::from(b.half_width());
    let close = |p: f32, q: f32| (p - q).abs() <= 0.01 * q.abs();
    let (ours, theirs) = (a.measures(), b.measures());
    let bends_alike = |(p, q): (&f32, &f32)| (p - q).abs() <= 0.01 / theirs.min_radius;
    (a.count(), a.defects(), a.winding(), a.attempts(), a.seed(), a.angles_ok())
        == (b.count(), b.defects(), b.winding(), b.attempts(), b.seed(), b.angles_ok())
        && near(a.center(), b.center())
        && (!b.is_valid() || near(a.left(), b.left()) && near(a.right(), b.right()))
        && a.arc_length().iter().zip(b.arc_length()).all(|(&p, &q)| close(p, q))
        && (!b.is_valid() || a.curvature().iter().zip(b.curvature()).all(bends_alike))
        && close(ours.length, theirs.length)
        && close(ours.compactness, theirs.compactness)
        && (!b.is_valid() || close(ours.min_radius, theirs.min_radius))
}

/// Runs `compare`, which says for each item whether the backends agree, on random cases.
fn mostly_agree<T: std::fmt::Debug>(
    label: &str,
    cases: impl Strategy<Value = T>,
    compare: impl Fn(T, u64) -> Vec<bool>,
) {
    let (parted, total) = (Cell::new(0), Cell::new(0));
    let count = |(case, run)| {
        let agreements = compare(case, run);
        total.set(total.get() + agreements.len());
        parted.set(parted.get() + agreements.iter().filter(|&&agrees| !agrees).count());
        Ok(())
    };
    TestRunner::new(seeded(10)).run(&(cases, any::<u64>()), count).unwrap();
    let (parted, total) = (parted.get(), total.get());
    assert!(
        total > 0 && parted as f64 <= MOST_PARTED * total as f64,
        "{label}: {parted} of {total} differ"
    );
}

fn agreements(ours: &Tracks, reference: &Tracks, tolerance: f64) -> Vec<bool> {
    ours.iter().filter(|track| track.is_valid()).for_each(|track| assert_eq!(flaw(track), None));
    ours.iter().zip(reference.iter()).map(|(a, b)| agree(a, b, tolerance)).collect()
}

#[test]
fn generators() {
    let Some(device) = gpu() else { return };
    for generator in steady() {
        let cases = (values(generator, 0.5), prop::sample::select(SiteLayout::ALL), any::<bool>());
        mostly_agree(generator.name(), cases, |(mut config, layout, clip), run| {
            config.generators.voronoi.site_layout = layout;
            config.generators.checkpoint.clip_fallback = clip;
            config.generators.checkpoint.best_of_k = if clip { 1 } else { 4 };
            let [ours, reference] = [&device, &Device::cpu()]
                .map(|device| centerlines(&config, &Seeds::run(run, 24), device).unwrap());
            ours.iter()
                .zip(&reference)
                .map(|(a, b)| farthest(a, b) < 2e-4 * config.shape.scale.high())
                .collect()
        });
    }
}

/// Gives both backends the same centerlines, and so tests only the stages after the generator.
fn stages(label: &str, keys: &str, tolerance: f64) {
    let Some(device) = gpu() else { return };
    mostly_agree(label, values(Generator::Polar, 0.3), |mut config, run| {
        config.update_from_toml(keys).unwrap();
        let lines = centerlines(&config, &Seeds::run(run, 24), &Device::cpu()).unwrap();
        let lines: Vec<Vec<_>> =
            lines.iter().map(|line| line.iter().map(|p| p.map(f64::from)).collect()).collect();
        let [ours, reference] = [&device, &Device::cpu()].map(|device| {
            Pipeline::from_centerlines(&config, &lines, device).unwrap().tracks().unwrap()
        });
        agreements(&ours, &reference, tolerance)
    });
}

#[test]
fn beads_and_judge() {
    stages("beads", "capacity = 384\nrelax_enable = false\nhalf_width = 0.04", ROUNDED);
}

#[test]
fn smoothing() {
    stages("smoothing", "capacity = 384\nrelax_iters = 0\nhalf_width = 0.04", ROUNDED);
}

#[test]
fn sweeps() {
    stages("sweeps", "capacity = 384", SOLVED);
}

/// A GPU's neighbour lists are too short for these gaps, and the CPU's are not.
#[test]
fn crowded_sweeps() {
    let keys = "capacity = 384\nscale = 1\nhalf_width = 0.04\nrelax_margin = 5\nrelax_iters = 6";
    stages("crowded sweeps", keys, SOLVED);
}

#[test]
fn spline_and_varying_width() {
    let keys =
        "capacity = 1024\nscale = 1\nhalf_width = 0.06\nmin_half_width = 0.04\nspacing = 0.01";
    stages("spline", keys, SOLVED);
}

#[test]
fn inflation_and_measures() {
    let Some(device) = gpu() else { return };
    mostly_agree("roads", values(Generator::Hull, 0.3), |mut config, run| {
        (config.road.capacity, config.road.max_attempts) = (Some(384), 1);
        let tracks = make(&config, Seeds::run(run, 24), &Device::cpu());
        let roads: Vec<_> =
            tracks.iter().filter(|track| track.count() > 0).map(Track::to_road).collect();
        let [ours, reference] = [&device, &Device::cpu()]
            .map(|device| Pipeline::from_roads(&config, &roads, device).unwrap().tracks().unwrap());
        let same_shape = |(a, b): (Track, Track)| {
            let (a, b) = (a.measures(), b.measures());
            a.corners == b.corners && (a.longest_straight - b.longest_straight).abs() < 1e-4
        };
        let shapes = ours.iter().zip(reference.iter()).map(same_shape);
        agreements(&ours, &reference, ROUNDED)
            .into_iter()
            .zip(shapes)
            .map(|(a, b)| a && b)
            .collect()
    });
}

#[test]
fn end_to_end() {
    let Some(device) = gpu() else { return };
    for generator in steady() {
        // One capacity that fits all the cases, so that they share a kernel.
        let mut largest = Config::new(generator);
        largest.shape.scale = 1.6.into();
        let capacity = Pipeline::new(&largest, 0, &Device::cpu()).unwrap().capacity() as u32;
        mostly_agree(generator.name(), values(generator, 0.2), |mut config, run| {
            config.road.capacity = Some(capacity);
            let [ours, reference] =
                [&device, &Device::cpu()].map(|device| make(&config, Seeds::run(run, 24), device));
            agreements(&ours, &reference, SOLVED)
        });
    }
}

#[test]
fn a_mix_of_long_tracks_in_global_scratch() {
    let Some(device) = gpu() else { return };
    let long = config("generator = 'bezier,polar'\nscale = 800\nhalf_width = 1.5");
    let [ours, reference] = [&device, &Device::cpu()].map(|device| make(&long, 0..6, device));
    assert!(ours.iter().any(|track| track.count() > 4096) && ours.valid_count() == 6);
    assert!(
        ours.iter().zip(reference.iter()).filter(|&(a, b)| agree(a, b, 5.0 * SOLVED)).count() >= 5
    );
    assert!(same(ours.get(4).unwrap(), make(&long, 4..5, &device).get(0).unwrap()));
}

/// The rings of these fit in 48 KB of shared memory or in 32 KB, and the rest does not.
#[test]
fn roads_and_gate_courses_with_their_cold_rows_in_global_memory() {
    let Some(device) = gpu() else { return };
    for (preset, capacity) in
        [("grand-prix", None), ("kart", None), ("fpv", Some(1400)), ("fpv", Some(900))]
    {
        let mut config = Config::preset(preset).unwrap();
        config.road.capacity = capacity;
        let [ours, reference] = [&device, &Device::cpu()].map(|device| make(&config, 0..4, device));
        let is_alike = |(a, b): &(Track, Track)| (a.length() / b.length() - 1.0).abs() < 1e-3;
        let alike = ours.iter().zip(reference.iter()).filter(is_alike).count();
        assert!(ours.valid_count() == 4 && alike >= 3, "{preset}: {alike} are alike");
    }
}

/// On one backend too, a change of 1e-6 moves this flow's result visibly, so measures are compared.
#[test]
fn repulsive() {
    let Some(device) = gpu() else { return };
    let config = Config::new(Generator::Repulsive);
    let [ours, reference] = [&device, &Device::cpu()].map(|device| make(&config, 0..6, device));
    let mean =
        |tracks: &Tracks| tracks.iter().map(|track| track.measures().compactness).sum::<f32>();
    assert!((mean(&ours) / mean(&reference) - 1.0).abs() < 0.2);
    for (a, b) in ours.iter().zip(reference.iter()) {
        assert!(a.is_valid() && flaw(a).is_none());
        assert!(a.attempts() != b.attempts() || (a.length() / b.length() - 1.0).abs() < 0.05);
    }
}
