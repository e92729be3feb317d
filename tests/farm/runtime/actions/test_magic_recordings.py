"""What the owners and the actions make of ACE's recorded casts and uses."""

from collections import defaultdict
from functools import cache
from math import inf

import pytest

from farm.runtime.actions.cast import CastSpell
from farm.runtime.actions.slot import Perform, Priority, SlotState
from farm.runtime.actions.use_item import UseItem
from farm.runtime.world.enchantments import EnchantmentsState, end_of
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.skills import SkillsState
from farm.runtime.world.vitals import VitalsState
from farm.wire.buffer import Direction
from farm.wire.login import CharacterList, ListedCharacter, LoggedOff, PingResponse
from farm.wire.magic import CastTargetedSpell
from farm.wire.message import decode
from farm.wire.objects import Use, UseWithTarget
from farm.wire.player import PlayerDescription
from tests import captures
from tests.casters import endings
from tests.sessions import ACCOUNT, at_roster

# ACE was made to age this layer, and tells a client so only at its next login.
AGED, AGED_AT, WILLPOWER = (33, 46440), 43, (1450, 1)


def step_for(bot, request):
    match request:
        case CastTargetedSpell(target=on, spell=spell):
            return CastSpell(spell, on)
        case UseWithTarget(guid=item, target=on):
            return UseItem(item, on)
        case Use(guid=item) if item in bot[InventoryState].items:
            return UseItem(item)
    return None


def by_frame(capture, port):
    own = defaultdict(list)
    for each in captures.messages(capture):
        if each.line["client_port"] == port:
            own[each.line["frame"]].append(each)
    return own


def stay(capture, client):
    """Play one client's first stay, with each of its casts and uses as a step. Yields after each frame."""
    who = client["characters"][0]
    listed = ListedCharacter(guid=who["guid"], name=who["name"], greyed_seconds=0)
    bot = at_roster(CharacterList(characters=(listed,), slots=11, account=ACCOUNT)).choose(who["guid"])
    own = by_frame(capture, client["client_port"])
    entered, began = False, captures.datagrams(capture)[0].time
    for datagram in captures.datagrams(capture):
        if entered and bot.wait(max(0, datagram.time - began - bot.now)).session.context.ping_under_way:
            bot.feed(PingResponse())
        for each in own[datagram.frame]:
            message = decode(each.data, each.direction)
            if isinstance(message, LoggedOff):
                return
            if isinstance(message, PlayerDescription):
                entered = True
                bot.wait(datagram.time - began - bot.now)
            if not entered:
                continue
            if each.direction is Direction.TO_CLIENT:
                bot.feed(each.data)
            elif (step := step_for(bot, message)) and bot[SlotState].running is None:
                bot.session.context.publish(Perform(step, Priority.DUTY))
                bot.feed(PingResponse())
        yield datagram.frame, bot


def values_of(bot):
    vitals, layers = bot[VitalsState], bot[EnchantmentsState].active
    return {
        "skills": {str(key): bot[SkillsState].value(key) for key in (16, 21, 31, 32, 33, 34, 43)},
        "max_vitals": {name: getattr(vitals, name).maximum for name in ("health", "stamina", "mana")},
        "left": {(each.spell, each.layer or 1): end_of(each) - bot.now for each in layers.values()},
    }


@cache
def replayed(capture):
    """Each of ACE's samples with the owners' values then, and the outcomes of the first client's steps."""
    entry, compared, outcomes = captures.index_entry(capture), [], []
    for client in entry["clients"]:
        samples = [each for each in entry["server_values"] if each["client_port"] == client["client_port"]]
        for frame, bot in stay(capture, client):
            compared += [(each, values_of(bot)) for each in samples if each["after_frame"] == frame]
        outcomes.append(endings(bot))
    assert len(compared) == len(entry["server_values"])
    return compared, outcomes


@pytest.mark.parametrize("capture", range(30, 40))
def test_skills_maximum_vitals_and_timers_are_the_servers_own(capture):
    for theirs, ours in replayed(capture)[0]:
        assert (ours["skills"], ours["max_vitals"]) == (theirs["skills"], theirs["max_vitals"])
        left = {
            (spell, layer): inf if seconds == -1 else seconds
            for spell, layer, seconds in theirs["seconds_left"]
        }
        if (
            (capture, theirs["client_port"]) == AGED
            and WILLPOWER in left
            and theirs["after_frame"] >= AGED_AT
        ):
            left[WILLPOWER] = ours["left"][WILLPOWER]
        assert ours["left"] == pytest.approx(left, abs=6)


RESULTS = {
    30: "worked " * 9,
    31: "worked worked worked worked out_of_range worked",
    # The recorded client sends two casts at once, so the step for the first gets the second's refusal.
    32: """not_in_magic_mode not_known no_target no_components no_components wrong_target fizzled other_status
        forbidden busy mode_changed left_range no_mana fizzled""",
    34: "worked " * 5 + "no_target no_effect wrong_target worked worked wrong_target",
    35: "worked " * 8,
    # During the last cast, a potion is refused with a UseDone of its own.
    36: "unhurt worked worked failed worked worked worked worked",
    37: "no_tie no_tie no_tie refused refused worked worked worked refused worked worked worked",
    38: "worked refused refused refused worked",
    39: "worked " * 17,
}


@pytest.mark.parametrize("capture", RESULTS)
def test_each_cast_and_use_has_its_result(capture):
    outcomes = replayed(capture)[1][0]
    assert [each.data["result"] for each in outcomes] == RESULTS[capture].split()
    assert [each.ok for each in outcomes] == [each == "worked" for each in RESULTS[capture].split()]


def test_each_refusal_has_its_own_words():
    assert [each.detail for each in replayed(32)[1][0]] == [
        "the character was not in magic mode for Strength Self II",
        "the character does not know Quickness Self I",
        "the server cannot find 0x5FFFFF00",
        "cannot cast Endurance Self I: no Lead Scarab",
        "cannot cast Impenetrability II: no focus for Item Enchantment, nor the components to do without",
        "Strength Self II cannot be cast on Osric the Steady",
        "Focus Self VI fizzled",
        "Strength Other II cannot affect Sefa of Marl, by the rules for player killers",
        "Osric the Steady is a player, and the farm harms only monsters",
        "the character was too busy to cast Strength Self II",
        "Heal Self II was spoilt by a change of combat mode",
        "Osric the Steady left the range during Armor Other II",
        "not enough mana for Strength Self II",
        "Focus Self VI fizzled",
    ]


def test_a_result_tells_the_points_the_pieces_and_the_portals_own_reason():
    banes, heals, uses, portals = (replayed(capture)[1][0] for capture in (34, 35, 36, 37))
    assert banes[1].data["affected"] == ["Shirt", "Pants", "Shoes", "Leather Coat", "Leather Cap"]
    assert banes[3].data["affected"] == ["Kite Shield"]
    assert [each.data["points"] for each in heals] == [71, 106, 0, 195, 81, 50, 45, 60]
    assert [each.data.get("points") for each in uses[:6]] == [None, 62, 70, None, 25, 25]
    assert portals[4].detail == "Primary Portal Tie failed: Your level is too low for that portal."
    assert portals[-1].data["place"] != portals[-2].data["place"]
    assert [each.data["result"] for each in replayed(36)[1][1]] == ["untrained"]
