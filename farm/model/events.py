"""Declares each kind of event once: its fields, its words, whether history stores it, and its hook.

The first line of a class's docstring is its row in docs/reference/events.md.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NoReturn, TypeVar, dataclass_transform

from farm.model.plain import Key, from_json, json_fields, to_json
from farm.model.views import FellowshipStateName, RosterEntry, StateName
from farm.model.wording import counted, end_time, some_of

HeardOn = Literal[
    "local",
    "emote",
    "spell_words",
    "fellowship",
    "allegiance",
    "allegiance_broadcast",
    "patron",
    "vassals",
    "co_vassals",
    "monarch",
    "general",
    "trade",
    "lfg",
    "roleplay",
    "society",
    "olthoi",
]
"""A channel that has no name here, such as an administrators' one, comes as its number in text."""

_NOT_LOGGED = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened in a farm, with the fields of `farm events --json`.

    Whoever publishes one gives only its kind's own fields. The farm fills these in as it logs the event.
    """

    kind: str = ""
    time: datetime = _NOT_LOGGED
    account: str | None = None
    generation: int | None = None
    character: str | None = None
    """The bot's own character."""
    fellowship: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The kind's own fields as JSON."""
    id: int | None = field(default=None, compare=False)
    """The number under which history stores it, if it does."""
    sequence: int | None = field(default=None, compare=False)
    """Its place among all the events that this run of the farm has published, from 1."""

    stored: ClassVar[bool] = False
    hook: ClassVar[str | None] = None

    def summary(self) -> str:
        """Say what happened in a few words. A kind with no words of its own gives `key=value`."""
        return " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in self.data.items())


E = TypeVar("E", bound=Event)

KINDS: dict[str, type[Event]] = {}
"""Every declared event, by the name of its kind."""


@dataclass_transform(frozen_default=True)
def event(kind: str, *, stored: bool = False, hook: str | None = None) -> Callable[[type[E]], type[E]]:
    """Make the class a frozen dataclass, and register it as a kind of event.

    History keeps it if `stored`, and a behaviour gets it in its method `hook`.
    """

    def declare(cls: type[E]) -> type[E]:
        cls.stored, cls.hook = stored, hook
        cls.__annotations__["kind"], cls.kind = str, field(default=kind, kw_only=True)
        KINDS[kind] = declared = dataclass(frozen=True)(cls)
        return declared

    return declare


def own_keys(cls: type) -> dict[str, str]:
    """Return the key in `data` of each field that the kind adds to `Event`, by the field's name."""
    return {name: key for name, (key, _) in json_fields(cls).items() if name not in Event.__annotations__}


def data_of(happened: Event) -> dict[str, Any]:
    """Return the event's own fields as the JSON that history stores and listeners get."""
    return {key: to_json(getattr(happened, name)) for name, key in own_keys(type(happened)).items()}


def event_from(published: Mapping[str, Any]) -> Event:
    """Read an event as the farm publishes it. A kind that is not declared comes as a plain `Event`."""
    return from_json(KINDS.get(published["kind"], Event), {**published["data"], **published})


@event("state_changed", stored=True)
class StateChanged(Event):
    """An account has changed its state, as `farm status` shows it."""

    before: Annotated[StateName, Key("from")]
    state: Annotated[StateName, Key("to")]
    reason: str | None

    def summary(self) -> str:
        return _move(self.before, self.state, self.reason)


@event("selector_assigned", stored=True)
class SelectorAssigned(Event):
    """The farm has worked out which character an account's selector means."""

    selector: str
    name: str
    guid: int

    def summary(self) -> str:
        return f"plays {self.name} (0x{self.guid:08X}), chosen by: {self.selector}"


@event("roster_changed", stored=True)
class RosterChanged(Event):
    """An account's list of characters has changed."""

    characters: tuple[RosterEntry, ...]
    added: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def summary(self) -> str:
        changes = _clauses(
            _named("added", self.added),
            _named("removed", self.removed),
            _named("restored", self.restored),
            _named("being deleted", [each.name for each in self.characters if each.deleting]),
        )
        return _clauses(counted(len(self.characters), "character"), changes or "none being deleted")


@event("fellowship_changed", stored=True, hook="on_fellowship")
class FellowshipChanged(Event):
    """A fellowship's members, leader or flags have changed.

    Once it is gone, `members` is empty.
    """

    leader: str | None
    members: tuple[str, ...]
    joined: tuple[str, ...]
    left: tuple[str, ...]
    share_xp: bool = False
    even_split: bool = False
    open: bool = False
    locked: bool = False

    def summary(self) -> str:
        if not self.members:
            return f"{_subject(self)}: the last bot has left it"
        sharing = ("even" if self.even_split else "proportional") if self.share_xp else "off"
        flags = [flag for flag, on in {"open": self.open, "locked": self.locked}.items() if on]
        return _clauses(
            f"{_subject(self)}: {counted(len(self.members), 'member')}, led by {self.leader}",
            ", ".join([f"sharing {sharing}", *flags]),
            _named("joined", self.joined),
            _named("left", self.left),
        )


@dataclass(frozen=True)
class EmptySeat:
    """Somebody whom a fellowship lacks, and why."""

    who: str
    reason: str


@event("fellowship_state_changed", stored=True)
class FellowshipStateChanged(Event):
    """A configured fellowship has changed its state, or has met a new obstacle."""

    before: Annotated[FellowshipStateName, Key("from")]
    state: Annotated[FellowshipStateName, Key("to")]
    reason: str | None
    missing: tuple[EmptySeat, ...]

    def summary(self) -> str:
        by_reason = defaultdict(list)
        for seat in self.missing:
            by_reason[seat.reason].append(seat.who)
        return _clauses(
            f"{_subject(self)}: {_move(self.before, self.state, self.reason)}",
            _named("missing", [f"{', '.join(who)} ({reason})" for reason, who in by_reason.items()]),
        )


@event("option_set", stored=True)
class OptionSet(Event):
    """A single character option has been sent to the server."""

    option: str
    value: bool

    def summary(self) -> str:
        return _settings({self.option: self.value})


@event("option_flush", stored=True)
class OptionFlush(Event):
    """All of a character's options have been sent to the server, as two 32-bit words."""

    word1: int
    word2: int
    changed: Mapping[str, bool]
    trigger: Literal["configured", "save", "logout", "timer"]

    def summary(self) -> str:
        return f"{_settings(self.changed) or 'no option changed'} ({self.trigger})"


@event("allegiance_changed", stored=True)
class AllegianceChanged(Event):
    """A character's patron, monarch, vassals or rank have changed."""

    patron: str | None
    monarch: str | None
    vassals: tuple[str, ...]
    rank: int

    def summary(self) -> str:
        if not (self.patron or self.vassals):
            return "in no allegiance"
        return _clauses(
            f"rank {self.rank}",
            self.patron and f"patron: {self.patron}",
            self.monarch and f"monarch: {self.monarch}",
            _named("vassals", self.vassals),
        )


@event("override_changed", stored=True)
class OverrideChanged(Event):
    """A manual change to a fellowship has begun or ended."""

    what: str
    """Such as `dismiss hand03`, or `end of dismiss hand03`."""
    until: str | None
    """UTC, in ISO 8601."""

    def summary(self) -> str:
        until = self.until and f", until {end_time(self.until, None)}"
        return f"{_subject(self)}: {self.what}{until or ''}"


@event("tell", stored=True, hook="on_tell")
class Tell(Event):
    """A character has had a tell from a player or an NPC.

    A tell to `sender` answers it.
    """

    sender: str
    guid: int
    text: str
    from_player: bool

    def summary(self) -> str:
        return f"{self.sender} tells: {self.text}"


@event("tells_left_out", stored=True)
class TellsLeftOut(Event):
    """Tells have come faster than history stores them. Behaviours and listeners still had each."""

    sender: str | None
    """None if it was many senders together that passed a limit."""
    count: int

    def summary(self) -> str:
        return f"{counted(self.count, 'more tell')} from {self.sender or 'many senders'}, not stored"


@event("tell_sent", stored=True)
class TellSent(Event):
    """A character has sent a tell, and the server has confirmed it. A password in it is hidden."""

    recipient: str
    text: str

    def summary(self) -> str:
        return f"tells {self.recipient}: {self.text}"


@event("sent_tells_left_out", stored=True)
class SentTellsLeftOut(Event):
    """Characters have sent tells faster than history stores them."""

    recipient: str | None
    """None if it was many recipients together that passed a limit."""
    count: int

    def summary(self) -> str:
        return f"{counted(self.count, 'more tell')} to {self.recipient or 'many recipients'}, not stored"


@event("xp_earned", stored=True)
class XpEarned(Event):
    """A character has earned XP. It is added up, and logged every 5 minutes at most, and on leaving."""

    amount: int

    def summary(self) -> str:
        return f"earned {self.amount:,} XP"


@event("spells_cast", stored=True)
class SpellsCast(Event):
    """A character has cast spells. They are counted, and logged every 5 minutes at most, and on leaving."""

    worked: int
    failed: int

    def summary(self) -> str:
        return f"cast {counted(self.worked, 'spell')}" + f", and {self.failed} more failed" * bool(
            self.failed
        )


@event("kills", stored=True)
class MonstersKilled(Event):
    """A character has struck killing blows. They are logged every 5 minutes at most, and on leaving."""

    count: int
    names: Mapping[str, int]

    def summary(self) -> str:
        return f"killed {counted(self.count, 'monster')}"


@event("loot", stored=True)
class ItemsLooted(Event):
    """A character has looted. It is added up, and logged every 5 minutes at most, and on leaving."""

    count: int
    """A stack is one."""
    value: int
    names: Mapping[str, int]
    """With the amount of each."""

    def summary(self) -> str:
        return f"looted {counted(self.count, 'item')} worth {self.value:,} pyreals"


@event("xp_spent", stored=True)
class XpSpent(Event):
    """A character has spent XP. It is added up, and logged every 5 minutes at most, and on leaving."""

    amounts: Mapping[str, int]
    """By the attribute, vital or skill."""

    def summary(self) -> str:
        return f"spent {sum(self.amounts.values()):,} XP on {', '.join(self.amounts)}"


@event("level", stored=True, hook="on_level")
class Level(Event):
    """A character's level has changed while it played."""

    before: Annotated[int, Key("from")]
    level: Annotated[int, Key("to")]

    def summary(self) -> str:
        return f"level {self.before} -> {self.level}"


@event("death", stored=True, hook="on_death")
class Death(Event):
    """A character has died."""

    text: str
    """Empty if the server gave none, as for a suicide."""

    def summary(self) -> str:
        return self.text or "died"


@event("arrived", hook="on_arrived")
class Arrived(Event):
    """A character has come to the end of its route, or has caught up with a leader who stands."""

    duty: str
    at: str
    """The name of the route or of the leader."""

    def summary(self) -> str:
        return f"caught up with {self.at}" if self.duty == "follow" else f"came to the end of {self.at}"


RoundOutcome = Literal["done", "cancelled", "left", "failed"]


@event("gave", stored=True)
class Gave(Event):
    """A character has given something to a player or an NPC.

    Unless it is `confirmed`, the request was sent and no answer came.
    """

    item: str
    guid: int
    count: int
    to: str
    confirmed: bool = True

    def summary(self) -> str:
        return (
            f"{'gave' if self.confirmed else 'may have given'} {some_of(self.count, self.item)} to {self.to}"
        )


@event("bought", stored=True)
class Bought(Event):
    """A character has bought something from a vendor.

    Unless it is `confirmed`, the request was sent and no answer came.
    """

    item: str
    count: int
    vendor: str
    coins: int
    confirmed: bool = True

    def summary(self) -> str:
        deal = f"{some_of(self.count, self.item)} from {self.vendor} for {counted(self.coins, 'pyreal')}"
        return f"{'bought' if self.confirmed else 'may have bought'} {deal}"


@event("sold", stored=True)
class Sold(Event):
    """A character has sold something to a vendor.

    Unless it is `confirmed`, the request was sent and no answer came.
    """

    item: str
    guid: int
    count: int
    vendor: str
    coins: int
    confirmed: bool = True

    def summary(self) -> str:
        deal = f"{some_of(self.count, self.item)} to {self.vendor} for {counted(self.coins, 'pyreal')}"
        return f"{'sold' if self.confirmed else 'may have sold'} {deal}"


@event("discarded", stored=True)
class Discarded(Event):
    """A character has dropped something on the ground.

    Unless it is `confirmed`, the request was sent and no answer came.
    """

    item: str
    guid: int
    count: int
    confirmed: bool = True

    def summary(self) -> str:
        return f"{'dropped' if self.confirmed else 'may have dropped'} {some_of(self.count, self.item)}"


@event("round_ended", stored=True, hook="on_round_ended")
class RoundEnded(Event):
    """A round of buffs that was asked for has ended."""

    on: str
    outcome: RoundOutcome
    done: int
    total: int
    detail: str
    """Why it ended early, or which lines could not be cast. It is empty if all went well."""

    def summary(self) -> str:
        return _clauses(f"{self.outcome}: {self.done} of {self.total} buffs on {self.on}", self.detail)


@event("leader_lost", stored=True, hook="on_leader_lost")
class LeaderLost(Event):
    """A character has followed as far as it can, and waits."""

    leader: str
    reason: str

    def summary(self) -> str:
        return f"lost {self.leader}: {self.reason}"


@event("leader_regained", stored=True)
class LeaderRegained(Event):
    """A character that had lost its leader follows again."""

    leader: str

    def summary(self) -> str:
        return f"follows {self.leader} again"


@event("behaviour_problem", stored=True)
class BehaviourProblem(Event):
    """A behaviour has raised, hung, exited, overflowed or been caught in a loop."""

    behaviour: str
    problem: Literal["raised", "hung", "exited", "overflow", "loop"]
    detail: str

    def summary(self) -> str:
        return f"{self.behaviour}: {self.problem}: {self.detail}"


@event("last_sign_of_life", stored=True)
class LastSignOfLife(Event):
    """A farm that was killed is known to have run until this time. The next start logs it."""

    def summary(self) -> str:
        return "the farm was killed or it crashed, within 20 s of this"


@event("chat", hook="on_chat")
class Chat(Event):
    """A character has heard or said a line: speech, an emote, or a line on a channel."""

    channel: HeardOn
    sender: str
    guid: int
    """0 where the server does not vouch for it: for others' lines on channels."""
    text: str
    own: bool

    def summary(self) -> str:
        return f"[{self.channel}] {self.sender}: {self.text}"


ECHO_OF_A_TELL = "You tell "
"""How the text begins with which the server confirms a tell."""


@event("server_text")
class ServerText(Event):
    """The server has printed a message, or reported an error."""

    text: str
    failure: bool
    combat: bool = False
    """Whether it is one of the lines that come with every blow or spell."""

    def summary(self) -> str:
        return self.text


@event("missed")
class Missed(Event):
    """The listener has read too slowly, and lost events at this point."""

    count: int

    def summary(self) -> str:
        return f"fell behind; events lost: {self.count}"

    if TYPE_CHECKING:
        # One comes whatever kinds were asked for, so a stream of tells is typed `Tell | Missed`. This
        # lets `event.sender` be read there, and says truly that on a `Missed` it raises.
        def __getattr__(self, name: str) -> NoReturn: ...


def stored_kinds() -> list[str]:
    """Return the names of the kinds that history keeps."""
    return [kind for kind, cls in KINDS.items() if cls.stored]


def _subject(happened: Event) -> str:
    return happened.fellowship or "fellowship"


def _move(before: str, after: str, reason: str | None) -> str:
    change = after if before == after else f"{before} -> {after}"
    return f"{change}: {reason}" if reason else change


def _settings(options: Mapping[str, bool]) -> str:
    return ", ".join(f"{option}={'on' if value else 'off'}" for option, value in options.items())


def _named(what: str, names: Iterable[str]) -> str:
    return f"{what}: {', '.join(names)}" if names else ""


def _clauses(*clauses: str | None) -> str:
    return "; ".join(filter(None, clauses))
