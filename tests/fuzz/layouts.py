"""Hypothesis strategies derived from the layouts, so that a new message needs none of its own."""

# ruff: noqa: SLF001 - a layout's compiled form is private to farm.wire

import struct
from functools import cache

from hypothesis import strategies as st

from farm.wire import codecs, layout, login, text
from farm.wire.ui_layout import UiLayout

_GAME_CHARACTERS = bytes(range(256)).decode("cp1252", "ignore")
_GUIDS = range(0x50000001, 0x50000004)
_MOST_ITEMS = 3
_EMPTY_UI_LAYOUT = struct.pack("<II", 2, 0)


@cache
def records(kind, *, nan=False):
    """Values that the layout can carry. With `nan`, also some that do not equal themselves."""
    counts = {field.counted_by.source: field.counted_by for field in kind._layout if field.counted_by}
    strategies = {field.name: _values(field.codec, nan) for field in kind._layout}

    @st.composite
    def build(draw):
        values = {}
        for field in kind._layout:
            if not all(_holds(condition, values) for condition in field.conditions):
                continue
            if field.trailing and draw(st.booleans()):
                break
            strategy = strategies[field.name]
            if field.counted_by:
                value = tuple(
                    draw(strategy) for _ in range(field.counted_by.count(values[field.counted_by.source]))
                )
            elif any(isinstance(condition, layout.Unless) for condition in field.conditions):
                value = draw(strategy) or 1
            else:
                value = draw(strategy)
            while field.name in counts and counts[field.name].count(value) > _MOST_ITEMS:
                value >>= 1
            values[field.name] = value
        return kind(**values)

    return build()


def _holds(condition, values):
    if isinstance(condition, layout.If):
        return condition.holds(values)
    return bool((values.get(condition.source) or 0) & condition.bit) == isinstance(condition, layout.When)


def _values(codec, nan):  # noqa: PLR0911 - one for each kind of codec
    match codec:
        case codecs.Number():
            return _numbers(codec.code, nan)
        case codecs.ListOf(item):
            return st.lists(_values(item, nan), max_size=_MOST_ITEMS).map(tuple)
        case codecs.Row(items):
            return st.tuples(*(_values(item, nan) for item in items))
        case codecs.HashTable(key, value):
            return st.dictionaries(_values(key, nan), _values(value, nan), max_size=_MOST_ITEMS)
        case layout.Nested(kind):
            return records(kind, nan=nan)
        case codecs.Packed(base):
            return st.integers(0, 0xFFFFFF if base else 0x7FFFFFFF).map(
                lambda number: number and base + number
            )
    return next(strategy for kind, strategy in _LEAVES.items() if isinstance(codec, kind))


@cache
def _numbers(code, nan):
    bits = 8 * struct.calcsize("<" + code)
    if code in "fd":
        return st.floats(width=bits, allow_nan=nan)
    lowest = -(1 << bits - 1) if code.islower() else 0
    whole_range = st.integers(lowest, lowest + (1 << bits) - 1)
    # Small numbers are the kinds and versions that decide which fields follow.
    return st.integers(0, 12) | whole_range | (st.sampled_from(_GUIDS) if code == "I" else st.nothing())


def _texts(alphabet, repeats):
    """Some are long, since a long text is counted differently."""
    return st.builds(str.__mul__, st.text(alphabet, max_size=8), st.sampled_from((1, 1, repeats)))


_LEAVES = {
    codecs._Boolean: st.booleans(),
    # It reads to the end, so it would take in any padding.
    codecs._Rest: st.binary(max_size=4).map(lambda data: data * 4),
    text._String16: _texts(_GAME_CHARACTERS, 70),
    # ACE reads a password as UTF-8, but clients write Windows-1252.
    text._String32: _texts(st.characters(codec="ascii"), 31),
    text.WideString: _texts(st.characters(codec="utf-8"), 70),
    login._IterationSet: st.lists(st.integers(-9, -2) | st.integers(0, 999), max_size=_MOST_ITEMS).map(
        lambda items: (sum(-item - 1 if item < 0 else 1 for item in items), *items)
    ),
    UiLayout: st.just(_EMPTY_UI_LAYOUT),
}
