"""A farm and a practice server for one test."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from datetime import date
from datetime import time as time_of_day
from math import isfinite
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar, cast
from uuid import uuid4

import structlog
import tomli_w
from pydantic import SecretStr
from pydantic_core import to_jsonable_python
from structlog.typing import EventDict

from farm.api import Behaviour, Bot, Connection, connect
from farm.app import Farm
from farm.behaviours.importing import forget_files
from farm.behaviours.loading import load_behaviours
from farm.behaviours.stores import Stores
from farm.behaviours.timers import TimerClock
from farm.config.files import state_dir_from
from farm.config.load import load_config
from farm.history.database import open_database
from farm.history.writer import write_batch
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import HOST, PracticeServer
from farm.sim.world.builds import BuildName
from farm.testing.visitor import TIMEOUT, Visitor, wait_until
from farm.transport.handshake import Credentials
from farm.wire.option_table import Option

T = TypeVar("T")
Use = type[Behaviour] | str | Mapping[str, Any]

_ROUNDING = 1e-6
"""Three intervals of 0.1 s must fall within 0.3 s."""
_MOMENT = 0.05
QUICK_SETTINGS = Settings(
    group_size=Settings.max_sessions,
    password_check_seconds=0,
    logoff_seconds=_MOMENT,
    termination_seconds=_MOMENT,
    recall_seconds=_MOMENT,
    marketplace_seconds=_MOMENT,
    gesture_scale=0.05,
    death_seconds=_MOMENT,
)
"""The settings that a `PracticeFarm` begins with: hardly any delays, and everyone in one group."""
_PASSWORD = "only-for-practice"  # noqa: S105 - for accounts that end with the test


class PracticeFarm:
    """Runs a practice server and a farm inside its `with`, with the farm's state in `folder`.

    Behaviours' files are found in `files`.
    """

    server: PracticeServer
    """The running server. Its `call` reaches the operator's controls and the world's state."""

    def __init__(self, folder: Path, *, files: Path = Path()) -> None:
        self.config = folder / "farm.toml"
        """For `connect`. It exists from the first `start` on."""
        self._files = files.absolute()
        self._resources = ExitStack()
        self._running = ExitStack()
        self._farm: Farm | None = None
        self._connection: Connection | None = None
        self._timers = TimerClock()
        self._accounts: dict[str, dict[str, Any]] = {}
        self._labels: dict[str, str] = {}
        """By the character's name."""
        self._uses: dict[type, str] = {}
        self._warned: set[str] = set()
        self._fellowships: dict[str, list[str]] = {}
        self._tracebacks: list[str] = []

    def __enter__(self) -> Self:
        self.config.parent.mkdir(parents=True, exist_ok=True)
        server = Server(QUICK_SETTINGS, epoch=time.time())
        self.server = self._resources.enter_context(PracticeServer(server))
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._running.close()
        self.check()

    def start(  # noqa: PLR0913 - all but the first are optional keywords
        self,
        *behaviours: Use,
        settings: Mapping[str, Any] | None = None,
        name: str = "Orla",
        level: int = 1,
        fellowship: str | None = None,
        store: Mapping[str, Any] | None = None,
        build: BuildName | None = None,
    ) -> Bot:
        """Add an account with these behaviours, and wait until its character is in the world.

        Bots with the same `fellowship` are kept in a configured one, which the first leads.
        `store` is what the behaviour finds in its store. A `build` gives skills, spells and supplies.
        """
        if settings is not None and len(behaviours) != 1:
            raise TypeError('`settings` are for one behaviour; give several as {"use": ..., "settings": ...}')
        if store is not None and len(behaviours) != 1:
            raise TypeError("`store` is for one behaviour")
        tables = [self._table(each, settings) for each in behaviours]
        label = self._labels[name] = self._add_character(name, level, build)
        if store:
            self._seed(label, tables[0]["use"], store)
        self._accounts[label] = {"password": _PASSWORD, "behaviours": tables}
        if fellowship:
            self._fellowships.setdefault(fellowship, []).append(label)
        self._write_config()
        self.reload()
        return self.bot(name)

    def bot(self, name: str = "Orla") -> Bot:
        """Return a bot once it is in the world. A `Bot` from before a restart has ended with its farm."""
        label, connection = self._label(name), cast("Connection", self._connection)
        bot = connection.bot(label)
        wait_until(lambda: bot.state == "in_world", f"{name} to enter the world", TIMEOUT, self.check)
        connection.wait_ready(TIMEOUT)
        return bot

    def reload(self) -> None:
        """Have the farm take up edited files, as `farm reload` does."""
        if self._connection:
            self._warn(self._connection.reload()["warnings"])
        else:
            self._run_farm()

    def restart(self) -> None:
        """Stop the farm and start it again, and wait for its bots. The server and the visitors stay."""
        self._running.close()
        self._run_farm()
        for name in self._labels:
            self.bot(name)

    def hold_timers(self) -> None:
        """Stop the behaviours' timers for the rest of the test, so that only `advance` moves them."""
        self._timers.hold_at(self._timers.now())

    def advance(self, seconds: float, *, timeout: float = TIMEOUT) -> None:
        """Move the behaviours' timers on, and return once the calls that fell due have run, in order."""
        __tracebackhide__ = True
        if not (isfinite(seconds) and seconds >= 0):
            raise ValueError("timers advance by a finite number of seconds, and never back")
        was_held = self._timers.held
        self.hold_timers()
        end = self._timers.now() + seconds
        try:
            while (due_at := self._settle(timeout)) <= end + _ROUNDING:
                self._timers.hold_at(max(due_at, self._timers.now()))
            self._timers.hold_at(max(end, self._timers.now()))
        finally:
            if not was_held:
                self._timers.release()
        self._settle(timeout)

    def store(self, name: str = "Orla", behaviour: type[Behaviour] | str | None = None) -> dict[str, Any]:
        """Return a copy of a behaviour's store. Name the behaviour if the bot has several."""
        return deepcopy(dict(self._started().stores.of(*self._find(name, behaviour))))

    def metrics(self, name: str = "Orla", behaviour: type[Behaviour] | str | None = None) -> dict[str, float]:
        """Return what a behaviour has counted and gauged, by name."""
        figures = self._started().behaviour_figures()[self._find(name, behaviour)]
        return {**figures.counts, **figures.gauges}

    def visitor(self, name: str = "Ada", *, level: int = 1, accepts_invitations: bool = False) -> Visitor:
        """Bring a person's character into the world. With `accepts_invitations` it joins unasked."""
        login = self._add_character(name, level)

        def set_options(server: Server) -> None:
            character = server.world.character(name)
            options = character.options.setting(Option.IGNORE_FELLOWSHIP_REQUESTS, on=False)
            character.options = options.setting(
                Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS, on=accepts_invitations
            )

        self.server.call(set_options)
        return Visitor(name, Credentials(login, _PASSWORD), self.server.port, self.check, self._resources)

    def wait_until(self, condition: Callable[[], T | None], *, timeout: float = TIMEOUT) -> T:
        """Wait for the first true value of `condition()`, and return it."""
        __tracebackhide__ = True
        return wait_until(condition, "the condition", timeout, self.check)

    def configure_server(self, settings: Settings) -> None:
        """Replace the server's settings. `dataclasses.replace(QUICK_SETTINGS, ...)` keeps the test quick."""
        self.server.call(lambda server: server.operator.configure(settings))

    def set_level(self, name: str, level: int) -> None:
        self.server.call(lambda server: server.operator.set_level(name, level))

    def kill(self, name: str) -> None:
        """Kill a character, as a fall does."""
        self.server.call(lambda server: server.operator.kill(name))

    def log_off(self, name: str) -> None:
        """Have the server log a character off. The farm brings a bot back."""
        self.server.call(lambda server: server.operator.log_off(name))

    def check(self) -> None:
        """Raise `AssertionError` if a behaviour has raised since the last call."""
        __tracebackhide__ = True
        if self._tracebacks:
            raise AssertionError("\n".join([self._tracebacks.pop(0) for _ in range(len(self._tracebacks))]))

    def _add_character(self, name: str, level: int, build: BuildName | None = None) -> str:
        """Add a character on a new account, and return the login."""

        def add(server: Server) -> str:
            world = server.world
            account = world.add_account(f"account{len(world.accounts) + 1}", _PASSWORD)
            world.add_character(account, name, level=level, build=build)
            return account.login

        return self.server.call(add)

    def _table(self, behaviour: Use, settings: Mapping[str, Any] | None) -> dict[str, Any]:
        table: dict[str, Any] = dict(behaviour) if isinstance(behaviour, Mapping) else {"use": behaviour}
        if settings is not None:
            table["settings"] = settings
        if "settings" in table:
            table["settings"] = _as_in_toml(table["settings"])
        match table.get("use"):
            case type() as cls:
                table["use"] = self._uses[cls] = self._uses.get(cls) or self._importable(cls)
            case str(use) if ".py:" in use:
                file, _, name = use.rpartition(":")
                table["use"] = f"{self._files / file}:{name}"
        return table

    def _importable(self, cls: type) -> str:
        """Give a class a name that the config can import, since one within a test has none."""
        module = ModuleType(f"_practice_{uuid4().hex}")
        setattr(module, cls.__name__, cls)
        sys.modules[module.__name__] = module
        self._resources.callback(sys.modules.pop, module.__name__)
        return f"{module.__name__}:{cls.__name__}"

    def _write_config(self) -> None:
        config = {
            "farm": {"metrics": False},
            "servers": {"practice": {"host": HOST, "port": self.server.port}},
            "accounts": self._accounts,
            "fellowships": {
                name: {"leader": labels[0], "members": labels} for name, labels in self._fellowships.items()
            },
        }
        self.config.write_text(tomli_w.dumps(config), encoding="utf-8")

    def _run_farm(self) -> None:
        forget_files()
        config = load_config(self.config, {}, load_behaviours)
        self._warn(config.warnings)
        self._running.enter_context(_collecting_tracebacks(self._tracebacks))
        self._farm = self._running.enter_context(Farm(config, {}, timers=self._timers))
        self._connection = self._running.enter_context(connect(self.config, timeout=TIMEOUT))

    def _started(self) -> Farm:
        if self._farm is None:
            raise AssertionError("no bot has been started")
        return self._farm

    def _warn(self, lines: Iterable[str]) -> None:
        """Pass on each of the config's warnings about a behaviour, once."""
        for line in lines:
            if (doubt := line.partition(".behaviours: ")[2]) and doubt not in self._warned:
                self._warned.add(doubt)
                warnings.warn(doubt, stacklevel=1)

    def _settle(self, timeout: float) -> float:
        __tracebackhide__ = True
        try:
            return self._started().settle_behaviours(timeout)
        except TimeoutError as busy:
            raise AssertionError(f"waited {timeout:g} s for a call of {busy} to return") from None
        finally:
            self.check()

    def _label(self, name: str) -> str:
        if name not in self._labels:
            raise ValueError(f"no bot called {name} has been started")
        return self._labels[name]

    def _find(self, name: str, behaviour: type[Behaviour] | str | None) -> tuple[str, str]:
        """The label and the `use` of a bot's behaviour."""
        uses = {table["use"] for table in self._accounts[self._label(name)]["behaviours"]}
        found = uses & {self._table(behaviour, None)["use"]} if behaviour else uses
        if len(found) != 1:
            raise ValueError(f"name one of {name}'s behaviours, as it was given to `start`")
        return self._label(name), found.pop()

    def _seed(self, label: str, use: str, values: Mapping[str, Any]) -> None:
        if self._farm:
            self._farm.stores.of(label, use).update(deepcopy(values))
            return
        engine = open_database(state_dir_from(None, self.config))
        try:
            Stores([], lambda changes, _: write_batch(engine, [], changes)).of(label, use).update(values)
        finally:
            engine.dispose()


def _as_in_toml(value: object, key: str = "settings") -> object:
    """A setting as a user would write it in the config: a path or an enum as text, a set as a list."""
    match value:
        case None:
            raise TypeError(f"{key} is None, which a config cannot say; leave it out")
        case Mapping():
            return {name: _as_in_toml(each, f"{key}.{name}") for name, each in value.items()}
        case list() | tuple() | set() | frozenset():
            return [_as_in_toml(each, f"an item of {key}") for each in value]
        case SecretStr():
            return value.get_secret_value()
        case float() | date() | time_of_day():
            return value
    try:
        return to_jsonable_python(value, exclude_none=True)
    except ValueError:
        raise TypeError(f"{key} is a {type(value).__name__}, which a config cannot hold") from None


@contextmanager
def _collecting_tracebacks(found: list[str]) -> Iterator[None]:
    """Copy each behaviour's traceback to `found` from the farm's log, the only place that has it."""

    def collect(_logger: object, _level: str, line: EventDict) -> EventDict:
        if line.get("event") == "behaviour problem" and "exception" in line:
            found.append(f"the behaviour of {line['account']}: {line['detail']}\n{line['exception']}")
        return line

    # In place, since loggers that exist already hold this list.
    processors = structlog.get_config()["processors"]
    processors.insert(0, collect)
    try:
        yield
    finally:
        with suppress(ValueError):  # the test has configured logging anew
            processors.remove(collect)
