from contextlib import ExitStack

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from actors.control import Control
from farm.cli.main import app


class Farm:
    """Holds the lock and answers commands, as a running farm does, until it is closed."""

    def __init__(self, state_dir):
        self.commands = []
        with ExitStack() as resources:
            resources.enter_context(FileLock(state_dir / "lock", blocking=False))
            resources.callback(Control.start(state_dir, self.handle, print).stop, timeout=10)
            self.close = resources.pop_all().close

    def handle(self, request, respond):
        self.commands.append(request.command)
        respond.result({})


@pytest.fixture
def farms(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    (tmp_path / "farm.toml").write_text('farm.state_dir = "."\n')
    farms = [Farm(tmp_path)]
    yield farms
    for farm in farms:
        farm.close()


def stop(*arguments):
    return CliRunner().invoke(app, ["stop", *arguments], catch_exceptions=False)


def test_stop_returns_only_when_the_farm_has_let_go_of_its_lock(farms, monkeypatch):
    while_waiting = [lambda: None, lambda: None, farms[0].close]
    monkeypatch.setattr("time.sleep", lambda _: while_waiting.pop(0)())
    result = stop()
    assert (result.exit_code, result.stdout) == (0, "stopped\n")
    assert farms[0].commands == ["stop"]
    assert while_waiting == []


def test_stop_does_not_wait_for_the_farm_that_a_supervisor_starts_next(farms, tmp_path, monkeypatch):
    def restart(_seconds):
        farms[-1].close()
        monkeypatch.setattr("os.getpid", lambda: 1)
        farms.append(Farm(tmp_path))

    monkeypatch.setattr("time.sleep", restart)
    assert stop("--timeout", "5").exit_code == 0
    assert [farm.commands for farm in farms] == [["stop"], []]


@pytest.mark.usefixtures("farms")
def test_stop_says_so_when_the_farm_outlasts_the_timeout():
    result = stop("--timeout", "0")
    assert result.exit_code == 1
    assert "still stopping" in result.stderr
