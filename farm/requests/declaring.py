"""Makes a control command of a function, whose parameters are the command's arguments."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, Field, create_model

from farm.config.values import composed
from farm.planning.account import PlannedAccount
from farm.requests.runner import Outcomes, RequestRunner, Tasks, Verb

LONGEST_DURATION = 10 * 365 * 86400


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return composed(text)


Seconds = Annotated[float, Field(ge=0, le=LONGEST_DURATION, allow_inf_nan=False)]
Lifetime = Annotated[Seconds, Field(gt=0)]
Words = Annotated[str, AfterValidator(_words)]


class Accounts(NamedTuple):
    """The argument that picks a request's accounts."""

    argument: str
    pick: Callable[[RequestRunner, str], list[PlannedAccount]]
    default: object = ...


TARGET = Accounts("target", RequestRunner.bots)
TARGET_OR_ALL = TARGET._replace(default="all")
ACCOUNT = Accounts("account", lambda runner, label: [runner.bot(label)])
# For what a character does, where the name of its account's other character is a mistake.
PLAYED_TARGET = Accounts("target", lambda runner, target: runner.bots(target, as_played=True))
PLAYED_ACCOUNT = Accounts("account", lambda runner, label: [runner.bot(label, as_played=True)])

Fields = Mapping[str, tuple[Any, object]]
"""Each argument's type, and its default or `...`."""
Summary = Callable[[RequestRunner, Outcomes], object]
F = TypeVar("F", bound=Callable[..., Any])

HANDWRITTEN: dict[str, type[Verb]] = {}


def request(name: str, accounts: Accounts | None = None, summary: Summary | None = None) -> Callable[[F], F]:
    """Offer a function as the control command `name`. Its docstring's first line goes into the reference.

    It gets the runner and the checked arguments, and returns the `Tasks`. With `accounts` it is called for
    each of those, which it gets after the runner, and returns that one's `Task` or `Outcome`.
    A `summary` makes a reply other than the list of results.
    """

    def register(function: F) -> F:
        if name in HANDWRITTEN:
            raise TypeError(f"{function.__name__}: the request {name!r} is declared already")
        own = list(signature(function).parameters.values())[2 if accounts else 1 :]
        fields = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in own
        }
        if accounts:
            fields = {accounts.argument: (str, accounts.default), **fields}
        begin = _for_each(accounts, function) if accounts else function
        HANDWRITTEN[name] = verb_class(name, function.__doc__, fields, begin, summary)
        return function

    return register


def _for_each(accounts: Accounts, function: Callable[..., Any]) -> Callable[..., Tasks]:
    def begin(runner: RequestRunner, **arguments: object) -> Tasks:
        bots = accounts.pick(runner, str(arguments.pop(accounts.argument)))
        return {bot.label: function(runner, bot, **arguments) for bot in bots}

    return begin


def verb_class(
    name: str, doc: str | None, fields: Fields, begin: Callable[..., Tasks], summary: Summary | None = None
) -> type[Verb]:
    """The model that checks these arguments and hands them to `begin`."""

    class Checked(Verb):
        def tasks(self, runner: RequestRunner) -> Tasks:
            return begin(runner, **dict(self))

        def result(self, runner: RequestRunner, outcomes: Outcomes) -> object:
            return (summary or super().result)(runner, outcomes)

    # No argument is in the repr, since any text could hold a password.
    hidden: dict[str, Any] = {
        key: (kind, Field(default, repr=False)) for key, (kind, default) in fields.items()
    }
    return create_model(name, __base__=Checked, __doc__=doc, **hidden)
