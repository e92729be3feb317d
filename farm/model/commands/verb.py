"""Declares commands, and among them the verbs: the commands that a user can give.

Control's request, the `farm` command and the reference's tables all follow from a verb's declaration.
See docs/internals/adding.md.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from enum import StrEnum
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, TypeVar, get_args

from farm.model.frozen import Frozen
from farm.model.passwords import without_password
from farm.model.phase import PLAYING, Phase


class Command(Frozen):
    """Something for a session to do. Outside `phases` it is refused."""

    phases: ClassVar[frozenset[Phase]] = PLAYING
    on_record: ClassVar[bool] = False
    """Whether a verb's answer waits until history has what it did."""
    verb: ClassVar["Declaration"]
    """Only a verb has this."""

    def __repr__(self) -> str:
        shown = (without_password(each) if isinstance(each, str) else each for each in vars(self).values())
        return f"{type(self).__name__}({', '.join(map(repr, shown))})"


class HelpTopic(StrEnum):
    """The headings of `farm --help`, in order."""

    START = "Getting started"
    RUN = "Running the farm"
    WATCH = "Watching it"
    ACCOUNTS = "Accounts and characters"
    CHAT = "Chat"
    WORLD = "In the world"
    GROUPS = "Fellowships and allegiances"
    TOOLS = "Tools"


class Argument(NamedTuple):
    """One field of a verb."""

    name: str
    type: Any
    help: str
    default: object

    @property
    def required(self) -> bool:
        return self.default is MISSING


@dataclass(frozen=True, eq=False)
class Declaration:
    """All that `@verb` was told."""

    name: str
    command: type[Command]
    arguments: tuple[Argument, ...]
    example: str | None
    topic: HelpTopic
    staggered: bool


C = TypeVar("C", bound=Command)

_DECLARED: dict[str, Declaration] = {}
_ADDED_TO_EVERY_VERB = {"target", "stagger", "config", "as_json"}


def verb(
    name: str, *, example: str | None = None, topic: HelpTopic = HelpTopic.WORLD, staggered: bool = True
) -> Callable[[type[C]], type[C]]:
    """Offer a command to users. Each field is `Annotated` with its help.

    Without an `example`, no `farm` command is made for it. Unless it is `staggered`, the command has no
    `--stagger`, and a staggered group of `farm.api` does it all at once.
    """

    def declare(cls: type[C]) -> type[C]:
        if name in _DECLARED:
            raise TypeError(f"{cls.__name__}: the verb {name!r} is declared already")
        arguments = []
        for field in fields(cls):
            match get_args(field.type):
                case [kind, str(text)] if field.name not in _ADDED_TO_EVERY_VERB:
                    arguments.append(Argument(field.name, kind, text, field.default))
                case _:
                    raise TypeError(
                        f'{cls.__name__}.{field.name}: write NAME: Annotated[TYPE, "Its help."], '
                        f"with a name other than {', '.join(sorted(_ADDED_TO_EVERY_VERB))}"
                    )
        cls.verb = _DECLARED[name] = Declaration(name, cls, tuple(arguments), example, topic, staggered)
        return cls

    return declare


def declared_verbs() -> Mapping[str, Declaration]:
    """Every verb, by name."""
    import_modules_of("farm.model.commands")
    return _DECLARED


@cache
def import_modules_of(package: str) -> None:
    """Import each module of a package, so that its decorators have run."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
