import pytest
import typer

from farm.cli.loading import config_or_exit, state_dir_or_exit


def test_a_command_goes_on_after_printing_warnings(write, capsys):
    config = config_or_exit(write({"defaults": 'password = "é"'}))
    assert list(config.accounts) == ["orla"]
    assert capsys.readouterr() == ("", config.warnings[0] + "\n")


@pytest.mark.parametrize("read", [config_or_exit, state_dir_or_exit])
def test_a_config_that_cannot_be_used_ends_a_command_with_2(tmp_path, capsys, read):
    with pytest.raises(typer.Exit) as caught:
        read(tmp_path / "absent.toml")
    assert caught.value.exit_code == 2
    assert "absent.toml: no such file" in capsys.readouterr().err
