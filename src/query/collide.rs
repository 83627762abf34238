//! An oriented box against the borders.
//!
//! Clear of them, its clearance is the distance between the two. Otherwise it is minus the greater
//! of two depths: of a corner beyond a border, and of any point of a border inside the box.

use super::edge_search::{Best, EdgeRun, EdgeSearch, root_of_rank};
use super::lap::{EdgePoint, Lap, Polyline, nearest_fraction};
use super::pose::Pose;
use crate::math::Vec2;
use crate::team::prelude::*;

/// A rectangle centred on an agent's position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Its size along the heading.
    pub length: f32,
    /// Its size across it.
    pub width: f32,
}

/// How near a box is to a point, and the way that gets it clear.
#[derive(CubeType, Clone, Copy)]
pub struct Contact {
    pub clearance: f32,
    pub normal: Vec2,
}

#[cube]
#[inline(always)]
fn sign(x: f32) -> f32 {
    select(x < 0.0, -1.0f32, 1.0f32)
}

/// From `point` to the nearest point of the solid box with the corner `half`, in the box's frame.
#[cube]
#[inline(always)]
fn to_box(half: Vec2, point: Vec2) -> Vec2 {
    Vec2::new(clamp(point.x, -half.x, half.x), clamp(point.y, -half.y, half.y)).minus(point)
}

/// The box against a point, in the box's frame.
#[cube]
#[inline(always)]
pub fn point_contact(half: Vec2, point: Vec2) -> Contact {
    let (past_end, past_side) = (point.x.abs() - half.x, point.y.abs() - half.y);
    let inwards = Vec2::new(-sign(point.x), 0.0)
        .or_else(past_end > past_side, Vec2::new(0.0, -sign(point.y)));
    let away = to_box(half, point);
    let outside = away.length_squared() > TINY;
    let clearance = select(outside, away.length(), max(past_end, past_side));
    Contact { clearance, normal: away.unit().or_else(outside, inwards) }
}

/// The box against one edge, in the box's frame.
#[derive(CubeType, Clone, Copy)]
struct Approach {
    /// How much every side of the box must move out to touch the edge; 0 or less if they meet.
    growth: f32,
    /// Otherwise the shortest way from the edge to the box, and the fraction where it starts. The
    /// edge's end is left to the next edge.
    way: Vec2,
    fraction: f32,
}

#[cube]
#[inline(always)]
fn approach(half: Vec2, from: Vec2, to: Vec2) -> Approach {
    // The three axes that can separate a segment from a box.
    let along = max(min(from.x, to.x), -max(from.x, to.x)) - half.x;
    let across = max(min(from.y, to.y), -max(from.y, to.y)) - half.y;
    let edge = to.minus(from);
    let normal = edge.left().times(sign(edge.cross(from)));
    let spread = Vec2::new(normal.x.abs(), normal.y.abs());
    let beyond = (normal.dot(from) - spread.dot(half)) / max(spread.x + spread.y, TINY);
    let growth = max(max(along, across), max(beyond, -min(half.x, half.y)));

    let corner = Vec2::new(half.x * sign(normal.x), half.y * sign(normal.y));
    let fraction = nearest_fraction(from, to, corner);
    let (to_corner, to_side) = (corner.minus(from.moved(edge, fraction)), to_box(half, from));
    let by_corner = to_corner.length_squared() < to_side.length_squared();
    let way = to_corner.or_else(by_corner, to_side);
    Approach { growth, way, fraction: select(by_corner, fraction, 0.0f32) }
}

/// This unit's least rank in a run of a border's edges.
#[cube]
#[inline(always)]
fn rank_run(run: EdgeRun, border: Polyline, pose: Pose, half: Vec2) -> u32 {
    let mut least: u32 = u32::MAX.runtime();
    for lane in lanes() {
        let edge = run.edge(lane);
        let near = approach(half, pose.local(border.at(edge)), pose.local(border.end_in_run(edge)));
        let value = select(near.growth <= 0.0, near.growth, near.way.length_squared());
        least = least.min(run.rank(lane, value));
    }
    least
}

/// The fractions between which `from + fraction * step` is within `half` of 0.
#[cube]
#[inline(always)]
pub fn slab(from: f32, step: f32, half: f32) -> Vec2 {
    let (start, speed) = (from * sign(step), max(step.abs(), 1e-20f32));
    Vec2::new((-half - start) / speed, (half - start) / speed)
}

/// The middle of the part of an edge that is inside the box once that has grown by `growth`.
#[cube]
#[inline(always)]
fn deepest_fraction(half: Vec2, growth: f32, from: Vec2, to: Vec2) -> f32 {
    let edge = to.minus(from);
    let margin = growth + 1e-6f32 * (half.x + half.y + edge.length());
    let along = slab(from.x, edge.x, half.x + margin);
    let across = slab(from.y, edge.y, half.y + margin);
    0.5f32 * (clamp(max(along.x, across.x), 0.0, 1.0) + clamp(min(along.y, across.y), 0.0, 1.0))
}

/// A box on a track.
#[derive(CubeType, Clone, Copy)]
pub struct PlacedBody {
    pub pose: Pose,
    /// Its corner, in its own frame.
    pub half: Vec2,
    /// An edge near it, where searches start.
    pub near: usize,
}

/// How a box lies to the borders.
#[derive(CubeType, CubeTypeMut, Clone, Copy)]
pub struct Collision {
    pub clearance: f32,
    pub nearest: Vec2,
    pub normal: Vec2,
}

#[cube]
#[inline(always)]
fn corner(body: PlacedBody, number: u32) -> Vec2 {
    let x = select(number < 2, -body.half.x, body.half.x);
    body.pose.placed(Vec2::new(x, select(number & 1 == 0, -body.half.y, body.half.y)))
}

/// Whether the best edge `found` over both borders is the left one's, and its place there.
#[cube]
#[inline(always)]
fn border_edge(lap: Lap, found: usize) -> (bool, usize) {
    let on_left = found < lap.count;
    (on_left, found - select(on_left, 0usize, lap.count))
}

#[cube]
#[inline(always)]
fn offer_corner(best: &mut Best, run: EdgeRun, lap: Lap, corner: Vec2) {
    best.offer_borders(run, run.measure(lap.left, corner), run.measure(lap.right, corner));
}

/// `of_edges`, or else the corner that is furthest beyond a border, if that is deeper. A corner off
/// the road is nearer to the border that it has crossed than to the other.
#[cube]
#[inline(always)]
fn deepen(team: Team, lap: Lap, body: PlacedBody, of_edges: Collision) -> Collision {
    let mut first = Best::new();
    let mut second = Best::new();
    let mut third = Best::new();
    let mut fourth = Best::new();
    let mut search = EdgeSearch::new(team, lap, body.near);
    while search.remains() {
        let furthest = first.rank.max(second.rank).max(third.rank).max(fourth.rank);
        let radius = root_of_rank(furthest) + body.half.length();
        let run = search.step(team, lap, body.pose.position, radius);
        if run.exists() {
            offer_corner(&mut first, run, lap, corner(body, 0u32));
            offer_corner(&mut second, run, lap, corner(body, 1u32));
            offer_corner(&mut third, run, lap, corner(body, 2u32));
            offer_corner(&mut fourth, run, lap, corner(body, 3u32));
        }
    }
    let mut deepest = of_edges;
    for number in 0..4u32 {
        let (even, odd) = (
            select(number < 2, first.edge, third.edge),
            select(number < 2, second.edge, fourth.edge),
        );
        let found = select(number & 1 == 0, even, odd);
        let (on_left, edge) = border_edge(lap, found);
        let foot = lap.border(on_left).foot(edge, corner(body, number));
        let to_road = select(on_left, -1.0f32, 1.0f32);
        let clearance = to_road * foot.offset;
        if clearance <= deepest.clearance {
            deepest =
                Collision { clearance, nearest: foot.point, normal: foot.normal.times(to_road) };
        }
    }
    deepest
}

/// The search for the edge of a border that is nearest to a box, or deepest in it.
#[derive(CubeType, Clone, Copy)]
pub struct BodySearch {
    pub best: Best,
}

#[cube]
impl BodySearch {
    #[inline(always)]
    pub fn new() -> BodySearch {
        BodySearch { best: Best::new() }
    }

    /// How far from the box's middle a better edge can be.
    #[inline(always)]
    pub fn radius(&self, body: PlacedBody) -> f32 {
        root_of_rank(self.best.rank) + body.half.length()
    }

    #[inline(always)]
    pub fn offer(&mut self, run: EdgeRun, lap: Lap, body: PlacedBody) {
        let left = rank_run(run, lap.left, body.pose, body.half);
        self.best.offer_borders(run, left, rank_run(run, lap.right, body.pose, body.half));
    }
}

#[cube]
#[inline(always)]
pub fn collide(team: Team, lap: Lap, body: PlacedBody) -> Collision {
    let mut found = BodySearch::new();
    let mut search = EdgeSearch::new(team, lap, body.near);
    while search.remains() {
        let run = search.step(team, lap, body.pose.position, found.radius(body));
        if run.exists() {
            found.offer(run, lap, body);
        }
    }
    collide_with(team, lap, body, found.best.edge)
}

/// Likewise, given the edge that a [`BodySearch`] `found`.
#[cube]
#[inline(always)]
pub fn collide_with(team: Team, lap: Lap, body: PlacedBody, found: usize) -> Collision {
    let (pose, half) = (body.pose, body.half);
    let (on_left, edge) = border_edge(lap, found);
    let border = lap.border(on_left);
    let (from, to) = (pose.local(border.at(edge)), pose.local(border.end(edge)));
    let closest = approach(half, from, to);
    let overlaps = closest.growth <= 0.0;
    let fraction =
        select(overlaps, deepest_fraction(half, closest.growth, from, to), closest.fraction);
    let place = EdgePoint { edge, fraction };
    let inwards = border.leftward(place).times(select(on_left, -1.0f32, 1.0f32));
    let off_side = point_contact(half, from.towards(to, fraction)).normal;
    let way = pose.turned(off_side.or_else(overlaps, closest.way));
    let facing = way.dot(inwards);
    // Along an edge its own normal is exact, however short the way is.
    let is_square = !overlaps & (fraction > 0.0) & (fraction < 1.0);
    let has_way = !is_square & (way.length_squared() > TINY);

    let of_edges = Collision {
        clearance: select(overlaps, closest.growth, closest.way.length()),
        nearest: border.point(place),
        normal: way.times(sign(facing)).or_else(has_way, inwards).unit(),
    };
    if overlaps | (facing <= 0.0) { deepen(team, lap, body, of_edges) } else { of_edges }
}
