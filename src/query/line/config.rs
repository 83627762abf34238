//! What a racing line is for, and the car that suits a track.

use crate::query::{Bicycle, SpeedLimits};
use crate::settings::choice;
use crate::track::Track;

choice! {
    /// What a racing line makes least.
    pub enum Objective {
        /// The integral of its squared curvature. If that line would not beat the centerline, as on a
        /// round track, it moves towards the line of least time until it does.
        Curvature = "curvature",
        /// The time of a flying lap. It takes about ten times as long to work out.
        Time = "time",
    }
}

/// Which line to work out, and for what car.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineConfig {
    /// What it makes least.
    pub objective: Objective,
    /// The least distance from the line to a border: half the car's width, and some to spare.
    pub margin: f32,
    /// The car, as a point mass. Turning and changing speed share its one circle of `grip`.
    pub limits: SpeedLimits,
    /// On hills, the car's grip is in proportion to how hard it presses on the road, and is `grip` under
    /// this acceleration.
    pub gravity: f32,
    /// The line's points are half of a half-width apart along the centerline, or this far if that is
    /// less, down to an eighth of a half-width.
    pub max_spacing: Option<f32>,
}

/// A preset's name, the half-width and the length of its usual track, its car's margin, and that car's
/// top speed, grip, acceleration and braking.
const CARS: [(&str, [f32; 2], f32, [f32; 4]); 4] = [
    ("grand-prix", [6.5, 5000.0], 1.1, [90.0, 28.0, 11.0, 28.0]),
    ("kart", [4.0, 1130.0], 0.8, [30.0, 16.0, 5.0, 10.0]),
    ("formula-student", [1.8, 320.0], 0.8, [28.0, 16.0, 9.0, 14.0]),
    ("f1tenth", [1.1, 190.0], 0.45, [7.0, 5.0, 4.0, 5.0]),
];
const GRAVITY: f32 = 9.81;
/// F1TENTH's path followers steer for a point of the line, and crash unless those are this close.
const F1TENTH_SPACING: f32 = 0.2;
/// The most of the narrowest place's width that a margin takes by default, on each side.
const WIDEST_MARGIN: f32 = 0.3;

impl LineConfig {
    /// The line of least curvature for a plausible car of the preset called `name`, if there is one.
    pub fn of_preset(name: &str) -> Option<Self> {
        let &(name, _, margin, limits) =
            CARS.iter().find(|car| car.0.eq_ignore_ascii_case(name))?;
        let [top_speed, grip, acceleration, braking] = limits;
        let limits = SpeedLimits { top_speed, grip, acceleration, braking };
        let max_spacing = (name == "f1tenth").then_some(F1TENTH_SPACING);
        Some(Self {
            objective: Objective::Curvature,
            margin,
            limits,
            gravity: GRAVITY,
            max_spacing,
        })
    }

    /// The line of least curvature for [`Bicycle::for_half_width`], whose grip equals gravity.
    pub fn for_half_width(half_width: f32) -> Self {
        let Bicycle { body, limits, .. } = Bicycle::for_half_width(half_width);
        Self {
            objective: Objective::Curvature,
            margin: 0.75 * body.width,
            limits,
            gravity: limits.grip,
            max_spacing: None,
        }
    }

    /// One that suits `track`, with a margin that fits it. If its unit is so many `metres`, that is the
    /// config of the preset whose tracks are most like it in size, in metres.
    pub fn for_track(track: Track, metres: Option<f32>) -> Self {
        let scale = metres.unwrap_or(1.0);
        let unlikeness = |[half_width, length]: [f32; 2]| {
            1.5 * (scale * track.half_width() / half_width).ln().abs()
                + (scale * track.length() / length).ln().abs()
        };
        let likest = CARS.iter().min_by(|a, b| unlikeness(a.1).total_cmp(&unlikeness(b.1)));
        let preset = likest.filter(|_| metres.is_some()).and_then(|car| Self::of_preset(car.0));
        let config = preset.unwrap_or_else(|| Self::for_half_width(track.half_width()));
        let narrowest = scale * track.widths().fold(f32::INFINITY, f32::min);
        Self { margin: config.margin.min(WIDEST_MARGIN * narrowest), ..config }
    }

    /// The same car in a unit of length that is `factor` times as small.
    pub fn scaled(self, factor: f32) -> Self {
        let SpeedLimits { top_speed, grip, acceleration, braking } = self.limits;
        let [margin, top_speed, grip, acceleration, braking] =
            [self.margin, top_speed, grip, acceleration, braking].map(|value| factor * value);
        let limits = SpeedLimits { top_speed, grip, acceleration, braking };
        let max_spacing = self.max_spacing.map(|most| factor * most);
        Self { margin, limits, gravity: factor * self.gravity, max_spacing, ..self }
    }
}

/// The parts of a [`LineConfig`] that the user has chosen. The rest suit the track.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct LineOptions {
    pub objective: Option<Objective>,
    pub margin: Option<f32>,
    pub top_speed: Option<f32>,
    pub grip: Option<f32>,
    pub acceleration: Option<f32>,
    pub braking: Option<f32>,
}

impl LineOptions {
    /// `base` with these in place of its own.
    pub fn over(self, base: LineConfig) -> LineConfig {
        let limits = SpeedLimits {
            top_speed: self.top_speed.unwrap_or(base.limits.top_speed),
            grip: self.grip.unwrap_or(base.limits.grip),
            acceleration: self.acceleration.unwrap_or(base.limits.acceleration),
            braking: self.braking.unwrap_or(base.limits.braking),
        };
        LineConfig {
            objective: self.objective.unwrap_or(base.objective),
            margin: self.margin.unwrap_or(base.margin),
            limits,
            ..base
        }
    }

    /// Whether any is set.
    pub fn is_any(self) -> bool {
        self != Self::default()
    }
}
