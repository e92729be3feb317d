"""The limit on open files. Each session needs one descriptor, and the rest of the farm must not go short."""

import errno
import sys
from collections import Counter
from contextlib import suppress
from math import inf

from farm.config.model import Config, Online

OWN = 32
"""For the standard streams, the lock, the database, the selectors and the listening sockets."""
SPARE = 32
"""For what comes and goes: commands, scrapes, look-ups, reloads and behaviours. No session gets these."""

_WANTED = 16384
_ADVICE = "raise it with `ulimit -n`, or with LimitNOFILE under systemd"


def raise_limit() -> None:
    """Raise the limit as far as the hard limit lets it. macOS starts a process with 256."""
    if sys.platform != "win32":
        import resource  # noqa: PLC0415

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def shortage(config: Config, *, idle: bool) -> str | None:
    """Why the accounts that are always online cannot all have a socket, if they cannot."""
    always = Counter(each.server for each in config.accounts.values() if each.online is Online.ALWAYS)
    sessions = sum(min(count, config.servers[name].room or count) for name, count in always.items())
    needed = OWN + SPARE + (1 if idle else max(1, sessions))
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


def _limit() -> float:
    if sys.platform != "win32":
        import resource  # noqa: PLC0415

        soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft != resource.RLIM_INFINITY:
            return soft
    return inf
