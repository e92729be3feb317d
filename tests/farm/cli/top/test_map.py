from farm.cli.top.map import draw
from tests.farm.cli.top.console import drive


def thing(kind, east, north, name="Somebody"):
    return {"kind": kind, "name": name, "at": [east, north, 0]}


def picture(*objects, lines=(), scale=1):
    drawn = draw({"objects": objects, "lines": lines}, 21, 5, scale)
    return drawn.plain.split("\n")


def test_north_is_up_and_a_row_is_two_columns_high():
    things = thing("leader", 4, 4, "Ada"), thing("door", -4, -2), thing("fellow", 10, 0, "Pell")
    assert picture(*things, thing("portal", 0, 40), thing("item", 1, 0)) == [
        "              L Ada  ",
        "                     ",
        "          @    Pell F",
        "      +              ",
        "                     ",
    ]


def test_a_line_is_drawn_across_the_screen_even_if_both_its_ends_are_far_off():
    rows = picture(lines=[[[-1e9, 2, 0], [1e9, 2, 0]], [[-30, -30, 0], [-30, 30, 0]]])
    assert rows == [" " * 21, "⠤" * 21, "@".center(21), " " * 21, " " * 21]


def test_a_name_hides_nothing_and_stays_text():
    _, above, row, *_ = picture(thing("player", 7, 0), thing("fellow", 7, 0, "Pell"))
    assert (above.strip(), row) == ("Pell and 1 more", "          @      F   ")
    assert picture(thing("player", -10, 2, "[b]\x1b[2J"))[1].strip() == r"P [b]\x1b[2J"


def test_the_map_follows_the_selection_zooms_and_says_why_it_is_empty(farm):
    async def scenario(top):
        farm.result = {"ok": True, "detail": "Orla", "objects": [thing("leader", 0, 30, "Ada")], "lines": []}
        top.burst("m")
        await top.sees("Map of orla", "#map")
        assert "Ada" not in top.text("#map")
        top.burst("minus", "minus")
        await top.sees("L Ada", "#map")
        farm.result = {"ok": False, "detail": "not connected (offline)"}
        top.burst("down")
        await top.sees("Map of pell", "#map")
        assert "not connected (offline)" in top.text("#map")
        top.burst("m")
        await top.until(lambda: top.link.mapped is None and "Map of" not in top.text())

    drive(farm.state_dir, scenario)
