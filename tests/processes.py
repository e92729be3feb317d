"""The `farm` command as real processes, against a practice server on real sockets."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from farm.control.endpoint import read_endpoint
from tests.virtual import PASSWORD

FARM = [sys.executable, "-m", "farm"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("FARM_")}


def eventually(condition, within=60):
    """The first true value of `condition`."""
    give_up_at = time.monotonic() + within
    while not (value := condition()):
        if time.monotonic() > give_up_at:
            pytest.fail(f"not within {within} s")
        time.sleep(0.05)
    return value


@contextmanager
def full_pipe():
    """The reading and the writing end of a pipe in which the next write blocks."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b"\n" * 512)
    os.set_blocking(writing, True)
    try:
        yield reading, writing
    finally:
        os.close(reading)
        os.close(writing)


def _listener(state):
    with suppress(PermissionError):  # on Windows, while the file is being replaced
        return read_endpoint(state)


class Folder:
    """A user's folder, and the commands run in it."""

    def __init__(self, path):
        self.path = path
        self._started = []

    def configure(self, port, text, metrics="false"):
        head = f'[farm]\nmetrics = {metrics}\n[servers.home]\nhost = "127.0.0.1"\nport = {port}\n'
        (self.path / "farm.toml").write_text(
            f'{head}[defaults]\npassword = "{PASSWORD}"\n{text}', encoding="utf-8"
        )

    def run(self, *arguments, **options):
        command = [*FARM, *arguments]
        return subprocess.run(
            command, cwd=self.path, env=ENVIRONMENT, capture_output=True, text=True, check=False, **options
        )

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def history(self, *arguments):
        return [json.loads(line) for line in self.run("history", "--json", *arguments).stdout.splitlines()]

    def start(self, *arguments, state="farm.state"):
        """A farm in the background, once it listens for commands. Its standard error goes to `log`."""
        earlier = _listener(self.path / state)
        with (self.path / "log").open("w") as log:
            process = subprocess.Popen(
                [*FARM, *arguments],
                cwd=self.path,
                env=ENVIRONMENT,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._started.append(process)
        # Its pid will not do: on Windows the process is a launcher, and the farm is that one's child.
        eventually(lambda: process.poll() is not None or _listener(self.path / state) not in {None, earlier})
        return process

    @property
    def log(self):
        return (self.path / "log").read_text(encoding="utf-8")

    def close(self):
        for process in self._started:
            process.kill()
            process.communicate()
