//! Searching all of a lap's edges while testing few of them.
//!
//! A search starts at a likely edge, where it finds a close bound, and skips round the rest. Where it
//! starts changes the cost and not the answer. Wide runs skip the blocks whose circles are too far
//! away. A unit on its own skips more finely: if a point of the centerline is d further away than
//! anything of interest, so is the next d of the lap.

use super::lap::{Lap, Polyline, SHORT, nearest_fraction};
use crate::math::{Vec2, point_at};
use crate::stages::UNEVENNESS;
use crate::team::prelude::*;
use crate::track::blocks::BLOCK;

const SIGN: u32 = 0x8000_0000;

/// Whether `team` tests all of this lap, so that it does not matter where it starts.
#[cube]
#[inline(always)]
pub fn is_searched_whole(team: Team, lap: Lap) -> bool {
    (team.breadth() > 1) & (lap.count <= SHORT)
}

#[derive(CubeType, Clone, Copy)]
pub struct EdgeSearch {
    /// The first edge that has been neither tested nor skipped. For wide runs it starts a block.
    edge: usize,
    remaining: usize,
}

#[cube]
impl EdgeSearch {
    /// Starts with the run round the edge `near`.
    #[inline(always)]
    pub fn new(team: Team, lap: Lap, near: usize) -> EdgeSearch {
        let wide = team.breadth() > 1;
        let behind = select(wide, (team.breadth().max(BLOCK) - BLOCK) / 2, 1usize);
        let first = near.max(behind) - behind;
        let edge = select(wide, first / BLOCK * BLOCK, first);
        EdgeSearch {
            edge: select(is_searched_whole(team, lap), 0usize, edge),
            remaining: lap.count,
        }
    }

    #[inline(always)]
    pub fn remains(&self) -> bool {
        self.remaining != 0
    }

    /// Moves on, and gives the next run in which the road may be within `radius` of `point`. Often
    /// that run does not exist: one step at a time keeps the units of a plane together.
    #[inline(always)]
    pub fn step(&mut self, team: Team, lap: Lap, point: Vec2, radius: f32) -> EdgeRun {
        let edge = copy_of(self.edge);
        let mut clear: usize = 0;
        let mut found = true;
        if team.breadth() == 1 {
            let apart = lap.center.at(edge).minus(point).length();
            clear = edges_within(lap, edge, apart - radius - lap.blocks.reach());
            found = clear == 0;
        } else if !is_searched_whole(team, lap) {
            clear = BLOCK * clear_blocks(team, lap, edge / BLOCK, point, radius);
            found = clear < self.remaining.min(BLOCK * team.breadth());
        }
        // It never passes the start line at once.
        let passed = (clear + select(found, team.breadth(), 0usize)).min(lap.count - edge);
        self.remaining -= passed.min(self.remaining);
        self.edge = select(edge + passed == lap.count, 0usize, edge + passed);
        EdgeRun { team, start: select(found, edge + clear, lap.count), count: lap.count }
    }
}

/// How many whole edges from `edge` on are within `length` along the lap, at least.
#[cube]
#[inline(always)]
fn edges_within(lap: Lap, edge: usize, length: f32) -> usize {
    let room = length - lap.along.rounding();
    let mut edges = floor_index(room * (lap.along.density / UNEVENNESS), lap.count - edge);
    if !lap.is_even {
        let end = lap.along.arc_at(edge) + room;
        while (edges > 0) & (lap.along.arc_at(edge + edges) > end) {
            edges = edges * 3 / 4;
        }
    }
    edges
}

/// How many of a run of blocks from `first` on come before one within `radius` of `point`.
#[cube]
#[inline(always)]
fn clear_blocks(team: Team, lap: Lap, first: usize, point: Vec2, radius: f32) -> usize {
    let (blocks, run) = (lap.blocks, EdgeRun { team, start: first, count: lap.blocks.count });
    let mut gaps = Lanes::splat(0.0);
    for lane in lanes() {
        let apart = point_at(blocks.middles, run.edge(lane)).minus(point);
        let within = radius + blocks.radii.get(run.edge(lane));
        gaps.set(lane, select(run.has(lane), apart.length_squared() - within * within, HUGE));
    }
    team.first_lane(gaps.below(TINY))
}

/// An integer in the order of `value`. The least of a run of them is a few vector instructions.
#[cube]
#[inline(always)]
pub fn rank(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ select(bits >= SIGN, u32::MAX, SIGN)
}

#[cube]
#[inline(always)]
pub fn value_of_rank(rank: u32) -> f32 {
    f32::from_bits(rank ^ select(rank >= SIGN, SIGN, u32::MAX))
}

/// The square root of what has this rank, or 0 if that is negative.
#[cube]
#[inline(always)]
pub fn root_of_rank(rank: u32) -> f32 {
    f32::from_bits(rank.max(SIGN) ^ SIGN).sqrt()
}

/// Consecutive edges, blocks or samples that a team tests at once, each in one lane of one unit.
#[derive(CubeType, Clone, Copy)]
pub struct EdgeRun {
    team: Team,
    start: usize,
    /// How many the lap has.
    count: usize,
}

#[cube]
impl EdgeRun {
    #[inline(always)]
    pub fn new(team: Team, start: usize, count: usize) -> EdgeRun {
        EdgeRun { team, start, count }
    }

    #[inline(always)]
    pub fn exists(self) -> bool {
        self.start < self.count
    }

    #[inline(always)]
    fn has(self, lane: usize) -> bool {
        (self.start as u32 + self.team.lane_index(lane) as u32) < self.count as u32
    }

    /// The edge that `lane` reads. On the CPU it may be past the last.
    #[inline(always)]
    pub fn edge(self, lane: usize) -> usize {
        let edge = self.start + self.team.lane_index(lane);
        select(on_device() & (self.team.breadth() > 1), edge.min(self.count - 1), edge)
    }

    /// The rank of the `value` of that edge, to 4 parts in a million: its lowest bits tell the edge.
    #[inline(always)]
    pub fn rank(self, lane: usize, value: f32) -> u32 {
        let (place, places) = (self.team.lane_index(lane) as u32, self.team.breadth() as u32 - 1);
        let ranked = ((rank(value) | places) ^ places) | place;
        select(self.has(lane) | (places == 0), ranked, u32::MAX)
    }

    /// This unit's least rank of the squared distances from `point` to the edges of `line`.
    #[inline(always)]
    pub fn measure(self, line: Polyline, point: Vec2) -> u32 {
        let mut least: u32 = u32::MAX.runtime();
        for lane in lanes() {
            let (from, to) = (line.at(self.edge(lane)), line.end_in_run(self.edge(lane)));
            let away = from.minus(point).moved(to.minus(from), nearest_fraction(from, to, point));
            least = least.min(self.rank(lane, away.length_squared()));
        }
        least
    }
}

/// The edge with the least rank so far.
#[derive(CubeType, Clone, Copy)]
pub struct Best {
    pub rank: u32,
    /// Over both borders, the right one's edges count on from the left one's.
    pub edge: usize,
}

#[cube]
impl Best {
    #[inline(always)]
    pub fn new() -> Best {
        Best { rank: comptime!(HUGE.to_bits() | SIGN).runtime(), edge: 0usize.runtime() }
    }

    /// Takes each unit's least rank in `run`.
    #[inline(always)]
    pub fn offer(&mut self, run: EdgeRun, rank: u32) {
        let least = run.team.least_word(rank);
        let edge = run.start + (least as usize & (run.team.breadth() - 1));
        self.edge = select(least < self.rank, edge, self.edge);
        self.rank = self.rank.min(least);
    }

    /// Likewise, for both borders.
    #[inline(always)]
    pub fn offer_borders(&mut self, run: EdgeRun, left: u32, right: u32) {
        self.offer(run, left);
        self.offer(
            EdgeRun { team: run.team, start: run.start + run.count, count: run.count },
            right,
        );
    }
}
