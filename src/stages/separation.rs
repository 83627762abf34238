//! The move that takes a bead away from other stretches of road.

use super::neighbours::Neighbours;
use super::search::Sought;
use crate::math::{Ring, Vec2, Vectors};
use crate::team::prelude::*;

/// A contact counts in full once 1 − (distance/gap)² reaches this.
const FULL_CONTACT: f32 = 0.1;
/// The fraction of the push that a sweep makes. With all of it, beads ring between their partners, and
/// rounding parts the backends on several times as many tracks.
const STRENGTH: f32 = 0.8;

/// The pushes on each bead of a run.
///
/// With o = 1 − (distance/gap)², a push is ¾o(o² + ⅓) of the vector between the beads: a cubic that
/// follows ½(gap/distance − 1) without its root or its pole. The sums leave out the powers of the gap.
#[derive(CubeType, Clone, Copy)]
pub struct Pushes {
    sums: Vectors,
    contacts: Lanes,
    gap_squared: f32,
}

#[cube]
impl Pushes {
    #[inline(always)]
    fn new(gap: f32) -> Pushes {
        Pushes { sums: Vectors::zeros(), contacts: Lanes::splat(0.0), gap_squared: gap * gap }
    }

    /// Adds the push of a partner that is `away` from the bead, unless it is not `counted`.
    #[inline(always)]
    fn add(&mut self, lane: usize, away: Vec2, counted: bool) {
        let (squared, within) = (self.gap_squared, select(counted, self.gap_squared, 0.0f32));
        let overlap = max(fma(-away.x, away.x, fma(-away.y, away.y, within)), 0.0);
        let fraction = overlap * fma(overlap, overlap, squared * squared * (1.0f32 / 3.0f32));
        self.sums.set(lane, self.sums.get(lane).moved(away, fraction));
        self.contacts.set(lane, self.contacts.get(lane) + min(overlap, FULL_CONTACT * squared));
    }

    /// Adds the cell that starts at `partner` to the run at `start`.
    #[inline(always)]
    fn add_cell(&mut self, beads: Ring, start: usize, partner: usize, counted: bool) {
        for lane in lanes() {
            let bead = beads.at(start + lane);
            self.add(lane, bead.minus(beads.at(partner + lane)), counted);
            self.add(lane, bead.minus(beads.onward(2usize).at(partner + lane)), counted);
        }
    }

    /// The sum of a bead's pushes over a soft count of them.
    #[inline(always)]
    pub fn mean(&self, lane: usize) -> Vec2 {
        let squared = self.gap_squared;
        let contacts = max(self.contacts.get(lane), FULL_CONTACT * squared);
        let factor = 0.75f32 * STRENGTH * FULL_CONTACT / (squared * squared);
        self.sums.get(lane).times(factor / contacts)
    }
}

#[cube]
#[inline(always)]
pub fn separate(beads: Ring, neighbours: &Neighbours, run: usize) -> Pushes {
    let (start, cells) = (run * run_width(), neighbours.cells(run));
    let mut pushes = Pushes::new(neighbours.gap);
    if neighbours.fits(cells) {
        let mut left = cells as i32;
        let mut place: usize = 0;
        while left > 0 {
            let word = neighbours.list(run).word(place);
            // A plane's units stay in step by adding nothing.
            if on_device() | (left > 1) {
                pushes.add_cell(beads, start, (word >> 16) as usize, left > 1);
            }
            left -= 2;
            place += 1;
            pushes.add_cell(beads, start, (word & 0xffff) as usize, true);
        }
    } else {
        for side in 0..2usize {
            let mut cursor = neighbours.cursor(side);
            while cursor.remains() {
                let mut offsets = cursor.step(neighbours.search(), start, Sought::Cells);
                while offsets.remain() {
                    pushes.add_cell(beads, start, beads.wrap(start + offsets.take()), true);
                }
            }
        }
    }
    pushes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::HostWords;
    use crate::math::{Padding, direction};
    use crate::stages::Workspace;
    use crate::team::HOST_TEAM_WORDS;

    /// The greatest gap is more than the lists hold.
    #[test]
    fn the_lists_find_every_push() {
        for (count, gap) in [(12, 2.3), (83, 2.3), (86, 2.3), (1201, 3.0), (1201, 400.0)] {
            let words = HOST_TEAM_WORDS + Workspace::words(count, Padding::Vectors);
            let words = HostWords::zeroed(words).unwrap();
            // SAFETY: there is room for a workspace, and nothing else uses the words.
            let memory = unsafe { words.view() };
            let space =
                Workspace::whole(memory.skip(HOST_TEAM_WORDS), Padding::Vectors.stride(count));
            let team = Team::on_host(memory);
            let beads = space.ring(0, count);
            for index in 0..count {
                let angle = std::f32::consts::TAU * float(index) / float(count);
                let radius = 0.04 * float(count) * (1.02 + direction(3.0 * angle).x);
                beads.put(index, direction(angle).times(radius));
            }
            beads.close(team);
            let mut neighbours = Neighbours::new(space, count, 3, gap);
            neighbours.rebuild(team, beads);
            assert_eq!(neighbours.fits(neighbours.cells(0)), gap < 100.0);

            let nearest = (4..).step_by(2).take(2 * (count - 6).div_ceil(8));
            let offsets: Vec<_> = nearest.flat_map(|offset| [offset, count - offset]).collect();
            for index in 0..count {
                let mut wanted = Pushes::new(neighbours.gap);
                for offset in &offsets {
                    wanted.add(0, beads.at(index).minus(beads.at((index + offset) % count)), true);
                }
                let got = separate(beads, &neighbours, index / run_width());
                let (got, wanted) = (got.mean(index % run_width()), wanted.mean(0));
                assert!(got.minus(wanted).length() < 1e-5 * gap, "{count}, {index}: {got:?}");
            }
        }
    }

    #[test]
    fn a_push_follows_the_exact_move_down_to_half_the_gap() {
        for distance in [2.8f32, 2.7, 2.4, 2.1, 1.8, 1.5] {
            let mut pushes = Pushes::new(3.0);
            pushes.add(0, Vec2::new(distance, 0.0), true);
            pushes.add(0, Vec2::new(0.0, distance), false);
            let (push, exact) = (pushes.mean(0), 0.5 * STRENGTH * (3.0 - distance));
            assert!((push.x / exact - 1.0).abs() < 0.08 && push.y == 0.0, "{push:?}");
        }
    }
}
