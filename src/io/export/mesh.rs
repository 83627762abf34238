//! The triangles of a road and its walls, with z up.

use std::io;

use kurbo::Vec2;

use super::road::{ExportRoad, Section};
use super::scene::Tile;
use super::terrain::terrain_mesh;
use crate::io::geometry::{Side, direction};

const ASPHALT: [f32; 3] = [0.06, 0.06, 0.07];
const BARRIER: [f32; 3] = [0.6, 0.03, 0.02];
/// Quadrilaterals across a hilly road. Its surface twists, and each is bumpy in proportion to its width.
const HILLY_STRIPS: usize = 8;

#[derive(Default)]
pub(super) struct Mesh {
    pub name: &'static str,
    pub colour: [f32; 3],
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    /// Counter-clockwise, seen from where their normals point.
    pub triangles: Vec<[u32; 3]>,
}

pub(super) fn single(plan: Vec2, z: f64) -> [f32; 3] {
    [plan.x as f32, plan.y as f32, z as f32]
}

pub(super) fn unit(plan: Vec2, z: f64) -> [f32; 3] {
    let length = plan.hypot().hypot(z);
    single(plan / length, z / length)
}

impl Mesh {
    /// The least and the greatest corner of the box round it.
    pub fn extent(&self) -> [[f32; 3]; 2] {
        [f32::min, f32::max].map(|pick| {
            let corners = self.positions.iter().copied();
            corners.reduce(|a, b| [0, 1, 2].map(|axis| pick(a[axis], b[axis]))).unwrap_or_default()
        })
    }

    /// A ribbon round the lap, so many `strips` wide. `across` gives the position and the normal at a
    /// section and a share of the way across, from the right as seen from the front.
    fn ribbon(
        road: &ExportRoad,
        breadth: f64,
        strips: usize,
        across: impl Fn(usize, f64) -> [[f32; 3]; 2],
    ) -> Self {
        // A whole number of nearly square tiles hides the seam.
        let tiles = (road.length() / breadth).round().max(1.0);
        let (mut mesh, row) = (Self::default(), strips as u32 + 1);
        for (index, section) in road.lap.iter().enumerate() {
            let along = (section.distance / road.length().max(f64::MIN_POSITIVE) * tiles) as f32;
            for share in (0..=strips).map(|column| column as f64 / strips as f64) {
                let [position, normal] = across(index, share);
                mesh.positions.push(position);
                mesh.normals.push(normal);
                mesh.uvs.push([share as f32, along]);
            }
        }
        for first in
            (0..road.sections().len() as u32 * row).filter(|vertex| vertex % row != row - 1)
        {
            mesh.triangles.extend(
                [[0, row, 1], [1, row, row + 1]].map(|corners| corners.map(|it| first + it)),
            );
        }
        mesh
    }

    fn road(tile: &Tile) -> Self {
        let Tile { road, shift, .. } = tile;
        let (count, strips) = (road.sections().len(), if road.is_hilly { HILLY_STRIPS } else { 1 });
        let at = |section: &Section, share: f64| {
            let [right, left] = [Side::Right, Side::Left].map(|side| section.border_height(side));
            (
                section.border(Side::Right).lerp(section.border(Side::Left), share),
                right + share * (left - right),
            )
        };
        let mesh = Self::ribbon(road, road.mean_width(), strips, |index, share| {
            let section = &road.lap[index];
            let [(back, from), (point, height), (ahead, to)] =
                [index + count - 1, index, index + 1]
                    .map(|index| at(&road.lap[index % count], share));
            let (way, left) = (ahead - back, section.tangent.turn_90());
            let grade = (to - from - section.cross_slope * way.dot(left))
                / way.dot(section.tangent).max(1e-9);
            let gradient = Section { grade, ..*section }.gradient();
            [single(point.to_vec2() - *shift, height), unit(Vec2::ZERO - gradient, 1.0)]
        });
        Self { name: "road", colour: ASPHALT, ..mesh }
    }

    fn wall(tile: &Tile, side: Side) -> Self {
        let Tile { road, shift, wall_height, .. } = tile;
        // Where the width changes, a wall does not run along the centerline's tangent.
        let edges =
            Vec::from_iter(road.border(side).windows(2).map(|edge| direction(edge[0], edge[1])));
        let mesh = Self::ribbon(road, *wall_height, 1, |index, share| {
            let (before, after) =
                (edges[(index + edges.len() - 1) % edges.len()], edges[index % edges.len()]);
            let (along, section) =
                (direction((-before).to_point(), after.to_point()), road.lap[index]);
            let raised = wall_height * if side == Side::Left { share } else { 1.0 - share };
            let position = single(
                section.border(side).to_vec2() - *shift,
                section.border_height(side) + raised,
            );
            [position, single(-side.outward(along), 0.0)]
        });
        Self { name: ["left_wall", "right_wall"][side as usize], colour: BARRIER, ..mesh }
    }
}

/// The road, its two walls and, if it is hilly, its terrain.
pub(super) fn meshes(tile: &Tile) -> io::Result<Vec<Mesh>> {
    let terrain = tile.road.is_hilly.then(|| terrain_mesh(tile)).transpose()?;
    let walls = Side::BOTH.map(|side| Mesh::wall(tile, side));
    Ok([Mesh::road(tile)].into_iter().chain(walls).chain(terrain).collect())
}
