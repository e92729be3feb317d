"""Words a problem, with its cause and what to do, and words its end."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from farm.config.problems import listed
from farm.model.status import FellowshipPhase, Waiting
from farm.model.wording import counted, length
from farm.notify.message import Message
from farm.notify.problems import DUTIES, ENDINGS, LOGINS, NEED_A_PERSON, Kind, Problem, Readings

_MOST_NAMED = 10
_MOST_IN_A_TITLE = 3
_MOST_LINES = 6
_LONGEST_LINE = 280


class _Words(NamedTuple):
    headline: str
    advice: str


_WORDS = {
    Kind.PASSWORD: _Words(
        "wrong password for {who}",
        'Correct the password and run "farm reload", or restart with "farm run --retry-failed". '
        "The farm does not try again by itself, as that could lock the account.",
    ),
    Kind.BARRED: _Words(
        "{who} banned or booted",
        'Settle it with the staff, then run "farm up {target}". The farm does not try again by itself.',
    ),
    Kind.FAILED: _Words("{who} failed", 'Mend the cause, then run "farm reload" and "farm up {target}".'),
    Kind.TAKEN: _Words(
        "{who} taken over and released",
        'If that was you, run "farm resume {target}" when you have finished. If not, change the password.',
    ),
    Kind.OFFLINE: _Words(
        "{who} kept out of the world", 'The farm keeps trying. "farm why {target}" shows what it has met.'
    ),
    Kind.SERVER: _Words(
        "server {who} down or closed",
        "Check the server and the network. The farm keeps trying, and logs everyone in again by itself.",
    ),
    Kind.SHORT: _Words(
        "fellowship {who} short", 'The farm keeps trying. "farm fellowship status" shows every empty seat.'
    ),
    Kind.DUTY: _Words(
        "a duty of {who} cannot be done",
        'Mend the cause, or change the duty in the config and run "farm reload".',
    ),
    Kind.HUNT: _Words(
        "the hunt of {who} stopped by deaths",
        'Pick an easier place, or add buffs or a healer. "farm hunt {target}" starts it again.',
    ),
    Kind.HISTORY: _Words(
        "history not being written",
        "Make room on the disk, or close the program that has locked history.db. "
        "Events wait in memory, and a restart would lose them.",
    ),
    Kind.STALL: _Words(
        "the farm stalled",
        'Check that the machine is not overloaded, then run "farm stop" and start it again.',
    ),
    Kind.ENDED: _Words(
        "the farm stopped unasked",
        "Read its log, mend the cause and start it again, unless a service does that.",
    ),
    Kind.KILLED: _Words(
        "the farm was killed or it crashed",
        "It has started again. Look for the cause, such as a lack of memory, in its log and the system's.",
    ),
    Kind.UNSTARTED: _Words(
        "the farm unable to start", 'Mend the cause and start it again. "farm check" tries the config.'
    ),
}


def problem(problems: Sequence[Problem], readings: Readings, lasted: float, quiet: float | None) -> Message:
    """Word problems of one kind. If they keep coming back, `quiet` is how long they must now stay away."""
    kind, names = problems[0].kind, [each.name for each in problems]
    target = ",".join(names) if len(names) <= _MOST_NAMED else "TARGET"
    lines = [
        *few(_by_text((each.name, each.cause) for each in problems)),
        *few(_effects(kind, names, readings)),
    ]
    if kind not in NEED_A_PERSON:
        lines.append(f"It began {length(lasted)} ago.")
    lines.append(f"What to do: {_WORDS[kind].advice.format(target=target)}")
    if quiet:
        lines.append(f"You will hear no more of this until it has stayed away for {quiet / 60:g} minutes.")
    start = "Keeps coming back" if quiet else "Problem"
    return Message(f"{start}: {_headline(kind, names)}", "\n".join(lines), "problem")


def over(kind: Kind, names: Sequence[str], readings: Readings, lasted: float, returns: int | None) -> Message:
    """Word the end of an incident. One that kept coming back has the number of its `returns`."""
    lines = few(_by_text((name, _outcome(kind, name, readings)) for name in names))
    if returns is not None:
        lines.append(f"It came back {counted(returns, 'more time')} in {length(lasted)}.")
    elif kind is not Kind.KILLED:
        lines.append(f"It lasted {length(lasted)}.")
    return Message(f"Over: {_headline(kind, names)}", "\n".join(lines), "over")


def few(lines: Iterable[str]) -> list[str]:
    """Cut lines to what a chat message holds. Other people's text in one cannot begin another."""
    every = [" ".join(line.split()) for line in lines]
    shown = [
        line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in every[:_MOST_LINES]
    ]
    return [*shown, f"and {len(every) - len(shown)} more"] if len(every) > len(shown) else shown


def _headline(kind: Kind, names: Sequence[str]) -> str:
    return _WORDS[kind].headline.format(who=listed(names, _MOST_IN_A_TITLE))


def _by_text(texts: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Give a line for each text, with the names that share it."""
    names: dict[str, list[str]] = {}
    for name, text in texts:
        names.setdefault(text, []).append(name)
    for text, who in names.items():
        yield f"{listed(who, _MOST_NAMED)}: {text}" if any(who) else text[:1].upper() + text[1:]


def _effects(kind: Kind, names: Sequence[str], readings: Readings) -> Iterator[str]:
    if kind is Kind.SHORT:
        for name in names:
            fellowship = readings.forming[name]
            missing = listed([who for who, _ in fellowship.missing], _MOST_NAMED) or "nobody"
            yield f"{name} has {fellowship.seated} of {fellowship.wanted} members; missing: {missing}"
        return
    labels = set(names) if kind in LOGINS else set()
    if kind is Kind.SERVER:
        labels = {each.account for each in readings.wanted_on(names[0]) if not each.as_wanted}
        yield f"Kept out: {counted(len(labels), 'account')}"
    if short := readings.short_of(labels):
        yield f"Fellowships left short: {listed(short, _MOST_NAMED)}"


def _outcome(kind: Kind, name: str, readings: Readings) -> str:
    """Say how things stand now. A problem also ends when nobody wants the thing any more."""
    if kind in LOGINS | DUTIES:
        return _account_outcome(kind, name, readings)
    if kind is Kind.SHORT:
        states = (each.state for each in readings.status.fellowships if each.name == name)
        return "formed" if FellowshipPhase.FORMED in states else "no longer wanted"
    if kind is Kind.HISTORY:
        return "history is being written again"
    wanted = [each for each in readings.status.accounts if each.wanted and name in {"", each.server}]
    present = f"{sum(each.as_wanted for each in wanted)} of {counted(len(wanted), 'account')} in the world"
    if kind in ENDINGS or kind is Kind.STALL:
        return f"the farm is running, with {present}"
    out = readings.status.outages.get(name) or not wanted
    return "no account is trying to log in there now" if out else f"back, with {present}"


def _account_outcome(kind: Kind, label: str, readings: Readings) -> str:
    if (account := readings.accounts.get(label)) is None:
        return "no longer in the config"
    if account.as_wanted:
        return "nothing is in the way now" if kind in DUTIES else "in the world"
    if account.state is Waiting.RELEASED:
        return "released"
    return "logging in" if account.wanted else "not wanted online now"
