"""What keeps an account or a fellowship from following the config, and how to say so and when it ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from farm.model.events import OverrideChanged
from farm.model.facts import Override, StandingDuty, StoredHold
from farm.model.status import HoldStatus, Waiting, iso_second

BY_REQUEST = "requested"
RELEASED_BY_REQUEST = "released by request"

# Trying these again could lock the account, or defy the server's staff. Other failures get a new chance
# at each start, as the config or the roster may have been mended.
LASTING_FAILURES = {"wrong_password", "banned", "booted"}


@dataclass(frozen=True)
class Hold:
    """Why the farm leaves an account alone although it is wanted."""

    state: Waiting
    reason: str
    cause: str = ""
    until: float | None = None
    """Unix time."""


class Topic(StrEnum):
    """What an override is about."""

    STATE = "state"
    LEADER = "leader"
    """Its value is who is to lead."""
    SEAT = "seat"


FORM, DISBAND = "form", "disband"
RECRUIT, DISMISS, QUIT = "recruit", "dismiss", "quit"


class Standing(StrEnum):
    """The kinds of `StandingDuty`. After `STAY` and `HALT`, the subject is whom the character followed.

    After `HUNT` it is whom the character goes on following.
    """

    FOLLOW = "follow"
    ROUTE = "route"
    HUNT = "hunt"
    STAY = "stay"
    HALT = "halt"


_DUTY_WORDS: dict[str, str] = {
    Standing.FOLLOW: "follows {} by `farm follow`",
    Standing.ROUTE: "runs {} by `farm route run`",
    Standing.HUNT: "hunts by `farm hunt`",
    Standing.STAY: "stands after `farm stay` or a route's end",
    Standing.HALT: "halted by `farm halt`",
}


def account_holds(*, switch: bool | None, hold: Hold | StoredHold | None) -> Iterator[HoldStatus]:
    """An account's release or failure, and then its `up` or `down`, which lies beneath those."""
    if hold and hold.state == Waiting.RELEASED:
        yield HoldStatus("release", hold.reason, iso_second(hold.until), "`farm resume`")
    elif hold:
        lasts = hold.cause in LASTING_FAILURES
        way_out = "`farm up`" if lasts else "`farm up`, a reload that changes the account, or a restart"
        yield HoldStatus("failure", hold.reason, iso_second(hold.until), way_out)
    if switch:
        yield HoldStatus("up", "kept online by `farm up`", None, "`farm down` or `farm resume`")
    elif switch is not None:
        yield HoldStatus("down", "kept offline by `farm down`", None, "`farm up` or `farm resume`")


def duty_hold(order: StandingDuty) -> HoldStatus:
    """A command that has replaced an account's duties."""
    what = _DUTY_WORDS.get(order.duty, order.duty).format(order.subject)
    return HoldStatus("halt" if order.duty == Standing.HALT else "duty", what, None, "`farm auto`")


def worded(override: Override) -> OverrideChanged:
    """An override for `status` and history: its command, such as `dismiss hand03`, and when it ends."""
    words = (
        (Topic.LEADER, override.value) if override.topic == Topic.LEADER else (override.value, override.who)
    )
    return OverrideChanged(" ".join(filter(None, words)), iso_second(override.until))


def override_hold(override: Override) -> HoldStatus:
    """An override, as one of the holds on its fellowship and on the accounts that it concerns."""
    change = worded(override)
    return HoldStatus(
        "override", f"{override.fellowship}: {change.what}", change.until, "`farm fellowship auto`"
    )


def concerned(override: Override, members: Iterable[str]) -> Sequence[str]:
    """The labels or names that an override is about."""
    if override.topic == Topic.STATE:
        return list(members)
    return [override.value if override.topic == Topic.LEADER else override.who]
