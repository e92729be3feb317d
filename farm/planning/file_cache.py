"""Holds the routes and loot profiles that the plan needs. The coordinator has their files read."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class FileCache(Generic[T]):
    """Gives what files hold, by name. Asking for a new one has it read, and a plan follows the reading.

    Two names mean one file if they have the same `key`.
    """

    def __init__(self, what: str, key: Callable[[str], str] = str) -> None:
        self.what = what
        self._key = key
        self._known: dict[str, T | str | None] = {}
        self._unread: dict[str, None] = {}

    def get(self, name: str) -> T | str | None:
        """Return what the file holds, or why that cannot be had, or None while it is being read."""
        if (key := self._key(name)) not in self._known:
            self._known[key] = self._unread[key] = None
        return self._known[key]

    def put(self, name: str, found: T | str) -> None:
        """Take what a file was read as. If unchanged, it stays one object, which is quick to compare."""
        if self._known.get(self._key(name)) != found:
            self._known[self._key(name)] = found

    def read_again(self, name: str | None = None) -> None:
        """Have that file read again if it is in use, or all that are. Until then each stays as it is."""
        self._unread |= dict.fromkeys(key for key in self._known if name is None or key == self._key(name))

    def take_unread(self) -> list[str]:
        names, self._unread = list(self._unread), {}
        return names
