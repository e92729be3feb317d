"""A running farm stays within reach, whatever happens to its config."""

import shutil

import pytest

from farm.api import connect
from farm.app import Farm
from farm.cli.entry import quick_status
from farm.config.load import load_config
from farm.control.finding import find_state_dir

ORLA = '[accounts.orla]\ncreate.name = "Orla"\ntags = ["mages"]\n'
TYPOS = {
    "not valid TOML": lambda text: text + "[accounts\n",
    "unknown key": lambda text: text.replace("metrics", "metrcs").replace("state_dir", "state_dri"),
    "farm.state_dir": lambda text: text.replace('state_dir = "var"\n', "").replace(
        "]", "]\nstate_dir = 7", 1
    ),
    "no server": lambda _: "",
    "no such file": lambda _: None,
}


@pytest.fixture
def config(folder, server, request):
    folder.configure(server.port, ORLA)
    path = folder.path / "farm.toml"
    path.write_text(path.read_text().replace("[farm]\n", f"[farm]\n{getattr(request, 'param', '')}"))
    with Farm(load_config(path, {}), {}):
        yield path


elsewhere = pytest.mark.parametrize("config", ['state_dir = "var"\n'], indirect=True)


@pytest.mark.parametrize("config", ["", 'state_dir = "var"\n'], indirect=True)
def test_commands_warn_of_a_typo_once_and_go_on(config, user, caplog, capsys):
    user("wait --timeout 60")
    sound = config.read_text()
    for problem, spoil in TYPOS.items():
        config.unlink(missing_ok=True)
        if (text := spoil(sound)) is not None:
            config.write_text(text)
        for command in ("status", "release orla", "why tag:mages", "history --account orla"):
            lines = user(command).splitlines()
            (warning,) = (line for line in lines if line.startswith("warning: "))
            assert problem in warning
            assert any("orla" in line for line in lines if line != warning)
        with connect(config) as farm:
            assert farm.status()["accounts"]
        assert problem in caplog.messages[-1]
        assert quick_status(["status", "-c", str(config)])
        assert problem in capsys.readouterr().err


@elsewhere
def test_a_farm_is_found_where_it_started_after_state_dir_has_changed(config, user):
    config.write_text(config.read_text().replace('"var"', '"other"'))
    assert "until a restart, the farm stays on" in user("status")


@elsewhere
def test_a_broken_config_never_leads_to_another_config_s_farm(config, user):
    copy = config.parent / "copy"
    copy.mkdir()
    shutil.copy(config.with_name(".farm.toml.state"), copy)
    for other in (copy / "farm.toml", config.with_name("night.toml")):
        other.write_text(config.read_text() + "[accounts\n")
        assert "not valid TOML" in user(f"stop -c '{other}'", code=2)
    assert not user.json("status")["stopping"]


def test_a_sound_config_is_checked_only_once_after_each_edit(config, monkeypatch):
    checked = []
    monkeypatch.setattr("farm.config.load.load_without_passwords", checked.append)
    for edit, checks in (("", 0), ("# edited\n", 1), ("", 1)):
        config.write_text(config.read_text() + edit)
        find_state_dir(config, pytest.fail)
        assert len(checked) == checks
