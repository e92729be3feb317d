import json
from types import MappingProxyType

import pytest
from sqlalchemy import event
from sqlalchemy.exc import IntegrityError

from farm.history.journal import Journal
from farm.history.queries import Filter, StoredEvent, read_events
from farm.history.recovery import last_event_id, load_facts
from farm.history.writer import MAX_ROWS_PER_STATEMENT, prune_step, write_batch
from farm.model.entry import Entry
from farm.model.facts import AssignedSelector, Forget, KnownCharacter, OpenSession, Remember


def stored(engine):
    return list(read_events(engine, Filter()))


def view(engine, query):
    with engine.connect() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(query)]


def test_an_entry_is_read_back_as_it_was_logged(engine):
    name = 'Örla\'); DROP TABLE events; -- "[1]"'
    data = {"word": 0xFFFFFFFF, "on": True, "none": None, "nested": [{"name": name}]}
    entry = Entry(
        time=1_700_000_000.25,
        kind="option_set",
        account="007",
        generation=3,
        character=name,
        data=MappingProxyType(data),
    )
    write_batch(engine, [entry], [])
    assert stored(engine) == [StoredEvent(1, 1_700_000_000.25, "option_set", "007", 3, name, None, data)]


def test_a_name_that_is_not_valid_unicode_leaves_its_event_readable(engine):
    write_batch(engine, [Entry(time=1.0, kind="option_set", character="Orla\ud800")], [])
    assert stored(engine)[0].character.startswith("Orla\N{REPLACEMENT CHARACTER}")


def test_a_batch_of_events_is_one_statement(engine):
    many = []
    event.listen(engine, "after_cursor_execute", lambda *call: many.append((call[2].split()[0], call[5])))
    write_batch(engine, [Entry(time=1.0, kind="option_set")] * 500, [])
    assert many == [("BEGIN", False), ("INSERT", False)]


def test_a_long_backlog_keeps_its_order(engine):
    numbers = list(range(2 * MAX_ROWS_PER_STATEMENT + 1))
    write_batch(engine, [Entry(time=1.0, kind="option_set", generation=n) for n in numbers], [])
    assert [each.generation for each in stored(engine)] == numbers


def test_a_batch_is_written_whole_or_not_at_all(engine):
    with pytest.raises(IntegrityError):
        write_batch(
            engine, [Entry(time=1.0, kind="option_set")], [Remember(OpenSession("orla", 0.0, None, None))]
        )
    assert stored(engine) == []


def test_facts_are_replaced_and_forgotten_by_their_key(engine):
    first = [
        KnownCharacter("orla", 1, "Orla Venn", deleting=False, level=None),
        KnownCharacter("orla", 2, "Orla Packs", deleting=False, level=3),
        KnownCharacter("pell", 2, "Pell", deleting=True, level=9),
        AssignedSelector("orla", "slot 0", 1),
        OpenSession("orla", 0.0, 100.5, 100.5),
    ]
    write_batch(engine, [], [Remember(fact) for fact in first])
    assert load_facts(engine) == first

    levelled = KnownCharacter("orla", 1, "Orla Venn", deleting=False, level=50)
    write_batch(engine, [], [Remember(levelled), Forget(first[1]), Forget(OpenSession("orla", 0.0, 0, 0))])
    assert load_facts(engine) == [levelled, first[2], first[3]]


def test_option_flushes_shows_the_words_and_the_trigger(engine):
    data = {"word1": 0x80000001, "word2": 2, "changed": {"AllowGive": False}, "trigger": "timer"}
    flush = Entry(time=86_400.5, kind="option_flush", account="orla", data=data)
    write_batch(engine, [flush, Entry(time=1.0, kind="option_set")], [])
    assert view(engine, "SELECT time, account, trigger, word1, word2, changed FROM option_flushes") == [
        ("1970-01-02T00:00:00.500Z", "orla", "timer", 0x80000001, 2, '{"AllowGive":false}')
    ]


def test_roster_changes_shows_both_characters_and_fellowship_members(engine):
    roster = {"characters": [{"guid": 1, "name": "Orla"}], "added": ["Orla"], "removed": ["Old"]}
    fellowship = {"leader": "Orla", "members": ["Orla", "Pell"], "joined": ["Pell"], "left": []}
    entries = [
        Entry(time=1.0, kind="roster_changed", data=roster),
        Entry(time=2.0, kind="state_changed"),
        Entry(time=3.0, kind="fellowship_changed", fellowship="red", data=fellowship),
    ]
    write_batch(engine, entries, [])
    rows = view(engine, "SELECT kind, fellowship, leader, members, added, removed FROM roster_changes")
    assert sorted((*row[:3], *map(json.loads, row[3:])) for row in rows) == [
        ("fellowship_changed", "red", "Orla", ["Orla", "Pell"], ["Pell"], []),
        ("roster_changed", None, None, ["Orla"], ["Orla"], ["Old"]),
    ]


def test_an_id_given_before_the_commit_is_the_stored_one_and_follows_even_pruned_ones(engine):
    entry = Entry(time=1.0, kind="tell")
    assert last_event_id(engine) == 0
    write_batch(engine, [entry] * 3, [])
    prune_step(engine, before=2.0)
    journal = Journal(lambda: None, capacity=2)
    journal.number_after(last_event_id(engine))
    assert [journal.log(entry) for _ in range(3)] == [4, 5, None]
    write_batch(engine, journal.pending().entries, [])
    assert ([each.id for each in stored(engine)], last_event_id(engine)) == ([4, 5], 5)
