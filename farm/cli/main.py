"""The `farm` command. A command's module is imported only when it is needed, to start quickly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from farm.model.commands.verb import Declaration, HelpTopic, declared_verbs
from farm.model.passwords import password_arguments

# Each handwritten command, and the module in `commands` whose `app` holds it or, for a group, is it.
_HANDWRITTEN = {
    HelpTopic.START: {"demo": "demo", "init": "init", "import": "importing", "check": "check"},
    HelpTopic.RUN: {"run": "run", "wait": "status", "reload": "accounts", "stop": "accounts"}
    | {"service": "service"},
    HelpTopic.WATCH: {"status": "status", "top": "status"}
    | dict.fromkeys(("events", "history", "why"), "events")
    | {"report": "report", "notify": "notify"},
    HelpTopic.ACCOUNTS: dict.fromkeys(("up", "down", "release", "resume"), "accounts")
    | {"characters": "characters", "options": "options"},
    HelpTopic.CHAT: {"cmd": "act"},
    HelpTopic.WORLD: dict.fromkeys(("follow", "hunt", "stay", "halt", "auto"), "duties")
    | {"route": "route", "spend": "spend", "items": "items", "loot": "loot"}
    | dict.fromkeys(("give", "drop"), "gifts"),
    HelpTopic.GROUPS: {"fellowship": "fellowship", "allegiance": "allegiance"},
    HelpTopic.TOOLS: {"sim": "sim", "load": "load", "monitoring": "monitoring", "decode": "decode"},
}
_MODULES = {name: module for modules in _HANDWRITTEN.values() for name, module in modules.items()}

_MARGINS = 4
_WORDS = "farm.words"
_DISCREET_ERROR = (
    "the arguments do not fit, and are not repeated because they may hold a password. "
    'Give a server command to `farm cmd` as one quoted argument: farm cmd TARGET "@passwd OLD NEW". '
    "If it holds $ or !, use single quotes, except in cmd.exe"
)


def commands_by_topic() -> dict[HelpTopic, list[str]]:
    """The names of all commands, in the order of `--help`."""
    declared = {word: verbs[0].topic for word, verbs in _verbs_by_word().items() if word not in _MODULES}
    return {
        topic: [*(word for word in declared if declared[word] is topic), *_HANDWRITTEN.get(topic, ())]
        for topic in HelpTopic
    }


def _verbs_by_word() -> dict[str, list[Declaration]]:
    """The declared verbs that have a command, by its first word: `options.save` is under `options`."""
    verbs: dict[str, list[Declaration]] = {}
    # Sorted, since the order of declaration depends on what was imported first.
    for verb in sorted(declared_verbs().values(), key=lambda each: each.command.__module__):
        if verb.example:
            verbs.setdefault(verb.name.partition(".")[0], []).append(verb)
    return verbs


def _group(commands: typer.Typer) -> TyperGroup:
    commands.rich_markup_mode = None
    return typer.main.get_group(commands)


def _declared(word: str, verbs: Sequence[Declaration]) -> TyperGroup:
    """The commands of these verbs. If their names have a dot, they are the group `word`."""
    from farm.cli.commands.act import VIEWS  # noqa: PLC0415
    from farm.cli.orders import add_verb  # noqa: PLC0415

    commands = typer.Typer(name=None if verbs[0].name == word else word, no_args_is_help=True)
    for verb in verbs:
        add_verb(commands, verb, VIEWS.get(verb.name))
    return _group(commands)


def _after_password_command(words: Sequence[str]) -> list[str]:
    return password_arguments(" ".join(words)).split()


@contextmanager
def _discreet_errors(ctx: typer.Context) -> Iterator[None]:
    """Replace a usage error that may hold a password: it quotes the words that it could not place."""
    try:
        yield
    except typer.TyperException as error:
        if not _after_password_command(ctx.meta[_WORDS]):
            raise
        (getattr(error, "ctx", None) or ctx).fail(_DISCREET_ERROR)


def _password_reads_as_config(words: Sequence[str]) -> bool:
    """Whether a password is like `-cSecret`: no usage error, but a file that the next error would name."""
    joined = {word for word in words if word.startswith("-c") and word != "-c"}
    return bool(joined) and not joined.isdisjoint(_after_password_command(words))


class _LazyGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:  # noqa: ANN401
        ctx.meta[_WORDS] = tuple(args)
        if _password_reads_as_config(args):
            ctx.fail(_DISCREET_ERROR)
        with _discreet_errors(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> object:  # noqa: ANN401
        """Run the command. A bad config, a missing farm and the farm's refusal end every command alike."""
        # These bring Rich and ZeroMQ, which `--version` does not need.
        from farm.cli.conventions import Exit, fail, refuse  # noqa: PLC0415
        from farm.config.problems import ConfigError  # noqa: PLC0415
        from farm.control.client import NoFarmError  # noqa: PLC0415
        from farm.control.protocol import RequestError  # noqa: PLC0415

        try:
            with _discreet_errors(ctx):
                return super().invoke(ctx)
        except ConfigError as error:
            refuse(*error.lines)
        except NoFarmError as error:
            fail(str(error), code=Exit.NO_FARM)
        except RequestError as error:
            fail(*str(error).split("\n"), code=Exit(error.code))

    def list_commands(self, ctx: object) -> list[str]:  # noqa: ARG002
        return [name for names in commands_by_topic().values() for name in names]

    def get_command(self, ctx: object, cmd_name: str) -> Any:  # noqa: ANN401, ARG002
        verbs = _verbs_by_word().get(cmd_name)
        group = _declared(cmd_name, verbs) if verbs else None
        if cmd_name in _MODULES:
            written = _group(import_module(f"farm.cli.commands.{_MODULES[cmd_name]}").app)
            written.commands.update(group.commands if group else {})
            group = written
        return group and (group if group.name == cmd_name else group.commands[cmd_name])

    def format_commands(self, ctx: Any, formatter: Any) -> None:  # noqa: ANN401
        width = max(map(len, self.list_commands(ctx)))
        room = formatter.width - width - _MARGINS
        for topic, names in commands_by_topic().items():
            with formatter.section(topic):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.get_command(ctx, name).get_short_help_str(room))
                        for name in names
                    ]
                )


# Typer's own tracebacks can print local variables, and those can hold passwords.
app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:  # noqa: FBT001
    if wanted:
        from importlib.metadata import version  # noqa: PLC0415

        typer.echo(f"acfarm {version('acfarm')}")
        raise typer.Exit


@app.callback(epilog="Example: farm demo, and then farm top -c farm-demo/farm.toml in a second terminal")
def farm(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Run headless Asheron's Call characters and keep them in fellowships. Start with `farm demo`."""
