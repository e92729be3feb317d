import json

import pytest
from typer.testing import CliRunner

from farm.app import Farm
from farm.cli.main import app
from farm.config.load import load_config
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer

pytestmark = pytest.mark.usefixtures("logs")

CONFIG = """
[farm]
metrics = false
[servers.home]
host = "127.0.0.1"
port = {port}
[defaults]
password = "hunter2"
online = "manual"
[accounts.orla]
"""


@pytest.fixture
def config(tmp_path):
    server = Server(Settings(password_check_seconds=0))
    server.world.add_character(server.world.add_account("orla", "hunter2"), "Zoë")
    with PracticeServer(server) as practice:
        path = tmp_path / "farm.toml"
        path.write_text(CONFIG.format(port=practice.port))
        yield path


def check(config, *flags):
    result = CliRunner().invoke(app, ["check", "--online", "-c", str(config), *flags])
    assert "hunter2" not in result.output
    return result


def test_each_roster_is_shown_and_an_empty_one_fails_with_a_warning(config):
    config.write_text(config.read_text() + "[accounts.orlla]\n")
    result = check(config)
    assert result.exit_code == 1
    assert "plays Zoë" in result.stdout
    assert result.stdout.endswith("1 passed, 1 failed, 0 skipped\n")
    assert "orlla: warning: the account has no characters" in result.stderr


def test_a_running_farm_is_asked_and_what_it_has_not_loaded_is_skipped(config):
    with Farm(load_config(config, {}), {}):
        config.write_text(config.read_text() + "[accounts.pell]\n")
        result = check(config, "--json")
    orla, pell = (account["online"] for account in json.loads(result.stdout)["accounts"])
    assert (result.exit_code, orla["picks"], pell["verdict"]) == (0, ["Zoë"], "skipped")
