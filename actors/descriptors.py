"""The limits on open files and, on Windows, on watched sockets. Each session needs one of both."""

import errno
import select
import selectors
import socket
import sys
from bisect import bisect
from collections import Counter
from contextlib import suppress
from functools import cache
from math import inf

from farm.config.model import Config, Online

OWN = 32
"""For the standard streams, the lock, the database, the selectors and the listening sockets."""
SPARE = 32
"""For what comes and goes: commands, scrapes, look-ups, reloads and behaviours. No session gets these."""

_WANTED = 16384
_ADVICE = "raise it with `ulimit -n`, or with LimitNOFILE under systemd"
_SPLIT = "split the accounts between several farms, each with a config of its own"


def raise_limit() -> None:
    """Raise the limit as far as the hard limit lets it. macOS starts a process with 256."""
    if sys.platform != "win32":
        import resource  # noqa: PLC0415

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def shortage(config: Config, *, idle: bool, everyone: bool = False) -> str | None:
    """Why the accounts that are always online, or else `everyone`, cannot all have a socket, if so."""
    always = Counter(
        each.server for each in config.accounts.values() if everyone or each.online is Online.ALWAYS
    )
    sessions = sum(min(count, config.servers[name].room or count) for name, count in always.items())
    sessions = 1 if idle else max(1, sessions)
    if sessions > (most := _most_watched()):
        return f"this Python can watch {most} sessions at once, and this farm needs {sessions}; {_SPLIT}"
    needed = OWN + SPARE + sessions
    if needed <= (limit := _limit()):
        return None
    return (
        f"the limit on open files is {limit}, and this farm needs {needed}: "
        f"one for each session and {OWN + SPARE} more; {_ADVICE}"
    )


def refuse_if_spare(descriptor: int) -> None:
    """Raise `OSError` for a spare descriptor. Those are the highest, as a new one is the lowest free."""
    if descriptor >= (limit := _limit()) - SPARE:
        raise OSError(errno.EMFILE, f"the limit of {limit} open files leaves no room; {_ADVICE}")


def refuse_if_unwatchable(sessions: int) -> None:
    """Raise `OSError` if the selector cannot watch so many sessions."""
    if sessions > (most := _most_watched()):
        raise OSError(errno.EMFILE, f"this Python can watch only {most} sessions at once; {_SPLIT}")


def _most_watched() -> float:
    # One socket wakes the dispatcher.
    return _select_size() - 1 if issubclass(selectors.DefaultSelector, selectors.SelectSelector) else inf


@cache
def _select_size() -> int:
    """Find how many sockets `select` takes. That is fixed when Python is built, and stated nowhere."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:

        def too_many(count: int) -> bool:
            try:
                select.select([probe] * count, [], [], 0)
            except ValueError:
                return True
            return False

        return bisect(range(1, _WANTED), False, key=too_many)  # noqa: FBT003


def _limit() -> float:
    if sys.platform != "win32":
        import resource  # noqa: PLC0415

        soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft != resource.RLIM_INFINITY:
            return soft
    return inf
