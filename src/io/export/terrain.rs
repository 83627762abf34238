//! The triangles of the terrain round a hilly road.
//!
//! A cell of the grid that is well clear of the road is two triangles. The others are triangulated together
//! with the borders' own points, which leaves a hole for the road.

use std::io;

use kurbo::{Point, Vec2};
use spade::{ConstrainedDelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::mesh::{Mesh, single, unit};
use super::road::Section;
use super::scene::{Terrain, Tile};
use crate::io::geometry::Side;
use crate::query::Output;

const GRASS: [f32; 3] = [0.12, 0.25, 0.07];

type Ground = ConstrainedDelaunayTriangulation<Vertex>;

pub(super) fn terrain_mesh(tile: &Tile) -> io::Result<Mesh> {
    let terrain = tile.terrain(terrain_cell)?;
    let (columns, nodes) = (terrain.columns, terrain.heights.len());
    // A cell is named by its first corner, and these go counter-clockwise.
    let corners = |cell: usize| [cell, cell + 1, cell + columns + 1, cell + columns];
    let cells = (0..nodes - columns).filter(|cell| cell % columns + 1 < columns);
    // No border is then within the circle on one of its sides, so a Delaunay triangulation has those sides.
    let is_clear =
        |&cell: &usize| corners(cell).iter().all(|&node| terrain.distances[node] < -terrain.cell);
    let (clear, near): (Vec<_>, Vec<_>) = cells.partition(is_clear);
    let vertex = |node| Vertex {
        place: terrain.node(node),
        height: terrain.heights[node],
        is_on_border: false,
    };

    let (mut ground, mut numbers) = (borders(tile)?, vec![None; nodes]);
    let least_distance = 0.3 * terrain.cell.min(tile.road.mean_width());
    for node in near.iter().flat_map(|&cell| corners(cell)) {
        if numbers[node].is_none() && terrain.distances[node] < -least_distance {
            numbers[node] = Some(ground.insert(vertex(node)).map_err(io::Error::other)?.index());
        }
    }
    let mut vertices = Vec::from_iter(ground.vertices().map(|vertex| *vertex.data()));
    let mut faces = faces_off_the_road(tile, &ground, |middle| {
        near.binary_search(&cell_at(&terrain, middle)).is_ok()
    })?;
    for cell in clear {
        let [a, b, c, d] = corners(cell).map(|node| {
            *numbers[node].get_or_insert_with(|| {
                vertices.push(vertex(node));
                vertices.len() - 1
            })
        });
        faces.extend([[a, b, c], [a, c, d]]);
    }
    let width = tile.road.mean_width();
    Ok(Mesh {
        name: "terrain",
        colour: GRASS,
        positions: vertices.iter().map(|it| single(it.place.to_vec2(), it.height)).collect(),
        normals: normals(&vertices, &faces),
        uvs: vertices
            .iter()
            .map(|it| [it.place.x, it.place.y].map(|along| (along / width) as f32))
            .collect(),
        triangles: faces.iter().map(|face| face.map(|number| number as u32)).collect(),
    })
}

fn cell_at(terrain: &Terrain, place: Point) -> usize {
    let cells = (place - terrain.corner) / terrain.cell;
    cells.y as usize * terrain.columns + cells.x as usize
}

fn borders(tile: &Tile) -> io::Result<Ground> {
    let mut ground = Ground::new();
    for side in Side::BOTH {
        let vertex = |section: &Section| {
            let (place, height) = (section.border(side) - tile.shift, section.border_height(side));
            ground.insert(Vertex { place, height, is_on_border: true })
        };
        let border: Result<Vec<_>, _> = tile.road.lap.iter().map(vertex).collect();
        // The borders of an invalid track may cross, and such an edge is left out.
        for edge in border.map_err(io::Error::other)?.windows(2) {
            ground.try_add_constraint(edge[0], edge[1]);
        }
    }
    Ok(ground)
}

/// Those whose middle `is_wanted`.
fn faces_off_the_road(
    tile: &Tile,
    ground: &Ground,
    is_wanted: impl Fn(Point) -> bool,
) -> io::Result<Vec<[usize; 3]>> {
    let faces = ground.inner_faces().map(|face| {
        let corners = face.vertices();
        (corners, corners.iter().fold(Vec2::ZERO, |sum, it| sum + it.data().place.to_vec2() / 3.0))
    });
    let (unsure, sure): (Vec<_>, Vec<_>) = faces
        .filter(|(_, middle)| is_wanted(middle.to_point()))
        .partition(|(corners, _)| corners.iter().all(|it| it.data().is_on_border));
    let is_road = is_on_road(tile, unsure.iter().map(|(_, middle)| *middle))?;
    let beside =
        unsure.into_iter().zip(is_road).filter(|(_, is_road)| !is_road).map(|(face, _)| face);
    Ok(sure.into_iter().chain(beside).map(|(corners, _)| corners.map(|it| it.index())).collect())
}

/// Of each vertex: the mean of its faces', by their areas.
fn normals(vertices: &[Vertex], faces: &[[usize; 3]]) -> Vec<[f32; 3]> {
    let mut slopes = vec![(Vec2::ZERO, f64::MIN_POSITIVE.sqrt()); vertices.len()];
    for face in faces {
        let [a, b, c] = face.map(|number| vertices[number]);
        let (first, second) = (b.place - a.place, c.place - a.place);
        let uphill = (first * (c.height - a.height) - second * (b.height - a.height)).turn_90();
        for &number in face {
            let (sum, area) = &mut slopes[number];
            (*sum, *area) = (*sum - uphill, *area + first.cross(second));
        }
    }
    slopes.into_iter().map(|(plan, z)| unit(plan, z)).collect()
}

#[derive(Clone, Copy)]
struct Vertex {
    place: Point,
    height: f64,
    is_on_border: bool,
}

impl HasPosition for Vertex {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        spade::mitigate_underflow(Point2::new(self.place.x, self.place.y))
    }
}

fn is_on_road(tile: &Tile, places: impl Iterator<Item = Vec2>) -> io::Result<Vec<bool>> {
    let own = places.map(|place| (place - tile.track_offset()) / tile.road.scale);
    let points = Vec::from_iter(own.map(|point| [point.x as f32, point.y as f32]));
    let answers = tile.resident()?.localize(&points).map_err(io::Error::other)?;
    let read = |output| answers.read::<f32>(output).map_err(io::Error::other);
    let sides = read(Output::LeftDistance)?.into_iter().zip(read(Output::RightDistance)?);
    Ok(sides.map(|(left, right)| left.min(right) > 0.0).collect())
}

/// Half the road's width, with from 64 to 256 cells along the longer side.
pub(super) fn terrain_cell(tile: &Tile) -> f64 {
    let size = tile.ground().size().max_side();
    (tile.road.mean_width() / 2.0).clamp(size / 256.0, size / 64.0)
}
