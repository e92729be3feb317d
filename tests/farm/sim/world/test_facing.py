"""What ACE does to a character that it turns towards something on exactly its own spot."""

import math

import pytest

from farm.sim.settings import Settings
from farm.sim.world.geography import START
from farm.sim.world_file import parse_world
from farm.wire.allegiance import AllegianceSwear
from farm.wire.creation import CreateRequest
from farm.wire.objects import CreateObject, Use
from tests.farm.sim.script import Stage, east


def is_nan(position):
    return all(map(math.isnan, position.facing))


def come_back(client):
    client.log_off()
    return next(each for each in client.enter(client.character) if isinstance(each, CreateObject))


@pytest.fixture
def spoiled(stage):
    """Pell, who has offered an oath to Orla from her own spot."""
    orla, pell = stage.gathering(0, 0)
    pell.ask(AllegianceSwear(guid=orla.guid))
    return pell


@pytest.mark.parametrize(("one_spot", "places"), [(False, 3), (True, 1)])
def test_a_setting_starts_added_and_created_characters_on_one_spot(one_spot, places):
    stage = Stage(one_spot=one_spot)
    stage.account("orla", "Orla", "Pell")
    stage.at_roster().ask(CreateRequest(account="orla", name="Ivo"))
    assert (
        len({(each.position.cell, each.position.origin) for each in stage.world.characters.values()})
        == places
    )


def test_the_setting_places_those_of_a_world_file_that_have_no_position():
    characters = (
        '{ name = "Orla" }, { name = "Pell" }, { name = "Ivo", position = { cell = 1, x = 2, y = 3 } }'
    )
    text = f'[[accounts]]\nlogin = "a"\npassword = "b"\ncharacters = [{characters}]'
    world = parse_world(text, Settings(one_spot=True))
    assert [each.position == START for each in world.characters.values()] == [True, True, False]


@pytest.mark.parametrize(("place", "spoils"), [
    (east(0), True),
    (east(0.0001), True),  # ACE adds the landblock's 32 km in 32-bit floats
    (east(0.3), False),
    (east(0, height=0.3), False),
])  # fmt: skip
@pytest.mark.parametrize("action", [AllegianceSwear, Use])
def test_a_turn_spoils_the_facing_only_on_exactly_the_same_spot(stage, action, place, spoils):
    orla, pell = stage.player(at=east(0)), stage.player("Pell", at=place)
    pell.ask(action(guid=orla.guid))
    assert (is_nan(pell.character.position), pell.character.spoiled_facings) == (spoils, spoils)
    assert orla.character.position == east(0)


def test_whoever_comes_near_is_sent_the_facing_of_nan(stage, spoiled):
    ivo = stage.player("Ivo", at=east(113))
    (seen,) = (
        each for each in ivo.walk_to(east(5)) if isinstance(each, CreateObject) and each.guid == spoiled.guid
    )
    assert is_nan(seen.physics.position)


def test_every_later_login_is_warned_of_and_has_a_facing_of_zeros(stage, spoiled):
    assert not stage.world.warnings
    assert [come_back(spoiled).physics.position.facing for _ in range(2)] == [(0, 0, 0, 0)] * 2
    assert list(stage.world.warnings) == [
        "Pell has the bad facing (nan, nan, nan, nan)",
        "Pell has the bad facing (0.0, 0.0, 0.0, 0.0)",
    ]


def test_a_report_with_a_sound_facing_mends_it_and_the_count_stays(stage, spoiled):
    spoiled.walk_to(east(1))
    assert come_back(spoiled).physics.position == east(1)
    assert (list(stage.world.warnings), spoiled.character.spoiled_facings) == ([], 1)
