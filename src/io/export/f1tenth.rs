//! The occupancy map of F1TENTH's simulators, in the conventions of ROS's map server.

use std::io;

use kurbo::Point;
use serde_saphyr::DoubleQuoted;
use tiny_skia::{FillRule, LineJoin, Mask, PathBuilder, Stroke, Transform};

use super::road::{ExportRoad, Section};
use super::tumftm;
use crate::io::geometry::Side;

/// Metres a pixel, where the road's size allows it.
const USUAL_RESOLUTION: f64 = 0.05;
/// A road that would need more pixels than this along a side gets a coarser map.
const USUAL_SIDE: f64 = 4_000.0;
/// Python's Pillow, which the simulators load maps with, warns of images not much larger.
const MAX_SIDE: f64 = 8_000.0;
/// The fewest pixels across the road that leave room between its walls.
const MIN_ROAD_PIXELS: f64 = 6.0;
const MARGIN_PIXELS: f64 = 20.0;
/// Over √2, so that no ray slips diagonally between a wall's pixels.
const WALL_PIXELS: f32 = 1.75;

/// What follows the track's name in each file's. F1TENTH Gym opens the first YAML, and its JAX
/// version the second.
pub(super) const ENDINGS: [&str; 5] =
    ["_map.png", "_map.yaml", ".yaml", "_centerline.csv", "_raceline.csv"];

/// The files of [`ENDINGS`], for a track whose files begin with `name`.
pub(super) fn render(
    road: &ExportRoad,
    name: &str,
    resolution: Option<f64>,
    raceline: Vec<u8>,
) -> io::Result<Vec<Vec<u8>>> {
    let grid = Grid::around(road, resolution)?;
    let image = DoubleQuoted(format!("{name}{}", ENDINGS[0]));
    let image = serde_saphyr::to_string(&image).map_err(io::Error::other)?;
    let image = image.trim_end();
    let Grid { resolution, corner: Point { x, y }, .. } = grid;
    let yaml = format!(
        "image: {image}\nresolution: {resolution:.6}\norigin: [{x:.6}, {y:.6}, 0.0]\n\
         negate: 0\noccupied_thresh: 0.45\nfree_thresh: 0.196\n"
    );
    Ok(vec![grid.draw(road)?, yaml.clone().into(), yaml.into(), tumftm::render(road)?, raceline])
}

struct Grid {
    resolution: f64,
    /// The bottom-left corner of the bottom-left pixel.
    corner: Point,
    columns: u32,
    rows: u32,
}

impl Grid {
    fn around(road: &ExportRoad, resolution: Option<f64>) -> io::Result<Self> {
        let bounds = road.bounds();
        let extent = bounds.size().max_side();
        let narrowest = road.lap.iter().map(Section::width).fold(f64::INFINITY, f64::min);
        let resolution = resolution.unwrap_or_else(|| {
            let fitting = USUAL_RESOLUTION.min(narrowest / 20.0).max(extent / USUAL_SIDE);
            fitting.min(narrowest / (MIN_ROAD_PIXELS + 1.0))
        });
        // The image must be drawn at the value that the YAML's six decimals hold.
        let resolution = (resolution * 1e6).round() / 1e6;
        let pixels = |metres: f64| (metres / resolution + 2.0 * MARGIN_PIXELS).ceil();
        if !(pixels(extent) <= MAX_SIDE && narrowest / resolution >= MIN_ROAD_PIXELS) {
            return Err(io::Error::other(format!(
                "at a resolution of {resolution} m the map is {:.0} pixels across and the road {:.1}; \
                 a map has at most {MAX_SIDE}, and its road at least {MIN_ROAD_PIXELS}",
                pixels(extent),
                narrowest / resolution,
            )));
        }
        let margin = MARGIN_PIXELS * resolution;
        Ok(Self {
            resolution,
            corner: Point::new(bounds.x0 - margin, bounds.y0 - margin),
            columns: pixels(bounds.width()) as u32,
            rows: pixels(bounds.height()) as u32,
        })
    }

    fn draw(&self, road: &ExportRoad) -> io::Result<Vec<u8>> {
        let mut borders = PathBuilder::new();
        for side in Side::BOTH {
            for (index, section) in road.sections().iter().enumerate() {
                let pixel = (section.border(side) - self.corner) / self.resolution;
                let (x, y) = (pixel.x as f32, (f64::from(self.rows) - pixel.y) as f32);
                if index == 0 { borders.move_to(x, y) } else { borders.line_to(x, y) }
            }
            borders.close();
        }
        let pen = Stroke { width: WALL_PIXELS, line_join: LineJoin::Round, ..Stroke::default() };
        let walls = borders.finish().and_then(|path| path.stroke(&pen, 1.0));
        let (walls, mut image) = walls
            .zip(Mask::new(self.columns, self.rows))
            .ok_or_else(|| io::Error::other("the road has no borders to draw"))?;
        image.fill_path(&walls, FillRule::Winding, false, Transform::identity());
        image.invert();

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.columns, self.rows);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Up);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(image.data())?;
        writer.finish()?;
        Ok(bytes)
    }
}
