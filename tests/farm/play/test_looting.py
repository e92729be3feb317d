"""A profile in a running farm: `loot check`, a duty's questions, and the reading of its file."""

import json
from dataclasses import replace
from itertools import count

import pytest
from typer.testing import CliRunner

from farm.cli.commands import loot
from farm.cli.main import app
from farm.control.protocol import RequestError
from farm.loot.profile import TURN
from farm.loot.reading import parse_profile
from farm.play.goals import World
from farm.play.looting import SHARE, Picker
from farm.play.role import Role
from farm.runtime.world.inventory import InventoryState
from tests.loot import SAMPLES, SELL, rule, utl
from tests.virtual import config_from

ORLA = "[accounts.orla]"
PROFILE = utl(
    rule((1, "Taper$", 1), action=10, count=1001, name="[red]Tapers\x1b[2J"),
    rule((3, 1, 28), name="Armour"),
    rule((7, 31), (14, 0, 0, 0, 1, 1), name="Black wands"),
    rule(action=SELL, name="The rest"),
)


@pytest.fixture
def orla(rig):
    rig.add("orla", "Orla", level=100, build="mage", items={"Kite Shield": 1})
    rig.start(ORLA).run_until_ready()
    return rig.actor("orla")._session.context  # noqa: SLF001


@pytest.fixture
def check(rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loot, "ask", lambda _, command, **arguments: rig.request(command, **arguments))
    (tmp_path / "mine.utl").write_bytes(PROFILE.encode())
    return lambda *words: CliRunner().invoke(app, ["loot", "check", *words])


def carried(context, name):
    return next(item for item in context.state(InventoryState).items.values() if item.name == name)


def test_check_needs_no_config_and_names_the_rules_that_cannot_be_judged(check):
    answer = json.loads(check(str(SAMPLES / "hunter.utl"), "--json").stdout)
    assert [answer[key] for key in ("rules", "disabled", "cannot_judge", "items")] == [23, 2, [10], []]
    assert answer["need_spell_names"] == [12, 13]
    assert 'rule 3 "Black wands" cannot be judged: it compares colours' in check("mine.utl").stdout
    refused = check(str(SAMPLES / "invalid" / "bad-number.utl"))
    assert (refused.exit_code, "bad-number.utl: line 15: " in refused.stderr) == (2, True)


@pytest.mark.usefixtures("orla")
def test_check_appraises_and_names_the_rule_that_takes_each_item(check):
    items = json.loads(check("mine.utl", "--account", "orla", "--json").stdout)["items"]
    found = {each["name"]: (each["rule"], each["action"], each["protected"]) for each in items}
    assert found["Prismatic Taper"] == (1, "keep_up_to", False)
    assert found["Kite Shield"] == (2, "keep", False)
    assert found["Wand"] == (4, "sell", True)
    assert found["Lead Scarab"] == (4, "sell", False)
    shown = check("mine.utl", "--account", "orla").stdout
    assert r"1 [red]Tapers\x1b[2J" in shown
    assert "sell, but protected" in shown


@pytest.mark.usefixtures("orla")
def test_check_fails_for_an_offline_account_and_the_farm_refuses_a_bad_file(rig, check):
    with pytest.raises(RequestError, match="line 13"):
        rig.request("loot.check", target="orla", file=str(SAMPLES / "invalid" / "truncated.utl"))
    rig.must("down", target="orla", wait=60)
    result = check("mine.utl", "--account", "orla")
    assert (result.exit_code, "orla: failed: not connected" in result.stderr) == (1, True)


def test_a_duty_learns_whether_to_appraise_and_whether_to_take(rig, orla):
    picker = Picker(orla, parse_profile(PROFILE, clock=lambda: 0))
    tapers = carried(orla, "Prismatic Taper")
    assert picker.needs_appraisal(World(orla, Role()), tapers._replace(guid=5))
    assert picker.takes(World(orla, Role()), tapers._replace(guid=5)) is True
    rig.server.operator.give("Orla", "Prismatic Taper", 1)
    rig.run_for(1)
    assert picker.takes(World(orla, Role()), tapers._replace(guid=5)) is False


def test_a_slow_profile_gets_only_its_share_of_the_time_from_all_who_use_it(orla):
    clock = count(step=TURN / 10)
    profile = parse_profile(utl(*[rule((7, 99))] * 200, rule()), clock=clock.__next__)
    pickers, wand = [Picker(orla, profile) for _ in range(3)], carried(orla, "Wand")
    began, world = orla.now, World(orla, Role())
    while None in [picker.takes(world, wand) for picker in pickers]:
        now, world = world.wake_at, World(orla, Role())
        world.now = now
    assert next(clock) == pytest.approx(SHARE * (world.now - began), rel=0.15)


def test_a_profile_is_read_when_it_is_asked_for_and_again_at_a_reload(rig, tmp_path):
    config = replace(config_from(ORLA), path=tmp_path / "farm.toml")
    rig.launch(config)
    profiles = rig.planner.profiles

    def after_a_reload():
        rig.submit_reload(config)
        rig.run_for(3)
        return profiles.get("Mine.utl")

    assert profiles.get("Mine.utl") is None
    assert after_a_reload() == f"{tmp_path / 'Mine.utl'}: no such file"
    (tmp_path / "Mine.utl").write_bytes(PROFILE.encode())
    first = after_a_reload()
    assert len(first.rules) == 4
    assert after_a_reload() is first
