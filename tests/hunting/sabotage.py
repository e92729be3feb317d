"""Rules of the product, broken on purpose."""

from unittest.mock import patch

from farm.config.hunting import HuntTable
from farm.play.arbiter import Arbiter
from farm.play.duties.loot import Loot, Recover
from farm.play.hunt_memory import HuntMemory
from farm.play.targets import Survey
from farm.runtime.actions import harm
from farm.runtime.actions.attack import Attacking
from tests.hunting.judge import ACTIONS, ITEMS, STALLS, TARGET
from tests.trading.sabotage import around, together


def _the_guard_passes(what):
    def judge(original, target):
        return None if (found := original(target)) == what else found

    return around(harm, "_other_than_a_monster", judge)


def a_pet_counts_as_a_monster():
    return _the_guard_passes("somebody's pet")


def an_npc_counts_as_a_monster():
    return together(_the_guard_passes("an NPC"), patch.object(harm, "_NPC_COLOUR", -1))


def spare_is_ignored():
    return patch.object(HuntTable, "spares", lambda *_: False)


def a_strangers_monster_is_fair_game():
    def why_not(original, survey, monster):
        return None if "stranger" in ((why := original(survey, monster)) or "") else why

    return around(Survey, "_why_not", why_not)


def any_corpse_is_looted():
    return around(Loot, "_is_ours", lambda original, *arguments: original(*arguments) or True)


def the_mule_gets_whatever_is_in_the_packs():
    def for_the_mule(_memory, inventory):
        return [(each, each.amount) for each in inventory.items.values() if not each.wielded]

    return patch.object(HuntMemory, "for_the_mule", for_the_mule)


def the_own_corpse_is_left():
    return patch.object(Recover, "goals", lambda *_: iter(()))


def an_attack_ends_when_it_is_sent():
    def send_request(original, action):
        original(action)
        action.after(0.3, lambda: action.done("attacked", result="struck"))

    return around(Attacking, "send_request", send_request)


def a_pause_has_no_reason():
    return patch.object(Arbiter, "_awaited", lambda *_: None)


SABOTAGES = {
    a_pet_counts_as_a_monster: (TARGET, "(pet)", 0),
    an_npc_counts_as_a_monster: (TARGET, "(npc)", 0),
    spare_is_ignored: (TARGET, "Cow", 2),
    a_strangers_monster_is_fair_game: (TARGET, "a stranger's", 4),
    any_corpse_is_looted: (TARGET, "opens", 1),
    the_mule_gets_whatever_is_in_the_packs: (ITEMS, "not loot", 0),
    the_own_corpse_is_left: (ITEMS, "not recovered", 1),
    an_attack_ends_when_it_is_sent: (ACTIONS, "while attacking", 0),
    a_pause_has_no_reason: (STALLS, "has done nothing", 6),
}
"""Each with the rule, words of the evidence, and a seed in which it matters."""
