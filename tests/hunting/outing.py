"""A farm whose fellowship hunts on the practice server, under the eyes of a judge."""

from contextlib import contextmanager
from functools import cache, partial
from unittest.mock import patch

from structlog.testing import capture_logs

from farm.loot.reading import parse_profile
from farm.routes.folder import RouteFolder
from farm.routes.text import parse_route
from farm.runtime.routes import routes_of
from farm.sim import dispatch
from farm.sim.world.geography import START, shifted
from tests.hunting.judge import WATCHED, Judge
from tests.loot import rule, utl
from tests.trials import TrialRig
from tests.virtual import config_from

HUNTERS = {"soldier": "Orla", "archer": "Pell", "mage": "Ivo", "healer": "Maud"}
MULE = "Tam"
WANTED = ("Pyreal", "Ring", "Apple", "Dagger")
"""What the profile takes."""
_NAME_MATCHES, _NAME = 1, 1
_PROFILE = utl(rule((_NAME_MATCHES, f"^({'|'.join(WANTED)})$", _NAME)))

_config = cache(config_from)


def at(east, north):
    """So many metres from the lifestone."""
    return shifted(START, east, north, 0)


class Outing(TrialRig):
    """Everybody begins at the lifestone. The config can name any of `routes`, and a profile of `WANTED`."""

    def __init__(self, seed=0, tell=lambda _line: None, name="hunting"):
        super().__init__(name, seed, tell)
        self.hunters, self.mule, self.routes = [], None, {}
        self.text = ""
        self.judge = Judge(self)

    def enlist(self, build, level=40, **more):
        (hunter,) = self.add(HUNTERS[build].lower(), HUNTERS[build], level=level, build=build, **more)
        hunter.position, hunter.lifestone = at(-len(self.hunters), 0), START
        self.hunters.append(hunter)
        return hunter

    def add_mule(self, position):
        (self.mule,) = self.add(MULE.lower(), MULE, level=40, build="soldier")
        self.mule.position = self.mule.lifestone = position

    def add_route(self, name, kind, *corners):
        places = (at(*each) for each in corners)
        points = (f"point 0x{each.cell:08X} {' '.join(map(str, each.origin))}" for each in places)
        self.routes[name] = parse_route(
            name, "\n".join(["acfarm route 1", f"kind {kind}", "verified yes", *points])
        )

    def declare(self, fellowship, accounts=None, mule=""):
        """The keys of the fellowship, those of each hunter by name, and the mule's."""
        labels = [each.account.login for each in self.hunters]
        tables = [
            f"[accounts.{each.account.login}]\n{(accounts or {}).get(each.name, '')}" for each in self.hunters
        ]
        if self.mule:
            tables.append(f"[accounts.{MULE.lower()}]\noptions = {{ AllowGive = true }}\n{mule}")
        self.text = "\n".join(
            [*tables, f'[fellowships.red]\nleader = "{labels[0]}"\nmembers = {labels}', fellowship]
        )

    @property
    def config(self):
        return _config(self.text)

    def set_link(self, faults):
        super().set_link(faults)
        self.judge.lossy |= faults.loss > 0

    @contextmanager
    def judged(self):
        """Play inside this. Afterwards `judge.mistakes` has each broken rule, with its evidence."""
        watched = {kind: partial(self._arrives, dispatch.IN_WORLD[kind]) for kind in WATCHED}
        routes_of.cache_clear()  # the table of handlers is made once, and a sabotage may have changed one
        try:
            with (
                patch.dict(dispatch.IN_WORLD, watched),
                patch.object(RouteFolder, "try_load", lambda _, name: self.routes[name]),
                patch(
                    "actors.coordinator.profile_named", lambda *_: parse_profile(_PROFILE, clock=lambda: 0)
                ),
                capture_logs() as logs,
            ):
                self.judge.begin()
                yield self.judge
            self.judge.end(logs)
        finally:
            routes_of.cache_clear()
            self.discard()

    def _arrives(self, act, shard, player, message):
        self.judge.witness(player, message)
        act(shard, player, message)
