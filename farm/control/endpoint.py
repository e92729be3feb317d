"""`control.json`: where a running farm listens, and the keys that let a client in."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from farm.config.files import discard_drafts, replacing, stat_of

FILE_NAME = "control.json"
LOCK_NAME = "lock"
"""The file in the state folder that a farm keeps locked until it has exited."""
HOST = "127.0.0.1"


_Z85_KEY = r"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}"
_ADDRESS = rf"tcp://{re.escape(HOST)}:[0-9]{{1,5}}"
_FORMATS = {
    "address": _ADDRESS,
    "events_address": _ADDRESS,
    "server_key": _Z85_KEY,
    "client_key": _Z85_KEY,
    "client_secret": _Z85_KEY,
}


@dataclass(frozen=True)
class Endpoint:
    """A running farm's addresses and keys. The keys are CURVE keys in Z85, new at every start."""

    address: str
    events_address: str
    server_key: str
    client_key: str
    client_secret: str = field(repr=False)
    pid: int


def publish(state_dir: Path, endpoint: Endpoint) -> None:
    """Write the file so that only its owner can ever read it, and nobody sees half of it."""
    discard_drafts(state_dir / FILE_NAME)
    with replacing(state_dir / FILE_NAME, private=True) as draft:
        draft.write_text(json.dumps(asdict(endpoint), indent=2) + "\n", encoding="utf-8")


class EndpointFile:
    """A running farm's `control.json`. Any thread may use it."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._mutex = threading.RLock()
        self._endpoint: Endpoint | None = None
        self._written: object = None

    def publish(self, endpoint: Endpoint) -> None:
        with self._mutex:
            publish(self._state_dir, endpoint)
            self._endpoint, self._written = endpoint, self._edition()

    def renew(self) -> bool:
        """Write the file again if it is no longer as published, and say whether that was so."""
        with self._mutex:
            if self._endpoint is None or self._edition() == self._written:
                return False
            self.publish(self._endpoint)
            return True

    def withdraw(self) -> None:
        """Remove the file, unless it has become another farm's."""
        with self._mutex, suppress(OSError):
            endpoint, self._endpoint = self._endpoint, None
            if read_endpoint(self._state_dir) == endpoint:
                (self._state_dir / FILE_NAME).unlink()

    def _edition(self) -> object:
        stat = stat_of(self._state_dir / FILE_NAME)
        return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns)


def read_endpoint(state_dir: Path) -> Endpoint | None:
    """What the file says, or None if it is missing or no farm wrote it. Raises `OSError` if unreadable."""
    try:
        written = json.loads((state_dir / FILE_NAME).read_bytes())
        endpoint = Endpoint(**{known.name: written[known.name] for known in fields(Endpoint)})
        sound = all(re.fullmatch(pattern, written[name]) for name, pattern in _FORMATS.items())
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return endpoint if sound else None
