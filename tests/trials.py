"""What the trials of hunting and of trading share: the incidents, and the command line that runs seeds."""

from argparse import ArgumentParser
from collections import Counter
from functools import partial
from math import inf
from random import Random

from farm.sim.link import Faults
from tests.virtual import Rig

say = partial(print, flush=True)


class TrialRig(Rig):
    """Tells its story, counts what happens, and suffers incidents. A subclass gives the farm's `config`."""

    longest_stall = 25

    def __init__(self, name, seed, tell):
        super().__init__(seed=seed)
        self.random = Random(f"{name} {seed}")
        self.tell = lambda line: tell(f"{self.now:9.3f} {line}")
        self.figures = Counter()
        self.running = False
        self.calm_at = 0.0
        """When all that was put off until `later` is over."""
        self.blind_until = -inf
        """Until then a link is down, so that a character may be behind the times."""

    def start_farm(self):
        self.running = True
        self.launch(self.config)

    def set_link(self, faults):
        self.network.up.faults = self.network.down.faults = faults

    def draw_link(self, worst_loss):
        loss, delay = self.random.choice([0, 0.05, 0.1, worst_loss]), self.random.choice([0, 0.04, 0.15])
        self.set_link(Faults(loss=loss, duplication=loss / 2, reordering=loss, delay=delay))

    def later(self, seconds, act):
        self.calm_at = max(self.calm_at, self.now + seconds)
        self.timers.at(self.now + seconds, act)

    def strike(self, incident, characters):
        """Let the incident befall one of them, unless another is in its way."""
        character = self.random.choice(characters)
        if self.running and self.server and character.online and not self.network.frozen:
            name = incident.__name__.strip("_").replace("_", " ")
            self.tell(f"INCIDENT {name}, {character.name}")
            self.figures[f"incidents: {name}"] += 1
            incident(character)

    # Incidents.

    def _death(self, character):
        self.server.operator.kill(character.name)

    def _relog(self, character):
        self.server.operator.log_off(character.name)

    def _cut_off(self, character):
        self.network.dead_ports.add(character.player.session.address[1])

    def _outage(self, character):
        """In one direction, and for some seeds longer than an action waits for its answer."""
        port, ends = character.player.session.address[1], self.now + self.random.uniform(2, 28)
        direction = self.random.choice(["drop_up", "drop_down"])
        setattr(self.network, direction, lambda _data, other: other == port and self.now < ends)
        self._blind(ends - self.now, lambda: None)

    def _stall(self, _character):
        self.network.frozen = True
        seconds = self.random.uniform(2, self.longest_stall)
        self._blind(seconds, partial(setattr, self.network, "frozen", False))

    def _kill_the_farm(self, _character):
        self.crash()
        self.running = False
        self.later(self.random.choice([0.5, 5, 70]), self.start_farm)

    def _blind(self, seconds, then):
        self.blind_until = max(self.blind_until, self.now + seconds)
        self.later(seconds, then)


def seeds_parser(package, description):
    parser = ArgumentParser(prog=f"python -m {package}", description=description)
    parser.add_argument("--seeds", type=int, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--replay", type=int, metavar="SEED", help="tell the story of one seed")
    return parser


def run_seeds(play, usual_count, arguments):
    """Print each seed's first mistake under each rule, and the figures of all. Returns whether any failed."""
    seeds = range(arguments.first, arguments.first + (arguments.seeds or usual_count))
    if arguments.replay is not None:
        seeds, play = [arguments.replay], partial(play, tell=say)
    total, failed = Counter(), 0
    for seed in seeds:
        mistakes, figures = play(seed)
        total.update(figures)
        failed += bool(mistakes)
        for rule, evidence in dict(reversed(mistakes)).items():
            say(f"FAILED seed {seed}, {rule}: {evidence}")
    for name, count in sorted(total.items()):
        say(f"{count:8,} {name}")
    say(f"{len(seeds) - failed:,} of {len(seeds):,} seeds without a mistake")
    return failed > 0
