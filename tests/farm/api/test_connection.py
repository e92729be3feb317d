from datetime import UTC, datetime
from types import NoneType
from typing import Literal, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from farm.api import (
    Chat,
    FarmError,
    FellowshipReport,
    NotInWorldError,
    NotRunningError,
    Reloaded,
    Status,
    Tell,
    UsageError,
    connect,
)
from farm.model.plain import to_json
from tests.captures import DATA
from tests.scripted_farm import TIMEOUT, eventually, scripted_farm, write_farm

OPEN_TO_OFFERS = "options = { IgnoreFellowshipRequests = false, FellowshipAutoAcceptRequests = true }"
ACCOUNTS = {
    "orla": 'tags = ["mages"]',
    "pell": 'tags = ["mages"]',
    "host": "",
    "guest": OPEN_TO_OFFERS,
    "greeter": 'behaviours = ["mine.py:Greeter"]',
    "asleep": 'online = "manual"',
}
GREETER = """
class Greeter(Behaviour):
    def on_tell(self, bot: Bot, tell: Tell) -> None:
        bot.tell(tell.sender, f"{bot.character.name} is level {bot.character.level}.")
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    red = '[fellowships.red]\nleader = "orla"\nmembers = ["pell"]\n'
    with scripted_farm(tmp_path_factory.mktemp("farm"), ACCOUNTS, GREETER, red) as running:
        yield running


@pytest.fixture
def farm(running):
    return running[0]


def test_a_script_imports_lists_runs_and_records_routes(farm):
    imported = farm.import_route(DATA / "imports" / "vtank-nav" / "meadow-circular.nav", "meadow")
    assert (imported["waypoints"], imported["written"]) == (5, True)
    assert [each["name"] for each in farm.routes()["routes"]] == ["meadow"]
    assert len(farm.route("meadow")["lines"]) == 5
    assert farm.bot("asleep").run_route("meadow").detail.startswith("runs meadow, once it is in the world")
    assert farm.bot("asleep").auto()
    with pytest.raises(UsageError, match='did you mean "meadow"'):
        farm.bots().run_route("medow")
    assert farm.bot("orla").record_route("pell", "mine")
    assert "The recording goes on" in farm.bot("orla").save_route("mine").detail
    assert farm.bot("orla").save_route("mine", discard=True)


def test_a_report_has_a_row_for_each_account(farm):
    eventually(lambda: farm.report()["characters"][0]["online_seconds"] > 0)
    assert [row["account"] for row in farm.report()["characters"]] == list(ACCOUNTS)
    with pytest.raises(UsageError, match="must be in the past"):
        farm.report(since=datetime(2999, 1, 1, tzinfo=UTC))


def test_a_group_gives_one_result_for_each_account(farm):
    results = farm.bots("tag:mages").say("ready", channel="fellowship")
    assert results
    assert [(result.account, result.detail) for result in results] == [("orla", "said"), ("pell", "said")]


def test_a_group_with_one_failure_is_false_and_names_it(farm):
    results = farm.bots("host,asleep").staggered(0.01).say("hello")
    assert not results
    with pytest.raises(FarmError, match=r"^asleep: not connected"):
        results.check()


def test_events_are_typed_and_filtered_by_kind_and_account(farm):
    events = farm.events(kinds=["tell"], accounts="host", timeout=TIMEOUT)
    farm.bot("orla").say("aloud")
    farm.bot("orla").tell("Guest", "not this")
    farm.bot("orla").tell("Host", "this")
    event = next(events)
    assert isinstance(event, Tell)
    assert (event.account, event.sender, event.text, event.from_player) == ("host", "Orla", "this", True)


def test_events_carry_historys_id_and_one_sequence_for_every_listener(farm):
    tells, everything = farm.events(Tell, timeout=TIMEOUT), farm.events(timeout=TIMEOUT)
    farm.bot("orla").tell("Host", "first")
    farm.bot("orla").tell("Host", "second")
    first, second = next(tells), next(tells)
    between = [next(everything)]
    while between[-1].sequence < second.sequence:
        between.append(next(everything))
    assert [each.sequence for each in between] == list(range(between[0].sequence, second.sequence + 1))
    assert [(each.id, each.sequence) for each in between if each in (first, second)] == [
        (first.id, first.sequence),
        (second.id, second.sequence),
    ]
    stored = [each.id for each in between if each.id and each.sequence >= first.sequence]
    assert stored == list(range(first.id, second.id + 1))


def conforms(value, kind):
    """Whether a JSON value is of that type, with exactly its keys."""
    origin, arguments = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        return value.keys() == hints.keys() and all(conforms(value[key], hints[key]) for key in hints)
    if origin is list:
        return all(conforms(each, arguments[0]) for each in value)
    if origin is Literal:
        return value in arguments
    if origin:
        return NoneType in arguments if value is None else conforms(value, arguments[0])
    return type(value) is kind


def test_the_statuses_are_what_their_types_say(farm):
    (red,) = farm.fellowships()
    assert (len(red["fellows"]), conforms(red, FellowshipReport)) == (2, True)
    assert conforms(farm.status(), Status)
    assert conforms(farm.reload(), Reloaded)


def test_a_result_has_typed_fields_beside_its_data(running):
    farm, server = running
    orla = farm.bot("orla")
    answered, seen = orla.cmd("@pop"), orla.look()
    server.call(lambda server: server.world.command_log.clear())
    assert list(answered.lines) == answered.data["lines"] != []
    assert (seen.level, seen.vitals, seen.place) == (orla.character.level, orla.vitals, orla.place)
    assert to_json(seen.nearby) == seen.data["nearby"] != []
    listed = orla.list_characters()
    assert (listed.characters[0].name, to_json(listed.characters)) == ("Orla", listed.data["characters"])
    assert orla.set_options({"AllowGive": True}).options == {"AllowGive": "already so"}
    failed = farm.bot("asleep").look()
    assert (failed.ok, failed.nearby, failed.place) == (False, (), None)


def test_events_end_when_their_time_is_up(farm):
    assert list(farm.events(kinds="death", timeout=0.01)) == []


def test_a_behaviour_answers_through_the_same_bot(farm):
    pell = farm.bot("pell")
    pell.tell("Greeter", "hello").check()
    assert pell.wait_for(Tell, lambda tell: tell.sender == "Greeter", TIMEOUT).text == "Greeter is level 1."


def test_wait_for_finds_an_event_that_came_before_the_call_and_only_once(farm):
    farm.bot("host").say("early").check()
    host, early = farm.bot("host"), lambda chat: chat.text == "early"
    assert host.wait_for(Chat, early, TIMEOUT).own
    assert host.wait_for(Chat, early, 0) is None


def test_a_refused_tell_is_a_false_result(farm):
    result = farm.bot("host").tell("Nobody", "hello")
    assert not result
    assert "not available" in result.detail


@pytest.mark.parametrize("text", ["@acehelp", "  @acehelp", "x\n@acehelp"])
def test_say_and_tell_never_run_a_command(running, text):
    farm, server = running
    assert not farm.bot("host").say(text)
    assert not farm.bot("host").tell("Orla", text)
    assert server.call(lambda server: list(server.world.command_log)) == []


def test_snapshots_show_what_the_server_said(farm):
    orla = farm.bot("orla")
    assert (orla.state, orla.character.name, orla.character.level) == ("in_world", "Orla", 1)
    assert (orla.fellowship.name, orla.fellowship.leader) == ("red", "Orla")
    assert sorted(orla.fellowship.members) == ["Orla", "Pell"]
    assert orla.options["FellowshipShareXP"]
    assert orla.vitals.health.maximum > 0
    assert orla.place.cell > 0
    assert orla.allegiance is None
    assert "Pell" in {each.name for each in orla.nearby}


@pytest.mark.parametrize("part", ["character", "vitals", "place", "options", "nearby"])
def test_an_offline_account_has_no_character(farm, part):
    assert farm.bot("asleep").snapshot().character is None
    with pytest.raises(NotInWorldError):
        getattr(farm.bot("asleep"), part)


def test_a_bot_holds_a_fellowship_that_the_farm_does_not_manage(farm):
    host = farm.bot("host")
    assert "configured fellowship" in host.create_fellowship("RED").detail
    host.create_fellowship("Public").check()
    assert "no bot has seen Nobody" in host.recruit("Nobody").detail
    host.recruit("guest").check()
    assert sorted(host.fellowship.members) == ["Guest", "Host"]
    host.dismiss("Guest").check()
    assert host.fellowship.members == ("Host",)
    host.quit_fellowship().check()
    assert host.fellowship is None


def test_the_direct_verbs_leave_a_configured_fellowship_alone(farm):
    assert farm.bot("orla").dismiss("Pell").detail == "the configured fellowship red wants this account"


def test_a_configured_fellowship_is_steered_by_name(farm):
    farm.set_leader("red", "pell").check()
    eventually(lambda: farm.fellowships("red")[0]["leader"] == "Pell")
    farm.auto("red").check()
    eventually(lambda: farm.bot("orla").fellowship.leader == "Orla")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda farm: farm.bot("nobody"),
        lambda farm: farm.bot("all"),
        lambda farm: farm.bots("tag:none").say("hello"),
        lambda farm: farm.bot("orla").say("hello", channel="loud"),
        lambda farm: farm.events(kinds=["tells"]),
    ],
)
def test_a_mistake_in_the_script_raises(farm, mistake):
    with pytest.raises(UsageError):
        mistake(farm)


def test_connect_says_when_no_farm_runs(tmp_path):
    with pytest.raises(NotRunningError, match="farm run"):
        connect(write_farm(tmp_path, 9000, {"orla": ""}))
