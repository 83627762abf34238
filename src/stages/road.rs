//! The order of the stages: beads, relax, orient, space, inflate, measure, judge.

use super::bounds::judge_bounds;
use super::inflate::{Strip, inflate};
use super::judge::{BEAD_GAP, BEAD_RADIUS, Verdict, judge_beads, judge_borders, judge_points};
use super::measure::{Measured, measure};
use super::relax::{Goal, band_of, relax};
use super::resample::{measure_arcs, space_evenly, space_on_spline};
use super::width::fill_widths;
use super::{Bounds, Relax, Workspace};
use crate::math::Ring;
use crate::rng::salted_uniform;
use crate::settings::{Key, LENGTHS, Param, Table, TableEntry, Values, choice, settings};
use crate::team::prelude::*;
use crate::track::{Defects, bit};

/// The distance between beads in half-widths. The solver needs about this much.
pub const BEAD_SPACING: f32 = 0.6;
/// The coarsest `spacing`, in half-widths.
pub const MAX_SPACING: f64 = 1.5;
/// The most beads, or output points, in one track.
pub const MAX_POINTS: usize = 32_768;
pub const MIN_POINTS: usize = 6;

/// The solver is stable while a corner's radius is a few beads. For a `min_radius` of more
/// half-widths than this, the beads are spaced and relaxed as for a road that wide.
const WIDEST_RADIUS: f32 = 1.5;
/// The spline through such beads bends a little more than they do.
const SPLINE_ALLOWANCE: f32 = 1.05;

const DIRECTION_SALT: u32 = 0x0d12_ec71;

choice! {
    /// The way round that tracks are driven.
    pub enum Direction {
        /// As the generator draws them, which is always the same way.
        Native = "native",
        /// Clockwise.
        Clockwise = "clockwise",
        /// Counter-clockwise.
        Counterclockwise = "counterclockwise",
        /// Either way, by the track's seed.
        Random = "random",
    }
}

settings! {
    /// Road
    pub struct RoadParams (prefix "") {
        /// The distance from the centerline to each border.
        half_width as HALF_WIDTH: Param = Param::Fixed(0.1), in LENGTHS;
        /// If set, the half-width varies smoothly along the lap between this and `half_width`.
        min_half_width as MIN_HALF_WIDTH: Option<f64> = None, in LENGTHS;
        /// The distance between output points, at most 1.5 half-widths. Unset, it is about 0.6.
        spacing as SPACING: Option<f64> = None, in 1e-10..=1e8;
        /// The way round: native, clockwise, counterclockwise or random.
        direction as DIRECTION: Direction = Direction::Native;
        /// How often a track with a defect is drawn, in all.
        max_attempts as MAX_ATTEMPTS: u32 = 8, in 1.0..=256.0;
        /// Rows for each track in the output arrays. Unset, it is chosen to fit the other keys.
        capacity as CAPACITY: Option<u32> = None, in MIN_POINTS as f64..=MAX_POINTS as f64;
        /// Declares that lengths are metres, which files for simulators need. Presets set it.
        metres as METRES: bool = false;
    }
}

/// The most beads and output points that a track may have.
#[derive(CubeType, Clone, Copy)]
pub struct PointLimits {
    pub beads: usize,
    pub points: usize,
}

impl PointLimits {
    const BEADS: Key = Key::new::<Self>(0, "");
    const POINTS: Key = Key::new::<Self>(1, "");

    /// They go in the table, so that a recorded launch follows a new config.
    pub fn write(self, table: &mut Table) {
        table.set(Self::BEADS, TableEntry::Whole(self.beads as u32));
        table.set(Self::POINTS, TableEntry::Whole(self.points as u32));
    }
}

#[cube]
impl PointLimits {
    #[inline(always)]
    pub fn read(values: Values) -> PointLimits {
        PointLimits {
            beads: values.whole(PointLimits::BEADS),
            points: values.whole(PointLimits::POINTS),
        }
    }
}

/// A judged road in the workspace.
#[derive(CubeType, Clone, Copy)]
pub struct FinishedRoad {
    pub strip: Strip,
    pub half_width: f32,
    pub measured: Measured,
    pub verdict: Verdict,
}

#[cube]
impl FinishedRoad {
    #[inline(always)]
    pub fn with_defects(self, defects: u32) -> FinishedRoad {
        let (strip, measured, found) = (self.strip, self.measured, self.verdict);
        let verdict = Verdict {
            defects,
            tight: found.tight,
            close: found.close,
            folded: found.folded,
            crossed: found.crossed,
        };
        FinishedRoad { strip, half_width: self.half_width, measured, verdict }
    }
}

/// The defects of a road that needs `wanted` points and may have `most`. Such a road still runs
/// through the stages, at the nearest size that fits, and is then stored empty.
#[cube]
#[inline(always)]
fn judge_count(wanted: f32, most: usize) -> u32 {
    bit(wanted > float(most), Defects::TOO_LONG)
        | bit(wanted <= float(MIN_POINTS - 1), Defects::DEGENERATE)
}

/// Makes a road of the centerline `line`, which with `line_spare` lies outside the workspace.
#[cube]
#[multiversion(targets = "simd")]
pub fn build_road(
    team: Team,
    space: Workspace,
    line: Ring,
    line_spare: Words,
    limits: PointLimits,
    values: Values,
    #[comptime] splined: bool,
) -> FinishedRoad {
    let half_width = values.real(RoadParams::HALF_WIDTH);
    let least_radius = max(values.real(Bounds::MIN_RADIUS) / half_width, 1.0);
    let is_relaxed = values.flag(Relax::ENABLE);
    let is_coarse =
        splined & is_relaxed & (values.whole(Relax::ITERS) > 0) & (least_radius > WIDEST_RADIUS);
    // The solver's unit of length, in half-widths.
    let unit = select(is_coarse, SPLINE_ALLOWANCE * least_radius, 1.0f32);
    let wanted = measure_arcs(team, line, line_spare) / (BEAD_SPACING * half_width);
    let count = ceil_index(wanted / unit, limits.beads).max(MIN_POINTS);
    let relaxed = space.ring(0usize, count);
    space_evenly(team, line, line_spare, 1.0f32 / (unit * half_width), relaxed, space.spare());

    let rest = relaxed.perimeter(team, space.spare()) / float(count);
    let band = band_of(rest, count);
    let mut settled = false;
    if is_relaxed {
        let room = 1.0f32 + values.real(Relax::MARGIN);
        let least_radius = select(is_coarse, 1.0f32, least_radius);
        let goal =
            Goal { rest, radius: room * least_radius, least_radius, gap: 2.0f32 * room, band };
        settled = relax(team, space, count, goal, values);
    }
    let beads = space.ring(1usize, count);
    orient(team, relaxed, unit * half_width, beads, space.spare(), values);
    let mut of_beads = Verdict::of(0u32);
    if !settled {
        // Two stretches can be nearer between coarse beads than at them.
        let gap = select(is_coarse, BEAD_GAP + unit * rest, BEAD_GAP) * half_width;
        let radius = BEAD_RADIUS * half_width;
        of_beads = judge_beads(team, beads, band, radius, gap, space.spare());
    }

    let is_spaced = splined & values.is_set(RoadParams::SPACING);
    let mut points = ceil_index(wanted, limits.beads).max(MIN_POINTS);
    let mut size = judge_count(wanted, limits.beads);
    let mut is_on_spline = false;
    if splined {
        is_on_spline = is_spaced | is_coarse;
        if is_on_spline {
            let length = measure_arcs(team, beads, space.other_spare());
            if is_spaced {
                let wanted = length / values.real(RoadParams::SPACING);
                points = ceil_index(wanted, limits.points).max(MIN_POINTS);
                size |= judge_count(wanted, limits.points);
            }
            let (bends, target) = (space.ring(2usize, count), space.ring(0usize, points));
            space_on_spline(
                team,
                beads,
                space.other_spare(),
                bends,
                relaxed,
                target,
                space.spare(),
            );
        }
    }
    if !is_on_spline {
        beads.copy_to(team, relaxed);
    }
    let strip = Strip::new(space, points);
    let length = measure_arcs(team, strip.center, space.arc_length());
    fill_widths(space, points, length, half_width, values);
    let road = finish(team, space, strip, half_width, values);
    let of_points = judge_points(team, space, strip.center, half_width, is_spaced);
    let verdict = road.verdict.and(of_beads).and(of_points).and(Verdict::of(size));
    FinishedRoad { strip, half_width, measured: road.measured, verdict }
}

/// Inflates, measures and judges a centerline whose arc lengths and widths the workspace holds.
#[cube]
pub fn finish(
    team: Team,
    space: Workspace,
    strip: Strip,
    half_width: f32,
    values: Values,
) -> FinishedRoad {
    inflate(team, space, strip);
    let measured = measure(team, space, strip.center, half_width);
    let finite = (measured.length < HUGE) & (measured.area.abs() < HUGE);
    let overall = bit(!finite, Defects::NOT_FINITE) | judge_bounds(measured, values);
    let verdict = judge_borders(team, space, strip).and(Verdict::of(overall));
    FinishedRoad { strip, half_width, measured, verdict }
}

/// Writes the beads to `target` in world units, of which theirs is `unit`, running the way that `direction` asks.
#[cube]
#[inline(always)]
pub fn orient(team: Team, beads: Ring, unit: f32, target: Ring, spare: Words, values: Values) {
    let direction = values.whole(RoadParams::DIRECTION);
    let mut reverse = false;
    if direction != Direction::Native as usize {
        let by_seed = (direction == Direction::Random as usize)
            & (salted_uniform(values.seed, DIRECTION_SALT) < 0.5);
        let clockwise = by_seed | (direction == Direction::Clockwise as usize);
        reverse = clockwise != (beads.signed_area(team, spare) < 0.0);
    }
    if reverse {
        for index in each(beads.count) {
            target.put(index, beads.at(beads.count - index).times(unit));
        }
    } else {
        for index in span(beads.count) {
            target.put(index, beads.at(index).times(unit));
        }
    }
    target.close(team);
}
