"""One track on the host."""

from __future__ import annotations

import enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._checks import flat, numbers
from ._config import GENERATORS, Config
from ._fields import Fields
from ._files import Saving

if TYPE_CHECKING:
    from ._tracks import Tracks

_COUNTED_BY = {name: counter for name, _, _, counter in _native.FIELDS}


class Defects(enum.IntFlag):
    """The bits of `Tracks.defects`. A track with none is valid."""

    TOO_TIGHT = 1
    TOO_CLOSE = 2
    FOLDED = 4
    BORDERS_CROSS = 8
    WRONG_TURNING = 16
    UNEVEN = 32
    TOO_LONG = 64
    DEGENERATE = 128
    NOT_FINITE = 256
    LAP_LENGTH = 512
    SMALL_RADIUS = 1024
    LONG_STRAIGHT = 2048
    CORNER_COUNT = 4096
    FRAMES_TOUCH = 8192
    LINE_BLOCKED = 16384
    OUTSIDE_ARENA = 32768
    GATE_SPACING = 65536


class Road(NamedTuple):
    """A closed centerline `[N, 2]` in world coordinates, with the road's width on each side.

    A width is `[N]`, or one number for the whole lap.
    """

    center: ArrayLike
    left_width: ArrayLike
    right_width: ArrayLike


class HillyRoad(NamedTuple):
    """A `Road` with a height and a banking, each `[N]` or one number. Its other lengths are in plan."""

    center: ArrayLike
    left_width: ArrayLike
    right_width: ArrayLike
    height: ArrayLike
    bank: ArrayLike = 0.0
    """In radians, positive with the left border higher."""


def line_bytes(line: ArrayLike) -> bytes:
    points = numbers("centerline", line, np.float64)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"each centerline must have the shape [N, 2], not {points.shape}")
    return points.tobytes()


def road_bytes(road: Road | HillyRoad | Track) -> list[bytes]:
    """Its arrays in the order of `HillyRoad`, of which a flat road's last two are empty."""
    center, *others = road.to_road() if isinstance(road, Track) else road
    line = line_bytes(center)
    if len(others) not in (2, 4):
        raise ValueError("each road must be a `Road`, a `HillyRoad` or a `Track`")

    def row(name: str, given: ArrayLike) -> bytes:
        each = given if np.ndim(given) else np.full(np.shape(center)[0], given)
        return flat(name, each, np.float64).tobytes()

    return [line, *map(row, HillyRoad._fields[1:], others), b"", b""][:5]


class Track(
    Fields[NDArray[np.float32], NDArray[np.float64], NDArray[np.int32], float, int, bool], Saving
):
    """One of `Tracks`, on the host: `tracks[3]`.

    It has the batch's fields for itself alone. Those with a row for each point or gate are NumPy
    arrays without the padding. A notebook draws it.
    """

    def __init__(self, batch: Tracks, place: int = 0) -> None:
        self._batch, self._place = batch, place

    @cached_property
    def _alone(self) -> Tracks:
        return self._batch if len(self._batch) == 1 else self._batch[[self._place]]

    @property
    def _native(self) -> _native.Tracks:  # type: ignore[override]
        return self._alone._native

    def _field(self, name: str) -> Any:
        row = self._batch._on_host(name)[self._place]
        if counter := _COUNTED_BY.get(name, "count"):
            return row[: self._batch._on_host(counter)[self._place]]
        return row if row.ndim else row.item()

    @property
    def defects(self) -> Defects:
        """What the judge found."""
        return Defects(self._field("defects"))

    @property
    def generator(self) -> str | None:
        """The generator's name, or `None` for the user's own track."""
        index: int = self._field("generator")
        return GENERATORS[index] if index >= 0 else None

    @property
    def config(self) -> Config:
        """What it was made with, which with its `seed` gives it again."""
        return Config._of(self._native.configs([0])[0])

    def findings(self) -> list[str]:
        """A line for each defect, with the first place that has it, as `hairpin check` prints."""
        return self._native.findings(0)

    def to_road(self) -> Road | HillyRoad:
        """The centerline, the widths and any heights in world coordinates, as `float64`."""
        center, left, right, height, bank = (
            np.frombuffer(it).copy() for it in self._native.road(0)
        )
        road = Road(center.reshape(-1, 2), left, right)
        return HillyRoad(*road, height, bank) if len(height) else road

    def _repr_svg_(self) -> str:
        return self._alone.to_svg()

    def __reduce__(self) -> tuple[Any, ...]:
        return Track, (self._alone,)

    def __repr__(self) -> str:
        return f"Track(seed={self.seed}, count={self.count}, valid={self.valid})"
