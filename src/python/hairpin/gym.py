"""Gymnasium environments, in which a car laps a fresh track in every episode.

Importing this module registers `hairpin/Race-v0`, for `gymnasium.make_vec` and `gymnasium.make`.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._array import Array
from ._cars import Bicycle, Cars
from ._checks import whole
from ._course import Course
from ._pipeline import Pipeline
from ._questions import Answers
from ._race import EPISODE_STEPS, Race

__all__ = ["RaceEnv", "RaceVectorEnv"]

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]

_INFO = "laps", "progress", "lap_time", "track_seed"


class OverARace:
    """What every environment shows of its `race`, for curricula and for rewards of your own."""

    race: Race

    def _take(self, race: Race, render_mode: str | None) -> tuple[Box, Box]:
        """Returns the spaces of one car's observations and actions."""
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"`render_mode` must be 'rgb_array' or None, not {render_mode!r}")
        self.race, size = race, race.answers.observation.shape[-1]
        return Box(-np.inf, np.inf, (size,), np.float32), Box(-1, 1, (2,), np.float32)

    @property
    def pipeline(self) -> Pipeline:
        """The tracks. `configure`, `set_per_track` and `set_weights` change later episodes'."""
        return self.race.pipeline

    @property
    def course(self) -> Course:
        """The course that the cars are on."""
        return self.race.course

    @property
    def cars(self) -> Cars:
        """The cars. `set_per_car` gives each its own numbers."""
        return self.race.cars

    @property
    def bicycle(self) -> Bicycle:
        """Their model."""
        return self.race.cars.bicycle

    @property
    def poses(self) -> Array:
        """Where they are now."""
        return self.race.poses

    @property
    def seen(self) -> Answers:
        """The course's last answers."""
        return self.race.seen

    def __copy__(self) -> OverARace:
        return copy.deepcopy(self)


def checked_options(options: Mapping[str, Any] | None, *known: str) -> list[Any]:
    """The value of each of the `known` options."""
    for key in (options or {}).keys() - set(known):
        raise ValueError(f"`{key}` is not an option: there are {', '.join(known)}")
    return [(options or {}).get(key) for key in known]


class RaceVectorEnv(OverARace, VectorEnv[Floats, Floats, NDArray[Any]]):
    """A car on each of `num_envs` tracks. An episode that ends is followed by one on a new track.

    `hairpin.Race` describes its actions, observations and rewards. `info` has `laps`, `progress`,
    `lap_time` and `track_seed`.

    Args:
        num_envs: How many tracks.
        config: A dict or a `Config`.
        autoreset_mode: As Gymnasium defines them.
        render_mode: With `"rgb_array"`, `render` follows cars from above.
        max_frames: How many of the environments `render` shows.
        **options: The arguments of `hairpin.Race`, and the config's keys.
    """

    # Gymnasium reads the render modes from the class.
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        config: Mapping[str, Any] | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_frames: int = 16,
        **options: Any,
    ) -> None:
        if whole("num_envs", num_envs) == 0:
            raise ValueError("`num_envs` must be at least 1")
        if "cars" in options:
            raise ValueError("`cars` is for `hairpin.Race` and `hairpin.pettingzoo`")
        mode, self._max_frames = AutoresetMode(autoreset_mode), whole("max_frames", max_frames)
        race = Race(num_envs, config, autoreset=mode.value, **options)
        self.single_observation_space, self.single_action_space = self._take(race, render_mode)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = {
            "autoreset_mode": mode,
            "render_modes": ["rgb_array"],
            "render_fps": round(1 / self.bicycle.time_step),
        }
        self._all = np.ones(num_envs, bool)
        self._resets_at_once = mode == AutoresetMode.SAME_STEP
        self._waits = mode == AutoresetMode.DISABLED
        self._needs: str | None = "call `reset` before `step`"

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> tuple[Floats, Info]:
        """Starts every car on a new track. Your own roads stay.

        Args:
            seed: One for all, which gives the tracks of `hairpin.generate`, or a list with one or
                `None` for each environment.
            options: `reset_mask` has a flag for each environment to reset, and `track_seeds` the
                seed of each one's next track.
        """
        mask, chosen = checked_options(options, "reset_mask", "track_seeds")
        if mask is not None and (np.asarray(mask).dtype != bool or not np.any(mask)):
            raise ValueError("`reset_mask` must be booleans, of which at least one is true")
        if seed is None and mask is None:
            seed = int(self.np_random.integers(2**63))
        elif isinstance(seed, int):
            super().reset(seed=whole("seed", seed, 64))
        answers = self.race.reset(seed, mask=mask, track_seeds=chosen)
        if not (self._waits and answers.done.any()):
            self._needs = None
        info = {key: np.array(answers[key]) for key in _INFO}
        info.update({f"_{key}": np.array(self._all if mask is None else mask) for key in _INFO})
        return np.array(answers.observation), info

    def _advance(self, actions: ArrayLike) -> tuple[tuple[Any, ...], bool]:
        """The step's arrays, with `info`'s last, and whether any episode has ended."""
        if self._needs:
            raise gymnasium.error.ResetNeeded(self._needs)
        arrays, has_ended, all_fit = self.race._native.step_to_numpy(actions)
        if not all_fit:
            self.race._mend(self._all)
            answers = self.race.answers
            arrays = np.array(answers.observation), *arrays[1:-1], np.array(answers.track_seed)
        if has_ended and self._waits:
            self._needs = "reset ended episodes with a `reset_mask`"
        return arrays, has_ended

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """Drives every car for one time step."""
        arrays, has_ended = self._advance(actions)
        observation, reward, terminated, truncated, laps, progress, lap_time, seeds = arrays
        everyone = self._all.copy
        info = {
            "laps": laps,
            "progress": progress,
            "lap_time": lap_time,
            "track_seed": seeds,
            "_laps": everyone(),
            "_progress": everyone(),
            "_lap_time": everyone(),
            "_track_seed": everyone(),
        }
        if has_ended and self._resets_at_once:
            info = self._with_finals(info, terminated | truncated)
        return observation, reward, terminated, truncated, info

    def _with_finals(self, last: Info, ended: Flags) -> Info:
        answers, final = self.race.answers, np.full(self.num_envs, None)
        for slot, row in zip(np.flatnonzero(ended), answers.final_observation[ended], strict=True):
            final[slot] = row
        info = {**last, **{key: np.where(ended, 0, last[key]) for key in _INFO[:-1]}}
        last["track_seed"] = np.where(ended, answers.final_track_seed, last["track_seed"])
        last.update({f"_{key}": ended.copy() for key in _INFO})
        info.update(final_obs=final, _final_obs=ended, final_info=last, _final_info=ended.copy())
        return info

    def render(self) -> tuple[Any, ...] | None:
        """An RGB frame for each of the first `max_frames` environments, which turns with its car."""
        return None if self.render_mode is None else tuple(self.race.frames(self._max_frames))


class RaceEnv(OverARace, gymnasium.Env[Floats, Floats]):
    """One of `RaceVectorEnv`'s environments, with its keywords, for tools that want just one."""

    metadata = RaceVectorEnv.metadata

    def __init__(self, **options: Any) -> None:
        self._one = one = RaceVectorEnv(1, autoreset_mode=AutoresetMode.DISABLED, **options)
        self.race, self.metadata, self.render_mode = one.race, one.metadata, one.render_mode
        self.observation_space = one.single_observation_space
        self.action_space = one.single_action_space

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Floats, Info]:
        """Starts the car on a new track, which the option `track_seeds` can choose."""
        super().reset(seed=seed)
        (chosen,) = checked_options(options, "track_seeds")
        options = None if chosen is None else {"track_seeds": np.ravel(chosen)}
        observation, info = self._one.reset(seed=seed, options=options)
        return observation[0], {key: info[key].item() for key in _INFO}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        """Drives the car for one time step."""
        arrays, _ = self._one._advance(np.asarray(action)[None])
        observation, reward, terminated, truncated, laps, progress, lap_time, seed = arrays
        info = {
            "laps": laps.item(),
            "progress": progress.item(),
            "lap_time": lap_time.item(),
            "track_seed": seed.item(),
        }
        return observation[0], reward.item(), terminated.item(), truncated.item(), info

    def render(self) -> Any:
        """An RGB frame that turns with the car."""
        frames = self._one.render()
        return frames[0] if frames else None


def _without_time_limit(**options: Any) -> RaceEnv:
    """`gymnasium.make` keeps `max_episode_steps` for a wrapper of its own."""
    return RaceEnv(**{"max_episode_steps": 2**32 - 1, **options})


_without_time_limit.metadata = RaceEnv.metadata  # type: ignore[attr-defined]

gymnasium.register(
    "hairpin/Race-v0",
    entry_point=f"{__name__}:_without_time_limit",
    max_episode_steps=EPISODE_STEPS,
    vector_entry_point=f"{__name__}:RaceVectorEnv",
)
