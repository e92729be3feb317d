"""Finds a config's state folder, even while the config is broken. `farm status` imports this, so it is light.

A farm leaves `config.json` in its state folder, which names its config. Unless that is the default folder,
the farm also leaves its path beside the config, in `.farm.toml.state` for `farm.toml`.
"""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from farm.config.files import (
    UnreadableError,
    discard_drafts,
    read_bytes,
    replacing,
    state_dir_from,
    state_dir_of,
)
from farm.config.problems import ConfigError, Severity

NOTE_NAME = "config.json"


class LastUsed(NamedTuple):
    """The folder on which a config's farm last started, if no other config's has since."""

    state_dir: Path
    checksum: int | None
    """That of the config when it was last found sound."""


def find_state_dir(config: Path, warn: Callable[[str], object]) -> Path:
    """Return the folder of this config's farm. Raises `ConfigError` if only the broken config could tell."""
    if (last := last_used(config)) is None:
        return state_dir_of(config)
    try:
        if (checksum := _checksum(config)) is None or checksum != last.checksum:
            # This takes several times as long as all the rest, so it is done once for each edit.
            from farm.config.load import load_without_passwords  # noqa: PLC0415

            load_without_passwords(config)
            _write_note(config, LastUsed(last.state_dir, checksum))
        named = state_dir_of(config)
    except ConfigError as error:
        warn(warning_of(error))
        return last.state_dir
    if named != last.state_dir and named.resolve() != last.state_dir.resolve():
        from farm.control.lock import is_locked  # noqa: PLC0415

        if is_locked(last.state_dir):
            warn(f"warning: {config}: farm.state_dir: until a restart, the farm stays on {last.state_dir}")
            return last.state_dir
    return named


def warning_of(error: ConfigError) -> str:
    """Word a config's errors as one line, for a command that goes on without the config."""
    first, *others = (each for each in error.problems if each.severity is Severity.ERROR)
    more = f" (and {len(others)} more, which `farm check` lists)" if others else ""
    return f"warning: going on without the config: {first.line(error.path)}{more}"


def remember_state_dir(config: Path, state_dir: Path) -> None:
    """Note that this config's farm has started on `state_dir`, as far as the folders can be written."""
    with suppress(OSError):
        discard_drafts(state_dir / NOTE_NAME)
        _write_note(config, LastUsed(state_dir, _checksum(config)))
        discard_drafts(pointer := _pointer(config))
        if state_dir == state_dir_from(None, config):
            pointer.unlink(missing_ok=True)
        else:
            with replacing(pointer, private=False) as draft:
                draft.write_bytes(os.fsencode(state_dir))


def renew_note(config: Path, state_dir: Path) -> list[str]:
    """Put the note back if it has gone, and name it if so. The config may have been broken since."""
    if os.path.exists(note := state_dir / NOTE_NAME):  # noqa: PTH110 - this one never raises
        return []
    _write_note(config, LastUsed(state_dir, None))
    return [NOTE_NAME] if os.path.exists(note) else []  # noqa: PTH110


def last_used(config: Path) -> LastUsed | None:
    """Read what `remember_state_dir` noted."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        try:
            state_dir = Path(os.fsdecode(_pointer(config).read_bytes()))
        except FileNotFoundError:
            state_dir = state_dir_from(None, config)
        note = json.loads((state_dir / NOTE_NAME).read_bytes())
        if note["path"] == _identity(config):
            return LastUsed(state_dir, note["checksum"])
    return None


def _write_note(config: Path, last: LastUsed) -> None:
    with suppress(OSError), replacing(last.state_dir / NOTE_NAME, private=False) as draft:
        draft.write_text(json.dumps({"path": _identity(config), "checksum": last.checksum}), encoding="utf-8")


def _pointer(config: Path) -> Path:
    return config.with_name(f".{config.name}.state")


def _identity(config: Path) -> str:
    # A link to a config is a config of its own, as its paths count from where the link is.
    return str(config.parent.resolve() / config.name)


def _checksum(config: Path) -> int | None:
    try:
        return zlib.crc32(read_bytes(config))
    except UnreadableError:
        return None
