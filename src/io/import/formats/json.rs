//! Other tools' JSON: GeoJSON, and the tracks of the controller MPCC.

use std::collections::BTreeMap;

use geojson::{GeoJson, Geometry, GeometryValue, Position};
use kurbo::Point;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::io::fault::Fault;
use crate::io::import::{Outline, Sample, projection};

/// What a JSON file is, by its keys.
#[derive(Clone, Copy)]
pub enum JsonKind {
    Hairpin,
    GeoJson,
    Mpcc,
}

pub fn kind(text: &str) -> Result<JsonKind, Fault> {
    let foreign = |what: String| {
        Fault::new(format!("this is not hairpin's JSON, nor GeoJSON, nor an MPCC track: {what}"))
    };
    let object: BTreeMap<String, IgnoredAny> =
        serde_json::from_str(text).map_err(|error| foreign(error.to_string()))?;
    let has = |key: &str| object.keys().any(|known| known.eq_ignore_ascii_case(key));
    if has("format_version") {
        Ok(JsonKind::Hairpin)
    } else if has("type")
        && ["features", "geometry", "geometries", "coordinates"].into_iter().any(has)
    {
        Ok(JsonKind::GeoJson)
    } else if has("X") && has("Y") {
        Ok(JsonKind::Mpcc)
    } else {
        Err(foreign(format!("its keys are [{}]", super::listed(object.keys()))))
    }
}

pub fn read_geojson(text: &str) -> Result<Vec<Outline>, Fault> {
    let document =
        text.parse().map_err(|error| Fault::new(format!("this GeoJSON is malformed: {error}")))?;
    let mut geometries: Vec<Geometry> = match document {
        GeoJson::Geometry(geometry) => vec![geometry],
        GeoJson::Feature(feature) => Vec::from_iter(feature.geometry),
        GeoJson::FeatureCollection(all) => {
            all.into_iter().filter_map(|feature| feature.geometry).collect()
        }
    };
    geometries.reverse();
    let mut lines = Vec::new();
    while let Some(geometry) = geometries.pop() {
        let polygons = match geometry.value {
            GeometryValue::LineString { coordinates } => vec![vec![coordinates]],
            GeometryValue::MultiLineString { coordinates } => {
                coordinates.into_iter().map(|line| vec![line]).collect()
            }
            GeometryValue::Polygon { coordinates } => vec![coordinates],
            GeometryValue::MultiPolygon { coordinates } => coordinates,
            GeometryValue::GeometryCollection { geometries: parts } => {
                geometries.extend(parts.into_iter().rev());
                continue;
            }
            GeometryValue::Point { .. } | GeometryValue::MultiPoint { .. } => continue,
        };
        for rings in polygons {
            if rings.len() > 1 {
                return Err(Fault::new(
                    "it holds a polygon with holes, where hairpin needs a centerline",
                ));
            }
            lines.push(rings.iter().flatten().map(sample).collect::<Result<_, _>>()?);
        }
    }
    projection::outlines(lines)
}

fn sample(position: &Position) -> Result<Sample, Fault> {
    match *position.as_slice() {
        [longitude, latitude, ref altitude @ ..] => {
            let heights = [altitude.first().copied().unwrap_or(f64::NAN); 3];
            Ok(Sample { heights, ..Sample::at(Point::new(longitude, latitude)) })
        }
        _ => Err(Fault::new("this GeoJSON is malformed: a position has under two numbers")),
    }
}

/// `X` and `Y` are the centerline, and the keys that end in `_i` and `_o` are its borders.
pub fn read_mpcc(text: &str) -> Result<Outline, Fault> {
    let object: BTreeMap<String, Value> =
        serde_json::from_str(text).map_err(|error| Fault::new(error.to_string()))?;
    let find = |key: &str| {
        object.iter().find(|(known, _)| known.eq_ignore_ascii_case(key)).map(|(_, list)| list)
    };
    let count = find("X").and_then(Value::as_array).map_or(0, Vec::len);
    let numbers = |key: &str| {
        let list = find(key).and_then(Value::as_array).filter(|list| list.len() == count);
        let numbers =
            list.and_then(|list| list.iter().map(Value::as_f64).collect::<Option<Vec<_>>>());
        numbers.ok_or_else(|| {
            Fault::new(format!("`{key}` must be a list of numbers, one for each point"))
        })
    };
    let line = |[x, y]: [&str; 2]| -> Result<Vec<Point>, Fault> {
        Ok(numbers(x)?.into_iter().zip(numbers(y)?).map(Point::from).collect())
    };
    const BORDERS: [[&str; 2]; 2] = [["X_i", "Y_i"], ["X_o", "Y_o"]];
    let centers = line(["X", "Y"])?.into_iter();
    let samples = if BORDERS.as_flattened().iter().any(|key| find(key).is_some()) {
        let borders = line(BORDERS[0])?.into_iter().zip(line(BORDERS[1])?);
        borders
            .zip(centers)
            .map(|(pair, center)| Sample::between(pair.into(), Some(center)))
            .collect()
    } else {
        centers.map(Sample::at).collect()
    };
    Outline::new(samples, Vec::new())
}
