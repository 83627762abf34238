//! ASAM OpenDRIVE 1.7: a ring of roads with one driving lane, as wide as the track.

use std::io;

use kurbo::{CubicBez, ParamCurveArclen, Point, Vec2};

use super::road::{ExportRoad, Section, decimal};
use super::xml::Xml;

/// CARLA's waypoints stop on a ring of fewer than three.
const ROADS: usize = 4;

pub(super) fn render(road: &ExportRoad) -> io::Result<Vec<u8>> {
    let edges = road.sections().len();
    if edges < ROADS || road.lap.windows(2).any(|pair| pair[0].center == pair[1].center) {
        return Err(io::Error::other(format!(
            "OpenDRIVE needs {ROADS} or more points, all distinct"
        )));
    }
    let origin = road.local_origin();
    Xml::document(road.warning.as_deref(), |xml| {
        xml.parent("OpenDRIVE", &[], |xml| {
            let header =
                [("revMajor", "1"), ("revMinor", "7"), ("name", &road.name), ("vendor", "hairpin")];
            xml.parent("header", &header, |xml| {
                if origin == Vec2::ZERO {
                    return Ok(());
                }
                xml.leaf(
                    "offset",
                    &[("x", &number(origin.x)), ("y", &number(origin.y)), ("z", "0"), ("hdg", "0")],
                )
            })?;
            (0..ROADS).try_for_each(|id| {
                write_road(
                    xml,
                    id,
                    &road.lap[id * edges / ROADS..=(id + 1) * edges / ROADS],
                    origin,
                )
            })
        })
    })
}

fn number(value: f64) -> String {
    decimal(value, 8)
}

/// The cubic from one section to the next, which leaves and arrives along their tangents. The
/// lane's edges thus pass through the border points, with no kink between.
struct Piece<'a> {
    from: &'a Section,
    to: &'a Section,
    /// In the frame of `from`, with u ahead and v to the left.
    curve: CubicBez,
    start: f64,
    length: f64,
}

impl<'a> Piece<'a> {
    fn new(from: &'a Section, to: &'a Section, start: f64) -> Self {
        let local = |vector: Vec2| Vec2::new(from.tangent.dot(vector), from.tangent.cross(vector));
        let end = local(to.center - from.center).to_point();
        let handle = from.center.distance(to.center) / 3.0;
        let curve = CubicBez::new(
            Point::ZERO,
            Point::new(handle, 0.0),
            end - handle * local(to.tangent),
            end,
        );
        // Rounded as in the file, so that the lengths there add up to each `s`.
        let length = (curve.arclen(1e-6 * handle) * 1e8).round() / 1e8;
        Self { from, to, curve, start, length }
    }

    /// The cubic from one height to the next, with their grades.
    fn elevation(&self) -> [f64; 4] {
        let (start, end, mean) =
            (self.from.grade, self.to.grade, (self.to.height - self.from.height) / self.length);
        let (square, cube) = (3.0 * mean - 2.0 * start - end, start + end - 2.0 * mean);
        [self.from.height, start, square / self.length, cube / self.length.powi(2)]
    }

    fn write(&self, xml: &mut Xml, origin: Vec2) -> io::Result<()> {
        let at = self.from.center - origin;
        let [s, x, y, heading, length] =
            [self.start, at.x, at.y, self.from.tangent.atan2(), self.length].map(number);
        let [p1, p2, p3] = [self.curve.p1, self.curve.p2, self.curve.p3].map(Point::to_vec2);
        let (b, c, d) = (3.0 * p1, 3.0 * p2 - 6.0 * p1, p3 + 3.0 * (p1 - p2));
        let [bu, cu, du, cv, dv] = [b.x, c.x, d.x, c.y, d.y].map(number);
        xml.parent(
            "geometry",
            &[("s", &s), ("x", &x), ("y", &y), ("hdg", &heading), ("length", &length)],
            |xml| {
                let u = [("aU", "0"), ("bU", &bu), ("cU", &cu), ("dU", &du)];
                let v = [("aV", "0"), ("bV", "0"), ("cV", &cv), ("dV", &dv)];
                xml.leaf("paramPoly3", &[&u[..], &v, &[("pRange", "normalized")]].concat())
            },
        )
    }
}

fn write_road(xml: &mut Xml, id: usize, sections: &[Section], origin: Vec2) -> io::Result<()> {
    let mut length = 0.0;
    let mut pieces = Vec::new();
    for pair in sections.windows(2) {
        let piece = Piece::new(&pair[0], &pair[1], length);
        length += piece.length;
        pieces.push(piece);
    }
    let label = |step: usize| ((id + step) % ROADS + 1).to_string();
    let attributes =
        [("id", &*label(0)), ("length", &number(length)), ("junction", "-1"), ("rule", "RHT")];
    xml.parent("road", &attributes, |xml| {
        xml.parent("link", &[], |xml| {
            for (name, step, contact) in
                [("predecessor", ROADS - 1, "end"), ("successor", 1, "start")]
            {
                xml.leaf(
                    name,
                    &[
                        ("elementType", "road"),
                        ("elementId", &label(step)),
                        ("contactPoint", contact),
                    ],
                )?;
            }
            Ok(())
        })?;
        xml.parent("planView", &[], |xml| {
            pieces.iter().try_for_each(|piece| piece.write(xml, origin))
        })?;
        xml.parent("elevationProfile", &[], |xml| {
            if sections.iter().all(|section| section.height == 0.0) {
                return polynomial(xml, "elevation", ("s", 0.0), [0.0; 4]);
            }
            pieces.iter().try_for_each(|piece| {
                polynomial(xml, "elevation", ("s", piece.start), piece.elevation())
            })
        })?;
        if sections.iter().any(|section| section.cross_slope != 0.0) {
            xml.parent("lateralProfile", &[], |xml| {
                profile(xml, "superelevation", "s", &pieces, |section| section.cross_slope.atan())
            })?;
        }
        xml.parent("lanes", &[], |xml| lanes(xml, &pieces))
    })
}

/// The centre lane is moved to the left border, and the one lane on its right spans the road.
/// Widths lie along the banked surface.
fn lanes(xml: &mut Xml, pieces: &[Piece]) -> io::Result<()> {
    let edge_line = |xml: &mut Xml| {
        xml.leaf("roadMark", &[("sOffset", "0"), ("type", "solid"), ("color", "white")])
    };
    profile(xml, "laneOffset", "s", pieces, |section| {
        section.left_width * section.cross_slope.hypot(1.0)
    })?;
    xml.parent("laneSection", &[("s", "0")], |xml| {
        xml.parent("center", &[], |xml| {
            xml.parent("lane", &[("id", "0"), ("type", "none")], edge_line)
        })?;
        xml.parent("right", &[], |xml| {
            xml.parent("lane", &[("id", "-1"), ("type", "driving")], |xml| {
                xml.parent("link", &[], |xml| {
                    xml.leaf("predecessor", &[("id", "-1")])?;
                    xml.leaf("successor", &[("id", "-1")])
                })?;
                profile(xml, "width", "sOffset", pieces, |section| {
                    section.width() * section.cross_slope.hypot(1.0)
                })?;
                edge_line(xml)
            })
        })
    })
}

/// A width or an angle that is linear along each piece. A record serves for as long as it stays right.
fn profile(
    xml: &mut Xml,
    name: &str,
    start: &str,
    pieces: &[Piece],
    value: fn(&Section) -> f64,
) -> io::Result<()> {
    const TOLERANCE: f64 = 3e-4;
    let mut record = None;
    for piece in pieces {
        let (from, to) = (value(piece.from), value(piece.to));
        let end = piece.start + piece.length;
        if record
            .is_some_and(|(s, a, b): (f64, f64, f64)| (a + b * (end - s) - to).abs() <= TOLERANCE)
        {
            continue;
        }
        let slope = if (to - from).abs() <= TOLERANCE { 0.0 } else { (to - from) / piece.length };
        polynomial(xml, name, (start, piece.start), [from, slope, 0.0, 0.0])?;
        record = Some((piece.start, from, slope));
    }
    Ok(())
}

fn polynomial(xml: &mut Xml, name: &str, start: (&str, f64), terms: [f64; 4]) -> io::Result<()> {
    // On a long piece, a small coefficient of a high power still counts.
    let [a, b, c, d] =
        [(0, 8), (1, 8), (2, 11), (3, 14)].map(|(power, places)| decimal(terms[power], places));
    xml.leaf(name, &[(start.0, &number(start.1)), ("a", &a), ("b", &b), ("c", &c), ("d", &d)])
}
