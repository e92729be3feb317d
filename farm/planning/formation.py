"""Forming one fellowship, repairing it and ending it: each derived anew from what its members see."""

from farm.planning.agenda import Agenda
from farm.planning.bot import Bot
from farm.planning.gathering import Gathering
from farm.planning.overrides import worded
from farm.planning.seating import Seating
from farm.planning.status import FellowshipPhase, FellowshipStatus, Reason
from farm.runtime.fellowship import (
    AssignLeader,
    CreateFellowship,
    Disband,
    Dismiss,
    Fellowship,
    FellowshipState,
    QuitFellowship,
    SetOpenness,
)
from farm.runtime.sharing import Sharing
from farm.runtime.signals import Command

WAIT_FOR_LEADER = 30.0


class Formation:
    """One pass over one fellowship."""

    def __init__(self, gathering: Gathering, agenda: Agenda) -> None:
        self._gathering = gathering
        self._lineup = gathering.lineup
        self._agenda = agenda

    def plan(self) -> FellowshipStatus:
        gathering, view = self._gathering, self._gathering.view
        pending, missing = None, []
        if not self._lineup.active:
            state = self._disband()
        elif not gathering.seats:
            state = FellowshipPhase.IDLE
        else:
            pending = self._found() if view is None else self._govern(view)
            missing = Seating(gathering, self._agenda).plan(pending)
            state = FellowshipPhase.FORMING if missing or pending else FellowshipPhase.FORMED
        self._keep_out()
        return FellowshipStatus(
            name=self._lineup.name,
            state=state,
            reason=pending,
            leader=view.leader_name if view else None,
            members=tuple(fellow.name for fellow in view.members.values()) if view else (),
            wanted=len(gathering.seats),
            seated=len(gathering.seats) - len(missing),
            sharing=_sharing(view) if view else None,
            missing=tuple(missing),
            overrides=tuple(map(worded, self._lineup.overrides)),
        )

    def _order(self, bot: Bot, command: Command) -> None:
        if bot.settled:
            self._agenda.order(bot, command)

    def _disband(self) -> FellowshipPhase:
        gathering = self._gathering
        if gathering.head:
            self._order(gathering.head, Disband())
        else:
            for bot in gathering.views:
                self._order(bot, QuitFellowship())
        return FellowshipPhase.DISBANDING if gathering.views else FellowshipPhase.IDLE

    def _keep_out(self) -> None:
        gathering, head = self._gathering, self._gathering.head
        for who in self._lineup.barred:
            bot = next((bot for bot in gathering.views if bot.label == who), None)
            guid = gathering.guid_of(who)
            if head and guid and head is not bot:
                self._order(head, Dismiss(guid))
            elif bot:
                self._order(bot, QuitFellowship())

    def _found(self) -> Reason:
        seats, leader = self._gathering.seats, self._gathering.leader
        free = [bot for bot in seats if bot.prepared and bot.fellowship is None]
        if not free:
            return Reason("no member is ready to create it")
        founder = leader if leader in free else free[0]
        # ACE computes sharing around whoever leads at the time, so a stand-in is second best.
        stand_in_at = min(bot.entered_at for bot in free) + WAIT_FOR_LEADER
        if leader and leader is not founder and leader.admitted and not self._agenda.reached(stand_in_at):
            return Reason(f"waiting for {leader.label} to create it")
        if not any(bot.snapshot[FellowshipState].taken or not bot.current for bot in free):
            self._order(founder, CreateFellowship(self._lineup.name))
        return Reason(f"{founder.label} is creating it")

    def _govern(self, view: Fellowship) -> Reason | None:
        """See to the lead and the openness. While there is a reason, nobody is recruited."""
        gathering, head, config = self._gathering, self._gathering.head, self._lineup.config
        wanted = gathering.wanted_leader
        if head is None:
            if gathering.leader is None and wanted == view.leader:
                return None
            return Reason(
                f"the lead is with {view.leader_name}" if view.leader_name else "the lead is changing"
            )
        if not gathering.stays(head):
            # Left to itself the server would pick anybody, perhaps a guest. The logoff does not wait.
            if (successor := self._successor()) and gathering.head_is_current:
                self._agenda.order(head, AssignLeader(successor.guid))
            return Reason(f"{head.label} is handing the lead on")
        if wanted is not None and wanted != head.guid:
            self._order(head, AssignLeader(wanted))
            return Reason(f"handing the lead to {self._lineup.leader}")
        if view.open != config.open and not view.locked:
            self._order(head, SetOpenness(config.open))
            return Reason("opening it" if config.open else "closing it")
        return None

    def _successor(self) -> Bot | None:
        gathering = self._gathering
        staying = [bot for bot in gathering.seats if gathering.stays(bot) and bot is not gathering.head]
        return gathering.leader if gathering.leader in staying else next(iter(staying), None)


def _sharing(view: Fellowship) -> Sharing:
    if not view.share_xp:
        return Sharing.OFF
    return Sharing.EVEN if view.even_split else Sharing.PROPORTIONAL
