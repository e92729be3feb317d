"""Holds, reloads and hang-ups, against a farm in a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

from tests.processes import ENVIRONMENT, FARM, eventually
from tests.virtual import hands

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")

ON_A_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


def online(server):
    return server.call(
        lambda running: {
            login
            for login, account in running.world.accounts.items()
            if any(each.online for each in account.characters)
        }
    )


def test_holds_are_met_and_survive_a_restart(folder, user, server):
    folder.configure(server.port, hands(3, 1))
    farm = folder.start("run")
    user("wait --timeout 60")
    user("release h03 --for 1h --wait")
    assert "released" in user("up h03", code=1)
    assert "guest Hand" in user("fellowship status")
    user("down h02 --wait")
    assert online(server) == {"h01"}
    user("stop")
    farm.wait(10)

    folder.start("run")
    eventually(lambda: user.json("status")["accounts"])
    assert [each["state"] for each in user.json("status")["accounts"][1:]] == ["offline", "released"]
    user("up h02")
    user("resume h02,h03 --wait")
    assert online(server) >= {"h02", "h03"}


def test_a_reload_touches_only_what_changed_and_a_bad_file_nothing(folder, user, server):
    folder.configure(server.port, hands(1))
    folder.start("run")
    user("wait --timeout 60")

    folder.configure(server.port, hands(2) + "colour = 1\nflavour = 2\n")
    problems = user("reload", code=2).splitlines()
    assert ["colour" in problems[0], "flavour" in problems[1]] == [True, True]
    assert len(user.json("status")["accounts"]) == 1

    folder.configure(server.port, hands(2), metrics='false\nmetrics_detail = "basic"')
    assert user.json("reload") == {
        "added": ["h02"],
        "changed": [],
        "removed": [],
        "warnings": ["farm.toml: warning: farm.metrics_detail: the change takes effect only after a restart"],
    }
    eventually(lambda: online(server) == {"h01", "h02"})
    assert server.call(lambda running: running.world.login_attempts["h01"]) == 1


@posix_only
def test_sighup_reloads_until_it_means_that_the_terminal_has_gone(folder, user, server):
    folder.configure(server.port, hands(1))
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    command = [sys.executable, "-c", ON_A_TERMINAL, *FARM, "run"]
    shown = bytearray()

    def shows(words):
        shown.extend(window.read() or b"")
        return words in shown

    with subprocess.Popen(command, cwd=folder.path, env=ENVIRONMENT, stdin=terminal) as farm:
        try:
            with os.fdopen(screen, "rb", buffering=0) as window:
                eventually(lambda: shows(b"in_world"))
                folder.configure(server.port, hands(1) + "colour = 1\n")
                farm.send_signal(signal.SIGHUP)
                eventually(lambda: shows(b"colour"))
                folder.configure(server.port, hands(2))
                farm.send_signal(signal.SIGHUP)
                eventually(lambda: online(server) == {"h01", "h02"})
            assert farm.wait(60) == 0
        finally:
            farm.kill()
            os.close(terminal)
    assert online(server) == set()
    assert user.history("--account h01 --kind state_changed")[-1]["data"]["to"] == "offline"


def test_a_log_that_cannot_be_written_does_not_fail_the_farm(folder, server):
    folder.configure(server.port, hands(1))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as log:
        command = [*FARM, "run", "--until-ready", "--timeout", "60"]
        done = subprocess.run(
            command, cwd=folder.path, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=log, check=False
        )
    assert (done.returncode, done.stdout.split(b":")[0]) == (0, b"Ready")
