//! The kernel that makes tracks of the user's own centerlines and roads.

use super::spec::{KernelSpec, line_rows, workspace};
use super::store::{clear_origin, store, store_config, store_with_hills};
use crate::backend::{Kernel, LaunchShape, arguments};
use crate::math::{FAR, Ring, Vec2, finite_or_zero, is_finite};
use crate::settings::Values;
use crate::stages::Workspace;
use crate::stages::inflate::Strip;
use crate::stages::resample::measure_arcs;
use crate::stages::road::{FinishedRoad, PointLimits, build_road, finish};
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::{BatchView, Defects, Field, NO_GENERATOR, bit};

/// Each job's slot, the start and the count of its points, the count of its heights, and its origin.
pub const HEADER: usize = 8;

/// What [`ImportArgs::lines`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A header for each job, and then points of x, y, and the left and the right width. Any
    /// pairs of height and banking follow a line's points.
    Roads,
    /// Likewise, but they are relaxed, and their widths are not read.
    Centerlines,
    /// For each slot of the whole batch, `points` of x and y that nobody has checked.
    Array,
}

arguments! {
    pub struct ImportArgs {
        pub batch: BatchView,
        pub table: Words,
        pub lines: Words,
        /// The most beads.
        pub beads: usize,
        pub points: usize,
        /// The bits of the defects that these tracks may have.
        pub excused: u32,
        /// Whether only the slots that `mask` picks are filled.
        pub masked: bool,
        pub mask: Flags,
    }
}

/// A job is a header, or for an array a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Import {
    pub spec: KernelSpec,
    pub source: Source,
}

#[cube]
#[inline(always)]
fn load(team: Team, points: Words, width: usize, ring: Ring) {
    for index in each(ring.count) {
        let (x, y) = (points.word(width * index), points.word(width * index + 1));
        ring.put(index, Vec2::new(finite_or_zero(x, FAR), finite_or_zero(y, FAR)));
    }
    ring.close(team);
}

#[cube]
fn keep_road(
    team: Team,
    space: Workspace,
    points: Words,
    count: usize,
    values: Values,
) -> FinishedRoad {
    let strip = Strip::new(space, count);
    load(team, points, 4usize, strip.center);
    for index in each(count) {
        space.left_width().set(index, points.get(4 * index + 2));
        space.right_width().set(index, points.get(4 * index + 3));
    }
    let widths = team.sum(space.left_width(), count) + team.sum(space.right_width(), count);
    measure_arcs(team, strip.center, space.arc_length());
    finish(team, space, strip, widths / float(2 * count), values)
}

/// Stores the heights and banking of the road with this `header`, and returns whether it has any.
#[cube]
fn keep_hills(batch: BatchView, slot: usize, lines: Words, header: Words) -> bool {
    let count = header.word(3usize) as usize;
    let pairs = lines.skip(header.word(1usize) as usize + 4 * count);
    for index in each(count) {
        batch.field(slot, Field::Height).set(index, pairs.get(2 * index));
        batch.field(slot, Field::Bank).set(index, pairs.get(2 * index + 1));
    }
    count != 0
}

/// Makes a road of `count` points that each start `width` words after the last.
#[cube]
fn relax_line(
    job: &Job,
    args: &ImportArgs,
    points: Words,
    count: usize,
    values: Values,
    #[comptime] width: usize,
    #[comptime] spec: KernelSpec,
) -> FinishedRoad {
    let (team, rows) = (job.team, line_rows(job, spec));
    let (line, spare) = (rows.ring(0usize, count), rows.row(2usize));
    for index in each(count) {
        let finite =
            is_finite(points.word(width * index)) & is_finite(points.word(width * index + 1));
        spare.set(index, select(finite, 0.0f32, 1.0f32));
    }
    let not_finite = bit(team.first(spare, count) < count, Defects::NOT_FINITE);
    load(team, points, width, line);
    let limits = PointLimits { beads: args.beads, points: args.batch.capacity };
    let road = build_road(team, workspace(job, spec), line, spare, limits, values, spec.splined);
    road.with_defects(road.verdict.defects | not_finite)
}

#[cube]
fn fill_slot(
    job: &Job,
    args: &ImportArgs,
    slot: usize,
    #[comptime] spec: KernelSpec,
    #[comptime] source: Source,
) {
    let (team, batch, space) = (job.team, args.batch, workspace(job, spec));
    let (track, seed) = (batch.first + slot, batch.word(slot, Field::Seed));
    let values = Values { table: args.table, track, seed };
    let road = if comptime!(source == Source::Array) {
        relax_line(
            job,
            args,
            args.lines.skip(2 * track * args.points),
            args.points,
            values,
            2usize,
            spec,
        )
    } else {
        let header = args.lines.skip(HEADER * job.index);
        let (points, count) =
            (args.lines.skip(header.word(1usize) as usize), header.word(2usize) as usize);
        if comptime!(source == Source::Roads) {
            keep_road(team, space, points, count, values)
        } else {
            relax_line(job, args, points, count, values, 4usize, spec)
        }
    };
    if !is_interrupted(team) {
        if leader() {
            if comptime!(source == Source::Array) {
                clear_origin(batch, slot);
            } else {
                for word in 0..4usize {
                    let origin = args.lines.word(HEADER * job.index + 4 + word);
                    batch.field(slot, Field::Origin).set_word(word, origin);
                }
            }
            store_config(batch, slot, values);
            batch.set_word(slot, Field::Attempts, 1u32);
            batch.set_word(slot, Field::Generator, NO_GENERATOR);
            batch.set_word(slot, Field::AnglesOk, 1u32);
        }
        let judged = road.with_defects((road.verdict.defects | args.excused) ^ args.excused);
        let mut is_finished = comptime!(!spec.hilly).runtime();
        if comptime!(spec.hilly && source == Source::Roads) {
            is_finished = keep_hills(batch, slot, args.lines, args.lines.skip(HEADER * job.index));
        }
        if is_finished {
            store(team, batch, slot, space, judged);
        } else if comptime!(spec.hilly) {
            store_with_hills(team, batch, slot, space, judged, values);
        }
    }
}

#[cube]
fn import(job: &Job, args: &ImportArgs, #[comptime] spec: KernelSpec, #[comptime] source: Source) {
    if comptime!(source == Source::Array) {
        let mut wanted = true;
        if args.masked {
            wanted = args.mask.get(args.batch.first + job.index);
        }
        if wanted {
            fill_slot(job, args, job.index, spec, source);
        }
    } else {
        fill_slot(job, args, args.lines.word(HEADER * job.index) as usize, spec, source);
    }
}

impl Kernel for Import {
    const NAME: &'static str = "import_lines";

    type Args = ImportArgs;

    fn shape(self) -> LaunchShape {
        self.spec.shape()
    }
    fn grain(self) -> usize {
        self.spec.grain()
    }
    fn run(self, job: &Job, args: &ImportArgs) {
        import(job, args, self.spec, self.source);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: ImportArgsExpand) {
        import::expand(scope, job, args, self.spec, self.source);
    }
}
