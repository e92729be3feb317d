"""Layouts, each described once for both directions.

A `Record` is a frozen dataclass whose annotations are its layout, in wire order:

    class Shortcut(Record):
        flags: U32 = 0
        spells: tuple[U32, ...]                               # a u32 count, then the items
        label: Annotated[Text | None, When("flags", 0x1)] = None

The markers below, given in `Annotated`, say when a field is present and how it is counted.
"""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from functools import reduce
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Self, TypeVar, Union, dataclass_transform, get_args, get_origin

from farm.wire.buffer import MalformedError, Reader, UnencodableError, Writer
from farm.wire.codecs import Codec, HashTable, ListOf, Row, read_items

T = TypeVar("T")
Values = dict[str, Any]


@dataclass(frozen=True)
class If:
    """Present if `test` holds for an earlier field. `source` may be a dotted path."""

    source: str
    test: Callable[[Any], object]

    def holds(self, values: Values) -> bool:
        name, *path = self.source.split(".")
        return bool(self.test(reduce(getattr, path, values.get(name))))


@dataclass(frozen=True)
class When:
    """Present if a bit of an earlier field is set. Writing a value that is not None sets the bit."""

    source: str
    bit: int

    def holds(self, values: Values) -> bool:
        return bool((values.get(self.source) or 0) & self.bit)


@dataclass(frozen=True)
class Unless:
    """Left out, and zero, if a bit of an earlier field is set. Writing zero sets the bit."""

    source: str
    bit: int

    def holds(self, values: Values) -> bool:
        return not values[self.source] & self.bit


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


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    """A layout and a value of it. With `aligned=True`, padding to a multiple of four follows it."""

    partial: bool = False
    """Whether reading stopped early. The fields that it did not reach keep their defaults."""

    _aligned: ClassVar[bool]
    _layout: ClassVar[tuple["_Field", ...]]
    _factories: ClassVar[Mapping[str, Callable[[], object]]]

    def __init_subclass__(cls, *, aligned: bool = False) -> None:
        made: Any = dataclass(frozen=True, kw_only=True)(cls)
        cls._aligned = aligned
        cls._layout = tuple(_Field(field.name, field.type) for field in fields(made))
        cls._factories = {f.name: f.default_factory for f in fields(made) if f.default_factory is not MISSING}

    @classmethod
    def read(cls, reader: Reader) -> Self:
        record = object.__new__(cls)
        values = record.__dict__
        # A field that is not read finds a plain default on the class, but not one that has a factory.
        for name, factory in cls._factories.items():
            values[name] = factory()
        best_effort = False
        for field in cls._layout:
            best_effort = best_effort or field.best_effort
            try:
                field.read(reader, values)
            except MalformedError:
                if not best_effort:
                    raise
                values["partial"] = True
                break
        if cls._aligned:
            reader.align()
        return record

    def write(self, writer: Writer) -> None:
        layout = self._layout
        values = {field.name: getattr(self, field.name) for field in layout}
        # Backwards, since a word of flags can itself be announced by an earlier one.
        for field in reversed(layout):
            field.announce(values)
        for field in layout:
            field.write(writer, values)
        if self._aligned:
            writer.align()


@dataclass(frozen=True)
class _Nested(Codec[Record]):
    record: type[Record]

    def read(self, reader: Reader) -> Record:
        return self.record.read(reader)

    def write(self, writer: Writer, value: Record) -> None:
        value.write(writer)


class _Field:
    def __init__(self, name: str, annotation: object) -> None:
        kind, markers = _unwrap(annotation)
        self.name = name
        self.best_effort = BEST_EFFORT in markers
        self._aligned = ALIGN in markers
        self._trailing = TRAILING in markers
        self._conditions = [marker for marker in markers if isinstance(marker, If | When | Unless)]
        self._counted_by = next((marker for marker in markers if isinstance(marker, CountedBy)), None)
        self._codec = _codec(get_args(kind)[0] if self._counted_by else annotation)

    def read(self, reader: Reader, values: Values) -> None:
        if not self._present(values) or (self._trailing and not reader.remaining):
            return
        if self._counted_by:
            values[self.name] = read_items(reader, self._codec, self._count(self._counted_by, values))
        else:
            values[self.name] = self._codec.read(reader)
        if self._aligned:
            reader.align()

    def announce(self, values: Values) -> None:
        value = values[self.name]
        for condition in self._conditions:
            if (isinstance(condition, When) and value is not None) or (
                isinstance(condition, Unless) and not value
            ):
                values[condition.source] = (values[condition.source] or 0) | condition.bit

    def write(self, writer: Writer, values: Values) -> None:
        value = values[self.name]
        if not self._present(values) or (self._trailing and value is None):
            return
        if value is None:
            raise UnencodableError(f"{self.name} is announced but missing")
        if self._counted_by is None:
            self._codec.write(writer, value)
        elif len(value) == self._count(self._counted_by, values):
            for item in value:
                self._codec.write(writer, item)
        else:
            raise UnencodableError(f"{self._counted_by.source} does not count {self.name}")
        if self._aligned:
            writer.align()

    def _present(self, values: Values) -> bool:
        return not self._conditions or all(condition.holds(values) for condition in self._conditions)

    @staticmethod
    def _count(marker: CountedBy, values: Values) -> int:
        return marker.count(values[marker.source])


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


def _codec(annotation: object) -> Codec[Any]:
    kind, markers = _unwrap(annotation)
    origin, arguments = get_origin(kind), get_args(kind)
    for marker in reversed(markers):
        if isinstance(marker, Codec):
            return marker
        if isinstance(marker, Table) and origin is Mapping:
            return HashTable(_codec(arguments[0]), _codec(arguments[1]), marker.buckets)
    if origin is tuple:
        return ListOf(_codec(arguments[0])) if ... in arguments else Row([_codec(item) for item in arguments])
    if isinstance(kind, type) and issubclass(kind, Record):
        return _Nested(kind)
    raise TypeError(f"{annotation} has no wire layout")
