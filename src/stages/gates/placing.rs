//! Standing gates along a line.

use std::f32::consts::{FRAC_PI_2, PI};

use super::frame::{FRAME_WORDS, Frame};
use super::judge::{Standing, judge_gate};
use super::line::{Line, Points, facing};
use super::params::{GateParams, Rules};
use crate::math::{Rotation, Vec3};
use crate::rng::Pcg;
use crate::settings::Values;
use crate::team::prelude::*;
use crate::track::{Defects, bit};

/// The places that a gate tries, and how far on each is, as a share of the gate's part of the line.
const TRIES: usize = 6;
const SLIDE: f32 = 0.14;
/// A loop has a dive gate in a course of so many gates.
const GATES_FOR_A_DIVE: usize = 6;

/// The gates of a course in scratch memory.
#[derive(CubeType, Clone, Copy)]
pub struct GateRows {
    pub frames: Words,
    pub rotations: Words,
    pub edges: Words,
}

impl GateRows {
    /// The words that so many `gates` take.
    pub const fn words(gates: usize) -> usize {
        (FRAME_WORDS + 5) * gates
    }
}

#[cube]
impl GateRows {
    #[inline(always)]
    pub fn new(memory: Words, gates: usize) -> GateRows {
        GateRows { edges: memory, rotations: memory.skip(gates), frames: memory.skip(5 * gates) }
    }

    /// Stands the gate `number` there.
    #[inline(always)]
    pub fn put(self, team: Team, number: usize, frame: Frame, rotation: Rotation, edge: usize) {
        if leader() {
            frame.write(self.frames, number);
            rotation.write(self.rotations, number);
            self.edges.set_word(number, edge as u32);
        }
        team.sync();
    }
}

#[cube]
#[inline(always)]
fn middle_of(line: Line, edge: usize) -> Vec3 {
    line.at(edge).moved(line.edge(edge), 0.5)
}

/// Stands the gates of the loop, at its foot, its top and perhaps its side. Returns their defects.
#[cube]
#[inline(always)]
fn stand_on_loop(
    team: Team,
    line: Line,
    points: Points,
    gates: GateRows,
    all: Standing,
    rules: Rules,
) -> u32 {
    let foot = points.route / 2 - 1;
    let (top, first) = (foot + points.looped / 2, all.first_ahead);
    let backwards = facing(line.edge(top - points.looped / 8)).x;
    let mut defects: u32 = 0;
    for number in first..all.end_ahead {
        let edge = foot + select(number == first, 0usize, points.looped / 4 * (number - first + 1));
        let place = middle_of(line, select(number == first, top, edge)).plan();
        let yaw = backwards + select(number == first + 1, 0.0f32, PI);
        let rotation =
            Rotation::of_angles(yaw, select(number == first + 2, FRAC_PI_2, 0.0f32), 0.0);
        let frame = Frame::new(Vec3::above(place, middle_of(line, edge).z), rotation);
        // Only the loop's earlier gates stand so far.
        let earlier = Standing {
            frames: all.frames.skip(FRAME_WORDS * first),
            count: all.count,
            first_ahead: 0usize,
            end_ahead: 0usize,
        };
        defects |= judge_gate(team, line, earlier, number - first, frame, edge, rules);
        gates.put(team, number, frame, rotation, edge);
    }
    defects
}

/// Stands `count` gates along the line, each at the first of a few places that has no defect. Returns
/// the defects of those that found none. `clear` points on each side of a loop stay free of others.
#[cube]
#[multiversion(targets = "simd")]
pub fn stand_gates(
    team: Team,
    line: Line,
    points: Points,
    clear: f32,
    gates: GateRows,
    count: usize,
    rules: Rules,
    values: Values,
) -> u32 {
    let on_loop =
        select(points.looped == 0, 0usize, select(count < GATES_FOR_A_DIVE, 2usize, 3usize));
    let early = select(on_loop == 0, count, (count - on_loop).div_ceil(2));
    let all = Standing {
        frames: gates.frames,
        count,
        first_ahead: early,
        end_ahead: select(on_loop == 0, 0usize, early + on_loop),
    };
    let mut defects: u32 = 0;
    if on_loop != 0 {
        defects = stand_on_loop(team, line, points, gates, all, rules);
    }
    let (most_yaw, most_roll) =
        (values.real(GateParams::MAX_YAW), values.real(GateParams::MAX_ROLL));
    let most_pitch = values.real(GateParams::MAX_PITCH);
    let stretch =
        select(on_loop == 0, float(line.count), max(0.5f32 * float(points.route) - clear, 1.0));
    let mut rng = Pcg::new(values.seed, 9157u32, 13u32);
    for other in 0..count - on_loop {
        let (is_early, number) = (other < early, other + select(other < early, 0usize, on_loop));
        let part = stretch / float(select(is_early, early, count - on_loop - early));
        let start =
            select(is_early, part * float(other), float(line.count) - part * float(count - number));
        // Gates that are crowded keep to the middles of their parts.
        let freedom = clamp(
            1.0f32
                - 1.5f32 * max(rules.spacing.x, 2.0f32 * rules.size.outer) / (part * rules.step()),
            0.0,
            0.6,
        );
        let (share, yaw, roll) = (
            fma(0.5f32 * freedom, rng.signed(), 0.45),
            most_yaw * rng.signed(),
            most_roll * rng.signed(),
        );
        for tried in 0..TRIES {
            // Later and earlier by turns, and ever less turned from the line.
            let slid = SLIDE * float(tried.div_ceil(2)) * select(tried % 2 == 1, 1.0f32, -1.0f32);
            let edge =
                floor_index(fma(clamp(share + slid, 0.02, 0.98), part, start), line.count - 1);
            let (way, kept) = (facing(line.edge(edge)), 1.0f32 - float(tried) / float(TRIES));
            let rotation = Rotation::of_angles(
                fma(kept, yaw, way.x),
                clamp(way.y, -most_pitch, most_pitch),
                roll,
            );
            let frame = Frame::new(middle_of(line, edge), rotation);
            let mut found = judge_gate(team, line, all, number, frame, edge, rules);
            if number > 0 {
                found |= bit(gates.edges.word(number - 1) >= edge as u32, Defects::LINE_BLOCKED);
            }
            if (found == 0) | (tried + 1 == TRIES) {
                gates.put(team, number, frame, rotation, edge);
                defects |= found;
                break;
            }
        }
    }
    defects
}
