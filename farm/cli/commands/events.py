"""The commands that tell what happens and has happened: `farm events`, `farm history` and `farm why`."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from sqlalchemy import Engine

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, flag, refuse, refusing
from farm.cli.output import print_csv, print_error, print_json, print_line
from farm.cli.views.status import Status, hold_note, play_note
from farm.config.load import directory_of, load_without_passwords
from farm.config.model import Config
from farm.config.moments import parse_moment
from farm.config.problems import ConfigError, quoted, suggestion
from farm.config.targets import Character, Directory, Part, TargetError, labels_in
from farm.control.client import Client, NoFarmError
from farm.control.events import MISSED, for_display
from farm.control.finding import find_state_dir, last_used, warning_of
from farm.control.protocol import RequestError
from farm.control.subscriber import Subscriber
from farm.history.database import HistoryError, NoHistoryError, reading
from farm.history.queries import (
    Filter,
    StoredEvent,
    Subjects,
    iso_time,
    read_events,
    recorded_accounts,
    recorded_characters,
    recorded_fellowships,
    summarize,
)
from farm.history.recovery import load_facts
from farm.history.story import Change, Story, account_story, fellowship_story
from farm.model.events import KINDS, event_from, stored_kinds
from farm.model.facts import Override, StandingDuty, StoredHold, Switch
from farm.model.holds import account_holds, concerned, duty_hold, override_hold
from farm.model.status import HoldStatus
from farm.model.wording import counted, date_and_time, zone_named

_KINDS = [kind for kind in KINDS if kind != MISSED]
_TIME_WIDTH = len("2027-01-12 20:00:00")
_KIND_WIDTH = max(map(len, KINDS))

_AccountFlag = Annotated[
    list[str] | None, flag("TARGET", "Only these accounts: a label, a name, a glob, tag:NAME.")
]
SinceFlag = Annotated[str | None, flag("T", "From this time: 8h, yesterday, 20:00, 2026-12-25 or ISO 8601.")]
UntilFlag = Annotated[str | None, flag("T", "Up to this time.")]

app = typer.Typer()


@app.command(epilog="Example: farm events --account tag:mages --kind tell,chat")
def events(
    *,
    config: ConfigFlag = DEFAULT_CONFIG,
    account: _AccountFlag = None,
    kind: Annotated[list[str] | None, flag("K", f"Only these kinds: {', '.join(_KINDS)}.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what happens, as it happens, until Ctrl-C."""
    kinds = _kinds_in(kind or (), _KINDS)
    state_dir = find_state_dir(config, print_error)
    with suppress(KeyboardInterrupt):
        with Client(state_dir) as client:
            status = client.request("status")
        labels, zone = {each["account"] for each in status["accounts"]}, zone_named(status.get("timezone"))
        if account:
            directory = _directory(config).knowing(lambda: _stored_characters(state_dir))
            labels = set(_picked(Subjects(directory, labels, ()), account))
        width = max(map(len, labels), default=0)
        with Subscriber(state_dir, kinds) as subscriber:
            print_error(f"following the farm (pid {subscriber.endpoint.pid}); Ctrl-C ends this")
            for event in map(for_display, iter(subscriber.receive, None)):
                if account and event["account"] not in labels and event["kind"] != MISSED:
                    continue
                if as_json:
                    print_json(event)
                else:
                    live = event_from(event)
                    when = date_and_time(live.time.timestamp(), zone)
                    print_line(_row(when, live.account, live.kind, live.summary(), width))
                sys.stdout.flush()


@app.command(epilog='Example: farm history --account "hand*" --kind option_flush --since 2h')
def history(
    *,
    config: ConfigFlag = DEFAULT_CONFIG,
    account: _AccountFlag = None,
    fellowship: Annotated[
        list[str] | None, flag("NAME", "Only this fellowship, or this pool's parts.")
    ] = None,
    kind: Annotated[list[str] | None, flag("K", f"Only these kinds: {', '.join(stored_kinds())}.")] = None,
    since: SinceFlag = None,
    until: UntilFlag = None,
    last: Annotated[int | None, flag("N", "Only the last N that match.", min=1, max=10**9)] = None,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")] = False,
) -> None:
    """Print what happened, oldest first. Needs no running farm."""
    if as_json and as_csv:
        refuse("give --json or --csv, not both")
    zone = zone_of(config_if_sound(config)) if since or until else _zone_in(config)
    start, end = window_of(since, until, time.time(), zone)
    wanted = Filter(kinds=_kinds_in(kind or (), stored_kinds()), since=start, until=end)
    try:
        with reading(find_state_dir(config, print_error)) as engine:
            if account or fellowship:
                subjects = _subjects(config, engine)
                wanted = replace(wanted, accounts=_picked(subjects, account or ()))
                with refusing(TargetError, place="--fellowship"):
                    parts = [each for name in fellowship or () for each in subjects.fellowships(name)]
                wanted = replace(wanted, fellowships=parts)
            stored = read_events(engine, wanted, last)
            if as_json:
                for event in stored:
                    print_json(event.as_json())
            elif as_csv:
                print_csv(StoredEvent._fields, (event.as_json().values() for event in stored))
            else:
                _print_table(stored, wanted.accounts or recorded_accounts(engine), zone)
    except NoHistoryError as error:
        print_error(str(error))
    except HistoryError as error:
        refuse(str(error))


def window_of(
    since: str | None, until: str | None, now: float, zone: tzinfo | None
) -> tuple[float | None, float | None]:
    """Read `--since` and `--until` as Unix times."""
    with refusing(ValueError, place="--until"):
        end = None if until is None else parse_moment(until, now, zone)
    with refusing(ValueError, place="--since"):
        start = None if since is None else parse_moment(since, now, zone, before=end and min(end, now))
    if start is not None and end is not None and start > end:
        refuse("--since must be longer ago than --until, as in --since 8h --until 2h")
    return start, end


def zone_of(config: Config | None) -> tzinfo | None:
    """Return the farm's time zone. None stands for this machine's."""
    return zone_named(config.timezone if config else None)


def _zone_in(config: Path) -> tzinfo | None:
    """Return the zone to show times in. A broken config is no cause for a warning here."""
    with suppress(ConfigError):
        return zone_of(load_without_passwords(config))
    return None


def config_if_sound(config: Path) -> Config | None:
    """Load the config without its passwords, or warn that it is broken."""
    try:
        return load_without_passwords(config)
    except ConfigError as error:
        if not last_used(config):  # or else finding the state folder has warned already
            print_error(warning_of(error))
        return None


def _kinds_in(written: Iterable[str], known: Sequence[str]) -> list[str]:
    """The values of `--kind`, each of which may be several joined by commas."""
    kinds = [kind.strip().lower() for value in written for kind in value.split(",")]
    for kind in kinds:
        if kind not in known:
            way_out = suggestion(kind, known) or f"; the kinds are {', '.join(known)}"
            refuse(f"--kind: unknown kind {quoted(kind)}{way_out}")
    return kinds


def _picked(subjects: Subjects, targets: Sequence[str]) -> list[str]:
    with refusing(TargetError, place="--account"):
        return subjects.accounts(",".join(targets)) if targets else []


def _subjects(
    config: Path, engine: Engine, accounts: Iterable[str] = (), fellowships: Iterable[str] = ()
) -> Subjects:
    """What a target can pick: whatever the config or history knows of, and these."""
    return Subjects(
        _directory(config).knowing(lambda: recorded_characters(engine)),
        [*recorded_accounts(engine), *accounts],
        [*recorded_fellowships(engine), *fellowships],
    )


def _stored_characters(state_dir: Path) -> list[Character]:
    with suppress(HistoryError), reading(state_dir) as engine:
        return recorded_characters(engine)
    return []


def _directory(config: Path) -> Directory:
    """Return the config's tags and members or, while it is broken, those of the running farm."""
    if declared := config_if_sound(config):
        return directory_of(declared)
    with suppress(NoFarmError, RequestError), Client(find_state_dir(config, lambda _: None)) as client:
        status = client.request("status", timeout=STATUS_TIMEOUT)
        accounts = status["accounts"]
        members = {
            name: [each["account"] for each in accounts if each["fellowship"] == name]
            for name in (each["name"] for each in status["fellowships"])
        }
        return Directory({each["account"]: each["tags"] for each in accounts}, members)
    return Directory({})


def _row(when: str, account: str | None, kind: str, summary: str, account_width: int) -> str:
    return f"{when:{_TIME_WIDTH}}  {account or '':{account_width}}  {kind:{_KIND_WIDTH}}  {summary}"


def _print_table(events: Iterable[StoredEvent], accounts: Iterable[str], zone: tzinfo | None) -> None:
    """Print each row as it is read, which is why the widths are worked out beforehand."""
    account_width = max(map(len, ["Account", *accounts]))
    event = None
    for place, event in enumerate(events):
        if not place:
            print_line(_row("Time", "Account", "Kind", "What happened", account_width))
        when = date_and_time(event.time, zone)
        print_line(_row(when, event.account, event.kind, summarize(event), account_width))
    if event is None:
        print_error("no events match")


STATUS_TIMEOUT = 2.0

_ACCOUNT, _FELLOWSHIP = "account", "fellowship"
_STORIES = {_ACCOUNT: account_story, _FELLOWSHIP: fellowship_story}


@dataclass(frozen=True)
class _Answer:
    type: str
    name: str
    now: Mapping[str, Any] | None
    """Its object in the running farm's status."""
    holds: Sequence[Mapping[str, Any]]
    story: Story


@app.command(epilog="Example: farm why hand03; farm why fellowship:red --last 30")
def why(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", help="Accounts (a label, a name, a glob, tag:NAME), or a fellowship."
        ),
    ],
    config: ConfigFlag = DEFAULT_CONFIG,
    last: Annotated[int, flag("N", "How many changes to show for each.", min=1, max=100_000)] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Tell what last happened to accounts or a fellowship, and why. Needs no running farm."""
    state_dir = find_state_dir(config, print_error)
    try:
        with reading(state_dir) as engine:
            answers = list(_answers(engine, config, target, last, _status(state_dir)))
    except NoHistoryError as error:
        print_error(str(error))
        answers = []
    except (HistoryError, TargetError) as error:
        refuse(str(error))
    if as_json:
        print_json(list(map(_as_json, answers)))
        return
    zone = _zone_in(config)
    for place, answer in enumerate(answers):
        if place:
            print_line("")
        print_line(*_lines(answer, zone))


def _status(state_dir: Path) -> Status | None:
    try:
        with Client(state_dir) as client:
            return cast("Status", client.request("status", timeout=STATUS_TIMEOUT))
    except NoFarmError:
        print_error("no farm is running; this is from its history")
    except RequestError as error:
        print_error(f"the present state is not known: {error}")
    return None


def _answers(
    engine: Engine, config: Path, target: str, last: int, status: Status | None
) -> Iterator[_Answer]:
    present = {
        _ACCOUNT: {each["account"]: each for each in status["accounts"]} if status else {},
        _FELLOWSHIP: {each["name"]: each for each in status["fellowships"]} if status else {},
    }
    subjects = _subjects(config, engine, present[_ACCOUNT], present[_FELLOWSHIP])
    stored = _stored_holds(engine, subjects)
    for type_, name in _asked_about(subjects, target):
        now = present[type_].get(name)
        # Only a running farm knows of the failures that a restart would clear.
        holds = now["holds"] if now and "holds" in now else list(map(vars, stored[type_, name]))
        yield _Answer(type_, name, now, holds, _STORIES[type_](engine, name, last))


def _stored_holds(engine: Engine, subjects: Subjects) -> defaultdict[tuple[str, str], list[HoldStatus]]:
    """The holds that the next farm would keep to, by type and name."""
    holds = defaultdict[tuple[str, str], list[HoldStatus]](list)
    for fact in load_facts(engine, (StoredHold, Switch, StandingDuty, Override)):
        match fact:
            case StoredHold(until=float(until)) | Override(until=float(until)) if until <= time.time():
                pass
            case StoredHold():
                holds[_ACCOUNT, fact.account] += account_holds(switch=None, hold=fact)
            case Switch():
                holds[_ACCOUNT, fact.account] += account_holds(switch=fact.up, hold=None)
            case StandingDuty():
                holds[_ACCOUNT, fact.account].append(duty_hold(fact))
            case Override():
                members: Sequence[str] = ()
                with suppress(TargetError):
                    for name in subjects.fellowships(fact.fellowship):
                        holds[_FELLOWSHIP, name].append(override_hold(fact))
                    members = subjects.accounts(f"{_FELLOWSHIP}:{fact.fellowship}")
                for who in concerned(fact, members):
                    holds[_ACCOUNT, who].append(override_hold(fact))
    return holds


def _asked_about(subjects: Subjects, target: str) -> list[tuple[str, str]]:
    """The accounts and fellowships that a target picks, each as its type and name."""
    parts = []
    for part in map(str.strip, target.split(",")):
        try:
            parts.append(Part(_pick(subjects, part)))
        except TargetError:
            if not part.startswith("!"):
                raise
            parts.append(Part(_pick(subjects, part[1:]), left_out=True))
    return [(type_, name) for type_, _, name in (each.partition(":") for each in labels_in(parts))]


def _pick(subjects: Subjects, target: str) -> list[str]:
    """What one part picks, as `TYPE:NAME`. A label goes before a fellowship, and that before a character."""
    prefix, colon, name = target.partition(":")
    if colon and prefix.strip().casefold() == _FELLOWSHIP:
        return [f"{_FELLOWSHIP}:{each}" for each in subjects.fellowships(name)]
    with suppress(TargetError):
        return [f"{_ACCOUNT}:{label}" for label in subjects.accounts(target, by_name=False)]
    try:
        return [f"{_FELLOWSHIP}:{each}" for each in subjects.fellowships(target)]
    except TargetError as no_fellowship:
        try:
            return [f"{_ACCOUNT}:{label}" for label in subjects.accounts(target)]
        except TargetError as no_account:
            raise TargetError(f"{no_account}{'' if colon else f' ({no_fellowship})'}") from None


def _as_json(answer: _Answer) -> dict[str, object]:
    changes = [
        change.event.as_json()
        | {"text": change.text, "since": iso_time(change.since), "count": change.count, "steps": change.steps}
        for change in answer.story.changes
    ]
    return {
        "type": answer.type,
        "name": answer.name,
        "now": answer.now,
        "holds": answer.holds,
        "changes": changes,
        "cut_short": answer.story.cut_short,
    }


def _lines(answer: _Answer, zone: tzinfo | None) -> Iterator[str]:
    title = answer.name if answer.type == _ACCOUNT else f"fellowship {answer.name}"
    if now := answer.now:
        yield ": ".join(filter(None, (f"{title} is now {now['state']}", now["reason"])))
        if play := play_note(now):
            yield f"  {play}"
        yield from (f"  missing {seat['who']}: {seat['reason']}" for seat in now.get("missing", ()))
    else:
        yield title
    yield from (f"  {hold_note(hold, zone)}: {hold['what']}" for hold in answer.holds)
    if answer.story.cut_short:
        yield "  (these repeats began earlier; raise --last to see when)"
    if not answer.story.changes:
        yield "  nothing is on record"
    for change in answer.story.changes:
        yield f"  {date_and_time(change.since, zone)}  {change.text}{_folded(change, zone)}"


def _folded(change: Change, zone: tzinfo | None) -> str:
    if change.count > 1:
        day, last = date_and_time(change.since, zone).split()[0], date_and_time(change.event.time, zone)
        return f"  ({change.count} times, last at {last.removeprefix(f'{day} ')})"
    if change.steps:
        return f"  (after {counted(change.steps, 'routine step')})"
    return ""
