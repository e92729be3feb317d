from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from farm.config.moments import parse_moment

ZONE = ZoneInfo("Europe/Stockholm")
# The clocks went forward in the night before.
NOW = datetime.fromisoformat("2027-03-28T09:00+02:00").timestamp()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("8h", "2027-03-28T00:00+01:00"),
        ("1800", "2027-03-28T08:30+02:00"),
        (" Yesterday", "2027-03-27T00:00+01:00"),
        ("yesterday 8:15", "2027-03-27T08:15+01:00"),
        ("today", "2027-03-28T00:00+01:00"),
        ("20:00", "2027-03-27T20:00+01:00"),
        ("8pm", "2027-03-27T20:00+01:00"),
        ("12:30 AM", "2027-03-28T00:30+01:00"),
        ("yesterday 12pm", "2027-03-27T12:00+01:00"),
        ("8:00", "2027-03-28T08:00+02:00"),
        ("2026-12-25", "2026-12-25T00:00+01:00"),
        ("2026-12-25 20:00", "2026-12-25T20:00+01:00"),
        ("2026-12-25T20:00:00.500Z", "2026-12-25T20:00:00.5+00:00"),
    ],
)
def test_a_time_is_read_on_the_farms_clock(written, meant):
    assert parse_moment(written, NOW, ZONE) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "written", ["", "25:00", "13pm", "2026-02-30", "0001-01-01", "tomorrow", "-2h", "12/25"]
)
def test_anything_else_is_refused_with_examples(written):
    with pytest.raises(ValueError, match="is not a time; give one such as"):
        parse_moment(written, NOW, ZONE)
