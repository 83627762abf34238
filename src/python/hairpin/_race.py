"""An environment whose arrays stay on the device."""

from __future__ import annotations

import copy
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Array
from ._cars import Bicycle, Cars
from ._checks import flat, whole, whole_numbers
from ._config import Config
from ._course import Course
from ._device import open_device
from ._inputs import ArrayIn
from ._pipeline import Pipeline
from ._questions import ON_THE_GRID, Answers, Anywhere, Camera, Cones, Grid, Lidar, Obstacles
from ._tracks import Tracks

EPISODE_STEPS = 10_000
_LOOK_AHEAD = np.array([0.5, 1, 1.5, 2, 3, 4, 6, 8])
_BRAKING_DISTANCES = 1.5
"""By default a driver sees at least so many times as far as it takes to stop."""
_RIVALS = 3
_TRIAL_TRACKS = 16
"""So many are made at once, to find out early if the config or the car cannot work."""
_MAX_RESETS = 16
_FRAME = Camera(256, 256)


class Race:
    """Cars that lap `count` tracks, and start on a new one when all on a track are done.

    It takes and gives arrays on the device, and a step waits for nothing. `hairpin.gym`,
    `hairpin.pettingzoo`, `hairpin.sb3` and `hairpin.jax` are thin layers over it. It pickles and
    copies, and goes on exactly as the original would.

    An action is steering and throttle, each from -1 to 1. An observation holds the speed as a share
    of the top speed, the offset and the heading error; x and y of each point ahead; each ray's range
    as a share of the longest; x, y, heading and 1 for each of the nearest rivals; and x, y and colour
    of each of the nearest cones. Its lengths are in units of the narrowest road's half-width.

    The reward is the distance gained, as a share of the most that a step can move. Touching anything
    terminates a car's episode. Finishing the laps, running out of steps, or a change of its track
    through `pipeline` truncates it.

    Args:
        count: How many tracks.
        config: A dict or a `Config`.
        track_seeds: A pool of seeds that every episode draws its track from.
        tracks: A pool of `Tracks`, such as real circuits. Their seeds are their places in it.
        weights: How likely each of the pool is. See `Pipeline.set_weights`.
        per_track: As in `generate`.
        cars: Cars on each track, which adds an axis to every array.
        bicycle: The car. By default `Bicycle.for_config`.
        look_ahead: The distances of the points ahead, in half-widths.
        lidar: Rays to add to the observation.
        rivals: How many of the nearest other cars it has. By default up to 3.
        cones: Cones to add to it.
        obstacles: Discs to scatter on each track.
        camera: Gives `seen.image`.
        start: Where cars start.
        start_speed: As in `Cars`.
        laps: The laps in an episode.
        max_episode_steps: The most steps in one.
        crash_penalty: What a touch takes from the reward.
        autoreset: `"NextStep"`, `"SameStep"` or `"Disabled"`, as Gymnasium defines them.
        in_place: Every call overwrites the same arrays, so that a CUDA graph can record `step`.
        backend: As in `generate`, like `device` and the config's keys.
    """

    def __init__(
        self,
        count: int,
        config: Mapping[str, Any] | None = None,
        *,
        track_seeds: ArrayLike | None = None,
        tracks: Tracks | None = None,
        weights: ArrayLike | None = None,
        per_track: Mapping[str, ArrayLike] | None = None,
        cars: int | None = None,
        bicycle: Bicycle | None = None,
        look_ahead: ArrayLike | None = None,
        lidar: Lidar | None = None,
        rivals: int | None = None,
        cones: Cones | None = None,
        obstacles: Obstacles | None = None,
        camera: Camera | None = None,
        start: Grid | Anywhere = ON_THE_GRID,
        start_speed: ArrayLike = 0.0,
        laps: int = 1,
        max_episode_steps: int = EPISODE_STEPS,
        crash_penalty: float = 10.0,
        autoreset: str = "NextStep",
        in_place: bool = False,
        backend: str = "auto",
        device: int = 0,
        **keys: Any,
    ) -> None:
        counts = {"count": count, "laps": laps, "max_episode_steps": max_episode_steps}
        for name, number in {**counts, "cars": 1 if cars is None else cars}.items():
            if whole(name, number) == 0:
                raise ValueError(f"`{name}` must be at least 1")
        if tracks is not None and track_seeds is not None:
            raise TypeError("give a pool of `track_seeds` or of `tracks`, not both")
        config = Config(_config_of(tracks) if tracks is not None and not config else config, **keys)
        pipeline = Pipeline.__new__(Pipeline)
        pipeline._allocate(config, count, per_track or {}, (0, 1), open_device(backend, device))
        pipeline.set_pool(track_seeds if tracks is None else tracks, weights)
        pipeline.regenerate(slots=range(min(count, _TRIAL_TRACKS)))

        if "half_width" in (per_track or {}):
            config = Config(config, half_width=np.min((per_track or {})["half_width"]))
        self.unit = float(np.min(config["half_width"]))
        """The length that is 1 in observations."""
        bicycle = bicycle or Bicycle.for_config(config)
        if look_ahead is None:
            stopping = bicycle.limits.top_speed**2 / (2 * bicycle.limits.braking * self.unit)
            look_ahead = _LOOK_AHEAD * max(1, _BRAKING_DISTANCES * stopping / _LOOK_AHEAD[-1])
        if rivals is None and (cars or 1) > 1:
            rivals = min((cars or 1) - 1, _RIVALS)
        self.course = Course(
            pipeline,
            agents=cars,
            start=start,
            body=bicycle.body,
            look_ahead=self.unit * flat("look_ahead", look_ahead, np.float32),
            lidar=lidar,
            rivals=rivals,
            cones=cones,
            obstacles=obstacles,
            camera=camera,
            in_place=in_place,
        )
        """The course. The race steps and resets it."""
        poses = self.course.reset()
        self.cars = Cars(pipeline, bicycle, poses, start_speed=start_speed, in_place=in_place)
        """The cars. On a track with several, one that is done has left it, and has a NaN pose."""
        self._rules = laps, max_episode_steps, crash_penalty, self.unit, autoreset
        self._begun = False
        self._connect(None)
        self._mend(np.arange(count) < _TRIAL_TRACKS)

    def _connect(self, state: object) -> None:
        parts = self.course._native, self.cars._native
        self._native = _native.Race(*parts, self._rules, self.cars._in_place, state)

    @property
    def pipeline(self) -> Pipeline:
        """The tracks. `configure`, `set_per_track` and `set_weights` change later episodes'."""
        return self.course.pipeline

    @property
    def poses(self) -> Array:
        """Where the cars are now."""
        return self.cars.poses

    @property
    def seen(self) -> Answers:
        """The course's last answers, such as for a reward of your own."""
        return Answers(self._native.seen())

    @property
    def answers(self) -> Answers:
        """What the last step or reset gave."""
        return Answers(self._native.answers())

    def step(self, actions: ArrayIn) -> Answers:
        """Drives every car for one time step.

        Gives `observation`, `reward`, `terminated`, `truncated`, `done`, `ended`, `fits`, `laps`,
        `progress`, `lap_time`, `race_position` and `track_seed`; with `"SameStep"`, also
        `final_observation` and `final_track_seed`. A car that is done earns nothing.
        """
        if not self._begun:
            raise RuntimeError("call `reset` before `step`")
        return Answers(self._native.step(actions))

    def reset(
        self,
        seed: int | Sequence[int | None] | None = None,
        *,
        mask: ArrayLike | None = None,
        track_seeds: ArrayLike | None = None,
    ) -> Answers:
        """Begins new episodes, and gives what `step` does. It waits for the device.

        Args:
            seed: A run's seed, which fixes every later episode, and without a pool gives the tracks
                of `generate`. With a list, each slot goes as a race of one would with that seed.
                A slot without a seed moves on to its next track.
            mask: A flag for each slot to reset. By default they all are.
            track_seeds: For each slot, the seed of its next track.
        """
        pipeline, count = self.pipeline, len(self.pipeline)
        picked = np.ones(count, bool) if mask is None else flat("mask", mask, np.bool_)
        if len(picked) != count:
            raise ValueError(f"`mask` needs a flag for each of {count} slots, not {len(picked)}")
        if not (self._begun or picked.all()):
            raise ValueError("the first reset must be of every slot")
        runs = self._runs(seed)
        seeded = picked & np.array([run is not None for run in runs])
        slots = np.flatnonzero(picked)
        chosen = None if track_seeds is None else whole_numbers("track_seeds", track_seeds)
        if chosen is not None and len(chosen) != count:
            raise ValueError(
                f"`track_seeds` needs one for each of {count} slots, not {len(chosen)}"
            )

        if restarted := np.flatnonzero(seeded).tolist():
            places = [0] * len(restarted) if isinstance(seed, Sequence | np.ndarray) else restarted
            seeds = _native.Seeds.of_runs([runs[slot] for slot in restarted], places)
            pipeline._native.restart(restarted, seeds)
        if chosen is not None:
            pipeline.regenerate(slots=slots, track_seeds=chosen[slots])
            self._check_chosen(picked)
        for flags, restart in (seeded, True), (picked & ~seeded, False):
            if flags.any():
                self._native.reset(flags, not restart and chosen is None, restart)
        self._mend(picked)
        self._begun = True
        return self.answers

    def _runs(self, seed: int | Sequence[int | None] | None) -> list[Any]:
        """Each slot's seed, or `None` where it goes on as it was."""
        count = len(self.pipeline)
        given: list[Any] = list(seed) if isinstance(seed, Sequence | np.ndarray) else [seed]
        if isinstance(seed, Sequence | np.ndarray) and len(given) != count:
            raise ValueError(f"`seed` needs one for each of {count} slots, not {len(given)}")
        if not self._begun:
            given = [secrets.randbits(63) if run is None else run for run in given]
        runs = [None if run is None else whole("seed", run, 64) for run in given]
        return runs * (count // len(runs))

    def _tracks(self) -> Tracks:
        return Tracks(self.pipeline._native.current(), live=True)

    def _failed(self, picked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        tracks = self._tracks()
        failed: NDArray[np.bool_] = picked & ~tracks.valid.numpy() & (tracks.generator.numpy() >= 0)
        return failed

    def _check_chosen(self, picked: NDArray[np.bool_]) -> None:
        if (failed := self._failed(picked)).any():
            seeds = self._tracks().seed[failed][:8].tolist()
            self._native.reset(picked, False, False)
            raise ValueError(f"`track_seeds` has seeds whose tracks are invalid: {seeds}")

    def _mend(self, picked: NDArray[np.bool_]) -> None:
        """Respawns those of the `picked` slots with no valid track or no room to start, or raises."""

        def unfit() -> NDArray[np.bool_]:
            return np.asarray(picked & ~self.answers.fits.numpy().reshape(len(picked), -1).all(1))

        for _ in range(_MAX_RESETS):
            if not (flags := unfit()).any():
                return
            self._native.reset(flags, False, False)
        if unfit().any():
            self._tracks()[self._failed(picked)]._check(generated=True)
            raise ValueError(
                "the `bicycle` does not fit where it starts, between the borders and any obstacles "
                f"and rivals: {self.cars.bicycle.body}"
            )

    def frames(self, count: int, camera: Camera = _FRAME) -> NDArray[np.uint8]:
        """RGB pictures that follow the cars on the first `count` tracks, on the host."""
        shown = self._tracks()[:count]
        discs = self.course.discs
        discs = discs and discs._replace(centers=np.asarray(discs.centers)[:count])
        images = shown.images(self.poses[:count], camera, body=self.cars.bicycle.body, discs=discs)
        return np.ascontiguousarray(images[..., :3])

    def __getstate__(self) -> dict[str, Any]:
        return {
            **vars(self),
            "cars": self.cars.__getstate__(),
            "_native": self._native.save_state(),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self.cars = Cars.__new__(Cars)
        self.cars.__setstate__(saved["cars"], self.pipeline._native.current())
        self._connect(saved["_native"])

    def __copy__(self) -> Race:
        return copy.deepcopy(self)


def _config_of(tracks: Tracks) -> dict[str, Any]:
    """The keys that suit a car to a pool of tracks. Its own slots need next to no room."""
    if not isinstance(tracks, Tracks) or not len(tracks):
        raise TypeError(f"`tracks` must be some `Tracks`, not {tracks!r}")
    narrowest = float(tracks.half_width.min())
    return {"metres": tracks.config["metres"], "half_width": narrowest, "scale": narrowest}
