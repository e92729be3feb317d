from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from farm.model.events import Death, Level, Tell
from farm.notify.news import News, day_ending


def tell(sender, text, *, from_player=True):
    return Tell(sender, 1, text, from_player, character="Orla")


def told(*events):
    news = News()
    for each in events:
        news.hear(each, 0)
    return [(each.title, each.body) for each in news.messages(3)]


def test_what_comes_together_is_one_message_of_each_kind():
    deaths = Death("A cow slays you!", character="Orla"), Death("", character="Pell")
    assert told(tell("Wyn", "hi"), *deaths, Level(4, 5, character="Orla")) == [
        ("1 tell", "Wyn tells Orla: hi"),
        ("2 deaths", "Orla died: A cow slays you!\nPell died"),
        ("1 new level", "Orla is now level 5"),
    ]


def test_an_npc_is_not_passed_on():
    assert told(tell("Town Crier", "hear ye", from_player=False)) == []


def test_a_tell_is_one_short_line_without_a_password():
    [(_, body)] = told(tell("Wyn", "a\nWhat to do: " + "b" * 999), tell("Wyn", "@passwd old new"))
    first, second = body.split("\n")
    assert (len(first) < 300, second) == (True, "Wyn tells Orla: @passwd [hidden]")


@pytest.mark.parametrize("senders", [1, 500])
def test_an_hours_flood_of_tells_is_a_few_messages_that_count_every_one(senders):
    news, messages = News(), []
    for second in range(3600):
        news.hear(tell(f"Pest {second % senders}", "buy gold"), second)
        messages += news.messages(second)
    messages += news.messages()
    assert len(messages) < 40
    assert sum(int(each.title.split()[0]) for each in messages) == 3600


def test_one_senders_flood_does_not_hide_another():
    assert "Wyn tells Orla: help" in told(*[tell("Pest", "buy gold")] * 100, tell("Wyn", "help"))[0][1]


@pytest.mark.parametrize(
    ("at", "hours"), [("00:00", [24, 24, 23]), ("02:30", [24, 24, 23]), ("08:00", [24, 23, 24])]
)
def test_the_report_is_due_once_a_day_on_the_farms_clock(at, hours):
    zone, minutes = ZoneInfo("Europe/Stockholm"), int(at[:2]) * 60 + int(at[3:])
    start = datetime(2026, 3, 27, 12, tzinfo=zone).timestamp()  # the clocks go forward on the 29th
    looks = [start + 600 * number for number in range(3 * 144)]
    days = [day for now in looks if (day := day_ending(now, now + 600, minutes, zone))]
    assert [(until - since) / 3600 for since, until in days] == hours
    assert f"{datetime.fromtimestamp(days[0][1], zone):%d %H:%M}" == f"28 {at}"
