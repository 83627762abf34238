//! `hairpin verify`.

use clap::Args;

use super::options::{ConfigOptions, DeviceOptions};
use super::say;
use crate::{
    Backend, Config, Device, Error, Gates, Generator, Pipeline, Result, Seeds, Track, Tracks,
};

/// Roads agree when no point is more than this many half-widths from its twin.
const TOLERANCE: f32 = 0.01;
/// Rounding tips a few tracks over a threshold, such as into another attempt.
const AGREEING: f64 = 0.99;
/// A chaotic generator's tracks cannot agree, so their mean measures must, to this share.
const MEAN_TOLERANCE: f32 = 0.12;
const CHAOTIC_COUNT: usize = 24;

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    device: DeviceOptions,
    /// Tracks to compare for each generator
    #[arg(short = 'n', long, value_name = "N", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
}

impl Verify {
    /// Whether the backends agree. With no config given, it tries every generator.
    pub fn run(&self) -> Result<bool> {
        let config = self.config.config()?;
        let device = match self.device.backend {
            Backend::Cpu => {
                return Err(Error::Input(
                    "the CPU is the reference: pass --backend cuda or wgpu".into(),
                ));
            }
            Backend::Auto => Device::open(Backend::Cuda, self.device.device)
                .or_else(|_| Device::open(Backend::Wgpu, self.device.device))?,
            _ => self.device.open()?,
        };
        say(format!("{device} against the CPU"));
        let generators =
            if self.config.names_generator() || config.generator != Generator::Bezier.into() {
                config.generator.generators().collect()
            } else {
                Generator::ALL.to_vec()
            };
        let mut passed = true;
        for generator in generators {
            let chaotic = generator.is_chaotic();
            let config = Config { generator: generator.into(), ..config.clone() };
            let seeds = Seeds::run(0, if chaotic { CHAOTIC_COUNT } else { self.count as usize });
            let [ours, reference] = [&device, &Device::cpu()].map(|device| {
                let mut pipeline = Pipeline::new(&config, seeds.len(), device)?;
                pipeline.generate(&seeds)?;
                pipeline.tracks()
            });
            let (agrees, figures) = if chaotic {
                compare_means(&ours?, &reference?)
            } else {
                compare_roads(&ours?, &reference?)
            };
            say(format!("{} {generator:<10} {figures}", if agrees { "ok  " } else { "FAIL" }));
            passed &= agrees;
        }
        Ok(passed)
    }
}

fn agree(a: Track, b: Track) -> bool {
    if let Some((ours, theirs)) = a.gates().zip(b.gates()) {
        let points = |gates: Gates| {
            [gates.line(), &Vec::from_iter(gates.iter().map(|it| it.position))].concat()
        };
        let (p, q) = (points(ours), points(theirs));
        let near = |(p, q): (&f32, &f32)| (p - q).abs() <= TOLERANCE * 0.5 * theirs.width();
        return a.is_valid() == b.is_valid()
            && p.len() == q.len()
            && p.as_flattened().iter().zip(q.as_flattened()).all(near);
    }
    let near = |(p, q): (&[f32; 2], &[f32; 2])| {
        (p[0] - q[0]).hypot(p[1] - q[1]) <= TOLERANCE * b.half_width()
    };
    let lines = [(a.center(), b.center()), (a.left(), b.left()), (a.right(), b.right())];
    a.is_valid() == b.is_valid()
        && a.count() == b.count()
        && lines.iter().all(|(p, q)| p.iter().zip(*q).all(near))
}

fn compare_roads(ours: &Tracks, reference: &Tracks) -> (bool, String) {
    let agreeing = ours.iter().zip(reference.iter()).filter(|&(a, b)| agree(a, b)).count();
    let (count, valid) = (ours.len(), ours.valid_count());
    let figures =
        format!("{agreeing} of {count} roads agree to {TOLERANCE} half-widths; {valid} are valid");
    (agreeing as f64 >= (AGREEING * count as f64).floor().max(1.0), figures)
}

fn compare_means(ours: &Tracks, reference: &Tracks) -> (bool, String) {
    let ratio = |measure: fn(Track) -> f32| {
        ours.iter().map(measure).sum::<f32>() / reference.iter().map(measure).sum::<f32>()
    };
    let (length, compactness) =
        (ratio(|track| track.length()), ratio(|track| track.measures().compactness));
    let (count, valid) = (ours.len(), ours.valid_count());
    let alike = [length, compactness].iter().all(|ratio| (ratio - 1.0).abs() <= MEAN_TOLERANCE);
    let figures = format!(
        "length {length:.3} and compactness {compactness:.3} of the CPU's; {valid} of {count} are valid"
    );
    (alike && valid + 2 >= reference.valid_count(), figures)
}

#[test]
fn other_tracks_do_not_pass() {
    let make = |keys: &str| {
        let mut pipeline =
            Pipeline::new(&Config::from_toml(keys).unwrap(), 24, &Device::cpu()).unwrap();
        pipeline.generate(&Seeds::run(0, 24)).and_then(|()| pipeline.tracks()).unwrap()
    };
    let [reference, wider, larger] = ["", "half_width = 0.102", "scale = 2"].map(make);
    assert!(compare_roads(&reference, &reference).0 && !compare_roads(&wider, &reference).0);
    assert!(compare_means(&wider, &reference).0 && !compare_means(&larger, &reference).0);
}
