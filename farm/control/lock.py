"""The lock on the state folder, which a farm holds until it has exited."""

import errno
import os
import socket
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock, Timeout

from farm.config.files import make_state_dir, stat_of
from farm.control.endpoint import FILE_NAME, LOCK_NAME, EndpointFile

# `is_held` takes a lock for a moment.
LOCK_TIMEOUT = 0.5
_DELETION_TIME = 0.3
_MOST_LOCKS = 4


class StartError(Exception):
    """The farm cannot start. Nothing has been sent to any server."""


class StateInUseError(StartError):
    """Another process holds the state folder."""


class StateLock:
    """Holds a state folder twice: by a file in it, and by its path, which outlasts the folder's deletion."""

    def __init__(self, state_dir: Path) -> None:
        self.endpoint_file = EndpointFile(state_dir)
        self._state_dir = state_dir
        self._locks: deque[FileLock] = deque()
        """An earlier one may be in a folder that was moved, and keeps farms out of it."""
        with _explained(state_dir):
            make_state_dir(state_dir)
            self._release_path = _claim_path(state_dir)
            try:
                self._lock_file()
            except OSError:
                self._release_path()
                raise

    def renew(self) -> list[str]:
        """Put back the folder, the lock and `control.json`, and name those that had gone.

        Raises `StartError` if the folder cannot be had again, or another farm has taken it.
        """
        renewed: list[str] = []
        with _explained(self._state_dir):
            try:
                self._put_back(renewed)
            except FileNotFoundError:
                # Whatever deletes the folder may still be at work.
                time.sleep(_DELETION_TIME)
                self._put_back(renewed)
        return list(dict.fromkeys(renewed))

    def release(self) -> None:
        # The path goes first: whoever sees the file unlocked may start the next farm at once.
        self._release_path()
        while self._locks:
            self._locks.pop().release()

    def _put_back(self, renewed: list[str]) -> None:
        now = stat_of(self._state_dir / LOCK_NAME)
        if not (now and os.path.samestat(now, self._locked)):
            if stat_of(self._state_dir.parent) is None:
                # The next start will not look here either.
                raise FileNotFoundError(errno.ENOENT, "the folder above it was deleted or moved")
            renewed.append(LOCK_NAME if self._state_dir.exists() else "the state folder")
            make_state_dir(self._state_dir)
            self._lock_file()
        if self.endpoint_file.renew():
            renewed.append(FILE_NAME)

    def _lock_file(self) -> None:
        if len(self._locks) == _MOST_LOCKS:
            self._locks.popleft().release()
        lock = FileLock(self._state_dir / LOCK_NAME, thread_local=False)
        lock.acquire(timeout=LOCK_TIMEOUT)
        self._locks.append(lock)
        self._locked = Path(lock.lock_file).stat()


def lock_state(state_dir: Path) -> StateLock:
    """Take the state folder, making it if need be. Two farms on one folder would fight over its accounts."""
    return StateLock(state_dir)


def _claim_path(state_dir: Path) -> Callable[[], None]:
    """Lock the folder's path by something outside the folder, and return what releases it."""
    # Containers can share a network, and have different folders at one path. Their roots differ.
    root = Path(state_dir.absolute().anchor).stat()
    place = os.fsencode(f"{root.st_dev}:{root.st_ino}:{state_dir.resolve()}")
    name = f"acfarm-{sha256(place).hexdigest()[:32]}"
    if sys.platform != "linux":
        lock = FileLock(Path(gettempdir(), name), thread_local=False)
        lock.acquire(timeout=LOCK_TIMEOUT)
        return lock.release
    # An abstract socket's name is in no file system, and is free again when its process ends.
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0{name}")
    except OSError:
        claim.close()
        raise
    return claim.close


@contextmanager
def _explained(state_dir: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, Timeout) or error.errno == errno.EADDRINUSE:
            raise StateInUseError(
                f"{state_dir}: a farm is already running there; `farm stop` ends it, unless it is `farm load`"
            ) from None
        raise StartError(f"{state_dir}: cannot use it as the state folder: {error.strerror}") from None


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
