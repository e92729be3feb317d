"""Two buffers keep a fellowship buffed through relogs, deaths and loss. Only the server's state is judged."""

from collections import Counter, defaultdict
from itertools import cycle, groupby
from random import Random
from typing import NamedTuple

from farm.model.buff_lines import BANES
from farm.runtime.login.lifecycle import Disconnect
from farm.sim.link import Faults
from tests.buffing.party import NAMES, Party, buffs_of

LOSSY = Faults(loss=0.1, delay=0.04)
ROUND = 3600 - 300
"""Level 7 lasts an hour, and is renewed five minutes before its end."""
SAMPLE = 5.0
MOST_CASTS = 1.1
REBUFFED_WITHIN = 900


class Figures(NamedTuple):
    buffs: int
    relogs: int
    deaths: int
    lapses: int
    least_left: float
    """The fewest seconds that any buff had left."""
    casts: int
    casts_per_buff_and_round: float
    recharges_per_buff: float
    longest_rebuff: float
    """The seconds from a death until the character had all its buffs again."""
    longest_refusal: int
    """The most refusals of one kind that a caster got in a row."""

    @property
    def faults(self):
        limits = {
            "lapses": 0,
            "casts_per_buff_and_round": MOST_CASTS,
            "recharges_per_buff": 1,
            "longest_rebuff": REBUFFED_WITHIN,
            "longest_refusal": 3,
        }
        return [
            f"{name} is {getattr(self, name)}" for name, most in limits.items() if getattr(self, name) > most
        ]


class Shift(Party):
    def __init__(self, seed=0, size=9, buff="true"):
        super().__init__(LOSSY, seed)
        supplies = {"Prismatic Taper": 2000, "Platinum Scarab": 200}
        for name, build in zip(NAMES[:2], ("mage", "healer"), strict=True):
            self.join(name, build, f"buff = {buff}", items=supplies)
        for name, build in zip(NAMES[2:size], cycle(("soldier", "archer", "mage"))):
            self.join(name, build, wielded=["Kite Shield"] if build == "soldier" else [])
        self._random = Random(seed)
        self._relogs, self._lapses, self._least_left = 0, [], float(ROUND)
        self._seen = {name: (0, set()) for name in self.members}
        """Each character's deaths and lines, at the last sample."""
        self._ever = defaultdict(set)
        self._lives = {name: [self.now] for name in self.members}
        self._rebuffing, self._rebuffs = {}, [0.0]

    def work(self, seconds, between_incidents=1200):
        """The buffers get their share of the incidents, and the last of those leaves time to recover."""
        self.gather()
        end, victims = self.now + seconds, []
        incidents = cycle((self._relog, self._kill, self._cut_off))
        next_incident = self.now + between_incidents
        while self.now < end:
            self.run_for(SAMPLE)
            self._sample()
            if next_incident <= self.now < end - REBUFFED_WITHIN:
                victims = victims or self._random.sample(list(self.members), len(self.members))
                if self.account(victims[-1].lower())["state"] == "in_world":
                    next(incidents)(victims.pop())
                    next_incident = self.now + between_incidents * self._random.uniform(0.5, 1.5)
        return self

    def _relog(self, name):
        self._relogs += 1
        self.command(name.lower(), Disconnect())

    def _cut_off(self, name):
        self._relogs += 1
        self.cut_off(name.lower())

    def _kill(self, name):
        self.operator.kill(name)

    def _sample(self):
        for name, character in self.members.items():
            buffs, (deaths, before) = buffs_of(character), self._seen[name]
            if character.deaths > deaths:
                self._lives[name].append(self.now)
                self._rebuffing.setdefault(name, self.now)
                before = before.intersection(BANES)
            self._lapses += [(self.now, name, line) for line in before - buffs.keys()]
            self._least_left = min([self._least_left, *(left for _, left in buffs.values())])
            self._ever[name] |= buffs.keys()
            self._seen[name] = character.deaths, set(buffs)
            if name in self._rebuffing and buffs.keys() == self._ever[name]:
                self._rebuffs.append(self.now - self._rebuffing.pop(name))

    def _rounds(self, name, line):
        """One at the start and after each death, which banes outlast, and one for each renewal."""
        starts = self._lives[name][:1] if line in BANES else self._lives[name]
        lives = zip(starts, [*starts[1:], self.now], strict=True)
        return sum(1 + (end - start) // ROUND for start, end in lives)

    def figures(self):
        casts, log = len(self.casts()), sorted(self.world.cast_log, key=lambda each: each.caster)
        buffs = [(name, line) for name, lines in self._ever.items() for line in lines]
        runs = groupby(log, key=lambda each: (each.caster, each.outcome))
        refusals = (len(list(run)) for (_, outcome), run in runs if outcome not in {"cast", "fizzled"})
        return Figures(
            buffs=len(buffs),
            relogs=self._relogs,
            deaths=sum(each.deaths for each in self.members.values()),
            lapses=len(self._lapses),
            least_left=self._least_left,
            casts=casts,
            casts_per_buff_and_round=casts / sum(self._rounds(*each) for each in buffs),
            recharges_per_buff=(Counter(each.outcome for each in log)["cast"] - casts) / casts,
            longest_rebuff=max(*self._rebuffs, *(self.now - since for since in self._rebuffing.values()), 0),
            longest_refusal=max(refusals, default=0),
        )
