//! What a kernel is given beside its arguments.

use super::prelude::*;

/// One team's, or one unit's, part of a launch.
#[derive(CubeType)]
pub struct Job {
    /// Which of the launch's jobs this is.
    pub index: usize,
    /// The same thread does the jobs from `index` up to this one, so no other is writing their
    /// results. On a GPU that is this job alone.
    pub thread_end: usize,
    /// Only a kernel that asked for a team may use `scratch`, or barriers and reductions.
    pub team: Team,
    /// Memory that this job has to itself. It starts with whatever the last job left.
    pub scratch: Words,
    /// More of it, for what is used less. A GPU that is short of shared memory keeps this in a buffer.
    pub cold: Words,
}
