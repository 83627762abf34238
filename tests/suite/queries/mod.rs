//! The queries on every device, against brute force in `f64`.

mod arrays;
mod collide;
mod coordinates;
mod course;
mod ground;
mod hilly_lines;
mod in_place;
mod laps;
mod layout;
mod lines;
mod localize;
mod oracle;
mod race;
mod rays;
mod resets;
mod rivals;
mod sights;

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use hairpin::{Config, Device, DeviceTracks, Pipeline, Road, Seeds, Tracks};
use kurbo::Vec2;
use proptest::prelude::*;

use self::oracle::Oracle;
use crate::common::{config, devices, make};

/// Tracks on a device, and the same ones for brute force.
struct Batch {
    resident: DeviceTracks,
    tracks: Tracks,
    oracles: Vec<Oracle>,
}

impl Batch {
    fn of(pipeline: &Pipeline) -> Self {
        let tracks = pipeline.tracks().unwrap();
        let oracles = tracks.iter().map(Oracle::new).collect();
        Self { resident: pipeline.resident().clone(), tracks, oracles }
    }

    /// The same spots on every track.
    fn poses(&self, spots: &[Spot]) -> Vec<[f32; 3]> {
        self.oracles.iter().flat_map(|road| spots.iter().map(|spot| spot.on(road))).collect()
    }

    /// Each of the poses with its place in the answers and its track.
    fn each<'a>(
        &'a self,
        poses: &'a [[f32; 3]],
    ) -> impl Iterator<Item = (usize, [f32; 3], &'a Oracle)> {
        let per_track = poses.len() / self.oracles.len();
        poses
            .iter()
            .enumerate()
            .map(move |(row, &pose)| (row, pose, &self.oracles[row / per_track]))
    }
}

/// A pose on any track.
#[derive(Clone, Copy, Debug)]
struct Spot {
    /// The share of the lap.
    along: f64,
    /// 1 is on the left border and −1 on the right.
    aside: f64,
    /// From the road's heading.
    turned: f64,
}

impl Spot {
    fn on(self, road: &Oracle) -> [f32; 3] {
        let place = road.place(self.along * road.length);
        let border = if self.aside > 0.0 { &road.left } else { &road.right };
        let point = place.on(&road.center).lerp(place.on(border), self.aside.abs());
        [point.x, point.y, road.tangent(place).atan2() + self.turned].map(|number| number as f32)
    }
}

/// On the road, beside it and far from it.
fn spots(count: usize) -> impl Strategy<Value = Vec<Spot>> {
    let aside = prop_oneof![4 => -1.0..1.0, 2 => -2.0..2.0, 1 => -40.0..40.0];
    let spot = (0.0..1.0, aside, -PI..PI);
    prop::collection::vec(
        spot.prop_map(|(along, aside, turned)| Spot { along, aside, turned }),
        count,
    )
}

fn road(center: Vec<[f64; 2]>, widths: impl Fn(f64) -> [f64; 2]) -> Road {
    let each = |side: usize| {
        (0..center.len()).map(|index| widths(index as f64 / center.len() as f64)[side]).collect()
    };
    Road { left_width: each(0), right_width: each(1), center, ..Road::default() }
}

/// Counter-clockwise from (0, 0): straights along y = 0 and y = 4 from x = −8 to 8, half-width 1.
fn stadium() -> Road {
    let bend = (0..8).map(|step| Vec2::from_angle(PI * (f64::from(step) / 8.0 - 0.5)) * 2.0);
    let half: Vec<_> = (0..8)
        .map(|x| [x.into(), 0.0])
        .chain(bend.map(|spoke| [8.0 + spoke.x, 2.0 + spoke.y]))
        .chain((1..=8).rev().map(|x| [x.into(), 4.0]))
        .collect();
    let other = half.iter().map(|[x, y]| [-x, 4.0 - y]);
    let mut road = road(half.iter().copied().chain(other).collect(), |_| [1.0; 2]);
    // Where the last bend ends, the inner border would dip below the line of its straight.
    road.left_width[40] = 1.1;
    road
}

/// Clockwise, with steps that vary nineteenfold, and a bulge many times the mean width.
fn flower(points: i32) -> Road {
    let point = |index: i32| {
        let even = -TAU * f64::from(index) / f64::from(points);
        let angle = even + 0.3 * (3.0 * even).sin();
        let point = Vec2::from_angle(angle) * (30.0 + 6.0 * (5.0 * angle).cos());
        [point.x, point.y]
    };
    let bulge = |share: f64| 6.0 * (-(30.0 * (share - 0.5).min(share)).powi(2)).exp();
    let widths = |share: f64| [0.5 + bulge((share + 0.5) % 1.0), 1.0 + 0.6 * (TAU * share).sin()];
    road((0..points).map(point).collect(), widths)
}

/// The first is the stadium. All are valid.
fn imported(device: &Device) -> Pipeline {
    let generated = make(&Config::default(), Seeds::run(5, 1), &Device::cpu());
    let hexagon = (0..6).map(|step| Vec2::from_angle(TAU * f64::from(step) / 6.0) * 5.0);
    let hexagon = road(hexagon.map(|point| [point.x, point.y]).collect(), |_| [2.0, 0.5]);
    let roads = [stadium(), flower(400), hexagon, generated.get(0).unwrap().to_road()];
    let pipeline = Pipeline::from_roads(&Config::default(), &roads, device).unwrap();
    assert_eq!(pipeline.tracks().unwrap().valid_count(), roads.len());
    pipeline
}

fn generated(count: usize, device: &Device) -> Pipeline {
    let mut pipeline = Pipeline::new(&Config::default(), count, device).unwrap();
    pipeline.generate(&Seeds::run(11, count)).unwrap();
    pipeline
}

static IMPORTED: LazyLock<Vec<Batch>> =
    LazyLock::new(|| devices().iter().map(|device| Batch::of(&imported(device))).collect());

/// On each device the imported roads, and generated ones of which some were just regenerated.
fn batches() -> impl Iterator<Item = &'static Batch> {
    static GENERATED: LazyLock<Vec<Batch>> = LazyLock::new(|| {
        let batch = |device| {
            let mut pipeline = generated(4, device);
            pipeline.regenerate(&[1, 3]).unwrap();
            Batch::of(&pipeline)
        };
        // The CPU only skips edges on laps longer than the default.
        let long = config("scale = 3\nmin_half_width = 0.04\nspacing = 0.04");
        let mut pipeline = Pipeline::new(&long, 4, &Device::cpu()).unwrap();
        pipeline.generate(&Seeds::run(2, 4)).unwrap();
        devices().iter().map(batch).chain([Batch::of(&pipeline)]).collect()
    });
    // A search skips blocks of 16 edges, up to 32 blocks at a time. The last lap has no padding.
    static LONG: LazyLock<Vec<Batch>> = LazyLock::new(|| {
        let roads = [129, 512, 527, 1041].map(flower);
        let pipeline = |device| Pipeline::from_roads(&Config::default(), &roads, device).unwrap();
        devices().iter().map(|device| Batch::of(&pipeline(device))).collect()
    });
    IMPORTED.iter().chain(GENERATED.iter()).chain(LONG.iter())
}

#[track_caller]
fn assert_near(got: impl Into<f64>, wanted: f64, tolerance: f64, what: impl std::fmt::Debug) {
    let got = got.into();
    assert!((got - wanted).abs() <= tolerance, "{got} is not {wanted}: {what:?}");
}
