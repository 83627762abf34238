import signal
import sys

import numpy as np
import pytest
from helpers import assert_same_bits, circle

import hairpin


def contents(path):
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return {file.relative_to(path): file.read_bytes() for file in files if file.is_file()}


@pytest.mark.parametrize("name", [name for name in hairpin.FORMATS if name != "lsy"])
def test_files_equal_the_commands(name, command, tmp_path):
    width = None if name in ("npz", "json", "svg", "png") else 3
    options = ["--format", name] + (["--width", width] if width else [])
    command("generate", "--count", 18, "--backend", "cpu", *options, "-o", "theirs")
    saved = hairpin.generate(18, backend="cpu").save(tmp_path / "ours", name, width=width)
    assert saved == (18, [], 0)
    assert contents(tmp_path / "ours") == contents(tmp_path / "theirs") != {}


def test_a_batch_comes_back(backend, tmp_path):
    tracks = hairpin.generate(1100, generator="polar", backend="cpu")
    tracks.save(tmp_path / "batch.npz")
    back = hairpin.load(tmp_path / "batch.npz", backend=backend)
    assert (back.backend, back.config) == (backend, tracks.config)
    assert_same_bits(back, tracks)
    assert_same_bits(hairpin.load(tmp_path / "batch.npz", track=3, backend=backend), tracks[3:4])


def test_a_circuit_goes_in_and_out(tmp_path):
    line = circle(80) + [6e5, 5e6]
    np.savetxt(tmp_path / "ring.csv", line, delimiter=",", header="x,y", comments="")
    with pytest.raises(ValueError, match="no widths"):
        hairpin.load(tmp_path / "ring.csv")
    ring = hairpin.load(tmp_path / "ring.csv", width=12, backend="cpu")
    pair = hairpin.Pipeline.from_roads([ring[0], ring[0]], backend="cpu").tracks()
    pair[1].save(tmp_path / "out.csv")
    table = np.loadtxt(tmp_path / "out.csv", delimiter=",")
    np.testing.assert_allclose(table, np.c_[line, np.full((200, 2), 6)], rtol=0, atol=0.01)


def test_refusals(tmp_path):
    tracks = hairpin.generate(30, max_attempts=1, half_width=0.16, backend="cpu")
    with pytest.raises(ValueError, match="metres"):
        tracks.save(tmp_path / "unit.xodr")
    with pytest.raises(ValueError, match="did you mean `cones`"):
        tracks.save(tmp_path / "out", "cone")
    with pytest.raises(FileNotFoundError, match=r"absent\.npz"):
        hairpin.load(tmp_path / "absent.npz")
    assert not contents(tmp_path)
    with pytest.warns(UserWarning, match="invalid tracks were left out"):
        saved = tracks.save(tmp_path / "out", "tumftm", width=8)
    assert saved.skipped == np.flatnonzero(~tracks.valid).tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
def test_an_interrupted_export_leaves_earlier_files(tmp_path):
    tracks = hairpin.generate(4000, backend="cpu")
    tracks[-2:].save(tmp_path / "maps", "f1tenth", width=2)
    earlier = contents(tmp_path)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        tracks.save(tmp_path / "maps", "f1tenth", width=2)
    signal.signal(signal.SIGALRM, before)
    assert contents(tmp_path) == earlier


def test_one_track_of_a_compressed_file(tmp_path):
    tracks = hairpin.generate(9, backend="cpu")
    tracks.save(tmp_path / "plain.npz")
    np.savez_compressed(tmp_path / "small.npz", **np.load(tmp_path / "plain.npz"))
    assert_same_bits(hairpin.load(tmp_path / "small.npz", track=7), tracks[7:8])


def test_a_fault_in_the_one_track_that_is_read_has_its_number(tmp_path):
    hairpin.generate(9, backend="cpu").save(tmp_path / "whole.npz")
    for name, wrong in [("center", np.nan), ("count", 3)]:
        arrays = dict(np.load(tmp_path / "whole.npz"))
        arrays[name][7] = wrong
        np.savez(tmp_path / "edited.npz", **arrays)
        with pytest.raises(ValueError, match=f"track 7: `{name}`"):
            hairpin.load(tmp_path / "edited.npz", track=7)
