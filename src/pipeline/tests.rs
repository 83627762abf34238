//! What is compiled, and that it compiles for CUDA.

use super::import_kernel::{Import, Source};
use super::make::Make;
use super::*;
use crate::backend::cuda::testing::{assert_compiles, assert_takes_every_hint, spilled_bytes};
use crate::generators::{Generator, Mix};
use crate::math::Padding;

fn spec(config: &Config) -> KernelSpec {
    KernelSpec { padding: Padding::Tight, ..Pipeline::new(config, 0, &Device::cpu()).unwrap().spec }
}

/// Track kernels trade a few spilled values for occupancy: see [`KernelSpec::resident_units`].
fn assert_spills_little(spec: KernelSpec, label: &str) {
    let spilled = spilled_bytes(Make(spec), label);
    assert!(spilled <= 128, "{label} spills {spilled} bytes");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_generator() {
    for &generator in Generator::ALL {
        assert_spills_little(spec(&Config::new(generator)), generator.name());
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_other_track_kernels() {
    let mixed =
        spec(&Config::new(Mix::new(Generator::ALL.iter().map(|&each| (each, 1.0))).unwrap()));
    let narrow = spec(&Config::from_toml("half_width = 0.03").unwrap());
    let long = spec(&Config::from_toml("scale = 1200\nhalf_width = 6\nspacing = 2").unwrap());
    assert_spills_little(mixed, "mixed");
    assert_spills_little(narrow, "narrow");
    assert_spills_little(spec(&Config::preset("grand-prix").unwrap()), "grand-prix");
    assert_spills_little(long, "long");
    assert_spills_little(spec(&Config::preset("fpv").unwrap()), "gates");
    let hilly = KernelSpec { hilly: true, ..spec(&Config::default()) };
    assert_spills_little(hilly, "hilly");
    assert_compiles(Import { spec: hilly, source: Source::Roads }, "import-hilly-roads");
    assert_compiles(centerlines::Centerlines(mixed), "centerlines");
    assert_compiles(Import { spec: long, source: Source::Centerlines }, "import-centerlines");
    assert_compiles(Import { spec: narrow, source: Source::Array }, "import-array");
    assert_compiles(Import { spec: narrow, source: Source::Roads }, "import-roads");
    assert_compiles(pool::DrawTracks, "draw-tracks");
    assert_compiles(store::Clear, "clear");
    assert_compiles(arrays::RoadDirections, "directions");
    assert_compiles(crate::track::CompleteSlots, "complete");
    assert_compiles(crate::track::CopySlots, "copy");
}

#[test]
fn the_track_kernel_takes_every_hint_for_cuda() {
    assert_takes_every_hint(Make(spec(&Config::default())));
}

#[test]
fn new_values_and_weights_keep_the_kernel() {
    let mut config = Config::from_toml("generator = 'bezier,voronoi'\nhalf_width = 0.05").unwrap();
    let mut pipeline = Pipeline::new(&config, 2, &Device::cpu()).unwrap();
    let compiled = pipeline.spec;
    config.update_from_toml("generator = 'bezier'\nhalf_width = [0.08, 0.2]\nrad = 0.2").unwrap();
    pipeline.set_config(&config).unwrap();
    pipeline.set_per_track("scale", Some(&[0.5, 1.5])).unwrap();
    assert_eq!(pipeline.spec, compiled);
}
