"""Swearing the declared allegiances. Nothing here ever breaks an oath."""

from collections.abc import Mapping

from farm.config.model import AllegianceConfig, Member
from farm.model.commands.allegiance import Swear
from farm.model.facts import BrokenOath, StandingDuty
from farm.model.holds import Standing
from farm.model.names import name_key, same_name
from farm.model.phase import Phase
from farm.model.status import AllegianceStatus, Reason
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.runtime.actions.move import MAX_APPROACH, within_reach
from farm.runtime.actions.slot import SlotState
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.social.confirmations import Answer, ConfirmationsState
from farm.runtime.world.geography import distance
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.position import PositionState
from farm.wire.confirmations import QuestionKind

# Positions do not wake the planner.
LOOK_AGAIN_AFTER = 5.0
SWEAR_AGAIN_AFTER = 60.0


class AllegiancePlanner:
    """Swears each pair when both happen to play and stand close enough. It logs nobody in."""

    def __init__(self, bots: Mapping[str, PlannedAccount], facts: FactCache) -> None:
        self._bots = bots
        self._facts = facts
        self._sworn: set[tuple[Member, Member]] = set()
        self._swearing: dict[PlannedAccount, PlannedAccount] = {}
        """Each patron's present suitor. A patron can be asked only one question at a time."""

    def plan(
        self, allegiances: Mapping[str, AllegianceConfig], agenda: Agenda
    ) -> tuple[AllegianceStatus, ...]:
        self._swearing = {
            patron: vassal
            for patron, vassal in self._swearing.items()
            if not vassal.current or _is_swearing(vassal)
        }
        statuses = tuple(self._allegiance(allegiance, agenda) for allegiance in allegiances.values())
        for bot in self._bots.values():
            self._answer(bot, agenda)
        return statuses

    def _answer(self, bot: PlannedAccount, agenda: Agenda) -> None:
        """Accept an expected vassal, and decline anyone else: an open question keeps every other oath out."""
        question = bot.snapshot[ConfirmationsState].question(QuestionKind.ALLEGIANCE)
        if question and bot.playing and bot.current:
            expected = [*bot.expected_vassals, *([self._swearing[bot].name] if bot in self._swearing else [])]
            agenda.order(
                bot, Answer(question, accept=any(same_name(name, question.text) for name in expected))
            )

    def _allegiance(self, allegiance: AllegianceConfig, agenda: Agenda) -> AllegianceStatus:
        missing = tuple(
            (vassal.label, reason)
            for vassal, patron in allegiance.oaths
            if (reason := self._oath(vassal, patron, agenda))
        )
        return AllegianceStatus(allegiance.name, allegiance.monarch.label, len(allegiance.oaths), missing)

    def _oath(self, lower: Member, upper: Member, agenda: Agenda) -> Reason | None:
        """Bring one oath a step closer. Returns why it is not sworn."""
        vassal, patron = self._bots[lower.label], self._bots[upper.label]
        seen_sworn = (lower, upper) in self._sworn
        if absent := _absence(vassal, lower):
            return None if seen_sworn else absent
        current, wanted = vassal.snapshot[AllegianceState].patron, upper.character or patron.name
        if current and not wanted:
            return None if seen_sworn else Reason(f"sworn to {current.name}; {upper.label} is offline")
        if current and same_name(current.name, wanted):
            self._sworn.add((lower, upper))
            return None
        self._sworn.discard((lower, upper))
        if current:
            return Reason(f"sworn to {current.name}; only `farm allegiance break` ends that")
        return (
            _absence(patron, upper) or self._forbidden(vassal, patron) or self._swear(vassal, patron, agenda)
        )

    def _forbidden(self, vassal: PlannedAccount, patron: PlannedAccount) -> Reason | None:
        if self._facts.get(BrokenOath, vassal.server.name, name_key(vassal.name), name_key(patron.name)):
            return Reason("the oath was broken by hand; `farm allegiance swear` renews it")
        if any(order.duty == Standing.HALT for order in self._facts.all(StandingDuty, vassal.label)):
            return Reason("it is halted; `farm auto` ends that")
        return None

    def _swear(self, vassal: PlannedAccount, patron: PlannedAccount, agenda: Agenda) -> Reason:
        if patron in self._swearing:
            return Reason(
                "swearing" if self._swearing[patron] is vassal else f"{patron.label} is hearing another oath"
            )
        oath, failure = Swear(patron.name), vassal.snapshot[SlotState].failure
        again = failure.at + SWEAR_AGAIN_AFTER if failure and failure.command == oath else agenda.now
        if failure and not agenda.reached(again):
            return Reason(failure.reason, again)
        agenda.reached(agenda.now + LOOK_AGAIN_AFTER)
        here, there = vassal.snapshot[PositionState].position, patron.snapshot[PositionState].position
        if here and there and not within_reach(here, there):
            apart = distance(here, there)
            return Reason(
                f"{apart:.0f} m from {patron.label}; an oath needs the two within {MAX_APPROACH:.0f} m"
            )
        if patron.guid not in vassal.snapshot[NearbyState].objects:
            return Reason(f"{patron.label} is not in view")
        if vassal.current and not _is_swearing(vassal):
            self._swearing[patron] = vassal
            agenda.order(vassal, oath)
        return Reason("swearing")


def _is_swearing(bot: PlannedAccount) -> bool:
    return any(isinstance(command, Swear) for command in bot.snapshot[SlotState].commands)


def _absence(bot: PlannedAccount, member: Member) -> Reason | None:
    if not (bot.playing and bot.phase is Phase.IN_WORLD and bot.snapshot[AllegianceState].seeded):
        return Reason(f"{bot.label} is not in the world")
    if member.character and not same_name(bot.name, member.character):
        return Reason(f"{bot.label} plays {bot.name}, not {member.character}")
    return None
