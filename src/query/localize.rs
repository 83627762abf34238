//! Where a point is on its track.

use super::edge_search::{Best, EdgeRun, EdgeSearch, root_of_rank};
use super::lap::Lap;
use crate::math::{Vec2, point_at};
use crate::team::prelude::*;
use crate::track::blocks::BLOCK;

/// An edge near `point`, from a sample of the lap.
#[cube]
#[inline(always)]
pub fn guess_edge(team: Team, lap: Lap, point: Vec2) -> usize {
    if team.breadth() > 1 {
        let block = nearest_sample(team, lap.blocks.middles, lap.blocks.count, 1usize, point);
        (block * BLOCK + BLOCK / 2).min(lap.count - 1)
    } else {
        // This balances the samples against the edges that a search must test between two of them.
        let stride = ceil_index(0.5f32 * float(lap.count).sqrt(), lap.count);
        stride * nearest_sample(team, lap.center.points, lap.count.div_ceil(stride), stride, point)
    }
}

#[cube]
#[inline(always)]
fn nearest_sample(team: Team, points: Words, samples: usize, stride: usize, point: Vec2) -> usize {
    let mut best = Best::new();
    for number in 0..samples.div_ceil(team.breadth()) {
        let run = EdgeRun::new(team, number * team.breadth(), samples);
        let mut least: u32 = u32::MAX.runtime();
        for lane in lanes() {
            let apart = point_at(points, run.edge(lane) * stride).minus(point);
            least = least.min(run.rank(lane, apart.length_squared()));
        }
        best.offer(run, least);
    }
    best.edge
}

/// The nearest edge of each line to a point.
#[derive(CubeType, Clone, Copy)]
pub struct Nearest {
    pub center: usize,
    pub left: usize,
    pub right: usize,
}

#[cube]
impl Nearest {
    /// Searches from the edge `near` on: the centerline, and the `borders` if they are wanted.
    #[inline(always)]
    pub fn find(team: Team, lap: Lap, point: Vec2, near: usize, borders: bool) -> Nearest {
        let mut found = PointSearch::new(borders);
        let mut search = EdgeSearch::new(team, lap, near);
        while search.remains() {
            let run = search.step(team, lap, point, found.radius());
            if run.exists() {
                found.offer(run, lap, point);
            }
        }
        found.nearest()
    }
}

/// The search for those edges.
#[derive(CubeType, Clone, Copy)]
pub struct PointSearch {
    center: Best,
    left: Best,
    right: Best,
    borders: bool,
}

#[cube]
impl PointSearch {
    #[inline(always)]
    pub fn new(borders: bool) -> PointSearch {
        PointSearch { center: Best::new(), left: Best::new(), right: Best::new(), borders }
    }

    /// How far from the point a better edge can be.
    #[inline(always)]
    pub fn radius(&self) -> f32 {
        root_of_rank(self.center.rank.max(select(
            self.borders,
            self.left.rank.max(self.right.rank),
            0u32,
        )))
    }

    #[inline(always)]
    pub fn offer(&mut self, run: EdgeRun, lap: Lap, point: Vec2) {
        self.center.offer(run, run.measure(lap.center, point));
        if self.borders {
            self.left.offer(run, run.measure(lap.left, point));
            self.right.offer(run, run.measure(lap.right, point));
        }
    }

    #[inline(always)]
    pub fn nearest(&self) -> Nearest {
        Nearest { center: self.center.edge, left: self.left.edge, right: self.right.edge }
    }
}
