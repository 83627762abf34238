//! Racing lines on grades, bankings and crests.

use hairpin::query::{LineConfig, Objective, Output, RacingLine, RacingLines, SpeedLimits};

use super::*;
use crate::common::{edges, hilly_grand_prix};

const GRAVITY: f64 = 9.81;

/// The fastest line round a ring of this `radius` and next to no width, whose height and banking follow
/// from the angle.
fn round_a_ring(radius: f64, limits: SpeedLimits, hills: impl Fn(f64) -> [f64; 2]) -> RacingLine {
    let angles = (0..1000).map(|step| TAU * f64::from(step) / 1000.0);
    let ring = road(
        angles.clone().map(|angle| [radius * angle.cos(), radius * angle.sin()]).collect(),
        |_| [2.0; 2],
    );
    let [height, bank] =
        [0, 1].map(|part| angles.clone().map(|angle| hills(angle)[part]).collect());
    let tracks =
        Pipeline::from_roads(&Config::default(), &[Road { height, bank, ..ring }], &Device::cpu());
    let config = LineConfig { margin: 1.99, limits, ..LineConfig::of_preset("kart").unwrap() };
    tracks.unwrap().tracks().unwrap().get(0).unwrap().racing_line(config).unwrap()
}

fn extremes(line: &RacingLine) -> [f32; 2] {
    [f32::min, f32::max].map(|end| line.speed.iter().copied().reduce(end).unwrap())
}

#[test]
fn a_banked_ring_is_driven_at_the_textbook_speed() {
    let limits = SpeedLimits { top_speed: 99.0, grip: 12.0, acceleration: 5.0, braking: 9.0 };
    for lean in [-0.2f64, 0.0, 0.3] {
        let (friction, slope) = (12.0 / GRAVITY, lean.tan());
        let speed = (60.0 * GRAVITY * (friction + slope) / (1.0 - friction * slope)).sqrt();
        let line = round_a_ring(60.0, limits, |_| [5.0, -lean]);
        assert_near(line.lap_time, TAU * 60.0 / speed, 0.01 * f64::from(line.lap_time), lean);
    }
}

#[test]
fn a_car_keeps_its_wheels_down_over_a_crest() {
    let limits = SpeedLimits { top_speed: 99.0, grip: 400.0, acceleration: 99.0, braking: 99.0 };
    // The crests have a radius of 400² / (4 × 20²) = 100.
    let line = round_a_ring(400.0, limits, |angle| [4.0 * (20.0 * angle).cos(), 0.0]);
    let flying = (GRAVITY * 100.0).sqrt();
    assert_near(extremes(&line)[0], 0.99 * flying, 0.02 * flying, "the least speed");
}

#[test]
fn a_weak_car_trades_speed_for_height() {
    let limits = SpeedLimits { top_speed: 30.0, grip: 40.0, acceleration: 1e-3, braking: 40.0 };
    let line = round_a_ring(200.0, limits, |angle| [10.0 * angle.sin(), 0.0]);
    let [slowest, fastest] = extremes(&line);
    assert_near(fastest, 30.0, 1e-3, "the greatest speed");
    assert_near(slowest, (900.0 - 2.0 * GRAVITY * 20.0).sqrt(), 0.05, "the least speed");
}

#[test]
fn speeds_are_within_grip_on_the_real_surface_and_agree_between_backends() {
    let tracks = make(&hilly_grand_prix(), Seeds::run(3, 2), &Device::cpu());
    let times = [Objective::Curvature, Objective::Time].map(|objective| {
        let car = LineConfig { objective, ..LineConfig::of_preset("grand-prix").unwrap() };
        let lines = Vec::from_iter(tracks.iter().map(|track| track.racing_line(car).unwrap()));
        for (index, line) in lines.iter().enumerate() {
            let alone =
                DeviceTracks::from_host(&tracks.select(&[index]).unwrap(), &Device::cpu()).unwrap();
            let ground = alone.ground(&line.points).unwrap();
            let [points, normals] = [Output::Position, Output::GroundNormal]
                .map(|it| ground.read::<[f32; 3]>(it).unwrap());
            let (count, plan) = (points.len(), edges(&line.points));
            let run = |edge: usize| {
                plan[edge % count]
                    .length()
                    .hypot((points[(edge + 1) % count][2] - points[edge % count][2]).into())
            };
            let speeds = |edge: usize| {
                f64::from(line.speed[edge % count] + line.speed[(edge + 1) % count]) / 2.0
            };
            let velocity = |edge: usize, axis: usize| {
                f64::from(points[(edge + 1) % count][axis] - points[edge % count][axis])
                    * speeds(edge)
                    / run(edge)
            };
            let seconds = |edges: std::ops::Range<usize>| {
                edges.map(|edge| run(edge) / speeds(edge)).sum::<f64>()
            };
            assert_near(line.lap_time, seconds(0..count), 1e-3 * seconds(0..count), "the time");
            // The tyres' mean force over six edges, which is the stretch that crests are measured over,
            // against the load on the ground in their middle.
            let mut used = Vec::from_iter((0..count).map(|edge| {
                let time = seconds(edge..edge + 6).midpoint(seconds(edge + 1..edge + 7));
                let force = [0, 1, 2].map(|axis| {
                    (velocity(edge + 6, axis) - velocity(edge, axis)) / time
                        + [0.0, 0.0, GRAVITY][axis]
                });
                let normal = |axis: usize| {
                    f64::from(normals[(edge + 3) % count][axis] + normals[(edge + 4) % count][axis])
                        / 2.0
                };
                let load: f64 = (0..3).map(|axis| force[axis] * normal(axis)).sum();
                (force.iter().map(|part| part * part).sum::<f64>() - load * load).sqrt()
                    / (load * 28.0 / GRAVITY)
            }));
            used.sort_by(f64::total_cmp);
            assert!(
                used[0] >= 0.0 && (0.95..1.1).contains(&used[count * 99 / 100]),
                "{:?}",
                &used[count * 98 / 100..]
            );
        }
        for device in devices() {
            let resident = DeviceTracks::from_host(&tracks, &device).unwrap();
            let got: Vec<f32> =
                RacingLines::new(&resident, car).unwrap().answers().read(Output::LapTime).unwrap();
            for (got, line) in got.into_iter().zip(&lines) {
                assert_near(got, line.lap_time.into(), 0.002 * f64::from(got), &device);
            }
        }
        lines.iter().map(|line| line.lap_time).sum::<f32>()
    });
    assert!(times[1] < times[0], "{times:?}");
}
