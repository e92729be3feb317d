"""Forming one fellowship, repairing it and ending it: each derived anew from what its members see."""

from dataclasses import dataclass, field

from farm.model.commands.verb import Command
from farm.model.events import data_of
from farm.model.holds import worded
from farm.model.status import FellowshipPhase, FellowshipStatus, Reason, Step
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fellowships.guests import Guests
from farm.planning.fellowships.observed import ObservedFellowship
from farm.planning.fellowships.seating import Seating
from farm.planning.fellowships.splitting import allowed_sharing, best_leader, is_worse, why_not_even
from farm.runtime.social.fellowship import (
    AssignLeader,
    CreateFellowship,
    Disband,
    Dismiss,
    Fellowship,
    FellowshipState,
    QuitFellowship,
    ReadFellows,
    SetOpenness,
)

WAIT_FOR_LEADER = 30.0


@dataclass
class FormationMemory:
    """What the planner remembers of a fellowship between passes, because no snapshot shows it."""

    created_with: tuple[bool, bool] | None = None
    """`share_xp` and `share_loot`. The server fixes both for good, and reports neither reliably."""
    borrowed: set[str] = field(default_factory=set)
    """Accounts that an override has recruited. When it ends, they leave."""
    ghost_since: dict[str, float] = field(default_factory=dict)
    """For each bot that is not in it, and whose seat the leader sees as taken."""
    leaderless_since: float | None = None
    reseated_for: object = None
    """The leader and levels for which sharing was last recomputed, in case that does not help."""


class Formation:
    """One pass over one fellowship."""

    def __init__(
        self, observed: ObservedFellowship, memory: FormationMemory, guests: Guests, agenda: Agenda
    ) -> None:
        self._observed = observed
        self._lineup = observed.lineup
        self._config = observed.lineup.config
        self._memory = memory
        self._guests = guests
        self._agenda = agenda

    def plan(self) -> FellowshipStatus:
        observed, view = self._observed, self._observed.view
        pending, missing = None, []
        if view is None or observed.head:
            self._memory.leaderless_since = None
        if not self._lineup.active:
            state = self._disband()
        elif not observed.seats:
            state = FellowshipPhase.IDLE
        else:
            pending = self._lineup.undecided or (self._found() if view is None else self._govern(view))
            missing = Seating(observed, self._agenda, self._memory.ghost_since).plan(pending)
            if view and not pending:
                pending = self._mend_sharing(view, complete=not any(reason.passing for _, reason in missing))
            state = FellowshipPhase.FORMING if missing or pending else FellowshipPhase.FORMED
        self._keep_out()
        return FellowshipStatus(
            name=self._lineup.name,
            state=state,
            reason=pending,
            leader=view.leader_name if view else None,
            members=tuple(fellow.name for fellow in view.members.values()) if view else (),
            wanted=len(observed.seats),
            seated=len(observed.seats) - len(missing),
            sharing=view.sharing if view else None,
            sharing_reason=why_not_even(view, wanted=self._config.share_xp) if view else None,
            guests=self._guests.plan(observed, self._agenda, recruiting=self._lineup.active and not pending),
            missing=tuple(missing),
            overrides=tuple(data_of(worded(each)) for each in self._lineup.overrides),
        )

    def _order(self, bot: PlannedAccount, command: Command) -> None:
        if bot.settled:
            self._agenda.order(bot, command)

    def _disband(self) -> FellowshipPhase:
        observed = self._observed
        if observed.head is None:
            for bot in observed.views:
                self._order(bot, QuitFellowship())
        elif observed.head_is_current:
            # Unsettled or not, since its logoff may be right behind.
            self._agenda.order(observed.head, Disband())
        return FellowshipPhase.DISBANDING if observed.views else FellowshipPhase.IDLE

    def _keep_out(self) -> None:
        observed, head = self._observed, self._observed.head
        lineup, memory = self._lineup, self._memory
        memory.borrowed &= {bot.label for bot in observed.views}
        memory.borrowed |= set(lineup.labels)
        memory.borrowed -= {member.label for member in lineup.config.members}
        for who in (*lineup.barred, *sorted(memory.borrowed.difference(lineup.labels))):
            bot = next((bot for bot in observed.views if bot.label == who), None)
            guid = observed.guid_of(who)
            if head and guid and head is not bot:
                self._order(head, Dismiss(guid))
            elif bot:
                self._order(bot, QuitFellowship())

    def _found(self) -> Reason:
        seats, leader = self._observed.seats, self._observed.leader
        free = [bot for bot in seats if bot.prepared and bot.fellowship is None]
        if not free:
            return Step("no member is ready to create it")
        founder = leader if leader in free else best_leader(free, seats)
        # ACE computes sharing around whoever leads at the time, so a stand-in is second best.
        stand_in_at = min(bot.entered_at for bot in free) + WAIT_FOR_LEADER
        if leader and leader is not founder and leader.admitted and not self._agenda.reached(stand_in_at):
            return Step(f"waiting for {leader.label} to create it")
        if not any(bot.snapshot[FellowshipState].taken or not bot.current for bot in free):
            self._memory.created_with = self._config.share_xp, self._config.share_loot
            self._order(founder, CreateFellowship(self._lineup.name))
        return Step(f"{founder.label} is creating it")

    def _govern(self, view: Fellowship) -> Reason | None:
        """See to the lead and the flags. While there is a reason, nobody is recruited."""
        observed, head, config = self._observed, self._observed.head, self._config
        wanted = observed.wanted_leader
        if head is None:
            return None if observed.leader is None and wanted == view.leader else self._reclaim(view)
        if not observed.stays(head):
            # Left to itself the server would pick anybody, perhaps a guest. The logoff does not wait.
            if (successor := self._successor()) and observed.head_is_current:
                self._agenda.order(head, AssignLeader(successor.guid))
            elif head.playing and successor is None:
                self._order(head, QuitFellowship())
            return Step(f"{head.label} is handing the lead on")
        step: tuple[Command, str] | None = None
        if self._memory.created_with not in {None, (config.share_xp, config.share_loot)}:
            step = Disband(), "forming it anew, as share_xp or share_loot has changed"
        elif wanted is not None and wanted != head.guid:
            step = AssignLeader(wanted), f"handing the lead to {self._lineup.leader}"
        elif view.open != config.open and not view.locked:
            step = SetOpenness(config.open), "opening it" if config.open else "closing it"
        if step:
            self._order(head, step[0])
        return Step(step[1]) if step else None

    def _reclaim(self, view: Fellowship) -> Reason:
        """Win back the lead, without which nobody is recruited: in the end all leave and start again."""
        if self._memory.leaderless_since is None:
            self._memory.leaderless_since = self._agenda.now
        reclaim_at = self._memory.leaderless_since + self._config.reclaim_after
        if self._agenda.reached(reclaim_at):
            for bot in self._observed.views:
                self._order(bot, QuitFellowship())
        dropped = next(
            (bot for bot in self._observed.seats if bot.assigned and bot.assigned[1] == view.leader), None
        )
        if view.leader_name is None or (dropped and dropped.playing):
            return Step("the lead is changing")
        if dropped:
            return Reason(f"the server has not noticed yet that its leader, {dropped.label}, has gone")
        return Reason(
            f"the lead is with {view.leader_name}, an outsider, so it will be formed anew", reclaim_at
        )

    def _mend_sharing(self, view: Fellowship, *, complete: bool) -> Reason | None:
        """Have sharing recomputed. ACE does that when somebody joins or leaves, not for a new leader."""
        observed, head = self._observed, self._observed.head
        if head is None or not complete:
            return None
        members = [bot for bot in observed.seats if observed.stays(bot)]
        if not view.as_sent or any(bot.level not in {None, view.members[bot.guid].level} for bot in members):
            # Nor does it send the result after a quit or a new level. Opening the panel brings it.
            self._order(head, ReadFellows())
            return None
        allowed = allowed_sharing(view)
        if not (self._config.share_xp and allowed and is_worse(view.sharing, allowed)):
            self._memory.reseated_for = None
            return None
        situation = view.leader, view.levels
        others = [bot for bot in members if bot is not head]
        if view.locked or not others or (self._memory.reseated_for == situation and head.settled):
            return None
        if head.settled:
            self._memory.reseated_for = situation
            self._agenda.order(head, Dismiss(others[-1].guid))
        return Step(f"recruiting {others[-1].label} again, to have sharing recomputed")

    def _successor(self) -> PlannedAccount | None:
        observed = self._observed
        staying = [bot for bot in observed.seats if observed.stays(bot) and bot is not observed.head]
        if observed.leader in staying:
            return observed.leader
        return best_leader(staying, staying) if staying else None
