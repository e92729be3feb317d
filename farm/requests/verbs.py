"""Turns a control command into a `Verb`: a handwritten one, or the one request that serves every `@verb`."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from pydantic import Field, ValidationError, create_model

from farm.control.protocol import BAD_REQUEST, RequestError
from farm.model.commands.verb import Declaration, declared_verbs, import_modules_of
from farm.planning.account import PlannedAccount
from farm.requests.arguments import Seconds, Words
from farm.requests.runner import HANDWRITTEN, RequestRunner, Task, Tasks, Until, Verb


class _Plain(Verb):
    """Gives one command to each account of `target`, `stagger` seconds apart."""

    verb: ClassVar[Declaration]
    target: str
    stagger: Seconds | None = None

    def tasks(self, runner: RequestRunner) -> Tasks:
        command = self.verb.command(**{each.name: getattr(self, each.name) for each in self.verb.arguments})

        def give(bot: PlannedAccount, delay: float) -> Task:
            if delay:
                yield Until(lambda: False, delay)
            return (yield from runner.do(bot, command))

        bots = runner.bots(self.target)
        return {bot.label: give(bot, turn * (self.stagger or 0)) for turn, bot in enumerate(bots)}


@cache
def _plain(verb: Declaration) -> type[Verb]:
    """The request with the command's fields added, so that all of its arguments are judged alike."""
    # The request's repr leaves them out, since a text could hold a password.
    fields: dict[str, Any] = {
        each.name: (
            Words if each.type in (str, str | None) else each.type,
            Field(... if each.required else each.default, repr=False),
        )
        for each in verb.arguments
    }
    model = create_model(verb.command.__name__, __base__=_Plain, __doc__=verb.command.__doc__, **fields)
    model.verb = verb
    return model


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
