"""A cast's rules that no recording shows, and the guard against harming anything but a monster."""

import pytest

from farm.model.spells import TAPER
from farm.runtime.actions.cast import GATEWAY, CastEnded, CastSpell
from farm.runtime.actions.slot import SlotState
from farm.runtime.actions.use_item import UseItem
from farm.runtime.world.combat import CombatState
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.spellbook import SpellbookState
from farm.wire.chat import ChatType, HearTell, SquelchChatType, SystemChat, Talk, WeenieError
from farm.wire.magic import CastTargetedSpell, CombatMode, Enchantment, UpdateEnchantment
from farm.wire.movement import AutonomousPosition
from farm.wire.objects import SetStackSize, UseDone, UseWithTarget
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateCurrentVital, PublicInt
from farm.wire.recalls import YouDied, YouKilled
from tests.casters import MONSTER, TAPERS, WORDS, carried, caster, endings, magic_line, monster, spell
from tests.sessions import ME, ORLA, state_set
from tests.steps import begin, interrupt, outcome, wait_answering
from tests.surroundings import HOME, east, player, teleport, thing

STRENGTH, BOLT, RECALL, SUMMON = map(
    spell, ("Strength Self I", "Flame Bolt I", "Lifestone Recall", "Summon Primary Portal I")
)
CAST = magic_line("You cast Strength Self I on yourself")
DONE = UseDone()
ROD = 0x80000010


def casting(number=STRENGTH, on=ME, *messages):
    return begin(caster(*messages), CastSpell(number, on))


def results(bot):
    return [each.data["result"] for each in endings(bot)]


def test_the_squelch_is_lifted_before_the_first_cast_of_a_stay():
    bot, request = casting(), CastTargetedSpell(target=ME, spell=STRENGTH)
    assert bot.sent() == [SquelchChatType(squelch=False, chat_type=ChatType.MAGIC), request]
    assert begin(bot.feed(WORDS, CAST, DONE), CastSpell(STRENGTH, ME)).sent() == [request]


def test_a_cast_keeps_the_slot_until_use_done_and_no_longer():
    bot = interrupt(casting().feed(WORDS, CAST))
    assert outcome(bot) is None
    assert (outcome(bot.feed(DONE)), bot[SlotState].running) == (
        (True, "cast Strength Self I on Edric"),
        None,
    )
    assert (bot.counters.casts, len(bot.events(CastEnded))) == ({"worked": 1}, 1)


@pytest.mark.parametrize(
    "other",
    [
        magic_line("Orla cast Strength Other I on you"),
        SystemChat(text=CAST.text, chat_type=ChatType.BROADCAST),
        HearTell(text=CAST.text, sender="Orla", guid=ORLA, recipient=ME),
        UpdateEnchantment(
            enchantment=Enchantment(spell=STRENGTH, caster=ORLA, modifier_type=0, modifier_value=1)
        ),
    ],
)
def test_use_done_without_the_spells_own_sign_is_no_success(other):
    assert results(wait_answering(casting().feed(WORDS, other, DONE), 4)) == ["no_effect"]


def test_the_own_enchantment_is_a_sign_too():
    layer = Enchantment(spell=STRENGTH, caster=ME, modifier_type=0, modifier_value=1)
    assert results(casting().feed(WORDS, UpdateEnchantment(enchantment=layer), DONE)) == ["worked"]


def test_an_earlier_actions_use_done_is_not_taken_for_the_casts():
    bot = wait_answering(casting().feed(DONE).wait(1).feed(WORDS), 4)
    assert results(bot.feed(CAST, DONE)) == ["worked"]


def test_a_bare_use_done_shows_that_the_character_is_not_in_magic_mode():
    bot = wait_answering(casting().feed(DONE), 3)
    assert (results(bot), bot[CombatState].mode) == (["not_in_magic_mode"], CombatMode.PEACE)


@pytest.mark.parametrize(("signs", "result"), [([], "busy"), ([WORDS], "left_range")])
def test_a_refusal_that_another_use_done_follows_waits_for_that(signs, result):
    bot = casting().feed(*signs, UseDone(error=0x0550 if signs else 0x001D)).wait(1)
    assert (results(bot), results(bot.feed(DONE))) == ([], [result])


def test_a_lost_cast_is_ended_on_the_server_but_a_stalled_link_is_waited_out():
    stalled = casting().feed(WORDS).wait(25)
    assert (stalled.sent(Talk), results(stalled.feed(CAST, DONE))) == ([], ["worked"])
    lost = wait_answering(casting().feed(WORDS), 17)
    assert (lost.sent(Talk), results(lost)) == ([Talk(text="@fixcast")], ["no_answer"])


def test_a_death_ends_a_cast_once():
    bot = casting().feed(WORDS, YouDied(text="You died!"), PrivateCurrentVital(key=2, value=0), DONE)
    assert (results(bot), bot.counters.casts) == (["interrupted"], {"interrupted": 1})


def test_a_spell_that_the_server_does_not_know_is_dropped():
    assert STRENGTH not in casting().feed(UseDone(error=0x03FC))[SpellbookState].known


def test_missed_components_are_remembered_until_something_is_gained():
    bot = casting().feed(UseDone(error=0x0400))

    def lack(*messages):
        bot.feed(*messages)
        return bot[SpellbookState].lacks(bot.session.context.spells[STRENGTH], bot[InventoryState])

    burnt, bought = (SetStackSize(guid=TAPERS, size=size, value=1) for size in (99, 150))
    assert lack() == lack(burnt) == "the server wants other components for Strength Self I"
    assert (lack(bought), bot[InventoryState].amount_of(TAPER)) == (None, 150)


@pytest.mark.parametrize(
    ("late", "ending"),
    [
        (
            magic_line("Critical hit! You sear Drudge for 31 points with Flame Bolt I."),
            "hit Drudge for 31 points",
        ),
        (YouKilled(text="Drudge is incinerated!"), "killed Drudge"),
        (magic_line("Drudge sears you for 9 points with Flame Bolt I."), "did not hit Drudge"),
    ],
)
def test_a_bolt_can_land_after_use_done(late, ending):
    bot = casting(BOLT, MONSTER, monster(east(20))).feed(WORDS, DONE).wait(1).feed(late)
    assert outcome(wait_answering(bot, 3)) == ("not" not in ending, f"Flame Bolt I {ending}")


def test_a_resisted_spell():
    bot = casting(BOLT, MONSTER, monster(east(5))).feed(WORDS, magic_line("Drudge resists your spell"), DONE)
    assert (outcome(bot), results(bot)) == ((False, "Drudge resisted Flame Bolt I"), ["resisted"])


def test_a_recall_counts_on_arrival_and_a_teleport_spoils_any_other_spell():
    bot = casting(RECALL).feed(WORDS, DONE).wait(1).feed(*teleport(east(90))).wait(10)
    assert (results(bot), results(bot.feed(state_set()))) == ([], ["worked"])
    assert results(wait_answering(casting(RECALL).feed(WORDS, DONE), 4)) == ["no_effect"]
    assert results(casting().feed(WORDS, *teleport(east(90)))) == ["interrupted"]


@pytest.mark.parametrize(
    ("metres", "more", "result"),
    [(3, [], "worked"), (9, [], "no_effect"), (3, [WeenieError(error=0x04A5)], "no_tie")],
)
def test_a_summon_reports_the_heading_and_takes_no_other_gateway_for_its_own(metres, more, result):
    bot = casting(SUMMON)
    assert [each.position for each in bot.sent(AutonomousPosition)] == [HOME]
    bot.feed(WORDS, thing(MONSTER, east(metres), "Gateway", class_id=GATEWAY), *more, DONE)
    assert results(wait_answering(bot, 4)) == [result]


NO_MONSTERS = {
    "a player": player(ORLA, east(3)),
    "staff in disguise": monster(east(3), ORLA),
    "a pet": monster(east(3), pet_owner=ORLA),
    "an NPC": monster(east(3), behaviour=0),
    "a vendor": monster(east(3), behaviour=0x210),
    "an unseen one": monster(east(3), behaviour=0x90),
    "a corpse": monster(east(3), item_type=0x200, behaviour=0x2010),
    "a possession": carried(MONSTER),
    "oneself": player(ME, HOME),
}


def harms(*messages, on=MONSTER, allowed=True, named=True):
    """Whether a bolt and a rod's own spell, each in a new session, reach the wire."""
    sent = []
    for step in CastSpell(BOLT, on, named), UseItem(ROD, on):
        bot = caster(carried(ROD, "Rod", spell=BOLT), *messages, known=[])
        bot.session.context.allow_combat = allowed
        sent.append(bool(begin(bot, step).sent(CastTargetedSpell | UseWithTarget)))
        assert sent[-1] or results(bot) == ["forbidden"]
    return sent


@pytest.mark.parametrize("target", NO_MONSTERS.values(), ids=NO_MONSTERS)
def test_nothing_but_a_monster_is_harmed(target):
    assert harms(target, on=target.guid) == [False, False]


def test_a_monster_is_harmed_only_where_that_is_allowed_and_by_no_player_killer():
    assert harms(monster(east(3))) == [True, True]
    assert harms(monster(east(3)), allowed=False) == [False, False]
    assert harms(monster(east(3)), PublicInt(guid=ME, key=IntProperty.KILLER_STATUS, value=4)) == [
        False,
        False,
    ]


def test_a_monster_that_the_radar_shows_as_an_npc_must_be_named():
    cow = monster(east(3), radar_colour=8)
    assert (harms(cow, named=False)[0], harms(cow)[0]) == (False, True)


def test_an_items_spell_that_the_table_lacks_counts_as_harmful():
    bot = caster(carried(ROD, "Rod", spell=60000), player(ORLA, east(1)))
    assert results(begin(bot, UseItem(ROD, ORLA))) == ["forbidden"]
