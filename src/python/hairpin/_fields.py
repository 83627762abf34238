"""Typed attributes whose values and descriptions come from the library by name."""

from typing import Any, Generic, TypeVar

from . import _native

T = TypeVar("T")
Floats = TypeVar("Floats")
Doubles = TypeVar("Doubles")
Ints = TypeVar("Ints")
Float = TypeVar("Float")
Int = TypeVar("Int")
Bool = TypeVar("Bool")

_ABOUT_FIELDS = {name: f"{kind}. {about}" for name, kind, about, _ in _native.FIELDS}
_ABOUT_OUTPUTS = dict(_native.OUTPUTS)


class Field(Generic[T]):
    """A read-only attribute whose value is its owner's `_field(name)`."""

    _about = _ABOUT_FIELDS

    def __init__(self, doc: str | None = None) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self.__doc__ = name, self.__doc__ or self._about[name]

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value: Any = self if instance is None else instance._field(self._name)
        return value  # type: ignore[no-any-return]

    def __set__(self, instance: Any, value: Any) -> None:
        raise AttributeError(f"`{self._name}` is read-only")


class Output(Field[T]):
    """One of a query's answers."""

    _about = _ABOUT_OUTPUTS


class Fields(Generic[Floats, Doubles, Ints, Float, Int, Bool]):
    """What a batch and one track both have. Each parameter is the type of a track's part."""

    center = Field[Floats]()
    left = Field[Floats]()
    right = Field[Floats]()
    tangent = Field[Floats]("f32 `[E, capacity, 2]`. The unit direction of travel.")
    normal = Field[Floats]("f32 `[E, capacity, 2]`. The unit vector to the driver's left.")
    arc_length = Field[Floats]()
    curvature = Field[Floats]()
    origin = Field[Doubles]()
    count = Field[Int]()
    valid = Field[Bool]()
    defect_points = Field[Ints]()
    seed = Field[Int]()
    attempts = Field[Int]()
    winding = Field[Int]()
    length = Field[Float]()
    half_width = Field[Float]()
    min_radius = Field[Float]()
    corners = Field[Int]()
    longest_straight = Field[Float]()
    compactness = Field[Float]()
    angles_ok = Field[Bool]()
    height = Field[Floats]()
    bank = Field[Floats]()
    position = Field[Floats]()
    orientation = Field[Floats]()
    gate_edge = Field[Ints]()
    line = Field[Floats]()
    line_arc_length = Field[Floats]()
    line_count = Field[Int]()
    gate_width = Field[Float]()
    gate_frame = Field[Float]()
    gate_depth = Field[Float]()
    drone_radius = Field[Float]()
    arena = Field[Floats]()
