//! A generator's own output, before any road is made of it.

use super::Seeds;
use super::spec::{KernelSpec, scratch};
use crate::backend::{Device, Given, Jobs, Kernel, LaunchShape, Queue, arguments};
use crate::config::Config;
use crate::error::Result;
use crate::generators::{choose, draw};
use crate::math::put_point;
use crate::settings::Values;
use crate::team::JobExpand;
use crate::team::prelude::*;

/// Words of output for one launch, which bounds the memory on the device.
const LAUNCH_WORDS: usize = 4 << 20;

/// Each seed's first centerline, neither relaxed nor judged: `num_points` points for each seed.
///
/// # Errors
///
/// The config is refused, or the device fails.
pub fn centerlines(config: &Config, seeds: &Seeds, device: &Device) -> Result<Vec<Vec<[f32; 2]>>> {
    config.check()?;
    device.or_next(|device| draw_on(config, seeds, device))
}

pub(super) fn draw_on(
    config: &Config,
    seeds: &Seeds,
    device: &Device,
) -> Result<Vec<Vec<[f32; 2]>>> {
    let queue = Queue::new(device)?;
    let (kernel, table) =
        (Centerlines(KernelSpec::new(config, 0, device)), queue.upload(config.table().words())?);
    let words = 2 * kernel.0.line;
    let per_launch = (LAUNCH_WORDS / words).min(seeds.len()).max(1);
    let out = queue.allocate(per_launch * words)?;
    let (mut lines, mut host) = (Vec::new(), Vec::new());
    for first in (0..seeds.len()).step_by(per_launch) {
        let list: Vec<_> = seeds.slice(first..seeds.len().min(first + per_launch)).iter().collect();
        let seeds = queue.upload(&list)?;
        let args =
            Given::<CenterlineArgs> { table: table.bind(), seeds: seeds.bind(), out: out.bind() };
        let jobs = Jobs { count: list.len(), weight: kernel.0.attempt_weight(config) };
        // SAFETY: each job reads its own seed and writes its own line, and there is room for all.
        unsafe { queue.launch(kernel, jobs, args)? };
        host.resize(list.len() * words, 0u32);
        queue.read(out.bind(), &mut host)?;
        lines.extend(host.chunks(words).map(|line| bytemuck::cast_slice(line).to_vec()));
    }
    Ok(lines)
}

arguments! {
    pub struct CenterlineArgs {
        table: Words,
        seeds: Words,
        out: Words,
    }
}

/// A job is a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Centerlines(pub KernelSpec);

#[cube]
fn draw_centerline(job: &Job, args: &CenterlineArgs, #[comptime] spec: KernelSpec) {
    let values = Values { table: args.table, track: job.index, seed: args.seeds.word(job.index) };
    let scratch = scratch(job, spec);
    draw(scratch, values, values.seed, choose(values), spec.generators);
    let out = args.out.skip(2 * job.index * spec.line);
    for index in each(spec.line) {
        put_point(out, index, scratch.line.at(index));
    }
}

impl Kernel for Centerlines {
    const NAME: &'static str = "draw_centerlines";

    type Args = CenterlineArgs;

    fn shape(self) -> LaunchShape {
        self.0.shape()
    }
    fn grain(self) -> usize {
        self.0.grain()
    }
    fn run(self, job: &Job, args: &CenterlineArgs) {
        draw_centerline(job, args, self.0);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: CenterlineArgsExpand) {
        draw_centerline::expand(scope, job, args, self.0);
    }
}
