"""Cars that race each other, with PettingZoo's parallel interface."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from ._checks import warn
from ._questions import Answers
from ._race import Race
from .gym import OverARace

__all__ = ["RaceParallelEnv"]

_INFO = "laps", "progress", "lap_time", "race_position", "track_seed"
ByCar = dict[str, Any]


class RaceParallelEnv(OverARace, ParallelEnv):  # type: ignore[misc]
    """`cars` cars on one track, called `car_0` and so on from the front of the grid.

    A car that crashes or finishes leaves the track. For many tracks at once, use `hairpin.Race`,
    which describes the actions, observations and rewards, and the other arguments.
    """

    metadata = {"name": "hairpin_race_v0", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        cars: int = 2,
        config: Mapping[str, Any] | None = None,
        *,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        spaces = self._take(
            Race(1, config, cars=cars, autoreset="Disabled", **options), render_mode
        )
        self.render_mode = render_mode
        self.possible_agents = [f"car_{number}" for number in range(cars)]
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = (
            {name: copy.deepcopy(space) for name in self.possible_agents} for space in spaces
        )

    def observation_space(self, agent: str) -> Box:
        """The space of a car's observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        """The space of its actions."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByCar, ByCar]:
        """Starts the cars on a new track, which the option `track_seeds` can choose."""
        # PettingZoo's own checker passes an option of its own making, so this cannot be an error.
        for key in (options or {}).keys() - {"track_seeds"}:
            warn(f"`{key}` is not an option: there is only track_seeds")
        chosen = (options or {}).get("track_seeds")
        answers = self.race.reset(seed, track_seeds=None if chosen is None else np.ravel(chosen))
        self.agents = list(self.possible_agents)
        return self._by_car(answers, "observation"), self._infos(answers)

    def step(self, actions: Mapping[str, ArrayLike]) -> tuple[ByCar, ByCar, ByCar, ByCar, ByCar]:
        """Drives each of `agents` by its action for one time step."""
        if missing := [name for name in self.agents if name not in actions]:
            raise ValueError(f"`actions` has none for {', '.join(missing)}")
        rows = [actions.get(name, (0, 0)) for name in self.possible_agents]
        answers = self.race.step(np.array([rows], np.float32))
        observations, rewards, terminated, truncated = (
            self._by_car(answers, key)
            for key in ("observation", "reward", "terminated", "truncated")
        )
        infos = self._infos(answers)
        self.agents = [name for name in self.agents if not (terminated[name] or truncated[name])]
        return observations, rewards, terminated, truncated, infos

    def _by_car(self, answers: Answers, key: str) -> ByCar:
        rows = np.array(answers[key][0])
        values = zip(self.possible_agents, rows if rows.ndim > 1 else rows.tolist(), strict=True)
        return {name: value for name, value in values if name in self.agents}

    def _infos(self, answers: Answers) -> ByCar:
        columns = {key: self._by_car(answers, key) for key in _INFO}
        return {name: {key: columns[key][name] for key in _INFO} for name in self.agents}

    def render(self) -> Any:
        """An RGB frame that turns with the first car that is still racing."""
        if self.render_mode is None:
            return None
        racing = np.isfinite(self.poses[0, :, 0])
        return self.race.frames(1)[0, racing.argmax()]
