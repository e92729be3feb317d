import json
import shutil
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.history.database import open_database
from farm.history.writer import write_batch
from farm.model.entry import Entry

RELEASED = Path(__file__).parents[3] / "data/released/0.1.0/farm/state/history.db"
CONFIG = """
[farm]
timezone = "Asia/Tokyo"
[servers.home]
host = "127.0.0.1"
[accounts.orla]
password_env = "NOT_SET_ANYWHERE"
"""


@pytest.fixture(autouse=True)
def state_dir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("farm.toml").write_text(CONFIG)
    Path("farm.state").mkdir()
    return tmp_path / "farm.state"


def farm(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_history_of_the_release_is_reported_and_read_on_the_farms_clock(state_dir, monkeypatch):
    shutil.copy(RELEASED, state_dir)
    monkeypatch.setattr(time, "time", lambda: 1_798_230_000.0)
    report = json.loads(farm("report", "--since", "4:00", "--json").stdout)
    assert report["since"] == "2026-12-25T19:00:00.000Z"
    orla = report["characters"][0]
    assert orla["online_seconds"] == pytest.approx(549.558 - 545.921, abs=0.002)
    keys = "character", "drops", "deaths", "tells", "levels", "xp", "kills"
    assert [orla[key] for key in keys] == ["Orla Venn", 1, 1, 3, 1, 0, 0]
    assert [each["name"] for each in report["fellowships"]] == ["blue", "red"]
    assert len(farm("history", "--since", "4:22", "--json").stdout.splitlines()) == 177
    assert farm("history", "--since", "4:23", "--json").stdout == ""


@pytest.mark.parametrize("command", [("history",), ("why", "orla")])
def test_times_are_printed_on_the_clock_on_which_they_are_read(state_dir, command):
    shutil.copy(RELEASED, state_dir)
    assert "2026-12-26 04:22:" in farm(*command).stdout


def test_a_players_text_stays_text(state_dir):
    said = {"sender": "<i>Eve", "guid": 1, "text": "<script>\x1b[2J", "from_player": True}
    engine = open_database(state_dir)
    write_batch(engine, [Entry(time=time.time() - 5, kind="tell", account="orla", data=said)], [])
    engine.dispose()
    assert r"<i>Eve: <script>\x1b[2J" in farm("report", "--html", "page.html").stdout
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<i>Eve" not in page
    assert farm("report", "--html", "page.html").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--html", "farm.toml"], "is no page of `farm report`"),
        (["--html", "no/such/page.html"], "cannot be written"),
        (["--since", "2999-01-01"], "is in the future"),
        (["--until", "teatime"], '--until: "teatime" is not a time'),
    ],
)
def test_bad_usage_is_explained_and_harms_nothing(arguments, message):
    result = farm("report", *arguments)
    assert (result.exit_code, result.stdout, Path("farm.toml").read_text()) == (2, "", CONFIG)
    assert message in result.stderr
