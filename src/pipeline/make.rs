//! The production kernel: from a seed to a judged road or gate course in its slot, retries included.

use super::pool::PoolView;
use super::spec::{KernelSpec, gate_rows, scratch, workspace};
use super::store::{clear_origin, store, store_config, store_with_hills};
use super::store_gates::store_course;
use crate::backend::{Kernel, LaunchShape, arguments};
use crate::generators::{choose, draw};
use crate::rng::{attempt_seed, next_seed, unreserved};
use crate::settings::Values;
use crate::stages::RoadParams;
use crate::stages::gates::{Rules, build_course};
use crate::stages::road::{PointLimits, build_road};
use crate::team::JobExpand;
use crate::team::prelude::*;
use crate::track::{BatchView, Field};

/// Which slots a launch fills, and from what seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotChoice {
    /// Every slot, with seeds that count up from `first_seed` through the batch.
    Counting,
    /// Likewise, as a run's do.
    Run,
    /// Each job's slot, its seed and the start of its fresh seeds are three words of `list`.
    Listed,
    /// Likewise, but each slot takes its next fresh seed.
    ListedNext,
    /// So do the slots with an agent that `mask` picks, but for the user's own tracks.
    Masked,
}

arguments! {
    pub struct MakeArgs {
        pub batch: BatchView,
        pub table: Words,
        /// A [`SlotChoice`].
        pub choice: u32,
        pub first_seed: u32,
        pub list: Words,
        /// This and `fresh_seeds` are those of the whole batch.
        pub mask: Flags,
        pub flags_per_slot: usize,
        pub fresh_seeds: Words,
        pub pool: PoolView,
        /// Whether a mask also picks the user's own tracks.
        pub replaces_own: bool,
        /// Whether the slots' fresh seeds start again, from the seeds that they are given.
        pub restart: bool,
        /// Leaves every slot but those whose generated track is invalid.
        pub only_failed: bool,
        /// The most fresh seeds that a slot tries.
        pub seeds: u32,
        /// The attempts to make, as far as `max_attempts`. Past the first, a slot keeps its seed.
        pub first_attempt: u32,
        pub end_attempt: u32,
    }
}

/// A job is a slot, or an entry of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Make(pub KernelSpec);

#[cube]
#[inline(always)]
pub fn is_wanted(args: &MakeArgs, slot: usize) -> bool {
    let mut wanted = true;
    if args.only_failed {
        wanted = args.batch.has_failed(slot);
    }
    if wanted & (args.choice == SlotChoice::Masked as u32) {
        let first = (args.batch.first + slot) * args.flags_per_slot;
        wanted = false;
        for flag in first..first + args.flags_per_slot {
            if args.mask.get(flag) {
                wanted = args.replaces_own | !args.batch.is_imported(slot);
            }
        }
    }
    wanted
}

/// A job's seed, and what its slot's fresh seeds will then go on from. Holding the second through all
/// the stages would cost a GPU a register.
#[cube]
#[inline(always)]
pub fn seeds(job: &Job, args: &MakeArgs, slot: usize) -> (u32, u32) {
    let (track, choice) = (args.batch.first + slot, args.choice);
    let mut fresh = args.fresh_seeds.word(track);
    let mut seed = wrapping_add(args.first_seed, track as u32);
    if args.first_attempt > 0 {
        seed = args.batch.word(slot, Field::Seed);
    } else if choice == SlotChoice::Listed as u32 {
        seed = args.list.word(3 * job.index + 1);
        fresh = select(args.restart, args.list.word(3 * job.index + 2), fresh);
    } else if choice >= SlotChoice::ListedNext as u32 {
        fresh = next_seed(fresh);
        seed = args.pool.draw(fresh);
    } else {
        fresh = select(args.restart, seed, fresh);
        seed = select(choice == SlotChoice::Run as u32, unreserved(seed), seed);
    }
    (seed, fresh)
}

#[cube]
#[inline(always)]
pub fn slot_of(job: &Job, args: &MakeArgs) -> usize {
    let mut slot = job.index;
    if (args.choice == SlotChoice::Listed as u32) | (args.choice == SlotChoice::ListedNext as u32) {
        slot = args.list.word(3 * job.index) as usize;
    }
    slot
}

#[cube]
#[inline(always)]
fn make(job: &Job, args: &MakeArgs, #[comptime] spec: KernelSpec) {
    let slot = slot_of(job, args);
    if is_wanted(args, slot) {
        for _ in 0..args.seeds {
            if fill_slot(job, args, slot, spec) {
                break;
            }
        }
    }
}

/// Stores where the track in `slot` came from.
#[cube]
#[inline(always)]
fn store_source(
    job: &Job,
    args: &MakeArgs,
    slot: usize,
    values: Values,
    attempt: u32,
    generator: usize,
    #[comptime] spec: KernelSpec,
) {
    let batch = args.batch;
    if leader() {
        clear_origin(batch, slot);
        store_config(batch, slot, values);
        let (_seed, fresh) = seeds(job, args, slot);
        args.fresh_seeds.set_word(batch.first + slot, fresh);
        batch.set_word(slot, Field::Seed, values.seed);
        batch.set_word(slot, Field::Attempts, attempt + 1);
        batch.set_word(slot, Field::Generator, generator as u32);
        batch.set_word(slot, Field::AnglesOk, scratch(job, spec).angles_ok.word(0usize));
    }
}

/// Returns false if it stored an invalid track.
#[cube]
fn fill_slot(job: &Job, args: &MakeArgs, slot: usize, #[comptime] spec: KernelSpec) -> bool {
    let (team, batch) = (job.team, args.batch);
    let (seed, _fresh) = seeds(job, args, slot);
    let values = Values { table: args.table, track: batch.first + slot, seed };
    let (scratch, space, generator) = (scratch(job, spec), workspace(job, spec), choose(values));
    let end = args.end_attempt.min(values.whole(RoadParams::MAX_ATTEMPTS) as u32);
    let mut is_done = true;
    for attempt in args.first_attempt..end {
        if leader() {
            scratch.angles_ok.set_word(0usize, 1u32);
        }
        draw(scratch, values, attempt_seed(seed, attempt), generator, spec.generators);
        let is_last = attempt + 1 == end;
        if comptime!(spec.gates == 0) {
            let limits = PointLimits::read(values);
            let road =
                build_road(team, space, scratch.line, scratch.spare, limits, values, spec.splined);
            if is_interrupted(team) {
                break;
            }
            if (road.verdict.defects == 0) | is_last {
                store_source(job, args, slot, values, attempt, generator, spec);
                if comptime!(spec.hilly) {
                    store_with_hills(team, batch, slot, space, road, values);
                } else {
                    store(team, batch, slot, space, road);
                }
                is_done = road.verdict.defects == 0;
                break;
            }
        } else {
            let gates = gate_rows(job, spec);
            let course = build_course(
                team,
                space,
                scratch.line,
                scratch.spare,
                gates,
                values,
                attempt,
                is_last,
            );
            if is_interrupted(team) {
                break;
            }
            if (course.defects == 0) | is_last {
                store_source(job, args, slot, values, attempt, generator, spec);
                store_course(team, batch, slot, gates, course, Rules::read(values), space.spare());
                is_done = course.defects == 0;
                break;
            }
        }
    }
    is_done
}

impl Kernel for Make {
    const NAME: &'static str = "make_tracks";

    type Args = MakeArgs;

    fn shape(self) -> LaunchShape {
        self.0.shape()
    }
    fn resident_units(self) -> usize {
        self.0.resident_units()
    }
    fn grain(self) -> usize {
        self.0.grain()
    }
    fn run(self, job: &Job, args: &MakeArgs) {
        make(job, args, self.0);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: MakeArgsExpand) {
        make::expand(scope, job, args, self.0);
    }
}
