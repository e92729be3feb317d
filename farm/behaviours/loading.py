"""From the config's words to classes and settings. This runs users' code."""

import inspect
import traceback
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pathlib import Path

from pydantic import BaseModel, ValidationError

from farm.api import Behaviour, TellCommand
from farm.behaviours.hooks import HOOKS, doubts_about
from farm.behaviours.importing import import_file, import_named
from farm.behaviours.remote import commands_for
from farm.config.fellowships import GUEST_KEYWORD, SEATS
from farm.config.files import beside
from farm.config.model import BehaviourConfig, Config
from farm.config.problems import Findings, dotted, listed, quoted, suggestion

ENTRY_POINT_GROUP = "acfarm.behaviours"

_HIDDEN = "***"
# Shorter values are no secrets, and hiding them would garble every message.
_SHORTEST_SECRET = 4
_LONGEST_CAUSE = 200


@dataclass(frozen=True)
class Recipe:
    """One behaviour of one account, ready to start. An edit of its files makes another `cls`."""

    config: BehaviourConfig
    cls: type[Behaviour]
    settings: object = field(compare=False, repr=False)
    commands: tuple[TellCommand, ...] = field(default=(), compare=False, repr=False)
    """Every tell that is a command to its account, whoever takes it."""


Recipes = dict[str, list[Recipe]]
"""By label, for the accounts that have any."""


class _LoadError(Exception):
    """A behaviour cannot be loaded. The arguments are the causes, in the user's words."""


def load_behaviours(config: Config, findings: Findings) -> Recipes:
    """Every behaviour that loads. The others are reported."""
    recipes: Recipes = {}
    classes: dict[str, type[Behaviour] | str] = {}
    refused = set()  # many accounts can share one list, and wording its faults is costly
    for label, account in config.accounts.items():
        for place, each in enumerate(account.behaviours):
            if (each.key, place) in refused:
                continue
            if each.use not in classes:
                classes[each.use] = _class_or_cause(each, config.path)
                if not isinstance(cls := classes[each.use], str):
                    for doubt in doubts_about(cls):
                        findings.warn(each.key, f"{each.use}: {doubt}")
            try:
                recipes.setdefault(label, []).append(_recipe(each, classes[each.use]))
            except _LoadError as error:
                refused.add((each.key, place))
                for cause in error.args:
                    findings.error(each.key, f"{each.use}: {cause}")
    guests = _guests_by_member(config)
    return {label: _sharing_commands(own, guests[label]) for label, own in recipes.items()}


def _guests_by_member(config: Config) -> defaultdict[str, list[str]]:
    guests = defaultdict[str, list[str]](list)
    for fellowship in config.fellowships.values():
        for member in fellowship.members:
            guests[member.label] += fellowship.guests[:SEATS]  # a faulty config can have any number
    return guests


def _sharing_commands(recipes: list[Recipe], guests: list[str]) -> list[Recipe]:
    """Give each of an account's recipes the commands of them all, and the farm's own."""
    # An owner may well tell `remote`'s words to a bot that lacks it.
    farms_own = TellCommand(GUEST_KEYWORD, senders=guests), *commands_for(owners=())
    commands = (*(command for recipe in recipes for command in recipe.commands), *farms_own)
    return [replace(recipe, commands=commands) for recipe in recipes]


def conceal(text: str, settings: object) -> str:
    """`text` without the values of the settings, which can hold tokens."""
    for secret in sorted(_texts(settings), key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return text


def describe(error: BaseException, config: BehaviourConfig, source: str | None = None) -> str:
    """An exception on one line, with the last line of the file `source` that led to it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    # Unlike `str`, this survives a faulty `__str__`.
    words = conceal(str(traceback.TracebackException.from_exception(error)), config.settings)
    return ": ".join(filter(None, [type(error).__name__, " ".join(words.split())[:_LONGEST_CAUSE]])) + place


def _texts(value: object) -> list[str]:
    match value:
        case dict():
            return _texts(list(value.values()))
        case list():
            return [text for item in value for text in _texts(item)]
        case str() if len(value.strip()) >= _SHORTEST_SECRET:
            return [value.strip()]
    return []


def _class_or_cause(config: BehaviourConfig, config_path: Path) -> type[Behaviour] | str:
    source, _, name = config.use.rpartition(":")
    file = beside(config_path, source) if source.endswith(".py") else None
    try:
        if not source:
            return _checked(_entry_point(name))
        if file:
            _check_readable(file)
        module = import_file(file, config_path.parent) if file else import_named(source, config_path.parent)
        if not hasattr(module, name):
            return f"there is no class {quoted(name)} in it{suggestion(name, vars(module))}"
        return _checked(getattr(module, name))
    except _LoadError as error:
        return str(error)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - users' code can raise anything
        return f"cannot be imported: {describe(error, config, str(file))}"


def _entry_point(name: str) -> object:
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        choices = f'; write "file.py:Class", "module:Class" or one of {listed(sorted(installed.names))}'
        raise _LoadError(f"no such behaviour is installed{suggestion(name, installed.names) or choices}")
    return installed[name].load()


def _check_readable(path: Path) -> None:
    try:
        path.open("rb").close()
    except OSError as error:
        raise _LoadError(f"cannot read {path}: {error.strerror}") from None


def _checked(cls: object) -> type[Behaviour]:
    if not (isinstance(cls, type) and issubclass(cls, Behaviour)):
        raise _LoadError("must be a subclass of farm.api.Behaviour")
    model = BaseModel if cls.Settings is None else cls.Settings
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise _LoadError("its Settings must be a subclass of pydantic.BaseModel")
    for hook in HOOKS:
        if inspect.iscoroutinefunction(getattr(cls, hook)):
            raise _LoadError(f"{hook} is async; hooks are plain methods, and may block")
    return cls


def _recipe(config: BehaviourConfig, cls: type[Behaviour] | str) -> Recipe:
    if isinstance(cls, str):
        raise _LoadError(cls)
    settings = _settings(config, cls)
    try:
        commands = tuple(cls.tell_commands(settings))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - it is users' code
        raise _LoadError(f"tell_commands raised {describe(error, config)}") from None
    if not all(isinstance(command, TellCommand) for command in commands):
        raise _LoadError('tell_commands must return a list such as [TellCommand("buff")]')
    return Recipe(config, cls, settings, commands)


def _settings(config: BehaviourConfig, cls: type[Behaviour]) -> object:
    written = deepcopy(config.settings)
    if cls.Settings is None:
        return written
    unknown = _unknown_keys(cls.Settings, written)
    causes = list(unknown.values())
    try:
        settings = cls.Settings.model_validate({k: v for k, v in written.items() if k not in unknown})
    except ValidationError as error:
        for fault in error.errors(include_input=False, include_url=False):
            cause = conceal(fault["msg"].removeprefix("Value error, "), config.settings)
            causes.append(f"{dotted('settings', *map(str, fault['loc']))}: {cause}")
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a validator is users' code
        causes.append(f"settings: checking them raised {describe(error, config)}")
    if causes:
        raise _LoadError(*causes)
    return settings


def _unknown_keys(model: type[BaseModel], written: dict[str, object]) -> dict[str, str]:
    """An error for each unknown key, which pydantic would ignore. A model with aliases decides itself."""
    known = model.model_fields
    has_aliases = any(each.validation_alias for each in known.values())
    if has_aliases or model.model_config.get("extra") in {"allow", "ignore"}:
        return {}
    choices = f"; the keys here are {', '.join(known)}" if known else ""
    return {
        key: f"{dotted('settings', key)}: unknown key{suggestion(key, known) or choices}"
        for key in written
        if key not in known
    }
