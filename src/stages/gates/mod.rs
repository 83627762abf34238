//! The way from a centerline to a judged gate course: route, heights, line, gates.
//!
//! The line comes first, and the gates stand on it, so that nearly every course can be flown.

pub mod frame;
pub mod judge;
pub mod line;
mod params;
mod placing;
mod route;

use self::judge::judge_line;
use self::line::{Climb, Line, LoopSize, Points, level_for_loop, place_loop, raise_route, trace};
use self::params::MAX_BEADS;
pub use self::params::{GateParams, MAX_GATES, Rules};
pub use self::placing::GateRows;
use self::placing::stand_gates;
use self::route::{Outline, lay_route};
use super::road::{BEAD_SPACING, PointLimits};
use super::{RoadParams, Workspace};
use crate::math::{Ring, Vec2, mix};
use crate::rng::{Pcg, attempt_seed};
use crate::settings::Values;
use crate::team::prelude::*;
use crate::track::{Defects, bit};

const FEWEST_BEADS: usize = 16;
/// The length of a usual route, against that of its box.
const FILL: f32 = 0.85;
/// A loop needs two gates besides its own two.
const GATES_FOR_A_LOOP: usize = 4;

/// A judged course in scratch memory.
#[derive(CubeType, Clone, Copy)]
pub struct FinishedCourse {
    pub line: Line,
    pub count: usize,
    pub min_radius: f32,
    pub defects: u32,
}

/// The route that suits so many `gates`.
#[cube]
#[inline(always)]
fn outline(
    rules: Rules,
    values: Values,
    gates: usize,
    most_beads: usize,
    crosses: bool,
) -> Outline {
    let reach = rules.reach(values);
    let room = Vec2::new(
        max(0.5f32 * rules.arena.x - reach, TINY),
        max(0.5f32 * rules.arena.y - reach, TINY),
    );
    let half = room.times(min(
        0.7f32 * float(gates) * rules.spacing.y / (4.0f32 * FILL * (room.x + room.y)),
        1.0,
    ));
    let lap = 4.0f32 * FILL * (half.x + half.y);
    // Heights, and fitting the route to its box, bend it further.
    let least = max(1.45f32 * rules.turn_radius, 1.2f32 * rules.size.outer);
    let gentle = max(least, 0.3f32 * min(half.x, half.y));
    let wanted = mix(gentle, least, select(crosses, 1.0f32, values.real(GateParams::DIFFICULTY)));
    let radius = max(min(wanted, min(half.x, half.y)), lap / (BEAD_SPACING * float(MAX_BEADS)));
    let beads =
        ceil_index(lap / (BEAD_SPACING * radius), MAX_BEADS).max(FEWEST_BEADS).min(most_beads);
    Outline { half, radius, beads, crosses }
}

/// Makes a course of the centerline `drawn`, which with `drawn_spare` lies outside the workspace. An
/// `attempt` that is not the last stands no gates on a line that has a defect.
#[cube]
#[multiversion(targets = "simd")]
pub fn build_course(
    team: Team,
    space: Workspace,
    drawn: Ring,
    drawn_spare: Words,
    gates: GateRows,
    values: Values,
    attempt: u32,
    is_last: bool,
) -> FinishedCourse {
    let (rules, limits) = (Rules::read(values).with_room_to_spare(), PointLimits::read(values));
    // What a course has comes from its own seed, so that retries do not favour easy ones. Only the
    // later half of them goes without, for an arena that has no room.
    let mut own = Pcg::new(values.seed, 3571u32, 29u32);
    let fewest = values.whole(GateParams::MIN_GATES);
    let count = fewest + own.pick(values.whole(GateParams::MAX_GATES) - fewest + 1);
    let difficulty = values.real(GateParams::DIFFICULTY);
    let chance =
        select(2 * attempt < values.whole(RoadParams::MAX_ATTEMPTS) as u32, difficulty, 0.0f32);
    let (heights, least) = (rules.heights(values), LoopSize::least(rules));
    let crosses = own.uniform() < 0.7f32 * chance;
    let loops = (own.uniform() < 0.8f32 * chance)
        & (count >= GATES_FOR_A_LOOP)
        & (2.0f32 * least.radius <= heights.y - heights.x);
    let size = LoopSize {
        radius: select(loops, least.radius, 0.0f32),
        shift: select(loops, least.shift, 0.0f32),
    };

    let (outline, spare) = (outline(rules, values, count, limits.beads, crosses), space.spare());
    lay_route(team, space, drawn, drawn_spare, outline, values);
    let (beads, raised) = (space.ring(1usize, outline.beads), space.ring(0usize, outline.beads));
    let (share, grade) = (mix(0.6, 1.0, difficulty), mix(0.35, 0.8, difficulty));
    let climb = Climb { heights, share, grade, radius: 2.0f32 * outline.radius, crosses };
    raise_route(team, beads, climb, attempt_seed(values.seed, attempt), raised, spare);
    raised.close(team);
    let mut foot = own.pick(outline.beads);
    if loops {
        foot = place_loop(team, beads, rules, size, spare);
        level_for_loop(team, raised, foot, heights.y - 2.0f32 * size.radius);
    }
    let points = Points::needed(team, beads, raised, size, rules.step(), limits.points, spare);
    let wanted = points.route + points.looped;
    let line = Line::new(space, wanted.min(limits.points));
    let mut defects = bit(wanted > limits.points, Defects::TOO_LONG);
    let mut min_radius: f32 = 0.0;
    if defects == 0 {
        trace(team, beads, raised, foot, size, points, line);
        let (radius, found) = judge_line(team, line, rules, spare);
        min_radius = radius;
        defects = found;
        if (found == 0) | is_last {
            let clear = (0.5f32 * size.radius + rules.size.outer) / rules.step();
            defects |= stand_gates(team, line, points, clear, gates, count, rules, values);
        }
    }
    FinishedCourse { line, count, min_radius, defects }
}
