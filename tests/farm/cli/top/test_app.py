from contextlib import closing

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.cli.top.grid import Grid
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world.state import World
from tests.farm.cli.top.console import account, drive
from tests.farm.history.stock import PACK, Stock, held, item
from tests.processes import Folder
from tests.statuses import fellowship, status
from tests.virtual import PASSWORD

HOSTILE = "[/b][@click=app.quit]\x1b[2J\x9b"
SPELT_OUT = r"[/b][@click=app.quit]\x1b[2J\x9b"


def crowd(**changes):
    return [account(f"hand{number:03}", **changes) for number in range(500)]


def test_keys_steer_the_selected_account_in_order_and_show_the_result(farm):
    async def scenario(top):
        top.burst("d", "down", "u", "r", "e")
        await top.sees("resume pell: done", "#result")
        assert [(command, arguments["target"]) for command, arguments in farm.orders] == [
            ("down", "orla"),
            ("up", "pell"),
            ("release", "pell"),
            ("resume", "pell"),
        ]
        farm.result = {"ok": False, "detail": "it is released"}
        top.burst("u")
        await top.sees("up pell: failed: it is released", "#result")

    drive(farm.state_dir, scenario)


def test_i_lists_the_selected_characters_items_and_f_searches_everybodys(farm):
    with closing(Stock(farm.state_dir)) as stock:
        stock.write(held(PACK, item(1, f"Ring {HOSTILE}"), item(2, "Turnip")))

    async def scenario(top):
        farm.result |= {"items": [{"name": "Apple", "count": 3, "pack": "Sack"}]}
        top.burst("i", "f", *"ring", "enter")
        await top.sees("items.find all: 1 item", "#result")
        await top.sees(f"1 Ring {SPELT_OUT}: Pack (mule)", "#live")
        assert "3 Apple: Sack" in top.text("#live")
        assert farm.orders == [("items.list", {"target": "orla"})]

    drive(farm.state_dir, scenario)


def test_what_is_typed_behind_s_is_speech_and_never_a_command(farm):
    async def scenario(top):
        top.burst("s", *"dude", "slash", "q", "tab", "tab")
        await top.sees("Orla [fellowship]: dude/q")
        await top.pilot.click("#accounts", offset=(2, 3))
        top.burst("enter")
        await top.sees("say orla: done", "#result")
        assert farm.orders == [("say", {"target": "orla", "text": "dude/q", "channel": "fellowship"})]

    drive(farm.state_dir, scenario)


def test_an_answer_goes_to_the_player_whose_tell_was_last_when_it_was_begun(farm):
    async def scenario(top):
        farm.tell("pell", "My Main", "where?")
        farm.tell("pell", "Town Crier", "news", from_player=False)
        await top.sees("Town Crier tells Pell: news", "#live")
        top.burst("a")
        await top.sees("Orla has no tell to answer", "#result")
        top.burst("t", "a", *"here")
        await top.sees("Pell tells My Main: here")
        farm.tell("pell", "Stranger", "psst")
        await top.sees("psst", "#live")
        top.burst("enter")
        await top.sees("tell pell: done", "#live")
        assert farm.orders == [("tell", {"target": "pell", "name": "My Main", "text": "here"})]

    drive(farm.state_dir, scenario)


def test_selection_and_scroll_survive_updates_and_only_changed_lines_are_drawn(farm, monkeypatch):
    farm.status = status(*crowd())
    drawn = []
    render_line = Grid.render_line
    monkeypatch.setattr(Grid, "render_line", lambda grid, y: drawn.append(y) or render_line(grid, y))

    async def scenario(top):
        top.burst("end", "up", "up")
        await top.sees("hand497", "#particulars")
        await top.pilot.pause()
        visible = top.labels()
        drawn.clear()
        farm.status = status(*crowd()[:-1], account("hand499", "portal"))
        await top.sees("portal", "#accounts")
        assert (top.labels(), drawn) == (visible, [len(visible)])

        farm.status = status(account("aaron"), *crowd(reason="moved"))
        await top.sees("hand497: moved", "#particulars")
        assert top.labels()[1:] == visible[:-1]

    drive(farm.state_dir, scenario)


def test_filter_and_sort_keep_the_selection_in_view(farm):
    farm.status = status(*crowd())

    async def scenario(top):
        top.burst("end", "slash", *"d49", "enter")
        await top.sees("10 of 500 match d49")
        await top.until(lambda: top.app.focused.id == "accounts" and top.labels()[-1:] == ["hand499"])
        top.burst("O")
        await top.until(lambda: top.labels()[:2] == ["hand499", "hand498"])
        top.burst("slash", "x", "enter")
        await top.until(lambda: top.app.focused.id == "accounts" and not top.labels())
        top.burst("d")
        await top.sees("no account is selected", "#result")
        top.burst("escape")
        await top.until(top.labels)

    drive(farm.state_dir, scenario)


def test_the_servers_text_stays_text_everywhere(farm):
    seat = {"who": "pell", "reason": HOSTILE}
    farm.status = status(
        account(character={"name": HOSTILE, "guid": 1, "level": 1}, reason=HOSTILE),
        fellowships=[fellowship(state="forming", missing=[seat])],
    )
    farm.result = {"ok": False, "detail": HOSTILE}

    async def scenario(top):
        farm.tell("orla", "Eve", HOSTILE)
        for part in ("#accounts", "#particulars", "#fellowships", "#live"):
            await top.sees(SPELT_OUT, part)
        top.burst("u")
        await top.sees(SPELT_OUT, "#result")
        top.burst("s")
        await top.sees(SPELT_OUT, "Prompt")
        assert top.text().replace("\n", "").isprintable()
        top.burst("escape")
        await top.until(lambda: top.app.focused.id == "accounts")
        top.burst("slash", *"[/b]")
        await top.sees("match [/b]", "#accounts")

    drive(farm.state_dir, scenario)


def test_it_outlives_the_farm_and_follows_the_next(farm):
    async def scenario(top):
        top.burst("down")
        farm.stop()
        await top.sees("No farm", "#summary")
        await top.until(lambda: not top.link.listening.is_set())
        top.burst("d")
        await top.sees("down pell: failed: no farm is running", "#result")
        farm.start()
        await top.sees("Ready", "#summary")
        await top.until(top.link.listening.is_set)
        farm.tell("orla", "Eve", "welcome back")
        await top.sees("welcome back", "#live")
        assert top.text("#particulars").startswith("pell")
        assert farm.orders == []

    drive(farm.state_dir, scenario)


def test_on_a_real_farm_a_line_that_both_hear_shows_once_and_a_key_logs_off(tmp_path):
    world = World()
    for login in ("orla", "pell"):
        world.add_character(world.add_account(login, PASSWORD), login.title(), level=50)
    folder = Folder(tmp_path)

    async def scenario(top):
        await top.sees("Ready: 2 of 2 in the world, 1 of 1 fellowships formed")
        await top.sees("led by Orla", "#fellowships")
        top.burst("s", "tab", "tab", *"ahoy")
        await top.sees("Orla [fellowship]: ahoy")
        top.burst("enter")
        await top.sees("say orla: said", "#result")
        top.burst("down", "d")
        await top.sees("-> offline", "#live")
        assert top.text("#live").count("[fellowship] Orla: ahoy") == 1

    with PracticeServer(Server(Settings(logoff_seconds=0.1), world=world)) as server:
        folder.configure(
            server.port,
            '[accounts.orla]\n[accounts.pell]\n[fellowships.red]\nleader = "orla"\nmembers = ["pell"]',
        )
        try:
            folder.start("run")
            drive(tmp_path / "farm.state", scenario, size=(160, 90))
        finally:
            folder.close()


@pytest.mark.parametrize(
    ("terminal", "code", "words"), [(False, 2, "needs a terminal"), (True, 3, "no farm")]
)
def test_it_needs_a_terminal_and_a_farm_to_start(tmp_path, monkeypatch, terminal, code, words):
    if terminal:
        monkeypatch.setattr("farm.cli.commands.status._on_terminal", lambda: True)
    (tmp_path / "farm.toml").touch()
    result = CliRunner().invoke(app, ["top", "-c", str(tmp_path / "farm.toml")], catch_exceptions=False)
    assert result.exit_code == code
    assert words in result.stderr
