from zoneinfo import ZoneInfo

from farm.cli.top.feed import BACKLOG, ECHO_WINDOW, TELL_STYLE, Feed
from farm.history.queries import iso_time


def event(kind, account="orla", time=0, **data):
    about = {"account": account, "generation": 1, "character": account.title(), "fellowship": None}
    return {"id": None, "time": iso_time(time), "kind": kind, **about, "data": data}


def chat(account, text="hi", time=0):
    return event("chat", account, time, channel="general", sender="Eve", guid=0, text=text, own=False)


def tell(text):
    return event("tell", sender="Eve", guid=1, text=text, from_player=True)


def lines(*events, zone=None):
    feed = Feed()
    for each in events:
        feed.add(each)
    return feed.take(2 * BACKLOG, zone)


def words(*events):
    return [line.plain.split(" ", 1)[1] for line in lines(*events)]


def test_a_line_that_many_hear_is_shown_once():
    assert words(*(chat(f"hand{number}") for number in range(500))) == ["[general] Eve: hi"]


def test_a_line_that_is_said_twice_is_shown_twice():
    assert len(words(chat("orla"), chat("orla"), chat("pell"), chat("pell"))) == 2
    assert len(words(chat("orla"), chat("pell", time=ECHO_WINDOW + 1))) == 2


def test_each_accounts_failure_is_its_own():
    failures = [
        event("server_text", label, text="You are busy.\n", failure=True) for label in ("orla", "pell")
    ]
    assert words(*failures) == ["orla You are busy.", "pell You are busy."]


def test_a_line_is_stamped_by_the_farms_clock():
    [line] = lines(chat("orla", time=0), zone=ZoneInfo("Asia/Kolkata"))
    assert line.plain.startswith("05:30:00 ")


def test_a_tell_is_highlighted():
    [line] = lines(tell("hello"))
    assert [line.plain[span.start : span.end] for span in line.spans if span.style == TELL_STYLE] == [
        "Eve tells Orla: hello"
    ]


def test_other_events_are_worded_as_in_history():
    assert words(
        event("level", **{"from": 4, "to": 5}), event("novel", size=1), event("missed", count=7)
    ) == [
        "orla level 4 -> 5",
        "orla size=1",
        "7 not shown: events came too fast",
    ]


def test_a_flood_is_bounded_and_counted_and_spares_tells():
    gap, first, *rest = words(tell("urgent"), *(chat("orla", str(number)) for number in range(BACKLOG + 9)))
    assert (gap, first) == ("10 not shown: events came too fast", "orla Eve tells Orla: urgent")
    assert len(rest) == BACKLOG - 1


def test_the_lines_of_blows_and_spells_are_left_out():
    spell_words = event("chat", channel="spell_words", sender="Eve", guid=0, text="Malar Cazael", own=False)
    blow = event("server_text", text="You scorch Rat.", failure=False, combat=True)
    notice = event("server_text", text="Back in 5 minutes.", failure=False, combat=False)
    assert words(spell_words, blow, notice) == ["orla Back in 5 minutes."]
