"""The lock on the state folder, which a farm holds until it has exited."""

from pathlib import Path

from filelock import FileLock, Timeout

from farm.config.files import make_state_dir
from farm.control.endpoint import LOCK_NAME

# `is_held` takes a lock for a moment.
LOCK_TIMEOUT = 0.5


class StartError(Exception):
    """The farm cannot start. Nothing has been sent to any server."""


class StateInUseError(StartError):
    """Another process holds the state folder."""


def lock_state(state_dir: Path) -> FileLock:
    """Take the state folder, making it if need be. Two farms on one folder would fight over its accounts."""
    lock = FileLock(state_dir / LOCK_NAME, thread_local=False)
    try:
        make_state_dir(state_dir)
        lock.acquire(timeout=LOCK_TIMEOUT)
    except Timeout:
        raise StateInUseError(
            f"{state_dir}: a farm is already running there; `farm stop` ends it, unless it is `farm load`"
        ) from None
    except OSError as error:
        raise StartError(f"{state_dir}: cannot use it as the state folder: {error.strerror}") from None
    return lock


def is_locked(state_dir: Path) -> bool:
    """Whether a process holds the state folder."""
    return is_held(state_dir / LOCK_NAME)


def is_held(lock: Path) -> bool:
    """Whether a process has this file locked."""
    try:
        if lock.exists():
            with FileLock(lock, blocking=False):
                pass
    except OSError as error:
        return isinstance(error, Timeout)
    return False
