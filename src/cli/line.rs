//! The options that choose a racing line and its car.

use clap::Args;

use crate::query::{LineOptions, Objective};

/// Those left out suit the track's size.
#[derive(Args)]
#[command(next_help_heading = "Racing line")]
pub struct LineArgs {
    /// What the line makes least: curvature or time [default: curvature]. Pictures then show it
    #[arg(long, value_name = "WHAT")]
    line: Option<Objective>,
    /// The least distance from the line to a border
    #[arg(long, value_name = "M")]
    margin: Option<f32>,
    /// The car's greatest speed
    #[arg(long, value_name = "V")]
    top_speed: Option<f32>,
    /// Its greatest acceleration in any direction, which turning and changing speed share
    #[arg(long, value_name = "A")]
    grip: Option<f32>,
    /// Its greatest rate of gaining speed
    #[arg(long, value_name = "A")]
    acceleration: Option<f32>,
    /// Its greatest rate of losing speed
    #[arg(long, value_name = "A")]
    braking: Option<f32>,
}

impl LineArgs {
    pub fn options(&self) -> LineOptions {
        let Self { line: objective, margin, top_speed, grip, acceleration, braking } = *self;
        LineOptions { objective, margin, top_speed, grip, acceleration, braking }
    }
}
