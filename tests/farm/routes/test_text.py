import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.config.files import UnreadableError
from farm.config.lines import name_in
from farm.play.steps import Leap, Pause, Point, RecallTo, Route, Stop, Visit
from farm.routes.text import parse_route, write_route
from farm.wire.position import Position

HEAD = "acfarm route 1\nkind once\nverified yes\n"
TEXT = f"""{HEAD}
# A place is a cell, and then metres east, north and up in the cell's landblock.
point 0xA9B40019 84.000 20.000 94.005
lifestone "Life Stone" at 0xA9B40019 85.000 20.000 94.005
jump speed 9.500 upward 4.250 to 0xA9B40019 90.000 20.000 94.005
pause 2.5
portal "Mossy \\"Cellar\\" #2" at 0xA9B40019 91.000 20.000 94.005 to 0x01C70100 0.000 -3.500 0.005
door "Door" at 0x01C70101 0.000 -5.000 0.005
npc "Renée" at 0x01C70101 1.000 -5.000 0.005
recall lifestone
recall spell 1635
stop "the leader was lost"
"""


def outdoors(x):
    return Position(cell=0xA9B40019, origin=(x, 20, 94.005))


ROUTE = Route(
    "cellar",
    "once",
    (
        Point(outdoors(84)),
        Visit("lifestone", "Life Stone", outdoors(85)),
        Leap(outdoors(90), 9.5, 4.25),
        Pause(2.5),
        Visit(
            "portal", 'Mossy "Cellar" #2', outdoors(91), Position(cell=0x01C70100, origin=(0, -3.5, 0.005))
        ),
        Visit("door", "Door", Position(cell=0x01C70101, origin=(0, -5, 0.005))),
        Visit("npc", "Renée", Position(cell=0x01C70101, origin=(1, -5, 0.005))),
        RecallTo("lifestone"),
        RecallTo(1635),
        Stop("the leader was lost"),
    ),
)


def test_version_1_is_written_and_read_as_it_always_was():
    assert write_route(ROUTE) == TEXT
    assert parse_route("cellar", TEXT) == ROUTE


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " # a remark\n\n  "),
        (" at ", "\tAT\N{NO-BREAK SPACE}"),
        ("Life Stone", "Life\N{NO-BREAK SPACE}Stone "),
        ("94.005", "94,005"),
        ("0xA9B4", "0Xa9b4"),
        ("acfarm", "# mine\n\nAcfarm"),
        ("é", "e\N{COMBINING ACUTE ACCENT}"),
    ],
)
def test_a_file_as_people_edit_it_reads_the_same(clean, typed):
    assert parse_route("cellar", TEXT.replace(clean, typed)) == ROUTE


def test_a_route_that_does_not_say_so_is_not_verified():
    assert parse_route("any", "acfarm route 1") == Route("any", "once", (), verified=False)


@given(st.text(max_size=20))
def test_any_name_or_remark_stays_printable_text_on_its_line(text):
    route = Route("any", "once", (Visit("npc", name_in(text), outdoors(84)), Stop(text)))
    written = write_route(route, {0: [text], 2: [text]})
    assert written.replace("\n", "").isprintable()
    assert parse_route("any", written) == route


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (" \n", "the file is empty"),
        ("# only this", "line 1: not a route file"),
        ("acfarm route 2", "line 1: the file has version 2, and this acfarm reads 1"),
        ("uTank2 NAV 1.2\n4", "line 1: this is a Virindi Tank route"),
        (HEAD + "kind linear", "line 4: `kind` is given twice"),
        (HEAD + "piont 0xA9B40019 1 2 3", "line 4: the first word must be one of: kind, verified, point"),
        (HEAD + "point 0xA9B40019 1 2", "line 4: the line ends before z"),
        (HEAD + "point 0xA9B40019 1 2 3 4", "line 4: there are words left over"),
        (HEAD + "point 0xA9B4 1 2 3", "line 4: the cell must be"),
        (HEAD + "point 0xA9B40019 nan 2 3", "line 4: x must be a plain number"),
        (HEAD + "point 0xA9B40019 1 2 1e39", "line 4: z must be from -500,000 to 500,000"),
        (HEAD + "pause -1", "line 4: the pause in seconds must be from 0"),
        (HEAD + "recall spell 27", "line 4: the id of a recall spell must be one of: 48, "),
        (HEAD + "stop “no”", "line 4: the reason goes in straight quotes"),
        (HEAD + 'stop "open', "line 4: the reason goes in straight quotes"),
        (HEAD + f'stop "{"a" * 501}"', "line 4: the reason is longer than the limit of 500"),
        (HEAD + 'door "Door" 0xA9B40019 1 2 3', "line 4: a word stands where `at` belongs"),
        (HEAD + "point 0xA9B40019 1 2 3\npoint 0xA9B70019 1 2 3", "line 5: the leg to here is 576 m long"),
        ("acfarm route 1\nkind linear\nrecall house", "line 3: a linear route runs backwards too"),
    ],
    ids=lambda value: ascii(value[-24:]),
)
def test_a_damaged_file_is_refused_with_its_line(text, error):
    with pytest.raises(UnreadableError) as refusal:
        parse_route("any", text)
    assert str(refusal.value).startswith(error)


def test_a_leg_whose_cell_was_missed_stays_blind():
    route = Route("cellar", "once", (Point(outdoors(84)), Point(outdoors(90), blind=True)))
    assert parse_route("cellar", write_route(route)) == route


@pytest.mark.parametrize(
    ("edited", "cell", "x"), [("0xA9B40019 100", 0xA9B40021, 100), ("0xA9B40000 200", 0xAAB40001, 8)]
)
def test_an_outdoor_cell_follows_from_metres_that_were_edited(edited, cell, x):
    [point] = parse_route("any", f"{HEAD}point {edited} 20 94").steps
    assert point.position == Position(cell=cell, origin=(x, 20, 94))


@pytest.mark.parametrize("line", [r'stop "\ud800"', "jump speed 4 upward -3 to 0xA9B40019 90 20 94"])
def test_what_could_not_be_sent_is_refused(line):
    with pytest.raises(UnreadableError, match="line 4"):
        parse_route("any", HEAD + line)
