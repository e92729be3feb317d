"""What `farm history` and `farm events` share: the flag for kinds, and one event as a line."""

import time
from collections.abc import Iterable, Sequence

from farm.cli.conventions import Exit, fail
from farm.config.problems import quoted, suggestion
from farm.model.events import KINDS

_TIME_WIDTH = len("2027-01-12 20:00:00")
_KIND_WIDTH = max(map(len, KINDS))


def kinds_or_exit(written: Iterable[str], known: Sequence[str]) -> list[str]:
    """The values of `--kind`, each of which may be several joined by commas."""
    kinds = [kind.strip().lower() for value in written for kind in value.split(",")]
    for kind in kinds:
        if kind not in known:
            way_out = suggestion(kind, known) or f"; the kinds are {', '.join(known)}"
            fail(Exit.BAD_INPUT, f"--kind: unknown kind {quoted(kind)}{way_out}")
    return kinds


def event_row(unix_time: float, account: str | None, kind: str, summary: str, account_width: int) -> str:
    """Return an event as one line, in local time."""
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(unix_time))
    return columns(when, account or "", kind, summary, account_width)


def columns(when: str, account: str, kind: str, summary: str, account_width: int) -> str:
    """A row, or the headings."""
    return f"{when:{_TIME_WIDTH}}  {account:{account_width}}  {kind:{_KIND_WIDTH}}  {summary}"
