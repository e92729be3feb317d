"""Opens `history.db`, backs it up before an upgrade, and says in plain words why either failed."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import structlog
from sqlalchemy import URL, Connection, Engine, NullPool, QueuePool, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError

from farm.config.files import discard_drafts, make_state_dir, replacing, stat_of
from farm.history.tables import FACT_TABLES, REVISION, SCHEMA, metadata

FILE_NAME = "history.db"
BUSY_TIMEOUT = 0.5
"""Seconds that one statement waits for another program's lock."""

_START_AFRESH = "move it away, with any -wal file, and then restore a backup or start an empty history"
DAMAGED = f"the database is damaged; {_START_AFRESH}"
_LOCKED = "another program has locked the database; close that program or end its transaction"

# By SQLite's primary result code. These can pass while the farm runs.
_PASSING_CAUSES = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_FULL: "the disk is full; free some space",
    sqlite3.SQLITE_IOERR: "the disk reports an error; check it and its free space",
    sqlite3.SQLITE_CANTOPEN: "the database cannot be opened; check the permissions of it and its folder",
    sqlite3.SQLITE_READONLY: "the database cannot be written; check the permissions of it and its folder",
}
_LASTING_CAUSES = {
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: f"not a SQLite database; {_START_AFRESH}",
}
_PRIMARY_CODE_MASK = 0xFF
SLOW_TO_CHECK = 10 * 10**6
"""The events of a file over this size are checked while the farm runs, and not before."""

log = structlog.get_logger()


class HistoryError(Exception):
    """A database that cannot be used. The text names the file, the cause and the way out."""


class UnusableError(HistoryError):
    """The fault lies in what the file holds, so it will not pass."""


class NoHistoryError(HistoryError):
    """No farm has run on this state folder yet."""


def open_database(state_dir: Path, *, thorough: bool = False) -> Engine:
    """The farm's database, made or upgraded as needed. One that raises `HistoryError` is left as it was.

    The events of a large file are checked only if `thorough`.
    """
    path = state_dir / FILE_NAME
    try:
        make_state_dir(state_dir)
    except OSError as error:
        raise HistoryError(f"{state_dir}: cannot be used as the state folder: {error.strerror}") from error
    with explained(path):
        revision = None if _is_missing(path) else _examine(path, thorough=thorough)
        if revision not in {None, REVISION}:
            _back_up(path, str(revision))
        with closing(connect(path, "rwc")) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        engine = _engine(path, "rw", QueuePool)
        if revision != REVISION:
            _upgrade(engine, path, revision)
    return engine


@contextmanager
def reading(state_dir: Path) -> Iterator[Engine]:
    """The database, read-only, whether or not a farm is writing to it. Raises `HistoryError`."""
    path = state_dir / FILE_NAME
    engine = _engine(path, "ro", QueuePool)
    try:
        with explained(path):
            if _is_missing(path) or _revision(engine, path) is None:
                raise NoHistoryError(f"{path}: there is no history yet; `farm run` starts one")
            yield engine
    finally:
        engine.dispose()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into `HistoryError`."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        raise (HistoryError if may_pass(error) else UnusableError)(f"{path}: {cause_of(error)}") from error
    except (JSONDecodeError, UnicodeDecodeError) as error:
        # The second comes when SQLite's own message quotes a garbled schema.
        raise UnusableError(f"{path}: {DAMAGED}") from error


def cause_of(error: BaseException) -> str:
    """What went wrong, in plain words where there are some."""
    code = _result_code(error)
    return _PASSING_CAUSES.get(code) or _LASTING_CAUSES.get(code) or str(_unwrapped(error))


def may_pass(error: BaseException) -> bool:
    """Whether the same write could succeed later."""
    return _result_code(error) in _PASSING_CAUSES


def is_damage(error: BaseException) -> bool:
    """Whether SQLite has found the file damaged."""
    return _result_code(error) in _LASTING_CAUSES


def is_intact(connection: sqlite3.Connection, table: str | None = None) -> bool:
    """Whether the table, or else the whole database, passes SQLite's check."""
    try:
        # `quick_check` passes an index that disagrees with its table, which would end the farm later.
        return connection.execute(f"PRAGMA integrity_check({table or 1})").fetchall() == [("ok",)]
    except sqlite3.Error as error:
        if is_damage(error):
            return False
        raise


def _unwrapped(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


def _result_code(error: BaseException) -> int:
    return getattr(_unwrapped(error), "sqlite_errorcode", sqlite3.SQLITE_ERROR) & _PRIMARY_CODE_MASK


def _is_missing(path: Path) -> bool:
    try:
        return not path.exists()
    except OSError as error:
        raise HistoryError(f"{path}: cannot be read: {error.strerror}") from error


def _examine(path: Path, *, thorough: bool) -> str | None:
    """The revision of an existing file, once it has proved sound."""
    # A crash while a new file changes to WAL leaves a rollback journal, which only a writer can play back.
    mode: Literal["ro", "rw"] = "rw" if path.with_name(f"{path.name}-journal").exists() else "ro"
    # SQLite would take an emptied file for a new one, and delete the WAL with what is left of the history.
    if not size_of(path) and size_of(path.with_name(f"{path.name}-wal")):
        raise UnusableError(f"{path}: {DAMAGED}")
    engine = _engine(path, mode, NullPool)
    revision = _revision(engine, path)
    with engine.connect() as connection, closing(connect(path, mode)) as checker:
        if thorough or size_of(path) <= SLOW_TO_CHECK:
            sound = is_intact(checker)
        else:
            facts = {table.name for table in FACT_TABLES.values()} & {*inspect(connection).get_table_names()}
            sound = all(is_intact(checker, table) for table in facts)
        if not sound or (revision == REVISION and not _has_every_column(connection)):
            raise UnusableError(f"{path}: {DAMAGED}")
    return revision


def size_of(path: Path) -> int:
    """The file's bytes, or 0 if there is no such file."""
    return stat.st_size if (stat := stat_of(path)) else 0


def _has_every_column(connection: Connection) -> bool:
    query = "SELECT name FROM pragma_table_info(?)"
    return all(
        set(connection.exec_driver_sql(query, (table.name,)).scalars()) >= set(table.columns.keys())
        for table in metadata.tables.values()
    )


def _back_up(path: Path, revision: str) -> None:
    target = backup_path(path, revision)
    log.info("backing up the database before its upgrade", schema=revision, backup=str(target))
    try:
        with closing(connect(path, "ro")) as source:
            back_up(source, target)
    except (sqlite3.Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else cause_of(error)
        raise HistoryError(
            f"{path}: not upgraded, as it cannot be copied to {target.name}: {cause}"
        ) from error


def _create(engine: Engine) -> None:
    """Make what all the revisions together would."""
    with engine.begin() as connection:
        for statement in SCHEMA.read_text(encoding="utf-8").split(";\n"):
            connection.exec_driver_sql(statement)


def _upgrade(engine: Engine, path: Path, revision: str | None) -> None:
    try:
        if revision is None:
            _create(engine)
        else:
            # Alembic is slow to import and keeps 10 MB, and most starts have no use for it.
            from farm.history.migrate import upgrade  # noqa: PLC0415

            upgrade(engine)
    except Exception as error:
        failure = (
            f"the upgrade from schema {revision} to {REVISION} failed and was undone"
            if revision
            else "cannot be set up"
        )
        raise HistoryError(f"{path}: {failure}: {cause_of(error)}") from error
    finally:
        engine.dispose()


def _revision(engine: Engine, path: Path) -> str | None:
    """The schema's revision, or None for an empty database."""
    with engine.connect() as connection:
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        revision = ""
        if "alembic_version" in tables:
            revision = str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
    if not (revision.isdecimal() and len(revision) == len(REVISION)):
        raise UnusableError(
            f"{path}: this database is not a farm's; move it away or choose another state_dir"
        )
    if revision > REVISION:
        raise UnusableError(
            f"{path}: written by a newer version of acfarm (schema {revision}; this version knows "
            f"{REVISION}); upgrade acfarm or choose another state_dir"
        )
    return revision


def _engine(path: Path, mode: Literal["ro", "rw"], pool: type[QueuePool | NullPool]) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        creator=lambda: connect(path, mode),
        poolclass=pool,
        hide_parameters=True,
    )
    # Left to itself, the driver begins no transaction for DDL, and a migration could stop half done.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def connect(path: Path, mode: Literal["ro", "rw", "rwc"]) -> sqlite3.Connection:
    """Open a plain connection, which any one thread at a time may use."""
    connection = sqlite3.connect(
        # Not `as_uri`: it names the server of a network share as a host, which SQLite refuses.
        f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode={mode}",
        uri=True,
        timeout=BUSY_TIMEOUT,
        isolation_level=None,
        check_same_thread=False,
    )
    # Half a surrogate pair in a name is stored as invalid UTF-8, which must not make its row unreadable.
    connection.text_factory = lambda stored: stored.decode(errors="replace")
    try:
        connection.execute("PRAGMA synchronous = FULL")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def backup_path(path: Path, revision: str) -> Path:
    """Where the copy of the database at that revision goes."""
    return path.with_name(f"{path.name}.{revision}.bak")


def back_up(source: sqlite3.Connection, target: Path) -> None:
    """Copy the database, WAL included, to one file. A crash leaves that whole, or as it was."""
    discard_drafts(target)
    with replacing(target, private=False) as draft, closing(sqlite3.connect(draft)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        # This copies pages. `VACUUM INTO` would build every index anew.
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
    if sys.platform != "win32":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
