"""The coordinator's account actors: starting them, replacing them, and getting messages to them."""

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import pykka

from actors.account import Account, Assignment
from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.inbox import InboxFullError
from actors.messages import Obey, Retire
from farm.metrics.board import Board
from farm.planning.agenda import Order
from farm.planning.bot import Bot
from farm.runtime.lifecycle import Connect
from farm.steering.desk import Errand


class _Post(NamedTuple):
    bot: Bot
    password: str
    actor: pykka.ActorRef[Any]

    def __repr__(self) -> str:
        return f"the post of {self.bot.label}"


class Staff:
    """An account with no actor gets one with its next order, so a restart waits out the login's backoff."""

    def __init__(
        self, dispatcher: Dispatcher, board: Board, coordinator: pykka.ActorRef[Any], feed: Feed
    ) -> None:
        self._dispatcher = dispatcher
        self._board = board
        self._coordinator = coordinator
        self._feed = feed
        self._posts: dict[str, _Post] = {}

    def hire(self, bot: Bot) -> _Post:
        self._dismiss(bot.label)
        assignment = Assignment(
            bot.config, bot.server, bot.snapshot.generation, self._coordinator, self._feed
        )
        actor = Account.start(self._dispatcher, assignment, self._board)
        self._posts[bot.label] = _Post(bot, bot.config.password, actor)
        return self._posts[bot.label]

    def forget(self, label: str) -> None:
        """Its actor has failed."""
        self._posts.pop(label, None)

    def match(self, bots: Mapping[str, Bot]) -> None:
        """Follow a change of the config."""
        for label in [label for label, post in self._posts.items() if post.bot.gone]:
            self._dismiss(label)
        self._board.keep_accounts(bots.keys())

    def send(self, bot: Bot, order: Order) -> None:
        post = self._posts.get(bot.label)
        if post is None or (isinstance(order.command, Connect) and post.password != bot.config.password):
            post = self.hire(bot)
        # If it has just died, its last report is on the way.
        with contextlib.suppress(pykka.ActorDeadError):
            post.actor.tell(Obey(order))

    def send_errand(self, errand: Errand) -> str | None:
        """Returns why it cannot be delivered."""
        try:
            self._posts[errand.label].actor.tell(errand)
        except InboxFullError:
            self._board.errands_refused += 1
            return "the account has too many commands waiting"
        except (KeyError, pykka.ActorDeadError):
            return "the account's actor has failed"
        return None

    def retire_all(self) -> None:
        for post in self._posts.values():
            with contextlib.suppress(pykka.ActorDeadError):
                post.actor.tell(Retire())

    def stop_all(self) -> None:
        for label in list(self._posts):
            self._dismiss(label)

    def _dismiss(self, label: str) -> None:
        if post := self._posts.pop(label, None):
            post.actor.stop(block=False)
