//! Ready-made configs for kinds of racing.

use super::Config;
use crate::error::{Error, Result, choices};

/// What every preset of roads sets. A circuit is drawn with room for its road, so the solver only smooths.
const SHARED: &str = "
    generator = 'circuit'
    metres = true
    direction = 'random'
    relax_iters = 0
    max_attempts = 16
";

/// What gate courses start from. A route is much smoother than a road, so it needs few points.
const GATES: &str = "
    gates = true
    metres = true
    direction = 'random'
    max_attempts = 64
    num_points = 48
    num_points_per_segment = 4
";

/// A named config.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    /// What users type.
    pub name: &'static str,
    /// What it is for, in a line.
    pub about: &'static str,
    settings: &'static str,
}

impl Preset {
    /// Every preset of roads.
    pub const ALL: &[Self] = &[
        Self {
            name: "grand-prix",
            about: "Full-size circuits: 3.9 to 6.6 km long and 11 to 14 m wide",
            settings: "
                half_width = 7.0
                min_half_width = 5.5
                min_lap_length = 3900.0
                max_lap_length = 6600.0
                min_radius = 9.0
                max_straight = 2000.0
                min_corners = 8
                max_corners = 20
                num_points = 3072
            ",
        },
        Self {
            name: "kart",
            about: "Outdoor kart tracks: 800 to 1,600 m long and 7 to 9 m wide",
            settings: "
                half_width = 4.5
                min_half_width = 3.5
                min_lap_length = 800.0
                max_lap_length = 1600.0
                min_radius = 6.0
                max_straight = 200.0
                min_corners = 8
                max_corners = 20
                num_points = 1280
            ",
        },
        Self {
            name: "formula-student",
            about: "Driverless cone tracks: 200 to 500 m long and 3.2 to 4 m wide",
            settings: "
                half_width = 2.0
                min_half_width = 1.6
                min_lap_length = 200.0
                max_lap_length = 500.0
                min_radius = 3.0
                max_straight = 80.0
                min_corners = 6
                max_corners = 20
                num_points = 768
            ",
        },
        Self {
            name: "f1tenth",
            about: "Tracks for 1:10 cars: 120 to 300 m long and 2.2 m wide",
            settings: "
                half_width = 1.1
                min_lap_length = 120.0
                max_lap_length = 300.0
                min_radius = 1.5
                max_straight = 50.0
                min_corners = 6
                max_corners = 18
                num_points = 896
            ",
        },
    ];

    /// Every preset of gate courses.
    pub const GATES: &[Self] = &[
        Self {
            name: "gates",
            about: "The defaults of gate courses: 9 to 13 gates of 0.2 m",
            settings: "",
        },
        Self {
            name: "crazyflie",
            about: "Indoor courses for nano drones: 4 upright gates of 0.4 m in 5 × 3 × 2 m",
            settings: "
                gate_width = 0.4
                gate_frame = 0.16
                gate_depth = 0.02
                min_gates = 4
                max_gates = 4
                arena = [5.0, 3.0, 2.0]
                drone_radius = 0.07
                min_turn_radius = 0.3
                min_gate_spacing = 0.7
                min_gate_height = 0.5
                max_gate_height = 1.55
                max_gate_pitch = 0.0
                difficulty = 0.0
            ",
        },
        Self {
            name: "fpv",
            about: "Courses for racing quadcopters: 7 to 12 gates of 1.5 m in 30 × 30 × 8 m",
            settings: "
                gate_width = 1.5
                gate_frame = 0.3
                gate_depth = 0.1
                min_gates = 7
                max_gates = 12
                arena = [30.0, 30.0, 8.0]
                drone_radius = 0.2
                min_turn_radius = 2.0
                min_gate_spacing = 3.0
            ",
        },
    ];
}

impl Config {
    /// The config of the preset called `name`.
    ///
    /// # Errors
    ///
    /// There is none of that name.
    pub fn preset(name: &str) -> Result<Self> {
        let all = || {
            let roads = Preset::ALL.iter().map(|preset| (SHARED, preset));
            roads.chain(Preset::GATES.iter().map(|preset| (GATES, preset)))
        };
        let Some((shared, preset)) =
            all().find(|(_, preset)| preset.name.eq_ignore_ascii_case(name))
        else {
            let choices = choices(name, all().map(|(_, preset)| preset.name));
            return Err(Error::setting("preset", format!("cannot be `{name}`: {choices}")));
        };
        Self::from_toml(&[shared, preset.settings].concat())
    }
}
