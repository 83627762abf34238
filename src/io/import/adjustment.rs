//! The report of what an import did to a track.

use std::fmt;

/// Something that [`load`](crate::io::load) changed or left out, to make a road of a file.
/// Lengths and places are in metres, before any scaling to a `width`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Adjustment {
    /// Latitude and longitude became metres east (x) and north (y) of this place.
    Projected {
        /// In degrees north.
        latitude: f64,
        /// In degrees east.
        longitude: f64,
    },
    /// The table's distance column showed that its points are not in metres.
    UnitsFromDistance {
        /// What the points were multiplied by.
        factor: f64,
    },
    /// The table's y is the height, so its z became the track's y.
    HeightInY,
    /// The table has a column of banking that is not surely in radians, so its road is not banked.
    BankingLeftOut,
    /// The gate course also has obstacles, which its line takes no account of.
    ObstaclesLeftOut {
        /// How many.
        count: usize,
    },
    /// The file also has lines that are no loops, such as a pit lane.
    OpenLinesLeftOut {
        /// How many.
        count: usize,
    },
    /// Some blue or yellow cones stand on neither border.
    ConesLeftOut {
        /// How many.
        count: usize,
    },
    /// The map has specks that are too small to be walls.
    SpecksLeftOut {
        /// How many.
        count: usize,
    },
    /// The path ran past its start, and was cut there.
    OverlapCut {
        /// The length that was cut off.
        length: f64,
        /// How far to the side of the start the path passed. Its end was eased over by this much.
        offset: f64,
    },
    /// Samples that nearly coincide with their neighbours were dropped.
    SamplesDropped {
        /// How many.
        count: usize,
        /// The most that this moved the centerline.
        shift: f64,
    },
    /// Points were added on long edges beside a sharp corner. The centerline did not move.
    PointsAdded {
        /// How many.
        count: usize,
    },
    /// A border was moved towards the centerline, where the road would lie on itself.
    BorderTrimmed {
        /// At how many points.
        count: usize,
        /// The most that it moved.
        shift: f64,
        /// The point of the centerline beside which it moved most.
        place: [f64; 2],
    },
}

impl Adjustment {
    /// Adds it to a track's report, in which all dropped samples are one entry.
    pub(super) fn add_to(self, report: &mut Vec<Self>) {
        match (report.last_mut(), self) {
            (
                Some(Self::SamplesDropped { count, shift }),
                Self::SamplesDropped { count: more, shift: further },
            ) => {
                *count += more;
                *shift += further;
            }
            _ => report.push(self),
        }
    }
}

impl fmt::Display for Adjustment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        match *self {
            Self::Projected { latitude, longitude } => write!(
                out,
                "projected to metres east and north of latitude {latitude}, longitude {longitude}"
            ),
            Self::UnitsFromDistance { factor } => {
                write!(out, "multiplied the points by {factor}, to agree with the distance column")
            }
            Self::HeightInY => write!(out, "took y as the height, and x and z as the ground"),
            Self::ObstaclesLeftOut { count } => {
                write!(out, "left out the obstacles, which the line may hit: {count}")
            }
            Self::BankingLeftOut => {
                write!(
                    out,
                    "left out the banking, whose unit is unclear: name its column `banking_rad` or `banking_deg`"
                )
            }
            Self::OpenLinesLeftOut { count } => {
                write!(out, "left out {}", counted(count, "open line"))
            }
            Self::ConesLeftOut { count } => {
                write!(out, "left out {} on neither border", counted(count, "cone"))
            }
            Self::SpecksLeftOut { count } => {
                write!(out, "left out {} in the map", counted(count, "speck"))
            }
            Self::OverlapCut { length, offset } => write!(
                out,
                "cut off {length:.2} m that ran past the start, and eased the end over by {offset:.2} m"
            ),
            Self::SamplesDropped { count, shift } => write!(
                out,
                "dropped {}, which moved the centerline by {shift:.3} m at most",
                counted(count, "close sample")
            ),
            Self::PointsAdded { count } => {
                write!(out, "added {} on long edges beside sharp corners", counted(count, "point"))
            }
            Self::BorderTrimmed { count, shift, place: [x, y] } => write!(
                out,
                "trimmed the inner border at {}, by {shift:.3} m at most, at ({x:.2}, {y:.2})",
                counted(count, "point")
            ),
        }
    }
}
