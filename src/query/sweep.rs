//! Searching all of a lap's edges while testing few of them.
//!
//! If a point of the centerline is d further away than anything of interest, so is the next d of
//! the lap. A sweep starts at a likely edge, where it finds a close bound, and skips round the rest.
//! Where it starts changes the cost and not the answer.

use super::lap::{Lap, Line, nearest_share};
use crate::math::Vec2;
use crate::stages::UNEVENNESS;
use crate::team::prelude::*;

const SIGN: u32 = 0x8000_0000;
/// The share of a lap's length by which rounding may have moved its arc lengths.
const ARC_ERROR: f32 = 1e-5;

/// The most points in a lap that wide runs test whole, which is quicker than working out skips.
const SHORT: usize = 128;

/// Whether runs of `breadth` edges test all of this lap, so that it does not matter where they start.
#[cube]
#[inline(always)]
pub fn is_swept_whole(lap: Lap, breadth: usize) -> bool {
    (breadth > 1) & (lap.count <= SHORT)
}

#[derive(CubeType, Clone, Copy)]
pub struct Sweep {
    /// The first edge that has been neither tested nor skipped.
    pub edge: usize,
    remaining: usize,
    /// The edges in a run.
    breadth: usize,
}

#[cube]
impl Sweep {
    /// Starts with the run round the edge `near`.
    #[inline(always)]
    pub fn new(lap: Lap, near: usize, breadth: usize) -> Sweep {
        let behind = breadth.div_ceil(2);
        let edge = select(is_swept_whole(lap, breadth), 0usize, near.max(behind) - behind);
        Sweep { edge, remaining: lap.count, breadth }
    }

    #[inline(always)]
    pub fn remains(&self) -> bool {
        self.remaining != 0
    }

    /// Moves on by `edges`, but never past the start line at once.
    #[inline(always)]
    pub fn advance(&mut self, lap: Lap, edges: usize) {
        let step = edges.min(lap.count - self.edge);
        self.remaining -= step.min(self.remaining);
        self.edge = select(self.edge + step == lap.count, 0usize, self.edge + step);
    }

    /// How many whole edges from here on are within `clear` along the lap, at least.
    #[inline(always)]
    pub fn within(&self, lap: Lap, clear: f32) -> usize {
        let room = clear - ARC_ERROR * lap.length;
        let mut edges = floor_index(room * (lap.density / UNEVENNESS), lap.count - self.edge);
        if !lap.is_even {
            let end = lap.arc_at(self.edge) + room;
            while (edges > 0) & (lap.arc_at(self.edge + edges) > end) {
                edges = edges * 3 / 4;
            }
        }
        edges
    }

    /// If the centerline may be within `radius` of `point` in the next run, passes that and gives
    /// it. Otherwise skips some edges, and gives a run that does not exist. One step at a time keeps
    /// the units of a plane together.
    #[inline(always)]
    pub fn step(&mut self, team: Team, lap: Lap, point: Vec2, radius: f32) -> Run {
        let edge = held(self.edge);
        let mut clear: usize = 0;
        if !is_swept_whole(lap, self.breadth) {
            clear = self.within(lap, lap.center.at(edge).minus(point).length() - radius);
        }
        // A whole run is tested in the time that a few skips take.
        let skipped = clear > self.breadth / 4;
        self.advance(lap, select(skipped, clear, self.breadth));
        Run { team, start: select(skipped, lap.count, edge), count: lap.count }
    }
}

/// An integer in the order of `value`. The least of a run of them is a few vector instructions.
#[cube]
#[inline(always)]
pub fn rank(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ select(bits >= SIGN, u32::MAX, SIGN)
}

/// The square root of what has this rank, or 0 if that is negative.
#[cube]
#[inline(always)]
pub fn root_of_rank(rank: u32) -> f32 {
    f32::from_bits(rank.max(SIGN) ^ SIGN).sqrt()
}

/// Consecutive edges that a team tests at once, each in one lane of one unit.
#[derive(CubeType, Clone, Copy)]
pub struct Run {
    team: Team,
    start: usize,
    /// The edges in the lap.
    count: usize,
}

#[cube]
impl Run {
    #[inline(always)]
    pub fn exists(self) -> bool {
        self.start < self.count
    }

    /// The edge that `lane` reads. On the CPU it may be past the last.
    #[inline(always)]
    pub fn edge(self, lane: usize) -> usize {
        let edge = self.start + self.team.place(lane);
        select(on_device() & (self.team.breadth() > 1), edge.min(self.count - 1), edge)
    }

    /// The rank of the `value` of that edge, to 4 parts in a million: its lowest bits tell the edge.
    #[inline(always)]
    pub fn rank(self, lane: usize, value: f32) -> u32 {
        let (place, places) = (self.team.place(lane) as u32, self.team.breadth() as u32 - 1);
        let ranked = ((rank(value) | places) ^ places) | place;
        let exists = self.start as u32 + place < self.count as u32;
        select(exists | (places == 0), ranked, u32::MAX)
    }

    /// This unit's least rank of the squared distances from `point` to the edges of `line`.
    #[inline(always)]
    pub fn measure(self, line: Line, point: Vec2) -> u32 {
        let mut least: u32 = u32::MAX.runtime();
        for lane in lanes() {
            let (from, to) = (line.at(self.edge(lane)), line.end(self.edge(lane)));
            let away = from.minus(point).moved(to.minus(from), nearest_share(from, to, point));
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
    pub fn offer(&mut self, run: Run, rank: u32) {
        let least = run.team.least_word(rank);
        let edge = run.start + (least as usize & (run.team.breadth() - 1));
        self.edge = select(least < self.rank, edge, self.edge);
        self.rank = self.rank.min(least);
    }

    /// Likewise, for both borders.
    #[inline(always)]
    pub fn offer_borders(&mut self, run: Run, left: u32, right: u32) {
        self.offer(run, left);
        self.offer(Run { team: run.team, start: run.start + run.count, count: run.count }, right);
    }
}
