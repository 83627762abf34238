//! A batch's arrays, and the caller's, on the batch's device.

use std::any::Any;

use super::DeviceTracks;
use crate::backend::{DeviceArray, Element, Given, Input, arguments, plain_kernel};
use crate::error::{Error, Result};
use crate::math::{point_at, put_point};
use crate::team::prelude::*;
use crate::track::{BatchView, Field, Part, road_normal};

arguments! {
    pub struct DirectionArgs {
        batch: BatchView,
        /// Tangents, or else normals.
        forward: bool,
        /// The part's own rows.
        out: Words,
    }
}

#[cube]
#[multiversion(targets = "simd")]
fn road_directions(job: &Job, args: &DirectionArgs) {
    let (batch, slot) = (args.batch, job.index);
    let (left, right) = (batch.field(slot, Field::Left), batch.field(slot, Field::Right));
    let out = args.out.skip(2 * slot * batch.capacity);
    for row in each(batch.capacity) {
        let normal = road_normal(point_at(left, row), point_at(right, row));
        put_point(out, row, normal.left().times(-1.0).or_else(args.forward, normal));
    }
}

plain_kernel! {
    /// A job is a slot.
    RoadDirections runs road_directions(DirectionArgs), 256 at a time, in teams of 128
}

impl DeviceTracks {
    /// One array of the batch, with the shape that [`Tracks::shape`](crate::Tracks::shape) gives. It shares the batch's
    /// memory as a clone does, unless the batch is larger than the device's largest buffer.
    ///
    /// # Errors
    ///
    /// The field is of another kind of batch, or the array alone is larger than that buffer.
    pub fn field(&self, field: Field) -> Result<DeviceArray> {
        if !self.layout.has(field) {
            return Err(Error::Input(self.lacks(field, field.name())));
        }
        let of_part = |part: &Part| DeviceArray {
            buffer: part.buffer.clone(),
            queue: self.queue.clone(),
            offset: match field.element() {
                Element::Bool => part.layout.flags_offset(field, self.queue.flag_bytes()),
                _ => 4 * part.layout.range(field, 0..0).start,
            },
            shape: part.layout.shape(field),
            element: field.element(),
        };
        if let [part] = self.parts.as_slice() {
            return Ok(of_part(part));
        }
        let whole = DeviceArray::blank(&self.queue, self.layout.shape(field), field.element())?;
        let mut offset = 0;
        for array in self.parts.iter().map(of_part) {
            // SAFETY: the new array has room for every part's.
            unsafe {
                self.queue.copy(array.bind(), whole.buffer.bind_from(offset), array.bytes())?
            };
            offset += array.bytes();
        }
        Ok(whole)
    }

    /// Why the batch has no `field`, nor the array `name` that follows from it.
    pub(crate) fn lacks(&self, field: Field, name: &str) -> String {
        let kind = match (self.has_gates(), field.is_of_hills()) {
            (true, _) => "gate courses",
            (false, true) => "flat",
            (false, false) => "roads",
        };
        format!("these tracks are {kind}, and have no `{name}`")
    }

    /// Refuses a batch of gate courses.
    pub(crate) fn check_roads(&self) -> Result<()> {
        if self.has_gates() {
            return Err(Error::Input(
                "this is for roads, and these are gate courses: a `GateCourse` steps on them"
                    .into(),
            ));
        }
        Ok(())
    }

    /// The unit direction of travel at each point: `[tracks, capacity, 2]`.
    ///
    /// # Errors
    ///
    /// The array does not fit on the device, or its kernel cannot be launched.
    pub fn tangents(&self) -> Result<DeviceArray> {
        self.directions(true)
    }

    /// The unit vector to the driver's left at each point: `[tracks, capacity, 2]`.
    ///
    /// # Errors
    ///
    /// As for [`DeviceTracks::tangents`].
    pub fn normals(&self) -> Result<DeviceArray> {
        self.directions(false)
    }

    fn directions(&self, forward: bool) -> Result<DeviceArray> {
        self.check_roads()?;
        let array =
            DeviceArray::blank(&self.queue, vec![self.len(), self.capacity(), 2], Element::F32)?;
        for part in &self.parts {
            let out = array.buffer.bind_from(8 * part.first * self.capacity());
            let args = Given::<DirectionArgs> { batch: part.bind(), forward, out };
            // SAFETY: each job writes its own track's rows of a new array.
            unsafe { self.queue.launch(RoadDirections, part.layout.tracks, args)? };
        }
        Ok(array)
    }

    /// Copies a slice to the device, with the shape that [`Input`] gives it.
    ///
    /// # Errors
    ///
    /// The tracks cannot share the items evenly, or they do not fit on the device.
    pub fn upload<'a>(&self, items: impl Into<Input<'a>>) -> Result<DeviceArray> {
        items.into().on(&self.queue, self.len(), "items")
    }

    /// The caller's own memory on the CPU or on CUDA, as an argument that calls read where it lies.
    /// A `Bool` is one byte. `owner` is dropped with the array's last clone.
    ///
    /// # Errors
    ///
    /// The tracks are on WGPU, or the address is not aligned for the element.
    ///
    /// # Safety
    ///
    /// A row-major array of this shape lies at `address`, on the tracks' device, for as long as any
    /// call reads it. On CUDA that is until the call's work has run, so free it in that stream's order.
    /// Nothing writes to it while it is read.
    pub unsafe fn array_at(
        &self,
        address: u64,
        shape: &[usize],
        element: Element,
        owner: impl Any + Send + Sync,
    ) -> Result<DeviceArray> {
        unsafe { DeviceArray::at(&self.queue, address, shape.to_vec(), element, Box::new(owner)) }
    }
}
