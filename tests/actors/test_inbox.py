from operator import add

import pytest

from actors.inbox import Inbox, InboxFullError


def drained(inbox):
    return list(iter(inbox.take, None))


def test_urgent_items_come_first_and_each_kind_keeps_its_order():
    inbox = Inbox(bound=9)
    for put, item in [(inbox.put, "a"), (inbox.put_urgent, "X"), (inbox.put, "b"), (inbox.put_urgent, "Y")]:
        put(item)
    assert (len(inbox), drained(inbox), len(inbox)) == (4, ["X", "Y", "a", "b"], 0)


def test_a_full_inbox_refuses_and_counts_until_something_is_taken():
    inbox = Inbox(bound=1)
    inbox.put("a")
    with pytest.raises(InboxFullError):
        inbox.put("b")
    assert inbox.take() == "a"
    inbox.put("c")
    assert (drained(inbox), inbox.refused) == (["c"], 1)


def test_urgent_and_latest_items_neither_meet_the_bound_nor_use_it_up():
    inbox = Inbox(bound=1)
    inbox.put_latest("one", "1", add)
    inbox.put_urgent("X")
    inbox.put("a")
    inbox.put_latest("two", "2", add)
    inbox.put_urgent("Y")
    assert (drained(inbox), inbox.refused) == (["X", "Y", "1", "a", "2"], 0)


def test_a_latest_item_merges_into_the_place_of_the_waiting_one():
    inbox = Inbox(bound=9)
    inbox.put_latest("key", "old", add)
    inbox.put("a")
    inbox.put_latest("key", "+new", add)
    assert drained(inbox) == ["old+new", "a"]
    inbox.put_latest("key", "fresh", add)
    assert drained(inbox) == ["fresh"]
