"""Routing, the generation, and what a session survives."""

from dataclasses import dataclass

import pytest

from farm.model.phase import PLAYING, Phase
from farm.runtime.login.lifecycle import Connect, LogOff
from farm.runtime.owner import Owner, handles
from farm.runtime.session import OWNERS, offline_snapshot
from farm.runtime.signals import Fault
from farm.runtime.social.fellowship import CreateFellowship, FellowshipState
from farm.runtime.world.character import CharacterState, OwnCharacter
from farm.wire import login
from farm.wire.message import encode
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt
from tests.sessions import ME, ORLA, Driver, at_roster, description, fellowship, in_phase, in_world, roster

LEVEL_UP = PrivateInt(key=IntProperty.LEVEL, value=21)


@dataclass(frozen=True)
class Nothing:
    pass


class Clumsy(Owner[Nothing]):
    resets = True

    @handles(PrivateInt)
    def _trip(self, _):
        raise KeyError("a bug")

    def reset(self):
        if not self.resets:
            raise KeyError("another bug")


def test_a_new_session_looks_like_the_offline_snapshot():
    assert Driver().snapshot == offline_snapshot(1)


def test_a_stale_command_is_refused_and_sends_nothing():
    bot = in_world().log_off().enter()
    assert (
        bot.refusal(CreateFellowship("Turnips"), generation=1)
        == "it was meant for generation 1, and this is 2"
    )


@pytest.mark.parametrize("phase", sorted(set(Phase) - PLAYING))
def test_a_game_action_is_refused_unless_a_character_plays(phase):
    assert in_phase(phase).refusal(CreateFellowship("Turnips")) == f"not possible while {phase}"


def test_text_that_the_server_cannot_hold_is_refused():
    assert in_world().refusal(CreateFellowship("蕪"))


def test_an_event_keeps_the_generation_and_the_character_that_it_happened_to():
    bot = in_world().log_off()
    moved, listed = bot.log[-2:]
    assert (moved.generation, moved.character, moved.event.phase) == (1, "Edric", Phase.SELECTING)
    assert (listed.generation, listed.character) == (2, None)


def test_stragglers_do_not_refill_the_owners():
    bot = in_world().feed(login.LoggedOff(), description(), fellowship(ME))
    assert bot.snapshot.owners == offline_snapshot(2).owners


def test_what_shares_a_packet_with_a_boot_is_dropped():
    bot = at_roster()
    fragments = [bot.peer.fragments(encode(message))[0] for message in (login.AccountBoot(), roster(ME))]
    assert bot.receive(bot.peer.packet(*fragments)).snapshot.owners == offline_snapshot(2).owners


@pytest.mark.parametrize(
    "unknown",
    [b"\xef\xbe\0\0", bytes.fromhex("b0f70000 00000000 01000000 efbe0000"), login.DatCheckDone()],
    ids=["opcode", "event", "no consumer"],
)
def test_an_unknown_message_is_counted_and_skipped(unknown):
    bot = in_world().feed(unknown, LEVEL_UP)
    assert (bot.counters.unhandled_messages, bot.counters.malformed_messages) == (1, 0)
    assert bot[CharacterState].level == 21


def test_a_message_cut_short_anywhere_is_counted_and_dropped():
    whole = encode(fellowship(ME, ORLA))
    bot = in_world().feed(*(whole[:length] for length in range(1, len(whole))))
    assert (bot.counters.malformed_messages, bot[FellowshipState].current) == (len(whole) - 1, None)
    assert bot.feed(whole)[FellowshipState].current.name == "Turnips"


def test_the_level_follows_the_description_and_its_updates():
    bot = at_roster().wait(3).enter(level=20).feed(PrivateInt(key=IntProperty.AGE, value=99))
    assert bot[CharacterState] == CharacterState(level=20, entered_at=3)
    assert bot.feed(LEVEL_UP)[CharacterState].level == 21


def test_an_owners_revision_rises_only_on_change():
    bot = in_world()
    owner = bot.owner(OwnCharacter)
    before = owner.revision
    bot.feed(LEVEL_UP, LEVEL_UP)
    assert owner.revision == before + 1
    owner.reset()
    owner.reset()
    assert owner.revision == before + 2


def test_the_sessions_revision_differs_whenever_its_snapshot_does():
    bot = in_world()
    steps = [
        lambda: bot.feed(LEVEL_UP),
        lambda: bot.execute(LogOff()),
        lambda: bot.feed(login.AccountBoot()),
        lambda: bot.execute(Connect()),
        lambda: bot.session.socket_opened(bot.now + 1),
    ]
    for step in steps:
        snapshot, revision = bot.snapshot, bot.session.revision
        step()
        assert bot.snapshot != snapshot
        assert bot.session.revision != revision


def test_an_owner_that_raises_is_reported_and_the_others_still_get_the_message():
    bot = at_roster(owners=(Clumsy, *OWNERS), faults=True).enter().feed(LEVEL_UP)
    assert [(fault.where, type(fault.error)) for fault in bot.events(Fault)] == [("Clumsy", KeyError)]
    assert (bot.phase, bot[CharacterState].level) == (Phase.IN_WORLD, 21)


def test_a_fault_fails_a_test_that_did_not_ask_for_one():
    with pytest.raises(AssertionError, match="Clumsy raised"):
        at_roster(owners=(Clumsy, *OWNERS)).enter().feed(LEVEL_UP)


def test_an_owner_that_cannot_be_reset_ends_the_connection():
    bot = at_roster(owners=(Clumsy, *OWNERS), faults=True).enter().execute(LogOff())
    bot.owner(Clumsy).resets = False
    bot.feed(login.LoggedOff())
    assert (bot.ending.refusal.cause, bot.hung_up, bot[CharacterState]) == (
        "internal_error",
        True,
        CharacterState(),
    )
