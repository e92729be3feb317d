import json
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from tests.docs.guides import Guide

EXAMPLE = Path(__file__).parents[3] / "data" / "example.toml"


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(EXAMPLE, "farm.toml"))


@pytest.fixture
def plan(config, monkeypatch):
    def plan(*flags, now="2026-03-03 12:00:30+01", change=("", "")):
        config.write_text(config.read_text().replace(*change))
        monkeypatch.setattr("farm.cli.commands.fellowship.time", datetime.fromisoformat(now).timestamp)
        return CliRunner().invoke(app, ["fellowship", "plan", *flags])

    return plan


def test_the_example_passes_check_given_its_secrets(config):
    greeter = "from farm.api import Behaviour as Greeter"
    for name, text in {"secrets.toml": "", "pell.secret": "sample\n", "greeter.py": greeter}.items():
        config.with_name(name).write_text(text)
        config.with_name(name).chmod(0o600)
    secrets = {"ORLA_PASSWORD": "sample", "HANDS_PASSWORD": "sample"}
    result = CliRunner().invoke(app, ["check", "--json"], env=secrets)
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], len(report["accounts"])) == (0, True, 29)
    assert report["problems"] == []


def test_the_plan_is_a_chart_and_a_list_and_needs_no_passwords(plan):
    result = plan("--next", "1d")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[2:7] == [
        "                   00    03    06    09    12    15    18    21",
        "Tue 03 Mar  red                            ................########",
        "            field                          ################++++++++",
        "Wed 04 Mar  red    ##......................",
        "            field  ++######################",
    ]
    assert result.stdout.split("\n\n")[3].splitlines() == [
        "Tue 03 Mar 20:00 CET to Wed 04 Mar 01:00 CET; sessions: 29 of 35 on home",
        "  red    orla/Orla Venn, hand01..hand06, pell/Pell Packs",
        "         guests: My Main",
        "  field  split by level: hand07..hand27",
        "         lost to red: hand01..hand06",
    ]


def test_the_chart_leaves_a_hole_where_the_clock_skips_an_hour(plan):
    result = plan("--next", "4h", now="2026-03-29 00:00+01")
    assert result.stdout.splitlines()[3] == "Sun 29 Mar  field  ####  ####"


def test_the_plan_says_how_many_must_wait(plan):
    result = plan(change=("max_sessions = 36", "max_sessions = 20"))
    assert "29 of 19 on home (10 must wait)" in result.stdout
    assert "29 accounts are wanted online" in result.stderr


def test_json_has_a_week_of_intervals_with_manual_accounts_set_apart(plan):
    report = json.loads(plan("--json", change=('online = "always"', 'online = "manual"')).stdout)
    intervals = report["intervals"]
    assert report["timezone"] == "Europe/Stockholm"
    assert [each["start"][8:16] for each in intervals] == [
        "03T12:00",
        "03T20:00",
        "04T01:00",
        "06T20:00",
        "07T01:00",
    ]
    assert intervals[-1]["end"] == "2026-03-10T12:00:00+01:00"
    red, field = intervals[1]["fellowships"]
    assert (red["manual"], len(red["members"])) == (["orla"], 7)
    assert red["members"][-1] == {"account": "pell", "character": "Pell Packs"}
    assert field["lost"][0] == {"account": "hand01", "to": "red"}
    assert intervals[1]["sessions"] == [
        {
            "server": "home",
            "wanted": 28,
            "cap": 35,
            "waiting": {"accounts": [], "pools": {}, "populations": {}},
        }
    ]


@pytest.mark.parametrize("ahead", ["0", "soon", "367d"])
def test_a_bad_span_is_refused(plan, ahead):
    result = plan("--next", ahead)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("--next: ")


def test_a_clash_is_refused(plan):
    result = plan(change=("priority = 1", "priority = 0"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "clash with fellowships.red" in result.stderr


def test_the_group_starts_without_the_model_of_the_config():
    code = "import sys, farm.cli.commands.fellowship; sys.exit('farm.config.model' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_plan_shows_schedules_and_populations_and_who_waits(plan, config):
    config.write_text(Guide("town.md").config(9000).replace("max_sessions = 15", "max_sessions = 10"))
    lines = plan("--next", "12h").stdout.splitlines()
    assert [line.split()[-2:] for line in lines[3:5]] == [
        ["smith", "##################......"],
        ["town", "5-----------12---------#"],
    ]
    assert lines[lines.index("  town       12 of its 30 members") + 1] == (
        "  waiting for a place on home: 3 of the population town"
    )
    evening = json.loads(plan("--json").stdout)["intervals"][1]
    assert (evening["scheduled"], evening["populations"]) == (
        ["smith"],
        [{"name": "town", "online": 12, "size": 30}],
    )
