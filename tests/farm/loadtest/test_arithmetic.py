from math import inf

import pytest

from farm.loadtest.compare import Difference
from farm.loadtest.report import Report, spread_of
from farm.loadtest.scenario import Role
from farm.loadtest.thresholds import describe, parse_thresholds
from farm.loadtest.timing import Measure
from tests.loads import scenario


def test_percentiles_are_by_nearest_rank():
    spread = spread_of(range(200, 0, -1))
    assert (spread.p50, spread.p95, spread.p99, spread.max) == (100, 190, 198, 200)


def test_a_failure_ranks_as_slower_than_any_answer():
    spread = spread_of([inf] * 6 + [1] * 94)
    assert (spread.failures, spread.p90, spread.p95) == (6, 1, None)


def test_shares_add_up_to_the_count():
    shares = scenario("idle=60, Chat=20%,fellowship=15,relog=5", count=17).shares
    assert list(shares.values()) == [10, 3, 3, 1, 0, 0, 0]


def test_a_playing_mix_has_the_same_accounts_whatever_the_seed():
    for seed in range(3):
        planned = scenario("idle=1,chat=1,cast=2,hunt=1", count=5, seed=seed)
        assert sorted(planned.roles) == [
            "load0001",
            "load0002",
            "loadcast0001",
            "loadcast0002",
            "loadhunt0001",
        ]
        assert planned.playing(Role.CAST) == ["loadcast0001", "loadcast0002"]


def test_the_change_of_a_share_is_shown_in_points():
    assert Difference("hunt.not_playing", 0.35, 0.56, ("35%", "56%"), is_share=True).row[-1] == "+21 pp"


def test_fellowships_are_of_even_size():
    assert [len(each) for each in scenario("fellowship=1", count=19).fellowships.values()] == [6, 6, 7]


@pytest.mark.parametrize(
    ("condition", "met"),
    [
        ("tell.p50>200ms", True),
        ("tell.p50 >= 0.2s", False),
        ("tell.max>1h", False),
        ("tell.failures>1", True),
        ("failures>24.9%", False),
        ("failures>25%", True),
        ("resends>2", False),
        ("disconnects>0", True),
        ("say.failures>0", False),
    ],
)
def test_a_threshold_is_met_only_by_evidence(condition, met):
    assert verdict_on(condition).met is met


@pytest.mark.parametrize(
    ("condition", "line"),
    [
        ("tell.p50>5s", "passed: tell.p50 is 200 ms; the limit is 5 s"),
        ("Tell.P50 >= 0.25s", "passed: tell.p50 is 200 ms; it must be under 250 ms"),
        ("failures>25%", "passed: failures: 1 of 4 requests failed; the limit is 25%"),
        ("disconnects>0", "passed: disconnects is 0; the limit is 0"),
        ("resends>2", "missed: resends>2 (3)"),
    ],
)
def test_a_pass_states_the_figure_and_its_limit_and_a_miss_repeats_the_condition(condition, line):
    assert describe(verdict_on(condition)) == line


def verdict_on(condition):
    report = Report.model_construct(
        measures={Measure.TELL: spread_of([0.1, 0.2, 0.3, inf])},
        resends={"nak": 2, "timeout": 1},
        disconnects={},
    )
    (threshold,) = parse_thresholds([condition], set(Measure))
    return threshold.judge(report)
