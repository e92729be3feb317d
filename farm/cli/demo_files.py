"""The config that `farm demo` writes for itself."""

import zlib
from itertools import count
from pathlib import Path

from farm.wire.fellowship import MAX_FELLOWS

CONFIG_NAME = "farm.toml"
STATE_NAME = "demo.state"

_HEADING = (
    "# Written by `farm demo`, which replaces it on each run unless it has been edited. Checksum {:08x}\n"
)
_COLOURS = ("red", "green", "blue", "gold")

_FARM = """
[farm]
state_dir = "{state}"
metrics = "{metrics}"

[servers.practice]
host = "127.0.0.1"
port = {port}
owned = true

[accounts."hand{{{first}..{last}}}"]
password = "only-for-practice"
create = {{ prefix = "Farmhand" }}
options = {{ AllowGive = false }}  # a batched option, so each account logs a flush
"""
_FELLOWSHIP = """
[fellowships.{name}]
leader = "hand{first}"
members = ["hand{first}..hand{last}"]
"""


def foreign_file(folder: Path) -> Path | None:
    """Anything in the demo's way that it did not write itself."""
    config, state = folder / CONFIG_NAME, folder / STATE_NAME
    if not config.exists():
        return state if (state / "history.db").exists() else None
    heading, newline, body = config.read_text(encoding="utf-8", errors="replace").partition("\n")
    return None if heading + newline == _HEADING.format(zlib.crc32(body.encode())) else config


def write_config(folder: Path, *, accounts: int, port: int, metrics: str) -> Path:
    """One range of accounts, in fellowships of nine."""
    digits = max(2, len(str(accounts)))
    numbers = [f"{number:0{digits}}" for number in range(1, accounts + 1)]
    body = _FARM.format(state=STATE_NAME, metrics=metrics, port=port, first=numbers[0], last=numbers[-1])
    names = (colour if lap == 1 else f"{colour}-{lap}" for lap in count(1) for colour in _COLOURS)
    for start in range(0, accounts, MAX_FELLOWS):
        members = numbers[start : start + MAX_FELLOWS]
        body += _FELLOWSHIP.format(name=next(names), first=members[0], last=members[-1])
    path = folder / CONFIG_NAME
    path.write_text(_HEADING.format(zlib.crc32(body.encode())) + body, encoding="utf-8")
    path.chmod(0o600)
    return path
