"""Wielding, changing the mode, using a possession and appraising, where the server is slow or says no."""

from farm.runtime.actions.equip import SetMode, Unwield, Wield
from farm.runtime.actions.use_item import Appraise, UseItem
from farm.runtime.world.appraisals import AppraisalsState
from farm.runtime.world.combat import CombatState
from farm.runtime.world.inventory import HELD
from farm.wire.appraisal import Appraisal
from farm.wire.chat import WeenieError
from farm.wire.items import ItemContained, ItemFailed, PutInContainer
from farm.wire.magic import CombatMode
from farm.wire.objects import RemovePossession, UseDone
from tests.casters import WAND, carried, endings, mode, wielded
from tests.sessions import ME
from tests.steps import ANSWER, begin, outcome, wait_answering
from tests.surroundings import HOME, at_home, thing

SACK, GEM = 0x80000010, 0x80000011
MAGIC, PEACE, MELEE = CombatMode.MAGIC, CombatMode.PEACE, CombatMode.MELEE


def test_a_refused_wield_gives_the_servers_reason():
    bot = begin(at_home(carried(WAND, "Orb")), Wield(WAND, HELD)).feed(ItemFailed(item=WAND, error=0x0420))
    assert outcome(bot) == (False, "cannot wield Orb: Your level is too low.")


def test_an_item_is_put_away_only_where_there_is_room():
    full = thing(ME, HOME, item_capacity=1), carried(GEM), wielded(WAND, "Orb", HELD)
    bot = begin(at_home(*full), Unwield(WAND))
    assert (bot.sent(), outcome(bot)) == ([], (False, "no pack has room for Orb"))
    bot = begin(at_home(*full, carried(SACK, item_type=0x200, item_capacity=2)), Unwield(WAND))
    assert bot.sent() == [PutInContainer(item=WAND, container=SACK)]
    assert outcome(bot.feed(ItemContained(item=WAND, container=SACK))) == (True, "put Orb away")


def test_a_change_of_mode_waits_for_the_stance_and_outlasts_a_late_change_of_weapon():
    bot = begin(at_home(), SetMode(MAGIC)).feed(mode(MELEE)).wait(0.5).feed(mode(MAGIC)).wait(0.9)
    assert (outcome(bot), outcome(bot.wait(0.2))) == (None, (True, "in magic mode"))


def test_a_mode_is_refused_by_peace_and_is_in_force_if_the_server_says_nothing():
    refused = wait_answering(begin(at_home(), SetMode(MAGIC)).feed(mode(PEACE)), 2)
    assert outcome(refused) == (False, "the server refused magic mode, which needs the right thing in hand")
    silent = wait_answering(begin(at_home(), SetMode(MAGIC)), 5)
    assert (outcome(silent), silent[CombatState].mode) == ((True, "in magic mode"), MAGIC)


def test_an_item_with_no_text_has_worked_if_it_is_used_up():
    def use(*answers):
        bot = begin(at_home(carried(GEM, "Gem")), UseItem(GEM)).feed(*answers).feed(ANSWER)
        return *outcome(bot), endings(bot)[0].data["result"]

    assert use(UseDone(), RemovePossession(guid=GEM)) == (True, "used Gem", "worked")
    assert use(UseDone()) == (False, "using Gem had no effect that the server told of", "refused")
    assert use(WeenieError(error=0x001D), UseDone()) == (False, "You are too busy.", "busy")


def test_an_appraisal_is_kept_until_its_item_is_gone():
    answer = Appraisal(guid=GEM, success=True, ints={89: 2})
    bot = begin(at_home(carried(GEM)), Appraise(GEM)).feed(Appraisal(guid=SACK, success=False))
    assert (outcome(bot), outcome(bot.feed(answer))) == (None, (True, "appraised"))
    assert {guid: each.ints for guid, each in bot[AppraisalsState].by_guid.items()} == {GEM: {89: 2}}
    assert bot.feed(RemovePossession(guid=GEM))[AppraisalsState].by_guid == {}
    assert outcome(begin(at_home(), Appraise(GEM)).feed(Appraisal(guid=GEM, success=False)))[0] is False
