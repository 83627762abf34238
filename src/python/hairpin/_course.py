"""Agents on a pipeline's tracks, and cars to drive them."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _native
from ._array import Array
from ._checks import whole
from ._inputs import ArrayIn
from ._lines import RacingLines
from ._pipeline import Pipeline
from ._questions import (
    ON_THE_GRID,
    Answers,
    Anywhere,
    Body,
    Discs,
    Grid,
    Lidar,
    SpeedLimits,
    checked_start,
    questions,
)
from ._tracks import Tracks


class Course:
    """Agents on a pipeline's tracks: all the questions in one launch, with progress and resets.

    The pipeline stays yours to configure and refill. Where a slot's track has changed, progress
    starts again at the next step.

    Args:
        pipeline: The tracks.
        agents: Agents on each track, for poses `[E, agents, 3]`. Otherwise poses are `[E, 3]`.
        checkpoints: Checkpoints in a lap, up to 4,096.
        start: Where a reset puts agents.
        body: As in `Tracks.ask`, like `discs`, `look_ahead`, `lidar`, `line` and `ground`. The
            course keeps its lines up to date.
        in_place: Every step answers in the same arrays, every reset gives the same array, and the
            pipeline is `live`. A CUDA graph can then record both. Discs in a contiguous `float32`
            array on the device are read where they lie. It needs the cpu or the cuda backend.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        agents: int | None = None,
        checkpoints: int = 16,
        start: Grid | Anywhere = ON_THE_GRID,
        body: tuple[float, float] | None = None,
        discs: Discs | None = None,
        look_ahead: ArrayLike | None = None,
        lidar: Lidar | None = None,
        line: RacingLines | None = None,
        ground: bool = False,
        in_place: bool = False,
    ) -> None:
        if not isinstance(pipeline, Pipeline):
            raise TypeError("a course needs a `Pipeline`: `Pipeline.from_roads(tracks)` makes one")
        self._pipeline = pipeline
        self._native = _native.Course(
            pipeline._native,
            None if agents is None else whole("agents", agents),
            whole("checkpoints", checkpoints),
            checked_start(start),
            questions(True, body, discs, look_ahead, lidar, True, line, ground),
            in_place,
        )

    @property
    def pipeline(self) -> Pipeline:
        """The pipeline that holds the tracks."""
        return self._pipeline

    def step(self, poses: ArrayIn) -> Answers:
        """Localizes the agents at `poses`, and answers the course's other questions.

        Adds `road_coordinates`; and `gain`, `progress`, `checkpoints`, `laps`, `wrong_way` and `off_road`, which count from
        the first step after an agent's reset.
        """
        return Answers(self._native.step(poses))

    def reset(self, mask: ArrayIn | None = None, *, new_tracks: bool = False) -> Array:
        """Respawns the agents that `mask` picks, or all, and clears their progress.

        An invalid generated track is drawn again, and your own tracks stay even with `new_tracks`.
        The mask has a flag for each track; without `new_tracks`, it may have one for each agent.
        Returns every agent's pose: a new one if it was picked, and otherwise its last.
        """
        return Array(self._native.reset(mask, new_tracks))

    def set_questions(
        self,
        *,
        body: tuple[float, float] | None = None,
        discs: Discs | None = None,
        look_ahead: ArrayLike | None = None,
        lidar: Lidar | None = None,
        line: RacingLines | None = None,
        ground: bool = False,
    ) -> None:
        """Replaces all that later steps answer, such as to move discs. Progress carries on."""
        self._native.set_questions(questions(True, body, discs, look_ahead, lidar, True, line, ground))


@dataclass(frozen=True)
class Bicycle:
    """A car whose wheels do not slip. Its position is midway between its axles."""

    body: Body
    """Its outline."""
    wheelbase: float
    """The distance between its axles."""
    max_steering: float
    """The front wheel's angle at full lock, up to 1.5 radians."""
    limits: SpeedLimits
    """A turn that needs more than the grip comes out wider."""
    time_step: float
    """The seconds in one step."""

    @classmethod
    def for_half_width(cls, half_width: float) -> Bicycle:
        """A car that fits such a road, and has to brake for its tightest corners."""
        body, wheelbase, max_steering, limits, time_step = _native.bicycle_for(half_width)
        return cls(Body(*body), wheelbase, max_steering, SpeedLimits(*limits), time_step)


class Cars:
    """Cars on the device of `tracks`, at rest at `poses`. They pass through borders and each other.

    With `in_place`, each call overwrites the same `poses` and `speed`, so that a CUDA graph can
    record `drive` and `place`. It needs the cpu or the cuda backend.
    """

    def __init__(
        self, tracks: Tracks, bicycle: Bicycle, poses: ArrayIn, *, in_place: bool = False
    ) -> None:
        self._native = _native.Cars(tracks._native, bicycle, poses, in_place)

    @property
    def poses(self) -> Array:
        """Where they are now."""
        return Answers(self._native.state()).poses

    @property
    def speed(self) -> Array:
        """How fast they are now."""
        return Answers(self._native.state()).speed

    def drive(self, actions: ArrayIn) -> None:
        """Moves them on by one time step. Cars do not reverse.

        `actions` is `[E, ..., 2]`: steering, positive to the left, and throttle, negative to brake.
        Both are clamped to ±1, and count as 0 if they are not finite.
        """
        self._native.drive(actions)

    def place(self, poses: ArrayIn, mask: ArrayIn) -> None:
        """Puts the cars that `mask` picks at rest at their `poses`, as after `Course.reset`."""
        self._native.place(poses, mask)
