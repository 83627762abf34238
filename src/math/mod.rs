//! Geometry for kernels: vectors, angles, rotations, segments and closed polylines.

mod angle;
mod blend;
mod finite;
mod ring;
mod rotation;
mod segment;
mod vec2;
mod vec3;
mod vectors;

pub use angle::{atan2, direction, turn, wrap_angle};
pub use blend::{mix, smoothstep};
pub use finite::{FAR, finite_or_zero, is_finite};
pub use ring::{Padding, Ring, ScratchRows};
pub use rotation::Rotation;
pub use segment::{boxes_meet, curvature, segments_cross, segments_meet};
pub use vec2::Vec2;
pub use vec3::Vec3;
pub use vectors::{Vectors, point_at, put_point};
