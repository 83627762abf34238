//! One stored gate course, as the queries read it.

use crate::math::{Rotation, Vec2, Vec3, mix};
use crate::pipeline::stored_size;
use crate::query::arcs::ArcLengths;
use crate::stages::gates::frame::{Frame, FrameSize};
use crate::team::prelude::*;
use crate::track::{BatchView, Field};

/// Only `count` and `points` may be used if either is 0.
#[derive(CubeType, Clone, Copy)]
pub struct StoredCourse {
    pub count: usize,
    pub points: usize,
    pub size: FrameSize,
    pub drone_radius: f32,
    pub along: ArcLengths,
    positions: Words,
    orientations: Words,
    edges: Words,
    line: Words,
}

#[cube]
impl StoredCourse {
    #[inline(always)]
    pub fn new(batch: BatchView, slot: usize) -> StoredCourse {
        let (points, length) =
            (batch.used_rows(slot, Field::Line), batch.field(slot, Field::Length).get(0usize));
        StoredCourse {
            count: batch.used_rows(slot, Field::Position),
            points,
            size: stored_size(batch, slot),
            drone_radius: batch.field(slot, Field::DroneRadius).get(0usize),
            along: ArcLengths::new(batch.field(slot, Field::LineArcLength), points, length),
            positions: batch.field(slot, Field::Position),
            orientations: batch.field(slot, Field::Orientation),
            edges: batch.field(slot, Field::GateEdge),
            line: batch.field(slot, Field::Line),
        }
    }

    #[inline(always)]
    pub fn exists(self) -> bool {
        (self.count != 0) & (self.points != 0)
    }

    /// Starts the CPU loading what a step near `arc` will read: the gates, and about a leg of the line each way.
    #[inline(always)]
    pub fn prefetch(self, arc: f32) {
        self.positions.prefetch(3 * self.count);
        self.orientations.prefetch(4 * self.count);
        self.edges.prefetch(self.count);
        let points = (2 * self.points / self.count.max(2usize)).min(64usize);
        self.along.prefetch_round(self.along.wrap(arc), points, self.line, 3usize);
        self.along.prefetch_round(self.along.wrap(arc), points / 2, self.along.arcs, 1usize);
    }

    #[inline(always)]
    pub fn center(self, gate: usize) -> Vec3 {
        Vec3::read(self.positions, gate)
    }

    #[inline(always)]
    pub fn rotation(self, gate: usize) -> Rotation {
        Rotation::read(self.orientations, gate)
    }

    #[inline(always)]
    pub fn frame(self, gate: usize) -> Frame {
        Frame::new(self.center(gate), self.rotation(gate))
    }

    /// The edge of the line that passes `gate`.
    #[inline(always)]
    pub fn edge_of(self, gate: usize) -> usize {
        (self.edges.word(gate) as usize).min(self.points - 1)
    }

    /// A point of the line, at an index under twice their number.
    #[inline(always)]
    pub fn point(self, index: usize) -> Vec3 {
        Vec3::read(self.line, index.min(wrapping_sub(index, self.points)))
    }

    /// As x the squared distance from `point` to an edge of the line, and as y the fraction of its foot.
    #[inline(always)]
    fn foot(self, edge: usize, point: Vec3) -> Vec2 {
        let (from, along) = (self.point(edge), self.point(edge + 1).minus(self.point(edge)));
        let fraction =
            clamp(point.minus(from).dot(along) / max(along.length_squared(), TINY), 0.0, 1.0);
        Vec2::new(from.moved(along, fraction).minus(point).length_squared(), fraction)
    }

    /// The distance along the line of its nearest point to `point`, on the edges from that of the gate
    /// before `target` to that of `target`. Before the line's start it is negative.
    #[inline(always)]
    pub fn arc_towards(self, target: usize, point: Vec3) -> f32 {
        let first = self.edge_of(select(target == 0, self.count, target) - 1);
        let last = (self.edge_of(target) + select(target == 0, self.points, 0usize))
            .min(2 * self.points - 2)
            .max(first);
        let mut nearest = copy_of(first);
        let mut least: f32 = HUGE.runtime();
        let mut index = copy_of(first);
        while index <= last {
            let square = self.foot(index, point).x;
            nearest = select(square < least, index, nearest);
            least = min(square, least);
            // No edge is over a quarter of the opening long, so the next few cannot be nearer.
            index += 1 + floor_index(
                (square.sqrt() - least.sqrt()) / (0.5f32 * self.size.inner),
                self.points,
            );
        }
        let (is_wrapped, fraction) = (nearest >= self.points, self.foot(nearest, point).y);
        let edge = nearest - select(is_wrapped, self.points, 0usize);
        let arc = mix(self.along.arc_at(edge), self.along.arc_at(edge + 1), fraction);
        arc - select((target == 0) & !is_wrapped, self.along.length, 0.0f32)
    }
}
