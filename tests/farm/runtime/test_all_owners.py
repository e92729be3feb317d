"""What holds for every owner in `OWNERS` and for every command, so that a new one cannot be forgotten."""

from dataclasses import dataclass, fields, replace
from types import MethodType

import pytest

from farm.model.commands.allegiance import Swear
from farm.model.commands.chat import RunOnLogin, Say
from farm.model.commands.travel import Recall
from farm.model.commands.verb import Command
from farm.model.events import ServerText, Tell
from farm.model.phase import Phase
from farm.runtime.login.lifecycle import Connect
from farm.runtime.owner import Owner, handles
from farm.runtime.session import OWNERS, offline_snapshot
from farm.runtime.signals import CommandRefused, Fault, Finished
from farm.runtime.social.fellowship import ReadFellows, WatchVitals
from farm.runtime.social.invitations import Recruit
from farm.runtime.social.options import SetOptions
from farm.runtime.world.position import PositionState
from farm.wire import login, magic
from farm.wire.appraisal import Appraisal
from farm.wire.buffer import Direction
from farm.wire.chat import HearTell, SystemChat, Talk
from farm.wire.confirmations import ConfirmationRequest
from farm.wire.message import decode, encode
from farm.wire.movement import MotionKind, MotionState, UpdateMotion
from farm.wire.object_parts import IS_PLAYER, Description, Physics
from farm.wire.objects import CreateObject, PlayerCreate
from farm.wire.option_table import Option
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInstanceId, PrivateInt
from tests import captures
from tests.sessions import ALT, ME, ORLA, PELL, Driver, at_roster, fellowship, in_world, roster

TELL = HearTell(text="hi", sender="Orla", guid=ORLA, recipient=ME)
BOOKKEEPING = {"context", "_context", "revision", "_copied_at"}
COMMANDS = sorted(
    (kind for kind in Command.__subclasses__() if kind.__module__.startswith("farm.")),
    key=lambda kind: kind.__name__,
)
ENDINGS = pytest.mark.parametrize("end", [login.LoggedOff(), login.AccountBoot()], ids=["logoff", "boot"])


def recorded_stay():
    """A monarch's roster, its guid, and what it was sent until somebody spoke in the allegiance's room."""
    said = next(each.line for each in captures.messages(10) if each.line["name"] == "TurbineChat")
    monarch = captures.index_entry(10)["clients"][0]
    stay = [
        (each.data, decode(each.data, each.direction))
        for each in captures.messages(10)
        if each.direction is Direction.TO_CLIENT
        and each.line["client_port"] == monarch["client_port"]
        and each.line["frame"] <= said["frame"]
    ]
    listed = next(message for _, message in stay if isinstance(message, login.CharacterList))
    guid = next(message.guid for _, message in stay if isinstance(message, PlayerCreate))
    ready = next(n for n, (_, message) in enumerate(stay) if isinstance(message, login.EnterWorldReady))
    return listed, guid, [data for data, _ in stay[ready + 1 :]]


def busy():
    """A session in which every owner holds something."""
    listed, guid, messages = recorded_stay()
    bot = at_roster(listed).choose(guid).feed(*messages)
    bot.feed(fellowship(guid), ConfirmationRequest(kind=1, context=1, text="Orla"))
    bot.feed(
        magic.UpdateEnchantment(enchantment=magic.Enchantment(spell=2, modifier_type=0, modifier_value=1))
    )
    bot.feed(magic.LearnSpell(spell=magic.LayeredSpell(spell=2)), Appraisal(guid=PELL, success=True))
    bot.feed(PrivateInt(key=IntProperty.COMBAT_MODE, value=magic.CombatMode.MAGIC))
    stamps = {"instance": 1, "stamp": 1, "server_control_stamp": 0}
    bot.feed(UpdateMotion(guid=guid, kind=MotionKind.STATE, stance=0x49, state=MotionState(), **stamps))
    bot.feed(PrivateInstanceId(key=11, value=0x80000001))
    here = bot[PositionState].position
    there = replace(here, origin=(here.origin[0] + 10, *here.origin[1:]))
    pell = Description(name="Pell", class_id=1, item_type=0x10, behaviour=IS_PLAYER)
    bot.feed(CreateObject(guid=PELL, physics=Physics(state=0, position=there), description=pell))
    for command in (
        Swear("Pell"),
        Recall("marketplace"),
        Recruit(ORLA, "Orla"),
        SetOptions({Option.ALLOW_GIVE: False}),
        WatchVitals("top", on=True),
        ReadFellows(),
        RunOnLogin(("@pop", "@pop")),
        *[Say("hi")] * 8,
    ):
        bot.ask(command)
    assert bot.events(CommandRefused) == []
    return bot


def contents(owners):
    """All that each owner holds, private attributes included."""
    return {type(owner): attributes(owner) for owner in owners}


def attributes(thing):
    """An object that compares by identity is opened up in turn."""
    if isinstance(thing, MethodType):
        return thing.__func__
    if isinstance(thing, Owner):
        thing.snapshot()
    elif type(thing).__eq__ is not object.__eq__ or not hasattr(thing, "__dict__"):
        return thing
    return {n: attributes(v) for n, v in vars(thing).items() if n not in BOOKKEEPING}


def fresh():
    return contents(Driver().session.owners)


def listener(*kinds, react=lambda _: None):
    """An extra owner that keeps what it gets in `seen`."""

    @dataclass(frozen=True)
    class State:
        pass

    class Listener(Owner[State]):
        empty = State()
        seen = ()

        @handles(*kinds)
        def _listen(self, subject):
            self.seen += (subject,)
            react(self.context)

    return Listener


def playing(*extra):
    return at_roster(owners=(*extra, *OWNERS), faults=True).enter().forget()


def test_the_busy_session_fills_every_owner():
    """If this fails for a new owner, make `busy` fill it."""
    assert [type(owner) for owner in busy().session.owners if owner.snapshot() == owner.empty] == []


@ENDINGS
def test_after_a_relog_to_another_character_no_owner_holds_anything_of_the_first(end):
    bot = busy().feed(end)
    if bot.phase is Phase.OFFLINE:
        bot.connect()
    bot.feed(roster(ME, ALT)).forget().enter(ALT)
    newcomer = at_roster().enter(ALT)
    assert contents(bot.session.owners) == contents(newcomer.session.owners)
    assert bot.wait(30).sent() == newcomer.wait(30).sent()


def test_every_owner_is_as_new_when_the_connection_has_ended():
    assert contents(busy().feed(login.AccountBoot()).session.owners) == fresh()


@ENDINGS
def test_every_command_under_way_ends_in_exactly_one_outcome(end):
    tickets = [each.event.ticket for each in busy().feed(end).log if isinstance(each.event, Finished)]
    assert sorted(tickets) == list(range(15))


@pytest.mark.parametrize("kind", COMMANDS, ids=lambda kind: kind.__name__)
def test_a_command_from_an_old_generation_is_refused_and_sends_nothing(kind):
    bot = in_world().log_off()
    if Phase.IN_WORLD in kind.phases:
        bot.enter(ALT)
    command = kind(*[None] * len(fields(kind)))
    assert bot.refusal(command, generation=1) == "it was meant for generation 1, and this is 2"


def test_every_command_of_an_owner_is_tested_and_has_no_second_handler():
    handled = [kind for owner in Driver().session.owners for kind, *_ in owner.handlers()]
    commands = [kind for kind in handled if issubclass(kind, Command)]
    assert len(commands) == len(set(commands))
    assert set(commands) <= set(COMMANDS)


def test_events_keep_one_order_when_a_listener_issues_a_command():
    def answer(context):
        context.issue(Say("@pop"))
        context.issue(Say("hello"))
        context.publish(ServerText("published later", failure=False))

    witness = listener(Tell, ServerText, CommandRefused)
    bot = playing(listener(Tell, react=answer), witness)
    events = bot.feed(TELL).events()
    assert [type(event) for event in events] == [Tell, ServerText, CommandRefused]
    assert (list(bot.owner(witness).seen), bot.sent(Talk)) == (events, [Talk(text="hello")])


def test_a_listeners_command_does_not_outlive_its_generation():
    bot = playing()
    bot.session.context.issue(Say("hello"))
    (refused,) = bot.feed(login.LoggedOff()).events(CommandRefused)
    assert (refused.reason, bot.sent()) == ("it was meant for generation 1, and this is 2", [])


def test_a_listener_that_raises_harms_no_other():
    clumsy, careful = listener(Tell, react=lambda _: 1 / 0), listener(Tell)
    bot = playing(clumsy, careful).feed(TELL, TELL)
    assert [type(event) for event in bot.events()] == [Tell, Fault] * 2
    assert (len(bot.owner(careful).seen), bot.phase) == (2, Phase.IN_WORLD)


def test_a_callback_that_raises_at_the_barrier_harms_no_other():
    bot = playing()
    bot.session.context.settle(lambda _: 1 / 0)
    outcome = bot.ask(Say("hello"))
    assert (len(bot.feed(login.PingResponse()).events(Fault)), len(outcome)) == (1, 1)


def test_two_consumers_of_one_message_both_get_it():
    second = listener(HearTell)
    bot = playing(second).feed(TELL)
    assert (bot.owner(second).seen, len(bot.events(Tell))) == ((TELL,), 1)


def test_a_message_with_no_consumer_is_counted():
    bot = in_world().feed(login.DatCheckDone(), SystemChat(text="Welcome"))
    assert bot.counters.unhandled_messages == 1


def test_reset_runs_in_the_order_of_registration():
    bot, order = in_world(), []
    for owner in bot.session.owners:
        owner.reset = lambda owner=owner: order.append(type(owner))
    bot.feed(login.LoggedOff())
    assert order == list(OWNERS)


def test_reset_can_be_repeated_and_then_raises_no_revision():
    owners = busy().feed(login.AccountBoot()).session.owners
    revisions = [owner.revision for owner in owners]
    for owner in owners:
        owner.reset()
    assert (contents(owners), [owner.revision for owner in owners]) == (fresh(), revisions)


@pytest.mark.parametrize("kind", OWNERS, ids=lambda kind: kind.__name__)
def test_an_owner_that_raises_in_reset_stops_no_other_and_no_login_starts_until_all_are_clear(kind):
    bot = busy()
    session, clumsy = bot.session, bot.owner(kind)
    clumsy.reset = lambda: 1 / 0
    session.receive(*bot.peer.message(encode(login.LoggedOff())), bot.now)
    assert [type(owner) for owner in session.owners if owner.snapshot() != owner.empty] == [kind]

    session.execute(Connect(), bot.generation, bot.now)
    assert (session.wants_socket, bot.ending.refusal.cause) == (False, "internal_error")

    del clumsy.reset
    session.execute(Connect(), bot.generation, bot.now)
    assert (session.wants_socket, contents(session.owners)) == (True, fresh())


@ENDINGS
def test_nothing_refills_a_closed_owner(end):
    _, guid, messages = recorded_stay()
    bot = busy().feed(end).forget()
    bot.feed(*messages, fellowship(guid), TELL, login.PingResponse()).wait(600)
    assert (bot.snapshot.owners, bot.sent(), bot.events()) == (offline_snapshot(2).owners, [], [])
