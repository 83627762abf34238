"""Cars that follow the kinematic bicycle model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._array import Array
from ._checks import numbers
from ._config import Config
from ._device import open_device
from ._following import followed
from ._inputs import ArrayIn
from ._pipeline import Pipeline
from ._questions import Answers, Body, SpeedLimits
from ._tracks import Tracks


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
        return cls._of(float(half_width))

    @classmethod
    def of_preset(cls, name: str) -> Bicycle:
        """A car like the real ones of one of `PRESETS`, with the limits of its racing line."""
        return cls._of(str(name))

    @classmethod
    def for_config(cls, config: Mapping[str, Any]) -> Bicycle:
        """In metres, the car of a preset with roads about as wide. Otherwise one that fits them."""
        return cls._of(Config(config)._native)

    @classmethod
    def _of(cls, roads: _native.Config | str | float) -> Bicycle:
        body, wheelbase, max_steering, limits, time_step = _native.bicycle_for(roads)
        return cls(Body(*body), wheelbase, max_steering, SpeedLimits(*limits), time_step)


class Cars:
    """Cars on the device of `tracks`, at `poses`. They pass through borders and each other.

    Args:
        tracks: The tracks, or their pipeline.
        bicycle: Their model. `set_per_car` gives each its own numbers.
        poses: `[E, ..., 3]`.
        start_speed: The speed at which they start, now and after `place`: one for all or for each.
        in_place: Each call overwrites the same `poses` and `speed`, so that a CUDA graph can record
            `drive` and `place`. It needs the cpu or the cuda backend.
    """

    def __init__(
        self,
        tracks: Tracks | Pipeline,
        bicycle: Bicycle,
        poses: ArrayIn,
        *,
        start_speed: ArrayLike = 0.0,
        in_place: bool = False,
    ) -> None:
        self._native = _native.Cars(followed(tracks), bicycle, poses, in_place)
        self._bicycle, self._in_place = bicycle, in_place
        if np.any(start_speed):
            self.set_per_car(start_speed=start_speed)
            self.place(self.poses, np.ones(len(tracks), bool))

    @property
    def bicycle(self) -> Bicycle:
        """Their model, but for their own numbers."""
        return self._bicycle

    def set_per_car(self, **values: ArrayLike) -> None:
        """Gives each car its own numbers, in arrays that broadcast to the shape of `speed`.

        The keys are `wheelbase`, `max_steering`, `top_speed`, `grip`, `acceleration`, `braking` and
        `start_speed`. A CUDA graph follows this.
        """
        shape = self.speed.shape
        for key, given in values.items():
            column = numbers(key, given, np.float32)
            try:
                column = np.broadcast_to(column, shape)
            except ValueError:
                raise ValueError(f"`{key}` needs the shape {shape}, not {column.shape}") from None
            self._native.set_per_car(key, column.tobytes())

    def __getstate__(self) -> tuple[Any, ...]:
        on = self._native.device
        return self._native.save_state(), self._bicycle, (on.backend, on.ordinal), self._in_place

    def __setstate__(self, saved: tuple[Any, ...], tracks: _native.Tracks | None = None) -> None:
        state, self._bicycle, device, self._in_place = saved
        on = open_device(*device)
        self._native = _native.Cars.restore(state, self._bicycle, on, tracks, self._in_place)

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
        """Puts the cars that `mask` picks at their `poses` and start speeds, as after a reset."""
        self._native.place(poses, mask)
