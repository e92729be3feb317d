import pytest

from docs.generator.markdown import table
from docs.generator.pages import PARTS, filled, names_in, pages, stale_pages

PAGE = "before\n<!-- generated: fruit -->\n{}<!-- end generated -->\nafter\n"


def test_no_page_is_stale():
    assert not list(stale_pages()), "run `make docs`"


def test_every_part_stands_in_the_manual_once():
    assert sorted(name for text in pages().values() for name in names_in(text)) == sorted(PARTS)


@pytest.mark.parametrize("old", ["", "pears\n", "\napples\n\n"])
def test_only_what_stands_between_the_markers_is_replaced(old):
    assert filled(PAGE.format(old), {"fruit": lambda: "apples"}) == PAGE.format("\napples\n\n")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (PAGE.format("").replace("fruit", "fruits"), "no part is called 'fruits'"),
        ("<!-- generated: fruit -->\nprose\n", "'fruit' needs a pair of markers"),
        ("<!-- generated: nuts -->\nprose\n" + PAGE.format(""), "'fruit' needs a pair of markers"),
    ],
)
def test_a_wrong_marker_is_refused_and_swallows_no_prose(page, cause):
    with pytest.raises(ValueError, match=cause):
        filled(page, {"fruit": str, "nuts": str})


def test_a_cell_cannot_break_its_table():
    assert table(["Takes"], [["on|off,\n  or 1"]]) == "| Takes |\n|---|\n| on\\|off, or 1 |"
