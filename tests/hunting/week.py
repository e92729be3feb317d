"""A week of a scheduled hunt, with deaths and restarts of the server, in which nobody gives a command."""

from farm.sim.link import Faults
from farm.sim.world import possessions
from farm.sim.world.creatures import Camp
from farm.sim.world.fixtures import Vendor
from tests.hunting.outing import MULE, WANTED, Outing, at

PERSON = "it needs no person"
DAY, WINDOW = 86_400, 10 * 60
GRACE = 180
"""The seconds after the window in which everybody must have logged off."""
LAST_CALL = 200
"""No incident strikes in these last seconds of a window, and a monster must be killed in them."""

_SCHEDULE = 'schedule = [{ from = "20:00", until = "20:10" }]'
_ALL = 'online = "on-demand"\nspend = "auto"\nheal = true\n'
_KEYS = {
    "Orla": _ALL,
    "Pell": _ALL + 'restock = { vendor = "Wyn", items = { Arrow = 60 } }',
    "Ivo": _ALL
    + 'buff = { lines = ["strength", "endurance", "armor"] }\n'
    + 'restock = { vendor = "Wyn", items = { "Prismatic Taper" = 100 } }',
}


def week(seed, tell=lambda _line: None, days=7):
    """The mistakes, each as a rule and its evidence, and the figures of what happened."""
    outing = Week(seed, tell)
    with outing.judged() as judge:
        outing.start_farm()
        for day in range(1, days + 1):
            outing.evening(day)
    return judge.mistakes, outing.figures


class Week(Outing):
    """The camp is 70 m from the lifestone, and the arrows do not last the week."""

    def __init__(self, seed, tell):
        super().__init__(seed, tell, "week")
        operator = self.server.operator
        for build in ("soldier", "archer", "mage"):
            operator.give(self.enlist(build).name, "Pyreal", 100_000)
        operator.take("Pell", "Arrow", leave=60)
        operator.take("Ivo", "Prismatic Taper", leave=100)
        self.add_mule(at(36, 38))
        self.add_route("to-camp", "once", (0, 0), (0, 40), (40, 40))
        operator.place(Vendor(position=at(40, 37), name="Wyn", sells=("Arrow", "Prismatic Taper")))
        loot = {"Pyreal": 300, "Apple": 1, "Pants": 1}
        operator.add_camp(Camp(position=at(50, 55), name="Mirefang Prowler", count=3, respawn=90, loot=loot))
        hunt = f'hunt = {{ route = "to-camp", loot = "hunter.utl", mule = "{MULE}" }}'
        self.declare(f"{hunt}\n{_SCHEDULE}", _KEYS, mule=_SCHEDULE)
        self.judge.wanted = WANTED
        self.set_link(Faults(loss=0.02, delay=0.04))
        self.set_wall_clock("2027-01-04T19:59:00+01:00")
        self._opens = self.now + 60

    def evening(self, day):
        self.judge.on_duty = False
        self.run_for(self._opens - self.now)
        self.judge.go_on_duty()
        xp, apples = [each.xp for each in self.hunters], possessions.count(self.mule, "Apple")
        incidents = self._kill_a_hunter, self._restart
        for incident in (*incidents, self.random.choice(incidents)):
            self.timers.after(self.random.uniform(30, WINDOW - LAST_CALL - 60), incident)
        self.run_for(WINDOW - LAST_CALL)
        kills = self.figures["kills"]
        self.run_for(LAST_CALL)
        status = [(each.state, each.play) for each in self.live.status.accounts]
        self.judge.on_duty = False
        self.run_for(GRACE)
        for failure, holds in {
            "the hunt was not on at the end": self.figures["kills"] == kills,
            "a hunter has gained no XP": any(
                each.xp == was for each, was in zip(self.hunters, xp, strict=True)
            ),
            "the mule has got nothing": possessions.count(self.mule, "Apple") == apples,
            "a corpse is not recovered": self.judge.unrecovered(),
            "somebody has stayed online": self.world.players,
        }.items():
            if holds:
                self.judge.accuse(PERSON, f"on day {day} {failure}: {status}")
        self._opens += DAY

    def _kill_a_hunter(self):
        hunter = self.random.choice(self.hunters)
        if self.server and hunter.online and not hunter.player.dying:
            self.tell(f"INCIDENT death, {hunter.name}")
            self.figures["incidents: death"] += 1
            self.server.operator.kill(hunter.name)
        else:
            self.timers.after(10, self._kill_a_hunter)

    def _restart(self):
        if self.server:
            self.tell("INCIDENT restart")
            self.figures["incidents: restart"] += 1
            self.stop_server()
            self.timers.after(self.random.uniform(5, 60), self.start_server)
