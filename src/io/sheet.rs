//! Pictures of tracks, side by side.

use std::fmt::Write;
use std::path::Path;

use rayon::prelude::*;
use tiny_skia::{FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::{atomic, contours, gate_picture};
use crate::backend::in_parallel;
use crate::error::{Error, Result};
use crate::palette::{
    ASPHALT, Colour, GRASS, PAPER, PINK, RED, WHITE, YELLOW, of_height, of_slowness,
};
use crate::query::{GridConfig, Grids, LineConfig, Output, RacingLine};
use crate::{Device, DeviceTracks, Track};

/// The most tracks on one sheet.
pub const MAX_SHEET_TRACKS: usize = 1024;

const SHADES: usize = 13;
/// The track takes this share of its cell, and its ground this one.
const TRACK_SHARE: f32 = 0.85;
const GROUND_SHARE: f32 = 0.97;
/// The pixels between the nodes of a terrain.
const TERRAIN_PIXELS: f32 = 6.0;
const MAX_SIDE: f32 = 1680.0;
const CELLS: std::ops::RangeInclusive<f32> = 120.0..=840.0;

type Polyline = Vec<[f32; 2]>;

/// Polylines in pixels: filled by the even-odd rule if `width` is `None`, else stroked.
pub(super) struct Mark {
    pub lines: Vec<Polyline>,
    pub colour: Colour,
    pub width: Option<f32>,
}

/// A drawing of tracks in a grid, each fitted to its cell. Invalid ones have a red ground,
/// and hilly ones a map of their terrain: green where it is low, and brown where it is high. A gate course
/// is seen from above and to one side, over its shadow.
pub struct Sheet {
    size: [u32; 2],
    /// For each track, what it is and how it looks.
    cells: Vec<(String, Vec<Mark>)>,
}

impl Sheet {
    /// Lays out from 1 to [`MAX_SHEET_TRACKS`] tracks.
    ///
    /// # Errors
    ///
    /// There are fewer or more.
    pub fn new<'a>(tracks: impl IntoIterator<Item = Track<'a>>) -> Result<Self> {
        Self::with_lines(tracks, |_| None)
    }

    /// Likewise, with the racing line of each track that has a `config`. It is red where it is
    /// slowest, and green where it is fastest.
    ///
    /// # Errors
    ///
    /// As for [`Sheet::new`] and [`Track::racing_line`].
    pub fn with_lines<'a>(
        tracks: impl IntoIterator<Item = Track<'a>>,
        config: impl Fn(Track) -> Option<LineConfig> + Sync,
    ) -> Result<Self> {
        let tracks: Vec<_> = tracks.into_iter().collect();
        Self::check_count(tracks.len())?;
        // A full last row looks best, if some width up to a wide strip gives one.
        let square = (tracks.len() as f32).sqrt().ceil() as usize;
        let widest = if tracks.len() <= 6 { tracks.len() } else { square };
        let columns =
            (widest..=square * 2).find(|columns| tracks.len() % columns == 0).unwrap_or(widest);
        let side = (MAX_SIDE / columns as f32).clamp(*CELLS.start(), *CELLS.end()).floor();
        let cell = |(index, track): (usize, &Track)| {
            let corner = [index % columns, index / columns].map(|place| place as f32 * side);
            let line = config(*track)
                .filter(|_| track.count() > 0)
                .map(|config| track.racing_line(config))
                .transpose()?;
            let time = line.as_ref().map_or(String::new(), |line| {
                format!(
                    ", {:.2} s a lap{}",
                    line.lap_time,
                    if line.fits { "" } else { ", too narrow for the margin" }
                )
            });
            let range = track.height().map_or(0.0, |heights| span(heights)[1] - span(heights)[0]);
            let hills = if range > 0.0 { format!(", {range:.2} of height") } else { String::new() };
            Ok((
                format!("seed {}: {}{hills}{time}", track.seed(), track.defects()),
                paint(*track, line, corner, side)?,
            ))
        };
        let size =
            [columns, tracks.len().div_ceil(columns)].map(|cells| cells as u32 * side as u32);
        Ok(Self { size, cells: in_parallel(&tracks).enumerate().map(cell).collect::<Result<_>>()? })
    }

    /// Checks a number of tracks before they are made.
    ///
    /// # Errors
    ///
    /// A sheet cannot show so many, or so few.
    pub fn check_count(count: usize) -> Result<()> {
        if (1..=MAX_SHEET_TRACKS).contains(&count) {
            return Ok(());
        }
        Err(Error::Input(format!("a picture shows 1 to {MAX_SHEET_TRACKS} tracks, not {count}")))
    }

    /// The sheet as SVG. Hovering over a track shows its seed and defects.
    pub fn to_svg(&self) -> String {
        let hex = |[red, green, blue]: Colour| format!("#{red:02x}{green:02x}{blue:02x}");
        let ([width, height], paper) = (self.size, hex(PAPER));
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" fill-rule=\"evenodd\" stroke-linejoin=\"round\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"{paper}\"/>\n"
        );
        for (title, marks) in &self.cells {
            let _ = writeln!(svg, "<g><title>{title}</title>");
            for mark in marks.iter().filter(|mark| !mark.lines.is_empty()) {
                svg.push_str("<path d=\"");
                for line in &mark.lines {
                    svg.push('M');
                    for [x, y] in line {
                        let _ = write!(svg, "{x:.2} {y:.2} ");
                    }
                }
                let _ = match (mark.width, hex(mark.colour)) {
                    (None, colour) => writeln!(svg, "\" fill=\"{colour}\"/>"),
                    (Some(width), colour) => {
                        writeln!(
                            svg,
                            "\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width:.2}\"/>"
                        )
                    }
                };
            }
            svg.push_str("</g>\n");
        }
        svg + "</svg>\n"
    }

    /// The sheet as a PNG file's bytes.
    ///
    /// # Errors
    ///
    /// There is no memory for the picture.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let failed =
            |reason: String| Error::Input(format!("the picture could not be drawn: {reason}"));
        let mut pixmap = Pixmap::new(self.size[0], self.size[1])
            .ok_or_else(|| failed("it is too large".into()))?;
        pixmap.fill(tiny_skia::Color::from_rgba8(PAPER[0], PAPER[1], PAPER[2], 255));
        for mark in self.cells.iter().flat_map(|(_, marks)| marks) {
            let mut path = PathBuilder::new();
            for line in &mark.lines {
                line.iter().take(1).for_each(|&[x, y]| path.move_to(x, y));
                line.iter().skip(1).for_each(|&[x, y]| path.line_to(x, y));
            }
            let Some(path) = path.finish() else { continue };
            let mut paint = Paint::default();
            paint.set_color_rgba8(mark.colour[0], mark.colour[1], mark.colour[2], 255);
            match mark.width {
                None => {
                    pixmap.fill_path(&path, &paint, FillRule::EvenOdd, Transform::identity(), None)
                }
                Some(width) => {
                    let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
                    pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
                }
            }
        }
        pixmap.encode_png().map_err(|error| failed(error.to_string()))
    }

    /// Writes [`Sheet::to_svg`] to a file.
    ///
    /// # Errors
    ///
    /// The file cannot be written.
    pub fn save_svg(&self, path: &Path) -> Result<()> {
        atomic::write(path, self.to_svg().as_bytes())
    }

    /// Writes [`Sheet::to_png`] to a file.
    ///
    /// # Errors
    ///
    /// As for [`Sheet::to_png`], or the file cannot be written.
    pub fn save_png(&self, path: &Path) -> Result<()> {
        atomic::write(path, &self.to_png()?)
    }
}

/// One track's marks, in the square cell at `corner`.
fn paint(track: Track, line: Option<RacingLine>, corner: [f32; 2], side: f32) -> Result<Vec<Mark>> {
    let fill = |lines, colour| Mark { lines, colour, width: None };
    let stroke = |lines, colour, width| Mark { lines, colour, width: Some(width) };
    let (near, far) = (0.5 * (1.0 - GROUND_SHARE) * side, 0.5 * (1.0 + GROUND_SHARE) * side);
    let ground = [[near, near], [far, near], [far, far], [near, far]]
        .map(|[x, y]| [corner[0] + x, corner[1] + y]);
    let mut marks = vec![fill(vec![ground.to_vec()], if track.is_valid() { GRASS } else { PINK })];
    if let Some(gates) = track.gates() {
        marks.extend(gate_picture::paint(gates, corner.map(|at| at + 0.5 * side), 0.92 * side));
    }
    if track.count() == 0 {
        return Ok(marks);
    }

    let borders = || track.left().iter().chain(track.right());
    let [low, high] = [f32::min, f32::max]
        .map(|end| [0, 1].map(|axis| borders().map(|p| p[axis]).reduce(end).unwrap_or(0.0)));
    let zoom = TRACK_SHARE * side / (high[0] - low[0]).max(high[1] - low[1]);
    // Pictures count y downwards.
    let pixel = |[x, y]: [f32; 2]| {
        let [east, north] = [x - low[0].midpoint(high[0]), y - low[1].midpoint(high[1])];
        [corner[0] + 0.5 * side + zoom * east, corner[1] + 0.5 * side - zoom * north]
    };
    let closed = |points: &[[f32; 2]]| -> Polyline {
        points.iter().chain(&points[..1]).copied().map(pixel).collect()
    };
    let (center, left, right) =
        (closed(track.center()), closed(track.left()), closed(track.right()));
    let width = zoom * track.half_width();

    if track.is_valid() && track.height().is_some() {
        marks.extend(by_height(track, GROUND_SHARE * side, zoom, pixel)?);
    }
    // Kerbs need a road some pixels wide.
    if width >= 4.0 {
        let mut kerbs = [Vec::new(), Vec::new()];
        for (index, (bend, along)) in track.curvature().iter().zip(track.arc_length()).enumerate() {
            if bend.abs() * track.half_width() > 0.3 {
                let outside = if *bend > 0.0 { &right } else { &left };
                let stripe = if track.length() / track.count() as f32 > 0.45 * track.half_width() {
                    index
                } else {
                    (along / (0.5 * track.half_width())) as usize
                };
                kerbs[stripe % 2].push(outside[index..index + 2].to_vec());
            }
        }
        marks.extend(
            kerbs
                .into_iter()
                .zip([RED, WHITE])
                .map(|(lines, colour)| stroke(lines, colour, 0.55 * width)),
        );
    }
    marks.push(fill(vec![left.clone(), right.clone()], ASPHALT));
    marks.push(stroke(vec![left, right], ASPHALT, 0.8));

    if let Some(line) = line {
        marks.extend(by_speed(&closed(&line.points), &line.speed, (0.35 * width).max(1.2)));
    }

    // The start line, and an arrow that shows the way round.
    let [east, north] = track.tangents().next().unwrap_or_default();
    let size = width.max(0.012 * side);
    let at = |ahead: f32, aside: f32| {
        [
            center[0][0] + size * (ahead * east - aside * north),
            center[0][1] - size * (ahead * north + aside * east),
        ]
    };
    let colour = if width >= 4.0 { YELLOW } else { RED };
    marks.push(stroke(vec![vec![at(0.0, 1.0), at(0.0, -1.0)]], colour, 0.22 * size));
    marks.push(fill(vec![vec![at(0.25, 0.42), at(0.85, 0.0), at(0.25, -0.42)]], colour));
    Ok(marks)
}

/// The least and the greatest.
fn span(values: &[f32]) -> [f32; 2] {
    [f32::min, f32::max].map(|end| values.iter().copied().reduce(end).unwrap_or(0.0))
}

/// The terrain in a square of so many `pixels` round the track, in a mark for each shade.
fn by_height(
    track: Track,
    pixels: f32,
    zoom: f32,
    pixel: impl Fn([f32; 2]) -> [f32; 2],
) -> Result<Vec<Mark>> {
    let side = (pixels / TERRAIN_PIXELS) as usize;
    let cell = pixels / zoom / (side - 1) as f32;
    let config = GridConfig { cell_size: Some(cell), ..GridConfig::square(side) };
    let grids = Grids::new(&DeviceTracks::from_host(&track.alone()?, &Device::cpu())?, config)?;
    let (heights, corner) =
        (grids.answers().read(Output::Heightfield)?, grids.answers().read::<f32>(Output::Corner)?);
    let [lowest, highest] = span(&heights);
    let mark = |shade: usize| {
        let level = if shade == 0 {
            f32::MIN
        } else {
            lowest + (highest - lowest) * shade as f32 / SHADES as f32
        };
        let mut lines = contours::above(&heights, side, level);
        for point in lines.iter_mut().flatten() {
            *point = pixel([0, 1].map(|axis| corner[axis] + cell * point[axis]));
        }
        Mark { lines, colour: of_height(shade as f32 / (SHADES - 1) as f32), width: None }
    };
    Ok((0..SHADES).filter(|_| highest > lowest).map(mark).collect())
}

/// The edges of a closed line, in a mark for each shade of their `speeds`.
fn by_speed(points: &Polyline, speeds: &[f32], width: f32) -> Vec<Mark> {
    let [slowest, fastest] = span(speeds);
    let shade = |speed: f32| {
        ((fastest - speed) / (fastest - slowest) * (SHADES - 1) as f32).round() as usize
    };
    let mark = |shade| Mark {
        lines: Vec::new(),
        colour: of_slowness(shade as f32 / (SHADES - 1) as f32),
        width: Some(width),
    };
    let (mut marks, mut first) = (Vec::from_iter((0..SHADES).map(mark)), 0);
    for alike in speeds.chunk_by(|&a, &b| shade(a) == shade(b)) {
        marks[shade(alike[0])].lines.push(points[first..=first + alike.len()].to_vec());
        first += alike.len();
    }
    marks
}
