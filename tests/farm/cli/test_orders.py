import json
import shlex
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from actors.control import Control
from farm.cli.main import app
from tests.statuses import account, status


def result(label="orla", detail="sent", ok=True, **data):
    return {"account": label, "ok": ok, "detail": detail, **data}


class Farm:
    """Keeps the orders that it gets, and gives each the same answer."""

    def __init__(self):
        self.orders = []
        self.answer = {"results": [result()]}
        self.refusal = None

    def handle(self, request, respond):
        if request.command == "status":
            respond.result(status(account("orla"), account("pell")))
            return
        self.orders.append(request)
        if self.refusal:
            respond.error(2, self.refusal)
        else:
            respond.result(self.answer)


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    (tmp_path / "farm.toml").write_text('farm.state_dir = "."\n')


@pytest.fixture
def farm(tmp_path):
    farm = Farm()
    control = Control.start(tmp_path, farm.handle, print)
    yield farm
    control.stop(timeout=10)


def run(line, typed=None):
    return CliRunner().invoke(app, shlex.split(line), input=typed, catch_exceptions=False)


ORDERS = {
    "say all 'héllo you'": ("say", {"target": "all", "text": "héllo you", "channel": "local"}),
    "say a --channel LFG -- '-c is text'": ("say", {"target": "a", "text": "-c is text", "channel": "lfg"}),
    "tell a 'My Main' hi --stagger 1m": (
        "tell",
        {"target": "a", "name": "My Main", "text": "hi", "stagger": 60},
    ),
    "cmd a @help pop": ("cmd", {"target": "a", "text": "@help pop"}),
    "recall a Lifestone": ("recall", {"target": "a", "place": "lifestone"}),
    "options set a A=on B=No C=1 a=TRUE": (
        "options.set",
        {"target": "a", "options": {"A": True, "B": False, "C": True}},
    ),
    "up a": ("up", {"target": "a"}),
    "down a --wait": ("down", {"target": "a", "wait": 120}),
    "resume a --wait --timeout 5": ("resume", {"target": "a", "wait": 5}),
    "release a --for 1h": ("release", {"target": "a", "duration": 3600}),
    "route record a Bo way": ("route.record", {"account": "a", "who": "Bo", "name": "way"}),
    "route save way --kind Linear --force": (
        "route.save",
        {"name": "way", "kind": "linear", "force": True, "discard": False},
    ),
    "route run a way --wait": ("route.run", {"target": "a", "name": "way", "wait": 3600}),
    "options save a": ("options.save", {"target": "a"}),
    "characters select a Bo": ("characters.select", {"account": "a", "name": "Bo"}),
    "characters create a Bo --build Mage": (
        "characters.create",
        {"account": "a", "name": "Bo", "build": "mage"},
    ),
    "characters create a Bo": ("characters.create", {"account": "a", "name": "Bo"}),
    "characters delete a Bo --yes": ("characters.delete", {"account": "a", "name": "Bo"}),
    "characters restore a Bo": ("characters.restore", {"account": "a", "name": "Bo"}),
    "fellowship form red": ("fellowship.form", {"name": "red"}),
    "fellowship disband red --for 2h": ("fellowship.disband", {"name": "red", "duration": 7200}),
    "fellowship auto red": ("fellowship.auto", {"name": "red"}),
    "fellowship recruit red a --for 9": ("fellowship.recruit", {"name": "red", "who": "a", "duration": 9}),
    "fellowship dismiss red a": ("fellowship.dismiss", {"name": "red", "who": "a"}),
    "fellowship leader red a": ("fellowship.leader", {"name": "red", "who": "a"}),
    "fellowship quit a": ("fellowship.quit", {"target": "a"}),
    "allegiance swear a b": ("allegiance.swear", {"account": "a", "who": "b"}),
    "allegiance break a b": ("allegiance.break", {"account": "a", "who": "b"}),
}


@pytest.mark.parametrize("line", ORDERS)
def test_a_command_line_becomes_one_order(farm, line):
    assert run(line).stdout == "orla: sent\n"
    assert [(order.command, order.arguments) for order in farm.orders] == [ORDERS[line]]


@pytest.mark.parametrize(
    ("words", "weights"), [("Auto", "auto"), ("Focus=3, Run=0.5", {"Focus": 3, "Run": 0.5})]
)
def test_spend_sends_its_weights_and_shows_what_is_raised(farm, words, weights):
    farm.answer = {"results": [result(raised=[{"name": "Focus", "xp": 1200, "total": 1726, "ranks": 7}])]}
    assert "orla Focus 1,200 7 1,726" in " ".join(run(f"spend a {words} --dry-run").stdout.split())
    assert [order.arguments for order in farm.orders] == [
        {"target": "a", "weights": weights, "dry_run": True}
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("say a ' '", "is empty"),
        ("say a hi --channel shout", "'general'"),
        ("say a hi --stagger soon", "--stagger: "),
        ("tell a My Main hi", "extra argument"),
        ("up a --timeout 5", "needs --wait"),
        ("release a --for 0", "longer than 0"),
        ("recall a home", "'hometown'"),
        ("spend a Focus", "NAME=WEIGHT"),
        ("spend a Focus=0,5", "NAME=WEIGHT"),
        ("spend a auto Focus=1", "auto by itself"),
        ("spend a Focus=1 Focus=2", "given twice"),
        ("options set a AllowGive", "NAME=on"),
        ("options set a AllowGive=maybe", "NAME=on"),
        ("options set a =on", "NAME=on"),
        ("options set a AllowGive=on allowgive=off", "both on and off"),
        ("fellowship disband red --for ever", "--for: "),
        ("fellowship disband red --for 0", "longer than 0"),
    ],
)
def test_bad_usage_is_caught_without_a_farm(line, cause):
    done = run(line)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_refused_server_command_is_not_echoed():
    done = run("cmd a passwd hunter2 hunter3")
    assert done.exit_code == 2
    assert "hunter" not in done.output


@pytest.mark.parametrize(
    "line",
    [
        "cmd orla @passwd hunter2 --hunter3",
        "cmd orla @passwd hunter2 -chunter3",
        "say orla @passwd hunter2 hunter3",
        "say orla hi --channel '@passwd hunter2 hunter3'",
        "options save orla /passwd hunter2",
        "'@passwd hunter2 hunter3'",
        "'--passwd hunter2'",
    ],
)
def test_a_usage_error_does_not_repeat_a_password(line):
    done = run(line)
    assert done.exit_code == 2
    assert "may hold a password" in done.stderr
    assert "hunter" not in done.output


def test_an_order_without_a_farm_exits_3():
    assert run("look all").exit_code == 3


def test_the_farms_refusal_is_the_commands_own(farm):
    farm.refusal = '"x" matches no account'
    done = run("look x")
    assert (done.exit_code, done.stdout, done.stderr) == (2, "", '"x" matches no account\n')


def test_one_failure_exits_1_and_the_rest_are_still_reported(farm):
    farm.answer = {
        "results": [result("pell", "not online", ok=False), result(), result(None, "red is formed")]
    }
    done = run("say all hi")
    assert (done.exit_code, done.stdout) == (1, "orla: sent\nred is formed\n")
    assert done.stderr == "pell: failed: not online\n"
    done = run("say all hi --json")
    assert (done.exit_code, json.loads(done.stdout), done.stderr) == (1, farm.answer, "")


def test_no_table_is_drawn_when_every_account_failed(farm):
    farm.answer = {"results": [result("pell", "not online", ok=False)]}
    done = run("options get all")
    assert (done.exit_code, done.stdout) == (1, "")


def test_each_line_from_the_server_is_text_under_its_accounts_label(farm):
    farm.answer = {"results": [result(lines=["one\npell: two\n", "\x1b[2J[bold]"])]}
    assert run("cmd orla @pop").stdout == "orla: one\norla: pell: two\norla: \\x1b[2J[bold]\n"


@pytest.mark.parametrize("line", ["say all hi --stagger 1h", "up all --wait --timeout 2h"])
def test_the_deadline_leaves_time_for_every_staggered_turn_and_for_a_wait(farm, line):
    began = time.time()
    run(line)
    assert farm.orders[0].deadline > began + 2 * 3600


@pytest.mark.parametrize(
    ("typed", "code"), [("bo lee\n", 0), ("Bo\n", 2), ("yes\n", 2), ("", 2), (b"\xff", 2)]
)
def test_delete_needs_the_name_typed_back(farm, typed, code):
    assert run("characters delete a 'Bo Lee'", typed).exit_code == code
    assert len(farm.orders) == (code == 0)


def test_orders_start_without_the_heavy_libraries():
    script = """
import sys, typer
from farm.cli.main import app
for name in ("say", "cmd", "look", "up", "options", "characters", "fellowship", "allegiance"):
    assert typer.main.get_command(app).get_command(None, name)
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"pydantic", "sqlalchemy", "farm.wire"}.isdisjoint(loaded.split())


def test_checking_a_config_with_no_duties_loads_nothing_of_play(tmp_path):
    config = tmp_path / "farm.toml"
    config.write_text('[servers.home]\nhost = "127.0.0.1"\n[accounts.orla]\npassword = "hunter2-turnip"\n')
    script = "import sys, farm.cli.main as m; m.app(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "check", "-c", config]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "farm.routes.checking" in loaded
    assert {"farm.play", "farm.runtime", "farm.wire.topics"}.isdisjoint(loaded)


def test_the_command_line_loads_rich_and_zeromq_only_for_a_command():
    script = "import sys, farm.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"rich", "zmq"}.isdisjoint(loaded.split())
