//! The list of formats.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, Result, choices};

/// A way to write tracks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// NumPy arrays of a whole batch.
    Npz,
    /// The same fields as text.
    Json,
    /// A drawing of a batch.
    Svg,
    /// The same drawing in pixels.
    Png,
    /// TUMFTM's table of centerline and widths.
    Tumftm,
    /// An F1TENTH occupancy map with its centerline and its racing line, in a folder.
    F1tenth,
    /// Formula Student cones, for FSDS and EUFS.
    Cones,
    /// ASAM OpenDRIVE 1.7, as CARLA reads it.
    OpenDrive,
    /// Binary glTF meshes of the road, the walls and any terrain.
    Gltf,
    /// A MuJoCo scene with walls, and a floor or a heightfield.
    Mjcf,
    /// Formula Student cones, for PacSim.
    Pacsim,
    /// A racing line with its speeds, as F1TENTH's simulators read it.
    Raceline,
    /// TUMRT's table of both borders in three dimensions.
    Tumrt,
    /// An OpenUSD scene with colliders, for Isaac Sim.
    Usd,
    /// A gate course as lsy_drone_racing's TOML.
    Lsy,
}

/// Each format's name and extension. Of two with the same extension, it picks the first.
const NAMES: [(Format, &str, &str); 15] = [
    (Format::Npz, "npz", ".npz"),
    (Format::Json, "json", ".json"),
    (Format::Svg, "svg", ".svg"),
    (Format::Png, "png", ".png"),
    (Format::Tumftm, "tumftm", ".csv"),
    (Format::F1tenth, "f1tenth", ""),
    (Format::Cones, "cones", ".csv"),
    (Format::OpenDrive, "opendrive", ".xodr"),
    (Format::Gltf, "gltf", ".glb"),
    (Format::Mjcf, "mjcf", ".xml"),
    (Format::Pacsim, "pacsim", ".yaml"),
    (Format::Raceline, "raceline", ".csv"),
    (Format::Tumrt, "tumrt", ".csv"),
    (Format::Usd, "usd", ".usda"),
    (Format::Lsy, "lsy", ".toml"),
];

impl Format {
    /// Every format.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.into_iter().map(|(format, ..)| format)
    }

    /// What users type.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// With its dot, or empty for a folder.
    pub fn extension(self) -> &'static str {
        NAMES[self as usize].2
    }

    /// The format that a path's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = format!(".{}", path.extension()?.to_str()?);
        Self::all().find(|format| format.extension().eq_ignore_ascii_case(&extension))
    }

    /// Whether it holds one track in metres for a simulator, rather than a batch in any unit.
    pub fn is_for_simulators(self) -> bool {
        !matches!(self, Self::Npz | Self::Json | Self::Svg | Self::Png)
    }

    /// Whether it holds or shows heights and banking.
    pub fn has_height(self) -> bool {
        !matches!(self, Self::Tumftm | Self::F1tenth | Self::Cones | Self::Pacsim | Self::Raceline)
    }

    /// Refuses a batch of the kind that it cannot hold.
    pub(crate) fn check_kind(self, has_gates: bool) -> Result<()> {
        let holds_gates = |format: &Self| {
            !format.is_for_simulators() || format.is_scene() || *format == Self::Lsy
        };
        let problem = match has_gates {
            true if !holds_gates(&self) => {
                let others = Vec::from_iter(Self::all().filter(holds_gates).map(Self::name));
                format!("{self} files hold roads, and gate courses go in {}", others.join(", "))
            }
            false if self == Self::Lsy => format!("{self} files hold gate courses, and not roads"),
            _ => return Ok(()),
        };
        Err(Error::Input(problem))
    }

    /// Whether it is a scene in three dimensions, which can hold several tracks.
    pub(crate) fn is_scene(self) -> bool {
        matches!(self, Self::Gltf | Self::Mjcf | Self::Usd)
    }
}

impl FromStr for Format {
    type Err = Error;

    /// # Errors
    ///
    /// No format has this name.
    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|format| format.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let choices = choices(name, Self::all().map(Self::name));
            Error::setting("format", format!("cannot be `{name}`: {choices}"))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
