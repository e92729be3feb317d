"""`farm why`: what last happened to an account or a fellowship."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from sqlalchemy import Engine

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.output import print_error, print_json, print_line
from farm.cli.views.status import Status
from farm.config.load import load_directory
from farm.config.problems import ConfigError
from farm.config.targets import TargetError
from farm.control.client import Client, NoFarmError
from farm.control.protocol import RequestError
from farm.history.database import HistoryError, NoHistoryError, reading
from farm.history.queries import Subjects, iso_time, recorded_accounts, recorded_fellowships
from farm.history.story import Change, Story, account_story, fellowship_story

STATUS_TIMEOUT = 2.0

_ACCOUNT, _FELLOWSHIP = "account", "fellowship"
_STORIES = {_ACCOUNT: account_story, _FELLOWSHIP: fellowship_story}
_DAY_AND_TIME = "%Y-%m-%d %H:%M:%S"

app = typer.Typer()


@dataclass(frozen=True)
class _Answer:
    type: str
    name: str
    now: Mapping[str, Any] | None
    """Its object in the running farm's status."""
    story: Story


@app.command(epilog="Example: farm why hand03; farm why fellowship:red --last 30")
def why(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="Accounts (a label, a glob, tag:NAME), or a fellowship.")
    ],
    config: ConfigFlag = DEFAULT_CONFIG,
    last: Annotated[
        int, typer.Option(metavar="N", min=1, max=100_000, help="How many changes to show for each.")
    ] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Tell what last happened to accounts or a fellowship, and why. Needs no running farm."""
    state_dir = state_dir_or_exit(config)
    try:
        with reading(state_dir) as engine:
            answers = list(_answers(engine, config, target, last, _status(state_dir)))
    except NoHistoryError as error:
        print_error(str(error))
        answers = []
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)
    except (HistoryError, TargetError) as error:
        fail(Exit.BAD_INPUT, str(error))
    if as_json:
        print_json(list(map(_as_json, answers)))
        return
    for place, answer in enumerate(answers):
        if place:
            print_line("")
        for line in _lines(answer):
            print_line(line)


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
    subjects = Subjects(
        load_directory(config),
        [*recorded_accounts(engine), *present[_ACCOUNT]],
        [*recorded_fellowships(engine), *present[_FELLOWSHIP]],
    )
    picked = dict.fromkeys(each for part in target.split(",") for each in _pick(subjects, part))
    for type_, name in picked:
        yield _Answer(type_, name, present[type_].get(name), _STORIES[type_](engine, name, last))


def _pick(subjects: Subjects, target: str) -> list[tuple[str, str]]:
    """What a target picks. A name that is both an account's and a fellowship's means the account."""
    prefix, colon, name = target.partition(":")
    if colon and prefix.strip().casefold() == _FELLOWSHIP:
        return [(_FELLOWSHIP, each) for each in subjects.fellowships(name)]
    try:
        return [(_ACCOUNT, label) for label in subjects.accounts(target)]
    except TargetError as no_account:
        try:
            return [(_FELLOWSHIP, each) for each in subjects.fellowships(target)]
        except TargetError as no_fellowship:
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
        "changes": changes,
        "cut_short": answer.story.cut_short,
    }


def _lines(answer: _Answer) -> Iterator[str]:
    title = answer.name if answer.type == _ACCOUNT else f"fellowship {answer.name}"
    if now := answer.now:
        yield ": ".join(filter(None, (f"{title} is now {now['state']}", now["reason"])))
        yield from (f"  missing {seat['who']}: {seat['reason']}" for seat in now.get("missing", ()))
    else:
        yield title
    if answer.story.cut_short:
        yield "  (these repeats go further back; a larger --last reads on)"
    if not answer.story.changes:
        yield "  nothing is on record"
    for change in answer.story.changes:
        yield f"  {_local(change.event.time)}  {change.text}{_folded(change)}"


def _folded(change: Change) -> str:
    if change.count > 1:
        day = _local(change.event.time).split()[0]
        return f"  ({change.count} times since {_local(change.since).removeprefix(f'{day} ')})"
    if change.steps:
        return f"  (after {change.steps} routine step{'s' if change.steps > 1 else ''})"
    return ""


def _local(moment: float) -> str:
    return time.strftime(_DAY_AND_TIME, time.localtime(moment))
