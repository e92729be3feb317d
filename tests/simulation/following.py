"""A person whom some of the bots follow, through each storm and once more after it."""

from functools import partial

from farm.model.phase import PLAYING, Phase
from farm.runtime.login.lifecycle import Disconnect
from farm.transport.handshake import Credentials
from tests.following.course import SHORT, Course
from tests.following.ground import OUTDOORS, Spot
from tests.following.judge import TARGETS, Judge, TruePath, legal_speed, legs_of, top_speed
from tests.following.lines import VirtualLine
from tests.following.outing import LEADER, RUN
from tests.following.person import Footprint, Person
from tests.following.wiretap import Track, Wiretap
from tests.virtual import PASSWORD

STRAYS = 5.5
"""Metres. A bot may join a trail from 5 m, and a storm blurs the times by which it reckons one."""
FOLLOWERS_RUN = 60
"""They are slower than the leader, so they find the door shut and rely on the trail."""
_SETTLES, _CATCHES_UP = 4, 15
_LOGS_IN_WITHIN = 120


class Leader:
    """Its own line has no faults. What a storm does to the server and to characters, it does to it too."""

    def __init__(self, trial, accuse):
        self._trial, self._accuse = trial, accuse
        self._course, self._wiretap = Course(SHORT), Wiretap()
        self._judge = Judge(self._course.ground, self._wiretap.doors)
        self._line, self._persons = None, []
        trial.network.wiretap = self._wiretap
        self._course.build(trial.server)
        (self._character,) = trial.add(LEADER.lower(), LEADER)
        accounts = (trial.world.accounts[each.label] for each in trial.scenario.followers)
        self._followers = [character for account in accounts for character in account.characters]
        trial.server.operator.set_run_skill(LEADER, RUN)
        for character in self._followers:
            trial.server.operator.set_run_skill(character.name, FOLLOWERS_RUN)

    def lead_through_storm(self, seconds):
        self._go_on(self._in_storm(self._trial.now + seconds))

    def lead_in_calm(self):
        self._go_on(self._in_calm())

    def check(self):
        """The rules that no storm excuses."""
        starts = (each.start for each in self._wiretap.tracks[self._character.guid].stretches)
        stood = ([Footprint(at, Spot.of(position))] for at, position, _ in starts)
        path = TruePath([*stood, *(stretch for person in self._persons for stretch in person.path)])
        for character in self._followers:
            stretches = self._wiretap.tracks[character.guid].stretches
            runs = [leg for stretch in stretches for leg in legs_of(stretch) if leg.running]
            self._trial.witness.figures["metres followed"] += round(sum(leg.metres for leg in runs))
            if (speed := top_speed(runs) / legal_speed(FOLLOWERS_RUN)) > TARGETS["speed"]:
                self._accuse("no faster than legal", f"{character.name} ran at {speed:.2f} times its speed")
            for at, spot in (each for leg in runs for each in leg.footprints(2.0)):
                if path.nearest(spot)[0] > STRAYS:
                    self._accuse("only walked ground", f"{character.name} was at {spot} at {at:.3f}")
                    break

    def _go_on(self, script):
        """A script yields the seconds to wait."""
        if (seconds := next(script, None)) is not None:
            self._trial.after(seconds, partial(self._go_on, script))

    def _in_storm(self, end):
        while self._trial.now < end:
            if (yield from self._log_in(end)) and any(each.online for each in self._followers):
                yield from self._lap(end)
                yield from self._vanish()
            yield 1
        yield from self._leave()

    def _in_calm(self):
        trial = self._trial
        end = trial.now + _LOGS_IN_WITHIN
        assert (yield from self._log_in(end)), "the person cannot log in"
        present = {each: each.player for each in self._followers if each.online}
        began = trial.now
        yield from self._lap(end + _LOGS_IN_WITHIN)
        yield _CATCHES_UP
        for character, player in present.items():
            if character.player is player and not player.logging_off:
                self._check_lap(character, began)
        yield from self._vanish()
        yield from self._leave()

    def _check_lap(self, character, began):
        whole = self._wiretap.tracks[character.guid]
        first, *later = (each for each in whole.stretches if each.start.at >= began)
        track = Track([first._replace(teleported=False), *later], whole.datagrams)
        last_rank = len(self._trial.scenario.followers) - 1
        figures = self._judge.follower(
            track, self._line.person.path[-3:], legal_speed(FOLLOWERS_RUN), last_rank
        )
        if figures.mistakes:
            said = self._trial.account(character.account.login)["play"]
            self._accuse("a follower arrives", f"{character.name}: {figures.mistakes}; the farm says {said}")
        elif figures.into_wall > TARGETS["into_wall"]:
            self._accuse("never through a wall", f"{character.name} was {figures.into_wall:.2f} m into one")
        self._trial.witness.figures["laps followed in calm"] += 1

    def _log_in(self, end):
        trial = self._trial
        while trial.now < end:
            if self._line is None or self._line.person.phase is Phase.OFFLINE:
                self._connect()
            elif self._line.person.phase is Phase.IN_WORLD and self._is_served:
                return True
            yield 1
        return False

    def _connect(self):
        if self._line:
            self._line.close()
        seed = f"{self._trial.seed} {len(self._persons)}"
        person = Person(Credentials(LEADER, PASSWORD), self._course.ground, legal_speed(RUN), seed=seed)
        self._persons.append(person)
        self._line = VirtualLine(self._trial, person, sound=True)

    def _lap(self, end):
        """Everybody is brought to the start first, since a storm scatters them."""
        teleport, person = self._trial.server.operator.teleport, self._line.person
        teleport(LEADER, self._course.start)
        for number, character in enumerate(self._followers):
            teleport(character.name, self._course.beside_the_start(number))
        yield _SETTLES
        self._line.take(self._course.way)
        while person.phase in PLAYING and not person.idle and self._trial.now < end:
            yield 1
        self._line.take([])

    def _vanish(self):
        """The leader is teleported within sight, over ground that nobody has walked."""
        spot = Spot.of(self._character.position)
        if self._is_served and spot.area == OUTDOORS:
            aside = self._course.ground.position(spot._replace(y=spot.y - 30))
            self._trial.server.operator.teleport(LEADER, aside)
            yield _SETTLES

    def _leave(self):
        person = self._line.person
        if person.phase is not Phase.OFFLINE:
            person.execute(Disconnect(), self._trial.now)
            self._line.wake()
        while person.phase is not Phase.OFFLINE:
            yield 1
        self._line.close()
        self._line = None
        yield _SETTLES

    @property
    def _is_served(self):
        return self._trial.server and not self._trial.network.frozen
