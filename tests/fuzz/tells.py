"""A target for what players tell the built-in behaviours and the farm itself.

Each line is a tell to Orla, from the sender that begins it or else from Sol. An empty line lets time pass.
"""

from dataclasses import dataclass
from math import inf

import structlog

from farm.api import Bot, Metrics
from farm.api.behaviour import instantiate
from farm.api.link import public_errors
from farm.behaviours.buffbot import Buffbot
from farm.behaviours.recruiter import Recruiter
from farm.behaviours.remote import Remote
from farm.model.events import event_from
from farm.wire.chat import HearTell
from farm.wire.message import Queue, encode
from tests.fuzz.meadow import running_farm
from tests.fuzz.targets import Target

_CONFIG = """
[accounts.orla]
[accounts.pell]
[accounts.sol]
[fellowships.red]
members = ["orla"]
guests = ["Ash"]
"""
_BEHAVIOURS = {
    Buffbot: {
        "owner": "Pell",
        "profiles": {"default": ["strength"], "two lines": ["armor", "focus"]},
        "portals": {"primary": "Old Town"},
    },
    Remote: {"owners": ["Pell", "Ash"]},
    Recruiter: {"name": "Open"},
}
_SENDERS = ("Sol", "Pell", "Ash")
"""A stranger, the owner, and a guest who is not online."""
_MOST_TELLS = 24
_LONGEST = 1000
_PAUSE = 6.0
_SEEDS = (
    b"help\nbuff me, please!\nPell buffs two lines\nPell queue\n\ncancel\n\n\nbuff mage\nAsh buff",
    b"Old Town\nPell old town?\nxp\nAsh xp\nAsh invite\n\nqueue",
    b"Pell status\nPell where\nPell follow\nPell come\n\nPell stay\nPell invite",
    b"Pell recall\n\nbuff\n\n\nPell recall house",
)


@dataclass
class _Timer:
    due_at: float
    interval: float | None
    callback: object

    def cancel(self):
        self.due_at, self.interval = inf, None


class _Host:
    """Links and hosts Orla's behaviours on the virtual clock, and lets through what a hook raises."""

    def __init__(self, rig):
        self.metrics, self.commands, self.answers = Metrics(), (), 0
        self._rig, self._bot = rig, Bot(self, "orla")
        self._timers, self._events = [], []
        rig.feed.listen(lambda each: each["account"] == "orla" and self._events.append(event_from(each)))
        self._behaviours = [
            instantiate(kind, kind.Settings(**settings), structlog.get_logger(), self)
            for kind, settings in _BEHAVIOURS.items()
        ]
        for behaviour in self._behaviours:
            behaviour.on_start(self._bot)

    def request(self, command, arguments, _timeout):
        self.answers += command == "tell"
        with public_errors():
            return self._rig.request(command, **arguments)

    def take(self, wanted, _timeout):
        return next(filter(wanted, self._events), None)

    def show_problem(self, _problem):
        pass

    def schedule(self, delay, interval, callback):
        self._timers.append(_Timer(self._rig.now + delay, interval, callback))
        return self._timers[-1]

    def run_for(self, seconds):
        self._rig.run_for(seconds)
        for timer in tuple(self._timers):
            if timer.due_at <= self._rig.now:
                timer.due_at = self._rig.now + (timer.interval or inf)
                timer.callback(self._bot)
        while self._events:
            if (event := self._events.pop(0)).hook:
                for behaviour in self._behaviours:
                    getattr(behaviour, event.hook)(self._bot, event)


def _tell(rig, line):
    first, _, rest = line.partition(" ")
    sender, text = (first, rest) if first in _SENDERS else (_SENDERS[0], line)
    orla, guid = rig.world.character("Orla"), rig.world.character(sender).guid
    tell = HearTell(text=text[:_LONGEST], sender=sender, guid=guid, recipient=orla.guid)
    orla.player.session.outbound.enqueue(encode(tell), Queue.UI)
    orla.player.session.send()


def _tells(data):
    with running_farm(_CONFIG) as rig:
        host = _Host(rig)
        for line in data.decode("cp1252", "ignore").split("\n")[:_MOST_TELLS]:
            if line:
                _tell(rig, line)
            host.run_for(0.2 if line else _PAUSE)
    return host.answers > 0


TELLS = Target(_tells, lambda: _SEEDS, text=True)
