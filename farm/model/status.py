"""The farm at one moment, as `farm status` and the metrics show it. Immutable, for any thread."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from math import ceil
from typing import Any, ClassVar, Literal, cast

from farm.model.phase import Phase
from farm.model.plain import to_json
from farm.model.sharing import Sharing
from farm.model.views import Play, StateName


class Waiting(StrEnum):
    """The states of an account that has no connection, beside `Phase.OFFLINE`."""

    QUEUED = "queued"
    BACKOFF = "backoff"
    RELEASED = "released"
    FAILED = "failed"


AccountState = Phase | Waiting


def name_of(state: AccountState) -> StateName:
    """Return the state as users see it."""
    return cast("StateName", state.value)


class FellowshipPhase(StrEnum):
    """The states of a fellowship."""

    IDLE = "idle"
    FORMING = "forming"
    FORMED = "formed"
    DISBANDING = "disbanding"


@dataclass(frozen=True)
class Reason:
    """Why something is not as wanted, and when the farm tries again."""

    text: str
    next_try: float | None = None

    passing: ClassVar[bool] = False

    def worded(self, now: float) -> str:
        if self.next_try is None or self.next_try <= now:
            return self.text
        return f"{self.text}; next try in {ceil(self.next_try - now)} s"


class Step(Reason):
    """Nothing is in the way: this is merely what is being done. History does not keep it."""

    passing = True


Missing = tuple[tuple[str, Reason], ...]


def _as_json(status: object, now: float, *without: str) -> dict[str, Any]:
    """Return a status's fields as JSON, with each reason worded for the time `now`."""
    shown = {name: value for name, value in vars(status).items() if name not in without}
    if shown.get("reason"):
        shown["reason"] = shown["reason"].worded(now)
    if "missing" in shown:
        shown["missing"] = [{"who": who, "reason": why.worded(now)} for who, why in shown["missing"]]
    return {name: to_json(value) for name, value in shown.items()}


def iso_second(unix_time: float | None) -> str | None:
    """The end of a hold or an override, as the status gives it."""
    return None if unix_time is None else datetime.fromtimestamp(unix_time, UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class HoldStatus:
    """Something that takes precedence over the config. It lasts `until` a time, or until `ended_by`."""

    kind: Literal["up", "down", "release", "failure", "override", "duty", "halt"]
    what: str
    until: str | None
    ended_by: str


@dataclass(frozen=True)
class GuestStatus:
    """Somebody for whom a seat is kept."""

    name: str
    present: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class AllegianceStatus:
    """How one configured allegiance stands. `wanted` counts oaths, and `missing` names vassals."""

    name: str
    monarch: str
    wanted: int
    missing: Missing

    def to_json(self, now: float) -> dict[str, object]:
        return _as_json(self, now) | {"sworn": self.wanted - len(self.missing)}


@dataclass(frozen=True)
class CharacterStatus:
    """The character that an account plays."""

    name: str
    guid: int
    level: int | None


@dataclass(frozen=True, kw_only=True)
class AccountStatus:
    """How one account stands."""

    account: str
    server: str
    state: AccountState
    reason: Reason | None
    generation: int
    character: CharacterStatus | None
    fellowship: str | None
    """The one that it is in now."""
    wanted: bool
    as_wanted: bool
    cause: str = ""
    """In a word, what holds it or ended its last connection. It is for the metrics."""
    tags: frozenset[str] = frozenset()
    holds: tuple[HoldStatus, ...] = ()
    play: Play = field(default_factory=Play)

    def to_json(self, now: float) -> dict[str, object]:
        return _as_json(self, now, "as_wanted", "cause")


@dataclass(frozen=True, kw_only=True)
class FellowshipStatus:
    """How one configured fellowship stands."""

    name: str
    state: FellowshipPhase
    reason: Reason | None = None
    leader: str | None = None
    members: tuple[str, ...] = ()
    wanted: int = 0
    seated: int = 0
    """How many of the `wanted` are in it."""
    sharing: Sharing | None = None
    sharing_reason: str | None = None
    guests: tuple[GuestStatus, ...] = ()
    missing: Missing = ()
    overrides: tuple[Mapping[str, object], ...] = ()

    def to_json(self, now: float) -> dict[str, object]:
        return _as_json(self, now, "seated")


@dataclass(frozen=True)
class LogStatus:
    """How the log stands: why it loses lines, how many wait, and how many it has lost."""

    problem: str | None = None
    queued: int = 0
    dropped: int = 0


@dataclass(frozen=True)
class FarmStatus:
    """How the whole farm stands. Before the first plan, nothing is known and it is not ready."""

    accounts: tuple[AccountStatus, ...] = ()
    fellowships: tuple[FellowshipStatus, ...] = ()
    allegiances: tuple[AllegianceStatus, ...] = ()
    stopping: bool = False
    outages: Mapping[str, str | None] = field(default_factory=dict)
    """By server: why it takes no logins, or None."""
    replacing: bool = False
    """Whether an account is still logging off as what the config had under its label before."""
    timezone: str | None = None
    visited: Collection[tuple[str, str]] = ()
    """The label and name of each character that is in the world only for `farm items refresh`."""

    @property
    def ready(self) -> bool:
        settled = {FellowshipPhase.FORMED, FellowshipPhase.IDLE}
        return (
            bool(self.accounts)
            and not (self.stopping or self.replacing)
            and all(account.as_wanted for account in self.accounts if account.wanted)
            and all(fellowship.state in settled for fellowship in self.fellowships)
        )

    def to_json(self, now: float) -> dict[str, object]:
        return {
            "ready": self.ready,
            "stopping": self.stopping,
            "timezone": self.timezone,
            "servers": [{"name": name, "problem": problem} for name, problem in self.outages.items()],
            "accounts": [account.to_json(now) for account in self.accounts],
            "fellowships": [fellowship.to_json(now) for fellowship in self.fellowships],
            "allegiances": [allegiance.to_json(now) for allegiance in self.allegiances],
        }
