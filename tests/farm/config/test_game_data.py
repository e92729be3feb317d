from io import BytesIO
from math import nan
from struct import pack

import pytest

from farm.config.files import UnreadableError
from farm.config.game_data import load_game_data, read_game_data
from farm.config.problems import ConfigError
from farm.model.spells import shipped_spells
from farm.wire.portal_dat import text_hash
from tests.portal_dat import COMPONENTS, SPELLS, STRENGTH_SELF, XP, dat, spell, tables
from tests.virtual import config_from

STRENGTH_OTHER = 1


def read(*spells):
    return read_game_data(BytesIO(dat(tables(spells))))


def patched(offset, value):
    return dat()[:offset] + pack("<I", value) + dat()[offset + 4 :]


def test_the_hash_is_that_of_the_protocol_page():
    assert text_hash(b"Strength Self I") == 0x0D609859


def test_the_file_s_values_replace_the_shipped_ones_and_the_line_and_effect_stay():
    data = read(spell(STRENGTH_SELF, "\xc6gir's Might", power=25, duration=7200, formula=(2, 188)))
    own = data.spells[STRENGTH_SELF]
    assert (own.name, own.power, own.duration, own.scarab) == ("\xc6gir's Might", 25, 7200, "iron")
    assert (own.line, own.value, own.range_per_rank) == ("strength", 10, 0.7)
    assert own in data.spells.lines["strength"]
    assert data.spells[STRENGTH_OTHER] == shipped_spells()[STRENGTH_OTHER]
    assert data.component_names[20631] == "Prismatic Taper"
    assert (data.prices.limit("vital"), data.prices.ranks("trained", 500)) == (784, 2)


def test_every_spell_has_a_name_and_those_that_can_be_judged_join_the_table_in_no_line():
    data = read(*(spell(9000 + effect, f"Spell {effect}", effect=effect) for effect in (7, 12, 9, 3)))
    assert data.spell_names == {9007: "Spell 7", 9012: "Spell 12", 9009: "Spell 9", 9003: "Spell 3"}
    assert [(each.id, each.kind) for each in data.spells if each.id > 9000] == [(9003, "boost")]
    assert data.spells.lines.keys() == shipped_spells().lines.keys()


@pytest.mark.parametrize("number", [9000, STRENGTH_OTHER])
def test_a_spell_on_another_is_harmful_unless_the_file_marks_it_helpful(number):
    assert [read(spell(number, "Any", flags=flags)).spells[number].harmful for flags in (0, 4)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("flags", [0x4, 0x8, 0xC])
@pytest.mark.parametrize("number", [9000, STRENGTH_SELF, STRENGTH_OTHER])
def test_a_projectile_is_harmful_however_the_file_marks_it(number, flags):
    ring = read(spell(number, "Any", effect=2, flags=flags)).spells[number]
    assert (ring.harmful, ring.line) == (True, "")


FAULTY = {
    "empty": (b"", "not one of the game's DAT files"),
    "text": (b"[farm]\n" * 200, "not one of the game's DAT files"),
    "cell": (dat(kind=2), "the wrong DAT file: it holds the terrain"),
    "highres": (dat(dict.fromkeys(range(6, 10), b"texture")), "has no spell table"),
    "cut": (dat()[:-300], "the file ends before its index does"),
    "block size": (patched(0x144, 4), "a block size of 4 bytes"),
    "no root": (patched(0x160, 0), "the blocks of its index do not join up"),
    "block loop": (patched(len(dat()) - 256, len(dat()) - 256), "the blocks of its index do not join up"),
    "node loop": (patched(len(dat()) - 252, len(dat()) - 256), "its index leads in a circle"),
    "huge": (dat().replace(pack("<I", len(tables()[SPELLS])), b"\xff" * 4), "larger than the limit of 8 MB"),
    "short table": (dat(tables() | {SPELLS: tables()[SPELLS][:-9]}), "its spell table cannot be read"),
    "other table": (dat(tables() | {COMPONENTS: pack("<2I", XP, 0)}), "something else stands where"),
    "falling XP": (dat(tables(ranks=(0, 9, 8))), "the totals in its XP table do not rise"),
    "nan": (dat(tables([spell(2, "Any", duration=nan)])), "the duration of spell 2 is no number"),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_wrong_or_damaged_file_is_refused_with_the_cause(fault):
    data, cause = FAULTY[fault]
    with pytest.raises(UnreadableError, match=cause):
        read_game_data(BytesIO(data))


def test_a_folder_and_a_missing_file_are_refused_under_the_key(tmp_path):
    with pytest.raises(UnreadableError, match="not a file"):
        load_game_data(tmp_path)
    with pytest.raises(ConfigError, match=r"farm.game_data: .*none.dat: no such file"):
        config_from("[accounts.orla]", farm=f"game_data = '{tmp_path / 'none.dat'}'")


def test_the_key_has_the_file_read(tmp_path):
    (path := tmp_path / "client_portal.dat").write_bytes(dat(block=1024))
    config = config_from("[accounts.orla]", farm=f"game_data = '{path}'")
    assert config.game_data.spell_names == {STRENGTH_SELF: "Strength Self I"}
