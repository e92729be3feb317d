import pytest

from farm.history.queries import Event
from farm.history.summaries import summarize

ROSTER = [{"name": "Orla", "deleting": False}, {"name": "Mule", "deleting": True}]


@pytest.mark.parametrize(
    ("kind", "data", "words"),
    [
        ("state_changed", {"from": "queued", "to": "connecting", "reason": None}, "queued -> connecting"),
        (
            "state_changed",
            {"from": "entering", "to": "backoff", "reason": "full"},
            "entering -> backoff: full",
        ),
        (
            "selector_assigned",
            {"selector": "slot 0", "name": "Orla", "guid": 0x50000001},
            "plays Orla (0x50000001), chosen by: slot 0",
        ),
        (
            "roster_changed",
            {"characters": ROSTER, "added": ["Orla"], "removed": []},
            "2 characters; added: Orla; being deleted: Mule",
        ),
        (
            "fellowship_changed",
            {"leader": "Orla", "members": ["Orla"], "joined": [], "left": ["Pell"]},
            "red: 1 member, led by Orla; left: Pell",
        ),
        ("fellowship_changed", {"leader": None, "members": []}, "red: the last bot has left it"),
        ("option_set", {"option": "ShareXP", "value": True}, "ShareXP=on"),
        ("option_flush", {"changed": {"AllowGive": False}, "trigger": "save"}, "AllowGive=off (save)"),
        ("tell", {"sender": "Pell", "guid": 2, "text": "{hi}"}, "Pell tells: {hi}"),
        ("level", {"from": 9, "to": 10}, "level 9 -> 10"),
        ("death", {"text": "You were killed by a Drudge!"}, "You were killed by a Drudge!"),
        (
            "allegiance_changed",
            {"patron": "Pell", "monarch": "Ash", "vassals": ["Bo", "Cy"], "rank": 2},
            "rank 2; patron: Pell; monarch: Ash; vassals: Bo, Cy",
        ),
        (
            "allegiance_changed",
            {"patron": None, "monarch": None, "vassals": [], "rank": 0},
            "in no allegiance",
        ),
        ("override_changed", {"what": "disband", "until": None}, "red: disband"),
        (
            "override_changed",
            {"what": "disband", "until": "2030-01-02T03:04:05Z"},
            "red: disband, until 2030-01-02T03:04:05Z",
        ),
        ("weather", {"sky": "grey", "wind": 3}, 'sky="grey" wind=3'),
        ("state_changed", {"to": "queued"}, 'to="queued"'),
    ],
)
def test_an_event_is_put_in_its_kinds_words_or_else_as_keys_and_values(kind, data, words):
    assert summarize(Event(1, 0.0, kind, "orla", 1, "Orla", "red", data)) == words
