"""Each guide's own config and commands bring the outcome that the guide promises."""

import json
import re
import shlex
import shutil
import tomllib
from contextlib import contextmanager
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from farm.app import Farm
from farm.config.load import load_config
from farm.model.spells import shipped_spells
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world import possessions
from farm.sim.world_file import parse_world
from tests.docs.guides import GUIDES, ROOT, Guide
from tests.end_to_end.user import User
from tests.processes import Folder, eventually
from tests.virtual import HOST, PASSWORD, PORT

FIRST, EVENING, ALERTS, LOAD, BEHAVIOUR = (
    Guide(f"{name}.md") for name in ("first-fellowship", "evening", "alerts", "load-test", "behaviour")
)
TOWN, FOLLOW, MAGIC, ITEMS, HUNT = (
    Guide(f"{name}.md") for name in ("town", "follow", "magic", "items", "hunting")
)
ENVIRONMENT = {"FARM_PASSWORD": PASSWORD, "FARM_METRICS": "127.0.0.1:0"}

# The farm runs in this process, and its log must not mix with what the commands print.
pytestmark = pytest.mark.usefixtures("logs")


@pytest.fixture
def server():
    with PracticeServer(Settings(logoff_seconds=0.05, termination_seconds=0.05)) as server:
        yield server


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The path of farm.toml, in the folder where the reader works."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "farm.toml"


@pytest.fixture
def user(config):
    return User(config.parent)


@contextmanager
def farm_run(config):
    with Farm(load_config(config, ENVIRONMENT), ENVIRONMENT) as farm:
        yield farm


def sizes(server):
    """Returns the size of each fellowship, as the server has it."""
    return server.call(lambda running: [len(each.members) for each in running.world.fellowships])


def test_the_guides_stay_under_6400_words():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in GUIDES.glob("*.md")) < 6400


def test_a_first_fellowship_forms_and_takes_a_member_back(server, config, user):
    config.write_text(FIRST.config(server.port))
    FIRST.follow(user, "check")
    with farm_run(config):
        FIRST.follow(user, "wait --timeout 2m")
        assert sizes(server) == [9]
        for command in ("status", "say", "down"):
            FIRST.follow(user, command)
        assert sizes(server) == [8]
        FIRST.follow(user, "resume")
        FIRST.follow(user, "wait --timeout 1m")
        assert sizes(server) == [9]


def test_imported_accounts_follow_their_fellowship(server, config, user):
    def prepare(running):
        for login in ("orla", "pell", "tarn"):
            running.world.add_character(running.world.add_account(login, PASSWORD), login.title())

    server.call(prepare)
    rows = "".join(f"{login},{PASSWORD}\n" for login in ("orla", "pell", "tarn"))
    config.with_name("accounts.csv").write_text(f"login,password\n{rows}")
    arguments, _ = FIRST.command("import")
    user(arguments.replace("play.example.org:9000", f"127.0.0.1:{server.port}"))
    config.write_text(config.read_text() + FIRST.blocks("toml")[1])
    with farm_run(config):
        eventually(lambda: sizes(server) == [3])
        user("fellowship disband red")
        assert not any(account["wanted"] for account in user.json("status")["accounts"])


def test_an_evening_begins_on_time_seats_the_guest_and_ends(rig, config):
    config.write_text(EVENING.config(PORT).replace("127.0.0.1", HOST))
    rig.add("me", "My Main")
    rig.set_wall_clock("2026-03-06T19:55:00+01:00")  # a Friday
    rig.launch(load_config(config, ENVIRONMENT))

    def online():
        return sum(character.online for character in rig.world.characters.values())

    rig.run_for(180)
    assert online() == 0
    rig.run_for(110)
    assert (online(), rig.seated()) == (5, {})
    rig.run_for(20)

    me = rig.person("[accounts.me]\noptions = { FellowshipAutoAcceptRequests = true }")
    me.run_until_ready()
    rig.run_for(5)
    assert rig.seated()["evening"] == ("orla", {"me", "orla", "hand01", "hand02", "hand03", "hand04"})

    rig.set_wall_clock("2026-03-06T22:59:50+01:00")
    rig.run_for(60)
    assert (online(), rig.seated()) == (1, {})


def test_an_evening_can_be_moved_and_its_leader_borrowed(server, config, user):
    config.write_text(EVENING.config(server.port))
    EVENING.follow(user, "fellowship plan")

    def fellowship():
        return user.json("status")["fellowships"][0]

    with farm_run(config):
        EVENING.follow(user, "fellowship form")
        eventually(lambda: sizes(server) == [5])
        shown = EVENING.follow(user, "fellowship status")
        assert "even" in shown
        assert re.search(r"override: form, until .* CES?T", shown)
        EVENING.follow(user, "release")
        assert sizes(server) == [4]
        assert {guest["name"] for guest in fellowship()["guests"]} == {"My Main", "Orla Venn"}
        EVENING.follow(user, "resume")
        eventually(lambda: fellowship()["leader"] == "Orla Venn")
        EVENING.follow(user, "fellowship auto")
        assert fellowship()["overrides"] == []


def test_bots_follow_the_main_through_a_portal_and_take_commands(config, user):
    _, world, main = FOLLOW.blocks("toml")
    settings = Settings(logoff_seconds=0.05, termination_seconds=0.05)
    world = parse_world(world.replace("only-for-practice", PASSWORD), settings)
    with PracticeServer(Server(settings, world=world)) as server:
        config.write_text(FOLLOW.config(server.port) + main)
        with farm_run(config):
            for command in ("wait", "stay", "follow fellowship", "use"):
                FOLLOW.follow(user, command)
            eventually(lambda: user("look all").count("cell 0x01C70100") == 4)
            assert "follows My Main by `farm follow`" in FOLLOW.follow(user, "status")
            assert "duty follow" in FOLLOW.follow(user, "why")
            FOLLOW.follow(user, "halt")
            FOLLOW.follow(user, "auto")
            assert not any(account["holds"] for account in user.json("status")["accounts"])


def test_a_mage_buffs_and_heals_her_fellow_and_the_buff_bot_serves_him(config, user):
    _, buffbot, world = MAGIC.blocks("toml")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    buffbot = buffbot.replace("buffbot", project["entry-points"]["acfarm.behaviours"]["buffbot"])
    settings = Settings(logoff_seconds=0.05, termination_seconds=0.05, gesture_scale=0.01)
    world = parse_world(world.replace("only-for-practice", PASSWORD), settings)

    def has_cast(caster, line):
        log = server.call(lambda running: list(running.world.cast_log))
        casts = {(each.caster, shipped_spells()[each.spell].line) for each in log if each.target == "Pell"}
        return (caster, line) in casts

    with PracticeServer(Server(settings, world=world)) as server:
        config.write_text(MAGIC.config(server.port) + buffbot)
        with farm_run(config):
            MAGIC.follow(user, "wait")
            MAGIC.follow(user, "tell")
            server.call(
                lambda running: running.operator.hurt("Pell", world.character("Pell").vitals.health // 2)
            )
            eventually(lambda: has_cast("Orla", "heal") and has_cast("Wyn", "cooking_mastery"))
            eventually(lambda: has_cast("Orla", "armor"))
            assert "Strength" in MAGIC.follow(user, "buffs").title()
            assert "Prismatic Taper" in MAGIC.follow(user, "spells")
            MAGIC.follow(user, "history")


def test_a_mage_fills_her_mule_shops_and_is_searched(config, user):
    _, world, restock = ITEMS.blocks("toml")
    settings = Settings(logoff_seconds=0.05, termination_seconds=0.05, gesture_scale=0.01)
    world = parse_world(world.replace("only-for-practice", PASSWORD), settings)
    with PracticeServer(Server(settings, world=world)) as server:
        config.write_text(ITEMS.config(server.port))
        with farm_run(config):
            for command in ("wait", "items list", "wield", "give", "buy", "sell", "refresh", "history"):
                ITEMS.follow(user, command)
    orla, porter = world.character("Orla"), world.character("Porter")
    assert [possessions.count(each, "Prismatic Taper") for each in (orla, porter)] == [850, 200]
    assert possessions.count(orla, "Dagger") == 1
    assert "Porter" in ITEMS.follow(user, "find taper")
    assert "Taper" not in ITEMS.follow(user, "--where")
    config.write_text(ITEMS.config(PORT).replace("[accounts.orla]\n", f"[accounts.orla]\n{restock}"))
    assert load_config(config, ENVIRONMENT).accounts["orla"].restock.vendor == "Wyn the Scribe"


def test_a_hunt_kills_loots_and_is_reported(config, user):
    _, world, overnight = HUNT.blocks("toml")
    settings = Settings(logoff_seconds=0.05, termination_seconds=0.05, gesture_scale=0.01)
    world = parse_world(world.replace("only-for-practice", PASSWORD), settings)
    with PracticeServer(Server(settings, world=world)) as server:
        config.write_text(HUNT.config(server.port))
        with farm_run(config):
            HUNT.follow(user, "wait")
            eventually(lambda: "looted" in user("history --kind loot"))
            assert "Duty" in HUNT.follow(user, "status")
            assert "Looted:" in HUNT.follow(user, "report")
    assert [each.name for each in world.kill_log] == ["Mirefang Prowler"]
    config.write_text(HUNT.config(PORT).partition("hunt =")[0] + overnight)
    assert load_config(config, ENVIRONMENT).fellowships["red"].hunt.mule == "Porter"


def test_a_town_fills_for_the_evening_and_empties_for_the_night(rig, config, user):
    config.write_text(TOWN.config(PORT).replace("127.0.0.1", HOST))
    TOWN.follow(user, "fellowship plan")
    rig.set_wall_clock("2026-03-06T17:59:00+01:00")
    rig.launch(load_config(config, ENVIRONMENT))
    for time, online in (("17:59", 5 + 1), ("18:11", 12 + 1), ("23:41", 3)):
        rig.set_wall_clock(f"2026-03-06T{time}:00+01:00")
        rig.run_for(1)
        rig.must("resume", target="smith")  # a command has the farm look at the clock
        rig.run_for(25)
        assert len(rig.world.players) == online
    assert rig.account("smith")["reason"] == "outside its schedule until Sat 07 Mar 09:00"


def test_a_boot_fails_both_checks_until_the_hold_is_lifted(server, config, user):
    def readiness():
        try:
            with urlopen(farm.metrics_url.replace("/metrics", "/readyz")) as response:  # noqa: S310
                return response.status
        except HTTPError as error:
            with error:
                return error.code

    config.write_text(ALERTS.config(server.port))
    check, _ = ALERTS.command("wait")
    with farm_run(config) as farm:
        ALERTS.follow(user, check)
        assert readiness() == HTTPStatus.OK
        server.call(lambda running: running.operator.boot("hand02", "Please see an admin"))
        user.logged("state_changed", "booted")
        user(check, code=1)
        assert readiness() == HTTPStatus.SERVICE_UNAVAILABLE
        ALERTS.follow(user, "why")
        ALERTS.follow(user, "up hand02")
        ALERTS.follow(user, check)
        assert "Please see an admin" in ALERTS.follow(user, "history")


def test_a_load_test_meets_its_thresholds_and_compares_with_the_one_before(server, config, user):
    config.write_text(LOAD.config(server.port))
    briefly = ["--count", "2", "--ramp", "0", "--hold", "0", "--mix", "idle=1"]
    for name in ("before", "after"):
        arguments, _ = LOAD.command(f"--report {name}.json")
        done = Folder(config.parent).run(*shlex.split(arguments), *briefly)
        assert done.returncode == 0, done.stdout + done.stderr
        assert config.with_name(f"{name}.html").exists()
    report = json.loads(config.with_name("after.json").read_text())
    assert (report["entered"], [each["met"] for each in report["thresholds"]]) == (2, [True, True])
    assert "enter_world.p95" in LOAD.follow(user, "load compare")


def test_the_behaviour_guide_shows_every_example_as_it_is():
    examples = {path.read_text(encoding="utf-8") for path in (ROOT / "examples").iterdir() if path.is_file()}
    assert examples == {*BEHAVIOUR.blocks("python"), BEHAVIOUR.blocks("toml")[0]}


def test_the_greeter_answers_and_a_reload_starts_the_crier_with_no_relog(server, config, user):
    for name in ("greeter.py", "crier.py"):
        shutil.copy(ROOT / "examples" / name, config.parent)
    config.write_text(BEHAVIOUR.config(server.port))
    with farm_run(config):
        BEHAVIOUR.follow(user, "wait")
        BEHAVIOUR.follow(user, "tell pell")
        user.logged("tell", "level")
        BEHAVIOUR.follow(user, "history")

        line = BEHAVIOUR.blocks("toml")[1].replace("seconds = 10", "seconds = 0.05")
        config.write_text(config.read_text().replace("[accounts.pell]\n", f"[accounts.pell]\n{line}"))
        BEHAVIOUR.follow(user, "reload")
        eventually(lambda: server.call(lambda running: running.world.chat_log[-1].text) == "Buffs here")
        assert server.call(lambda running: running.world.login_attempts["pell"]) == 1
