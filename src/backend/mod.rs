//! Finding devices, holding their memory and launching kernels on them.
//!
//! CubeCL turns `#[cube]` source into CUDA C++ and WGSL. Launching that is done here, because its
//! own runtime can neither use a caller's stream or memory nor report a fault without a panic.

#![cfg_attr(not(all(feature = "cuda", feature = "wgpu")), allow(dead_code))]

mod argument;
mod array;
mod buffer;
#[cfg(any(feature = "python", all(test, feature = "cuda")))]
#[cfg_attr(not(feature = "python"), allow(dead_code))]
pub(crate) mod convert;
mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod device;
mod element;
mod gpu;
mod host_words;
mod input;
mod kernel;
mod program;
mod queue;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use argument::{Argument, Binding, Given, Packed, arguments};
pub use array::{DeviceArray, Item};
pub(crate) use buffer::Buffer;
#[cfg(feature = "python")]
pub(crate) use buffer::Memory;
pub use cpu::Interrupt;
pub(crate) use cpu::in_parallel;
pub use device::{Backend, Device};
pub use element::Element;
pub(crate) use element::named_arrays;
pub(crate) use host_words::HostWords;
pub use input::Input;
pub(crate) use input::{Mask, MaskArray, PerTrackRows};
pub(crate) use kernel::{Jobs, Kernel, LaunchShape, plain_kernel};
pub(crate) use program::Parameters;
pub(crate) use queue::Queue;

/// Locks a mutex, also after another thread has panicked with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
