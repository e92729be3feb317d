"""Makes the tables of the `farm` command from its Click tree, and of control's from their declarations."""

import re
from collections.abc import Iterator
from itertools import starmap
from typing import Any

import typer
from pydantic.fields import FieldInfo

from docs.generator.markdown import code, table
from farm.cli.main import app, commands_by_topic
from farm.requests.verbs import known_verbs

_EXPLAINED_ON_THE_PAGE = {"TARGET", "LABEL", "WHO", "--config", "--json"}

_PAGES = {
    "demo": "running.md#the-demo",
    "init": "setup.md#farm-init",
    "import": "importing.md",
    "check": "setup.md#farm-check",
    "run": "running.md#starting",
    "wait": "running.md#starting",
    "reload": "#reloading-the-config",
    "stop": "running.md#stopping",
    "service install": "service.md",
    "status": "running.md#status",
    "top": "top.md",
    "events": "events.md",
    "history": "history.md#farm-history",
    "report": "report.md",
    "notify test": "notifications.md#farm-notify-test",
    "why": "history.md#farm-why",
    "fellowship plan": "configuration.md#seeing-the-timetable",
    "route record": "routes.md#recording",
    "route run": "routes.md#running",
    "route import": "routes.md#importing-from-virindi-tank",
    "route show": "routes.md#listing-and-drawing",
    "sim": "practice-server.md",
    "load": "load.md",
    "monitoring init": "deploying.md#a-farm-on-the-host",
    "decode": "decode.md",
}
"""Where a command is described at length."""

# Typer keeps its copy of Click private, so commands and parameters have no type to name.
Click = Any


def farm_commands() -> str:
    """A table for each heading of `farm --help`."""
    root: Click = typer.main.get_command(app)
    sections = []
    for topic, names in commands_by_topic().items():
        rows = [row for name in names for row in _rows(name, root.get_command(None, name))]
        sections.append(f"### {topic}\n\n{table(['Command', 'Does', 'Arguments and flags'], rows)}")
    return "\n\n".join(sections)


def _rows(path: str, command: Click) -> Iterator[list[str]]:
    members = getattr(command, "commands", {})
    if not members or command.invoke_without_command:
        shown = [each for each in command.params if not each.hidden]
        usage = [_placeholder(each) for each in shown if _is_argument(each)]
        usage += ["[--json]" for each in shown if _name(each) == "--json"]
        line = code(" ".join(["farm", path, *usage]))
        yield [
            f"[{line}]({_PAGES[path]})" if path in _PAGES else line,
            re.sub(r"\n\n(\x08\n)?Examples?:(?s:.*)", "", command.help),
            "<br>".join(_explained(each) for each in shown if _name(each) not in _EXPLAINED_ON_THE_PAGE),
        ]
    for name, member in members.items():
        yield from _rows(f"{path} {name}", member)


def _is_argument(parameter: Click) -> bool:
    return bool(parameter.param_type_name == "argument")


def _name(parameter: Click) -> str:
    return str(_value(parameter) if _is_argument(parameter) else max(parameter.opts, key=len))


def _value(parameter: Click) -> str:
    return str(parameter.metavar or parameter.name.upper()).removesuffix("...")


def _placeholder(argument: Click) -> str:
    word = _value(argument) + ("..." if argument.nargs < 0 else "")
    return word if argument.required else f"[{word}]"


def _explained(parameter: Click) -> str:
    if _is_argument(parameter):
        spelt = _value(parameter)
    else:
        spelt = ", ".join([*parameter.opts, *parameter.secondary_opts])
        spelt += "" if parameter.is_flag or parameter.count else f" {_value(parameter)}"
    sentences = [parameter.help or ""]
    if choices := parameter.type_descriptor.choices:
        sentences.append(f"One of {', '.join(map(code, choices))}.")
    if parameter.default and parameter.show_default:
        sentences.append(f"Default: {code(parameter.default)}.")
    return f"{code(spelt)}: {' '.join(sentences)}"


def control_commands() -> str:
    """The table of the commands that the coordinator carries out."""
    rows = [
        [
            code(name),
            ", ".join(sorted(starmap(_control_argument, verb.model_fields.items()), key=_is_optional)),
            (verb.__doc__ or "").partition("\n")[0],
        ]
        for name, verb in sorted(known_verbs().items(), key=lambda each: ("." in each[0], each[0]))
    ]
    return table(["Command", "Arguments", "Does"], rows)


def _is_optional(argument: str) -> bool:
    return argument.startswith("[")


def _control_argument(name: str, field: FieldInfo) -> str:
    if field.is_required():
        return code(name)
    return f"[{code(name)}]" if field.default is None else f"[{code(name)} = {code(field.default)}]"
