import json
import os
import signal
import subprocess

import pytest

from tests.processes import ENVIRONMENT, FARM, eventually


def players(server):
    return server.call(lambda running: len(running.world.players))


@pytest.mark.skipif(os.name != "posix", reason="it sends SIGINT and reads a file's mode")
def test_a_load_test_reports_and_the_next_reuses_its_characters_until_ctrl_c(folder, server, user):
    path = folder.path
    (path / "farm.toml").write_text(f'[servers.home]\nhost = "127.0.0.1"\nport = {server.port}\nowned = true')
    flags = ["load", "--count", "3", "--ramp", "0", "--mix", "idle=1"]
    done = folder.run(*flags, "--hold", "0", "--fail-if", "enter_world.p95>1ms", "--report", "a.json")
    assert (done.returncode, "missed: enter_world.p95>1ms" in done.stdout) == (1, True), done.stderr

    with subprocess.Popen(
        [*FARM, *flags, "--hold", "1m", "--report", "b.json", "--json"],
        cwd=path,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            eventually(lambda: players(server) == 3)
        finally:
            process.send_signal(signal.SIGINT)
        printed = process.communicate()[0]
    first, second = (json.loads((path / name).read_text()) for name in ("a.json", "b.json"))
    assert (process.returncode, json.loads(printed), second["cut_short"]) == (1, second, "interrupted")
    assert (first["measures"]["create"]["count"], "create" in second["measures"]) == (3, False)
    assert (second["measures"]["handshake"]["count"], players(server)) == (3, 0)
    assert "handshake.p95" in user(f"load compare {path / 'a.json'} {path / 'b.json'}")

    secret = path / "farm.state/load/accounts.secret"
    password = secret.read_bytes().split()[1]
    assert secret.stat().st_mode & 0o077 == 0
    assert [file for file in path.rglob("*") if file.is_file() and password in file.read_bytes()] == [secret]
    assert password.decode() not in done.stdout + done.stderr
