"""Limits the tells that history stores, and keeps passwords out of them.

A stranger can cause any number of tells: those that come, and those with which a behaviour answers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from farm.model.entry import Entry
from farm.model.events import (
    ECHO_OF_A_TELL,
    SentTellsLeftOut,
    ServerText,
    Tell,
    TellSent,
    TellsLeftOut,
    data_of,
)
from farm.model.passwords import HIDDEN, without_password
from farm.model.quota import Quota

WINDOW = 300.0
MOST_FROM_A_SENDER = 100
MOST_TO_AN_ACCOUNT = 500
MOST_IN_ALL = 3000
SHORTEST_HIDDEN = 4
"""A shorter password would be found in ordinary words."""

_OTHER_PARTY = {Tell.kind: "sender", TellSent.kind: "recipient"}


def without_passwords(entry: Entry, passwords: Iterable[str]) -> Entry:
    """Hide these passwords, and what follows a command that takes one, in a tell or the server's echo of it.

    Other entries pass.
    """
    text = str(entry.data.get("text"))
    if not (
        entry.kind in _OTHER_PARTY or (entry.kind == ServerText.kind and text.startswith(ECHO_OF_A_TELL))
    ):
        return entry
    found = {each for each in passwords if len(each) >= SHORTEST_HIDDEN and each in text}
    for password in sorted(found, key=len, reverse=True):
        text = text.replace(password, HIDDEN)
    return replace(entry, data={**entry.data, "text": without_password(text)})


class _Scope(NamedTuple):
    """The tells that one limit counts. None stands for any."""

    kind: str
    other: str | None = None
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
        if entry.kind not in _OTHER_PARTY:
            return True
        limits = {
            _Scope(entry.kind, other=str(entry.data[_OTHER_PARTY[entry.kind]])): MOST_FROM_A_SENDER,
            _Scope(entry.kind, account=entry.account): MOST_TO_AN_ACCOUNT,
            _Scope(entry.kind): MOST_IN_ALL,
        }
        return self._quota.admits(entry, limits, now)

    def summaries(self, due_by: float, unix_time: float) -> Iterator[Entry]:
        """Yield the entries that are due. Each belongs to the account that had the last of its tells."""
        for scope, count, last in self._quota.summaries(due_by):
            summary = (TellsLeftOut if scope.kind == Tell.kind else SentTellsLeftOut)(scope.other, count)
            yield replace(last, time=unix_time, kind=summary.kind, data=data_of(summary))
