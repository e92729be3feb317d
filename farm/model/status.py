"""The farm at one moment, as `farm status` and the metrics show it. Immutable, for any thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import ceil
from typing import ClassVar, cast

from farm.model.phase import Phase
from farm.model.sharing import Sharing
from farm.model.views import StateName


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


def _missing(missing: Missing, now: float) -> list[dict[str, str]]:
    return [{"who": who, "reason": reason.worded(now)} for who, reason in missing]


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
        return {
            **vars(self),
            "sworn": self.wanted - len(self.missing),
            "missing": _missing(self.missing, now),
        }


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

    def to_json(self, now: float) -> dict[str, object]:
        return {
            "account": self.account,
            "server": self.server,
            "state": self.state.value,
            "reason": self.reason and self.reason.worded(now),
            "generation": self.generation,
            "character": self.character and dict(vars(self.character)),
            "fellowship": self.fellowship,
            "wanted": self.wanted,
        }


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
        return {
            "name": self.name,
            "state": self.state.value,
            "reason": self.reason and self.reason.worded(now),
            "leader": self.leader,
            "members": list(self.members),
            "wanted": self.wanted,
            "sharing": self.sharing and self.sharing.value,
            "sharing_reason": self.sharing_reason,
            "guests": [dict(vars(guest)) for guest in self.guests],
            "missing": _missing(self.missing, now),
            "overrides": list(self.overrides),
        }


@dataclass(frozen=True)
class FarmStatus:
    """How the whole farm stands. Before the first plan, nothing is known and it is not ready."""

    accounts: tuple[AccountStatus, ...] = ()
    fellowships: tuple[FellowshipStatus, ...] = ()
    allegiances: tuple[AllegianceStatus, ...] = ()
    stopping: bool = False
    tags: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By account."""

    @property
    def ready(self) -> bool:
        settled = {FellowshipPhase.FORMED, FellowshipPhase.IDLE}
        return (
            bool(self.accounts)
            and not self.stopping
            and all(account.as_wanted for account in self.accounts if account.wanted)
            and all(fellowship.state in settled for fellowship in self.fellowships)
        )

    def to_json(self, now: float) -> dict[str, object]:
        return {
            "ready": self.ready,
            "stopping": self.stopping,
            "accounts": [account.to_json(now) for account in self.accounts],
            "fellowships": [fellowship.to_json(now) for fellowship in self.fellowships],
            "allegiances": [allegiance.to_json(now) for allegiance in self.allegiances],
        }
