//! Reading tracks from any format that holds enough of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::contents::{chosen_half_width, judge, source};
use super::export::destinations;
use super::import::{self, Adjustment};
use super::join::join;
use super::read::{Contents, read};
use super::save::{SaveOptions, check_metres, refuse_for_gates};
use crate::{Config, Error, Result, Tracks};

/// How to read a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// The road's whole width in metres. A file without widths is given it. Any other track is
    /// judged first, and then scaled until its road is this wide on average.
    pub width: Option<f64>,
    /// What to multiply the file's lengths by, to get metres: 0.3048 for feet.
    pub scale: Option<f64>,
    /// Relax the centerlines as generated ones are, which changes their shape and evens their width.
    pub relax: bool,
    /// Leave out any heights and banking.
    pub flat: bool,
    /// Take only the track at this place among all that the files hold.
    pub track: Option<usize>,
    /// For an import, or with `relax`: the bounds to judge by, the `direction`, how to relax, and
    /// hills for a road that has none.
    /// Its `half_width`, unless left at the default, serves where the file's width is missing or is
    /// relaxed away. A key that cannot apply is an error, unless a preset set it.
    pub config: Config,
}

/// What a file held. Files of different kinds together count as `Road`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// hairpin's own `.npz` or JSON.
    Batch,
    /// Points with widths, two borders, cones or a map.
    Road,
    /// Points alone.
    Centerline,
    /// The gates of a course.
    Gates,
}

/// The judged tracks of one or more files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The tracks, valid or not.
    pub tracks: Tracks,
    /// The config to [`save`](super::save) them with. Of several files, it is the first one's.
    pub config: Config,
    /// What the files held.
    pub source: Source,
    /// What was mended, converted or left out, each with its track's place in `tracks`.
    pub adjustments: Vec<(usize, Adjustment)>,
    /// For each track, the place of its file among those given.
    pub file_of_track: Vec<usize>,
    /// Every file that was read, with the image of each map.
    pub(super) files: Vec<PathBuf>,
}

impl Loaded {
    /// Checks that saving the tracks to `path` would leave the files that they came from.
    ///
    /// # Errors
    ///
    /// It would replace one of them, under any name, or `options` do not fit the format.
    pub fn check_output(&self, path: &Path, options: &SaveOptions) -> Result<()> {
        // Opening a pipe to compare it could wait for ever.
        let size = |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        let mut inputs: HashMap<u64, Vec<&Path>> = HashMap::new();
        for file in &self.files {
            size(file).into_iter().for_each(|size| inputs.entry(size).or_default().push(file));
        }
        let outputs = destinations(path, options.format_for(path)?, &self.tracks);
        for output in outputs.into_iter().chain([path.to_owned()]) {
            let mut alike = size(&output).and_then(|size| inputs.get(&size)).into_iter().flatten();
            if let Some(input) =
                alike.find(|input| same_file::is_same_file(input, &output).unwrap_or(false))
            {
                return Err(Error::Input(format!(
                    "writing {} would replace the input {}: choose another output",
                    output.display(),
                    input.display()
                )));
            }
        }
        Ok(())
    }
}

/// Reads an `.npz` or JSON file that hairpin wrote, or imports a table, cones, an occupancy map,
/// GeoJSON, GPX, a DeepRacer `.npy`, an MPCC track or lsy_drone_racing's TOML.
///
/// [`Pipeline::from_tracks`](crate::Pipeline::from_tracks) puts the tracks on a device.
///
/// # Errors
///
/// The file cannot be read, is of another kind, is past a limit or holds no closed track; or an
/// option or a key is out of range or cannot apply. A track with a defect is no error.
pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Loaded> {
    load_all(&[path], options)
}

/// As [`load`], with the tracks of all `paths` in one batch, in their order.
///
/// # Errors
///
/// Those of [`load`], for any of the files. Also if there are none, or if some of the tracks are
/// in metres and others have no unit.
pub fn load_all(paths: &[impl AsRef<Path>], options: &LoadOptions) -> Result<Loaded> {
    options.config.check()?;
    options.width.map_or(Ok(()), |width| check_metres("width", width))?;
    if let Some(scale) = options.scale.filter(|scale| !(1e-6..=1e6).contains(scale)) {
        return Err(Error::setting(
            "scale",
            format!("must be from 0.000001 to 1000000, not {scale}"),
        ));
    }
    let (mut files, mut contents) = (Vec::new(), Vec::new());
    let mut only = options.track.filter(|_| paths.len() == 1);
    for (file, path) in paths.iter().enumerate() {
        contents.push((file, read(path.as_ref(), options.scale, &mut only, &mut files)?));
    }
    if let Some(track) = only.or(options.track) {
        contents = vec![pick(contents, track)?];
    }
    let has_gates = |(_, contents): &(usize, Contents)| match contents {
        Contents::Batch(tracks, _) => tracks.has_gates(),
        _ => source(contents) == Source::Gates,
    };
    if contents.iter().any(has_gates) {
        let LoadOptions { width, scale, relax, flat, .. } = *options;
        refuse_for_gates([
            ("width", width.is_some()),
            ("scale", scale.is_some()),
            ("relax", relax),
            ("flat", flat),
        ])?;
    } else if options.config.gates.gates {
        return Err(Error::Input("the config is for gate courses, and these are roads".into()));
    } else if options.relax
        || contents.iter().all(|(_, contents)| source(contents) != Source::Batch)
    {
        let takes_half_width =
            |(_, contents): &(usize, Contents)| match (source(contents), options.width) {
                (Source::Centerline, Some(width)) => {
                    chosen_half_width(&options.config) == Some(width / 2.0)
                }
                (source, _) => source == Source::Centerline || options.relax,
            };
        import::keys::check(&options.config, options.relax, contents.iter().any(takes_half_width))?;
    }

    let (mut batches, mut all): (Vec<Tracks>, Option<Loaded>) = (Vec::new(), None);
    for (file, contents) in contents {
        let mut part =
            judge(contents, options).map_err(|fault| fault.in_file(paths[file].as_ref()))?;
        part.file_of_track = vec![file; part.tracks.len()];
        batches.push(part.tracks.clone());
        match &mut all {
            Some(all) => all.append_details(part)?,
            None => all = Some(part),
        }
    }
    let all = all.ok_or_else(|| Error::Input("there is no file to load".into()))?;
    let tracks = if batches.len() == 1 { all.tracks } else { join(&batches, |_| 1.0)? };
    Ok(Loaded { tracks, files, ..all })
}

impl Loaded {
    /// Takes in all of `other` but its tracks, which are joined once, at the end.
    fn append_details(&mut self, other: Self) -> Result<()> {
        if other.config.road.metres != self.config.road.metres {
            return Err(Error::Input(
                "some of the tracks are in metres and others have no unit: scale them all to one \
                 road `width` (--width)"
                    .into(),
            ));
        }
        if other.source != self.source {
            self.source = Source::Road;
        }
        let first = self.file_of_track.len();
        self.adjustments
            .extend(other.adjustments.into_iter().map(|(track, it)| (first + track, it)));
        self.file_of_track.extend(other.file_of_track);
        Ok(())
    }
}

/// The file that has the track at `place`, with that track alone.
fn pick(files: Vec<(usize, Contents)>, place: usize) -> Result<(usize, Contents)> {
    let mut passed = 0;
    for (file, contents) in files {
        let index = place - passed;
        match contents {
            Contents::Batch(tracks, config) if index < tracks.len() => {
                return Ok((file, Contents::Batch(tracks.select(&[index])?, config)));
            }
            Contents::Outlines(mut outlines) if index < outlines.len() => {
                return Ok((file, Contents::Outlines(vec![outlines.swap_remove(index)])));
            }
            Contents::Gates(_) if index == 0 => return Ok((file, contents)),
            Contents::Gates(_) => passed += 1,
            Contents::Batch(tracks, _) => passed += tracks.len(),
            Contents::Outlines(outlines) => passed += outlines.len(),
        }
    }
    Err(Error::setting("track", format!("must be under {passed}, not {place}")))
}
