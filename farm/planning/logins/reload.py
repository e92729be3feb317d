"""The farm's accounts, and what another config does to them. It touches only those that changed."""

from dataclasses import dataclass, replace

from farm.config.model import AccountConfig, Config
from farm.model.facts import OpenSession
from farm.model.phase import Phase
from farm.model.status import Reason, Waiting
from farm.planning.account import PlannedAccount
from farm.planning.fact_cache import FactCache
from farm.planning.logins.holds import LASTING_FAILURES, Holds
from farm.runtime.session import offline_snapshot


@dataclass(frozen=True)
class Changes:
    """The labels that a reload added, changed and removed."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class Reloader:
    """Applies a new config. An account that is removed, or now means another login, logs off first."""

    def __init__(self, config: Config, facts: FactCache, holds: Holds) -> None:
        self.bots: dict[str, PlannedAccount] = {}
        """In the file's order. The object stays the same."""
        self._config = config
        self._facts = facts
        self._holds = holds
        self._departed: dict[object, tuple[PlannedAccount, OpenSession | None]] = {}
        for label in config.accounts:
            self.bots[label] = self._add(label)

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
            self.bots[label] = bot = bot or self._add(label)
            bot.retiring = bot.identity != PlannedAccount(account, server).identity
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
                self._departed[bot.login_key] = bot, self._facts.get(OpenSession, label)
                if label in self._config.accounts:
                    self._facts.forget(self._facts.get(OpenSession, label))
                    self.bots[label] = successor = self._add(label)
                    successor.snapshot = offline_snapshot(bot.snapshot.generation)
                    successor.ordered = successor.obeyed = bot.ordered
                else:
                    del self.bots[label]
        self._hand_over()

    def _hand_over(self) -> None:
        """Move a session and a hold to their login's new label or server name."""
        leaving = {bot.login_key for bot in self.bots.values() if bot.retiring}
        for bot in self.bots.values():
            bot.succeeding = bool(leaving) and not bot.retiring and bot.login_key in leaving
            if bot.succeeding:
                bot.waiting, bot.reason = Waiting.QUEUED, Reason("its previous session is logging off")
            elif self._departed and (departed := self._departed.pop(bot.login_key, None)):
                before, session = departed
                if session:
                    self._facts.remember(replace(session, account=bot.label))
                if before.released or not _may_help(before, bot.config):
                    bot.hold = bot.hold or before.hold

    def _add(self, label: str) -> PlannedAccount:
        account = self._config.accounts[label]
        bot = PlannedAccount(account, self._config.servers[account.server])
        self._holds.restore(bot)
        return bot


def _may_help(bot: PlannedAccount, account: AccountConfig) -> bool:
    """Whether a changed account deserves another try. No edit of the file lifts a boot or a ban."""
    cause = bot.hold.cause if bot.hold else ""
    return (
        account.password != bot.config.password
        if cause == "wrong_password"
        else cause not in LASTING_FAILURES
    )
