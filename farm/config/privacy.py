"""Whether other users can read a file. Windows keeps that in access lists, which are not looked at."""

import os
import stat
from pathlib import Path

_OTHERS_READ = stat.S_IRGRP | stat.S_IROTH
_OTHERS_ENTER = stat.S_IXGRP | stat.S_IXOTH


def others_may_read(path: Path) -> bool:
    """Whether the file's own mode lets its group or everybody read it."""
    return _allows(path, _OTHERS_READ)


def others_may_reach(path: Path) -> bool:
    """Whether every folder above the file lets others in."""
    return all(_allows(folder, _OTHERS_ENTER) for folder in path.resolve().parents)


def _allows(path: Path, bits: int) -> bool:
    try:
        return os.name == "posix" and bool(path.stat().st_mode & bits)
    except OSError:
        return False
