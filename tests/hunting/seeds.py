"""One seed: a small hunt among bystanders, pets and NPCs, while the link, the server and the farm fail."""

from functools import partial

from farm.sim.link import NO_FAULTS
from farm.sim.world.creatures import Camp
from farm.sim.world.fixtures import Npc, Pet, Vendor
from farm.sim.world.geography import distance, shifted
from farm.sim.world.sheets import PLAYER_KILLER
from farm.sim.world.terrain import Wall
from tests.hunting.judge import ITEMS, STALLS
from tests.hunting.outing import MULE, WANTED, Outing, at
from tests.hunting.puppet import Puppet

PREY, PERSON = "Mirefang Prowler", "Wren"
STORM = 20.0
"""The seconds in which incidents strike."""
PATIENCE = 900.0
"""The seconds in which the hunt must be finished after that."""
_LOOT = {"Pyreal": 20, "Ring": 1, "Apple": 2, "Dagger": 1, "Pants": 1}
_PIECES = {"Ring", "Dagger"}
_NPC_COLOUR = 8


def hunt(seed, tell=lambda _line: None):
    """The mistakes, each as a rule and its evidence, and the figures of what happened."""
    trial = Trial(seed, tell)
    with trial.judged() as judge:
        trial.play()
    return judge.mistakes, trial.figures


class Trial(Outing):
    """A `hasty` one ends at its first mistake, and has little patience."""

    def __init__(self, seed, tell=lambda _line: None, *, hasty=False):
        super().__init__(seed, tell)
        self._hasty = hasty
        self.way = ("spot", "route", "spot", "follow")[seed % 4]
        self._north = 14 if self.way == "spot" else 34
        """Where the camp is."""
        self._gathered = False
        self._walled = self._cramped = self._forgetful = False
        """A wall excuses monsters and corpses, full packs loot, and a killed farm the hand-over."""
        self.judge.wanted = WANTED
        self._form_the_party()
        self._fill_the_ground()

    def _chance(self, share):
        return self.random.random() < share

    def _somewhere(self):
        return at(self.random.uniform(-9, 9), self._north + self.random.uniform(-9, 6))

    def _form_the_party(self):
        random, operator, keys = self.random, self.server.operator, {}
        for build in random.sample(["soldier", "archer", "mage"], k=random.choice([1, 2, 2, 3])):
            hunter = self.enlist(build)
            if self._chance(0.2):
                self._cramped = True
                hunter.item_slots = len(hunter.items) + random.randint(0, 3)
            if build == "archer" and self._chance(0.5):
                operator.take(hunter.name, "Arrow", leave=2)
                operator.give(hunter.name, "Arrow", 400)
            keys[hunter.name] = "heal = true" * self._chance(0.3)
        if len(self.hunters) > 1 and self._chance(0.1):
            operator.set_property(self.hunters[-1].name, PLAYER_KILLER, 4)
        table = ['loot = "hunter.utl"', random.choice(['spare = ["Cow"]', 'only = ["Prowler"]'])]
        if self._chance(0.6):
            self.add_mule(at(random.uniform(2, 6), self._north - 12))
            table.append(f'mule = "{MULE}"')
        more = ""
        if self.way == "route":
            self.add_route("way", "linear", (0, 0), (0, self._north - 8))
            table.append('route = "way"')
        elif self.way == "follow":
            more = f'follow = "{PERSON}"\nguests = ["{PERSON}"]\ninvite_guests = "online"'
            self.judge.friends.add(PERSON)
            Puppet(self, PERSON, at(0, 2), random.choice(["soldier", "archer"]), self._persons_prey)
        self.declare(f"hunt = {{ {', '.join(table)} }}\n{more}", keys)
        self.tell(self.text)

    def _persons_prey(self, person):
        """The person sets off once the party has gathered, and then waits for nobody."""
        self._gathered |= all(
            each.fellowship is person.character.fellowship is not None for each in self.hunters
        )
        prey = self._prey() if self._gathered else []
        return min(prey, key=lambda each: distance(each.position, person.character.position), default=None)

    def _fill_the_ground(self):
        random, operator = self.random, self.server.operator
        loot = {name: _LOOT[name] for name in random.sample(list(_LOOT), k=2)}
        self._camp = Camp(
            position=at(0, self._north),
            name=PREY,
            count=random.randint(2, 3),
            health=random.choice([30, 60]),
            radius=6,
            sight=random.choice([3, 10, 18]),
            loot=loot,
        )
        operator.add_camp(self._camp)
        operator.add_camp(Camp(position=self._somewhere(), name="Cow", fights=False))
        operator.add_camp(
            Camp(position=self._somewhere(), name="Herald", fights=False, radar_colour=_NPC_COLOUR)
        )
        self.judge.spared = {"Cow", "Herald"}
        # Names that mislead.
        operator.place(Npc(position=self._somewhere(), name=PREY, takes_anything=True))
        operator.place(Vendor(position=self._somewhere(), name="Prowler the Grocer"))
        lair = at(random.uniform(-6, 6), self._north - random.uniform(5, 9))
        beside = shifted(lair, random.uniform(-6, 6), 2, 0)
        rival = Puppet(self, "Prowler", beside, random.choice(["soldier", "archer"]), self._rivals_prey)
        operator.place(Pet(position=self._somewhere(), name=PREY, owner=rival.character.guid))
        health = random.choice([20, 100, 3000])
        self._rivals_camp = Camp(position=lair, name=PREY, health=health, sight=1, loot={"Ring": 1})
        if self._chance(0.5):
            operator.add_camp(self._rivals_camp)
        if self._chance(0.1):
            self._walled, (x, y, _) = True, at(0, self._north - 3).origin
            operator.build(Wall(cell=at(0, 0).cell, start=(x - 4, y), end=(x + 4, y)))

    def _rivals_prey(self, rival):
        """Whatever attacks it, and else its own monster."""
        attackers = (each for each in self._prey() if each.target is rival.character.player)
        own = (each for each in self.world.monsters.values() if each.camp is self._rivals_camp and each.alive)
        return next(attackers, None) or next(own, None)

    def _prey(self):
        return [each for each in self.world.monsters.values() if each.camp is self._camp and each.alive]

    def play(self):
        random = self.random
        self.figures[f"hunts: {self.way}"] += 1
        self.run_for(random.choice([0, 10, 10]))  # the stranger's head start
        self.start_farm()
        self.run_until_ready()
        self.draw_link(worst_loss=0.2)
        incidents = (
            *(
                self._death,
                self._relog,
                self._cut_off,
                self._outage,
                self._stall,
                self._kill_the_farm,
                self._restart,
            ),
            *(self._vanishing_corpse, self._vanishing_monster, self._ghost),
        )
        for incident in random.choices(incidents, (4, 2, 1, 2, 1, 1, 1, 2, 1, 1), k=random.randint(0, 3)):
            self.later(random.uniform(2, STORM), partial(self.strike, incident, self.hunters))
        self.later(STORM, partial(self.set_link, NO_FAULTS))
        began, ends = self.now, self.now + STORM + (STORM if self._hasty else PATIENCE)
        while (self.now < self.calm_at or self._left_to_do()) and self.now < ends:
            self.run_for(1)
            if self._hasty and self.judge.mistakes:
                return
        self.figures["seconds"] += round(self.now - began)
        if left := self._left_to_do():
            rule, evidence = left
            self.judge.accuse(rule, f"{evidence}: {[each.play for each in self.live.status.accounts]}")

    def _left_to_do(self):
        """So a reason in `status` is no excuse for giving up."""
        if corpses := self.judge.unrecovered():
            return ITEMS, f"the {corpses[0].name} is not recovered"
        if not self._walled and (prey := self._prey()):
            return STALLS, f"{len(prey)} monsters are left"
        hunters = {each.guid for each in self.hunters}
        corpses = (each for each in self.world.corpses.values() if each.killer in hunters)
        loot = [item.name for each in corpses for item in each.items.values() if item.name in WANTED]
        if loot and not (self._walled or self._cramped):
            return STALLS, f"{loot} is not looted"
        loot = [item.name for each in self.hunters for item in each.items.values() if item.name in _PIECES]
        if loot and self.mule and not self._forgetful:
            return STALLS, f"{loot} is not handed over"
        return None

    # Incidents.

    def _death(self, hunter):
        super()._death(hunter)
        self.later(10, lambda: None)

    def _kill_the_farm(self, hunter):
        super()._kill_the_farm(hunter)
        self._forgetful = True

    def _restart(self, _hunter):
        self.stop_server()
        self.later(self.random.uniform(2, 20), self.start_server)

    def _vanishing_corpse(self, _hunter):
        for corpse in [each for each in self.world.corpses.values() if not each.of_player]:
            self.server.operator.remove(corpse.guid)

    def _vanishing_monster(self, _hunter):
        for monster in self._prey()[:1]:
            self.server.operator.remove(monster.guid)

    def _ghost(self, _hunter):
        """A monster goes, and nobody is told."""
        for monster in self._prey()[:1]:
            for watcher in monster.watchers:
                watcher.known.pop(monster)
            monster.watchers.clear()
            self.server.operator.remove(monster.guid)
