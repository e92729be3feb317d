"""The coordinator's account actors: starting them, replacing them, and getting messages to them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pykka

from actors.account import Account, SessionMaker
from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.inbox import InboxFullError, tell_if_alive
from actors.messages import Retire
from farm.metrics.live_state import LiveState
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Order
from farm.runtime.login.lifecycle import Connect


class _Started(NamedTuple):
    bot: PlannedAccount
    password: str
    actor: pykka.ActorRef[Any]

    def __repr__(self) -> str:
        return f"the actor of {self.bot.label}"


class AccountActors:
    """Keeps an actor for each account. A failed one restarts with its next order, so after the backoff."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        live: LiveState,
        coordinator: pykka.ActorRef[Any],
        feed: Feed,
        new_session: SessionMaker,
    ) -> None:
        self._dispatcher = dispatcher
        self._live = live
        self._coordinator = coordinator
        self._feed = feed
        self._new_session = new_session
        self._started: dict[str, _Started] = {}

    def start(self, bot: PlannedAccount) -> _Started:
        self._stop(bot.label)
        bot.link = self._live.accounts[bot.label].counters.link
        actor = Account.start(
            self._dispatcher, bot, self._coordinator, self._feed, self._live, self._new_session
        )
        self._started[bot.label] = _Started(bot, bot.config.password, actor)
        return self._started[bot.label]

    def forget(self, label: str) -> None:
        """Drop an account's actor, which has failed."""
        self._started.pop(label, None)

    def match(self, bots: Mapping[str, PlannedAccount]) -> None:
        """Follow a change of the config."""
        for label in [label for label, started in self._started.items() if started.bot.gone]:
            self._stop(label)
        self._live.keep_accounts(bots.keys())

    def send(self, bot: PlannedAccount, order: Order) -> None:
        started = self._started.get(bot.label)
        if started is None or (
            isinstance(order.command, Connect) and started.password != bot.config.password
        ):
            started = self.start(bot)
        # If it has just died, its last report is on the way.
        tell_if_alive(started.actor, order)

    def offer(self, order: Order) -> str | None:
        """Pass on a user's order. Returns why it cannot be delivered."""
        try:
            self._started[order.label].actor.tell(order)
        except InboxFullError:
            self._live.orders_refused += 1
            return "the account has too many commands waiting"
        except (KeyError, pykka.ActorDeadError):
            return "the account's actor has failed"
        return None

    def actor_of(self, label: str) -> pykka.ActorRef[Any] | None:
        return started.actor if (started := self._started.get(label)) else None

    def retire_all(self) -> None:
        for started in self._started.values():
            tell_if_alive(started.actor, Retire())

    def stop_all(self) -> None:
        for label in list(self._started):
            self._stop(label)

    def _stop(self, label: str) -> None:
        if started := self._started.pop(label, None):
            started.actor.stop(block=False)
