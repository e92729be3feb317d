"""Finds what is wrong with a farm at one moment, and which of that merely follows from something else."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property

from farm.model.holds import RELEASED_BY_REQUEST
from farm.model.phase import Phase
from farm.model.status import AccountStatus, FarmStatus, FellowshipPhase, FellowshipStatus, Reason, Waiting
from farm.planning.logins.admission import PRECAUTIONS
from farm.play.hunt_memory import STOPPED

RECOVERY = 120.0
"""How long logging in and forming may take with nothing in the way. Old sessions hold it up for 85 s."""


class Kind(StrEnum):
    """The kinds of problem. Each has its own advice, and one message tells of one kind."""

    PASSWORD = auto()
    BARRED = auto()
    FAILED = auto()
    TAKEN = auto()
    OFFLINE = auto()
    SERVER = auto()
    SHORT = auto()
    DUTY = auto()
    HUNT = auto()
    HISTORY = auto()
    STALL = auto()
    ENDED = auto()
    KILLED = auto()
    UNSTARTED = auto()


FAILURES = frozenset({Kind.PASSWORD, Kind.BARRED, Kind.FAILED})
LOGINS = FAILURES | {Kind.TAKEN, Kind.OFFLINE}
DUTIES = frozenset({Kind.DUTY, Kind.HUNT})
ENDINGS = frozenset({Kind.ENDED, Kind.KILLED, Kind.UNSTARTED})
NEED_A_PERSON = FAILURES | ENDINGS | {Kind.TAKEN, Kind.HUNT}
"""These do not mend themselves, so they do not wait for `after`."""

_SUBJECTS = {"login": LOGINS, "duty": DUTIES, "ending": ENDINGS}
_FAILURES_BY_START = {"wrong password": Kind.PASSWORD, "banned": Kind.BARRED, "booted": Kind.BARRED}


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with the account, server or fellowship `name`, or else with the whole farm."""

    kind: Kind
    name: str = ""
    cause: str = ""
    grace: float = 0.0
    """For how long it may be no problem at all."""

    @property
    def subject(self) -> str:
        """What it is about. A subject has one problem at a time."""
        about = next((word for word, kinds in _SUBJECTS.items() if self.kind in kinds), self.kind)
        return f"{about} {self.name}"


@dataclass(frozen=True)
class Readings:
    """How a farm stands at one moment."""

    status: FarmStatus
    history_problem: str | None = None
    stalled: bool = False

    @cached_property
    def accounts(self) -> dict[str, AccountStatus]:
        return {each.account: each for each in self.status.accounts}

    @cached_property
    def forming(self) -> dict[str, FellowshipStatus]:
        return {each.name: each for each in self.status.fellowships if each.state is FellowshipPhase.FORMING}

    @property
    def logging_in(self) -> bool:
        """Whether accounts wait in line, each of which may meet what the one before it met."""
        in_line = {Waiting.QUEUED, Phase.CONNECTING}
        return any(each.state in in_line and not each.reason for each in self.status.accounts)

    def wanted_on(self, server: str) -> list[AccountStatus]:
        return [each for each in self.status.accounts if each.server == server and each.wanted]

    def problems(self) -> Iterator[Problem]:
        """Yield all that is wrong now. A stalled farm's status is out of date, and is passed over."""
        if self.history_problem:
            yield Problem(Kind.HISTORY, cause=self.history_problem)
        if self.stalled:
            yield Problem(Kind.STALL, cause="the thread that serves every session is stuck")
            return
        for server, outage in self.status.outages.items():
            if outage and any(each.state is not Waiting.FAILED for each in self.wanted_on(server)):
                yield Problem(Kind.SERVER, server, outage)
        for account in self.status.accounts:
            if account.reason and (kind := _login_problem(account, account.reason)):
                yield Problem(kind, account.account, account.reason.text)
            if cause := account.play.problem:
                yield Problem(Kind.HUNT if cause.startswith(STOPPED) else Kind.DUTY, account.account, cause)
        yield from filter(None, map(self._shortage, self.forming.values()))

    def is_unsettled(self, problem: Problem, unseen_for: float) -> bool:
        """Whether a problem that does not show now cannot be called over, as between two failing logins."""
        if self.stalled or self.status.stopping or not self.accounts:
            return True
        if problem.kind in LOGINS | DUTIES:
            account = self.accounts.get(problem.name)
            return account is not None and account.wanted and not account.as_wanted
        if problem.kind is Kind.SHORT:
            return problem.name in self.forming
        if unseen_for >= RECOVERY:
            return False
        if problem.kind is Kind.SERVER:
            return any(map(self._is_on_its_way, self.wanted_on(problem.name)))
        return problem.kind in ENDINGS and any(map(self._is_on_its_way, self.status.accounts))

    def is_explained(self, problem: Problem, troubled: Collection[str]) -> bool:
        """Whether a problem follows from that of another of the `troubled` subjects."""
        if problem.kind is Kind.SHORT:
            labels = [who for who, _ in self.forming[problem.name].missing]
        elif problem.kind in {Kind.OFFLINE, Kind.DUTY}:
            labels = [problem.name]
        else:
            return False
        causes = {Problem(Kind.KILLED).subject, *(Problem(Kind.OFFLINE, label).subject for label in labels)}
        causes |= {Problem(Kind.SERVER, self.accounts[label].server).subject for label in labels}
        return any(cause in troubled for cause in causes - {problem.subject})

    def short_of(self, labels: Collection[str]) -> list[str]:
        """Name the fellowships that lack any of these accounts."""
        return [name for name, each in self.forming.items() if any(who in labels for who, _ in each.missing)]

    @cached_property
    def _unseated(self) -> set[str]:
        return {who for each in self.forming.values() for who, _ in each.missing}

    def _is_on_its_way(self, account: AccountStatus) -> bool:
        arrived = account.as_wanted and account.account not in self._unseated
        return account.wanted and not arrived and account.state is not Waiting.FAILED

    def _shortage(self, fellowship: FellowshipStatus) -> Problem | None:
        states = {self.accounts[who].state for who, _ in fellowship.missing}
        if Phase.LOGGING_OFF in states:
            return None
        reasons = [*filter(None, [fellowship.reason]), *(why for _, why in fellowship.missing)]
        if obstacle := next(filter(_is_obstacle, reasons), None):
            return Problem(Kind.SHORT, fellowship.name, obstacle.text)
        if not reasons or not states.isdisjoint(Waiting):
            return None
        return Problem(Kind.SHORT, fellowship.name, reasons[0].text, grace=RECOVERY)


def _is_obstacle(reason: Reason) -> bool:
    return not reason.passing and reason.text not in PRECAUTIONS


def _login_problem(account: AccountStatus, reason: Reason) -> Kind | None:
    if account.state is Waiting.RELEASED:
        return None if reason.text == RELEASED_BY_REQUEST else Kind.TAKEN
    if account.state is Waiting.FAILED:
        if any(hold.kind == "down" for hold in account.holds):
            return None
        known = (kind for start, kind in _FAILURES_BY_START.items() if reason.text.startswith(start))
        return next(known, Kind.FAILED)
    # A queued one is beyond `max_sessions`, as the config has it. A logoff shows its cause only afterwards.
    excused = account.state in {Waiting.QUEUED, Phase.LOGGING_OFF}
    kept_out = account.wanted and not (account.as_wanted or excused)
    return Kind.OFFLINE if kept_out and _is_obstacle(reason) else None
