from dataclasses import replace

import pytest

from farm.sim.world.geography import MARKETPLACE, START

CONFIG = """
[accounts.orla]
[accounts.pell]
[accounts.zoe]
[accounts.ivo]
[allegiances.house]
monarch = "orla"
vassals = { orla = ["pell", "zoe"], pell = ["ivo"] }
"""


def east(metres):
    x, y, z = START.origin
    return replace(START, origin=(x + metres, y, z))


@pytest.fixture
def court(rig):
    for name, metres in (("Orla", 0), ("Pell", 8), ("Zoe", 1), ("Ivo", 3)):
        rig.add(name.lower(), name)
        rig.server.operator.teleport(name, east(metres))
    return rig


def patrons(rig):
    return {each.name: each.patron.name for each in rig.world.characters.values() if each.patron}


def missing(rig):
    return {each["who"]: each["reason"] for each in rig.status["allegiances"][0]["missing"]}


def test_the_declared_tree_is_sworn(court):
    court.start(CONFIG).run_for(60)
    assert patrons(court) == {"Pell": "Orla", "Zoe": "Orla", "Ivo": "Pell"}
    assert court.status["allegiances"] == [
        {"name": "house", "monarch": "orla", "wanted": 3, "sworn": 3, "missing": []}
    ]


def test_two_that_stand_too_far_apart_are_told_how_far_and_swear_once_they_are_close(court):
    court.server.operator.teleport("Zoe", east(60))
    court.start(CONFIG).run_for(60)
    assert missing(court) == {"zoe": "60 m from orla; an oath needs the two within 20 m"}
    assert court.status["ready"]
    court.server.operator.teleport("Zoe", east(4))
    court.run_until(lambda: "Zoe" in patrons(court))


def test_an_oath_to_somebody_else_is_never_broken(court):
    court.server.operator.swear("Zoe", "Ivo")
    court.start(CONFIG).run_for(300)
    assert patrons(court)["Zoe"] == "Ivo"
    assert "sworn to Ivo" in missing(court)["zoe"]


def test_an_oath_broken_by_hand_stays_broken_until_it_is_sworn_by_hand(court):
    court.start(CONFIG).run_for(60)
    court.must("allegiance.break", account="orla", who="zoe")
    court.stop()
    court.start(CONFIG).run_for(300)
    assert "Zoe" not in patrons(court)
    assert "broken by hand" in missing(court)["zoe"]
    court.must("allegiance.swear", account="zoe", who="orla")
    assert missing(court) == {}


def test_a_refused_oath_gives_the_servers_words(court):
    court.start(
        CONFIG.replace("[accounts.orla]", "[accounts.orla]\noptions = { IgnoreAllegianceRequests = true }")
    )
    court.run_for(30)
    assert missing(court)["zoe"].startswith("Your offer of allegiance was ignored.; next try in")


def test_new_characters_on_one_spot_are_sworn_with_no_facing_spoilt(rig):
    for name in ("Orla", "Pell", "Zoe", "Ivo"):
        rig.add(name.lower(), name)
        rig.server.operator.teleport(name, START)
    rig.start(CONFIG).run_for(60)
    assert patrons(rig) == {"Pell": "Orla", "Zoe": "Orla", "Ivo": "Pell"}
    assert [each.name for each in rig.world.characters.values() if each.spoiled_facings] == []


def test_a_declared_oath_does_not_walk_a_character_out_of_a_users_recall(court):
    court.server.operator.teleport("Pell", east(60))
    court.world.character("Pell").recalls = True
    court.start(CONFIG).run_for(60)
    replies = court.submit("recall", target="pell", place="marketplace")
    court.server.operator.teleport("Orla", east(42))
    court.run_for(10)
    assert (missing(court)["pell"], court.world.character("Pell").position) == ("swearing", east(60))
    court.run_until(lambda: replies)
    assert replies[0]["result"]["results"][0]["detail"] == "arrived at the marketplace"
    assert court.world.character("Pell").position == MARKETPLACE
