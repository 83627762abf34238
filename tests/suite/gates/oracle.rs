//! Gate courses by brute force in `f64`.

use hairpin::{Gate, Track};

pub type Point = [f64; 3];

pub fn minus(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub fn moved(point: Point, along: Point, amount: f64) -> Point {
    [0, 1, 2].map(|axis| point[axis] + amount * along[axis])
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn distance(a: Point, b: Point) -> f64 {
    dot(minus(a, b), minus(a, b)).sqrt()
}

/// The least of a function that is convex from 0 to 1.
fn least_of_convex(function: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let third = (high - low) / 3.0;
        if function(low + third) < function(high - third) { high -= third } else { low += third }
    }
    function(low)
}

/// Where a body stands, and its forward, left and up.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub center: Point,
    pub axes: [Point; 3],
}

impl Frame {
    pub fn new(gate: Gate) -> Self {
        let [x, y, z, w] = gate.orientation.map(f64::from);
        let axes = [
            [w * w + x * x - y * y - z * z, 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)],
            [2.0 * (x * y - w * z), w * w - x * x + y * y - z * z, 2.0 * (y * z + w * x)],
            [2.0 * (x * z + w * y), 2.0 * (y * z - w * x), w * w - x * x - y * y + z * z],
        ];
        Self { center: gate.position.map(f64::from), axes }
    }

    pub fn local(self, point: Point) -> Point {
        self.axes.map(|axis| dot(minus(point, self.center), axis))
    }

    pub fn world(self, local: Point) -> Point {
        (0..3).fold(self.center, |point, axis| moved(point, self.axes[axis], local[axis]))
    }

    /// For a step that meets its plane: whether it goes forwards, how far along it that is, and the
    /// greater of the distances from the centre.
    pub fn crossing(self, from: Point, to: Point) -> Option<(bool, f64, f64)> {
        let (from, to) = (self.local(from), self.local(to));
        let fraction = from[0] / (from[0] - to[0]);
        let [_, y, z] = moved(from, minus(to, from), fraction);
        ((from[0] < 0.0) != (to[0] < 0.0)).then_some((
            from[0] < 0.0,
            fraction,
            y.abs().max(z.abs()),
        ))
    }
}

pub struct Oracle {
    pub frames: Vec<Frame>,
    pub line: Vec<Point>,
    /// Half of the opening, of the frame and of its depth.
    pub inner: f64,
    pub outer: f64,
    depth: f64,
    pub radius: f64,
    pub arena: Point,
}

impl Oracle {
    pub fn new(track: Track) -> Self {
        let gates = track.gates().unwrap();
        let inner = f64::from(gates.width()) / 2.0;
        Self {
            frames: gates.iter().map(Frame::new).collect(),
            line: gates.line().iter().map(|point| point.map(f64::from)).collect(),
            inner,
            outer: inner + f64::from(gates.frame()),
            depth: f64::from(gates.depth()) / 2.0,
            radius: gates.drone_radius().into(),
            arena: gates.arena().map(f64::from),
        }
    }

    pub fn edges(&self) -> impl Iterator<Item = (Point, Point)> + Clone {
        self.line.iter().copied().zip(self.line.iter().copied().cycle().skip(1))
    }

    /// The distance from a step to the bars of `frame`.
    pub fn gap(&self, frame: Frame, from: Point, to: Point) -> f64 {
        let (from, along) = (frame.local(from), minus(frame.local(to), frame.local(from)));
        let (whole, far, near) =
            ([-self.outer, self.outer], [self.inner, self.outer], [-self.outer, -self.inner]);
        let to_bar = |[ys, zs]: [[f64; 2]; 2]| {
            least_of_convex(|fraction| {
                let [x, y, z] = moved(from, along, fraction);
                distance(
                    [x, y, z],
                    [
                        x.clamp(-self.depth, self.depth),
                        y.clamp(ys[0], ys[1]),
                        z.clamp(zs[0], zs[1]),
                    ],
                )
            })
        };
        [[whole, far], [whole, near], [far, whole], [near, whole]]
            .map(to_bar)
            .into_iter()
            .fold(f64::MAX, f64::min)
    }

    pub fn room(&self, [x, y, z]: Point) -> f64 {
        (self.arena[0] / 2.0 - x.abs())
            .min(self.arena[1] / 2.0 - y.abs())
            .min(z)
            .min(self.arena[2] - z)
    }

    /// The twelve edges of the box round `frame`.
    fn outline(&self, frame: Frame) -> Vec<(Point, Point)> {
        let half = [self.depth, self.outer, self.outer];
        let corner = |bits: usize| {
            frame.world(
                [0, 1, 2].map(|axis| half[axis] * if bits >> axis & 1 == 1 { 1.0 } else { -1.0 }),
            )
        };
        let pairs = (0..8).flat_map(|bits| [1, 2, 4].map(|bit| (bits, bits | bit)));
        pairs.filter(|(from, to)| from != to).map(|(from, to)| (corner(from), corner(to))).collect()
    }

    /// Why nobody could fly this course with turns of `turn_radius`.
    pub fn flaw(&self, turn_radius: f64) -> Option<&'static str> {
        let reach = 1.5 * self.outer + self.depth + self.inner;
        let mut passes = Vec::new();
        for ((from, to), (_, after)) in self.edges().zip(self.edges().cycle().skip(1)) {
            let [a, b, c] = [distance(from, to), distance(to, after), distance(after, from)];
            let area =
                ((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c)).max(0.0).sqrt() / 4.0;
            if a > self.inner / 2.0 {
                return Some("a step is too long");
            } else if 4.0 * area * turn_radius > a * b * c || c < a.max(b) {
                return Some("a turn is too tight");
            } else if self.room(from) < self.radius {
                return Some("the line is too near a wall");
            }
            for (number, &frame) in self.frames.iter().enumerate() {
                if distance(from, frame.center) > reach + self.radius {
                    continue;
                } else if self.gap(frame, from, to) < self.radius {
                    return Some("the line is too near a frame");
                }
                let through = frame.crossing(from, to).filter(|it| it.2 < self.inner);
                passes.extend(through.map(|(forwards, ..)| (number, forwards)));
            }
        }
        if !passes.into_iter().eq((0..self.frames.len()).map(|number| (number, true))) {
            return Some("the line does not pass each gate once and in order");
        }
        for (number, &frame) in self.frames.iter().enumerate() {
            let others = self.frames.iter().enumerate().filter(|(other, _)| *other != number);
            let near =
                others.filter(|(_, other)| distance(other.center, frame.center) < 2.0 * reach);
            for (from, to) in self.outline(frame) {
                if self.room(from).min(self.room(to)) < 0.0 {
                    return Some("a frame is outside the arena");
                } else if near.clone().any(|(_, &other)| self.gap(other, from, to) <= 0.0) {
                    return Some("two frames touch");
                }
            }
        }
        None
    }
}
