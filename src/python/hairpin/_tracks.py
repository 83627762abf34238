"""A batch of tracks."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Array
from ._checks import numbers, warn, whole
from ._config import Config, gate_config
from ._device import open_device
from ._fields import Field, Fields
from ._files import Saving
from ._invalid import InvalidTracksError, InvalidTracksWarning
from ._queries import Queries
from ._track import Track

_DRAWN_IN_NOTEBOOKS = 24


class Tracks(Fields[Array, Array, Array, Array, Array, Array], Queries, Saving):
    """A batch of E tracks, on the device that made them. Each field is an `Array`.

    The tracks never change, unless they came from `Pipeline.live`. `tracks[3]` is one `Track`;
    a slice, a list or a mask such as `tracks[tracks.valid]` is a smaller batch. A notebook draws
    the first 24. A pickled batch comes back on the CPU.
    """

    defects = Field[Array]()
    generator = Field[Array]()

    def __init__(self, native: _native.Tracks, live: bool = False) -> None:
        self._native, self._live = native, live
        self._arrays: dict[str, Array] = {}
        self._views: dict[str, NDArray[Any]] = {}
        self._host: Tracks | None = None
        self._on_download: Callable[[], None] | None = None
        self._adjustments: list[tuple[int, str]] = []

    def _field(self, name: str) -> Array:
        if self._live or name not in self._arrays:
            self._arrays[name] = Array(self._native.array(name), self._on_download)
        return self._arrays[name]

    def _on_host(self, name: str) -> NDArray[Any]:
        if name not in self._views:
            self._views[name] = self._field(name).numpy()
        return self._views[name]

    @classmethod
    def from_gates(
        cls,
        courses: Iterable[ArrayLike],
        config: Mapping[str, Any] | None = None,
        *,
        backend: str = "auto",
        device: int = 0,
        **keys: Any,
    ) -> Tracks:
        """Your own gate courses. Each is `[N, 7]`: positions, and quaternions x, y, z, w.

        The config has their sizes and their arena. A line through each is searched for and judged,
        so a valid course can be flown.
        """
        rows = [numbers("courses", course, np.float32) for course in courses]
        for course in rows:
            if course.ndim != 2 or course.shape[1] != 7:
                raise ValueError(f"each course must have the shape [N, 7], not {course.shape}")
        native, on = gate_config(config, keys)._native, open_device(backend, device)
        tracks = cls(_native.Tracks.from_gates(native, [course.tobytes() for course in rows], on))
        tracks._check(generated=False)
        return tracks

    def _track(self, place: int) -> Track:
        if self._live or self.backend == "cpu":
            alone = Tracks(self._native.select([place]))
            return Track(alone if self.backend == "cpu" else alone.to("cpu"))
        # One download serves a whole loop over the batch.
        if self._host is None:
            self._host = self.to("cpu")
        return self._host._track(place)

    @property
    def config(self) -> Config:
        """The config that was in use when the tracks were taken. Each `Track` has its own.

        With this and `track_seeds`, `generate` makes each of these tracks as it was made.
        """
        config = Config._of(self._native.config())
        config._batch = None if self._native.has_one_config() else self
        return config

    @property
    def adjustments(self) -> list[tuple[int, str]]:
        """For a batch that `load` gave: what it mended or converted, with each track's place."""
        return list(self._adjustments)

    def _check(self, generated: bool) -> None:
        """Says why any tracks are invalid, by an error if they are all and were `generated`."""
        invalid, explanation = self._native.tally()
        if invalid == len(self) > 0 and generated:
            error = InvalidTracksError(explanation)
            error.tracks = self
            raise error
        if invalid:
            warn(InvalidTracksWarning(explanation))

    @property
    def capacity(self) -> int:
        """The rows that each track has in the arrays, used or not."""
        return self._native.capacity

    @property
    def backend(self) -> str:
        """Where the tracks are: `"cuda"`, `"wgpu"` or `"cpu"`."""
        return self._native.device.backend

    @property
    def device(self) -> int:
        """Which of the backend's devices they are on."""
        return self._native.device.ordinal

    def to(self, backend: str, device: int = 0) -> Tracks:
        """A copy on another device, made through the host."""
        if self._on_download:
            self._on_download()
        return Tracks(self._native.to(open_device(backend, device)))

    def to_svg(self) -> str:
        """A drawing of up to 1,024 tracks. Invalid ones have a red ground."""
        return self._native.to_svg()

    def to_png(self) -> bytes:
        """The same drawing as a PNG file's bytes."""
        return self._native.to_png()

    def _repr_svg_(self) -> str | None:
        return self[:_DRAWN_IN_NOTEBOOKS].to_svg() if len(self) else None

    def __len__(self) -> int:
        return len(self._native)

    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any] | Array) -> Tracks: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: SupportsIndex) -> Track: ...
    def __getitem__(self, index: Any) -> Track | Tracks:
        if not isinstance(index, slice) and np.ndim(index) == 0:
            if not -len(self) <= (place := operator.index(index)) < len(self):
                raise IndexError(f"there is no track {place} in a batch of {len(self)}")
            return self._track(place % len(self))
        places = np.arange(len(self))[index]
        if places.ndim != 1:
            raise IndexError("tracks have one axis")
        return Tracks(self._native.select(places.tolist()))

    def __iter__(self) -> Iterator[Track]:
        host = self.to("cpu")
        return (Track(host, place) for place in range(len(host)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.save_state(), self.config)

    def __repr__(self) -> str:
        sizes = f"{len(self)} tracks, {self.valid.sum()} valid, capacity {self.capacity}"
        return f"<hairpin.Tracks: {sizes}, on {self.backend}>"


def load(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    config: Mapping[str, Any] | None = None,
    *,
    width: float | None = None,
    scale: float | None = None,
    relax: bool = False,
    flat: bool = False,
    track: int | None = None,
    backend: str = "auto",
    device: int = 0,
    **keys: Any,
) -> Tracks:
    """Reads an `.npz` or `.json` file that hairpin wrote, or imports a real track.

    That may be a table, cones, a ROS map, GeoJSON, GPX, a DeepRacer `.npy`, an MPCC track, or a
    gate course in lsy_drone_racing's TOML.
    `Tracks.adjustments` says what was mended, and a warning counts the tracks that are invalid.

    Args:
        path: The file, or several for one batch.
        config: For an import, or with `relax`: the bounds to judge by, and how to relax.
        width: The road's whole width in metres. A file without widths is given it, and any other
            track is scaled until its road is this wide on average.
        scale: What to multiply the file's lengths by, to get metres: 0.3048 for feet.
        relax: Relax the centerlines as generated ones are, which changes shape and width.
        flat: Leave out any heights and banking.
        track: Take only the track at this place in the files.
        backend: Where to put the tracks, as in `generate`.
        device: Which of the backend's devices.
        **keys: Keys of the config.

    Raises:
        ValueError: The contents cannot be used. The message has the cause and the line.
        OSError: The file cannot be read.
    """
    place = None if track is None else whole("track", track)
    native, on = Config(config, **keys)._native, open_device(backend, device)
    paths = [os.fspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    loaded, adjustments = _native.load(paths, (width, scale, relax, flat, place), native, on)
    tracks = Tracks(loaded)
    tracks._adjustments = adjustments
    tracks._check(generated=False)
    return tracks


def _unpickle(saved: tuple[object, bytes], config: Config) -> Tracks:
    return Tracks(_native.Tracks.restore(*saved, config._native, open_device("cpu", 0)))
