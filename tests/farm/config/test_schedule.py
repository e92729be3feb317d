import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from farm.config.schedule import Schedule, parse_window

STOCKHOLM = "Europe/Stockholm"
ZONED = {"farm": f'timezone = "{STOCKHOLM}"'}


def schedule(*windows, zone=STOCKHOLM):
    """Each window is written as `20:00 01:00 tue fri`."""
    tables = [
        {"from": start, "until": until} | ({"days": days} if days else {})
        for start, until, *days in map(str.split, windows)
    ]
    return Schedule(zone, tuple(map(parse_window, tables)))


def unix(text):
    return datetime.fromisoformat(f"2026-{text}").timestamp()


def test_a_window_holds_its_start_and_not_its_end_across_midnight():
    tuesdays = schedule("20:00 01:00 tue")
    opens, closes = unix("03-03 20:00+01"), unix("03-04 01:00+01")
    assert tuesdays.at(opens - 0.5) == (False, opens)
    assert tuesdays.at(opens) == tuesdays.at(closes - 0.5) == (True, closes)
    assert tuesdays.at(closes) == (False, unix("03-10 20:00+01"))


def test_windows_that_touch_or_overlap_are_one_even_across_the_end_of_the_week():
    joined = schedule("22:00 24:00 Sunday", "00:00 02:00 mon", "01:00 03:00 mon")
    assert joined.at(unix("03-01 22:00+01")) == (True, unix("03-02 03:00+01"))


@pytest.mark.parametrize("windows", [["00:00 24:00"], ["06:00 06:00"], ["08:00 20:00", "20:00 08:00"]])
def test_a_schedule_with_no_pause_has_no_boundary(windows):
    assert schedule(*windows).at(unix("03-28 12:00+01")) == (True, math.inf)


def test_windows_are_cut_to_the_span_that_is_asked_for():
    start, end = unix("03-03 21:00+01"), unix("03-04 20:30+01")
    assert schedule("20:00 22:00").windows(start, end) == [(start, start + 3600), (end - 1800, end)]


def test_a_skipped_time_is_the_moment_of_the_change():
    midnight = unix("03-29 00:00+01")
    assert schedule("02:30 04:00").at(midnight) == (False, unix("03-29 03:00+02"))
    assert schedule("02:10 02:50 sun").at(midnight) == (False, unix("04-05 02:10+02"))
    assert schedule("02:50 02:10 sun", "00:00 24:00 sat").at(midnight - 1) == (True, midnight)
    assert schedule("00:00 02:10", "02:50 05:00").at(midnight) == (True, unix("03-29 05:00+02"))


def test_a_repeated_time_is_the_first_of_the_two():
    nights = schedule("01:00 02:30")
    assert nights.at(unix("10-25 01:00+02")) == (True, unix("10-25 02:30+02"))
    assert nights.at(unix("10-25 02:15+01")) == (False, unix("10-26 01:00+01"))


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        (STOCKHOLM, "03-28"),
        (STOCKHOLM, "10-24"),
        ("America/Havana", "10-31"),
        ("Australia/Lord_Howe", "10-03"),
    ],
)
def test_it_is_open_when_the_latest_time_that_the_clock_has_shown_is_in_a_window(zone, day):
    nights = schedule("23:30 00:20", "02:15 02:45", zone=zone)
    start = int(unix(f"{day} 00:00+00"))
    latest = ""
    for now in range(start, start + 2 * 86_400, 300):
        latest = max(latest, f"{datetime.fromtimestamp(now, ZoneInfo(zone)):%m%d %H:%M}")
        clock = latest[-5:]
        is_open, boundary = nights.at(now)
        assert is_open == (not "00:20" <= clock < "23:30" or "02:15" <= clock < "02:45")
        assert boundary > now
        assert nights.at(boundary)[0] != is_open


def test_the_config_gives_a_schedule_in_the_farms_zone(load):
    body = 'leader = "orla"\nschedule = [{ days = ["tue", "fri"], from = "20:00", until = "01:00" }]'
    loaded = load(ZONED | {"fellowships.red": body}).fellowships["red"].schedule
    assert {loaded} == {schedule("20:00 01:00 fri tue")}


@pytest.mark.parametrize(
    ("written", "start"),
    [
        ("[]", "must be a list of windows"),
        ('{ from = "20:00", until = "21:00" }', "must be a list of windows"),
        ('[{ from = "20:00", until = "21:00" }, "tue"]', "window 2: must be a table"),
        ('[{ from = "20:00" }]', "window 1: until is missing"),
        ('[{ from = "20:00", untill = "21:00" }]', 'window 1: unknown key "untill"; did you mean "until"?'),
        ('[{ from = "20:00", until = "24:01" }]', "window 1: until is not a time of day"),
        ('[{ from = 20:00:30, until = "21:00" }]', "window 1: from is not a time of day"),
        ('[{ days = [], from = "20:00", until = "21:00" }]', "window 1: days must be a list"),
        ('[{ days = ["mon-fri"], from = "20:00", until = "21:00" }]', 'window 1: unknown day "mon-fri"'),
    ],
)
def test_a_bad_schedule_is_refused_and_draws_no_clash(refusal, written, start):
    tables = {
        "fellowships.red": f'leader = "orla"\nschedule = {written}',
        "fellowships.blue": 'leader = "orla"\nschedule = [{ from = "08:00", until = "09:00" }]',
    }
    assert refusal(ZONED | tables).startswith(f"fellowships.red.schedule: {start}")


@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("", 'as in timezone = "Europe/Stockholm"'),
        ('timezone = "Europe/Stokholm"', 'did you mean "Europe/Stockholm"?'),
        ('timezone = "new york"', 'did you mean "America/New_York"?'),
        ('timezone = "../zone"', 'such as "Europe/Stockholm" or "UTC"'),
    ],
)
def test_a_schedule_needs_a_known_time_zone(refusal, line, end):
    body = 'leader = "orla"\nschedule = [{ from = "20:00", until = "21:00" }]'
    problem = refusal({"farm": line, "fellowships.red": body})
    assert problem.startswith("farm.timezone: ")
    assert problem.endswith(end)
