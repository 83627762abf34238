//! Buffers and launches, the same on every backend.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use cubecl::server::Handle;

use super::cpu::{CpuQueue, Interrupt};
use super::gpu::GpuQueue;
use super::program::Program;
use super::recent::Recent;
use super::{Device, Kernel, lock, plain_kernel};
use crate::error::Result;
use crate::team::prelude::*;
use crate::team::{MAX_ARGS, MAX_BUFFERS};
use crate::track::HostWords;

/// Words on a queue's device. Clones share the memory.
#[derive(Clone)]
pub enum Buffer {
    Host(Arc<HostWords>),
    Device(Arc<Handle>),
}

impl Buffer {
    /// Whether a clone is alive, whose holder expects it not to change.
    pub fn is_shared(&self) -> bool {
        match self {
            Self::Host(words) => Arc::strong_count(words) > 1,
            Self::Device(handle) => Arc::strong_count(handle) > 1,
        }
    }

    fn host(&self) -> &HostWords {
        match self {
            Self::Host(words) => words,
            Self::Device(_) => unreachable!("a buffer is only used on the queue that made it"),
        }
    }

    fn handle(&self) -> &Handle {
        match self {
            Self::Device(handle) => handle,
            Self::Host(_) => unreachable!("a buffer is only used on the queue that made it"),
        }
    }
}

/// Work that runs in order on one device. Queues do not disturb each other.
pub struct Queue {
    // These buffers drop before the runner, which then frees them.
    recent: Mutex<Recent>,
    pub(super) runner: Runner,
}

pub(super) enum Runner {
    Cpu(CpuQueue),
    Gpu(Box<dyn GpuQueue>),
}

impl Queue {
    pub fn new(device: &Device) -> Result<Self> {
        let runner = match device.gpu() {
            Some(gpu) => Runner::Gpu(gpu.queue()?),
            None => Runner::Cpu(CpuQueue::default()),
        };
        Ok(Self { recent: Mutex::default(), runner })
    }

    /// The largest buffer.
    pub fn max_buffer_words(&self) -> usize {
        match &self.runner {
            Runner::Cpu(_) => isize::MAX as usize / 4,
            Runner::Gpu(gpu) => gpu.max_buffer_words(),
        }
    }

    /// Whether the driver ends all loops after about 65,535 iterations of a unit in one launch.
    pub fn limits_loops(&self) -> bool {
        matches!(&self.runner, Runner::Gpu(gpu) if gpu.target().limits_loops)
    }

    /// Fails at once if several buffers of `words` in all would not fit.
    pub fn check_room(&self, words: usize) -> Result<()> {
        match &self.runner {
            Runner::Cpu(_) => Ok(()),
            Runner::Gpu(gpu) => gpu.check_room(words),
        }
    }

    /// A buffer with no known contents.
    pub fn allocate(&self, words: usize) -> Result<Buffer> {
        Ok(match &self.runner {
            Runner::Cpu(_) => Buffer::Host(Arc::new(HostWords::zeroed(words)?)),
            Runner::Gpu(gpu) => Buffer::Device(Arc::new(gpu.allocate(words)?)),
        })
    }

    /// Like [`Queue::allocate`], for what is made again and again. Its memory is used again once
    /// all clones are dropped, and until then it [is shared](Buffer::is_shared).
    pub fn allocate_result(&self, words: usize) -> Result<Buffer> {
        lock(&self.recent).result(words, || self.allocate(words))
    }

    /// A buffer that starts with `words`.
    pub fn upload(&self, words: &[u32]) -> Result<Buffer> {
        Ok(match &self.runner {
            Runner::Cpu(_) => Buffer::Host(Arc::new(HostWords::copy_of(words)?)),
            Runner::Gpu(gpu) => Buffer::Device(Arc::new(gpu.upload(words)?)),
        })
    }

    /// Like [`Queue::upload`], for words that no kernel writes. Equal ones may share a buffer.
    pub fn constant(&self, words: &[u32]) -> Result<Buffer> {
        lock(&self.recent).constant(words, || self.upload(words))
    }

    /// A new buffer with the first `words` of `buffer`, copied on the device.
    pub fn duplicate(&self, buffer: &Buffer, words: usize) -> Result<Buffer> {
        if let Buffer::Host(host) = buffer {
            return self.upload(&host.as_slice()[..words]);
        }
        let copy = self.allocate(words)?;
        // SAFETY: both hold `words`, and each job copies its own.
        unsafe { self.launch(CopyWords, words, &[buffer, &copy], &[])? };
        Ok(copy)
    }

    /// Runs `kernel` for the jobs `0..jobs`. On a GPU this returns once the work is queued.
    ///
    /// # Safety
    ///
    /// Kernels are not bounds-checked. With these `args` the kernel must stay within the buffers,
    /// which are distinct; no two jobs may write one word; and no [`Tracks`](crate::Tracks) or
    /// other reader may share a buffer that it writes.
    pub unsafe fn launch<K: Kernel>(
        &self,
        kernel: K,
        jobs: usize,
        buffers: &[&Buffer],
        args: &[u32],
    ) -> Result<()> {
        assert!(buffers.len() <= MAX_BUFFERS && args.len() <= MAX_ARGS);
        let args = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
        match &self.runner {
            _ if jobs == 0 => Ok(()),
            Runner::Cpu(cpu) => {
                let buffers: Vec<_> = buffers.iter().map(|buffer| buffer.host()).collect();
                unsafe { cpu.launch(kernel, jobs, &buffers, args) }
            }
            Runner::Gpu(gpu) => {
                let buffers: Vec<_> = buffers.iter().map(|buffer| buffer.handle()).collect();
                gpu.launch(Program::new(kernel, buffers.len(), gpu.target()), jobs, &buffers, args)
            }
        }
    }

    /// Waits for all launches, and fails unless each ran to its end.
    pub fn wait(&self) -> Result<()> {
        match &self.runner {
            Runner::Cpu(_) => Ok(()),
            Runner::Gpu(gpu) => gpu.wait(),
        }
    }

    /// Waits, then copies a range of a buffer to the host.
    pub fn read(&self, buffer: &Buffer, range: Range<usize>, into: &mut [u32]) -> Result<()> {
        match &self.runner {
            Runner::Cpu(_) => into.copy_from_slice(&buffer.host().as_slice()[range]),
            Runner::Gpu(gpu) => gpu.read(buffer.handle(), range, into)?,
        }
        Ok(())
    }

    pub fn set_interrupt(&self, interrupt: Option<Interrupt>) {
        if let Runner::Cpu(cpu) = &self.runner {
            *lock(&cpu.interrupt) = interrupt;
        }
    }
}

#[cube]
fn copy_word(job: &Job) {
    job.buffer(1).set_word(job.index, job.buffer(0).word(job.index));
}

plain_kernel! {
    /// Takes the words and their copy.
    CopyWords runs copy_word, 65_536 at a time
}
