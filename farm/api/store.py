"""A behaviour's values that outlast a restart."""

import json
import threading
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

from farm.api.errors import UsageError

MAX_BYTES = 100_000

Write = Callable[[str, Callable[[], None]], None]
"""Takes a store's JSON, and what to call once that is on disk. It does not block."""

_ONLY_JSON = "a store holds only text, finite numbers, booleans, None, lists, and dicts whose keys are text"


class Store(MutableMapping[str, Any]):
    """A dict of JSON values that the farm keeps for one behaviour of one account.

    A change that is not JSON, or takes it past 100,000 bytes, is undone and raises `UsageError`.
    """

    def __init__(self, saved: str, write: Write) -> None:
        self._saved = saved
        self._values: dict[str, Any] = json.loads(saved)
        self._write = write
        self._lock = threading.RLock()
        self._on_disk = threading.Event()
        self._on_disk.set()

    def __getitem__(self, key: str) -> Any:  # noqa: ANN401 - JSON
        return self._values[key]

    def __setitem__(self, key: str, value: object) -> None:
        with self._lock:
            self._values[key] = value
            self.save(timeout=0)

    def __delitem__(self, key: str) -> None:
        with self._lock:
            del self._values[key]
            self.save(timeout=0)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._values))

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Store({self._values})"

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
            self.save(timeout=0)

    def update(self, other: Any = (), /, **more: object) -> None:  # noqa: ANN401 - whatever a dict takes
        """Set several keys as one change, of which a crash keeps all or nothing."""
        with self._lock:
            self._values.update(dict(other, **more))
            self.save(timeout=0)

    def save(self, timeout: float = 5.0) -> bool:
        """Write it now, with any change inside a list or dict, and return whether it is on disk in time."""
        with self._lock:
            try:
                text = self._encoded()
            except UsageError:
                self._values = json.loads(self._saved)
                raise
            if text != self._saved:
                self._saved, self._on_disk = text, threading.Event()
                self._write(text, self._on_disk.set)
            on_disk = self._on_disk
        return on_disk.wait(timeout)

    def _encoded(self) -> str:
        try:
            text = json.dumps(self._values, allow_nan=False, separators=(",", ":"))
            # A tuple, or a key that is a number, would come back as something else.
            faithful = text == self._saved or json.loads(text) == self._values
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(f"not stored: {error}; {_ONLY_JSON}") from None
        if not faithful:
            raise UsageError(f"not stored: it has a tuple, or a key that is not text; {_ONLY_JSON}")
        if len(text) > MAX_BYTES:
            raise UsageError(
                f"not stored: the store would be {len(text):,} bytes of JSON, and its limit is "
                f"{MAX_BYTES:,}; delete old entries, or keep this in a file"
            )
        return text
