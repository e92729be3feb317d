"""The nine monsters, a few of the seeds of `python -m tests.hunting`, and proof that the judge can fail."""

import pytest

from tests.hunting.nine import LINKS, nine
from tests.hunting.sabotage import SABOTAGES
from tests.hunting.seeds import Trial, hunt


@pytest.mark.parametrize("link", LINKS)
def test_three_hunters_kill_loot_and_hand_over_nine_monsters_in_time(link):
    mistakes, seconds = nine(link)
    assert mistakes == []
    assert seconds <= LINKS[link][1]


@pytest.mark.parametrize("seed", [0, 1, 3], ids=["spot", "route", "follow"])
def test_a_hunt_under_faults_breaks_no_rule(seed):
    mistakes, figures = hunt(seed)
    assert mistakes == [], f"python -m tests.hunting seeds --replay {seed}"
    assert figures["attacks and harmful spells"]


@pytest.mark.parametrize("sabotage", SABOTAGES, ids=lambda each: each.__name__)
def test_the_judge_notices_when(sabotage):
    rule, words, seed = SABOTAGES[sabotage]
    trial = Trial(seed, hasty=True)
    with sabotage(), trial.judged() as judge:
        trial.play()
    assert any(broken == rule and words in evidence for broken, evidence in judge.mistakes), judge.mistakes
