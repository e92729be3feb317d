"""The farm's accounts, and what another config does to them. It touches only those that changed."""

from dataclasses import dataclass

from farm.config.model import AccountConfig, Config
from farm.planning.bot import Bot
from farm.planning.facts import OpenSession
from farm.planning.holds import LASTING_FAILURES, Holds
from farm.planning.memory import Memory
from farm.planning.status import Waiting
from farm.runtime.phase import Phase
from farm.runtime.session import offline_snapshot


@dataclass(frozen=True)
class Changes:
    """Labels."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class Crew:
    """An account that is removed, or that now means another login, logs off before it is let go."""

    def __init__(self, config: Config, memory: Memory, holds: Holds) -> None:
        self.bots: dict[str, Bot] = {}
        """In the file's order. The object stays the same."""
        self._config = config
        self._memory = memory
        self._holds = holds
        for label in config.accounts:
            self.bots[label] = self._hire(label)

    def reconfigure(self, config: Config) -> Changes:
        before, self._config = self._config, config
        changes = Changes([], [], [label for label in before.accounts if label not in config.accounts])
        for label, account in config.accounts.items():
            bot, server = self.bots.pop(label, None), config.servers[account.server]
            if label not in before.accounts:
                changes.added.append(label)
            elif (
                account != before.accounts[label]
                or server.address != before.servers[before.accounts[label].server].address
            ):
                changes.changed.append(label)
            self.bots[label] = bot = bot or self._hire(label)
            bot.retiring = bot.identity != Bot(account, server).identity
            if not bot.retiring:
                if (
                    account != bot.config
                    and bot.hold
                    and bot.hold.state is Waiting.FAILED
                    and _may_help(bot, account)
                ):
                    bot.hold = None
                bot.config, bot.server = account, server
        for label in self.bots.keys() - config.accounts.keys():
            self.bots[label].retiring = True
        return changes

    def let_go(self) -> None:
        for label, bot in list(self.bots.items()):
            if bot.retiring and bot.phase is Phase.OFFLINE and bot.current:
                bot.gone = True
                if label in self._config.accounts:
                    self._memory.forget(self._memory.get(OpenSession, label))
                    self.bots[label] = successor = self._hire(label)
                    successor.snapshot = offline_snapshot(bot.snapshot.generation)
                    successor.ordered = successor.obeyed = bot.ordered
                else:
                    del self.bots[label]

    def _hire(self, label: str) -> Bot:
        account = self._config.accounts[label]
        bot = Bot(account, self._config.servers[account.server])
        self._holds.restore(bot)
        return bot


def _may_help(bot: Bot, account: AccountConfig) -> bool:
    """Whether a changed account deserves another try. No edit of the file lifts a boot or a ban."""
    cause = bot.hold.cause if bot.hold else ""
    return (
        account.password != bot.config.password
        if cause == "wrong_password"
        else cause not in LASTING_FAILURES
    )
