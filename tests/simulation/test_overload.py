"""The real History and behaviour threads, beside a dispatcher on the virtual clock.

If the dispatcher waited for either thread, the test would never end.
"""

import sqlite3
import sys
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

from actors.behaviour import FarmParts, StopBehaviours, Supervisor
from actors.history import History, journal_of
from farm.behaviours.hosted import Services
from farm.behaviours.loading import load_behaviours
from farm.behaviours.stores import Stores
from farm.behaviours.timers import TimerClock
from farm.config.problems import Findings
from farm.history.database import open_database
from farm.history.queries import Filter, read_events
from farm.model.commands.chat import Say, SendTell
from tests.processes import eventually
from tests.virtual import config_from, hands

SLOW = """
import probe
from farm.api import Behaviour

class Slow(Behaviour):
    def on_tell(self, bot, tell):
        probe.busy.add(bot.label)
        probe.gate.wait()
"""
ROUNDS = 14


def test_100_accounts_under_heavy_chat_with_a_locked_database_and_a_slow_behaviour(
    rig, tmp_path, monkeypatch
):
    probe = SimpleNamespace(busy=set(), gate=threading.Event())
    monkeypatch.setitem(sys.modules, "probe", probe)
    (tmp_path / "slow.py").write_text(SLOW)
    config = config_from(f"behaviours = ['{tmp_path / 'slow.py'}:Slow']\n" + hands(100))
    with ExitStack() as resources:
        engine = open_database(tmp_path)
        history = History.start(engine, rig.failures.append)
        resources.callback(history.stop)
        journal = journal_of(history)
        other_program = resources.enter_context(closing(sqlite3.connect(tmp_path / "history.db")))
        other_program.execute("BEGIN IMMEDIATE")
        rig.launch(config, journal)
        farm = FarmParts(
            services=Services(lambda _, respond: respond.result({}), Stores([], journal.store), TimerClock()),
            feed=rig.feed,
            journal=journal,
            live=rig.live,
            hosts={},
            on_stopped=lambda: None,
            on_failure=rig.failures.append,
        )
        supervisor = Supervisor.start(rig.dispatcher, farm, load_behaviours(config, Findings()))
        resources.callback(eventually, lambda: rig.run_for(0.1) or not supervisor.is_alive())
        resources.callback(supervisor.tell, StopBehaviours())
        resources.callback(probe.gate.set)
        rig.run_until_ready()

        bots = list(rig.planner.bots.values())
        # For longer than either side waits for the other.
        for turn in range(ROUNDS):
            for bot, neighbour in zip(bots, [*bots[1:], bots[0]], strict=True):
                rig.command(bot.label, SendTell(neighbour.name, f"round {turn}"))
            for bot in bots[turn::20]:
                rig.command(bot.label, Say("heard by all", "general"))
            rig.run_for(5)
        eventually(lambda: len(probe.busy) == len(bots))
        assert (rig.status["ready"], journal.written) == (True, 0)
        assert not any(counters.disconnects for counters in rig.live.counters.values())
        assert set(rig.world.login_attempts.values()) == {1}

        other_program.rollback()
        eventually(lambda: journal.queued == 0)
        assert len(list(read_events(engine, Filter(kinds=["tell"])))) == ROUNDS * len(bots)
    assert rig.failures == []
