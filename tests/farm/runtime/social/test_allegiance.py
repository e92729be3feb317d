"""The profile, its tree, and the three commands."""

import json
from dataclasses import replace

import pytest

from farm.model.commands.allegiance import BreakOath, RequestInfo
from farm.model.events import AllegianceChanged
from farm.runtime.signals import Outcome
from farm.runtime.social.allegiance import AllegianceState, MemberLogon, describe, kin_of
from farm.wire import allegiance as wire
from farm.wire.chat import WeenieError
from farm.wire.login import PingResponse
from tests.sessions import ALT, ME, ORLA, PELL, at_roster, description, in_world
from tests.surroundings import (
    NO_ALLEGIANCE,
    allegiance,
    member,
    profile,
)

UNDER_ORLA = allegiance(ORLA, (ORLA, ME))
IN_THE_MIDDLE = allegiance(ORLA, (ORLA, ME), (ME, PELL), (ME, ALT), rank=2)


def names(members):
    return [each.name for each in members]


def test_the_profile_is_requested_on_every_player_description():
    bot = at_roster().enter().feed(description()).log_off().enter(ALT)
    assert bot.sent(wire.AllegianceUpdateRequest) == [wire.AllegianceUpdateRequest(subscribe=True)] * 3


def test_an_update_replaces_the_profile_and_sets_the_latch():
    bot = in_world()
    assert not bot[AllegianceState].seeded
    state = bot.feed(IN_THE_MIDDLE)[AllegianceState]
    assert (state.rank, state.name, state.room, state.total_members) == (2, "Growers", 77, 4)
    assert bot.feed(NO_ALLEGIANCE)[AllegianceState] == AllegianceState(seeded=True)


def test_the_end_of_a_character_session_clears_the_profile_and_the_latch():
    bot = in_world().feed(UNDER_ORLA).log_off().enter(ALT).feed(wire.AllegianceLogon(guid=ORLA, online=True))
    assert (bot[AllegianceState], bot.events(MemberLogon)) == (AllegianceState(), [])


def test_the_patron_is_the_parent_and_vassals_are_in_reverse_wire_order():
    shown = json.loads(json.dumps(describe(in_world().feed(IN_THE_MIDDLE)[AllegianceState])))
    assert [each["name"] for each in (shown["patron"], *shown["vassals"])] == ["Orla", "Lorn", "Pell"]


def test_a_monarch_has_no_patron():
    kin = kin_of(ME, profile(ME, (ME, PELL)))
    assert (kin.patron, names([kin.monarch, *kin.vassals])) == (None, ["Edric", "Pell"])


def test_who_may_pass_up_xp():
    levelless = replace(member(ALT), flags=0, level=None)
    tree = profile(member(ME, 0x10), (ME, member(ORLA, 0x10)), (ME, PELL), (ME, levelless))
    assert [each.passes_up_xp for each in kin_of(ME, tree).members] == [False, True, False, True]


@pytest.mark.parametrize(
    "tree",
    [(0,), (ME, (ME, 0)), (ME, (ME, ME)), (ME, (PELL, PELL)), (ME, (ORLA, PELL), (ME, ORLA))],
    ids=["no monarch", "no guid", "repeated", "own parent", "parent later"],
)
def test_a_profile_that_is_no_tree_is_rejected_as_malformed(tree):
    bot = in_world().feed(UNDER_ORLA)
    before = bot[AllegianceState]
    bot.feed(allegiance(*tree), wire.AllegianceInfo(guid=ME, profile=profile(*tree)))
    assert (bot[AllegianceState], bot.counters.malformed_messages) == (before, 2)


def test_only_a_change_of_links_or_rank_after_the_seed_is_an_event():
    bot = in_world().feed(UNDER_ORLA, allegiance(member(ORLA, flags=0, level=21), (ORLA, ME)))
    assert bot.events(AllegianceChanged) == []
    (change,) = bot.feed(IN_THE_MIDDLE, IN_THE_MIDDLE).events(AllegianceChanged)
    assert (change.patron, change.vassals) == ("Orla", ("Lorn", "Pell"))


def test_a_logon_is_announced_only_for_a_cached_member_and_leaves_the_profile():
    bot = in_world().feed(UNDER_ORLA)
    before, revision = bot[AllegianceState], bot.session.revision
    bot.feed(*(wire.AllegianceLogon(guid=guid, online=False) for guid in (PELL, ORLA)))
    bot.feed(wire.AllegianceUpdateDone(), wire.AllegianceUpdateAborted())
    assert bot.events(MemberLogon) == [MemberLogon(ORLA, "Orla", online=False)]
    assert bot[AllegianceState] == before
    assert bot.session.revision != revision


def test_info_is_for_display_only():
    bot = in_world()
    outcome = bot.ask(RequestInfo("edric"))
    tree = profile(ORLA, (ORLA, ME), (ME, member(PELL, flags=0)))
    bot.feed(wire.AllegianceInfo(guid=ME, profile=tree), PingResponse())
    data = outcome[0].data
    shown = [(each["name"], each["online"]) for each in (data["subject"], data["patron"], *data["vassals"])]
    assert shown == [("Edric", True), ("Orla", True), ("Pell", False)]
    assert bot[AllegianceState] == AllegianceState()


def test_info_fails_with_the_refusal():
    bot = in_world()
    outcome = bot.ask(RequestInfo("Orla"))
    bot.feed(WeenieError(error=0x0535), PingResponse())
    assert outcome == [Outcome(ok=False, detail="You lack the authority in your allegiance.")]


@pytest.mark.parametrize(("name", "guid"), [("orla", ORLA), ("Pell", PELL)])
@pytest.mark.parametrize("cut", [True, False])
def test_a_break_is_judged_by_the_next_profile(name, guid, cut):
    bot = in_world().feed(IN_THE_MIDDLE)
    outcome = bot.ask(BreakOath(name))
    assert bot.sent(wire.AllegianceBreak) == [wire.AllegianceBreak(guid=guid)]
    bot.feed(NO_ALLEGIANCE if cut else IN_THE_MIDDLE, PingResponse())
    assert outcome[0].ok == cut


def test_a_break_with_a_stranger_is_refused():
    assert in_world().feed(UNDER_ORLA).refusal(BreakOath("Pell")) == "Pell is neither the patron nor a vassal"
