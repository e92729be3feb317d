"""Bringing each wanted bot to its seat, and saying why one is not there."""

from farm.model.names import same_name
from farm.model.status import Reason, Step
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fellowships.observed import ObservedFellowship
from farm.runtime.social.confirmations import Answer, ConfirmationsState
from farm.runtime.social.fellowship import Dismiss, Fellowship, QuitFellowship
from farm.runtime.social.invitations import InvitationsState, Recruit
from farm.wire.confirmations import QuestionKind

INVITE_AGAIN_AFTER = 3.0
GHOST_AFTER = 10.0


class Seating:
    """One pass over one fellowship's seats. `ghost_since` is kept from one pass to the next."""

    def __init__(self, observed: ObservedFellowship, agenda: Agenda, ghost_since: dict[str, float]) -> None:
        self._observed = observed
        self._agenda = agenda
        self._ghost_before = dict(ghost_since)
        self._ghost_since = ghost_since
        ghost_since.clear()

    def plan(self, pending: Reason | None) -> list[tuple[str, Reason]]:
        """Who is missing, and why. While something is `pending`, nobody is recruited."""
        for bot in self._observed.seats:
            if bot.playing and bot.settled:
                self._answer(bot)
        return [(bot.label, reason) for bot in self._observed.seats if (reason := self._seat(bot, pending))]

    def _answer(self, bot: PlannedAccount) -> None:
        """Answer an offer by the name of who makes it. Auto-accept would take anybody's."""
        if question := bot.snapshot[ConfirmationsState].question(QuestionKind.FELLOWSHIP):
            ours = any(same_name(member.name, question.text) for member in self._observed.views)
            self._agenda.order(bot, Answer(question, accept=ours and bot.fellowship is None))

    def _seat(self, bot: PlannedAccount, pending: Reason | None) -> Reason | None:
        observed = self._observed
        if observed.stays(bot):
            return None
        if not bot.playing:
            return bot.reason or Step(bot.state.replace("_", " "))
        if own := bot.fellowship:
            return self._leave(bot, own)
        if not bot.prepared:
            return Step("setting its options")
        if pending or observed.head is None:
            return pending or Reason(f"only {observed.lineup.leader}, who has the lead, can recruit it")
        return self._invite(bot, observed.head, observed.views[observed.head])

    def _leave(self, bot: PlannedAccount, own: Fellowship) -> Reason:
        head = self._observed.head
        rival = head is not None and head.guid not in own.members and not self._observed.has(bot)
        if own.name == self._observed.lineup.name and not rival:
            return Step("joining")
        if bot.settled:
            # Should it hold the lead there, a bot that stays gets it.
            others = self._observed.bots.values()
            staying = (
                each.guid
                for each in others
                if each.desired and each.desired.fellowship == own.name and each.playing
            )
            self._agenda.order(
                bot, QuitFellowship(next((guid for guid in staying if guid in own.members), None))
            )
        return Step(f'leaving the fellowship "{own.name}"')

    def _invite(self, bot: PlannedAccount, head: PlannedAccount, view: Fellowship) -> Reason:
        if bot.guid in view.members:
            # Either one of the two has not heard yet, or an earlier stay joined as it was being logged off.
            since = self._ghost_since[bot.label] = self._ghost_before.get(bot.label, self._agenda.now)
            if self._agenda.reached(since + GHOST_AFTER) and bot.settled and head.settled:
                self._agenda.order(head, Dismiss(bot.guid))
            return Step("joining")
        if not make_room(self._observed, self._agenda):
            return Reason("the fellowship is full")
        offer = head.snapshot[InvitationsState].offers.get(bot.guid)
        # An offer from before the character's latest entry was lost with its session.
        if offer and offer.sent_at >= bot.entered_at:
            if offer.rebuff is None:
                return Step("invited")
            if not self._agenda.reached(again := offer.ended_at + INVITE_AGAIN_AFTER):
                return Reason(f"{bot.name} {offer.rebuff}", again)
        if self._observed.head_is_current and bot.settled:
            self._agenda.order(head, Recruit(bot.guid, bot.name))
        return Step("invited")


def make_room(observed: ObservedFellowship, agenda: Agenda) -> bool:
    """Whether there is a free seat. If not, a member that nobody declared has to give one up."""
    head, view = observed.head, observed.view
    if head is None or view is None or not view.full:
        return True
    if (undeclared := observed.undeclared) and head.settled:
        agenda.order(head, Dismiss(undeclared[-1]))
    return False
