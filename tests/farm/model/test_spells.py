"""The shipped table of spells."""

from typing import get_args

import pytest

from farm.model.spells import SCARABS, SCHOOLS, SpellKind, SpellTarget, shipped_spells
from tests.surroundings import at_home


def test_every_row_is_read_and_names_what_the_code_knows():
    spells = shipped_spells()
    assert (len(spells), len(spells.lines)) == (1433, 123)
    assert {each.school for each in spells} == set(SCHOOLS)
    assert {each.scarab for each in spells} == set(SCARABS)
    assert {each.kind for each in spells} == set(get_args(SpellKind))
    assert {each.target for each in spells} == set(get_args(SpellTarget))
    assert all(each.harmful for each in spells if each.school in {"war", "void"})


@pytest.mark.parametrize(
    ("skill", "percent"), [(199, 0), (200, 3), (230, 20), (250, 50), (270, 80), (282, 90)]
)
def test_the_chance_of_a_spell_of_power_250(skill, percent):
    assert round(100 * shipped_spells()[1332].chance(skill)) == percent


def test_a_session_that_casts_nothing_does_not_read_the_table():
    before = shipped_spells.cache_info()
    assert at_home().wait(60).snapshot.name == "Edric"
    assert shipped_spells.cache_info() == before
