"""The running farm's hold on `history.db`. It writes only to files that the next start will find.

SQLite does not notice when its files are deleted or replaced, and goes on committing to the old ones.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from threading import Thread

from sqlalchemy import Engine, event, func, select

from farm.config.files import stat_of
from farm.history.database import (
    BUSY_TIMEOUT,
    SLOW_TO_CHECK,
    UnusableError,
    back_up,
    connect,
    is_intact,
    open_database,
    size_of,
)
from farm.history.items.writing import Written, write_holdings
from farm.history.recovery import load_facts
from farm.history.tables import events
from farm.history.writer import write_batch
from farm.model.entry import Entry
from farm.model.facts import Change, Fact, Forget, Remember
from farm.runtime.world.holdings import Holdings

CHECKPOINT_BYTES = 4 * 10**6
"""A WAL of this size is moved into the database and emptied, as soon as no reader needs it."""
COPY_QUIET = 0.5
"""A file that has been written over is taken to be complete once it has not changed for this long."""

_WAL_MAGIC = bytes.fromhex("377f06")


class Store:
    """Writes to the database from one thread, and mends its files. `report` is told what was mended.

    A method that raises may be called again, and goes on where it stopped.
    """

    def __init__(self, engine: Engine, report: Callable[[str], None]) -> None:
        self.engine = engine
        self._report = report
        self._path = Path(str(engine.url.database))
        self._wal, self._shm = (self._path.with_name(f"{self._path.name}-{end}") for end in ("wal", "shm"))
        self._files = self._path, self._wal, self._shm
        # With checkpoints left to `shrink_wal`, a commit never changes the main file, so a change is news.
        event.listen(engine, "checkout", lambda each, *_: each.execute("PRAGMA wal_autocheckpoint = 0"))
        self._facts = {_subject(fact): fact for fact in load_facts(engine)}
        self._holdings: Written = {}
        self._last_id = _newest_id(engine)
        self._mishap: str | None = None
        """What has happened to the files, until it is mended and reported."""
        self._suspect = False
        """Whether the main file may hold anything at all."""
        self._check: _Check | None = None
        self._reader: sqlite3.Connection | None = None
        """It keeps the files open, so that they can be read even when they have no name any more."""
        self._attach()

    def write(
        self, entries: Sequence[Entry], changes: Collection[Change], holdings: Collection[Holdings] = ()
    ) -> None:
        """Commit the holdings, and then the rest, all or none. They are safe only after the next `mend`."""
        if holdings:
            self._write_holdings(holdings, self._holdings)
        write_batch(self.engine, entries, changes)
        for change in changes:
            if isinstance(change, Remember):
                self._facts[_subject(change.fact)] = change.fact
            else:
                self._facts.pop(_subject(change.fact), None)
        self.note_own_write()

    def _write_holdings(self, holdings: Collection[Holdings], written: Written) -> None:
        with self.engine.begin() as connection:
            written = write_holdings(connection, holdings, written)
        self._holdings = written

    def note_own_write(self) -> None:
        """Say that the WAL's latest change is the farm's."""
        # There is none once pruning has taken them all.
        self._last_id = (newest := _newest_id(self.engine)) and max(newest, self._last_id)
        # A WAL that was emptied during the write has no header, and so stays news.
        with suppress(FileNotFoundError), self._wal.open("rb") as wal:
            if wal.read(len(_WAL_MAGIC)) == _WAL_MAGIC:
                self._note_own_change(self._wal)

    def mend(self) -> None:
        """Return once the files in the state folder hold every fact that was written, come what may."""
        if self._reader:
            self._inspect(self._reader)
        if not self._reader:
            self._reopen()

    def give_up_as_damaged(self) -> None:
        """Set the file aside, so that the next `mend` starts an empty one."""
        self._detach()
        self._mishap = f"{self._path.name} is damaged, and is now {self._set_aside('damaged', self._files)}"

    def shrink_wal(self) -> int:
        """Empty a large WAL unless a reader needs it, and return its size afterwards."""
        if size_of(self._wal) >= CHECKPOINT_BYTES:
            with closing(self.engine.raw_connection()) as connection, closing(connection.cursor()) as cursor:
                try:
                    cursor.execute("PRAGMA busy_timeout = 0")
                    cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    cursor.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT * 1000:.0f}")
                    self._note_own_change(self._path, self._wal)
        return size_of(self._wal)

    def close(self) -> None:
        """Close the database. The writer goes last, which makes it move the WAL into the main file."""
        if self._check:
            self._check.cancel()
        if self._reader:
            self._reader.close()
        self.engine.dispose()

    def _attach(self) -> None:
        reader = connect(self._path, "ro")
        self._version = _data_version(reader)
        self._seen = {file: stat_of(file) for file in self._files}
        self._reader = reader
        self._check = _Check(self._path) if size_of(self._path) > SLOW_TO_CHECK else None

    def _detach(self) -> None:
        """Close the database. The reader goes last, so nothing is written to what may be another file."""
        self.engine.dispose()
        self.close()
        self._reader = self._check = None

    def _inspect(self, reader: sqlite3.Connection) -> None:
        gone = [file for file in self._files if not self._is_in_place(file)]
        written_over = [
            file for file in (self._path, self._wal) if file not in gone and self._has_changed(file)
        ]
        if self._path in written_over or self._shm_has_shrunk():
            self._suspect = True
            self._detach()
        elif gone:
            self._rescue(reader, gone)
        elif written_over or _data_version(reader) != self._version:
            # As a rule this is another program's commit, which does no harm.
            self._detach()
        elif self._check and self._check.found_damage:
            self.give_up_as_damaged()

    def _note_own_change(self, *files: Path) -> None:
        self._seen |= {file: stat_of(file) for file in files if self._is_in_place(file)}
        if self._reader and not self._shm_has_shrunk():
            self._version = _data_version(self._reader)

    def _is_in_place(self, file: Path) -> bool:
        seen, now = self._seen[file], stat_of(file)
        return bool(seen and now and os.path.samestat(seen, now))

    def _has_changed(self, file: Path) -> bool:
        return _edition(self._seen[file]) != _edition(stat_of(file))

    def _shm_has_shrunk(self) -> bool:
        """SQLite maps that file into memory, where touching a part that is cut off would kill the process."""
        seen = self._seen[self._shm]
        return bool(seen and self._is_in_place(self._shm) and size_of(self._shm) < seen.st_size)

    def _rescue(self, reader: sqlite3.Connection, gone: Sequence[Path]) -> None:
        """Make the database anew from the files that are still open."""
        mishap = f"{', '.join(file.name for file in gone)}: deleted, moved or replaced, and made anew"
        if self._path in gone and self._path.exists():
            mishap += f"; the file that was found there is now {self._set_aside('found', gone)}"
        self._mishap = self._mishap or mishap
        copy = self._path.with_name(f"{self._path.name}.rescued")
        back_up(reader, copy)
        self._detach()
        self._discard_wal()
        copy.replace(self._path)

    def _reopen(self) -> None:
        """Take the files as they are now, and bring their facts up to date."""
        if self._suspect:
            self._salvage()
            self._suspect = False
        open_database(self._path.parent).dispose()
        found, last_id = load_facts(self.engine), _newest_id(self.engine)
        write_batch(
            self.engine,
            [],
            [Forget(fact) for fact in found if _subject(fact) not in self._facts]
            + [Remember(fact) for fact in set(self._facts.values()).difference(found)],
        )
        self._write_holdings(self._holdings.values(), {})
        self._attach()
        if last_id < self._last_id:
            loss = f"events {last_id + 1} to {self._last_id} are lost from history, but no order is"
            self._report(f"{self._mishap or f'{self._path.name} or its WAL was written over'}; {loss}")
        elif self._mishap:
            self._report(f"{self._mishap}; no history was lost")
        self._mishap, self._last_id = None, last_id

    def _salvage(self) -> None:
        """Keep a file that another program has changed: with the WAL if that fits it, or else without."""
        editions = None
        while editions != (editions := [_edition(stat_of(file)) for file in self._files]):
            time.sleep(COPY_QUIET)
        if not self._is_usable():
            self._discard_wal()
            if not self._is_usable():
                kept = self._set_aside("found", self._files)
                self._mishap = f"{self._path.name} was written over with what is now {kept}"

    def _is_usable(self) -> bool:
        """Whether the files are sound, and have no event whose id the farm has yet to give."""
        try:
            open_database(self._path.parent, thorough=True).dispose()
            load_facts(self.engine)
            return _newest_id(self.engine) <= self._last_id
        except UnusableError:
            return False
        finally:
            self.engine.dispose()

    def _discard_wal(self) -> None:
        for file in (self._wal, self._shm):
            file.unlink(missing_ok=True)

    def _set_aside(self, why: str, files: Sequence[Path]) -> str:
        """Give the database and its WAL a name that is free, and return that."""
        names = (f"{self._path.name}.{why}-{number}" for number in count(1))
        name = next(each for each in names if not self._path.with_name(each).exists())
        for file in files:
            with suppress(FileNotFoundError):
                file.rename(file.with_name(file.name.replace(self._path.name, name)))
        return name


class _Check:
    """Checks a database on a thread of its own, which takes seconds for a large one."""

    def __init__(self, path: Path) -> None:
        self.found_damage = False
        self._connection = connect(path, "ro")
        self._thread = Thread(target=self._run, name="history check", daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        while self._thread.is_alive():
            self._connection.interrupt()
            self._thread.join(0.01)
        self._connection.close()

    def _run(self) -> None:
        # Any other error is the interruption, or one that the writer will meet too.
        with suppress(sqlite3.OperationalError):
            self.found_damage = not is_intact(self._connection)


def _newest_id(engine: Engine) -> int:
    """The id of the newest event that is there. The counter of ids can outlast the events, in the WAL."""
    with engine.connect() as connection:
        return connection.scalar(select(func.max(events.c.id))) or 0


def _subject(fact: Fact) -> tuple[type[Fact], object]:
    return type(fact), fact.key


def _edition(stat: os.stat_result | None) -> tuple[int, int] | None:
    return (stat.st_size, stat.st_mtime_ns) if stat else None


def _data_version(reader: sqlite3.Connection) -> object:
    """A value that changes with every commit."""
    return reader.execute("PRAGMA data_version").fetchall()
