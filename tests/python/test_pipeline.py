import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import STORED, Foreign, OldForeign, address, arrays, assert_same_bits, circle

import hairpin
from hairpin import Pipeline, Road

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and interval timers")
MASK = np.array([0, 1, 0, 0, 1, 1, 0], bool)


def test_regenerate_changes_only_its_slots(backend):
    by_mask, by_slots = Pipeline(7, backend=backend), Pipeline(7, backend=backend)
    before = arrays(by_mask.tracks())
    by_mask.regenerate(MASK)
    by_slots.regenerate(slots=[4, 1, 5])
    after = arrays(by_mask.tracks())
    assert_same_bits(by_slots.tracks(), after)
    assert np.array_equal(before["seed"] != after["seed"], MASK)
    assert_same_bits(*({name: each[name][~MASK] for name in STORED} for each in (before, after)))
    by_mask.regenerate(slots=[5, 1, 4], track_seeds=before["seed"][[5, 1, 4]])
    assert_same_bits(by_mask.tracks(), before)


def test_masks_of_any_type_and_layout(backend):
    pipeline = Pipeline(7, backend=backend)
    masks = [
        MASK.tolist(),
        OldForeign(MASK),
        Foreign(np.repeat(MASK, 3)[1::3]),
        Foreign(MASK[::-1].astype(np.int16)[::-1]),
        Foreign(MASK.astype(np.int64) << 40),
        Foreign(np.where(MASK, 0.5, -0.0)),
        Foreign(MASK.astype(np.float32)),
    ]
    for mask in masks:
        before = np.array(pipeline.tracks().seed)
        pipeline.regenerate(mask)
        assert np.array_equal(pipeline.tracks().seed != before, MASK)


def test_a_wrong_call_changes_nothing():
    pipeline = Pipeline(7, backend="cpu")
    before = arrays(pipeline.tracks())
    for call, words in [
        (lambda: pipeline.regenerate([True]), r"`mask` must .*\[7\]"),
        (lambda: pipeline.regenerate(np.arange(7)), "not indices"),
        (lambda: pipeline.regenerate(slots=[7]), "no slot 7"),
        (lambda: pipeline.regenerate(slots=[-1]), "`slots`"),
        (lambda: pipeline.regenerate(slots=[1], track_seeds=[1, 2]), "1 slots and 2 seeds"),
        (lambda: pipeline.configure(half_width=-1), "`half_width`"),
        (lambda: pipeline.set_centerlines([0], [np.zeros((9, 3))]), r"\[N, 2\]"),
        (lambda: pipeline.set_roads([0], [Road(circle(1, 50), [0.1], 0.1)]), "width for each"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    pipeline.generate(0)
    assert_same_bits(pipeline.tracks(), before)


def test_a_curriculum():
    pipeline = Pipeline(3, half_width=0.05, generator="polar", backend="cpu")
    first = pipeline.tracks()
    pipeline.configure(half_width=0.125)
    pipeline.regenerate(slots=[0])
    pipeline.set_per_track(half_width=[0.1, 0.0625, 0.1])
    pipeline.regenerate(slots=[1])
    pipeline.set_per_track(half_width=None)
    pipeline.regenerate(slots=[2])
    assert pipeline.tracks().half_width.tolist() == [0.125, 0.0625, 0.125]
    assert (pipeline.config["generator"], first.config["half_width"]) == ("polar", 0.05)


def test_own_lines_and_roads():
    far = circle(20) + [5e5, 4e6]
    relaxed = Pipeline.from_centerlines([circle(10), far], half_width=1, backend="cpu").tracks()
    np.testing.assert_allclose(relaxed.length, 2 * np.pi * np.array([10, 20]), rtol=0.01)
    assert [(track.valid, track.generator) for track in relaxed] == [(True, None)] * 2

    pipeline = Pipeline(2, capacity=256, backend="cpu")
    pipeline.set_roads([1], [Road(far, 2.0, np.linspace(1, 1.1, 200))])
    center, left, right = pipeline.tracks()[1].to_road()
    np.testing.assert_allclose(center, far, rtol=0, atol=1e-4)
    np.testing.assert_allclose([left, right], [[2] * 200, np.linspace(1, 1.1, 200)], atol=1e-4)


def test_what_a_user_holds_never_changes(backend):
    pipeline = Pipeline(7, backend=backend)
    tracks, center = pipeline.tracks(), np.asarray(pipeline.tracks().center)
    before = arrays(tracks)
    pipeline.regenerate(MASK)
    pipeline.generate(1)
    del pipeline
    Pipeline(7, seed=2, backend=backend)
    assert_same_bits(tracks, before)
    assert np.array_equal(center, before["center"])


def test_a_live_view_follows_whatever_else_is_held():
    pipeline = Pipeline(7, backend="cpu")
    early = pipeline.tracks()
    live = pipeline.live()
    views = {name: np.from_dlpack(getattr(live, name)) for name in STORED}
    late, before = pipeline.tracks(), arrays(early)
    pipeline.regenerate(MASK)
    assert_same_bits(views, pipeline.tracks())
    pipeline.configure(max_attempts=1, relax_enable=False)
    pipeline.generate(5)
    assert_same_bits(views, pipeline.tracks())
    assert not views["valid"].all()
    assert address(live.center) == address(views["center"])
    for snapshot in (early, late):
        assert_same_bits(snapshot, before)
    last = arrays(live)
    del pipeline, live
    Pipeline(7, seed=2, backend="cpu")
    assert_same_bits(views, last)


@pytest.mark.parametrize("backend", ["wgpu"], indirect=True)
def test_wgpu_refuses_a_live_view(backend):
    with pytest.raises(ValueError, match="live view needs"):
        Pipeline(1, backend=backend).live()


def test_threads_share_a_pipeline():
    shared, alone = Pipeline(8, backend="cpu"), Pipeline(8, backend="cpu")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda turn: shared.regenerate(slots=[turn % 8]), range(80)))
    for _ in range(10):
        alone.regenerate([True] * 8)
    assert_same_bits(shared.tracks(), alone.tracks())


def slow_pipeline():
    """One whose next `generate` would take minutes."""
    pipeline = Pipeline(4096, capacity=512, backend="cpu")
    pipeline.configure(generator="repulsive", relax_iters=1000)
    return pipeline


@posix
def test_ctrl_c_stops_a_call_that_has_released_the_gil():
    pipeline = slow_pipeline()
    seeds = np.asarray(pipeline.live().seed)
    first = seeds[0]

    def interrupt_once_it_has_begun():
        while seeds[0] == first:
            pass
        signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_has_begun, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        pipeline.generate(1)
    signal.signal(signal.SIGINT, before)
    assert not pipeline.tracks().valid.any()
    pipeline.configure(generator="bezier", relax_iters=32)
    pipeline.regenerate(slots=[0])
    assert pipeline.tracks()[0].valid


@posix
def test_a_signal_handler_that_calls_back_fails_without_a_deadlock():
    pipeline = slow_pipeline()
    before = signal.signal(signal.SIGALRM, lambda *_: pipeline.tracks())
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(RuntimeError, match="signal handler"):
            pipeline.generate(1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def make_on(backend):
    return hairpin.generate(300, backend=backend)


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers():
    wanted = make_on("cpu")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_bits(pool.apply_async(make_on, ["cpu"]).get(120), wanted)


def save_and_load(folder):
    tracks = hairpin.generate(4, preset="f1tenth", height_range=1, backend="cpu")
    for name in ("a.svg", "a.glb", "a.usda", "a.json"):
        tracks.save(folder / name)
    tracks.save(folder / "scenes", "mjcf", resolution=1)
    return hairpin.load(folder / "a.json", backend="cpu")


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_write_and_read_files(tmp_path):
    wanted = save_and_load(tmp_path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_bits(pool.apply_async(save_and_load, [tmp_path]).get(120), wanted)


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["wgpu", "cuda"], indirect=True)
def test_a_forked_worker_is_refused_the_gpu(backend):
    hairpin.generate(1, backend=backend)
    refused = pytest.raises(RuntimeError, match="start workers with `spawn`")
    with multiprocessing.get_context("fork").Pool(1) as pool, refused:
        pool.apply_async(make_on, [backend]).get(120)
