from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.behaviours.loading import load_behaviours
from farm.cli.main import app
from farm.config.load import load_without_passwords
from farm.config.problems import Findings

URL = "http://127.0.0.1/hook/token"
CODE = """
from pydantic import BaseModel, field_validator
from farm.api import Behaviour

class Plain(Behaviour):
    pass

class Other:
    pass

class Awaiting(Behaviour):
    async def on_tell(self, bot, tell):
        pass

class Picky(Behaviour):
    class Settings(BaseModel):
        times: int = 1
        url: str = ""

        @field_validator("url")
        @classmethod
        def _never(cls, url):
            raise ValueError(f"{url} is no good")
"""


@pytest.fixture(autouse=True)
def _code(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "leaves.py").write_text("import sys\nsys.exit(1)")


def scripted(listed):
    return {"accounts.orla": f"behaviours = [{listed}]"}


def recipes(config):
    return load_behaviours(config, Findings())["orla"]


def test_a_behaviour_comes_from_a_file_a_module_or_an_entry_point(load):
    listed = '"mine.py:Plain", "farm.api:Behaviour", { use = "remote", settings = { owners = ["Me"] } }'
    loaded = recipes(load(scripted(listed)))
    assert [recipe.cls.__name__ for recipe in loaded] == ["Plain", "Behaviour", "Remote"]
    assert loaded[2].settings.owners == ["Me"]


def test_only_an_edit_of_its_file_makes_a_behaviour_another(load):
    config = load(scripted('"mine.py:Plain"'))
    before = recipes(config)
    assert recipes(config) == before
    Path("mine.py").write_text(CODE + "# edited")
    assert recipes(config) != before


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ('"absent.py:Plain"', "absent.py:Plain: cannot read "),
        ('"mine.py:Plan"', 'mine.py:Plan: there is no class "Plan" in it; did you mean "Plain"?'),
        ('"mine.py:Other"', "mine.py:Other: must be a subclass of farm.api.Behaviour"),
        ('"mine.py:Awaiting"', "mine.py:Awaiting: on_tell is async"),
        ('"leaves.py:Plain"', "leaves.py:Plain: cannot be imported: SystemExit: 1 (leaves.py, line 2)"),
        ('"absent.module:Plain"', "absent.module:Plain: cannot be imported: ModuleNotFoundError"),
        ('"rely"', 'rely: no such behaviour is installed; did you mean "relay"?'),
        (f'"{URL}"', 'item 1: must be "file.py:Class"'),
        (f'{{ use = "relay", webhook = "{URL}" }}', 'item 1: unknown key "webhook"'),
        (f'{{ use = "relay", settings = "{URL}" }}', "item 1: settings must be a table"),
        (f'{{ use = "mine.py:Picky", settings = {{ times = "{URL}" }} }}', "mine.py:Picky: settings.times: "),
        (
            f'{{ use = "mine.py:Picky", settings = {{ url = "{URL}" }} }}',
            "mine.py:Picky: settings.url: *** is",
        ),
        (
            '{ use = "mine.py:Picky", settings = { time = 2 } }',
            "mine.py:Picky: settings.time: unknown key; did",
        ),
    ],
)
def test_a_mistake_is_reported_with_its_key_and_cause_and_no_value(refusal, listed, cause):
    line = refusal(scripted(listed))
    assert line.startswith(f"accounts.orla.behaviours: {cause}")
    assert URL not in line


def test_a_mistake_that_many_accounts_inherit_is_reported_once(refusal):
    tables = {"defaults": 'password = "sample"\nbehaviours = ["absent.py:Plain"]', "accounts.pell": ""}
    assert refusal(tables).startswith("defaults.behaviours: ")


def test_what_needs_no_passwords_runs_no_code_and_shows_no_settings(write):
    Path("marks.py").write_text("open('ran', 'w').close()")
    config = load_without_passwords(
        write(scripted(f'{{ use = "marks.py:X", settings = {{ a = "{URL}" }} }}'))
    )
    assert not Path("ran").exists()
    assert URL not in repr(config)


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_command_reports_a_bad_behaviour_along_with_the_other_problems(write, command):
    path = write(scripted('"rely"') | {"servers.home": 'host = "127.0.0.1"\nport = 0'})
    result = CliRunner().invoke(app, [command, "-c", str(path)])
    assert result.exit_code == 2
    keys = [line.split(": ")[1] for line in result.stderr.splitlines()]
    assert keys == ["servers.home.port", "accounts.orla.behaviours"]
