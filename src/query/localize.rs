//! Where a point is on its track.

use super::lap::Lap;
use super::sweep::{Best, Sweep, root_of_rank};
use crate::math::Vec2;
use crate::team::prelude::*;

/// The lowest bits of a distance, which tell its sample.
const SAMPLE: u32 = 0x3ff;

/// An edge near `point`, from a sample of the lap.
#[cube]
#[inline(always)]
pub fn guess_edge(team: Team, lap: Lap, point: Vec2) -> usize {
    // This balances the samples against the edges that a sweep must test between two of them.
    let stride = ceil_index(0.5f32 * float(lap.count).sqrt(), lap.count).max(run_width());
    let mut least: u32 = u32::MAX.runtime();
    for sample in each_of(team, lap.count.div_ceil(stride)) {
        let apart = lap.center.at(sample * stride).minus(point).length_squared();
        least = least.min(((apart.to_bits() | SAMPLE) ^ SAMPLE) | sample as u32);
    }
    (team.least_word(least) & SAMPLE) as usize * stride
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
    /// Searches from the edge `near` on: the centerline, and with the lap's `reach` the `borders`.
    #[inline(always)]
    pub fn find(
        team: Team,
        lap: Lap,
        reach: f32,
        point: Vec2,
        near: usize,
        borders: bool,
    ) -> Nearest {
        let mut middle = Best::new();
        let mut left = Best::new();
        let mut right = Best::new();
        let mut sweep = Sweep::new(lap, near, team.breadth());
        while sweep.remains() {
            // The centerline is within reach of a border, so the borders' radius holds it too.
            let furthest = select(borders, left.rank.max(right.rank), middle.rank);
            let radius = root_of_rank(furthest) + select(borders, reach, 0.0f32);
            let run = sweep.step(team, lap, point, radius);
            if run.exists() {
                middle.offer(run, run.measure(lap.center, point));
                if borders {
                    left.offer(run, run.measure(lap.left, point));
                    right.offer(run, run.measure(lap.right, point));
                }
            }
        }
        Nearest { center: middle.edge, left: left.edge, right: right.edge }
    }
}
