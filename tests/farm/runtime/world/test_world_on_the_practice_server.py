"""Oaths, recalls and deaths through the real actors, judged by the practice server's own state."""

import pytest

from farm.model.commands.allegiance import BreakOath, Swear
from farm.model.commands.travel import Recall
from farm.runtime.world.geography import distance
from tests.surroundings import HOME, east

LIFESTONE = east(5000)
CONFIG = """
[accounts.edric]
character = "Edric"
[accounts.orla]
character = "Orla"
"""


@pytest.fixture
def edric(rig):
    (edric,) = rig.add("edric", "Edric")
    (orla,) = rig.add("orla", "Orla")
    edric.position, edric.lifestone, orla.position = HOME, LIFESTONE, east(8)
    rig.start(CONFIG).run_for(10)
    return edric


def test_swearing_from_8_metres_brings_the_patron_the_question(rig, edric):
    orla = rig.world.character("Orla")
    rig.command("edric", Swear("Orla"))
    rig.run_until(lambda: orla.player.questions, within=10)
    assert distance(edric.position, orla.position) <= 2


def test_breaking_an_oath_cuts_the_link(rig, edric):
    rig.server.operator.swear("Edric", "Orla")
    rig.run_for(1)
    assert edric.patron.name == "Orla"
    rig.command("edric", BreakOath("Orla"))
    rig.run_until(lambda: edric.patron is None, within=1)


@pytest.mark.parametrize("by_death", [False, True])
def test_a_recall_or_a_death_ends_in_the_world_at_the_lifestone(rig, edric, by_death):
    if by_death:
        rig.server.operator.kill("Edric")
    else:
        rig.command("edric", Recall("lifestone"))
    rig.run_for(30)
    assert (edric.online, edric.in_portal_space) == (True, False)
    assert distance(edric.position, LIFESTONE) < 1
