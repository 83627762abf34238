//! The road's surface between two cross-sections.
//!
//! It is ruled: a straight line joins each point of the right edge to the point as far along the left.

use super::lap::Lap;
use crate::math::{Vec2, mix};
use crate::team::prelude::*;

/// Cells to try on from the centerline's nearest edge, which on the road is a few from the right one.
pub const CELL_TRIES: u32 = 16;
/// The share of the road's width by which a point may miss a cell through rounding.
const ROUNDING: f32 = 1e-4;

/// The fraction at which a cross-section passes through a point that is so far ahead of the first and
/// of the second. That distance is a quadratic of the fraction, and `bend` is its leading coefficient.
#[cube]
#[inline(always)]
pub fn section_fraction(past_first: f32, past_second: f32, bend: f32) -> f32 {
    let fall = past_first - past_second + bend;
    let root = max(fma(fall, fall, -4.0f32 * bend * past_first), 0.0).sqrt();
    clamp(2.0f32 * past_first / max(fall + root, TINY), 0.0, 1.0)
}

#[derive(CubeType, Clone, Copy)]
pub struct Cell {
    /// The ends of the right border's edge.
    start: Vec2,
    end: Vec2,
    /// From each to the left border.
    first: Vec2,
    second: Vec2,
    /// The z of the left and of the right border, on each cross-section.
    first_heights: Vec2,
    second_heights: Vec2,
    /// One over the length of `first`, which keeps products within `f32` at any scale.
    scale: f32,
}

#[cube]
impl Cell {
    /// The one beside the centerline's `edge`.
    #[inline(always)]
    pub fn new(lap: Lap, edge: usize) -> Cell {
        let next = lap.center.next(edge);
        let (start, end) = (lap.right.at(edge), lap.right.at(next));
        let (first, second) = (lap.left.at(edge).minus(start), lap.left.at(next).minus(end));
        let mut first_heights = Vec2::new(0.0, 0.0);
        let mut second_heights = Vec2::new(0.0, 0.0);
        if lap.is_hilly() {
            first_heights = lap.border_heights(edge);
            second_heights = lap.border_heights(next);
        }
        Cell {
            start,
            end,
            first,
            second,
            first_heights,
            second_heights,
            scale: first.inverse_length(),
        }
    }

    /// About how far `point` is ahead of the first cross-section and of the second, in road widths.
    #[inline(always)]
    pub fn past(self, point: Vec2) -> Vec2 {
        let (first, second) = (point.minus(self.start), point.minus(self.end));
        Vec2::new(first.cross(self.first), second.cross(self.second)).times(self.scale * self.scale)
    }

    /// Whether anything within `radius` of `point` may lie between the cross-sections.
    #[inline(always)]
    pub fn is_beside(self, point: Vec2, radius: f32) -> bool {
        let (past, slack) = (self.past(point), fma(radius, self.scale, 2.0f32 * ROUNDING));
        (past.x >= -slack) & (past.y <= slack * self.scale * self.second.length())
    }

    /// The fractions of the way along the cell and across it, from the right, at which `point` lies.
    /// The second is negative if the point is not between the cross-sections.
    #[inline(always)]
    pub fn place(self, point: Vec2) -> Vec2 {
        let (past, edge) = (self.past(point), self.end.minus(self.start));
        let bend = edge.cross(self.first.minus(self.second)) * (self.scale * self.scale);
        let along = section_fraction(past.x, past.y, bend);
        let section = self.first.towards(self.second, along);
        let away = point.minus(self.start).moved(edge, -along);
        let across = away.dot(section) / max(section.length_squared(), TINY);
        Vec2::new(along, select((past.x >= -ROUNDING) & (past.y <= ROUNDING), across, -1.0f32))
    }

    #[inline(always)]
    pub fn holds(place: Vec2) -> bool {
        (place.y - 0.5f32).abs() <= 0.5f32 + ROUNDING
    }

    #[inline(always)]
    pub fn height(self, place: Vec2) -> f32 {
        let borders = self.first_heights.towards(self.second_heights, place.x);
        mix(borders.y, borders.x, place.y)
    }

    /// How fast z grows with x and with y.
    #[inline(always)]
    pub fn gradient(self, place: Vec2) -> Vec2 {
        let along = self.end.minus(self.start).moved(self.second.minus(self.first), place.y);
        let across = self.first.towards(self.second, place.x);
        let rises = self.second_heights.minus(self.first_heights);
        let borders = self.first_heights.towards(self.second_heights, place.x);
        let (rise_along, rise_across) = (mix(rises.y, rises.x, place.y), borders.x - borders.y);
        // On a border that stands still, the cell has no area.
        let area = max(along.cross(across), 1e-6f32 * across.length_squared() + TINY);
        along.left().times(rise_across).moved(across.left(), -rise_along).times(1.0f32 / area)
    }
}
