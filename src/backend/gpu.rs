//! One stream of work on a CubeCL runtime, with the checks that CubeCL leaves out.

use std::ops::Range;
use std::sync::Mutex;

use cubecl::prelude::*;
use cubecl::server::{Handle, KernelArguments};
use cubecl::stream_id::StreamId;
use cubecl::{InfoBuilder, MemoryAllocationMode};

use super::lock;
use super::program::{CUT_SHORT, LAUNCHES, Program, STATUS_WORDS, Target};
use crate::error::{Error, Result};
use crate::team::{MAX_ARGS, Planes};

/// Words that kernels can address with a `u32`, with room to spare.
const ADDRESSABLE_WORDS: usize = 1 << 31;
/// Global memory for teams that do not fit in shared memory. Larger launches reuse it in waves.
const SPILL_WORDS: usize = 32 << 20;
/// Larger teams leave a GPU too few of them at a time, and do better from cached global memory.
const SHARED_WORDS: usize = 24 << 10;

/// A GPU of any runtime.
pub trait Gpu: Send + Sync {
    fn queue(&self) -> Result<Box<dyn GpuQueue>>;
}

/// The work and the memory of one pipeline.
pub trait GpuQueue: Send + Sync {
    fn target(&self) -> Target;
    fn max_buffer_words(&self) -> usize;
    fn check_room(&self, words: usize) -> Result<()>;
    fn allocate(&self, words: usize) -> Result<Handle>;
    fn upload(&self, words: &[u32]) -> Result<Handle>;
    fn launch(
        &self,
        program: Program,
        jobs: usize,
        buffers: &[&Handle],
        args: [u32; MAX_ARGS],
    ) -> Result<()>;
    /// Waits for all launches, and fails unless each ran to its end.
    fn wait(&self) -> Result<()>;
    fn read(&self, buffer: &Handle, range: Range<usize>, into: &mut [u32]) -> Result<()>;
    /// The [`Opened`] device on this queue's stream, for what only one runtime can do.
    #[cfg(feature = "python")]
    fn opened(&self) -> &dyn std::any::Any;
}

/// A device that CubeCL has opened.
#[derive(Clone)]
pub struct Opened<R: Runtime> {
    pub client: ComputeClient<R>,
    pub name: String,
    pub limits_loops: bool,
    pub planes: Planes,
    pub needs_flush: bool,
    /// Whether so many more bytes can be allocated.
    pub has_room: std::sync::Arc<dyn Fn(usize) -> bool + Send + Sync>,
}

/// Streams keep their errors apart, so each live queue has its own. CubeCL numbers the streams of
/// other threads from 0 and folds all onto 128, so these start half-way.
static STREAMS: Mutex<(u64, Vec<u64>)> = Mutex::new((64, Vec::new()));

fn words_in(handle: &Handle) -> usize {
    handle.size_in_used() as usize / 4
}

impl<R: Runtime> Gpu for Opened<R> {
    fn queue(&self) -> Result<Box<dyn GpuQueue>> {
        let stream = {
            let (next, free) = &mut *lock(&STREAMS);
            free.pop().unwrap_or_else(|| std::mem::replace(next, *next + 1))
        };
        let mut device = self.clone();
        // SAFETY: every buffer of this queue is made and used through this one client.
        unsafe {
            device.client.set_stream(StreamId { value: stream });
            // Exact sizes: the default pools reserve up to a quarter of the device for one buffer.
            device.client.allocation_mode(MemoryAllocationMode::Persistent);
        }
        let status = device.client.create_from_slice(&[0; 4 * STATUS_WORDS]);
        Ok(Box::new(Stream { device, stream, status, state: Mutex::default() }))
    }
}

struct Stream<R: Runtime> {
    device: Opened<R>,
    stream: u64,
    status: Handle,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    launches: u32,
    /// The launches that `wait` has seen finish.
    checked: u32,
    spill: Option<Handle>,
}

impl<R: Runtime> Stream<R> {
    fn failure(&self, reason: impl ToString) -> Error {
        Error::Launch { device: self.device.name.clone(), reason: reason.to_string() }
    }

    fn no_room(&self, words: usize) -> Error {
        Error::OutOfMemory { device: self.device.name.clone(), bytes: 4 * words as u64 }
    }

    /// CubeCL panics when it cannot reach its server thread or map a buffer.
    fn guarded<T, E: ToString>(&self, call: impl FnOnce() -> Result<T, E>) -> Result<T> {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
            Ok(result) => result.map_err(|error| self.failure(error)),
            Err(_) => Err(self.failure("the device was lost or ran out of memory")),
        }
    }
}

impl<R: Runtime> GpuQueue for Stream<R> {
    fn target(&self) -> Target {
        let shared_words = self.device.client.properties().hardware.max_shared_memory_size / 4;
        Target {
            shared_words: shared_words.min(SHARED_WORDS),
            limits_loops: self.device.limits_loops,
            planes: self.device.planes,
        }
    }

    fn max_buffer_words(&self) -> usize {
        (self.device.client.properties().memory.max_page_size as usize / 4).min(ADDRESSABLE_WORDS)
    }

    fn check_room(&self, words: usize) -> Result<()> {
        if (self.device.has_room)(4 * words) { Ok(()) } else { Err(self.no_room(words)) }
    }

    fn allocate(&self, words: usize) -> Result<Handle> {
        if words > self.max_buffer_words() {
            return Err(self.no_room(words));
        }
        self.check_room(words)?;
        let handle = self.device.client.empty(4 * words.max(1));
        // A failed allocation is only found out by asking for its memory.
        let found = self.guarded(|| self.device.client.get_resource(handle.clone()));
        found.map(|_| handle).map_err(|_| self.no_room(words))
    }

    fn upload(&self, words: &[u32]) -> Result<Handle> {
        if words.len() > self.max_buffer_words() {
            return Err(self.no_room(words.len()));
        }
        // Freed memory is reused only at the same size, so keep the sizes few.
        let mut padded = words.to_vec();
        padded.resize(words.len().next_power_of_two().min(self.max_buffer_words()), 0);
        Ok(self.device.client.create(cubecl::bytes::Bytes::from_elems(padded)))
    }

    fn launch(
        &self,
        program: Program,
        jobs: usize,
        buffers: &[&Handle],
        args: [u32; MAX_ARGS],
    ) -> Result<()> {
        let (setup, client) = (program.setup, &self.device.client);
        let mut state = lock(&self.state);
        let mut cubes = client.properties().hardware.max_cube_count.0 as usize;
        if let Some(words) = setup.team_words.filter(|_| setup.spilled) {
            cubes = (SPILL_WORDS.min(self.max_buffer_words()) / words).clamp(1, cubes.min(jobs));
            if state.spill.as_ref().is_none_or(|spill| words_in(spill) < cubes * words) {
                state.spill = Some(self.allocate(cubes * words)?);
            }
        }
        let jobs_per_cube = if setup.team_words.is_some() { 1 } else { setup.units };
        for first in (0..jobs).step_by(cubes * jobs_per_cube) {
            let end = jobs.min(first + cubes * jobs_per_cube);
            let spill = state.spill.as_ref().filter(|_| setup.spilled);
            let (mut bindings, mut info) = (KernelArguments::new(), InfoBuilder::default());
            for handle in buffers.iter().copied().chain([&self.status]).chain(spill) {
                let words = words_in(handle) as u64;
                info.metadata.register_array(words, words, AddressType::U32);
                bindings.buffers.push(handle.clone().binding());
            }
            args.into_iter()
                .chain([first as u32, end as u32])
                .for_each(|arg| info.scalars.push(arg));
            bindings.info = info.finish(AddressType::U32);
            let count = CubeCount::new_1d((end - first).div_ceil(jobs_per_cube) as u32);
            // SAFETY: the contract of `Queue::launch`.
            unsafe { client.launch_unchecked(Box::new(program.clone()), count, bindings) };
            state.launches = state.launches.wrapping_add(1);
        }
        // CubeCL holds launches back until it has several; the device should start now. On CUDA
        // it is enough to reach the server thread, and `flush` would wait for the launch before.
        self.guarded(
            || if self.device.needs_flush { client.flush() } else { client.exclusive(|| ()) },
        )
    }

    fn wait(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if state.checked == state.launches {
            return Ok(());
        }
        let bytes = self.guarded(|| self.device.client.read_one(self.status.clone()))?;
        let status: [u32; STATUS_WORDS] = bytemuck::pod_read_unaligned(&bytes[..4 * STATUS_WORDS]);
        if status[LAUNCHES] != state.launches {
            return Err(self.failure("the driver dropped a launch"));
        }
        if status[CUT_SHORT] != 0 {
            return Err(
                self.failure("this software driver cuts long loops short: use the cpu backend")
            );
        }
        state.checked = state.launches;
        Ok(())
    }

    fn read(&self, buffer: &Handle, range: Range<usize>, into: &mut [u32]) -> Result<()> {
        self.wait()?;
        if range.is_empty() {
            return Ok(());
        }
        let after = 4 * (words_in(buffer) - range.end) as u64;
        let part = buffer.clone().offset_start(4 * range.start as u64).offset_end(after);
        let bytes = self.guarded(|| self.device.client.read_one(part))?;
        bytemuck::cast_slice_mut(into).copy_from_slice(&bytes);
        Ok(())
    }

    #[cfg(feature = "python")]
    fn opened(&self) -> &dyn std::any::Any {
        &self.device
    }
}

impl<R: Runtime> Drop for Stream<R> {
    fn drop(&mut self) {
        lock(&self.state).spill = None;
        // Takes any error that is left, which the stream's next user must not see.
        let _ = self.guarded(|| cubecl::future::block_on(self.device.client.sync()));
        self.device.client.memory_cleanup();
        lock(&STREAMS).1.push(self.stream);
    }
}
