//! Racing lines, and what they answer.

use hairpin::Generator;
use hairpin::query::{
    BorderPoses, Course, CourseConfig, LineConfig, Objective, Output, Questions, RacingLine,
    RacingLines, Respawn, SpeedLimits,
};
use kurbo::{Line, ParamCurveNearest, Rect};

use super::oracle::{distance, frame, offset, place_along, point};
use super::*;
use crate::common::edges;

const OBJECTIVES: [Objective; 2] = [Objective::Curvature, Objective::Time];

/// The time of a flying lap through `points`, for a point mass that turns on the circle through each
/// point and its neighbours.
fn lap_time(points: &[[f32; 2]], limits: SpeedLimits) -> f64 {
    let (edges, count) = (edges(points), points.len());
    let [top, grip] = [limits.top_speed, limits.grip].map(f64::from);
    let bend = |at: usize| {
        let [back, ahead] = [at + count - 1, at].map(|i| edges[i % count].p1 - edges[i % count].p0);
        (2.0 * back.cross(ahead) / (back.length() * ahead.length() * (back + ahead).length())).abs()
    };
    let bends = Vec::from_iter((0..count).map(bend));
    let mut squares = Vec::from_iter(bends.iter().map(|bend| (grip / bend).min(top * top)));
    let mut limit = |from: usize, to: usize, edge: usize, rate: f32| {
        let spare = (grip.powi(2) - (squares[from] * bends[from]).powi(2)).max(0.0).sqrt();
        squares[to] =
            squares[to].min(squares[from] + 2.0 * edges[edge].length() * spare.min(rate.into()));
    };
    let steps = (0..2 * count).map(|step| (step % count, (step + 1) % count));
    steps.clone().for_each(|(at, next)| limit(at, next, at, limits.acceleration));
    steps.rev().for_each(|(at, next)| limit(next, at, at, limits.braking));
    (0..count)
        .map(|at| {
            2.0 * edges[at].length() / (squares[at].sqrt() + squares[(at + 1) % count].sqrt())
        })
        .sum()
}

/// The least distance between the line's edges and the borders', if that is under `reach`.
fn clearance(line: &[Line], road: &Oracle, reach: f64) -> f64 {
    let apart = |a: Line, b: Line| {
        let ends = [(a, b.p0), (a, b.p1), (b, a.p0), (b, a.p1)];
        let squares = ends.map(|(edge, end)| edge.nearest(end, 0.0).distance_sq);
        squares.into_iter().fold(f64::MAX, f64::min).sqrt()
    };
    let bounds = |edge: Line| Rect::from_points(edge.p0, edge.p1);
    let near = |edge: Line| {
        let around = bounds(edge).inflate(reach, reach);
        road.borders()
            .filter(move |&border| around.overlaps(bounds(border)))
            .map(move |border| apart(edge, border))
    };
    line.iter().copied().flat_map(near).fold(reach, f64::min)
}

/// Checks all that is promised of a line that fits.
fn assert_sound(line: &RacingLine, track: hairpin::Track, config: LineConfig) {
    let (road, path, what) = (Oracle::new(track), edges(&line.points), (track.seed(), config));
    let (margin, limits) = (f64::from(config.margin), config.limits);
    assert!(line.fits && road.room(path[0].p0) > 0.0, "{what:?}");
    assert_near(clearance(&path, &road, margin), margin, 0.1 * road.tolerance, what);
    let [own, center] = [&line.points, track.center()].map(|points| lap_time(points, limits));
    assert!(own <= center && f64::from(line.lap_time) <= center, "{own} and {center}: {what:?}");
    assert_near(line.lap_time, own, 0.03 * own, what);

    let (mut time, mut along) = (0.0, 0.0);
    for (at, edge) in path.iter().enumerate() {
        assert_near(line.distance[at], along, 1e-4 * road.length, what);
        let ends = [at, (at + 1) % path.len()];
        let [from, to] = ends.map(|end| f64::from(line.speed[end]));
        let rate = (to * to - from * from) / (2.0 * edge.length());
        let turning =
            ends.map(|end| f64::from(line.speed[end].powi(2) * line.curvature[end].abs()));
        let used = [
            from / f64::from(limits.top_speed),
            rate / f64::from(limits.acceleration),
            -rate / f64::from(limits.braking),
            rate.hypot(turning[0].max(turning[1])) / f64::from(limits.grip),
        ];
        assert!(used.iter().all(|&share| share < 1.002), "{used:?} at {at}: {what:?}");
        time += 2.0 * edge.length() / (from + to);
        along += edge.length();
    }
    assert_near(line.lap_time, time, 1e-4 * time, what);
    assert_near(line.length, along, 1e-4 * along, what);
}

/// `HAIRPIN_TEST_LINES` tracks of each preset and a tenth as many of each generator, with their car.
fn samples() -> impl Iterator<Item = (Config, usize, Option<LineConfig>)> {
    let count: usize =
        std::env::var("HAIRPIN_TEST_LINES").map_or(6, |count| count.parse().unwrap());
    let presets = ["grand-prix", "kart", "formula-student", "f1tenth"];
    let presets =
        presets.map(|name| (Config::preset(name).unwrap(), count, LineConfig::of_preset(name)));
    let generated = Generator::ALL.iter().map(move |generator| {
        (config(&format!("generator = '{generator}'")), (count / 10).max(6), None)
    });
    presets.into_iter().chain(generated)
}

#[test]
fn lines_keep_their_margin_beat_the_centerline_and_agree_between_backends() {
    use rayon::prelude::*;

    for (config, count, car) in samples() {
        let tracks = make(&config, Seeds::run(3, count), &Device::cpu());
        let car = car.unwrap_or(LineConfig::for_half_width(0.1));
        let [by_curvature, by_time] = OBJECTIVES.map(|objective| {
            let car = LineConfig { objective, ..car };
            let check = |index| {
                let track = tracks.get(index).unwrap();
                let line = track.racing_line(car).unwrap();
                assert_sound(&line, track, car);
                f64::from(line.lap_time)
            };
            let times: Vec<_> = (0..count).into_par_iter().map(check).collect();
            for device in devices() {
                let resident = DeviceTracks::from_host(&tracks, &device).unwrap();
                let got: Vec<f32> = RacingLines::new(&resident, car)
                    .unwrap()
                    .answers()
                    .read(Output::LapTime)
                    .unwrap();
                for (index, (got, &wanted)) in got.into_iter().zip(&times).enumerate() {
                    assert_near(got, wanted, 0.002 * wanted, (&device, index, car));
                }
            }
            times.iter().sum::<f64>()
        });
        assert!(by_time < 0.995 * by_curvature, "{by_time} and {by_curvature}: {car:?}");
    }
}

#[test]
fn imported_roads_with_uneven_points_and_widths_have_lines() {
    let tracks = imported(&Device::cpu()).tracks().unwrap();
    for (track, objective) in tracks.iter().flat_map(|track| OBJECTIVES.map(|each| (track, each))) {
        let car = LineConfig { objective, ..LineConfig::for_track(track, None) };
        let (line, road) = (track.racing_line(car).unwrap(), Oracle::new(track));
        assert!(line.fits && road.room(point(line.points[0])) > 0.0);
        let margin = f64::from(car.margin);
        assert_near(
            clearance(&edges(&line.points), &road, margin),
            margin,
            road.tolerance,
            (track.index(), car),
        );
    }
}

#[test]
fn on_a_ring_the_fastest_line_is_the_inner_circle_at_the_limit_of_grip() {
    let ring = (0..400).map(|step| Vec2::from_angle(TAU * f64::from(step) / 400.0) * 30.0);
    let ring = road(ring.map(|point| [point.x, point.y]).collect(), |_| [4.0; 2]);
    let tracks = Pipeline::from_roads(&Config::default(), &[ring], &Device::cpu())
        .unwrap()
        .tracks()
        .unwrap();
    let limits = SpeedLimits { top_speed: 99.0, grip: 12.0, acceleration: 5.0, braking: 9.0 };
    let line = tracks
        .get(0)
        .unwrap()
        .racing_line(LineConfig {
            objective: Objective::Time,
            margin: 1.0,
            limits,
            gravity: 9.81,
            max_spacing: None,
        })
        .unwrap();
    assert_near(line.lap_time, TAU * (27.0f64 / 12.0).sqrt(), 0.05, "the lap");
    assert!(line.points.iter().all(|&at| (27.0..27.2).contains(&point(at).to_vec2().length())));
}

#[test]
fn a_road_too_narrow_for_the_margin_is_reported_and_so_is_an_empty_slot() {
    for device in devices() {
        let car = |margin| LineConfig { margin, ..LineConfig::for_half_width(1.0) };
        let lines =
            |pipeline: &Pipeline, margin| RacingLines::new(pipeline.resident(), car(margin));
        // At their narrowest the four are 2, 0.9, 2.2 and 0.2 wide.
        for (margin, wanted) in
            [(0.0, [true; 4]), (0.6, [true, false, true, false]), (1e12, [false; 4])]
        {
            let lines = lines(&imported(&device), margin).unwrap();
            assert_eq!(lines.answers().read::<bool>(Output::Fits).unwrap(), wanted);
            let times = lines.answers().read::<f32>(Output::LapTime).unwrap();
            assert!(times.iter().all(|time| time.is_finite() && *time > 0.0), "{times:?}");
        }
        let empty = Pipeline::new(&Config::default(), 2, &device).unwrap();
        let none = lines(&empty, 0.01).unwrap();
        assert_eq!(none.answers().read::<bool>(Output::Fits).unwrap(), [false; 2]);
        assert_eq!(none.answers().read::<u32>(Output::Count).unwrap(), [0; 2]);
        for margin in [-1.0, f32::NAN] {
            assert!(lines(&empty, margin).unwrap_err().to_string().contains("`margin`"));
        }
    }
}

fn words(answers: &hairpin::query::Answers, output: Output) -> Vec<u32> {
    answers.get(output).unwrap().words().unwrap().to_vec()
}

#[test]
fn an_update_follows_the_tracks_that_changed_and_leaves_earlier_arrays_alone() {
    let car = LineConfig::for_half_width(0.1);
    for device in devices() {
        let mut pipeline = generated(6, &device);
        let mut lines = RacingLines::new(pipeline.resident(), car).unwrap();
        let mut poses = BorderPoses::new(pipeline.resident(), 40, Some(0.3)).unwrap();
        let (first, first_points) = (lines.clone(), words(lines.answers(), Output::Points));
        let changes: [fn(&mut Pipeline) -> hairpin::Result<()>; 3] = [
            |pipeline| pipeline.regenerate(&[1, 4]),
            |pipeline| pipeline.generate(&Seeds::run(11, 6)),
            |pipeline| {
                pipeline
                    .set_config(&config("half_width = 0.11"))
                    .and_then(|()| pipeline.generate(&Seeds::run(11, 6)))
            },
        ];
        for (step, change) in changes.into_iter().enumerate() {
            let before = words(lines.answers(), Output::Revision);
            change(&mut pipeline).unwrap();
            let tracks = pipeline.resident();
            lines.update(tracks).and_then(|()| poses.update(tracks)).unwrap();
            let after = words(lines.answers(), Output::Revision);
            let redone = Vec::from_iter((0..6).filter(|&slot| before[slot] != after[slot]));
            assert_eq!(redone, if step == 0 { vec![1, 4] } else { Vec::from_iter(0..6) });
            let fresh = RacingLines::new(tracks, car).unwrap();
            assert_eq!(
                words(lines.answers(), Output::LapTime),
                words(fresh.answers(), Output::LapTime)
            );
            let fresh = tracks.border_poses(40, Some(0.3)).unwrap();
            assert_eq!(words(poses.answers(), Output::Poses), words(&fresh, Output::Poses));
        }
        assert_eq!(words(first.answers(), Output::Points), first_points);
        assert!(lines.update(generated(5, &device).resident()).is_err());
    }
}

#[test]
fn a_course_answers_about_the_lines_of_its_present_tracks() {
    const AHEAD: [f32; 3] = [0.0, 0.37, -1.1];
    let car = LineConfig::for_half_width(0.1);
    for device in devices() {
        let pipeline = generated(4, &device);
        let line = Some(RacingLines::new(pipeline.resident(), car).unwrap());
        let questions = Questions { line, look_ahead: Some(AHEAD.into()), ..Questions::NONE };
        let config =
            CourseConfig { agents: 25, questions: questions.clone(), ..Default::default() };
        let mut course = Course::new(pipeline, &config).unwrap();
        course.reset(&[false, true, true, false], Respawn::NewTrack).unwrap();
        let batch = Batch::of(course.pipeline());
        let spot = |index| Spot {
            along: f64::from(index) / 25.0,
            aside: f64::from(index).sin(),
            turned: 0.3,
        };
        let poses = batch.poses(&Vec::from_iter((0..25).map(spot)));
        let answers = course.step(&poses).unwrap();
        let read = |output| answers.read::<f32>(output).unwrap();
        let [offsets, speeds, later] =
            [Output::LineOffset, Output::LineSpeed, Output::LineAheadSpeeds].map(read);
        let ahead: Vec<[f32; 2]> = answers.read(Output::LineAheadPoints).unwrap();
        let lines =
            Vec::from_iter(batch.tracks.iter().map(|track| track.racing_line(car).unwrap()));
        for (row, pose, _) in batch.each(&poses) {
            let (line, what) = (&lines[row / 25], (&device, row));
            let (path, foot) = (edges(&line.points), frame(pose) * point(ahead[3 * row]));
            assert_near(offsets[row], offset(&path, point(pose)), 2e-3, what);
            assert_near(foot.distance(point(pose)), distance(&path, point(pose)), 2e-3, what);
            let edge = (0..path.len())
                .min_by_key(|&edge| (1e9 * distance(&path[edge..=edge], foot)) as u64)
                .unwrap();
            let start = f64::from(line.distance[edge]) + path[edge].p0.distance(foot);
            for (index, distance) in AHEAD.into_iter().enumerate() {
                let place = place_along(&path, start + f64::from(distance));
                let got = frame(pose) * point(ahead[3 * row + index]);
                assert_near(got.distance(place.on(&path)), 0.0, 2e-3, what);
                let speed =
                    place.between(|at| f64::from(line.speed[at]).powi(2), path.len()).sqrt();
                assert_near(later[3 * row + index], speed, 0.01 * speed, what);
            }
            assert_near(speeds[row], later[3 * row].into(), 1e-3, what);
        }
        // The questions' own lines are still those of the first tracks.
        let answered: Vec<bool> =
            batch.resident.ask(&poses, &questions, None).unwrap().read(Output::Answered).unwrap();
        assert_eq!(answered, [true, false, false, true].map(|fresh| [fresh; 25]).concat());
    }
}
