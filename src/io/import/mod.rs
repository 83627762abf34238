//! Other people's tracks. Each format gives a centerline or a pair of borders, which become an
//! [`Outline`]. That is closed to a lap, and mended where the judge would refuse it.

mod adjustment;
mod borders;
mod centerline;
mod cones;
mod corridor;
mod edge_index;
pub mod formats;
pub mod heights;
pub mod keys;
mod lap;
mod mend;
mod outline;
pub mod polyline;
pub mod projection;
mod walls;

pub use adjustment::Adjustment;
pub use cones::Cones;
pub use mend::mend;
pub use outline::{MAX_COORDINATE, Outline, Sample, to_road};
