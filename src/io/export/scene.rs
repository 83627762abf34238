//! What the formats in three dimensions share: one track where it is, or several side by side.

use std::io;

use kurbo::{Point, Rect, Vec2};

use super::road::ExportRoad;
use crate::io::SaveOptions;
use crate::query::{Body, GridConfig, Grids, MAX_GRID_SIDE, Output, WALL_HEIGHT};
use crate::{Device, DeviceTracks, Track};

/// The most tracks in a scene, and the most nodes in all their terrains.
pub const MAX_TILES: usize = 16_384;
const MAX_NODES: usize = 1 << 26;

/// One track of a scene.
pub(super) struct Tile<'a> {
    pub track: Track<'a>,
    pub road: ExportRoad,
    /// What is taken from the road's coordinates: see [`ExportRoad::local_origin`].
    pub shift: Vec2,
    /// Where the origin of what is left lies in the scene.
    pub place: Vec2,
    pub wall_height: f64,
    /// The terrain's cell, if the user chose it.
    resolution: Option<f64>,
}

/// The ground on a grid, in metres and after the shift.
pub(super) struct Terrain {
    pub corner: Point,
    pub cell: f64,
    pub columns: usize,
    /// Row after row, along +y.
    pub heights: Vec<f64>,
    /// To the nearest border, positive on the road.
    pub distances: Vec<f64>,
}

impl Terrain {
    pub fn node(&self, index: usize) -> Point {
        self.corner
            + self.cell * Vec2::new((index % self.columns) as f64, (index / self.columns) as f64)
    }
}

impl<'a> Tile<'a> {
    pub fn new(track: Track<'a>, road: ExportRoad, options: &SaveOptions) -> Self {
        let wall_height = options.wall_height.unwrap_or(WALL_HEIGHT * road.mean_width());
        let (shift, resolution) = (road.local_origin(), options.resolution);
        Self { track, road, shift, place: Vec2::ZERO, wall_height, resolution }
    }

    /// The road and some ground round it, after the shift.
    pub fn ground(&self) -> Rect {
        let margin = self.road.mean_width() * if self.road.is_hilly { 2.0 } else { 1.0 };
        self.road.bounds().inflate(margin, margin) - self.shift
    }

    /// A grid over the [ground](Self::ground), whose cell is in metres. By default that is `suitable`.
    fn grid(&self, suitable: fn(&Self) -> f64) -> ([usize; 2], f64) {
        let (size, cell) =
            (self.ground().size(), self.resolution.unwrap_or_else(|| suitable(self)));
        (
            [size.height, size.width].map(|side| ((side / cell).ceil() as usize).saturating_add(1)),
            cell,
        )
    }

    /// The track on the CPU, to be asked about.
    pub fn resident(&self) -> io::Result<DeviceTracks> {
        let resident =
            self.track.alone().and_then(|alone| DeviceTracks::from_host(&alone, &Device::cpu()));
        resident.map_err(io::Error::other)
    }

    /// What to add to the track's own points, once they are in metres.
    pub fn track_offset(&self) -> Vec2 {
        self.road.scale * Vec2::from(<(f64, f64)>::from(self.track.origin())) - self.shift
    }

    /// Carries the road's surface on to the nodes just outside it. The ground bends at a banked border, and a
    /// cell across that would otherwise cut into the road.
    pub fn continue_road(&self, terrain: &mut Terrain) -> io::Result<()> {
        let is_beside =
            |&index: &usize| (-1.5 * terrain.cell..0.0).contains(&terrain.distances[index]);
        let (nodes, scale) =
            (Vec::from_iter((0..terrain.heights.len()).filter(is_beside)), self.road.scale);
        let own = |&index: &usize| (terrain.node(index) - self.track_offset()).to_vec2() / scale;
        let poses = Vec::from_iter(nodes.iter().map(own).map(|at| [at.x as f32, at.y as f32, 0.0]));
        let (track, inset) = (self.resident()?, 0.002 * self.track.half_width());
        let ground = || -> crate::Result<_> {
            let border = track.collide(&poses, Body { length: 0.0, width: 0.0 })?;
            let [points, inwards] =
                [Output::Nearest, Output::Normal].map(|it| border.read::<[f32; 2]>(it));
            let inside = points?
                .into_iter()
                .zip(inwards?)
                .map(|([x, y], [u, v])| [x + inset * u, y + inset * v]);
            let ground = track.ground(&Vec::from_iter(inside))?;
            Ok((
                ground.read::<[f32; 3]>(Output::Position)?,
                ground.read::<[f32; 3]>(Output::GroundNormal)?,
            ))
        };
        let (points, normals) = ground().map_err(io::Error::other)?;
        for (row, index) in nodes.into_iter().enumerate() {
            let ([x, y, z], normal) = (points[row], normals[row]);
            let rise =
                -(normal[0] * (poses[row][0] - x) + normal[1] * (poses[row][1] - y)) / normal[2];
            terrain.heights[index] = scale * f64::from(z + rise);
        }
        Ok(())
    }

    /// Its terrain, with the user's cell or else a `suitable` one.
    pub fn terrain(&self, suitable: fn(&Self) -> f64) -> io::Result<Terrain> {
        let (([rows, columns], cell), scale) = (self.grid(suitable), self.road.scale);
        let config = GridConfig { rows, columns, cell_size: Some((cell / scale) as f32) };
        let grids = Grids::new(&self.resident()?, config).map_err(io::Error::other)?;
        let read = |output| {
            let values = grids.answers().read::<f32>(output).map_err(io::Error::other)?;
            io::Result::Ok(Vec::from_iter(values.into_iter().map(|value| scale * f64::from(value))))
        };
        let corner = read(Output::Corner)?;
        Ok(Terrain {
            corner: Point::new(corner[0], corner[1]) + self.track_offset(),
            cell: read(Output::CellSize)?[0],
            columns,
            heights: read(Output::Heightfield)?,
            distances: read(Output::SignedDistance)?,
        })
    }
}

pub(super) struct Scene<'a> {
    pub tiles: Vec<Tile<'a>>,
    /// Otherwise it has one track, which stays where it is.
    pub is_tiled: bool,
}

impl<'a> Scene<'a> {
    pub fn of_one(tile: Tile<'a>) -> Self {
        Self { tiles: vec![tile], is_tiled: false }
    }

    /// The tracks, each in one of the [`cells`].
    pub fn tiled(mut tiles: Vec<Tile<'a>>) -> Self {
        let room = |tile: &Tile| {
            1.1 * tile.ground().size().max_side() + 2.0 * tile.resolution.unwrap_or(0.0)
        };
        let cells = cells(tiles.len(), tiles.iter().map(room).fold(0.0, f64::max));
        for (tile, cell) in tiles.iter_mut().zip(cells) {
            tile.place = in_millimetres(cell - tile.ground().center().to_vec2());
        }
        Self { tiles, is_tiled: true }
    }

    /// Refuses terrains that are too fine, where by default they have a `suitable` cell.
    pub fn check_terrains(&self, suitable: fn(&Tile<'a>) -> f64) -> io::Result<()> {
        let shapes =
            self.tiles.iter().filter(|tile| tile.road.is_hilly).map(|tile| tile.grid(suitable).0);
        if shapes.clone().flatten().all(|side| side <= MAX_GRID_SIDE)
            && shapes.map(|[rows, columns]| rows * columns).sum::<usize>() <= MAX_NODES
        {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "a terrain may have {MAX_GRID_SIDE} nodes a side, and a scene {MAX_NODES} in all: choose a \
             coarser `resolution` (--resolution)"
        )))
    }
}

/// The middles of so many cells, `pitch` apart in the rows of a square that is centred on the origin.
pub(super) fn cells(count: usize, pitch: f64) -> impl Iterator<Item = Vec2> {
    let columns = (count as f64).sqrt().ceil();
    let middle = Vec2::new(columns - 1.0, (count as f64 / columns).ceil() - 1.0) / 2.0;
    let cell = move |index: f64| Vec2::new(index % columns, (index / columns).floor());
    (0..count).map(move |index| pitch * (cell(index as f64) - middle))
}

/// Every format writes whole millimetres exactly.
pub(super) fn in_millimetres(place: Vec2) -> Vec2 {
    (place * 1e3).round() / 1e3
}
