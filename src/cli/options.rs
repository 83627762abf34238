//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;

use crate::{Backend, Config, Device, Error, Result, Seeds};

/// What tracks to make. Later sources win: the preset, the file, `--generator`, then `--set`.
#[derive(Args)]
pub struct ConfigOptions {
    /// The generator, or a mix such as `bezier=3,polar=1` [default: bezier]
    #[arg(short, long, value_name = "NAME")]
    generator: Option<String>,
    /// Start from a preset in metres: grand-prix, kart, formula-student or f1tenth; for gates, crazyflie or fpv
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Read keys from a TOML file; `hairpin config` prints them all
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Set a key, such as `half_width=0.05` or `rad=[0.1,0.4]`
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected KEY=VALUE")
}

impl ConfigOptions {
    pub fn names_generator(&self) -> bool {
        self.generator.is_some()
    }

    /// The checked config.
    pub fn config(&self) -> Result<Config> {
        self.config_of(false)
    }

    /// Likewise, where it must be one of `gates`.
    pub fn config_of(&self, gates: bool) -> Result<Config> {
        let preset = self.preset.as_deref().or(gates.then_some("gates"));
        let mut config = preset.map_or(Ok(Config::default()), Config::preset)?;
        if let Some(path) = &self.config {
            let text = std::fs::read_to_string(path)
                .map_err(|source| Error::Io { path: path.clone(), source })?;
            config
                .update_from_toml(&text)
                .map_err(|error| Error::Input(format!("{}: {error}", path.display())))?;
        }
        if let Some(generator) = &self.generator {
            config.generator = generator.parse()?;
        }
        for (key, value) in &self.set {
            config.set_text(key, value)?;
        }
        if gates && !config.gates.gates {
            return Err(Error::setting(
                "preset",
                "must be gates, crazyflie or fpv for gate courses",
            ));
        }
        config.check()?;
        for key in config.idle_keys() {
            let needs = if key.ends_with("_range") {
                "bezier with `style_sampling`"
            } else {
                "another generator"
            };
            eprintln!("warning: `{key}` has no effect here: it is for {needs}");
        }
        Ok(config)
    }
}

#[derive(Args)]
pub struct DeviceOptions {
    /// Where to run: auto, cuda, wgpu or cpu
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub backend: Backend,
    /// Which of the backend's devices, as `hairpin devices` numbers them
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub device: usize,
}

impl DeviceOptions {
    pub fn open(&self) -> Result<Device> {
        Device::open(self.backend, self.device)
    }
}

#[derive(Args)]
pub struct SeedOptions {
    /// How many tracks [default: 24 for generate, 4096 for bench]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// The run's seed. Runs seldom overlap, and never have a track seed below 16777216
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Make the tracks with seeds A to B - 1, such as to replay one
    #[arg(long, value_name = "A..B", value_parser = seed_range, conflicts_with_all = ["count", "seed"])]
    track_seeds: Option<Seeds>,
}

fn seed_range(text: &str) -> Result<Seeds, &'static str> {
    let ends = text
        .split_once("..")
        .and_then(|(first, end)| Some((first.parse::<u64>().ok()?, end.parse::<u64>().ok()?)));
    match ends.ok_or("expected two whole numbers, A..B")? {
        (first, end) if first >= end => Err("the range is empty or reversed"),
        (_, end) if end > 1 << 32 => Err("track seeds end at 4294967295"),
        (first, end) => Ok(Seeds::counting_from(first as u32, (end - first) as usize)),
    }
}

impl SeedOptions {
    pub fn seeds(&self, default_count: usize) -> Seeds {
        let count = self.count.map_or(default_count, |count| count as usize);
        self.track_seeds.clone().unwrap_or_else(|| Seeds::run(self.seed, count))
    }
}
