//! The edges and turns of an outline, and what the targets allows of them.

use super::targets::CircuitTargets;
use crate::generators::GeneratorScratch;
use crate::math::{Ring, Vec2};
use crate::team::prelude::*;

/// As tangents of half the turn: just over 30°, 115° and 152°.
pub const CORNER_BEND: f32 = 0.274;
const SHARP_BEND: f32 = 1.56;
const SHARPEST_BEND: f32 = 4.0;

/// The tangent of half the turn between two unit headings, positive to the left. An arc of radius
/// r that rounds the turn takes r times this from both edges.
#[cube]
#[inline(always)]
pub fn bend_between(arriving: Vec2, leaving: Vec2) -> f32 {
    arriving.cross(leaving) / max(1.0f32 + arriving.dot(leaving), 1e-12)
}

#[cube]
#[inline(always)]
pub fn bend_at(outline: Ring, vertex: usize) -> f32 {
    bend_between(
        outline.at(vertex).minus(outline.before(vertex)).unit(),
        outline.edge(vertex).unit(),
    )
}

/// An edge with the bends at its ends.
#[derive(CubeType, Clone, Copy)]
pub struct Leg {
    pub length: f32,
    pub from: f32,
    pub to: f32,
}

#[cube]
impl Leg {
    #[inline(always)]
    pub fn fits(self, targets: CircuitTargets) -> bool {
        let least = max(targets.radius * (self.from.abs() + self.to.abs()), targets.gap);
        (self.length >= least)
            & (self.length <= targets.longest_edge)
            & (self.to.abs() <= SHARPEST_BEND)
    }

    /// 1 if a new corner starts at the end of the leg.
    #[inline(always)]
    pub fn corners(self, targets: CircuitTargets) -> f32 {
        let joined = (self.from * self.to > 0.0) & (self.length < targets.short_edge);
        let (before, own) = (select(joined, self.from.abs(), 0.0f32), self.to.abs());
        // Two kinks can add up to a corner.
        select((before < CORNER_BEND) & (before + own >= CORNER_BEND), 1.0f32, 0.0f32)
    }

    /// From 0 to about 0.6, for how much of a spike the leg ends in.
    #[inline(always)]
    pub fn sharpness(self) -> f32 {
        1.0f32 - SHARP_BEND / max(self.to.abs(), SHARP_BEND)
    }
}

/// The outline as one round finds it.
#[derive(CubeType, Clone, Copy)]
pub struct OutlineMeasures {
    pub outline: Ring,
    /// These go on for two places past the last vertex.
    pub lengths: Words,
    pub bends: Words,
    pub perimeter: f32,
    pub area: f32,
    pub corners: f32,
    /// Only fingers need it, so it is 0 once the outline is long enough.
    pub middle: Vec2,
}

#[cube]
impl OutlineMeasures {
    #[inline(always)]
    pub fn of(
        scratch: GeneratorScratch,
        outline: Ring,
        targets: CircuitTargets,
    ) -> OutlineMeasures {
        let (lengths, bends, spare) =
            (scratch.small.row(4usize), scratch.small.row(5usize), scratch.small.row(6usize));
        for vertex in span(outline.count + 2) {
            bends.set(vertex, bend_at(outline, vertex));
            lengths.set(vertex, outline.edge(vertex).length());
        }
        let perimeter = scratch.team.sum(lengths, outline.count);
        for edge in span(outline.count) {
            let leg =
                Leg { length: lengths.get(edge), from: bends.get(edge), to: bends.get(edge + 1) };
            spare.set(edge, leg.corners(targets));
        }
        let corners = scratch.team.sum(spare, outline.count);
        let area = outline.signed_area(scratch.team, spare);
        let mut middle = Vec2::new(0.0, 0.0);
        if targets.is_short(perimeter) {
            middle = outline.mean(scratch.team);
        }
        OutlineMeasures { outline, lengths, bends, perimeter, area, corners, middle }
    }
}
