"""The control commands that the coordinator carries out. docs/reference/control.md describes them."""

from collections.abc import Mapping

from pydantic import ValidationError

from farm.control.protocol import BAD_REQUEST, RequestError
from farm.requests import (
    acts,
    allegiances,
    characters,
    fellowships,
    holds,
    options,
    snapshots,
    survey,
    unmanaged,
)
from farm.requests.runner import Verb

VERBS: dict[str, type[Verb]] = {
    "up": holds.Up,
    "down": holds.Down,
    "release": holds.Release,
    "resume": holds.Resume,
    "say": acts.Say,
    "tell": acts.Tell,
    "cmd": acts.Cmd,
    "recall": acts.Recall,
    "look": acts.Look,
    "ping": acts.Ping,
    "snapshot": snapshots.Snapshot,
    "options.get": options.Get,
    "options.set": options.Set,
    "options.save": options.Save,
    "characters.list": characters.List,
    "characters.check": survey.Check,
    "characters.select": characters.Select,
    "characters.create": characters.Create,
    "characters.delete": characters.Delete,
    "characters.restore": characters.Restore,
    "fellowship.status": fellowships.Status,
    "fellowship.form": fellowships.Form,
    "fellowship.disband": fellowships.Disband,
    "fellowship.auto": fellowships.Auto,
    "fellowship.recruit": fellowships.Recruit,
    "fellowship.dismiss": fellowships.Dismiss,
    "fellowship.leader": fellowships.Leader,
    "fellowship.quit": fellowships.Quit,
    "unmanaged.create": unmanaged.Create,
    "unmanaged.recruit": unmanaged.Recruit,
    "unmanaged.dismiss": unmanaged.Dismiss,
    "allegiance.show": allegiances.Show,
    "allegiance.info": allegiances.Info,
    "allegiance.swear": allegiances.Swear,
    "allegiance.break": allegiances.Break,
}


def parse_verb(command: str, arguments: Mapping[str, object]) -> Verb:
    """Raises `RequestError`. An argument that is null counts as left out."""
    if command not in VERBS:
        raise RequestError(BAD_REQUEST, f"unknown command {command!r}")
    try:
        return VERBS[command].model_validate(
            {key: value for key, value in arguments.items() if value is not None}
        )
    except ValidationError as error:
        # Only the place and the cause are repeated: a value could be a password.
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise RequestError(BAD_REQUEST, ": ".join([*map(str, first["loc"][:1]), cause])) from None
