//! How far each candidate's shape is from the targets, leaving aside the rest of the lap.

use super::candidates::{CANDIDATES, Candidates, DetourRequest, FINGER, KINK};
use super::measures::{Leg, OutlineMeasures, bend_between};
use super::targets::CircuitTargets;
use crate::team::prelude::*;

/// What the lap would be like with each candidate of a run, as far as their paths have been walked.
#[derive(CubeType, Clone, Copy)]
struct Walk {
    corners: Lanes,
    sharpness: Lanes,
    gain: Lanes,
    twice_area: Lanes,
    /// The squared distance of the furthest new vertex from the middle.
    sprawl: Lanes,
    /// How many legs do not fit.
    misfits: Lanes,
    /// The length of the edge that leaves the last vertex, and the bend there.
    length: Lanes,
    bend: Lanes,
}

#[cube]
impl Walk {
    /// For the run at `start`, with the legs that it replaces taken out.
    #[inline(always)]
    fn new(
        candidates: Candidates,
        measures: OutlineMeasures,
        targets: CircuitTargets,
        start: usize,
    ) -> Walk {
        let mut walk = Walk {
            corners: Lanes::splat(0.0),
            sharpness: Lanes::splat(0.0),
            gain: Lanes::splat(0.0),
            twice_area: Lanes::splat(2.0f32 * measures.area),
            sprawl: Lanes::splat(0.0),
            misfits: Lanes::splat(0.0),
            length: Lanes::splat(0.0),
            bend: Lanes::splat(0.0),
        };
        for lane in lanes() {
            let (before, replaced) =
                (candidates.leg(start + lane, 0usize), candidates.leg(start + lane, 1usize));
            let corners = measures.corners - before.corners(targets) - replaced.corners(targets);
            walk.corners.set(lane, corners);
            walk.gain.set(lane, -before.length - replaced.length);
            walk.length.set(lane, before.length);
            walk.bend.set(lane, before.from);
        }
        walk
    }

    /// Adds the leg that ends at `vertex`, to each path that has not ended.
    #[inline(always)]
    fn add_leg(
        &mut self,
        candidates: Candidates,
        measures: OutlineMeasures,
        targets: CircuitTargets,
        start: usize,
        vertex: usize,
    ) {
        for lane in lanes() {
            let number = start + lane;
            let point = candidates.vertex(number, vertex);
            let onward = candidates.vertex(number, vertex + 1).minus(point);
            let (length, onward_length) = (self.length.get(lane), max(onward.length(), 1e-6));
            let arriving =
                point.minus(candidates.vertex(number, vertex - 1)).times(1.0f32 / length);
            let to = bend_between(arriving, onward.times(1.0f32 / onward_length));
            let leg = Leg { length, from: self.bend.get(lane), to };
            let to_end = candidates.added(number) + 2.0f32 - float(vertex);
            let (is_on, is_new) = (to_end >= 0.0, (to_end > 0.0) & (vertex > 1));
            let misfit = select(is_on & !leg.fits(targets), 1.0f32, 0.0f32);
            let swept = point.minus(candidates.vertex(number, 1usize)).cross(onward);
            let sprawl = select(is_new, point.minus(measures.middle).length_squared(), 0.0f32);
            self.misfits.set(lane, self.misfits.get(lane) + misfit);
            self.corners
                .set(lane, self.corners.get(lane) + select(is_on, leg.corners(targets), 0.0f32));
            self.sharpness
                .set(lane, self.sharpness.get(lane) + select(is_on, leg.sharpness(), 0.0f32));
            self.gain.set(lane, self.gain.get(lane) + select(is_on, length, 0.0f32));
            self.twice_area.set(lane, self.twice_area.get(lane) + select(is_new, swept, 0.0f32));
            self.sprawl.set(lane, max(sprawl, self.sprawl.get(lane)));
            self.length.set(lane, onward_length);
            self.bend.set(lane, select(is_on, to, leg.from));
        }
    }

    /// The cost of a whole path, which the leg `after` follows. `HUGE` rules it out.
    #[inline(always)]
    fn cost(
        &self,
        lane: usize,
        after: Leg,
        measures: OutlineMeasures,
        targets: CircuitTargets,
        request: DetourRequest,
    ) -> f32 {
        let last = Leg { length: after.length, from: self.bend.get(lane), to: after.to };
        let corners = self.corners.get(lane) + (last.corners(targets) - after.corners(targets));
        let (gain, twice_area) = (self.gain.get(lane), self.twice_area.get(lane));
        let is_finger = request.shape == FINGER;
        let most = select(is_finger, targets.most_corners, max(targets.corners, measures.corners));
        let fits = (self.misfits.get(lane) == 0.0)
            & last.fits(targets)
            & (twice_area > 0.0)
            & (measures.perimeter + gain <= 1.03f32 * targets.perimeter)
            & (corners <= most);
        let of_finger = 0.8f32 * (gain - request.gain).abs() / request.gain
            + 100.0f32 * (0.5f32 * twice_area / (targets.lap * targets.lap) - targets.area).abs()
            + 9.0f32 * max(self.sprawl.get(lane).sqrt() / targets.lap - 0.13f32, 0.0)
            + 0.4f32 * max(corners - targets.corners, 0.0);
        let of_other = select(corners > measures.corners, 0.0f32, 0.3f32);
        select(
            fits,
            0.9f32 * self.sharpness.get(lane) + select(is_finger, of_finger, of_other),
            HUGE,
        )
    }
}

/// The part of a candidate's cost that its edge decides.
#[cube]
#[inline(always)]
fn edge_cost(before: Leg, replaced: Leg, targets: CircuitTargets, request: DetourRequest) -> f32 {
    // Kinks go on middling edges, which spares the long straights.
    let suited = select(request.shape == KINK, 0.09f32, 0.15f32);
    let unsuited = 3.0f32 * (replaced.length / targets.lap - suited).abs();
    select(request.shape == FINGER, 0.0f32, unsuited)
        - 0.9f32 * (before.sharpness() + replaced.sharpness())
}

#[cube]
#[inline(always)]
pub fn add_own_costs(
    candidates: Candidates,
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
) {
    for run in each(runs(CANDIDATES)) {
        let start = run * run_width();
        let mut walk = Walk::new(candidates, measures, targets, start);
        for vertex in 1..request.most_added() + 3 {
            walk.add_leg(candidates, measures, targets, start, vertex);
        }
        let mut costs = Lanes::splat(0.0);
        for lane in lanes() {
            let number = start + lane;
            let (before, replaced) =
                (candidates.leg(number, 0usize), candidates.leg(number, 1usize));
            let of_edge =
                edge_cost(before, replaced, targets, request) + candidates.costs().get(number);
            let after = candidates.leg(number, 2usize);
            costs.set(lane, of_edge + walk.cost(lane, after, measures, targets, request));
        }
        candidates.costs().set_run(start, costs);
    }
}
