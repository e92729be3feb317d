import json
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.config.load import load_config

PASSWORD = ' hunter2 "\\007 '
FROM_ENV = ("--password-env", "SECRET")


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def init(*flags, typed=None, password=PASSWORD):
        monkeypatch.setattr("farm.cli.commands.init.can_ask", lambda: typed is not None)
        environ = {"FARM_CONFIG": None, "FARM_METRICS": None, "SECRET": password}
        result = CliRunner().invoke(app, ["init", *flags], input=typed, env=environ)
        assert "hunter2" not in result.output
        return result

    return init


def written(name="farm.toml"):
    return load_config(Path(name), {})


def test_the_defaults_are_nine_hands_in_a_fellowship_with_their_password_kept_apart(init):
    result = init(*FROM_ENV)
    config = written()
    assert (len(config.fellowships["red"].members), config.warnings) == (9, ())
    assert {account.password for account in config.accounts.values()} == {PASSWORD}
    assert "hunter2" not in Path("farm.toml").read_text()
    assert sys.platform == "win32" or Path("farm.secrets.toml").stat().st_mode & 0o777 == 0o600
    assert "farm check --online" in result.stdout


def test_a_name_that_only_begins_like_loopback_needs_a_cap(init):
    assert "--max-sessions is missing" in init(*FROM_ENV, "--server", "127.example").stderr


def test_the_first_line_names_the_schema_beside_the_config(init):
    result = init(*FROM_ENV, "-c", "mine/west.toml")
    schema = Path("mine/west.toml").read_text().split("\n")[0].removeprefix("#:schema ")
    assert "servers" in json.loads(Path("mine", schema).read_text())["properties"]
    assert f"farm run -c {Path('mine/west.toml')}" in result.stdout.replace("'", "")


def test_a_terminal_is_asked_again_after_a_bad_answer(init):
    answers = [
        "play.example.org:9050",
        "many",
        "4",
        "Zoë's Main",
        "none",
        "Tarn's Reach",
        "hunter2",
        "hunter2",
    ]
    result = init(typed="\n".join(answers) + "\n")
    config = written()
    (account,) = config.accounts.values()
    assert "must be a whole number" in result.stderr
    assert (config.servers["home"].port, config.servers["home"].max_sessions) == (9050, 4)
    assert (account.login, account.password, account.create) == ("Zoë's Main", "hunter2", None)
    assert list(config.fellowships) == ["Tarn's Reach"]


@pytest.mark.parametrize("accounts", ["Mule{1..12}", "a{01..12}b"])
def test_the_first_nine_of_a_longer_range_are_seated(init, accounts):
    init(*FROM_ENV, "--accounts", accounts)
    config = written()
    assert [member.label for member in config.fellowships["red"].members] == list(config.accounts)[:9]


@pytest.mark.parametrize("name", ["farm.toml", "farm.secrets.toml", "farm.schema.json"])
def test_nothing_is_overwritten(init, name):
    Path(name).write_text("mine")
    assert init(*FROM_ENV).exit_code == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: "mine"}


@pytest.mark.parametrize(
    ("flags", "password", "complaint"),
    [
        ((), PASSWORD, "give --password-env NAME"),
        (("--password-env", "hunter2"), PASSWORD, "no such environment variable"),
        ((*FROM_ENV, "--server", "play.example.org"), PASSWORD, "--max-sessions is missing"),
        ((*FROM_ENV, "--server", "localhost:70000"), PASSWORD, "--server: must be from 1 to"),
        ((*FROM_ENV, "--accounts", "a{1..999999999}"), PASSWORD, "at most 10,000"),
        ((*FROM_ENV, "--create", "R2D2"), PASSWORD, "--create: must be letters"),
        (FROM_ENV, "", "is empty"),
        (FROM_ENV, "hunter2\N{SNOWMAN}", "cannot carry"),
    ],
)
def test_what_is_missing_or_wrong_is_named_and_nothing_is_written(init, flags, password, complaint):
    result = init(*flags, password=password)
    assert (result.exit_code, list(Path().iterdir())) == (2, [])
    assert complaint in result.stderr
