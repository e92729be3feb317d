import queue
import sqlite3
import time
from contextlib import closing

import pytest
from sqlalchemy import event
from structlog.testing import capture_logs

from actors.history import EVENTS_PER_RETRY, History, journal_of
from farm.history.database import open_database
from farm.history.journal import MAX_QUEUED_EVENTS
from farm.history.queries import Filter, read_events
from farm.history.recovery import load_facts
from farm.history.writer import EVENTS_PER_STEP, write_batch
from farm.model.entry import Entry
from farm.model.facts import OpenSession, Remember

TIMEOUT = 10
ENTRY = Entry(time=1.0, kind="option_set", data={"filler": "x" * 200})


@pytest.fixture
def engine(tmp_path):
    engine = open_database(tmp_path)
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA busy_timeout = 0"))
    yield engine
    engine.dispose()


@pytest.fixture
def failures():
    return queue.SimpleQueue()


@pytest.fixture
def history(engine, failures):
    history = History.start(engine, on_failure=failures.put, stop_deadline=0.3)
    yield history
    history.stop(timeout=TIMEOUT)


@pytest.fixture
def journal(history):
    return journal_of(history)


@pytest.fixture
def other_program(engine):
    with closing(sqlite3.connect(engine.url.database, isolation_level=None)) as connection:
        yield connection


@pytest.fixture
def refusals(engine):
    """Gets an item each time that the database refuses a write."""
    refusals = queue.SimpleQueue()
    event.listen(engine, "handle_error", refusals.put)
    return refusals


def count_events(engine):
    return len(list(read_events(engine, Filter())))


def until(condition):
    give_up_at = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.005)


def test_events_are_committed_without_being_asked(journal, engine):
    for written in (1, 2):
        journal.log(ENTRY)
        until(lambda written=written: journal.written == written)
    assert count_events(engine) == 2


def test_on_commit_is_called_in_order_once_all_before_it_can_be_read(journal, engine):
    seen = queue.SimpleQueue()
    fact = OpenSession("orla", 0.0, 5.0, 5.0)
    journal.log(ENTRY)
    journal.store([Remember(fact)], lambda: seen.put((count_events(engine), load_facts(engine))))
    journal.store([], lambda: seen.put("second"))
    assert seen.get(timeout=TIMEOUT) == (1, [fact])
    assert seen.get(timeout=TIMEOUT) == "second"


def test_stopping_commits_everything_and_later_events_count_as_dropped(history, journal, engine, failures):
    for _ in range(3000):
        journal.log(ENTRY)
    history.stop(timeout=TIMEOUT)
    journal.log(ENTRY)
    assert count_events(engine) == 3000
    assert (journal.written, journal.queued, journal.dropped) == (3000, 0, 1)
    assert failures.empty()


def test_a_locked_database_is_reported_once_and_caught_up(journal, engine, other_program, refusals):
    committed = queue.SimpleQueue()
    other_program.execute("BEGIN IMMEDIATE")
    with capture_logs() as logs:
        for _ in range(3):
            journal.log(ENTRY)
            journal.store([], lambda: committed.put(None))
            refusals.get(timeout=TIMEOUT)
        assert (journal.written, journal.queued, committed.empty()) == (0, 3, True)
        other_program.execute("ROLLBACK")
        until(lambda: committed.qsize() == 3)

    assert count_events(engine) == 3
    assert [line["log_level"] for line in logs] == ["warning", "info"]
    assert "locked" in logs[0]["cause"]


def test_a_full_disk_is_reported_and_caught_up(journal, engine):
    room = {"pages": 1}
    event.listen(engine, "checkout", lambda db, *_: db.execute(f"PRAGMA max_page_count = {room['pages']}"))
    with capture_logs() as logs:
        for _ in range(100):
            journal.log(ENTRY)
        until(lambda: logs)
        room["pages"] = 1000
        until(lambda: journal.written == 100)

    assert "disk is full" in logs[0]["cause"]
    assert count_events(engine) == 100


def test_a_backlog_is_bounded_and_written_as_far_as_there_is_room(journal, engine):
    room = {"pages": 1}
    event.listen(engine, "checkout", lambda db, *_: db.execute(f"PRAGMA max_page_count = {room['pages']}"))
    with capture_logs() as logs:
        for _ in range(MAX_QUEUED_EVENTS + 7):
            journal.log(ENTRY)
        until(lambda: len(logs) == 2)
        assert (journal.queued, journal.dropped) == (MAX_QUEUED_EVENTS, 7)
        room["pages"] = 150
        until(lambda: journal.written >= EVENTS_PER_RETRY)
        assert "disk is full" in journal.obstacle
    assert [line["log_level"] for line in logs] == ["warning", "error"]


def test_a_stop_writes_the_whole_backlog(history, journal, engine, other_program, failures):
    other_program.execute("BEGIN IMMEDIATE")
    for _ in range(3 * EVENTS_PER_RETRY):
        journal.log(ENTRY)
    until(lambda: journal.obstacle)
    stopped = history.stop(block=False)
    other_program.execute("ROLLBACK")
    stopped.get(timeout=TIMEOUT)
    assert (count_events(engine), journal.obstacle, failures.empty()) == (3 * EVENTS_PER_RETRY, None, True)


def test_a_stop_gives_up_on_a_locked_database_and_says_what_was_lost(
    history, journal, other_program, failures
):
    other_program.execute("BEGIN IMMEDIATE")
    journal.log(ENTRY)
    journal.store([Remember(OpenSession("orla", 0.0, 5.0, 5.0))])
    history.stop(timeout=TIMEOUT)
    reason = failures.get_nowait()
    assert "locked" in reason
    assert "events not written: 1; changes not stored: 1" in reason
    assert (journal.queued, journal.dropped) == (0, 1)


def test_an_error_that_cannot_pass_ends_the_actor_and_is_reported(history, journal, other_program, failures):
    other_program.execute(
        "CREATE TRIGGER no BEFORE INSERT ON events BEGIN SELECT raise(FAIL, 'forbidden'); END"
    )
    journal.log(ENTRY)
    assert "forbidden" in failures.get(timeout=TIMEOUT)
    assert not history.is_alive()
    journal.log(ENTRY)
    assert journal.dropped == 2


def test_old_events_are_pruned_round_after_round_with_a_warning_while_far_behind(engine, failures):
    day, now = 86_400, time.time()
    ages = [100 * day] * (EVENTS_PER_STEP + 1) + [95 * day, 89 * day]
    write_batch(engine, [Entry(time=now - age, kind="tell") for age in ages], [])
    with capture_logs() as logs:
        history = History.start(engine, failures.put, keep=90 * day, round_interval=0.01)
        try:
            until(lambda: count_events(engine) == 1)
        finally:
            history.stop(timeout=TIMEOUT)
    assert ["the clock is wrong" in line["event"] for line in logs] == [True, True]
    assert failures.empty()


def test_a_locked_database_only_puts_pruning_off(engine, failures, other_program, refusals):
    write_batch(engine, [ENTRY], [])
    other_program.execute("BEGIN IMMEDIATE")
    history = History.start(engine, failures.put, keep=86_400, round_interval=0.01)
    try:
        refusals.get(timeout=TIMEOUT)
        other_program.execute("ROLLBACK")
        until(lambda: count_events(engine) == 0)
    finally:
        history.stop(timeout=TIMEOUT)
    assert failures.empty()
