"""The copy of the database that is made before an upgrade."""

import os
import sqlite3
import sys
from pathlib import Path

from farm.config.files import discard_drafts, replacing


def backup_path(path: Path, revision: str) -> Path:
    """Where the copy of the database at that revision goes."""
    return path.with_name(f"{path.name}.{revision}.bak")


def back_up(source: sqlite3.Connection, target: Path) -> None:
    """Copy the database, WAL included, to one file. A crash leaves that whole, or as it was."""
    discard_drafts(target)
    with replacing(target, private=False) as draft:
        source.execute("VACUUM INTO ?", [str(draft)])
    if sys.platform != "win32":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
