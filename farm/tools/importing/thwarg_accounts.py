"""ThwargLauncher's `Accounts.txt`, and the `UserNames.txt` that came before it."""

import re
from collections.abc import Iterator
from pathlib import Path

from farm.config.decoding import UnreadableError, read_text
from farm.tools.importing.model import Found, FoundAccount, Skipped, SourceError, check_count

# Not str.splitlines, which also breaks at characters that a password can hold.
LINE_BREAK = re.compile(r"\r\n|\r|\n")

_HEADER = "Version=2"
_COMMENT_MARKS = ("#", "'")
_ESCAPES = {"^e": "=", "^c": ",", "^u": "^"}
_ESCAPE = re.compile(r"\^[ecu]")


def read_accounts(path: Path) -> Found:
    """The logins and passwords at `path`, in order and as the launcher reads them. Raises `SourceError`."""
    try:
        lines = _filled_lines(read_text(path))
    except UnreadableError as error:
        raise SourceError(f"{path}: {error}") from None
    legacy = path.name.lower().startswith("usernames")
    if not legacy:
        lines = ((number, line) for number, line in lines if not line.startswith(_COMMENT_MARKS))
        number, header = next(lines, (0, _HEADER))
        if not header.startswith(_HEADER):
            raise SourceError(
                f"{path}, line {number}: not a ThwargLauncher Accounts.txt, whose first line is {_HEADER}; "
                "add that line, or use `farm import csv` for a spreadsheet"
            )
    accounts, skipped, notes = [], [], []
    for count, (number, line) in enumerate(lines, start=1):
        check_count(path, count)
        fields = _legacy_fields(line) if legacy else _fields(line)
        if "Name" not in fields or "Password" not in fields:
            reason = "needs exactly one comma" if legacy else "needs both Name= and Password=, spelt just so"
            skipped.append(Skipped(str(path), number, reason))
            continue
        accounts.append(
            FoundAccount(
                login=fields["Name"].strip(), password=fields["Password"], file=str(path), line=number
            )
        )
        if not legacy and len(fields) < line.rstrip(",").count(",") + 1:
            notes.append(
                f"{path}, line {number}: a repeated key or a piece with no key is dropped, "
                "as by the launcher; a comma in a password is written ^c"
            )
    return Found(accounts=tuple(accounts), skipped=tuple(skipped), notes=tuple(notes))


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(LINE_BREAK.split(text), start=1) if line.strip())


def _fields(line: str) -> dict[str, str]:
    pieces = (piece.partition("=") for piece in line.split(","))
    return {_unescaped(key): _unescaped(value) for key, equals, value in pieces if key and equals}


def _legacy_fields(line: str) -> dict[str, str]:
    name, _, password = line.partition(",")
    return {"Name": name, "Password": password} if line.count(",") == 1 else {}


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text)
