"""One seed: two characters carry out their user's orders at once, while the link and the farm fail."""

from collections import Counter
from functools import cache, partial
from random import Random
from unittest.mock import patch

from structlog.testing import capture_logs

from farm.play.goals import Do
from farm.play.owners import FullArbiter
from farm.runtime.actions.carry import MoveItem, PickUp
from farm.runtime.routes import routes_of
from farm.sim import dispatch
from farm.sim.link import NO_FAULTS, Faults
from farm.sim.world.fixtures import Vendor
from farm.sim.world.geography import START, shifted
from farm.wire.appraisal import Appraise
from farm.wire.items import Drop, DropPart, Give, Merge, PutInContainer, Split, Wield
from farm.wire.vendors import Buy, Sell
from tests.trading.judge import Judge
from tests.trading.orders import NAMES, ON_THE_GROUND, RESTOCKED, STOCK, VENDOR, WARES, draw_orders, outfit
from tests.virtual import Rig, config_from

ORDERS_EACH = 6
PATIENCE = 3600
"""The seconds in which all orders must be answered, and again in which the farm must recover."""
_WATCHED = (Buy, Sell, Give, Drop, DropPart, Merge, Split, PutInContainer, Wield, Appraise)
_SETTLING = 12


def run(seed, tell=lambda _line: None):
    """The mistakes, each as a rule and its evidence, and the figures of what happened."""
    trial = Run(seed, tell)
    watched = {kind: partial(trial.arrives, dispatch.IN_WORLD[kind]) for kind in _WATCHED}
    steps = dict.fromkeys((PickUp, MoveItem), lambda step, _world: Do(step))
    routes_of.cache_clear()  # the table of handlers is made once for all sessions
    try:
        with (
            patch.dict(dispatch.IN_WORLD, watched),
            patch.dict(FullArbiter.GOALS, steps),
            capture_logs() as logs,
        ):
            trial.play()
        return trial.judge.verdict(logs), trial.figures
    finally:
        routes_of.cache_clear()
        trial.discard()


@cache
def _config(*, restocks):
    duty = f'restock = {{ vendor = "{VENDOR}", items = {{ "{RESTOCKED}" = {STOCK} }} }}\n' if restocks else ""
    return config_from(f"[accounts.orla]\n{duty}[accounts.pell]\n{duty}")


class Run(Rig):
    def __init__(self, seed, tell):
        super().__init__(seed=seed)
        self.random = random = Random(f"trading {seed}")
        self.figures = Counter()
        self.tell = lambda line: tell(f"{self.now:9.3f} {line}")
        self._restocks = seed % 3 == 0
        self.characters = {}
        for label, name in NAMES.items():
            (character,) = self.add(label, name, wielded=["Long Sword", "Shirt"])
            character.position = character.lifestone = shifted(
                START, random.uniform(-3, 3), random.uniform(-3, 3), 0
            )
            outfit(random, character, self.server.operator)
            self.characters[label] = character
        self.server.operator.place(
            Vendor(name=VENDOR, position=shifted(START, 0, random.uniform(4, 8), 0), sells=WARES)
        )
        self.orders = {
            label: draw_orders(random, label, ORDERS_EACH, restocks=self._restocks) for label in NAMES
        }
        self.judge = Judge(self)
        self._open = dict.fromkeys(NAMES)
        self._free_at = dict.fromkeys(NAMES, 0.0)
        self._running = False
        self._calm_at = 0.0
        self._risk = random.choice([0.03, 0.1, 0.2])
        """The chance of an incident at each order, and at each request that reaches the server."""

    def play(self):
        random = self.random
        self._start_farm()
        self.run_until_ready()
        loss = random.choice([0, 0.05, 0.1, 0.25])
        self._set_link(
            Faults(loss=loss, duplication=loss / 2, reordering=loss, delay=random.choice([0, 0.04, 0.15]))
        )
        ends = self.now + PATIENCE
        while any([self._attend(label) for label in NAMES]) and self.now < ends:  # noqa: C419
            self._run(lambda: any(each and each.replies for each in self._open.values()), self.now + 1)
        self._risk = 0
        self._set_link(NO_FAULTS)
        self.run_for(max(self._calm_at - self.now, 0))
        ends = self.now + PATIENCE
        while self.now < ends:
            self._run(self._is_calm, ends)
            if not self._run(lambda: not self._is_calm(), self.now + _SETTLING):
                self.judge.compare_tables()
                break
        else:
            self.judge.accuse("the farm recovers", self.status)

    def arrives(self, rule, shard, player, message):
        """The server is about to act on a request."""
        self.tell(f"    {player.name} sends {message}")
        self.judge.witness(player, message)
        rule(shard, player, message)
        if not isinstance(message, Appraise):
            self._tempt_fate(self.random.choice([0, 0.05, 0.6]))

    def _is_calm(self):
        ports = self.network.sockets.keys() - self.network.dead_ports
        players = [each.player for each in self.characters.values()]
        return self.live.status.ready and all(
            each and each.session.address[1] in ports and not (each.busy or each.in_portal_space)
            for each in players
        )

    def _set_link(self, faults):
        self.network.up.faults = self.network.down.faults = faults

    # The user.

    def _attend(self, label):
        """Give the account its next order, if it is free for one. Returns whether any is left."""
        if order := self._open[label]:
            if not (order.replies or order.orphaned):
                return True
            self.tell(f"{order} -> {order.result or order.replies}")
            self._open[label], self._free_at[label] = None, self.now + self.random.choice([0, 0, 1, 4])
        order = next((each for each in self.orders[label] if each.given_at is None), None)
        if order and self._running and self.now >= self._free_at[label] and self._is_in(label, "in_world"):
            self.tell(order)
            order.given_at = self.now
            self._give(order)
            self._tempt_fate(2)
        return order is not None

    def _give(self, order):
        """Picking up and stowing have no verb, so the account gets the step that a duty would take."""
        character = self.characters[order.label]
        if order.verb == "restock":
            self.server.operator.take(character.name, RESTOCKED)
            self._free_at[order.label] = self.now + self.random.uniform(0, 5)
            return
        if order.verb == "pick up":
            amount = self.random.randint(1, 5) if order.item == ON_THE_GROUND[0] else 1
            thing = self.server.operator.lay(order.item, amount, shifted(character.position, 2, 0, 0))
            order.count, step = amount, PickUp(thing.guid, spare=0)
        elif order.verb == "stow":
            step = MoveItem(
                next((each.guid for each in character.items.values() if each.name == order.item), 0)
            )
        else:
            order.replies = self.submit(order.verb, **order.arguments)
            self._open[order.label] = order
            return
        self._free_at[order.label] = self.now + self.random.uniform(1, 3)
        self.timers.at(self.now + 0.5, lambda: self._running and self.command(order.label, step))

    # Incidents.

    def _tempt_fate(self, within):
        if self.random.random() < self._risk:
            incidents = (
                self._kill,
                self._kill,
                self._relog,
                self._relog,
                self._cut_off,
                self._outage,
                self._stall,
                self._death,
            )
            self._later(self.random.uniform(0, within), partial(self._strike, self.random.choice(incidents)))

    def _strike(self, incident):
        character = self.characters[self.random.choice(list(NAMES))]
        if self._running and character.online and not self.network.frozen:
            name = incident.__name__.strip("_").replace("_", " ")
            self.tell(f"  INCIDENT {name}, {character.name}")
            self.figures[f"incidents: {name}"] += 1
            incident(character)

    def _later(self, seconds, act):
        self._calm_at = max(self._calm_at, self.now + seconds + 30)
        self.timers.at(self.now + seconds, act)

    def _start_farm(self):
        self._running = True
        self.launch(_config(restocks=self._restocks))

    def _kill(self, _character):
        self.crash()
        self._running = False
        for order in filter(None, self._open.values()):
            order.orphaned = not order.replies
        self._later(self.random.choice([0.5, 5, 70]), self._start_farm)

    def _relog(self, character):
        self.server.operator.log_off(character.name)

    def _death(self, character):
        self.server.operator.kill(character.name)

    def _cut_off(self, character):
        self.network.dead_ports.add(character.player.session.address[1])

    def _outage(self, character):
        """In one direction, and for some seeds longer than an action waits for its answer."""
        port, ends = character.player.session.address[1], self.now + self.random.uniform(2, 28)
        direction = self.random.choice(["drop_up", "drop_down"])
        setattr(self.network, direction, lambda _data, other: other == port and self.now < ends)
        self._later(ends - self.now, lambda: None)

    def _stall(self, _character):
        self.network.frozen = True
        self._later(self.random.uniform(2, 40), partial(setattr, self.network, "frozen", False))
