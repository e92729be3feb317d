"""A few of the seeds that `python -m tests.trading` runs, and proof that their judge can fail."""

from collections import Counter

import pytest

from tests.trading.run import run
from tests.trading.sabotage import SABOTAGES

SEEDS = range(6)
WITH_A_FULL_PACK = 52


def test_every_item_ends_where_it_was_meant_to():
    total = Counter()
    for seed in SEEDS:
        mistakes, figures = run(seed)
        assert mistakes == [], f"python -m tests.trading --replay {seed}"
        total += figures
    assert {f"done: {verb}" for verb in ("buy", "sell", "give", "drop", "restock")} <= total.keys()
    assert {"incidents: kill the farm", "incidents: relog"} <= total.keys()


@pytest.mark.parametrize(("sabotage", "rule"), SABOTAGES.items(), ids=[each.__name__ for each in SABOTAGES])
def test_the_judge_notices_when(sabotage, rule):
    seeds = [WITH_A_FULL_PACK] if rule == "nothing is lost" else range(1, 20)
    with sabotage():
        assert any(rule in dict(run(seed)[0]) for seed in seeds)
