import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import STORED, arrays, assert_same_bits, circle, fields_of

import hairpin
from hairpin import Config, Defects, Pipeline, Road


def test_arrays_equal_the_commands_npz(backend, command, tmp_path):
    command("generate", "--count", 40, "--seed", 7, "--backend", backend, "-o", "tracks.npz")
    written = np.load(tmp_path / "tracks.npz")
    assert set(written) - {"config", "config_changes", "config_index", "format_version"} == set(
        STORED
    )
    assert_same_bits(hairpin.generate(40, seed=7, backend=backend), written)


@pytest.mark.parametrize("generator", hairpin.GENERATORS)
def test_keys_mean_what_they_do_in_the_command(generator, command, tmp_path):
    options = ["--generator", generator, "--track-seeds", "5..8", "--backend", "cpu"]
    command("generate", *options, "--set", "half_width=[0.06, 0.1]", "-o", "roads.npz")
    command("generate", *options, "--centerline-only", "-o", "lines.npz")
    keys = {"generator": generator, "track_seeds": range(5, 8), "backend": "cpu"}
    tracks = hairpin.generate(half_width=(0.06, 0.1), **keys)
    assert_same_bits(tracks, np.load(tmp_path / "roads.npz"))
    assert [track.generator for track in tracks] == [generator] * 3
    assert np.array_equal(
        hairpin.centerlines(**keys), np.load(tmp_path / "lines.npz")["centerline"]
    )


def test_the_command_fails_like_the_binary(command):
    failed = command("generate", "--set", "half_widht=1", "-o", "x.npz", check=False)
    assert failed.returncode == 1
    assert "half_widht" in failed.stderr


def test_the_types_list_what_the_library_has():
    stored = {*fields_of(hairpin.Tracks)} - {"tangent", "normal"}
    assert stored == {name for name, *_ in hairpin._native.FIELDS}
    assert {*fields_of(hairpin.Track), "defects", "generator"} == {*fields_of(hairpin.Tracks)}
    assert list(Defects.__members__.items()) == hairpin._native.DEFECTS


def test_tangents_and_normals():
    tracks = Pipeline.from_roads([Road(circle(5), 1, 0.5)], capacity=256, backend="cpu").tracks()
    inward = -tracks.center / 5
    np.testing.assert_allclose(tracks.normal, inward, atol=1e-4)
    np.testing.assert_allclose(tracks.tangent, inward[..., ::-1] * [1, -1], atol=1e-4)


def test_workers_make_the_tracks_of_one_process():
    widths = np.linspace(0.05, 0.1, 11)
    keys = {"seed": 3, "per_track": {"half_width": widths}, "backend": "cpu"}
    whole = hairpin.generate(11, **keys)
    parts = [arrays(hairpin.generate(11, rank=rank, workers=3, **keys)) for rank in range(3)]
    assert_same_bits({name: np.concatenate([p[name] for p in parts]) for name in STORED}, whole)
    assert np.array_equal(whole.half_width, widths.astype(np.float32))
    assert np.array_equal(hairpin.track_seeds(11, seed=3, rank=1, workers=3), parts[1]["seed"])


def test_a_share_is_sized_by_the_whole_batch():
    """Alone, the last value would ask for more capacity than the range of them all."""
    keys = {"per_track": {"rad": [0.1, 0.2, 0.3, 0.5]}, "backend": "cpu"}
    last = hairpin.generate(4, rank=3, workers=4, **keys)
    assert_same_bits(last, hairpin.generate(4, **keys)[3:])


def test_a_seed_replays_its_track():
    tracks = hairpin.generate(9, seed=2**63, backend="cpu")
    again = hairpin.generate(track_seeds=tracks.seed[[7, 2]], backend="cpu")
    assert_same_bits(again, tracks[[7, 2]])


def test_indexing():
    tracks = hairpin.generate(30, max_attempts=1, half_width=0.16, backend="cpu")
    valid = np.asarray(tracks.valid)
    assert 0 < valid.sum() < 30
    assert np.array_equal(tracks[tracks.valid].seed, tracks.seed[valid])
    assert np.array_equal(tracks[::-2].left, tracks.left[::-2])
    assert np.array_equal(tracks[-1].center, tracks.center[-1, : tracks.count[-1]])
    assert [track.valid for track in tracks] == valid.tolist()
    spoiled = tracks[np.argmin(valid)]
    assert spoiled.defects == Defects(int(tracks.defects[np.argmin(valid)]))
    assert len(spoiled.findings()) == spoiled.defects.bit_count() > 0
    with pytest.raises(IndexError, match="no track 30"):
        tracks[30]


def test_an_empty_batch(backend):
    tracks = hairpin.generate(0, backend=backend)
    assert np.asarray(tracks.center).shape == (0, tracks.capacity, 2)
    assert np.asarray(tracks.valid).shape == (0,)
    assert tracks._repr_svg_() is None


def test_tracks_pickle_and_move(backend):
    tracks = hairpin.generate(5, direction="random", backend=backend)
    back = pickle.loads(pickle.dumps(tracks))
    assert (back.backend, back.config) == ("cpu", tracks.config)
    assert_same_bits(back, tracks)
    assert_same_bits(back.to(backend), tracks)
    assert np.array_equal(pickle.loads(pickle.dumps(tracks[2])).left, tracks[2].left)


def test_notebooks_draw_tracks():
    tracks = hairpin.generate(30, backend="cpu")

    def titles(drawn):
        found = ElementTree.fromstring(drawn._repr_svg_()).findall(".//{*}title")
        return [title.text for title in found]

    wanted = [f"seed {seed}: no defects" for seed in tracks.seed]
    assert titles(tracks) == wanted[:24]
    assert titles(tracks[29]) == wanted[29:]
    assert tracks[:2].to_png().startswith(b"\x89PNG")


def test_configs():
    config = Config({"generator": {"polar": 3, "hull": 1}}, half_width=np.array([0.05, 0.1]))
    assert (config["half_width"], config["spacing"]) == ((0.05, 0.1), None)
    assert pickle.loads(pickle.dumps(config)) == config == Config(dict(config))
    assert hash(Config.from_toml(config.to_toml())) == hash(config)
    assert eval(repr(config)) == config != Config()
    assert Config(Config(spacing=0.05), spacing=None, num_points=np.int64(256)) == Config()
    with pytest.warns(UserWarning, match="`rad` has no effect") as caught:
        hairpin.generate(1, generator="polar", rad=0.2, backend="cpu")
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", hairpin.PRESETS)
def test_presets_equal_the_commands(name, command):
    assert Config(preset=name) == Config.from_toml(command("config", "--preset", name).stdout)


@pytest.mark.parametrize(
    ("keys", "error", "words"),
    [
        ({"half_widht": 0.1}, ValueError, "`half_widht` is not a key: did you mean `half_width`"),
        ({"half_width": float("nan")}, ValueError, "`half_width` must be finite"),
        ({"half_width": (0.2, 0.1)}, ValueError, "`half_width` is a reversed range"),
        ({"half_width": [0.1] * 4}, ValueError, "per_track"),
        ({"half_width": object()}, ValueError, "`half_width` cannot be"),
        ({"num_points": 2**70}, ValueError, "`num_points`"),
        ({"generator": "pollar"}, ValueError, "did you mean `polar`"),
        ({"preset": "nascar"}, ValueError, "`preset`"),
        ({"config": "polar"}, TypeError, "`config`"),
        ({"backend": None}, ValueError, "no backend `None`"),
        ({"config": {1: 2}}, ValueError, "`1` is not a key"),
        ({"backend": "metal"}, ValueError, "no backend `metal`"),
        ({"backend": "wgpu", "device": 99}, RuntimeError, "wgpu backend is not available"),
        ({"count": -1}, ValueError, "`count`"),
        ({"count": 2.5}, TypeError, "`count`"),
        ({"count": 2**32 - 1}, ValueError, "at most"),
        ({"count": 2**31}, MemoryError, "no room"),
        ({"seed": -1}, ValueError, "`seed`"),
        ({"seed": 0, "track_seeds": range(4)}, TypeError, "not both"),
        ({"track_seeds": [1, 2]}, ValueError, "`track_seeds` must have 4"),
        ({"track_seeds": [1, 2, 3, 2**32]}, ValueError, "`track_seeds`"),
        ({"track_seeds": [0.5] * 4}, TypeError, "`track_seeds`"),
        ({"rank": 2, "workers": 2}, ValueError, "`rank`"),
        ({"per_track": {"half_width": [0.1]}}, ValueError, "`half_width` needs one value"),
        ({"per_track": {"half_width": [0.1, 0.1, 0.1, np.nan]}}, ValueError, "`half_width`"),
        ({"per_track": {"num_points": [64] * 4}}, ValueError, "`num_points` is the same"),
    ],
)
def test_errors_name_their_cause(keys, error, words):
    with pytest.raises(error, match=words):
        hairpin.generate(**{"count": 4, "backend": "cpu", **keys})
