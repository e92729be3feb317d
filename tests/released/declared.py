"""Describes, as pins, what the product declares: its commands, its Python names and its config keys."""

import dataclasses
import inspect
import json
import subprocess
import sys
from enum import Enum
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import PurePath
from typing import Literal, get_args, get_origin, is_typeddict

import pydantic
import typer

from farm.sim.server import Server
from tests.released.internals import app

PACKAGES = ["farm.api", "farm.testing"]
OTHER_NAMES = {
    "farm.sim.server": ["Server", "Outgoing"],
    "farm.sim.settings": ["Settings"],
    "farm.sim.link": ["Faults", "Link"],
    "farm.sim.udp": ["PracticeServer"],
    "farm.behaviours.relay": ["Relay"],
    "farm.behaviours.remote": ["Remote"],
    "farm.behaviours.recruiter": ["Recruiter"],
}
MADE_BY_THE_FARM = {
    "Bot",
    "Bots",
    "Connection",
    "Visitor",
    "Timer",
    "operator",
    "Operator",
    "ServerAccount",
    "ServerCharacter",
}
"""Their constructors are not public."""
PROTOCOLS = {"__bool__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}


def commands():
    return _command("farm", typer.main.get_command(app))


def _command(path, command):
    yield f"{path}: exists"
    if getattr(command, "invoke_without_command", False):
        yield f"{path}: runs without a subcommand"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for place, argument in enumerate(arguments, 1):
        yield f"{path} <{place}>: is {(argument.metavar or argument.name).upper().strip('[].')}"
        yield from _parameter(path, f"<{place}>", argument)
    for option in (each for each in command.params if each not in arguments):
        flag = max(option.opts, key=len)
        for spelling in option.opts:
            yield f"{path} {spelling}: means {flag}"
        for spelling in option.secondary_opts:
            yield f"{path} {spelling}: undoes {flag}"
        yield from _parameter(path, flag, option)
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from _command(f"{path} {name}", command.get_command(None, name))


def _parameter(path, name, parameter):
    subject = f"{path} {name}"
    if parameter.required:
        yield f"{path}: requires {name}"
    elif name == "--desktop" and sys.platform != "linux":
        # It is on everywhere but on Linux, where the pins are recorded.
        yield f"{subject}: defaults to {not parameter.default}"
    else:
        yield f"{subject}: defaults to {_literal(parameter.default)}"
    values = 0 if getattr(parameter, "is_flag", False) else parameter.nargs
    yield f"{subject}: takes {'any number of' if values < 0 else values} value(s)"
    if parameter.multiple:
        yield f"{subject}: may be repeated"
    if parameter.envvar:
        yield f"{subject}: reads {parameter.envvar}"
    for limit in ("min", "max"):
        if (value := getattr(parameter, limit, None)) is not None:
            yield f"{subject}: has the {limit} {_literal(value)}"
    yield from (f"{subject}: accepts {each}" for each in _accepted(parameter.type_descriptor.annotation))


def _accepted(annotation):
    """Numbers and choices. Free text is left out, as the farm may have been checking it all along."""
    if annotation in {int, float}:
        yield f"any {annotation.__name__}"
    elif get_origin(annotation) is Literal:
        yield from map(_literal, get_args(annotation))
    elif inspect.isclass(annotation) and issubclass(annotation, Enum):
        yield from map(_literal, annotation)
    else:
        for inner in get_args(annotation):
            yield from _accepted(inner)


def python_names():
    modules = {package: import_module(package).__all__ for package in PACKAGES} | OTHER_NAMES
    public = {
        f"{module}.{name}": getattr(import_module(module), name)
        for module, names in modules.items()
        for name in names
    }
    public["farm.sim.server.Server().operator"] = type(Server().operator)
    for path, value in public.items():
        yield f"{path}: exists"
        if is_typeddict(value):
            yield from (f"{path}: has the key {key}" for key in value.__required_keys__)
        elif inspect.isclass(value):
            yield from _class(path, value, public)
        elif inspect.isfunction(value):
            yield from _call(path, inspect.signature(value).parameters.values())
    for name in ("add_account", "add_character", "character"):
        method = getattr(Server().world, name)
        yield from _call(
            f"farm.sim.server.Server().world.{name}", inspect.signature(method).parameters.values()
        )
    for point in entry_points(group="acfarm.behaviours"):
        for path in (path for path, value in public.items() if value is point.load()):
            yield f"{path}: is the behaviour {point.name}"


def _class(path, cls, public):
    bases = {name: value for name, value in public.items() if inspect.isclass(value)}
    for name, base in (bases | {"Exception": Exception, "tuple": tuple}).items():
        if base in cls.__mro__[1:]:
            yield f"{path}: is a {name}"
    if not (
        path.rpartition(".")[2] in MADE_BY_THE_FARM or issubclass(cls, Exception) or path.endswith("Results")
    ):
        yield from _call(path, inspect.signature(cls).parameters.values())
    if dataclasses.is_dataclass(cls):
        yield f"{path}: is a dataclass"
        if cls.__eq__ is not object.__eq__:
            yield f"{path}: compares by value"
    yield from _members(path, cls)


def _members(path, cls):
    own = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "farm"]
    for name in {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}:
        member = inspect.getattr_static(cls, name, None)
        if name in PROTOCOLS:
            yield f"{path}: has {name}"
        elif name.startswith("_"):
            continue
        elif inspect.isfunction(member):
            yield f"{path}.{name}: is a method"
            yield from _call(f"{path}.{name}", list(inspect.signature(member).parameters.values())[1:])
        else:
            yield f"{path}.{name}: is an attribute"
    settings = getattr(cls, "Settings", None)
    if inspect.isclass(settings) and issubclass(settings, pydantic.BaseModel):
        schema = settings.model_json_schema()
        yield from _schema(f"{path}.Settings", schema, schema)
        yield from (f"{path}.Settings: requires {key}" for key in schema.get("required", ()))


def _call(path, parameters):
    yield f"{path}(): can be called"
    for place, each in enumerate(parameters, 1):
        if each.kind in {each.VAR_POSITIONAL, each.VAR_KEYWORD}:
            yield f"{path}(): takes {each.kind.description} arguments"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{path}(): takes {each.name} in place {place}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{path}(): takes {each.name} by keyword"
        if each.default is each.empty:
            yield f"{path}(): requires {each.name}"
        elif repr(each.default) != "<factory>":
            yield f"{path}(): {each.name} defaults to {_literal(each.default)}"


def _literal(value):
    """The same text for values that a caller cannot tell apart, such as 5 and 5.0."""
    match value:
        case Enum():
            return _literal(value.value)
        case PurePath():
            return repr(value.as_posix())
        case float() if value.is_integer():
            return repr(int(value))
        case _ if dataclasses.is_dataclass(value) and value == type(value)():
            return f"{type(value).__name__}()"
    return repr(value)


def config_keys():
    command = [sys.executable, "-m", "farm.config.json_schema"]
    schema = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return _schema("config", schema, schema)


def _schema(path, node, root):
    if "$ref" in node:
        yield from _schema(path, root["$defs"][node["$ref"].rpartition("/")[2]], root)
    for choice in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
        yield from _schema(path, choice, root)
    values = [node["const"]] if "const" in node else node.get("enum", [])
    types = [] if values else node.get("type", [])
    for accepted in (*map(json.dumps, values), *([types] if isinstance(types, str) else types)):
        yield f"{path}: accepts {accepted}"
    for word in ("default", "minimum", "maximum"):
        if word in node:
            yield f"{path}: has the {word} {_literal(node[word])}"
    for key, child in node.get("properties", {}).items():
        yield from _schema(f"{path}.{key}", child, root)
    for word, step in (("additionalProperties", ".*"), ("items", "[]")):
        if isinstance(node.get(word), dict):
            yield from _schema(path + step, node[word], root)


TOPICS = {"commands": commands, "python": python_names, "config": config_keys}
