//! Other libraries' arrays, as DLPack capsules of any layout and number type.

use std::sync::Arc;

use dlpark::ffi::{DLDataTypeCode, DLDeviceType};
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::backend::convert::{Gather, MAX_RANK, Number, Strided, gather};
use crate::backend::cuda::HeldUntilRead;
use crate::backend::{Buffer, Memory, Queue};
use crate::{Backend, Device, DeviceArray, Element, Error, Result};

/// The most bytes from a tensor's first number to its last, so that kernels can address them.
const MAX_SPAN: i128 = 1 << 31;

struct Owner(#[allow(dead_code)] ImportedDlpack);

// SAFETY: it is only ever dropped, and DLPack lets any thread do that.
unsafe impl Send for Owner {}
unsafe impl Sync for Owner {}

pub struct Tensor {
    /// Every byte from its lowest number to its highest.
    span: Buffer,
    /// Its CUDA device, unless it is on the host.
    ordinal: Option<usize>,
    pub layout: Strided,
    pub number: Number,
    compact: bool,
}

impl Tensor {
    /// `is_ordered` says that its library would reuse its memory only after work on our streams.
    pub fn new(capsule: Borrowed<PyAny>, is_ordered: bool) -> PyResult<Self> {
        let wrong = |error: dlpark::tensor::Error| PyValueError::new_err(error.to_string());
        let held = from_dlpack(capsule, None, None)?;
        let tensor = held.validate().map_err(wrong)?;
        let (device, kind) = (tensor.device(), tensor.dtype());
        let ordinal = match device.device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Some(device.device_id as usize),
            _ => return Err(PyValueError::new_err("an array must be on the host or on CUDA")),
        };
        let number = match (kind.code, kind.bits, kind.lanes) {
            (DLDataTypeCode::FLOAT, 16, 1) => Number::F16,
            (DLDataTypeCode::BFLOAT, 16, 1) => Number::Bf16,
            (DLDataTypeCode::FLOAT, 32, 1) => Number::F32,
            (DLDataTypeCode::FLOAT, 64, 1) => Number::F64,
            (
                DLDataTypeCode::BOOL | DLDataTypeCode::INT | DLDataTypeCode::UINT,
                bits @ (8 | 16 | 32 | 64),
                1,
            ) => Number::Flag(u32::from(bits / 8)),
            _ => {
                return Err(PyTypeError::new_err(
                    "an array must hold real numbers of 16 to 64 bits",
                ));
            }
        };

        let (shape, strides) = (tensor.shape(), tensor.strides_or_compact().map_err(wrong)?);
        let (len, size) = (tensor.num_elements() as i128, i128::from(number.bytes()));
        let reaches = || {
            shape
                .iter()
                .zip(&*strides)
                .map(|(&side, &step)| (side - 1).max(0) as i128 * step as i128 * size)
        };
        let before = -reaches().filter(|reach| *reach < 0).sum::<i128>();
        let spanned = reaches().map(i128::abs).sum::<i128>() + size;
        if shape.len() > MAX_RANK || spanned.max(len * size) > MAX_SPAN {
            return Err(PyValueError::new_err(format!(
                "an array may have {MAX_RANK} axes and span 2 GiB: reshape it, or make it contiguous"
            )));
        }
        let layout = Strided {
            first_byte: before as u32,
            shape: shape.iter().map(|&side| side as usize).collect(),
            strides: strides
                .iter()
                .map(|&step| (step as u32).wrapping_mul(number.bytes()))
                .collect(),
        };
        let first = tensor.data_ptr().expose_provenance() as u64 + tensor.byte_offset();
        let (address, bytes) =
            (first.wrapping_sub(before as u64), if len == 0 { 0 } else { spanned as usize });
        let compact = tensor.is_compact().map_err(wrong)?;
        let mut memory = Memory { address, bytes, owner: Box::new(Owner(held)) };
        if !is_ordered {
            memory.owner = Box::new(HeldUntilRead(memory.owner));
        }
        Ok(Self { span: Buffer::new(memory), ordinal, layout, number, compact })
    }

    /// Refuses a tensor on any CUDA device but `device`.
    pub fn check_device(self, name: &str, device: &Device) -> Result<Self> {
        match self.ordinal {
            Some(ordinal) if !self.lies_on(device) => Err(Error::setting(
                name,
                format!(
                    "is on CUDA device {ordinal}, and the tracks are not: move it to them, or to the host"
                ),
            )),
            _ => Ok(self),
        }
    }

    /// Overwrites it with `array`. It is on the host or on the array's device.
    pub fn fill_from(&self, array: &DeviceArray) -> Result<()> {
        let source =
            if self.lies_on(array.queue.device()) { array.clone() } else { array.download()? };
        if !self.compact || self.layout.shape != source.shape || self.span.bytes() != source.bytes()
        {
            return Err(Error::Input(format!("`out` must be contiguous, and like {array:?}")));
        }
        // SAFETY: it has as many bytes on that device, and its library has given it to be written.
        unsafe { source.queue.copy(source.bind(), self.span.bind(), source.bytes()) }
    }

    fn lies_on(&self, device: &Device) -> bool {
        match self.ordinal {
            Some(ordinal) => device.backend() == Backend::Cuda && device.ordinal() == ordinal,
            None => device.backend() == Backend::Cpu,
        }
    }

    /// Its numbers on `queue`, as floats or as the flags of a `mask`. Where it can, that is its own
    /// memory. It is on the host or on the queue's device.
    pub fn on(&self, queue: &Arc<Queue>, mask: bool) -> Result<DeviceArray> {
        let (element, wanted) =
            if mask { (Element::Bool, Number::Flag(1)) } else { (Element::F32, Number::F32) };
        let is_ready = self.compact
            && self.number == wanted
            && queue.bytes_of(element) == wanted.bytes() as usize;
        // The conversion reads whole words.
        let (span, unit) = (&self.span, if is_ready { wanted.bytes() as usize } else { 4 });
        let raw = if !self.lies_on(queue.device()) {
            // A copy, since the driver would read pinned memory after the call has returned.
            let mut words = vec![0u32; span.bytes().div_ceil(4)];
            let bytes = &mut bytemuck::cast_slice_mut::<_, u8>(&mut words)[..span.bytes()];
            Queue::new(&Device::cpu())?.read(span.bind(), bytes)?;
            queue.upload(&words)?
        } else if (span.address() as usize | span.bytes()).is_multiple_of(unit) {
            span.clone()
        } else {
            let aligned = queue.allocate_temporary(span.bytes().div_ceil(4))?;
            // SAFETY: the copy is new, and long enough.
            unsafe { queue.copy(span.bind(), aligned.bind(), span.bytes()).map(|()| aligned)? }
        };
        if is_ready {
            return Ok(DeviceArray::new(queue, raw, self.layout.shape.clone(), element));
        }
        // SAFETY: it holds the span, in whole words.
        unsafe { gather(queue, raw.bind(), &self.layout, Gather { number: self.number, mask }) }
    }
}
