//! `hairpin check`.

use clap::Args;
use rayon::prelude::*;

use super::input::InputOptions;
use super::line::LineArgs;
use super::say;
use crate::backend::in_parallel;
use crate::query::{LineConfig, SpeedLimits};
use crate::{Result, Track, io};

/// The most invalid tracks of a batch that are described.
const MAX_LISTED: usize = 20;
/// The most valid ones whose racing lines are worked out.
const MAX_TIMED: usize = 1000;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    input: InputOptions,
    /// The road's width, for a file that has none. Any other track is scaled to it
    #[arg(long, value_name = "METRES")]
    width: Option<f64>,
    #[command(flatten)]
    line: LineArgs,
}

impl Check {
    /// Whether every track is valid.
    pub fn run(&self) -> Result<bool> {
        let loaded = self.input.load(self.width)?;
        let tracks = &loaded.tracks;
        let file = match &self.input.files[..] {
            [only] => only.display().to_string(),
            files => format!("{} files", files.len()),
        };
        let unit =
            if loaded.config.road.metres { "lengths in metres" } else { "lengths without a unit" };
        let invalid = tracks.len() - tracks.valid_count();
        match tracks.len() {
            1 => {
                say(format!("{file}: {} ({unit})", if invalid == 0 { "valid" } else { "INVALID" }))
            }
            len => say(format!("{file}: {len} tracks, {invalid} invalid ({unit})")),
        }
        print_measures(&Vec::from_iter(tracks.iter().filter(|track| !track.is_empty())));
        if !tracks.has_gates() {
            self.print_lap_times(&loaded)?;
        }
        self.input.adjustments(&loaded).for_each(say);
        for track in tracks.iter().filter(|track| !track.is_valid()).take(MAX_LISTED) {
            let label = self.input.label(&loaded, track.index());
            io::findings(track).iter().for_each(|finding| say(format!("{label}: {finding}")));
        }
        if invalid > MAX_LISTED {
            say(format!("and {} more invalid tracks; --track N shows one", invalid - MAX_LISTED));
        }
        Ok(invalid == 0)
    }

    fn print_lap_times(&self, loaded: &io::Loaded) -> Result<()> {
        let timed =
            Vec::from_iter(loaded.tracks.iter().filter(|track| track.is_valid()).take(MAX_TIMED));
        let Some(&first) = timed.first() else { return Ok(()) };
        let config = self
            .line
            .options()
            .over(LineConfig::for_track(first, loaded.config.road.metres.then_some(1.0)));
        let time = |track: &Track| {
            track.racing_line(config).map(|line| line.fits.then_some(line.lap_time))
        };
        let times = Vec::from_iter(
            in_parallel(&timed).map(time).collect::<Result<Vec<_>>>()?.into_iter().flatten(),
        );
        let (narrow, LineConfig { objective, margin, limits, .. }) =
            (timed.len() - times.len(), config);
        print_row("lap time", 2, times, loaded.tracks.len() > 1);
        let SpeedLimits { top_speed, grip, acceleration, braking } = limits;
        let sample = if timed.len() < loaded.tracks.valid_count() {
            format!(" of the first {MAX_TIMED}")
        } else {
            "".into()
        };
        say(format!(
            "  lap times{sample} are for --line {objective} --margin {margin} --top-speed {top_speed} --grip {grip} \
             --acceleration {acceleration} --braking {braking}"
        ));
        if narrow > 0 {
            say(format!("  roads too narrow for that margin: {narrow}"));
        }
        Ok(())
    }
}

/// A name, its decimals, and how to get it.
type Measure = (&'static str, usize, fn(Track) -> f32);

const MEASURES: [Measure; 9] = [
    ("points", 0, |track| track.count() as f32),
    ("lap length", 2, |track| track.length()),
    ("least width", 2, |track| track.widths().fold(f32::INFINITY, f32::min)),
    ("greatest width", 2, |track| track.widths().fold(0.0, f32::max)),
    ("least radius", 2, |track| track.measures().min_radius),
    ("longest straight", 2, |track| track.measures().longest_straight),
    ("corners", 0, |track| track.measures().corners as f32),
    ("compactness", 3, |track| track.measures().compactness),
    ("winding", 0, |track| track.winding() as f32),
];

const HILL_MEASURES: [Measure; 3] = [
    ("height range", 2, |track| {
        let heights = track.height().unwrap_or_default().iter().copied();
        heights.clone().fold(f32::MIN, f32::max) - heights.fold(f32::MAX, f32::min)
    }),
    ("steepest grade", 3, |track| {
        let points = track.center().iter().zip(track.height().unwrap_or_default());
        let edges = points.clone().zip(points.cycle().skip(1));
        edges
            .map(|((a, from), (b, to))| (to - from).abs() / (a[0] - b[0]).hypot(a[1] - b[1]))
            .fold(0.0, f32::max)
    }),
    ("steepest bank", 3, |track| {
        track.bank().unwrap_or_default().iter().fold(0.0, |most, bank| bank.abs().max(most))
    }),
];

const GATE_MEASURES: [Measure; 5] = [
    ("gates", 0, |track| heights_of_gates(track).count() as f32),
    ("line length", 2, |track| track.length()),
    ("least radius", 2, |track| track.measures().min_radius),
    ("lowest gate", 2, |track| heights_of_gates(track).fold(f32::MAX, f32::min)),
    ("highest gate", 2, |track| heights_of_gates(track).fold(f32::MIN, f32::max)),
];

fn heights_of_gates(track: Track) -> impl Iterator<Item = f32> {
    track.gates().into_iter().flat_map(|gates| gates.iter().map(|gate| gate.position[2]))
}

fn print_measures(tracks: &[Track]) {
    if tracks.len() > 1 {
        say(format!("  {:<16} {:>10} {:>10} {:>10}", "", "least", "median", "greatest"));
    }
    let measures = match tracks.first() {
        Some(track) if track.gates().is_some() => GATE_MEASURES.to_vec(),
        Some(track) if track.height().is_some() => [&MEASURES[..], &HILL_MEASURES].concat(),
        _ => MEASURES.to_vec(),
    };
    for (name, decimals, measure) in measures {
        print_row(name, decimals, tracks.iter().copied().map(measure).collect(), tracks.len() > 1);
    }
}

/// Prints the one value, or for `several` the least, the median and the greatest.
fn print_row(name: &str, decimals: usize, mut values: Vec<f32>, several: bool) {
    let Some(last) = values.len().checked_sub(1) else { return };
    values.sort_by(f32::total_cmp);
    let places = [0, values.len() / 2, last].into_iter().take(if several { 3 } else { 1 });
    let cells: String = places.map(|place| format!(" {:>10.decimals$}", values[place])).collect();
    say(format!("  {name:<16}{cells}"));
}
