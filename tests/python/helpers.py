import numpy as np

import hairpin
from hairpin._fields import Field


def fields_of(owner):
    members = [each for base in owner.__mro__ for each in vars(base).items()]
    return [name for name, member in members if isinstance(member, Field)]


FLAT = hairpin.generate(1, backend="cpu")
FIELDS = [name for name in fields_of(hairpin.Tracks) if hasattr(FLAT, name)]
STORED = [name for name in FIELDS if name not in ("tangent", "normal")]


def arrays(tracks):
    return {name: np.array(getattr(tracks, name)) for name in STORED}


def assert_same_bits(got, wanted):
    got, wanted = (arrays(each) if hasattr(each, "center") else each for each in (got, wanted))
    for name in STORED:
        assert (got[name].dtype, got[name].shape) == (wanted[name].dtype, wanted[name].shape), name
        assert got[name].tobytes() == wanted[name].tobytes(), name


def circle(radius, points=200):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def careful(observation):
    """Steers for the second point ahead, at a third of the top speed."""
    aim = np.arctan2(observation[..., 6], observation[..., 5])
    return np.clip(np.stack([2.5 * aim, 4 * (0.33 - observation[..., 0])], -1), -1, 1)


def address(array):
    return np.asarray(array).__array_interface__["data"][0]


class Foreign:
    """Another library's array, which speaks DLPack alone."""

    def __init__(self, array):
        self._array = array

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


class OldForeign(Foreign):
    """One from before DLPack 1.0."""

    def __dlpack__(self, stream=None):
        return self._array.__dlpack__(stream=stream)
