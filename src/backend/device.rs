//! Choosing where tracks are made.

use std::fmt;
use std::sync::Arc;

use super::gpu::Gpu;
use crate::error::{Error, Result};
use crate::math::Padding;
use crate::settings::choice;

choice! {
    /// A way to run the kernels.
    pub enum Backend {
        /// The fastest that is present: CUDA, then WGPU on real hardware, then the CPU.
        Auto = "auto",
        /// NVIDIA GPUs, through NVRTC.
        Cuda = "cuda",
        /// Any GPU, through Vulkan, Metal or DirectX 12.
        Wgpu = "wgpu",
        /// The host's own cores.
        Cpu = "cpu",
    }
}

/// Fastest first.
const GPU_BACKENDS: &[Backend] = &[Backend::Cuda, Backend::Wgpu];

/// An open device. Clones share it, and so do pipelines on any number of threads.
#[derive(Clone)]
pub struct Device {
    pub(super) backend: Backend,
    pub(super) ordinal: usize,
    pub(super) name: String,
    pub(super) software: bool,
    /// `Auto` chose it, so another may take its place.
    pub(super) automatic: bool,
    pub(super) gpu: Option<Arc<dyn Gpu>>,
}

impl Device {
    /// The host's own cores, as many as rayon's current pool has.
    pub fn cpu() -> Self {
        let (backend, name) = (Backend::Cpu, "CPU".into());
        Self { backend, ordinal: 0, name, software: false, automatic: false, gpu: None }
    }

    pub(super) fn of_gpu(
        backend: Backend,
        ordinal: usize,
        name: String,
        gpu: Arc<dyn Gpu>,
    ) -> Self {
        Self { backend, ordinal, name, gpu: Some(gpu), ..Self::cpu() }
    }

    /// The fastest device that is present. A pipeline whose kernel does not compile for it moves on
    /// to the next fastest.
    pub fn auto() -> Self {
        Self::fastest_of(GPU_BACKENDS, 0).unwrap_or_else(|_| Self::cpu())
    }

    /// The backend's device number `ordinal`, as [`Device::list`] orders them.
    ///
    /// `Auto` on a machine without a GPU is the CPU for every ordinal, so that the same program
    /// runs with any number of workers.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with what is missing.
    pub fn open(backend: Backend, ordinal: usize) -> Result<Self> {
        match backend {
            Backend::Auto => Self::fastest_of(GPU_BACKENDS, ordinal),
            _ => Self::open_exactly(backend, ordinal, false),
        }
    }

    #[allow(unused_variables)]
    fn open_exactly(backend: Backend, ordinal: usize, hardware_only: bool) -> Result<Self> {
        match backend {
            Backend::Cpu => Ok(Self::cpu()),
            #[cfg(feature = "cuda")]
            Backend::Cuda => super::cuda::open(ordinal),
            #[cfg(feature = "wgpu")]
            Backend::Wgpu => super::wgpu::open(ordinal, hardware_only),
            _ => Err(not_built(backend)),
        }
    }

    /// Device `ordinal` of the first of `backends` that has a GPU, or else the CPU.
    fn fastest_of(backends: &[Backend], ordinal: usize) -> Result<Self> {
        let opens = |backend, ordinal| Self::open_exactly(backend, ordinal, true);
        for &backend in backends {
            match opens(backend, ordinal) {
                Ok(gpu) => return Ok(Self { automatic: true, ..gpu }),
                Err(error) if ordinal > 0 && opens(backend, 0).is_ok() => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Self::cpu())
    }

    /// What `build` makes on this device. If `Auto` chose it and a kernel does not compile for it,
    /// then on the next fastest.
    pub(crate) fn or_next<T>(&self, build: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match build(self) {
            Err(Error::Compile { .. }) if self.automatic => {
                let own = GPU_BACKENDS.iter().position(|&backend| backend == self.backend);
                let later = own.map_or(&[][..], |own| &GPU_BACKENDS[own + 1..]);
                Self::fastest_of(later, self.ordinal)?.or_next(build)
            }
            outcome => outcome,
        }
    }

    /// What its kernels need round the rows of their scratch memory.
    pub(crate) fn padding(&self) -> Padding {
        if self.backend == Backend::Cpu { Padding::Vectors } else { Padding::Tight }
    }

    pub(crate) fn is_automatic(&self) -> bool {
        self.automatic
    }

    /// The names of a backend's devices, best first, or why it has none.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with what is missing.
    pub fn list(backend: Backend) -> Result<Vec<String>> {
        match backend {
            Backend::Auto => Self::list(Self::auto().backend),
            Backend::Cpu => Ok(vec![format!("CPU, {} threads", super::cpu::threads())]),
            #[cfg(feature = "cuda")]
            Backend::Cuda => super::cuda::list(),
            #[cfg(feature = "wgpu")]
            Backend::Wgpu => super::wgpu::list(),
            #[allow(unreachable_patterns)]
            _ => Err(not_built(backend)),
        }
    }

    /// Runs on the caller's own wgpu device, so that a renderer and hairpin share one. It can then
    /// bind [`DeviceArray::wgpu_buffer`](crate::DeviceArray::wgpu_buffer).
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if the device's limits are below WebGPU's defaults, or it cannot run
    /// a kernel.
    #[cfg(feature = "wgpu")]
    pub fn from_wgpu(
        _instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
    ) -> Result<Self> {
        super::wgpu::adopt(&adapter, device, queue)
    }

    /// Its number among the backend's devices.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// The backend in use; never `Auto`.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The name that the driver gives.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this is a GPU emulated on the CPU, such as lavapipe: good for tests, and slow.
    pub fn is_software(&self) -> bool {
        self.software
    }
}

fn not_built(backend: Backend) -> Error {
    let reason = format!("hairpin was built without its `{backend}` feature");
    Error::Unavailable { backend: backend.name(), reason }
}

/// The device at `ordinal`, or an error that says how many there are.
#[cfg(any(feature = "cuda", feature = "wgpu"))]
pub(super) fn nth<T>(backend: Backend, devices: Vec<T>, ordinal: usize) -> Result<T> {
    let reason = format!("there is no device {ordinal}; it has {}, from 0", devices.len());
    devices.into_iter().nth(ordinal).ok_or(Error::Unavailable { backend: backend.name(), reason })
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.backend {
            Backend::Cpu => formatter.write_str("cpu"),
            backend => write!(formatter, "{backend} ({})", self.name),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[test]
fn auto_moves_on_from_a_device_that_cannot_compile_and_a_named_one_does_not() {
    let named = Device { backend: Backend::Wgpu, ..Device::cpu() };
    let build = |device: &Device| match device.backend {
        Backend::Cpu => Ok(device.backend),
        _ => Err(Error::Compile { device: device.name.clone(), reason: "a bug".into() }),
    };
    assert!(matches!(named.or_next(build), Err(Error::Compile { .. })));
    assert_eq!(Device { automatic: true, ..named }.or_next(build).unwrap(), Backend::Cpu);
}
