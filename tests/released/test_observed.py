import sys

import pytest

from tests.released import offline, pins
from tests.released.shapes import Shapes
from tests.released.tour import take_tour


@pytest.mark.skipif(sys.platform == "win32", reason="the warning that it pins comes from a file's mode")
def test_a_running_farm_keeps_its_requests_replies_events_and_metrics(tmp_path):
    pins.check("running", take_tour(tmp_path))


@pytest.mark.parametrize("topic", offline.TOPICS)
def test_commands_that_need_no_running_farm_keep_their_json(topic, tmp_path):
    pins.check(topic, offline.TOPICS[topic](tmp_path))


def described(*samples):
    shapes = Shapes()
    for sample in samples:
        shapes.add("reply", sample)
    return list(shapes.lines())


@pytest.mark.parametrize(
    ("second", "holds"),
    [
        ({"level": 3, "place": None, "mana": 5}, True),
        ({"level": 3}, False),
        ({"level": "3", "place": None}, False),
        ({"level": 3.0, "place": None}, False),
        ({"level": 3, "place": {"landcell": 1}}, False),
    ],
    ids=["new key", "null left out", "text for a number", "fraction for an integer", "inner key renamed"],
)
def test_a_reply_may_gain_a_key_but_not_lose_or_retype_one(second, holds):
    first = {"level": 1, "place": {"cell": 1}}
    pinned = described(first, {"level": 3, "place": None})
    assert (pins.broken(pinned, described(first, second)) == []) is holds
