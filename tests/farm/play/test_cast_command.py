"""`cast`, `spells`, `skills` and `use` through the whole farm, on the practice server."""

import io

import pytest
from rich.console import Console

from farm.cli.views.magic import render_skills, render_spells
from farm.sim.world.creatures import Camp
from farm.sim.world.geography import START, shifted

ACCOUNTS = "[accounts.orla]\n[accounts.pell]"


def rendered(view):
    console = Console(file=io.StringIO(), width=200)
    console.print(view)
    return console.file.getvalue().splitlines()


@pytest.fixture
def pair(rig):
    (orla,) = rig.add("orla", "Orla Venn", level=100, build="mage", items={"Mana Potion": 2})
    (pell,) = rig.add("pell", "Pell Dunmore", level=100, build="healer")
    orla.position, pell.position = START, shifted(START, 4, 0, 0)
    rig.start(ACCOUNTS).run_until_ready()
    rig.server.operator.set_skill("Orla Venn", "creature_enchantment", 500)
    rig.run_for(1)
    return orla, pell


def test_a_cast_on_a_label_reaches_its_character_and_is_stored_as_a_count(rig, pair):
    results = [rig.one("cast", target="orla", spell="Strength Other II", on="pell") for _ in range(3)]
    assert {(each["ok"], each["result"], each["detail"]) for each in results} == {
        (True, "worked", "cast Strength Other II on Pell Dunmore")
    }
    assert [each.spell for each in pair[1].enchantments] == [rig.server.world.cast_log[0].spell]
    rig.must("down", target="orla", wait=30)
    assert [each.data for each in rig.history("spells_cast")] == [
        {"worked": 1, "failed": 0},
        {"worked": 2, "failed": 0},
    ]


def test_a_potion_and_a_kit_on_another(rig, pair):
    rig.server.operator.hurt("Orla Venn", 100, "mana")
    rig.server.operator.hurt("Orla Venn", 30)
    potion = rig.one("use", target="orla", what="mana potion")
    assert (potion["detail"], potion["points"]) == ("Mana Potion restored 25 mana", 25)
    name = next(each.name for each in pair[1].items.values() if "Kit" in each.name)
    kit = rig.one("use", target="pell", what=name, on="orla")
    assert (kit["result"], kit["detail"].endswith("health to Orla Venn")) == ("worked", True)


def test_skills_and_spells_are_the_servers_own(rig, pair):
    rig.must("cast", target="orla", spell="focus")
    skills, spells = rig.one("skills", target="orla"), rig.one("spells", target="orla")
    values = {each["name"].lower().replace(" ", "_"): each["value"] for each in skills["skills"]}
    assert len(values) == 38
    assert values == {name: pair[0].skill(name) for name in values}
    tapers = sum(each.amount for each in pair[0].items.values() if each.name == "Prismatic Taper")
    assert spells["supplies"]["Prismatic Taper"] == tapers
    assert ["orla", "Life", "Magic"] in [line.split()[:3] for line in rendered(render_skills([skills]))]
    (row,) = [line for line in rendered(render_spells([spells])) if line.split()[:2] == ["strength", "self"]]
    assert "100%" in row
    assert len(rendered(render_spells([spells, spells]))) < 10


@pytest.mark.usefixtures("pair")
def test_allow_combat_follows_a_reload(rig):
    rig.server.operator.add_camp(
        Camp(position=shifted(START, 0, 4, 0), name="Drudge", radius=0, fights=False)
    )

    def bolt():
        rig.run_for(4)
        return rig.one("cast", target="orla", spell="Flame Bolt I", on="Drudge")

    assert bolt()["result"] != "forbidden"
    sent = len(rig.server.world.cast_log)
    rig.reload(ACCOUNTS, server="allow_combat = false")
    assert ("allow_combat" in bolt()["detail"], len(rig.server.world.cast_log)) == (True, sent)
