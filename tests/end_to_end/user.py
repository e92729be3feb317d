"""Commands run in the test's own process, which spares each the start of an interpreter."""

import json
import shlex

from typer.testing import CliRunner

from farm.cli.main import app
from tests.processes import eventually


class User:
    def __init__(self, path):
        self.environment = {"FARM_CONFIG": str(path / "farm.toml")}

    def __call__(self, line, code=0, typed=None):
        """All that the command prints, with each run of spaces made one."""
        output = self._run(line, code, typed).output
        return "\n".join(" ".join(each.split()) for each in output.splitlines())

    def json(self, line):
        return json.loads(self._run(f"{line} --json").stdout)

    def history(self, flags):
        return [json.loads(line) for line in self._run(f"history --json {flags}").stdout.splitlines()]

    def logged(self, kind, words):
        return eventually(lambda: words in self(f"history --kind {kind}"), within=10)

    def _run(self, line, code=0, typed=None):
        done = CliRunner().invoke(app, shlex.split(line), typed, self.environment, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done
