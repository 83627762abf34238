"""Agents on a pipeline's roads, and drones on its gate courses."""

from __future__ import annotations

import copy
from typing import Any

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
    Camera,
    Cones,
    Discs,
    Grid,
    Lidar,
    Obstacles,
    checked_start,
    questions,
)


class Stepping:
    """What both kinds of course do."""

    _native: _native.Course | _native.GateCourse
    _pipeline: Pipeline
    _options: tuple[Any, ...]

    def _start(self, pipeline: Pipeline, options: tuple[Any, ...], state: object = None) -> None:
        if not isinstance(pipeline, Pipeline):
            raise TypeError("a course needs a `Pipeline`: `Pipeline.from_tracks(tracks)` makes one")
        self._pipeline, self._options = pipeline, options

    @property
    def pipeline(self) -> Pipeline:
        """The pipeline that holds the tracks."""
        return self._pipeline

    def reset(self, mask: ArrayIn | None = None, *, new_tracks: bool = False) -> Array:
        """Respawns the agents that `mask` picks, or all, and clears their progress.

        An invalid generated track is drawn again, and your own tracks stay even with `new_tracks`.
        The mask has a flag for each track; without `new_tracks`, it may have one for each agent.
        Returns every agent's pose: a new one if it was picked, and otherwise its last.
        """
        return Array(self._native.reset(mask, new_tracks))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._pipeline, self._options, self._native.save_state()

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        self._start(*saved)

    def __copy__(self) -> Stepping:
        # One that shared the pipeline would change the original's tracks with its resets.
        return copy.deepcopy(self)


class Course(Stepping):
    """Agents on a pipeline's roads: all the questions in one step, with progress and resets.

    The pipeline stays yours to configure and refill. Where a slot's track has changed, progress
    starts again at the next step. A course pickles and copies with its pipeline.

    Args:
        pipeline: The tracks.
        agents: Agents on each track, for poses `[E, agents, 3]`. Otherwise poses are `[E, 3]`.
        checkpoints: Checkpoints in a lap, up to 4,096.
        start: Where a reset puts agents.
        time_step: The time from one step to the next. With it or with `rivals`, steps also give
            `race_distance`, `race_position`, `lap_time` and `best_lap_time`.
        body: As in `Tracks.ask`, like the arguments after it. The course keeps its lines, its
            obstacles and its cones up to date.
        in_place: Every step answers in the same arrays, every reset gives the same array, and the
            pipeline is `live`. A CUDA graph can then record both. Discs in a contiguous `float32`
            array on the device are read where they lie. It needs the cpu or the cuda backend.
    """

    _native: _native.Course

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        agents: int | None = None,
        checkpoints: int = 16,
        start: Grid | Anywhere = ON_THE_GRID,
        time_step: float | None = None,
        body: tuple[float, float] | None = None,
        discs: Discs | None = None,
        look_ahead: ArrayLike | None = None,
        lidar: Lidar | None = None,
        line: RacingLines | None = None,
        ground: bool = False,
        rivals: int | None = None,
        obstacles: Obstacles | None = None,
        cones: Cones | None = None,
        camera: Camera | None = None,
        in_place: bool = False,
    ) -> None:
        count = None if agents is None else whole("agents", agents)
        asked = questions(
            body=body,
            discs=discs,
            look_ahead=look_ahead,
            lidar=lidar,
            line=line,
            ground=ground,
            rivals=rivals,
            obstacles=obstacles,
            cones=cones,
            camera=camera,
        )
        self._line = line
        numbers = count, whole("checkpoints", checkpoints), time_step
        self._start(pipeline, (numbers, checked_start(start), in_place, asked))

    def _start(self, pipeline: Pipeline, options: tuple[Any, ...], state: object = None) -> None:
        super()._start(pipeline, options)
        numbers, start, in_place, asked = options
        self._native = _native.Course(pipeline._native, numbers, start, asked, in_place, state)
        self._remember(asked)

    def _remember(self, asked: dict[str, Any]) -> None:
        discs = asked["discs"] and asked["discs"]._replace(centers=())
        self._options = (*self._options[:3], {**asked, "discs": discs, "line": None})

    def step(self, poses: ArrayIn) -> Answers:
        """Localizes the agents at `poses`, and answers the course's other questions.

        Adds `road_coordinates`; and `gain`, `progress`, `checkpoints`, `laps`, `wrong_way` and
        `off_road`, which count from the first step after an agent's reset.
        """
        return Answers(self._native.step(poses))

    def observe(self, poses: ArrayIn) -> Answers:
        """A step that takes no time, such as to see from the poses that a reset gave."""
        return Answers(self._native.observe(poses))

    @property
    def discs(self) -> Discs | None:
        """Its discs, or its obstacles as rows of x, y and radius, if it has either."""
        rows, given = self._native.discs(), self._options[3]["discs"]
        return None if rows is None else Discs(Array(rows), given and given.radius)

    def set_questions(self, **asked: Any) -> None:
        """Replaces all that later steps answer, such as to move discs. Progress carries on.

        It takes the course's arguments from `body` to `camera`.
        """
        checked = questions(**asked)
        self._native.set_questions(checked)
        self._line = asked.get("line")
        self._remember(checked)

    def __getstate__(self) -> tuple[Any, ...]:
        discs = self._options[3]["discs"] and self.discs
        return *super().__getstate__(), discs, self._line and self._line._remake[1]

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        pipeline, (*others, asked), state, discs, line = saved
        self._line = line and RacingLines(pipeline, **line)
        asked = {**asked, "discs": discs, "line": self._line and self._line._native}
        self._start(pipeline, (*others, asked), state)


class GateCourse(Stepping):
    """Drones on a pipeline's gate courses. It steps, resets and pickles as a `Course` does.

    Args:
        pipeline: The courses, such as `Pipeline(4096, preset="fpv")`.
        drones: Drones on each, for poses `[E, drones, 7]`. Otherwise poses are `[E, 7]`.
        start: Where on the line a reset puts them. A half-width is half of `gate_width`.
        radius: That of a drone's sphere. By default it is each course's `drone_radius`.
        gates_ahead: How many of the next gates a step gives, up to 64.
        in_place: As for `Course`.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        drones: int | None = None,
        start: Grid | Anywhere = ON_THE_GRID,
        radius: float | None = None,
        gates_ahead: int = 2,
        in_place: bool = False,
    ) -> None:
        count = None if drones is None else whole("drones", drones)
        numbers = count, radius, whole("gates_ahead", gates_ahead)
        self._start(pipeline, (numbers, checked_start(start), in_place))

    def _start(self, pipeline: Pipeline, options: tuple[Any, ...], state: object = None) -> None:
        super()._start(pipeline, options)
        numbers, start, in_place = options
        self._native = _native.GateCourse(pipeline._native, numbers, start, in_place, state)

    def step(self, poses: ArrayIn) -> Answers:
        """Answers for each drone's straight way from its last position.

        A pose is a position and a quaternion x, y, z, w. With a position alone, the next gates are
        given along the arena's axes.

        Gives `passed`, `missed`, `wrong_gate`, `wrong_way`, `collided`, `outside_arena`,
        `clearance`, `target`, `checkpoints`, `laps`, `arc_length`, `gain`, `progress`,
        `gate_positions` and `gate_orientations`.
        """
        return Answers(self._native.step(poses))
