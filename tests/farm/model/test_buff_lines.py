import pytest

from farm.model.buff_lines import BANES, GROUPS, LINES, SKILL_OF, buff_lines
from farm.model.spells import shipped_spells

BUFFS = [each for each in shipped_spells() if each.kind == "enchant" and not each.harmful]


def test_the_lines_are_those_of_the_spell_table():
    assert set(LINES) == {each.line for each in BUFFS} >= {line for each in GROUPS.values() for line in each}
    assert set(BANES) == {each.line for each in BUFFS if each.target == "item"}
    assert dict(SKILL_OF) == {each.line: each.mod_key for each in BUFFS if each.mod_type & 0x10}
    assert len({(each.line, each.category) for each in BUFFS}) == len({each.category for each in BUFFS})


def test_lines_are_read_as_people_type_them_and_put_in_the_order_of_a_round():
    assert buff_lines(" Heart Seeker ,STRENGTH,, mana-renewal") == (
        "mana_renewal",
        "strength",
        "heart_seeker",
    )
    with pytest.raises(ValueError, match="'heal' is no line of buffs"):
        buff_lines("heal")
