//! The user's own gate courses, and pipelines of tracks that are made already.

use bytemuck::cast_slice;
use rayon::prelude::*;

use super::gate_line::line_through;
use super::store_gates::{judged_courses, rules_of};
use super::{DeviceTracks, Pipeline, sizing};
use crate::backend::{Device, in_parallel};
use crate::config::{Columns, Config, ConfigHistory};
use crate::error::{Error, Result};
use crate::math::Vec3;
use crate::stages::gates::frame::Frame;
use crate::stages::gates::{MAX_GATES, Rules};
use crate::stages::road::{MAX_POINTS, MIN_POINTS};
use crate::track::{Field, Gate, Layout, NO_GENERATOR, Tracks};

/// A checked course with its line.
struct Course {
    gates: Vec<Gate>,
    line: Vec<[f32; 3]>,
    edges: Vec<u32>,
    rules: Rules,
}

impl Course {
    fn new(given: &[Gate], rules: Rules) -> Result<Self, String> {
        if !(2..=MAX_GATES).contains(&given.len()) {
            return Err(format!("has {} gates, and needs from 2 to {MAX_GATES}", given.len()));
        }
        let (mut gates, mut frames) = (Vec::new(), Vec::new());
        for (number, &gate) in given.iter().enumerate() {
            let Gate { position, orientation: [x, y, z, w] } = gate;
            if !position.iter().all(|along| along.abs() <= 1e8) {
                return Err(format!(
                    "has a `position` at gate {number} that is not finite, or is past 1e8"
                ));
            }
            if !(0.9..1.1).contains(&x.hypot(y).hypot(z.hypot(w))) {
                return Err(format!(
                    "has an `orientation` at gate {number} that is no unit quaternion"
                ));
            }
            let rotation = gate.rotation();
            gates.push(Gate {
                position,
                orientation: [rotation.x, rotation.y, rotation.z, rotation.w],
            });
            frames.push(Frame::new(Vec3::from(position), rotation));
        }
        let around = frames.iter().zip(frames.iter().cycle().skip(1));
        let shortest: f32 = around.map(|(from, to)| to.center.minus(from.center).length()).sum();
        let too_long =
            || format!("needs a line of over {MAX_POINTS} points: is `gate_width` in its unit?");
        if shortest / rules.step() > MAX_POINTS as f32 {
            return Err(too_long());
        }
        let (line, edges) = line_through(&frames, rules);
        if line.len() > MAX_POINTS {
            return Err(too_long());
        }
        Ok(Self { gates, line: line.into_iter().map(Into::into).collect(), edges, rules })
    }

    /// Its words of a field, but for those that the judge writes.
    fn words(&self, field: Field, seed: u32) -> Vec<u32> {
        let floats = |floats: &[f32]| cast_slice(floats).to_vec();
        let Rules { size, frame, drone_radius, arena, .. } = self.rules;
        match field {
            Field::Count => vec![self.gates.len() as u32],
            Field::Seed => vec![seed],
            Field::Attempts => vec![1],
            Field::Generator => vec![NO_GENERATOR],
            Field::Position => self.gates.iter().flat_map(|gate| floats(&gate.position)).collect(),
            Field::Orientation => {
                self.gates.iter().flat_map(|gate| floats(&gate.orientation)).collect()
            }
            Field::GateEdge => self.edges.clone(),
            Field::Line => floats(self.line.as_flattened()),
            Field::LineCount => vec![self.line.len() as u32],
            Field::GateWidth => floats(&[2.0 * size.inner]),
            Field::GateFrame => floats(&[frame]),
            Field::GateDepth => floats(&[2.0 * size.half_depth]),
            Field::DroneRadius => floats(&[drone_radius]),
            Field::Arena => floats(&<[f32; 3]>::from(arena)),
            _ => Vec::new(),
        }
    }
}

impl Tracks {
    /// The user's own gate courses, with the sizes and the arena of `config`. A line through each is
    /// searched for, and judged as a generated one is. So a valid course can be flown, and an invalid
    /// one has the defects of the best line that was found.
    ///
    /// # Errors
    ///
    /// The config is refused or is not of gates, or a course has too few or too many gates, or a number
    /// that cannot be used.
    pub fn from_gates(config: &Config, courses: &[impl AsRef<[Gate]> + Sync]) -> Result<Self> {
        config.check()?;
        if !config.gates.gates {
            return Err(Error::setting(
                "gates",
                "must be true: start from the preset `gates`, `crazyflie` or `fpv`",
            ));
        }
        let table = config.table();
        let checked = in_parallel(courses).enumerate().map(|(number, gates)| {
            Course::new(gates.as_ref(), rules_of(&table, number as u32))
                .map_err(|problem| Error::Input(format!("course {number} {problem}")))
        });
        let courses = Vec::from_par_iter(checked).into_iter().collect::<Result<Vec<_>>>()?;
        let layout = Layout {
            tracks: courses.len(),
            capacity: courses.iter().map(|course| course.line.len()).fold(MIN_POINTS, usize::max),
            hilly: false,
            gates: courses.iter().map(|course| course.gates.len()).fold(2, usize::max),
        };
        let mut configs = ConfigHistory::default();
        configs.push(config.clone(), &Columns::new());
        let unjudged = Self::from_fields(layout, configs, |field, words| {
            let each = (words.len() / courses.len().max(1)).max(1);
            for ((target, course), seed) in words.chunks_mut(each).zip(&courses).zip(0..) {
                let own = course.words(field, seed);
                target[..own.len()].copy_from_slice(&own);
            }
            Ok(())
        })?;
        judged_courses(&unjudged, &Vec::from_iter(0..courses.len()))
    }
}

impl Pipeline {
    /// A batch of `tracks` as they are, such as those of a file. They count as the user's own, so
    /// masked resets leave them. The config is the first one's.
    ///
    /// # Errors
    ///
    /// As for [`Pipeline::new`].
    pub fn from_tracks(tracks: &Tracks, device: &Device) -> Result<Self> {
        let (layout, first) = (tracks.layout(), tracks.get(0).map(|track| track.config()));
        let mut config = match first {
            Some(config) => Config::clone(&config),
            None if tracks.has_gates() => Config::preset("gates")?,
            None => Config::default(),
        };
        config.road.capacity = Some(layout.capacity as u32);
        if tracks.has_gates() {
            config.gates.max_gates = layout.gates as u32;
            config.gates.min_gates = config.gates.min_gates.min(layout.gates as u32);
        }
        if !layout.hilly {
            config.hills = Default::default();
        }
        let own = as_own(tracks)?;
        let needed = sizing::needed(&config, &Columns::new())?;
        device.or_next(|device| {
            Self::holding(&config, needed, DeviceTracks::from_host(&own, device)?, true)
        })
    }
}

/// A copy of `tracks` that count as the user's own, to whose configs a pipeline can add.
pub(super) fn as_own(tracks: &Tracks) -> Result<Tracks> {
    let configs = ConfigHistory::of_tracks(tracks.iter().map(|track| track.config()));
    Tracks::from_fields(tracks.layout(), configs, |field, words| {
        words.copy_from_slice(tracks.words(field));
        if field == Field::Generator {
            words.fill(NO_GENERATOR);
        }
        Ok(())
    })
}
