"""What to ask about poses, and the answers."""

from __future__ import annotations

import math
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
    """Rays at `angles` counter-clockwise from an agent's heading.

    They stop at borders, `obstacles` and `rivals`. One that meets nothing reports `max_range`.
    """

    angles: ArrayLike
    max_range: float
    offset: tuple[float, float] = (0.0, 0.0)
    """Where it is mounted: so far ahead of the agent's position, and so far to its left."""
    sees_discs: bool = False
    """Whether its rays also stop at `discs`."""

    @classmethod
    def fan(
        cls,
        rays: int,
        field_of_view: float,
        max_range: float,
        offset: tuple[float, float] = (0.0, 0.0),
        sees_discs: bool = False,
    ) -> Lidar:
        """Rays from right to left, in the middles of equal parts of `field_of_view` radians."""
        angles = np.array(_native.fan(whole("rays", rays, 16), field_of_view))
        return cls(angles, max_range, offset, sees_discs)


class Discs(NamedTuple):
    """Round obstacles `[E, ..., 2 or 3]`, whose rows start with x and y.

    Without a `radius` for all, a row's third number is its own. A disc with a negative radius or a
    NaN is left out.
    """

    centers: ArrayIn
    radius: float | None = None


@dataclass(frozen=True)
class Obstacles:
    """Discs that a track's seed scatters evenly round its lap, but for the start."""

    count: int
    """On each track, up to 1,024."""
    radius: tuple[float, float]
    """The least and the greatest. One shrinks where the road has no room for it."""
    gap: float
    """The width of the way past that always remains."""
    seed: int = 0
    """Another seed gives other obstacles."""

    def __post_init__(self) -> None:
        whole("count", self.count), whole("seed", self.seed)
        if np.shape(self.radius) != (2,):
            raise ValueError(f"`radius` must be (least, greatest), not {self.radius!r}")


@dataclass(frozen=True)
class Cones:
    """Cones along both borders, as `border_poses` spaces them, and how many an agent sees."""

    spacing: float
    """The most distance from one to the next."""
    nearest: int = 12
    """How many are given, nearest first."""
    max_range: float = 1e12
    """Those that are further are not seen."""
    field_of_view: float = math.tau
    """The angle round the heading within which they are seen."""

    def __post_init__(self) -> None:
        whole("nearest", self.nearest)


@dataclass(frozen=True)
class Camera:
    """A view from above with the agent's heading upwards, of any size up to 4,096 pixels a side."""

    width: int = 96
    height: int = 96
    view: float | None = None
    """The distance across the picture. By default it is 16 half-widths of each track."""
    ahead: float = 0.0
    """How far ahead of the agent the picture's middle is, as a share of its height."""

    def __post_init__(self) -> None:
        whole("width", self.width), whole("height", self.height)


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
    *,
    localize: bool = True,
    body: tuple[float, float] | None = None,
    discs: Discs | None = None,
    look_ahead: ArrayLike | None = None,
    lidar: Lidar | None = None,
    road_coordinates: bool = False,
    line: RacingLines | None = None,
    ground: bool = False,
    rivals: int | None = None,
    obstacles: Obstacles | None = None,
    cones: Cones | None = None,
    camera: Camera | None = None,
) -> dict[str, Any]:
    """The questions, as the native calls take them."""
    if discs is not None and not isinstance(discs, Discs):
        raise TypeError("`discs` must be `hairpin.Discs(centers, radius)`")
    for given, kind in (obstacles, Obstacles), (cones, Cones), (camera, Camera):
        if given is not None and not isinstance(given, kind):
            name = kind.__name__
            raise TypeError(f"`{name.lower()}` must be `hairpin.{name}`, not {given!r}")
    if body is not None and np.shape(body) != (2,):
        raise ValueError(f"`body` must be (length, width), not {body!r}")
    distances = None if look_ahead is None else flat("look_ahead", look_ahead, np.float32).tobytes()
    lines = getattr(line, "_native", line)
    if lines is not None and not isinstance(lines, _native.RacingLines):
        raise TypeError(f"`line` must be `hairpin.RacingLines`, not {line!r}")
    return {
        "localize": localize,
        "body": body,
        "discs": discs,
        "look_ahead": distances,
        "lidar": None if lidar is None else _rays(Lidar(*lidar)),
        "road_coordinates": road_coordinates,
        "line": lines,
        "ground": ground,
        "rivals": None if rivals is None else whole("rivals", rivals),
        "obstacles": obstacles,
        "cones": cones,
        "camera": camera,
    }


def _rays(lidar: Lidar) -> tuple[Any, ...]:
    reach = numbers("max_range", lidar.max_range, float)
    if reach.ndim:
        raise ValueError("`max_range` must be one number")
    if np.shape(lidar.offset) != (2,):
        raise ValueError(f"`offset` must be (ahead, left), not {lidar.offset!r}")
    angles = flat("angles", lidar.angles, np.float32).tobytes()
    return angles, reach.item(), lidar.offset, lidar.sees_discs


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
    passed = Output[Array]()
    missed = Output[Array]()
    wrong_gate = Output[Array]()
    outside_arena = Output[Array]()
    target = Output[Array]()
    gate_positions = Output[Array]()
    gate_orientations = Output[Array]()
    race_distance = Output[Array]()
    race_position = Output[Array]()
    lap_time = Output[Array]()
    best_lap_time = Output[Array]()
    rival_clearance = Output[Array]()
    rival_index = Output[Array]()
    rival_normal = Output[Array]()
    rival_poses = Output[Array]()
    rival_indices = Output[Array]()
    cone_points = Output[Array]()
    cone_colours = Output[Array]()
    image = Output[Array]()
    observation = Output[Array]()
    reward = Output[Array]()
    terminated = Output[Array]()
    truncated = Output[Array]()
    done = Output[Array]()
    ended = Output[Array]()
    fits = Output[Array]()
    track_seed = Output[Array]()
    final_observation = Output[Array]()
    final_track_seed = Output[Array]()
    length = Output[Array]()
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
