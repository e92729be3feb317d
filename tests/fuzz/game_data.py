"""Targets that read a client_portal.dat: any bytes as the file, and any bytes as its spell table."""

from io import BytesIO

from farm.config.files import UnreadableError
from farm.config.game_data import read_game_data
from tests.fuzz.targets import Target, refusing
from tests.portal_dat import SPELLS, dat, spell, tables


@refusing(UnreadableError)
def _read(data):
    for each in read_game_data(BytesIO(data)).spells:
        assert 0 <= each.chance(300) <= 1


def _spell_table():
    return [tables([spell(9000 + effect, "Any", effect=effect) for effect in (1, 3, 7, 12)])[SPELLS]]


DAT = Target(_read, lambda: [dat()])
SPELL_TABLE = Target(lambda data: _read(dat(tables() | {SPELLS: data})), _spell_table)
