from collections.abc import Mapping
from dataclasses import FrozenInstanceError, field
from typing import Annotated

import pytest

from farm.wire.buffer import Direction, MalformedError, Reader, UnencodableError, Writer
from farm.wire.codecs import U8, U16
from farm.wire.layout import BEST_EFFORT, TRAILING, Aligned, CountedBy, If, Table, Unless, When
from farm.wire.record import Record


def written(record):
    writer = Writer(Direction.TO_CLIENT)
    record.write(writer)
    return bytes(writer.data)


def read(kind, text):
    return kind.read(Reader(bytes.fromhex(text), Direction.TO_CLIENT))


def assert_layout(record, text):
    assert written(record) == bytes.fromhex(text)
    assert read(type(record), text) == record


class Point(Record):
    x: U8
    y: U16 = 0


class Flagged(Record):
    flags: U8 = 0
    more_flags: Annotated[U8 | None, When("flags", 0x80)] = None
    near: Annotated[U8 | None, When("flags", 0x01)] = None
    far: Annotated[U8 | None, When("more_flags", 0x02)] = None


class Counted(Record):
    count: U8
    items: Annotated[tuple[U8, ...], CountedBy("count", lambda count: count // 2)]


def test_fields_travel_in_the_order_of_their_annotations():
    assert_layout(Point(x=1, y=0x0302), "01 0203")


def test_a_subclass_adds_its_fields_behind_those_of_its_base():
    class Solid(Point):
        z: U8

    assert_layout(Solid(x=1, y=2, z=3), "01 0200 03")


def test_a_record_is_frozen():
    with pytest.raises(FrozenInstanceError):
        read(Point, "01 0200").x = 2


def test_records_rows_lists_and_tables_nest():
    class Shape(Record):
        corner: Point
        size: tuple[U8, U16]
        path: tuple[Point, ...]
        marks: Annotated[Mapping[U8, Point], Table(16)]

    shape = Shape(corner=Point(x=1), size=(2, 3), path=(Point(x=4),), marks={5: Point(x=6)})
    assert_layout(shape, "010000  02 0300  01000000 040000  0100 1000 05 060000")


def test_a_field_whose_bit_is_clear_is_absent():
    assert_layout(Flagged(), "00")


def test_writing_a_value_sets_its_bit_even_if_the_value_is_zero():
    assert written(Flagged(flags=0x10, near=0)) == bytes.fromhex("11 00")


def test_writing_a_value_also_announces_the_word_that_holds_its_bit():
    assert written(Flagged(far=9)) == bytes.fromhex("80 02 09")
    assert read(Flagged, "80 02 09") == Flagged(flags=0x80, more_flags=2, far=9)


def test_a_bit_without_its_value_is_unencodable():
    with pytest.raises(UnencodableError, match="near is announced but missing"):
        written(Flagged(flags=0x01))


def test_a_zero_is_left_out_and_its_bit_set():
    class Sparse(Record):
        flags: U8 = 0
        value: Annotated[U8, Unless("flags", 0x04)] = 0

    assert_layout(Sparse(value=7), "00 07")
    assert written(Sparse(value=0)) == b"\x04"
    assert read(Sparse, "04").value == 0


def test_a_condition_can_look_inside_an_earlier_record():
    class Labelled(Record):
        point: Point
        label: Annotated[U8 | None, If("point.x", bool)] = None

    assert_layout(Labelled(point=Point(x=0)), "000000")
    assert_layout(Labelled(point=Point(x=1), label=9), "010000 09")


def test_an_absent_field_gets_its_default_from_a_factory_too():
    class Versioned(Record):
        version: U8
        marks: Annotated[Mapping[U8, U8], Table(16), If("version", bool)] = field(default_factory=dict)

    assert read(Versioned, "00").marks == {}


def test_a_tuple_can_take_its_count_from_an_earlier_field():
    assert_layout(Counted(count=4, items=(7, 8)), "04 07 08")


def test_a_count_that_disagrees_with_its_tuple_is_unencodable():
    with pytest.raises(UnencodableError, match="count does not count items"):
        written(Counted(count=4, items=(7,)))


def test_alignment_counts_from_the_start_of_the_message():
    class Padded(Record, aligned=True):
        first: Aligned[U8]
        second: U8

    class Outer(Record):
        lead: U8
        inner: Padded
        last: U8

    assert_layout(Outer(lead=1, inner=Padded(first=2, second=3), last=4), "01 02 0000 03 000000 04")
    assert read(Padded, "02 000000 03") == Padded(first=2, second=3)


def test_a_message_may_end_before_a_trailing_field_but_not_inside_it():
    class Tailed(Record):
        head: U8
        tail: Annotated[U16 | None, TRAILING] = None

    assert_layout(Tailed(head=1), "01")
    assert_layout(Tailed(head=1, tail=2), "01 0200")
    with pytest.raises(MalformedError):
        read(Tailed, "01 02")


def test_too_few_bytes_make_a_record_partial_only_from_its_best_effort_field_on():
    class Lenient(Record):
        needed: U16
        wanted: Annotated[U16 | None, BEST_EFFORT] = None
        later: U16 | None = None

    assert not read(Lenient, "0100 0200 0300").partial
    cut = read(Lenient, "0100 0200 03")
    assert (cut.partial, cut.needed, cut.wanted, cut.later) == (True, 1, 2, None)
    with pytest.raises(MalformedError, match="2 bytes wanted at offset 0, 1 left"):
        read(Lenient, "01")


def test_a_type_with_no_layout_is_refused_when_the_class_is_defined():
    with pytest.raises(TypeError, match="has no wire layout"):

        class Vague(Record):
            number: int
