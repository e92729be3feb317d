"""Putting the files into a folder that may hold the user's own changes."""

from collections.abc import Mapping
from pathlib import Path

# Prometheus and Grafana run as users of their own, whatever the umask. No file holds a secret.
_FILE_MODE = 0o644
_FOLDER_MODE = 0o755


def differing(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """The files whose text `write_files` would replace. Raises `OSError`."""
    return [
        path
        for name, text in files.items()
        if (path := folder / name).exists() and path.read_text(encoding="utf-8", errors="replace") != text
    ]


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write them all, and leave anything else in `folder` alone. Raises `OSError`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        for parent in reversed(Path(name).parents):
            if not (inner := folder / parent).is_dir():
                inner.mkdir()
                inner.chmod(_FOLDER_MODE)
        path = folder / name
        path.write_text(text, encoding="utf-8", newline="\n")
        path.chmod(_FILE_MODE)
