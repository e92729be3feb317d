"""The History actor and the lock, while their files are deleted, moved and written over."""

import queue
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest
from filelock import FileLock
from structlog.testing import capture_logs

from actors.history import History, journal_of
from farm.control.endpoint import Endpoint, read_endpoint
from farm.control.lock import StateInUseError, is_locked, lock_state
from farm.history.database import open_database
from farm.history.recovery import last_event_id
from farm.history.writer import write_batch
from farm.model.entry import Entry
from farm.model.facts import Forget, Remember, Switch
from tests.crashes.remains import examine
from tests.crashes.vanishing import HARMLESS, LOSSY, back_up
from tests.processes import eventually

pytestmark = pytest.mark.skipif("sys.platform == 'win32'", reason="Windows does not let an open file go")

ENTRY = Entry(time=1.0, kind="option_set", data={"filler": "x" * 200})
ENDPOINT = Endpoint("tcp://127.0.0.1:1", "tcp://127.0.0.1:2", "a" * 40, "b" * 40, "c" * 40, pid=1)


class Running:
    """As much of a farm as holds the state folder."""

    def __init__(self, state, resources):
        self.failures = queue.SimpleQueue()
        self.lock = lock_state(state)
        resources.callback(self.lock.release)
        self.lock.endpoint_file.publish(ENDPOINT)
        engine = open_database(state)
        last_id = last_event_id(engine)
        self.history = History.start(engine, self.failures.put, renew_folder=self.lock.renew)
        resources.callback(self.history.stop)
        self.journal = journal_of(self.history)
        self.journal.number_after(last_id)

    def commit(self, *changes, events=1):
        done = queue.SimpleQueue()
        for _ in range(events):
            self.journal.log(ENTRY)
        self.journal.store(changes, lambda: done.put(None))
        done.get(timeout=30)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "farm" / "farm.state"


@pytest.fixture
def start(state, monkeypatch):
    monkeypatch.setattr("actors.history.WATCH_INTERVAL", 0.02)
    monkeypatch.setattr("farm.history.store.COPY_QUIET", 0.02)
    with ExitStack() as resources:
        yield lambda: Running(state, resources)


@pytest.mark.parametrize("mishap", [*HARMLESS, *LOSSY])
def test_what_is_acknowledged_after_a_mishap_is_in_the_state_folder_with_all_earlier_orders(
    state, start, mishap, monkeypatch
):
    # The mishap is over before the farm looks, as if the farm had been slow.
    monkeypatch.setattr("actors.history.WATCH_INTERVAL", 3600)
    farm = start()
    farm.commit(Remember(Switch("ended", up=False)), events=50)
    back_up(state)
    farm.commit(Forget(Switch("ended", up=False)), Remember(Switch("before", up=False)), events=500)
    mishap(state)
    farm.commit(Remember(Switch("after", up=True)))

    remains = examine(state / "history.db")
    assert (remains.integrity, remains.desired) == ("ok", {"before": "down", "after": "up"})
    assert (read_endpoint(state), is_locked(state)) == (ENDPOINT, True)
    lost = sorted(set(range(1, 552)) - remains.events.keys())
    if lost:
        assert mishap in LOSSY
        assert f"events {lost[0]} to {lost[-1]} are lost" in farm.journal.warnings[-1]
    elif mishap in HARMLESS:
        assert "made anew" in farm.journal.warnings[-1]


def test_a_farm_with_nothing_to_write_notices_too(state, start):
    farm = start()
    farm.commit()
    shutil.rmtree(state, ignore_errors=True)
    eventually(lambda: any("no history was lost" in each for each in farm.journal.warnings))


def test_a_backup_that_is_copied_over_the_database_is_kept_as_its_history(state, start):
    earlier = start()
    earlier.commit(events=50)
    back_up(state)
    earlier.commit(events=2000)
    earlier.history.stop()
    earlier.lock.release()
    farm = start()
    farm.commit()
    with closing(sqlite3.connect(backup := state.with_name("backup") / "history.db")) as database, database:
        # As when the page with this counter outlasts the copy, in the WAL.
        database.execute("UPDATE sqlite_sequence SET seq = 2051")
    shutil.copy(backup, state)
    farm.commit()
    remains = examine(state / "history.db")
    assert (remains.integrity, list(remains.events)) == ("ok", [*range(1, 51), 2052])
    assert "events 51 to 2051 are lost" in farm.journal.warnings[-1]


def test_another_programs_commit_and_checkpoint_cost_nothing_and_draw_no_warning(state, start):
    farm = start()
    farm.commit()
    with closing(sqlite3.connect(state / "history.db", isolation_level=None)) as other:
        for statement in ("CREATE TABLE notes (text)", "PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM"):
            other.execute(statement)
            farm.commit()
    assert (len(examine(state / "history.db").events), list(farm.journal.warnings)) == (4, [])


def test_a_second_farm_is_refused_before_the_first_has_noticed(state):
    first = lock_state(state)
    shutil.rmtree(state)
    with pytest.raises(StateInUseError):
        lock_state(state)
    first.release()
    lock_state(state).release()


def test_a_second_farm_is_refused_where_the_folder_was_moved_to(state):
    first = lock_state(state)
    moved = state.rename(state.with_name("moved"))
    assert first.renew() == ["the state folder"]
    with pytest.raises(StateInUseError):
        lock_state(moved)
    first.release()


def test_a_farm_whose_whole_folder_is_moved_stops_with_the_cause(state, start):
    farm = start()
    state.parent.rename(state.parent.with_name("moved"))
    assert "has lost its state folder" in farm.failures.get(timeout=30)
    assert not state.parent.exists()


def test_a_farm_gives_way_to_one_that_has_taken_the_lock(state, start):
    farm = start()
    with FileLock(state / "other"):
        (state / "other").replace(state / "lock")
        assert "a farm is already running there" in farm.failures.get(timeout=30)


def test_a_reader_that_makes_the_wal_grow_draws_a_warning_and_then_it_shrinks(state, start, monkeypatch):
    monkeypatch.setattr("farm.history.store.CHECKPOINT_BYTES", 100_000)
    monkeypatch.setattr("actors.history.LARGE_WAL", 200_000)
    farm = start()
    farm.commit()
    with capture_logs() as logs, closing(sqlite3.connect(state / "history.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM events").fetchall()
        farm.commit(events=2000)
        (warning,) = eventually(lambda: farm.journal.warnings)
        reader.rollback()
        eventually(lambda: not farm.journal.warnings)
    assert "keeps a transaction open" in warning
    assert [line["log_level"] for line in logs] == ["warning", "info"]
    assert (state / "history.db-wal").stat().st_size == 0


def test_damage_in_a_large_file_does_not_hold_up_the_start_and_is_reported(state, start, monkeypatch):
    for module in ("database", "store"):
        monkeypatch.setattr(f"farm.history.{module}.SLOW_TO_CHECK", 0)
    engine = open_database(state)
    write_batch(engine, [Entry(time=1.0, kind="option_set")] * 500, [Remember(Switch("orla", up=False))])
    engine.dispose()
    database = state / "history.db"
    # Every one, since some builds of SQLite leave copies in free space, where a change is no damage.
    database.write_bytes(damaged := database.read_bytes().replace(b"option_set{}", b"option_sEt{}"))
    farm = start()
    (warning,) = eventually(lambda: farm.journal.warnings)
    assert "is damaged, and is now history.db.damaged-1; events 1 to 500 are lost" in warning
    assert (state / "history.db.damaged-1").read_bytes() == damaged
    assert examine(database).desired == {"orla": "down"}
