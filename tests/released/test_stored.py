"""What a release wrote, and what users wrote for it, opens whole and has its effect."""

import json
import re
import shlex
import shutil
import sqlite3
import time
import tomllib
from contextlib import closing

import pytest

from farm import api
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.testing import PracticeFarm
from tests.released.clients import TIMEOUT, Shell, eventually, json_lines
from tests.released.internals import Option
from tests.released.pins import RELEASES
from tests.released.tour import practice_server

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def copy_of(source, tmp_path):
    shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    return Shell(tmp_path)


def includes(whole, part):
    """Whether `whole` is `part`, but for added keys."""
    if isinstance(part, dict):
        return all(key in whole and includes(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(includes, whole, part))
    return whole == part


@every_release
def test_a_config_with_every_key_loads(release, tmp_path):
    shell = copy_of(release / "every-key", tmp_path)
    report = shell.json("check", HANDS_PASSWORD="sample")
    assert includes(report["accounts"], json.loads((release / "every-key" / "accounts.json").read_bytes()))


@every_release
def test_that_config_has_every_key(release):
    text = (release / "every-key" / "farm.toml").read_text()
    paths = {line.partition(":")[0] for line in (release / "config.txt").read_text().splitlines()}
    keys = {path.rpartition(".")[2] for path in paths if ".options." not in path}
    assert {key for key in keys if key.isidentifier() and not re.search(rf"\b{key}\b", text)} == {"config"}


@every_release
def test_a_load_report_can_still_be_compared(release, tmp_path):
    path = shlex.quote(str(release / "load" / "report.json"))
    figures = Shell(tmp_path).json(f"load compare {path} {path}")["figures"]
    for figure in json.loads((release / "load" / "figures.json").read_bytes()):
        assert any(includes(each, figure) for each in figures), figure


@every_release
def test_a_farm_goes_on_from_the_state_that_a_release_left(release, tmp_path):
    shell = copy_of(release / "farm", tmp_path)
    events = json_lines((release / "history.jsonl").read_text(encoding="utf-8"))
    assert includes(shell.history(), events)

    with practice_server() as home, practice_server() as small:
        home.call(change_the_world)
        bring_to_today(tmp_path, home=home.port, small=small.port)
        with shell.process("run") as process:
            shell.endpoint(process)
            with api.connect(tmp_path / "farm.toml") as farm:
                check_effects(farm, home, small)
                farm.stop()
            assert process.wait(TIMEOUT) == 0, shell.errors("run")

    after = shell.history()
    assert includes(after[: len(events)], events)
    assert after[len(events)]["id"] > events[-1]["id"]
    assert len(shell.text("history").splitlines()) >= len(after)
    assert [each["name"] for each in shell.json("why orla,red") if each["changes"]] == ["orla", "red"]


def change_the_world(server):
    """Leave the server so that only stored facts lead to what `check_effects` expects."""
    world = server.world
    world.add_character(world.accounts["cole"], "Cole Newer")
    world.accounts["cole"].characters.reverse()
    world.character("Cole Marr").position = world.character("Gil Stone").position  # out of every bot's view
    pell = world.character("Pell Packs")
    pell.options = pell.options.setting(Option.SHOW_HELM, on=False)


def bring_to_today(folder, **ports):
    """Move the copy to this test's ports, and have gil's last session still linger."""
    config = folder / "farm.toml"
    with closing(sqlite3.connect(folder / "state" / "history.db")) as database, database:
        for name, server in tomllib.loads(text := config.read_text())["servers"].items():
            old, new = server["port"], ports[name]
            text = re.sub(rf"(\[servers\.{name}\][^[]*port = )\d+", rf"\g<1>{new}", text)
            database.execute("UPDATE holds SET source = replace(source, ?, ?)", (f":{old}/", f":{new}/"))
        database.execute(
            "UPDATE open_sessions SET held_until = ? WHERE account = 'gil'", (time.time() + 600,)
        )
    config.write_text(text)


def check_effects(farm, home, small):
    """Each follows from a fact that the tour left behind."""

    def red():
        return farm.fellowships("red")[0]

    eventually(lambda: red()["state"] == "formed")
    eventually(lambda: all(bot.state == "in_world" for bot in farm.bots("ash,bryn,cole")))
    states = {each.label: each.state for each in farm.bots("dara,eira,gil,fen").snapshots()}
    assert states == {"dara": "failed", "eira": "released", "gil": "offline", "fen": "backoff"}
    assert small.call(lambda server: dict(server.world.login_attempts)) == {}, "a lingering session fills it"
    assert "dara" not in home.call(lambda server: dict(server.world.login_attempts))

    assert farm.bot("ash").character.name == "Ash Two", "chosen"
    assert farm.bot("cole").character.name == "Cole Marr", "assigned"
    assert [each["name"] for each in farm.bot("gil").list_characters().data["characters"]] == ["Gil Stone"]

    assert sorted(each["what"] for each in red()["overrides"]) == ["leader pell", "quit bryn"]
    assert (red()["leader"], farm.bot("bryn").fellowship) == ("Pell Packs", None)
    eventually(lambda: "broken" in farm.status()["allegiances"][0]["missing"][0]["reason"])

    farm.bot("cole").set_options({"FellowshipAutoAcceptRequests": True}).check()
    assert farm.bot("pell").recruit("Cole Marr"), "a guest's guid is known"

    farm.bot("pell").release().check()
    eventually(
        lambda: home.call(lambda server: server.world.character("Pell Packs").options.has(Option.SHOW_HELM))
    )


def test_the_practice_server_has_what_its_manual_taught(tmp_path):
    server = Server(Settings(max_sessions=10, logoff_seconds=0.5), seed=1)
    account = server.world.add_account("quillon01", "sample")
    orla = server.world.add_character(account, "Orla Venn", level=50)
    taught = {
        "accounts characters things fellowships": server.world,
        "chat_log command_log live_sessions login_attempts": server.world,
        "characters connected banned_until": server.world.accounts["quillon01"],
        "name guid level options ui_layout online in_portal_space fellowship position xp deaths vitals": orla,
        "patron vassals monarch rank friends lifestone recalls house hometown": orla,
        "config": PracticeFarm(tmp_path),
    }
    assert [
        name for names, owner in taught.items() for name in names.split() if not hasattr(owner, name)
    ] == []
    with PracticeServer(server) as practice:
        practice.call(lambda server: server.operator.ban("quillon01", seconds=60))
        assert (practice.port > 0, bool(account.banned_until), orla.online) == (True, True, False)
