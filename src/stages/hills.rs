//! Heights and banking for a road whose plan is finished.
//!
//! One landscape of plane waves lies under the whole track, so stretches that run side by side have
//! like heights. The road takes its heights at evenly spaced *knots*, smoothed along the lap, and is
//! then scaled as far as its limits allow. The limits thus hold by construction.

use std::f32::consts::TAU;

use super::Workspace;
use super::measure::STRAIGHT_RADIUS;
use super::resample::space_evenly;
use super::road::MIN_POINTS;
use crate::math::{Ring, Vec2, curvature, direction, smoothstep};
use crate::rng::Pcg;
use crate::settings::{LENGTHS, Param, Values, settings};
use crate::team::prelude::*;

const WAVES: u32 = 5;
/// From one wave to the next: the ratio of their lengths and of their heights, and the turn between
/// their directions, which is half the golden angle.
const SHORTER: f32 = 0.72;
const LOWER: f32 = 0.5;
const TURN: f32 = 1.2;
/// The most knots on each side that smoothing takes in.
const WIDEST_MEAN: f32 = 16.0;
/// The share of a limit that is used. The rest is for rounding.
const WITHIN: f32 = 0.9999;

settings! {
    /// Hills
    ///
    /// They leave a track's plan as it is. The start is nearly level, at z = 0.
    pub struct Hills (prefix "") {
        /// The most by which the highest point lies above the lowest. At 0 the centerline is level.
        height_range as HEIGHT_RANGE: Param = Param::Fixed(0.0), in 0.0..=1e8;
        /// From crest to crest of the longest hills. Unset, it is long enough to reach `height_range`.
        hill_length as HILL_LENGTH: Option<Param> = None, in LENGTHS;
        /// The steepest rise of the centerline over its plan distance.
        max_grade as MAX_GRADE: Param = Param::Fixed(0.1), in 0.0..=2.0;
        /// The least radius of a crest or a dip. Unset, it is 20 road widths.
        min_vertical_radius as MIN_VERTICAL_RADIUS: Option<Param> = None, in LENGTHS;
        /// The banking of the tightest corner, in radians. Wider corners have less.
        max_bank as MAX_BANK: Param = Param::Fixed(0.0), in 0.0..=1.0;
    }
}

impl Hills {
    /// Whether any track can have heights or banking.
    pub fn is_any(&self) -> bool {
        self.height_range.high() > 0.0 || self.max_bank.high() > 0.0
    }
}

/// One track's limits, with the defaults filled in.
#[derive(CubeType, Clone, Copy)]
struct Limits {
    range: f32,
    grade: f32,
    radius: f32,
    hill_length: f32,
}

#[cube]
impl Limits {
    #[inline(always)]
    fn read(values: Values, half_width: f32, lap: f32) -> Limits {
        let (range, grade) = (values.real(Hills::HEIGHT_RANGE), values.real(Hills::MAX_GRADE));
        let radius = values.real_or(Hills::MIN_VERTICAL_RADIUS, STRAIGHT_RADIUS * half_width);
        let needed = max(5.0f32 * range / max(grade, 1e-6f32), 9.0f32 * (range * radius).sqrt());
        let hill_length = values.real_or(Hills::HILL_LENGTH, max(needed, 0.25f32 * lap));
        // Under a longer hill the landscape is a plane, and a shorter one falls between the points.
        Limits { range, grade, radius, hill_length: clamp(hill_length, half_width, 4.0f32 * lap) }
    }

    /// Half the distance over which heights are averaged. A hairpin on a hillside turns a climb into
    /// a descent, and needs that far to do it.
    #[inline(always)]
    fn smoothing(self) -> f32 {
        self.radius * min(self.grade, 5.0f32 * self.range / self.hill_length)
    }
}

/// Fills `heights` with the landscape's at the `knots`.
#[cube]
#[inline(always)]
fn sample_landscape(knots: Ring, hill_length: f32, seed: u32, heights: Words) {
    let mut rng = Pcg::new(seed, 7129u32, 11u32);
    let mut heading = rng.angle();
    let mut frequency = TAU / hill_length;
    let mut amplitude: f32 = 1.0;
    let start = knots.at(0usize);
    for knot in span(knots.count) {
        heights.set(knot, 0.0);
    }
    for _ in 0..WAVES {
        let (wave, phase) =
            (direction(heading + 0.3f32 * rng.signed()).times(frequency), rng.angle());
        for knot in span(knots.count) {
            let rise = direction(wave.dot(knots.at(knot).minus(start)) + phase).x;
            heights.set(knot, fma(amplitude, rise, heights.get(knot)));
        }
        heading += TURN;
        frequency *= 1.0f32 / SHORTER;
        amplitude *= LOWER;
    }
}

/// A ramp through the origin that fades out beyond `reach`.
#[cube]
#[inline(always)]
fn ramp(point: Vec2, uphill: Vec2, reach: f32) -> f32 {
    let spread = 1.0f32 + point.times(1.0f32 / reach).length_squared();
    uphill.dot(point) / (spread * spread)
}

#[cube]
#[inline(always)]
fn bend_at(knots: Ring, knot: usize) -> f32 {
    curvature(knots.before(knot), knots.at(knot), knots.after(knot))
}

/// Fills `profile` with each knot's height, and its lean: 1 in the `tightest` corner, and ever less in
/// wider ones. A ramp is taken off the landscape, so that
/// the knots that lie `apart` before and after the start are equally high.
#[cube]
#[inline(always)]
fn level_start(
    team: Team,
    knots: Ring,
    heights: Words,
    apart: usize,
    reach: f32,
    tightest: f32,
    profile: Ring,
) {
    let (start, last) = (knots.at(0usize), knots.count - apart);
    let (ahead, behind) = (knots.at(apart).minus(start), knots.at(last).minus(start));
    let uphill = ahead.minus(behind).unit();
    let rise = ramp(ahead, uphill, reach) - ramp(behind, uphill, reach);
    let slope =
        (heights.get(apart) - heights.get(last)) / max(rise, 1e-3f32 * ahead.length() + TINY);
    for knot in span(knots.count) {
        let point = knots.at(knot);
        let height = fma(-slope, ramp(point.minus(start), uphill, reach), heights.get(knot));
        let bend = bend_at(knots, knot) / tightest;
        profile.put(knot, Vec2::new(height, bend * rsqrt(fma(0.8f32 * bend, bend, 0.2f32))));
    }
    profile.close(team);
}

/// Fills `target` with sums over `source`, which reach as many knots each way as `reach` has for x
/// and for y. The last knot counts in part, so that rounding cannot part the backends.
#[cube]
#[inline(always)]
fn smooth(team: Team, source: Ring, reach: Vec2, target: Ring) {
    let count = source.count;
    let furthest = ceil_index(max(reach.x, reach.y) - 0.5f32, count / 2);
    for knot in each(count) {
        let mut sum = source.at(knot).times(1.0);
        for away in 1..=furthest {
            let pair = source
                .at(source.wrap(knot + away))
                .plus(source.at(source.wrap(knot + count - away)));
            let beyond = 0.5f32 - float(away);
            sum = Vec2::new(
                fma(clamp(reach.x + beyond, 0.0, 1.0), pair.x, sum.x),
                fma(clamp(reach.y + beyond, 0.0, 1.0), pair.y, sum.y),
            );
        }
        target.put(knot, sum);
    }
    target.close(team);
}

/// An edge's grade, the most by which storing its heights can change that, and its plan length.
#[cube]
#[inline(always)]
fn grade_of(from: f32, to: f32, edge: Vec2) -> (f32, f32, f32) {
    let inverse = edge.inverse_length();
    let grade = (to - from) * inverse;
    let error = fma(6e-8f32 * (from.abs() + to.abs()), inverse, 4e-7f32 * grade.abs());
    (grade, error, edge.length_squared() * inverse)
}

/// The greatest factor by which the heights of `profile` keep the limits, measured on the points.
#[cube]
#[inline(always)]
fn greatest_scale(team: Team, center: Ring, profile: Ring, limits: Limits, spare: Words) -> f32 {
    let range = team.greatest(profile.xs(), center.count) - team.least(profile.xs(), center.count);
    for index in span(center.count) {
        let height = profile.at(index).x;
        let (back, back_error, back_length) =
            grade_of(profile.before(index).x, height, center.at(index).minus(center.before(index)));
        let (grade, error, length) = grade_of(height, profile.after(index).x, center.edge(index));
        let bend = ((grade - back).abs() + error + back_error)
            / max(0.5f32 * (length + back_length), TINY);
        spare.set(
            index,
            max((grade.abs() + error) / max(limits.grade, 1e-12f32), bend * limits.radius),
        );
    }
    let used = max(team.greatest(spare, center.count), range / max(limits.range, 1e-12f32));
    select(min(limits.range, limits.grade) > 0.0, WITHIN / max(used, 1e-12f32), 0.0f32)
}

/// Writes the `heights` and `banks` of a `center` line, which is the workspace's first ring and has its
/// arc lengths there. It overwrites the other rings.
#[cube]
#[multiversion(targets = "simd")]
pub fn raise(
    team: Team,
    space: Workspace,
    center: Ring,
    half_width: f32,
    values: Values,
    heights: Words,
    banks: Words,
) {
    let (count, along, spare) = (center.count, space.arc_length(), space.spare());
    let lap = along.get(count);
    let limits = Limits::read(values, half_width, lap);
    // Banking follows the curvature over about twice this distance each way.
    let easing = clamp(0.007f32 * lap, 1.25f32 * half_width, 5.0f32 * half_width);
    let wanted = lap / min(easing, limits.hill_length / 24.0f32);
    let knots = space.ring(1usize, ceil_index(wanted, count).max(MIN_POINTS));
    let (step, rough) = (lap / float(knots.count), space.ring(2usize, knots.count));
    let widest = min(WIDEST_MEAN, float(knots.count) / 8.0f32);
    let reach = Vec2::new(min(limits.smoothing() / step, widest), min(easing / step, widest));

    space_evenly(team, center, along, 1.0, knots, spare);
    for knot in span(knots.count) {
        spare.set(knot, bend_at(knots, knot).abs());
    }
    let tightest = max(team.greatest(spare, knots.count), 1e-20f32);
    sample_landscape(knots, limits.hill_length, values.seed, spare);
    team.sync();
    let apart = ceil_index(reach.x, knots.count / 4).max(1usize);
    let ramp_reach = max(limits.hill_length / 8.0f32, 2.0f32 * step * float(apart));
    level_start(team, knots, spare, apart, ramp_reach, tightest, rough);
    let (controls, profile) = (knots, space.ring(2usize, count));
    smooth(team, rough, reach, controls);

    let start = controls.b_spline_at(0usize).x;
    for run in each(runs(count)) {
        let (first, mut places) = (run * run_width(), Lanes::splat(0.0));
        for lane in lanes() {
            places.set(lane, along.get(first + lane) / step);
        }
        let mut values =
            controls.b_spline(places, along.get((first + run_width()).min(count) - 1) / step);
        for lane in lanes() {
            let (value, arc) = (values.get(lane), along.get(first + lane));
            let lean = value.y * smoothstep(min(arc, lap - arc) / (4.0f32 * easing));
            values.set(lane, Vec2::new(select(arc == 0.0, 0.0f32, value.x - start), lean));
        }
        profile.put_run(first, values);
    }
    profile.close(team);
    let scale = greatest_scale(team, center, profile, limits, spare);
    let steepest = max(team.greatest(profile.ys(), count), -team.least(profile.ys(), count));
    // A left turn has its left border lower.
    let bank_scale = -WITHIN * values.real(Hills::MAX_BANK) / max(steepest, 1e-20f32);
    for index in each(count) {
        // Adding zero turns −0 into 0.
        heights.set(index, fma(scale, profile.at(index).x, 0.0));
        banks.set(index, fma(bank_scale, profile.at(index).y, 0.0));
    }
}
