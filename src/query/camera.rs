//! Pictures from above that turn with an agent.
//!
//! Each row of pixels is a line over the track. It changes between grass and road wherever it crosses a
//! border, so it costs the blocks that it meets, and a few passes over its own pixels.

use super::answers::Output;
use super::ask::AgentArgs;
use super::collide::slab;
use super::discs::DiscRows;
use super::lap::{Lap, Polyline};
use super::pose::{Pose, read_point};
use super::{POSITIVE, check};
use crate::backend::{Binding, Given, arguments, plain_kernel};
use crate::error::Result;
use crate::math::{FAR, Vec2, point_at};
use crate::palette::{self, Colour};
use crate::stages::Offsets;
use crate::team::prelude::*;
use crate::track::blocks::BLOCK;

const MAX_SIDE: f32 = 4096.0;
/// By default a picture is so many half-widths of its road across.
const VIEW: f32 = 16.0;
/// Half the start line's thickness, in half-widths.
const LINE: f32 = 0.06;

const fn pixel([red, green, blue]: Colour) -> u32 {
    u32::from_le_bytes([red, green, blue, 255])
}

const GRASS: u32 = pixel(palette::GRASS);
const ROAD: u32 = pixel(palette::ASPHALT);
const START: u32 = pixel(palette::WHITE);
const OWN: u32 = pixel(palette::YELLOW);
const RIVAL: u32 = pixel(palette::BLUE);
const DISC: u32 = pixel(palette::RED);

/// A view from above with the agent's heading upwards. It shows the road and its start line, any discs, and
/// with a body, every agent on the track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In pixels, up to 4,096.
    pub width: usize,
    /// Likewise.
    pub height: usize,
    /// The distance across the picture. By default it is 16 half-widths of each track.
    pub view: Option<f32>,
    /// How far ahead of the agent the picture's middle is, as a share of its height.
    pub ahead: f32,
}

impl Camera {
    /// With the agent in the middle.
    pub fn square(side: usize) -> Self {
        Self { width: side, height: side, view: None, ahead: 0.0 }
    }

    pub(super) fn check(self) -> Result<()> {
        check("width", self.width as f32, 1.0..=MAX_SIDE)?;
        check("height", self.height as f32, 1.0..=MAX_SIDE)?;
        check("ahead", self.ahead, -FAR..=FAR)?;
        self.view.map_or(Ok(()), |view| check("view", view, POSITIVE))
    }

    pub(super) fn bind<'a>(
        self,
        agents: Given<'a, AgentArgs>,
        discs: Given<'a, DiscRows>,
        pixels: Binding<'a>,
    ) -> Given<'a, CameraArgs> {
        let Self { width, height, view, ahead } = self;
        Given::<CameraArgs> {
            agents,
            discs,
            pixels,
            width,
            height,
            view: view.unwrap_or(0.0),
            ahead,
        }
    }
}

arguments! {
    /// The pixels are those of the whole batch.
    pub struct CameraArgs {
        agents: AgentArgs,
        discs: DiscRows,
        pixels: Words,
        width: usize,
        height: usize,
        /// 0 for the default.
        view: f32,
        ahead: f32,
    }
}

/// One row of a picture.
#[derive(CubeType, Clone, Copy)]
struct Scanline {
    /// At the middle of the first pixel, facing along the row.
    start: Pose,
    /// Pixels in a unit of length.
    density: f32,
    pixels: Words,
    width: usize,
}

#[cube]
impl Scanline {
    /// The first pixel that is at least so far `along` the row.
    #[inline(always)]
    fn column(self, along: f32) -> usize {
        ceil_index(along * self.density, self.width)
    }

    #[inline(always)]
    fn paint(self, from: f32, to: f32, colour: u32) {
        for column in self.column(from)..self.column(to) {
            self.pixels.set_word(column, colour);
        }
    }

    #[inline(always)]
    fn paint_box(self, pose: Pose, half: Vec2, colour: u32) {
        let row = pose.relative(self.start);
        let (along, across) = (
            slab(row.position.x, row.forward.x, half.x),
            slab(row.position.y, row.forward.y, half.y),
        );
        self.paint(max(along.x, across.x), min(along.y, across.y), colour);
    }

    /// Swaps grass and road past each place where an edge of `border` in `block` crosses the row.
    #[inline(always)]
    fn cross(self, border: Polyline, block: usize) {
        for run in 0..runs(BLOCK) {
            let first = block * BLOCK + run * run_width();
            let mut marks = Lanes::splat(0.0);
            for lane in lanes() {
                let (from, to) = (
                    self.start.local(border.at(first + lane)),
                    self.start.local(border.end_in_run(first + lane)),
                );
                let crosses = ((from.y > 0.0) != (to.y > 0.0))
                    & (((first + lane) as u32) < border.count as u32);
                marks.set(lane, select(crosses, -1.0f32, 0.0f32));
            }
            let mut edges = Offsets::new(first, marks.below(0.0));
            while edges.remain() {
                let edge = edges.take();
                let (from, to) =
                    (self.start.local(border.at(edge)), self.start.local(border.end(edge)));
                let along = from.towards(to, from.y.abs() / max(from.y.abs() + to.y.abs(), TINY)).x;
                for column in self.column(along)..self.width {
                    self.pixels.set_word(column, self.pixels.word(column) ^ (GRASS ^ ROAD));
                }
            }
        }
    }

    #[inline(always)]
    fn paint_road(self, lap: Lap) {
        let length = float(self.width) / self.density;
        for column in 0..self.width {
            self.pixels.set_word(column, GRASS);
        }
        for run in 0..runs(lap.blocks.count) {
            let mut gaps = Lanes::splat(0.0);
            for lane in lanes() {
                let block = run * run_width() + lane;
                let middle = self.start.local(point_at(lap.blocks.middles, block));
                // Rounding grows with the distance.
                let radius = fma(middle.x.abs(), 1e-6f32, lap.blocks.radii.get(block));
                let gap = max(middle.y.abs(), middle.x - length) - radius;
                gaps.set(lane, select((block as u32) < lap.blocks.count as u32, gap, HUGE));
            }
            let mut blocks = Offsets::new(run * run_width(), gaps.below(0.0));
            while blocks.remain() {
                let block = blocks.take();
                self.cross(lap.left, block);
                self.cross(lap.right, block);
            }
        }
        let (left, right) = (lap.left.at(0usize), lap.right.at(0usize));
        let line = Pose { position: left.towards(right, 0.5), forward: right.minus(left).unit() };
        self.paint_box(
            line,
            Vec2::new(0.5f32 * right.minus(left).length(), LINE * lap.half_width()),
            START,
        );
    }
}

/// Whether the body of `agent` may meet the row that begins at `start`.
#[cube]
#[inline(always)]
fn is_on_row(agents: AgentArgs, agent: usize, start: Pose) -> bool {
    let aside = start.local(read_point(agents.poses.skip(3 * agent))).y;
    (aside * aside < agents.half().length_squared()) & agents.is_there(agent)
}

#[cube]
#[inline(always)]
fn draw_row(args: &CameraArgs, slot: usize, agent: usize, row: usize, pixels: Words) {
    let (agents, lap) = (args.agents, Lap::new(args.agents.batch, slot));
    let (own, track) = (agents.pose(agent), agents.batch.first + slot);
    let size = select(args.view > 0.0, args.view, VIEW * lap.half_width()) / float(args.width);
    let first = Vec2::new(
        (0.5f32 + args.ahead) * float(args.height) - float(row) - 0.5f32,
        0.5f32 * float(args.width - 1),
    );
    let start =
        Pose { position: own.placed(first.times(size)), forward: own.forward.left().times(-1.0) };
    let line = Scanline { start, density: 1.0f32 / size, pixels, width: args.width };
    line.paint_road(lap);
    let discs = args.discs.of_track(track);
    for index in 0..discs.count {
        let (center, radius) = (start.local(discs.center(index)), discs.radius_at(index));
        if center.y.abs() < radius {
            let half_chord = fma(-center.y, center.y, radius * radius).sqrt();
            line.paint(center.x - half_chord, center.x + half_chord, DISC);
        }
    }
    for other in track * agents.per_track..(track + 1) * agents.per_track {
        if (other != agent) & is_on_row(agents, other, start) {
            line.paint_box(agents.pose(other), agents.half(), RIVAL);
        }
    }
    if is_on_row(agents, agent, start) {
        line.paint_box(own, agents.half(), OWN);
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn draw_images(job: &Job, args: &CameraArgs) {
    let index = (job.index as u32 / args.height as u32) as usize;
    let (answers, row) = (args.agents.answers_of(index), job.index - index * args.height);
    let pixels = args.pixels.skip((answers.agent * args.height + row) * args.width);
    if answers.flag(Output::Answered) {
        draw_row(
            args,
            (index as u32 / args.agents.per_track as u32) as usize,
            answers.agent,
            row,
            pixels,
        );
    } else {
        for column in 0..args.width {
            pixels.set_word(column, 0u32);
        }
    }
}

plain_kernel! {
    /// A job is a row of an agent's picture.
    DrawImages runs draw_images(CameraArgs), 1536 at a time
}
