"""Layouts, each described once for both directions.

A `Record` is a frozen dataclass whose annotations are its layout, in wire order:

    class Shortcut(Record):
        flags: U32 = 0
        spells: tuple[U32, ...]                               # a u32 count, then the items
        label: Annotated[Text | None, When("flags", 0x1)] = None

The markers of layout.py, given in `Annotated`, say when a field is present and how it is counted.
"""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Self, dataclass_transform

from farm.wire.buffer import Reader, Writer
from farm.wire.compiler import compile_reader, compile_writer
from farm.wire.layout import Field, Values


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    """A layout and a value of it. With `aligned=True`, padding to a multiple of four follows it."""

    partial: bool = False
    """Whether reading stopped early. The fields that it did not reach keep their defaults."""

    _aligned: ClassVar[bool]
    _layout: ClassVar[tuple[Field, ...]]
    _factories: ClassVar[Mapping[str, Callable[[], object]]]
    # Compiled when first used, since most programs use few of the layouts.
    _read: ClassVar[Callable[[Reader, Values], None] | None]
    _write: ClassVar[Callable[[Writer, object], None] | None]

    def __init_subclass__(cls, *, aligned: bool = False) -> None:
        made: Any = dataclass(frozen=True, kw_only=True)(cls)
        cls._aligned = aligned
        cls._layout = tuple(Field(field.name, field.type) for field in fields(made))
        cls._factories = {f.name: f.default_factory for f in fields(made) if f.default_factory is not MISSING}
        cls._read = cls._write = None

    @classmethod
    def of(cls, **values: object) -> Self:
        """Several times quicker than the constructor. It checks nothing, and calls no default factory."""
        record = object.__new__(cls)
        record.__dict__.update(values)
        return record

    @classmethod
    def read(cls, reader: Reader) -> Self:
        record = object.__new__(cls)
        values = record.__dict__
        # A field that is not read finds a plain default on the class, but not one that has a factory.
        if cls._factories:
            values.update((name, factory()) for name, factory in cls._factories.items())
        if (read := cls._read) is None:
            read = cls._read = compile_reader(cls.__name__, cls._layout)
        read(reader, values)
        if cls._aligned:
            reader.align()
        return record

    def write(self, writer: Writer) -> None:
        cls = type(self)
        if (write := cls._write) is None:
            write = cls._write = compile_writer(cls.__name__, cls._layout)
        write(writer, self)
        if cls._aligned:
            writer.align()
