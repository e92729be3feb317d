"""OpenAC's files: a session document such as `bot.json`, or the launcher's profiles."""

from pathlib import Path

from farm.tools.importing.openac_json import MemberError, read_document
from farm.tools.importing.openac_profiles import read_profiles
from farm.tools.importing.openac_sessions import read_sessions
from farm.tools.importing.sources import Found, SourceError

# The launcher leaves its older files behind, where they go stale.
_BEST_FIRST = ("launcher-profiles.v3.json", "launcher-profiles.v2.json", "launcher-profiles.json", "bot.json")
_FORMATS = {"sessions": (read_sessions, (1,)), "servers": (read_profiles, (1, 2, 3))}


def read(path: Path) -> Found:
    """What a file holds, or the newest profiles in OpenAC's folder."""
    if path.is_dir():
        path = _file_in(path)
    document = read_document(path)
    members = [name for name in _FORMATS if name in document.names]
    if len(members) != 1:
        raise SourceError(
            f'{path}: must have either "sessions", as bot.json does, or "servers", as launcher profiles do'
        )
    reader, versions = _FORMATS[members[0]]
    try:
        if document.required("version", int) not in versions:
            raise SourceError(f'{path}: unknown "version"; known are: {", ".join(map(str, versions))}')
        return reader(document)
    except MemberError as error:
        raise SourceError(f"{path}: {error}") from None


def _file_in(folder: Path) -> Path:
    for name in _BEST_FIRST:
        for path in (folder / "settings" / name, folder / name):
            if path.is_file():
                return path
    raise SourceError(f"{folder}: holds no launcher profiles and no bot.json; name the file itself")
