"""The copy of the database that is made before an upgrade."""

import os
import sqlite3
import sys
from pathlib import Path


def backup_path(path: Path, revision: str) -> Path:
    """Where the copy of the database at that revision goes."""
    return path.with_name(f"{path.name}.{revision}.bak")


def back_up(source: sqlite3.Connection, target: Path) -> None:
    """Copy the database, WAL included, to one file. A crash leaves that whole, or as it was."""
    draft = target.with_name(f"{target.name}.part")
    try:
        _discard(draft)
        source.execute("VACUUM INTO ?", [str(draft)])
        _sync(draft, os.O_RDWR)
        draft.replace(target)
        if sys.platform != "win32":
            _sync(target.parent, os.O_RDONLY)
    finally:
        _discard(draft)


def _discard(draft: Path) -> None:
    draft.unlink(missing_ok=True)
    draft.with_name(f"{draft.name}-journal").unlink(missing_ok=True)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
