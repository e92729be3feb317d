"""A farm and a practice server for one test."""

import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar
from uuid import uuid4

import tomli_w

from farm.api import Behaviour, Bot, Connection, connect
from farm.app import Farm
from farm.config.load import load_config
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import HOST, PracticeServer
from farm.testing.tracebacks import collecting_tracebacks
from farm.testing.visitor import Visitor
from farm.testing.waiting import TIMEOUT, wait_until
from farm.transport.handshake import Credentials
from farm.wire.option_table import Option

T = TypeVar("T")
Use = type[Behaviour] | str | Mapping[str, Any]

_MOMENT = 0.05
_QUICK = Settings(
    group_size=Settings.max_sessions,
    password_check_seconds=0,
    logoff_seconds=_MOMENT,
    termination_seconds=_MOMENT,
    recall_seconds=_MOMENT,
    marketplace_seconds=_MOMENT,
    death_seconds=_MOMENT,
)
_PASSWORD = "only-for-practice"  # noqa: S105 - for accounts that end with the test


class PracticeFarm:
    """Runs inside its `with`, and keeps its state in `folder`. Behaviours' files are found in `files`."""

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
        server = Server(_QUICK, epoch=time.time())
        self._practice = self._resources.enter_context(PracticeServer(server))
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
        connection = self._configure()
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

        self._practice.call(set_options)
        return Visitor(name, Credentials(login, _PASSWORD), self._practice.port, self.check, self._resources)

    def wait_until(self, condition: Callable[[], T | None], *, timeout: float = TIMEOUT) -> T:
        """The first true value of `condition()`."""
        __tracebackhide__ = True
        return wait_until(condition, "the condition", timeout, self.check)

    def set_level(self, name: str, level: int) -> None:
        self._practice.call(lambda server: server.operator.set_level(name, level))

    def kill(self, name: str) -> None:
        """The character dies, as from a fall."""
        self._practice.call(lambda server: server.operator.kill(name))

    def log_off(self, name: str) -> None:
        """The server logs the character off. The farm brings a bot back."""
        self._practice.call(lambda server: server.operator.log_off(name))

    def check(self) -> None:
        """Raise `AssertionError` if a behaviour has raised since the last call."""
        __tracebackhide__ = True
        if self._tracebacks:
            raise AssertionError("\n".join([self._tracebacks.pop(0) for _ in range(len(self._tracebacks))]))

    def _add_character(self, name: str, level: int) -> str:
        """Returns the login of its new account."""

        def add(server: Server) -> str:
            world = server.world
            account = world.add_account(f"account{len(world.accounts) + 1}", _PASSWORD)
            world.add_character(account, name, level=level)
            return account.login

        return self._practice.call(add)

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
        """A name for the config. A class within a test has none of its own."""
        module = ModuleType(f"_practice_{uuid4().hex}")
        setattr(module, cls.__name__, cls)
        sys.modules[module.__name__] = module
        self._resources.callback(sys.modules.pop, module.__name__)
        return f"{module.__name__}:{cls.__name__}"

    def _configure(self) -> Connection:
        """Write the config, and start the farm or have it reload."""
        config = {
            "farm": {"metrics": False},
            "servers": {"practice": {"host": HOST, "port": self._practice.port}},
            "accounts": self._accounts,
            "fellowships": {
                name: {"leader": labels[0], "members": labels} for name, labels in self._fellowships.items()
            },
        }
        self.config.write_text(tomli_w.dumps(config), encoding="utf-8")
        if self._connection:
            self._connection.reload()
        else:
            self._resources.enter_context(collecting_tracebacks(self._tracebacks))
            self._resources.enter_context(Farm(load_config(self.config, {}), {}))
            self._connection = self._resources.enter_context(connect(self.config, timeout=TIMEOUT))
        return self._connection
