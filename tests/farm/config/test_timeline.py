"""The week as the checks and the timeline see it."""

from datetime import UTC, datetime

import pytest

from farm.config.model import Member
from farm.config.timeline import timeline

TUESDAY = datetime(2026, 3, 3, tzinfo=UTC).timestamp()
FARM = {
    "farm": 'timezone = "UTC"',
    'accounts."h{1..4}"': 'online = "on-demand"',
    "accounts.pell": 'online = "manual"',
}


def fellowship(members, window, priority=0):
    day, start, until = window.split()
    schedule = f'[{{ days = ["{day}"], from = "{start}", until = "{until}" }}]'
    return f"members = {members}\npriority = {priority}\nschedule = {schedule}"


def test_the_higher_priority_has_the_account_for_as_long_as_it_is_on(load):
    config = load(
        FARM
        | {
            "fellowships.low": fellowship(["h1", "h2", "pell"], "tue 18:00 22:00"),
            "fellowships.high": fellowship(["h2/Alt", "h3"], "tue 20:00 01:00", priority=1),
        }
    )
    intervals = timeline(config, TUESDAY + 19 * 3600, TUESDAY + 26 * 3600)
    high = (Member("h2", "Alt"), Member("h3"))
    assert [
        ((each.start - TUESDAY) / 3600, (each.end - TUESDAY) / 3600, each.fellowships, each.sessions["home"])
        for each in intervals
    ] == [
        (19, 20, {"low": (Member("h1"), Member("h2"))}, 3),
        (20, 22, {"low": (Member("h1"),), "high": high}, 4),
        (22, 25, {"high": high}, 3),
        (25, 26, {}, 1),
    ]
    assert intervals[1].lost == {"low": {"h2": "high"}, "high": {}}


def test_no_time_has_no_intervals(load):
    assert timeline(load(), TUESDAY, TUESDAY) == []


@pytest.mark.parametrize(
    ("red", "blue", "when"),
    [
        ("tue 20:00 01:00", "wed 00:30 02:00", "Wednesday at 00:30"),
        ("sun 23:00 01:00", "mon 00:00 02:00", "Monday at 00:00"),
        ("sun 23:00 01:00", "sun 22:00 02:00", "Sunday at 23:00"),
    ],
)
def test_a_tie_while_both_are_on_is_a_clash(refusal, red, blue, when):
    tables = {
        "fellowships.red": fellowship(["h1..h3"], red),
        "fellowships.blue": fellowship(["h2..h4"], blue),
    }
    assert refusal(FARM | tables).startswith(
        f"fellowships.blue.members: clash with fellowships.red: both want h2, h3 on {when}, "
    )


def test_windows_that_only_touch_hand_an_account_over(load):
    tables = {
        "fellowships.red": fellowship(["h1"], "tue 00:00 12:00"),
        "fellowships.blue": fellowship(["h1"], "tue 12:00 24:00"),
    }
    intervals = timeline(load(FARM | tables), TUESDAY, TUESDAY + 86_400)
    assert [each.fellowships for each in intervals] == [{"red": (Member("h1"),)}, {"blue": (Member("h1"),)}]


def test_only_sessions_that_are_wanted_at_once_count_against_the_cap(load):
    tables = FARM | {
        "servers.home": 'host = "127.0.0.1"\nmax_sessions = 4\nreserve = 1',
        "fellowships.red": fellowship(["h1", "h2", "pell"], "tue 20:00 22:00"),
    }
    (warning,) = load(tables | {"fellowships.blue": fellowship(["h3", "h4"], "tue 22:00 23:00")}).warnings
    assert "accounts.pell.online" in warning
    _, warning = load(tables | {"fellowships.blue": fellowship(["h3", "h4"], "tue 21:45 23:00")}).warnings
    assert "max_sessions: 5 accounts are wanted online on Tuesday at 21:45" in warning


def test_a_manual_account_draws_a_warning_only_in_a_scheduled_fellowship(load):
    assert not load(FARM | {"fellowships.red": 'members = ["pell"]'}).warnings
    (warning,) = load(FARM | {"fellowships.red": fellowship(["h1", "pell"], "tue 18:00 22:00")}).warnings
    assert "accounts.pell.online" in warning
    assert 'set online = "on-demand"' in warning
