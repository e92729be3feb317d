from farm.history.recovery import CUT_SHORT, closing_entries, latest_states
from farm.history.story import account_story, fellowship_story
from farm.history.writer import write_batch
from tests.virtual import hands, labels


def closings(engine):
    return list(closing_entries(latest_states(engine), time=2e9))


def test_after_an_orderly_stop_there_is_nothing_to_close(rig, engine):
    rig.start(hands(3, 1)).run_until_ready()
    rig.server.operator.boot("h03")
    rig.run_until_state("h03", "failed")
    rig.stop()
    write_batch(engine, rig.journal.entries, [])
    assert closings(engine) == []


def test_after_a_kill_each_account_and_fellowship_is_closed_once(rig, engine):
    rig.start(hands(3, 1)).run_until_ready()
    write_batch(engine, rig.journal.entries, [])
    write_batch(engine, closings(engine), [])
    for label in labels(1, 3):
        assert account_story(engine, label, 1).changes[0].text == f"offline: {CUT_SHORT}"
    gone, idle = (change.event.data for change in fellowship_story(engine, "f1", 2).changes)
    assert (gone["members"], len(gone["left"]), idle["to"]) == ([], 3, "idle")
    assert closings(engine) == []
