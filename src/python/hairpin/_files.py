"""Writing tracks to files."""

import os
from typing import Literal, NamedTuple

from . import _native
from ._checks import warn
from ._invalid import InvalidTracksWarning

FORMATS: tuple[str, ...] = tuple(_native.FORMATS)
"""The names that `Tracks.save` takes as `format`."""


class Saved(NamedTuple):
    """What `Tracks.save` wrote."""

    written: int
    """The number of tracks written."""
    skipped: list[int]
    """The places in the batch of the invalid tracks that were left out."""
    older: int
    """The tracks of an earlier export that are still in the folder."""


class Saving:
    """What a batch and one track share."""

    _native: _native.Tracks

    def save(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        width: float | None = None,
        keep_invalid: bool = False,
        f16: bool = False,
        resolution: float | None = None,
        cone_spacing: float | None = None,
        wall_height: float | None = None,
        tile: bool = False,
        line: Literal["curvature", "time"] | None = None,
        margin: float | None = None,
        top_speed: float | None = None,
        grip: float | None = None,
        acceleration: float | None = None,
        braking: float | None = None,
    ) -> Saved:
        """Writes a file. If that fails or is interrupted, earlier files stay as they were.

        `npz`, `json`, `svg` and `png` hold a whole batch. The formats for simulators need metres,
        from a preset or from `width`. With them several tracks become a folder, and invalid ones
        are left out with a warning.

        Args:
            path: The file or folder.
            format: One of `FORMATS`. Otherwise the extension picks it.
            width: For simulators: scale each track so that its road is so many metres wide.
            keep_invalid: For simulators: write invalid tracks too, marked as such.
            f16: For `npz`: write the points as `float16`. A track that this spoils is invalid
                in the file, with a warning.
            resolution: For `f1tenth`: metres a pixel. By default 0.05 where the size allows.
                For `gltf`, `mjcf` and `usd`: metres between the nodes of any terrain.
            cone_spacing: For `cones` and `pacsim`: the most metres between two. By default 4.
            wall_height: For `gltf`, `mjcf` and `usd`, in metres. By default a tenth of the road's
                width.
            tile: For `gltf`, `mjcf` and `usd`: write one scene with all the tracks side by side.
            line: For `raceline` and `f1tenth`: as in `RacingLines`, like `margin`, `top_speed`,
                `grip`, `acceleration` and `braking`. With any of them, `svg` and `png` draw it.
        """
        options = {
            "format": format,
            "width": width,
            "keep_invalid": keep_invalid,
            "f16": f16,
            "resolution": resolution,
            "cone_spacing": cone_spacing,
            "wall_height": wall_height,
            "tile": tile,
            "line": (line, margin, top_speed, grip, acceleration, braking),
        }
        written, skipped, older, spoiled, flattened = _native.save(
            self._native, os.fspath(path), options
        )
        saved = Saved(written, skipped, older)
        if spoiled:
            warn(InvalidTracksWarning(f"{os.fspath(path)} has {spoiled}"))
        if flattened:
            warn(flattened)
        if saved.skipped:
            warn(f"invalid tracks were left out: {len(saved.skipped)}; `keep_invalid` writes them")
        if saved.older:
            warn(f"{os.fspath(path)} also holds tracks of an earlier export: {saved.older}")
        return saved
