//! Opening CUDA devices. CubeCL panics when anything is missing, so each part is looked for first.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex};

use cubecl::Runtime;
use cubecl_cuda::{CudaDevice, CudaRuntime};
use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
};
use cudarc::driver::{CudaContext, DriverError, result, sys};

use super::device::nth;
use super::gpu::Opened;
use super::{Backend, Device, lock};
use crate::error::{Error, Result};
use crate::team::Planes;

fn unavailable(reason: impl ToString) -> Error {
    Error::Unavailable { backend: Backend::Cuda.name(), reason: reason.to_string() }
}

/// NVRTC's version as the driver counts its own: 13.0 is 13000.
pub(super) fn compiler_version() -> Result<i32> {
    // SAFETY: this only tries to load the library.
    if !unsafe { cudarc::nvrtc::sys::is_culib_present() } {
        return Err(unavailable(
            "NVRTC (libnvrtc) is not on the library path: install the CUDA toolkit, or for Python \
             `pip install 'hairpin[cuda]'`",
        ));
    }
    if !cubecl_cuda::install::cuda_path()
        .is_some_and(|path| path.join("include/cuda_runtime.h").exists())
    {
        return Err(unavailable(
            "include/cuda_runtime.h was not found: set CUDA_PATH to the toolkit",
        ));
    }
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the library is present, and the pointers are to live integers.
    unsafe { cudarc::nvrtc::sys::nvrtcVersion(&mut major, &mut minor) }
        .result()
        .map_err(unavailable)?;
    Ok(1000 * major + 10 * minor)
}

pub fn list() -> Result<Vec<String>> {
    // SAFETY: this only tries to load the library.
    if !unsafe { sys::is_culib_present() } {
        return Err(unavailable("no NVIDIA driver (libcuda) was found"));
    }
    let mut driver = 0;
    // SAFETY: the library is present, and the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut driver) }.result().map_err(unavailable)?;
    // cudarc panics on a call that the driver lacks, and CubeCL hands the driver PTX, which must
    // be no newer than the driver itself.
    let needed = compiler_version()?.max(sys::CUDA_VERSION as i32);
    if driver < needed {
        let [driver, needed] = [driver, needed].map(|v| format!("{}.{}", v / 1000, v % 1000 / 10));
        return Err(unavailable(format!(
            "the driver supports CUDA {driver}, and {needed} is needed: update the driver"
        )));
    }
    result::init().map_err(unavailable)?;
    let count = result::device::get_count().map_err(unavailable)?;
    let name = |ordinal| result::device::get(ordinal).and_then(result::device::get_name);
    (0..count).map(name).collect::<Result<_, _>>().map_err(unavailable)
}

/// Makes a driver call in the device's primary context, which CubeCL and other libraries use too.
/// The thread then gets its own context back, since that is also PyTorch's current device.
pub(super) fn in_context<T>(
    ordinal: usize,
    call: impl FnOnce() -> Result<T, DriverError>,
) -> Result<T, DriverError> {
    static CONTEXTS: Mutex<BTreeMap<usize, Arc<CudaContext>>> = Mutex::new(BTreeMap::new());
    let before = result::ctx::get_current()?;
    match lock(&CONTEXTS).entry(ordinal) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => new.insert(CudaContext::new(ordinal)?),
    }
    .bind_to_thread()?;
    let outcome = call();
    // SAFETY: the context was current a moment ago; null leaves the thread with none.
    unsafe { result::ctx::set_current(before.unwrap_or(std::ptr::null_mut())) }.and(outcome)
}

pub fn open(ordinal: usize) -> Result<Device> {
    let name = nth(Backend::Cuda, list()?, ordinal)?;
    let attribute = |attribute| {
        // SAFETY: the device comes from the driver.
        in_context(ordinal, || unsafe {
            result::device::get_attribute(result::device::get(ordinal as i32)?, attribute)
        })
    };
    let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR).map_err(unavailable)?;
    let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR).map_err(unavailable)?;
    if (major, minor) < (7, 5) {
        return Err(unavailable(format!(
            "{name} has compute capability {major}.{minor}, and CUDA 13 starts at 7.5"
        )));
    }
    let has_room = Arc::new(move |bytes| {
        in_context(ordinal, result::mem_get_info).is_ok_and(|(free, _)| bytes <= free)
    });
    let client = CudaRuntime::client(&CudaDevice::new(ordinal));
    let gpu = Opened {
        client,
        name: name.clone(),
        limits_loops: false,
        planes: Planes::Fixed(32),
        needs_flush: false,
        has_room,
    };
    Ok(Device { backend: Backend::Cuda, name, software: false, gpu: Some(Arc::new(gpu)) })
}
