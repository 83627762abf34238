"""CUDA streams and graphs. The caller is played through the driver."""

import sys
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from driver import Stream, Tensor, counts

import hairpin

TRACKS = 8
CAR = hairpin.Bicycle.for_half_width(0.1)
ACTIONS = np.c_[np.linspace(-0.3, 0.3, TRACKS), np.ones(TRACKS)].astype(np.float32)
MASKS = np.random.default_rng(0).random((200, TRACKS)) < 0.03

pytestmark = pytest.mark.usefixtures("cuda")


class Race:
    def __init__(self, in_place, count=TRACKS):
        self.pipeline = hairpin.Pipeline(count, backend="cuda")
        self.course = hairpin.Course(self.pipeline, body=CAR.body, in_place=in_place)
        grid = self.course.reset()
        self.cars = hairpin.Cars(self.pipeline.tracks(), CAR, grid, in_place=in_place)

    def step(self, actions, mask):
        self.cars.drive(actions)
        seen = self.course.step(self.cars.poses)
        self.cars.place(self.course.reset(mask, new_tracks=True), mask)
        return seen


@cache
def one_by_one():
    """The offsets at each step, and the last seeds."""
    race = Race(in_place=False)
    offsets = [race.step(ACTIONS, mask).offset.numpy() for mask in MASKS]
    return offsets, race.pipeline.tracks().seed.numpy()


def assert_equals_one_by_one(race, offsets):
    assert np.array_equal([offset.read() for offset in offsets], one_by_one()[0])
    assert np.array_equal(race.pipeline.tracks().seed, one_by_one()[1])


def test_a_recorded_loop_equals_the_calls_made_one_by_one():
    race, stream = Race(in_place=True), Stream()
    actions, mask = Tensor(stream, ACTIONS).write(ACTIONS), Tensor(stream, MASKS[0])
    race.pipeline.wait()
    with hairpin.stream(stream):
        replay, seen = stream.record(lambda: race.step(actions, mask))
    shared, offsets = seen.offset.__dlpack__(stream=stream.cuda_stream), []
    for flags in MASKS:
        mask.write(flags)
        replay()
        offsets.append(Tensor(stream, seen.offset).take(shared))
    assert_equals_one_by_one(race, offsets)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("knows_by", ["dlpack", "block", "library"])
def test_a_caller_on_a_side_stream_never_has_to_wait(in_place, knows_by, monkeypatch):
    race, stream, offsets = Race(in_place), Stream(), []
    actions, mask = Tensor(stream, ACTIONS).write(ACTIONS), Tensor(stream, MASKS[0])
    if knows_by == "library":
        cuda = SimpleNamespace(is_initialized=lambda: True, current_stream=lambda device: stream)
        monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda, Tensor=bytes))
    with hairpin.stream(stream) if knows_by == "block" else nullcontext():
        for flags in MASKS:
            # The mask is overwritten, and the answers are dropped, long before any kernel runs.
            offset = race.step(actions, mask.write(flags)).offset
            offsets.append(
                Tensor(stream, offset).take(offset.__dlpack__(stream=stream.cuda_stream))
            )
    assert_equals_one_by_one(race, offsets)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("foreign", [False, True])
def test_a_step_and_a_reset_neither_wait_nor_allocate(simulated, in_place, foreign):
    race, stream = Race(in_place), Stream()
    poses, mask = race.cars.poses, None
    if foreign:
        poses, mask = Tensor(stream, poses).write(poses), Tensor(stream, MASKS[0]).write(False)
    for turn in range(6):
        before = counts()
        seen = race.course.step(poses)
        starts = race.course.reset(mask or seen.collided, new_tracks=True)
        for array in (seen.gain, seen.collided, starts):
            array.__dlpack__(stream=stream.cuda_stream)
        launches, waits, allocations, copies = counts() - before
        assert turn < 3 or (launches, waits, allocations, copies) == (3, 0, 0, 0)


def test_a_call_that_a_graph_cannot_hold_says_so_and_spoils_nothing():
    race, ordinary, stream = Race(in_place=True), Race(in_place=False), Stream()
    poses = race.cars.poses
    race.pipeline.wait()

    def calls():
        for call, cause in [
            (lambda: ordinary.course.step(ordinary.cars.poses), "results in new memory"),
            (lambda: ordinary.pipeline.generate(1), "not in place"),
            (lambda: race.cars.drive(ACTIONS), "from the host"),
            (lambda: race.pipeline.regenerate(slots=[1]), "from the host"),
            (race.pipeline.tracks, "results in new memory"),
            (race.pipeline.wait, "waits"),
            (poses.numpy, "waits"),
            (lambda: hairpin.Pipeline(1, backend="cuda"), "allocates"),
        ]:
            with pytest.raises(RuntimeError, match=f"cannot be recorded.*{cause}"):
                call()
        return race.course.step(poses)

    with hairpin.stream(stream):
        replay, seen = stream.record(calls)
    replay()
    assert seen.answered.all()
    with pytest.raises(ValueError, match="old questions"):
        race.course.set_questions()


def test_dropping_arrays_and_pipelines_spares_another_librarys_graph():
    stream, race = Stream(), Race(in_place=False)
    held = [
        race,
        race.cars.poses.__dlpack__(stream=stream.cuda_stream),
        race.cars.speed.__dlpack__(),
    ]
    del race
    mask = Tensor(stream, MASKS[0])
    flags = Tensor(stream, MASKS[0]).write(True).__dlpack__(stream.cuda_stream)
    replay, _ = stream.record(lambda: (held.clear(), mask.take(flags)))
    replay()
    assert mask.read().all()


def test_a_graph_regenerates_what_its_mask_names_by_the_latest_config():
    pipeline, stream = hairpin.Pipeline(TRACKS, backend="cuda"), Stream()
    live, mask = pipeline.live(), Tensor(stream, MASKS[0])
    pipeline.wait()
    with hairpin.stream(stream):
        replay, _ = stream.record(lambda: pipeline.regenerate(mask))
        pipeline.configure(half_width=0.125)
    mask.write(np.arange(TRACKS) == 3)
    replay()
    assert np.array_equal(live.half_width == 0.125, np.arange(TRACKS) == 3)
    assert np.array_equal(
        Tensor(stream, live.valid).take(live.valid.__dlpack__()).read(), [1] * TRACKS
    )
    with pytest.raises(ValueError, match="another kernel"):
        pipeline.configure(generator="polar")


def test_a_graph_replays_a_race_and_what_follows_its_tracks():
    def make(in_place):
        seen = {
            "cones": hairpin.Cones(0.2, 3),
            "obstacles": hairpin.Obstacles(2, (0.01, 0.02), 0.1),
        }
        rules = {"cars": 2, "track_seeds": range(9), "max_episode_steps": 3, "height_range": 0.1}
        race = hairpin.Race(TRACKS, backend="cuda", in_place=in_place, **seen, **rules)
        race.reset(0)
        return race, hairpin.Grids(race.pipeline, 8, in_place=in_place)

    (race, grids), (plain, plain_grids), stream = make(True), make(False), Stream()
    actions = np.stack([ACTIONS] * 2, axis=1)
    on_device, heights = Tensor(stream, actions).write(actions), grids.heightfield
    race.pipeline.wait()
    with hairpin.stream(stream):
        replay, (answers, _) = stream.record(lambda: (race.step(on_device), grids.update()))
    for _ in range(9):
        replay()
        wanted = plain.step(actions)
    assert np.array_equal(heights, plain_grids.heightfield)
    for name, array in dict(wanted).items():
        assert np.array_equal(answers[name], array), name


def test_a_graph_replays_the_steps_and_resets_of_drones():
    course, plain = (
        hairpin.GateCourse(hairpin.Pipeline(TRACKS, preset="fpv", backend="cuda"), in_place=fixed)
        for fixed in (True, False)
    )
    stream, mask = Stream(), np.arange(TRACKS) == 3
    on_device = Tensor(stream, mask).write(mask)
    course.pipeline.wait()
    with hairpin.stream(stream):
        replay, seen = stream.record(lambda: course.step(course.reset(on_device, new_tracks=True)))
    for _ in range(3):
        replay()
        wanted = plain.step(plain.reset(mask, new_tracks=True))
    assert np.array_equal(seen.gate_positions, wanted.gate_positions)


def test_centerlines_and_odd_layouts_stay_on_the_device():
    stream, lines = Stream(), np.array(hairpin.centerlines(3, backend="cpu"), np.float16)
    got, wanted = (hairpin.Pipeline(3, backend=backend) for backend in ("cuda", "cpu"))
    mask = np.array([1, 0, 1], np.int16)
    got.set_centerline_array(Tensor(stream, lines).write(lines), Tensor(stream, mask).write(mask))
    wanted.set_centerline_array(lines, mask)
    assert list(got.tracks().generator) == [-1, 0, -1]
    np.testing.assert_allclose(got.tracks().length, wanted.tracks().length, rtol=1e-2)
    with pytest.raises(ValueError, match="is on CUDA device 0"):
        wanted.regenerate(Tensor(stream, mask))
