"""The farm's accounts, and what another config does to them. It touches only those that changed."""

from dataclasses import dataclass

from farm.config.model import AccountConfig, Config
from farm.model.holds import LASTING_FAILURES
from farm.model.phase import Phase
from farm.model.status import Reason, Waiting
from farm.planning.account import PlannedAccount
from farm.planning.logins.holds import Holds
from farm.runtime.session import offline_snapshot


@dataclass(frozen=True)
class Changes:
    """The labels that a reload added, changed and removed."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class Reloader:
    """Applies a new config. An account that is removed, or now means another login, logs off first."""

    def __init__(self, config: Config, holds: Holds) -> None:
        self.bots: dict[str, PlannedAccount] = {}
        """In the file's order. The object stays the same."""
        self.replacing = False
        """Whether an account is still logging off as what the config had under its label before."""
        self._config = config
        self._holds = holds
        self._departed: dict[object, PlannedAccount] = {}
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
                # Its last ending may have brought a hold, which no pass has stored yet.
                self._holds.store(bot)
                self._departed[bot.login_key] = bot
                if label in self._config.accounts:
                    self.bots[label] = successor = self._add(label)
                    successor.snapshot = offline_snapshot(bot.snapshot.generation)
                    successor.ordered = successor.obeyed = bot.ordered
                else:
                    del self.bots[label]
        self.replacing = any(
            bot.retiring and label in self._config.accounts for label, bot in self.bots.items()
        )
        self._hand_over()

    def _hand_over(self) -> None:
        """Move a hold to its login's new label or server name."""
        leaving = {bot.login_key for bot in self.bots.values() if bot.retiring}
        for bot in self.bots.values():
            bot.succeeding = bool(leaving) and not bot.retiring and bot.login_key in leaving
            if bot.succeeding:
                bot.waiting, bot.reason = Waiting.QUEUED, Reason("its previous session is logging off")
            elif (
                self._departed
                and (before := self._departed.pop(bot.login_key, None))
                and (before.released or not _may_help(before, bot.config))
            ):
                bot.hold = bot.hold or before.hold

    def _add(self, label: str) -> PlannedAccount:
        account = self._config.accounts[label]
        bot = PlannedAccount(account, self._config.servers[account.server])
        self._holds.restore(bot)
        if bot.hold:
            # The hold has moved on, and must not come back after the user has lifted it.
            self._departed = {key: each for key, each in self._departed.items() if each.label != label}
        return bot


def _may_help(bot: PlannedAccount, account: AccountConfig) -> bool:
    """Whether a changed account deserves another try. No edit of the file lifts a boot or a ban."""
    cause = bot.hold.cause if bot.hold else ""
    return (
        account.password != bot.config.password
        if cause == "wrong_password"
        else cause not in LASTING_FAILURES
    )
