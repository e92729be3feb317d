"""A fellowship with buffers on the practice server, and what the server says of its buffs."""

from collections import Counter

from farm.control.status import read_status
from farm.model.spells import shipped_spells
from farm.sim.link import NO_FAULTS
from farm.sim.play.losses import FEWER_LOSSES
from farm.sim.world.enchantments import seconds_left
from farm.sim.world.geography import shifted
from tests.virtual import Rig

NAMES = ("Orla", "Pell", "Ivo", "Kell", "Maud", "Nye", "Sabe", "Tam", "Wren")
SPELLS = shipped_spells()


def line_of(spell):
    return SPELLS[spell].line


def buffs_of(character):
    """For each line on the character or its gear, the strongest layer's level and the most seconds left."""
    layers = [(each, each.duration + each.start) for each in character.enchantments if SPELLS.get(each.spell)]
    for item in character.items.values():
        layers += [(each, seconds_left(each, character.clock)) for each in item.enchantments]
    found = {}
    for layer, left in layers:
        level, most = found.get(line_of(layer.spell), (0, 0))
        found[line_of(layer.spell)] = max(level, SPELLS[layer.spell].level), max(most, left)
    return found


class Party(Rig):
    """Its characters stand in a row, two metres apart, and are labelled by their names in lower case."""

    def __init__(self, faults=NO_FAULTS, seed=0):
        super().__init__(faults=faults, seed=seed)
        self.members = {}
        self.operator = self.server.operator
        self._keys = {}

    def join(self, name, build="soldier", keys="", level=150, **character):
        """Add a character. With `keys` of None it is not the farm's."""
        (member,) = self.add(name.lower(), name, level=level, build=build, **character)
        self.operator.set_property(name, FEWER_LOSSES, 3)  # nobody here goes back for a corpse
        first = next(iter(self.members.values()), member)
        member.position = member.lifestone = shifted(first.lifestone, 2.0 * len(self.members), 0, 0)
        self.members[name] = member
        if keys is not None:
            self._keys[name] = keys
        return member

    def config(self, fellowship=""):
        """With `fellowship` of None there is none."""
        text = "".join(f"[accounts.{name.lower()}]\n{keys}\n" for name, keys in self._keys.items())
        if fellowship is None:
            return text
        members = ", ".join(f'"{name.lower()}"' for name in self._keys)
        return f"{text}[fellowships.red]\nmembers = [{members}]\n{fellowship}\n"

    def gather(self, fellowship=""):
        self.start(self.config(fellowship)).run_until_ready(within=120)
        return self

    def visitor(self, name):
        """Somebody else logs that character in, and takes any offer of a fellowship."""
        options = "options = { FellowshipAutoAcceptRequests = true, IgnoreFellowshipRequests = false }"
        person = self.person(f"[accounts.{name.lower()}]\n{options}\n")
        self.run_until(lambda: person.live.status.ready)
        return person

    def casts(self, outcome="cast", since=0.0):
        """The casts of buffs that the server has logged, without those for recharging."""
        runs = (each for each in self.world.cast_log if each.outcome == outcome and each.time >= since)
        return [each for each in runs if SPELLS[each.spell].kind == "enchant"]

    def tally(self, since=0.0):
        """How often each line has been cast on each character."""
        return Counter((each.target, line_of(each.spell)) for each in self.casts(since=since))

    def run_until_quiet(self, within=900, quiet=12):
        """Until nothing has been cast for a while."""
        started = self.now

        def last():
            return max(self.world.cast_log[-1].time if self.world.cast_log else 0, started)

        self.run_until(lambda: self.now > last() + quiet, within)
        return self

    def missing(self, label):
        return {each["line"]: each["reason"] for each in self.one("buffs", target=label)["missing"]}

    def count_missing(self, label):
        accounts = read_status(self.live, self.now)["accounts"]
        return next(each["buffs_missing"] for each in accounts if each["account"] == label)

    def problem(self, label):
        return self.account(label)["play"]["problem"]
