//! Writing tracks in any format.

use std::path::{Path, PathBuf};

use super::export::Exporter;
use super::json::JsonWriter;
use super::{Format, NpzWriter, Precision, Sheet};
use crate::query::{LineConfig, LineOptions};
use crate::{Config, Error, Result, Tally, Track, Tracks};

/// How to write tracks. An option that the format has no use for is an error.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaveOptions {
    /// Unset, the path's extension picks it.
    pub format: Option<Format>,
    /// For simulators: scale each track so that its road is this many metres wide on average.
    pub width: Option<f64>,
    /// For simulators: write invalid tracks too, marked as such.
    pub keep_invalid: bool,
    /// For `npz`: the type of the per-point arrays.
    pub precision: Precision,
    /// For `f1tenth`: metres a pixel. Unset, it is 0.05 where the track's size allows. For `gltf`, `mjcf`
    /// and `usd`: metres between the nodes of any terrain.
    pub resolution: Option<f64>,
    /// For `cones` and `pacsim`: the most metres between two cones. Unset, it is 4.
    pub cone_spacing: Option<f64>,
    /// For `gltf`, `mjcf` and `usd`: in metres. Unset, it is a tenth of the road's width.
    pub wall_height: Option<f64>,
    /// For `gltf`, `mjcf` and `usd`: write one scene with all the tracks side by side.
    pub tile: bool,
    /// For `raceline` and `f1tenth`, in metres. `svg` and `png` draw the line if any of it is set.
    pub line: LineOptions,
}

impl SaveOptions {
    /// The format to write to `path`, once the options are checked against it.
    ///
    /// # Errors
    ///
    /// Neither they nor the path name a format, or an option does not suit it.
    pub fn format_for(&self, path: &Path) -> Result<Format> {
        let format = self.format.or(Format::of_path(path)).ok_or_else(|| {
            let names = Vec::from_iter(Format::all().map(Format::name)).join(", ");
            Error::Input(format!(
                "{}: the extension must be .npz, .json, .svg, .png, .csv, .xodr, .glb, .xml, .usda, .toml or .yaml, or else \
                 name a `format`: {names}",
                path.display()
            ))
        })?;
        let lengths = [
            ("width", self.width, format.is_for_simulators()),
            ("resolution", self.resolution, format == Format::F1tenth || format.is_scene()),
            ("cone_spacing", self.cone_spacing, matches!(format, Format::Cones | Format::Pacsim)),
            ("wall_height", self.wall_height, format.is_scene()),
        ];
        let idle = |key| Err(Error::setting(key, format!("does not apply to the {format} format")));
        for (key, value, applies) in lengths {
            match value {
                Some(_) if !applies => return idle(key),
                Some(value) => check_metres(key, value)?,
                None => {}
            }
        }
        if self.precision == Precision::F16 && format != Format::Npz {
            return idle("f16");
        }
        if self.tile && !format.is_scene() {
            return idle("tile");
        }
        if self.line.is_any()
            && !matches!(format, Format::Raceline | Format::F1tenth | Format::Svg | Format::Png)
        {
            let problem = format!(
                "and the car's limits do not apply to the {format} format: `raceline` has the line"
            );
            return Err(Error::setting("line", problem));
        }
        self.line.over(LineConfig::for_half_width(1.0)).check().map(|()| format)
    }

    /// Refuses the options that only roads have a use for.
    fn check_for_gates(&self) -> Result<()> {
        let given = [
            ("width", self.width.is_some()),
            ("resolution", self.resolution.is_some()),
            ("wall_height", self.wall_height.is_some()),
            ("line", self.line.is_any()),
        ];
        refuse_for_gates(given)
    }
}

/// Refuses the first of these options that is given.
pub(super) fn refuse_for_gates<const N: usize>(options: [(&str, bool); N]) -> Result<()> {
    let given = options.into_iter().find(|(_, is_given)| *is_given);
    given.map_or(Ok(()), |(key, _)| Err(Error::setting(key, "does not apply to gate courses")))
}

pub(super) fn check_metres(key: &str, value: f64) -> Result<()> {
    if (1e-3..=1e4).contains(&value) {
        return Ok(());
    }
    Err(Error::setting(key, format!("must be from 0.001 to 10000 metres, not {value}")))
}

/// What was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// The number of tracks written.
    pub written: usize,
    /// The places in the batch of the invalid tracks that were left out.
    pub skipped: Vec<usize>,
    /// Tracks of an earlier export that are still in the folder, beside the new ones.
    pub older: usize,
    /// Whether the tracks have heights or banking that the format cannot hold, so that it has their plan.
    pub flattened: bool,
    /// The count of valid and invalid tracks, as they were written.
    pub tally: Tally,
}

impl Saved {
    /// What to tell users of tracks that were [flattened](Saved::flattened).
    #[cfg(feature = "cli")]
    pub(crate) const FLATTENED: &str = "this format cannot hold heights or banking, and has the tracks in \
        plan; tumrt, opendrive, gltf, mjcf, usd, npz and json hold them";
}

/// Writes `tracks`, which `config` made, to a file or a folder.
///
/// `npz`, `json`, `svg` and `png` hold the whole batch. The formats for simulators need metres and
/// leave out invalid tracks. For those, `path` becomes a folder of `track_0000` and so on if there
/// are several tracks, if it is a folder already, or if it ends in a slash, unless they
/// are [tiled](SaveOptions::tile). On an error, earlier
/// files stay as they were.
///
/// # Errors
///
/// As for [`Writer`]'s three calls.
pub fn save(
    path: impl AsRef<Path>,
    tracks: &Tracks,
    config: &Config,
    options: &SaveOptions,
) -> Result<Saved> {
    let mut writer = Writer::create(path, config, tracks.len(), tracks.capacity(), options)?;
    writer.push(tracks)?;
    writer.finish()
}

/// [`save`] for more tracks than memory holds, such as those of [`Batches`](crate::Batches).
///
/// Dropping it before [`Writer::finish`] writes nothing.
pub struct Writer {
    sink: Sink,
    count: usize,
    tally: Tally,
}

enum Sink {
    Npz(Box<NpzWriter>),
    Json(JsonWriter),
    Sheet { path: PathBuf, format: Format, batches: Vec<Tracks>, line: LineOptions, metres: bool },
    Export(Box<Exporter>),
}

impl Writer {
    /// Starts writing `count` tracks, in batches of this `capacity`.
    ///
    /// # Errors
    ///
    /// As for [`SaveOptions::format_for`], the format cannot hold these tracks, or the file cannot
    /// be made.
    pub fn create(
        path: impl AsRef<Path>,
        config: &Config,
        count: usize,
        capacity: usize,
        options: &SaveOptions,
    ) -> Result<Self> {
        let path = path.as_ref();
        let format = options.format_for(path)?;
        format.check_kind(config.gates.gates)?;
        if config.gates.gates {
            options.check_for_gates()?;
        }
        let sink = match format {
            Format::Npz => Sink::Npz(Box::new(NpzWriter::create(
                path,
                config,
                count,
                capacity,
                options.precision,
            )?)),
            Format::Json => Sink::Json(JsonWriter::create(path, config)?),
            Format::Svg | Format::Png => {
                Sheet::check_count(count)?;
                Sink::Sheet {
                    path: path.to_owned(),
                    format,
                    batches: Vec::new(),
                    line: options.line,
                    metres: config.road.metres,
                }
            }
            _ => Sink::Export(Box::new(Exporter::create(path, format, config, count, options)?)),
        };
        Ok(Self { sink, count, tally: Tally::default() })
    }

    /// Adds the next tracks.
    ///
    /// # Errors
    ///
    /// They are more than were announced, one does not suit the format, or writing fails.
    pub fn push(&mut self, tracks: &Tracks) -> Result<()> {
        if self.tally.total() + tracks.len() > self.count {
            return Err(self.miscount(self.tally.total() + tracks.len()));
        }
        match &mut self.sink {
            Sink::Npz(file) => file.push(tracks)?,
            Sink::Json(file) => file.push(tracks)?,
            Sink::Sheet { batches, .. } => batches.push(tracks.clone()),
            Sink::Export(exporter) => exporter.push(tracks, self.tally.total())?,
        }
        match &self.sink {
            Sink::Npz(file) => self.tally = file.tally().clone(),
            _ => self.tally.add(tracks),
        }
        Ok(())
    }

    /// The count of the tracks so far, as they are written.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Gives what was written its name.
    ///
    /// # Errors
    ///
    /// Fewer tracks were pushed than announced, none was fit to export, or writing fails.
    pub fn finish(self) -> Result<Saved> {
        if self.tally.total() != self.count {
            return Err(self.miscount(self.tally.total()));
        }
        match self.sink {
            Sink::Npz(file) => file.finish()?,
            Sink::Json(file) => file.finish()?,
            Sink::Sheet { path, format, batches, line, metres } => {
                let config = |track: Track| {
                    line.is_any()
                        .then(|| line.over(LineConfig::for_track(track, metres.then_some(1.0))))
                };
                let sheet = Sheet::with_lines(batches.iter().flat_map(Tracks::iter), config)?;
                if format == Format::Svg {
                    sheet.save_svg(&path)?
                } else {
                    sheet.save_png(&path)?
                }
            }
            Sink::Export(exporter) => return Ok(Saved { tally: self.tally, ..exporter.finish()? }),
        }
        Ok(Saved { written: self.count, tally: self.tally, ..Saved::default() })
    }

    fn miscount(&self, given: usize) -> Error {
        Error::Input(format!("the writer was made for {} tracks, and given {given}", self.count))
    }
}
