"""The bindings, on rings whose answers are known. The Rust tests hold the geometry itself."""

import pickle

import numpy as np
import pytest
from helpers import Foreign, OldForeign, circle, fields_of

import hairpin
from hairpin import Anywhere, Bicycle, Cars, Course, Discs, Grid, Lidar, Pipeline, Road

RADII = np.array([10.0, 20.0])
UP = np.pi / 2
# On the start line of each ring, half a unit to the left.
POSES = np.array([[9.5, 0, UP], [19.5, 0, UP]])


def close(got, wanted, tolerance=0.01):
    np.testing.assert_allclose(got, np.broadcast_to(wanted, got.shape), rtol=0, atol=tolerance)


def rings(backend):
    return Pipeline.from_roads([Road(circle(r, 400), 2, 1) for r in RADII], backend=backend)


def on_rings(angle):
    return np.c_[RADII * np.cos(angle), RADII * np.sin(angle), np.full(2, angle + UP)]


def test_the_types_list_what_the_library_has():
    owners = hairpin.Answers, hairpin.RacingLines, hairpin.Grids, hairpin.Walls
    # The last two are given as plain arrays.
    named = {name for owner in owners for name in fields_of(owner)} | {"drone_poses", "obstacles"}
    assert named == {name for name, _ in hairpin._native.OUTPUTS}


def test_copied_tracks_answer_as_the_originals_do(backend, tmp_path):
    tracks = rings(backend).tracks()
    tracks.save(tmp_path / "rings.npz")
    copies = [
        tracks[::-1][::-1],
        pickle.loads(pickle.dumps(tracks)).to(backend),
        hairpin.load(tmp_path / "rings.npz", backend=backend),
    ]
    for copy in copies:
        close(copy.localize(on_rings(4.0)).arc_length, 4 * RADII, 0.02)
        close(copy.raycast([[0, 0, 4.0]] * 2, [0], 50)[:, 0], RADII - 2)


def test_each_question(backend):
    tracks = rings(backend).tracks()
    found = tracks.localize([[[0, r - 0.5], [-r - 0.25, 0], [np.nan, 0]] for r in RADII])
    assert found.answered.tolist() == [[True, True, False]] * 2
    close(found.arc_length, np.outer(RADII, [UP, np.pi, 0]), 0.02)
    close(found.offset, [0.5, -0.25, 0])
    close(tracks.localize(POSES + [0, 0, 0.25], hints=[3, 4]).heading_error, 0.25)

    ranges = tracks.raycast(POSES, [UP, -UP, 0], 3)
    assert ranges.shape == (2, 3)
    close(ranges, [1.5, 1.5, 3])
    close(tracks.ask(POSES, lidar=Lidar.fan(2, 2 * np.pi, 9)).ranges, 1.5)

    hit = tracks.collide(POSES, (0.2, 1), discs=Discs([[[9.5, 1]], [[19.5, 0.5]]], 0.5))
    close(hit.clearance, 1)
    close(hit.disc_clearance, [0.4, -0.1])
    assert hit.collided.tolist() == [False, True]

    ahead = tracks.look_ahead(POSES, [0, 5])
    close(ahead.ahead_points[:, 0], [0, -0.5])
    close(ahead.ahead_widths, [2, 1])
    close(ahead.ahead_curvature, 1 / RADII[:, None], 1e-3)
    assert sorted(dict(ahead)) == ["ahead_curvature", "ahead_points", "ahead_widths", "answered"]


def test_poses_and_speeds():
    tracks = rings("cpu").tracks()
    close(tracks.spawn(), on_rings(0))
    close(tracks.localize(tracks.spawn(2, Grid(2))).arc_length[:, 1], 2 * np.pi * RADII - 3, 0.03)
    first, second = (tracks.spawn(3, Anywhere(seed, turned=0.1)) for seed in (1, 2))
    assert first.shape == (2, 3, 3) and not np.array_equal(first, second)
    close(tracks.localize(first).offset, 0)
    cones = tracks.border_poses(200, spacing=1)
    assert (cones.poses.shape, cones.count.dtype) == ((2, 2, 200, 3), np.int32)
    assert cones.count.tolist() == [[51, 70], [114, 132]]
    speeds = tracks.speed_profile(top_speed=8, grip=3.6, acceleration=1, braking=2)
    close(speeds, [[6], [8]], 0.05)


def test_poses_of_any_type_and_layout(backend):
    course = Course(rings(backend), agents=50)
    rng = np.random.default_rng(0)
    exact = rng.normal(size=(2, 50, 3)) * 10.0 ** rng.integers(-8, 4, size=(2, 50, 1))
    exact[..., 2] = 0
    # Ties, which round to even.
    exact[0, :2, 0] = [1 + 2.0**-24, 1 + 3 * 2.0**-24]
    for kind in [np.float16, np.float32, np.float64]:
        poses = exact.astype(kind)
        layouts = [
            np.asfortranarray(poses),
            poses[::-1, :, ::-1].copy()[::-1, :, ::-1],
            np.pad(poses, 1, constant_values=7)[1:-1, 1:-1, 1:-1],
            np.broadcast_to(poses[:1], poses.shape),
        ]
        for given in [*layouts, *map(Foreign, layouts), OldForeign(poses), poses.tolist()]:
            course.step(given)
            # A reset of nobody gives back the poses as the device saw them.
            wanted = np.asarray(getattr(given, "_array", given), np.float32)
            assert np.array_equal(course.reset([False, False]), wanted)
        spoiled = np.array([[[np.nan, 0], [0, np.inf], [-np.inf, 0], [1, 1]]] * 2, kind)
        answered = course.pipeline.tracks().localize(Foreign(spoiled)).answered
        assert answered.tolist() == [[False, False, False, True]] * 2


def test_bfloat16_and_jax_tensors():
    jax = pytest.importorskip("jax")
    tracks = rings("cpu").tracks()
    points = jax.numpy.array([[9.5, 0], [20.25, 0]], jax.numpy.bfloat16)
    found = tracks.localize(jax.device_put(points, jax.devices("cpu")[0]))
    close(np.asarray(jax.dlpack.from_dlpack(found.offset)), [0.5, -0.25])
    assert jax.dlpack.from_dlpack(tracks.valid).tolist() == [True, True]
    shared = jax.dlpack.from_dlpack(tracks.center)
    assert shared.unsafe_buffer_pointer() == tracks.center.__array_interface__["data"][0]


def test_a_course_counts_laps_and_keeps_old_answers(backend):
    course = Course(rings(backend), checkpoints=4, body=(1, 0.5))
    close(course.reset(), on_rings(0))
    steps = [course.step(on_rings(angle)) for angle in np.linspace(0, 7, 71)]
    close(np.array([step.progress for step in steps]), np.outer(np.linspace(0, 7, 71), RADII))
    assert (steps[-1].laps.tolist(), steps[-1].checkpoints.tolist()) == ([1, 1], [4, 4])
    poses = course.reset([True, False])
    course.set_questions(lidar=Lidar([UP], 5))
    seen = course.step(poses)
    close(seen.progress, [0, 140])
    close(seen.ranges, 2)


def test_courses_share_a_pipeline_that_stays_usable():
    pipeline = Pipeline(4, backend="cpu")
    seeds = np.asarray(pipeline.live().seed)
    before = seeds.copy()
    with pytest.raises(ValueError, match="`agents`"):
        Course(pipeline, agents=0)
    first, second = Course(pipeline), Course(pipeline, agents=2)
    poses = first.reset([False, True, False, False], new_tracks=True)
    assert (seeds != before).tolist() == [False, True, False, False]
    close(pipeline.live().localize(poses).offset, 0, 1e-5)
    assert second.step(second.reset()).offset.shape == (4, 2)


def test_cars(backend):
    tracks, bicycle = rings(backend).tracks(), Bicycle.for_half_width(1)
    cars = Cars(tracks, bicycle, POSES)
    first = cars.poses
    for _ in range(10):
        cars.drive([[0, 1], [0, 0.5]])
    time, rates = 10 * bicycle.time_step, bicycle.limits.acceleration * np.array([1, 0.5])
    close(cars.speed, rates * time)
    close(cars.poses[:, 1], rates * time**2 / 2)
    cars.place(first, [False, True])
    close(cars.poses[1], POSES[1])
    close(cars.speed, rates * time * [1, 0])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda tracks: tracks.localize(np.zeros((3, 2))), ValueError, "there are 2 tracks"),
        (lambda tracks: tracks.localize(1.0), ValueError, "`poses`"),
        (lambda tracks: tracks.localize(np.zeros((2, 1, 1, 1, 2))), ValueError, "4 axes"),
        (lambda tracks: tracks.localize([[1, 2], [3]]), ValueError, "`poses`"),
        (lambda tracks: tracks.localize([["a", "b"]] * 2), TypeError, "`poses`"),
        (lambda tracks: tracks.localize(Foreign(np.ones((2, 2), int))), ValueError, "floats"),
        (lambda tracks: tracks.localize(Foreign(np.ones((2, 2), complex))), TypeError, "real"),
        (lambda tracks: tracks.localize(POSES).ranges, AttributeError, "`ranges` was not asked"),
        (lambda tracks: tracks.raycast(POSES[:, :2], [0], 1), ValueError, "`poses`"),
        (lambda tracks: tracks.raycast(POSES, [0], np.nan), ValueError, "`max_range`"),
        (lambda tracks: tracks.collide(POSES, 1), ValueError, "`body`"),
        (lambda tracks: tracks.collide(POSES, (1, 1), discs=POSES), TypeError, "`discs`"),
        (lambda tracks: tracks.spawn(1, "grid"), TypeError, "`start`"),
        (lambda tracks: Course(tracks), TypeError, "needs a `Pipeline`"),
    ],
)
def test_errors_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call(rings("cpu").tracks())


def test_no_poses(backend):
    assert rings(backend).tracks().localize(np.zeros((2, 0, 2))).answered.shape == (2, 0)
