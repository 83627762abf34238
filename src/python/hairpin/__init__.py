"""Closed, drivable race tracks from seeds, thousands at a time, on CUDA, WGPU or the CPU.

>>> import hairpin
>>> tracks = hairpin.generate(64, generator="polar", seed=0, half_width=0.05)
>>> len(tracks), tracks.center.shape[-1]
(64, 2)

`generate` makes a batch of `Tracks`, and a `Pipeline` refills one again and again.
A `Course` follows agents on its tracks, and `hairpin.gym` has Gymnasium environments.
"""

from . import _native
from ._array import Array
from ._config import GENERATORS, PRESETS, Config
from ._course import Bicycle, Cars, Course
from ._device import devices
from ._files import FORMATS, Saved
from ._following import BorderPoses, Grids, Walls
from ._invalid import InvalidTracksError, InvalidTracksWarning
from ._lines import RacingLines
from ._pipeline import Pipeline, centerlines, generate
from ._questions import Answers, Anywhere, Body, Discs, Grid, Lidar, SpeedLimits
from ._seeds import track_seeds
from ._streams import stream
from ._track import Defects, HillyRoad, Road, Track
from ._tracks import Tracks, load

__version__ = _native.VERSION

__all__ = [
    "FORMATS",
    "GENERATORS",
    "PRESETS",
    "Answers",
    "Anywhere",
    "Array",
    "Bicycle",
    "Body",
    "BorderPoses",
    "Cars",
    "Config",
    "Course",
    "Defects",
    "Discs",
    "Grid",
    "Grids",
    "HillyRoad",
    "InvalidTracksError",
    "InvalidTracksWarning",
    "Lidar",
    "Pipeline",
    "RacingLines",
    "Road",
    "Saved",
    "SpeedLimits",
    "Track",
    "Tracks",
    "Walls",
    "centerlines",
    "devices",
    "generate",
    "load",
    "stream",
    "track_seeds",
]
