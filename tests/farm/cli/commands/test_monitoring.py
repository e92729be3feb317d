import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from farm.cli.main import app

ACCOUNT = '[servers.home]\nhost = "127.0.0.1"\n[accounts.orla]\npassword_env = "NOT_SET"\n'
OUT = Path("my stack")


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def init(*flags, metrics='"127.0.0.1:9500"', config="farm.toml", override=None):
        Path(config).write_text(f"[farm]\nmetrics = {metrics}\n{ACCOUNT}", encoding="utf-8")
        arguments = ["monitoring", "init", str(OUT), "-c", config, *flags]
        return CliRunner().invoke(app, arguments, env={"FARM_METRICS": override})

    return init


def targets(name="prometheus/targets.yml"):
    return yaml.safe_load((OUT / name).read_text(encoding="utf-8"))


def test_it_needs_no_password_and_prints_the_next_command(init):
    result = init(config="[north] #1.toml")
    assert result.exit_code == 0
    assert "docker compose -f" in result.stdout
    assert targets()[0]["labels"]["farm"] == "[north] #1"


@pytest.mark.parametrize(
    ("listening", "from_host", "from_desktop"),
    [
        ("127.0.0.1", "127.0.0.1", "host.docker.internal"),
        ("localhost", "localhost", "host.docker.internal"),
        ("0.0.0.0", "127.0.0.1", "host.docker.internal"),  # noqa: S104
        ("192.0.2.7", "192.0.2.7", "192.0.2.7"),
    ],
)
def test_the_target_is_where_the_farm_can_be_reached(init, listening, from_host, from_desktop):
    init("--desktop", metrics=f'"{listening}:9500"')
    assert targets() == [{"targets": [f"{from_host}:9500"], "labels": {"farm": "farm"}}]
    assert targets("desktop-targets.yml")[0]["targets"] == [f"{from_desktop}:9500"]


def test_the_environment_overrides_the_address_as_it_does_for_the_farm(init):
    init(metrics="false", override="127.0.0.1:9600")
    assert targets()[0]["targets"] == ["127.0.0.1:9600"]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"metrics": "false"}, "farm.toml: farm.metrics: metrics are off"),
        ({"metrics": '"127.0.0.1:0"'}, "farm.toml: farm.metrics: port 0"),
        ({"metrics": '"nowhere"'}, "farm.toml: farm.metrics: must be"),
        ({"override": "off"}, "FARM_METRICS: metrics are off"),
        ({"override": "nowhere"}, "FARM_METRICS: must be"),
    ],
)
def test_without_a_fixed_address_nothing_is_written(init, given, error):
    result = init(**given)
    assert result.exit_code == 2
    assert error in result.stderr
    assert not OUT.exists()


def test_it_can_be_run_again(init):
    assert [init().exit_code, init().exit_code] == [0, 0]


def test_an_edited_file_stops_all_writing_until_forced(init):
    init()
    alerts, compose = OUT / "prometheus/alerts.yml", OUT / "docker-compose.yml"
    shipped = alerts.read_bytes()
    alerts.write_bytes(b"mine \xff")
    compose.unlink()

    refused = init()
    assert refused.exit_code == 2
    assert str(alerts) in refused.stderr
    assert (alerts.read_bytes(), compose.exists()) == (b"mine \xff", False)

    assert init("--force").exit_code == 0
    assert (alerts.read_bytes(), compose.exists()) == (shipped, True)


def test_a_file_in_place_of_the_folder_is_an_error(init):
    OUT.write_text("mine")
    result = init("--force")
    assert result.exit_code == 2
    assert "choose another folder" in result.stderr
    assert OUT.read_text() == "mine"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_the_containers_users_can_read_it_whatever_the_umask(init):
    before = os.umask(0o077)
    try:
        init()
    finally:
        os.umask(before)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in OUT.rglob("*")}
    assert modes == {(True, 0o755), (False, 0o644)}


def test_a_plain_prometheus_accepts_the_config_and_finds_its_rules_and_targets(init, program):
    init()
    command = [program("promtool"), "check", "config", OUT / "prometheus/prometheus.yml"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "rules found" in done.stdout
    assert "WARNING" not in done.stdout + done.stderr
