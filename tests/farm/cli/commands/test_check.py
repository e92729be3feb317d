import json

import pytest
from typer.testing import CliRunner

from farm.cli.main import app

GOOD = """
[servers.home]
host = "127.0.0.1"

[defaults]
password = "hunter2"

[accounts.orla]
login = "quillon01"
character = "[bold]Orla"

[accounts.pell]
character = { slot = 1 }

[accounts.tarn]
"""
UNKNOWN_OPTION = "options = { AllowGiv = true }\n"
ODD_PASSWORD = 'password = "hunter2é"\n'


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(text, *flags):
        (tmp_path / "farm.toml").write_text(text, encoding="utf-8")
        result = CliRunner().invoke(app, ["check", *flags], env={"FARM_CONFIG": None, "FARM_METRICS": None})
        assert "hunter2" not in result.output
        return result

    return check


def test_a_good_config_lists_its_accounts_and_changes_nothing(check, tmp_path):
    result = check(GOOD + '[fellowships.red]\nmembers = ["orla", "tarn/Tarn Packs"]')
    assert (result.exit_code, result.stderr) == (0, "")
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[2:]] == [
        "orla quillon01 home [bold]Orla red",
        "pell pell home (slot 1)",
        "tarn tarn home Tarn Packs red",
        "farm.toml is valid: 1 server, 3 accounts, 1 fellowship",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["farm.toml"]


def test_json_gives_each_character_as_the_config_writes_it(check):
    assert json.loads(check(GOOD, "--json").stdout) == {
        "ok": True,
        "problems": [],
        "accounts": [
            {"account": "orla", "login": "quillon01", "server": "home", "character": "[bold]Orla"},
            {"account": "pell", "login": "pell", "server": "home", "character": {"slot": 1}},
            {"account": "tarn", "login": "tarn", "server": "home", "character": None},
        ],
    }


def test_an_error_exits_2_and_goes_to_standard_error(check):
    result = check(GOOD + UNKNOWN_OPTION)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr == (
        'farm.toml: accounts.tarn.options: unknown option "AllowGiv"; did you mean "AllowGive"?\n'
    )


def test_json_gives_errors_and_warnings_as_objects(check):
    result = check(GOOD + UNKNOWN_OPTION + ODD_PASSWORD, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], report["accounts"]) == (2, False, [])
    assert [(problem["key"], problem["severity"]) for problem in report["problems"]] == [
        ("accounts.tarn.options", "error"),
        ("accounts.tarn.password", "warning"),
    ]
    assert report["problems"][0]["message"].startswith("unknown option")


def test_warnings_alone_exit_0(check):
    result = check(GOOD + ODD_PASSWORD)
    assert result.exit_code == 0
    assert result.stderr.startswith("farm.toml: warning: accounts.tarn.password: ")
    report = json.loads(check(GOOD + ODD_PASSWORD, "--json").stdout)
    assert (report["ok"], len(report["problems"])) == (True, 1)


def test_a_missing_file_is_json_too(check):
    result = check(GOOD, "--json", "-c", "absent.toml")
    [problem] = json.loads(result.stdout)["problems"]
    assert (result.exit_code, problem["key"]) == (2, "")
    assert problem["message"].startswith("no such file")
