//! All the parameters of a batch, and the checks across them.

mod history;
mod presets;
mod text;

pub(crate) use history::{Columns, ConfigHistory, widen};
pub use presets::Preset;
pub use text::KeyInfo;
use toml::Value;

use crate::error::{Error, Result, closest};
use crate::generators::{Context, Corners, Generator, GeneratorParams, Mix, ScratchSize, Shape};
use crate::settings::{Group, Info, Numbered, Setting, Table};
use crate::stages::road::{MAX_SPACING, PointLimits};
use crate::stages::{Bounds, GateParams, Hills, Relax, RoadParams};

/// The most samples in a generator's spline.
const MAX_SAMPLES: usize = 65_536;

/// Gives each of these the next block of the kernels' table.
macro_rules! number_groups {
    ($first:expr;) => {
        const GROUPS: usize = $first;
    };
    ($first:expr; $group:ty, $($rest:ty,)*) => {
        impl Numbered for $group {
            const NUMBER: usize = $first;
        }
        number_groups!($first + 1; $($rest,)*);
    };
}
number_groups!(Generator::ALL.len(); Mix, Shape, Corners, RoadParams, Relax, Bounds, Hills, GateParams, PointLimits, ConfigHistory,);

/// What tracks to make. With a track's seed, it fixes the track.
///
/// The fields are typed. Files, the command and Python use one flat set of keys, which is also how
/// a config serializes:
///
/// ```
/// use hairpin::{Config, Generator};
///
/// let mut typed = Config::new(Generator::Polar);
/// typed.generators.polar.num_knots = 8;
/// typed.road.half_width = (0.04..=0.08).into();
///
/// let flat = "generator = 'polar'\npolar_num_knots = 8\nhalf_width = [0.04, 0.08]";
/// assert_eq!(typed, Config::from_toml(flat)?);
/// # Ok::<(), hairpin::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// The generator, or several with weights.
    pub generator: Mix,
    /// What all generators share.
    pub shape: Shape,
    /// The corners of `bezier` and `hull`.
    pub corners: Corners,
    /// Each generator's own parameters.
    pub generators: GeneratorParams,
    /// The road's width and output points.
    pub road: RoadParams,
    /// The solver that makes room for the road.
    pub relax: Relax,
    /// Limits on length, radius and straights.
    pub bounds: Bounds,
    /// Heights and banking.
    pub hills: Hills,
    /// Gate courses for drones, in place of roads.
    pub gates: GateParams,
}

impl Config {
    /// The defaults, with this generator or mix.
    pub fn new(generator: impl Into<Mix>) -> Self {
        Self { generator: generator.into(), ..Self::default() }
    }

    /// Sets a flat key. Its limits are left to [`Config::check`].
    ///
    /// # Errors
    ///
    /// The key is unknown, or the value has another type.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<&mut Self> {
        let value = value.into();
        if key == "generator" {
            self.generator = Mix::from_value(&value)?;
            return Ok(self);
        }
        let Self { shape, corners, generators, road, relax, bounds, hills, gates, generator: _ } =
            self;
        let shared: [&mut dyn Group; 7] = [shape, corners, road, relax, bounds, hills, gates];
        let found = shared
            .into_iter()
            .chain(generators.groups_mut())
            .find_map(|group| group.entry_mut(key));
        let setting = found.ok_or_else(|| unknown(key))?;
        setting
            .assign(&value)
            .map_err(|wanted| Error::setting(key, format!("must be {wanted}, not {value}")))?;
        Ok(self)
    }

    /// Checks every value.
    ///
    /// # Errors
    ///
    /// One is outside its limits, or some do not go together.
    pub fn check(&self) -> Result<()> {
        self.check_with(|| self.bounds.check(self.road.half_width.high()))
    }

    /// Likewise, with another check of whether the bounds go together.
    pub(crate) fn check_with(&self, check_bounds: impl FnOnce() -> Result<()>) -> Result<()> {
        for (info, setting) in self.entries() {
            if let Some([low, high]) = setting.extent() {
                check_number(info, low)?;
                check_number(info, high)?;
                if low > high {
                    return Err(Error::setting(
                        info.name,
                        format!("is a reversed range: [{low}, {high}]"),
                    ));
                }
            }
        }
        let narrowest = self.road.half_width.low();
        if self.road.spacing.is_some_and(|spacing| spacing > MAX_SPACING * narrowest * (1.0 + 1e-6))
        {
            let problem = format!("must be at most 1.5 times `half_width`, which is {narrowest}");
            return Err(Error::setting("spacing", problem));
        }
        if self.road.min_half_width.is_some_and(|least| least > narrowest * (1.0 + 1e-6)) {
            let problem = format!("must not exceed `half_width`, which is {narrowest}");
            return Err(Error::setting("min_half_width", problem));
        }
        check_bounds()?;
        self.check_kind()?;
        for generator in self.generator.generators() {
            self.generators.of(generator).check(&self.context())?;
        }
        if self.scratch_size().large > MAX_SAMPLES {
            let problem = format!("is too high: a spline may have {MAX_SAMPLES} samples in all");
            return Err(Error::setting("num_points_per_segment", problem));
        }
        Ok(())
    }

    /// Refuses the keys of roads for gate courses, and those of gate courses for roads.
    fn check_kind(&self) -> Result<()> {
        let defaults = Self::default();
        let first_change = |own: &dyn Group, default: &dyn Group| {
            let mut pairs = own.entries().into_iter().zip(default.entries());
            pairs
                .find(|(own, default)| own.1.value() != default.1.value())
                .map(|(own, _)| own.0.name)
        };
        let (misplaced, why) = if self.gates.gates {
            self.gates.check()?;
            let of_roads = first_change(&self.hills, &defaults.hills)
                .or(first_change(&self.relax, &defaults.relax));
            (of_roads, "is for roads, and not for gate courses")
        } else {
            (
                first_change(&self.gates, &defaults.gates),
                "is for gate courses: start from the preset `gates`, `crazyflie` or `fpv`",
            )
        };
        misplaced.map_or(Ok(()), |key| Err(Error::setting(key, why)))
    }

    /// Keys that differ from their defaults but that nothing reads, such as `rad` with `polar`.
    pub fn idle_keys(&self) -> Vec<&'static str> {
        let used = || self.generator.generators().map(|generator| self.generators.of(generator));
        let defaults = Self::default();
        let mut idle = Vec::new();
        for (group, default) in self.groups().into_iter().zip(defaults.groups()) {
            let is = |other: &dyn Group| other.title() == group.title();
            let read = used()
                .any(|family| is(family) || is(&self.corners) && family.uses_corners())
                || self.shared_groups().into_iter().any(is);
            for ((info, setting), (_, default)) in
                group.entries().into_iter().zip(default.entries())
            {
                let unsampled = is(&self.generators.bezier)
                    && info.name.ends_with("_range")
                    && !self.generators.bezier.style_sampling;
                if (!read || unsampled) && setting.value() != default.value() {
                    idle.push(info.name);
                }
            }
        }
        idle
    }

    fn shared_groups(&self) -> [&dyn Group; 6] {
        [&self.shape, &self.road, &self.relax, &self.bounds, &self.hills, &self.gates]
    }

    fn groups(&self) -> Vec<&dyn Group> {
        let own =
            Generator::ALL.iter().map(|&generator| self.generators.of(generator) as &dyn Group);
        self.shared_groups().into_iter().chain([&self.corners as &dyn Group]).chain(own).collect()
    }

    fn entries(&self) -> impl Iterator<Item = (&'static Info, &dyn Setting)> {
        self.groups().into_iter().flat_map(Group::entries)
    }

    /// The key `name`, if each track can have its own value of it.
    pub(crate) fn varying(&self, name: &str) -> Result<&'static Info> {
        match self.entries().find(|(info, _)| info.name == name) {
            Some((info, setting)) if setting.varies() => Ok(info),
            None if name != "generator" => Err(unknown(name)),
            _ => Err(Error::setting(name, "is the same for all tracks of a batch")),
        }
    }

    pub(crate) fn context(&self) -> Context<'_> {
        Context {
            shape: &self.shape,
            corners: &self.corners,
            road: &self.road,
            bounds: &self.bounds,
        }
    }

    /// The scratch memory that any generator in use needs.
    pub(crate) fn scratch_size(&self) -> ScratchSize {
        let sizes = self
            .generator
            .generators()
            .map(|generator| self.generators.of(generator).scratch_size(&self.context()));
        sizes.fold(ScratchSize::default(), ScratchSize::max)
    }

    /// The values as kernels read them.
    pub(crate) fn table(&self) -> Table {
        let mut table = Table::new(GROUPS);
        self.generator.write(&mut table);
        self.entries().for_each(|(info, setting)| table.set(info.key, setting.entry()));
        table
    }
}

pub(crate) fn check_number(info: &Info, number: f64) -> Result<()> {
    // As kernels see them, and as the limits are printed.
    let is_within = |limits: &std::ops::RangeInclusive<f64>| {
        (*limits.start() as f32..=*limits.end() as f32).contains(&(number as f32))
    };
    let problem = match &info.limits {
        _ if !(number as f32).is_finite() => "must be finite".to_owned(),
        Some(limits) if !is_within(limits) => {
            format!("must be from {}", text::limits(limits))
        }
        _ => return Ok(()),
    };
    Err(Error::setting(info.name, format!("{problem}, not {}", text::number(number))))
}

fn unknown(key: &str) -> Error {
    let hint = match closest(key, Config::default().keys().iter().map(|key| key.name)) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`hairpin config` lists them".to_owned(),
    };
    Error::setting(key, format!("is not a key: {hint}"))
}
