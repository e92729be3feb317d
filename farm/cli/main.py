"""The `farm` command. A command's module is imported only when it is needed, to start quickly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

# Each command, in the order of `--help`, and the module whose `app` holds it or, for a group, is it.
COMMANDS = {
    "demo": "farm.cli.commands.demo",
    "sim": "farm.cli.commands.sim",
    "init": "farm.cli.commands.init",
    "import": "farm.cli.commands.importing",
    "check": "farm.cli.commands.check",
    "run": "farm.cli.commands.run",
    "status": "farm.cli.commands.status",
    "top": "farm.cli.commands.top",
    "events": "farm.cli.commands.events",
    "wait": "farm.cli.commands.status",
    "up": "farm.cli.commands.accounts",
    "down": "farm.cli.commands.accounts",
    "release": "farm.cli.commands.accounts",
    "resume": "farm.cli.commands.accounts",
    "reload": "farm.cli.commands.accounts",
    "stop": "farm.cli.commands.accounts",
    "say": "farm.cli.commands.act",
    "tell": "farm.cli.commands.act",
    "cmd": "farm.cli.commands.act",
    "recall": "farm.cli.commands.act",
    "look": "farm.cli.commands.act",
    "options": "farm.cli.commands.options",
    "characters": "farm.cli.commands.characters",
    "fellowship": "farm.cli.commands.fellowship",
    "allegiance": "farm.cli.commands.allegiance",
    "history": "farm.cli.commands.history",
    "why": "farm.cli.commands.why",
    "load": "farm.cli.commands.load",
    "monitoring": "farm.cli.commands.monitoring",
    "decode": "farm.cli.commands.decode",
}

_WORDS = "farm.words"
_DISCREET_ERROR = (
    "the arguments do not fit, and are not repeated because they may hold a password. "
    "Give a server command to `farm cmd` as one quoted argument: farm cmd TARGET '@passwd OLD NEW'"
)


def _after_password_command(words: Sequence[str]) -> list[str]:
    # Importing any part of `farm.wire` imports all of it, which only a line that is in doubt should pay for.
    from farm.model.passwords import password_arguments  # noqa: PLC0415

    return password_arguments(" ".join(words)).split()


@contextmanager
def _discreet_errors(ctx: typer.Context) -> Iterator[None]:
    """A usage error quotes the words that it could not place, whole or in part, so all of it is replaced."""
    try:
        yield
    except typer.TyperException as error:
        if not _after_password_command(ctx.meta[_WORDS]):
            raise
        (getattr(error, "ctx", None) or ctx).fail(_DISCREET_ERROR)


def _password_reads_as_config(words: Sequence[str]) -> bool:
    """`-cSecret` is no usage error, but the name of a file, which the next error would repeat."""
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
        with _discreet_errors(ctx):
            return super().invoke(ctx)

    def list_commands(self, ctx: object) -> list[str]:  # noqa: ARG002
        return list(COMMANDS)

    def get_command(self, ctx: object, cmd_name: str) -> Any:  # noqa: ANN401, ARG002
        if cmd_name not in COMMANDS:
            return None
        commands = import_module(COMMANDS[cmd_name]).app
        commands.rich_markup_mode = None
        group = typer.main.get_group(commands)
        return group if group.name == cmd_name else group.commands[cmd_name]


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
