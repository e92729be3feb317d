import pytest

from farm.wire.buffer import Direction, MalformedError, Reader
from farm.wire.ui_layout import UiLayout

ONE_PROPERTY = "02000000 00 01"
WINDOWS = "8c000010 8c000010 01000000"
WINDOW_WITH_ONE_PROPERTY = "8b000010 00 01"
TITLE = "8d000010 8d000010"


def walk(text):
    return UiLayout().read(Reader(bytes.fromhex(text) + b"inventory", Direction.TO_CLIENT))


@pytest.mark.parametrize(
    "layout",
    [
        "02000000 00 00 0000",
        f"{ONE_PROPERTY} 8a000010 8a000010 01 00",
        f"{ONE_PROPERTY} {WINDOWS} {WINDOW_WITH_ONE_PROPERTY} 86000010 86000010 05000000",
        f"{ONE_PROPERTY} {TITLE} 01 02 48006900 00000000 0000 0000",
        f"{ONE_PROPERTY} {TITLE} 00 01000000 02000000 00000000 0000 000000",
    ],
)
def test_the_walk_ends_where_the_layout_does(layout):
    assert walk(layout) == bytes.fromhex(layout)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("03000000 00 00 0000", "unknown version"),
        (f"{ONE_PROPERTY} 8a000010 8b000010 01", "does not repeat its key"),
        (f"{ONE_PROPERTY} 99000010 99000010 01", "unknown key"),
        (f"{ONE_PROPERTY} {WINDOWS} 99000010 00 00", "unknown kind of window"),
        (f"{ONE_PROPERTY} {WINDOWS} {WINDOW_WITH_ONE_PROPERTY} {WINDOWS}", "unknown key"),
    ],
)
def test_the_walk_gives_up_on_anything_unexpected(layout, cause):
    with pytest.raises(MalformedError, match=cause):
        walk(layout)
