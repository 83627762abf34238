//! Arrays that stay on a device.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::buffer::Memory;
use super::{Backend, Binding, Buffer, Element, Queue};
use crate::error::{Error, Result};

/// What a [`DeviceArray`] is made from and read as: `f32`, arrays of 2, 3, 4 or 7 of them, `f64`, `u32`, `i32`,
/// `bool`, or the four `u8`s of a pixel.
pub trait Item: Copy + 'static {
    /// The type of its numbers.
    const ELEMENT: Element;
    /// How many it has.
    const WIDTH: usize;

    #[doc(hidden)]
    fn to_words(items: &[Self]) -> Cow<'_, [u32]>;
    #[doc(hidden)]
    fn from_words(words: Cow<'_, [u32]>) -> Cow<'_, [Self]>;
}

macro_rules! plain_items {
    ($($item:ty: [$element:ident; $width:expr],)+) => {$(
        impl Item for $item {
            const ELEMENT: Element = Element::$element;
            const WIDTH: usize = $width;

            fn to_words(items: &[Self]) -> Cow<'_, [u32]> {
                bytemuck::try_cast_slice(items).map_or_else(|_| bytemuck::pod_collect_to_vec(items).into(), Cow::from)
            }

            fn from_words(words: Cow<'_, [u32]>) -> Cow<'_, [Self]> {
                match words {
                    Cow::Borrowed(words) if let Ok(items) = bytemuck::try_cast_slice(words) => {
                        items.into()
                    }
                    _ => bytemuck::pod_collect_to_vec(&words).into(),
                }
            }
        }
    )+};
}

plain_items! {
    f32: [F32; 1],
    [f32; 2]: [F32; 2],
    [f32; 3]: [F32; 3],
    [f32; 4]: [F32; 4],
    [f32; 7]: [F32; 7],
    [u8; 4]: [U8; 4],
    f64: [F64; 1],
    u32: [U32; 1],
    i32: [I32; 1],
}

impl Item for bool {
    const ELEMENT: Element = Element::Bool;
    const WIDTH: usize = 1;

    fn to_words(items: &[Self]) -> Cow<'_, [u32]> {
        items.iter().map(|&flag| u32::from(flag)).collect()
    }

    fn from_words(words: Cow<'_, [u32]>) -> Cow<'_, [Self]> {
        words.iter().map(|&word| word != 0).collect()
    }
}

/// A contiguous, row-major array on a pipeline's device.
///
/// It outlives its pipeline, and never changes unless it comes from something that is in place.
/// Clones share the memory. Make one with [`DeviceTracks::upload`](crate::DeviceTracks::upload), or
/// take it from a batch or from a query's answers.
#[derive(Clone)]
pub struct DeviceArray {
    pub(crate) buffer: Buffer,
    pub(crate) queue: Arc<Queue>,
    /// Its first byte in the buffer.
    pub(crate) offset: usize,
    pub(crate) shape: Vec<usize>,
    pub(crate) element: Element,
}

impl DeviceArray {
    /// The array that `buffer` starts with.
    pub(crate) fn new(
        queue: &Arc<Queue>,
        buffer: Buffer,
        shape: Vec<usize>,
        element: Element,
    ) -> Self {
        Self { buffer, queue: queue.clone(), offset: 0, shape, element }
    }

    /// An array with no known contents, which no one else can see.
    pub(crate) fn blank(queue: &Arc<Queue>, shape: Vec<usize>, element: Element) -> Result<Self> {
        let bytes = shape.iter().product::<usize>() * queue.bytes_of(element);
        Ok(Self::new(queue, queue.allocate_result(bytes.div_ceil(4))?, shape, element))
    }

    /// The array with these raw words.
    pub(crate) fn upload(
        queue: &Arc<Queue>,
        words: &[u32],
        shape: Vec<usize>,
        element: Element,
    ) -> Result<Self> {
        let buffer = if element == Element::Bool && queue.flag_bytes() == 1 {
            queue.upload(&Vec::from_iter(words.iter().map(|&word| word as u8)))?
        } else {
            queue.upload(words)?
        };
        Ok(Self::new(queue, buffer, shape, element))
    }

    /// The array at `address`, whose memory `owner` keeps.
    ///
    /// # Safety
    ///
    /// That of [`DeviceTracks::array_at`](crate::DeviceTracks::array_at).
    pub(crate) unsafe fn at(
        queue: &Arc<Queue>,
        address: u64,
        shape: Vec<usize>,
        element: Element,
        owner: Box<dyn std::any::Any + Send + Sync>,
    ) -> Result<Self> {
        let size = queue.bytes_of(element);
        let bytes = shape.iter().try_fold(size, |bytes, &axis| bytes.checked_mul(axis));
        let problem = match bytes.filter(|bytes| bytes / 4 <= queue.max_buffer_words()) {
            _ if queue.device().backend() == Backend::Wgpu => "WGPU's memory has no addresses",
            _ if !address.is_multiple_of(size as u64) => "the address is not aligned",
            None => "the array is too large",
            Some(bytes) => {
                return Ok(Self::new(
                    queue,
                    Buffer::new(Memory { address, bytes, owner }),
                    shape,
                    element,
                ));
            }
        };
        Err(Error::Input(problem.into()))
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its numbers.
    pub fn element(&self) -> Element {
        self.element
    }

    /// How many numbers it has.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether it has no numbers.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where it starts, on the CPU or on CUDA. There a `Bool` is one byte.
    pub fn address(&self) -> Option<u64> {
        (self.queue.device().backend() != Backend::Wgpu).then(|| self.bind().address())
    }

    /// On WGPU, its buffer and its bytes in that, to bind or to copy from. There a `Bool` is a
    /// `u32`. Keep the array until that work is submitted, or its memory may be used again.
    #[cfg(feature = "wgpu")]
    pub fn wgpu_buffer(&self) -> Option<(&wgpu::Buffer, std::ops::Range<u64>)> {
        Some((self.buffer.owner()?, self.offset as u64..(self.offset + self.bytes()) as u64))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len() * self.queue.bytes_of(self.element)
    }

    /// It as an argument.
    pub(crate) fn bind(&self) -> Binding<'_> {
        self.buffer.bind_from(self.offset)
    }

    /// A copy in memory of its own, made on the device.
    #[cfg(feature = "python")]
    pub(crate) fn duplicate(&self) -> Result<Self> {
        let copy = Self::blank(&self.queue, self.shape.clone(), self.element)?;
        // SAFETY: the copy is new, and as long.
        unsafe { self.queue.copy(self.bind(), copy.bind(), self.bytes()).map(|()| copy) }
    }

    /// Waits, and makes a copy on the CPU.
    #[cfg(feature = "python")]
    pub(crate) fn download(&self) -> Result<Self> {
        let cpu = Queue::new(&super::Device::cpu())?;
        if self.queue.bytes_of(self.element) != cpu.bytes_of(self.element) {
            return Self::upload(&cpu, &self.words()?, self.shape.clone(), self.element);
        }
        let mut words = super::HostWords::zeroed(self.bytes().div_ceil(4))?;
        let bytes = bytemuck::cast_slice_mut::<_, u8>(words.as_mut_slice());
        self.queue.read(self.bind(), &mut bytes[..self.bytes()])?;
        Ok(Self::new(&cpu, Buffer::new(words), self.shape.clone(), self.element))
    }

    /// The same numbers in another shape. Nothing is copied.
    ///
    /// # Errors
    ///
    /// The shape holds another count of numbers.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if shape.iter().try_fold(1usize, |len, &axis| len.checked_mul(axis)) != Some(self.len()) {
            let problem = format!("{} numbers do not make the shape {shape:?}", self.len());
            return Err(Error::Input(problem));
        }
        Ok(Self { shape: shape.to_vec(), ..self.clone() })
    }

    /// Waits, and brings the array to the host. On the CPU only `bool`s, and arrays that are in
    /// place, are copied.
    ///
    /// # Errors
    ///
    /// `T` is not its type, or [the wait](crate::Pipeline::wait) fails.
    pub fn read<T: Item>(&self) -> Result<Cow<'_, [T]>> {
        if T::ELEMENT != self.element || (T::WIDTH > 1 && self.shape.last() != Some(&T::WIDTH)) {
            let wanted = std::any::type_name::<T>();
            return Err(Error::Input(format!("{self:?} cannot be read as `{wanted}`")));
        }
        self.words().map(T::from_words)
    }

    /// Likewise, as raw words.
    ///
    /// # Errors
    ///
    /// [The wait](crate::Pipeline::wait) fails.
    pub fn words(&self) -> Result<Cow<'_, [u32]>> {
        if self.element == Element::Bool && self.queue.flag_bytes() == 1 {
            let mut flags = vec![0u8; self.len()];
            self.queue.read(self.bind(), &mut flags)?;
            return Ok(flags.into_iter().map(|flag| u32::from(flag != 0)).collect());
        }
        let len = self.bytes() / 4;
        if let Some(words) = self.buffer.on_host().filter(|_| !self.buffer.is_in_place()) {
            return Ok(words[self.offset / 4..][..len].into());
        }
        let mut words = vec![0; len];
        self.queue.read(self.bind(), &mut words).map(|()| words.into())
    }
}

impl fmt::Debug for DeviceArray {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "DeviceArray({:?}, {:?})", self.element, self.shape)
    }
}
