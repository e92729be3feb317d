"""Restores that await an answer. ACE may give none, and its refusals name no character."""

from dataclasses import dataclass, field
from math import inf

from farm.runtime.context import Reply

RESTORE_TIMEOUT = 10.0


@dataclass(eq=False)
class _Restore:
    guid: int
    give_up_at: float
    reply: Reply
    forgotten: bool = False
    """If so, it is kept only lest its refusal be taken for that of an entry or a creation."""


@dataclass
class Restores:
    """The restores that await an answer, oldest first. ACE may give none, and its refusals name nobody."""

    _open: list[_Restore] = field(default_factory=list)

    @property
    def deadline(self) -> float:
        return self._open[0].give_up_at if self._open else inf

    def add(self, guid: int, reply: Reply, now: float) -> None:
        self._open.append(_Restore(guid, now + RESTORE_TIMEOUT, reply))

    def succeed(self, guid: int, name: str) -> bool:
        """End a character's restores as done, and return whether the answer still counts."""
        matching = [restore for restore in self._open if restore.guid == guid]
        for restore in matching:
            restore.reply.done(f"restored {name}", guid=guid, name=name)
        if matching:
            self._open.remove(matching[0])
        return not all(restore.forgotten for restore in matching)

    def refuse(self, reason: str) -> bool:
        """Fail the oldest restore, and return whether there was one."""
        if not self._open:
            return False
        self._open.pop(0).reply.fail(reason)
        return True

    def forget(self, reason: str) -> None:
        for restore in self._open:
            restore.forgotten = True
            restore.reply.fail(reason)
