"""Turns a control command into a `Verb`: a handwritten one, or the one request that serves every `@verb`."""

from collections.abc import Mapping
from functools import cache

from pydantic import ValidationError

from farm.control.protocol import BAD_REQUEST, RequestError
from farm.model.commands.verb import Command, Declaration, declared_verbs, import_modules_of
from farm.planning.account import PlannedAccount
from farm.requests.declaring import HANDWRITTEN, Seconds, Words, verb_class
from farm.requests.runner import RequestRunner, Task, Tasks, Until, Verb


@cache
def _plain(verb: Declaration) -> type[Verb]:
    """The request that gives the verb's command to each account of `target`, `stagger` seconds apart."""

    def begin(runner: RequestRunner, target: str, stagger: float | None, **fields: object) -> Tasks:
        if (
            isinstance(on := fields.get("on"), str)
            and (named := runner.planner.bots.get(on))
            and named.snapshot.name
        ):
            # A session knows others only by their characters' names.
            fields["on"] = named.snapshot.name
        command, bots = verb.command(**fields), runner.bots(target, as_played=True)
        return {
            bot.label: _after(turn * (stagger or 0), runner, bot, command) for turn, bot in enumerate(bots)
        }

    own = {
        each.name: (
            Words if each.type in (str, str | None) else each.type,
            ... if each.required else each.default,
        )
        for each in verb.arguments
    }
    fields = {"target": (str, ...), "stagger": (Seconds | None, None), **own}
    return verb_class(verb.name, verb.command.__doc__, fields, begin)


def _after(delay: float, runner: RequestRunner, bot: PlannedAccount, command: Command) -> Task:
    if delay:
        yield Until(lambda: False, delay)
    return (yield from (runner.do_on_record if command.on_record else runner.do)(bot, command))


def known_verbs() -> Mapping[str, type[Verb]]:
    """The control commands that the coordinator carries out, by name."""
    import_modules_of("farm.requests")
    return {name: _plain(each) for name, each in declared_verbs().items()} | HANDWRITTEN


def parse_verb(command: str, arguments: Mapping[str, object]) -> Verb:
    """Check a command's arguments, or raise `RequestError`. One that is null counts as left out."""
    if (model := known_verbs().get(command)) is None:
        raise RequestError(BAD_REQUEST, f"unknown command {command!r}")
    try:
        return model.model_validate({key: value for key, value in arguments.items() if value is not None})
    except ValidationError as error:
        # Only the place and the cause are repeated: a value could be a password.
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise RequestError(BAD_REQUEST, ": ".join([*map(str, first["loc"][:1]), cause])) from None


# At the start, and not while the first request waits.
known_verbs()
