//! The table of both borders in three dimensions that TUMRT's racing line planner reads.

use std::io;

use super::road::{ExportRoad, decimal};
use crate::io::geometry::Side;

const HEADER: [&str; 6] = [
    "right_bound_x",
    "right_bound_y",
    "right_bound_z",
    "left_bound_x",
    "left_bound_y",
    "left_bound_z",
];

pub(super) fn render(road: &ExportRoad) -> io::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(HEADER)?;
    for section in &road.lap {
        let end =
            |side| [section.border(side).x, section.border(side).y, section.border_height(side)];
        table.write_record(
            [Side::Right, Side::Left].into_iter().flat_map(end).map(|value| decimal(value, 6)),
        )?;
    }
    table.into_inner().map_err(|error| error.into_error())
}
