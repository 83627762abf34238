//! The dialect that lets one `#[cube]` source run on a GPU and on the CPU.
//!
//! A *team* makes one track. On a GPU it is a cube, whose units each take every so-manyth element
//! of a loop. On the CPU it is one thread, whose loops the compiler vectorizes. This module holds
//! all that differs between the two; `docs/architecture.md` gives the rules for writing in it.

mod flags;
mod interrupt;
mod job;
mod least;
mod loops;
mod pairs;
mod reduce;
mod run;
mod scalar;
mod words;

pub use flags::{Flags, FlagsExpand};
pub use job::{Job, JobExpand};
pub use reduce::{HOST_TEAM_WORDS, MAX_UNITS, Planes, Team, TeamExpand};
pub use words::{Words, WordsExpand};

/// What a file of kernel code imports.
pub mod prelude {
    pub use cubecl::prelude::*;
    pub use multiversion::multiversion;

    pub use super::interrupt::is_interrupted;
    pub use super::least::Least;
    pub use super::loops::{each, each_of, keep_scalar, leader, on_device, span};
    pub use super::pairs::{Pairs, pair_places, places_for};
    pub use super::run::{Lanes, is_among, lanes, run_width, runs};
    pub use super::scalar::{
        HUGE, TINY, ceil_index, clamp, copy_of, float, floor_index, fma, max, min, rsqrt,
        wrapping_add, wrapping_mul, wrapping_sub,
    };
    pub use super::{Flags, Job, Team, Words};
}
