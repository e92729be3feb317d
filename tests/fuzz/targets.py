"""What can be fuzzed. Hypothesis (test_targets.py) and atheris (__main__.py) run the same targets."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple


class Target(NamedTuple):
    """`run` takes any bytes and returns whether they were accepted. Whatever it raises is a finding."""

    run: Callable[[bytes], bool]
    seeds: Callable[[], Iterable[bytes]]
    text: bool = False
    """Whether mutations should go by words and values, and not by binary fields."""


_MODULES = {
    "formats": ("packets", "messages", "captures"),
    "peers": ("session", "server"),
    "control": ("requests", "verbs", "farm"),
    "play": ("play", "rules", "trail"),
    "tells": ("tells",),
    "reports": ("load_report",),
    "settings": ("config", "durations", "targets", "schedules", "worlds"),
    "importers": ("thwarg", "openac", "servers", "csv", "xlsx"),
    "routes": ("nav", "route"),
    "loot": ("utl", "pattern"),
    "searches": ("where",),
    "game_data": ("dat", "spell_table"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
NAMES = tuple(_HOMES)


def load(name):
    """Imports only that target's code, since atheris instruments all that is imported."""
    return getattr(import_module(f"tests.fuzz.{_HOMES[name]}"), name.upper())


def refusing(*errors):
    """Makes a target's `run` of a parser that may raise these errors, with a text, and nothing else."""

    def decorate(parse):
        def run(data):
            try:
                parse(data)
            except errors as error:
                if not str(error).encode(errors="backslashreplace").strip():
                    raise AssertionError("the refusal gives no cause") from error
                return False
            return True

        return run

    return decorate
