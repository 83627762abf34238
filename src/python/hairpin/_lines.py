"""Racing lines that follow a pipeline's resets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from . import _native
from ._array import Array
from ._fields import Output
from ._following import Following, followed
from ._questions import SpeedLimits

if TYPE_CHECKING:
    from ._pipeline import Pipeline
    from ._tracks import Tracks


class RacingLines(Following):
    """A racing line for each track, with its speeds and its lap time, on the tracks' device.

    Given a `Pipeline`, it follows that, and works out only the lines of tracks that have changed.
    Arrays with a row for each point are `[E, rows, ...]`, and the others `[E]`.

    Args:
        tracks: The tracks, or their pipeline.
        line: What the line makes least.
        margin: The least distance from the line to a border.
        top_speed: The car's greatest speed. Like `margin` and the next three, by default it suits
            the first track: in metres it is that of the preset whose tracks are most like it.
        grip: The car's greatest acceleration in any direction, which turning and changing speed
            share.
        acceleration: Its greatest rate of gaining speed.
        braking: Its greatest rate of losing speed.
        in_place: Each update overwrites the same arrays, so that a CUDA graph can record it.
    """

    _native: _native.RacingLines

    points = Output[Array]()
    distance = Output[Array]()
    curvature = Output[Array]()
    speed = Output[Array]()
    count = Output[Array]()
    length = Output[Array]()
    lap_time = Output[Array]()
    fits = Output[Array]()

    def __init__(
        self,
        tracks: Tracks | Pipeline,
        line: Literal["curvature", "time"] = "curvature",
        *,
        margin: float | None = None,
        top_speed: float | None = None,
        grip: float | None = None,
        acceleration: float | None = None,
        braking: float | None = None,
        in_place: bool = False,
    ) -> None:
        options = line, margin, top_speed, grip, acceleration, braking
        self._native = _native.RacingLines(followed(tracks), options, in_place)
        car = {"margin": self.margin, **self.limits._asdict()}
        self._remake = tracks, {"line": line, **car, "in_place": in_place}

    @property
    def margin(self) -> float:
        """The margin in use."""
        return self._native.config()[1]

    @property
    def limits(self) -> SpeedLimits:
        """The car in use."""
        return SpeedLimits(*self._native.config()[2])

    def __repr__(self) -> str:
        return f"<hairpin.RacingLines: least {self._native.config()[0]}, margin {self.margin:g}, {self.limits}>"
