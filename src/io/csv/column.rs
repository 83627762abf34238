//! What a column holds, by its name.

use super::number::{self, Notation};
use super::{Fault, Record};
use crate::io::geometry::Side;
use crate::io::import::MAX_COORDINATE;

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    X,
    Y,
    Z,
    Longitude,
    Latitude,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Of the centerline, or of a border. Inner counts as left, until the points show which is.
    Coordinate(Option<Side>, Axis),
    SideWidth(Side),
    Width,
    HalfWidth,
    /// Looks like a width, but of an unknown kind or unit.
    OtherWidth,
    /// The centerline's z, by another name.
    Height,
    /// Its `unit` is in radians.
    Bank,
    /// The angle by which TUM's 3D tracks roll. In other tables the same name can be a heading.
    Roll,
    /// Along the lap.
    Distance,
    ConeTag,
    /// Makes it a table of cones only if it holds their tags.
    Category,
}

#[derive(Clone)]
pub struct Column {
    pub role: Role,
    pub index: usize,
    pub name: String,
    /// The column's unit in metres, if its name gives one.
    pub unit: Option<f64>,
}

impl Column {
    /// Case, punctuation and the order of words do not matter: `w_tr_left_m` is `Left width (m)`.
    pub fn named(index: usize, name: &str) -> Option<Self> {
        let mut spaced = String::new();
        let mut after_lowercase = false;
        for letter in name.chars() {
            if letter.is_uppercase() && after_lowercase {
                spaced.push(' ');
            }
            after_lowercase = letter.is_lowercase();
            spaced.extend(letter.to_lowercase());
        }
        let mut unit = None;
        let mut words = Vec::new();
        for word in spaced.split(|c: char| !c.is_alphanumeric()) {
            match word {
                "mm" => unit = Some(0.001),
                "cm" => unit = Some(0.01),
                "km" => unit = Some(1000.0),
                "ft" | "feet" => unit = Some(0.3048),
                "m" | "meter" | "meters" | "metre" | "metres" => unit = unit.or(Some(1.0)),
                "" | "tr" | "track" | "road" | "center" | "centre" | "centerline"
                | "centreline" | "ref" | "pos" | "position" | "coord" | "coordinate" | "utm" => {}
                "w" => words.push("width"),
                word => words.push(word),
            }
        }
        words.sort_unstable();
        let role = match words[..] {
            ["height" | "elevation" | "elev" | "ele" | "altitude" | "alt"]
            | ["altitude" | "alt" | "elevation", "gps" | "gnss"] => Role::Height,
            ["phi", "rad"] => Role::Roll,
            ["bank" | "banking"] | ["angle", "bank" | "banking"] => Role::Bank,
            ["bank" | "banking", angle @ ("rad" | "radians" | "deg" | "degrees")]
            | ["angle", "bank" | "banking", angle @ ("rad" | "radians" | "deg" | "degrees")] => {
                unit = Some(if angle.starts_with("rad") { 1.0 } else { 1f64.to_radians() });
                Role::Bank
            }
            ["left" | "wl" | "leftwidth" | "widthleft" | "dleft"]
            | ["left" | "l", "width"]
            | ["d" | "dist" | "distance", "left"]
            | ["half", "left", "width"] => Role::SideWidth(Side::Left),
            ["right" | "wr" | "rightwidth" | "widthright" | "dright"]
            | ["right" | "r", "width"]
            | ["d" | "dist" | "distance", "right"]
            | ["half", "right", "width"] => Role::SideWidth(Side::Right),
            ["width" | "trackwidth"] | ["total" | "full", "width"] => Role::Width,
            ["halfwidth"] | ["half", "width"] => Role::HalfWidth,
            _ if words.contains(&"width") => Role::OtherWidth,
            ["s" | "dist" | "distance" | "lapdist" | "lapdistance" | "arclength"]
            | ["dist" | "distance", "lap"]
            | ["arc", "length"] => Role::Distance,
            ["tag" | "conetype"] | ["cone", "type"] => Role::ConeTag,
            ["color" | "colour" | "class" | "type"] | ["color" | "colour", "cone"] => {
                Role::Category
            }
            _ => coordinate(&words)?,
        };
        Some(Self { role, index, name: name.trim_start_matches(['#', ' ']).to_owned(), unit })
    }

    pub fn cell<'a>(&self, row: &'a Record) -> &'a str {
        row.cells.get(self.index).map_or("", String::as_str)
    }

    /// The number in `row`, in metres if the column names its unit.
    pub fn read(&self, row: &Record, notation: &mut Notation) -> Result<f64, Fault> {
        let cell = self.cell(row);
        let value = notation.read(cell, &self.name, row.line)? * self.unit.unwrap_or(1.0);
        if value.abs() > MAX_COORDINATE {
            return Err(
                self.refuse(row, &format!("from -{MAX_COORDINATE:e} to {MAX_COORDINATE:e} m"))
            );
        }
        Ok(value)
    }

    /// As [`Column::read`], for a column that the road can do without.
    pub fn read_if_number(&self, row: &Record) -> Option<f64> {
        let value = number::parse(self.cell(row))?.value * self.unit.unwrap_or(1.0);
        value.is_finite().then_some(value)
    }

    pub fn refuse(&self, row: &Record, wanted: &str) -> Fault {
        Fault::at(row.line, format!("{} is {:.40}; it must be {wanted}", self.name, self.cell(row)))
    }
}

/// The role of a name that has an axis, perhaps a border, and no other word that means something.
fn coordinate(words: &[&str]) -> Option<Role> {
    let (mut axis, mut border, mut geographic, mut of_border) = (None, None, false, false);
    for &word in words {
        let repeated = match word {
            "x" | "east" | "easting" => axis.replace(Axis::X).is_some(),
            "y" | "north" | "northing" => axis.replace(Axis::Y).is_some(),
            "z" => axis.replace(Axis::Z).is_some(),
            "lon" | "lng" | "long" | "longitude" => axis.replace(Axis::Longitude).is_some(),
            "lat" | "latitude" => axis.replace(Axis::Latitude).is_some(),
            "left" | "l" | "inner" | "i" => border.replace(Side::Left).is_some(),
            "right" | "r" | "outer" | "o" => border.replace(Side::Right).is_some(),
            "bound" | "boundary" | "border" | "edge" => std::mem::replace(&mut of_border, true),
            "gps" | "gnss" | "deg" | "degrees" | "wgs84" => {
                geographic = true;
                false
            }
            _ => return None,
        };
        if repeated {
            return None;
        }
    }
    let fits = (!geographic || matches!(axis?, Axis::Longitude | Axis::Latitude))
        && (!of_border || border.is_some());
    fits.then_some(Role::Coordinate(border, axis?))
}
