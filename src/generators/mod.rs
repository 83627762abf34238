//! The families of centerlines.
//!
//! A generator is a module with a parameter struct that implements [`Family`], and a `#[cube]`
//! function `draw` that fills the scratch's line. One entry in the list below registers it.

mod corners;
mod mix;
mod scratch;

use cubecl::prelude::*;

pub use corners::Corners;
pub use mix::Mix;
pub(crate) use mix::choose;
pub(crate) use scratch::{GeneratorScratch, GeneratorScratchExpand, ScratchSize};
pub use voronoi::SiteLayout;

use crate::error::Result;
use crate::settings::{Group, LENGTHS, Numbered, Param, Values, choice, settings};
use crate::stages::{Bounds, RoadParams};

settings! {
    /// All generators
    pub struct Shape (prefix "") {
        /// The size of a track. At 1, most generators make tracks about 1.44 across.
        scale as SCALE: Param = Param::Fixed(1.0), in LENGTHS;
        /// Points in the centerline that a generator hands on.
        num_points as NUM_POINTS: u32 = 256, in 8.0..=8192.0;
        /// Samples of each piece of a generator's spline.
        num_points_per_segment as NUM_POINTS_PER_SEGMENT: u32 = 30, in 2.0..=1024.0;
    }
}

/// The parameters that a generator may depend on, beside its own.
pub(crate) struct Context<'a> {
    pub shape: &'a Shape,
    pub corners: &'a Corners,
    pub road: &'a RoadParams,
    pub bounds: &'a Bounds,
}

/// How a generator differs from the usual one, whatever its parameters.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// It takes milliseconds and not microseconds, so it gets the largest team.
    pub slow: bool,
    /// If its kernel needs more registers than most: the units that a multiprocessor should hold.
    pub resident_units: Option<usize>,
    /// See [`Generator::is_chaotic`].
    pub chaotic: bool,
}

/// What the host needs to know of a generator.
pub(crate) trait Family: Group {
    fn traits() -> Traits
    where
        Self: Sized,
    {
        Traits::default()
    }

    /// The scratch memory that `draw` needs.
    fn scratch_size(&self, context: &Context) -> ScratchSize;

    /// Refuses values that are within their limits but do not go together.
    fn check(&self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// The longest centerline, if that is known without drawing some.
    fn longest(&self, _context: &Context) -> Option<f64> {
        None
    }

    fn uses_corners(&self) -> bool {
        false
    }
}

macro_rules! generators {
    ($($(#[$doc:meta])* $variant:ident = $word:literal in $module:ident,)+) => {
        pub mod params {
            $(pub use super::$module::$variant;)+
        }

        choice! {
            /// A family of track shapes.
            pub enum Generator {
                $($(#[$doc])* $variant = $word,)+
            }
        }

        $(impl Numbered for params::$variant {
            const NUMBER: usize = Generator::$variant as usize;
        })+

        impl Generator {
            pub(crate) fn traits(self) -> Traits {
                match self {
                    $(Self::$variant => params::$variant::traits(),)+
                }
            }
        }

        /// The parameters of every generator. Those of one that is not in use have no effect.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct GeneratorParams {
            $($(#[$doc])* pub $module: params::$variant,)+
        }

        impl GeneratorParams {
            pub(crate) fn of(&self, generator: Generator) -> &dyn Family {
                match generator {
                    $(Generator::$variant => &self.$module,)+
                }
            }

            pub(crate) fn groups_mut(&mut self) -> Vec<&mut dyn Group> {
                vec![$(&mut self.$module,)+]
            }
        }

        /// Draws a centerline with the generator at `chosen` in [`Generator::ALL`]. A GPU compiles
        /// only those whose bits are in `_compiled`.
        #[inline(always)]
        pub(crate) fn draw(scratch: GeneratorScratch, values: Values, seed: u32, chosen: usize, _compiled: u32) {
            match Generator::ALL[chosen] {
                $(Generator::$variant => $module::draw(scratch, values, seed),)+
            }
        }

        pub(crate) mod draw {
            use super::*;

            pub fn expand(
                scope: &mut Scope,
                scratch: GeneratorScratchExpand,
                values: <Values as CubeType>::ExpandType,
                seed: NativeExpand<u32>,
                chosen: NativeExpand<usize>,
                compiled: u32,
            ) {
                $(if compiled & Generator::$variant.bit() != 0 {
                    let index = (Generator::$variant as usize).into();
                    let is_chosen = cubecl::frontend::eq::expand(scope, chosen.clone(), index);
                    if_expand(scope, is_chosen, |scope| {
                        $module::draw::expand(scope, scratch.clone(), values.clone(), seed.clone());
                    });
                })+
            }
        }
    };
}

mod bezier;
mod checkpoint;
mod circuit;
mod hull;
mod polar;
mod repulsive;
mod voronoi;

// Files hold a generator's place in this list, so new ones go last.
generators! {
    /// Bézier curves through random corners: angular, with long sides and sharp tips.
    Bezier = "bezier" in bezier,
    /// A spline through knots round a centre: smooth lobes.
    Polar = "polar" in polar,
    /// A spline through random corners and displaced midpoints: lobes and pinches.
    Hull = "hull" in hull,
    /// A loop snapped to a field of sites: compact, with many small bends.
    Voronoi = "voronoi" in voronoi,
    /// A path steered through checkpoints: open sides and a cluster of bends.
    Checkpoint = "checkpoint" in checkpoint,
    /// A loop that grows and repels itself: long and serpentine.
    Repulsive = "repulsive" in repulsive,
    /// Straights, hairpins, sweepers, chicanes and esses, folded like a real circuit.
    Circuit = "circuit" in circuit,
}

impl Generator {
    /// Whether rounding changes its tracks beyond recognition, so that backends agree only in kind.
    pub fn is_chaotic(self) -> bool {
        self.traits().chaotic
    }

    pub(crate) fn bit(self) -> u32 {
        1 << self as u32
    }
}
