"""The command under test, and roads as NumPy sees them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

ROOT = Path(__file__).resolve().parents[2]
HAIRPIN = os.environ.get("HAIRPIN", ROOT / "target/release/hairpin")
CENTIMETRE = 0.01


def hairpin(*arguments, status=0):
    result = subprocess.run(
        [HAIRPIN, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert result.returncode == status, result.stderr
    return result


@dataclass
class Road:
    """A file for hairpin to convert, and the geometry that must come out."""

    source: Path
    center: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def from_table(cls, path):
        table = np.loadtxt(path, delimiter=",")
        center = table[:, :2]
        ahead = np.roll(center, -1, axis=0) - np.roll(center, 1, axis=0)
        normal = ahead[:, ::-1] * [-1, 1] / np.hypot(*ahead.T)[:, None]
        left, right = center + table[:, 3:] * normal, center - table[:, 2:3] * normal
        return cls(path, center, left, right)

    @classmethod
    def from_npz(cls, path):
        with np.load(path) as file:
            assert file["valid"][0]
            count = file["count"][0]
            lines = (file[key][0, :count] for key in ("center", "left", "right"))
            return cls(path, *(line.astype(float) for line in lines))

    def export(self, name, path, *options):
        hairpin("convert", self.source, "--format", name, "-o", path, *options)
        return path

    def assert_same(self, other):
        for line in ("center", "left", "right"):
            assert_close(getattr(other, line), getattr(self, line))


def assert_close(points, expected):
    assert points.shape == expected.shape
    assert np.hypot(*(points - expected).T).max() < CENTIMETRE


def distances(points, loop):
    """From each of `points` to a closed polyline."""
    return shapely.distance(shapely.points(points), shapely.LinearRing(loop))


def surveyed(path):
    """Uneven steps, a different and changing width on each side, and UTM coordinates."""
    angle = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    angle += 0.3 * np.sin(angle)
    radius = 120 + 30 * np.sin(3 * angle)
    x, y = 691_234.5 + radius * np.cos(angle), 5_336_789.25 + radius * np.sin(angle)
    table = np.column_stack([x, y, 3 + np.sin(2 * angle), 5.5 + np.cos(5 * angle)])
    header = "x_m,y_m,w_tr_right_m,w_tr_left_m"
    np.savetxt(path, table, fmt="%.4f", delimiter=",", header=header)
    return Road.from_table(path)
