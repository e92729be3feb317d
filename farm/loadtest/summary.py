"""From a run that has ended to its report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from math import ceil
from statistics import fmean

from farm.config.model import ServerConfig
from farm.loadtest.players import Tally
from farm.loadtest.report import (
    Moment,
    Obstacle,
    OwnFigures,
    Plan,
    Play,
    Report,
    Slice,
    Timings,
    duration,
    spread_of,
)
from farm.loadtest.runner import NOBODY_ENTERED, Closing, Reading, ScenarioRunner
from farm.loadtest.scenario import Role, Scenario
from farm.loadtest.sessions import HANDSHAKE_STEP
from farm.loadtest.thresholds import Threshold
from farm.loadtest.timing import Measure, Sample, Samples
from farm.model.wording import counted
from farm.runtime.login.refusals import FAILURES, LEFT
from farm.transport.stream import Failure

TIME_SLICES = 60
ONLINE_SLICES = 20
# Beyond any of these, the farm was the bottleneck.
LATE = 0.05
LATE_SHARE = 0.01
FROZEN = 1.0
HELD_BACK = 0.5
BUSY = 0.85
PEAK_READINGS = 5

# Bots that played for less of their time have made a lighter load than was asked for.
ENOUGH_PLAY = 0.5

_STANDING = (
    "The bots stood still, so this says nothing about monsters or physics. The mixes move, cast and hunt do."
)
_PLAYING = (
    "Positions, casts and attacks are timed from when they were sent. A bot waits for its cast or attack, "
    "so a stall makes only one of each bot's slow: look at their max."
)
_TIMETABLE = (
    "Logins, pings, chat and formations are timed from when they were due, so their times include the "
    "farm's own lateness. A failed request ranks as slower than any answer."
)


def summarise(
    runner: ScenarioRunner, server: ServerConfig, thresholds: Iterable[Threshold], started: datetime
) -> Report:
    """Build the report of a run that has ended. `started` is when the first login was due."""
    scenario, closing, seconds = runner.scenario, runner.closed or Closing(), max(0.0, runner.now)
    own, bottlenecks = _own_figures(runner, closing)
    disconnects = {
        **_counted(closing, "disconnects"),
        LEFT.cause: 0,
        "logged_off_by_server": runner.logged_off_by_server,
    }
    play = {role: _play(tally, scenario.shares[role]) for role, tally in runner.players.tallies.items()}
    report = Report(
        server=server.name,
        address=f"{server.host}:{server.port}",
        started=started.isoformat(timespec="seconds"),
        seconds=round(seconds, 2),
        plan=plan_of(scenario),
        cut_short=runner.cut_short,
        entered=runner.entered,
        measures={
            measure: _timings(samples, scenario.count, seconds)
            for measure, samples in runner.ledger.samples.items()
            if samples or measure in scenario.measures - {Measure.CREATE}
        },
        play=play,
        resends=_counted(closing, "resends"),
        disconnects={reason: count for reason, count in disconnects.items() if count},
        farm=own,
        timeline=_timeline(runner.overhead.readings),
        warnings=[*_warnings(runner, bottlenecks), *_lack_of_play(play), *_lost_messages(disconnects)],
        notes=[_PLAYING if play else _STANDING, _TIMETABLE],
    )
    verdicts = [threshold.judge(report) for threshold in thresholds]
    passed = not (report.cut_short or report.unplayed) and all(verdict.met for verdict in verdicts)
    return report.model_copy(update={"thresholds": verdicts, "passed": passed})


def plan_of(scenario: Scenario) -> Plan:
    """The scenario as a report states it."""
    return Plan(
        count=scenario.count,
        ramp=round(scenario.ramp, 2),
        hold=scenario.hold,
        accounts=scenario.shares,
        seed=scenario.seed,
        timeout=scenario.timeout,
        route=scenario.route,
        hunt_route=scenario.hunt_route,
    )


def _play(tally: Tally, accounts: int) -> Play:
    obstacles = sorted(tally.obstacles.values(), key=lambda each: -each.seconds)
    whole = sum(each.seconds for each in (tally.playing, *obstacles)) or 1.0
    return Play(
        accounts=accounts,
        played=len(tally.playing.labels),
        share=round(tally.playing.seconds / whole, 4),
        deaths=tally.deaths,
        obstacles=[
            Obstacle(reason=each.reason, accounts=len(each.labels), share=round(each.seconds / whole, 4))
            for each in obstacles
        ],
    )


def _lost_messages(disconnects: Mapping[str, int]) -> Iterator[str]:
    if count := disconnects.get(FAILURES[Failure.MESSAGES_LOST].cause):
        yield (
            f"The server lost messages, which ended {counted(count, 'session')} and failed their requests. "
            'ACE can do that in a crowd, and then logs "Session TickOutbound" with an exception.'
        )


def _lack_of_play(play: Mapping[Role, Play]) -> Iterator[str]:
    for role, each in play.items():
        why = f" The main reason: {each.obstacles[0].reason}." if each.obstacles else ""
        if not each.played:
            yield f"No bot of the mix {role} played, so the run has failed.{why}"
        elif each.played < each.accounts or each.share < ENOUGH_PLAY:
            yield f"The load was lighter than planned. In the mix {role}, {each}.{why}"


def _counted(closing: Closing, counter: str) -> dict[str, int]:
    return {label: count for (name, label), count in sorted(closing.totals.items()) if name == counter}


def _timings(samples: Samples, accounts: int, seconds: float) -> Timings:
    return Timings(
        **dict(spread_of(sample.seconds for sample in samples)),
        reasons=dict(samples.reasons.most_common()),
        by_online=_slices(samples, lambda sample: sample.online, ceil(accounts / ONLINE_SLICES)),
        by_time=_slices(samples, lambda sample: sample.due, max(1.0, seconds / TIME_SLICES)),
    )


def _slices(samples: Iterable[Sample], place: Callable[[Sample], float], width: float) -> list[Slice]:
    """The spread within each stretch of `place` that has any samples."""
    groups: dict[float, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[place(sample) // width].append(sample)
    return [
        Slice(at=round(fmean(map(place, group)), 2), **dict(spread_of(each.seconds for each in group)))
        for _, group in sorted(groups.items())
    ]


def _cpu(first: Reading, last: Reading) -> float:
    # Over less than a second, a reading is mostly the clock's own grain.
    return round((last.cpu_seconds - first.cpu_seconds) / max(1.0, last.at - first.at), 3)


def _timeline(readings: Sequence[Reading]) -> list[Moment]:
    step = ceil(len(readings) / (2 * TIME_SLICES)) or 1
    ends = [*range(0, len(readings) - 1, step), len(readings) - 1]
    return [
        Moment(
            at=round(readings[last].at, 2),
            online=readings[last].online,
            playing=readings[last].playing,
            cpu=_cpu(readings[first], readings[last]),
            lateness=round(max(each.lateness for each in readings[first + 1 : last + 1]), 4),
        )
        for first, last in pairwise(ends)
    ]


def _own_figures(runner: ScenarioRunner, closing: Closing) -> tuple[OwnFigures, list[str]]:
    """The farm's own figures, and each sign that it was the bottleneck."""
    readings, lateness = runner.overhead.readings, spread_of(runner.overhead.lateness)
    ticks = max((count for _, count in closing.tick_lateness), default=0)
    punctual = max((count for bound, count in closing.tick_lateness if float(bound) <= LATE), default=0)
    late_ticks = (ticks - punctual) / ticks if ticks else 0.0
    mean = _cpu(readings[0], readings[-1]) if readings else 0.0
    peak = max([mean, *map(_cpu, readings, readings[PEAK_READINGS:])])
    login_wait = spread_of(runner.overhead.login_waits)
    worst, p99, wait = lateness.max or 0, lateness.p99 or 0, login_wait.max or 0
    signs = []
    if p99 > LATE or worst > FROZEN:
        signs.append(f"it began requests up to {duration(worst)} late (p99 {duration(p99)})")
    if wait > HELD_BACK:
        why = "for the server's limits or its own database"
        signs.append(f"it held a login back for {duration(wait)}, {why}")
    if late_ticks > LATE_SHARE:
        signs.append(f"{late_ticks:.1%} of its ticks were over {duration(LATE)} late")
    if peak > BUSY:
        signs.append(f"it used {peak:.0%} of the one core that it can use")
    if closing.events_dropped:
        signs.append(f"it dropped {closing.events_dropped} events")
    own = OwnFigures(
        lateness=lateness,
        login_wait=login_wait,
        late_ticks=round(late_ticks, 4),
        cpu_mean=mean,
        cpu_peak=peak,
        bottleneck=bool(signs),
        handshake_step=HANDSHAKE_STEP,
    )
    return own, signs


def _warnings(runner: ScenarioRunner, bottlenecks: Sequence[str]) -> Iterator[str]:
    if runner.cut_short:
        yield f"The run was cut short: {runner.cut_short}."
    if runner.cut_short == NOBODY_ENTERED and runner.closed and not runner.closed.totals["packets", "in"]:
        yield "No answer came from the server. Check that it runs, and its host and port."
    if bottlenecks:
        yield (
            f"The farm was the bottleneck: {'; '.join(bottlenecks)}. These times overstate the server's. "
            "Use fewer accounts, or a machine with a core to spare."
        )
    if not runner.cut_short and (absent := runner.scenario.count - runner.entered):
        yield f"{absent} of the accounts never entered the world, so the load was lighter than planned."
