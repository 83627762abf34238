//! The options that say where and how tracks are written.

use std::path::PathBuf;

use clap::Args;

use super::line::LineArgs;
use crate::io::{Format, Precision, SaveOptions, Saved};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// The file, or for several tracks in a simulator's format the folder. The extension picks the
    /// format: .npz, .json, .svg, .png, .csv (tumftm), .xodr, .glb, .xml (mjcf), .usda, .yaml (pacsim) or .toml (lsy)
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// npz, json, svg, png, tumftm, f1tenth, cones, opendrive, gltf, mjcf, pacsim, raceline, tumrt, usd or lsy
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// The road's mean width in a simulator's file; the whole track is scaled to it. A file
    /// without widths is given this one instead
    #[arg(long, value_name = "METRES")]
    width: Option<f64>,
    /// Write invalid tracks for simulators too, marked as such
    #[arg(long)]
    keep_invalid: bool,
    /// npz: write points as float16
    #[arg(long)]
    f16: bool,
    /// f1tenth: the size of a pixel [default: 0.05 where it fits]. gltf, mjcf, usd: of a terrain's cell
    #[arg(long, value_name = "METRES")]
    resolution: Option<f64>,
    /// cones, pacsim: the longest gap between two [default: 4]
    #[arg(long, value_name = "METRES")]
    cone_spacing: Option<f64>,
    /// gltf, mjcf, usd: the height of the walls [default: a tenth of the road's width]
    #[arg(long, value_name = "METRES")]
    wall_height: Option<f64>,
    /// gltf, mjcf, usd: write one scene with all the tracks side by side
    #[arg(long)]
    tile: bool,
    #[command(flatten)]
    line: LineArgs,
}

impl OutputOptions {
    pub fn save_options(&self) -> SaveOptions {
        SaveOptions {
            format: self.format,
            width: self.width,
            keep_invalid: self.keep_invalid,
            precision: if self.f16 { Precision::F16 } else { Precision::F32 },
            resolution: self.resolution,
            cone_spacing: self.cone_spacing,
            wall_height: self.wall_height,
            tile: self.tile,
            line: self.line.options(),
        }
    }

    /// Has Ctrl-C, `kill` and a closed terminal remove unfinished files before they end the process.
    pub fn tidy_on_interrupt() {
        #[cfg(unix)]
        {
            use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
            use signal_hook::{iterator::Signals, low_level::emulate_default_handler};

            // `nohup` has a run ignore these so that it outlives its terminal. A handler would undo that.
            let from_terminal = [SIGHUP, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal));
            let Ok(mut signals) = Signals::new(from_terminal.chain([SIGINT, SIGTERM])) else {
                return;
            };
            std::thread::spawn(move || {
                for signal in signals.forever() {
                    crate::io::abandon_and(|| drop(emulate_default_handler(signal)));
                }
            });
        }
    }

    /// Says how what was written differs from the batch.
    pub fn warn(&self, saved: &Saved) {
        if let Some(first) = saved.skipped.first() {
            let count = saved.skipped.len();
            eprintln!(
                "warning: invalid tracks were left out: {count}, from track {first} on; --keep-invalid writes them"
            );
        }
        if saved.flattened {
            eprintln!("warning: {}", Saved::FLATTENED);
        }
        if saved.older > 0 {
            eprintln!(
                "warning: {} also holds tracks of an earlier export: {}",
                self.output.display(),
                saved.older
            );
        }
    }
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
