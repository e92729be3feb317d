"""Holds a run to what its user asked for and was told, by the server's own state."""

from collections import Counter

from farm.sim.world import catalogue
from farm.wire.appraisal import Appraise
from farm.wire.vendors import Sell
from tests.trading.orders import NAMES

DEEDS = {
    "buy": "bought",
    "restock": "bought",
    "sell": "sold",
    "give": "gave",
    "drop": "dropped",
    "pick up": "picked_up",
}
"""What the server's log calls each verb."""
KINDS = {"buy": "bought", "restock": "bought", "sell": "sold", "give": "gave", "drop": "discarded"}
"""What history calls it."""
UNANSWERED = {"restock", "pick up", "stow"}
"""The verbs that are no requests."""
WARNINGS = ("may have", "has left", "before the server had answered")
"""One of these must be in a failure that does not give the true count."""
_GIFT_IN_FLIGHT = 60
"""The most seconds for which a character may not know that a gift has taken its last slot."""


def is_precious(item):
    kind = item.kind
    marks = (
        kind.bools.get(catalogue.RETAINED),
        kind.strings.get(catalogue.INSCRIPTION),
        kind.ints.get(catalogue.TINKERED),
    )
    return any(marks)


class Judge:
    def __init__(self, run):
        self._run = run
        self._mistakes = []
        self._appraised = set()
        self._expected, self._precious = self._holdings(), self._holdings(is_precious)

    def accuse(self, rule, evidence):
        self._run.tell(f"MISTAKE {rule}: {evidence}")
        self._mistakes.append((rule, str(evidence)))

    def witness(self, player, message):
        """Look at a request before the server acts on it."""
        self._run.figures[f"requests: {type(message).__name__}"] += 1
        if isinstance(message, Appraise):
            self._appraised.add((player, message.guid))
        for lot in message.lots if isinstance(message, Sell) else ():
            item = player.character.items.get(lot.guid)
            if item and (
                is_precious(item) or item.description.location or (player, item.guid) not in self._appraised
            ):
                self.accuse("nothing is wrongly sold", f"{player.name} offers {item}")

    def compare_tables(self):
        """In calm weather, `items list` shows what the server has."""
        for label, character in self._run.characters.items():
            listed = self._run.one("items.list", target=label)
            ours = {each["guid"]: (each["count"], each["wielded"]) for each in listed.get("items", ())}
            theirs = {
                each.guid: (each.amount, bool(each.description.location)) for each in character.items.values()
            }
            for hidden in character.vanished:
                ours.pop(hidden.guid, None)
            if ours != theirs or listed["coins"] != self._holdings()[character.name, catalogue.COIN]:
                self.accuse("the farm knows what it has", f"{label}: {ours.items() ^ theirs.items()}")

    def verdict(self, logs):
        run = self._run
        unasked = list(run.world.item_log)
        for order in (each for orders in run.orders.values() for each in orders):
            key = NAMES[order.label], DEEDS.get(order.verb), order.item
            deeds = [each for each in unasked if (each.character, each.deed, each.item) == key]
            unasked = [each for each in unasked if each not in deeds]
            self._check_order(order, deeds)
        for deed in unasked:
            if deed.deed != "vanished":
                self.accuse("no more is done than was asked", deed)
            elif self._raced_a_gift(deed):
                run.figures["items hidden until the next login, after a race with a gift"] += 1
            else:
                self.accuse("nothing is lost", deed)
        self._check_counts()
        for error in [
            *run.failures,
            *(each for each in logs if each.get("exc_info") or each["log_level"] == "error"),
        ]:
            self.accuse("nothing raises", error)
        return self._mistakes

    def _check_order(self, order, deeds):
        done = sum(each.amount for each in deeds)
        if done:
            self._run.figures[f"done: {order.verb}"] += 1
        if done > (0 if order.dry_run else order.count or done):
            self.accuse("no more is done than was asked", f"{order}: {deeds}")
        if order.verb not in UNANSWERED:
            self._check_answer(order, done)
        if order.verb in KINDS:
            self._check_history(order, deeds)
        self._expect(order, done, sum(each.coins for each in deeds))

    def _expect(self, order, amount, coins):
        """Where the user was told of a success, that and not the server's log says who should have what."""
        result, name = order.result, NAMES[order.label]
        if result and result["ok"] and order.verb in KINDS and not order.dry_run:
            amount, coins = result["count"], result.get("coins") or 0
        gained = 1 if order.verb in {"buy", "restock", "pick up"} else -1
        self._expected[name, order.item] += gained * amount - (order.count if order.verb == "restock" else 0)
        self._expected[name, catalogue.COIN] -= gained * coins
        self._expected[NAMES[order.other], order.item] += amount if order.verb == "give" else 0

    def _check_answer(self, order, done):
        result = order.result
        if order.orphaned:
            ending = f"cut short by a kill, {'carried out' if done else 'with no effect'}"
        elif result is None or len(order.replies) > 1:
            ending = "unanswered"
            self.accuse("each order gets one result", f"{order}: {order.replies}")
        elif not result["ok"] and any(words in result["detail"] for words in WARNINGS):
            ending = f"in doubt, {'carried out' if done else 'with no effect'}"
        else:
            ending = "succeeded" if result["ok"] else "refused or failed"
            told = 0 if order.dry_run else result.get("count") or 0
            if told != done or (result["ok"] and told not in {0, order.count or told}):
                self.accuse("a result is true", f"{order}: {result}, but it was {done}")
        self._run.figures[f"commands: {ending}"] += 1

    def _check_history(self, order, deeds):
        entries = [
            each.data
            for each in self._run.history(KINDS[order.verb], order.label)
            if each.data["item"] == order.item
        ]
        sure = sum(each["count"] for each in entries if each["confirmed"])
        done = sum(each.amount for each in deeds)
        logged = sum(each["count"] for each in entries)
        # No command is sent twice, but a duty may try again after a doubt.
        twice = order.verb not in UNANSWERED and (
            logged > (order.count or logged) or len({each.get("guid") for each in entries}) < len(entries)
        )
        if twice or not sure <= done <= logged:
            self.accuse("history agrees", f"{order}: {entries}, but it was {done}")
        self._run.figures["entries: unconfirmed"] += sum(not each["confirmed"] for each in entries)

    def _raced_a_gift(self, deed):
        gifts = (
            each for each in self._run.world.item_log if (each.deed, each.other) == ("gave", deed.character)
        )
        return any(0 <= deed.time - each.time <= _GIFT_IN_FLIGHT for each in gifts)

    def _check_counts(self):
        actual = self._holdings()
        if wrong := {
            key: (self._expected[key], actual[key])
            for key in {*actual, *self._expected}
            if self._expected[key] != actual[key]
        }:
            self.accuse("every count is as intended", f"intended and actual: {wrong}")
        if (precious := self._holdings(is_precious)) != self._precious:
            self.accuse("nothing is wrongly sold", f"kept {precious} of {self._precious}")

    def _holdings(self, test=bool):
        counts = Counter()
        for character in self._run.characters.values():
            for item in filter(test, [*character.items.values(), *character.vanished]):
                counts[character.name, item.name] += item.amount
        return counts
