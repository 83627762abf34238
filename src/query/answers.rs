//! The arrays that queries give, and where each lies in a query's one buffer.

use std::fmt;
use std::sync::Arc;

use crate::backend::{Binding, Buffer, DeviceArray, Element, Item, Queue, named_arrays};
use crate::error::{Error, Result};
use crate::math::{Vec2, put_point};
use crate::team::prelude::*;

/// The most numbers in one query's answers, so that kernels can count them in a `u32`.
const MAX_WORDS: usize = 1 << 31;

named_arrays! {
    /// One array of a query's [`Answers`].
    Output;
    /// False if the pose was NaN or infinite, the slot is empty, or a course's generated track is
    /// invalid. That row is then `collided` and `off_road`, and otherwise zero.
    Answered "answered": [Bool; 1],
    /// Distance along the lap of the centerline's nearest point, in [0, length). For a drone, that of
    /// the line's nearest point between the last gate and the next.
    ArcLength "arc_length": [F32; 1],
    /// Distance from that point, positive to the left.
    Offset "offset": [F32; 1],
    /// The heading less the road's there, in [−π, π].
    HeadingError "heading_error": [F32; 1],
    /// Distance to the left border, negative beyond it.
    LeftDistance "left_distance": [F32; 1],
    /// Distance to the right border, negative beyond it.
    RightDistance "right_distance": [F32; 1],
    /// The gap between the body and the borders, or minus the depth to which it is over one. For a
    /// drone, the gap to the nearest frame or to the floor.
    Clearance "clearance": [F32; 1],
    /// The point of a border at which that is measured.
    Nearest "nearest": [F32; 2],
    /// The unit vector along which the body gets clear of that point, into the road.
    Normal "normal": [F32; 2],
    /// Whether the clearance from the borders or from a disc is negative; or whether a drone touched a
    /// frame or the floor at any time in this step.
    Collided "collided": [Bool; 1],
    /// The gap between the body and the nearest disc, negative if they overlap.
    DiscClearance "disc_clearance": [F32; 1],
    /// That disc's place among its track's, or −1 if there is none.
    DiscIndex "disc_index": [I32; 1],
    /// The point of its rim at which that is measured.
    DiscNearest "disc_nearest": [F32; 2],
    /// The unit vector along which the body gets clear of it.
    DiscNormal "disc_normal": [F32; 2],
    /// For each distance ahead, the centerline's point: x forward of the agent, y to its left.
    AheadPoints "ahead_points": [F32; 2],
    /// For each distance ahead, the road's width to the left and to the right of that point.
    AheadWidths "ahead_widths": [F32; 2],
    /// For each distance ahead, the curvature, positive in left turns.
    AheadCurvature "ahead_curvature": [F32; 1],
    /// For each ray, the distance to the first border, or the lidar's range.
    Ranges "ranges": [F32; 1],
    /// Distance along the lap earned by this step, negative in reverse.
    Gain "gain": [F32; 1],
    /// The sum of the gains since the reset.
    Progress "progress": [F32; 1],
    /// Checkpoints or gates passed in order since the reset.
    Checkpoints "checkpoints": [U32; 1],
    /// Laps completed since the reset.
    Laps "laps": [U32; 1],
    /// Whether this step moved against the direction of the road, or backwards through a gate.
    WrongWay "wrong_way": [Bool; 1],
    /// Whether any of this step's straight line was off the road.
    OffRoad "off_road": [Bool; 1],
    /// The distance along the lap and the offset to the left, measured along the road's
    /// cross-sections. On the road they vary continuously.
    RoadCoordinates "road_coordinates": [F32; 2],
    /// Distance from the racing line, positive to its left.
    LineOffset "line_offset": [F32; 1],
    /// The racing line's speed at its nearest point.
    LineSpeed "line_speed": [F32; 1],
    /// For each distance ahead along the racing line, its point in the agent's frame.
    LineAheadPoints "line_ahead_points": [F32; 2],
    /// For each distance ahead along the racing line, its speed.
    LineAheadSpeeds "line_ahead_speeds": [F32; 1],
    /// The z of the road or of the terrain under the point.
    GroundHeight "ground_height": [F32; 1],
    /// The unit vector up from the ground there.
    GroundNormal "ground_normal": [F32; 3],
    /// x, y and z.
    Position "position": [F32; 3],
    /// A quaternion x, y, z, w. It turns +x forward, +y to the left and +z up.
    Orientation "orientation": [F32; 4],
    /// For each distance ahead, the centerline's rise over its plan distance.
    AheadGrade "ahead_grade": [F32; 1],
    /// For each distance ahead, the banking in radians, positive with the left border higher.
    AheadBank "ahead_bank": [F32; 1],
    /// How many gates this step passed in their turn.
    Passed "passed": [U32; 1],
    /// Whether this step went past the next gate, within two widths of its frame from its centre.
    Missed "missed": [Bool; 1],
    /// Whether this step went forwards through a gate out of turn.
    WrongGate "wrong_gate": [Bool; 1],
    /// Whether the drone's sphere reaches through the arena's walls or ceiling.
    OutsideArena "outside_arena": [Bool; 1],
    /// The gate to pass next.
    Target "target": [U32; 1],
    /// The centres of the next gates, in the drone's frame.
    GatePositions "gate_positions": [F32; 3],
    /// Their quaternions x, y, z, w, in the drone's frame.
    GateOrientations "gate_orientations": [F32; 4],
    /// x, y and heading.
    Poses "poses": [F32; 3],
    /// x, y and z, and then a quaternion x, y, z, w.
    DronePoses "drone_poses": [F32; 7],
    /// How many of the rows of a border or of a racing line are in use.
    Count "count": [U32; 1],
    /// A speed.
    Speed "speed": [F32; 1],
    /// A racing line's points. Rows past `count` repeat the first.
    Points "points": [F32; 2],
    /// The distance along a racing line from its first point. Rows past `count` hold its length.
    Distance "distance": [F32; 1],
    /// A racing line's curvature, positive in left turns.
    Curvature "curvature": [F32; 1],
    /// A racing line's length.
    Length "length": [F32; 1],
    /// The seconds that a flying lap of a racing line takes.
    LapTime "lap_time": [F32; 1],
    /// False if the road is too narrow somewhere for a racing line's margin, or the slot is empty.
    Fits "fits": [Bool; 1],
    /// Half of a wall's box: along it, across it and upwards.
    HalfSize "half_size": [F32; 3],
    /// The ground's z at each node of a grid.
    Heightfield "heightfield": [F32; 1],
    /// At each node of a grid, the distance to the nearest border. It is positive on the road.
    SignedDistance "signed_distance": [F32; 1],
    /// The x and y of a grid's first node. Columns go along +x from there, and rows along +y.
    Corner "corner": [F32; 2],
    /// The distance from one node of a grid to the next.
    CellSize "cell_size": [F32; 1],
    /// A number that changes whenever the slot's track does.
    Revision "revision": [U32; 1],
}

/// Those that answer questions about a pose, which come first.
const OUTPUTS: usize = Output::Poses as usize;
/// A directory has two words for each output: where it starts, and its numbers in a row.
pub const DIRECTORY_WORDS: usize = 2 * OUTPUTS;

/// A bit for each of the 32 outputs from `first` on that is made of flags.
fn flag_outputs(first: usize) -> u32 {
    let outputs = Output::ALL[first..OUTPUTS].iter().zip(0..32);
    outputs.filter(|(output, _)| output.element() == Element::Bool).map(|(_, bit)| 1 << bit).sum()
}

struct Entry {
    output: Output,
    /// In the buffer, counted in flags or in words.
    start: usize,
    shape: Vec<usize>,
    row_len: usize,
}

/// Which arrays a query gives, and where.
pub struct AnswerLayout {
    entries: Vec<Entry>,
    words: usize,
}

impl AnswerLayout {
    /// Each output has the axes `lead`, then any given with it, then its own width.
    pub fn new<Axes: IntoIterator<Item = usize>>(
        queue: &Queue,
        lead: &[usize],
        outputs: impl IntoIterator<Item = (Output, Axes)>,
    ) -> Result<Arc<Self>> {
        let entry = |(output, axes): (Output, Axes)| {
            let width = (output.width() > 1).then_some(output.width());
            let shape = Vec::from_iter(lead.iter().copied().chain(axes).chain(width));
            let row_len =
                shape[lead.len()..].iter().fold(1, |len: usize, &axis| len.saturating_mul(axis));
            Entry { output, start: 0, shape, row_len }
        };
        let (mut entries, mut words) = (Vec::from_iter(outputs.into_iter().map(entry)), 0);
        // Flags come first, so that their places are small numbers too.
        let (flags, others): (Vec<_>, _) =
            entries.iter_mut().partition(|entry| entry.output.element() == Element::Bool);
        let sizes = flags.into_iter().map(|entry| (entry, 4 / queue.flag_bytes()));
        for (entry, per_word) in sizes.chain(others.into_iter().map(|entry| (entry, 1))) {
            let len = entry.shape.iter().fold(1usize, |len, &axis| len.saturating_mul(axis));
            entry.start = words * per_word;
            if len > MAX_WORDS.saturating_sub(entry.start) {
                let (name, shape) = (entry.output.name(), &entry.shape);
                return Err(Error::Input(format!(
                    "with `{name}` of shape {shape:?}, the answers are over {MAX_WORDS} numbers: \
                     use smaller batches"
                )));
            }
            // DLPack asks for 256 bytes of alignment.
            words += len.div_ceil(per_word).next_multiple_of(64);
        }
        Ok(Arc::new(Self { entries, words }))
    }

    /// What an [`AnswerRow`] reads.
    pub fn directory(&self) -> [u32; DIRECTORY_WORDS] {
        let mut words = [0; DIRECTORY_WORDS];
        for entry in &self.entries {
            words[2 * entry.output as usize] = entry.start as u32;
            words[2 * entry.output as usize + 1] = entry.row_len as u32;
        }
        words
    }
}

/// The arrays that a query gave, on the device. Clones share them. They never change, unless they
/// come from something that is in place.
#[derive(Clone)]
pub struct Answers {
    pub(super) buffer: Buffer,
    pub(crate) queue: Arc<Queue>,
    layout: Arc<AnswerLayout>,
}

impl Answers {
    /// Memory for a kernel to fill, which no one else can see.
    pub(super) fn blank(queue: &Arc<Queue>, layout: &Arc<AnswerLayout>) -> Result<Self> {
        let buffer = queue.allocate_result(layout.words)?;
        Ok(Self { buffer, queue: queue.clone(), layout: layout.clone() })
    }

    /// Where the next answers of this layout go: here if these are in place, or else to new memory.
    pub(super) fn next(&self) -> Result<Self> {
        if self.is_in_place() { Ok(self.clone()) } else { Self::blank(&self.queue, &self.layout) }
    }

    /// A copy that is in place.
    pub(super) fn copied_in_place(&self) -> Result<Self> {
        let buffer = self.queue.duplicate(&self.buffer)?;
        buffer.set_in_place();
        Ok(Self { buffer, ..self.clone() })
    }

    /// Moves off memory that someone else holds, before a kernel writes a part of it.
    pub(super) fn unshare(&mut self) -> Result<()> {
        if !self.is_in_place() {
            self.queue.refuse_recording("updates arrays that are not in place")?;
        }
        if self.buffer.is_shared() {
            self.buffer = self.queue.duplicate(&self.buffer)?;
        }
        Ok(())
    }

    pub(crate) fn is_in_place(&self) -> bool {
        self.buffer.is_in_place()
    }

    /// One of its outputs, as an argument.
    pub(super) fn bind(&self, output: Output) -> Binding<'_> {
        self.entry(output).map_or(Binding::NONE, |entry| self.buffer.bind_from(self.offset(entry)))
    }

    /// Every array that was asked for. Nothing is copied.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Output, DeviceArray)> {
        self.layout.entries.iter().map(|entry| (entry.output, self.view(entry)))
    }

    /// One array. Nothing is copied.
    ///
    /// # Errors
    ///
    /// It was not asked for.
    pub fn get(&self, output: Output) -> Result<DeviceArray> {
        let missing = || Error::Input(format!("`{}` was not asked for: {self:?}", output.name()));
        self.entry(output).map(|entry| self.view(entry)).ok_or_else(missing)
    }

    /// Waits, and copies one array to the host.
    ///
    /// # Errors
    ///
    /// As for [`Answers::get`] and [`DeviceArray::read`].
    pub fn read<T: Item>(&self, output: Output) -> Result<Vec<T>> {
        Ok(self.get(output)?.read()?.into_owned())
    }

    fn entry(&self, output: Output) -> Option<&Entry> {
        self.layout.entries.iter().find(|entry| entry.output == output)
    }

    fn offset(&self, entry: &Entry) -> usize {
        entry.start * self.queue.bytes_of(entry.output.element())
    }

    fn view(&self, entry: &Entry) -> DeviceArray {
        let array = DeviceArray::new(
            &self.queue,
            self.buffer.clone(),
            entry.shape.clone(),
            entry.output.element(),
        );
        DeviceArray { offset: self.offset(entry), ..array }
    }
}

impl fmt::Debug for Answers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Answers");
        for entry in &self.layout.entries {
            fields.field(entry.output.name(), &entry.shape);
        }
        fields.finish()
    }
}

/// One agent's row of the answers, as a kernel sees it.
#[derive(CubeType, Clone, Copy)]
pub struct AnswerRow {
    /// Both are the whole buffer.
    pub words: Words,
    pub flags: Flags,
    pub directory: Words,
    pub agent: usize,
}

#[cube]
impl AnswerRow {
    #[inline(always)]
    fn start(self, number: usize) -> usize {
        let start = self.directory.word(2 * number) as usize;
        start + self.agent * self.directory.word(2 * number + 1) as usize
    }

    #[inline(always)]
    pub fn row(self, #[comptime] output: Output) -> Words {
        self.words.skip(self.start(comptime!(output as usize)))
    }

    /// The numbers in the row, or 0 if the output was not asked for.
    #[inline(always)]
    pub fn len(self, #[comptime] output: Output) -> usize {
        self.directory.word(comptime!(2 * output as usize + 1)) as usize
    }

    #[inline(always)]
    pub fn wants(self, #[comptime] output: Output) -> bool {
        self.len(output) != 0
    }

    #[inline(always)]
    pub fn set(self, #[comptime] output: Output, value: f32) {
        self.row(output).set(0usize, value);
    }

    #[inline(always)]
    pub fn set_word(self, #[comptime] output: Output, word: u32) {
        self.row(output).set_word(0usize, word);
    }

    #[inline(always)]
    pub fn set_flag(self, #[comptime] output: Output, flag: bool) {
        self.flags.set(self.start(comptime!(output as usize)), flag);
    }

    #[inline(always)]
    pub fn set_pair(self, #[comptime] output: Output, index: usize, pair: Vec2) {
        put_point(self.row(output), index, pair);
    }

    /// Makes it the row of an agent that has no answer, and so needs a reset.
    #[inline(always)]
    pub fn set_unanswered(self) {
        for number in 0..OUTPUTS {
            let start = self.start(number);
            for index in start..start + self.directory.word(2 * number + 1) as usize {
                let flags = select(
                    number < 32,
                    comptime!(flag_outputs(0)).runtime(),
                    comptime!(flag_outputs(32)).runtime(),
                );
                if (flags >> (number % 32) as u32) & 1 != 0 {
                    self.flags.set(
                        index,
                        (number == Output::Collided as usize)
                            | (number == Output::OffRoad as usize),
                    );
                } else {
                    self.words.set_word(index, 0u32);
                }
            }
        }
    }
}
