"""A farm and a practice server for one test."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar
from uuid import uuid4

import structlog
import tomli_w
from structlog.typing import EventDict

from farm.api import Behaviour, Bot, Connection, connect
from farm.app import Farm
from farm.behaviours.loading import load_behaviours
from farm.config.load import load_config
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import HOST, PracticeServer
from farm.testing.visitor import TIMEOUT, Visitor, wait_until
from farm.transport.handshake import Credentials
from farm.wire.option_table import Option

T = TypeVar("T")
Use = type[Behaviour] | str | Mapping[str, Any]

_MOMENT = 0.05
QUICK_SETTINGS = Settings(
    group_size=Settings.max_sessions,
    password_check_seconds=0,
    logoff_seconds=_MOMENT,
    termination_seconds=_MOMENT,
    recall_seconds=_MOMENT,
    marketplace_seconds=_MOMENT,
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
        self._connection: Connection | None = None
        self._accounts: dict[str, object] = {}
        self._fellowships: dict[str, list[str]] = {}
        self._tracebacks: list[str] = []

    def __enter__(self) -> Self:
        self.config.parent.mkdir(parents=True, exist_ok=True)
        server = Server(QUICK_SETTINGS, epoch=time.time())
        self.server = self._resources.enter_context(PracticeServer(server))
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        self.check()

    def start(
        self,
        *behaviours: Use,
        settings: Mapping[str, Any] | None = None,
        name: str = "Orla",
        level: int = 1,
        fellowship: str | None = None,
    ) -> Bot:
        """Add an account with these behaviours, and wait until its character is in the world.

        Bots with the same `fellowship` are kept in a configured one, which the first leads.
        """
        if settings is not None and len(behaviours) != 1:
            raise TypeError('`settings` are for one behaviour; give several as {"use": ..., "settings": ...}')
        tables = [self._table(each, settings) for each in behaviours]
        label = self._add_character(name, level)
        self._accounts[label] = {"password": _PASSWORD, "behaviours": tables}
        if fellowship:
            self._fellowships.setdefault(fellowship, []).append(label)
        connection = self._write_config()
        bot = connection.bot(label)
        wait_until(lambda: bot.state == "in_world", f"{name} to enter the world", TIMEOUT, self.check)
        connection.wait_ready(TIMEOUT)
        return bot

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

    def _add_character(self, name: str, level: int) -> str:
        """Add a character on a new account, and return the login."""

        def add(server: Server) -> str:
            world = server.world
            account = world.add_account(f"account{len(world.accounts) + 1}", _PASSWORD)
            world.add_character(account, name, level=level)
            return account.login

        return self.server.call(add)

    def _table(self, behaviour: Use, settings: Mapping[str, Any] | None) -> dict[str, Any]:
        table: dict[str, Any] = dict(behaviour) if isinstance(behaviour, Mapping) else {"use": behaviour}
        if settings is not None:
            table["settings"] = settings
        match table.get("use"):
            case type() as cls:
                table["use"] = self._importable(cls)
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

    def _write_config(self) -> Connection:
        """Write the config, and start the farm or have it reload."""
        config = {
            "farm": {"metrics": False},
            "servers": {"practice": {"host": HOST, "port": self.server.port}},
            "accounts": self._accounts,
            "fellowships": {
                name: {"leader": labels[0], "members": labels} for name, labels in self._fellowships.items()
            },
        }
        self.config.write_text(tomli_w.dumps(config), encoding="utf-8")
        if self._connection:
            self._connection.reload()
        else:
            self._resources.enter_context(_collecting_tracebacks(self._tracebacks))
            self._resources.enter_context(Farm(load_config(self.config, {}, load_behaviours), {}))
            self._connection = self._resources.enter_context(connect(self.config, timeout=TIMEOUT))
        return self._connection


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
