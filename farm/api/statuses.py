"""The types of the farm's reports on itself. Each is a plain dict, as the command's `--json` prints it."""

from typing import Literal, TypedDict

from farm.model.views import FellowshipStateName, SharingName, StateName


class _Character(TypedDict):
    name: str
    guid: int
    level: int | None


class _Gauge(TypedDict):
    current: int
    maximum: int


class _Vitals(TypedDict):
    health: _Gauge
    stamina: _Gauge
    mana: _Gauge


class _Place(TypedDict):
    cell: int
    x: float
    y: float
    z: float
    coordinates: str | None


class _Behaviour(TypedDict):
    name: str
    state: Literal["running", "hung", "failed", "exited"]
    problem: str | None
    errors: int
    dropped: int


class _Hold(TypedDict):
    kind: Literal["up", "down", "release", "failure", "override", "duty", "halt"]
    what: str
    until: str | None
    ended_by: str


class _Play(TypedDict):
    duty: str | None
    action: str | None
    problem: str | None
    waiting: str | None


class AccountStatus(TypedDict):
    """How one account stands."""

    account: str
    server: str
    state: StateName
    reason: str | None
    generation: int
    character: _Character | None
    fellowship: str | None
    wanted: bool
    tags: list[str]
    holds: list[_Hold]
    play: _Play
    vitals: _Vitals | None
    place: _Place | None
    xp: int | None
    buffs_missing: int | None
    rtt: float | None
    resends: int
    xp_earned: int
    xp_per_hour: int
    kills: int
    deaths: int
    items_looted: int
    behaviours: list[_Behaviour]


class _Guest(TypedDict):
    name: str
    present: bool
    reason: str | None


class _EmptySeat(TypedDict):
    who: str
    reason: str


class _Override(TypedDict):
    what: str
    until: str | None


class FellowshipStatus(TypedDict):
    """How one configured fellowship stands."""

    name: str
    state: FellowshipStateName
    reason: str | None
    leader: str | None
    members: list[str]
    wanted: int
    sharing: SharingName | None
    sharing_reason: str | None
    guests: list[_Guest]
    missing: list[_EmptySeat]
    overrides: list[_Override]


class _Fellow(TypedDict):
    name: str
    guid: int
    level: int
    share_loot: bool
    leader: bool
    vitals: _Vitals


class FellowshipReport(FellowshipStatus):
    """How one configured fellowship stands, with its members' levels and vitals of this moment."""

    fellows: list[_Fellow]


class AllegianceStatus(TypedDict):
    """How one configured allegiance stands."""

    name: str
    monarch: str
    wanted: int
    sworn: int
    missing: list[_EmptySeat]


class _Queue(TypedDict):
    problem: str | None
    queued: int
    dropped: int


class _Server(TypedDict):
    name: str
    problem: str | None


class _Notify(TypedDict):
    problems: list[str]


class Status(TypedDict):
    """How the whole farm stands."""

    ready: bool
    stopping: bool
    timezone: str | None
    servers: list[_Server]
    accounts: list[AccountStatus]
    fellowships: list[FellowshipStatus]
    allegiances: list[AllegianceStatus]
    history: _Queue
    log: _Queue
    notify: _Notify
    stalled_seconds: int | None
    file_warnings: list[str]


class Reloaded(TypedDict):
    """The labels that a reload added, changed and removed, and the config's warnings."""

    added: list[str]
    changed: list[str]
    removed: list[str]
    warnings: list[str]
