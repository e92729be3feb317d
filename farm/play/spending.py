"""Spends XP, for the `spend` duty and the command. See docs/internals/protocol/magic.md, section 8.

Raising ignores the server's busy flag. So it bypasses the slot, and stops no run or cast.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Self

from farm.config.problems import listed
from farm.model.advancement import Prices, Stat, Weights
from farm.model.commands.verb import Command
from farm.model.events import XpSpent
from farm.model.phase import Phase
from farm.model.views import Raise
from farm.play.budget import Holding, holding, totals_for, untrained_in
from farm.play.role import RoleChanged
from farm.runtime.actions.slot import DropWaiting
from farm.runtime.context import Reply
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.notices import Replies
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Outcome, RefusedError, Tally
from farm.runtime.world.skills import SkillsState
from farm.runtime.world.vitals import VitalsState
from farm.wire.advancement import RaiseAttribute, RaiseSkill, RaiseVital
from farm.wire.message import GameAction
from farm.wire.player import Int64Property
from farm.wire.properties import PrivateInt64

ROUND_INTERVAL = 20.0
"""The least time between two of the duty's rounds, so that a hunt's every kill does not start one."""
MAX_REFUSALS = 3


class Spend(Command):
    """Spend all unspent XP by these weights, or only say what that would do."""

    weights: Weights
    dry_run: bool = False


class XpUsed(Tally):
    """The server has taken so much XP for each of these."""

    amounts: Mapping[str, int]

    def replacing(self, older: Self) -> Self:
        return type(self)(dict(Counter(older.amounts) + Counter(self.amounts)))

    @property
    def event(self) -> XpSpent:
        return XpSpent(self.amounts)


class SpendingState(State):
    """The stats that the duty has given up, since the server keeps refusing XP for them."""

    refused: tuple[Stat, ...] = ()


@dataclass(eq=False)
class _Round:
    """Brings each stat to a total. Unlike an amount, a total cannot be reached twice."""

    weights: Weights
    totals: dict[Stat, int]
    reply: Reply | None = None
    """None for the duty's."""
    raised: list[Raise] = field(default_factory=list)
    refused: list[Stat] = field(default_factory=list)
    ended_by: str | None = None


def not_trained(skills: Iterable[Stat]) -> str:
    """Say that these skills get no XP, and why."""
    return f"no XP goes to {_titles(skills)}, which the character has not trained"


def not_accepted(stats: Iterable[Stat]) -> str:
    """Say that the server has refused XP for these."""
    return f"the server refuses XP for {_titles(stats)}; if its limits are not retail's, set farm.game_data"


def _titles(stats: Iterable[Stat]) -> str:
    return listed([stat.title for stat in stats])


def _request(stat: Stat, xp: int) -> GameAction:
    if stat.kind == "attribute":
        return RaiseAttribute(attribute=stat.key, xp=xp)
    return RaiseVital(vital=stat.key, xp=xp) if stat.kind == "vital" else RaiseSkill(skill=stat.key, xp=xp)


class Spending(Owner[SpendingState]):
    """Sends one request at a time, and judges it once the barrier has passed, as a refusal may be silent."""

    wakes_planner = False

    def clear(self) -> None:
        self._weights: Weights | None = None
        """The duty's."""
        self._round: _Round | None = None
        self._waiting: tuple[Weights, Reply] | None = None
        """A command, until the duty's request has been answered."""
        self._refusals = Counter[Stat]()
        self._due = False
        self._not_before = -inf

    @property
    def deadline(self) -> float:
        ready = self._due and self._round is None and self.context.phase is Phase.IN_WORLD
        return max(self._not_before, self.context.now) if ready else inf

    def on_deadline(self) -> None:
        self._due = False
        if self._weights and (totals := self._totals(self._weights, self.state.refused)):
            self._not_before = self.context.now + ROUND_INTERVAL
            self._go_on(_Round(self._weights, totals))

    @handles(RoleChanged)
    def _role_changed(self, event: RoleChanged) -> None:
        if (weights := event.role.spend or None) != self._weights:
            self._weights, self._due = weights, weights is not None
            self._refusals.clear()
            self.update(refused=())
            if self._round and self._round.reply is None:
                self._round.ended_by = "the duty has changed"

    @handles(PrivateInt64, PhaseChanged)
    def _may_have_xp(self, news: PrivateInt64 | PhaseChanged) -> None:
        if self._weights and (isinstance(news, PhaseChanged) or news.key == Int64Property.UNSPENT_XP):
            self._due = True

    @handles(DropWaiting)
    def _halted(self, order: DropWaiting) -> None:
        if self._round:
            self._round.ended_by = order.reason
        if self._waiting:
            (_, reply), self._waiting = self._waiting, None
            reply.fail(order.reason)

    @handles(Spend)
    def _asked(self, command: Spend) -> None:
        context, running = self.context, self._round
        if not context.state(SkillsState).attributes:
            raise RefusedError("the server has not yet described the character")
        if command.dry_run:
            context.defer().finish(self._preview(command.weights))
        elif self._waiting or (running and running.reply):
            raise RefusedError("already spending XP")
        elif running:
            running.ended_by, self._waiting = "a command has taken over", (command.weights, context.defer())
        else:
            self._begin(command.weights, context.defer())

    @property
    def _prices(self) -> Prices:
        return self.context.game_data.prices if self.context.game_data else Prices()

    def _held(self, stat: Stat) -> Holding | None:
        return holding(stat, self.context.state(SkillsState), self.context.state(VitalsState))

    def _totals(self, weights: Weights, left_out: tuple[Stat, ...] = ()) -> dict[Stat, int]:
        state = self.context.state
        return totals_for(weights, state(SkillsState), state(VitalsState), self._prices, left_out)

    def _begin(self, weights: Weights, reply: Reply) -> None:
        self._go_on(_Round(weights, self._totals(weights), reply))

    def _go_on(self, round_: _Round) -> None:
        context = self.context
        while round_.totals and not round_.ended_by:
            if context.phase is Phase.LOGGING_OFF:
                round_.ended_by = "the character is logging off"
                break
            stat = next(iter(round_.totals))
            total, held = round_.totals.pop(stat), self._held(stat)
            if held and (xp := min(total - held.xp, context.state(SkillsState).unspent_xp)) > 0:
                self._round = round_
                context.send(_request(stat, xp))
                context.settle(partial(self._answered, round_, stat, held, xp))
                return
        self._round = None
        if round_.reply:
            round_.reply.finish(self._outcome(round_, dry_run=False))
        if self._waiting:
            (weights, reply), self._waiting = self._waiting, None
            self._begin(weights, reply)

    def _answered(self, round_: _Round, stat: Stat, before: Holding, xp: int, _: Replies) -> None:
        """Using a skill adds to it too, so it may have risen by more than was sent."""
        context, after = self.context, self._held(stat)
        accepted = after is not None and after.xp >= before.xp + xp
        context.counters.actions["spend", "done" if accepted else "failed"] += 1
        if after and accepted:
            self._refusals[stat] = 0
            round_.raised.append(Raise(stat.title, xp, after.xp, after.ranks - before.ranks))
            context.publish(XpUsed({stat.title: xp}))
        else:
            self._refusals[stat] += 1
            round_.refused.append(stat)
            self._due = self._weights is not None
        self.update(refused=tuple(each for each, times in self._refusals.items() if times >= MAX_REFUSALS))
        self._go_on(round_)

    def _preview(self, weights: Weights) -> Outcome:
        round_ = _Round(weights, {})
        for stat, total in self._totals(weights).items():
            if held := self._held(stat):
                ranks = self._prices.ranks(held.prices, total)
                gained = None if ranks is None else ranks - held.ranks
                round_.raised.append(Raise(stat.title, total - held.xp, total, gained))
        return self._outcome(round_, dry_run=True)

    def _outcome(self, round_: _Round, *, dry_run: bool) -> Outcome:
        skills, spent = self.context.state(SkillsState), sum(each.xp for each in round_.raised)
        left = skills.unspent_xp - (spent if dry_run else 0)
        untrained = untrained_in(round_.weights, skills)
        faults = [round_.ended_by] if round_.ended_by else []
        faults += [not_accepted(round_.refused)] if round_.refused else []
        notes = [not_trained(untrained)] if untrained else []
        if left and not spent and not faults:
            faults, notes = notes or ["all that has a weight is at its limit"], []
        done = f"{'would spend' if dry_run else 'spent'} {spent:,} XP" + (
            f", and {left:,} is left" if left else ""
        )
        return Outcome(
            ok=not faults,
            detail="; ".join([done if spent or left else "has no unspent XP", *faults, *notes]),
            data={"raised": tuple(round_.raised), "unspent_xp": left, "dry_run": dry_run},
        )
