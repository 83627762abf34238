//! Closed polylines in a team's scratch memory.

use super::{Vec2, Vectors};
use crate::team::prelude::*;

/// Points repeated after a ring's last, so that a search can read on without wrapping.
const HOST_HALO: usize = 32;
const DEVICE_HALO: usize = 8;
/// Words before a row, for the copy of a ring's last point. A whole vector keeps rows aligned.
const HOST_LEAD: usize = 16;
const DEVICE_LEAD: usize = 1;

/// The room round the elements of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Padding {
    /// Enough for any backend.
    Vectors,
    /// Enough for a GPU, which runs as many teams at once as its shared memory holds.
    Tight,
}

impl Padding {
    /// Words from one row to the next, for rows of up to `count` elements.
    pub const fn stride(self, count: usize) -> usize {
        match self {
            Self::Vectors => (HOST_LEAD + count + HOST_HALO).next_multiple_of(16),
            Self::Tight => DEVICE_LEAD + count + DEVICE_HALO,
        }
    }
}

#[cube]
#[inline(always)]
fn lead() -> usize {
    select(on_device(), DEVICE_LEAD, HOST_LEAD)
}

/// Scratch memory cut into rows of one length.
#[derive(CubeType, Clone, Copy)]
pub struct ScratchRows {
    memory: Words,
    stride: usize,
}

#[cube]
impl ScratchRows {
    /// `stride` comes from [`Padding::stride`].
    #[inline(always)]
    pub fn new(memory: Words, stride: usize) -> ScratchRows {
        ScratchRows { memory, stride }
    }

    #[inline(always)]
    pub fn row(self, number: usize) -> Words {
        self.memory.skip(number * self.stride + lead())
    }

    /// A ring of `count` points in rows `2 * number` and `2 * number + 1`.
    #[inline(always)]
    pub fn ring(self, number: usize, count: usize) -> Ring {
        let x = self.memory.skip(2 * number * self.stride).skip(lead() - 1);
        Ring { x, y: x.skip(self.stride), count }
    }

    /// The rows after the first `count`.
    #[inline(always)]
    pub fn skip(self, count: usize) -> ScratchRows {
        ScratchRows::new(self.memory.skip(count * self.stride), self.stride)
    }

    /// The same memory with each row cut into `parts`.
    #[inline(always)]
    pub fn split(self, parts: usize) -> ScratchRows {
        ScratchRows::new(self.memory, self.stride / parts / 16 * 16)
    }

    /// The same memory with every `parts` rows made one.
    #[inline(always)]
    pub fn joined(self, parts: usize) -> ScratchRows {
        ScratchRows::new(self.memory, self.stride * parts)
    }
}

/// A closed polyline. Write its points with `put`, then `close` it before reading any.
#[derive(CubeType, Clone, Copy)]
pub struct Ring {
    /// Point `i` is at index `i + 1`.
    x: Words,
    y: Words,
    pub count: usize,
}

#[cube]
impl Ring {
    /// Point `index`, which may be up to 32 past the end on the CPU, and 8 on a GPU.
    #[inline(always)]
    pub fn at(self, index: usize) -> Vec2 {
        self.onward(1usize).before(index)
    }

    #[inline(always)]
    pub fn before(self, index: usize) -> Vec2 {
        Vec2::new(self.x.get(index), self.y.get(index))
    }

    #[inline(always)]
    pub fn after(self, index: usize) -> Vec2 {
        self.onward(2usize).before(index)
    }

    /// A view for reading, whose point 0 is `places` further on. To a GPU, a constant there is free.
    #[inline(always)]
    pub fn onward(self, places: usize) -> Ring {
        Ring { x: self.x.skip(places), y: self.y.skip(places), count: self.count }
    }

    /// From point `index` to the next.
    #[inline(always)]
    pub fn edge(self, index: usize) -> Vec2 {
        self.after(index).minus(self.at(index))
    }

    /// The direction of travel at a point: from the point before it to the point after.
    #[inline(always)]
    pub fn tangent(self, index: usize) -> Vec2 {
        self.after(index).minus(self.before(index)).unit()
    }

    /// The periodic cubic B-spline that has the points as its controls, at a run of places `along` it. Each
    /// control's place is its index. They rise from 0 or more, and those beyond `last` give any point.
    #[inline(always)]
    pub fn b_spline(self, along: Lanes, last: f32) -> Vectors {
        let first = floor_index(along.get(0usize), 3 * self.count);
        let mut control = (first + self.count - 1) % self.count;
        // Summing offsets, which are small, keeps the digits that curvature needs.
        let (origin, mut points) = (self.after(control), Vectors::zeros());
        for after in first..floor_index(last, 3 * self.count) + 4 {
            let offset = self.at(control).minus(origin);
            for lane in lanes() {
                let away = (along.get(lane) - float(after) + 1.0f32).abs();
                let (wide, narrow) = (max(2.0f32 - away, 0.0), max(1.0f32 - away, 0.0));
                let weight = fma(-4.0f32 * narrow, narrow * narrow, wide * wide * wide);
                points.set(lane, points.get(lane).moved(offset, weight));
            }
            control = self.wrap(control + 1);
        }
        for lane in lanes() {
            points.set(lane, origin.moved(points.get(lane), 1.0f32 / 6.0f32));
        }
        points
    }

    /// Likewise, at the place of a `control`.
    #[inline(always)]
    pub fn b_spline_at(self, control: usize) -> Vec2 {
        self.b_spline(Lanes::splat(float(control)), float(control)).get(0usize)
    }

    /// An index under twice the count, brought into the ring.
    #[inline(always)]
    pub fn wrap(self, index: usize) -> usize {
        index.min(wrapping_sub(index, self.count))
    }

    #[inline(always)]
    pub fn put(self, index: usize, point: Vec2) {
        self.onward(1usize).store(index, point);
        // A GPU writes the copies here, which saves `close` a second barrier.
        if on_device() {
            if index + 1 == self.count {
                self.store(0usize, point);
            }
            let mut copy = index;
            while copy < DEVICE_HALO {
                copy += self.count;
                self.onward(1usize).store(copy, point);
            }
        }
    }

    /// Writes a run of points from `index` on.
    #[inline(always)]
    pub fn put_run(self, index: usize, points: Vectors) {
        if on_device() {
            self.put(index, points.get(0usize));
        } else {
            self.x.set_run(index + 1, points.x);
            self.y.set_run(index + 1, points.y);
        }
    }

    /// Ends the writing of the ring.
    #[inline(always)]
    pub fn close(self, team: Team) {
        if on_device() {
            team.sync();
        } else {
            self.store(0usize, self.before(self.count));
            if self.count >= HOST_HALO {
                self.repeat_run(0usize);
                self.repeat_run(run_width());
            } else {
                for index in 0..HOST_HALO {
                    self.store(self.count + index + 1, self.at(index));
                }
            }
        }
    }

    #[inline(always)]
    fn repeat_run(self, start: usize) {
        self.xs().copy_run(start, self.count + start);
        self.ys().copy_run(start, self.count + start);
    }

    #[inline(always)]
    fn store(self, place: usize, point: Vec2) {
        self.x.set(place, point.x);
        self.y.set(place, point.y);
    }

    /// The x coordinates, for a team's reductions.
    #[inline(always)]
    pub fn xs(self) -> Words {
        self.x.skip(1usize)
    }

    #[inline(always)]
    pub fn ys(self) -> Words {
        self.y.skip(1usize)
    }

    /// The mean of the points.
    #[inline(always)]
    pub fn mean(self, team: Team) -> Vec2 {
        let sum = Vec2::new(team.sum(self.xs(), self.count), team.sum(self.ys(), self.count));
        sum.times(1.0f32 / float(self.count))
    }

    /// Fills `lengths` with the length of each edge.
    #[inline(always)]
    pub fn edge_lengths(self, lengths: Words) {
        for index in span(self.count) {
            lengths.set(index, self.edge(index).length());
        }
    }

    /// Fills `along` with the arc length at each point and at the end of the lap, and returns that.
    #[inline(always)]
    pub fn arc_lengths(self, team: Team, along: Words) -> f32 {
        self.edge_lengths(along);
        team.prefix_sum(along, self.count)
    }

    #[inline(always)]
    pub fn perimeter(self, team: Team, spare: Words) -> f32 {
        self.edge_lengths(spare);
        team.sum(spare, self.count)
    }

    #[inline(always)]
    pub fn longest_edge(self, team: Team, spare: Words) -> f32 {
        for index in span(self.count) {
            spare.set(index, self.edge(index).length_squared());
        }
        team.greatest(spare, self.count).sqrt()
    }

    /// The enclosed area, positive when the ring runs counter-clockwise.
    #[inline(always)]
    pub fn signed_area(self, team: Team, spare: Words) -> f32 {
        let origin = self.at(0usize);
        for index in span(self.count) {
            spare.set(index, self.at(index).minus(origin).cross(self.edge(index)));
        }
        0.5f32 * team.sum(spare, self.count)
    }

    /// Writes `factor * (point - origin)` of each point to `target`, which may be this ring.
    #[inline(always)]
    pub fn transform(self, team: Team, origin: Vec2, factor: f32, target: Ring) {
        for run in each(runs(self.count)) {
            let start = run * run_width();
            let mut points = Vectors::zeros();
            for lane in lanes() {
                let point = self.at(start + lane).minus(origin).times(factor);
                points.set(lane, point);
            }
            target.put_run(start, points);
        }
        target.close(team);
    }

    #[inline(always)]
    pub fn copy_to(self, team: Team, target: Ring) {
        self.transform(team, Vec2::new(0.0, 0.0), 1.0, target);
    }
}
