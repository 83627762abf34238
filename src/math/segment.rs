//! Tests on two or three consecutive points.

use super::Vec2;
use crate::team::prelude::*;

/// The signed curvature of the circle through three points; positive for a left turn, and 0 where
/// two of them coincide.
#[cube]
#[inline(always)]
pub fn curvature(before: Vec2, at: Vec2, after: Vec2) -> f32 {
    let sine = at.minus(before).unit().cross(after.minus(at).unit());
    2.0f32 * sine * after.minus(before).inverse_length()
}

/// Whether `p` and `q` lie on opposite sides of the line through `a` and `b`, each by more than
/// `margin` times the distance from `a` to `b`. A negative margin lets them touch it.
#[cube]
#[inline(always)]
fn straddles(a: Vec2, b: Vec2, p: Vec2, q: Vec2, margin: f32) -> bool {
    let edge = b.minus(a);
    let side_p = edge.cross(p.minus(a));
    let side_q = edge.cross(q.minus(a));
    min(max(side_p, side_q), -min(side_p, side_q)) >= margin * edge.length_squared()
}

/// Whether `ab` and `pq` clearly cross. Edges along one straight line never do.
#[cube]
#[inline(always)]
pub fn segments_cross(a: Vec2, b: Vec2, p: Vec2, q: Vec2) -> bool {
    let proper = min(b.minus(a).length_squared(), q.minus(p).length_squared()) > 0.0;
    proper & straddles(a, b, p, q, 1e-3) & straddles(p, q, a, b, 1e-3)
}

#[cube]
#[inline(always)]
fn overlaps(a: f32, b: f32, p: f32, q: f32) -> bool {
    (min(p, q) <= max(a, b)) & (min(a, b) <= max(p, q))
}

/// Whether the bounding boxes of `ab` and `pq` have a point in common.
#[cube]
#[inline(always)]
pub fn boxes_meet(a: Vec2, b: Vec2, p: Vec2, q: Vec2) -> bool {
    overlaps(a.x, b.x, p.x, q.x) & overlaps(a.y, b.y, p.y, q.y)
}

/// Whether `ab` and `pq` have a point in common, or come so close that rounding could hide one.
#[cube]
#[inline(always)]
pub fn segments_meet(a: Vec2, b: Vec2, p: Vec2, q: Vec2) -> bool {
    boxes_meet(a, b, p, q) & straddles(a, b, p, q, -1e-4) & straddles(p, q, a, b, -1e-4)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(ends: [(f32, f32); 4]) -> (bool, bool) {
        let [a, b, p, q] = ends.map(|(x, y)| Vec2::new(x, y));
        (segments_cross(a, b, p, q), segments_meet(a, b, p, q))
    }

    #[test]
    fn crossing_touching_and_missing() {
        assert_eq!(verdicts([(0., 0.), (2., 2.), (0., 2.), (2., 0.)]), (true, true));
        assert_eq!(verdicts([(0., 0.), (2., 0.), (1., 0.), (1., 1.)]), (false, true));
        assert_eq!(verdicts([(0., 0.), (2., 2.), (1., 1.), (3., 3.)]), (false, true));
        assert_eq!(verdicts([(0., 0.), (1., 1.), (2., 2.), (3., 3.)]), (false, false));
        assert_eq!(verdicts([(0., 0.), (2., 2.), (1., 0.), (2., 1.)]), (false, false));
    }

    #[test]
    fn curvature_is_the_signed_inverse_radius() {
        let [east, north, west] = [(5., 0.), (0., 5.), (-5., 0.)].map(|(x, y)| Vec2::new(x, y));
        assert!((curvature(east, north, west) - 0.2).abs() < 1e-6);
        assert!((curvature(west, north, east) + 0.2).abs() < 1e-6);
        assert_eq!(curvature(east, east, west), 0.0);
    }
}
