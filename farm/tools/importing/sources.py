"""Declares what a reader finds in another program's files, and parses a server's address.

A reader only reads: the merge checks and writes.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from farm.config.files import UnreadableError
from farm.config.limits import LimitError
from farm.config.model import Selector, ServerSettings
from farm.config.problems import Findings
from farm.config.schema import ServerTable
from farm.config.tables import read_section
from farm.config.targets import MAX_ACCOUNTS
from farm.wire.option_table import Option


class RefusedError(Exception):
    """An import that cannot go ahead. Nothing has been written. Each of `args` is a line for the user."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse the import, in the name of the file, if the block finds it unreadable or past a limit."""
    try:
        yield
    except (UnreadableError, LimitError) as error:
        raise RefusedError(f"{path}: {error}") from None


@dataclass(frozen=True)
class FoundServer:
    """A server with its address. It reaches the config only if an account is on it, or the user picks it."""

    name: str
    host: str
    port: int = ServerSettings.port
    description: str = ""
    emulator: str = "ACE"


@dataclass(frozen=True, kw_only=True)
class FoundAccount:
    """One login on one server."""

    login: str
    password: str | None = field(default=None, repr=False)
    """Byte for byte. An account with no usable password and no `password_env` is skipped and reported."""
    password_env: str | None = None
    """The variable that holds the password, where the source names one instead."""
    server: str | None = None
    """The name of a found or configured server, or `HOST:PORT`. With None, the user says which."""
    label: str | None = None
    """What to make the label from, if not the login. It need be neither valid nor unique."""
    character: Selector = field(default_factory=Selector)
    tags: tuple[str, ...] = ()
    options: Mapping[Option, bool] = field(default_factory=dict)
    on_login: tuple[str, ...] = field(default=(), repr=False)
    """Commands to run. Any that is no server command, or takes a password, becomes a comment."""
    comments: tuple[str, ...] = field(default=(), repr=False)
    """Commands to keep as comments only. The merge hides passwords and line breaks in them."""
    file: str = ""
    line: int | None = None
    entry: str = ""
    """With `file` and `line`, where the account stands, in case the merge skips it: a path in JSON."""


@dataclass(frozen=True)
class Skipped:
    """Something that was left out. `reason` never quotes it, as it may hold a password."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.reason}"


@dataclass(kw_only=True)
class Found:
    """All that a source holds. A reader adds to it as it goes."""

    servers: list[FoundServer] = field(default_factory=list)
    accounts: list[FoundAccount] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences for the report, such as which other characters an account has."""
    bare_hosts: bool = False
    """Whether an account's server may be a host alone. A launcher holds only names, with dots or without."""


def check_not_empty(path: Path, entries: int, kind: str) -> None:
    """Raise `RefusedError` if a source has its header and nothing else."""
    if not entries:
        raise RefusedError(f"{path}: the list is empty: it has a header, but no {kind}")


def check_count(path: Path, accounts: int) -> None:
    """Raise `RefusedError` if a source holds more accounts than a farm can."""
    if accounts > MAX_ACCOUNTS:
        raise RefusedError(f"{path}: holds more than the limit of {MAX_ACCOUNTS:,} accounts; split it")


READERS = {"thwarg": "thwarg", "openac": "openac", "servers": "server_list", "csv": "spreadsheet"}
"""The module that reads each kind of source. It is imported only when it is needed."""


def read_source(kind: str, path: Path) -> Found:
    """Read a file or folder of one of the kinds in `READERS`. Raises `RefusedError`."""
    found: Found = import_module(f"{__package__}.{READERS[kind]}").read(path)
    return found


_ADDRESS = re.compile(r"\s*(?P<host>[^:\s]+)\s*:\s*(?P<port>[0-9]{1,9})\s*")
# One word without a dot is far more often a world's name than a computer's.
_BARE_HOST = re.compile(r"localhost|[a-z0-9-]+(\.[a-z0-9-]+)+\.?", re.IGNORECASE)


def parse_address(written: str) -> tuple[str, int]:
    """The host and port in `HOST:PORT`, if a config would take them. Raises `ValueError`."""
    if not (match := _ADDRESS.fullmatch(written)):
        raise ValueError("the address must be a host and a port, such as 127.0.0.1:9000")
    host, port = match["host"].lower(), int(match["port"])
    findings = Findings()
    read_section(ServerTable, {"host": host, "port": port}, findings.at())
    if findings.problems:
        raise ValueError("; ".join(f"{problem.key}: {problem.message}" for problem in findings.problems))
    return host, port


def with_usual_port(written: str) -> str:
    """A host alone as `HOST:PORT`. A server's name, or a whole address, stays as it is."""
    return f"{written.strip()}:{ServerSettings.port}" if _BARE_HOST.fullmatch(written.strip()) else written


def same_place(host: str, port: int) -> tuple[str, int]:
    """A key that is equal for the spellings of one address."""
    name = host.lower().removesuffix(".")
    return "127.0.0.1" if name == "localhost" else name, port
