//! Places on a closed polyline by their arc length.

use super::lap::EdgePoint;
use crate::math::mix;
use crate::team::prelude::*;

#[derive(CubeType, Clone, Copy)]
pub struct ArcLengths {
    /// At each point.
    pub arcs: Words,
    pub count: usize,
    pub length: f32,
    /// Edges in a unit of length, on average.
    pub density: f32,
}

#[cube]
impl ArcLengths {
    #[inline(always)]
    pub fn new(arcs: Words, count: usize, length: f32) -> ArcLengths {
        ArcLengths { arcs, count, length, density: float(count) / max(length, TINY) }
    }

    /// The most by which rounding moves a distance along the lap.
    #[inline(always)]
    pub fn rounding(self) -> f32 {
        1e-5f32 * self.length
    }

    /// The shorter way between two distances in [0, length). The first number is 1 if it goes forward
    /// over 0, and −1 if backward. The second is its signed length.
    #[inline(always)]
    pub fn shorter_way(self, from: f32, to: f32) -> (f32, f32) {
        let turn = ((from - to) / self.length + 0.5f32).floor();
        (turn, fma(turn, self.length, to - from))
    }

    /// The arc length at a point, or the line's length at `count`.
    #[inline(always)]
    pub fn arc_at(self, index: usize) -> f32 {
        select(index < self.count, self.arcs.get(index), self.length)
    }

    /// The arc length in [0, length).
    #[inline(always)]
    pub fn arc(self, place: EdgePoint) -> f32 {
        let arc = mix(self.arc_at(place.edge), self.arc_at(place.edge + 1), place.fraction);
        select(arc < self.length, arc, 0.0f32)
    }

    /// The same place on the line in [0, length).
    #[inline(always)]
    pub fn wrap(self, arc: f32) -> f32 {
        let wrapped = fma((arc / self.length).floor(), -self.length, arc);
        select((wrapped >= 0.0) & (wrapped < self.length), wrapped, 0.0f32)
    }

    /// Starts the CPU loading so many `points` of a `field` round `arc`, each `width` words long.
    #[inline(always)]
    pub fn prefetch_round(self, arc: f32, points: usize, field: Words, width: usize) {
        let behind = arc * self.density - 0.5f32 * float(points);
        let first =
            floor_index(behind + select(behind < 0.0, float(self.count), 0.0f32), self.count);
        // The rest lies past the start line.
        let before = points.min(self.count - first);
        field.skip(width * first).prefetch(width * before);
        field.prefetch(width * (points - before));
    }

    /// The place at any arc length.
    #[inline(always)]
    pub fn point_at_arc(self, arc: f32) -> EdgePoint {
        let wanted = self.wrap(arc);
        let mut low: usize = 0;
        let mut high = self.count;
        // Even spacing puts it in the first edge tried or the one beside it. Otherwise, bisect.
        let mut probe = floor_index(wanted * self.density, self.count - 1);
        let mut tries: u32 = 0;
        while high - low > 1 {
            if self.arcs.get(probe) <= wanted {
                low = probe;
                probe += 1;
            } else {
                high = probe;
                probe = probe.max(1usize) - 1;
            }
            tries += 1;
            if tries > 2 {
                probe = (low + high) / 2;
            }
        }
        let edge = low;
        let start = self.arc_at(edge);
        let fraction = (wanted - start) / max(self.arc_at(edge + 1) - start, TINY);
        EdgePoint { edge, fraction: clamp(fraction, 0.0, 1.0) }
    }
}
