"""What a seed decides before anything runs: the accounts, the config, and when the storms come."""

import json
import sys
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

from farm.planning.pacing import LONGEST_SPACING, SPACING_PER_ACCOUNT
from farm.sim.settings import Settings
from tests.following.outing import LEADER

ZONE = ZoneInfo("Europe/Stockholm")
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_ACCOUNTS = 40
MAX_SWORN = 6
MAX_FOLLOWERS = 4
FOLLOWING_SEEDS = range(3, sys.maxsize, 8)
"""In these, if they are short, some accounts follow a person."""
HOUR, DAY = 3600, 86400

# The eves of both changes of the clocks, and an ordinary day.
_DATES = ("2027-03-27", "2027-10-30", "2027-01-12")
# Which of two half past twos is meant is a matter of taste, so no window opens or closes then.
_UNSURE_HOUR = 2


@dataclass(frozen=True)
class Window:
    days: tuple[int, ...]
    opens: int
    """Minutes after midnight."""
    minutes: int

    def covers(self, unix_time):
        local = datetime.fromtimestamp(unix_time, ZONE)
        days_open, minutes_open = divmod(local.hour * 60 + local.minute - self.opens, 1440)
        return (local.weekday() + days_open) % 7 in self.days and minutes_open < self.minutes

    def ends(self):
        return [f"{at // 60 % 24:02}:{at % 60:02}" for at in (self.opens, self.opens + self.minutes)]

    def toml(self):
        opens, closes = self.ends()
        days = json.dumps([DAYS[day] for day in self.days])
        return f'{{ days = {days}, from = "{opens}", until = "{closes}" }}'


@dataclass(frozen=True, eq=False)
class Account:
    label: str
    always: bool
    levels: tuple[int, ...]
    """Those of its characters. With none, the farm makes one."""
    options: dict[str, bool]

    def name(self, index):
        letters = "".join(chr(ord("a") + int(digit)) for digit in self.label[1:])
        return f"{('Main', 'Alt')[index]} N{letters}"

    def toml(self, window=None):
        who = f'character = "{self.name(0)}"' if self.levels else 'create = { prefix = "Hand" }'
        options = ", ".join(f"{name} = {json.dumps(on)}" for name, on in self.options.items())
        online = "always" if self.always else "on-demand"
        when = f"schedule = [{window.toml()}]" if window else f'online = "{online}"'
        return f"[accounts.{self.label}]\n{who}\n{when}\noptions = {{ {options} }}\n"


@dataclass(frozen=True, eq=False)
class Fellowship:
    name: str
    members: dict[Account, int]
    """Which of its characters each account is to play."""
    leader: Account | None
    priority: int
    window: Window | None
    split: bool

    def active(self, unix_time):
        return self.window is None or self.window.covers(unix_time)

    def toml(self):
        members = [f"{a.label}/{a.name(index)}" if index else a.label for a, index in self.members.items()]
        lines = [
            f"[fellowships.{self.name}]",
            f"members = {json.dumps(members)}",
            f"priority = {self.priority}",
        ]
        lines += [f'leader = "{self.leader.label}"'] if self.leader else []
        lines += [f"schedule = [{self.window.toml()}]"] if self.window else []
        lines += ['split = "by-level"'] if self.split else []
        return "\n".join([*lines, ""])


@dataclass(frozen=True, eq=False)
class Population:
    members: tuple[Account, ...]
    window: Window
    """A window of every day, in which the number is `peak`. At other times it is `quiet`."""
    peak: int
    quiet: int

    SPREAD = 20

    def number(self, unix_time):
        return self.peak if self.window.covers(unix_time) else self.quiet

    def toml(self):
        opens, closes = self.window.ends()
        return (
            f"[populations.town]\nmembers = {json.dumps([each.label for each in self.members])}\n"
            f'online = {{ "{opens}" = {self.peak}, "{closes}" = {self.quiet} }}\nspread = {self.SPREAD}\n'
        )


class Member(NamedTuple):
    account: Account
    index: int
    """Which of the account's characters."""

    def __str__(self):
        account = self.account
        return f"{account.label}/{account.name(self.index)}" if account.levels else account.label


class Scenario:
    """With no `days`, one storm of a few minutes. Otherwise that many days, with a storm every few hours."""

    def __init__(self, seed, days=0):
        self.seed, self.days = seed, days
        self._random = random = Random(f"scenario {seed} {bool(days)}")
        eve = datetime.fromisoformat(random.choice(_DATES)).replace(tzinfo=ZONE)
        self.starts = eve + timedelta(seconds=random.randrange(4 * HOUR, 22 * HOUR))
        # As many farms of 1 to 6 accounts as of 7 to 40.
        count = int((MAX_ACCOUNTS + 1) ** random.random())
        self.accounts = [self._account(f"a{number:02}") for number in range(count)]
        self.fellowships = list(self._fellowships())
        self.cap = random.choice([None, count, count + random.randint(1, 5), random.randint(1, count)])
        self.reserve = random.choice([0, 0, 1]) if self.cap else 0
        self.login_interval = random.choice([0.05, 0.05, 0.3, 1.0])
        self.settings = Settings(
            boots_in_use=random.random() < 0.8,
            group_size=random.choice([1, 3, 9]),
            database_seconds=random.choice([0.01, 0.01, 0.3]),
            password_check_seconds=random.choice([0.02, 0.02, 0.4]),
            one_spot=random.random() < 0.35,
            new_characters_recall=random.random() < 0.8,
        )
        self.plan_spacing = random.choice([SPACING_PER_ACCOUNT, LONGEST_SPACING])
        """Half of the farms make whole passes as seldom as one of a thousand accounts does."""
        self.patrons = self._allegiance() if random.random() < 0.85 else {}
        """The declared patron of each vassal. The first is the monarch."""
        on_demand = [each for each in self.accounts if not each.always]
        self.schedules = {each: self._window() for each in on_demand if random.random() < 0.25}
        self.population = self._population() if on_demand and random.random() < 0.5 else None
        follows = seed in FOLLOWING_SEEDS and not days
        self.followers = [each for each in self.accounts if follows and each.levels][:MAX_FOLLOWERS]
        if self.followers:
            # The walk to a declared patron takes no account of walls.
            self.patrons = {}

    @property
    def config(self):
        duties = dict.fromkeys(self.followers, f'follow = "{LEADER}"\n')
        text = "".join(each.toml(self.schedules.get(each)) + duties.get(each, "") for each in self.accounts)
        text += "".join(each.toml() for each in (*self.fellowships, self.population) if each)
        if patrons := dict.fromkeys(self.patrons.values()):
            text += f'[allegiances.house]\nmonarch = "{next(iter(patrons))}"\n'
        for patron in patrons:
            vassals = [str(vassal) for vassal, its in self.patrons.items() if its == patron]
            text += f'vassals."{patron}" = {json.dumps(vassals)}\n'
        return text

    @property
    def server_config(self):
        cap = f"max_sessions = {self.cap + self.reserve}\nreserve = {self.reserve}\n" if self.cap else ""
        return f"{cap}login_interval = {self.login_interval}"

    def _account(self, label):
        random = self._random
        levels = tuple(random.choice([1, 12, 20, 50, 126]) for _ in range(random.choice([0, 1, 1, 2, 2])))
        names = random.sample(["AllowGive", "ShowTooltips", "ListenToTradeChat"], random.randint(0, 3))
        always = random.random() < (0.15 if self.days else 0.7)
        return Account(label, always, levels, {name: random.random() < 0.3 for name in names})

    def _fellowships(self):
        """Most accounts are in one. The last few take members from the others while they are due."""
        random, unplaced = self._random, list(self.accounts)
        groups = []
        while unplaced:
            split = len(unplaced) > 9 and random.random() < 0.15
            size = random.randint(10, 20) if split else random.choice([9, random.randint(1, 9)])
            group, unplaced = unplaced[:size], unplaced[size:]
            if random.random() < 0.9:
                groups.append((group, split, 0.9 if self.days else 0.3))
        for _ in range(random.choice([0, 0, 1, 2])):
            group = random.sample(self.accounts, random.randint(1, min(9, len(self.accounts))))
            groups.append((group, False, 1.0))
        for priority, (group, split, scheduled) in enumerate(groups):
            yield Fellowship(
                name=f"f{priority}",
                members={a: random.randrange(len(a.levels)) if a.levels else 0 for a in group},
                leader=random.choice(group) if not split and random.random() < 0.8 else None,
                priority=priority,
                window=self._window() if random.random() < scheduled else None,
                split=split,
            )

    def _population(self):
        random = self._random
        members = tuple(each for each in self.accounts if not each.always or random.random() < 0.2)
        window = replace(self._window(), days=tuple(range(7)))
        return Population(members, window, random.randint(1, len(members)), random.randint(0, len(members)))

    def _allegiance(self):
        """Each swears to one before it, as the character that its first fellowship wants."""
        random, members = self._random, []
        for account in random.sample(self.accounts, min(MAX_SWORN, len(self.accounts))):
            seats = (each.members[account] for each in self.fellowships if account in each.members)
            members.append(Member(account, next(seats, 0)))
        return {member: random.choice(members[:place]) for place, member in enumerate(members) if place}

    def _window(self):
        random = self._random
        if not self.days:
            opens = self.starts.hour * 60 + self.starts.minute + random.randint(-3, 3)
            return Window(tuple(range(7)), opens, random.choice([random.randint(2, 5), 90]))
        while True:
            opens, minutes = random.randrange(1440), random.randint(30, 480)
            if _UNSURE_HOUR not in {opens // 60, (opens + minutes) // 60 % 24}:
                return Window(tuple(sorted(random.sample(range(7), random.randint(3, 7)))), opens, minutes)
