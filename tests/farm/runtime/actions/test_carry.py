"""Moving, picking up, splitting, merging and dropping, with answers in every order that ACE can give."""

import pytest

from farm.model.events import Discarded
from farm.runtime.actions.carry import DropItem, MergeStacks, MoveItem, PickUp, SplitStack
from farm.runtime.actions.equip import Unwield
from farm.runtime.actions.slot import ActionEnded
from farm.wire.chat import TransientString
from farm.wire.items import (
    Drop,
    DropPart,
    ItemContained,
    ItemDropped,
    ItemFailed,
    Merge,
    PutInContainer,
    Split,
)
from farm.wire.objects import RemovePossession, SetStackSize
from tests.casters import WAND, carried, wielded
from tests.sessions import ME
from tests.steps import begin, outcome, wait_answering
from tests.surroundings import HOME, at_home, east, thing

TURNIPS, MORE, SACK, LOOSE, NEW = range(0x80000010, 0x80000015)
STACK = {"max_stack": 100}
A_SACK = carried(SACK, "Sack", class_id=2, item_type=0x200, item_capacity=1)
NO_ROOM = TransientString(text="Unable to put Orb into container"), ItemFailed(item=WAND)


def with_free_slots(free, *others):
    """It has 60 turnips."""
    return at_home(thing(ME, HOME, item_capacity=1 + free), carried(TURNIPS, stack=60, **STACK), *others)


def size(guid, amount):
    return SetStackSize(guid=guid, size=amount, value=amount)


def data(bot):
    return bot.events(ActionEnded)[0].outcome.data


@pytest.mark.parametrize(
    ("free", "others", "step", "reason"),
    [
        (0, [], SplitStack(TURNIPS, 5), "no pack has room for Turnip"),
        (1, [], SplitStack(TURNIPS, 60), "cannot split 60 off Turnip: the stack has 60"),
        (0, [], MoveItem(TURNIPS, ME), "that pack has no room for Turnip"),
        (5, [A_SACK], MoveItem(SACK), "Sack has a slot of its own, and goes into no pack"),
        (2, [thing(LOOSE, east(1), "Orb", class_id=3)], PickUp(LOOSE), "no pack has room for Orb"),
        (5, [thing(LOOSE, east(1), "Anvil", burden=60_000)], PickUp(LOOSE), "Anvil is too heavy to carry"),
        (5, [], PickUp(TURNIPS), "that item is neither on the ground nor in the open container"),
        (5, [carried(MORE, "Beet", class_id=3)], MergeStacks(MORE, TURNIPS), "none of Beet fits"),
        (5, [], MergeStacks(TURNIPS, TURNIPS), "none of Turnip fits"),
        (5, [], DropItem(TURNIPS, 61), "cannot drop 61 of Turnip: the stack has 60"),
        (5, [A_SACK, carried(MORE, container=SACK)], DropItem(SACK), "cannot drop Sack: it is not empty"),
    ],
)
def test_what_would_go_wrong_is_not_sent(free, others, step, reason):
    bot = begin(with_free_slots(free, *others), step)
    ok, detail = outcome(bot)
    assert (bot.sent(), ok, detail[: len(reason)]) == ([], False, reason)


@pytest.mark.parametrize(("free", "pack"), [(3, ME), (2, SACK)])
def test_the_main_packs_last_two_slots_are_used_last(free, pack):
    bot = begin(with_free_slots(free, A_SACK, thing(LOOSE, east(1), "Orb", class_id=3)), PickUp(LOOSE))
    assert bot.sent() == [PutInContainer(item=LOOSE, container=pack)]
    assert outcome(bot.feed(ItemContained(item=LOOSE, container=pack))) == (True, "picked up Orb")


def test_a_stack_on_the_ground_joins_an_own_one_and_needs_no_slot():
    bot = begin(with_free_slots(0, thing(LOOSE, east(1), stack=40, **STACK)), PickUp(LOOSE))
    assert bot.sent() == [Merge(source=LOOSE, target=TURNIPS, amount=40)]
    assert outcome(bot.feed(RemovePossession(guid=LOOSE))) is None
    assert data(bot.feed(size(TURNIPS, 100))) == {"item": TURNIPS}


@pytest.mark.parametrize("order", [1, -1])
def test_a_split_ends_when_both_stacks_are_known(order):
    bot = begin(with_free_slots(1), SplitStack(TURNIPS, 5))
    assert bot.sent() == [Split(item=TURNIPS, container=ME, amount=5)]
    first, second = [carried(NEW, stack=5), size(TURNIPS, 55)][::order]
    assert outcome(bot.feed(ItemContained(item=NEW, container=ME), first)) is None
    assert data(bot.feed(second)) == {"item": NEW}


def test_a_merge_asks_for_no_more_than_fits():
    bot = begin(with_free_slots(1, carried(MORE, stack=50, **STACK)), MergeStacks(MORE, TURNIPS))
    assert bot.sent() == [Merge(source=MORE, target=TURNIPS, amount=40)]
    assert outcome(bot.feed(size(MORE, 10))) is None
    assert outcome(bot.feed(size(TURNIPS, 100))) == (True, "merged 40 of Turnip")


def test_an_item_whose_slot_a_gift_has_taken_is_moved_again_to_learn_its_place():
    bot = begin(with_free_slots(1, A_SACK, wielded(WAND, "Orb", 1)), Unwield(WAND))
    wait_answering(bot.feed(*NO_ROOM, carried(MORE, container=SACK)), 1)
    assert [each.container for each in bot.sent(PutInContainer)] == [SACK, ME]
    assert outcome(bot.feed(ItemContained(item=WAND, container=ME))) == (True, "put Orb away")


def test_an_item_that_has_vanished_is_said_to_be_hidden():
    bot = begin(with_free_slots(1, wielded(WAND, "Orb", 1)), Unwield(WAND))
    wait_answering(bot.feed(*NO_ROOM, carried(MORE)), 1)
    assert len(bot.sent(PutInContainer)) == 1
    assert outcome(bot)[1].endswith("the server hides it until the next login")


@pytest.mark.parametrize(
    ("amount", "request_", "answer", "stored"),
    [
        (None, Drop(item=TURNIPS), ItemDropped(item=TURNIPS), [Discarded("Turnip", TURNIPS, 60)]),
        (5, DropPart(item=TURNIPS, amount=5), size(TURNIPS, 55), [Discarded("Turnip", TURNIPS, 5)]),
        (None, Drop(item=TURNIPS), ItemFailed(item=TURNIPS, error=0x0426), []),
        (None, Drop(item=TURNIPS), size(MORE, 1), [Discarded("Turnip", TURNIPS, 60, confirmed=False)]),
    ],
)
def test_history_gets_every_drop_that_the_server_has_not_refused(amount, request_, answer, stored):
    bot = begin(with_free_slots(0), DropItem(TURNIPS, amount))
    assert bot.sent() == [request_]
    assert wait_answering(bot.feed(answer), 31).events(Discarded) == stored
