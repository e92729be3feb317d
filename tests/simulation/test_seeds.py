import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation.incidents import farm_restart, server_stalls, user_respells_the_host
from tests.simulation.sabotage import SABOTAGES
from tests.simulation.scenario import FOLLOWING_SEEDS, Scenario
from tests.simulation.trial import RECOVERY, BrokenRuleError, run_trial

SMALL = [seed for seed in range(1000) if 2 <= len(Scenario(seed).accounts) <= 5]
FOLLOWED = [seed for seed in FOLLOWING_SEEDS[:40] if 0 < len(Scenario(seed).followers) <= 2]
# Seeds to try first, for what the first few miss. One that a change has outdated costs only time.
LIKELY = {
    "every_tell_is_stored": [seed for seed in SMALL if seed % 8 == 0],
    **{name: FOLLOWED for name in SABOTAGES if name.startswith("a_follower")},
    "a_fresh_key_on_resend": [25],
    "the_owner_of_chat_is_not_reset": [14],
    "a_bot_leaves_a_fellowship_by_creating_another": [15],
    "the_slot_starts_an_action_while_another_runs": [15],
    "the_slot_does_not_wait_for_the_server_to_finish": [69],
    "any_teleport_counts_as_the_arrival": [44],
    "a_recall_waits_for_ever_in_portal_space": [14],
    "a_declared_oath_is_given_up_after_a_failure": [32],
    "a_population_adds_nobody": [2296],
}
# For what takes a rare incident: the only kinds that its storms draw from.
INCIDENTS_FOR = {
    "sessions_go_by_the_spelling_of_the_host": [user_respells_the_host, farm_restart],
    "a_stalled_server_is_taken_to_end_sessions": [server_stalls],
}
MUST_HAPPEN = (
    "steps",
    "steps off another's spot",
    "declared oaths found sworn",
    "allegiance.swear done",
    "allegiance.break done",
    "recalls reported as arrived",
    "recalls spoilt on the way",
    "recalls stuck",
    "commands while walking",
    "commands while recalling",
    "commands while in portal space",
    "commands while dead",
    "deaths heard of",
    "flood_of_tells",
    "laps followed in calm",
)


def test_every_rule_holds_through_storms_that_give_it_something_to_judge():
    """Sixteen seeds of any size, and then small ones until everything has happened."""
    figures = Counter()
    for seed in dict.fromkeys([*range(16), *SMALL]):
        if seed >= 16 and all(figures[name] for name in MUST_HAPPEN):
            break
        try:
            result = run_trial(seed)
        except BrokenRuleError as error:
            error.add_note(f"python -m tests.simulation --replay {seed} --days 0")
            raise
        assert max(result.recoveries) <= RECOVERY
        figures += result.figures
    assert [name for name in MUST_HAPPEN if not figures[name]] == []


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
def test_a_rule_that_is_broken_on_purpose_is_caught(name, monkeypatch):
    sabotage, rule = SABOTAGES[name]
    if name in INCIDENTS_FOR:
        monkeypatch.setattr("tests.simulation.trial.INCIDENTS", INCIDENTS_FOR[name])
    with sabotage():
        assert rule in map(rule_broken_in, [*LIKELY.get(name, []), *SMALL])


def rule_broken_in(seed):
    try:
        run_trial(seed)
    except BrokenRuleError as error:
        return error.rule
    return None
