//! The table of a racing line, in the conventions of F1TENTH's simulators.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::io;

use kurbo::{Point, Vec2};

use super::road::{ExportRoad, decimal};
use crate::Track;
use crate::io::geometry::direction;
use crate::query::{LineConfig, LineOptions, SpeedLimits};

/// The line of `track`, which is `road` at its own size. The `options` are in metres.
pub(super) fn render(road: &ExportRoad, track: Track, options: LineOptions) -> io::Result<Vec<u8>> {
    let scale = road.scale;
    let plan = |config: LineConfig| {
        track.racing_line(config.scaled(scale.recip() as f32)).map_err(io::Error::other)
    };
    let mut config = options.over(LineConfig::for_track(track, Some(scale as f32)));
    let mut line = plan(config)?;
    // Skewed cross-sections overstate a road's width, and a default is no reason to refuse it.
    while !line.fits && options.margin.is_none() && config.margin > 0.0 {
        config.margin = if config.margin > 0.05 { config.margin / 2.0 } else { 0.0 };
        line = plan(config)?;
    }
    let LineConfig {
        objective,
        margin,
        limits: SpeedLimits { top_speed, grip, acceleration, braking },
        ..
    } = config;
    if !line.fits && options.margin.is_some() {
        let narrowest = scale * f64::from(track.widths().fold(f32::INFINITY, f32::min));
        return Err(io::Error::other(format!(
            "its road is too narrow for a `margin` of {margin} m on both sides: it is {narrowest:.2} m wide at its narrowest"
        )));
    }

    let mut table = format!(
        "# least {objective}, {:.3} s a lap; margin {margin} m, top speed {top_speed} m/s; \
         grip {grip}, acceleration {acceleration} and braking {braking} m/s2\n",
        line.lap_time
    );
    // Readers that skip three lines find the first row either way.
    let _ = writeln!(table, "# {}", road.warning.as_deref().unwrap_or("psi is 0 along +x"));
    table.push_str("# s_m; x_m; y_m; psi_rad; kappa_radpm; vx_mps; ax_mps2\n");
    let (count, origin) = (line.points.len(), Vec2::from(<(f64, f64)>::from(track.origin())));
    let point = |index: usize| {
        let [x, y] = line.points[index % count].map(f64::from);
        ((Point::new(x, y) + origin).to_vec2() * scale).to_point()
    };
    let speed = |index: usize| scale * f64::from(line.speed[index % count]);
    let mut distance = 0.0;
    for index in 0..=count {
        let (here, step) = (point(index), point(index).distance(point(index + 1)));
        let heading = direction(point(index + count - 1), point(index + 1)).atan2().rem_euclid(TAU);
        let acceleration =
            (speed(index + 1).powi(2) - speed(index).powi(2)) / (2.0 * step.max(1e-9));
        let curvature = f64::from(line.curvature[index % count]) / scale;
        let row = [distance, here.x, here.y, heading, curvature, speed(index), acceleration];
        let _ = writeln!(table, "{}", row.map(|value| decimal(value, 7)).join(";"));
        distance += step;
    }
    Ok(table.into())
}
