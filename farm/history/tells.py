"""Limits the tells that history stores. They are the one kind of which a stranger can cause any number."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from farm.model.entry import Entry
from farm.model.events import Tell, TellsLeftOut, data_of
from farm.model.quota import Quota

WINDOW = 300.0
MOST_FROM_A_SENDER = 100
MOST_TO_AN_ACCOUNT = 500
MOST_IN_ALL = 3000


class _Scope(NamedTuple):
    """The tells that one limit counts. None stands for any."""

    sender: str | None = None
    account: str | None = None


class TellLimit:
    """Decides which tells are stored, and makes the entries that count the others."""

    def __init__(self) -> None:
        self._quota: Quota[_Scope, Entry] = Quota(WINDOW)

    @property
    def deadline(self) -> float:
        """When `summaries` next has one."""
        return self._quota.deadline

    def admits(self, entry: Entry, now: float) -> bool:
        if entry.kind != Tell.kind:
            return True
        limits = {
            _Scope(sender=str(entry.data["sender"])): MOST_FROM_A_SENDER,
            _Scope(account=entry.account): MOST_TO_AN_ACCOUNT,
            _Scope(): MOST_IN_ALL,
        }
        return self._quota.admits(entry, limits, now)

    def summaries(self, due_by: float, unix_time: float) -> Iterator[Entry]:
        """Yield the entries that are due. Each belongs to the account that had the last of its tells."""
        for scope, count, last in self._quota.summaries(due_by):
            summary = TellsLeftOut(scope.sender, count)
            yield replace(last, time=unix_time, kind=summary.kind, data=data_of(summary))
