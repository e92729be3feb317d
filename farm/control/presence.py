"""Shows that a farm's process exists, also before it listens and after it has let go of the state folder.

The process keeps `process-PID.lock` locked, and only its end unlocks that. A pid alone would not do: it is
given out again, it outlasts a process that its parent has not waited for, and a container has its own.
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from farm.config.files import make_state_dir
from farm.control.lock import LOCK_TIMEOUT, is_held

_locks: dict[Path, FileLock] = {}
"""A lock that nothing refers to is released."""


def announce(state_dir: Path) -> None:
    """Show this process until it ends. A folder that cannot be used is left for the start to report."""
    if state_dir in _locks:
        return
    with suppress(OSError):
        make_state_dir(state_dir)
        for pid in _pids(state_dir):
            if not is_present(state_dir, pid):
                _remove(state_dir, pid)
        _locks[state_dir] = FileLock(_file(state_dir, os.getpid()), thread_local=False)
        _locks[state_dir].acquire(timeout=LOCK_TIMEOUT)


def renew_presence(state_dir: Path) -> list[str]:
    """Announce this process again if its file has gone or been replaced, and name the file if so."""
    file = _file(state_dir, os.getpid())
    with suppress(OSError):
        if state_dir in _locks and not is_held(file):
            lock = FileLock(file, thread_local=False)
            lock.acquire(timeout=LOCK_TIMEOUT)
            _locks[state_dir] = lock
            return [file.name]
    return []


def retract(state_dir: Path) -> None:
    """Undo `announce` for a farm that never started, and remove the folder if it holds nothing else."""
    with suppress(KeyError, OSError):
        _locks.pop(state_dir).release()
        _remove(state_dir, os.getpid())
        state_dir.rmdir()


def is_present(state_dir: Path, pid: int) -> bool:
    """Whether this process has announced itself here, and still exists."""
    return is_held(_file(state_dir, pid))


def present(state_dir: Path) -> list[int]:
    """Return the pids of the processes that have announced themselves here, and still exist."""
    return [pid for pid in _pids(state_dir) if is_present(state_dir, pid)]


def ask_to_stop(state_dir: Path, pid: int) -> None:
    """Leave word for a process that does not listen for commands. Raises `OSError`."""
    _file(state_dir, pid, "stop").touch()


def is_asked_to_stop(state_dir: Path) -> bool:
    """Whether `ask_to_stop` was called for this process."""
    return os.path.exists(_file(state_dir, os.getpid(), "stop"))  # noqa: PTH110 - this one never raises


@cache
def _file(state_dir: Path, pid: int, kind: str = "lock") -> Path:
    return state_dir / f"process-{pid}.{kind}"


def _pids(state_dir: Path) -> list[int]:
    numbers = (path.stem.removeprefix("process-") for path in state_dir.glob("process-*.lock"))
    return [int(number) for number in numbers if number.isdecimal()]


def _remove(state_dir: Path, pid: int) -> None:
    for kind in ("stop", "lock"):
        _file(state_dir, pid, kind).unlink(missing_ok=True)
