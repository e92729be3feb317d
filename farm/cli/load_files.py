"""The files of `farm load`: its accounts' password, and its reports."""

import json
import re
import secrets
import tempfile
from pathlib import Path

from pydantic import ValidationError

from farm.loadtest.accounts import Identity
from farm.loadtest.page import SIGNATURE, render_page
from farm.loadtest.report import VERSION, Report

IDENTITY_NAME = "accounts.secret"
MAX_REPORT_BYTES = 10_000_000

_IDENTITY = re.compile(rb"([0-9a-f]{8}) ([!-~]{1,255})\s*")


class FileError(Exception):
    """A file that cannot be used. The message names it."""


def identity_in(state_dir: Path) -> Identity:
    """The one of earlier runs, or else a new one. The caller holds the folder's lock."""
    path = state_dir / IDENTITY_NAME
    try:
        if not path.exists():
            _replace(path, f"{secrets.token_hex(4)} {secrets.token_hex(12)}\n", private=True)
        found = _IDENTITY.fullmatch(path.read_bytes())
    except OSError as error:
        raise FileError(f"{path}: cannot keep the accounts' password there: {error.strerror}") from None
    if not found:
        raise FileError(f"{path}: damaged; restore it, or delete it to have new accounts made")
    return Identity(found[1].decode(), found[2].decode())


def page_beside(report: Path) -> Path:
    """Where the HTML goes."""
    return report.with_suffix(".html")


def check_writable(report: Path) -> None:
    """Find out before the run, and not after it. Only an earlier report may be replaced."""
    if report.suffix.lower() != ".json":
        raise FileError(f"{report}: a report's name must end in .json; its page is written beside it")
    try:
        tempfile.TemporaryFile(dir=report.parent).close()
        for path, is_ours in ((report, _is_report), (page_beside(report), _is_page)):
            if path.exists() and not (path.is_file() and is_ours(path)):
                raise FileError(f"{path}: exists and is no load report; choose another name")
    except OSError as error:
        raise FileError(f"{report}: cannot write the report there: {error.strerror}") from None


def write_report(path: Path, report: Report) -> None:
    """The JSON, and the page beside it."""
    try:
        _replace(path, report.model_dump_json(indent=1) + "\n")
        _replace(page_beside(path), render_page(report))
    except OSError as error:
        raise FileError(f"{path}: cannot write the report: {error.strerror}") from None


def read_report(path: Path) -> Report:
    """One that `write_report` wrote."""
    try:
        with path.open("rb") as file:
            written = json.loads(file.read(MAX_REPORT_BYTES))
    except OSError as error:
        raise FileError(f"{path}: cannot read it: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise FileError(f"{path}: not JSON; give the .json file that `farm load` wrote") from None
    if not isinstance(written, dict) or not {"version", "measures"} <= written.keys():
        raise FileError(f"{path}: not a report of `farm load`; give the .json file that it wrote")
    if written["version"] != VERSION:
        raise FileError(
            f"{path}: another version of acfarm wrote it; this one reads reports of version {VERSION}"
        )
    try:
        return Report.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        raise FileError(f"{path}: damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _is_report(path: Path) -> bool:
    try:
        read_report(path)
    except FileError:
        return not path.stat().st_size
    return True


def _is_page(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(SIGNATURE)) in {SIGNATURE, ""}


def _replace(path: Path, text: str, *, private: bool = False) -> None:
    """Nobody sees half of it, and a full disk leaves the old one."""
    draft = path.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
