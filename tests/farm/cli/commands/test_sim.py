import re
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.config.files import MAX_FILE_MEGABYTES
from farm.sim.udp import PracticeServer
from tests.farm.sim.loopback import fetch_roster, open_socket

WORLD = '[[accounts]]\nlogin = "quillon01"\npassword = "turnip"\ncharacters = [{ name = "Orla Venn" }]\n'


def sim(*arguments):
    return CliRunner().invoke(app, ["sim", *map(str, arguments)])


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send these signals on Windows")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_sim_says_where_it_listens_serves_its_world_and_ends_cleanly(tmp_path, ending):
    (tmp_path / "world.toml").write_text(WORLD)
    command = [sys.executable, "-m", "farm", "sim", "--port", "0", "--world", tmp_path / "world.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            ports = re.fullmatch(r"listening on 127\.0\.0\.1:(\d+) and (\d+)\n", process.stdout.readline())
            roster, source_port = fetch_roster(int(ports[1]), "quillon01")
            process.send_signal(ending)
            rest = process.communicate(timeout=10)
        finally:
            process.kill()
    assert (roster.characters[0].name, source_port) == ("Orla Venn", int(ports[2]))
    assert (process.returncode, rest) == (0, ("", ""))


@pytest.mark.parametrize(("flags", "places"), [([], 3), (["--one-spot"], 1)])
def test_one_spot_applies_to_the_world_file_and_to_later_characters(tmp_path, monkeypatch, flags, places):
    worlds, serve = [], PracticeServer.serve_forever

    def look_and_stop(practice):
        worlds.append(practice.call(lambda server: server.world))
        practice.stop()
        serve(practice)

    monkeypatch.setattr(PracticeServer, "serve_forever", look_and_stop)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "world.toml").write_text(WORLD.replace("}]", '}, { name = "Pell" }]'))
    assert sim("--port", 0, "--world", tmp_path / "world.toml", *flags).exit_code == 0
    (world,) = worlds
    world.add_character(world.accounts["quillon01"], "Ivo")
    assert len({character.position.origin for character in world.characters.values()}) == places


@pytest.mark.parametrize(("content", "cause"), [
    (None, "no such file"),
    (bytes(8), "not a text file in a known encoding"),
    (WORLD.replace('"turnip"', '["turnip"]').encode(), "accounts[0].password: should be a valid string"),
])  # fmt: skip
def test_a_bad_world_file_is_exit_2_with_the_place_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "world.toml"
    if content is not None:
        path.write_bytes(content)
    result = sim("--port", 0, "--world", path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"{path}: {cause}")
    assert "turnip" not in result.stderr


def test_a_world_file_over_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "world.toml"
    with path.open("wb") as file:
        file.truncate(MAX_FILE_MEGABYTES * 1024 * 1024 + 1)
    result = sim("--port", 0, "--world", path)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{path}: larger than the limit of {MAX_FILE_MEGABYTES} MB")


@pytest.mark.parametrize(("flag", "value"), [
    ("--loss", 20), ("--loss", "nan"), ("--duplicate", -1), ("--reorder", 2), ("--delay", "inf"),
    ("--port", 65535), ("--max-sessions", 0), ("--seed", "x"),
])  # fmt: skip
def test_a_bad_flag_is_exit_2_and_is_named(flag, value):
    result = sim("--port", 0, flag, value)
    assert result.exit_code == 2
    assert flag in re.sub(r"\x1b\[[\d;]*m", "", result.stderr)


def test_a_taken_port_is_exit_1_with_the_way_out():
    with open_socket() as taken:
        port = taken.getsockname()[1]
        result = sim("--port", port)
    assert result.exit_code == 1
    assert f"cannot listen on UDP port {port}" in result.stderr
    assert "--port" in result.stderr
