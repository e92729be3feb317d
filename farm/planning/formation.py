"""Forming one fellowship, and repairing it: the same thing, derived anew from what its members see."""

from collections.abc import Sequence

from farm.config.model import FellowshipConfig
from farm.planning.agenda import Agenda
from farm.planning.bot import Bot
from farm.planning.status import FellowshipPhase, FellowshipStatus, Reason
from farm.runtime.confirmations import Answer, ConfirmationsState
from farm.runtime.fellowship import (
    AssignLeader,
    CreateFellowship,
    Fellowship,
    FellowshipState,
    QuitFellowship,
    SetOpenness,
)
from farm.runtime.invitations import InvitationsState, Recruit
from farm.runtime.names import same_name
from farm.runtime.sharing import Sharing
from farm.wire.confirmations import QuestionKind

WAIT_FOR_LEADER = 30.0
INVITE_AGAIN_AFTER = 3.0


class Formation:
    """One pass over one fellowship.

    Members learn of a change at different times, so their views can disagree for a while. Whatever
    cannot be undone, such as a quit, is ordered only when all the views concerned agree on it.
    """

    def __init__(self, config: FellowshipConfig, seats: Sequence[Bot], agenda: Agenda) -> None:
        self._config = config
        self._seats = [bot for bot in seats if bot.wanted]
        self._agenda = agenda
        self._leader = next((bot for bot in self._seats if bot.label == config.leader), None)
        self._views = {
            bot: view
            for bot in self._seats
            if bot.playing and (view := bot.fellowship) and view.name == config.name
        }
        # The bot that holds the lead. Of rivals under one name, the larger fellowship wins.
        self._head = max(
            (bot for bot, view in self._views.items() if view.leader == bot.guid),
            key=lambda bot: (len(self._views[bot].members), bot is self._leader),
            default=None,
        )
        self._head_is_current = self._head is not None and self._head.current
        self._view = self._views[self._head] if self._head else next(iter(self._views.values()), None)

    def plan(self) -> FellowshipStatus:
        if not self._seats:
            return FellowshipStatus(name=self._config.name, state=FellowshipPhase.IDLE)
        for bot in self._seats:
            if bot.playing and bot.current:
                self._answer(bot)
        pending = self._found() if self._view is None else self._govern(self._view)
        missing = [(bot.label, reason) for bot in self._seats if (reason := self._seat(bot, pending))]
        view = self._view
        return FellowshipStatus(
            name=self._config.name,
            state=FellowshipPhase.FORMING if missing or pending else FellowshipPhase.FORMED,
            reason=pending,
            leader=view.leader_name if view else None,
            members=tuple(fellow.name for fellow in view.members.values()) if view else (),
            wanted=len(self._seats),
            seated=len(self._seats) - len(missing),
            sharing=_sharing(view) if view else None,
            missing=tuple(missing),
        )

    def _answer(self, bot: Bot) -> None:
        """Auto-accept would take anybody's offer, so each is answered by the name of who makes it."""
        if question := bot.snapshot[ConfirmationsState].question(QuestionKind.FELLOWSHIP):
            ours = any(same_name(member.name, question.text) for member in self._views)
            self._agenda.order(bot, Answer(question, accept=ours and bot.fellowship is None))

    def _found(self) -> Reason:
        free = [bot for bot in self._seats if bot.prepared and bot.fellowship is None]
        if not free:
            return Reason("no member is ready to create it")
        leader = self._leader
        founder = leader if leader in free else free[0]
        # ACE computes sharing around whoever leads at the time, so a stand-in is second best.
        stand_in_at = min(bot.entered_at for bot in free) + WAIT_FOR_LEADER
        if leader and leader is not founder and leader.admitted and not self._agenda.reached(stand_in_at):
            return Reason(f"waiting for {leader.label} to create it")
        under_way = any(
            bot.snapshot[FellowshipState].creating or not bot.current for bot in self._seats if bot.playing
        )
        if founder.settled and not under_way:
            self._agenda.order(founder, CreateFellowship(self._config.name))
        return Reason(f"{founder.label} is creating it")

    def _govern(self, view: Fellowship) -> Reason | None:
        """See to the lead and the openness. While there is a reason, nobody is recruited."""
        head, leader = self._head, self._leader
        if head is None:
            return Reason(
                f"the lead is with {view.leader_name}" if view.leader_name else "the lead is changing"
            )
        if leader and leader is not head and self._is_seated(leader):
            if head.settled:
                self._agenda.order(head, AssignLeader(leader.guid))
            return Reason(f"handing the lead to {leader.label}")
        if view.open != self._config.open and not view.locked:
            if head.settled:
                self._agenda.order(head, SetOpenness(self._config.open))
            return Reason("opening it" if self._config.open else "closing it")
        return None

    def _is_seated(self, bot: Bot) -> bool:
        return bot in self._views and self._view is not None and bot.guid in self._view.members

    def _seat(self, bot: Bot, pending: Reason | None) -> Reason | None:
        """Bring `bot` one step closer to its seat. Returns why it is not there."""
        if self._is_seated(bot):
            return None
        if not bot.playing:
            return bot.reason or Reason(bot.state.replace("_", " "))
        if own := bot.fellowship:
            return self._leave(bot, own)
        if not bot.prepared:
            return Reason("setting its options")
        if pending or self._head is None:
            return pending
        return self._invite(bot, self._head, self._views[self._head])

    def _leave(self, bot: Bot, own: Fellowship) -> Reason:
        rival = self._head is not None and self._head.guid not in own.members
        if own.name == self._config.name and not rival:
            return Reason("joining")
        if bot.settled:
            self._agenda.order(bot, QuitFellowship())
        return Reason(f'leaving the fellowship "{own.name}"')

    def _invite(self, bot: Bot, head: Bot, view: Fellowship) -> Reason:
        if bot.guid in view.members:
            return Reason("joining")
        if view.full:
            return Reason("the fellowship is full")
        offer = head.snapshot[InvitationsState].offers.get(bot.guid)
        # An offer from before the character's latest entry was lost with its session.
        if offer and offer.sent_at >= bot.entered_at:
            if offer.rebuff is None:
                return Reason("invited")
            if not self._agenda.reached(again := offer.ended_at + INVITE_AGAIN_AFTER):
                return Reason(f"{bot.name} {offer.rebuff}", again)
        if self._head_is_current and bot.settled:
            self._agenda.order(head, Recruit(bot.guid, bot.name))
        return Reason("invited")


def _sharing(view: Fellowship) -> Sharing:
    if not view.share_xp:
        return Sharing.OFF
    return Sharing.EVEN if view.even_split else Sharing.PROPORTIONAL
