//! Trying many random detours at once, and taking the one nearest to the targets.

use super::candidates::{CANDIDATE_WORDS, CANDIDATES, Candidates, DetourRequest};
use super::detour::MOST_ADDED;
use super::measures::OutlineMeasures;
use super::own_cost::add_own_costs;
use super::shared_cost::{POLYLINE_WORDS, shared_cost};
use super::targets::CircuitTargets;
use crate::generators::GeneratorScratch;
use crate::team::prelude::*;

/// What a round needs of the large rows, which it takes as one.
pub const ROUND_WORDS: usize = CANDIDATE_WORDS + CANDIDATES * POLYLINE_WORDS;

/// Writes the outline with its best detour to ring `target`, and returns how many vertices that
/// added: none if no detour fits.
#[cube]
#[multiversion(targets = "simd")]
pub fn take_detour(
    scratch: GeneratorScratch,
    measures: OutlineMeasures,
    targets: CircuitTargets,
    request: DetourRequest,
    key: u32,
    target: usize,
) -> usize {
    let (team, outline) = (scratch.team, measures.outline);
    let candidates = Candidates { memory: scratch.large.row(0usize) };
    let (costs, spare) = (candidates.costs(), candidates.memory.skip(CANDIDATE_WORDS));
    candidates.draw(measures, targets, request, key);
    add_own_costs(candidates, measures, targets, request);
    if on_device() {
        for number in each(CANDIDATES) {
            if costs.get(number) < HUGE {
                let shared = shared_cost(outline, targets, request, candidates, number, spare);
                costs.set(number, costs.get(number) + shared);
            }
        }
    }
    let mut winner = team.least_at(costs, CANDIDATES);
    if !on_device() {
        // The shared cost only adds, so the CPU works it out for the cheapest until that one has it.
        let mut finished: u32 = 0;
        while (finished & (1u32 << winner as u32) == 0) & (costs.get(winner) < HUGE) {
            let shared = shared_cost(outline, targets, request, candidates, winner, spare);
            costs.set(winner, costs.get(winner) + shared);
            finished |= 1u32 << winner as u32;
            winner = team.least_at(costs, CANDIDATES);
        }
    }
    let edge = candidates.edge(winner);
    let added = select(costs.get(winner) < HUGE, candidates.added(winner), 0.0f32);
    let added = floor_index(added, MOST_ADDED);
    let grown = scratch.small.ring(target, outline.count + added);
    for vertex in each(grown.count) {
        if vertex <= edge {
            grown.put(vertex, outline.at(vertex));
        } else if vertex <= edge + added {
            grown.put(vertex, candidates.vertex(winner, 1 + vertex - edge));
        } else {
            grown.put(vertex, outline.at(vertex - added));
        }
    }
    grown.close(team);
    added
}
