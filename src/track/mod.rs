//! Finished tracks: how a batch is laid out, and views of it on the host.

pub(crate) mod blocks;
mod defects;
mod element;
mod field;
mod road;
mod tracks;
mod view;
mod words;

pub use defects::Defects;
pub(crate) use defects::{PLACES, bit};
pub use element::Element;
pub(crate) use element::named_arrays;
pub use field::Field;
pub(crate) use field::{Layout, Shelf};
pub use road::Road;
pub use tracks::Tracks;
pub use view::{Measures, Track};
pub(crate) use words::HostWords;
