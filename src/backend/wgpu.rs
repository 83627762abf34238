//! Opening WGPU devices. CubeCL would panic where there is none, so adapters are requested here.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use cubecl::Runtime;
use cubecl_wgpu::{RuntimeOptions, WgpuRuntime, WgpuSetup, init_device};
use wgpu::DeviceType;

use super::device::nth;
use super::gpu::Opened;
use super::{Backend, Device, lock};
use crate::error::{Error, Result};
use crate::team::{MAX_BUFFERS, MAX_UNITS, Planes};

fn unavailable(reason: impl ToString) -> Error {
    Error::Unavailable { backend: Backend::Wgpu.name(), reason: reason.to_string() }
}

fn adapters() -> Result<(wgpu::Instance, Vec<wgpu::Adapter>)> {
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
    Ok((instance, adapters))
}

fn name(adapter: &wgpu::Adapter) -> String {
    let info = adapter.get_info();
    format!("{}, {}", info.name, info.backend)
}

pub fn list() -> Result<Vec<String>> {
    Ok(adapters()?.1.iter().map(name).collect())
}

pub fn open(ordinal: usize) -> Result<Device> {
    // Compiled kernels belong to a device, so each is opened once.
    static OPEN: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());
    let mut open = lock(&OPEN);
    if let Some(device) = open.get(&ordinal) {
        return Ok(device.clone());
    }
    let (instance, adapters) = adapters()?;
    let adapter = nth(Backend::Wgpu, adapters, ordinal)?;
    let request = wgpu::DeviceDescriptor {
        label: Some("hairpin"),
        required_features: adapter.features() & wgpu::Features::SUBGROUP,
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) =
        pollster::block_on(adapter.request_device(&request)).map_err(unavailable)?;
    let device = adopt(instance, adapter, device, queue)?;
    open.insert(ordinal, device.clone());
    Ok(device)
}

pub fn adopt(
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
) -> Result<Device> {
    let limits = device.limits();
    let units =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    if (units as usize) < MAX_UNITS
        || (limits.max_storage_buffers_per_shader_stage as usize) < MAX_BUFFERS + 2
    {
        return Err(unavailable("the device's limits are below WebGPU's defaults"));
    }
    let (info, name) = (adapter.get_info(), name(&adapter));
    let planes = if !device.features().contains(wgpu::Features::SUBGROUP) {
        Planes::None
    } else if info.subgroup_min_size == info.subgroup_max_size {
        Planes::Fixed(info.subgroup_min_size as usize)
    } else {
        Planes::Varying
    };
    let setup = WgpuSetup { instance, adapter, device, queue, backend: info.backend };
    let client = WgpuRuntime::client(&init_device(setup, RuntimeOptions::default()));
    let software = info.device_type == DeviceType::Cpu;
    // WGPU cannot say how much memory is free, but a software device's is the host's.
    let has_room = Arc::new(move |bytes| !software || Vec::<u8>::new().try_reserve(bytes).is_ok());
    let gpu = Opened {
        client,
        name: name.clone(),
        limits_loops: software,
        planes,
        needs_flush: true,
        has_room,
    };
    Ok(Device { backend: Backend::Wgpu, name, software, gpu: Some(Arc::new(gpu)) })
}
