"""What every rule works on: one running server's settings, state, time and chance."""

from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

from farm.sim.characters import Account
from farm.sim.geography import Landblock
from farm.sim.outbound import Outgoing
from farm.sim.settings import Settings
from farm.sim.slots import Slots
from farm.sim.timers import Timers
from farm.sim.world import Player, Said, SpeechKind, Visible, World


@dataclass(kw_only=True, eq=False)
class Shard:
    """One run of the server. Only its `world` outlives it."""

    settings: Settings
    world: World
    timers: Timers
    random: Random
    open: bool
    shutdown_at: float = float("inf")
    slots: Slots = field(default_factory=Slots)
    outbox: list[Outgoing] = field(default_factory=list)
    landblocks: defaultdict[Landblock, dict[int, Visible]] = field(default_factory=lambda: defaultdict(dict))
    """The players and things in each, by guid."""

    @property
    def shutting_down(self) -> bool:
        return self.timers.now >= self.shutdown_at

    def is_open_to(self, account: Account) -> bool:
        return self.open or account.staff

    def log_speech(self, speaker: Player, kind: SpeechKind, text: str, to: str = "") -> None:
        self.world.chat_log.append(Said(self.timers.now, speaker.character.name, kind, text, to))
