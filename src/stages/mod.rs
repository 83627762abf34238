//! The way from a centerline to a judged road. Each stage has its parameters beside its kernel code.

pub(crate) mod bounds;
pub(crate) mod crossing;
pub(crate) mod gates;
mod group_screen;
pub(crate) mod hills;
pub(crate) mod inflate;
pub(crate) mod judge;
pub(crate) mod measure;
mod neighbours;
pub(crate) mod relax;
pub(crate) mod resample;
pub(crate) mod road;
mod screen;
mod search;
mod separation;
mod width;
mod workspace;

pub use bounds::Bounds;
pub(crate) use bounds::corner_count;
pub use gates::GateParams;
pub use hills::Hills;
pub(crate) use judge::UNEVENNESS;
pub use relax::Relax;
pub use road::{Direction, RoadParams};
pub(crate) use search::Offsets;
pub(crate) use workspace::Workspace;
