"""From the config's words to classes and settings. This runs users' code."""

import hashlib
import inspect
import sys
import traceback
from copy import deepcopy
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel, ValidationError

from farm.api import Behaviour
from farm.config.files import beside
from farm.config.model import BehaviourConfig, Config
from farm.config.problems import Findings, dotted, listed, quoted, suggestion

ENTRY_POINT_GROUP = "acfarm.behaviours"

_HOOKS = [name for name in vars(Behaviour) if name.startswith("on_")]
_HIDDEN = "***"
# Shorter values are no secrets, and hiding them would garble every message.
_SHORTEST_SECRET = 4
_LONGEST_CAUSE = 200


@dataclass(frozen=True)
class Recipe:
    """One behaviour of one account, ready to start. An edit of its file makes another `cls`."""

    config: BehaviourConfig
    cls: type[Behaviour]
    settings: object = field(compare=False, repr=False)


Recipes = dict[str, list[Recipe]]
"""By label, for the accounts that have any."""


class _LoadError(Exception):
    """A behaviour cannot be loaded. The arguments are the causes, in the user's words."""


def load_behaviours(config: Config, findings: Findings) -> Recipes:
    """Every behaviour that loads. The others are reported."""
    recipes: Recipes = {}
    classes: dict[str, type[Behaviour] | str] = {}
    for label, account in config.accounts.items():
        for each in account.behaviours:
            if each.use not in classes:
                classes[each.use] = _class_or_cause(each, config.path)
            try:
                recipes.setdefault(label, []).append(_recipe(each, classes[each.use]))
            except _LoadError as error:
                for cause in error.args:
                    findings.error(each.key, f"{each.use}: {cause}")
    return recipes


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
        module = _run_file(file) if file else import_module(source)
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


def _run_file(path: Path) -> ModuleType:
    """Run a file as a module, once for each text that it has had."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise _LoadError(f"cannot read {path}: {error.strerror}") from None
    name = f"_behaviour_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        # Dataclasses and pydantic look for the module there while it runs.
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            # Python's own loader could take cached bytecode for a file that was edited within a second.
            exec(compile(source, path, "exec"), vars(module))  # noqa: S102
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _checked(cls: object) -> type[Behaviour]:
    if not (isinstance(cls, type) and issubclass(cls, Behaviour)):
        raise _LoadError("must be a subclass of farm.api.Behaviour")
    model = BaseModel if cls.Settings is None else cls.Settings
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise _LoadError("its Settings must be a subclass of pydantic.BaseModel")
    for hook in _HOOKS:
        if inspect.iscoroutinefunction(getattr(cls, hook)):
            raise _LoadError(f"{hook} is async; hooks are plain methods, and may block")
    return cls


def _recipe(config: BehaviourConfig, cls: type[Behaviour] | str) -> Recipe:
    if isinstance(cls, str):
        raise _LoadError(cls)
    written = deepcopy(config.settings)
    if cls.Settings is None:
        return Recipe(config, cls, written)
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
    return Recipe(config, cls, settings)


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
