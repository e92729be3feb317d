"""`farm use` through the whole farm, on the practice server."""

import pytest

from farm.sim.world.fixtures import Door, Lifestone, Npc, Portal
from farm.sim.world.geography import MARKETPLACE, START, shifted


def east(metres):
    return shifted(START, metres, 0, 0)


@pytest.fixture(autouse=True)
def orla(rig):
    (character,) = rig.add("orla", "Orla")
    character.position = START
    rig.start("[accounts.orla]").run_until_ready()
    return character


def place(rig, fixture):
    thing = rig.server.operator.place(fixture)
    rig.run_for(1)
    return thing


def use(rig, what):
    result = rig.one("use", target="orla", what=what)
    return result["ok"], result["detail"]


def test_the_nearest_of_a_name_is_used_unless_a_guid_is_given(rig):
    far, near = (place(rig, Door(position=east(metres))) for metres in (-8, 2))
    assert (use(rig, " door"), near.open, far.open) == ((True, "opened Door"), True, False)
    assert (use(rig, f"0x{far.guid:08X}"), far.open) == ((True, "opened Door"), True)
    rig.run_for(2)
    assert (use(rig, str(far.guid)), far.open) == ((True, "closed Door"), False)
    assert use(rig, "Gate") == (False, '"Gate" is not in view; `farm look` lists what is')


def test_a_lifestone_is_walked_to_and_becomes_the_characters(rig, orla):
    place(rig, Lifestone(position=east(12)))
    assert use(rig, "Life Stone") == (True, "attuned to Life Stone")
    assert orla.lifestone.origin[0] == pytest.approx(east(12).origin[0], abs=3)


@pytest.mark.parametrize("by_touch", [True, False])
def test_a_portal_gives_the_place_of_arrival(rig, orla, by_touch):
    place(rig, Portal(position=east(6), destination=MARKETPLACE, by_touch=by_touch))
    result = rig.one("use", target="orla", what="Portal")
    assert (result["detail"], result["place"]["cell"]) == ("went through Portal", MARKETPLACE.cell)
    assert orla.position.cell == MARKETPLACE.cell


def test_a_portal_that_refuses_and_an_npc_that_answers(rig):
    place(rig, Portal(position=east(4), destination=MARKETPLACE, by_touch=False, min_level=200))
    place(rig, Npc(position=east(6), name="Wyn", says="Not today."))
    assert use(rig, "Portal") == (False, "Your level is too low for that portal.")
    assert use(rig, "Wyn") == (True, 'Wyn said "Not today."')


def test_a_halt_stops_the_approach_and_the_server_forgets_it(rig, orla):
    door = place(rig, Door(position=east(15)))
    replies = rig.submit("use", target="orla", what="Door")
    rig.run_for(3.5)
    rig.must("halt", target="orla")
    rig.run_for(1)
    stopped_at = orla.position.origin
    rig.run_for(15)
    assert (orla.position.origin, door.open, len(replies)) == (stopped_at, False, 1)
    assert stopped_at[0] > START.origin[0]
