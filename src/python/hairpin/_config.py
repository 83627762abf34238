"""What tracks to make."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._checks import warn

if TYPE_CHECKING:
    from ._tracks import Tracks

GENERATORS: tuple[str, ...] = tuple(_native.GENERATORS)
"""The generators' names. `Tracks.generator` counts them in this order."""

PRESETS: Mapping[str, str] = dict(_native.PRESETS)
"""What each preset of roads is for, by name."""

GATE_PRESETS: Mapping[str, str] = dict(_native.GATE_PRESETS)
"""Likewise, for gate courses."""


def _plain(value: Any) -> Any:
    """`value` in TOML's types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return "none" if value is None else value


class Config(Mapping[str, Any]):
    """A checked value for every key. With a track's seed, it fixes the track.

    Keywords win over `base`, which is a dict or another config. A `preset` key replaces the
    defaults. A pair `(low, high)` is a range that each track draws from, and `None` unsets an
    optional key. `print(Config().to_toml())` describes every key.

    A config never changes. It reads like a dict, and it hashes and pickles.

    >>> Config(generator="polar", half_width=(0.04, 0.08))["half_width"]
    (0.04, 0.08)
    """

    __slots__ = ("_batch", "_known", "_native")

    def __init__(self, base: Mapping[str, Any] | None = None, /, **keys: Any) -> None:
        if base is not None and not isinstance(base, Mapping):
            raise TypeError(f"`config` must be a dict or a Config, not {base!r}")
        if isinstance(base, Config) and "preset" in keys:
            raise ValueError("`preset` cannot change a Config, which has a value for every key")
        start = base._native if isinstance(base, Config) else None
        own = keys if start or not base else {**base, **keys}
        given = {str(key): _plain(value) for key, value in own.items()}
        try:
            self._adopt(start if start and not given else _native.Config(start, given))
        except ValueError as error:
            for key, value in given.items():
                if isinstance(value, list) and len(value) > 2 and key in VARYING:
                    hint = f"give each track its own with `per_track={{{key!r}: values}}`"
                    raise ValueError(f"`{key}` cannot be {len(value)} values: {hint}") from error
            raise
        for key in self._native.idle_keys() if given else ():
            if key in given:
                warn(f"`{key}` has no effect with this `generator` and `style_sampling`")

    def _adopt(self, native: _native.Config) -> Config:
        self._native: _native.Config = native
        self._batch: Tracks | None = None
        """For a batch's config, that batch if its tracks have their own."""
        self._known: dict[str, Any] | None = None
        return self

    @property
    def _values(self) -> dict[str, Any]:
        if self._known is None:
            self._known = {
                name: tuple(value) if isinstance(value, list) else value
                for name, value in self._native.values()
            }
        return self._known

    @classmethod
    def _of(cls, native: _native.Config) -> Config:
        return cls.__new__(cls)._adopt(native)

    @classmethod
    def from_toml(cls, text: str) -> Config:
        """The config of a TOML document."""
        return cls._of(_native.Config.from_toml(text))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Config:
        """The config of a TOML file, as `hairpin generate --config` reads it."""
        try:
            return cls.from_toml(Path(path).read_text(encoding="utf-8"))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    def to_toml(self) -> str:
        """Every key as TOML, with its description and its limits."""
        return self._native.to_toml()

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(tuple(self._values.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Config.from_toml, (self.to_toml(),)

    def __repr__(self) -> str:
        changed = (f"{key}={value!r}" for key, value in self.items() if value != _DEFAULT[key])
        return f"Config({', '.join(changed)})"


def gate_config(base: Mapping[str, Any] | None, keys: Mapping[str, Any]) -> Config:
    """The config of these, which starts from the preset `gates` unless it names another."""
    if not isinstance(base, Config):
        base = {"preset": "gates", **(base or {})}
    config = Config(base, **keys)
    if not config["gates"]:
        raise ValueError(f"`preset` must be one of {', '.join(GATE_PRESETS)} for gate courses")
    return config


_DEFAULT = Config()
VARYING = frozenset(_DEFAULT._native.varying())
