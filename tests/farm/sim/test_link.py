import math

import pytest

from farm.sim.link import Faults, Link

ITEMS = list(range(2000))


def carried(faults, seed=0):
    link = Link(faults, seed)
    for item in ITEMS:
        link.put(item, now=item / 1000)
    return link.take(math.inf)


def test_a_sound_link_delivers_at_once_and_in_order():
    link = Link(Faults(), 0)
    link.put("a", now=5)
    link.put("b", now=5)
    assert (link.deadline, link.take(5), link.deadline) == (5, ["a", "b"], None)


def test_delay_holds_every_item():
    link = Link(Faults(delay=0.5), 0)
    link.put("a", now=1)
    assert (link.deadline, link.take(1.49), link.take(1.5)) == (1.5, [], ["a"])


def test_loss_drops_its_share_and_keeps_the_order():
    arrived = carried(Faults(loss=0.2))
    assert len(arrived) == pytest.approx(1600, abs=60)
    assert arrived == sorted(set(arrived))


def test_duplication_repeats_its_share():
    arrived = carried(Faults(duplication=0.2))
    assert len(arrived) == pytest.approx(2400, abs=60)
    assert sorted(set(arrived)) == ITEMS


def test_reordering_loses_nothing():
    arrived = carried(Faults(reordering=0.2))
    assert arrived != ITEMS
    assert sorted(arrived) == ITEMS


def test_the_seed_decides_the_faults():
    faults = Faults(0.2, 0.2, 0.2)
    assert carried(faults, 1) == carried(faults, 1) != carried(faults, 2)


@pytest.mark.parametrize(
    ("name", "value"), [("loss", 20), ("reordering", math.nan), ("delay", -1), ("delay", math.inf)]
)
def test_an_impossible_fault_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        Faults(**{name: value})
