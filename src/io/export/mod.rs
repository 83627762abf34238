//! The formats for simulators, in metres: one track to a file, or a tiled scene.

mod cone_layout;
mod cones;
mod f1tenth;
mod gate_scene;
mod glb;
mod mesh;
mod mjcf;
mod names;
mod opendrive;
mod pacsim;
mod raceline;
mod road;
mod scene;
mod terrain;
mod tumftm;
mod tumrt;
mod usd;
mod xml;

use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use self::cone_layout::ConeLayout;
use self::gate_scene::GateTile;
pub use self::names::destinations;
use self::names::{Naming, PREFIX, file_names};
use self::road::ExportRoad;
use self::scene::{MAX_TILES, Scene, Tile};
use super::atomic::{self, AtomicFolder, at};
use super::{Format, SaveOptions, Saved, findings, lsy};
use crate::backend::in_parallel;
use crate::{Config, Error, Result, Track, Tracks};

const CONE_SPACING: f64 = 4.0;

/// Where the output waits until it is whole.
enum Target {
    File(Vec<u8>),
    Folder(AtomicFolder),
    /// Each track alone, with its place in the batch.
    Tiles(Vec<(usize, Tracks)>),
}

pub struct Exporter {
    path: PathBuf,
    format: Format,
    options: SaveOptions,
    naming: Naming,
    target: Target,
    saved: Saved,
    /// What is wrong with the first track that was left out.
    first_flaw: Option<String>,
}

impl Exporter {
    pub fn create(
        path: &Path,
        format: Format,
        config: &Config,
        count: usize,
        options: &SaveOptions,
    ) -> Result<Self> {
        if !config.road.metres && options.width.is_none() {
            return Err(Error::Input(format!(
                "{format} files are in metres, and these tracks have no unit: use a `preset` \
                 (--preset), scale them to a road `width` in metres (--width), or set `metres=true` \
                 if they are in metres already"
            )));
        }
        if options.tile && count > MAX_TILES {
            return Err(Error::setting(
                "tile",
                format!("takes up to {MAX_TILES} tracks, not {count}"),
            ));
        }
        let naming =
            if options.tile { Naming::numbered(count) } else { Naming::of(path, format, count) };
        let target = match naming {
            _ if options.tile => Target::Tiles(Vec::new()),
            Naming::File => Target::File(Vec::new()),
            _ => Target::Folder(AtomicFolder::create(path)?),
        };
        let (path, options) = (path.to_owned(), options.clone());
        Ok(Self {
            path,
            format,
            options,
            naming,
            target,
            saved: Saved::default(),
            first_flaw: None,
        })
    }

    /// Writes `tracks`, the first of which has the place `first` in the whole batch.
    pub fn push(&mut self, tracks: &Tracks, first: usize) -> Result<()> {
        self.format.check_kind(tracks.has_gates())?;
        let wanted =
            |track: &Track| track.is_valid() || (self.options.keep_invalid && !track.is_empty());
        let (kept, skipped): (Vec<_>, Vec<_>) = tracks.iter().partition(wanted);
        match &mut self.target {
            Target::Tiles(tiles) => {
                for track in &kept {
                    tiles.push((first + track.index(), track.alone()?));
                }
            }
            Target::File(_) => {
                for &track in &kept {
                    let (name, _) = self.naming.place(&self.path, self.format, track, 0);
                    self.target = Target::File(self.render(track, &name, 0)?.swap_remove(0));
                }
            }
            Target::Folder(folder) => {
                let staging = folder.staging().to_owned();
                in_parallel(&kept)
                    .try_for_each(|&track| self.write(track, &staging, first + track.index()))?
            }
        }
        let hills = kept.iter().flat_map(|track| [track.height(), track.bank()]).flatten();
        self.saved.flattened |=
            !self.format.has_height() && hills.flatten().any(|&value| value != 0.0);
        if self.first_flaw.is_none() {
            self.first_flaw = skipped.first().map(|&track| findings(track).join("; "));
        }
        self.saved.written += kept.len();
        self.saved.skipped.extend(skipped.iter().map(|track| first + track.index()));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Saved> {
        if self.saved.written == 0 {
            let hint = if self.options.keep_invalid {
                ""
            } else {
                ". `keep_invalid` (--keep-invalid) writes invalid tracks too"
            };
            let why =
                self.first_flaw.map(|flaw| format!(" (track 0: {flaw}){hint}")).unwrap_or_default();
            return Err(Error::Input(format!("there is no valid track to export{why}")));
        }
        match self.target {
            Target::Tiles(ref tiles) => atomic::write(&self.path, &self.render_tiles(tiles)?)?,
            Target::File(bytes) => atomic::write(&self.path, &bytes)?,
            Target::Folder(folder) if matches!(self.naming, Naming::AfterFolder) => {
                folder.commit()?
            }
            Target::Folder(folder) => {
                folder.commit()?;
                let is_track = |entry: &fs::DirEntry| {
                    let same_kind = Format::of_path(&entry.path()).map_or("", Format::extension)
                        == self.format.extension();
                    same_kind && entry.file_name().to_string_lossy().starts_with(PREFIX)
                };
                let present =
                    fs::read_dir(&self.path).into_iter().flatten().flatten().filter(is_track);
                self.saved.older = present.count().saturating_sub(self.saved.written);
            }
        }
        Ok(self.saved)
    }

    fn write(&self, track: Track, staging: &Path, index: usize) -> Result<()> {
        let (name, own_folder) = self.naming.place(&self.path, self.format, track, index);
        let folder = staging.join(&own_folder);
        if !own_folder.as_os_str().is_empty() {
            fs::create_dir(&folder).map_err(at(&self.path))?;
        }
        for (file, bytes) in
            file_names(self.format, &name).iter().zip(self.render(track, &name, index)?)
        {
            fs::write(folder.join(file), bytes).map_err(at(&self.path))?;
        }
        Ok(())
    }

    fn road(&self, track: Track, name: &str) -> io::Result<ExportRoad> {
        ExportRoad::new(&track.to_road(), self.options.width, name, warning(track))
    }

    fn render_scene(&self, scene: &Scene) -> io::Result<Vec<u8>> {
        match self.format {
            Format::Gltf => glb::render(scene),
            Format::Mjcf => mjcf::render(scene),
            _ => usd::render(scene),
        }
    }

    fn render_tiles(&self, tiles: &[(usize, Tracks)]) -> Result<Vec<u8>> {
        let tracks =
            tiles.iter().flat_map(|(index, alone)| alone.iter().map(|track| (*index, track)));
        let named = tracks.map(|(index, track)| {
            (track, self.naming.place(&self.path, self.format, track, index).0)
        });
        let courses =
            Vec::from_iter(named.clone().filter_map(|(track, name)| GateTile::new(track, &name)));
        let bytes = if courses.is_empty() {
            let tiles = named.map(|(track, name)| {
                self.road(track, &name).map(|road| Tile::new(track, road, &self.options))
            });
            tiles
                .collect::<io::Result<_>>()
                .and_then(|tiles| self.render_scene(&Scene::tiled(tiles)))
        } else {
            gate_scene::render(self.format, courses, true)
        };
        bytes.map_err(|error| {
            Error::Input(format!("the tracks cannot be tiled as {}: {error}", self.format))
        })
    }

    /// The contents of each of the track's files.
    fn render(&self, track: Track, name: &str, index: usize) -> Result<Vec<Vec<u8>>> {
        let (format, options) = (self.format, &self.options);
        let render = |road: ExportRoad| -> io::Result<Vec<Vec<u8>>> {
            let cones = || ConeLayout::new(&road, options.cone_spacing.unwrap_or(CONE_SPACING));
            let line = || raceline::render(&road, track, options.line);
            let bytes = match format {
                Format::Raceline => line(),
                Format::F1tenth => {
                    return f1tenth::render(&road, name, options.resolution, line()?);
                }
                Format::Tumftm => tumftm::render(&road),
                Format::Tumrt => tumrt::render(&road),
                Format::Cones => cones::render(&cones()?),
                Format::Pacsim => pacsim::render(&cones()?, road.warning.as_deref()),
                Format::OpenDrive => opendrive::render(&road),
                Format::Gltf | Format::Mjcf | Format::Usd => {
                    self.render_scene(&Scene::of_one(Tile::new(track, road, options)))
                }
                Format::Npz | Format::Json | Format::Svg | Format::Png | Format::Lsy => {
                    Err(io::ErrorKind::Unsupported.into())
                }
            };
            Ok(vec![bytes?])
        };
        let files = match GateTile::new(track, name) {
            None => self.road(track, name).and_then(render),
            Some(tile) if format == Format::Lsy => {
                lsy::write(track, tile.gates, tile.warning).map(|it| vec![it])
            }
            Some(tile) => gate_scene::render(format, vec![tile], false).map(|it| vec![it]),
        };
        files.map_err(|error| {
            Error::Input(format!("track {index} cannot be written as {format}: {error}"))
        })
    }
}

/// The defects of an invalid track, for the formats that can carry a remark. It has no comma.
fn warning(track: Track) -> Option<String> {
    let defects = Vec::from_iter(track.defects().names()).join(" + ");
    (!track.is_valid()).then(|| format!("INVALID TRACK: {defects}"))
}
