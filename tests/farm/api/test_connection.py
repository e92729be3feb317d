import pytest

from farm.api import Chat, FarmError, NotInWorldError, NotRunningError, Tell, UsageError, connect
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
