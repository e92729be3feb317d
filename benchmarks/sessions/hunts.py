"""The runs in which fellowships hunt, and the plain loop that they are compared with."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from actors.system import SystemClock
from benchmarks.sessions import grounds
from benchmarks.sessions.baselines import Client, Loops
from benchmarks.sessions.hunting_server import HuntingServer, Tally
from benchmarks.sessions.subject import SCRAPE_INTERVAL, RunningFarm, Scrape, running_farm
from benchmarks.sessions.traffic import Traffic, serving
from farm.cli.garbage import keep_collections_short
from farm.config.load import load_config
from farm.loot.reading import profile_named
from farm.model.views import MAX_FELLOWS
from farm.planning.agenda import Agenda
from farm.planning.planner import Planner
from farm.play.owners import PLAYING_OWNERS
from farm.routes.folder import RouteFolder

_SET_OFF_TIMEOUT = 120.0


class Hunt(NamedTuple):
    """What one farm did, by its own metrics and by the server."""

    window: Scrape
    ended: Scrape
    tally: Tally


class PlainHunt(Loops):
    """The sessions and duties of a hunting farm. A planner gives them seats and roles, and then stops."""

    owners = PLAYING_OWNERS

    def __init__(self, port: int, accounts: int) -> None:
        super().__init__(port, accounts)
        with tempfile.TemporaryDirectory() as folder:
            config = load_config(grounds.write_config(Path(folder), port, accounts), {})
            planner, give_up_at = Planner(config, (), Random(0)), time.monotonic() + _SET_OFF_TIMEOUT
            while self._plan(planner) or not planner.status.ready:
                if time.monotonic() > give_up_at:
                    raise TimeoutError("the baseline's fellowships did not form")
                self.plain(0.2)

    def _plan(self, planner: Planner) -> bool:
        """Return whether there was anything to do."""
        now, config = SystemClock.now(), planner.config
        clients = dict(zip(planner.bots, self._clients, strict=True))
        for label, bot in planner.bots.items():
            bot.snapshot, bot.obeyed = clients[label].session.snapshot(), bot.ordered
        for _ in planner.plan(agenda := Agenda(now, time.time() - now)):
            pass
        for order in agenda.orders:
            clients[order.label].session.execute(order.command, order.generation, now)
            self._tick(clients[order.label], now)
        for name in (routes := planner.routes.take_unread()):
            planner.routes.put(name, RouteFolder.of(config).try_load(name))
        for name in (profiles := planner.profiles.take_unread()):
            planner.profiles.put(name, profile_named(config.path, name))
        return bool(agenda.orders or routes or profiles)

    def _tick(self, client: Client, now: float) -> None:
        client.session.context.chat_wanted = False
        super()._tick(client, now)
        client.socket.hurry(on=client.session.awaits_answer)


def run_hunt(accounts: int, scrapes: int) -> Hunt:
    """The window opens when every fellowship has killed something."""
    with _hunting_farm(accounts) as (server, farm):
        _await_kills(server, accounts, time.sleep)
        return _watch(server, farm, scrapes)


def run_beside_plain_hunt(accounts: int, scrapes: int) -> tuple[Hunt, float, Tally]:
    """The farm's hunt, and the plain loop's cores and tally. A hunt cannot pause, so both run at once."""
    keep_collections_short()
    with (
        _hunting_farm(accounts) as (farms, farm),
        serving(partial(HuntingServer, accounts)) as ours,
        ThreadPoolExecutor(1) as watcher,
    ):
        loops = PlainHunt(ours.port, accounts)
        for server in (ours, farms):
            _await_kills(server, accounts, loops.plain)
        watched = watcher.submit(_watch, farms, farm, scrapes)
        ours.ask("tally")
        started, seconds = time.thread_time(), scrapes * SCRAPE_INTERVAL
        if faults := loops.plain(seconds):
            raise RuntimeError(f"the plain loop failed: {dict(faults)}")
        cores, tally = (time.thread_time() - started) / seconds, ours.ask("tally")
        return watched.result(), cores, tally


@contextmanager
def _hunting_farm(accounts: int) -> Iterator[tuple[Traffic, RunningFarm]]:
    with (
        serving(partial(HuntingServer, accounts)) as server,
        running_farm(server.port, accounts, grounds.write_config) as farm,
    ):
        yield server, farm


def _await_kills(server: Traffic, accounts: int, wait: Callable[[float], object]) -> None:
    give_up_at = time.monotonic() + _SET_OFF_TIMEOUT
    while (hunting := server.ask("fellowships_hunting")) < accounts // MAX_FELLOWS:
        if time.monotonic() > give_up_at:
            raise TimeoutError(f"only {hunting} fellowships have killed anything")
        wait(1.0)


def _watch(server: Traffic, farm: RunningFarm, scrapes: int) -> Hunt:
    server.ask("tally")
    window = farm.watch(scrapes)
    tally = server.ask("tally")
    return Hunt(window, farm.scrape(), tally)
