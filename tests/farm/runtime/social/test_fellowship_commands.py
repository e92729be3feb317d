import pytest

from farm.runtime.login.lifecycle import LogOff
from farm.runtime.signals import Outcome
from farm.runtime.social.confirmations import Answer
from farm.runtime.social.fellowship import (
    AssignLeader,
    CreateFellowship,
    Disband,
    Dismiss,
    FellowshipState,
    QuitFellowship,
    ReadFellows,
    SetOpenness,
    WatchVitals,
)
from farm.runtime.social.invitations import Recruit
from farm.wire import fellowship as wire
from farm.wire.chat import SystemChat, WeenieError
from farm.wire.confirmations import ConfirmationRequest, QuestionKind
from farm.wire.login import PingRequest, PingResponse
from tests.sessions import ME, ORLA, PELL, fellow, fellowship, in_world

OPEN, CLOSE = wire.FellowshipPanel(open=True), wire.FellowshipPanel(open=False)
EFFECTS = [
    (QuitFellowship(), wire.FellowQuit(guid=ME), "left Turnips"),
    (Disband(), wire.FellowshipDisbanded(), "disbanded Turnips"),
    (Dismiss(ORLA), wire.FellowDismissed(guid=ORLA), "dismissed Orla"),
    (AssignLeader(ORLA), fellowship(ORLA, ME), "Orla leads"),
    (SetOpenness(open=True), fellowship(ME, ORLA, open=True), "opened"),
]


def update(guid, **changes):
    return wire.FellowUpdate(guid=guid, fellow=fellow(guid, **changes), kind=wire.UpdateKind.VITALS)


@pytest.fixture
def leader():
    return in_world().feed(fellowship(ME, ORLA)).forget()


def test_a_disbanding_never_hands_the_lead_on(leader):
    assert leader.execute(Disband()).sent() == [wire.FellowshipQuit(disband=True), PingRequest()]


def test_only_the_leader_dismisses_or_disbands():
    bot = in_world().feed(fellowship(ORLA, ME, PELL))
    assert bot.refusal(Dismiss(PELL)) == bot.refusal(Disband()) == "not the fellowship's leader"


@pytest.mark.parametrize("guid", [0, ME, PELL])
def test_only_another_member_is_dismissed(leader, guid):
    assert leader.refusal(Dismiss(guid)) == "that is not another member of the fellowship"


@pytest.mark.parametrize(("command", "effect", "detail"), EFFECTS)
def test_a_command_is_done_when_the_server_shows_its_effect(leader, command, effect, detail):
    outcome = leader.ask(command)
    leader.feed(effect, PingResponse())
    assert outcome == [Outcome(True, detail)]


@pytest.mark.parametrize("command", [command for command, _, _ in EFFECTS])
def test_a_command_that_the_server_drops_fails(leader, command):
    outcome = leader.ask(command)
    leader.feed(PingResponse())
    assert outcome == [Outcome(False, "the server ignored it")]


def test_a_creation_reports_the_fellowship_or_the_servers_reason():
    bot = in_world()
    refused = bot.ask(CreateFellowship("Turnips"))
    made = bot.feed(WeenieError(error=0x058B), PingResponse()).ask(CreateFellowship("Turnips"))
    bot.feed(fellowship(ME), PingResponse())
    assert refused + made == [
        Outcome(False, "An Olthoi cannot join a fellowship."),
        Outcome(True, "created Turnips"),
    ]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (update(PELL), Outcome(True, "Pell joined")),
        (SystemChat(text="Pell is busy."), Outcome(False, "Pell is busy")),
        (wire.FellowshipDisbanded(), Outcome(False, "no longer in the fellowship")),
    ],
)
def test_every_recruit_ends_in_a_joining_or_a_rebuff(leader, answer, expected):
    first, second = leader.ask(Recruit(PELL, "Pell")), leader.ask(Recruit(PELL, "Pell"))
    leader.feed(answer)
    assert first == second == [expected]


def test_the_panel_is_open_while_anything_wants_vitals_and_is_sent_once_per_change():
    bot = in_world()
    steps = [("top", True), ("top", True), ("healer", True), ("top", False), ("healer", False), ("x", False)]
    assert [bot.execute(WatchVitals(*step)).sent() for step in steps] == [[OPEN], [], [], [], [CLOSE], []]


def test_a_reading_opens_the_panel_just_long_enough(leader):
    outcome = leader.ask(ReadFellows())
    assert leader.sent() == [OPEN, PingRequest()]
    assert leader.feed(update(ORLA, health=7), PingResponse()).sent() == [CLOSE]
    me, orla = outcome[0].data["members"]
    full = {"current": 50, "maximum": 50}
    vitals = {"health": {"current": 7, "maximum": 50}, "stamina": full, "mana": full}
    assert orla == {
        "guid": ORLA,
        "name": "Orla",
        "level": 20,
        "leader": False,
        "vitals": vitals,
        "share_loot": False,
    }
    assert me["leader"]


def test_a_reading_does_not_close_the_panel_on_a_watcher(leader):
    leader.execute(ReadFellows(), WatchVitals("top", on=True)).feed(PingResponse())
    assert leader.sent(wire.FellowshipPanel) == [OPEN]


def test_a_reading_sends_nothing_behind_the_logoff(leader):
    assert leader.execute(ReadFellows()).execute(LogOff()).forget().feed(PingResponse()).sent() == []


def test_vitals_do_not_wake_the_planner_but_levels_do(leader):
    session = leader.session
    revision, quiet = session.revision, session.context.quiet_revision
    leader.feed(update(ORLA, health=7))
    assert (session.revision, session.context.quiet_revision) == (revision, quiet + 1)
    leader.feed(update(ORLA, level=21))
    assert session.revision != revision


@pytest.mark.parametrize("accept", [True, False])
def test_an_accepted_offer_counts_as_taken_until_the_server_has_caught_up(accept):
    offer = ConfirmationRequest(kind=QuestionKind.FELLOWSHIP, context=1, text="Orla")
    bot = in_world().feed(offer).execute(Answer(offer, accept))
    assert bot[FellowshipState].taken == accept
    assert not bot.feed(PingResponse())[FellowshipState].taken
