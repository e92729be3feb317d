from itertools import pairwise

import pytest

from actors.coordinator import Shutdown
from farm.control.protocol import RequestError
from farm.requests.verbs import parse_verb
from farm.wire.option_table import Option
from tests.virtual import hands


@pytest.fixture
def three(rig):
    rig.start(hands(3) + '[accounts.away]\nonline = "on-demand"').run_until_ready()
    return rig


def spoken(rig):
    """When each bot hears itself."""
    times = []
    rig.feed.listen(lambda event: event["kind"] == "chat" and event["data"]["own"] and times.append(rig.now))
    return times


def test_a_command_on_many_accounts_gives_one_result_each(three):
    results = three.request("say", target="all", text="hello")["results"]
    assert [(each["account"], each["ok"]) for each in results] == [
        ("h01", True),
        ("h02", True),
        ("h03", True),
        ("away", False),
    ]
    assert results[3]["detail"] == "not connected (offline)"


def test_stagger_spaces_the_accounts(three):
    times = spoken(three)
    three.must("say", target="h*", text="hello", stagger=5)
    assert [round(later - earlier) for earlier, later in pairwise(times)] == [5, 5]


def test_a_turn_that_comes_after_the_deadline_is_not_run(three):
    times = spoken(three)
    replies = three.submit("say", within=7, target="h*", text="hello", stagger=5)
    three.run_for(60)
    assert [each["ok"] for each in replies[0]["result"]["results"]] == [True, True, False]
    assert len(times) == 2


def test_a_stop_answers_what_is_under_way(three):
    replies = three.submit("say", target="h*", text="hello", stagger=100)
    three.run_for(1)
    three.coordinator.tell(Shutdown())
    three.run_for(1)
    assert [each["detail"] for each in replies[0]["result"]["results"]][1:] == ["the farm is stopping"] * 2


def test_a_change_is_answered_only_after_its_commit(rig):
    rig.start(hands(2, 1)).run_until_ready()
    rig.journal.locked = True
    result = rig.one("fellowship.disband", name="f1")
    assert (result["ok"], "has not stored it yet" in result["detail"]) == (False, True)


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("say", {"target": "all", "text": "x", "channel": "shout"}, "channel: "),
        ("options.set", {"target": "all", "options": {"0x35": True}}, 'unknown option "0x35"'),
        ("options.set", {"target": "all", "options": {}}, "at least one"),
        ("characters.create", {"account": "a", "name": "bot_07"}, "must be letters"),
        ("cmd", {"target": "all", "text": "@passwd old new", "extra": 1}, "extra: "),
        ("dance", {}, "unknown command"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(command, arguments, message):
    with pytest.raises(RequestError, match=message) as error:
        parse_verb(command, arguments)
    assert (error.value.code, "old new" in str(error.value)) == (2, False)


def test_a_target_that_matches_nobody_is_a_bad_request(three):
    with pytest.raises(RequestError, match="matches no account"):
        three.request("look", target="nobody")


def test_a_target_that_would_hold_up_the_dispatcher_is_a_bad_request(three):
    with pytest.raises(RequestError, match="wildcards"):
        three.request("look", target=",".join("*" * length for length in (150, 151)))


def test_a_batched_option_waits_for_save_and_a_configured_one_says_how_long_it_lasts(three):
    (character,) = three.world.accounts["h01"].characters
    assert (
        "until the next login"
        in three.one("options.set", target="h01", options={"allowgive": True})["detail"]
    )
    assert three.one("options.get", target="h01")["unsaved"] == ["AllowGive"]
    assert not character.options.has(Option.ALLOW_GIVE)
    three.must("options.save", target="h01")
    three.run_for(1)
    assert character.options.has(Option.ALLOW_GIVE)
    assert three.history("option_flush", "h01")[-1].data["trigger"] == "save"


def test_unsaved_options_are_flushed_by_the_timer_and_at_a_stop(three):
    three.must("options.set", target="h01", options={"ShowTooltips": False})
    three.run_for(400)
    three.must("options.set", target="h02", options={"ShowTooltips": False})
    three.run_for(81)
    three.stop()
    assert [(e.account, e.data["trigger"]) for e in three.history("option_flush")][3:] == [
        ("h01", "timer"),
        ("h02", "logout"),
    ]
    tooltips = [each.options.has(Option.SHOW_TOOLTIPS) for each in three.world.characters.values()]
    assert tooltips == [False, False, True]


@pytest.mark.parametrize("orders", [["release"], ["release", "resume"]])
def test_a_hold_is_answered_only_after_its_commit(rig, orders):
    rig.start(hands(1)).run_until_ready()
    for order in orders[:-1]:
        rig.must(order, target="h01", wait=60)
    rig.journal.locked = True
    result = rig.one(orders[-1], target="h01")
    assert (result["ok"], "has not stored it yet" in result["detail"]) == (False, True)
