"""Stops real farms in which code hangs. Each must answer, log off, exit, and have `farm stop` say why."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from farm.api import connect
from farm.control.client import Client
from farm.control.protocol import RequestError
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.processes import ENVIRONMENT, Folder, eventually

TIMEOUT = 90

_CONFIG = '[accounts.orla]\ncreate.name = "Orla"\nbehaviours = ["hanging.py:Hanging"]\n'
_BEHAVIOUR = """
import atexit, concurrent.futures, pathlib, re, time
from actors.coordinator import Coordinator
from farm.api import Behaviour
def hang(*_):
    pathlib.Path("hanging").touch()
    time.sleep(3600)
class Hanging(Behaviour):
    def on_stop(self, bot):
        {on_stop}
{on_load}
"""
_HURRIED_RUN = """
import importlib, sys, farm.cli.entry
for module, name in (deadline.split(":") for deadline in sys.argv[1:]):
    setattr(importlib.import_module(module), name, 1.0)
sys.argv = ["farm", "run"]
farm.cli.entry.main()
"""
_EXIT = ("farm.cli.deadline:EXIT_TIMEOUT",)


@dataclass(frozen=True)
class Hang:
    name: str
    cause: str | None
    """What `farm stop` must say as it exits 1, or None if the stop is a clean one."""
    deadlines: tuple = ()
    """Those that it runs into."""
    on_stop: str = "pass"
    loading: str | None = None
    logs_off: bool = True


POOL = Hang("a pool", "threads still ran", _EXIT, "concurrent.futures.ThreadPoolExecutor().submit(hang)")
DISPATCHER = Hang(
    "the dispatcher",
    "the dispatcher was stuck",
    ("farm.app:LOGOFF_DEADLINE",),
    "Coordinator.on_receive = hang",
    logs_off=False,
)
START = Hang("a start", None, loading="start")
HANGS = (
    POOL,
    DISPATCHER,
    Hang("a reload", None, loading="reload"),
    START,
    Hang("an exit handler", "an exit handler", _EXIT, "atexit.register(hang)"),
    Hang(
        "a pool of processes",
        "threads still ran",
        _EXIT,
        "concurrent.futures.ProcessPoolExecutor(1).submit(time.sleep, 3600)",
    ),
    Hang("C code", "killed", on_stop="time.sleep(0.5); re.match('(a+)+b', 'a' * 99)", logs_off=False),
)


def faults(hang, folder, *, quick):
    """Every promise that one stop breaks. Unless it is `quick`, the deadlines are the real ones."""

    def write(*, hangs):
        text = _BEHAVIOUR.format(on_stop=hang.on_stop, on_load="hang()" * hangs)
        (folder / "hanging.py").write_text(text, encoding="utf-8")

    folder.mkdir()
    user, promises = Folder(folder), {}
    write(hangs=hang.loading == "start")
    with PracticeServer(Settings(logoff_seconds=0.2)) as server:
        user.configure(server.port, _CONFIG)
        command = [sys.executable, "-c", _HURRIED_RUN, *(hang.deadlines if quick else ())]
        with (folder / "log").open("w") as log:
            farm = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stderr=log)
        try:
            if hang.loading != "start":
                with connect(folder / "farm.toml", timeout=TIMEOUT) as connection:
                    connection.wait_ready(TIMEOUT)
            if hang.loading == "reload":
                write(hangs=True)
                _ask_to_reload(folder / "farm.state")
            if hang.loading:
                eventually((folder / "hanging").exists)
            stop = user.run("stop", "--timeout", str(TIMEOUT))
            code = int(bool(hang.cause))
            told = stop.returncode == code and (hang.cause or "") in stop.stderr
            promises[f"`farm stop` tells the end, not {stop.stderr!r}"] = told
            promises["it exits, with 1 unless all went well"] = _exit_code(farm) == code
        finally:
            farm.kill()
            farm.wait()
        accounts = server.call(lambda running: list(running.world.accounts.values()))
        online = [each.online for account in accounts for each in account.characters]
    promises["everyone has logged off"] = not (hang.logs_off and any(online))
    return [f"a hang in {hang.name}: {promise}" for promise, kept in promises.items() if not kept]


def run(hangs, folder, *, quick=False):
    """The faults of all these stops."""
    with ThreadPoolExecutor(len(hangs)) as threads:
        found = threads.map(lambda hang: faults(hang, folder / f"hang in {hang.name}", quick=quick), hangs)
        return [fault for some in found for fault in some]


def _ask_to_reload(state):
    with Client(state, TIMEOUT) as client, suppress(RequestError):
        client.request("reload", timeout=1)


def _exit_code(process):
    """A process's locks go a moment before its parent can see that it has ended."""
    try:
        return process.wait(2)
    except subprocess.TimeoutExpired:
        return None
