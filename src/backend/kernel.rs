//! What a backend needs to know of a kernel.

use std::fmt::Debug;
use std::hash::Hash;

use cubecl::prelude::{CubeType, Scope};

use super::Argument;
use crate::team::{Job, JobExpand};

/// Who does one job on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaunchShape {
    /// One unit, with no barriers and no scratch memory.
    Solo,
    /// A cube, sized for loops of about `width` elements. The words are those of [`Job`]'s memories.
    Team { width: usize, scratch_words: usize, cold_words: usize },
}

impl LaunchShape {
    /// A team with no cold memory.
    pub fn team(width: usize, scratch_words: usize) -> Self {
        Self::Team { width, scratch_words, cold_words: 0 }
    }
}

/// A `#[cube]` function of a [`Job`] and its arguments. The value holds its compile-time arguments,
/// so each distinct value is compiled once for each device.
pub trait Kernel: Copy + Eq + Hash + Debug + Send + Sync + 'static {
    const NAME: &'static str;

    type Args: Argument;

    fn shape(self) -> LaunchShape;

    /// Units that one CUDA multiprocessor should hold at once. Each gets its share of the 65,536
    /// registers, so more hide more waiting, until values spill.
    fn resident_units(self) -> usize {
        640
    }

    /// Jobs that a CPU thread takes at a time: about [`Jobs::GRAIN_SECONDS`] of work.
    fn grain(self) -> usize;

    /// Calls the function.
    fn run(self, job: &Job, args: &Self::Args);

    /// Calls the function's `expand`.
    fn expand(self, scope: &mut Scope, job: JobExpand, args: <Self::Args as CubeType>::ExpandType);
}

/// The jobs of a launch.
#[derive(Clone, Copy)]
pub struct Jobs {
    pub count: usize,
    /// How many times longer than usual each can take.
    pub weight: f32,
}

impl Jobs {
    pub const GRAIN_SECONDS: f32 = 2e-4;

    /// The time that one job of `kernel` can take on a core of the CPU.
    pub fn worst_seconds(self, kernel: impl Kernel) -> f32 {
        self.weight * Self::GRAIN_SECONDS / kernel.grain() as f32
    }
}

impl From<usize> for Jobs {
    fn from(count: usize) -> Self {
        Self { count, weight: 1.0 }
    }
}

/// Declares a kernel without compile-time arguments. A job is one unit, or a team with no scratch.
macro_rules! plain_kernel {
    (@shape) => { crate::backend::LaunchShape::Solo };
    (@shape $width:literal) => {
        crate::backend::LaunchShape::team($width, 0)
    };
    (
        $(#[$doc:meta])*
        $kernel:ident runs $function:ident($args:ident), $grain:literal at a time
        $(, in teams of $width:literal)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $kernel;

        impl crate::backend::Kernel for $kernel {
            const NAME: &'static str = stringify!($function);

            type Args = $args;

            fn shape(self) -> crate::backend::LaunchShape {
                plain_kernel!(@shape $($width)?)
            }
            fn grain(self) -> usize {
                $grain
            }
            fn run(self, job: &Job, args: &$args) {
                $function(job, args);
            }
            fn expand(
                self,
                scope: &mut Scope,
                job: crate::team::JobExpand,
                args: <$args as CubeType>::ExpandType,
            ) {
                $function::expand(scope, job, args);
            }
        }
    };
}
pub(crate) use plain_kernel;
