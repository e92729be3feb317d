"""The databases that each revision wrote, and what an upgrade does with them."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from farm.history import database
from farm.history.database import HistoryError, open_database
from farm.history.queries import Filter, read_events
from farm.history.recovery import last_event_id, load_facts
from farm.history.tables import FACT_TABLES, REVISION, metadata
from farm.model.events import stored_kinds
from tests.crashes.remains import examine
from tests.crashes.upgrading import LATER, add_later_revision
from tests.end_to_end.user import User
from tests.farm.history.specimen import SPECIMENS
from tests.virtual import PASSWORD

REVISIONS = [f"{number:04}" for number in range(1, int(REVISION) + 1)]
BACKUP = f"history.db.{REVISION}.bak"


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Today's file, in the hands of a later version."""
    add_later_revision(monkeypatch.setattr)
    return shutil.copy(SPECIMENS / f"{REVISION}.db", tmp_path / "history.db")


@contextmanager
def opened(folder):
    engine = open_database(folder)
    try:
        yield engine
    finally:
        engine.dispose()


def copies(folder):
    return [path.name for path in folder.glob("*history.db.*")]


def test_every_revision_has_a_database_that_it_wrote():
    kept = sorted(path.stem for path in SPECIMENS.glob("*.db"))
    assert kept == REVISIONS, "`python -m tests.farm.history.specimen` writes the newest"


@pytest.mark.parametrize("revision", REVISIONS)
def test_the_database_of_each_revision_opens_whole_and_then_matches_the_models(tmp_path, revision):
    path = shutil.copy(SPECIMENS / f"{revision}.db", tmp_path / "history.db")
    before = examine(path)
    assert before.revision == revision
    assert PASSWORD.encode() not in path.read_bytes()
    with opened(tmp_path) as engine, engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        # Alembic does not compare primary keys.
        for name, table in metadata.tables.items():
            stored = inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert stored == table.primary_key.columns.keys()
        events = {event.id: event.as_json() for event in read_events(engine, Filter())}
        assert last_event_id(engine) == len(events)
        facts = load_facts(engine)
    assert events == before.events
    assert examine(path).desired == {"pell": "Pell Mell", "cole": "down", "bryn": "release"}
    assert copies(tmp_path) == ([] if revision == REVISION else [f"history.db.{revision}.bak"])
    if revision == REVISION:
        assert {type(fact) for fact in facts} == FACT_TABLES.keys()
        assert len({event["kind"] for event in events.values()} & set(stored_kinds())) >= 13


@pytest.mark.parametrize("revision", REVISIONS)
def test_why_reads_the_holds_of_each_revision_without_an_upgrade(tmp_path, revision):
    (state := tmp_path / "farm.state").mkdir()
    shutil.copy(SPECIMENS / f"{revision}.db", state / "history.db")
    (tmp_path / "farm.toml").touch()
    assert "kept offline by `farm down`" in User(tmp_path)("why cole")


def test_an_upgrade_first_copies_the_file_with_what_is_still_in_its_wal(old, tmp_path):
    with closing(sqlite3.connect(old, isolation_level=None)) as crashed_farm:
        crashed_farm.execute("INSERT INTO switches VALUES ('orla', 0)")
        before = examine(old)
        open_database(tmp_path).dispose()
    after = examine(old)
    assert (after.revision, after.events, after.desired["orla"]) == (LATER, before.events, "down")
    assert examine(tmp_path / BACKUP) == before
    assert copies(tmp_path) == [BACKUP]


def test_the_backup_outlasts_later_starts_and_can_be_put_back(old, tmp_path, monkeypatch):
    before = examine(old)
    for _ in range(2):
        open_database(tmp_path).dispose()
    monkeypatch.undo()
    with pytest.raises(HistoryError, match="newer version"):
        open_database(tmp_path)
    (tmp_path / BACKUP).replace(old)
    with opened(tmp_path) as engine:
        assert last_event_id(engine) == len(before.events)
    assert examine(old) == before


def test_an_upgrade_that_fails_is_undone_and_explained(old, tmp_path, monkeypatch):
    before = examine(old)
    monkeypatch.setattr(op, "create_index", lambda *_: 1 / 0)
    with pytest.raises(HistoryError, match=f"{REVISION} to {LATER} failed and was undone: division by zero"):
        open_database(tmp_path)
    assert examine(old) == examine(tmp_path / BACKUP) == before


def test_there_is_no_upgrade_without_a_backup(old, tmp_path):
    before = old.read_bytes()
    (tmp_path / BACKUP).mkdir()
    with pytest.raises(HistoryError, match=f"not upgraded, as it cannot be copied to {BACKUP}"):
        open_database(tmp_path)
    assert (old.read_bytes(), copies(tmp_path)) == (before, [BACKUP])


def test_a_locked_database_puts_its_upgrade_off(old, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT", 0)
    with closing(sqlite3.connect(old)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(HistoryError, match="another program has locked the database"):
            open_database(tmp_path)
    assert examine(old).revision == REVISION
