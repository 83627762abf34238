//! `hairpin generate` and `hairpin gates`.

use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::options::{ConfigOptions, DeviceOptions, SeedOptions};
use super::output::OutputOptions;
use crate::io::{Format, NpzWriter, Precision, Writer};
use crate::{Batches, Config, Device, Error, Result, Seeds, centerlines};

const DEFAULT_COUNT: usize = 24;
/// Points of raw centerlines that are held at a time.
const CENTERLINE_POINTS: usize = 2 << 20;

#[derive(Args)]
pub struct Generate {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    seeds: SeedOptions,
    #[command(flatten)]
    device: DeviceOptions,
    /// Write the generator's raw centerlines to an .npz, with no road
    #[arg(long)]
    centerline_only: bool,
    #[command(flatten)]
    output: OutputOptions,
}

impl Generate {
    pub fn run(&self, gates: bool) -> Result<()> {
        let config = self.config.config_of(gates)?;
        let (seeds, started) = (self.seeds.seeds(DEFAULT_COUNT), Instant::now());
        let (path, options) = (&self.output.output, self.output.save_options());
        let plain_npz =
            options.format_for(path)? == Format::Npz && options.precision == Precision::F32;
        if self.centerline_only && !plain_npz {
            return Err(Error::Input("--centerline-only needs an .npz file, and no --f16".into()));
        }
        OutputOptions::tidy_on_interrupt();
        let device = self.device.open()?;
        let report = |device: &Device, summary: &dyn std::fmt::Display| {
            eprintln!("{} ({device}, {:.2?}): {summary}", path.display(), started.elapsed());
        };
        if self.centerline_only {
            report(&device, &self.write_centerlines(&config, &seeds, &device)?);
            return Ok(());
        }

        let count = seeds.len();
        let mut batches = Batches::new(&config, seeds, &device)?;
        let device = batches.device().clone();
        let mut writer = Writer::create(path, &config, count, batches.capacity(), &options)?;
        let progress = progress(count);
        std::thread::scope(|scope| {
            // Each batch is made while the one before is written. An error drops the receiver.
            let (sender, made) = std::sync::mpsc::sync_channel(0);
            scope.spawn(move || batches.try_for_each(|tracks| sender.send(tracks)));
            for tracks in made {
                let tracks = tracks?;
                writer.push(&tracks)?;
                progress.inc(tracks.len() as u64);
            }
            Ok::<_, Error>(())
        })?;
        drop(progress);
        let tally = writer.tally().clone();
        // The tally's remedies matter most when no track was fit to export.
        let saved = writer.finish().inspect_err(|_| eprintln!("{tally}"))?;
        report(&device, &tally);
        self.output.warn(&saved);
        Ok(())
    }

    fn write_centerlines(&self, config: &Config, seeds: &Seeds, device: &Device) -> Result<String> {
        let mut file = NpzWriter::create_centerlines(&self.output.output, config, seeds.len())?;
        let parts = seeds.len().div_ceil(CENTERLINE_POINTS / config.shape.num_points as usize);
        let progress = progress(seeds.len());
        for part in 0..parts {
            let seeds = seeds.shard(part, parts)?;
            file.push_centerlines(&centerlines(config, &seeds, device)?, &seeds)?;
            progress.inc(seeds.len() as u64);
        }
        file.finish().map(|()| format!("{} centerlines", seeds.len()))
    }
}

/// A bar that shows only on a terminal, and goes when it is dropped.
fn progress(count: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:40} {human_pos} of {human_len} tracks, {eta} left");
    ProgressBar::new(count as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
