"""What a `Record`'s annotations say about its bytes: the markers, and the field that they add up to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from types import NoneType, UnionType
from typing import Annotated, Any, Protocol, TypeVar, Union, get_args, get_origin, runtime_checkable

from farm.wire.buffer import Reader, Writer
from farm.wire.codecs import Encoding, HashTable, ListOf, Row

T = TypeVar("T")
Values = dict[str, Any]


@dataclass(frozen=True)
class If:
    """Present if `test` holds for an earlier field. `source` may be a dotted path."""

    source: str
    test: Callable[[Any], object]

    def holds(self, values: Values) -> bool:
        if "." not in self.source:
            return bool(self.test(values.get(self.source)))
        name, *path = self.source.split(".")
        return bool(self.test(reduce(getattr, path, values.get(name))))


@dataclass(frozen=True)
class When:
    """Present if a bit of an earlier field is set. Writing a value that is not None sets the bit."""

    source: str
    bit: int


@dataclass(frozen=True)
class Unless:
    """Left out, and zero, if a bit of an earlier field is set. Writing zero sets the bit."""

    source: str
    bit: int


@dataclass(frozen=True)
class CountedBy:
    """A tuple with no count of its own: `count` gives it from an earlier field."""

    source: str
    count: Callable[[int], int] = int


@dataclass(frozen=True)
class Table:
    """A mapping, and the bucket count that ACE writes for it."""

    buckets: int


ALIGN = "padding to a multiple of four follows"
TRAILING = "the message may end before this field"
BEST_EFFORT = "from this field on, unreadable bytes make the record partial and not malformed"

Aligned = Annotated[T, ALIGN]


@runtime_checkable
class _HasLayout(Protocol):
    @classmethod
    def read(cls, reader: Reader) -> Any: ...  # noqa: ANN401

    def write(self, writer: Writer) -> None: ...


@dataclass(frozen=True)
class Nested(Encoding[_HasLayout]):
    """A record within a record."""

    record: type[_HasLayout]

    def write(self, writer: Writer, value: _HasLayout) -> None:
        value.write(writer)


class Field:
    """With `counted_by`, `codec` is that of one item."""

    def __init__(self, name: str, annotation: object) -> None:
        kind, markers = _unwrap(annotation)
        self.name = name
        self.best_effort = BEST_EFFORT in markers
        self.aligned = ALIGN in markers
        self.trailing = TRAILING in markers
        self.conditions = [marker for marker in markers if isinstance(marker, If | When | Unless)]
        self.counted_by = next((marker for marker in markers if isinstance(marker, CountedBy)), None)
        self.codec = _codec(get_args(kind)[0] if self.counted_by else annotation)


def _unwrap(annotation: object) -> tuple[Any, list[object]]:
    """The type inside any `Annotated` and `| None`, and the markers found on the way."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        kind, markers = _unwrap(arguments[0])
        return kind, [*markers, *arguments[1:]]
    if origin in {Union, UnionType}:
        (inner,) = (argument for argument in arguments if argument is not NoneType)
        return _unwrap(inner)
    return annotation, []


def _codec(annotation: object) -> Encoding[Any]:
    kind, markers = _unwrap(annotation)
    origin, arguments = get_origin(kind), get_args(kind)
    for marker in reversed(markers):
        if isinstance(marker, Encoding):
            return marker
        if isinstance(marker, Table) and origin is Mapping:
            return HashTable(_codec(arguments[0]), _codec(arguments[1]), marker.buckets)
    if origin is tuple:
        return ListOf(_codec(arguments[0])) if ... in arguments else Row([_codec(item) for item in arguments])
    if isinstance(kind, type) and issubclass(kind, _HasLayout):
        return Nested(kind)
    raise TypeError(f"{annotation} has no wire layout")
