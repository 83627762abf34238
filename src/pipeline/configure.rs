//! Changing how a pipeline makes its next tracks, and where it writes them.

use super::Pipeline;
use super::sizing;
use super::spec::KernelSpec;
use crate::config::{Columns, Config, ConfigHistory, check_number};
use crate::error::{Error, Result};
use crate::settings::{Table, TableEntry};
use crate::stages::road::PointLimits;
use crate::track::Layout;

impl Pipeline {
    /// Changes the config for tracks made from now on.
    ///
    /// New weights and real values recompile and reallocate nothing; new generators, counts of
    /// points or a first `spacing` compile a kernel. So do the first hills and tracks that outgrow the
    /// capacity, which also move the batch.
    ///
    /// # Errors
    ///
    /// The config is refused, or it outgrows a `capacity` that it sets or a pipeline that is in place.
    /// A CUDA graph that regenerates tracks follows new values, and makes a config that needs another
    /// kernel an error. Nothing has changed then.
    pub fn set_config(&mut self, config: &Config) -> Result<()> {
        self.retune(config.clone(), self.columns.clone())
    }

    /// Gives each slot its own value of a real parameter, for tracks made from now on, in place of
    /// the config's. `None` goes back to the config's.
    ///
    /// # Errors
    ///
    /// The key cannot vary, there is not one value for each slot, or the values are refused as
    /// [`Pipeline::set_config`] would refuse them.
    pub fn set_per_track(&mut self, key: &str, values: Option<&[f32]>) -> Result<()> {
        let name = check_column(&self.config, key, values, self.len())?;
        let mut columns = self.columns.clone();
        match values {
            Some(values) => columns.insert(name, values.to_vec()),
            None => columns.remove(name),
        };
        self.retune(self.config.clone(), columns)
    }

    /// From now on the batch stays at its address, so that other libraries can follow it and a CUDA
    /// graph can [regenerate](Pipeline::regenerate_masked) it. Tracks that were taken before, and
    /// those of [`Pipeline::tracks`] and [`DeviceTracks::snapshot`](crate::DeviceTracks::snapshot),
    /// still never change.
    ///
    /// # Errors
    ///
    /// The batch has to be copied and does not fit, or its kernel cannot be compiled.
    ///
    /// # Safety
    ///
    /// Clones of the pipeline and of its [`resident`](Pipeline::resident) tracks, and their
    /// [`field`](crate::DeviceTracks::field)s, now change with it. On the CPU, no other thread may
    /// use one while a call writes the batch.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        if self.table.is_in_place() {
            return Ok(());
        }
        let (queue, words) = (&self.tracks.queue, self.config.table().words().len());
        let columns = self.config.keys().iter().filter(|key| key.varies).count();
        // Room for every column, where a graph would find it.
        let roomy = queue.allocate((words + columns * self.len()).min(queue.max_buffer_words()))?;
        roomy.set_in_place();
        self.compile()?;
        self.unshare()?;
        let before = std::mem::replace(&mut self.table, roomy);
        let adopted = self.adopt(self.config.clone(), self.columns.clone(), self.needed);
        adopted.inspect_err(|_| self.table = before)?;
        self.tracks.parts.iter().for_each(|part| part.buffer.set_in_place());
        self.fresh_seeds.set_in_place();
        Ok(())
    }

    fn retune(&mut self, config: Config, columns: Columns) -> Result<()> {
        config.check()?;
        let (gates, room) = (Layout::of(&config).gates, self.tracks.layout.gates);
        if (gates == 0) != (room == 0) {
            return Err(Error::setting(
                "gates",
                "cannot change: a pipeline holds roads or gate courses",
            ));
        } else if gates > room {
            return Err(Error::setting(
                "max_gates",
                format!("cannot grow past the {room} that the pipeline started with"),
            ));
        }
        let needed = sizing::needed(&config, &columns)?;
        let limits = sizing::applied(&config, needed);
        let is_cramped = needed.points > self.allowed.max(limits.points);
        if is_cramped || (limits.points > self.capacity() && self.table.is_in_place()) {
            let needed = needed.points.max(limits.points);
            return Err(Error::Capacity { needed, capacity: self.capacity() });
        }
        let spanning = sizing::with_columns(&config, &columns)?;
        self.make_room(limits.points, spanning.hills.is_any())?;
        let spec = KernelSpec::new(&spanning, limits.beads, self.tracks.device()).and(self.spec);
        if spec != self.spec && self.tracks.queue.is_recorded(&self.table) {
            return Err(Error::Input(
                "this config needs another kernel than the one in the CUDA graph: before recording, \
                 start from a config with every generator and the most points that will be used"
                    .into(),
            ));
        }
        self.adopt(config, columns, needed)?;
        self.spec = spec;
        if self.table.is_in_place() { self.compile() } else { Ok(()) }
    }

    /// Moves the batch, if it lacks this `capacity` or is flat and should be `hilly`. The tracks that it has
    /// stay as they are, and level.
    pub(super) fn make_room(&mut self, capacity: usize, hilly: bool) -> Result<()> {
        let old = self.tracks.layout;
        let layout =
            Layout { capacity: capacity.max(old.capacity), hilly: hilly || old.hilly, ..old };
        if layout == old {
            return Ok(());
        } else if self.table.is_in_place() && layout.capacity > old.capacity {
            return Err(Error::Capacity { needed: capacity, capacity: old.capacity });
        } else if self.table.is_in_place() {
            return Err(Error::Input(
                "a flat pipeline that is in place has no arrays for heights: start it from a config \
                 with hills"
                    .into(),
            ));
        }
        self.tracks = self.tracks.enlarged(layout)?;
        (self.spec.hilly, self.spec.points) = (layout.hilly, self.spec.points.max(layout.capacity));
        self.allowed = self.allowed.max(layout.capacity);
        Ok(())
    }

    /// Takes a checked config, whose tracks fit the pipeline and its kernel.
    pub(super) fn adopt(
        &mut self,
        config: Config,
        columns: Columns,
        needed: PointLimits,
    ) -> Result<()> {
        if self.tracks.configs.is_long() {
            self.tracks.configs = self.tracks.configs.resolved(&self.tracks.config_numbers()?);
        }
        let (limits, mut table) = (sizing::applied(&config, needed), config.table());
        limits.write(&mut table);
        let next = self.tracks.configs.next_number();
        let is_new =
            self.tracks.configs.is_new() || (&config, &columns) != (&self.config, &self.columns);
        table.set(ConfigHistory::NUMBER_KEY, TableEntry::Whole(next - u32::from(!is_new)));
        for (key, column) in &columns {
            table.set_column(config.varying(key)?.key, column);
        }
        self.set_table(&table)?;
        let mut recorded = config.clone();
        if !columns.is_empty() {
            // One track's values alone would give another, and so draw other tracks again.
            recorded.road.capacity = Some(limits.points as u32);
        }
        if is_new {
            self.tracks.configs.push(recorded, &columns);
        }
        (self.config, self.columns, self.needed) = (config, columns, needed);
        Ok(())
    }

    fn set_table(&mut self, table: &Table) -> Result<()> {
        let (queue, bytes) = (&self.tracks.queue, bytemuck::cast_slice(table.words()));
        if self.table.is_in_place() && bytes.len() <= self.table.bytes() {
            // SAFETY: it has the room, and only this pipeline's launches read it.
            return unsafe { queue.write(self.table.bind(), bytes) };
        }
        queue.upload(bytes).map(|table| self.table = table)
    }
}

/// The name of `key`, if it can vary and any `values` are finite and one for each of `len` tracks.
pub fn check_column(
    config: &Config,
    key: &str,
    values: Option<&[f32]>,
    len: usize,
) -> Result<&'static str> {
    let info = config.varying(key)?;
    if let Some(given) = values.map(<[f32]>::len).filter(|&given| given != len) {
        let problem = format!("needs one value for each of {len} tracks, not {given}");
        return Err(Error::setting(key, problem));
    }
    let unusable = values.unwrap_or_default().iter().find(|value| !value.is_finite());
    unusable.map_or(Ok(()), |&value| check_number(info, value.into())).map(|()| info.name)
}
