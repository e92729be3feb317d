"""The ways into a farm, as a user's program has them. They share no code with the other tests."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import zmq
from typer.testing import CliRunner

from tests.released.internals import app

TIMEOUT = 60


def eventually(condition):
    """The first true value of `condition`."""
    give_up_at = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < give_up_at, f"not within {TIMEOUT} s"
        time.sleep(0.02)
    return value


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class Shell:
    """Runs the `farm` command for the `farm.toml` of a folder."""

    def __init__(self, folder):
        self.folder = folder

    def text(self, line, code=0, **variables):
        """A command's output. It runs in this process, which spares it the start of an interpreter."""
        environment = {"FARM_CONFIG": str(self.folder / "farm.toml"), "FARM_METRICS": None, **variables}
        done = CliRunner().invoke(app, shlex.split(line), env=environment, catch_exceptions=False)
        assert done.exit_code == code, f"farm {line}: {done.output}"
        return done.stdout

    def json(self, line, code=0, **variables):
        return json.loads(self.text(f"{line} --json", code, **variables))

    def history(self, flags=""):
        return json_lines(self.text(f"history --json {flags}"))

    @contextmanager
    def process(self, line, **variables):
        """A command in the background. `output` and `errors` have what it has printed."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("FARM_")}
        words = shlex.split(line)
        with (
            (self.folder / f"{words[0]}.out").open("wb") as out,
            (self.folder / f"{words[0]}.err").open("wb") as err,
            subprocess.Popen(
                [sys.executable, "-m", "farm", *words],
                cwd=self.folder,
                env=environment | variables,
                stdout=out,
                stderr=err,
            ) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def output(self, command):
        return (self.folder / f"{command}.out").read_text(encoding="utf-8")

    def errors(self, command):
        return (self.folder / f"{command}.err").read_text(encoding="utf-8", errors="replace")

    def endpoint(self, farm):
        """The `control.json` of a farm that is starting."""
        path = self.folder / "state" / "control.json"

        def read():
            assert farm.poll() is None, self.errors("run")
            # Windows refuses a file for a moment while it is being moved into place.
            with suppress(FileNotFoundError, PermissionError):
                return path.read_bytes()

        return json.loads(eventually(read))


class Control(ExitStack):
    """A client of the control protocol, written from its page of the manual."""

    def __init__(self, endpoint):
        super().__init__()
        self._endpoint = endpoint
        self._context = self.enter_context(zmq.Context())
        self._requests = self._connect(zmq.REQ, "address")

    def send(self, request):
        self._requests.send_json(request)
        return self._requests.recv_json()

    def ask(self, command, **arguments):
        deadline = time.time() + TIMEOUT
        return self.send(
            {"version": 1, "id": 7, "command": command, "arguments": arguments, "deadline": deadline}
        )

    def subscribe(self, topic):
        """The socket, and the mark which shows that the subscription is in force."""
        socket = self._connect(zmq.SUB, "events_address")
        socket.subscribe(topic)
        socket.subscribe(mark := f"mark.{os.urandom(8).hex()} ")
        while (notice := self.notice(socket))[0] != mark:
            pass
        return socket, notice[1]

    @staticmethod
    def notice(socket):
        topic, space, body = socket.recv().decode().partition(" ")
        return topic + space, json.loads(body)

    def _connect(self, kind, address):
        socket = self.enter_context(self._context.socket(kind))
        socket.curve_serverkey = self._endpoint["server_key"].encode()
        socket.curve_publickey = self._endpoint["client_key"].encode()
        socket.curve_secretkey = self._endpoint["client_secret"].encode()
        socket.rcvtimeo, socket.linger = 1000 * TIMEOUT, 0
        socket.connect(self._endpoint[address])
        return socket
