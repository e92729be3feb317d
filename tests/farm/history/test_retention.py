from farm.history.queries import Filter, read_events
from farm.history.recovery import load_facts
from farm.history.writer import EVENTS_PER_STEP, Round, plan_round, prune_step, write_batch
from farm.model.entry import Entry
from farm.model.facts import OpenSession, Remember

DAY = 86_400


def log(engine, *times):
    write_batch(engine, [Entry(time=time, kind="tell") for time in times], [])


def test_a_round_takes_what_is_older_than_keep_history(engine):
    assert plan_round(engine, 90 * DAY, now=100 * DAY) is None
    log(engine, 10 * DAY)
    assert plan_round(engine, 90 * DAY, now=100 * DAY) is None
    assert plan_round(engine, 90 * DAY, now=100 * DAY + 60) == Round(before=10 * DAY + 60, spared=0)


def test_a_clock_that_jumps_ahead_costs_a_day_a_round_or_a_twelfth_of_a_short_history(engine):
    log(engine, *range(0, 90 * DAY, DAY))
    assert plan_round(engine, 90 * DAY, now=1000 * DAY) == Round(before=DAY, spared=909 * DAY)
    assert plan_round(engine, DAY, now=1000 * DAY).before == 2 * 3600


def test_a_step_is_small_and_spares_what_is_newer(engine):
    log(engine, 5, *[1] * (EVENTS_PER_STEP + 1))
    assert prune_step(engine, before=5)
    assert len(list(read_events(engine, Filter()))) == 2
    assert not prune_step(engine, before=5)
    assert [event.time for event in read_events(engine, Filter())] == [5]


def test_pruning_everything_reuses_no_id_and_forgets_no_fact(engine):
    fact = OpenSession("orla", 0.0, 1.0, 1.0)
    write_batch(engine, [Entry(time=1, kind="tell")] * 2, [Remember(fact)])
    prune_step(engine, before=5)
    log(engine, 6)
    assert [event.id for event in read_events(engine, Filter())] == [3]
    assert load_facts(engine) == [fact]
