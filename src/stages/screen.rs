//! The CPU's quick proof that a ring has no near pair, which spares most rings the search.
//!
//! It takes two runs at a time, where the boxes round them are near. One stays in vectors while those of the
//! other's edges that are near its box are tried in turn. A GPU has [a screen](super::group_screen) only for edges.

use super::search::{Offsets, Sought};
use crate::math::{Ring, Vec2, segments_meet};
use crate::team::prelude::*;

/// The least and the greatest x, and then y.
type Sides = [f32; 4];

/// The same for each place in a run.
#[derive(Clone, Copy)]
struct Boxes([Lanes; 4]);

impl Boxes {
    #[inline(always)]
    fn of(sides: impl Fn(usize) -> Sides) -> Self {
        let [mut left, mut right, mut bottom, mut top] = [Lanes::splat(0.0); 4];
        for lane in lanes() {
            let sides = sides(lane);
            left.set(lane, sides[0]);
            right.set(lane, sides[1]);
            bottom.set(lane, sides[2]);
            top.set(lane, sides[3]);
        }
        Self([left, right, bottom, top])
    }

    #[inline(always)]
    fn of_edges(ring: Ring, start: usize) -> Self {
        Self::of(
            #[inline(always)]
            |lane| round_edge(ring, start + lane),
        )
    }

    /// How far each box is from the `other` along x or y, which is not positive where they meet.
    #[inline(always)]
    fn gaps(&self, other: Sides) -> Lanes {
        let ([left, right, bottom, top], mut gaps) = (&self.0, Lanes::splat(0.0));
        for lane in lanes() {
            let along_x = max(left.get(lane) - other[1], other[0] - right.get(lane));
            let along_y = max(bottom.get(lane) - other[3], other[2] - top.get(lane));
            gaps.set(lane, max(along_x, along_y));
        }
        gaps
    }
}

#[inline(always)]
fn round_edge(ring: Ring, edge: usize) -> Sides {
    let (a, b) = (ring.at(edge), ring.after(edge));
    [min(a.x, b.x), max(a.x, b.x), min(a.y, b.y), max(a.y, b.y)]
}

/// What is looked for in a ring.
#[derive(Clone, Copy)]
struct Screen {
    ring: Ring,
    band: usize,
    /// Positive, so that boxes that touch are within it.
    reach: f32,
    sought: Sought,
}

impl Screen {
    /// Whether every edge of so many `runs` goes so far one way that no two of their places can be near.
    #[inline(always)]
    fn goes_on(self, start: usize, runs: usize) -> bool {
        let (ring, mut steps) = (self.ring, Lanes::splat(HUGE));
        let chord = ring.at(start + runs * run_width()).minus(ring.at(start));
        for first in (0..runs).map(|run| start + run * run_width()) {
            for lane in lanes() {
                steps.set(lane, min(ring.edge(first + lane).dot(chord), steps.get(lane)));
            }
        }
        // The second term is well over rounding.
        let least =
            (self.reach / float(self.band + 1)) * chord.length() + 1e-3 * chord.length_squared();
        steps.below(least + TINY) == 0
    }

    /// A bit for each place of the run at `start` that is more than the band after `index`, and before it the
    /// other way round the loop. Places past the ring's end repeat its first ones, and do no harm.
    #[inline(always)]
    fn beyond_the_band(self, index: usize, start: usize) -> u32 {
        let before = |end: usize| (1 << end.saturating_sub(start).min(run_width())) - 1;
        before((index + self.ring.count).saturating_sub(self.band)) & !before(index + self.band + 1)
    }

    /// Whether one of the `indices` is near a place of the run at `start`.
    #[inline(always)]
    fn finds(self, mut indices: Offsets, start: usize) -> bool {
        let (ring, theirs) = (self.ring, Boxes::of_edges(self.ring, start));
        while indices.remain() {
            let (index, mut marks) = (indices.take(), Lanes::splat(0.0));
            let (a, b, counted) =
                (ring.at(index), ring.after(index), self.beyond_the_band(index, start));
            if theirs.gaps(round_edge(ring, index)).below(self.reach) & counted == 0 {
                continue;
            }
            if self.sought == Sought::Edges {
                for lane in lanes() {
                    let meet = segments_meet(a, b, ring.at(start + lane), ring.after(start + lane));
                    marks.set(lane, select(meet, -1.0, 0.0));
                }
            } else {
                for lane in lanes() {
                    let apart: Vec2 = ring.at(start + lane).minus(a);
                    marks.set(lane, apart.length_squared() - self.reach * self.reach);
                }
            }
            if marks.below(0.0) & counted != 0 {
                return true;
            }
        }
        false
    }
}

/// Whether two points more than `band` places apart may be within `reach`, or two such edges may meet. On a
/// GPU, and in a ring that is very short or not finite, they always may.
#[inline(always)]
pub fn may_be_near(ring: Ring, band: usize, reach: f32, spare: Words, sought: Sought) -> bool {
    let (runs, width) = (runs(ring.count), run_width());
    if ring.count < 2 * width {
        return true;
    }
    let (screen, mut sum) =
        (Screen { ring, band, reach: max(reach, TINY), sought }, Lanes::splat(0.0));
    for run in 0..runs {
        let [left, right, bottom, top] = Boxes::of_edges(ring, run * width).0;
        spare.set(run, left.least());
        spare.set(runs + run, right.greatest());
        spare.set(2 * runs + run, bottom.least());
        spare.set(3 * runs + run, top.greatest());
        for lane in lanes() {
            sum.set(lane, sum.get(lane) + ring.at(run * width + lane).length_squared());
        }
    }
    if sum.below(HUGE).count_ones() as usize != width {
        return true;
    }
    let round_run = |run: usize| {
        [
            spare.get(run),
            spare.get(runs + run),
            spare.get(2 * runs + run),
            spare.get(3 * runs + run),
        ]
    };
    for run in 0..runs {
        let (start, edges) = (run * width, Boxes::of_edges(ring, run * width));
        let clear =
            if screen.goes_on(start, 2) { 2 } else { usize::from(screen.goes_on(start, 1)) };
        for group in (run + clear..runs).step_by(width) {
            let near =
                Boxes::of(|lane| round_run(group + lane)).gaps(round_run(run)).below(screen.reach);
            let mut others = Offsets::new(group, near & ((1 << (runs - group).min(width)) - 1));
            while others.remain() {
                let other = others.take();
                let indices = Offsets::new(start, edges.gaps(round_run(other)).below(screen.reach));
                if screen.finds(indices, other * width) {
                    return true;
                }
            }
        }
    }
    false
}

pub mod may_be_near {
    use super::*;

    pub fn expand(
        _: &mut Scope,
        _: <Ring as CubeType>::ExpandType,
        _: NativeExpand<usize>,
        _: NativeExpand<f32>,
        _: <Words as CubeType>::ExpandType,
        _: Sought,
    ) -> NativeExpand<bool> {
        true.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::HostWords;
    use crate::math::{Padding, ScratchRows, direction};
    use crate::rng::Pcg;
    use crate::stages::group_screen::may_meet;

    #[test]
    fn both_screens_find_what_trying_every_pair_does() {
        let (mut rng, mut found) = (Pcg::new(1, 1, 1), [0; 2]);
        for _ in 0..400 {
            let (count, band) = (32 + rng.pick(300), 1 + rng.pick(6));
            let words = HostWords::zeroed(3 * Padding::Vectors.stride(count)).unwrap();
            // SAFETY: there is room for three rows, and nothing else uses the words.
            let memory = unsafe { words.view() };
            let rows = ScratchRows::new(memory, Padding::Vectors.stride(count));
            let (ring, turns, size) =
                (rows.ring(0, count), float(2 + rng.pick(6)), rng.between(0.0, 0.4));
            for index in 0..count {
                let angle = std::f32::consts::TAU * float(index) / float(count);
                ring.put(index, direction(angle).moved(direction(turns * angle + 1.0), size));
            }
            ring.close(Team::on_host(memory));
            let any = |band: usize, test: &dyn Fn(usize, usize) -> bool| {
                (0..count).any(|a| (a + band + 1..count.min(a + count - band)).any(|b| test(a, b)))
            };
            let reach = rng.between(0.0, 4.0) * float(band) / float(count);
            let near =
                any(band, &|a, b| ring.at(a).minus(ring.at(b)).length_squared() < reach * reach);
            let meet =
                any(1, &|a, b| segments_meet(ring.at(a), ring.after(a), ring.at(b), ring.after(b)));
            assert_eq!(may_be_near(ring, band, reach, rows.row(2), Sought::Points), near);
            assert_eq!(may_be_near(ring, 1, 0.0, rows.row(2), Sought::Edges), meet);
            assert_eq!(may_meet(Team::on_host(memory), ring, rows.row(2)), meet, "{count}");
            found = [found[0] + usize::from(near), found[1] + usize::from(meet)];
        }
        assert!(found.iter().all(|found| (50..350).contains(found)), "{found:?}");
    }
}
