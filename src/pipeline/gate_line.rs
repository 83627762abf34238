//! Searching for a line through the user's own gates.
//!
//! From each gate to the next the line is a Bézier curve that leaves and arrives at their centres. Its
//! other controls move at random for as long as that brings it nearer to keeping the rules. If that is not
//! enough, it tries passing the gates at an angle.

use crate::math::Vec3;
use crate::rng::Pcg;
use crate::stages::gates::Rules;
use crate::stages::gates::frame::{Crossing, Frame};
use crate::stages::gates::judge::{bend_between, needed_square, room_in_arena};

const CONTROLS: usize = 8;
/// The search starts afresh so often, and makes so many moves each time.
const STARTS: usize = 6;
const MOVES: usize = 500;
/// The angles that are tried in all, and the tangent of the greatest.
const TILTS: usize = 24;
const MOST_TILT: f32 = 0.7;
/// Samples of a curve to each point of the line, before they are spaced evenly.
const FINENESS: f32 = 4.0;
/// The most points from one gate to the next.
const MOST_POINTS: usize = 8192;

type Curve = [Vec3; CONTROLS];

fn point_on(mut curve: Curve, t: f32) -> Vec3 {
    for last in (1..CONTROLS).rev() {
        (0..last).for_each(|index| curve[index] = curve[index].towards(curve[index + 1], t));
    }
    curve[0]
}

/// Evenly spaced points, of which the first and the last are half a step from the curve's ends.
fn points_of(curve: Curve, step: f32) -> Vec<Vec3> {
    let longest: f32 = curve.windows(2).map(|pair| pair[1].minus(pair[0]).length()).sum();
    let samples = ((FINENESS * longest / step) as usize).clamp(16, 4 * MOST_POINTS);
    let dense =
        Vec::from_iter((0..=samples).map(|index| point_on(curve, index as f32 / samples as f32)));
    let lengths = Vec::from_iter(dense.windows(2).map(|pair| pair[1].minus(pair[0]).length()));
    let length: f32 = lengths.iter().sum();
    let count = ((length / step).ceil() as usize).clamp(3, MOST_POINTS);
    let (mut edge, mut passed) = (0, 0.0);
    let point = |index: usize| {
        let wanted = length * (index as f32 + 0.5) / count as f32;
        while passed + lengths[edge] < wanted && edge + 1 < samples {
            (passed, edge) = (passed + lengths[edge], edge + 1);
        }
        point_on(
            curve,
            (edge as f32 + (wanted - passed) / lengths[edge].max(1e-30)) / samples as f32,
        )
    };
    (0..count).map(point).collect()
}

/// By how much the `points` from one gate to another break the rules, which is 0 if they keep them.
fn breach(points: &[Vec3], [from, to]: [Frame; 2], frames: &[Frame], rules: Rules) -> f32 {
    let (size, step) = (rules.size, rules.step());
    // The curves before and after may bend as much the other way, so each keeps to half at its ends.
    let ends = [
        (from.forward, points[0].minus(from.center)),
        (to.center.minus(points[points.len() - 1]), to.forward),
    ];
    let at_ends = ends.map(|(back, ahead)| {
        4.0 * back.unit().minus(ahead.unit()).length()
            / (back.length().min(ahead.length()) * 2.0).max(1e-12)
    });
    let steps = points.windows(2).map(|pair| pair[1].minus(pair[0]));
    let through = |frame: Frame| [frame.forward.times(points[1].minus(points[0]).length())];
    let edges = Vec::from_iter(through(from).into_iter().chain(steps).chain(through(to)));
    let bends = edges.windows(2).map(|pair| bend_between(pair[0], pair[1]));
    let mut total: f32 = bends
        .chain(at_ends)
        .map(|bend| (1.03 * bend * rules.turn_radius - 1.0).clamp(0.0, 8.0))
        .sum();
    let (reach, needed) =
        (Vec3::new(1.0, 1.0, 1.0).times(rules.drone_radius), needed_square(rules).sqrt());
    total += points
        .iter()
        .map(|&point| (-room_in_arena(rules.arena, point, reach) / step).max(0.0))
        .sum::<f32>();
    for frame in frames {
        let is_near =
            |point: Vec3| point.minus(frame.center).length() < size.radius() + needed + step;
        for (index, &point) in points.iter().enumerate().filter(|(_, point)| is_near(**point)) {
            let local = frame.local(point);
            total += 4.0 * (1.0 - size.distance_squared(local).sqrt() / needed).max(0.0);
            let crossing =
                points.get(index + 1).map(|&next| Crossing::of(local, frame.local(next)));
            // Through an opening or a bar, it costs more the further it is from the way round.
            let through = crossing.filter(|it| it.way != 0.0 && it.offset < size.outer);
            total += through.map_or(0.0, |it| 30.0 * (2.0 - it.offset / size.outer));
        }
    }
    total
}

/// The best points that are found between two `ends`, which face as the line is to, and their breach.
fn leg(ends: [Frame; 2], frames: &[Frame], rules: Rules) -> (f32, Vec<Vec3>) {
    let [from, to] = ends;
    let span = to.center.minus(from.center).length().max(rules.turn_radius);
    let score = |curve| {
        let points = points_of(curve, 0.98 * rules.step());
        (breach(&points, ends, frames, rules), points)
    };
    let (mut rng, mut best) = (Pcg::new(0, 1, 0), (f32::INFINITY, Vec::new()));
    let mut random = move || Vec3::new(rng.signed(), rng.signed(), rng.signed());
    for start in 0..STARTS {
        let handle = 0.15 * span + 0.5 * rules.turn_radius;
        let (leaving, arriving) = (
            from.center.moved(from.forward, 2.0 * handle),
            to.center.moved(to.forward, -2.0 * handle),
        );
        let detour =
            random().times(if start == 0 { 0.0 } else { 0.3 * span + 4.0 * rules.turn_radius });
        let mut curve: Curve = std::array::from_fn(|index| match index {
            0 | 1 => from.center.moved(from.forward, handle * index as f32),
            6 | 7 => to.center.moved(to.forward, handle * (index as f32 - 7.0)),
            _ => leaving
                .towards(arriving, (index - 2) as f32 / 3.0)
                .moved(detour, f32::from(matches!(index, 3 | 4))),
        });
        let mut own = score(curve);
        for number in 0..MOVES {
            if own.0 == 0.0 {
                return own;
            }
            let (index, mut moved) = (1 + number % 6, curve);
            let push = random()
                .times((0.2 * span + rules.turn_radius) * 0.5f32.powi((number / 6 % 4) as i32));
            let along = |frame: Frame, side: f32| {
                let handle =
                    side * curve[index].moved(push, 1.0).minus(frame.center).dot(frame.forward);
                frame.center.moved(frame.forward, side * handle.max(0.2 * rules.turn_radius))
            };
            moved[index] = match index {
                1 => along(from, 1.0),
                6 => along(to, -1.0),
                _ => curve[index].moved(push, 1.0),
            };
            let tried = score(moved);
            if tried.0 < own.0 {
                (curve, own) = (moved, tried);
            }
        }
        if own.0 < best.0 || best.1.is_empty() {
            best = own;
        }
    }
    best
}

/// A closed line through `frames`, which starts half-way from the last to the first; and for each frame,
/// the edge that passes it. It is the best that was found, and may break the rules.
pub fn line_through(frames: &[Frame], rules: Rules) -> (Vec<Vec3>, Vec<u32>) {
    let rules = Rules { size: rules.size, ..rules.with_room_to_spare() };
    let (count, mut ends) = (frames.len(), frames.to_vec());
    let towards = |ends: &[Frame], gate: usize| {
        leg([ends[(gate + count - 1) % count], ends[gate]], frames, rules)
    };
    let mut legs = Vec::from_iter((0..count).map(|gate| towards(&ends, gate)));
    let mut rng = Pcg::new(1, 1, 0);
    for _ in 0..TILTS {
        let failed = Vec::from_iter((0..count).filter(|&gate| legs[gate].0 > 0.0));
        if failed.is_empty() {
            break;
        }
        let gate = (failed[rng.pick(failed.len())] + count - rng.pick(2)) % count;
        let (next, frame, mut tilted) = ((gate + 1) % count, frames[gate], ends.clone());
        // A smooth line most likely heads between the ways from the last gate and to the next.
        let arriving = frame.center.minus(frames[(gate + count - 1) % count].center).unit();
        let between = arriving.moved(frames[next].center.minus(frame.center).unit(), 1.0);
        let aside = frame
            .left
            .times(between.dot(frame.left) + 0.5 * rng.signed())
            .moved(frame.up, between.dot(frame.up) + 0.5 * rng.signed());
        tilted[gate].forward = frame.forward.moved(aside.unit(), MOST_TILT * rng.uniform()).unit();
        let [before, after] = [gate, next].map(|gate| towards(&tilted, gate));
        if before.0 + after.0 < legs[gate].0 + legs[next].0 {
            (legs[gate], legs[next], ends) = (before, after, tilted);
        }
    }
    let (mut line, mut edges) = (Vec::new(), Vec::new());
    for (_, points) in legs {
        line.extend(points);
        edges.push(line.len() as u32 - 1);
    }
    let start = edges[0].div_ceil(2);
    line.rotate_left(start as usize);
    (line, edges.into_iter().map(|edge| edge - start).collect())
}
