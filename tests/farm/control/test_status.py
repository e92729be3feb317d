import pytest

from farm.control.status import read_status
from farm.metrics.live_state import Earnings
from tests.virtual import hands

CONFIG = hands(1) + '[accounts.idle]\nonline = "manual"\ntags = ["mules", "alts"]\n'
READINGS = ("tags", "vitals", "place", "xp", "rtt", "resends")


def readings(rig, label):
    (account,) = (each for each in read_status(rig.live, rig.now)["accounts"] if each["account"] == label)
    return {key: account[key] for key in READINGS}


def test_an_account_in_the_world_shows_what_look_shows_and_its_link(rig):
    rig.start(CONFIG).run_until_ready()
    rig.run_for(10)
    look, link = rig.one("look", target="h01"), rig.live.counters["h01"].link
    link.nak_resends, link.timeout_resends, link.round_trip = 2, 3, 0.25
    seen = {key: look[key] for key in ("vitals", "place", "xp")}
    assert readings(rig, "h01") == {"tags": [], **seen, "rtt": 0.25, "resends": 5}


def test_an_account_that_has_logged_off_has_no_readings(rig):
    rig.start(CONFIG).run_until_ready()
    rig.run_for(10)
    rig.must("down", target="h01", wait=60)
    assert readings(rig, "h01") == dict.fromkeys(READINGS) | {"tags": [], "resends": 0}


def test_tags_follow_a_reload(rig):
    rig.start(CONFIG)
    assert readings(rig, "idle")["tags"] == ["alts", "mules"]
    rig.reload(CONFIG.replace('"mules", "alts"', '"mages"'))
    assert readings(rig, "idle")["tags"] == ["mages"]


def test_xp_an_hour_is_the_pace_of_the_last_quarter_of_an_hour():
    earnings = Earnings()
    earnings.add(100, now=0)
    assert [earnings.per_hour(now) for now in (1, 60, 120)] == [6000, 6000, 3000]
    for now in range(1, 1800):
        earnings.add(1, now)
    assert earnings.per_hour(1800) == pytest.approx(3600, rel=0.02)
    assert earnings.per_hour(2250) == pytest.approx(1800, rel=0.03)
    assert earnings.per_hour(2700) == 0
    earnings.add(100, now=86_400)
    assert earnings.per_hour(86_460) == 6000
