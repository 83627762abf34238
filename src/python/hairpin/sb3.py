"""A `VecEnv` for stable-baselines3."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from .gym import Floats, Info, OverARace, RaceVectorEnv

__all__ = ["RaceVecEnv"]


class RaceVecEnv(OverARace, VecEnv):  # type: ignore[misc]
    """`hairpin.gym.RaceVectorEnv`, with its arguments, as stable-baselines3 wants it.

    Only the `info` of an episode's last step has anything in it: `terminal_observation`,
    `TimeLimit.truncated`, `laps`, `progress`, `lap_time` and `track_seed`.
    """

    def __init__(
        self, num_envs: int, config: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        self._envs = envs = RaceVectorEnv(num_envs, config, autoreset_mode="SameStep", **options)
        self.race, self._actions = envs.race, np.zeros((num_envs, 2), np.float32)
        VecEnv.__init__(self, num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Floats:
        """Starts every car on a new track, by any `seed` and `set_options` since the last."""
        keys = {key for options in self._options for key in options}
        options = {key: [each[key] for each in self._options] for key in keys}
        observations, _ = self._envs.reset(seed=list(self._seeds), options=options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Floats) -> None:
        """Notes the actions."""
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, NDArray[np.bool_], list[Info]]:
        """Drives every car for one time step."""
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        ended, infos = terminated | truncated, list[Info]({} for _ in range(self.num_envs))
        for slot in np.flatnonzero(ended):
            last = {key: each[slot].item() for key, each in info["final_info"].items()}
            infos[slot] = {key: value for key, value in last.items() if key[0] != "_"}
            infos[slot]["terminal_observation"] = info["final_obs"][slot]
            infos[slot]["TimeLimit.truncated"] = bool(truncated[slot])
        return observations, rewards, ended, infos

    def get_images(self) -> Sequence[Any]:
        """A frame for each of the first `max_frames` environments."""
        return self._envs.render() or []

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """An attribute of the vector environment, which all of `indices` share."""
        return [getattr(self._envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Sets one for them all."""
        setattr(self._envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **keys: Any) -> Any:
        """Calls one of its methods once, and gives the result for each of `indices`."""
        result = getattr(self._envs, method_name)(*args, **keys)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """They never are."""
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to close."""
