"""What leaves an account, and what still arrives when the coordinator is behind or the account fails."""

from contextlib import contextmanager
from unittest.mock import ANY, Mock

import pytest

from actors import messages
from farm.model.events import ServerText, Tell
from farm.model.facts import KnownCharacter
from farm.planning.agenda import Order
from farm.runtime.login.selection import CreateCharacter, RosterSeen
from farm.runtime.session import Session, offline_snapshot
from farm.runtime.signals import Fault, Stamped
from farm.runtime.social.options import OptionSent
from farm.runtime.world.enchantments import EnchantmentsChanged
from farm.runtime.world.objects import PlayerSeen
from farm.runtime.world.position import PositionState, Stepped
from farm.sim.world.sheets import NEW_CHARACTER_WORDS
from farm.wire.option_table import Option
from tests.virtual import hands

BOUND = 20


def explode(*_, **__):
    raise ZeroDivisionError


@pytest.fixture
def hand(rig, monkeypatch):
    """The server's side of a ready farm's only character. Somebody listens to the chat."""
    monkeypatch.setattr(messages, "MAX_WAITING_EVENTS", BOUND)
    (character,) = rig.add("h01", "Hand")
    rig.start(hands(1, 1)).run_until_ready()
    rig.run_for(5)
    rig.feed.listen(lambda _: None)
    return character


@contextmanager
def flooded(rig, *requests):
    """Hold the coordinator up, overfill the account's report, and only then pass the requests on."""
    coordinator = next(actor for actor in rig.dispatcher.living if str(actor) == "coordinator")
    take_turn, coordinator.take_turn = coordinator.take_turn, lambda: setattr(coordinator, "deadline", 1e9)
    replies = [rig.submit(command, **arguments) for command, arguments in requests]
    for number in range(2 * BOUND):
        rig.server.operator.announce(f"line {number}")
    rig.run_for(1)
    coordinator.messages_per_turn = len(requests)
    take_turn()
    yield replies
    rig.run_for(2)
    del coordinator.take_turn, coordinator.messages_per_turn
    rig.dispatcher.schedule(coordinator)
    rig.run_for(1)
    assert rig.live.events_dropped >= BOUND


def setting(**options):
    return "options.set", {"target": "h01", "options": options}


def details(replies):
    return [result["detail"] for each in replies for reply in each for result in reply["result"]["results"]]


@pytest.mark.usefixtures("hand")
def test_every_commands_result_comes_through_a_flood(rig):
    with flooded(rig, *[("look", {"target": "h01"})] * 2 * BOUND) as replies:
        pass
    assert details(replies) == ["0 nearby"] * 2 * BOUND


@pytest.mark.parametrize("changes", [1, 2, 3])
@pytest.mark.parametrize(
    "option", [Option.FELLOWSHIP_SHARE_LOOT, Option.ALLOW_GIVE], ids=["alone", "flushed"]
)
def test_release_restores_an_option_that_was_changed_during_a_flood(rig, hand, option, changes):
    was_on, save = hand.options.has(option), ("options.save", {"target": "h01"})
    values = [not was_on, was_on, not was_on][:changes]
    with flooded(rig, *(each for on in values for each in (setting(**{option.title: on}), save))):
        pass
    assert hand.options.has(option) == values[-1]
    assert rig.one("release", target="h01", wait=30)["detail"] == "released and offline"
    assert hand.options == NEW_CHARACTER_WORDS


def test_a_roster_that_came_during_a_flood_is_remembered(rig, hand):
    with flooded(rig):
        rig.server.operator.log_off(hand.name)
        rig.run_for(15)
        generation = rig.planner.bots["h01"].snapshot.generation + 1
        rig.actor("h01").actor_ref.tell(Order("h01", generation, CreateCharacter("Mule"), serial=0))
    assert {each.name for each in rig.planner.facts.all(KnownCharacter, "h01")} == {"Hand", "Mule"}


@pytest.mark.usefixtures("hand")
def test_somebody_whose_tell_came_during_a_flood_can_be_recruited(rig):
    rig.add("me", "My Main")
    with flooded(rig):
        me = rig.person("[accounts.me]\noptions = { FellowshipAutoAcceptRequests = true }")
        me.run_until_ready()
        me.must("tell", target="me", name="Hand", text="hello")
    rig.must("fellowship.recruit", name="f1", who="My Main")


@pytest.mark.usefixtures("hand")
def test_a_command_fails_at_once_if_its_accounts_actor_fails(rig, monkeypatch):
    monkeypatch.setattr(Session, "execute", explode)
    replies = [rig.submit("look", target="h01") for _ in range(2)]
    rig.run_for(1)
    assert details(replies) == ["the account's actor has failed"] * 2


def test_an_actor_that_fails_as_it_reports_loses_neither_a_result_nor_an_original_option(rig, hand):
    rig.actor("h01")._session.snapshot = explode  # noqa: SLF001
    command, arguments = setting(FellowshipShareLoot=True)
    replies = [rig.submit(command, **arguments)]
    rig.run_for(1)
    assert details(replies) == ["the session ended before the server had answered"]
    assert hand.options.has(Option.FELLOWSHIP_SHARE_LOOT)
    assert "FellowshipShareLoot" in {getattr(fact, "option", None) for fact in rig.journal.facts.values()}


@pytest.mark.usefixtures("hand")
def test_a_signal_costs_no_snapshot_and_no_report(rig):
    account = rig.actor("h01")
    session = account._session  # noqa: SLF001
    session.snapshot, account._tell = Mock(), Mock()  # noqa: SLF001
    session.context.publish(EnchantmentsChanged())
    session.context.publish(Stepped(session.context.state(PositionState).position))
    session.refuse(None, "")
    account.on_tick()
    assert (session.snapshot.call_count, account._tell.call_count) == (0, 0)  # noqa: SLF001


def test_what_a_waiting_report_keeps_is_bounded(monkeypatch):
    monkeypatch.setattr(messages, "MAX_WAITING_EVENTS", BOUND)
    monkeypatch.setattr(messages, "MAX_ACQUAINTANCES", BOUND)
    report = messages.Report("h01", offline_snapshot(1), 0)
    for n in range(50 * BOUND):
        news = (
            PlayerSeen(n, f"Player {n}"),
            Tell(f"Teller {n}", n, "hi", from_player=True),
            ServerText("hi", failure=False),
            RosterSeen(()),
            OptionSent(Option.ALLOW_GIVE, was_on=n % 2 == 0, on=n % 2 == 1),
            Fault("Chat", ValueError(n)),
        )
        stamped = tuple(Stamped(1, "Hand", each) for each in news)
        report = messages.Report("h01", offline_snapshot(2), n, stamped).replacing(report)
    assert (len(report.all_events), report.dropped) == (2 * BOUND, 6 * 50 * BOUND - 2 * BOUND)
    assert (report.snapshot.generation, report.obeyed, report.all_events[-3:]) == (
        2,
        n,
        (stamped[3], ANY, stamped[5]),
    )
