//! OpenUSD as text: meshes that are their own colliders, with z up and in metres.

use std::fmt::Display;
use std::io::{self, Write};

use kurbo::Vec2;
use rayon::prelude::*;

use super::mesh::{Mesh, meshes};
use super::road::quaternion;
use super::scene::{Scene, Tile};
use super::terrain::terrain_cell;
use crate::backend::in_parallel;

pub(super) fn render(scene: &Scene) -> io::Result<Vec<u8>> {
    scene.check_terrains(terrain_cell)?;
    if !scene.is_tiled {
        return Ok([header("track"), track("track", &scene.tiles[0])?].concat());
    }
    let texts =
        Vec::from_par_iter(in_parallel(&scene.tiles).map(|tile| track(&tile.road.name, tile)));
    tiled(scene.tiles.iter().map(|tile| tile.place), texts)
}

/// The file of tracks whose origins are at `places`, and whose prims are these `texts`.
pub fn tiled(
    places: impl Iterator<Item = Vec2>,
    texts: Vec<io::Result<Vec<u8>>>,
) -> io::Result<Vec<u8>> {
    let (mut out, origins) = (header("tracks"), Vec::from_iter(places.map(|at| [at.x, at.y, 0.0])));
    write!(out, "def Xform \"tracks\"\n{{\n")?;
    tuples(&mut out, "custom double3[] hairpin:origins", &origins, "")?;
    for text in texts {
        out.extend(text?);
    }
    writeln!(out, "}}").map(|()| out)
}

/// The start of a file whose one prim at the top is called `root`.
pub fn header(root: &str) -> Vec<u8> {
    format!("#usda 1.0\n(\n    defaultPrim = \"{root}\"\n    metersPerUnit = 1\n    upAxis = \"Z\"\n)\n\n").into()
}

fn track(name: &str, tile: &Tile) -> io::Result<Vec<u8>> {
    let (mut out, start) = (Vec::new(), tile.road.lap[0]);
    open_xform(&mut out, name, [tile.place.x, tile.place.y, 0.0], [1.0, 0.0, 0.0, 0.0])?;
    writeln!(out, "    custom double2 hairpin:shift = ({}, {})", tile.shift.x, tile.shift.y)?;
    write_warning(&mut out, &tile.road.warning)?;
    let at = start.center - tile.shift;
    open_xform(
        &mut out,
        "start",
        [at.x, at.y, start.height],
        quaternion(start.tangent, start.gradient()),
    )?;
    writeln!(out, "}}")?;
    meshes(tile)?.iter().try_for_each(|mesh| write_mesh(&mut out, mesh))?;
    writeln!(out, "}}").map(|()| out)
}

pub fn write_warning(out: &mut Vec<u8>, warning: &Option<String>) -> io::Result<()> {
    warning.iter().try_for_each(|it| writeln!(out, "    custom string hairpin:warning = \"{it}\""))
}

/// Starts a prim at a place, turned by the quaternion w, x, y, z. A brace ends it.
pub fn open_xform(
    out: &mut Vec<u8>,
    name: &str,
    [x, y, z]: [f64; 3],
    [w, i, j, k]: [f64; 4],
) -> io::Result<()> {
    writeln!(
        out,
        "def Xform \"{name}\"\n{{\n    double3 xformOp:translate = ({x}, {y}, {z})\n    \
         quatd xformOp:orient = ({w}, {i}, {j}, {k})\n    \
         uniform token[] xformOpOrder = [\"xformOp:translate\", \"xformOp:orient\"]"
    )
}

pub(super) fn write_mesh(out: &mut Vec<u8>, mesh: &Mesh) -> io::Result<()> {
    const AT_VERTICES: &str = " (interpolation = \"vertex\")";
    writeln!(
        out,
        "def Mesh \"{}\" (prepend apiSchemas = [\"PhysicsCollisionAPI\", \"PhysicsMeshCollisionAPI\"])\n{{\n    \
         uniform token physics:approximation = \"none\"\n    uniform token subdivisionScheme = \"none\"\n    \
         uniform bool doubleSided = 1",
        mesh.name
    )?;
    tuples(out, "color3f[] primvars:displayColor", &[mesh.colour], "")?;
    tuples(out, "float3[] extent", &mesh.extent(), "")?;
    tuples(out, "point3f[] points", &mesh.positions, "")?;
    let rounded = Vec::from_iter(
        mesh.normals.iter().map(|normal| normal.map(|part| (part * 1e4).round() / 1e4)),
    );
    tuples(out, "normal3f[] normals", &rounded, AT_VERTICES)?;
    tuples(out, "texCoord2f[] primvars:st", &mesh.uvs, AT_VERTICES)?;
    writeln!(out, "    int[] faceVertexCounts = {:?}", vec![3; mesh.triangles.len()])?;
    writeln!(out, "    int[] faceVertexIndices = {:?}\n}}", mesh.triangles.as_flattened())
}

pub fn tuples<T: Display, const N: usize>(
    out: &mut Vec<u8>,
    declared: &str,
    values: &[[T; N]],
    metadata: &str,
) -> io::Result<()> {
    write!(out, "    {declared} = [")?;
    for (index, tuple) in values.iter().enumerate() {
        write!(out, "{}({}", if index == 0 { "" } else { ", " }, tuple[0])?;
        tuple[1..].iter().try_for_each(|part| write!(out, ", {part}"))?;
        out.push(b')');
    }
    writeln!(out, "]{metadata}")
}
