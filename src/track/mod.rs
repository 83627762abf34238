//! Finished tracks: how a batch is laid out, and views of it on the host.

pub(crate) mod blocks;
mod completion;
mod defects;
mod field;
mod gates;
mod layout;
mod road;
mod select;
mod tally;
mod tracks;
mod view;

pub(crate) use completion::{CompleteSlots, MAX_BANK, complete, complete_as, cross_slope};
pub use defects::Defects;
pub(crate) use defects::{LOCATED_DEFECTS, bit};
pub use field::Field;
pub(crate) use field::NO_GENERATOR;
pub use gates::{Gate, Gates};
pub(crate) use layout::{BatchView, Layout, Part};
pub use road::Road;
#[cfg(all(test, feature = "cuda"))]
pub(crate) use select::CopySlots;
pub(crate) use select::{copy_fields, copy_tracks};
pub use tally::Tally;
pub use tracks::Tracks;
pub(crate) use view::road_normal;
pub use view::{Measures, Track};
