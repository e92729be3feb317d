import sqlite3
from contextlib import closing

import pytest

from farm.api import Behaviour, Metrics, Store, UsageError
from farm.api.metrics import MAX_NAMES
from farm.api.store import MAX_BYTES


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({1, 2}, "set is not JSON"),
        (float("nan"), "finite numbers"),
        ((1, 2), "a tuple"),
        ({1: "one"}, "a key that is not text"),
        ("x" * MAX_BYTES, "its limit is 100,000"),
    ],
    ids=["set", "nan", "tuple", "key", "size"],
)
def test_what_would_not_come_back_the_same_is_refused_and_nothing_is_lost(value, cause):
    written = []
    store = Store('{"a":[1]}', lambda text, _: written.append(text))
    with pytest.raises(UsageError, match=cause):
        store["a"] = value
    store["a"].append(value)
    with pytest.raises(UsageError, match=cause):
        store.save(0)
    assert (store, written) == ({"a": [1]}, [])


def test_save_says_whether_the_latest_change_is_on_disk():
    commits = []
    store = Store("{}", lambda _, on_commit: commits.append(on_commit))
    store.update(a=1, b=2)
    store.clear()
    assert len(commits) == 2
    commits[0]()
    assert not store.save(0)
    commits[1]()
    assert store.save(0)


def test_a_store_is_on_disk_before_anyone_is_told_and_belongs_to_one_behaviour_of_one_account(practice_farm):
    database = practice_farm.config.with_name("farm.state") / "history.db"

    class Notes(Behaviour):
        def on_tell(self, bot, tell):
            self.store.setdefault("notes", []).append(tell.text)
            bot.snapshot()
            with closing(sqlite3.connect(database)) as reader:
                query = "SELECT content FROM behaviour_stores WHERE account = ?"
                bot.tell(tell.sender, *reader.execute(query, [bot.label]).fetchone())
            self.store["notes"].append("later")

    class Other(Behaviour):
        def store(self):
            return "its own"

        def on_start(self, _):
            assert self.store() == "its own"

    practice_farm.start(Notes, Other)
    practice_farm.start(Notes, name="Pell", store={"notes": ["é\ud800"]})
    assert practice_farm.visitor().ask("Orla", "one") == '{"notes":["one"]}'
    # The visitor can have its answer before `bot.tell` returns, and a restart would interrupt that.
    practice_farm.advance(0)
    practice_farm.restart()
    assert practice_farm.store("Orla", Notes) == {"notes": ["one", "later"]}
    assert practice_farm.store("Orla", Other) == {}
    assert practice_farm.store("Pell") == {"notes": ["é\ud800"]}


@pytest.mark.parametrize(
    ("name", "amount", "cause"),
    [
        ("Ada Lee", 1, "no metric's name"),
        ("n0", -1, "cannot fall"),
        ("n0", 1e999, "finite"),
        ("new", 1, "no room"),
    ],
)
def test_a_behaviours_metrics_are_bounded(name, amount, cause):
    metrics = Metrics()
    for number in range(MAX_NAMES):
        metrics.count(f"n{number}")
    with pytest.raises(UsageError, match=cause):
        metrics.count(name, amount)
    assert list(metrics.counts.values()) == [1] * MAX_NAMES
