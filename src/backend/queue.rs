//! Buffers and launches, the same on every backend.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::buffer::{IDLE_BYTES, Memory, Pool};
use super::cpu::{CpuQueue, Interrupt};
use super::gpu::GpuQueue;
use super::program::{Language, LaunchArgs, Program, Target};
use super::{Argument, Binding, Buffer, Device, Element, Given, HostWords, Jobs, Kernel, lock};
use crate::error::{Error, Result};

/// Words that a GPU's kernels can address with a `u32`, with room to spare.
const ADDRESSABLE_WORDS: usize = 1 << 31;
/// Global memory for teams that do not fit in shared memory. Larger launches reuse it in waves.
const SPILL_WORDS: usize = 32 << 20;
/// Fewer cubes than this finish no sooner, on any GPU.
const FEWEST_CUBES: usize = 16;
/// Under a watchdog, the most work for one job in a launch, in seconds of a CPU core. One team is
/// some ten times slower than a core.
const JOB_SECONDS: f32 = 0.03;
/// Enough for a loop of several queries.
const KEPT_CONSTANTS: usize = 16;
/// Shorter uploads are rounded up to a power of two, so that lists of any length reuse memory.
const SHORT_UPLOAD_WORDS: usize = 1 << 16;

/// Work that runs in order on one device. Queues do not disturb each other.
pub struct Queue {
    pool: Arc<Pool>,
    /// The one that was used last comes first.
    constants: Mutex<VecDeque<(Vec<u32>, Buffer)>>,
    device: Device,
    runner: Runner,
}

enum Runner {
    Cpu(CpuQueue),
    Gpu(Box<dyn GpuQueue>),
}

impl Queue {
    pub fn new(device: &Device) -> Result<Arc<Self>> {
        let runner = match device.gpu.clone() {
            Some(gpu) => Runner::Gpu(gpu.queue()?),
            None => Runner::Cpu(CpuQueue::default()),
        };
        let (pool, constants) = Default::default();
        Ok(Arc::new(Self { pool, constants, device: device.clone(), runner }))
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn gpu(&self) -> Option<&dyn GpuQueue> {
        match &self.runner {
            Runner::Cpu(_) => None,
            Runner::Gpu(gpu) => Some(&**gpu),
        }
    }

    fn target(&self) -> Option<Target> {
        self.gpu().map(GpuQueue::target)
    }

    /// The size of one of [`Flags`](crate::team::Flags).
    pub fn flag_bytes(&self) -> usize {
        if self.target().is_some_and(|target| target.language == Language::Wgsl) { 4 } else { 1 }
    }

    /// The size of one number of an array.
    pub fn bytes_of(&self, element: Element) -> usize {
        match element {
            Element::Bool => self.flag_bytes(),
            Element::U8 => 1,
            _ => 4 * element.words(),
        }
    }

    /// The largest buffer that a kernel can take.
    pub fn max_buffer_words(&self) -> usize {
        let on_gpu = |gpu: &dyn GpuQueue| (gpu.max_buffer_bytes() / 4).min(ADDRESSABLE_WORDS);
        self.gpu().map_or(isize::MAX as usize / 4, on_gpu)
    }

    /// How many steps of a job, each of which can take a CPU core `seconds`, one launch may do.
    pub fn steps_per_launch(&self, seconds: f32) -> u32 {
        match self.target() {
            Some(Target { limits_loops: true, .. }) => 1,
            Some(Target { watchdog: Some(_), .. }) => ((JOB_SECONDS / seconds) as u32).max(1),
            _ => u32::MAX,
        }
    }

    /// Fails at once if several buffers of `words` in all would not fit.
    pub fn check_room(&self, words: usize) -> Result<()> {
        if self.gpu().is_none_or(|gpu| gpu.has_room(4 * words)) {
            return Ok(());
        }
        Err(Error::OutOfMemory { device: self.device.name().to_owned(), bytes: 4 * words as u64 })
    }

    /// Whether the caller is recording a CUDA graph.
    pub fn is_recording(&self) -> Result<bool> {
        self.gpu().map_or(Ok(false), GpuQueue::is_recording)
    }

    /// Fails if the caller is recording a CUDA graph, which cannot hold a call that does `what`.
    pub fn refuse_recording(&self, what: &str) -> Result<()> {
        if self.is_recording()? { Err(Error::Recording(what.to_owned())) } else { Ok(()) }
    }

    /// Whether a CUDA graph uses `buffer`.
    pub fn is_recorded(&self, _buffer: &Buffer) -> bool {
        #[cfg(feature = "cuda")]
        if let Some(cuda) = self.cuda() {
            return cuda.is_recorded(_buffer);
        }
        false
    }

    fn new_memory(&self, words: usize) -> Result<Memory> {
        let allocate = || match self.gpu() {
            None => HostWords::zeroed(words).map(Memory::from),
            Some(gpu) => gpu.allocate(4 * words),
        };
        allocate().or_else(|_| {
            self.pool.clear();
            allocate()
        })
    }

    /// A buffer that is zeroed on the CPU, and has no known contents on a GPU.
    pub fn allocate(&self, words: usize) -> Result<Buffer> {
        self.refuse_recording("allocates memory")?;
        self.new_memory(words).map(Buffer::new)
    }

    /// A buffer with no known contents, for what a loop makes again and again. Its memory is used
    /// again once all clones are dropped.
    pub fn allocate_result(&self, words: usize) -> Result<Buffer> {
        self.refuse_recording("gives its results in new memory")?;
        self.allocate_temporary(words)
    }

    /// Likewise, for what only kernels see. A graph may use it, and then keeps it.
    pub fn allocate_temporary(&self, words: usize) -> Result<Buffer> {
        // No GPU has empty buffers.
        let words = words.max(1);
        self.pool.take(4 * words, || self.new_memory(words))
    }

    /// A buffer that starts with `values`.
    pub fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Result<Buffer> {
        self.refuse_recording("copies an argument from the host")?;
        let words = size_of_val(values).div_ceil(4);
        let is_short = words < SHORT_UPLOAD_WORDS;
        let buffer =
            self.allocate_temporary(if is_short { words.next_power_of_two() } else { words })?;
        // SAFETY: the buffer is new, and long enough.
        unsafe { self.write(buffer.bind(), bytemuck::cast_slice(values))? };
        Ok(buffer)
    }

    /// Like [`Queue::upload`], for words that no kernel writes. Equal ones may share a buffer.
    pub fn constant(&self, words: &[u32]) -> Result<Buffer> {
        let mut constants = lock(&self.constants);
        let known = constants.iter().position(|(kept, _)| kept == words);
        let (words, buffer) = match known.and_then(|index| constants.remove(index)) {
            Some(known) => known,
            None => (words.to_vec(), self.upload(words)?),
        };
        constants.push_front((words, buffer.clone()));
        constants.truncate(KEPT_CONSTANTS);
        Ok(buffer)
    }

    /// A copy of `buffer`, made on the device.
    pub fn duplicate(&self, buffer: &Buffer) -> Result<Buffer> {
        let (bytes, words) = (buffer.bytes(), buffer.bytes().div_ceil(4));
        let copy =
            if bytes <= IDLE_BYTES { self.allocate_result(words) } else { self.allocate(words) }?;
        // SAFETY: the copy is new, and long enough.
        unsafe { self.copy(buffer.bind(), copy.bind(), bytes)? };
        Ok(copy)
    }

    /// # Safety
    ///
    /// `to` is of this queue, has room for `bytes`, and is not shared. On WGPU they are whole words.
    pub unsafe fn write(&self, to: Binding, bytes: &[u8]) -> Result<()> {
        match self.gpu() {
            _ if bytes.is_empty() => {}
            None => unsafe { on_cpu(to).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) },
            Some(gpu) => gpu.write(to, bytes)?,
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Queue::write`], and `from` is another buffer of this queue that has `bytes`.
    pub unsafe fn copy(&self, from: Binding, to: Binding, bytes: usize) -> Result<()> {
        match self.gpu() {
            _ if bytes == 0 => {}
            None => unsafe { on_cpu(to).copy_from_nonoverlapping(on_cpu(from), bytes) },
            Some(gpu) => gpu.copy(from, to, bytes)?,
        }
        Ok(())
    }

    /// Waits, then copies from one of this queue's buffers to the host.
    pub fn read<T: bytemuck::Pod>(&self, from: Binding, into: &mut [T]) -> Result<()> {
        let into: &mut [u8] = bytemuck::cast_slice_mut(into);
        assert!(from.offset + into.len() <= from.buffer.map_or(0, Buffer::bytes));
        match self.gpu() {
            _ if into.is_empty() => self.wait()?,
            // SAFETY: within the buffer, as was just asserted.
            None => unsafe { into.as_mut_ptr().copy_from_nonoverlapping(on_cpu(from), into.len()) },
            Some(gpu) => gpu.read(from, into)?,
        }
        Ok(())
    }

    /// Runs `kernel` for the jobs `0..jobs`. On a GPU this returns once the work is queued.
    ///
    /// # Safety
    ///
    /// Kernels are not bounds-checked. With these `args` the kernel must stay within their buffers,
    /// which are this queue's; no job may write a word that another uses; and no buffer that it
    /// writes may be [shared](Buffer::is_shared).
    pub unsafe fn launch<K: Kernel>(
        &self,
        kernel: K,
        jobs: impl Into<Jobs>,
        args: Given<K::Args>,
    ) -> Result<()> {
        let jobs = jobs.into();
        match &self.runner {
            _ if jobs.count == 0 => Ok(()),
            Runner::Cpu(cpu) => unsafe { cpu.launch(kernel, jobs.count, args) },
            Runner::Gpu(_) => unsafe { self.launch_on_gpu(kernel, jobs, args) },
        }
    }

    /// Compiles what a launch of `kernel` with these buffers would run, and runs nothing.
    pub fn compile<K: Kernel>(&self, kernel: K, args: Given<K::Args>) -> Result<()> {
        // SAFETY: there are no jobs.
        unsafe { self.launch_on_gpu(kernel, 0.into(), args) }
    }

    unsafe fn launch_on_gpu<K: Kernel>(
        &self,
        kernel: K,
        jobs: Jobs,
        args: Given<K::Args>,
    ) -> Result<()> {
        let Some(gpu) = self.gpu() else { return Ok(()) };
        let (target, program) = (gpu.target(), Program::new(kernel, gpu.target()));
        let mut cubes = target.max_cubes.min(jobs.count.div_ceil(program.jobs_per_cube())).max(1);
        if let Some(seconds) = target.watchdog {
            let per_cube = jobs.worst_seconds(kernel) * program.jobs_per_cube() as f32;
            cubes = cubes.min(((seconds as f32 / per_cube) as usize).max(FEWEST_CUBES));
        }
        let spill = program.spilled_words().map(|words| {
            let most = (SPILL_WORDS.min(self.max_buffer_words()) / words).max(1);
            cubes = cubes.min(most);
            self.allocate_temporary(cubes.next_power_of_two().min(most) * words)
        });
        let (spill, step) = (spill.transpose()?, cubes * program.jobs_per_cube());
        let mut own = Vec::with_capacity(32);
        K::Args::pack(args, &mut own);
        for first_job in (0..jobs.count.max(1)).step_by(step) {
            let (end_job, mut packed) = (jobs.count.min(first_job + step), Vec::with_capacity(4));
            let spill = spill.as_ref().map_or(Binding::NONE, Buffer::bind);
            LaunchArgs::pack(Given::<LaunchArgs> { first_job, end_job, spill }, &mut packed);
            packed.extend_from_slice(&own);
            let cubes = (end_job - first_job).div_ceil(program.jobs_per_cube());
            unsafe { gpu.launch(&program, cubes, &packed)? };
        }
        Ok(())
    }

    /// Waits for all launches, and fails unless each ran to its end.
    pub fn wait(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), GpuQueue::wait)
    }

    pub fn set_interrupt(&self, interrupt: Option<Interrupt>) {
        if let Runner::Cpu(cpu) = &self.runner {
            *lock(&cpu.interrupt) = interrupt;
        }
    }
}

fn on_cpu(binding: Binding) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(binding.address() as usize)
}
