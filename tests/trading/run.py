"""One seed: two characters carry out their user's orders at once, while the link and the farm fail."""

from functools import cache, partial
from unittest.mock import patch

from structlog.testing import capture_logs

from farm.play.goals import Do
from farm.play.owners import FullArbiter
from farm.runtime.actions.carry import MoveItem, PickUp
from farm.runtime.routes import routes_of
from farm.sim import dispatch
from farm.sim.link import NO_FAULTS
from farm.sim.world.fixtures import Vendor
from farm.sim.world.geography import START, shifted
from farm.wire.appraisal import Appraise
from farm.wire.items import Drop, DropPart, Give, Merge, PutInContainer, Split, Wield
from farm.wire.vendors import Buy, Sell
from tests.trading.judge import Judge
from tests.trading.orders import NAMES, ON_THE_GROUND, RESTOCKED, STOCK, VENDOR, WARES, draw_orders, outfit
from tests.trials import TrialRig
from tests.virtual import config_from

ORDERS_EACH = 6
PATIENCE = 3600
"""The seconds in which all orders must be answered, and again in which the farm must recover."""
_WATCHED = (Buy, Sell, Give, Drop, DropPart, Merge, Split, PutInContainer, Wield, Appraise)
_AFTERMATH, _SETTLING = 30, 12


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


class Run(TrialRig):
    longest_stall = 40

    def __init__(self, seed, tell):
        super().__init__("trading", seed, tell)
        random = self.random
        restocks = seed % 3 == 0
        self.config = _config(restocks=restocks)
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
        self.orders = {label: draw_orders(random, label, ORDERS_EACH, restocks=restocks) for label in NAMES}
        self.judge = Judge(self)
        self._open = dict.fromkeys(NAMES)
        self._free_at = dict.fromkeys(NAMES, 0.0)
        self._risk = random.choice([0.03, 0.1, 0.2])
        """The chance of an incident at each order, and at each request that reaches the server."""

    def play(self):
        self.start_farm()
        self.run_until_ready()
        self.draw_link(worst_loss=0.25)
        ends = self.now + PATIENCE
        while any([self._attend(label) for label in NAMES]) and self.now < ends:  # noqa: C419
            self._run(lambda: any(each and each.replies for each in self._open.values()), self.now + 1)
        self._risk = 0
        self.set_link(NO_FAULTS)
        self.run_for(max(self.calm_at + _AFTERMATH - self.now, 0))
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

    # The user.

    def _attend(self, label):
        """Give the account its next order, if it is free for one. Returns whether any is left."""
        if order := self._open[label]:
            if not (order.replies or order.orphaned):
                return True
            self.tell(f"{order} -> {order.result or order.replies}")
            self._open[label], self._free_at[label] = None, self.now + self.random.choice([0, 0, 1, 4])
        order = next((each for each in self.orders[label] if each.given_at is None), None)
        if order and self.running and self.now >= self._free_at[label] and self._is_in(label, "in_world"):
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
        self.timers.at(self.now + 0.5, lambda: self.running and self.command(order.label, step))

    # Incidents.

    def _tempt_fate(self, within):
        if self.random.random() < self._risk:
            incidents = (
                self._kill_the_farm,
                self._kill_the_farm,
                self._relog,
                self._relog,
                self._cut_off,
                self._outage,
                self._stall,
                self._death,
            )
            seconds, incident = self.random.uniform(0, within), self.random.choice(incidents)
            self.later(seconds, partial(self.strike, incident, list(self.characters.values())))

    def _kill_the_farm(self, character):
        super()._kill_the_farm(character)
        for order in filter(None, self._open.values()):
            order.orphaned = not order.replies
