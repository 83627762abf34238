"""What a simulator asks of a batch."""

from numpy.typing import ArrayLike

from . import _native
from ._array import Array
from ._checks import whole
from ._inputs import ArrayIn
from ._lines import RacingLines
from ._questions import (
    ON_THE_GRID,
    Answers,
    Anywhere,
    Camera,
    Cones,
    Discs,
    Grid,
    Lidar,
    Obstacles,
    SpeedLimits,
    checked_start,
    questions,
)


class Queries:
    """The questions of `Tracks`. Poses are `[E, ..., 3]`: x, y and a heading in radians."""

    _native: _native.Tracks

    def ask(
        self,
        poses: ArrayIn,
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
        hints: ArrayIn | None = None,
    ) -> Answers:
        """Answers several questions about `poses`, `[E, ..., 3]`, at once.

        Args:
            poses: x, y and heading, of any float type and layout, on the host or this CUDA device.
            localize: Gives what `localize` does.
            body: A length and a width. Gives what `collide` does.
            discs: More for the body to collide with.
            look_ahead: Distances along the lap. Gives what `look_ahead` does.
            lidar: Gives `ranges`.
            road_coordinates: Gives what `to_road_coordinates` does.
            line: These tracks' lines. Gives `line_offset` and `line_speed`, and with `look_ahead`,
                `line_ahead_points` and `line_ahead_speeds`.
            ground: Gives what `ground` does, and with `look_ahead`, `ahead_grade` and `ahead_bank`.
            rivals: With a body, the agents of a track collide and stop each other's rays. Gives
                the `rival_` arrays, with so many of the nearest. A NaN pose is not there.
            obstacles: Discs that are scattered by seed, in place of `discs`.
            cones: Gives `cone_points` and `cone_colours`. A `Course` does that much faster, since
                it keeps its cones.
            camera: Gives `image`, as `images` does.
            hints: An arc length for each pose, such as the last step's. Wrong ones only cost time.
        """
        asked = questions(
            localize=localize,
            body=body,
            discs=discs,
            look_ahead=look_ahead,
            lidar=lidar,
            road_coordinates=road_coordinates,
            line=line,
            ground=ground,
            rivals=rivals,
            obstacles=obstacles,
            cones=cones,
            camera=camera,
        )
        return Answers(_native.ask(self._native, poses, asked, hints))

    def localize(self, points: ArrayIn, *, hints: ArrayIn | None = None) -> Answers:
        """Where points `[E, ..., 2]` or poses are on their tracks.

        Gives `arc_length`, `offset`, `left_distance`, `right_distance` and, for poses,
        `heading_error`.
        """
        return self.ask(points, hints=hints)

    def to_road_coordinates(self, points: ArrayIn, *, hints: ArrayIn | None = None) -> Array:
        """The distance along the lap and the offset to the left of points or poses: `[E, ..., 2]`.

        Unlike those of `localize`, they vary continuously on the road.
        """
        return self.ask(points, localize=False, road_coordinates=True, hints=hints).road_coordinates

    def from_road_coordinates(self, coordinates: ArrayIn) -> Array:
        """The poses at road coordinates `[E, ..., 2]`, facing along the road."""
        return Array(_native.from_road_coordinates(self._native, coordinates))

    def ground(self, points: ArrayIn, *, hints: ArrayIn | None = None) -> Answers:
        """The ground under points `[E, ..., 2]` or poses, on the road or off it.

        Gives `ground_height`, `ground_normal`, `position` and, for poses, `orientation`.
        """
        return self.ask(points, localize=False, ground=True, hints=hints)

    def collide(
        self, poses: ArrayIn, body: tuple[float, float], *, discs: Discs | None = None
    ) -> Answers:
        """How near a box of this length and width, at each pose, is to the borders.

        Gives `clearance`, `nearest`, `normal` and `collided`, and with `discs` the `disc_` arrays.
        """
        return self.ask(poses, localize=False, body=body, discs=discs)

    def look_ahead(self, poses: ArrayIn, distances: ArrayLike) -> Answers:
        """The road at `distances` along the lap from each pose, in the agent's frame.

        Gives `ahead_points`, `ahead_widths` and `ahead_curvature`.
        """
        return self.ask(poses, localize=False, look_ahead=distances)

    def raycast(self, poses: ArrayIn, angles: ArrayLike, max_range: float) -> Array:
        """The distance to the first border at each angle from the heading: `[E, ..., angles]`."""
        return self.ask(poses, localize=False, lidar=Lidar(angles, max_range)).ranges

    def images(
        self,
        poses: ArrayIn,
        camera: Camera,
        *,
        body: tuple[float, float] | None = None,
        discs: Discs | None = None,
    ) -> Array:
        """The view from above each pose: u8 `[E, ..., height, width, 4]`, in RGBA.

        It shows the road, its start line and any `discs`, and with a `body` the track's agents.
        """
        return self.ask(poses, localize=False, camera=camera, body=body, discs=discs).image

    def obstacles(self, obstacles: Obstacles) -> Array:
        """Each track's obstacles as x, y and radius, which `Discs` takes: `[E, count, 3]`."""
        return Array(_native.obstacles(self._native, questions(obstacles=obstacles)["obstacles"]))

    def spawn(self, agents: int | None = None, start: Grid | Anywhere = ON_THE_GRID) -> Array:
        """Poses on the road: `[E, 3]`, or `[E, agents, 3]` if `agents` is given."""
        count = None if agents is None else whole("agents", agents)
        return Array(_native.spawn(self._native, count, checked_start(start)))

    def border_poses(self, rows: int, spacing: float | None = None) -> Answers:
        """Poses at equal steps along the left and the right border, for cones and walls.

        Gives `poses`, `[E, 2, rows, 3]`, and their `count` and each border's `length`, `[E, 2]`.
        With a `spacing`, a border
        has the fewest that are no further apart, up to `rows`. Later rows repeat the first.
        Hilly tracks also give each one's `position` and `orientation`.
        """
        return Answers(_native.border_poses(self._native, whole("rows", rows), spacing))

    def speed_profile(
        self, *, top_speed: float, grip: float, acceleration: float, braking: float
    ) -> Array:
        """The greatest speed at each point of a flying lap: `[E, capacity]`."""
        limits = SpeedLimits(top_speed, grip, acceleration, braking)
        return Array(_native.speed_profile(self._native, limits))
