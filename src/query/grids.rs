//! A heightfield and a signed distance field for each track.

use super::edge_search::{rank, value_of_rank};
use super::kept::{Kept, Revisions};
use super::lap::Lap;
use super::terrain::{NearbyPoints, sample_ground};
use super::{Answers, Output, POSITIVE, check};
use crate::backend::{Given, Jobs, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::math::{Vec2, Vectors, put_point};
use crate::pipeline::DeviceTracks;
use crate::team::prelude::*;
use crate::track::BatchView;

/// The most rows or columns.
pub const MAX_GRID_SIDE: usize = 8192;
/// The rows of one job.
const BAND: usize = 16;
/// A grid reaches this share of the track's size past it, on each side.
const MARGIN: f32 = 0.05;

/// The nodes of each track's grids. They are centred on the track, and their cells are square.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridConfig {
    /// Along y, from 2 to 8,192.
    pub rows: usize,
    /// Along x, likewise.
    pub columns: usize,
    /// The distance between nodes. Unset, each grid covers its track and 5% more on every side.
    pub cell_size: Option<f32>,
}

impl GridConfig {
    /// So many rows and columns, fitted to each track.
    pub fn square(side: usize) -> Self {
        Self { rows: side, columns: side, cell_size: None }
    }
}

arguments! {
    /// The arrays are those of the whole batch.
    pub struct GridArgs {
        batch: BatchView,
        rows: usize,
        columns: usize,
        /// 0 to fit each track.
        cell_size: f32,
        heights: Words,
        distances: Words,
        corners: Words,
        cell_sizes: Words,
        revisions: Revisions,
    }
}

/// The least x and y of the borders' points, each taken times `sign`.
#[cube]
#[inline(always)]
fn extreme(team: Team, lap: Lap, sign: f32) -> Vec2 {
    let mut x: u32 = u32::MAX.runtime();
    let mut y: u32 = u32::MAX.runtime();
    for index in each(lap.count) {
        let (left, right) = (lap.left.at(index).times(sign), lap.right.at(index).times(sign));
        x = x.min(rank(min(left.x, right.x)));
        y = y.min(rank(min(left.y, right.y)));
    }
    Vec2::new(value_of_rank(team.least_word(x)), value_of_rank(team.least_word(y))).times(sign)
}

/// Where a track's nodes are.
#[derive(CubeType, Clone, Copy)]
struct Nodes {
    corner: Vec2,
    step: f32,
}

#[cube]
impl Nodes {
    #[inline(always)]
    fn of(team: Team, args: &GridArgs, lap: Lap) -> Nodes {
        let (low, high) = (extreme(team, lap, 1.0), extreme(team, lap, -1.0));
        let (size, cells) =
            (high.minus(low), Vec2::new(float(args.columns - 1), float(args.rows - 1)));
        let fitting = (1.0f32 + 2.0f32 * MARGIN) * max(size.x / cells.x, size.y / cells.y);
        let step = select(args.cell_size > 0.0, args.cell_size, fitting);
        let corner = low.towards(high, 0.5).moved(cells, -0.5f32 * step);
        let is_there = lap.count != 0;
        Nodes {
            corner: corner.or_else(is_there, Vec2::new(0.0, 0.0)),
            step: select(is_there, step, 0.0f32),
        }
    }

    #[inline(always)]
    fn at(self, column: f32, row: f32) -> Vec2 {
        self.corner.moved(Vec2::new(column, row), self.step)
    }
}

/// A run is a square of so many nodes a side, which all have the same edges near them.
#[cube]
#[inline(always)]
fn square_side() -> usize {
    select(on_device(), 1usize, 4usize)
}

#[cube]
#[inline(always)]
fn fill_square(args: &GridArgs, lap: Lap, nodes: Nodes, track: usize, column: usize, row: usize) {
    let side = square_side();
    let mut found = Vectors::zeros();
    if lap.count != 0 {
        let mut points = Vectors::zeros();
        for lane in lanes() {
            points.set(
                lane,
                nodes.at(float(column) + float(lane % side), float(row) + float(lane / side)),
            );
        }
        let half = 0.5f32 * float(side - 1);
        let middle = nodes.at(float(column) + half, float(row) + half);
        let sampled = sample_ground(
            lap,
            NearbyPoints { points, middle, radius: 1.415f32 * half * nodes.step },
        );
        for lane in lanes() {
            found.set(lane, sampled.get(lane));
        }
    }
    for lane in lanes() {
        let (own_column, own_row) = (column + lane % side, row + lane / side);
        if (own_column < args.columns) & (own_row < args.rows) {
            let node = (track * args.rows + own_row) * args.columns + own_column;
            args.heights.set(node, found.get(lane).x);
            args.distances.set(node, found.get(lane).y);
        }
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn fill_grids(job: &Job, args: &GridArgs) {
    let bands = args.rows.div_ceil(BAND);
    let (slot, first_row) = (job.index / bands, job.index % bands * BAND);
    let track = args.batch.first + slot;
    if args.revisions.is_stale(track, args.batch, slot) {
        let (lap, side) = (Lap::new(args.batch, slot), square_side());
        let nodes = Nodes::of(job.team, args, lap);
        if leader() & (first_row == 0) {
            put_point(args.corners, track, nodes.corner);
            args.cell_sizes.set(track, nodes.step);
        }
        // Down the band first, so that the units of a plane have nodes close together.
        let down = (args.rows - first_row).min(BAND).div_ceil(side);
        for square in each(down * args.columns.div_ceil(side)) {
            fill_square(
                args,
                lap,
                nodes,
                track,
                square / down * side,
                first_row + square % down * side,
            );
        }
    }
}

plain_kernel! {
    /// A job is a band of rows.
    FillGrids runs fill_grids(GridArgs), 8 at a time, in teams of 256
}

#[cube]
fn note_revisions(job: &Job, args: &GridArgs) {
    args.revisions.set(args.batch.first + job.index, args.batch, job.index);
}

plain_kernel! {
    /// A job is a slot, all of whose bands are filled.
    NoteRevisions runs note_revisions(GridArgs), 65536 at a time
}

/// The ground's height and the signed distance to the borders on a grid over each track, on its device.
/// Clones share the memory.
#[derive(Clone, Debug)]
pub struct Grids {
    kept: Kept,
    config: GridConfig,
}

impl Grids {
    /// Those of every track. An empty slot's are zero.
    ///
    /// # Errors
    ///
    /// A number of the config is out of range, the grids do not fit in memory, or a kernel cannot be
    /// launched.
    pub fn new(tracks: &DeviceTracks, config: GridConfig) -> Result<Self> {
        let GridConfig { rows, columns, cell_size } = config;
        for (key, count) in [("rows", rows), ("columns", columns)] {
            if !(2..=MAX_GRID_SIDE).contains(&count) {
                return Err(Error::setting(
                    key,
                    format!("must be from 2 to {MAX_GRID_SIDE}, not {count}"),
                ));
            }
        }
        cell_size.map_or(Ok(()), |size| check("cell_size", size, *POSITIVE.start()..=1e8))?;
        let grids =
            [Output::Heightfield, Output::SignedDistance].map(|grid| (grid, vec![rows, columns]));
        let outputs =
            grids.into_iter().chain([(Output::Corner, vec![]), (Output::CellSize, vec![])]);
        let mut grids = Self { kept: Kept::new(tracks, &[tracks.len()], outputs)?, config };
        grids.update(tracks).map(|()| grids)
    }

    /// Works out those of the tracks that have changed, and no others.
    ///
    /// # Errors
    ///
    /// The tracks are another pipeline's, or a kernel cannot be launched.
    pub fn update(&mut self, tracks: &DeviceTracks) -> Result<()> {
        let GridConfig { rows, columns, cell_size } = self.config;
        let bands = tracks.lap_jobs(rows.div_ceil(BAND));
        let bands = Jobs { weight: bands.weight * (columns as f32 / 128.0).max(1.0), ..bands };
        self.kept.update(tracks, |kept| {
            let args = |batch| Given::<GridArgs> {
                batch,
                rows,
                columns,
                cell_size: cell_size.unwrap_or(0.0),
                heights: kept.answers.bind(Output::Heightfield),
                distances: kept.answers.bind(Output::SignedDistance),
                corners: kept.answers.bind(Output::Corner),
                cell_sizes: kept.answers.bind(Output::CellSize),
                revisions: kept.bind(),
            };
            // SAFETY: each job writes its own rows, and then each its own revision.
            unsafe {
                tracks
                    .launch(FillGrids, bands, args)
                    .and_then(|()| tracks.launch(NoteRevisions, 1, args))
            }
        })
    }

    /// From now on the arrays keep their addresses, so that a CUDA graph can record `update`.
    ///
    /// # Errors
    ///
    /// There is no memory for a copy of them.
    ///
    /// # Safety
    ///
    /// On the CPU, no other thread may use them during an update.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        self.kept.set_in_place()
    }

    /// `heightfield` and `signed_distance`, `[tracks, rows, columns]`; `corner`, `[tracks, 2]`; and
    /// `cell_size` and `revision`, `[tracks]`.
    pub fn answers(&self) -> &Answers {
        &self.kept.answers
    }
}
