"""Manual changes to fellowships. Each is stored as an override, and the planner carries it out."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from math import inf
from typing import Annotated, ClassVar

from pydantic import Field

from farm.config.problems import listed, quoted, suggestion
from farm.control.protocol import BAD_REQUEST, RequestError
from farm.planning.bot import Bot
from farm.planning.facts import Override
from farm.planning.gathering import Gathering
from farm.planning.lineup import Lineup
from farm.planning.overrides import DISBAND, DISMISS, FORM, QUIT, RECRUIT, Topic
from farm.planning.status import FellowshipPhase, FellowshipStatus
from farm.runtime import fellowship as owner
from farm.runtime import invitations
from farm.runtime.names import same_name
from farm.runtime.signals import Outcome
from farm.steering.arguments import Seconds, Words
from farm.steering.desk import Desk, Task, Tasks, Until, Verb, done, failed
from farm.steering.who import label_of
from farm.wire.fellowship import MAX_FELLOWS

EFFECT_TIMEOUT = 60.0


def _lineups(desk: Desk, name: str) -> list[Lineup]:
    """The fellowship with this name, or every part of the split pool that has it."""
    lineups = desk.planner.wishes.lineups
    return [
        each for each in lineups.values() if name.casefold() in {each.name.casefold(), each.pool.casefold()}
    ]


def _known(desk: Desk, name: str, *, pools: bool = True) -> str:
    """The name as the config spells it."""
    lineups = desk.planner.wishes.lineups
    found = _lineups(desk, name)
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


def _names(desk: Desk, name: str) -> list[str]:
    return [lineup.name for lineup in _lineups(desk, name)]


def _status(desk: Desk, name: str) -> FellowshipStatus:
    return next(status for status in desk.planner.status.fellowships if status.name == name)


class Status(Verb):
    """`fellowship.status`."""

    name: str | None = None

    def tasks(self, desk: Desk) -> Tasks:
        names = _names(desk, _known(desk, self.name)) if self.name is not None else desk.planner.lineups
        return {name: self._read(desk, desk.planner.gathering(name)) for name in names}

    @staticmethod
    def _read(desk: Desk, gathering: Gathering) -> Task | Outcome:
        reader = gathering.head or next(iter(gathering.views), None)
        return desk.do(reader, owner.ReadFellows()) if reader else done("")

    def result(self, desk: Desk, outcomes: Mapping[str | None, Outcome]) -> object:
        return {
            "fellowships": [
                {**status.to_json(desk.now), "fellows": outcomes[status.name].data.get("members", [])}
                for status in desk.planner.status.fellowships
                if status.name in outcomes
            ]
        }


class Auto(Verb):
    """`fellowship.auto`."""

    name: str

    def tasks(self, desk: Desk) -> Tasks:
        return {None: self._auto(desk, _known(desk, self.name))}

    @staticmethod
    def _auto(desk: Desk, name: str) -> Task:
        for each in dict.fromkeys([name, *_names(desk, name)]):
            for override in desk.planner.memory.all(Override, each):
                desk.planner.overrides.end(override, desk.unix_time)
        return (yield from desk.commit()) or done(f"{name} follows the config")


class _Manual(Verb):
    duration: Annotated[Seconds, Field(gt=0)] | None = None

    def override(self, desk: Desk, name: str, topic: Topic, who: str, value: str) -> None:
        planner = desk.planner
        config = planner.config.fellowships[_lineups(desk, name)[0].pool]
        boundary = planner.wishes.timekeeper.next_boundary(config, desk.unix_time)
        until = boundary if self.duration is None else desk.unix_time + self.duration
        desk.planner.overrides.begin(Override(name, topic, who, value, until), desk.unix_time)

    def effect(self, desk: Desk, name: str, detail: str, happened: Callable[[Gathering], object]) -> Task:
        """Wait for the server to show it. The override stays either way."""
        if failure := (yield from desk.commit()):
            return failure
        planner, patience = desk.planner, min(EFFECT_TIMEOUT, self.duration or inf)
        if (
            yield Until(
                lambda: all(happened(planner.gathering(each)) for each in _names(desk, name)), patience
            )
        ):
            return done(detail) if _names(desk, name) else failed(f"{name} is no longer in the config")
        reasons: list[str] = []
        for status in (_status(desk, each) for each in _names(desk, name)):
            reasons += (
                [status.reason.text]
                if status.reason
                else [f"{who}: {why.text}" for who, why in status.missing]
            )
        verdict = "stored, but not so yet" if patience == EFFECT_TIMEOUT else "it ended before it came about"
        return failed("; ".join([verdict, *reasons]))


class Form(_Manual):
    """`fellowship.form`."""

    name: str
    value: ClassVar[str] = FORM
    goal: ClassVar[FellowshipPhase] = FellowshipPhase.FORMED
    detail: ClassVar[str] = "formed"

    def tasks(self, desk: Desk) -> Tasks:
        name = _known(desk, self.name)
        self.override(desk, name, Topic.STATE, "", self.value)
        return {
            None: self.effect(
                desk,
                name,
                f"{name} is {self.detail}",
                lambda now: _status(desk, now.lineup.name).state is self.goal,
            )
        }


class Disband(Form):
    """`fellowship.disband`."""

    value = DISBAND
    goal = FellowshipPhase.IDLE
    detail = "disbanded"


class _AboutSomebody(_Manual):
    name: str
    who: Words

    @abstractmethod
    def run(self, desk: Desk, gathering: Gathering, who: str) -> Task | Outcome:
        """`who` is a label wherever one of the farm's own is meant."""

    def tasks(self, desk: Desk) -> Tasks:
        gathering = desk.planner.gathering(_known(desk, self.name, pools=False))
        lineup = gathering.lineup
        if not lineup.active:
            return {None: failed(f"{lineup.name} is not wanted now; `farm fellowship form` changes that")}
        known = (name for name in (*lineup.guests, *lineup.barred) if same_name(name, self.who))
        who = label_of(desk, gathering.lineup.server, self.who) or next(known, self.who)
        return {None: self.run(desk, gathering, who)}


class Recruit(_AboutSomebody):
    """`fellowship.recruit`."""

    def run(self, desk: Desk, gathering: Gathering, who: str) -> Task | Outcome:
        lineup = gathering.lineup
        seats = [*lineup.labels, *lineup.guests]
        if who not in seats and len(seats) >= MAX_FELLOWS:
            return failed(f"all {MAX_FELLOWS} seats of {lineup.name} are given out; dismiss somebody first")
        if (bot := desk.planner.bots.get(who)) is None:
            return self._invite(desk, gathering, who)
        if bot.config.server != gathering.lineup.server:
            return failed(f"{who} is on another server")
        if bot.wish and bot.wish.asks:
            return failed(f"{who} has no character yet; see `farm characters select`")
        if bot.wish and bot.wish.fellowship not in {None, lineup.name}:
            return failed(f"{bot.wish.fellowship} wants {who}; dismiss it there first")
        self.override(desk, lineup.name, Topic.SEAT, who, RECRUIT)
        return self.effect(desk, lineup.name, f"{who} is in {lineup.name}", lambda now: now.stays(bot))

    def _invite(self, desk: Desk, gathering: Gathering, name: str) -> Task:
        person = desk.planner.acquaintances.find(gathering.lineup.server, name)
        if person is None:
            return failed(
                f"no bot has seen {name} or had a tell from them, and the game recruits only by guid"
            )
        if gathering.head is None:
            return failed("no bot has the lead")
        self.override(desk, gathering.lineup.name, Topic.SEAT, name, RECRUIT)
        if failure := (yield from desk.commit()):
            return failure
        if gathering.guid_of(name):
            return done(f"{person.name} is in {gathering.lineup.name}")
        return (yield from desk.do(gathering.head, invitations.Recruit(person.guid, person.name)))


class Dismiss(_AboutSomebody):
    """`fellowship.dismiss`."""

    def run(self, desk: Desk, gathering: Gathering, who: str) -> Task | Outcome:
        lineup = gathering.lineup
        if who not in {*lineup.labels, *lineup.guests} and not gathering.guid_of(who):
            return failed(f"{who} has no seat in {lineup.name}")
        self.override(desk, lineup.name, Topic.SEAT, who, DISMISS)
        return self.effect(
            desk, lineup.name, f"{who} is out of {lineup.name}", lambda now: not now.guid_of(who)
        )


class Leader(_AboutSomebody):
    """`fellowship.leader`."""

    def run(self, desk: Desk, gathering: Gathering, who: str) -> Task | Outcome:
        lineup = gathering.lineup
        if who not in lineup.labels and not gathering.guid_of(who):
            return failed(f"{who} is not in {lineup.name}")
        self.override(desk, lineup.name, Topic.LEADER, "", who)
        detail = f"{who} leads {lineup.name}"
        return self.effect(
            desk, lineup.name, detail, lambda now: now.view and now.view.leader == now.guid_of(who)
        )


class Quit(_Manual):
    """`fellowship.quit`."""

    target: str

    def tasks(self, desk: Desk) -> Tasks:
        return {bot.label: self._quit(desk, bot) for bot in desk.bots(self.target)}

    def _quit(self, desk: Desk, bot: Bot) -> Task:
        name = bot.wish.fellowship if bot.wish else None
        if name is None:
            return desk.do(bot, owner.QuitFellowship())
        self.override(desk, name, Topic.SEAT, bot.label, QUIT)
        return self.effect(desk, name, f"out of {name}", lambda now: bot not in now.views)
