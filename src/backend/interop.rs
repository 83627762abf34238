//! Sharing memory with other libraries in the process.
//!
//! CubeCL keeps its CUDA stream private, so no event can tie it to theirs. The host orders them
//! instead: it waits for our stream before memory is lent, and for the whole device before memory
//! is taken in or taken back.

use std::ops::Range;
use std::sync::Arc;

use cubecl_cuda::CudaRuntime;
use cudarc::driver::{DriverError, result};

use super::cuda::in_context;
use super::gpu::Opened;
use super::queue::Runner;
use super::{Buffer, Queue};
use crate::error::{Error, Result};
use crate::track::HostWords;

/// Where addresses point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host,
    /// The CUDA device with this ordinal.
    Cuda(usize),
}

impl Place {
    /// Waits for the work of every library.
    pub fn synchronize(self) -> Result<()> {
        match self {
            Self::Host => Ok(()),
            Self::Cuda(ordinal) => drive(ordinal, result::ctx::synchronize),
        }
    }
}

fn drive<T>(ordinal: usize, call: impl FnOnce() -> Result<T, DriverError>) -> Result<T> {
    in_context(ordinal, call).map_err(|error| Error::Launch {
        device: format!("CUDA device {ordinal}"),
        reason: error.to_string(),
    })
}

/// Bytes of any library's memory.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub place: Place,
    pub address: u64,
    pub bytes: usize,
}

impl Span {
    pub fn of_words(words: &[u32]) -> Self {
        let address = words.as_ptr().expose_provenance() as u64;
        Self { place: Place::Host, address, bytes: size_of_val(words) }
    }

    /// # Safety
    ///
    /// The span is readable, and no work that writes to it is unfinished.
    pub unsafe fn read(self) -> Result<HostWords> {
        let mut words = HostWords::zeroed(self.bytes.div_ceil(4))?;
        let into = &mut bytemuck::cast_slice_mut::<_, u8>(words.as_mut_slice())[..self.bytes];
        match self.place {
            _ if self.bytes == 0 => {}
            Place::Host => unsafe {
                let from = std::ptr::with_exposed_provenance(self.address as usize);
                into.as_mut_ptr().copy_from_nonoverlapping(from, self.bytes);
            },
            Place::Cuda(ordinal) => {
                drive(ordinal, || unsafe { result::memcpy_dtoh_sync(into, self.address) })?
            }
        }
        Ok(words)
    }
}

/// A queue, with the place where other libraries can reach its results.
#[derive(Clone)]
pub struct Port {
    pub queue: Arc<Queue>,
    /// The host for WGPU, whose buffers have no address.
    pub place: Place,
}

impl Port {
    /// Waits, and finds the words of a buffer, unless they are WGPU's.
    pub fn locate(&self, buffer: &Buffer, words: Range<usize>) -> Result<Option<Span>> {
        let (handle, gpu) = match (buffer, &self.queue.runner) {
            (Buffer::Host(host), _) => return Ok(Some(Span::of_words(&host.as_slice()[words]))),
            (Buffer::Device(handle), Runner::Gpu(gpu)) => (handle, gpu),
            (Buffer::Device(_), Runner::Cpu(_)) => unreachable!("the buffer is of another queue"),
        };
        let Some(cuda) = gpu.opened().downcast_ref::<Opened<CudaRuntime>>() else {
            return Ok(None);
        };
        let failed = |reason: String| Error::Launch { device: cuda.name.clone(), reason };
        gpu.wait()?;
        // Allocations and uploads are in the stream too, and `wait` knows only of launches.
        cubecl::future::block_on(cuda.client.sync()).map_err(|error| failed(error.to_string()))?;
        let found = cuda.client.get_resource((**handle).clone());
        let start = found.map_err(|error| failed(error.to_string()))?.resource().ptr;
        let address = start + 4 * words.start as u64;
        Ok(Some(Span { place: self.place, address, bytes: 4 * words.len() }))
    }

    /// The words of `parts` in one piece, with the buffer that keeps them there. One part of a
    /// CPU or CUDA buffer is not copied.
    pub fn lend(&self, parts: &[(&Buffer, Range<usize>)]) -> Result<(Span, Buffer)> {
        let spans = parts.iter().map(|(buffer, words)| self.locate(buffer, words.clone()));
        let len = parts.iter().map(|(_, words)| words.len()).sum();
        match (spans.collect::<Result<Option<Vec<_>>>>()?.as_deref(), self.place) {
            (Some(&[span]), _) => Ok((span, parts[0].0.clone())),
            (Some(spans), Place::Cuda(ordinal)) => {
                // SAFETY: `parts` keeps the spans alive, and they are on this device.
                let joined = unsafe { self.join(ordinal, spans)? };
                self.lend(&[(&joined, 0..len)])
            }
            _ => {
                let mut host = HostWords::zeroed(len)?;
                let mut rest = host.as_mut_slice();
                for (buffer, words) in parts {
                    let (part, after) = rest.split_at_mut(words.len());
                    self.queue.read(buffer, words.clone(), part)?;
                    rest = after;
                }
                Ok((Span::of_words(host.as_slice()), Buffer::Host(Arc::new(host))))
            }
        }
    }

    /// A new buffer that starts with `words`, which may be too many for the device.
    pub fn upload(&self, words: &[u32]) -> Result<Buffer> {
        // An upload rounds its size up, and CubeCL panics if there is no room for it.
        self.queue.check_room(words.len().next_power_of_two())?;
        self.queue.upload(words)
    }

    /// A new buffer that starts with the bytes of `span`, which may be freed once this returns.
    ///
    /// # Safety
    ///
    /// The span is readable once the work that its device was given has finished.
    pub unsafe fn take(&self, span: Span) -> Result<Buffer> {
        match (span.place, &self.queue.runner) {
            (Place::Host, Runner::Cpu(_)) => Ok(Buffer::Host(Arc::new(unsafe { span.read()? }))),
            (Place::Host, Runner::Gpu(_)) => self.queue.upload(unsafe { span.read()? }.as_slice()),
            (Place::Cuda(ordinal), _) if span.place == self.place => unsafe {
                self.join(ordinal, &[span])
            },
            (Place::Cuda(ordinal), _) => Err(Error::Input(format!(
                "the array is on CUDA device {ordinal}, and the tracks are not: move it to their \
                 device or to the host"
            ))),
        }
    }

    /// Copies spans of this CUDA device, end to end, into a new buffer.
    unsafe fn join(&self, ordinal: usize, spans: &[Span]) -> Result<Buffer> {
        let words = spans.iter().map(|span| span.bytes).sum::<usize>().div_ceil(4);
        let buffer = self.queue.allocate_result(words)?;
        let mut to = self.locate(&buffer, 0..words)?.expect("CUDA buffers have addresses").address;
        drive(ordinal, || {
            result::ctx::synchronize()?;
            for span in spans.iter().filter(|span| span.bytes > 0) {
                unsafe { result::memcpy_dtod_sync(to, span.address, span.bytes)? };
                to += span.bytes as u64;
            }
            // A copy within the device returns before it has finished.
            result::ctx::synchronize()
        })?;
        Ok(buffer)
    }
}
