import pytest
from typer.testing import CliRunner

from farm.cli.foreground import config_to_run
from farm.cli.main import app


def test_a_command_goes_on_after_printing_warnings(write, capsys):
    config = config_to_run(write({"defaults": 'password = "é"'}))
    assert list(config.accounts) == ["orla"]
    assert capsys.readouterr() == ("", config.warnings[0] + "\n")


@pytest.mark.parametrize("command", ["run", "status", "history", "load", "fellowship plan", "up orla"])
def test_a_config_that_cannot_be_used_ends_a_command_with_2(tmp_path, command):
    result = CliRunner().invoke(app, [*command.split(), "-c", str(tmp_path / "absent.toml")])
    assert result.exit_code == 2
    assert "absent.toml: no such file" in result.stderr
