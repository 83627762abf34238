//! The kernel that works out a racing line: first of least curvature, and from there of least time.

use super::corridor::lay_corridor;
use super::lap_time::{PointMass, follow_time, speed_squared, time_lap};
use super::newton::{self, Aim, measure_edges};
use super::rows::LineRows;
use super::slopes::{baseline, raise_centerline, raise_line, raise_sections};
use super::stored::LineView;
use crate::backend::{Kernel, LaunchShape, arguments};
use crate::math::{Padding, ScratchRows, Vec2, put_point};
use crate::query::lap::Lap;
use crate::query::speed::LimitArgs;
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::BatchView;

pub const FEWEST_NODES: usize = 16;

/// The barrier falls from 10⁻² to 10⁻⁷, and stays there for the last three.
const BEND_STEPS: usize = 18;
const FIRST_BARRIER: f32 = 1e-2;
const LAST_BARRIER: f32 = 1e-7;
const BARRIER_FALL: f32 = 0.464;

/// The time has kinks, so its costs and its steps both shrink until they average over those. Otherwise
/// rounding would part the backends.
const TIME_STEPS: usize = 100;
const TIME_BARRIER: f32 = 1e-4;
const TIME_BARRIER_FALL: f32 = 0.977;
const COST_FRACTION: f32 = 0.15;
const COST_FRACTION_FALL: f32 = 0.98;
const STRIDE_FALL: f32 = 0.97;
/// A line of least curvature must take under this much of the centerline's time. A round track's does
/// not, being its outer border, and then moves towards the line of least time.
const OF_CENTERLINE: f32 = 0.99;

/// From one node to the next along the centerline, in half-widths. Any closer is too stiff for `f32`.
#[cube]
#[inline(always)]
pub fn node_spacing(max_spacing: f32, half_width: f32) -> f32 {
    clamp(max_spacing / max(half_width, 1e-12f32), 0.125f32, 0.5f32)
}

arguments! {
    pub struct LineArgs {
        pub batch: BatchView,
        pub lines: LineView,
        pub limits: LimitArgs,
        pub gravity: f32,
        pub margin: f32,
        pub max_spacing: f32,
        pub least_time: bool,
    }
}

/// A job is a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlanLines {
    /// The most nodes, or points of a track.
    pub rows: usize,
    pub hilly: bool,
    pub padding: Padding,
}

impl PlanLines {
    /// How many times longer than its grain supposes a job can take.
    pub fn weight(self) -> f32 {
        (self.rows * (BEND_STEPS + TIME_STEPS)) as f32 / if self.hilly { 1024.0 } else { 2048.0 }
    }
}

#[cube]
#[inline(always)]
fn measure_curvature(rows: LineRows) {
    for node in span(rows.count) {
        let (back, ahead) = (rows.directions().before(node), rows.directions().at(node));
        let chord = back.times(rows.edges().before(node).x).moved(ahead, rows.edges().at(node).x);
        rows.curvature().set(node, 2.0f32 * back.cross(ahead) * chord.inverse_length());
    }
}

#[cube]
#[inline(always)]
fn time_centerline(team: Team, rows: LineRows, lap: Lap, car: PointMass) -> f32 {
    for point in each(lap.count) {
        rows.curvature().set(point, lap.curvature.get(point) * rows.half_width);
        rows.diagonal().set(point, lap.center.edge(point).length() / rows.half_width);
    }
    if comptime!(car.hilly) {
        raise_centerline(rows, lap);
    }
    time_lap(team, rows, lap.count, rows.diagonal(), car, false).time
}

/// Ends with the line's edges and curvatures measured.
#[cube]
#[inline(always)]
fn optimize(team: Team, rows: LineRows, car: PointMass, enough: f32) {
    let mut barrier: f32 = FIRST_BARRIER.runtime();
    let mut stride: f32 = 1.0;
    let mut fraction: f32 = COST_FRACTION.runtime();
    newton::start(team, rows, barrier);
    for number in 0..=BEND_STEPS + TIME_STEPS {
        measure_edges(team, rows);
        let (is_timed, is_first) = (number >= BEND_STEPS, number == BEND_STEPS);
        if is_timed {
            measure_curvature(rows);
            if comptime!(car.hilly) {
                raise_line(rows);
            }
            let lap = time_lap(team, rows, rows.count, rows.edges().xs(), car, false);
            if (lap.time <= enough) | (number == BEND_STEPS + TIME_STEPS) | is_interrupted(team) {
                break;
            }
            follow_time(team, rows, lap, car, select(is_first, 0.5f32, fraction), is_first);
            barrier = select(is_first, TIME_BARRIER, TIME_BARRIER_FALL * barrier);
            fraction *= COST_FRACTION_FALL;
            stride *= STRIDE_FALL;
        }
        newton::step(team, rows, Aim { barrier, stride, is_timed });
        if !is_timed {
            barrier = max(BARRIER_FALL * barrier, LAST_BARRIER);
        }
    }
}

/// Writes the line whose lap was timed last, which took `time`, in the track's units.
#[cube]
#[inline(always)]
fn store(team: Team, rows: LineRows, lines: LineView, track: usize, time: f32, grip: f32) {
    let (width, along, first) = (rows.half_width, rows.spare(), track * lines.rows);
    for node in span(rows.count) {
        along.set(node, width * rows.edges().at(node).x);
    }
    let length = team.prefix_sum(along, rows.count);
    let speed_unit = width.sqrt() * grip.sqrt();
    for row in each(lines.rows) {
        let node = select(row < rows.count, row, 0usize);
        let point =
            rows.bases().at(node).moved(rows.normals().at(node), width * rows.offsets().at(node).x);
        put_point(lines.points, first + row, point);
        lines.distances.set(first + row, along.get(row.min(rows.count)));
        lines.curvature.set(first + row, rows.curvature().get(node) / width);
        lines.speeds.set(first + row, speed_unit * speed_squared(rows, node).sqrt());
    }
    if leader() {
        lines.set_summary(track, rows.count, length, time * width / speed_unit);
    }
}

#[cube]
#[inline(always)]
fn store_nothing(lines: LineView, track: usize) {
    for row in each(lines.rows) {
        put_point(lines.points, track * lines.rows + row, Vec2::new(0.0, 0.0));
        lines.distances.set_word(track * lines.rows + row, 0u32);
        lines.curvature.set_word(track * lines.rows + row, 0u32);
        lines.speeds.set_word(track * lines.rows + row, 0u32);
    }
    if leader() {
        lines.set_summary(track, 0usize, 0.0, 0.0);
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn plan_line(job: &Job, args: &LineArgs, #[comptime] kernel: PlanLines) {
    let (team, lines, track) = (job.team, args.lines, args.batch.first + job.index);
    let lap = Lap::new(args.batch, job.index);
    let mut fits = false;
    if lap.count < 3 {
        store_nothing(lines, track);
    } else {
        let half_width = max(lap.half_width(), 1e-12f32);
        let spacing = half_width * node_spacing(args.max_spacing, half_width);
        let count = ceil_index(lap.length / spacing, lines.rows).max(FEWEST_NODES);
        let memory = ScratchRows::new(job.scratch, comptime!(kernel.padding.stride(kernel.rows)));
        let (rows, car) = (
            LineRows { rows: memory, count, half_width, baseline: baseline(lap, half_width) },
            PointMass::new(args.limits, args.gravity, half_width, comptime!(kernel.hilly)),
        );
        let enough =
            select(args.least_time, 0.0f32, OF_CENTERLINE * time_centerline(team, rows, lap, car));
        fits = lay_corridor(team, rows, lap, min(args.margin / half_width, 1e3f32));
        if comptime!(kernel.hilly) {
            raise_sections(team, rows, lap);
        }
        optimize(team, rows, car, enough);
        let timed = time_lap(team, rows, count, rows.edges().xs(), car, true);
        store(team, rows, lines, track, timed.time, args.limits.grip);
    }
    // All have seen that the line was stale.
    team.sync_buffers();
    if leader() {
        lines.fits.set(track, fits);
        if !is_interrupted(team) {
            lines.revisions.set(track, args.batch, job.index);
        }
    }
}

#[cube]
fn plan_lines(job: &Job, args: &LineArgs, #[comptime] kernel: PlanLines) {
    if args.lines.revisions.is_stale(args.batch.first + job.index, args.batch, job.index) {
        plan_line(job, args, kernel);
    }
}

impl Kernel for PlanLines {
    const NAME: &'static str = "plan_lines";

    type Args = LineArgs;

    fn shape(self) -> LaunchShape {
        // One unit does most of the work, so small teams keep more of a GPU busy.
        let width = (self.rows / 8).clamp(32, 128);
        LaunchShape::team(width, LineRows::words(self.rows, self.hilly, self.padding))
    }
    fn resident_units(self) -> usize {
        512
    }
    fn grain(self) -> usize {
        (1024 / self.rows).max(1)
    }
    fn run(self, job: &Job, args: &LineArgs) {
        plan_lines(job, args, self);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: LineArgsExpand) {
        plan_lines::expand(scope, job, args, self);
    }
}
