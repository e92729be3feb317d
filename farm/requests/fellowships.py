"""Reports on fellowships, and stores manual changes to them as overrides, which the planner carries out."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from farm.config.problems import listed, quoted, suggestion
from farm.control.protocol import BAD_REQUEST, RequestError
from farm.model.facts import Override
from farm.model.holds import DISBAND, DISMISS, FORM, QUIT, RECRUIT, Topic
from farm.model.names import same_name
from farm.model.status import FellowshipPhase, FellowshipStatus
from farm.model.views import MAX_FELLOWS
from farm.planning.account import PlannedAccount
from farm.planning.fellowships.lineup import Lineup
from farm.planning.fellowships.observed import ObservedFellowship
from farm.requests.declaring import PLAYED_TARGET, Lifetime, Words, request
from farm.requests.runner import Outcomes, RequestRunner, Task, Tasks, Until, done, failed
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


def _read(runner: RequestRunner, observed: ObservedFellowship) -> Task | Outcome:
    reader = observed.head or next(iter(observed.views), None)
    return runner.do(reader, owner.ReadFellows()) if reader else done("")


def _with_fellows(runner: RequestRunner, outcomes: Outcomes) -> object:
    return {
        "fellowships": [
            {**status.to_json(runner.now), "fellows": outcomes[status.name].data.get("members", [])}
            for status in runner.planner.status.fellowships
            if status.name in outcomes
        ],
        "timezone": runner.planner.status.timezone,
    }


@request("fellowship.status", summary=_with_fellows)
def report(runner: RequestRunner, name: str | None = None) -> Tasks:
    """Report every configured fellowship, or one, with its fellows."""
    names = _names(runner, _known(runner, name)) if name is not None else runner.planner.lineups
    return {each: _read(runner, runner.planner.observe(each)) for each in names}


@request("fellowship.auto")
def auto(runner: RequestRunner, name: str) -> Tasks:
    """End a fellowship's overrides."""
    return {None: _auto(runner, _known(runner, name))}


def _auto(runner: RequestRunner, name: str) -> Task:
    for each in dict.fromkeys([name, *_names(runner, name)]):
        for override in runner.planner.facts.all(Override, each):
            runner.planner.overrides.end(override, runner.unix_time)
    return (yield from runner.commit()) or done(f"{name} follows the config")


@dataclass(frozen=True)
class _Change:
    """A manual change to a fellowship, which lasts for `duration` or until its schedule's next boundary."""

    runner: RequestRunner
    name: str
    duration: float | None

    def store(self, topic: Topic, who: str, value: str) -> None:
        planner, now = self.runner.planner, self.runner.unix_time
        config = planner.config.fellowships[_lineups(self.runner, self.name)[0].pool]
        boundary = planner.desired.schedules.next_boundary(config.schedule, now)
        until = boundary if self.duration is None else now + self.duration
        planner.overrides.begin(Override(self.name, topic, who, value, until), now)

    def effect(self, detail: str, happened: Callable[[ObservedFellowship], object]) -> Task:
        """Wait for the server to show it. The override stays either way."""
        runner, name = self.runner, self.name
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

    def keep(self, state: str, goal: FellowshipPhase, detail: str) -> Task:
        """Keep the fellowship as a whole in this state."""
        self.store(Topic.STATE, "", state)
        return self.effect(
            f"{self.name} is {detail}", lambda now: _status(self.runner, now.lineup.name).state is goal
        )


@request("fellowship.form")
def form(runner: RequestRunner, name: str, duration: Lifetime | None = None) -> Tasks:
    """Form a fellowship and keep it formed."""
    change = _Change(runner, _known(runner, name), duration)
    return {None: change.keep(FORM, FellowshipPhase.FORMED, "formed")}


@request("fellowship.disband")
def disband(runner: RequestRunner, name: str, duration: Lifetime | None = None) -> Tasks:
    """Disband a fellowship and keep it apart."""
    change = _Change(runner, _known(runner, name), duration)
    return {None: change.keep(DISBAND, FellowshipPhase.IDLE, "disbanded")}


@request("fellowship.quit", PLAYED_TARGET)
def leave(runner: RequestRunner, bot: PlannedAccount, duration: Lifetime | None = None) -> Task:
    """Have accounts leave their fellowships and stay out."""
    name = bot.desired.fellowship if bot.desired else None
    if name is None:
        return runner.do(bot, owner.QuitFellowship())
    change = _Change(runner, name, duration)
    change.store(Topic.SEAT, bot.label, QUIT)
    return change.effect(f"out of {name}", lambda now: bot not in now.views)


_AboutSomebody = Callable[[_Change, ObservedFellowship, str], Task | Outcome]


def _about_somebody(command: str) -> Callable[[_AboutSomebody], None]:
    """Offer a change to one person's place in a fellowship. One of the farm's own is passed as its label."""

    def register(make: _AboutSomebody) -> None:
        def begin(runner: RequestRunner, name: str, who: Words, duration: Lifetime | None = None) -> Tasks:
            observed = runner.planner.observe(_known(runner, name, pools=False))
            lineup = observed.lineup
            if not lineup.active:
                return {None: failed(f"{lineup.name} is not wanted now; `farm fellowship form` changes that")}
            known = (each for each in (*lineup.guests, *lineup.barred) if same_name(each, who))
            meant = runner.label_of(lineup.server, who) or next(known, who)
            return {None: make(_Change(runner, lineup.name, duration), observed, meant)}

        begin.__doc__ = make.__doc__
        request(command)(begin)

    return register


@_about_somebody("fellowship.leader")
def leader(change: _Change, observed: ObservedFellowship, who: str) -> Task | Outcome:
    """Hand the lead to a member."""
    lineup = observed.lineup
    if who not in lineup.labels and not observed.guid_of(who):
        return failed(f"{who} is not in {lineup.name}")
    change.store(Topic.LEADER, "", who)
    detail = f"{who} leads {lineup.name}"
    return change.effect(detail, lambda now: now.view and now.view.leader == now.guid_of(who))


@_about_somebody("fellowship.dismiss")
def dismiss(change: _Change, observed: ObservedFellowship, who: str) -> Task | Outcome:
    """Dismiss somebody from a fellowship, and keep them out."""
    lineup = observed.lineup
    if who not in {*lineup.labels, *lineup.guests} and not observed.guid_of(who):
        return failed(f"{who} has no seat in {lineup.name}")
    change.store(Topic.SEAT, who, DISMISS)
    return change.effect(f"{who} is out of {lineup.name}", lambda now: not now.guid_of(who))


@_about_somebody("fellowship.recruit")
def recruit(change: _Change, observed: ObservedFellowship, who: str) -> Task | Outcome:
    """Give somebody a seat in a fellowship."""
    lineup = observed.lineup
    seats = [*lineup.labels, *lineup.guests]
    if who not in seats and len(seats) >= MAX_FELLOWS:
        return failed(f"all {MAX_FELLOWS} seats of {lineup.name} are given out; dismiss somebody first")
    if (bot := change.runner.planner.bots.get(who)) is None:
        return _invite(change, observed, who)
    if bot.config.server != lineup.server:
        return failed(f"{who} is on another server")
    if bot.desired and bot.desired.asks:
        return failed(f"{who} has no character yet; see `farm characters select`")
    if bot.desired and bot.desired.fellowship not in {None, lineup.name}:
        return failed(f"{bot.desired.fellowship} wants {who}; dismiss it there first")
    change.store(Topic.SEAT, who, RECRUIT)
    return change.effect(f"{who} is in {lineup.name}", lambda now: now.stays(bot))


def _invite(change: _Change, observed: ObservedFellowship, name: str) -> Task:
    runner = change.runner
    person = runner.planner.acquaintances.find(observed.lineup.server, name)
    if person is None:
        return unseen(name)
    if observed.head is None:
        return failed("no bot has the lead")
    change.store(Topic.SEAT, name, RECRUIT)
    if failure := (yield from runner.commit()):
        return failure
    if observed.guid_of(name):
        return done(f"{person.name} is in {observed.lineup.name}")
    return (yield from runner.do(observed.head, invitations.Recruit(person.guid, person.name)))


def unseen(name: str) -> Outcome:
    """The failure to recruit somebody whose guid is not known."""
    return failed(f"no bot has seen {name} or had a tell from them, and the game recruits only by guid")
