"""Closed, drivable race tracks from seeds, thousands at a time, on CUDA, WGPU or the CPU.

>>> import hairpin
>>> tracks = hairpin.generate(64, generator="polar", seed=0, half_width=0.05)
>>> len(tracks), tracks.center.shape[-1]
(64, 2)

`generate` makes a batch of `Tracks`, and a `Pipeline` refills one again and again.
A `Course` follows agents on its tracks, a `Race` scores cars on them, and `hairpin.gym` has
Gymnasium environments. `gates` makes courses for drones.
"""

from . import _native
from ._array import Array
from ._cars import Bicycle, Cars
from ._config import GATE_PRESETS, GENERATORS, PRESETS, Config
from ._course import Course, GateCourse
from ._device import devices
from ._files import FORMATS, Saved
from ._following import BorderPoses, Grids, Walls
from ._invalid import InvalidTracksError, InvalidTracksWarning
from ._lines import RacingLines
from ._pipeline import Pipeline, centerlines, gates, generate
from ._questions import (
    Answers,
    Anywhere,
    Body,
    Camera,
    Cones,
    Discs,
    Grid,
    Lidar,
    Obstacles,
    SpeedLimits,
)
from ._race import Race
from ._seeds import track_seeds
from ._streams import stream
from ._track import Defects, HillyRoad, Road, Track
from ._tracks import Tracks, load

__version__ = _native.VERSION

__all__ = [
    "FORMATS",
    "GATE_PRESETS",
    "GENERATORS",
    "PRESETS",
    "Answers",
    "Anywhere",
    "Array",
    "Bicycle",
    "Body",
    "BorderPoses",
    "Camera",
    "Cars",
    "Cones",
    "Config",
    "Course",
    "Defects",
    "Discs",
    "GateCourse",
    "Grid",
    "Grids",
    "HillyRoad",
    "InvalidTracksError",
    "InvalidTracksWarning",
    "Lidar",
    "Obstacles",
    "Pipeline",
    "Race",
    "RacingLines",
    "Road",
    "Saved",
    "SpeedLimits",
    "Track",
    "Tracks",
    "Walls",
    "centerlines",
    "devices",
    "gates",
    "generate",
    "load",
    "stream",
    "track_seeds",
]
