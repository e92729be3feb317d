import csv
import io
import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.history.database import open_database
from farm.history.writer import write_batch
from farm.model.entry import Entry

CONFIG = """
[servers.home]
host = "127.0.0.1"

[accounts.orla]
password_env = "NOT_SET_ANYWHERE"

[accounts."hand{01..02}"]
password_env = "NOT_SET_ANYWHERE"
tags = ["hands"]
"""
SHARE_XP = {"option": "ShareXP", "value": True}


@pytest.fixture(autouse=True)
def state_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    (tmp_path / "farm.toml").write_text(CONFIG)
    return tmp_path / "farm.state"


@pytest.fixture
def log(state_dir):
    """Writes entries, and keeps the database open as a running farm does."""
    engine = open_database(state_dir)
    yield lambda *entries: write_batch(engine, entries, [])
    engine.dispose()


def entry(**changes):
    return Entry(**{"time": 86_400.5, "kind": "option_set", "account": "orla", "data": SHARE_XP} | changes)


def history(*arguments):
    return CliRunner().invoke(app, ["history", *arguments], catch_exceptions=False)


def test_json_is_one_object_a_line_with_the_time_in_utc(log):
    log(entry(generation=2, character="Orla Venn"))
    assert json.loads(history("--json").stdout) == {
        "id": 1,
        "time": "1970-01-02T00:00:00.500Z",
        "kind": "option_set",
        "account": "orla",
        "generation": 2,
        "character": "Orla Venn",
        "fellowship": None,
        "data": SHARE_XP,
    }


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ([], [1, 2, 3, 4]),
        (["--account", "tag:hands"], [2, 3]),
        (["--account", "hand02", "--account", "orla"], [1, 3]),
        (["--account", "retired"], [4]),
        (["--kind", "option_flush,state_changed"], [2, 3]),
        (["--since", "1h"], [3, 4]),
        (["--since", "1h", "--account", "hand*"], [3]),
        (["--until", "1h"], [1, 2]),
        (["--since", "3h", "--until", "1h"], [2]),
        (["--fellowship", "Pool"], [2, 3]),
        (["--fellowship", "pool-1"], [2]),
        (["--fellowship", "pool", "--account", "orla,hand02"], [3]),
        (["--last", "2", "--until", "0"], [3, 4]),
        (["--last", "1", "--account", "hand*"], [3]),
        (["--last", "1", "--kind", "death"], []),
    ],
)
def test_filters_need_no_password_and_find_accounts_that_have_left_the_config(log, arguments, ids):
    log(
        entry(),
        entry(account="hand01", fellowship="pool-1", kind="option_flush", time=time.time() - 7200),
        entry(account="hand02", fellowship="pool-2", kind="state_changed", time=time.time()),
        entry(account="retired", time=time.time()),
    )
    assert [json.loads(line)["id"] for line in history("--json", *arguments).stdout.splitlines()] == ids


def test_people_get_one_line_an_event_in_which_the_servers_words_stay_text(log):
    log(entry(), entry(kind="state_changed", data={"from": "a", "to": "b", "reason": "\x1b[2J\nbye"}))
    headings, *rows = history().stdout.splitlines()
    assert headings.index("What happened") == rows[0].index("ShareXP")
    assert [row.split()[2:] for row in rows] == [
        ["orla", "option_set", "ShareXP=on"],
        ["orla", "state_changed", "a", "->", "b:", r"\x1b[2J\nbye"],
    ]


def test_no_csv_cell_can_become_a_formula(log):
    cells = {
        "=1+1": "'=1+1",
        "+Admin": "'+Admin",
        "-2": "'-2",
        " @x": "' @x",
        "\t=1": r"\t=1",
        'a,"b': 'a,"b',
    }
    log(*(entry(character=name) for name in cells))
    rows = list(csv.DictReader(io.StringIO(history("--csv").stdout)))
    assert [row["character"] for row in rows] == list(cells.values())
    assert json.loads(rows[0]["data"]) == SHARE_XP


def test_history_can_be_read_in_the_middle_of_a_write(log, state_dir):
    log(entry())
    with closing(sqlite3.connect(state_dir / "history.db")) as writer:
        writer.execute("DELETE FROM events")
        assert "ShareXP=on" in history().stdout


@pytest.mark.usefixtures("log")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--kind", "option_flsh"], 'unknown kind "option_flsh"; did you mean "option_flush"?'),
        (["--kind", "zzz"], "the kinds are state_changed, "),
        (["--since", "teatime"], '--since: "teatime" is not a time'),
        (["--account", "orl"], '--account: "orl" matches no account'),
        (["--fellowship", "red"], '--fellowship: "red" matches no fellowship'),
        (["--since", "1h", "--until", "2h"], "--since must be longer ago"),
        (["--json", "--csv"], "not both"),
    ],
)
def test_bad_usage_is_explained(arguments, message):
    result = history(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_before_the_first_run_history_is_empty_and_says_why(state_dir):
    result = history("--json")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no history yet" in result.stderr
    assert not state_dir.exists()


def test_an_event_with_garbled_data_is_reported_as_damage(log, state_dir):
    log(entry())
    with closing(sqlite3.connect(state_dir / "history.db", isolation_level=None)) as writer:
        writer.execute("UPDATE events SET data = '{oops'")
    result = history()
    assert result.exit_code == 2
    assert "damaged" in result.stderr


def test_a_closed_pipe_ends_the_command_in_silence(log):
    log(*[entry()] * 3000)
    command = [sys.executable, "-m", "farm", "history", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == 1
        process.stdout.close()
        assert process.stderr.read() == b""
