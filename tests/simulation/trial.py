"""One seed's run: storms of faults, and after each the wait until everything is as wanted."""

import logging
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import inf
from random import Random
from unittest.mock import patch

from structlog.testing import capture_logs

from farm.history.recovery import closing_entries
from farm.planning import pacing
from farm.play.trail import MAX_STEPS
from farm.sim.world.entities import House
from farm.sim.world.geography import START, starting_place
from farm.transport.receiver import MAX_AHEAD
from tests.simulation import record, wanted
from tests.simulation.actions import ActionWitness
from tests.simulation.disk import Disk
from tests.simulation.following import Leader
from tests.simulation.footprint import longest_collections
from tests.simulation.incidents import (
    INCIDENTS,
    InjectedError,
    bad_link,
    flood_of_tells,
    near,
    user_acts,
    user_recalls,
    walk_is_disturbed,
)
from tests.simulation.network import StormyNetwork
from tests.simulation.scenario import DAY, HOUR, Scenario
from tests.simulation.user import User
from tests.simulation.witness import PRIVATE_OPTIONS, Witness
from tests.virtual import Rig, config_from, respelt

RECOVERY = 300
"""Seconds from the last fault, or the last boundary of a schedule, until everything is as wanted."""
LOOK_EVERY = 900
_POLL = 1.0
# One member of a population may be taking over from another at any time.
_HANDOVER = 30
_STAYS_SO = 10
_DISTURBED_STEPS, _DISTURBED_STRIDES = 0.2, 0.01
"""The chance of an incident at each report of a walk, and of a run."""
_FLOODED_SEEDS = 8
"""One seed in so many has a flood of tells in each storm."""
_MEETING_PLACE = replace(START, origin=(84.0, 12.0, 94.005))


class BrokenRuleError(AssertionError):
    def __init__(self, rule, evidence):
        super().__init__(f"{rule}: {evidence}")
        self.rule = rule


@dataclass
class Result:
    digest: int
    figures: Counter
    recoveries: list[float]


def run_trial(seed, days=0, tell=lambda _line: None):
    """Raises `BrokenRuleError`. `tell` gets each incident and, at the end, each line of history."""
    trial = Trial(Scenario(seed, days), tell)
    try:
        spacing = patch.object(pacing, "SPACING_PER_ACCOUNT", trial.scenario.plan_spacing)
        with spacing, trial.witness, trial.actions, trial.watching_for_bugs():
            return trial.run()
    finally:
        trial.discard()


class Trial(Rig):
    network_type = StormyNetwork

    def __init__(self, scenario, tell):
        super().__init__(scenario.settings, seed=scenario.seed)
        self.scenario = scenario
        self.random = Random(f"trial {scenario.seed}")
        self.journal = Disk(self.timers, scenario.seed)
        self.ticket = count(1 << 32).__next__
        self.runs = 0
        self.floods = []
        """When each flood of tells was sent."""
        self.farm_running = self.server_leaving = False
        self.clock_advanced_at = -inf
        self.booted, self.borrowed, self.switched = set(), set(), set()
        """The accounts that will need their user's attention after the storm."""
        self.interrupted, self.interrupted_at = Counter(), defaultdict(lambda: -inf)
        """By label: how often, and when last, the account's actor or the whole farm was made to fail."""
        self.witness = Witness(self.network, scenario.cap, self.borrowed, self._accuse)
        self.actions = ActionWitness(self.clock, self.witness.figures, self._accuse, self._stepped)
        self.user = User(self, self._accuse, self._say)
        self.always.append(self.user.read_replies)
        self._stepped_at = {}
        self._tell = tell
        self._told = 0
        self._config = config_from(scenario.config, scenario.server_config)
        self._broken = []
        self._unfinished = 0
        self._stormy = False
        self._recoveries = []
        self.set_wall_clock(scenario.starts.isoformat())
        self._populate()
        self.leader = Leader(self, self._accuse) if scenario.followers else None

    # For incidents.

    def after(self, seconds, action):
        """The storm is not over until this has happened."""
        self._unfinished += 1

        def act():
            self._unfinished -= 1
            action()

        self.timers.at(self.now + seconds, act)

    def happen(self, incident, *arguments):
        if (details := incident(self, *arguments)) is not None:
            self.witness.figures[incident.__name__] += 1
            self._say(f"{incident.__name__}: {details}")

    def await_end_of(self, dispatcher, then=lambda: None):
        if dispatcher.living:
            self.after(0.25, partial(self.await_end_of, dispatcher, then))
        else:
            then()

    def interrupt(self, *labels):
        self.interrupted.update(labels)
        self.interrupted_at.update(dict.fromkeys(labels, self.now))

    def is_walking(self, player):
        return self.now < self._stepped_at.get(player.guid, -inf) + 1

    def start_farm(self):
        self.runs += 1
        self.farm_running = True
        latest = {}
        for entry in self.journal.entries:
            latest[entry.kind, entry.fellowship if "fellowship" in entry.kind else entry.account] = entry
        for entry in closing_entries(latest.values(), self.clock.unix_time()):
            self.journal.log(entry)
        self.launch(self._config)

    def respell_host(self):
        host = next(each for each in self.network.hosts if each != self._config.servers["home"].host)
        self._config = respelt(self._config, host)
        if self.farm_running:
            self.submit_reload(self._config)
        return host

    def crash(self):
        super().crash()
        self.journal.reopen()

    def start_server(self):
        super().start_server()
        self.server_leaving = False

    def request_if_running(self, command, label):
        if self.farm_running:
            self.submit(command, target=label)

    def any_player(self):
        players = list(self.world.players.values())
        return self.random.choice(players) if players and self.server and not self.network.frozen else None

    def connected_players(self):
        """Those whose session the farm still has."""
        ports = self.network.sockets.keys() - self.network.foreign_ports
        players = self.world.players.values() if self.server and self.farm_running else ()
        return [each for each in players if each.session.address[1] in ports and not each.logging_off]

    def any_account_actor(self):
        actors = sorted((a for a in self.dispatcher.living if str(a).startswith("account")), key=str)
        return self.random.choice(actors) if actors and self.farm_running else None

    # The run.

    def run(self):
        started = self.now
        ends = started + self.scenario.days * DAY
        self.start_farm()
        self._pass(self.random.choice([0, 0, 20]))
        while True:
            self._storm()
            self._recover()
            if self.leader:
                self._follow_in_calm()
            self._stay_calm(min(ends, self.now + self.random.uniform(1, 8) * HOUR))
            if self.now >= ends:
                break
        self.stop()
        self._pass(10)
        if self.world.players or self.world.live_sessions:
            self._accuse("as wanted", "the farm has stopped and left something on the server")
        self._pass(0)
        figures = self.witness.figures
        figures["deaths heard of"] = sum(self.witness.deaths_heard[each] for each in self.world.accounts)
        figures["account-seconds"] = (self.now - started) * len(self.scenario.accounts)
        return Result(self.network.digest, figures, self._recoveries)

    def _populate(self):
        for account in self.scenario.accounts:
            if account.levels:
                names = map(account.name, range(len(account.levels)))
                for character, level in zip(self.add(account.label, *names), account.levels, strict=True):
                    character.level = level
                    for option in PRIVATE_OPTIONS:
                        character.options = character.options.setting(option, on=self.random.random() < 0.5)
                    self._settle(character)

    def _settle(self, character):
        """Give the character places to recall to, and put the allegiance's members within reach."""
        random, scenario = self.random, self.scenario
        sworn = {member.account.label for oath in scenario.patrons.items() for member in oath}
        if character.account.login in sworn and not scenario.settings.one_spot:
            character.position = near(_MEETING_PLACE, random)
            character.lifestone = random.choice([_MEETING_PLACE, near(_MEETING_PLACE, random)])
        if random.random() < 0.5:
            character.house = House(near(character.position, random))
        if random.random() < 0.3:
            character.hometown = starting_place(random.randrange(3), 1)

    def _stepped(self, player):
        self._stepped_at[player.guid] = self.now
        chance = _DISTURBED_STRIDES if player.keys and player.keys.forward else _DISTURBED_STEPS
        ours = player.session.address[1] not in self.network.foreign_ports
        if self._stormy and ours and self.random.random() < chance:
            self.happen(walk_is_disturbed, player)

    def _storm(self):
        random, seconds = self.random, self.random.uniform(20, 120)
        self.happen(bad_link, seconds)
        # A storm with few kinds of fault goes deeper into them than one that always has them all.
        kinds = {kind: random.random() < 0.6 for kind in dict.fromkeys(INCIDENTS)}
        possible = [kind for kind in INCIDENTS if kinds[kind]] or INCIDENTS
        moment = 0
        for _ in range(random.randint(3, 25)):
            # One fault often strikes while another is being mended.
            moment = random.choice([random.uniform(0, seconds), min(seconds, moment + random.expovariate(1))])
            self.after(moment, partial(self.happen, random.choice(possible)))
        for _ in range(random.randint(2, 8)):
            self.after(random.uniform(0, seconds), partial(self.happen, user_acts))
            self.after(random.uniform(0, seconds), partial(self.happen, user_recalls))
        if self.scenario.seed % _FLOODED_SEEDS == 0:
            self.after(random.uniform(0, seconds), partial(self.happen, flood_of_tells))
        if self.leader:
            self.leader.lead_through_storm(seconds)
        self.after(seconds, partial(self._check_queues, MAX_AHEAD))
        self._stormy = True
        self._pass(HOUR, until=lambda: not self._unfinished)
        self._stormy = False
        self._say("the storm is over")

    def _recover(self):
        """The user puts right only what the farm leaves to them: boots, and accounts that they took over."""
        since = self.now
        for label in sorted(self.switched):
            self.submit("resume", target=label)
        well_since = inf
        while self.now < well_since + _STAYS_SO:
            self._attend()
            self._pass(_POLL)
            differences = self._differences()
            if not wanted.is_steady(self.scenario, self.clock.unix_time(), 0):
                since, well_since = self.now, inf
            elif not differences:
                well_since = min(well_since, self.now)
            elif self.now > since + RECOVERY:
                self._accuse("as wanted", f"{differences} after {RECOVERY} s; the farm says {self.status}")
            else:
                well_since = inf
        self._recoveries.append(well_since - since)
        self._check_calm()
        for labels in (self.booted, self.borrowed, self.switched):
            labels.clear()

    def _follow_in_calm(self):
        self.leader.lead_in_calm()
        self._pass(HOUR, until=lambda: not self._unfinished)
        self.leader.check()

    def _differences(self):
        players, sockets = self.world.players.values(), self.network.sockets
        orphans = [f"nobody plays {each.name}" for each in players if each.session.address[1] not in sockets]
        return [
            *orphans,
            *self.user.awaited(),
            *wanted.differences(self.scenario, self.world, self.clock.unix_time()),
            *wanted.unsworn(self.scenario, self.world, self.user.broken_oaths),
        ]

    def _attend(self):
        for account in self.live.status.accounts:
            label = account.account
            if account.state == "failed" and label in self.booted:
                self.submit("up", target=label)
                self.submit("resume", target=label)
            elif account.state == "released" and label in self.borrowed:
                self.submit("resume", target=label)
            elif account.state in {"failed", "released"}:
                self._accuse("as wanted", f"{label} is {account.state} for no cause: {account.reason}")

    def _stay_calm(self, until):
        while self.now < until:
            self._pass(min(LOOK_EVERY, until - self.now))
            self._attend()
            if self.scenario.population and self._differences():
                self._pass(_HANDOVER, until=lambda: not self._differences())
            if wanted.is_steady(self.scenario, self.clock.unix_time(), RECOVERY):
                for difference in self._differences():
                    self._accuse("as wanted", f"{difference} in calm weather; the farm says {self.status}")

    def _check_calm(self):
        for problem in record.disagreements(self):
            self._accuse("history agrees", problem)
        for problem in record.excess_of_tells(self):
            self._accuse("strangers do not fill the disk", problem)
        for player in self.world.players.values():
            self.witness.check_drained(player.session)
        self.witness.figures["declared oaths found sworn"] += sum(
            vassal.patron is patron for vassal, patron in wanted.due_oaths(self.scenario, self.world)
        )
        self._check_queues(100 + 4 * len(self.scenario.accounts))
        self._pass(0)

    def _check_queues(self, bound):
        for holder, length in longest_collections(self.dispatcher).items():
            # A corrupted sequence number has keys drawn ahead, which only later packets use up.
            if length > {"Receiver": MAX_AHEAD, "Trail": MAX_STEPS}.get(holder, bound):
                self._accuse("queues stay bounded", f"a {holder} holds {length} of something")

    def _pass(self, seconds, until=None):
        broken, started, players = self._broken, self.now, len(self.world.players)
        self._run((lambda: broken or until()) if until else broken.__len__, self.now + seconds)
        self.witness.figures["seconds in the world"] += min(players, len(self.world.players)) * (
            self.now - started
        )
        self._say(None)
        if broken:
            raise broken[0]

    def _accuse(self, rule, evidence, cause=None):
        """It cannot raise here, where an actor would take that for its own failure."""
        self._broken.append(BrokenRuleError(rule, f"at {self.now:.3f}: {evidence}"))
        self._broken[-1].__cause__ = cause

    def _say(self, line):
        for entry in self.journal.entries[self._told :]:
            self._tell(f"{entry.time - self.clock.epoch:.3f}     {entry.account} {entry.kind} {entry.data}")
        self._told = len(self.journal.entries)
        if line:
            self._tell(f"{self.now:.3f} {line}")

    @contextmanager
    def watching_for_bugs(self):
        def actor_failed(*_, exc_info=None, **__):
            error = exc_info[1] if isinstance(exc_info, tuple) else exc_info
            if not isinstance(error, InjectedError):
                self._accuse(
                    "nothing raises", repr(error), error if isinstance(error, BaseException) else None
                )

        pykka_log = logging.getLogger("pykka")
        with capture_logs(), patch.object(pykka_log, "error", actor_failed):
            yield
