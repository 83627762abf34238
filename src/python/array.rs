//! Arrays that go out, through DLPack and NumPy's array interface.

use std::sync::OnceLock;

use dlpark::ffi::{DLDataType, DLDevice};
use dlpark::metadata::Dynamic;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

use super::tensor::Tensor;
use super::work::{work, work_on};
use crate::{Backend, DeviceArray, Element, Result};

/// A consumer's hold on an array, which it uses on `stream`.
pub struct Borrower {
    array: DeviceArray,
    stream: Option<usize>,
}

impl Borrower {
    /// Makes the stream wait for the array's values, and for any later ones.
    pub fn new(array: DeviceArray, stream: Option<usize>) -> Result<Self> {
        if let Some((cuda, stream)) = array.queue.cuda().zip(stream) {
            cuda.order().join(stream)?;
            if array.buffer.is_in_place() {
                cuda.order().watch(stream);
            }
        }
        Ok(Self { array, stream })
    }
}

impl Drop for Borrower {
    /// A consumer lets go once its reads are queued, and our next launch may reuse the memory.
    fn drop(&mut self) {
        if let Some((cuda, stream)) = self.array.queue.cuda().zip(self.stream) {
            let _ = cuda.order().join(stream);
            if self.array.buffer.is_in_place() {
                cuda.order().unwatch(stream);
            }
        }
    }
}

#[pyclass(frozen, module = "hairpin._native")]
pub struct Array {
    pub array: DeviceArray,
    /// WGPU's buffers have no address, so other libraries get this copy.
    downloaded: OnceLock<DeviceArray>,
}

impl From<DeviceArray> for Array {
    fn from(array: DeviceArray) -> Self {
        Self { array, downloaded: OnceLock::new() }
    }
}

impl Array {
    /// The array, or a copy, at an address.
    pub fn addressable(&self, py: Python) -> PyResult<&DeviceArray> {
        if self.array.queue.device().backend() != Backend::Wgpu {
            return Ok(&self.array);
        }
        if let Some(copy) = self.downloaded.get() {
            return Ok(copy);
        }
        let copy = work(py, || self.array.download())?;
        Ok(self.downloaded.get_or_init(|| copy))
    }

    /// In elements.
    fn strides(&self) -> Vec<usize> {
        let shape = self.array.shape();
        (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect()
    }

    fn data_type(&self) -> DLDataType {
        match self.array.element {
            Element::F32 => DLDataType::F32,
            Element::F64 => DLDataType::F64,
            Element::U32 => DLDataType::U32,
            Element::I32 => DLDataType::I32,
            Element::Bool => DLDataType::BOOL,
            Element::U8 => DLDataType::U8,
        }
    }

    fn tensor<M: ManagedTensorBase>(
        &self,
        held: (Borrower, Py<PyAny>),
        flags: DlpackFlags,
    ) -> PyResult<Managed<M>> {
        let data = std::ptr::with_exposed_provenance_mut(held.0.array.bind().address() as usize);
        let mut tensor = Dynamic::new(self.shape(), self.strides())
            .initialize_as::<M>(Box::new(held))
            .map_err(|error| PyBufferError::new_err(error.to_string()))?;
        let device = self.cuda_device().map_or(DLDevice::CPU, |at| DLDevice::cuda(at as i32));
        tensor.set_data(data).set_dtype(self.data_type()).set_device(device);
        // SAFETY: the borrower keeps the memory, and callers say truly whether it is a copy.
        unsafe {
            tensor.set_flags_unchecked(flags);
            Ok(tensor.finish())
        }
    }
}

#[pymethods]
impl Array {
    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.array.shape.clone()
    }

    #[getter]
    fn typestr(&self) -> &'static str {
        self.array.element.numpy_type()
    }

    #[getter]
    fn cuda_device(&self) -> Option<usize> {
        let device = self.array.queue.device();
        (device.backend() == Backend::Cuda).then(|| device.ordinal())
    }

    #[getter]
    fn in_place(&self) -> bool {
        self.array.buffer.is_in_place()
    }

    fn address(&self, py: Python) -> PyResult<u64> {
        Ok(self.addressable(py)?.bind().address())
    }

    fn copy_to_host(&self, py: Python) -> PyResult<Self> {
        work_on(py, self.array.queue.device(), || self.array.download()).map(Self::from)
    }

    /// Writes its values to another library's array of the same shape and size, given as a `capsule`.
    fn copy_into(&self, py: Python, capsule: &Bound<PyAny>) -> PyResult<()> {
        let target = Tensor::new(capsule.as_borrowed(), true)?
            .check_device("out", self.array.queue.device())?;
        work_on(py, self.array.queue.device(), || target.fill_from(&self.array))
    }

    /// `keeper` is whatever keeps `stream` alive.
    fn capsule(
        &self,
        py: Python,
        versioned: bool,
        copy: bool,
        stream: Option<usize>,
        keeper: Py<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let array = self.addressable(py)?;
        let array = if copy {
            work_on(py, array.queue.device(), || array.duplicate())?
        } else {
            array.clone()
        };
        let held = (Borrower::new(array, stream)?, keeper);
        if !versioned {
            let tensor: dlpark::legacy::Dlpack = self.tensor(held, DlpackFlags::empty())?;
            return tensor.into_py_any(py);
        }
        let flags = if copy { DlpackFlags::IS_COPIED } else { DlpackFlags::READ_ONLY };
        let tensor: dlpark::versioned::Dlpack = self.tensor(held, flags)?;
        tensor.into_py_any(py)
    }
}
