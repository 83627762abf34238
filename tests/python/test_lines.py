"""Racing lines and road coordinates, on rings whose answers are known."""

import numpy as np
import pytest
from helpers import circle

import hairpin
from hairpin import BorderPoses, Course, Pipeline, RacingLines, Road

RADII = np.array([20.0, 40.0])
CAR = {"margin": 1, "top_speed": 99, "grip": 12, "acceleration": 5, "braking": 9}
INNER = RADII - 2


def rings(backend):
    roads = [Road(circle(radius, 400), 3, 3) for radius in RADII]
    return Pipeline.from_roads(roads, metres=True, backend=backend)


def test_the_fastest_line_round_a_ring_is_its_inner_circle(backend):
    tracks = rings(backend).tracks()
    lines = RacingLines(tracks, "time", **CAR)
    assert lines.fits.numpy().all()
    assert (lines.margin, lines.limits.grip) == (1, 12)
    np.testing.assert_allclose(lines.lap_time, 2 * np.pi * np.sqrt(INNER / 12), rtol=0.01)
    answers = tracks.ask(np.c_[RADII, [0, 0], [np.pi / 2] * 2], line=lines, look_ahead=[0, 1])
    np.testing.assert_allclose(answers.line_offset, -2, atol=0.2)
    np.testing.assert_allclose(answers.line_speed, np.sqrt(12 * INNER), rtol=0.02)
    np.testing.assert_allclose(answers.line_ahead_points, [[[0, 2], [1, 2]]] * 2, atol=0.2)


def test_road_coordinates_are_polar_on_a_ring(backend):
    tracks = rings(backend).tracks()
    coordinates = np.c_[0.5 * RADII, [1, 1]]
    poses = tracks.from_road_coordinates(coordinates)
    wanted = np.c_[(RADII - 1) * np.cos(0.5), (RADII - 1) * np.sin(0.5), [0.5 + np.pi / 2] * 2]
    np.testing.assert_allclose(poses, wanted, atol=0.01)
    np.testing.assert_allclose(tracks.to_road_coordinates(poses), coordinates, atol=1e-4)


def test_lines_and_border_poses_follow_their_pipeline(backend):
    pipeline = Pipeline(4, seed=1, backend=backend)
    lines, cones = RacingLines(pipeline), BorderPoses(pipeline, 32)
    course, held = Course(pipeline, line=lines), lines.lap_time
    before = held.numpy().copy()
    mask = np.array([False, True, False, True])
    answers = course.step(course.reset(mask, new_tracks=True))
    assert answers.answered.numpy().all()
    assert ((lines.lap_time.numpy() != before) == mask).all()
    np.testing.assert_array_equal(held, before)
    tracks = pipeline.tracks()
    np.testing.assert_array_equal(lines.points, RacingLines(tracks).points)
    np.testing.assert_array_equal(cones.poses, tracks.border_poses(32).poses)
    assert tracks.ask(tracks.spawn(), line=lines).answered.numpy().all()


def test_lines_in_place_are_overwritten():
    pipeline = Pipeline(4, seed=1, backend="cpu")
    lines = RacingLines(pipeline, in_place=True)
    course = Course(pipeline, line=lines, in_place=True)
    times = np.asarray(lines.lap_time)
    course.reset(np.ones(4, bool), new_tracks=True)
    np.testing.assert_array_equal(times, RacingLines(pipeline).lap_time)


def test_the_file_holds_the_line(tmp_path):
    track = rings("cpu").tracks()[:1]
    track.save(tmp_path / "line.csv", format="raceline", line="time", **CAR)
    s, x, y, psi, kappa, speed, rate = np.loadtxt(tmp_path / "line.csv", delimiter=";").T
    lines = RacingLines(track, "time", **CAR)
    rows = np.r_[: lines.count.numpy()[0], 0]
    np.testing.assert_allclose(np.c_[x, y], lines.points.numpy()[0, rows], atol=1e-4)
    np.testing.assert_allclose(speed, lines.speed.numpy()[0, rows], rtol=1e-5)
    np.testing.assert_allclose(np.diff(s), np.hypot(np.diff(x), np.diff(y)), atol=1e-5)
    np.testing.assert_allclose(rate[:-1], np.diff(speed**2) / (2 * np.diff(s)), atol=1e-4)
    np.testing.assert_allclose(np.c_[np.cos(psi), np.sin(psi)], np.c_[-y, x] / 18, atol=0.02)
    np.testing.assert_allclose(kappa, 1 / 18, rtol=0.03)
    assert ((psi >= 0) & (psi <= 2 * np.pi)).all()


def test_bad_arguments_are_named(tmp_path):
    tracks = rings("cpu").tracks()
    other = RacingLines(hairpin.generate(2, backend="cpu"))
    assert not RacingLines(tracks, margin=4).fits.numpy().any()
    for call, words in [
        (lambda: RacingLines(tracks, "length"), "curvature"),
        (lambda: RacingLines(tracks, grip=0), "`grip`"),
        (lambda: RacingLines(tracks, margin=-1), "`margin`"),
        (lambda: RacingLines([1]), "`tracks`"),
        (lambda: tracks.ask(tracks.spawn(), line="time"), "`line`"),
        (lambda: tracks.ask(tracks.spawn(), line=other), "not the tracks"),
        (lambda: tracks.save(tmp_path / "all.npz", line="time"), "npz"),
        (lambda: tracks.save(tmp_path / "all", format="raceline", margin=4), "too narrow"),
    ]:
        with pytest.raises((ValueError, TypeError, OSError), match=words):
            call()
    assert not list(tmp_path.iterdir())
