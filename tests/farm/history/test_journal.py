from concurrent.futures import ThreadPoolExecutor, wait
from unittest.mock import Mock

from farm.history.journal import MAX_CALLBACKS, Journal
from farm.model.entry import Entry
from farm.model.facts import AssignedSelector, Forget, OpenSession, Remember


def entry(number):
    return Entry(time=number, kind="option_set")


def test_the_writer_is_woken_once_for_a_batch_and_not_at_all_when_idle():
    wake = Mock()
    journal = Journal(wake)
    journal.store([])
    assert wake.call_count == 0
    journal.log(entry(1))
    journal.log(entry(2))
    journal.settle(journal.pending())
    assert wake.call_count == 1


def test_what_arrives_during_a_commit_waits_for_the_next():
    wake, early, late = Mock(), Mock(), Mock()
    journal = Journal(wake)
    journal.log(entry(1))
    journal.store([Remember(OpenSession("orla", 0.0, 1, 1))], early)
    batch = journal.pending()
    journal.log(entry(2))
    journal.store([Remember(OpenSession("orla", 0.0, 2, 2))], late)
    journal.settle(batch)

    assert (early.call_count, late.call_count, wake.call_count) == (1, 0, 2)
    assert journal.pending().entries == (entry(2),)
    assert journal.pending().changes == (Remember(OpenSession("orla", 0.0, 2, 2)),)
    assert (journal.written, journal.queued) == (1, 1)


def test_what_is_given_together_is_in_one_batch():
    journal, change = Journal(Mock()), Forget(OpenSession("orla", 0.0, 1, 1))
    with ThreadPoolExecutor(1) as writer, journal.together():
        journal.log(entry(1))
        taking = writer.submit(journal.pending)
        assert not wait([taking], timeout=0.05).done
        journal.store([change])
    assert (taking.result().entries, taking.result().changes) == ((entry(1),), (change,))


def test_a_full_queue_refuses_and_counts_events_but_still_takes_facts():
    journal = Journal(Mock(), capacity=2)
    for number in range(5):
        journal.log(entry(number))
    journal.store([Remember(OpenSession("orla", 0.0, 1, 1))])

    assert (journal.queued, journal.dropped) == (2, 3)
    assert journal.pending().entries == (entry(0), entry(1))
    assert journal.pending().changes == (Remember(OpenSession("orla", 0.0, 1, 1)),)


def test_only_the_last_change_to_each_fact_is_kept():
    journal = Journal(Mock())
    selector = Remember(AssignedSelector("orla", "slot 0", 1))
    journal.store([Remember(OpenSession("orla", 0.0, 1, 1)), selector])
    journal.store([Forget(OpenSession("orla", 0.0, 1, 1))])
    assert set(journal.pending().changes) == {selector, Forget(OpenSession("orla", 0.0, 1, 1))}


def test_a_part_of_the_queue_commits_the_facts_but_confirms_nothing():
    journal, confirmed = Journal(Mock()), Mock()
    for number in range(3):
        journal.log(entry(number))
    journal.store([Remember(OpenSession("orla", 0.0, 1, 1))], confirmed)
    journal.settle(journal.pending(most_events=2))
    assert (journal.queued, journal.unstored, confirmed.call_count) == (1, 0, 0)
    journal.settle(journal.pending(most_events=2))
    assert (journal.queued, confirmed.call_count) == (0, 1)


def test_a_long_outage_keeps_only_the_latest_callbacks():
    journal, called = Journal(Mock()), []
    for number in range(3 * MAX_CALLBACKS):
        journal.store([], lambda number=number: called.append(number))
    journal.settle(journal.pending())
    assert called == list(range(2 * MAX_CALLBACKS, 3 * MAX_CALLBACKS))
