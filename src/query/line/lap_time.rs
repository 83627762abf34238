//! The speeds of a point mass on a closed line, and what each part of the line costs it.
//!
//! Its one circle of grip is shared between turning and changing speed. The units are half-widths and
//! the grip, so the square of a speed times a curvature is the fraction of the grip that turning takes.

use super::rows::LineRows;
use super::slopes::{gain_within_grip, spare_grip, weigh};
use crate::math::Vec2;
use crate::query::speed::LimitArgs;
use crate::team::prelude::*;

/// A curvature that takes under this much of the grip costs as one that takes this much.
const GENTLE: f32 = 0.1;
/// Every bend costs this fraction of the mean too, and as much again for using all of the grip. A
/// bend that is not yet holding the car back would otherwise cost nothing until it did.
const CAUTION: f32 = 0.02;
/// Where accelerating and braking allow squared speeds within a tenth of each other, both count.
const SHARPNESS: f32 = 10.0;

/// A car that cannot climb a hill is taken to crawl, at the square of this share of its top speed.
const CRAWL: f32 = 1e-4;

/// [`LimitArgs`] in these units.
#[derive(CubeType, Clone, Copy)]
pub struct PointMass {
    top_square: f32,
    acceleration: f32,
    braking: f32,
    gravity: f32,
    /// Whether the rows have hills.
    #[cube(comptime)]
    pub hilly: bool,
}

#[cube]
impl PointMass {
    #[inline(always)]
    pub fn new(
        limits: LimitArgs,
        gravity: f32,
        half_width: f32,
        #[comptime] hilly: bool,
    ) -> PointMass {
        let top_square = limits.top_speed / limits.grip * (limits.top_speed / half_width);
        PointMass {
            top_square: clamp(top_square, 1e-12f32, 1e8f32),
            acceleration: limits.acceleration / limits.grip,
            braking: limits.braking / limits.grip,
            gravity: clamp(gravity / limits.grip, 1e-3f32, 1e3f32),
            hilly,
        }
    }

    /// The square of the speed that a `bend` allows by itself.
    #[inline(always)]
    fn most(self, bend: f32) -> f32 {
        min(1.0f32 / max(bend, 1e-8f32), self.top_square)
    }

    /// The square of the speed after an edge, from `square` and at up to `rate`. It keeps within the
    /// grip at the edge's end, and if `strict`, at its start too. `bends` are those at the two.
    #[inline(always)]
    fn speed_up(self, square: f32, bends: Vec2, length: f32, rate: f32, strict: bool) -> f32 {
        let (most, twice) = (self.most(bends.y), 2.0f32 * length);
        let (turning, spread) = (square * bends.y, fma(twice * bends.y, twice * bends.y, 1.0));
        let by_grip =
            fma(twice, max(fma(-turning, turning, spread), 0.0).sqrt(), square) * (1.0f32 / spread);
        let mut reached =
            select(square >= most, most, min(min(by_grip, fma(twice, rate, square)), most));
        if strict {
            let turning = square * bends.x;
            reached =
                min(fma(twice, max(fma(-turning, turning, 1.0), 0.0).sqrt(), square), reached);
        }
        reached
    }

    /// What coasting from one node to another takes from the squared speed.
    #[inline(always)]
    fn lost(self, rows: LineRows, from: usize, to: usize) -> f32 {
        2.0f32 * self.gravity * (rows.height().get(to) - rows.height().get(from))
    }

    /// As `speed_up`, on hills, along the `way` from one node to the next.
    #[inline(always)]
    fn climb(self, rows: LineRows, square: f32, way: Way, rate: f32, strict: bool) -> f32 {
        let (most, twice) =
            (self.most(rows.spare().get(way.to)), 2.0f32 * rows.slope_length().get(way.edge));
        let coasting = square - self.lost(rows, way.from, way.to);
        let mut gain =
            min(gain_within_grip(rows, way.to, min(coasting, most), twice), twice * rate);
        if strict {
            gain = min(twice * spare_grip(rows, way.from, square), gain);
        }
        min(max(coasting + gain, CRAWL * self.top_square), most)
    }
}

#[derive(CubeType, Clone, Copy)]
struct Way {
    from: usize,
    to: usize,
    edge: usize,
}

/// A flying lap.
#[derive(CubeType, Clone, Copy)]
pub struct Timed {
    pub time: f32,
    /// The node of the tightest bend, at whose own limit both passes start.
    tightest: usize,
}

#[cube]
#[inline(always)]
pub fn after(node: usize, count: usize) -> usize {
    select(node + 1 == count, 0usize, node + 1)
}

#[cube]
#[inline(always)]
pub fn before(node: usize, count: usize) -> usize {
    select(node == 0, count, node) - 1
}

/// The square of the speed at a node of the last lap that was timed.
#[cube]
#[inline(always)]
pub fn speed_squared(rows: LineRows, node: usize) -> f32 {
    min(rows.accelerating().get(node), rows.braking().get(node))
}

#[cube]
#[inline(always)]
fn lengths_driven(rows: LineRows, plan: Words, #[comptime] hilly: bool) -> Words {
    if hilly { rows.slope_length() } else { plan }
}

/// Times a line of `count` nodes, with the rows' curvatures and these plan `lengths`. It leaves in the
/// spare row what bends each node: one over the greatest squared speed there.
#[cube]
#[multiversion(targets = "simd")]
pub fn time_lap(
    team: Team,
    rows: LineRows,
    count: usize,
    lengths: Words,
    car: PointMass,
    strict: bool,
) -> Timed {
    let (bends, spare) = (rows.spare(), rows.other_spare());
    if comptime!(car.hilly) {
        weigh(team, rows, count, lengths, car.gravity, bends);
    } else {
        for node in span(count) {
            bends.set(node, rows.curvature().get(node).abs());
        }
    }
    let greatest = team.greatest(bends, count);
    for node in span(count) {
        spare.set(node, select(bends.get(node) >= greatest, 1.0f32, 0.0f32));
    }
    let tightest = team.first(spare, count).min(count - 1);
    if leader() {
        // Backwards, braking is accelerating.
        let mut ahead = copy_of(tightest);
        let mut behind = copy_of(tightest);
        let mut accelerated = car.most(greatest);
        let mut braked = car.most(greatest);
        // A climb can bring a car to the tightest bend below its limit, which takes a lap to find.
        for _ in 0..select(car.hilly, 2 * count, count) {
            rows.accelerating().set(ahead, accelerated);
            rows.braking().set(behind, braked);
            let (next, previous) = (after(ahead, count), before(behind, count));
            if comptime!(car.hilly) {
                let forwards = Way { from: copy_of(ahead), to: next, edge: copy_of(ahead) };
                let backwards = Way { from: copy_of(behind), to: previous, edge: previous };
                accelerated = car.climb(rows, accelerated, forwards, car.acceleration, strict);
                braked = car.climb(rows, braked, backwards, car.braking, strict);
            } else {
                let forwards = Vec2::new(bends.get(ahead), bends.get(next));
                let backwards = Vec2::new(bends.get(behind), bends.get(previous));
                accelerated = car.speed_up(
                    accelerated,
                    forwards,
                    lengths.get(ahead),
                    car.acceleration,
                    strict,
                );
                braked =
                    car.speed_up(braked, backwards, lengths.get(previous), car.braking, strict);
            }
            ahead = next;
            behind = previous;
        }
        rows.accelerating().set(count, rows.accelerating().get(0usize));
        rows.braking().set(count, rows.braking().get(0usize));
    }
    team.sync();
    let driven = lengths_driven(rows, lengths, comptime!(car.hilly));
    for node in span(count) {
        let speeds = speed_squared(rows, node).sqrt() + speed_squared(rows, node + 1).sqrt();
        spare.set(node, 2.0f32 * driven.get(node) / max(speeds, TINY));
    }
    Timed { time: team.sum(spare, count), tightest }
}

/// Goes back over one of the two passes, and adds how fast the time grows with each node's curvature
/// and each edge's length. One unit does it all.
#[cube]
#[inline(always)]
fn trace_back(rows: LineRows, tightest: usize, car: PointMass, #[comptime] forwards: bool) {
    let (count, lengths, rate) =
        (rows.count, rows.edges().xs(), select(forwards, car.acceleration, car.braking));
    let squares = if forwards { rows.accelerating() } else { rows.braking() };
    let owns = if forwards { rows.diagonal() } else { rows.solution() };
    let (by_bend, by_length) = (rows.first_band(), rows.second_band());
    let mut node = select(forwards, before(tightest, count), after(tightest, count));
    // The time that a unit more of this node's squared speed would save.
    let mut worth: f32 = 0.0;
    for _ in 0..count {
        let earlier = select(forwards, before(node, count), after(node, count));
        let edge = select(forwards, earlier, copy_of(node));
        let (square, length, bend) = (squares.get(node), lengths.get(edge), rows.spare().get(node));
        let mut change = square - squares.get(earlier);
        if comptime!(car.hilly) {
            change += car.lost(rows, earlier, node);
        }
        let gained = max(change, 0.0);
        worth += owns.get(node);
        if square >= car.top_square {
            worth = 0.0;
        } else if gained >= 1.999f32 * length * rate {
            by_length.set(edge, fma(-2.0f32 * rate, worth, by_length.get(edge)));
        } else {
            let turning = 4.0f32 * length * length * square * bend;
            let inverse = 1.0f32 / (fma(turning, bend, gained) + 1e-20f32);
            by_bend.set(node, fma(worth, turning * square * inverse, by_bend.get(node)));
            by_length
                .set(edge, fma(-worth, gained * gained * inverse / length, by_length.get(edge)));
            worth *= gained * inverse;
        }
        node = earlier;
    }
}

/// Moves the rows' costs `fraction` of the way to those whose slopes are the slopes of `lap`'s time.
/// The first call of a line takes them over from its bends alone.
#[cube]
#[multiversion(targets = "simd")]
pub fn follow_time(
    team: Team,
    rows: LineRows,
    lap: Timed,
    car: PointMass,
    fraction: f32,
    is_first: bool,
) {
    let (count, edges, costs) = (rows.count, rows.edges(), rows.spare_ring());
    for node in span(count) {
        let (square, length) = (speed_squared(rows, node), edges.at(node).x);
        let own = 0.25f32 * (edges.before(node).x + length) / (square * square.sqrt());
        let lead = (rows.braking().get(node) - rows.accelerating().get(node)) / square;
        let accelerating = clamp(fma(SHARPNESS, lead, 0.5), 0.0, 1.0);
        rows.diagonal().set(node, own * accelerating);
        rows.solution().set(node, own - own * accelerating);
        rows.first_band().set(node, 0.0);
        rows.second_band()
            .set(node, 2.0f32 / (square.sqrt() + speed_squared(rows, node + 1).sqrt()));
    }
    let pace = team.sum(edges.xs(), count) / lap.time;
    if leader() {
        trace_back(rows, lap.tightest, car, true);
        trace_back(rows, lap.tightest, car, false);
    }
    team.sync();
    // A parabola in the curvature, with the time's slope where the line is now.
    for node in span(count) {
        let (bend, length) =
            (rows.curvature().get(node).abs(), edges.before(node).x + edges.at(node).x);
        let cost = pace * rows.first_band().get(node)
            / (max(bend, GENTLE / speed_squared(rows, node)) * length);
        costs.put(node, Vec2::new(cost, 0.0));
        rows.spare().set(node, bend * bend);
        rows.other_spare().set(node, cost * bend * bend);
    }
    costs.close(team);
    // Where the car is flat out all the way round, nothing else keeps the line smooth.
    let mean = max(
        team.sum(rows.other_spare(), count) / max(team.sum(rows.spare(), count), TINY),
        1e-2f32,
    );
    let scale = select(is_first, mean, 1.0f32);
    for node in span(count) {
        let square = speed_squared(rows, node);
        let (turning, edge) = (square * rows.curvature().get(node), edges.at(node));
        let smooth =
            0.25f32 * (costs.before(node).x + costs.after(node).x) + 0.5f32 * costs.at(node).x;
        let wanted =
            fma(CAUTION, fma(turning * turning * pace, square * square.sqrt(), mean), smooth);
        let old = scale * rows.bend_cost().get(node);
        rows.bend_cost().set(node, fma(wanted - old, fraction, old));
        rows.low_force().set(node, scale * rows.low_force().get(node));
        rows.high_force().set(node, scale * rows.high_force().get(node));
        edges.put(
            node,
            Vec2::new(edge.x, fma(pace * rows.second_band().get(node) - edge.y, fraction, edge.y)),
        );
    }
    edges.close(team);
}
