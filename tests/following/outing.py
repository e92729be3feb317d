"""A whole farm behind the person, over the whole course."""

from farm.sim.link import NO_FAULTS, Faults
from farm.transport.handshake import Credentials
from tests.following.course import FULL, Course
from tests.following.judge import Judge, legal_speed
from tests.following.lines import VirtualLine
from tests.following.person import Person
from tests.following.wiretap import Wiretap
from tests.virtual import PASSWORD, Rig

LEADER = "Wren"
NAMES = ("Orla", "Pell", "Ivo", "Kell", "Maud", "Nye", "Sabe", "Tam")
RUN = 300
"""Everybody's Run skill, which gives 10.6 m/s."""
LOSSY = Faults(loss=0.05, delay=0.04)
CATCHES_UP_WITHIN = 20


class Outing(Rig):
    """The faults begin once everybody stands at the start, and strike the person's line too."""

    def __init__(self, seed=0, plan=FULL, *, followers=8, by_mouse=False):
        super().__init__(seed=seed)
        self.course = course = Course(plan)
        course.build(self.server)
        self.wiretap = self.network.wiretap = Wiretap()
        self.leader = self._add(LEADER, course.start)
        self.followers = [self._add(NAMES[each], course.beside_the_start(each)) for each in range(followers)]
        credentials = Credentials(LEADER, PASSWORD)
        self.person = Person(credentials, course.ground, legal_speed(RUN), by_mouse=by_mouse, seed=seed)
        self.line = VirtualLine(self, self.person)

    def gather(self):
        account = '[accounts.{0.account.login}]\ncharacter = "{0.name}"\nfollow = "{1}"\n'
        self.start("".join(account.format(each, LEADER) for each in self.followers))
        self.run_until(lambda: self.live.status.ready and self.person.idle)
        self.run_for(3)
        return self

    def walk(self, faults=NO_FAULTS):
        self.network.up.faults = self.network.down.faults = faults
        self.line.take(self.course.way)
        self.run_until(lambda: self.person.idle, within=300)
        self.run_for(CATCHES_UP_WITHIN)
        return self

    def figures(self):
        """Each follower's, in order."""
        judge = Judge(self.course.ground, self.wiretap.doors)
        return [
            judge.follower(self.wiretap.tracks[each.guid], self.person.path, legal_speed(RUN), rank)
            for rank, each in enumerate(self.followers)
        ]

    def _add(self, name, position):
        (character,) = self.add(name.lower(), name, level=40)
        character.position = position
        self.server.operator.set_run_skill(name, RUN)
        return character
