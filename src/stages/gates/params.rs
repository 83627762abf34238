//! The keys of gate courses, and what follows from them for one course.

use super::frame::FrameSize;
use crate::error::{Error, Result};
use crate::math::{Vec2, Vec3, direction};
use crate::settings::{LENGTHS, Param, Values, settings};
use crate::stages::road::{MAX_POINTS, PointLimits};
use crate::team::prelude::*;

/// The most gates in a course, and the most beads in its route.
pub const MAX_GATES: usize = 64;
pub const MAX_BEADS: usize = 96;
/// The longest step of the line, in gate widths. It is a little under a quarter, for rounding.
pub const STEP: f32 = 0.2495;
/// What unset keys are, in gate widths.
const FRAME: f32 = 0.1;
const DRONE_RADIUS: f32 = 0.15;
const TURN_RADIUS: f32 = 0.5;
/// The largest drone that a line with such steps leaves room for, in gate widths.
const LARGEST_DRONE: f64 = 0.4;

settings! {
    /// Gate courses
    pub struct GateParams (prefix "") {
        /// Whether to make gate courses for drones, in place of roads. `hairpin gates` sets it.
        gates as GATES: bool = false;
        /// The side of a gate's square opening.
        gate_width as WIDTH: Param = Param::Fixed(0.2), in 1e-4..=1e4;
        /// The width of the frame round the opening. Unset, it is a tenth of `gate_width`.
        gate_frame as FRAME: Option<Param> = None, in 0.0..=1e4;
        /// The frame's thickness along the way that it is flown. Unset, it is `gate_frame`.
        gate_depth as DEPTH: Option<Param> = None, in 0.0..=1e4;
        /// The fewest gates.
        min_gates as MIN_GATES: u32 = 9, in 2.0..=MAX_GATES as f64;
        /// The most gates.
        max_gates as MAX_GATES: u32 = 13, in 2.0..=MAX_GATES as f64;
        /// The size in x, y and z. It is centred on the origin in plan, with its floor at z = 0.
        arena as ARENA: [f64; 3] = [1.44, 1.44, 0.72], in 1e-4..=1e6;
        /// The room that the line leaves round it, up to 0.4 of `gate_width`. Unset, it is 0.15 of that.
        drone_radius as DRONE_RADIUS: Option<Param> = None, in 0.0..=1e4;
        /// The least radius of the line. Unset, it is half of `gate_width`.
        min_turn_radius as TURN_RADIUS: Option<Param> = None, in LENGTHS;
        /// The least distance between the centres of consecutive gates. Unset, it is `gate_width`.
        min_gate_spacing as MIN_SPACING: Option<Param> = None, in 0.0..=1e8;
        /// The greatest such distance. The route shrinks to suit it.
        max_gate_spacing as MAX_SPACING: Option<Param> = None, in LENGTHS;
        /// The least height of a gate's centre. Unset, frames can stand just over the floor.
        min_gate_height as MIN_HEIGHT: Option<Param> = None, in 0.0..=1e8;
        /// The greatest height of a gate's centre. Unset, frames can reach the ceiling.
        max_gate_height as MAX_HEIGHT: Option<Param> = None, in LENGTHS;
        /// The most by which a gate is turned from the line's heading, in radians.
        max_gate_yaw as MAX_YAW: Param = Param::Fixed(0.2), in 0.0..=1.0;
        /// The most by which a gate tilts to follow the line's climb. Only a dive gate lies flat.
        max_gate_pitch as MAX_PITCH: Param = Param::Fixed(0.5), in 0.0..=1.5;
        /// The most by which a gate is rolled about the way that it is flown.
        max_gate_roll as MAX_ROLL: Param = Param::Fixed(0.0), in 0.0..=std::f64::consts::PI;
        /// From 0 to 1: the chance of a crossing, and of stacked gates and a dive. Turns and climbs also
        /// grow sharper with it.
        difficulty as DIFFICULTY: Param = Param::Fixed(0.3), in 0.0..=1.0;
    }
}

impl GateParams {
    /// The least and the greatest of a length that, unset, is this `share` of the gate's width.
    fn extent(&self, length: Option<Param>, share: f32) -> [f64; 2] {
        let (given, share) = length.map_or((self.gate_width, share.into()), |length| (length, 1.0));
        [share * given.low(), share * given.high()]
    }

    /// Refuses keys that no course can meet.
    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |key, problem: String| Err(Error::setting(key, problem));
        if self.min_gates > self.max_gates {
            return refuse(
                "min_gates",
                format!("must not exceed `max_gates`, which is {}", self.max_gates),
            );
        }
        let largest = LARGEST_DRONE * self.gate_width.low();
        if self.drone_radius.is_some_and(|radius| radius.high() > largest * (1.0 + 1e-6)) {
            return refuse(
                "drone_radius",
                format!("must be at most 0.4 of `gate_width`: {largest:.4}"),
            );
        }
        let outer = self.gate_width.high() + 2.0 * self.extent(self.gate_frame, FRAME)[1];
        let across =
            outer + 2.0 * self.extent(self.min_turn_radius, TURN_RADIUS)[1].max(outer / 2.0);
        let [x, y, z] = self.arena;
        if x.min(y) < across || z < outer {
            let problem = format!(
                "must be at least {across:.4} across and {outer:.4} high, for a frame and a turn of \
                 `min_turn_radius`"
            );
            return refuse("arena", problem);
        }
        let lowest = self.min_gate_height.map_or(0.0, Param::high).max(outer / 2.0);
        if self.max_gate_height.is_some_and(|highest| highest.low() < lowest) {
            return refuse(
                "max_gate_height",
                format!("must be at least {lowest:.4}: `min_gate_height`, or half a frame"),
            );
        }
        if lowest > z - outer / 2.0 {
            return refuse(
                "min_gate_height",
                format!("must be at most {:.4} in this `arena`", z - outer / 2.0),
            );
        }
        let nearest = self.extent(self.min_gate_spacing, 1.0)[1];
        if self.max_gate_spacing.is_some_and(|furthest| furthest.low() <= nearest) {
            return refuse(
                "max_gate_spacing",
                format!("must be over `min_gate_spacing`, which is {nearest:.4}"),
            );
        }
        Ok(())
    }

    /// Room for a line that is well longer than the arena's walls, with a loop as high as they allow.
    pub(crate) fn point_limits(&self) -> Result<PointLimits> {
        let [x, y, z] = self.arena;
        let wanted =
            (2.8 * (x + y) + 3.5 * z.min(x + y)) / (f64::from(STEP) * self.gate_width.low());
        if wanted > MAX_POINTS as f64 {
            let problem = format!(
                "is too small for this `arena`: a line could need {wanted:.0} points, and {MAX_POINTS} is the most"
            );
            return Err(Error::setting("gate_width", problem));
        }
        Ok(PointLimits {
            beads: MAX_BEADS,
            points: (wanted as usize).next_multiple_of(16).max(MAX_BEADS),
        })
    }
}

/// What the judge holds one course to.
#[derive(CubeType, Clone, Copy)]
pub struct Rules {
    pub size: FrameSize,
    /// As it was given, since `size` has rounded it.
    pub frame: f32,
    pub drone_radius: f32,
    pub turn_radius: f32,
    pub arena: Vec3,
    /// The least and the greatest distance between consecutive gates.
    pub spacing: Vec2,
}

#[cube]
impl Rules {
    #[inline(always)]
    pub fn read(values: Values) -> Rules {
        let width = values.real(GateParams::WIDTH);
        let frame = values.real_or(GateParams::FRAME, FRAME * width);
        Rules {
            size: FrameSize::new(width, frame, values.real_or(GateParams::DEPTH, frame)),
            frame,
            drone_radius: values.real_or(GateParams::DRONE_RADIUS, DRONE_RADIUS * width),
            turn_radius: values.real_or(GateParams::TURN_RADIUS, TURN_RADIUS * width),
            arena: values.triple(GateParams::ARENA),
            spacing: Vec2::new(
                values.real_or(GateParams::MIN_SPACING, width),
                values.real_or(GateParams::MAX_SPACING, 1e12f32),
            ),
        }
    }

    /// A little stricter, so that rounding never changes the verdict on a generated course. Its frames
    /// count as no thinner than they are wide.
    #[inline(always)]
    pub fn with_room_to_spare(self) -> Rules {
        let (size, spare) = (self.size, 2e-3f32 * self.size.inner);
        let depth = max(size.half_depth, 0.5f32 * self.frame);
        Rules {
            size: FrameSize {
                inner: size.inner,
                outer: size.outer + spare,
                half_depth: depth + spare,
            },
            frame: self.frame,
            drone_radius: self.drone_radius + spare,
            turn_radius: 1.005f32 * self.turn_radius,
            arena: self.arena,
            spacing: Vec2::new(1.001f32 * self.spacing.x, 0.999f32 * self.spacing.y),
        }
    }

    #[inline(always)]
    pub fn step(self) -> f32 {
        2.0f32 * STEP * self.size.inner
    }

    /// How far a frame can reach from its centre along an axis of the arena, with a little to spare.
    #[inline(always)]
    pub fn reach(self, values: Values) -> f32 {
        let rolled = direction(min(values.real(GateParams::MAX_ROLL), 0.785f32));
        1.01f32 * Vec2::new(self.size.outer * (rolled.x + rolled.y), self.size.half_depth).length()
    }

    /// The least and the greatest height of a gate's centre.
    #[inline(always)]
    pub fn heights(self, values: Values) -> Vec2 {
        let reach = min(self.reach(values), 0.5f32 * self.arena.z);
        let (highest, spare) = (
            min(values.real_or(GateParams::MAX_HEIGHT, HUGE), self.arena.z - reach),
            1e-5f32 * self.arena.z,
        );
        let lowest = max(values.real(GateParams::MIN_HEIGHT), reach);
        let middle = 0.5f32 * (lowest + highest);
        Vec2::new(min(lowest + spare, middle), max(highest - spare, middle))
    }
}
