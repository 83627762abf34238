"""Making tracks, once or again and again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._array import Array
from ._checks import flat, whole_numbers
from ._config import Config, gate_config
from ._device import open_device
from ._inputs import ArrayIn
from ._replay import groups
from ._seeds import as_array, seeds_of, share
from ._track import HillyRoad, Road, Track, line_bytes, road_bytes
from ._tracks import Tracks


def generate(
    count: int | None = None,
    config: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    track_seeds: ArrayLike | None = None,
    per_track: Mapping[str, ArrayLike] | None = None,
    rank: int = 0,
    workers: int = 1,
    backend: str = "auto",
    device: int = 0,
    **keys: Any,
) -> Tracks:
    """Makes a batch of tracks. Each depends on the config and its own seed alone.

    Args:
        count: How many tracks, over all workers.
        config: A dict or a `Config`.
        seed: The run's seed, 0 unless given. Runs seldom overlap, and never have a track seed
            below 2**24.
        track_seeds: Each track's own seed, in place of `count` and `seed`: a range or an array.
        per_track: For keys that can be ranges, a value for each of the `count` tracks.
        rank: Which worker this is. It gets its share of the tracks.
        workers: How many there are. Their shares, in order of rank, are the whole batch.
        backend: `"cuda"`, `"wgpu"`, `"cpu"`, or `"auto"` for the fastest that is present.
        device: Which of the backend's `devices`.
        **keys: Keys of the config, such as `generator="polar"` or `preset="kart"`.

    Raises:
        InvalidTracksError: No track is valid. If only some are not, it warns instead.
        ValueError: A key or an argument cannot be used. The message names it.
        RuntimeError: The backend or the device is missing. The message says why.
    """
    if len(replayed := groups(config, track_seeds, keys)) > 1 and not per_track:
        seeds, on = as_array(seeds_of(count, seed, track_seeds)), open_device(backend, device)
        parts = [
            Pipeline._filled(own, seeds_of(None, None, seeds[places]), columns, (0, 1), on).tracks()
            for places, own, columns in replayed
        ]
        joined = _native.Tracks.join(
            [part._native for part in parts], Config(config, **keys)._native
        )
        order = np.argsort(np.concatenate([group.places for group in replayed]))
        tracks: Tracks = Tracks(joined)[order[_places(len(seeds), rank, workers)]]
        tracks._check(generated=True)
        return tracks
    return Pipeline(
        count,
        config,
        seed=seed,
        track_seeds=track_seeds,
        per_track=per_track,
        rank=rank,
        workers=workers,
        backend=backend,
        device=device,
        **keys,
    ).tracks()


def gates(
    count: int | None = None,
    config: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    track_seeds: ArrayLike | None = None,
    per_track: Mapping[str, ArrayLike] | None = None,
    rank: int = 0,
    workers: int = 1,
    backend: str = "auto",
    device: int = 0,
    **keys: Any,
) -> Tracks:
    """Makes a batch of gate courses for drones, with the arguments of `generate`.

    The config starts from the preset `gates`, or from another of `GATE_PRESETS` that it names.
    """
    checked = gate_config(config, keys)
    if not isinstance(config, Config):
        config, keys = checked, {}
    return generate(
        count,
        config,
        seed=seed,
        track_seeds=track_seeds,
        per_track=per_track,
        rank=rank,
        workers=workers,
        backend=backend,
        device=device,
        **keys,
    )


def _places(total: int, rank: int, workers: int) -> np.ndarray[Any, Any]:
    """The places in a whole batch of one worker's share."""
    return as_array(share(_native.Seeds.counting_from(0, total), rank, workers))


def centerlines(
    count: int | None = None,
    config: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    track_seeds: ArrayLike | None = None,
    backend: str = "auto",
    device: int = 0,
    **keys: Any,
) -> Array:
    """The generator's first attempts, neither relaxed nor judged: f32 `[E, num_points, 2]`.

    The arguments are those of `generate`.
    """
    seeds, on = seeds_of(count, seed, track_seeds), open_device(backend, device)
    return Array(_native.centerlines(Config(config, **keys)._native, seeds, on))


class Pipeline:
    """A batch of slots on one device, with the memory to fill them again and again.

    It takes the arguments of `generate`, and starts with those tracks. With `workers`, it has this
    rank's share of the slots: seeds and per-track values are given for the whole batch, and masks
    and slots for the share.

    On a GPU, calls that fill slots only queue their work. Threads may share a pipeline. One that
    is pickled or copied goes on exactly as the original would, on the same backend.

    It raises or warns of invalid tracks as `generate` does: when it is made, and after a change of
    config, when the first new tracks reach the host.
    """

    _has_new_config = _has_unchecked_tracks = False

    def __init__(
        self,
        count: int | None = None,
        config: Mapping[str, Any] | None = None,
        *,
        seed: int | None = None,
        track_seeds: ArrayLike | None = None,
        per_track: Mapping[str, ArrayLike] | None = None,
        rank: int = 0,
        workers: int = 1,
        backend: str = "auto",
        device: int = 0,
        **keys: Any,
    ) -> None:
        match groups(config, track_seeds, keys):
            case [only]:
                config, keys, per_track = only.config, {}, {**only.per_track, **(per_track or {})}
            case [_, _, *_]:
                raise ValueError(
                    "these seeds had configs that one pipeline cannot make at once: use `generate`"
                )
        config, seeds = Config(config, **keys), seeds_of(count, seed, track_seeds)
        self._fill(config, seeds, per_track or {}, (rank, workers), open_device(backend, device))
        self.tracks()._check(generated=True)

    def _fill(
        self,
        config: Config,
        seeds: _native.Seeds,
        per_track: Mapping[str, ArrayLike],
        worker: tuple[int, int],
        device: _native.Device,
    ) -> None:
        own = share(seeds, *worker)
        self._allocate(config, len(seeds), per_track, worker, device)
        self._native.generate(own)

    def _allocate(
        self,
        config: Config,
        total: int,
        per_track: Mapping[str, ArrayLike],
        worker: tuple[int, int],
        device: _native.Device,
    ) -> None:
        self._total, self._worker = total, worker
        columns = [(key, self._column(key, each).tobytes()) for key, each in per_track.items()]
        self._native = _native.Pipeline(config._native, columns, self._total, worker, device)

    @classmethod
    def _filled(cls, *arguments: Any) -> Pipeline:
        """A pipeline that does not look at its tracks. It takes the arguments of `_fill`."""
        pipeline = cls.__new__(cls)
        pipeline._fill(*arguments)
        return pipeline

    @classmethod
    def from_centerlines(
        cls,
        lines: Iterable[ArrayLike],
        config: Mapping[str, Any] | None = None,
        *,
        backend: str = "auto",
        device: int = 0,
        **keys: Any,
    ) -> Pipeline:
        """Your own closed lines, each `[N, 2]`: relaxed, widened and judged like generated ones."""
        parts, on = [line_bytes(line) for line in lines], open_device(backend, device)
        return cls._of(_native.Pipeline.from_centerlines(Config(config, **keys)._native, parts, on))

    @classmethod
    def from_roads(
        cls,
        roads: Iterable[Road | HillyRoad | Track],
        config: Mapping[str, Any] | None = None,
        *,
        backend: str = "auto",
        device: int = 0,
        **keys: Any,
    ) -> Pipeline:
        """Your own roads, or `Tracks`, which keep their points and widths and are only judged."""
        if isinstance(roads, Tracks) and not roads.config["gates"]:
            own = Config({"metres": roads.config["metres"]} if config is None else config, **keys)
            on = open_device(backend, device)
            return cls._of(_native.Pipeline.from_roads_of(own._native, roads._native, on))
        roads = list(roads)
        if config is None and roads:
            batches = {id(each._batch): each._batch for each in roads if isinstance(each, Track)}
            are_tracks = all(isinstance(road, Track) for road in roads)
            config = {"metres": are_tracks and all(it.config["metres"] for it in batches.values())}
        parts, on = [road_bytes(road) for road in roads], open_device(backend, device)
        return cls._of(_native.Pipeline.from_roads(Config(config, **keys)._native, parts, on))

    @classmethod
    def from_tracks(cls, tracks: Tracks, *, backend: str = "auto", device: int = 0) -> Pipeline:
        """Roads or gate courses just as they are, such as those of a file. Resets leave them."""
        if not isinstance(tracks, Tracks):
            raise TypeError(f"`tracks` must be `Tracks`, not {tracks!r}")
        return cls._of(_native.Pipeline.from_tracks(tracks._native, open_device(backend, device)))

    @classmethod
    def _of(cls, native: _native.Pipeline) -> Pipeline:
        pipeline = cls.__new__(cls)
        pipeline._native, pipeline._total, pipeline._worker = native, len(native), (0, 1)
        pipeline.tracks()._check(generated=False)
        return pipeline

    @property
    def config(self) -> Config:
        """The config in use."""
        return Config._of(self._native.config())

    @property
    def capacity(self) -> int:
        """The rows that each track has in the arrays, used or not."""
        return self._native.capacity

    def tracks(self) -> Tracks:
        """The tracks as they are now, whatever the pipeline does next.

        This copies nothing. But while they or one of their arrays are held, the pipeline's next
        change first copies the batch to new memory. To follow many changes, use `live`.
        """
        tracks = Tracks(self._native.tracks())
        if self._has_unchecked_tracks:
            native = tracks._native

            def check() -> None:
                if self._has_unchecked_tracks:
                    self._has_unchecked_tracks = False
                    Tracks(native)._check(generated=True)

            if tracks.backend == "cuda":
                tracks._on_download = check
            else:
                check()
        return tracks

    def _note_new_tracks(self) -> None:
        if self._has_new_config:
            self._has_new_config, self._has_unchecked_tracks = False, True

    def live(self) -> Tracks:
        """A view whose arrays, and tensors made from them, change with the pipeline.

        `tangent` and `normal` do not, since they are computed when asked for. From this call on,
        the batch is in place: `tracks` copies it, and a CUDA graph can record `regenerate(mask)`
        and `set_centerline_array`. WGPU cannot share its memory, and raises `ValueError`.
        """
        return Tracks(self._native.live(), live=True)

    def generate(self, seed: int | None = None, *, track_seeds: ArrayLike | None = None) -> None:
        """Fills every slot, from a run's `seed` or from `track_seeds`."""
        if seed is None and track_seeds is None:
            raise TypeError("give a `seed`, or `track_seeds`")
        self._native.generate(share(seeds_of(self._total, seed, track_seeds), *self._worker))
        self._note_new_tracks()

    def regenerate(
        self,
        mask: ArrayIn | None = None,
        *,
        slots: ArrayLike | None = None,
        track_seeds: ArrayLike | None = None,
    ) -> None:
        """Moves some slots on to fresh tracks. The other slots are unchanged.

        Args:
            mask: A flag for each slot. One on the pipeline's CUDA device stays there. Slots that
                hold your own tracks keep them.
            slots: The slots' indices, in place of `mask`.
            track_seeds: A seed for each of `slots`. Their fresh seeds go on from where they were.
        """
        if mask is not None and slots is None and track_seeds is None:
            self._native.regenerate_masked(mask)
        elif mask is None and slots is not None:
            seeds = None if track_seeds is None else seeds_of(None, None, track_seeds)
            self._native.regenerate(whole_numbers("slots", slots).tolist(), seeds)
        else:
            raise TypeError("give either a `mask`, or `slots` with or without `track_seeds`")
        self._note_new_tracks()

    def configure(self, config: Mapping[str, Any] | None = None, **keys: Any) -> None:
        """Changes keys for the tracks made from now on. Other keys keep their values.

        The batch grows if its tracks need more points. One that is `live`, or whose config sets a
        `capacity`, raises `ValueError` instead.
        """
        self._native.set_config(Config(self.config, **{**(config or {}), **keys})._native)
        self._has_new_config = True

    def set_per_track(self, **values: ArrayLike | None) -> None:
        """Gives each slot its own value of a key, for the tracks made from now on.

        `None` goes back to the config's value.
        """
        places = _places(self._total, *self._worker)
        for key, column in values.items():
            own = None if column is None else self._column(key, column)[places].tobytes()
            self._native.set_per_track(key, own)
            self._has_new_config = True

    def set_pool(self, pool: ArrayLike | Tracks | None, weights: ArrayLike | None = None) -> None:
        """From now on, slots that move on draw their tracks from a pool. `None` ends that.

        Args:
            pool: Track seeds, or `Tracks` such as real circuits. Each of those has its place in the
                pool as its seed.
            weights: As for `set_weights`. By default all are as likely.
        """
        if pool is None or isinstance(pool, Tracks):
            self._native.set_pool(None, None if pool is None else pool._native)
        else:
            self._native.set_pool(seeds_of(None, None, pool), None)
        if weights is not None:
            self.set_weights(weights)

    def set_weights(self, weights: ArrayLike) -> None:
        """Makes each track of the pool as likely as its weight, such as for prioritized replay."""
        self._native.set_pool_weights(flat("weights", weights, np.float32).tobytes())

    def _column(self, key: str, values: ArrayLike) -> np.ndarray[Any, Any]:
        column = flat(key, values, np.float32)
        if len(column) != self._total:
            raise ValueError(
                f"`{key}` needs one value for each of {self._total} tracks, not {len(column)}"
            )
        return column

    def set_centerlines(self, slots: ArrayLike, lines: Iterable[ArrayLike]) -> None:
        """Puts a line in each of `slots`, as `from_centerlines` does."""
        parts = [line_bytes(line) for line in lines]
        self._native.set_centerlines(whole_numbers("slots", slots).tolist(), parts)

    def set_centerline_array(self, lines: ArrayIn, mask: ArrayIn | None = None) -> None:
        """Fills the slots that `mask` picks, or all, from closed lines `[E, N, 2]`.

        Lines on the pipeline's CUDA device stay there, so a network can be the generator. Each is
        relaxed, widened and judged. One that is not finite, or needs more than the `capacity`,
        leaves its slot empty and invalid.
        """
        self._native.set_centerline_array(lines, mask)

    def set_roads(self, slots: ArrayLike, roads: Iterable[Road | HillyRoad | Track]) -> None:
        """Puts a road in each of `slots`, as `from_roads` does.

        Beside generated tracks it is not held to the config's bounds. Resets leave it there.
        """
        parts = [road_bytes(road) for road in roads]
        self._native.set_roads(whole_numbers("slots", slots).tolist(), parts)

    def wait(self) -> None:
        """Waits for the device, such as to time it. Reading an array waits by itself."""
        self._native.wait()

    def __len__(self) -> int:
        return len(self._native)

    def __getstate__(self) -> tuple[Any, ...]:
        on, (state, in_place) = self._native.current().device, self._native.save_state()
        others = {key: value for key, value in vars(self).items() if key != "_native"}
        return state, (on.backend, on.ordinal), in_place, others

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        state, device, in_place, others = saved
        vars(self).update(others)
        self._native = _native.Pipeline.restore(state, open_device(*device))
        if in_place:
            self._native.live()

    def __repr__(self) -> str:
        return f"<hairpin.Pipeline: {len(self)} slots, capacity {self.capacity}, {self.config}>"
