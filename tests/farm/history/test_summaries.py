from datetime import UTC, datetime

import pytest

from farm.history.queries import StoredEvent, summarize

ROSTER = [{"name": "Orla", "deleting": False}, {"name": "Mule", "deleting": True}]
FLAGS = {"share_xp": True, "even_split": True, "open": False, "locked": False}
ALONE = {"leader": "Orla", "members": ["Orla"], "joined": [], "left": [], **FLAGS}
LOCAL_TIME = datetime.fromisoformat("2030-01-02 03:04:05")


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
            ALONE | {"left": ["Pell"]},
            "red: 1 member, led by Orla; sharing even; left: Pell",
        ),
        (
            "fellowship_changed",
            ALONE | {"even_split": False, "open": True},
            "red: 1 member, led by Orla; sharing proportional, open",
        ),
        (
            "fellowship_changed",
            ALONE | {"share_xp": False, "locked": True},
            "red: 1 member, led by Orla; sharing off, locked",
        ),
        (
            "fellowship_state_changed",
            {
                "from": "formed",
                "to": "forming",
                "reason": None,
                "missing": [{"who": "pell", "reason": "offline"}],
            },
            "red: formed -> forming; missing: pell (offline)",
        ),
        (
            "roster_changed",
            {"characters": ROSTER, "added": [], "removed": [], "restored": ["Orla"]},
            "2 characters; restored: Orla; being deleted: Mule",
        ),
        (
            "roster_changed",
            {"characters": ROSTER[:1], "added": [], "removed": []},
            "1 character; none being deleted",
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
            {"what": "disband", "until": LOCAL_TIME.astimezone(UTC).isoformat()},
            f"red: disband, until 2030-01-02 03:04:05 {LOCAL_TIME.astimezone():%Z}",
        ),
        ("weather", {"sky": "grey", "wind": 3}, 'sky="grey" wind=3'),
        ("state_changed", {"to": "queued"}, 'to="queued"'),
    ],
)
def test_an_event_is_put_in_its_kinds_words_or_else_as_keys_and_values(kind, data, words):
    assert summarize(StoredEvent(1, 0.0, kind, "orla", 1, "Orla", "red", data)) == words
