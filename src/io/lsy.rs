//! Gate courses as the TOML of lsy_drone_racing, which is that of its table `env.track`.
//!
//! Its gates have one size. A table `hairpin`, which it passes over, has the keys that say ours.

use std::io;

use serde::{Deserialize, Serialize};

use super::fault::Fault;
use crate::config::widen;
use crate::math::{Rotation, Vec3, atan2};
use crate::pipeline::rules_of;
use crate::{Config, Gate, Gates, Track};

/// Where its drones rest over the floor, and how far under that they may go.
const RESTING_HEIGHT: f64 = 0.01;
const LOWEST: f64 = -0.001;

#[derive(Deserialize, Serialize)]
struct Document {
    env: Env,
    #[serde(default)]
    hairpin: toml::Table,
}

#[derive(Deserialize, Serialize)]
struct Env {
    track: Course,
}

#[derive(Deserialize, Serialize)]
struct Course {
    #[serde(default)]
    randomize: bool,
    gates: Vec<Pose>,
    #[serde(default)]
    obstacles: Vec<Obstacle>,
    #[serde(skip_deserializing)]
    drones: Vec<Drone>,
    safety_limits: Option<Limits>,
}

/// Roll, pitch and yaw turn about the fixed x, y and z, in that order.
#[derive(Deserialize, Serialize)]
struct Pose {
    pos: [f64; 3],
    rpy: [f64; 3],
}

/// A pole that hangs down from its position.
#[derive(Deserialize, Serialize)]
struct Obstacle {
    pos: [f64; 3],
}

#[derive(Serialize)]
struct Drone {
    #[serde(flatten)]
    pose: Pose,
    vel: [f64; 3],
    ang_vel: [f64; 3],
}

#[derive(Deserialize, Serialize)]
struct Limits {
    pos_limit_low: [f64; 3],
    pos_limit_high: [f64; 3],
}

/// The inverse of [`Rotation::of_angles`]. Straight up or down any yaw will do, and the roll makes up for it.
fn roll_pitch_yaw(rotation: Rotation) -> [f32; 3] {
    let forward = rotation.turn(Vec3::new(1.0, 0.0, 0.0));
    let (yaw, pitch) = (atan2(forward.y, forward.x), atan2(-forward.z, forward.plan().length()));
    let left = Rotation::of_angles(yaw, pitch, 0.0)
        .inverse()
        .after(rotation)
        .turn(Vec3::new(0.0, 1.0, 0.0));
    [atan2(left.z, left.y), pitch, yaw]
}

pub fn write(track: Track, gates: Gates, warning: Option<String>) -> io::Result<Vec<u8>> {
    let pose = |gate: Gate| Pose {
        pos: gate.position.map(widen),
        rpy: roll_pitch_yaw(gate.rotation())
            .map(|angle| (f64::from(angle) * 1e6).round() / 1e6 + 0.0),
    };
    let start = gates.line().windows(2).next().map(|edge| {
        let [[x, y, _], [next_x, next_y, _]] = [edge[0], edge[1]];
        let yaw = widen(atan2(next_y - y, next_x - x));
        let pose = Pose { pos: [widen(x), widen(y), RESTING_HEIGHT], rpy: [0.0, 0.0, yaw] };
        Drone { pose, vel: [0.0; 3], ang_vel: [0.0; 3] }
    });
    let [x, y, z] = gates.arena().map(widen);
    let limits = Limits {
        pos_limit_low: [-x / 2.0, -y / 2.0, LOWEST],
        pos_limit_high: [x / 2.0, y / 2.0, z],
    };
    let keys = [
        ("gate_width", gates.width()),
        ("gate_frame", gates.frame()),
        ("gate_depth", gates.depth()),
        ("drone_radius", gates.drone_radius()),
        ("min_turn_radius", rules_of(&track.config().table(), track.seed()).turn_radius),
    ];
    let track = Course {
        randomize: false,
        gates: gates.iter().map(pose).collect(),
        // Its simulator fails without an obstacle, so there is one under the floor.
        obstacles: vec![Obstacle { pos: [0.0, 0.0, -1.0] }],
        drones: start.into_iter().collect(),
        safety_limits: Some(limits),
    };
    let hairpin = keys.into_iter().map(|(key, value)| (key.into(), widen(value).into())).collect();
    let text =
        toml::to_string(&Document { env: Env { track }, hairpin }).map_err(io::Error::other)?;
    Ok((warning.map_or(String::new(), |warning| format!("# {warning}\n")) + &text).into())
}

/// What a file holds.
pub struct GateFile {
    pub gates: Vec<Gate>,
    /// That of `crazyflie`, with the file's arena and keys.
    pub config: Config,
    pub obstacles: usize,
}

pub fn read(text: &str) -> Result<GateFile, Fault> {
    let Document { env: Env { track }, hairpin } = toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| 1 + text[..span.start].matches('\n').count() as u64);
        let cause =
            format!("this is no gate course with `[[env.track.gates]]`: {}", error.message());
        Fault { line, cause }
    })?;
    if track.randomize {
        return Err(Fault::new(
            "`randomize` is true, so its gates stand elsewhere in every episode",
        ));
    }
    let mut config = Config::preset("crazyflie")?;
    // The preset's own limits on where it puts gates are no fault of anyone else's.
    let own = &mut config.gates;
    (own.min_gate_spacing, own.min_gate_height, own.max_gate_height) =
        (Some(0.0.into()), None, None);
    if let Some(Limits { pos_limit_low: low, pos_limit_high: high }) = track.safety_limits {
        own.arena = [2.0 * high[0].max(-low[0]), 2.0 * high[1].max(-low[1]), high[2]];
    }
    config.update(&hairpin)?;
    let gate = |Pose { pos, rpy }| {
        let [roll, pitch, yaw] = rpy.map(|angle| (angle % std::f64::consts::TAU) as f32);
        let Rotation { x, y, z, w } = Rotation::of_angles(yaw, pitch, roll);
        Gate { position: pos.map(|along| along as f32), orientation: [x, y, z, w] }
    };
    Ok(GateFile {
        gates: track.gates.into_iter().map(gate).collect(),
        config,
        obstacles: track.obstacles.iter().filter(|it| it.pos[2] > 0.0).count(),
    })
}
