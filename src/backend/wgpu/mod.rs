//! Opening WGPU devices.

mod probe;
mod queue;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cubecl::prelude::KernelId;
use wgpu::{DeviceType, ErrorFilter};

use self::queue::WgpuQueue;
use super::device::nth;
use super::gpu::{CompiledKernels, Gpu, GpuQueue};
use super::program::{Language, Target};
use super::{Backend, Device, lock};
use crate::error::{Error, Result};
use crate::team::{MAX_UNITS, Planes};

/// The storage buffers that WebGPU promises a kernel.
const PROMISED_BINDINGS: u32 = 8;
/// Windows resets a GPU after 2 s in one submission. The slowest GPUs have the arithmetic of some
/// eight CPU cores and discrete ones of 64, so these are half a second at worst.
const INTEGRATED_CORE_SECONDS: u32 = 4;
const DISCRETE_CORE_SECONDS: u32 = 32;

/// An open device, which its queues share.
struct WgpuDevice {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
    limits: wgpu::Limits,
    target: Target,
    /// A kernel has found its units in other planes than it expects. Later ones use no planes.
    planes_out_of_order: AtomicBool,
    /// By the program, and the binding of each of its buffers.
    kernels: CompiledKernels<(KernelId, Vec<u8>), wgpu::ComputePipeline>,
}

impl WgpuDevice {
    fn target(&self) -> Target {
        let planes =
            if self.planes_out_of_order.load(Relaxed) { Planes::None } else { self.target.planes };
        Target { planes, ..self.target }
    }

    /// Makes calls whose errors WGPU would otherwise turn into panics.
    fn checked<T>(&self, calls: impl FnOnce() -> T) -> Result<T, Fault> {
        let filters = [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        // Scopes do not catch the loss of the device.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(calls));
        let errors: Vec<_> = scopes.into_iter().rev().map(|scope| scope.pop()).collect();
        match (errors.into_iter().find_map(pollster::block_on), outcome) {
            (Some(wgpu::Error::OutOfMemory { .. }), _) => Err(Fault::OutOfMemory),
            (Some(error), _) => Err(Fault::Other(error.to_string())),
            (None, outcome) => outcome.map_err(|_| Fault::Other("the device was lost".into())),
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("out of memory")]
    OutOfMemory,
    #[error("{0}")]
    Other(String),
}

impl Gpu for WgpuDevice {
    fn queue(self: Arc<Self>) -> Result<Box<dyn GpuQueue>> {
        Ok(Box::new(WgpuQueue::new(self)?))
    }
}

fn unavailable(reason: impl ToString) -> Error {
    Error::Unavailable { backend: Backend::Wgpu.name(), reason: reason.to_string() }
}

fn adapters() -> Result<Vec<wgpu::Adapter>> {
    let backends = wgpu::Backends::PRIMARY;
    let plain = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..plain });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(backends));
    if adapters.is_empty() {
        return Err(unavailable("no Vulkan, Metal or DirectX 12 driver was found"));
    }
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    Ok(adapters)
}

fn name(adapter: &wgpu::Adapter) -> String {
    let info = adapter.get_info();
    format!("{}, {}", info.name, info.backend)
}

pub fn list() -> Result<Vec<String>> {
    Ok(adapters()?.iter().map(name).collect())
}

/// Loading lavapipe to look at it takes longer than making thousands of tracks. On a Linux PC, a driver
/// reaches its GPU through the files of DRM, of NVIDIA's module or of WSL.
fn may_have_hardware() -> bool {
    !cfg!(all(target_os = "linux", target_arch = "x86_64"))
        || ["/dev/dri", "/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg"]
            .iter()
            .any(|file| std::path::Path::new(file).exists())
}

/// With `hardware_only`, a software device is refused before it is opened.
pub fn open(ordinal: usize, hardware_only: bool) -> Result<Device> {
    // Compiled kernels belong to a device, so each is opened once.
    static OPEN: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());
    let refusal = || unavailable("it only emulates a GPU");
    let mut open = lock(&OPEN);
    if let Some(device) = open.get(&ordinal) {
        return if hardware_only && device.software { Err(refusal()) } else { Ok(device.clone()) };
    }
    if hardware_only && !may_have_hardware() {
        return Err(unavailable("the system has no GPU"));
    }
    let adapter = nth(Backend::Wgpu, adapters()?, ordinal)?;
    if hardware_only && adapter.get_info().device_type == DeviceType::Cpu {
        return Err(refusal());
    }
    let request = wgpu::DeviceDescriptor {
        label: Some("hairpin"),
        required_features: adapter.features() & wgpu::Features::SUBGROUP,
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) =
        pollster::block_on(adapter.request_device(&request)).map_err(unavailable)?;
    let device = Device { ordinal, ..adopt(&adapter, device, queue)? };
    open.insert(ordinal, device.clone());
    Ok(device)
}

/// What the adapter offers, unless `HAIRPIN_WGPU_PLANES` asks for less.
fn planes(info: &wgpu::AdapterInfo, features: wgpu::Features) -> Result<Planes> {
    let asked = std::env::var("HAIRPIN_WGPU_PLANES").unwrap_or_default();
    Ok(match asked.as_str() {
        "" | "varying" if !features.contains(wgpu::Features::SUBGROUP) => Planes::None,
        "" if info.subgroup_min_size == info.subgroup_max_size => {
            Planes::Fixed(info.subgroup_min_size as usize)
        }
        "" | "varying" => Planes::Varying,
        "none" => Planes::None,
        _ => return Err(unavailable("HAIRPIN_WGPU_PLANES must be `varying` or `none`")),
    })
}

pub fn adopt(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Result<Device> {
    let (limits, info, name) = (device.limits(), adapter.get_info(), name(adapter));
    let units =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    if (units as usize) < MAX_UNITS
        || limits.max_storage_buffers_per_shader_stage < PROMISED_BINDINGS
    {
        return Err(unavailable("the device's limits are below WebGPU's defaults"));
    }
    let software = info.device_type == DeviceType::Cpu;
    let target = Target {
        language: Language::Wgsl,
        planes: planes(&info, device.features())?,
        shared_words: limits.max_compute_workgroup_storage_size as usize / 4,
        max_cubes: limits.max_compute_workgroups_per_dimension as usize,
        limits_loops: software,
        watchdog: Some(match info.device_type {
            DeviceType::DiscreteGpu => DISCRETE_CORE_SECONDS,
            _ => INTEGRATED_CORE_SECONDS,
        }),
    };
    let gpu = Arc::new(WgpuDevice {
        device,
        queue,
        name: name.clone(),
        limits,
        target,
        planes_out_of_order: false.into(),
        kernels: CompiledKernels::new(),
    });
    let device = Device { software, ..Device::of_gpu(Backend::Wgpu, 0, name, gpu.clone()) };
    // A failure because of the planes turns them off.
    probe::run(&device).or_else(|error| match gpu.planes_out_of_order.load(Relaxed) {
        true => probe::run(&device),
        false => Err(error),
    })?;
    Ok(device)
}
