//! A gate course seen from above and to one side.

use super::sheet::Mark;
use crate::Gates;
use crate::math::{Rotation, Vec3};
use crate::palette::{ASPHALT, BLUE, FLOOR, GREEN, ORANGE, SHADOW};
use crate::stages::gates::frame::Frame;

/// The camera's yaw and pitch.
const VIEW: [f32; 2] = [2.0, 0.62];
/// The line is drawn in pieces of so many edges, each at its own depth.
const PIECE: usize = 2;

/// The marks of a course, within a square of `side` pixels round `middle`. Its first gate is green.
pub fn paint(gates: Gates, middle: [f32; 2], side: f32) -> Vec<Mark> {
    let [x, y, z] = gates.arena().map(|side| side / 2.0);
    let camera = Frame::new(Vec3::new(0.0, 0.0, z), Rotation::of_angles(VIEW[0], VIEW[1], 0.0));
    let reach = |axis: Vec3| axis.abs().dot(Vec3::new(x, y, z));
    let zoom = 0.5 * side / reach(camera.left).max(reach(camera.up)).max(f32::MIN_POSITIVE);
    let pixel = |point: Vec3| {
        let seen = camera.local(point);
        [middle[0] - zoom * seen.y, middle[1] - zoom * seen.z]
    };
    let mark = |lines: &[&[Vec3]], colour, width| Mark {
        lines: lines.iter().map(|line| line.iter().copied().map(pixel).collect()).collect(),
        colour,
        width,
    };
    let square = |center: Vec3, first: Vec3, second: Vec3| {
        [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0]]
            .map(|[u, v]| center.moved(first, u).moved(second, v))
    };
    let (thin, under) = ((0.003 * side).max(0.6), |point: Vec3| Vec3::above(point.plan(), 0.0));
    let line = Vec::from_iter(
        gates.line().iter().chain(gates.line().first()).map(|&point| Vec3::from(point)),
    );
    let floor = square(Vec3::new(0.0, 0.0, 0.0), Vec3::new(x, 0.0, 0.0), Vec3::new(0.0, y, 0.0));
    let shadow = Vec::from_iter(line.iter().copied().map(under));
    let mut marks =
        vec![mark(&[&floor], FLOOR, None), mark(&[&floor, &shadow], SHADOW, Some(thin))];

    let mut raised = Vec::new();
    for (number, gate) in gates.iter().enumerate() {
        let frame = Frame::new(gate.position.into(), gate.rotation());
        let [inner, outer] = [0.0, gates.frame()].map(|beyond| {
            let half = 0.5 * gates.width() + beyond;
            square(frame.center, frame.left.times(half), frame.up.times(half))
        });
        let (depth, colour) =
            (camera.local(frame.center).x, if number == 0 { GREEN } else { ORANGE });
        marks.push(mark(&[&[frame.center, under(frame.center)]], SHADOW, Some(thin)));
        raised.push((depth, mark(&[&inner, &outer], ASPHALT, Some(2.0 * thin))));
        raised.push((depth, mark(&[&inner, &outer], colour, Some(thin))));
        raised.push((depth, mark(&[&inner, &outer], colour, None)));
    }
    for first in (0..line.len().saturating_sub(1)).step_by(PIECE) {
        let piece = &line[first..line.len().min(first + PIECE + 1)];
        raised
            .push((camera.local(piece[piece.len() / 2]).x, mark(&[piece], BLUE, Some(1.5 * thin))));
    }
    if let [from, to, ..] = line[..] {
        let (ahead, size) = (to.minus(from).unit(), 0.018 * side / zoom);
        let aside = ahead.cross(camera.forward).unit();
        let arrow = [
            from.moved(aside, 0.6 * size),
            from.moved(ahead, 1.6 * size),
            from.moved(aside, -0.6 * size),
        ];
        raised.push((camera.local(from).x, mark(&[&arrow], BLUE, None)));
    }
    raised.sort_by(|a, b| b.0.total_cmp(&a.0));
    marks.extend(raised.into_iter().map(|(_, mark)| mark));
    marks
}
