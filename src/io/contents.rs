//! From what one file holds to judged tracks.

use super::fault::Fault;
use super::import::{self, Adjustment, Outline};
use super::join::join;
use super::read::Contents;
use super::{LoadOptions, Loaded, Source};
use crate::params::Direction;
use crate::{Config, Device, Pipeline, Result, Road, Track, Tracks};

pub fn source(contents: &Contents) -> Source {
    match contents {
        Contents::Batch(..) => Source::Batch,
        Contents::Outlines(outlines) if outlines.iter().all(Outline::has_widths) => Source::Road,
        Contents::Outlines(_) => Source::Centerline,
        Contents::Gates(_) => Source::Gates,
    }
}

/// The tracks of one file, at their final size.
pub fn judge(contents: Contents, options: &LoadOptions) -> Result<Loaded, Fault> {
    let (source, mut config, mut adjustments) =
        (source(&contents), options.config.clone(), Vec::new());
    // Only a preset can have set this, and a file's track has no seed to choose by.
    if config.road.direction == Direction::Random {
        config.road.direction = Direction::Native;
    }
    let mut tracks = match contents {
        Contents::Batch(mut tracks, own) => {
            if options.flat {
                tracks = tracks.flattened()?;
            }
            if let Some(scale) = options.scale {
                tracks = join(&[tracks], |_| scale)?;
            }
            if options.relax {
                config.road.metres |= own.road.metres;
                let roads = Vec::from_iter(tracks.iter().map(Track::to_road));
                check_hills(&config, &roads).and_then(|()| Ok(relaxed(&mut config, &roads)?))?
            } else if options.config == Config::default() {
                config = *own;
                if options.flat {
                    config.hills = Default::default();
                }
                tracks
            } else {
                let cause = "its tracks keep their own config; another applies only with `relax`";
                return Err(Fault::new(cause));
            }
        }
        Contents::Gates(file) => {
            if options.config == Config::default() {
                config = file.config;
            }
            let left_out = (file.obstacles > 0)
                .then_some(Adjustment::ObstaclesLeftOut { count: file.obstacles });
            adjustments.extend(left_out.map(|it| (0, it)));
            Tracks::from_gates(&config, &[file.gates])?
        }
        Contents::Outlines(outlines) => {
            let (mut roads, several) = (Vec::new(), outlines.len() > 1);
            for (track, mut outline) in outlines.into_iter().enumerate() {
                roads.push(road(&mut outline, options).map_err(|fault| match several {
                    true => Fault { cause: format!("track {track}: {}", fault.cause), ..fault },
                    false => fault,
                })?);
                adjustments.extend(outline.adjustments.into_iter().map(|it| (track, it)));
            }
            if let (Source::Centerline, Some(width), true) = (source, options.width, options.relax)
            {
                config.road.half_width = (width / 2.0).into();
            }
            config.road.metres = true;
            check_hills(&config, &roads)?;
            match options.relax {
                true => relaxed(&mut config, &roads)?,
                false => Pipeline::from_roads(&config, &roads, &Device::cpu())?.tracks()?,
            }
        }
    };
    if let Some(width) = options.width.filter(|_| source != Source::Centerline) {
        tracks = join(&[tracks], |track| {
            mean_width(&[track.to_road()]).map_or(1.0, |mean| width / mean)
        })?;
    }
    config.road.metres |= options.width.is_some() || options.scale.is_some();
    Ok(Loaded { tracks, config, source, adjustments, file_of_track: Vec::new(), files: Vec::new() })
}

fn road(outline: &mut Outline, options: &LoadOptions) -> Result<Road, Fault> {
    outline.scale(options.scale.unwrap_or(1.0));
    if !outline.has_widths() && !outline.samples.is_empty() {
        let assumed = options.width.map(|width| width / 2.0).or(chosen_half_width(&options.config));
        let half_width = assumed.ok_or_else(|| {
            Fault::new("the file has no widths: give the road's `width` in metres (--width)")
        })?;
        outline.samples.iter_mut().for_each(|sample| sample.widths = [half_width; 2]);
    }
    if options.flat {
        outline
            .samples
            .iter_mut()
            .for_each(|sample| (sample.heights, sample.bank) = ([f64::NAN; 3], f64::NAN));
    }
    outline.close(options.config.road.direction)?;
    if !options.relax {
        import::mend(outline)?;
    }
    Ok(import::to_road(&outline.samples))
}

fn check_hills(config: &Config, roads: &[Road]) -> Result<(), Fault> {
    if config.hills.is_any() && roads.iter().any(Road::is_hilly) {
        return Err(Fault::new(
            "it has heights or banking of its own: to give it other hills, pass `flat` (--flat)",
        ));
    }
    Ok(())
}

pub fn chosen_half_width(config: &Config) -> Option<f64> {
    (config.road.half_width != Config::default().road.half_width)
        .then(|| config.road.half_width.high())
}

/// `None` if the roads have no width.
fn mean_width(roads: &[Road]) -> Option<f64> {
    let widths = roads.iter().flat_map(|road| road.left_width.iter().chain(&road.right_width));
    let total: f64 = widths.clone().sum();
    (total > 0.0).then(|| 2.0 * total / widths.count() as f64)
}

/// Relaxes the centerlines at their mean width, unless `config` has one.
fn relaxed(config: &mut Config, roads: &[Road]) -> Result<Tracks> {
    if let (None, Some(width)) = (chosen_half_width(config), mean_width(roads)) {
        config.road.half_width = (width / 2.0).into();
    }
    let lines = Vec::from_iter(roads.iter().map(|road| &road.center));
    let tracks = Pipeline::from_centerlines(config, &lines, &Device::cpu())?.tracks()?;
    if roads.iter().any(Road::is_hilly) {
        import::heights::drape(&tracks, roads)
    } else {
        Ok(tracks)
    }
}
