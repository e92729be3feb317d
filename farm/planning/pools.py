"""Fellowships with `split = "by-level"`: one pool of accounts, as many fellowships as it takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from farm.config.model import FellowshipConfig
from farm.planning.agenda import Agenda
from farm.planning.bot import Bot
from farm.planning.splitting import Group, split_by_level

WAIT_FOR_LEVELS = 30.0
_UNKNOWN_LEVEL = 1


class Pool:
    """Keeps its division until the members or their levels change."""

    def __init__(self) -> None:
        self.groups: Sequence[Group] = ()
        self._levels: Mapping[str, int] = {}
        self._last_seen: dict[str, int] = {}
        self._known = 0
        self._learnt_at = 0.0

    def divide(self, levels: Mapping[Bot, int | None], agenda: Agenda) -> None:
        """A level is known once the character has been in the world; the first division waits for that."""
        known = sum(level is not None for level in levels.values())
        if known != self._known:
            self._known, self._learnt_at = known, agenda.now
        coming = any(level is None and bot.hold is None for bot, level in levels.items())
        if coming and not self.groups and not (known and agenda.reached(self._learnt_at + WAIT_FOR_LEVELS)):
            return
        self._last_seen |= {bot.label: level for bot, level in levels.items() if level}
        latest = {bot.label: self._last_seen.get(bot.label, _UNKNOWN_LEVEL) for bot in levels}
        if latest != self._levels:
            self._levels = latest
            self.groups = split_by_level(latest, self.groups)

    def parts(self, config: FellowshipConfig) -> Iterator[FellowshipConfig]:
        members = {member.label: member for member in config.members}
        for group in self.groups:
            if seated := tuple(members[label] for label in group.members if label in members):
                yield replace(
                    config, name=f"{config.name}-{group.number}", members=seated, leader=group.leader
                )
