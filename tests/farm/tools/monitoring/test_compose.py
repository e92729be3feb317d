"""Every Compose file, as Compose itself reads it, against the files that it mounts."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pytest
import yaml

from farm.tools.monitoring.stack import stack_files, write_files

ROOT = Path(__file__).parents[4]
DOCKERFILE = (ROOT / "Dockerfile").read_text(encoding="utf-8")
PORTS = {"GRAFANA_PORT": "3001", "PROMETHEUS_PORT": "9091", "ALERTMANAGER_PORT": "9094"}
ALERTS = {"COMPOSE_PROFILES": "alerts"}

every_stack = pytest.mark.parametrize("kind", ["checkout", "engine", "desktop"])


@pytest.fixture
def services(program, tmp_path):
    def services(kind, **variables):
        folder = ROOT
        if kind != "checkout":
            folder = tmp_path / kind
            write_files(folder, stack_files("farm", ("127.0.0.1", 9500), desktop=kind == "desktop"))
        command = [program("docker-compose"), "--env-file", os.devnull, "-f", folder / "docker-compose.yml"]
        done = subprocess.run(
            [*command, "config", "--format", "json"],
            env={"HOME": str(tmp_path), **variables},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["services"]

    return services


def mounted(service, path):
    """The host's file that a container sees at `path`."""
    path = PurePosixPath(path)
    covering = [mount for mount in service["volumes"] if path.is_relative_to(mount["target"])]
    mount = max(covering, key=lambda mount: len(mount["target"]))
    return Path(mount["source"], path.relative_to(mount["target"]))


def read(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def flags(service):
    return dict(word.split("=", 1) for word in service["command"])


def listening(stack):
    grafana = stack["grafana"]["environment"]
    addresses = {
        name: tuple(flags(stack[name])["--web.listen-address"].split(":"))
        for name in stack.keys() & {"prometheus", "alertmanager"}
    }
    return addresses | {"grafana": (grafana["GF_SERVER_HTTP_ADDR"], grafana["GF_SERVER_HTTP_PORT"])}


@every_stack
def test_prometheus_finds_its_rules_and_the_farm(services, kind):
    stack = services(kind)
    prometheus = stack["prometheus"]
    path = PurePosixPath(flags(prometheus)["--config.file"])
    config = read(mounted(prometheus, path))
    (rules,) = config["rule_files"]
    assert read(mounted(prometheus, path.parent / rules))["groups"]

    (job,) = config["scrape_configs"]
    (targets,) = job["file_sd_configs"][0]["files"]
    (farm,) = read(mounted(prometheus, path.parent / targets))
    if kind == "checkout":
        expected = "farm:" + stack["farm"]["environment"]["FARM_METRICS"].removeprefix("0.0.0.0:")
    else:
        expected = {"engine": "127.0.0.1:9500", "desktop": "host.docker.internal:9500"}[kind]
    assert farm["targets"] == [expected]


@every_stack
def test_grafana_opens_on_the_farm_dashboard_with_prometheus_behind_it(services, kind):
    stack = services(kind, **PORTS)
    grafana, settings = stack["grafana"], stack["grafana"]["environment"]
    (sources,) = mounted(grafana, "/etc/grafana/provisioning/datasources").glob("*.yml")
    (source,) = read(sources)["datasources"]
    url = urlsplit(settings[source["url"].strip("${}")])
    assert url.hostname == ("127.0.0.1" if kind == "engine" else "prometheus")
    assert str(url.port) == listening(stack)["prometheus"][1]

    (providers,) = mounted(grafana, "/etc/grafana/provisioning/dashboards").glob("*.yml")
    (provider,) = read(providers)["providers"]
    files = mounted(grafana, provider["options"]["path"]).glob("*.json")
    dashboards = {path: json.loads(path.read_bytes()) for path in files}
    assert {path.stem for path in dashboards} == {"farm", "fellowships", "play", "session"}
    for dashboard in dashboards.values():
        (variable,) = (each for each in dashboard["templating"]["list"] if each["type"] == "datasource")
        assert variable["query"] == source["type"]
        used = set(re.findall(r'"datasource": {[^}]*"uid": "([^"]*)"', json.dumps(dashboard)))
        assert used - {source["uid"]} == {"${" + variable["name"] + "}"}

    home = mounted(grafana, settings["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert dashboards[home]["uid"] == "acfarm-farm"
    assert settings["GF_AUTH_ANONYMOUS_ENABLED"] == "true"
    assert settings["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"


@every_stack
def test_only_loopback_is_open_and_health_checks_follow_the_ports(services, kind):
    stack = services(kind, **PORTS, **ALERTS)
    for name, (host, port) in listening(stack).items():
        service, chosen = stack.pop(name), PORTS[f"{name.upper()}_PORT"]
        assert urlsplit(service["healthcheck"]["test"][-1]).netloc == f"127.0.0.1:{port}"
        if kind == "engine":
            assert (service["network_mode"], host, port) == ("host", "127.0.0.1", chosen)
        else:
            published = [(each["host_ip"], each["published"], each["target"]) for each in service["ports"]]
            assert published == [("127.0.0.1", chosen, int(port))]
    assert not any("ports" in service for service in stack.values())


@pytest.mark.parametrize("kind", ["engine", "desktop"])
def test_every_stack_pins_the_same_images(services, kind):
    checkout, stack = services("checkout", **ALERTS), services(kind, **ALERTS)
    for name in ("prometheus", "grafana", "alertmanager"):
        assert re.search(r":v?\d+\.\d+\.\d+$", checkout[name]["image"])
        assert stack[name]["image"] == checkout[name]["image"]


@every_stack
def test_alertmanager_runs_only_when_asked_for_and_prometheus_finds_it(services, kind):
    assert "alertmanager" not in services(kind)
    stack = services(kind, **ALERTS)
    (known,) = read(mounted(stack["prometheus"], "/etc/prometheus/alertmanagers.yml"))
    host = "127.0.0.1" if kind == "engine" else "alertmanager"
    assert known["targets"] == [f"{host}:{listening(stack)['alertmanager'][1]}"]

    alertmanager = stack["alertmanager"]
    assert flags(alertmanager)["--cluster.listen-address"] == ""
    config = mounted(alertmanager, flags(alertmanager)["--config.file"])
    for sample in ("discord.yml", "slack.yml"):
        (template,) = read(config.with_name(sample))["templates"]
        assert config.with_name(template).is_file()
    ignored = ROOT / ".gitignore" if kind == "checkout" else config.with_name(".gitignore")
    assert config.name in ignored.read_text(encoding="utf-8").splitlines()


def test_with_no_folder_the_farm_is_the_demo_on_a_volume(services):
    farm = services("checkout")["farm"]
    (volume,) = farm["volumes"]
    assert (farm["environment"]["FARM_COMMAND"], volume["type"]) == ("", "volume")
    assert f"\nWORKDIR {volume['target']}\n" in DOCKERFILE
    assert f"\nUSER {farm['user']}\n" in DOCKERFILE
    assert not farm["user"].startswith(("0:", "root"))


def test_a_folder_brings_its_config_its_owner_and_its_passwords(services, tmp_path):
    (tmp_path / "farm.env").write_text("ORLA_PASSWORD='a #b'\nFARM_METRICS=off\n")
    farm = services("checkout", FARM_DIR=str(tmp_path), FARM_USER="1234:50")["farm"]
    assert mounted(farm, "/farm/farm.toml") == tmp_path / "farm.toml"
    assert farm["user"] == "1234:50"
    assert farm["environment"] == {
        "FARM_COMMAND": "run",
        "FARM_METRICS": re.search(r"ENV FARM_METRICS=(\S+)", DOCKERFILE)[1],
        "ORLA_PASSWORD": "a #b",
    }


def test_the_image_takes_in_only_what_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    sources = {PurePosixPath(path).parts[0] for path in [*wheel["packages"], *wheel["force-include"]]}
    lines = (ROOT / ".dockerignore").read_text(encoding="utf-8").splitlines()
    rules = [line for line in lines if not line.startswith("#")]
    assert rules[0] == "*"
    allowed = {rule[1:] for rule in rules if rule.startswith("!")}
    assert allowed == sources | {"pyproject.toml", "constraints.txt", "README.md", "LICENSE"}
