//! A path steered through random checkpoints, as in Gymnasium's CarRacing, and then bent shut, as
//! TrackGen does.

use std::f32::consts::TAU;

use super::scratch::normalize;
use super::{Context, Family, GeneratorScratch, ScratchSize};
use crate::math::{
    Ring, TAN_PI_8, Vec2, atan2, direction, segments_cross, small_atan, small_direction, turn,
};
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

/// Steers `path` through the checkpoints of one candidate.
#[cube]
#[inline(always)]
fn walk(scratch: GeneratorScratch, path: Ring, values: Values, rng: Pcg) {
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
    let step = checkpoints.perimeter(scratch.team, scratch.small.row(2usize)) / float(path.count);
    if leader() {
        let (gain, rate) =
            (values.real(Checkpoint::STEER_GAIN), values.real(Checkpoint::TURN_RATE));
        let lookahead = values.real(Checkpoint::LOOKAHEAD_FRAC);
        let mut position = checkpoints.at(0usize);
        let mut forward = direction(atan2(checkpoints.edge(0usize).y, checkpoints.edge(0usize).x));
        // Each step waits for the last, so it reads no memory and leaves the ring's copies for later.
        let mut target: usize = 1;
        let mut checkpoint = checkpoints.at(1usize);
        for index in 0..path.count {
            path.xs().set(index, position.x);
            path.ys().set(index, position.y);
            let mut ahead = checkpoint.minus(position);
            if ahead.length_squared() < lookahead * lookahead {
                target = checkpoints.wrap(target + 1);
                checkpoint = checkpoints.at(target);
                ahead = checkpoint.minus(position);
            }
            let (along, aside) = (forward.dot(ahead), forward.cross(ahead));
            // Most steps turn little, and need not wait for their angles to be reduced.
            let turned = if aside.abs() * max(gain, 1.0) < TAN_PI_8 * along {
                small_direction(clamp(gain * small_atan(aside / along), -rate, rate))
            } else {
                direction(clamp(gain * atan2(aside, along), -rate, rate))
            };
            forward = forward.times(turned.x).moved(forward.left(), turned.y);
            position = position.moved(forward, step);
        }
    }
    scratch.team.sync();
    path.copy_to(scratch.team, path);
}

/// Redraws `path` with its turns eased to add up to one lap, and its steps to nothing.
#[cube]
#[inline(always)]
fn bend_shut(scratch: GeneratorScratch, path: Ring) {
    let (team, count) = (scratch.team, path.count);
    // Each step's y takes the place of its turn.
    let (turns, x, y) = (scratch.spare, scratch.large.row(2usize), scratch.spare);
    for index in span(count) {
        turns.set(index, turn(path.edge(index), path.edge(index + 1)));
    }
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
        walk(scratch, path, values, Pcg::new(seed, 4099u32, 2741 * candidate as u32 + 1));
        bend_shut(scratch, path);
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
