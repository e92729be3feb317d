import pytest

from farm.history.queries import PAGE_SIZE, Filter, read_events, read_events_backwards
from farm.history.writer import write_batch
from farm.model.entry import Entry


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        (Filter(), [1, 2, 3, 4]),
        (Filter(accounts=["pell", "orla"]), [1, 2, 3]),
        (Filter(accounts=["orla"], kinds=["option_set"]), [3]),
        (Filter(since=20), [2, 4]),
        (Filter(since=41), []),
        (Filter(until=15), [1, 3]),
    ],
)
def test_filters_narrow_the_events_and_keep_the_order_of_logging_when_the_clock_jumps(engine, wanted, ids):
    entries = [
        Entry(time=10, kind="state_changed", account="orla"),
        Entry(time=20, kind="option_set", account="pell"),
        Entry(time=15, kind="option_set", account="orla"),
        Entry(time=40, kind="fellowship_changed"),
    ]
    write_batch(engine, entries, [])
    assert [event.id for event in read_events(engine, wanted)] == ids
    assert [event.id for event in read_events_backwards(engine, wanted)] == ids[::-1]


def test_a_paused_reader_blocks_no_checkpoint_and_ends_where_history_stood(engine):
    entry = Entry(time=1, kind="option_set")
    write_batch(engine, [entry] * (2 * PAGE_SIZE), [])
    events = read_events(engine, Filter())
    assert next(events).id == 1

    write_batch(engine, [entry], [])
    with engine.raw_connection() as connection:
        blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    assert not blocked
    assert [event.id for event in events] == list(range(2, 2 * PAGE_SIZE + 1))
