"""The comparison of the client's data files with the server's.

See docs/internals/protocol/login.md, section 4.
"""

from typing import NamedTuple

from farm.sim.session import Session
from farm.sim.shard import Shard
from farm.wire.login import AccountBoot, DatCheckDone, DatFile, DatInterrogationResponse


class _Dat(NamedTuple):
    iterations: int
    may_be_absent: bool


_FIRST_FILE, _HIGH_RESOLUTION = 1, 0x69466948
_PORTAL_BY_KIND = {0: _Dat(2072, may_be_absent=False), _HIGH_RESOLUTION: _Dat(497, may_be_absent=True)}
_CELL_AND_LANGUAGE_BY_ID = {2: _Dat(982, may_be_absent=True), 3: _Dat(994, may_be_absent=False)}


def check(_: Shard, session: Session, response: DatInterrogationResponse) -> None:
    """Compare only the files that the client lists, so an empty list passes. Patching is off."""
    leads = [_lead(file) for file in response.files]
    if any(lead > 0 for lead in leads):
        session.terminate(AccountBoot(reason=" because your DAT files are newer than the server's"))
    elif any(leads):
        session.terminate(AccountBoot(reason=" because your DAT files are older than the server's"))
    else:
        session.send(DatCheckDone())


def _lead(file: DatFile) -> int:
    """How many iterations the client's file is ahead."""
    ours = _PORTAL_BY_KIND.get(file.kind) if file.id == _FIRST_FILE else _CELL_AND_LANGUAGE_BY_ID.get(file.id)
    theirs = file.iterations[0]
    if ours is None or (theirs == 0 and ours.may_be_absent):
        return 0
    return theirs - ours.iterations
