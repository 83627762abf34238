"""What to ask about poses, and the answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._array import Array
from ._checks import flat, numbers, whole
from ._fields import Output
from ._inputs import ArrayIn

if TYPE_CHECKING:
    from ._lines import RacingLines


class Body(NamedTuple):
    """A rectangle centred on an agent's position. A plain pair will do."""

    length: float
    width: float


class Lidar(NamedTuple):
    """Rays from an agent's position, at `angles` counter-clockwise from its heading.

    A ray that meets no border reports `max_range`.
    """

    angles: ArrayLike
    max_range: float

    @classmethod
    def fan(cls, rays: int, field_of_view: float, max_range: float) -> Lidar:
        """Rays from right to left, in the middles of equal parts of `field_of_view` radians."""
        return cls(np.array(_native.fan(whole("rays", rays, 16), field_of_view)), max_range)


class Discs(NamedTuple):
    """Round obstacles `[E, ..., 2 or 3]`, whose rows start with x and y.

    Without a `radius` for all, a row's third number is its own. A disc with a negative radius or a
    NaN is left out.
    """

    centers: ArrayIn
    radius: float | None = None


@dataclass(frozen=True)
class Grid:
    """A start with the first agent on the line, and the others `gap` half-widths apart behind it."""

    gap: float = 1.0


@dataclass(frozen=True)
class Anywhere:
    """A start with the agents spread round the lap from a random place."""

    seed: int = 0
    """With the track's seed, it fixes the poses."""
    aside: float = 0.0
    """The furthest towards a border, from 0 to 1."""
    turned: float = 0.0
    """The most by which the heading differs from the road's, in radians."""

    def __post_init__(self) -> None:
        whole("seed", self.seed)


ON_THE_GRID = Grid()


def checked_start(start: Grid | Anywhere) -> Grid | Anywhere:
    if not isinstance(start, Grid | Anywhere):
        raise TypeError(f"`start` must be a `Grid` or an `Anywhere`, not {start!r}")
    return start


class SpeedLimits(NamedTuple):
    """What a vehicle can do, in the track's unit and in seconds. `grip` is sideways."""

    top_speed: float
    grip: float
    acceleration: float
    braking: float


def questions(
    localize: bool,
    body: tuple[float, float] | None,
    discs: Discs | None,
    look_ahead: ArrayLike | None,
    lidar: Lidar | None,
    road_coordinates: bool,
    line: RacingLines | None,
    ground: bool,
) -> tuple[Any, ...]:
    """The questions, as the native calls take them."""
    if discs is not None and not isinstance(discs, Discs):
        raise TypeError("`discs` must be `hairpin.Discs(centers, radius)`")
    if body is not None and np.shape(body) != (2,):
        raise ValueError(f"`body` must be (length, width), not {body!r}")
    distances = None if look_ahead is None else flat("look_ahead", look_ahead, np.float32).tobytes()
    rays = None
    if lidar is not None:
        angles, reach = flat("angles", lidar[0], np.float32), numbers("max_range", lidar[1], float)
        if reach.ndim:
            raise ValueError("`max_range` must be one number")
        rays = angles.tobytes(), reach.item()
    lines = getattr(line, "_native", line)
    if lines is not None and not isinstance(lines, _native.RacingLines):
        raise TypeError(f"`line` must be `hairpin.RacingLines`, not {line!r}")
    return localize, body, distances, rays, discs, road_coordinates, lines, ground


class Answers:
    """The arrays that a query gave. `dict(answers)` has them all.

    Each has the poses' axes but the last, then any axis for distances or rays, then any for x and y.
    One that was not asked for raises `AttributeError`. They never change, unless they come from
    something that is in place.
    """

    answered = Output[Array]()
    arc_length = Output[Array]()
    offset = Output[Array]()
    heading_error = Output[Array]()
    left_distance = Output[Array]()
    right_distance = Output[Array]()
    clearance = Output[Array]()
    nearest = Output[Array]()
    normal = Output[Array]()
    collided = Output[Array]()
    disc_clearance = Output[Array]()
    disc_index = Output[Array]()
    disc_nearest = Output[Array]()
    disc_normal = Output[Array]()
    ahead_points = Output[Array]()
    ahead_widths = Output[Array]()
    ahead_curvature = Output[Array]()
    ranges = Output[Array]()
    gain = Output[Array]()
    progress = Output[Array]()
    checkpoints = Output[Array]()
    laps = Output[Array]()
    wrong_way = Output[Array]()
    off_road = Output[Array]()
    road_coordinates = Output[Array]()
    line_offset = Output[Array]()
    line_speed = Output[Array]()
    line_ahead_points = Output[Array]()
    line_ahead_speeds = Output[Array]()
    ground_height = Output[Array]()
    ground_normal = Output[Array]()
    position = Output[Array]()
    orientation = Output[Array]()
    ahead_grade = Output[Array]()
    ahead_bank = Output[Array]()
    poses = Output[Array]()
    count = Output[Array]()
    speed = Output[Array]()
    revision = Output[Array]()

    def __init__(self, native: _native.Answers) -> None:
        self._native = native
        self._arrays: dict[str, Array] = {}

    def keys(self) -> list[str]:
        """The names of the arrays that were asked for."""
        return self._native.names()

    def _field(self, name: str) -> Array:
        if name not in self._arrays:
            self._arrays[name] = Array(self._native.array(name))
        return self._arrays[name]

    def __getitem__(self, name: str) -> Array:
        if name not in self._native.names():
            raise KeyError(name)
        return self._field(name)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("answers stay with their device: pickle `dict(answers)`")

    def __repr__(self) -> str:
        return f"<hairpin.Answers: {', '.join(self.keys())}>"
