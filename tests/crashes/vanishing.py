"""What can befall the files of a running farm, and a trial in which it does.

Each mishap takes the state folder, after `back_up`.
"""

import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

from farm.control.client import Client
from farm.control.finding import NOTE_NAME
from farm.control.presence import present
from farm.control.runs import read_runs
from tests.crashes.trial import Trial
from tests.crashes.witness import TIMEOUT
from tests.processes import ENVIRONMENT, FARM

NOTICE_WITHIN = 10


def back_up(state):
    """Copy the folder to `backup` beside it, with the database as one file."""
    backup = state.with_name("backup")
    for earlier in (backup, state.with_name("moved")):
        shutil.rmtree(earlier, ignore_errors=True)
    backup.mkdir()
    (backup / "lock").touch()
    (backup / "control.json").write_text("{}")
    with closing(sqlite3.connect(f"{(state / 'history.db').as_uri()}?mode=ro", uri=True)) as database:
        database.execute("VACUUM INTO ?", [str(backup / "history.db")])


def delete_the_folder(state):
    # The farm may put a file back before the folder is empty.
    shutil.rmtree(state, ignore_errors=True)


def move_the_folder(state):
    state.rename(state.with_name("moved"))


def replace_the_folder(state):
    move_the_folder(state)
    with suppress(OSError):  # The farm was quicker.
        state.with_name("backup").rename(state)


def delete_the_lock(state):
    (state / "lock").unlink()


def delete_the_endpoint(state):
    (state / "control.json").unlink()


def write_over_the_endpoint(state):
    (state / "control.json").write_text("{}")


def delete_the_database(state):
    (state / "history.db").unlink()


def move_a_backup_over_the_database(state):
    (state.with_name("backup") / "history.db").replace(state / "history.db")


def delete_the_wal(state):
    (state / "history.db-wal").unlink()


def delete_the_shm(state):
    (state / "history.db-shm").unlink()


def copy_a_backup_over_the_database(state):
    _copy(state.with_name("backup") / "history.db", state / "history.db")


def copy_rubbish_over_the_database(state):
    _copy(__file__, state / "history.db")


def empty_the_wal(state):
    _copy(state / "lock", state / "history.db-wal")


def empty_the_shm(state):
    _copy(state / "lock", state / "history.db-shm")


def _copy(source, target):
    # Closing the file in this process would drop the locks of a database that this process has open.
    subprocess.run(["cp", source, target], check=True)  # noqa: S607


HARMLESS = (
    delete_the_folder,
    delete_the_database,
    move_a_backup_over_the_database,
    delete_the_wal,
    move_the_folder,
    replace_the_folder,
    delete_the_lock,
    delete_the_endpoint,
    write_over_the_endpoint,
    delete_the_shm,
)
"""These may cost nothing at all."""
LOSSY = (copy_a_backup_over_the_database, copy_rubbish_over_the_database, empty_the_wal, empty_the_shm)
"""These may cost events, if the farm says so, but no order."""


class VanishingTrial(Trial):
    """Loses the farm's files while orders come in, and kills it on a later acknowledgement."""

    def _kill_at_work(self, _moment, witness):
        self._await(lambda: witness.acknowledged)
        self._start_a_rival()
        mishaps = [*self._rng.sample(HARMLESS, 3), self._rng.choice(LOSSY)]
        for mishap in mishaps:
            self._await_order(witness)
            back_up(self._state)
            self._await_order(witness)
            warned = self._warnings()
            mishap(self._state)
            self._await_order(witness)
            if mishap in HARMLESS:
                self._expect(self._warnings() != warned, f"{mishap.__name__}: the status does not tell")
                self._expect("are lost" not in self._log, f"{mishap.__name__}: history was lost")
        shown = present(self._state), [run.pid for run in read_runs(self._state)]
        self._expect(shown == ([self._process.pid],) * 2, "`farm stop` could not tell how the farm ends")
        self._expect((self._state / NOTE_NAME).exists(), "a broken config would lock the user out")
        witness.after_acknowledgement = self._kill
        self._process.wait(TIMEOUT)
        return ", ".join(mishap.__name__ for mishap in mishaps)

    def _start_a_rival(self):
        """The first farm is suspended meanwhile, so it cannot have noticed that its folder has gone."""
        self._process.send_signal(signal.SIGSTOP)
        delete_the_folder(self._state)
        rival = subprocess.run(
            [*FARM, "run"],
            cwd=self._folder,
            env=ENVIRONMENT,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        self._process.send_signal(signal.SIGCONT)
        self._expect(b"already running" in rival.stderr, f"a second farm was not refused: {rival.stderr}")

    def _await_order(self, witness):
        """Wait until an order is acknowledged that was given after this moment."""
        enough = witness.acknowledged + 2
        self._await(lambda: witness.acknowledged >= enough)

    def _warnings(self):
        self._await(self._listening, within=NOTICE_WITHIN)
        with Client(self._state, TIMEOUT) as client:
            return client.request("status")["file_warnings"]

    def _admitted_losses(self):
        spans = re.findall(r"events (\d+) to (\d+) are lost", self._log)
        return {number for first, last in spans for number in range(int(first), int(last) + 1)}
