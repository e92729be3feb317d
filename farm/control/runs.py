"""`runs.json`: when the latest farms on a state folder started, and how each ended."""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from farm.config.files import discard_drafts, replacing
from farm.config.problems import listed
from farm.model.wording import counted

FILE_NAME = "runs.json"
_KEPT = 10
_SPARE_BYTES = 4096
"""Blanks at the end of the file, so that an ending can be written on a full disk."""


@dataclass(frozen=True)
class Run:
    """One farm, from its start to its end. Times are Unix times."""

    pid: int
    started: float
    ended: float | None = None
    """None while it runs, and for good if it was killed."""
    failures: Sequence[str] = ()
    stranded: Sequence[str] = ()
    """The accounts whose logoff the server never confirmed."""

    @property
    def problems(self) -> list[str]:
        """What went wrong, in words, for a farm whose process has gone."""
        if self.ended is None:
            return ["it was killed or it crashed; characters may stay in the world for a minute"]
        unconfirmed = (
            f"the server never confirmed the logoff of {counted(len(self.stranded), 'character')} "
            f"({listed(self.stranded)}); a character may then stay in the world for a minute, "
            "or for 15 if its logoff is stuck"
        )
        return [*self.failures, unconfirmed] if self.stranded else list(self.failures)


def read_runs(state_dir: Path) -> list[Run]:
    """Return the runs on record, oldest first. A missing or damaged file has none."""
    try:
        return [Run(**each) for each in json.loads((state_dir / FILE_NAME).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def record_start(state_dir: Path, started: float | None = None) -> Run | None:
    """Put this process on record, if the disk allows, and return the run before it."""
    earlier, run = read_runs(state_dir), Run(os.getpid(), started or time.time())
    with suppress(OSError):
        discard_drafts(state_dir / FILE_NAME)
        with replacing(state_dir / FILE_NAME, private=False) as draft:
            draft.write_bytes(_encoded([*earlier, run]) + b" " * _SPARE_BYTES)
    return earlier[-1] if earlier else None


def renew_record(state_dir: Path, started: float) -> list[str]:
    """Put this process on record again if the file has gone or been replaced, and name the file if so."""
    if _is_on_record(state_dir):
        return []
    record_start(state_dir, started)
    return [FILE_NAME] if _is_on_record(state_dir) else []


def _is_on_record(state_dir: Path) -> bool:
    return any(run.pid == os.getpid() for run in read_runs(state_dir)[-1:])


def record_end(state_dir: Path, failures: Iterable[str], stranded: Iterable[str] = ()) -> None:
    """Record that this process's run has ended. A further call adds to what went wrong."""
    runs = read_runs(state_dir)
    if not runs or (run := runs[-1]).pid != os.getpid():
        return
    runs[-1] = replace(
        run, ended=time.time(), failures=[*run.failures, *failures], stranded=[*run.stranded, *stranded]
    )
    with suppress(OSError), (state_dir / FILE_NAME).open("r+b") as file:
        file.write(_encoded(runs).ljust(os.fstat(file.fileno()).st_size))


def _encoded(runs: Sequence[Run]) -> bytes:
    return json.dumps([asdict(run) for run in runs[-_KEPT:]]).encode()
