//! `hairpin._native`, the compiled half of the Python package.
//!
//! The half in `hairpin/` holds the signatures, docstrings and NumPy conversions. This one takes
//! bytes and DLPack capsules, and checks whatever memory safety rests on.

mod array;
mod cars;
mod config;
mod course;
mod files;
mod following;
mod fork;
mod input;
mod line;
mod pipeline;
mod query;
mod race;
mod state;
mod tensor;
mod tracks;
mod work;

#[pyo3::pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    use crate::io::Format;
    use crate::query::Output;

    #[pymodule_export]
    use super::array::Array;
    #[pymodule_export]
    use super::cars::{Cars, bicycle_for};
    #[pymodule_export]
    use super::config::{Config, Device, Seeds, devices, look_for_nvrtc_in};
    #[pymodule_export]
    use super::course::{Course, GateCourse};
    #[pymodule_export]
    use super::files::{load, save};
    #[pymodule_export]
    use super::following::{BorderPoses, Grids, Walls};
    #[pymodule_export]
    use super::fork::{after_fork, before_fork};
    #[pymodule_export]
    use super::line::RacingLines;
    #[pymodule_export]
    use super::pipeline::{Pipeline, centerlines};
    #[pymodule_export]
    use super::query::{
        Answers, ask, border_poses, fan, from_road_coordinates, obstacles, spawn, speed_profile,
    };
    #[pymodule_export]
    use super::race::Race;
    #[pymodule_export]
    use super::tracks::Tracks;

    #[pymodule_init]
    fn add_lists(module: &Bound<PyModule>) -> PyResult<()> {
        let generators = crate::Generator::ALL.iter().map(|generator| generator.name());
        let presets =
            |all: &[crate::Preset]| Vec::from_iter(all.iter().map(|it| (it.name, it.about)));
        let defects = crate::Defects::all().iter_names().map(|(name, bit)| (name, bit.bits()));
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("GENERATORS", Vec::from_iter(generators))?;
        module.add("PRESETS", presets(crate::Preset::ALL))?;
        module.add("GATE_PRESETS", presets(crate::Preset::GATES))?;
        module.add("FORMATS", Vec::from_iter(Format::all().map(Format::name)))?;
        module.add(
            "OUTPUTS",
            Vec::from_iter(Output::ALL.iter().map(|output| (output.name(), output.about()))),
        )?;
        module.add("DEFECTS", Vec::from_iter(defects))?;
        module.add("FIELDS", super::tracks::fields())
    }

    #[pyfunction]
    fn run_command(py: Python, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| crate::cli::run(args))
    }
}
