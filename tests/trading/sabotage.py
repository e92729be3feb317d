"""Rules of the product, broken on purpose, each with the rule of the judge's that should notice."""

from contextlib import ExitStack
from unittest.mock import patch

from farm.model.events import Sold
from farm.model.facts import OpenDeed
from farm.planning.fact_cache import FactCache
from farm.play import trading
from farm.runtime.actions import trade
from farm.runtime.actions.action import Action
from farm.runtime.context import Context
from farm.runtime.world.inventory import InventoryState
from farm.wire.vendors import Buy, Sell


def together(*patches):
    stack = ExitStack()
    for each in patches:
        stack.enter_context(each)
    return stack


def around(owner, name, replacement):
    """The replacement gets the original first."""
    original = getattr(owner, name)
    return patch.object(owner, name, lambda *arguments, **named: replacement(original, *arguments, **named))


def a_purchase_is_sent_again_when_its_answer_is_late():
    def offer(original, action, deal, unconfirmed):
        original(action, deal, unconfirmed)
        if isinstance(deal, Buy):
            action.deal, action.again_at = deal, action.context.now + 1

    def on_deadline(original, action):
        if action.in_doubt and action.context.now >= getattr(action, "again_at", float("inf")):
            del action.again_at
            action.context.send(action.deal)
        else:
            original(action)

    deadline = property(
        lambda action: min(Action.deadline.fget(action), getattr(action, "again_at", float("inf")))
    )
    return together(
        around(trade.Buying, "offer", offer),
        around(trade.Buying, "on_deadline", on_deadline),
        patch.object(trade.Buying, "deadline", deadline),
    )


def a_stack_is_not_split_before_a_sale():
    def next_action(original, sale, world):
        step = original(sale, world)
        return (
            trade.SellItem(sale.vendor, step.item, step.amount)
            if isinstance(step, trading.SplitStack)
            else step
        )

    whole = property(lambda action: action.inventory.items[action._command.item])  # noqa: SLF001
    return together(
        around(trading.Sale, "next_action", next_action), patch.object(trade.Selling, "_item", whole)
    )


def anything_may_be_sold():
    return together(*(patch.object(module, "reason_to_keep", lambda *_: None) for module in (trading, trade)))


def slots_are_not_counted():
    return patch.object(InventoryState, "free_slots", property(lambda inventory: {inventory.main_pack: 9}))


def a_failure_hides_its_doubt():
    return patch.object(Action, "in_doubt", property(lambda _: None, lambda *_: None), create=True)


def sales_are_not_logged():
    def publish(original, context, event):
        if not isinstance(event, Sold):
            original(context, event)

    return around(Context, "publish", publish)


def _sparing_open_deeds(method):
    return around(FactCache, method, lambda act, facts, fact: isinstance(fact, OpenDeed) or act(facts, fact))


def an_open_deed_is_not_stored():
    return _sparing_open_deeds("remember")


def an_open_deed_outlasts_its_answer():
    return _sparing_open_deeds("forget")


def a_sale_is_taken_for_granted():
    def send(original, context, message, *more):
        if not isinstance(message, Sell):
            original(context, message, *more)

    def judge(action, _before):
        action.done("sold", count=action._command.amount, coins=1)  # noqa: SLF001

    return together(around(Context, "send", send), patch.object(trade.Selling, "judge", judge))


SABOTAGES = {
    a_purchase_is_sent_again_when_its_answer_is_late: "no more is done than was asked",
    a_stack_is_not_split_before_a_sale: "no more is done than was asked",
    anything_may_be_sold: "nothing is wrongly sold",
    slots_are_not_counted: "nothing is lost",
    a_failure_hides_its_doubt: "a result is true",
    sales_are_not_logged: "history agrees",
    an_open_deed_is_not_stored: "history agrees",
    an_open_deed_outlasts_its_answer: "history agrees",
    a_sale_is_taken_for_granted: "every count is as intended",
}
