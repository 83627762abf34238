//! Cars on a pipeline's device.

use std::sync::Arc;

use super::answers::AnswerLayout;
use super::bicycle::{DriveArgs, DriveCars, KEYS, KEYS_OF_A_CAR, PlaceArgs, PlaceCars, bind_state};
use super::state::StateReader;
use super::{Answers, Bicycle, Output, State, check};
use crate::backend::{Buffer, DeviceArray, Given, Input, Queue};
use crate::error::{Error, Result, choices};
use crate::pipeline::DeviceTracks;

/// Cars on a pipeline's device, as many on each track. They pass through borders and each other.
pub struct Cars {
    bicycle: Bicycle,
    tracks: usize,
    per_track: usize,
    poses: DeviceArray,
    state: Answers,
    /// Each car's own, here and on the device.
    numbers: Vec<[f32; KEYS_OF_A_CAR]>,
    table: Buffer,
}

impl Cars {
    /// Cars at rest at `poses`, `[tracks, …, 3]`.
    ///
    /// # Errors
    ///
    /// A number of the bicycle is out of range, or as for [`Cars::place`].
    pub fn new<'a>(
        tracks: &DeviceTracks,
        bicycle: Bicycle,
        poses: impl Into<Input<'a>>,
    ) -> Result<Self> {
        let poses = tracks.rows(poses.into(), "poses", &[3])?;
        let mut cars = Self::blank(&tracks.queue, bicycle, poses.lead())?;
        cars.place(&poses.array, &vec![true; tracks.len()]).map(|()| cars)
    }

    /// Cars with the axes `lead`, which are yet to be placed.
    fn blank(queue: &Arc<Queue>, bicycle: Bicycle, lead: &[usize]) -> Result<Self> {
        let layout =
            AnswerLayout::new(queue, lead, [(Output::Poses, None), (Output::Speed, None)])?;
        let (state, tracks, per_track) =
            (Answers::blank(queue, &layout)?, lead[0], lead[1..].iter().product());
        let numbers = vec![bicycle.numbers()?; tracks * per_track];
        let (poses, table) = (state.get(Output::Poses)?, queue.upload(&numbers)?);
        Ok(Self { bicycle, tracks, per_track, poses, state, numbers, table })
    }

    /// Gives each car its own value of `wheelbase`, `max_steering`, `top_speed`, `grip`, `acceleration` or
    /// `braking`; or its `start_speed`, at which [`Cars::place`] sets it rolling. One value serves them all.
    /// A CUDA graph follows this.
    ///
    /// # Errors
    ///
    /// The key is another, a value is out of range, or there is not one for each car. Nothing has changed then.
    pub fn set_per_car(&mut self, key: &str, values: &[f32]) -> Result<()> {
        let Some(place) = KEYS.iter().position(|known| known.0 == key) else {
            return Err(Error::setting(
                key,
                format!("is not a car's own: {}", choices(key, KEYS.map(|known| known.0))),
            ));
        };
        if ![1, self.len()].contains(&values.len()) {
            return Err(Error::setting(
                key,
                format!("needs one value for each of {} cars, not {}", self.len(), values.len()),
            ));
        }
        values.iter().try_for_each(|&value| check(key, value, KEYS[place].1.clone()))?;
        self.state.queue.refuse_recording("copies an argument from the host")?;
        self.numbers
            .iter_mut()
            .zip(values.iter().cycle())
            .for_each(|(own, &value)| own[place] = value);
        self.write_numbers()
    }

    fn write_numbers(&self) -> Result<()> {
        // SAFETY: the table was made of as many numbers, and only these cars' launches read it.
        unsafe { self.state.queue.write(self.table.bind(), bytemuck::cast_slice(&self.numbers)) }
    }

    /// Waits, and copies their poses, their speeds and their own numbers.
    ///
    /// # Errors
    ///
    /// [The wait](crate::Pipeline::wait) fails.
    pub fn save_state(&self) -> Result<State> {
        let (mut state, shape) = (State::default(), self.poses.shape());
        state.push(&Vec::from_iter(shape[..shape.len() - 1].iter().map(|&axis| axis as u32)));
        state.push(bytemuck::cast_slice(&self.numbers));
        state.push_answers(&self.state).map(|()| state)
    }

    /// The cars that were saved, on the device of `tracks`.
    ///
    /// # Errors
    ///
    /// The state is not one of cars, or as for [`Cars::new`].
    pub fn restore(tracks: &DeviceTracks, bicycle: Bicycle, state: &State) -> Result<Self> {
        Self::read(&tracks.queue, bicycle, &mut state.reader())
    }

    pub(crate) fn read(
        queue: &Arc<Queue>,
        bicycle: Bicycle,
        reader: &mut StateReader,
    ) -> Result<Self> {
        let lead = Vec::from_iter(reader.words(None)?.into_iter().map(|axis| axis as usize));
        let count = lead.iter().copied().reduce(usize::saturating_mul).unwrap_or(usize::MAX);
        let numbers = reader.words(Some(count.min(1 << 28) * KEYS_OF_A_CAR))?;
        let cars = Self {
            numbers: bytemuck::pod_collect_to_vec(&numbers),
            ..Self::blank(queue, bicycle, &lead)?
        };
        cars.write_numbers().and_then(|()| reader.fill(&cars.state)).map(|()| cars)
    }

    /// From now on the poses and the speeds keep their addresses, and each call overwrites them. A
    /// CUDA graph can then record `drive` and `place`, if their arguments are on the device.
    ///
    /// # Errors
    ///
    /// There is no memory for a copy of them, or a kernel cannot be compiled.
    ///
    /// # Safety
    ///
    /// On the CPU, no other thread may use those arrays during a call of `drive` or `place`.
    pub unsafe fn set_in_place(&mut self) -> Result<()> {
        if !self.state.is_in_place() {
            self.adopt(self.state.copied_in_place()?)?;
        }
        self.state.queue.compile(DriveCars, self.drive_args(&self.state, &self.poses))
    }

    /// The model that they follow, but for their own numbers.
    pub fn bicycle(&self) -> Bicycle {
        self.bicycle
    }

    /// Where they are now.
    pub fn poses(&self) -> &DeviceArray {
        &self.poses
    }

    /// Their `poses` and `speed` now.
    pub fn state(&self) -> &Answers {
        &self.state
    }

    /// Moves them on by one time step. `actions` is `[tracks, …, 2]`: steering, positive to the
    /// left, and throttle, negative to brake. Both are clamped to ±1, and count as 0 if they are not
    /// finite. Cars do not reverse.
    ///
    /// # Errors
    ///
    /// As for [`Cars::place`].
    pub fn drive<'a>(&mut self, actions: impl Into<Input<'a>>) -> Result<()> {
        let (actions, new) = (self.rows(actions.into(), "actions", 2)?, self.state.next()?);
        // SAFETY: each car has an action, and writes its own state, which is new or in place.
        unsafe { new.queue.launch(DriveCars, self.len(), self.drive_args(&new, &actions))? };
        self.adopt(new)
    }

    /// Puts the cars that `mask` picks at their `poses` and their start speeds, as after a course's reset. The
    /// mask has a flag for each track or for each car.
    ///
    /// # Errors
    ///
    /// An array has another shape or type or belongs to another pipeline, or the kernel cannot be
    /// launched. The cars are then where they were.
    pub fn place<'a, 'b>(
        &mut self,
        poses: impl Into<Input<'a>>,
        mask: impl Into<Input<'b>>,
    ) -> Result<()> {
        let poses = self.rows(poses.into(), "poses", 3)?;
        let mask = mask.into().mask(&self.state.queue, self.tracks, self.per_track)?;
        let state = self.state.next()?;
        let (old, new) = (bind_state(&self.state), bind_state(&state));
        let args = Given::<PlaceArgs> {
            old,
            new,
            numbers: self.table.bind(),
            poses: poses.bind(),
            mask: mask.bind(),
        };
        // SAFETY: each car has a pose and a flag, and writes its own state, which is new or in place.
        unsafe { state.queue.launch(PlaceCars, self.len(), args)? };
        self.adopt(state)
    }

    pub(super) fn len(&self) -> usize {
        self.tracks * self.per_track
    }

    /// An argument with a row for each car.
    fn rows(&self, input: Input, name: &str, width: usize) -> Result<DeviceArray> {
        let rows = input.rows(&self.state.queue, self.tracks, name, &[width])?;
        Ok(rows.exactly(self.per_track, name)?.array)
    }

    fn drive_args<'a>(
        &'a self,
        new: &'a Answers,
        actions: &'a DeviceArray,
    ) -> Given<'a, DriveArgs> {
        let (old, new) = (bind_state(&self.state), bind_state(new));
        Given::<DriveArgs> {
            old,
            new,
            numbers: self.table.bind(),
            time_step: self.bicycle.time_step,
            actions: actions.bind(),
        }
    }

    fn adopt(&mut self, state: Answers) -> Result<()> {
        (self.poses, self.state) = (state.get(Output::Poses)?, state);
        Ok(())
    }
}
