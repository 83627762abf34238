//! A path steered through random checkpoints, as in Gymnasium's CarRacing, and then bent shut, as
//! TrackGen does.

use std::f32::consts::TAU;

use super::scratch::normalize;
use super::{Context, Family, GeneratorScratch, ScratchSize};
use crate::math::{Ring, Vec2, atan2, direction, segments_cross};
use crate::rng::Pcg;
use crate::settings::{Param, Values, settings};
use crate::stages::crossing::{Rule, count_crossings, mark_crossings};
use crate::team::prelude::*;

settings! {
    /// Generator: checkpoint
    pub struct Checkpoint (prefix "checkpoint_") {
        /// Checkpoints round the centre.
        count as COUNT: u32 = 12, in 3.0..=512.0;
        /// The least radius of a checkpoint; the greatest is 1.
        radius_min_frac as RADIUS_MIN_FRAC: Param = Param::Fixed(0.33), in 0.0..=1.0;
        /// How far a checkpoint's angle may be from even, in checkpoints.
        angle_jitter as ANGLE_JITTER: Param = Param::Fixed(0.55), in 0.0..=10.0;
        /// The most that one step turns, in radians.
        turn_rate as TURN_RATE: Param = Param::Fixed(0.42), in 0.001..=std::f64::consts::PI;
        /// The fraction of the bearing error that one step turns by.
        steer_gain as STEER_GAIN: Param = Param::Fixed(0.65), in 0.001..=2.0;
        /// How near a checkpoint the path comes before it heads for the next.
        lookahead_frac as LOOKAHEAD_FRAC: Param = Param::Fixed(0.16), in 0.001..=2.0;
        /// The most paths to try for one that does not cross itself.
        best_of_k as BEST_OF_K: u32 = 4, in 1.0..=64.0;
        /// Whether a path that still crosses itself has its smaller loop cut off.
        clip_fallback as CLIP_FALLBACK: bool = false;
    }
}

impl Family for Checkpoint {
    fn scratch_size(&self, context: &Context) -> ScratchSize {
        ScratchSize { small: self.count as usize, large: context.shape.num_points as usize }
    }
}

/// Under this slope and this angle, a few terms of each series are good to a millionth.
const SLIGHT: f32 = 0.1;

/// Each step waits for the last, so a walker keeps no more than it needs to steer.
#[derive(CubeType)]
struct Walker {
    /// Where its checkpoint is: x ahead of it, and y to its left.
    ahead: Vec2,
    heading: f32,
    steps: usize,
}

#[cube]
impl Walker {
    /// Where it sees the point that is `onward` from its checkpoint in the world.
    #[inline(always)]
    fn sees_beyond(&self, onward: Vec2) -> Vec2 {
        let forward = direction(self.heading);
        self.ahead.plus(Vec2::new(forward.dot(onward), forward.cross(onward)))
    }

    /// Turns by `turn`, whose direction is `turned`, and notes that in `turns`.
    #[inline(always)]
    fn take_step(&mut self, turn: f32, turned: Vec2, length: f32, turns: Words) {
        let along = fma(turned.x, self.ahead.x, fma(turned.y, self.ahead.y, -length));
        let aside = fma(turned.x, self.ahead.y, -turned.y * self.ahead.x);
        turns.set(self.steps, turn);
        self.ahead = Vec2::new(along, aside);
        self.heading += turn;
        self.steps += 1;
    }
}

/// Steers a closed path of `count` steps through the checkpoints of one candidate, and fills `turns`
/// with its turn at the start of each.
#[cube]
#[inline(always)]
fn walk(scratch: GeneratorScratch, turns: Words, count: usize, values: Values, rng: Pcg) {
    let checkpoints = scratch.small.ring(0usize, values.whole(Checkpoint::COUNT));
    if leader() {
        let mut rng = rng;
        let (jitter, nearest) =
            (values.real(Checkpoint::ANGLE_JITTER), values.real(Checkpoint::RADIUS_MIN_FRAC));
        for index in 0..checkpoints.count {
            let angle = TAU * (float(index) + rng.signed() * jitter) / float(checkpoints.count);
            checkpoints.put(index, direction(angle).times(rng.between(nearest, 1.0)));
        }
    }
    checkpoints.close(scratch.team);
    let step = checkpoints.perimeter(scratch.team, scratch.small.row(2usize)) / float(count);
    if leader() {
        let (gain, rate) =
            (values.real(Checkpoint::STEER_GAIN), values.real(Checkpoint::TURN_RATE));
        let lookahead = values.real(Checkpoint::LOOKAHEAD_FRAC);
        let slight = min(SLIGHT, rate) / max(gain, 1.0);
        let mut target: usize = 1;
        let first = checkpoints.edge(0usize);
        let mut walker = Walker {
            ahead: Vec2::new(first.length(), 0.0),
            heading: atan2(first.y, first.x),
            steps: 0usize.runtime(),
        };
        while walker.steps < count - 1 {
            if walker.ahead.length_squared() < lookahead * lookahead {
                walker.ahead = walker.sees_beyond(checkpoints.edge(target));
                target = checkpoints.wrap(target + 1);
            }
            let turn = clamp(gain * atan2(walker.ahead.y, walker.ahead.x), -rate, rate);
            walker.take_step(turn, direction(turn), step, turns);
            while (walker.ahead.y.abs() < slight * walker.ahead.x)
                & (walker.ahead.length_squared() >= lookahead * lookahead)
                & (walker.steps < count - 1)
            {
                let slope = walker.ahead.y / walker.ahead.x;
                let square = slope * slope;
                let turn = gain * slope * fma(square, fma(square, 0.2, -1.0 / 3.0), 1.0);
                let square = turn * turn;
                let cosine = fma(square, fma(square, 1.0 / 24.0, -0.5), 1.0);
                let sine = fma(square, turn * (-1.0f32 / 6.0f32), turn);
                walker.take_step(turn, Vec2::new(cosine, sine), step, turns);
            }
        }
        let home = walker.sees_beyond(checkpoints.at(0usize).minus(checkpoints.at(target)));
        turns.set(count - 1, atan2(home.y, home.x));
    }
    scratch.team.sync();
}

/// Draws `path` with the `turns` after its first step eased to add up to one lap, and its steps to nothing.
#[cube]
#[inline(always)]
fn bend_shut(scratch: GeneratorScratch, turns: Words, path: Ring) {
    let (team, count) = (scratch.team, path.count);
    // Each step's y takes the place of its turn.
    let (x, y) = (scratch.large.row(2usize), turns);
    let easing = (TAU - team.prefix_sum(turns, count - 1)) / float(count);
    for index in span(count) {
        let step = direction(fma(float(index), easing, turns.get(index)));
        x.set(index, step.x);
        y.set(index, step.y);
    }
    let drift = Vec2::new(team.prefix_sum(x, count), team.prefix_sum(y, count))
        .times(1.0f32 / float(count));
    for index in span(count) {
        path.put(
            index,
            Vec2::new(x.get(index + 1), y.get(index + 1)).moved(drift, -float(index + 1)),
        );
    }
    path.close(team);
}

/// Cuts the line at its lowest-numbered crossing, and keeps the longer loop.
#[cube]
#[inline(always)]
fn clip(scratch: GeneratorScratch) {
    let (team, line, marks) = (scratch.team, scratch.line, scratch.spare);
    mark_crossings(team, line, line.count - 2, marks, Rule::Clear);
    let low = team.first(marks, line.count).min(line.count - 1);
    for other in each(line.count) {
        let crossed =
            segments_cross(line.at(low), line.after(low), line.at(other), line.after(other));
        marks.set(other, select(crossed & (other > low + 1), 1.0f32, 0.0f32));
    }
    let high = team.first(marks, line.count);
    if high < line.count {
        let (edge, other) = (line.edge(low), line.edge(high));
        let fraction = line.at(high).minus(line.at(low)).cross(other) / edge.cross(other);
        let crossing = line.at(low).moved(edge, fraction);
        let length = line.arc_lengths(team, marks);
        let ends =
            crossing.minus(line.after(low)).length() + crossing.minus(line.at(high)).length();
        let inner = marks.get(high) - marks.get(low + 1) + ends > 0.5f32 * length;
        let kept =
            scratch.large.ring(0usize, select(inner, high - low, line.count - (high - low)) + 1);
        for index in each(kept.count) {
            let point = line.at(line.wrap(select(inner, low, high) + index));
            kept.put(index, crossing.or_else(index == 0, point));
        }
        kept.close(team);
        scratch.trace_polygon(kept);
    }
}

#[cube]
#[multiversion(targets = "simd")]
pub fn draw(scratch: GeneratorScratch, values: Values, seed: u32) {
    let path = scratch.large.ring(0usize, scratch.line.count);
    let mut fewest: f32 = HUGE.runtime();
    for candidate in 0..values.whole(Checkpoint::BEST_OF_K) {
        walk(
            scratch,
            scratch.spare,
            path.count,
            values,
            Pcg::new(seed, 4099u32, 2741 * candidate as u32 + 1),
        );
        bend_shut(scratch, scratch.spare.skip(1usize), path);
        let crossings = count_crossings(scratch.team, path, scratch.spare);
        if crossings < fewest {
            fewest = crossings;
            path.copy_to(scratch.team, scratch.line);
        }
        if crossings == 0.0 {
            break;
        }
    }
    if values.flag(Checkpoint::CLIP_FALLBACK) & (fewest > 0.0) {
        clip(scratch);
    }
    normalize(scratch, values);
}
