//! Gate courses in glTF, MJCF and USD: a floor, and four bars for each gate.

use std::io::{self, Write};

use kurbo::Vec2;
use serde_json::json;

use super::glb::Document;
use super::mesh::Mesh;
use super::mjcf::{SHORTEST_BOX, light, numbers};
use super::names::printable;
use super::scene::{cells, in_millimetres};
use super::xml::Xml;
use super::{usd, warning};
use crate::io::Format;
use crate::math::{Rotation, Vec3};
use crate::stages::gates::frame::FrameSize;
use crate::{Gate, Gates, Track};

const FRAME_COLOUR: [f32; 3] = [0.9, 0.25, 0.02];
const FLOOR_COLOUR: [f32; 3] = [0.2, 0.2, 0.22];

/// One course of a scene.
pub(super) struct GateTile<'a> {
    pub gates: Gates<'a>,
    pub warning: Option<String>,
    name: String,
    /// Where the middle of its floor lies in the scene.
    place: Vec2,
}

impl<'a> GateTile<'a> {
    /// `None` for a road.
    pub fn new(track: Track<'a>, name: &str) -> Option<Self> {
        let (name, warning) = (printable(name), warning(track));
        track.gates().map(|gates| Self { gates, name, warning, place: Vec2::ZERO })
    }

    /// The middle and the half-size of each bar, in its gate's own coordinates.
    fn bars(&self) -> [(Vec3, Vec3); 4] {
        let size = FrameSize::new(self.gates.width(), self.gates.frame(), self.gates.depth());
        [0, 1, 2, 3].map(|number| size.bar(number))
    }

    /// A frame that stands as `gate` does.
    fn frame(&self, gate: Gate) -> Mesh {
        let mut mesh = Mesh { name: "frame", colour: FRAME_COLOUR, ..Mesh::default() };
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vec3::from);
        let turn = |vector| gate.rotation().turn(vector);
        for (middle, half) in self.bars() {
            for (axis, side) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
                let [out, first, second] = [0, 1, 2].map(|next| axes[(axis + next) % 3]);
                let center =
                    turn(middle.moved(out, side * half.dot(out))).moved(gate.position.into(), 1.0);
                let spokes = [first.times(side * half.dot(first)), second.times(half.dot(second))];
                add_face(&mut mesh, center, spokes.map(turn), turn(out.times(side)));
            }
        }
        mesh
    }

    fn floor(&self) -> Mesh {
        let mut mesh = Mesh { name: "floor", colour: FLOOR_COLOUR, ..Mesh::default() };
        let [x, y, _] = self.gates.arena().map(|side| side / 2.0);
        let spokes = [Vec3::new(x, 0.0, 0.0), Vec3::new(0.0, y, 0.0)];
        add_face(&mut mesh, Vec3::new(0.0, 0.0, 0.0), spokes, Vec3::new(0.0, 0.0, 1.0));
        mesh
    }
}

/// Adds the rectangle that two `spokes` span from its `center`, counter-clockwise round its `normal`.
fn add_face(mesh: &mut Mesh, center: Vec3, spokes: [Vec3; 2], normal: Vec3) {
    let first = mesh.positions.len() as u32;
    for [u, v] in [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]] {
        mesh.positions
            .push(center.moved(spokes[0], 2.0 * u - 1.0).moved(spokes[1], 2.0 * v - 1.0).into());
        mesh.normals.push(normal.into());
        mesh.uvs.push([u, v]);
    }
    mesh.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|it| first + it)));
}

/// The position, and the quaternion w, x, y, z.
fn pose(gate: Gate) -> ([f64; 3], [f64; 4]) {
    let Rotation { x, y, z, w } = gate.rotation();
    (gate.position.map(f64::from), [w, x, y, z].map(f64::from))
}

pub(super) fn render(
    format: Format,
    mut tiles: Vec<GateTile>,
    is_tiled: bool,
) -> io::Result<Vec<u8>> {
    let widest =
        tiles.iter().flat_map(|tile| tile.gates.arena().into_iter().take(2)).fold(0.0, f32::max);
    let cells = cells(tiles.len(), 1.1 * f64::from(widest));
    tiles.iter_mut().zip(cells).for_each(|(tile, cell)| tile.place = in_millimetres(cell));
    match format {
        Format::Gltf => as_gltf(&tiles, is_tiled),
        Format::Mjcf => as_mjcf(&tiles, is_tiled),
        _ if is_tiled => {
            let texts = tiles.iter().map(|tile| as_usd(&tile.name, tile)).collect();
            usd::tiled(tiles.iter().map(|tile| tile.place), texts)
        }
        _ => Ok([usd::header("track"), as_usd("track", &tiles[0])?].concat()),
    }
}

fn as_gltf(tiles: &[GateTile], is_tiled: bool) -> io::Result<Vec<u8>> {
    let (mut document, mut nodes) = (Document::default(), Vec::new());
    for tile in tiles {
        let prefix = if is_tiled { format!("{}_", tile.name) } else { String::new() };
        let mut parts = vec![document.node(&prefix, &tile.floor())];
        for (number, gate) in tile.gates.iter().enumerate() {
            parts.push(document.node(&format!("{prefix}gate_{number}_"), &tile.frame(gate)));
        }
        let extras =
            tile.warning.as_ref().map_or(json!({}), |warning| json!({ "warning": warning }));
        if !is_tiled {
            return document.finish(&tile.name, parts, &extras);
        }
        let place = [tile.place.x as f32, tile.place.y as f32, 0.0];
        nodes.push(document.group(&tile.name, place, parts, &extras)?);
    }
    let origins = Vec::from_iter(tiles.iter().map(|tile| [tile.place.x, tile.place.y]));
    document.finish("tracks", nodes, &json!({ "origins": origins }))
}

fn as_usd(name: &str, tile: &GateTile) -> io::Result<Vec<u8>> {
    let (mut out, frame) =
        (Vec::new(), tile.frame(Gate { position: [0.0; 3], orientation: [0.0, 0.0, 0.0, 1.0] }));
    usd::open_xform(&mut out, name, [tile.place.x, tile.place.y, 0.0], [1.0, 0.0, 0.0, 0.0])?;
    usd::write_warning(&mut out, &tile.warning)?;
    usd::write_mesh(&mut out, &tile.floor())?;
    for (number, (position, quaternion)) in tile.gates.iter().map(pose).enumerate() {
        usd::open_xform(&mut out, &format!("gate_{number}"), position, quaternion)?;
        usd::write_mesh(&mut out, &frame)?;
        writeln!(out, "}}")?;
    }
    writeln!(out, "}}").map(|()| out)
}

fn as_mjcf(tiles: &[GateTile], is_tiled: bool) -> io::Result<Vec<u8>> {
    let alone = (!is_tiled).then(|| &tiles[0]);
    let reach = |tile: &GateTile| {
        let [x, y, _] = tile.gates.arena().map(f64::from);
        tile.place.x.abs().max(tile.place.y.abs()) + x.max(y) / 2.0
    };
    let half = tiles.iter().map(reach).fold(0.0, f64::max);
    Xml::document(alone.and_then(|tile| tile.warning.as_deref()), |xml| {
        xml.parent("mujoco", &[("model", alone.map_or("tracks", |tile| &tile.name))], |xml| {
            xml.parent("default", &[], |xml| {
                xml.parent("default", &[("class", "track_gate")], |xml| {
                    xml.leaf("geom", &[("type", "box"), ("rgba", "0.95 0.5 0.1 1")])
                })
            })?;
            xml.parent("worldbody", &[], |xml| {
                light(xml)?;
                let size = numbers([half, half, 1.0]);
                xml.leaf("geom", &[("name", "track_floor"), ("type", "plane"), ("size", &size)])?;
                tiles.iter().try_for_each(|tile| {
                    let name = if is_tiled { &tile.name } else { "track" };
                    let place = numbers([tile.place.x, tile.place.y, 0.0]);
                    let body = [("name", name), ("pos", &place), ("childclass", "track_gate")];
                    xml.parent("body", &body, |xml| gate_bodies(xml, name, tile))
                })
            })
        })
    })
}

fn gate_bodies(xml: &mut Xml, prefix: &str, tile: &GateTile) -> io::Result<()> {
    tile.gates.iter().map(pose).enumerate().try_for_each(|(number, (position, quaternion))| {
        let (name, at, turned) =
            (format!("{prefix}_gate_{number}"), numbers(position), numbers(quaternion));
        xml.parent("body", &[("name", &name), ("pos", &at), ("quat", &turned)], |xml| {
            tile.bars().into_iter().try_for_each(|(middle, half)| {
                let [middle, half] = [middle, half].map(|it| <[f32; 3]>::from(it).map(f64::from));
                let size = numbers(half.map(|side| side.max(SHORTEST_BOX / 2.0)));
                xml.leaf("geom", &[("pos", &numbers(middle)), ("size", &size)])
            })
        })
    })
}
