"""Builds a running farm out of the actors, and takes it down again in the right order."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Self

import pykka
import structlog

from actors.behaviour import (
    Configure,
    FarmParts,
    Host,
    StopBehaviours,
    Supervisor,
    add_behaviours,
    figures_of,
)
from actors.control import Control, ControlError
from actors.coordinator import STOP_TIMEOUT, Coordinator, Shutdown
from actors.descriptors import raise_limit, shortage
from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.history import History, journal_of
from actors.load import Load
from actors.router import Router, recipes_of
from actors.system import SystemClock, SystemNetwork
from farm.behaviours.hosted import STOP_GRACE, Services
from farm.behaviours.stores import Stores
from farm.behaviours.timers import TimerClock
from farm.config.load import load_for_notifying
from farm.config.model import Config
from farm.config.problems import ConfigError
from farm.control.finding import remember_state_dir, renew_note
from farm.control.lock import StartError, StateLock, lock_state
from farm.control.presence import renew_presence
from farm.control.runs import Run, record_end, record_start, renew_record
from farm.control.status import read_status
from farm.history.database import HistoryError, open_database
from farm.history.recovery import last_event_id, load_facts, recovery_entries
from farm.loadtest.runner import ScenarioRunner
from farm.loadtest.scenario import earlier_sessions_end, is_leftover
from farm.metrics.collector import FarmCollector
from farm.metrics.live_state import LiveState
from farm.metrics.server import MetricsServer
from farm.model.facts import Fact, Forget, StoredHold
from farm.model.status import LogStatus, Waiting
from farm.planning.logins.ledger import BOOKED_AHEAD, SESSION_TIMEOUT
from farm.planning.planner import Planner

if TYPE_CHECKING:
    from farm.notify.watcher import Watcher

LOGOFF_DEADLINE = STOP_GRACE + STOP_TIMEOUT + 1
"""The behaviours' time to stop and the server's to confirm. A dispatcher that runs for longer is stuck."""
_LAST_MESSAGES_DEADLINE = LOGOFF_DEADLINE + 6
"""After history's 5 s, and before the process's own deadline."""
_POLL_INTERVAL = 0.01

log = structlog.get_logger()


class Farm:
    """A farm that runs from the moment it is made, or raises `StartError`. Leaving the `with` logs all off.

    An `idle` farm logs in only for commands at the roster. It runs no behaviours and serves no metrics.
    One with a `load` takes its orders from that alone: it has no control socket and no file to reload.
    """

    def __init__(  # noqa: PLR0913 - all but two are optional keywords
        self,
        config: Config,
        environ: Mapping[str, str],
        *,
        retry_failed: bool = False,
        idle: bool = False,
        load: ScenarioRunner | None = None,
        timers: TimerClock | None = None,
        log_status: Callable[[], LogStatus] = LogStatus,
    ) -> None:
        self.failures: list[str] = []
        """Why the farm stopped of its own accord, and what failed as it stopped."""
        self.previous_run: Run | None = None
        """How the farm before this one on the state folder ended."""
        self.metrics_url: str | None = None
        self.feed = Feed()
        self._environ = environ
        self._idle = idle
        self._runner = load
        self._load: pykka.ActorRef[Load] | None = None
        self._clock = SystemClock()
        self._timers = timers or TimerClock()
        self._live = LiveState(config.accounts, log_status)
        self._hosts: dict[str, Host] = {}
        self._live.read_behaviours = self.behaviour_figures = partial(figures_of, self._hosts)
        self._stop_asked_at = inf
        self._stranded: list[str] = []
        self._running: Dispatcher | None = None
        self._watcher: Watcher | None = None
        with ExitStack() as resources:
            try:
                self._start(config, resources, retry_failed=retry_failed)
            except (ConfigError, HistoryError, ControlError) as error:
                self.failures.append(str(error))
                raise StartError(str(error)) from None
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception):
            self.announce_ending(f"it failed with {type(error).__name__}")
        self._resources.close()

    @property
    def failure(self) -> str | None:
        """The first of `failures`."""
        return next(iter(self.failures), None)

    @property
    def stopping(self) -> bool:
        return self._stop_asked_at < inf or not self._thread.is_alive()

    def status(self) -> dict[str, Any]:
        """The object that `farm status --json` prints."""
        status = read_status(self._live, self._clock.now())
        add_behaviours(status, self._hosts)
        status["notify"] = {"problems": list(self._watcher.trouble) if self._watcher else []}
        return status | {"stopping": True, "ready": False} if self._stop_asked_at < inf else status

    def stop(self) -> None:
        """Stop the behaviours, and then log everyone off. Any thread may call this, any number of times."""
        self._stop_asked_at = min(self._stop_asked_at, self._clock.now())
        if self._watcher:
            self._watcher.stop(self.failure)
        if self._load:
            self._load.stop(block=False)
        try:
            self._supervisor.tell(StopBehaviours())
        except pykka.ActorDeadError:
            self._log_off()

    def announce_ending(self, cause: str) -> None:
        """Have the user told that the stop which follows is not on request, unless one has begun."""
        if self._watcher:
            self._watcher.stop(cause)

    def disconnect(self) -> None:
        """Cut a stop short: wait no longer for the server to confirm the logoffs."""
        with suppress(pykka.ActorDeadError):
            self._coordinator.tell(Shutdown(at_once=True))

    def settle_behaviours(self, timeout: float) -> float:
        """Wait for them to run all that is due, and return when a timer is next. Raises `TimeoutError`."""
        return min((host.settle(timeout) for host in list(self._hosts.values())), default=inf)

    def end_load(self) -> None:
        """Cut the load test short unless it is over. Its runner is then the caller's to read."""
        if self._load:
            self._load.stop(block=False)
            while self._thread.is_alive() and not (self._runner and self._runner.closed):
                self._thread.join(_POLL_INTERVAL)

    def reload(self) -> None:
        """Have the config read again, and log how that went."""
        if self._runner:
            log.warning("a load test has no config to reload")
            return
        self._router.reload()

    def _start(self, config: Config, resources: ExitStack, *, retry_failed: bool) -> None:
        """Each step pushes its undoing, so sessions end first and history is written last."""
        raise_limit()
        if problem := shortage(config, idle=self._idle, everyone=self._runner is not None):
            raise StartError(f"{config.path}: {problem}")
        recipes = recipes_of(config, idle=self._idle)
        lock = lock_state(config.state_dir)
        resources.callback(lock.release)
        if config.metrics and not self._idle:
            self._serve_metrics(config, config.metrics, resources)

        engine = open_database(config.state_dir)
        resources.callback(engine.dispose)
        if not self._idle:
            self._record_run(config, resources)
        resources.callback(self._close_watcher)
        facts = load_facts(engine)
        closing = recovery_entries(engine, time.time(), BOOKED_AHEAD)
        forgotten = {
            fact
            for fact in facts
            if (retry_failed and _is_failure(fact)) or (self._runner and is_leftover(fact))
        }
        planner = Planner(
            config, [fact for fact in facts if fact not in forgotten], Random(), idle=self._idle
        )
        renew = partial(self._renew_folder, lock, config, time.time())
        history = History.start(engine, self._fail, config.keep_history, renew_folder=renew)
        resources.callback(history.stop)
        journal = self._live.journal = journal_of(history)
        journal.number_after(last_event_id(engine))
        journal.store([Forget(fact) for fact in forgotten])
        for entry in closing:
            journal.log(entry)

        # A load test must not take its own delays for the server's.
        network = SystemNetwork(prompt=self._runner is not None)
        resources.callback(network.close)
        dispatcher = Dispatcher(self._clock, network)
        self._coordinator = Coordinator.start(
            dispatcher,
            planner,
            journal,
            self._live,
            self._fail,
            self.feed,
            new_session=self._runner.sessions.make if self._runner else None,
        )
        self._router = Router(
            config,
            self._environ,
            idle=self._idle,
            coordinator=self._coordinator,
            status=self.status,
            stop=self.stop,
            prepare_reload=self._prepare_reload,
        )
        self.stores = Stores(facts, journal.store)
        surroundings = FarmParts(
            services=Services(self._router.handle, self.stores, self._timers),
            feed=self.feed,
            journal=journal,
            live=self._live,
            hosts=self._hosts,
            on_stopped=self._log_off,
            on_failure=self._fail,
        )
        self._supervisor = Supervisor.start(dispatcher, surroundings, recipes)
        if self._runner:
            self._load = Load.start(
                dispatcher,
                self._runner,
                coordinator=self._coordinator,
                feed=self.feed,
                live=self._live,
                on_failure=self._fail,
                not_before=earlier_sessions_end(facts),
            )
        else:
            control = Control.start(
                config.state_dir, self._router.handle, self._fail, self.feed, lock.endpoint_file
            )
            resources.callback(control.stop)
        if config.notify:
            self._watch(config, was_killed=self.previous_run is not None and self.previous_run.ended is None)
        self._thread = threading.Thread(
            target=self._dispatch, args=(dispatcher,), name="dispatcher", daemon=True
        )
        self._thread.start()
        resources.callback(self._await_logoff)
        resources.callback(self.stop)

    def _prepare_reload(self, config: Config) -> Callable[[], None]:
        recipes = recipes_of(config, idle=self._idle)
        if config.notify and not self._watcher:
            self._watch(replace(config, notify=None))

        def configure() -> None:
            if self._watcher:
                self._watcher.config = config
            self._supervisor.tell(Configure(recipes))

        return configure

    def _watch(self, config: Config, *, was_killed: bool = False) -> None:
        """Start the notifications. Until a config asks for them, none of their code is loaded."""
        from farm.notify.watcher import Watcher  # noqa: PLC0415

        if not (self._idle or self._runner):
            self._watcher = Watcher(config, self._live, self.feed, was_killed=was_killed)

    def _close_watcher(self) -> None:
        if self._watcher:
            self._watcher.close(self._stop_asked_at + _LAST_MESSAGES_DEADLINE - self._clock.now())

    def _record_run(self, config: Config, resources: ExitStack) -> None:
        if not self._runner:
            remember_state_dir(config.path, config.state_dir)
        self.previous_run = record_start(config.state_dir)
        resources.callback(lambda: record_end(config.state_dir, self.failures, self._stranded))
        for problem in self.previous_run.problems if self.previous_run else ():
            log.warning("the last farm did not end well", problem=problem)

    def _renew_folder(self, lock: StateLock, config: Config, started: float) -> list[str]:
        renewed = lock.renew() + renew_presence(config.state_dir)
        if self._idle:
            return renewed
        renewed += renew_record(config.state_dir, started)
        return renewed if self._runner else renewed + renew_note(config.path, config.state_dir)

    def _await_logoff(self) -> None:
        """Wait for the dispatcher to end. A stuck one is left behind, so that history is still written."""
        self._thread.join(max(0.0, self._stop_asked_at + LOGOFF_DEADLINE - self._clock.now()))
        if stuck := self._thread.is_alive():
            self._fail(f"ended by its deadline: the dispatcher was stuck {LOGOFF_DEADLINE:g} s into the stop")
        for label, figures in self._live.accounts.items():
            if snapshot := figures.snapshot:
                ending = None if snapshot.guid else snapshot.ending
                dropped = ending and ending.stranded and self._stop_asked_at < ending.at + SESSION_TIMEOUT
                if dropped or (stuck and snapshot.guid):
                    self._stranded.append(label)
        if self._stranded:
            log.warning("the server never confirmed the logoff", accounts=self._stranded)

    def _serve_metrics(self, config: Config, address: tuple[str, int], resources: ExitStack) -> None:
        collector = FarmCollector(self._live, config.metrics_detail, self._clock)
        try:
            server = MetricsServer(
                address, collector, {"/healthz": self._illness, "/readyz": self._unreadiness}
            )
        except OSError as error:
            raise StartError(
                f"{config.path}: farm.metrics: cannot listen on {address[0]}:{address[1]}: {error.strerror}; "
                "choose another port, or set it to false"
            ) from None
        resources.callback(server.close)
        self.metrics_url = server.url

    def _illness(self) -> str | None:
        if self.failure:
            return "the farm has failed; its log says why"
        if (dispatcher := self._running) is None:
            return "the farm is not running"
        return "the dispatcher is stuck" if dispatcher.stuck else None

    def _unreadiness(self) -> str | None:
        return self._illness() or (None if self._live.status.ready else "not ready; `farm status` says why")

    def _dispatch(self, dispatcher: Dispatcher) -> None:
        self._running = dispatcher
        try:
            dispatcher.run()
        except Exception as error:
            log.exception("the dispatcher failed")
            self._fail(f"the dispatcher failed with {type(error).__name__}")
        finally:
            self._running = None

    def _log_off(self) -> None:
        with suppress(pykka.ActorDeadError):
            self._coordinator.tell(Shutdown())

    def _fail(self, cause: str) -> None:
        self.failures.append(cause)
        self.stop()


def announce_failed_start(path: Path, environ: Mapping[str, str], cause: str) -> None:
    """Have the user told, if the config at `path` says where and no other farm runs on its state folder."""
    with suppress(ConfigError, StartError), ExitStack() as resources:
        config = load_for_notifying(path, environ)
        if config.notify:
            from farm.notify.problems import Kind  # noqa: PLC0415
            from farm.notify.watcher import LAST_MESSAGES_TIMEOUT, Watcher  # noqa: PLC0415

            resources.callback(lock_state(config.state_dir).release)
            watcher = Watcher(config, LiveState(()), Feed(), was_killed=False)
            watcher.stop(f"it says: {cause}", Kind.UNSTARTED)
            watcher.close(LAST_MESSAGES_TIMEOUT)


def _is_failure(fact: Fact) -> bool:
    return isinstance(fact, StoredHold) and fact.state == Waiting.FAILED
