//! The random detours of one round, side by side: a lane or a unit has one each.

use super::detour::{MOST_ADDED, esses, finger, kink, returning_chicane, step_chicane};
use super::measures::{Leg, OutlineMeasures};
use super::targets::CircuitTargets;
use crate::math::Vec2;
use crate::rng::Pcg;
use crate::team::prelude::*;

/// Detours tried in each round.
pub const CANDIDATES: usize = 32;
/// A candidate's *path* has its new vertices between the two before and the two after.
const PATH: usize = MOST_ADDED + 4;

/// The first row of each thing that is known of a candidate.
const XS: usize = 0;
const YS: usize = XS + PATH;
/// Of the edge before its own, of its own and of the next; and the bends at their ends.
const LENGTHS: usize = YS + PATH;
const BENDS: usize = LENGTHS + 3;
const EDGE: usize = BENDS + 4;
const ADDED: usize = EDGE + 1;
const COST: usize = ADDED + 1;
/// Where its draws have got to, and the edge that it takes instead if that is longer.
const STATE: usize = COST + 1;
const OTHER_EDGE: usize = STATE + 1;
pub const CANDIDATE_WORDS: usize = (OTHER_EDGE + 1) * CANDIDATES;

pub const FINGER: u32 = 0;
pub const STEP_CHICANE: u32 = 1;
pub const RETURNING_CHICANE: u32 = 2;
pub const ESSES: u32 = 3;
pub const KINK: u32 = 4;

/// What a round looks for.
#[derive(CubeType, Clone, Copy)]
pub struct DetourRequest {
    pub shape: u32,
    /// The length that a finger should add.
    pub gain: f32,
    /// The fraction of detours that go into the infield.
    pub inward: f32,
}

#[cube]
impl DetourRequest {
    #[inline(always)]
    pub fn most_added(self) -> usize {
        let most =
            select(self.shape == KINK, 1usize, select(self.shape == STEP_CHICANE, 2usize, 3usize));
        select(self.shape == ESSES, MOST_ADDED, most)
    }
}

/// Rows with a word for each candidate.
#[derive(CubeType, Clone, Copy)]
pub struct Candidates {
    pub memory: Words,
}

#[cube]
impl Candidates {
    #[inline(always)]
    fn row(self, first: usize, later: usize) -> Words {
        self.memory.skip(later * CANDIDATES).skip(first * CANDIDATES)
    }

    /// A vertex of its path, whose last one is repeated.
    #[inline(always)]
    pub fn vertex(self, number: usize, vertex: usize) -> Vec2 {
        Vec2::new(self.row(XS, vertex).get(number), self.row(YS, vertex).get(number))
    }

    #[inline(always)]
    fn put(self, number: usize, vertex: usize, point: Vec2) {
        self.row(XS, vertex).set(number, point.x);
        self.row(YS, vertex).set(number, point.y);
    }

    /// The leg before the one that it replaces, that one or the next, for a `place` of 0, 1 or 2.
    #[inline(always)]
    pub fn leg(self, number: usize, place: usize) -> Leg {
        Leg {
            length: self.row(LENGTHS, place).get(number),
            from: self.row(BENDS, place).get(number),
            to: self.row(BENDS + 1, place).get(number),
        }
    }

    /// The edge that it replaces.
    #[inline(always)]
    pub fn edge(self, number: usize) -> usize {
        self.row(EDGE, 0usize).word(number) as usize
    }

    /// How many vertices it adds.
    #[inline(always)]
    pub fn added(self, number: usize) -> f32 {
        self.row(ADDED, 0usize).get(number)
    }

    /// Each starts as a random number, and the costs are added to it.
    #[inline(always)]
    pub fn costs(self) -> Words {
        self.row(COST, 0usize)
    }

    /// Draws them all.
    #[inline(always)]
    pub fn draw(
        self,
        measures: OutlineMeasures,
        targets: CircuitTargets,
        request: DetourRequest,
        key: u32,
    ) {
        self.pick_edges(measures, request, key);
        // A loop for each shape, which the CPU can vectorize.
        if request.shape == FINGER {
            self.draw_paths(targets, request, FINGER);
        } else if request.shape == STEP_CHICANE {
            self.draw_paths(targets, request, STEP_CHICANE);
        } else if request.shape == RETURNING_CHICANE {
            self.draw_paths(targets, request, RETURNING_CHICANE);
        } else if request.shape == ESSES {
            self.draw_paths(targets, request, ESSES);
        } else {
            self.draw_paths(targets, request, KINK);
        }
    }

    /// Gives each an edge, and copies what lies round it. Its last two vertices go at the end of its path.
    #[inline(always)]
    fn pick_edges(self, measures: OutlineMeasures, request: DetourRequest, key: u32) {
        let (outline, edges, others) =
            (measures.outline, self.row(EDGE, 0usize), self.row(OTHER_EDGE, 0usize));
        for number in span(CANDIDATES) {
            let mut rng = Pcg::new(key, 1u32, number as u32);
            // Edge 0 is the main straight, which stays. Long edges are picked more often.
            let one = 1 + rng.pick(outline.count - 1) as u32;
            let other = 1 + rng.pick(outline.count - 1) as u32;
            let choosy = (rng.uniform() < 0.5) | (request.shape != FINGER);
            edges.set_word(number, one);
            others.set_word(number, select(choosy, other, one));
            self.row(STATE, 0usize).set_word(number, rng.state);
        }
        for number in each(CANDIDATES) {
            keep_scalar();
            let (one, other) = (self.edge(number), others.word(number) as usize);
            let edge = select(measures.lengths.get(other) > measures.lengths.get(one), other, one);
            edges.set_word(number, edge as u32);
            self.put(number, 0usize, outline.before(edge));
            self.put(number, 1usize, outline.at(edge));
            self.put(number, PATH - 2, outline.after(edge));
            self.put(number, PATH - 1, outline.onward(1usize).after(edge));
            #[unroll]
            for place in 0..4usize {
                if place < 3 {
                    self.row(LENGTHS, place)
                        .set(number, measures.lengths.skip(place).get(edge - 1));
                }
                self.row(BENDS, place).set(number, measures.bends.skip(place).get(edge - 1));
            }
        }
    }

    #[inline(always)]
    fn draw_paths(self, targets: CircuitTargets, request: DetourRequest, #[comptime] shape: u32) {
        for number in span(CANDIDATES) {
            let mut rng = Pcg { state: self.row(STATE, 0usize).word(number) };
            let length = self.leg(number, 1usize).length;
            let side = select(rng.uniform() < request.inward, 1.0f32, -1.0f32);
            let detour = if comptime!(shape == FINGER) {
                finger(length, targets, side, request.gain, &mut rng)
            } else if comptime!(shape == STEP_CHICANE) {
                step_chicane(length, targets, side, &mut rng)
            } else if comptime!(shape == RETURNING_CHICANE) {
                returning_chicane(length, targets, side, &mut rng)
            } else if comptime!(shape == ESSES) {
                esses(length, targets, side, &mut rng)
            } else {
                kink(length, side, &mut rng)
            };
            let start = self.vertex(number, 1usize);
            let (end, beyond) = (self.vertex(number, PATH - 2), self.vertex(number, PATH - 1));
            let heading = end.minus(start).times(1.0f32 / length);
            let ends = PathEnds { start, heading, end, beyond, added: detour.count };
            self.put(number, 2usize, ends.vertex(0.0, detour.first));
            self.put(number, 3usize, ends.vertex(1.0, detour.second));
            self.put(number, 4usize, ends.vertex(2.0, detour.third));
            self.put(number, 5usize, ends.vertex(3.0, detour.fourth));
            self.put(number, 6usize, ends.vertex(4.0, detour.fourth));
            self.row(ADDED, 0usize).set(number, detour.count);
            self.costs().set(number, 0.5f32 * detour.next_draw);
        }
    }
}

/// The edge that a path replaces, and the vertex beyond it.
#[derive(CubeType, Clone, Copy)]
struct PathEnds {
    start: Vec2,
    heading: Vec2,
    end: Vec2,
    beyond: Vec2,
    added: f32,
}

#[cube]
impl PathEnds {
    /// The vertex that `earlier` new ones come before: a detour's `place`, if that has so many.
    #[inline(always)]
    fn vertex(self, earlier: f32, place: Vec2) -> Vec2 {
        let new = self.start.moved(self.heading, place.x).moved(self.heading.left(), place.y);
        new.or_else(earlier < self.added, self.end.or_else(earlier == self.added, self.beyond))
    }
}
