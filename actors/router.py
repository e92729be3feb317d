"""Routes each control request: answers `status` and `stop`, reads a reload's file, and forwards the rest."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, cast

import pykka
import structlog

from actors.descriptors import shortage
from actors.inbox import InboxFullError
from actors.messages import Asked
from farm.behaviours.loading import Recipes, load_behaviours
from farm.config.load import load_config
from farm.config.model import Config
from farm.config.problems import ConfigError, Findings
from farm.config.time_limit import load_in_time
from farm.control.client import ORDER_TIMEOUT
from farm.control.protocol import BAD_REQUEST, FAILED, VERSION, RequestError, result_of
from farm.control.requests import Request, Responder
from farm.notify.destinations import check_destinations
from farm.requests.holds import Reload
from farm.requests.verbs import parse_verb
from farm.routes.checking import check_routes

MAX_RELOADS = 8
"""How many may be under way or wait their turn."""
_TOO_MANY = "the farm has too many requests waiting; try again later"
_FIXED_AT_START = ("state_dir", "metrics", "metrics_detail", "keep_history", "log_file")

log = structlog.get_logger()


@dataclass
class Router:
    """Checks requests, so that the coordinator gets only sound ones. Each reload has a thread."""

    first_config: Config
    environ: Mapping[str, str] = field(repr=False)
    _: KW_ONLY
    idle: bool
    coordinator: pykka.ActorRef[Any]
    status: Callable[[], object]
    stop: Callable[[], None]
    prepare_reload: Callable[[Config], Callable[[], None]]
    """Loads what a config needs beside the coordinator. Its result puts that in force, and does not block."""
    _reloading: threading.Lock = field(default_factory=threading.Lock, init=False)
    _room: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MAX_RELOADS), init=False)

    def handle(self, request: Request, respond: Responder) -> None:
        """Answer a request or pass it on. Any thread may call this but the dispatcher's."""
        if request.command == "status":
            respond.result(self.status())
        elif request.command == "stop":
            self.stop()
            respond.result({})
        elif request.command != "reload":
            with _refusals(respond):
                verb = parse_verb(request.command, request.arguments)
                self.coordinator.tell(Asked(verb, respond, request.deadline))
        elif self._room.acquire(blocking=False):
            threading.Thread(target=self._reload, args=(request, respond), name="reload", daemon=True).start()
        else:
            respond.error(FAILED, _TOO_MANY)

    def _reload(self, request: Request, respond: Responder) -> None:
        try:
            # Of two reloads at once, the later reading must be the later to arrive.
            with _refusals(respond), self._reloading:
                reload = self._read_again()
                respond = self._then_configure(respond, reload.config)
                self.coordinator.tell(Asked(reload, respond, request.deadline))
        except Exception:
            log.exception("a command failed", command=request.command)
            respond.error(FAILED, "the farm could not reload; its log says why")
        finally:
            self._room.release()

    def _then_configure(self, respond: Responder, config: Config) -> Responder:
        """Wrap `respond` so that the rest of the farm follows a reload, once the coordinator has taken it."""
        configure = self.prepare_reload(config)

        def send(reply: bytes) -> None:
            if "result" in json.loads(reply):
                with suppress(pykka.ActorDeadError):
                    configure()
            respond.send(reply)

        return replace(respond, send=send)

    def _read_again(self) -> Reload:
        """Read the config file again. Raises `ConfigError`."""
        config = load_config(
            self.first_config.path, self.environ, load_behaviours, check_destinations, check_routes
        )
        fixed = {key: getattr(self.first_config, key) for key in _FIXED_AT_START}
        too_late = [
            f"{config.path}: warning: farm.{key}: the change takes effect only after a restart"
            for key, value in fixed.items()
            if getattr(config, key) != value
        ]
        problem = shortage(config, idle=self.idle)
        too_many = [f"{config.path}: warning: {problem}"] if problem else []
        return Reload(config=replace(config, **fixed), warnings=(*config.warnings, *too_late, *too_many))

    def reload(self) -> None:
        """Reload as a request would, and log how that went."""
        request = Request(version=VERSION, command="reload", deadline=time.time() + ORDER_TIMEOUT)
        self.handle(request, Responder(None, _log_reload))


@contextmanager
def _refusals(respond: Responder) -> Iterator[None]:
    """Answer with the reason if the block cannot pass its request on."""
    try:
        yield
    except ConfigError as error:
        respond.error(BAD_REQUEST, str(error))
    except RequestError as error:
        respond.error(error.code, str(error))
    except InboxFullError:
        respond.error(FAILED, _TOO_MANY)
    except pykka.ActorDeadError:
        respond.error(FAILED, "the farm is stopping")


def recipes_of(config: Config, *, idle: bool) -> Recipes:
    """Load the behaviours that a config names, of which an idle farm runs none. Raises `ConfigError`."""
    findings = Findings(config.path)
    recipes = {} if idle else load_in_time(load_behaviours, config, findings)
    findings.raise_errors(config.path)
    return recipes


def _log_reload(reply: bytes) -> None:
    try:
        changes = cast("dict[str, list[str]]", result_of(json.loads(reply)))
    except RequestError as error:
        for problem in str(error).split("\n"):
            log.error("not reloaded", problem=problem)  # noqa: TRY400
        return
    for warning in changes.pop("warnings"):
        log.warning("config", problem=warning)
    log.info("reloaded", **changes)
