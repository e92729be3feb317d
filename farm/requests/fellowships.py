"""Manual changes to fellowships. Each is stored as an override, and the planner carries it out."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from math import inf
from typing import ClassVar

from farm.config.problems import listed, quoted, suggestion
from farm.control.protocol import BAD_REQUEST, RequestError
from farm.model.facts import Override
from farm.model.names import same_name
from farm.model.status import FellowshipPhase, FellowshipStatus
from farm.model.views import MAX_FELLOWS
from farm.planning.account import PlannedAccount
from farm.planning.fellowships.lineup import Lineup
from farm.planning.fellowships.observed import ObservedFellowship
from farm.planning.fellowships.overrides import DISBAND, DISMISS, FORM, QUIT, RECRUIT, Topic
from farm.requests.arguments import Lifetime, Words, label_of
from farm.requests.runner import (
    PerAccount,
    RequestRunner,
    Task,
    Tasks,
    Until,
    Verb,
    done,
    failed,
    request,
)
from farm.runtime.signals import Outcome
from farm.runtime.social import fellowship as owner
from farm.runtime.social import invitations

EFFECT_TIMEOUT = 60.0


def _lineups(runner: RequestRunner, name: str) -> list[Lineup]:
    """The fellowship with this name, or every part of the split pool that has it."""
    lineups = runner.planner.desired.lineups
    return [
        each for each in lineups.values() if name.casefold() in {each.name.casefold(), each.pool.casefold()}
    ]


def _known(runner: RequestRunner, name: str, *, pools: bool = True) -> str:
    """The name as the config spells it."""
    lineups = runner.planner.desired.lineups
    found = _lineups(runner, name)
    if not found:
        choices = f"; the fellowships are {listed(list(lineups))}" if lineups else "; the config has none"
        raise RequestError(
            BAD_REQUEST, f"unknown fellowship {quoted(name)}{suggestion(name, lineups) or choices}"
        )
    if found[0].name.casefold() == name.casefold() and not found[0].undecided:
        return found[0].name
    if not pools:
        raise RequestError(
            BAD_REQUEST, f"{found[0].pool} is split; name one of its parts, such as {found[0].pool}-1"
        )
    return found[0].pool


def _names(runner: RequestRunner, name: str) -> list[str]:
    return [lineup.name for lineup in _lineups(runner, name)]


def _status(runner: RequestRunner, name: str) -> FellowshipStatus:
    return next(status for status in runner.planner.status.fellowships if status.name == name)


@request("fellowship.status")
class Status(Verb):
    """Report every configured fellowship, or one, with its fellows."""

    name: str | None = None

    def tasks(self, runner: RequestRunner) -> Tasks:
        names = _names(runner, _known(runner, self.name)) if self.name is not None else runner.planner.lineups
        return {name: self._read(runner, runner.planner.observe(name)) for name in names}

    @staticmethod
    def _read(runner: RequestRunner, observed: ObservedFellowship) -> Task | Outcome:
        reader = observed.head or next(iter(observed.views), None)
        return runner.do(reader, owner.ReadFellows()) if reader else done("")

    def result(self, runner: RequestRunner, outcomes: Mapping[str | None, Outcome]) -> object:
        return {
            "fellowships": [
                {**status.to_json(runner.now), "fellows": outcomes[status.name].data.get("members", [])}
                for status in runner.planner.status.fellowships
                if status.name in outcomes
            ]
        }


@request("fellowship.auto")
class Auto(Verb):
    """End a fellowship's overrides."""

    name: str

    def tasks(self, runner: RequestRunner) -> Tasks:
        return {None: self._auto(runner, _known(runner, self.name))}

    @staticmethod
    def _auto(runner: RequestRunner, name: str) -> Task:
        for each in dict.fromkeys([name, *_names(runner, name)]):
            for override in runner.planner.facts.all(Override, each):
                runner.planner.overrides.end(override, runner.unix_time)
        return (yield from runner.commit()) or done(f"{name} follows the config")


class _Overriding(Verb):
    """Stores an override, for `duration` or until the schedule's next boundary."""

    duration: Lifetime | None = None

    def override(self, runner: RequestRunner, name: str, topic: Topic, who: str, value: str) -> None:
        planner = runner.planner
        config = planner.config.fellowships[_lineups(runner, name)[0].pool]
        boundary = planner.desired.schedules.next_boundary(config, runner.unix_time)
        until = boundary if self.duration is None else runner.unix_time + self.duration
        runner.planner.overrides.begin(Override(name, topic, who, value, until), runner.unix_time)

    def effect(
        self, runner: RequestRunner, name: str, detail: str, happened: Callable[[ObservedFellowship], object]
    ) -> Task:
        """Wait for the server to show it. The override stays either way."""
        if failure := (yield from runner.commit()):
            return failure
        planner, timeout = runner.planner, min(EFFECT_TIMEOUT, self.duration or inf)
        if (
            yield Until(
                lambda: all(happened(planner.observe(each)) for each in _names(runner, name)), timeout
            )
        ):
            return done(detail) if _names(runner, name) else failed(f"{name} is no longer in the config")
        reasons: list[str] = []
        for status in (_status(runner, each) for each in _names(runner, name)):
            reasons += (
                [status.reason.text]
                if status.reason
                else [f"{who}: {why.text}" for who, why in status.missing]
            )
        verdict = "stored, but not so yet" if timeout == EFFECT_TIMEOUT else "it ended before it came about"
        return failed("; ".join([verdict, *reasons]))


@request("fellowship.form")
class Form(_Overriding):
    """Form a fellowship and keep it formed."""

    name: str
    value: ClassVar[str] = FORM
    goal: ClassVar[FellowshipPhase] = FellowshipPhase.FORMED
    detail: ClassVar[str] = "formed"

    def tasks(self, runner: RequestRunner) -> Tasks:
        name = _known(runner, self.name)
        self.override(runner, name, Topic.STATE, "", self.value)
        return {
            None: self.effect(
                runner,
                name,
                f"{name} is {self.detail}",
                lambda now: _status(runner, now.lineup.name).state is self.goal,
            )
        }


@request("fellowship.disband")
class Disband(Form):
    """Disband a fellowship and keep it apart."""

    value = DISBAND
    goal = FellowshipPhase.IDLE
    detail = "disbanded"


class _AboutSomebody(_Overriding):
    name: str
    who: Words

    @abstractmethod
    def run(self, runner: RequestRunner, observed: ObservedFellowship, who: str) -> Task | Outcome:
        """Make the change. `who` is a label wherever one of the farm's own is meant."""

    def tasks(self, runner: RequestRunner) -> Tasks:
        observed = runner.planner.observe(_known(runner, self.name, pools=False))
        lineup = observed.lineup
        if not lineup.active:
            return {None: failed(f"{lineup.name} is not wanted now; `farm fellowship form` changes that")}
        known = (name for name in (*lineup.guests, *lineup.barred) if same_name(name, self.who))
        who = label_of(runner.planner, observed.lineup.server, self.who) or next(known, self.who)
        return {None: self.run(runner, observed, who)}


@request("fellowship.recruit")
class GiveSeat(_AboutSomebody):
    """Give somebody a seat in a fellowship."""

    def run(self, runner: RequestRunner, observed: ObservedFellowship, who: str) -> Task | Outcome:
        lineup = observed.lineup
        seats = [*lineup.labels, *lineup.guests]
        if who not in seats and len(seats) >= MAX_FELLOWS:
            return failed(f"all {MAX_FELLOWS} seats of {lineup.name} are given out; dismiss somebody first")
        if (bot := runner.planner.bots.get(who)) is None:
            return self._invite(runner, observed, who)
        if bot.config.server != observed.lineup.server:
            return failed(f"{who} is on another server")
        if bot.desired and bot.desired.asks:
            return failed(f"{who} has no character yet; see `farm characters select`")
        if bot.desired and bot.desired.fellowship not in {None, lineup.name}:
            return failed(f"{bot.desired.fellowship} wants {who}; dismiss it there first")
        self.override(runner, lineup.name, Topic.SEAT, who, RECRUIT)
        return self.effect(runner, lineup.name, f"{who} is in {lineup.name}", lambda now: now.stays(bot))

    def _invite(self, runner: RequestRunner, observed: ObservedFellowship, name: str) -> Task:
        person = runner.planner.acquaintances.find(observed.lineup.server, name)
        if person is None:
            return failed(
                f"no bot has seen {name} or had a tell from them, and the game recruits only by guid"
            )
        if observed.head is None:
            return failed("no bot has the lead")
        self.override(runner, observed.lineup.name, Topic.SEAT, name, RECRUIT)
        if failure := (yield from runner.commit()):
            return failure
        if observed.guid_of(name):
            return done(f"{person.name} is in {observed.lineup.name}")
        return (yield from runner.do(observed.head, invitations.Recruit(person.guid, person.name)))


@request("fellowship.dismiss")
class WithdrawSeat(_AboutSomebody):
    """Dismiss somebody from a fellowship, and keep them out."""

    def run(self, runner: RequestRunner, observed: ObservedFellowship, who: str) -> Task | Outcome:
        lineup = observed.lineup
        if who not in {*lineup.labels, *lineup.guests} and not observed.guid_of(who):
            return failed(f"{who} has no seat in {lineup.name}")
        self.override(runner, lineup.name, Topic.SEAT, who, DISMISS)
        return self.effect(
            runner, lineup.name, f"{who} is out of {lineup.name}", lambda now: not now.guid_of(who)
        )


@request("fellowship.leader")
class Leader(_AboutSomebody):
    """Hand the lead to a member."""

    def run(self, runner: RequestRunner, observed: ObservedFellowship, who: str) -> Task | Outcome:
        lineup = observed.lineup
        if who not in lineup.labels and not observed.guid_of(who):
            return failed(f"{who} is not in {lineup.name}")
        self.override(runner, lineup.name, Topic.LEADER, "", who)
        detail = f"{who} leads {lineup.name}"
        return self.effect(
            runner, lineup.name, detail, lambda now: now.view and now.view.leader == now.guid_of(who)
        )


@request("fellowship.quit")
class Quit(PerAccount, _Overriding):
    """Have accounts leave their fellowships and stay out."""

    def run(self, runner: RequestRunner, bot: PlannedAccount) -> Task:
        name = bot.desired.fellowship if bot.desired else None
        if name is None:
            return runner.do(bot, owner.QuitFellowship())
        self.override(runner, name, Topic.SEAT, bot.label, QUIT)
        return self.effect(runner, name, f"out of {name}", lambda now: bot not in now.views)
