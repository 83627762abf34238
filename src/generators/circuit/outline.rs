//! The polygon that a circuit follows, grown a detour at a time.

use super::MAX_VERTICES;
use super::candidates::{DetourRequest, ESSES, FINGER, KINK, RETURNING_CHICANE, STEP_CHICANE};
use super::choice::take_detour;
use super::detour::MOST_ADDED;
use super::measures::{Leg, OutlineMeasures, bend_between};
use super::targets::CircuitTargets;
use crate::generators::GeneratorScratch;
use crate::math::{Ring, Vec2, direction};
use crate::rng::{Pcg, hash};
use crate::team::prelude::*;

const ROUNDS: usize = 40;
/// Rounds in which no detour fits, before the outline is left as it is.
const MISSES: usize = 6;

#[cube]
#[inline(always)]
fn side_fits(before: Vec2, edge: Vec2, after: Vec2, targets: CircuitTargets) -> bool {
    let from = bend_between(before.unit(), edge.unit());
    let to = bend_between(edge.unit(), after.unit());
    Leg { length: edge.length(), from, to }.fits(targets) & (to > 0.15)
}

/// Fills `outline` with a convex quadrilateral on the main straight, facing any way.
#[cube]
#[multiversion(targets = "simd")]
fn begin(team: Team, outline: Ring, targets: CircuitTargets, seed: u32) {
    if leader() {
        let mut rng = Pcg::new(seed, 4409u32, 2u32);
        let ahead = direction(rng.angle());
        let main = ahead.times(targets.main_edge);
        // The more corners, the more of the lap is left for detours.
        let size = min(
            targets.lap * max(0.21f32 - 0.004f32 * targets.corners, 0.1),
            0.7f32 * targets.longest_edge,
        );
        let upright = ahead.left().times(max(0.5f32 * size, 2.4f32 * targets.radius));
        outline.put(0usize, Vec2::new(0.0, 0.0));
        outline.put(1usize, main);
        outline.put(2usize, main.plus(upright));
        outline.put(3usize, upright);
        for _ in 0..16usize {
            let up = ahead.left().moved(ahead, 0.6f32 * rng.signed()).times(size);
            let out = up.times(rng.between(0.25, 1.3));
            let out = out.moved(ahead, 0.4f32 * size * rng.signed());
            let home = up.times(-rng.between(0.25, 1.3));
            let home = home.moved(ahead, 0.4f32 * size * rng.signed());
            let back = main.plus(out).plus(home).times(-1.0);
            if side_fits(home, main, out, targets)
                & side_fits(main, out, back, targets)
                & side_fits(out, back, home, targets)
                & side_fits(back, home, main, targets)
            {
                outline.put(2usize, main.plus(out));
                outline.put(3usize, home.times(-1.0));
                break;
            }
        }
    }
    outline.close(team);
}

/// Grows a counter-clockwise outline in one of the scratch's first two small rings.
#[cube]
#[multiversion(targets = "simd")]
pub fn grow(scratch: GeneratorScratch, targets: CircuitTargets, seed: u32) -> Ring {
    begin(scratch.team, scratch.small.ring(0usize, 4usize), targets, seed);
    let mut rng = Pcg::new(seed, 4409u32, 3u32);
    let mut count: usize = 4;
    let mut ring: usize = 0;
    let mut fingers = max((0.27f32 * targets.corners + 0.5f32).floor(), 1.0);
    let mut chicanes: usize = 0;
    let mut esses: usize = 0;
    let mut misses: usize = 0;
    // Once the corners are there, kinks too gentle to count bend a few straights.
    let mut bows = rng.pick(3usize);
    for round in 0..ROUNDS {
        let vertices = count;
        let measures = OutlineMeasures::of(scratch, scratch.small.ring(ring, vertices), targets);
        let missing = targets.corners - measures.corners;
        // If fingers keep failing, the lap gets its length by scaling instead.
        let folding = targets.is_short(measures.perimeter) & (misses < MISSES / 2);
        let complete = !folding & (missing <= 0.0);
        if (complete & (bows == 0)) | (misses == MISSES) | (count + MOST_ADDED > MAX_VERTICES) {
            break;
        }
        let style = rng.uniform();
        let mut shape = KINK.runtime();
        if folding {
            shape = FINGER;
        } else if (style < 0.22) & (chicanes < targets.chicanes) & (missing >= 2.0) {
            shape = select((style < 0.17) | (missing < 3.0), STEP_CHICANE, RETURNING_CHICANE);
        } else if (style > 0.77) & (missing >= float(2 + 4 * esses)) {
            shape = ESSES;
        }
        let fraction = select(fingers > 1.0, rng.between(0.8, 1.5) / fingers, 1.0f32);
        let roomy = measures.area > 0.016f32 * targets.lap * targets.lap;
        let inward = select(rng.uniform() < select(roomy, 0.9f32, 0.4f32), 0.85f32, 0.15f32);
        let request = DetourRequest {
            shape,
            gain: fraction * (0.98f32 * targets.perimeter - measures.perimeter),
            inward: select(folding, inward, 0.5f32),
        };
        let key = hash(wrapping_add(hash(seed), round as u32));
        let added = take_detour(scratch, measures, targets, request, key, 1 - ring);
        count += added;
        ring = 1 - ring;
        if complete {
            bows -= 1;
        } else if added == 0 {
            misses += 1;
            fingers += 1.0;
        } else if folding {
            fingers = max(fingers - 1.0f32, 1.0);
        } else if shape == ESSES {
            esses += 1;
        } else if shape != KINK {
            chicanes += 1;
        }
    }
    let vertices = count;
    scratch.small.ring(ring, vertices)
}
