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
        let middle = floor_index(arc * self.density, self.count);
        self.prefetch_from(middle, points / 2, points / 2, field, width);
    }

    /// Likewise, for so many points `before` and `after` the one at `index`.
    #[inline(always)]
    pub fn prefetch_from(
        self,
        index: usize,
        before: usize,
        after: usize,
        field: Words,
        width: usize,
    ) {
        let first = (index + select(index < before, self.count, 0usize)).max(before) - before;
        let points = (before + after).min(self.count);
        // The rest lies past the start line.
        let to_line = points.min(self.count - first);
        field.skip(width * first).prefetch(width * to_line);
        field.prefetch(width * (points - to_line));
    }

    /// The place at any arc length.
    #[inline(always)]
    pub fn point_at_arc(self, arc: f32) -> EdgePoint {
        let mut wanted = arc;
        if (arc < 0.0) | (arc >= self.length) {
            wanted = self.wrap(arc);
        }
        // Even spacing nearly always puts it in the first edge tried.
        let mut edge = floor_index(wanted * self.density, self.count - 1);
        if (self.arcs.get(edge) > wanted) | (self.arc_at(edge + 1) <= wanted) {
            edge = self.search(wanted, edge);
        }
        let start = self.arc_at(edge);
        let fraction = (wanted - start) / max(self.arc_at(edge + 1) - start, TINY);
        EdgePoint { edge: copy_of(edge), fraction: clamp(fraction, 0.0, 1.0) }
    }

    /// The edge at an arc length in [0, length). It tries those beside `near`, and then bisects.
    #[inline(always)]
    fn search(self, wanted: f32, near: usize) -> usize {
        let mut low: usize = 0;
        let mut high = self.count;
        let mut probe = copy_of(near);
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
        low
    }
}
