//! A MuJoCo scene. MuJoCo collides a mesh as its convex hull, so each wall is a row of boxes, and a
//! hilly road is a part of a heightfield.

use std::fmt::Write;
use std::io;

use kurbo::Point;
use rayon::prelude::*;

use super::road::{Section, decimal, quaternion};
use super::scene::{Scene, Tile};
use super::xml::Xml;
use crate::backend::in_parallel;
use crate::io::geometry::{Side, direction, turn};
use crate::query::WALL_THICKNESS;

/// MuJoCo refuses a box of no size.
pub(super) const SHORTEST_BOX: f64 = 1e-4;
/// How far a wall may lie from the border: in metres, and as a share of the road's width.
const TOLERANCE: f64 = 0.005;
const TOLERANCE_SHARE: f64 = 0.002;
/// How far a wall's top may rise or fall against the border, as a share of its height.
const TOP_TOLERANCE: f64 = 0.1;
/// MuJoCo scales a heightfield's numbers to its size, so they are written as whole ones up to this.
const LEVELS: f64 = 99_999.0;
const ROAD_COLOUR: (&str, &str) = ("rgba", "0.25 0.25 0.27 1");

/// Eight cells across the narrowest place, with at most 2,048 along the longer side.
fn heightfield_cell(tile: &Tile) -> f64 {
    let narrowest = tile.road.lap.iter().map(Section::width).fold(f64::MAX, f64::min);
    (narrowest.max(tile.road.mean_width() / 2.0) / 8.0)
        .max(tile.ground().size().max_side() / 2048.0)
}

pub(super) fn render(scene: &Scene) -> io::Result<Vec<u8>> {
    scene.check_terrains(heightfield_cell)?;
    let alone = (!scene.is_tiled).then(|| &scene.tiles[0].road);
    let prefix = |tile: &Tile| if scene.is_tiled { tile.road.name.clone() } else { "track".into() };
    Xml::document(alone.and_then(|road| road.warning.as_deref()), |xml| {
        xml.parent("mujoco", &[("model", alone.map_or("tracks", |road| &road.name))], |xml| {
            xml.parent("custom", &[], |xml| {
                scene.tiles.iter().try_for_each(|tile| {
                    let name = prefix(tile) + if scene.is_tiled { "_shift" } else { "_origin" };
                    xml.leaf(
                        "numeric",
                        &[("name", &name), ("data", &numbers([tile.shift.x, tile.shift.y]))],
                    )
                })
            })?;
            xml.parent("default", &[], |xml| {
                xml.parent("default", &[("class", "track_wall")], |xml| {
                    xml.leaf("geom", &[("type", "box"), ("rgba", "0.8 0.15 0.1 1")])
                })
            })?;
            let is_hilly = scene.tiles.iter().any(|tile| tile.road.is_hilly);
            let hilly = scene.tiles.iter().filter(|_| is_hilly);
            let middles = hilly
                .map(|tile| heightfield(xml, &prefix(tile), tile))
                .collect::<io::Result<Vec<_>>>()?;
            xml.parent("worldbody", &[], |xml| {
                light(xml)?;
                if !is_hilly {
                    floor(xml, scene)?;
                }
                scene.tiles.iter().enumerate().try_for_each(|(index, tile)| {
                    let (name, middle) = (prefix(tile), middles.get(index).map(String::as_str));
                    if !scene.is_tiled {
                        return track(xml, &name, tile, middle);
                    }
                    let place = position(tile.place.to_point(), 0.0);
                    xml.parent("body", &[("name", &name), ("pos", &place)], |xml| {
                        track(xml, &name, tile, middle)
                    })
                })
            })
        })
    })
}

pub(super) fn light(xml: &mut Xml) -> io::Result<()> {
    xml.leaf("light", &[("directional", "true"), ("dir", "0 0 -1"), ("castshadow", "false")])
}

/// One plane under all the tracks.
fn floor(xml: &mut Xml, scene: &Scene) -> io::Result<()> {
    let grounds = scene.tiles.iter().map(|tile| tile.ground() + tile.place);
    let bounds = grounds.reduce(|all, next| all.union(next)).unwrap_or_default();
    let (middle, size) = (
        position(bounds.center(), 0.0),
        numbers([bounds.width() / 2.0, bounds.height() / 2.0, 1.0]),
    );
    xml.leaf(
        "geom",
        &[
            ("name", "track_floor"),
            ("type", "plane"),
            ROAD_COLOUR,
            ("pos", &middle),
            ("size", &size),
        ],
    )
}

/// Writes the asset, and returns the position of its geom.
fn heightfield(xml: &mut Xml, prefix: &str, tile: &Tile) -> io::Result<String> {
    let mut terrain = tile.terrain(heightfield_cell)?;
    tile.continue_road(&mut terrain)?;
    let heights = || terrain.heights.iter().copied();
    let lowest = heights().fold(f64::MAX, f64::min);
    let range = (heights().fold(f64::MIN, f64::max) - lowest).max(SHORTEST_BOX);
    // In XML, the first row is the one furthest along +y.
    let rows = in_parallel(terrain.heights.par_chunks(terrain.columns)).rev().map(|heights| {
        let mut row = String::new();
        for height in heights {
            let _ = write!(row, "{} ", ((height - lowest) / range * LEVELS).round() as u32);
        }
        row
    });
    let levels = Vec::from_par_iter(rows).concat();
    let half = (terrain.node(terrain.heights.len() - 1) - terrain.corner) / 2.0;
    let [rows, columns] =
        [terrain.heights.len() / terrain.columns, terrain.columns].map(|it| it.to_string());
    let (name, size) =
        (format!("{prefix}_floor"), numbers([half.x, half.y, range, tile.road.mean_width()]));
    xml.parent("asset", &[], |xml| {
        xml.leaf(
            "hfield",
            &[
                ("name", &name),
                ("nrow", &rows),
                ("ncol", &columns),
                ("size", &size),
                ("elevation", levels.trim_end()),
            ],
        )
    })?;
    Ok(position(terrain.corner + half, lowest))
}

/// Any heightfield with its `middle`, the start and the walls.
fn track(xml: &mut Xml, prefix: &str, tile: &Tile, middle: Option<&str>) -> io::Result<()> {
    if let Some(middle) = middle {
        let name = format!("{prefix}_floor");
        xml.leaf(
            "geom",
            &[("name", &name), ("type", "hfield"), ("hfield", &name), ROAD_COLOUR, ("pos", middle)],
        )?;
    }
    let start = tile.road.lap[0];
    let at = position(start.center - tile.shift, start.height);
    let facing = numbers(quaternion(start.tangent, start.gradient()));
    xml.leaf("site", &[("name", &format!("{prefix}_start")), ("pos", &at), ("quat", &facing)])?;
    for (name, side) in [("left", Side::Left), ("right", Side::Right)] {
        let name = format!("{prefix}_{name}_wall");
        xml.parent("body", &[("name", &name), ("childclass", "track_wall")], |xml| {
            wall(xml, tile, side)
        })?;
    }
    Ok(())
}

/// The indices of a closed `border` at which a wall has to bend, to pass within `tolerance` of all
/// the other points. They count on past its end, for one lap. A car that scrapes a wall is jolted at each.
///
/// From each joint, the headings that pass near enough to every point so far narrow to a cone
/// (Sklansky and Gonzalez, 1980).
fn joints(border: &[Point], tolerance: f64) -> Vec<usize> {
    let count = border.len() - 1;
    // Begin in the sharpest bend, since the lap itself often starts on a straight.
    let bend = |&index: &usize| {
        let before = border[(index + count - 1) % count];
        turn(border[index] - before, border[index + 1] - border[index]).abs()
    };
    let first = (0..count).max_by(|a, b| bend(a).total_cmp(&bend(b))).unwrap_or(0);
    let point = |index: usize| border[(first + index) % count];
    let (mut joints, mut from) = (vec![first], 0);
    while from < count {
        let start = point(from);
        let heading = direction(start, point(from + 1));
        let (mut rightmost, mut leftmost, mut reach) = (f64::NEG_INFINITY, f64::INFINITY, 0.0);
        while from < count {
            let chord = point(from + 1) - start;
            let angle = turn(heading, chord);
            if angle < rightmost || angle > leftmost || chord.hypot() < reach {
                break;
            }
            reach = chord.hypot();
            let slack = tolerance.atan2(reach);
            (rightmost, leftmost) = (rightmost.max(angle - slack), leftmost.min(angle + slack));
            from += 1;
        }
        joints.push(first + from);
    }
    joints
}

/// A row of boxes, with their inner faces on the border. On hills they reach as far under the ground as
/// over it, so that no gap opens.
fn wall(xml: &mut Xml, tile: &Tile, side: Side) -> io::Result<()> {
    let Tile { road, wall_height, .. } = tile;
    let thickness = WALL_THICKNESS * road.mean_width();
    let tolerance = TOLERANCE.min(TOLERANCE_SHARE * road.mean_width());
    let section = |index: usize| road.lap[index % road.sections().len()];
    let (point, height) =
        (|index| section(index).border(side), |index| section(index).border_height(side));
    let (sunk, joints) =
        (if road.is_hilly { *wall_height } else { 0.0 }, joints(&road.border(side), tolerance));
    let mut pieces = Vec::from_iter(joints.windows(2).rev().map(|ends| (ends[0], ends[1])));
    while let Some((from, to)) = pieces.pop() {
        let (run, rise) = (point(from).distance(point(to)), height(to) - height(from));
        let grade = rise / run.max(SHORTEST_BOX);
        let strays = |index| {
            (height(index) - height(from) - grade * point(from).distance(point(index))).abs()
                > TOP_TOLERANCE * wall_height
        };
        if (from + 1..to).any(strays) {
            pieces.extend([(from.midpoint(to), to), (from, from.midpoint(to))]);
            continue;
        }
        let along = direction(point(from), point(to));
        let middle =
            point(from).midpoint(point(to)) + thickness / 2.0 * side.outward(along) - tile.shift;
        let size = [run.hypot(rise), thickness, wall_height + sunk]
            .map(|side| side.max(SHORTEST_BOX) / 2.0);
        let at = position(middle, height(from) + (rise + wall_height - sunk) / 2.0);
        // A quaternion, because angles would depend on the unit that an including model chose.
        let turned = numbers(quaternion(along, grade * along));
        xml.leaf("geom", &[("pos", &at), ("quat", &turned), ("size", &numbers(size))])?;
    }
    Ok(())
}

fn position(point: Point, z: f64) -> String {
    numbers([point.x, point.y, z])
}

pub(super) fn numbers<const N: usize>(values: [f64; N]) -> String {
    values.map(|value| decimal(value, 6)).join(" ")
}
