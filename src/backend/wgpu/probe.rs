//! A small kernel that shows whether a driver can run a team.

use super::unavailable;
use crate::backend::{Device, Given, Kernel, LaunchShape, Queue, arguments};
use crate::error::Result;
use crate::team::JobExpand;
use crate::team::prelude::*;

/// Units in the team. They leave a plane of 64 half empty.
const COUNT: usize = 96;

arguments! {
    pub struct ProbeArgs {
        /// Whether to add up, and then the sum.
        words: Words,
    }
}

/// Has barriers under a condition from memory, as the real kernels do. DirectX's FXC refuses those.
#[cube]
fn add_up(job: &Job, args: &ProbeArgs) {
    if args.words.word(0usize) != 0 {
        for index in each(COUNT) {
            job.scratch.set(index, 1.0);
        }
        job.team.prefix_sum(job.scratch, COUNT);
        let sum = job.team.sum(job.scratch, COUNT);
        if leader() {
            args.words.set_word(1usize, sum as u32);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Probe;

impl Kernel for Probe {
    const NAME: &'static str = "probe";

    type Args = ProbeArgs;

    fn shape(self) -> LaunchShape {
        LaunchShape::team(COUNT, 2 * COUNT)
    }
    fn grain(self) -> usize {
        1
    }
    fn run(self, job: &Job, args: &ProbeArgs) {
        add_up(job, args);
    }
    fn expand(self, scope: &mut Scope, job: JobExpand, args: ProbeArgsExpand) {
        add_up::expand(scope, job, args);
    }
}

pub fn run(device: &Device) -> Result<()> {
    let sum = || {
        let (queue, mut words) = (Queue::new(device)?, [1u32, 0]);
        let buffer = queue.upload(&words)?;
        // SAFETY: the one job stays within its scratch and the two words.
        unsafe { queue.launch(Probe, 1, Given::<ProbeArgs> { words: buffer.bind() })? };
        queue.read(buffer.bind(), &mut words).map(|()| words[1] as usize)
    };
    match sum().map_err(unavailable)? {
        sum if sum == (0..COUNT).sum::<usize>() => Ok(()),
        _ => Err(unavailable(format!("{} adds a team's numbers wrongly", device.name()))),
    }
}
