"""What a character does in the world: `farm say`, `tell`, `cmd`, `recall` and `look`."""

from typing import Annotated, Literal

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.orders import Target, ask, duration_or_exit, report
from farm.cli.views.results import render_look

Channel = Literal[
    "local",
    "emote",
    "fellowship",
    "allegiance",
    "patron",
    "vassals",
    "monarch",
    "general",
    "trade",
    "lfg",
    "roleplay",
]
Place = Literal["lifestone", "marketplace", "house", "hometown", "mansion"]

_Text = Annotated[
    str, typer.Argument(metavar="TEXT", help="In quotes. If it begins with a dash, put -- before it.")
]
_StaggerFlag = Annotated[
    str | None, typer.Option(metavar="D", help="The time between one account and the next, such as 2s.")
]

app = typer.Typer()


@app.command(epilog="Example: farm say tag:mages 'ready' --channel fellowship")
def say(
    target: Target,
    text: _Text,
    channel: Annotated[Channel, typer.Option(case_sensitive=False, help="Where to say it.")] = "local",
    stagger: _StaggerFlag = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Speak, aloud or on a channel."""
    pause = duration_or_exit(stagger, "--stagger")
    answer = ask(config, "say", target=target, text=_spoken(text), channel=channel, stagger=pause)
    report(answer, as_json=as_json)


@app.command(epilog="Example: farm tell orla 'My Main' 'on my way'")
def tell(
    target: Target,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The character who gets it.")],
    text: _Text,
    stagger: _StaggerFlag = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Send a tell to a character."""
    pause = duration_or_exit(stagger, "--stagger")
    report(ask(config, "tell", target=target, name=name, text=_spoken(text), stagger=pause), as_json=as_json)


@app.command(epilog="Example: farm cmd orla '@pop'")
def cmd(
    target: Target,
    # Any number of words: the parser would quote the surplus ones, and those of `@passwd` are passwords.
    words: Annotated[list[str], typer.Argument(metavar="COMMAND", help="It begins with @.")],
    stagger: _StaggerFlag = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Send a server command and print the answer."""
    text = " ".join(words)
    if not text.startswith("@"):
        fail(Exit.BAD_INPUT, "COMMAND: must begin with @, as in '@pop'; to speak, use `farm say`")
    pause = duration_or_exit(stagger, "--stagger")
    report(ask(config, "cmd", target=target, text=text, stagger=pause), as_json=as_json)


@app.command(epilog="Example: farm recall fellowship:red marketplace --stagger 2s")
def recall(
    target: Target,
    place: Annotated[
        Place,
        typer.Argument(metavar="PLACE", case_sensitive=False, help="Where to."),
    ],
    stagger: _StaggerFlag = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Recall to a place, and wait for the arrival."""
    pause = duration_or_exit(stagger, "--stagger")
    report(ask(config, "recall", target=target, place=place, stagger=pause), as_json=as_json)


@app.command(epilog="Example: farm look orla")
def look(target: Target, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Show level, vitals and place, and for a single account what is nearby."""
    report(ask(config, "look", target=target), as_json=as_json, view=render_look)


def _spoken(text: str) -> str:
    if not text.strip():
        fail(Exit.BAD_INPUT, "TEXT: is empty; give something to say")
    return text
