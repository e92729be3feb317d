"""Opening `history.db`, and saying in plain words why that failed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Literal

from sqlalchemy import URL, Engine, NullPool, QueuePool, create_engine, event, inspect
from sqlalchemy.exc import DBAPIError

from farm.history.tables import REVISION

FILE_NAME = "history.db"
BUSY_TIMEOUT = 0.5
"""Seconds that one statement waits for another program's lock."""

_START_AFRESH = "restore it from a backup, or move it away to start an empty history"
_DAMAGED = f"the database is damaged; {_START_AFRESH}"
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
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: f"not a SQLite database; {_START_AFRESH}",
}
_PRIMARY_CODE_MASK = 0xFF


class HistoryError(Exception):
    """A database that cannot be used. The text names the file, the cause and the way out."""


class NoHistoryError(HistoryError):
    """No farm has run on this state folder yet."""


def open_database(state_dir: Path) -> Engine:
    """The farm's database, made or upgraded as needed. One that raises `HistoryError` is left as it was."""
    path = state_dir / FILE_NAME
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HistoryError(f"{state_dir}: cannot be used as the state folder: {error.strerror}") from error
    with explained(path):
        revision = None if _is_missing(path) else _examine(path)
        with closing(_connect(path, "rwc")) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        engine = _engine(path, "rw", QueuePool)
        if revision != REVISION:
            # Alembic is slow to import, and most starts have no use for it.
            from farm.history.migrate import upgrade  # noqa: PLC0415

            try:
                upgrade(engine)
            finally:
                engine.dispose()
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
        raise HistoryError(f"{path}: {cause_of(error)}") from error
    except JSONDecodeError as error:
        raise HistoryError(f"{path}: {_DAMAGED}") from error


def cause_of(error: BaseException) -> str:
    """What went wrong, in plain words where there are some."""
    code = _result_code(error)
    return _PASSING_CAUSES.get(code) or _LASTING_CAUSES.get(code) or str(_unwrapped(error))


def may_pass(error: BaseException) -> bool:
    """Whether the same write could succeed later."""
    return _result_code(error) in _PASSING_CAUSES


def _unwrapped(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


def _result_code(error: BaseException) -> int:
    return getattr(_unwrapped(error), "sqlite_errorcode", sqlite3.SQLITE_ERROR) & _PRIMARY_CODE_MASK


def _is_missing(path: Path) -> bool:
    try:
        return not path.exists()
    except OSError as error:
        raise HistoryError(f"{path}: cannot be read: {error.strerror}") from error


def _examine(path: Path) -> str | None:
    """The revision of an existing file, once it has proved sound."""
    # A crash while a new file changes to WAL leaves a rollback journal, which only a writer can play back.
    interrupted = path.with_name(f"{path.name}-journal").exists()
    engine = _engine(path, "rw" if interrupted else "ro", NullPool)
    revision = _revision(engine, path)
    with engine.connect() as connection:
        if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
            raise HistoryError(f"{path}: {_DAMAGED}")
    return revision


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
        raise HistoryError(f"{path}: this database is not a farm's; move it away or choose another state_dir")
    if revision > REVISION:
        raise HistoryError(
            f"{path}: written by a newer version of acfarm (schema {revision}; this version knows "
            f"{REVISION}); upgrade acfarm or choose another state_dir"
        )
    return revision


def _engine(path: Path, mode: Literal["ro", "rw"], pool: type[QueuePool | NullPool]) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        creator=lambda: _connect(path, mode),
        poolclass=pool,
        hide_parameters=True,
    )
    # Left to itself, the driver begins no transaction for DDL, and a migration could stop half done.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _connect(path: Path, mode: Literal["ro", "rw", "rwc"]) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode={mode}",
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
