"""A soldier, an archer and a mage kill and loot nine monsters, and hand everything to their mule."""

from farm.sim.link import NO_FAULTS, Faults
from farm.sim.world import possessions
from farm.sim.world.creatures import Camp
from tests.hunting.outing import MULE, WANTED, Outing, at

LOOT = {"Pyreal": 20, "Ring": 1, "Dagger": 1}
LINKS = {"clean": (NO_FAULTS, 120), "10 % loss": (Faults(loss=0.1, delay=0.04), 160)}
"""Each with the seconds that it may take, from the start of the farm."""


def nine(link, seed=0, tell=lambda _line: None):
    """The mistakes, and the seconds until the mule had all the items."""
    outing = Outing(seed, tell)
    for build in ("soldier", "archer", "mage"):
        outing.enlist(build)
    outing.add_mule(at(0, -3))
    outing.server.operator.add_camp(Camp(position=at(0, 18), name="Mirefang Prowler", count=9, loot=LOOT))
    outing.declare(f'hunt = {{ loot = "hunter.utl", mule = "{MULE}" }}')
    outing.set_link(LINKS[link][0])

    def is_done():
        items = all(possessions.count(outing.mule, name) == 9 for name in LOOT.keys() - {"Pyreal"})
        return items and not any(each.items for each in outing.world.corpses.values())

    with outing.judged() as judge:
        judge.wanted = WANTED
        outing.start_farm()
        seconds = outing.run_until(is_done, within=600)
    return judge.mistakes, seconds
