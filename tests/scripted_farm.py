"""A real farm in this process, against the practice server, with behaviours written by the test."""

import time
from contextlib import contextmanager
from textwrap import dedent

from farm.api import connect
from farm.app import Farm
from farm.config.load import load_config
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer

TIMEOUT = 15
QUICK = Settings(logoff_seconds=0.01, termination_seconds=0.01, password_check_seconds=0)


def eventually(condition):
    give_up_at = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "it never came about"
        time.sleep(0.01)
    return value


def write_farm(folder, port, accounts, code="", tail=""):
    """`accounts` has each label's own lines. Its character is the label with a capital."""
    (folder / "mine.py").write_text("import sys, threading\nfrom farm.api import *\n" + dedent(code))
    tables = [
        f'[accounts.{label}]\ncreate = {{ name = "{label.title()}" }}\n{lines}\n'
        for label, lines in accounts.items()
    ]
    head = f'[farm]\nmetrics = false\n[servers.home]\nhost = "127.0.0.1"\nport = {port}\n'
    path = folder / "farm.toml"
    path.write_text(head + '[defaults]\npassword = "sample"\n' + "".join(tables) + tail)
    return path


@contextmanager
def scripted_farm(folder, accounts, code="", tail=""):
    """Gives a connection to the ready farm, and the server."""
    with PracticeServer(QUICK) as server:
        path = write_farm(folder, server.port, accounts, code, tail)
        with Farm(load_config(path, {}), {}) as running, connect(path) as farm:
            farm.wait_ready(timeout=TIMEOUT)
            yield farm, server
        assert running.failure is None


def behaviours_of(farm, label):
    return next(each for each in farm.status()["accounts"] if each["account"] == label)["behaviours"]
