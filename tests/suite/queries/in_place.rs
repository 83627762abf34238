//! Courses and cars whose arrays keep their addresses, and CUDA graphs of them.

use hairpin::DeviceArray;
use hairpin::query::{
    Answers, Bicycle, Cars, Course, CourseConfig, LineConfig, Output, RacingLines, Respawn,
};

use super::*;

const TRACKS: usize = 6;
const STEPS: usize = 24;

/// Cars that drive into the borders, and start again on new tracks.
struct Race {
    course: Course,
    cars: Cars,
    actions: DeviceArray,
}

impl Race {
    fn new(device: &Device, in_place: bool) -> Self {
        let (bicycle, mut config) = (Bicycle::for_half_width(0.1), CourseConfig::default());
        config.questions.body = Some(bicycle.body);
        let pipeline = generated(TRACKS, device);
        let lines = RacingLines::new(pipeline.resident(), LineConfig::for_half_width(0.1));
        config.questions.line = Some(lines.unwrap());
        let mut course = Course::new(pipeline, &config).unwrap();
        let grid = course.reset(&[true; TRACKS], Respawn::SameTrack).unwrap();
        let mut cars = Cars::new(course.tracks(), bicycle, &grid).unwrap();
        let steering = (0..TRACKS).map(|slot| [slot as f32 / 8.0 - 0.3, 1.0]);
        let actions = course.tracks().upload(&Vec::from_iter(steering)).unwrap();
        if in_place {
            // SAFETY: there is one thread.
            unsafe { course.set_in_place().and_then(|()| cars.set_in_place()).unwrap() };
        }
        Self { course, cars, actions }
    }

    fn step(&mut self) -> hairpin::Result<Answers> {
        self.cars.drive(&self.actions)?;
        let answers = self.course.step(self.cars.poses())?;
        let crashed = answers.get(Output::Collided)?;
        self.cars.place(&self.course.reset(&crashed, Respawn::NewTrack)?, &crashed)?;
        Ok(answers)
    }

    /// The answers of each of [`STEPS`] ordinary steps, and the tracks after them.
    fn reference(device: &Device) -> (Vec<Vec<u32>>, Tracks) {
        let mut race = Self::new(device, false);
        let first = race.course.pipeline().tracks().unwrap();
        let steps = Vec::from_iter((0..STEPS).map(|_| words(&race.step().unwrap())));
        let last = race.course.pipeline().tracks().unwrap();
        assert!(first.iter().zip(last.iter()).filter(|(a, b)| a.seed() != b.seed()).count() > 2);
        (steps, last)
    }
}

fn words(answers: &Answers) -> Vec<u32> {
    answers.iter().flat_map(|(_, array)| array.words().unwrap().to_vec()).collect()
}

#[test]
fn the_same_arrays_take_every_steps_answers() {
    for device in devices() {
        let ((steps, last), mut race) = (Race::reference(&device), Race::new(&device, true));
        let snapshot = race.course.pipeline().tracks().unwrap();
        let (answers, lengths) =
            (race.step().unwrap(), race.course.tracks().field(hairpin::Field::Length).unwrap());
        for wanted in &steps[1..] {
            race.step().unwrap();
            assert_eq!(&words(&answers), wanted);
        }
        assert_eq!(race.course.pipeline().tracks().unwrap(), last);
        assert!(lengths.words().unwrap() == last.words(hairpin::Field::Length));
        assert_eq!(snapshot, generated(TRACKS, &device).tracks().unwrap());
    }
}

#[cfg(feature = "cuda")]
#[test]
fn a_graph_replays_the_steps_and_outlasts_calls_that_it_cannot_hold() {
    use cudarc::driver::{CudaContext, sys};
    use hairpin::{Backend, Error, on_cuda_stream};

    let Some(device) = crate::common::gpu().filter(|gpu| gpu.backend() == Backend::Cuda) else {
        return crate::common::report_skip(&"it is for CUDA");
    };
    let (steps, last) = Race::reference(&device);
    let [mut race, mut ordinary] = [true, false].map(|in_place| Race::new(&device, in_place));
    race.course.tracks().wait().unwrap();
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    // Other tests run meanwhile.
    stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    let record = || {
        let refusals = [
            ordinary.step().err(),
            race.cars.drive(&[[0.0; 2]; TRACKS]).err(),
            race.course.tracks().wait().err(),
        ];
        assert!(
            refusals.iter().all(|error| matches!(error, Some(Error::Recording(_)))),
            "{refusals:?}"
        );
        race.step().unwrap()
    };
    // SAFETY: the stream and the race outlive the graph's replays.
    let answers = unsafe { on_cuda_stream(stream.cu_stream() as usize, record) };
    let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags).unwrap().unwrap();
    for wanted in &steps {
        graph.launch().unwrap();
        assert_eq!(&words(&answers), wanted);
    }
    assert_eq!(race.course.pipeline().tracks().unwrap(), last);
}
