import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.sabotage import SABOTAGES
from tests.simulation.scenario import Scenario
from tests.simulation.trial import RECOVERY, BrokenRuleError, run_trial

SMALL = [seed for seed in range(1000) if 2 <= len(Scenario(seed).accounts) <= 5]


@pytest.mark.parametrize("seed", range(16))
def test_every_rule_holds_through_a_storm(seed):
    (recovery,) = run_trial(seed).recoveries
    assert recovery <= RECOVERY


def test_every_rule_holds_through_hours_of_storms_and_calm():
    seed = next(seed for seed in range(100) if len(Scenario(seed, days=1).accounts) == 2)
    assert len(run_trial(seed, days=0.34).recoveries) > 1


def test_a_seed_replays_exactly_in_another_process():
    seed = next(seed for seed in range(100) if 6 <= len(Scenario(seed).accounts) <= 12)
    replay = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "--replay", str(seed), "--days", "0"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    story = []
    story.append(f"digest {run_trial(seed, tell=story.append).digest}")
    assert replay.stdout.splitlines()[-len(story) :] == story


@pytest.mark.parametrize("name", SABOTAGES)
def test_a_rule_that_is_broken_on_purpose_is_caught(name):
    sabotage, rule = SABOTAGES[name]
    with sabotage():
        assert rule in map(rule_broken_in, SMALL[:100])


def rule_broken_in(seed):
    try:
        run_trial(seed)
    except BrokenRuleError as error:
        return error.rule
    return None
