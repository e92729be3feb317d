"""Load tests on the virtual clock."""

from dataclasses import replace
from datetime import UTC, datetime

from farm.loadtest.runner import ScenarioRunner
from farm.loadtest.scenario import Identity, Scenario, earlier_sessions_end, generate, is_leftover, parse_mix
from farm.loadtest.summary import summarise
from farm.loadtest.thresholds import parse_thresholds
from farm.play.steps import Point, Route
from farm.routes.text import write_route
from farm.sim.world.geography import START, shifted
from tests.virtual import PASSWORD, config_from

STARTED = datetime(2026, 3, 3, 12, tzinfo=UTC)


def scenario(mix="idle=1", *, count=4, ramp=2, hold=20, **more):
    return Scenario(count=count, asked_ramp=ramp, hold=hold, mix=parse_mix(mix), **more)


def save_route(folder, name, kind, *corners):
    """Each corner is so many metres east and north of where new characters come to."""
    points = tuple(Point(shifted(START, east, north, 0)) for east, north in corners)
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.route").write_text(write_route(Route(name, kind, points)), encoding="utf-8")


class LoadRun:
    """It takes up an earlier run's facts as `Farm` does. `at` moves it on."""

    def __init__(self, rig, planned, server="", cpu=lambda: 0.0, routes=""):
        own = replace(config_from("[accounts.orla]", server), routes=str(routes))
        self.rig, self.server, self.began = rig, own.servers["home"], rig.now
        planned = replace(planned, login_interval=self.server.login_interval)
        self.runner = ScenarioRunner(planned, cpu)
        config = generate(own, self.server, planned, Identity("0badcafe", PASSWORD))
        facts = rig.journal.facts = {
            key: fact for key, fact in rig.journal.facts.items() if not is_leftover(fact)
        }
        self.actor = rig.launch_load(config, self.runner, earlier_sessions_end(facts.values()))

    def at(self, seconds):
        self.rig.run_for(self.began + seconds - self.rig.now)
        return self

    def stall(self, seconds):
        """As SIGSTOP: what is sent meanwhile waits for the server."""
        rig, up = self.rig, self.rig.network.up
        server, rig.server, waiting = rig.server, None, []
        take = up.take
        up.take = lambda now: waiting.extend(take(now)) or []
        rig.run_for(seconds)
        del up.take
        rig.server = server
        for data, source, port in waiting:
            server.receive(data, source, port, rig.now)
        return self

    def report(self, *conditions):
        self.rig.run_until(lambda: self.runner.closed, within=600)
        assert self.rig.failures == []
        thresholds = parse_thresholds(conditions, self.runner.scenario.measures)
        return summarise(self.runner, self.server, thresholds, STARTED)
