import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from farm.history.database import HistoryError, NoHistoryError, open_database, reading
from farm.history.migrate import alembic_config, schema
from farm.history.recovery import load_facts
from farm.history.tables import FACT_TABLES, REVISION, SCHEMA, metadata
from farm.history.writer import write_batch
from farm.model.entry import Entry
from farm.model.facts import AssignedSelector, Fact, Remember


def run_sql(folder, statement):
    with closing(sqlite3.connect(folder / "history.db", isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_a_new_database_is_what_the_migrations_make_and_what_the_code_uses(engine):
    assert SCHEMA.read_text(encoding="utf-8") == schema(), "run python -m farm.history.migrate"
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_code_knows_the_newest_revision():
    assert ScriptDirectory.from_config(alembic_config()).get_current_head() == REVISION


@pytest.mark.parametrize("fact_type", Fact.__subclasses__())
def test_each_fact_has_a_table_with_its_fields_and_key(fact_type, engine):
    names = [field.name for field in fields(fact_type)]
    table = FACT_TABLES[fact_type]
    with engine.connect() as connection:
        stored = connection.exec_driver_sql(f"PRAGMA table_info({table.name})").all()
    assert table.columns.keys() == names
    assert table.primary_key.columns.keys() == names[: fact_type.key_size]
    assert [column.name for column in stored if column.pk] == names[: fact_type.key_size]


def test_commits_go_through_the_wal_and_are_synced(engine):
    synchronous_full = 2
    with engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == synchronous_full


def test_facts_survive_a_restart_in_a_folder_with_an_awkward_name(tmp_path):
    folder = tmp_path / "new" / "50% of #1 é"
    fact = AssignedSelector("orla", "slot 0", 7)
    first = open_database(folder)
    write_batch(first, [], [Remember(fact)])
    first.dispose()
    second = open_database(folder)
    assert load_facts(second) == [fact]
    second.dispose()
    assert (folder / "history.db").exists()


def test_a_making_that_is_cut_short_leaves_nothing_and_is_begun_again(tmp_path, monkeypatch):
    execute = Connection.exec_driver_sql

    def crash_at_the_end(connection, statement, *rest):
        if statement.startswith("INSERT"):
            raise KeyboardInterrupt
        return execute(connection, statement, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(Connection, "exec_driver_sql", crash_at_the_end)
        with pytest.raises(KeyboardInterrupt):
            open_database(tmp_path)
    assert run_sql(tmp_path, "SELECT name FROM sqlite_master") == []
    open_database(tmp_path).dispose()
    assert run_sql(tmp_path, "SELECT version_num FROM alembic_version") == [(REVISION,)]


def test_a_rollback_journal_left_by_a_crash_is_played_back(tmp_path):
    crashed = tmp_path / "crashed"
    with closing(sqlite3.connect(tmp_path / "history.db")) as connection:
        # With so small a cache, the unfinished transaction spills into the file.
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("BEGIN")
        connection.execute("CREATE TABLE unfinished AS SELECT zeroblob(500000)")
        crashed.mkdir()
        for name in ("history.db", "history.db-journal"):
            shutil.copy(tmp_path / name, crashed)
    open_database(crashed).dispose()
    assert run_sql(crashed, "SELECT version_num FROM alembic_version") == [(REVISION,)]


def overwrite_with_text(folder):
    (folder / "history.db").write_text("my shopping list\n" * 100)


def cut_in_half(folder):
    whole = (folder / "history.db").read_bytes()
    (folder / "history.db").write_bytes(whole[: len(whole) // 2])


def scribble_on_the_last_page(folder):
    whole = (folder / "history.db").read_bytes()
    (folder / "history.db").write_bytes(whole[:-4096] + b"\xff" * 4096)


def claim_a_newer_schema(folder):
    run_sql(folder, "UPDATE alembic_version SET version_num = '9999'")


def replace_with_another_programs(folder):
    (folder / "history.db").unlink()
    run_sql(folder, "CREATE TABLE recipes (name)")


def garble(folder, old, new):
    whole = (folder / "history.db").read_bytes()
    assert old in whole
    (folder / "history.db").write_bytes(new.join(whole.rsplit(old, 1)))


def change_one_letter_of_an_event(folder):
    garble(folder, b"option_set{}", b"option_sEt{}")


def garble_the_schema(folder):
    garble(folder, b"CREATE TABLE holds", b"CREATE T\xf8BLE holds")


def drop_a_column(folder):
    run_sql(folder, "ALTER TABLE guests DROP COLUMN guid")


def empty_it_but_for_its_wal(folder):
    (folder / "history.db").write_bytes(b"")
    (folder / "history.db-wal").write_bytes(b"the last events")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (overwrite_with_text, "not a SQLite database"),
        (cut_in_half, "damaged"),
        (scribble_on_the_last_page, "damaged"),
        (change_one_letter_of_an_event, "damaged"),
        (garble_the_schema, "damaged"),
        (drop_a_column, "damaged"),
        (empty_it_but_for_its_wal, "damaged"),
        (claim_a_newer_schema, "newer version"),
        (replace_with_another_programs, "not a farm's"),
    ],
)
def test_an_unusable_file_is_refused_and_left_untouched(engine, tmp_path, spoil, cause):
    write_batch(engine, [Entry(time=1.0, kind="option_set")] * 500, [])
    engine.dispose()
    spoil(tmp_path)
    before = (tmp_path / "history.db").read_bytes()
    with pytest.raises(HistoryError, match=rf"history\.db: .*{cause}"):
        open_database(tmp_path)
    assert (tmp_path / "history.db").read_bytes() == before


def test_a_newer_versions_file_is_left_untouched_even_with_the_wal_of_a_crash(engine, tmp_path):
    crashed, names = tmp_path / "crashed", ("history.db", "history.db-wal")
    crashed.mkdir()
    with engine.connect():
        claim_a_newer_schema(tmp_path)
        before = [shutil.copy(tmp_path / name, crashed / name).read_bytes() for name in names]
    with pytest.raises(HistoryError, match="newer version"):
        open_database(crashed)
    assert [(crashed / name).read_bytes() for name in names] == before


@pytest.mark.parametrize("values", ["'releasec', 'why', 'cause', NULL", "'released', x'00', 'cause', NULL"])
def test_a_fact_that_makes_no_sense_counts_as_damage(engine, tmp_path, values):
    run_sql(tmp_path, f"INSERT INTO holds VALUES ('orla', 'home', {values})")  # noqa: S608
    with pytest.raises(HistoryError, match="in the table holds, the database is damaged"):
        load_facts(engine)


def test_a_state_folder_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "state").touch()
    with pytest.raises(HistoryError, match="cannot be used as the state folder"):
        open_database(tmp_path / "state")


def test_a_farm_can_start_while_another_program_holds_the_write_lock(engine, tmp_path):
    with closing(sqlite3.connect(engine.url.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        reopened = open_database(tmp_path)
        assert load_facts(reopened) == []
        reopened.dispose()


def test_reading_makes_no_database(tmp_path):
    with pytest.raises(NoHistoryError), reading(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.usefixtures("engine")
def test_a_reader_cannot_write(tmp_path):
    with reading(tmp_path) as reader, pytest.raises(OperationalError, match="readonly"):
        write_batch(reader, [Entry(time=1.0, kind="option_set")], [])
