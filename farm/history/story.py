"""What happened to an account or a fellowship, with the routine and the repeats folded away."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter

from sqlalchemy import Engine

from farm.history.queries import Filter, StoredEvent, read_events_backwards, summarize
from farm.model.causes import causes_first
from farm.model.events import (
    BehaviourProblem,
    Death,
    FellowshipChanged,
    FellowshipStateChanged,
    OverrideChanged,
    SelectorAssigned,
    StateChanged,
)
from farm.model.phase import Phase
from farm.model.status import Waiting

MOST_EVENTS_PER_CHANGE = 500
"""On average. This bounds the reading for an account that has done nothing but retry for weeks."""

_ACCOUNT_KINDS = (StateChanged.kind, SelectorAssigned.kind, Death.kind, BehaviourProblem.kind)
_FELLOWSHIP_KINDS = (
    FellowshipStateChanged.kind,
    FellowshipChanged.kind,
    OverrideChanged.kind,
    Death.kind,
)
_OUTCOMES = frozenset({Phase.IN_WORLD, Phase.OFFLINE, Waiting.RELEASED, Waiting.FAILED})
"""Every other state is a step on the way to one of these, or a wait before another try."""


@dataclass
class Change:
    """One line of a story."""

    event: StoredEvent
    """The latest of those that it stands for. Members who came or went in a row are named together."""
    since: float
    """When the first of them happened."""
    count: int = 1
    steps: int = 0
    """The routine steps that led up to it."""

    @property
    def text(self) -> str:
        return _text(self.event)


@dataclass(frozen=True)
class Story:
    """The last changes, in the order in which they began."""

    changes: list[Change]
    cut_short: bool
    """Whether the reading stopped among repeats, so that there may be more than the counts say."""


def account_story(engine: Engine, label: str, length: int) -> Story:
    """The last `length` changes of an account."""
    return fold(read_events_backwards(engine, Filter(accounts=[label], kinds=_ACCOUNT_KINDS)), length)


def fellowship_story(engine: Engine, name: str, length: int) -> Story:
    """The last `length` changes of a fellowship."""
    return fold(read_events_backwards(engine, Filter(fellowships=[name], kinds=_FELLOWSHIP_KINDS)), length)


def fold(newest_first: Iterable[StoredEvent], length: int) -> Story:
    """The last `length` changes that the events amount to."""
    events = _effects_first(newest_first)
    changes: list[Change] = []
    # Those of the present run of retries, in which several setbacks can take turns.
    setbacks: dict[str, Change] = {}
    later: Change | None = None
    later_state: Change | None = None
    for event in islice(events, length * MOST_EVENTS_PER_CHANGE):
        on_the_way = event.kind == StateChanged.kind and event.data.get("to") not in _OUTCOMES
        if later_state and on_the_way and not event.data.get("reason"):
            later_state.steps += 1
        elif on_the_way and (repeated := setbacks.get(_text(event))):
            later = repeated
            later.since, later.count = event.time, later.count + 1
            # A line stands where its first event does, since the setback that came first led to the others.
            changes.append(changes.pop(changes.index(repeated)))
        elif later and (joined := _together(event, later.event)):
            later.event, later.since = joined, event.time
        elif later and not setbacks and _text(event) == later.text:
            later.since, later.count = event.time, later.count + 1
        elif len(changes) == length:
            return Story(changes[::-1], cut_short=False)
        else:
            changes.append(later := Change(event, since=event.time))
            setbacks = setbacks | {later.text: later} if on_the_way else {}
        if later and later.event.kind == StateChanged.kind:
            later_state = later
    return Story(changes[::-1], cut_short=next(events, None) is not None)


def _effects_first(newest_first: Iterable[StoredEvent]) -> Iterator[StoredEvent]:
    """Mend the order within each moment, for history that an earlier version wrote."""
    for _, moment in groupby(newest_first, attrgetter("time")):
        yield from reversed(causes_first(reversed([*moment])))


def _together(earlier: StoredEvent, later: StoredEvent) -> StoredEvent | None:
    """Two changes of a fellowship as one, if in both members only came, or in both they only went."""
    if earlier.kind == later.kind == FellowshipChanged.kind:
        for way, other_way in (("joined", "left"), ("left", "joined")):
            if all(each.data.get(way) and not each.data.get(other_way) for each in (earlier, later)):
                return later._replace(data=later.data | {way: earlier.data[way] + later.data[way]})
    return None


def _text(event: StoredEvent) -> str:
    if event.kind == StateChanged.kind:
        state = event.data.get("to")
        playing = f" as {event.character}" if state == Phase.IN_WORLD and event.character else ""
        return ": ".join(filter(None, (f"{state}{playing}", event.data.get("reason"))))
    if event.kind == Death.kind:
        return ": ".join(filter(None, (f"{event.character or event.account} died", event.data.get("text"))))
    return summarize(event).removeprefix(f"{event.fellowship}: ")
