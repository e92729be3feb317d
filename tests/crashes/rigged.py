"""`farm run`, as a later version if asked, and killing itself partway through a migration or a backup.

Those take milliseconds, so a signal from outside would seldom land in them. This rehearses on a copy of the
state folder to count SQLite's steps, and sends SIGKILL from inside the step that `--share` picks.
"""

import argparse
import os
import shutil
import signal
import sqlite3
import sys
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from farm.cli.entry import main
from farm.history import database
from tests.crashes.upgrading import add_later_revision

LAST_WORDS = "killed in: "
WORK = {"migration": (database, "_upgrade"), "backup": (database, "back_up")}


class PageByPage(sqlite3.Connection):
    """A backup runs no statement, so each page that it copies counts as a step."""

    def backup(self, target):
        super().backup(target, pages=1, progress=lambda *_: self.step())


class Fuse:
    """Counts the steps that SQLite takes within one function."""

    def __init__(self, module, name):
        self.steps, self.length = 0, inf
        self._burning = False
        self._statement = ""
        self._work, self._connect = getattr(module, name), sqlite3.connect
        setattr(module, name, self._do_work)
        sqlite3.connect = self._watch

    def _do_work(self, *arguments):
        self._burning = True
        try:
            self._work(*arguments)
        finally:
            self._burning = False

    def _watch(self, *arguments, **options):
        connection = self._connect(*arguments, **options, factory=PageByPage)
        connection.step = self._step
        connection.set_trace_callback(self._begin)
        connection.set_progress_handler(self._step, 1)
        return connection

    def _begin(self, statement):
        self._statement = statement

    def _step(self):
        self.steps += self._burning
        if self.steps >= self.length:
            words = self._statement.partition("'")[0].split()[:3]
            os.write(2, f"{LAST_WORDS}{' '.join(words)}\n".encode())
            os.kill(os.getpid(), signal.SIGKILL)


def light(work, share, state):
    fuse = Fuse(*WORK[work])
    with TemporaryDirectory() as copy:
        if state.exists():
            shutil.copytree(state, copy, dirs_exist_ok=True)
        database.open_database(Path(copy)).dispose()
    fuse.steps, fuse.length = 0, max(1, int(share * fuse.steps))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--later", action="store_true")
    parser.add_argument("--die-in", choices=WORK)
    parser.add_argument("--share", type=float)
    flags = parser.parse_args()
    if flags.later:
        add_later_revision()
    if flags.die_in:
        light(flags.die_in, flags.share, Path("farm.state"))
    sys.argv = ["farm", "run"]
    main()
