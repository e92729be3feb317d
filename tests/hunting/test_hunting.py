"""The nine monsters, a few of the seeds of `python -m tests.hunting`, and proof that the judge can fail."""

import gc

import pytest

from farm.sim.world.creatures import Camp
from tests.hunting.nine import LINKS, LOOT, nine
from tests.hunting.outing import Outing, at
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


def test_play_leaves_no_cycles_behind():
    """A farm collects in full only when its memory has grown."""
    outing = Outing(0, lambda _line: None)
    for build in ("soldier", "archer", "mage"):
        outing.enlist(build)
    outing.server.operator.add_camp(Camp(position=at(0, 18), name="Mirefang Prowler", count=3, loot=LOOT))
    outing.declare('hunt = { loot = "hunter.utl" }')
    with outing.judged():
        outing.start_farm()
        gc.collect()
        gc.set_debug(gc.DEBUG_SAVEALL)
        try:
            outing.run_until(lambda: len(outing.world.corpses) == 3, within=600)
            gc.collect()
            kinds = {type(each) for each in gc.garbage}
        finally:
            gc.set_debug(0)
            gc.garbage.clear()
    assert [
        kind for kind in kinds if kind.__module__.startswith(("farm.play", "farm.runtime", "actors"))
    ] == []
