//! A batch of slots on a device, and the ways to fill them.

mod arrays;
mod batches;
mod centerlines;
mod configure;
mod fill;
mod gate_line;
mod import;
mod import_kernel;
mod lines;
mod make;
mod own_gates;
mod pool;
mod remeasure;
mod resident;
mod saved;
mod seeds;
mod sizing;
mod spec;
mod store;
mod store_gates;
#[cfg(feature = "python")]
mod worker;

pub use batches::Batches;
pub use centerlines::centerlines;
pub(crate) use remeasure::remeasured;
pub use resident::DeviceTracks;
pub(crate) use saved::Progress;
pub use seeds::Seeds;
pub(crate) use store_gates::{judged_courses, rules_of, stored_size};

use self::spec::KernelSpec;
use crate::backend::{Buffer, Device, Interrupt};
use crate::config::{Columns, Config};
use crate::error::{Error, Result};
use crate::stages::road::PointLimits;
use crate::track::{Layout, Tracks};

/// Makes the tracks of `seeds` on the fastest device, and brings them to the host.
/// [`Tracks::tally`] says why any are invalid.
///
/// # Errors
///
/// [`Error::NoValidTrack`], or as for [`Pipeline::new`] and [`Pipeline::tracks`].
pub fn generate(config: &Config, seeds: &Seeds) -> Result<Tracks> {
    let mut pipeline = Pipeline::new(config, seeds.len(), &Device::auto())?;
    pipeline.generate(seeds)?;
    match pipeline.tracks()? {
        tracks if tracks.valid_count() == 0 && !tracks.is_empty() => {
            Err(Error::NoValidTrack(tracks.tally()))
        }
        tracks => Ok(tracks),
    }
}

/// A batch of slots on one device, with all the memory to fill them again and again.
///
/// On a GPU the calls that fill slots only queue their work. A failure there is reported by the
/// next call that waits, such as [`Pipeline::tracks`]. A clone starts with the same tracks, and
/// neither sees what the other does next.
///
/// ```
/// use hairpin::{Config, Device, Pipeline, Seeds};
///
/// let mut pipeline = Pipeline::new(&Config::default(), 64, &Device::auto())?;
/// pipeline.generate(&Seeds::run(7, 64))?;
/// pipeline.regenerate(&[3, 41])?;
/// assert_eq!(pipeline.tracks()?.valid_count(), 64);
/// # Ok::<(), hairpin::Error>(())
/// ```
#[derive(Clone)]
pub struct Pipeline {
    config: Config,
    columns: Columns,
    /// What the config and the columns call for, which a set `capacity` may overrule.
    needed: PointLimits,
    /// The most points that any config of this pipeline may call for.
    allowed: usize,
    /// Fits every config so far, so that going back to one compiles nothing.
    spec: KernelSpec,
    table: Buffer,
    /// Each slot's place in its sequence of fresh seeds, which a replay leaves alone.
    fresh_seeds: Buffer,
    /// Whether `generate` has started those sequences.
    is_seeded: bool,
    /// It was made of the user's own tracks, and has generated none since.
    is_imported: bool,
    pub(crate) pool: Option<pool::Pool>,
    tracks: DeviceTracks,
}

impl Pipeline {
    /// A pipeline of `len` empty slots.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] if the config is refused, and
    /// [`Error::OutOfMemory`] if the batch does not fit.
    pub fn new(config: &Config, len: usize, device: &Device) -> Result<Self> {
        Self::with_limits(config, sizing::needed(config, &Columns::new())?, len, device)
    }

    fn with_limits(
        config: &Config,
        needed: PointLimits,
        len: usize,
        device: &Device,
    ) -> Result<Self> {
        device.or_next(|device| {
            let pipeline = Self::empty(config, needed, len, device)?;
            // Later would be too late to move on.
            if device.is_automatic() {
                pipeline.compile()?;
            }
            Ok(pipeline)
        })
    }

    fn layout(config: &Config, needed: PointLimits, tracks: usize) -> Layout {
        let capacity = sizing::applied(config, needed).points;
        Layout { tracks, capacity, ..Layout::of(config) }
    }

    fn empty(config: &Config, needed: PointLimits, len: usize, device: &Device) -> Result<Self> {
        let tracks = DeviceTracks::empty(device, Self::layout(config, needed, len))?;
        Self::holding(config, needed, tracks, false)
    }

    /// `tracks` have the capacity that the config calls for, and its gates.
    fn holding(
        config: &Config,
        needed: PointLimits,
        tracks: DeviceTracks,
        is_imported: bool,
    ) -> Result<Self> {
        let (PointLimits { beads, points }, len) = (sizing::applied(config, needed), tracks.len());
        let spec = KernelSpec::new(config, beads.max(points), tracks.device());
        let mut pipeline = Self {
            config: config.clone(),
            columns: Columns::new(),
            needed,
            allowed: points.max(needed.points),
            spec: KernelSpec { hilly: tracks.is_hilly(), ..spec },
            table: tracks.queue.allocate_temporary(0)?,
            fresh_seeds: tracks.queue.upload(&Vec::from_iter(Seeds::run(0, len).iter()))?,
            is_seeded: false,
            pool: None,
            is_imported,
            tracks,
        };
        pipeline.adopt(config.clone(), Columns::new(), needed).map(|()| pipeline)
    }

    /// The config in use.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        self.tracks.len()
    }

    /// Whether there are no slots.
    pub fn is_empty(&self) -> bool {
        self.tracks.is_empty()
    }

    /// Rows that each track has in the arrays, used or not.
    pub fn capacity(&self) -> usize {
        self.tracks.capacity()
    }

    /// The tracks where they are.
    pub fn resident(&self) -> &DeviceTracks {
        &self.tracks
    }

    /// Waits, and brings the tracks to the host. They stay as they are whatever the pipeline does
    /// next. On the CPU they share its memory, so drop them first to spare it an allocation.
    ///
    /// # Errors
    ///
    /// [The wait](Pipeline::wait) fails, or they do not fit in the host's memory.
    pub fn tracks(&self) -> Result<Tracks> {
        self.tracks.download()
    }

    /// Waits until the device has finished.
    ///
    /// # Errors
    ///
    /// [`Error::Launch`] if any of its work failed, and
    /// [`Error::Recording`] while a CUDA graph is being recorded.
    pub fn wait(&self) -> Result<()> {
        self.tracks.wait()
    }

    /// Sets a check that can stop a long call on the CPU with
    /// [`Error::Interrupted`]. Each slot then holds a whole track, old or new, or is empty.
    pub fn set_interrupt(&mut self, interrupt: Option<Interrupt>) {
        self.tracks.queue.set_interrupt(interrupt);
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Pipeline {{ generator: {}, {:?} }}", self.config.generator, self.tracks)
    }
}

#[cfg(all(test, feature = "cuda"))]
mod tests;
