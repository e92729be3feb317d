"""Writes the page that a command's `--html` asks for."""

from pathlib import Path

from farm.cli.conventions import refuse
from farm.config.files import replacing
from farm.model.pages import Frame


def write_page(path: Path, frame: Frame, page: str) -> None:
    """Write the page, over no file but an earlier page of the same command. Refuses if it cannot."""
    try:
        if path.exists() and not (path.is_file() and frame.may_replace(path)):
            refuse(f"--html: {path} exists, and is no page of `{frame.command}`; choose another name")
        with replacing(path, private=False) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        refuse(f"--html: {path} cannot be written: {error.strerror}")
