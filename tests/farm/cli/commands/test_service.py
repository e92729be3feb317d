import json
import os
import plistlib
import shlex
import subprocess
import sys
from xml.etree import ElementTree as ET

import pytest
from typer.testing import CliRunner

from farm.cli import deadline, foreground
from farm.cli.commands import service
from farm.cli.main import app
from farm.tools.service.systems import STOP_TIMEOUT, SYSTEMS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

AWKWARD = 'Zoë\'s "bots" & 100%h $HOME <a>\\'
FARM = '[servers.home]\nhost = "127.0.0.1"\n[accounts.orla]\n'


class Machine:
    """A home folder, and a PATH with nothing but stand-ins that note their arguments."""

    def __init__(self, root):
        self.root, self.config = root, root / AWKWARD / "farm.toml"
        self.config.parent.mkdir()
        self.config.write_text(f'{FARM}password = "hunter2"\n')
        (root / "bin").mkdir()
        for name in ("systemctl", "loginctl", "launchctl", "schtasks"):
            self.stand_in(name)

    def stand_in(self, name, then=""):
        script = self.root / "bin" / name
        script.write_text(f'#!/bin/sh\necho {name} "$@" >> "$HOME/calls"\n{then}\n')
        script.chmod(0o755)

    def calls(self):
        return (self.root / "calls").read_text().splitlines()

    def farm(self, *words, **variables):
        env = {"HOME": str(self.root), "PATH": str(self.root / "bin"), **variables}
        env |= {"XDG_CONFIG_HOME": None, "LOCALAPPDATA": None}
        return CliRunner().invoke(app, ["service", *words, "-c", str(self.config)], env=env)

    def json(self, *words):
        return json.loads(self.farm(*words, "--json").stdout)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "this_system", lambda: "systemd")
    return Machine(tmp_path)


CALLS = {
    "systemd": [
        "systemctl --user daemon-reload",
        "systemctl --user enable {name}.service",
        "loginctl --no-ask-password enable-linger",
        "systemctl --user start {name}.service",
        "systemctl --user disable --now {name}.service",
        "systemctl --user daemon-reload",
    ],
    "launchd": [
        "launchctl bootout gui/{uid}/{name}",
        "launchctl bootstrap gui/{uid} {file}",
        "launchctl bootout gui/{uid}/{name}",
    ],
    "windows": [
        "schtasks /Create /F /TN {name} /XML {file}",
        "schtasks /Run /TN {name}",
        "schtasks /Delete /F /TN {name}",
    ],
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_what_is_shown_is_installed_and_can_be_removed_without_the_config(machine, monkeypatch, system):
    monkeypatch.setattr(service, "this_system", lambda: system)
    assert machine.json("install")["started"]
    shown = machine.json("show")
    file = machine.root / shown["file"]
    written = file.read_text("utf-16" if system == "windows" else "utf-8")
    assert written.endswith(shown["definition"])
    assert "hunter2" not in written
    assert (machine.root / shown["log_file"]).parent.is_dir()

    machine.config.unlink()
    assert [machine.json("uninstall")["removed"] for _ in range(2)] == [True, False]
    assert not file.exists()
    assert machine.calls() == [call.format(uid=os.getuid(), **shown) for call in CALLS[system]]


@pytest.mark.parametrize("folder", ["plain", AWKWARD])
def test_systemd_accepts_the_unit_wherever_python_is(machine, monkeypatch, program, folder):
    python = machine.root / folder / "py 3%n"
    python.parent.mkdir(exist_ok=True)
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    shown, unit = machine.json("show"), machine.json("install")["file"]
    verified = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, check=False)
    assert (verified.returncode, verified.stderr) == (0, b"")
    keys = dict(line.split("=", 1) for line in shown["definition"].splitlines() if "=" in line)
    assert '100%%h $$HOME <a>\\\\/farm.toml"' in keys["ExecStart"]
    words = shlex.split(keys["ExecStart"].replace("%%", "%").replace("$$", "$"))
    assert words[-len(shown["command"]) :] == shown["command"]
    assert (keys["Restart"], keys["RestartPreventExitStatus"]) == ("on-failure", "2")


def test_the_agent_and_the_task_keep_awkward_paths_whole(machine):
    shown = machine.json("show", "--system", "launchd")
    assert str(machine.config) in shown["command"]
    assert plistlib.loads(shown["definition"].encode())["ProgramArguments"][4:] == shown["command"]
    task = ET.fromstring(machine.farm("show", "--system", "windows").stdout)  # noqa: S314
    assert task.findtext(".//{*}Arguments").endswith(subprocess.list2cmdline(shown["command"]))
    limits = "ExecutionTimeLimit", "StopIfGoingOnBatteries", "DisallowStartIfOnBatteries"
    assert [task.findtext(f".//{{*}}{key}") for key in limits] == ["PT0S", "false", "false"]


def test_the_system_waits_longer_than_the_farms_last_deadline():
    assert foreground.STOP_DEADLINE + deadline.EXIT_TIMEOUT * 2 < STOP_TIMEOUT


def test_configs_of_one_name_have_different_services(tmp_path):
    assert len({SYSTEMS["systemd"](tmp_path / top / "bots" / "farm.toml").name for top in "ab"}) == 2


@pytest.mark.parametrize(
    "keys",
    [
        'password_env = "SECRET"',
        'password = "x"\nbehaviours = [{ use = "relay", settings = { webhook_env = "SECRET" } }]',
    ],
)
def test_a_config_that_needs_the_shells_variables_installs_nothing(machine, keys):
    machine.config.write_text(FARM + keys)
    result = machine.farm("install", SECRET="https://hooks.example/hunter2")
    assert result.exit_code == 2
    assert "a service does not get your shell's environment variables" in result.stderr
    assert "hunter2" not in result.output
    assert {each.name for each in machine.root.iterdir()} == {"bin", AWKWARD}


@pytest.mark.parametrize(("system", "name"), [("systemd", "a\nb.toml"), ("windows", "%TEMP%.toml")])
def test_a_path_that_cannot_be_quoted_is_refused(machine, system, name):
    machine.config = machine.config.rename(machine.config.with_name(name))
    result = machine.farm("show", "--system", system)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "rename it" in result.stderr


def test_lingering_that_is_refused_gives_the_command(machine):
    machine.stand_in("loginctl", "exit 1")
    assert "sudo loginctl enable-linger" in machine.farm("install").stdout


def test_a_refusal_is_passed_on_and_leaves_no_unit(machine):
    machine.stand_in("systemctl", "echo Failed to connect to bus >&2; exit 1")
    result = machine.farm("install")
    assert result.exit_code == 1
    assert "Failed to connect to bus" in result.stderr
    assert not machine.json("show")["installed"]
