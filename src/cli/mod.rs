//! The `hairpin` command, which the Python package also installs.

mod bench;
mod check;
mod convert;
mod generate;
mod input;
mod line;
mod options;
mod output;
mod verify;

use std::ffi::OsString;
use std::io::Write;

use clap::{Parser, Subcommand};

use self::options::ConfigOptions;
use crate::{Backend, Device, Result};

/// Closed, drivable race tracks from seeds, on CUDA, WGPU or the CPU.
#[derive(Parser)]
#[command(name = "hairpin", bin_name = "hairpin", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make tracks and write them to a file
    Generate(generate::Generate),
    /// Make gate courses for drones, and write them to a file
    Gates(generate::Generate),
    /// Write a file's tracks, or a real circuit, in another format
    Convert(convert::Convert),
    /// Measure a file's tracks and say where their defects are; exits with 1 if any has one
    Check(check::Check),
    /// Time the making of tracks
    Bench(bench::Bench),
    /// List the devices of each backend, or why it has none
    Devices,
    /// Print the full config as commented TOML
    Config(ConfigOptions),
    /// Cross-check a GPU backend against the CPU
    Verify(verify::Verify),
}

/// Runs the command with `args`, the first of which is its name, and returns its exit status:
/// 0 for success, 1 for a failure and 2 for a malformed command line.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = match Cli::try_parse_from(args) {
        Ok(cli) => cli.command,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let passed = match command {
        Command::Generate(generate) => generate.run(false).map(|()| true),
        Command::Gates(generate) => generate.run(true).map(|()| true),
        Command::Convert(convert) => convert.run().map(|()| true),
        Command::Check(check) => check.run(),
        Command::Bench(bench) => bench.run().map(|()| true),
        Command::Devices => devices().map(|()| true),
        Command::Config(options) => {
            options.config().map(|config| say(config.to_commented_toml().trim_end())).map(|()| true)
        }
        Command::Verify(verify) => verify.run(),
    };
    u8::from(!passed.inspect_err(|error| eprintln!("error: {error}")).unwrap_or(false))
}

/// Prints a line. Unlike `println!`, it does not panic when a pipe such as `head` closes.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn devices() -> Result<()> {
    for backend in [Backend::Cuda, Backend::Wgpu, Backend::Cpu] {
        match Device::list(backend) {
            Ok(names) => names
                .iter()
                .enumerate()
                .for_each(|(ordinal, name)| say(format!("{backend:<4} {ordinal}  {name}"))),
            Err(error) => say(format!("{backend:<4} -  {error}")),
        }
    }
    say(format!("auto takes {}", Device::open(Backend::Auto, 0)?));
    Ok(())
}
