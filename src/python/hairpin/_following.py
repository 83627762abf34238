"""Arrays for each track that follow a pipeline's resets."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._array import Array
from ._checks import whole
from ._fields import Output

if TYPE_CHECKING:
    from ._pipeline import Pipeline
    from ._tracks import Tracks


def followed(source: Tracks | Pipeline) -> _native.Tracks:
    native = getattr(source, "_native", None)
    if isinstance(native, _native.Pipeline):
        return native.current()
    if not isinstance(native, _native.Tracks):
        raise TypeError(f"`tracks` must be `Tracks` or a `Pipeline`, not {source!r}")
    return native


class Following:
    _native: _native.RacingLines | _native.BorderPoses | _native.Walls | _native.Grids

    _remake: tuple[Tracks | Pipeline, dict[str, Any]]
    """The tracks and the other arguments that it was made with."""

    def __reduce__(self) -> tuple[Any, ...]:
        tracks, options = self._remake
        return partial(type(self), **options), (tracks,)

    def update(self) -> None:
        """Works out the arrays of the tracks that have changed. Taking an array does so too.

        Call it, or record it in a graph, to bring tensors that are in place up to date.
        """
        self._native.update()

    def _field(self, name: str) -> Array:
        return Array(self._native.update().array(name))


class BorderPoses(Following):
    """What `Tracks.border_poses` gives, worked out again only for the tracks that have changed.

    `tracks` and `in_place` are as in `RacingLines`.
    """

    poses = Output[Array]()
    count = Output[Array]()
    length = Output[Array]()
    position = Output[Array]()
    orientation = Output[Array]()

    def __init__(
        self,
        tracks: Tracks | Pipeline,
        rows: int,
        spacing: float | None = None,
        *,
        in_place: bool = False,
    ) -> None:
        self._native = _native.BorderPoses(followed(tracks), whole("rows", rows), spacing, in_place)
        self._remake = tracks, {"rows": rows, "spacing": spacing, "in_place": in_place}


class Walls(Following):
    """A fixed number of boxes along each border, for a physics engine whose model is compiled once.

    The arrays are `[E, 2, boxes, ...]`, with the left wall first. `tracks` and `in_place` are as in
    `RacingLines`.

    Args:
        boxes: How many each border has. Their inner faces join evenly spaced points of it.
        height: Above the border, and as far below. By default a tenth of the road's width.
        thickness: By default 3% of the road's width.
    """

    position = Output[Array]()
    orientation = Output[Array]()
    half_size = Output[Array]()

    def __init__(
        self,
        tracks: Tracks | Pipeline,
        boxes: int,
        *,
        height: float | None = None,
        thickness: float | None = None,
        in_place: bool = False,
    ) -> None:
        self._native = _native.Walls(
            followed(tracks), whole("boxes", boxes), height, thickness, in_place
        )
        sizes = {"boxes": boxes, "height": height, "thickness": thickness}
        self._remake = tracks, {**sizes, "in_place": in_place}


class Grids(Following):
    """The ground's height and the signed distance to the borders, on a grid over each track.

    Both are `[E, rows, columns]`. Node `[row, column]` is at `corner + cell_size * (column, row)`.
    `tracks` and `in_place` are as in `RacingLines`.

    Args:
        shape: The rows and the columns, or one number for both.
        cell_size: The distance between nodes. By default each grid just covers its track.
    """

    heightfield = Output[Array]()
    signed_distance = Output[Array]()
    corner = Output[Array]()
    cell_size = Output[Array]()

    def __init__(
        self,
        tracks: Tracks | Pipeline,
        shape: int | tuple[int, int] = 128,
        *,
        cell_size: float | None = None,
        in_place: bool = False,
    ) -> None:
        if np.shape(shape) not in ((), (2,)):
            raise ValueError(f"`shape` must be (rows, columns) or one number, not {shape!r}")
        rows, columns = (whole("shape", side) for side in np.broadcast_to(shape, 2).tolist())
        self._native = _native.Grids(followed(tracks), rows, columns, cell_size, in_place)
        self._remake = tracks, {"shape": shape, "cell_size": cell_size, "in_place": in_place}
