//! The kinematic bicycle model.

use std::ops::RangeInclusive;

use super::pose::{Pose, all_finite, copy_pose, write_pose};
use super::{Answers, Body, LineConfig, NOT_NEGATIVE, Output, POSITIVE, SpeedLimits, check};
use crate::backend::{Given, Mask, arguments, plain_kernel};
use crate::config::Config;
use crate::error::Result;
use crate::math::{Vec2, atan2, direction, finite_or_zero};
use crate::team::prelude::*;

/// The numbers that each car has for itself, with their limits, as kernels read them.
pub const KEYS: [(&str, RangeInclusive<f32>); KEYS_OF_A_CAR] = [
    ("wheelbase", POSITIVE),
    ("max_steering", 0.0..=1.5),
    ("top_speed", POSITIVE),
    ("grip", POSITIVE),
    ("acceleration", POSITIVE),
    ("braking", POSITIVE),
    ("start_speed", NOT_NEGATIVE),
];
pub const KEYS_OF_A_CAR: usize = 7;

/// A preset's name and its `half_width`; and its car's length, width, wheelbase and greatest steering.
const PRESETS: [(&str, f64, [f32; 4]); 4] = [
    ("grand-prix", 7.0, [5.6, 2.0, 3.6, 0.42]),
    ("kart", 4.5, [1.8, 1.4, 1.05, 0.45]),
    ("formula-student", 2.0, [2.9, 1.4, 1.55, 0.5]),
    ("f1tenth", 1.1, [0.58, 0.31, 0.33, 0.42]),
];
/// A road gets a preset's car if its half-width is within this factor of the preset's.
const LIKE: f64 = 1.4;
const TIME_STEP: f32 = 0.05;

/// A car whose wheels do not slip. Its position is midway between its axles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bicycle {
    /// Its outline, to ask collisions about.
    pub body: Body,
    /// The distance between its axles.
    pub wheelbase: f32,
    /// The front wheel's angle at full lock, up to 1.5 radians.
    pub max_steering: f32,
    /// A turn that needs more than the grip comes out wider.
    pub limits: SpeedLimits,
    /// Seconds in one step.
    pub time_step: f32,
}

impl Bicycle {
    /// A car that fits a road of this half-width, and has to brake for its tightest corners.
    pub fn for_half_width(half_width: f32) -> Self {
        let [top_speed, grip, acceleration, braking] =
            [8.0, 16.0, 8.0, 16.0].map(|half_widths| half_widths * half_width);
        Self {
            body: Body { length: 0.8 * half_width, width: 0.4 * half_width },
            wheelbase: 0.5 * half_width,
            max_steering: 0.6,
            limits: SpeedLimits { top_speed, grip, acceleration, braking },
            time_step: TIME_STEP,
        }
    }

    /// A car like the real ones of the preset called `name`, if there is one. It has the limits of the
    /// preset's racing line.
    pub fn of_preset(name: &str) -> Option<Self> {
        let (_, _, [length, width, wheelbase, max_steering]) =
            *PRESETS.iter().find(|car| car.0.eq_ignore_ascii_case(name))?;
        let limits = LineConfig::of_preset(name)?.limits;
        Some(Self {
            body: Body { length, width },
            wheelbase,
            max_steering,
            limits,
            time_step: TIME_STEP,
        })
    }

    /// The car of the preset whose roads are about as wide as the narrowest of `config`, if that is in metres.
    /// Otherwise it is one for that road's half-width, or for twice `min_half_width` if that is less.
    pub fn for_config(config: &Config) -> Self {
        let half_width = config.road.half_width.low();
        let narrowest = config.road.min_half_width.unwrap_or(half_width);
        let unlikeness = |car: &&(&str, f64, [f32; 4])| (half_width / car.1).ln().abs();
        let likest = PRESETS.iter().min_by(|a, b| unlikeness(a).total_cmp(&unlikeness(b)));
        let suits = |car: &_| {
            config.road.metres && unlikeness(car) <= LIKE.ln() && narrowest > car.2[1].into()
        };
        let preset = likest.filter(suits).and_then(|car| Self::of_preset(car.0));
        preset.unwrap_or_else(|| Self::for_half_width(half_width.min(2.0 * narrowest) as f32))
    }

    /// Its checked numbers in the order of [`KEYS`], for a standing start.
    pub(super) fn numbers(self) -> Result<[f32; KEYS_OF_A_CAR]> {
        let SpeedLimits { top_speed, grip, acceleration, braking } = self.limits;
        let numbers =
            [self.wheelbase, self.max_steering, top_speed, grip, acceleration, braking, 0.0];
        KEYS.into_iter()
            .zip(numbers)
            .try_for_each(|((key, limits), number)| check(key, number, limits))?;
        check("time_step", self.time_step, 1e-9..=1e3).map(|()| numbers)
    }
}

arguments! {
    /// The cars before a launch, or after it. For cars that are in place, these are the same.
    pub struct CarState {
        poses: Words,
        speeds: Words,
    }
}

arguments! {
    pub struct DriveArgs {
        pub old: CarState,
        pub new: CarState,
        pub numbers: Words,
        pub time_step: f32,
        pub actions: Words,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn drive_cars(job: &Job, args: &DriveArgs) {
    let (own, time) = (args.numbers.skip(KEYS_OF_A_CAR * job.index), args.time_step);
    let (wheelbase, max_steering) = (own.get(0usize), own.get(1usize));
    let (top_speed, grip, acceleration, braking) =
        (own.get(2usize), own.get(3usize), own.get(4usize), own.get(5usize));
    let action = args.actions.skip(2 * job.index);
    let (steering, throttle) =
        (finite_or_zero(action.word(0usize), 1.0), finite_or_zero(action.word(1usize), 1.0));

    let (rate, before) =
        (select(throttle > 0.0, acceleration, braking), args.old.speeds.get(job.index));
    let speed = clamp(fma(throttle * rate, time, before), 0.0, top_speed);
    let mean = 0.5f32 * (speed + before);
    args.new.speeds.set(job.index, speed);

    // The car's middle moves at an angle to its heading, whose tangent is half the wheel's.
    let wheel = direction(steering * max_steering);
    let most = 0.5f32 * wheelbase * grip / max(mean * mean, 1e-12f32);
    let sine = clamp(Vec2::new(wheel.x, 0.5f32 * wheel.y).unit().y, -most, most);
    let slip = Vec2::new((1.0f32 - sine * sine).sqrt(), sine);
    // It follows an arc, whose chord points half-way through the turn.
    let half_turn = clamp(mean * time * sine / wheelbase, -1e4f32, 1e4f32);
    let half = direction(half_turn);
    let chord = mean * time * select(half_turn.abs() > 1e-4, half.y / half_turn, 1.0f32);

    let (row, out) = (args.old.poses.skip(3 * job.index), args.new.poses.skip(3 * job.index));
    if all_finite(row, 3usize) {
        let pose = Pose::read(row, 3usize);
        let midway = Pose { position: pose.position, forward: pose.turned(half) };
        let forward = midway.turned(half);
        write_pose(out, midway.placed(slip.times(chord)), atan2(forward.y, forward.x));
    } else {
        copy_pose(row, out);
    }
}

plain_kernel! {
    /// A job is a car.
    DriveCars runs drive_cars(DriveArgs), 512 at a time
}

arguments! {
    pub struct PlaceArgs {
        pub old: CarState,
        pub new: CarState,
        pub numbers: Words,
        pub poses: Words,
        pub mask: Mask,
    }
}

#[cube]
fn place_cars(job: &Job, args: &PlaceArgs) {
    let (car, out) = (job.index, args.new.poses.skip(3 * job.index));
    if args.mask.picks(car) {
        copy_pose(args.poses.skip(3 * car), out);
        let own = args.numbers.skip(KEYS_OF_A_CAR * car);
        args.new.speeds.set(car, min(own.get(6usize), own.get(2usize)));
    } else {
        copy_pose(args.old.poses.skip(3 * car), out);
        args.new.speeds.set_word(car, args.old.speeds.word(car));
    }
}

plain_kernel! {
    /// A job is a car.
    PlaceCars runs place_cars(PlaceArgs), 16384 at a time
}

pub fn bind_state(state: &Answers) -> Given<'_, CarState> {
    Given::<CarState> { poses: state.bind(Output::Poses), speeds: state.bind(Output::Speed) }
}
