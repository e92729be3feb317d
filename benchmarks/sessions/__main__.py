"""Prints each target beside what was reached: `make bench`. It takes about 50 minutes."""

import argparse
import platform
from collections.abc import Callable, Iterator
from functools import cache
from statistics import mean, median, quantiles

from benchmarks.sessions.crowd import PACKETS_PER_SECOND
from benchmarks.sessions.hunting_server import Tally
from benchmarks.sessions.hunts import Hunt, run_beside_plain_hunt, run_hunt
from benchmarks.sessions.probes import pauses_of, tell_delays
from benchmarks.sessions.runs import Run, run_beside_baselines, run_farm, run_with_relogs

Row = tuple[str, str, str, bool]
"""What was measured, its target, the figure, and whether that meets it."""

_MOST_GROWTH = 12
_AT_A_THOUSAND = 0.8
_PROMPT_MS = 50
_LEVEL = 1.02
_KEEPING_UP = 0.99


@cache
def _busy(accounts: int) -> Run:
    return run_farm(accounts, busy=True)


def _at_most(what: str, figure: float, limit: float, form: str, detail: str = "") -> Row:
    return what, f"at most {form.format(limit)}", f"{form.format(figure)}{detail}", figure <= limit


def _p99(what: str, seconds: list[float]) -> Row:
    return _delay(what, quantiles(seconds, n=100, method="inclusive")[98], seconds)


def _delay(what: str, figure: float, seconds: list[float]) -> Row:
    within = mean(1000 * each <= _PROMPT_MS for each in seconds)
    detail = f" (of {len(seconds):,}: median {1000 * median(seconds):.0f} ms, {within:.1%} within the target)"
    return _at_most(what, 1000 * figure, _PROMPT_MS, "{:.0f} ms", detail)


def thousand() -> Iterator[Row]:
    """Whether one core holds a thousand busy sessions."""
    run = _busy(1000)
    figure = (
        f"{run.window.cores:.0%} of a core reading {run.packets_read_per_second:,.0f} packets/s; "
        f"{run.sessions_ended} sessions ended, {run.packets_lost:.0f} packets lost"
    )
    kept_up = (
        min(run.packets_per_second, run.packets_read_per_second) >= _KEEPING_UP * 1000 * PACKETS_PER_SECOND
    )
    met = kept_up and run.window.cores <= _AT_A_THOUSAND and not run.sessions_ended and not run.packets_lost
    yield "1,000 busy sessions", f"{_AT_A_THOUSAND:.0%} of a core, no timeout, no loss", figure, met


def overhead() -> Iterator[Row]:
    """What the actors, history and metrics add."""
    cores, plain, bare = run_beside_baselines(500)
    for name, baseline, limit in (("plain", plain, 1.25), ("bare", bare, 2.2)):
        detail = f" ({cores:.0%} of a core against {baseline:.0%})"
        yield _at_most(
            f"CPU at 500 busy, against the {name} loop", cores / baseline, limit, "{:.2f} times", detail
        )


def promptness() -> Iterator[Row]:
    """How long timers and commands wait."""
    run = run_farm(500, busy=True, commands=True)
    yield _at_most("Tick lateness p99 at 500 busy", 1000 * run.lateness_p99, 30, "{:.0f} ms", " or less")
    for command, seconds in run.command_p99.items():
        yield _at_most(f"Round trip of `{command}` p99 at 500 busy", 1000 * seconds, 20, "{:.0f} ms")


def tells() -> Iterator[Row]:
    """How soon a behaviour hears a tell."""
    yield _p99("From a tell to `on_tell`, p99 at 500 busy", tell_delays(500, seconds=90))


def pauses() -> Iterator[Row]:
    """For how long all sessions can stand still."""
    seconds, collection = pauses_of(1000, seconds=90)
    yield _delay("Longest wait for a session's answer at 1,000 busy", max(seconds), seconds)
    yield _at_most(
        "A full collection there, which runs only if memory has grown", 1000 * collection, 50, "{:.0f} ms"
    )


def idle() -> Iterator[Row]:
    """What keepalives cost."""
    yield _at_most("CPU at 2,000 idle", run_farm(2000, busy=False).window.cores, 0.15, "{:.1%} of a core")
    run = run_farm(36, busy=False)
    yield _at_most("CPU at 36 idle", run.window.cores, 1.1 * 0.016, "{:.1%} of a core")
    yield _at_most("Memory at 36 idle", run.ended.megabytes, 1.1 * 91, "{:.0f} MB")


def growth() -> Iterator[Row]:
    """From 100 to 1,000 busy accounts."""
    small, large = _busy(100), _busy(1000)
    further = (large.ended.megabytes - small.ended.megabytes) * 1000 / 900
    yield _at_most("Memory for each further session", further, 300, "{:.0f} KB")
    figures: dict[str, tuple[Callable[[Run], float], str]] = {
        "CPU": (lambda run: run.window.cores, "{:.0%}"),
        "memory": (lambda run: run.ended.megabytes, "{:.0f} MB"),
        "a whole pass of the planner": (lambda run: 1000 * run.seconds_per_plan, "{:.0f} ms"),
        "time to ready": (lambda run: run.seconds_to_ready, "{:.0f} s"),
        "CPU time to ready": (lambda run: run.started["process_cpu_seconds_total"], "{:.1f} s"),
    }
    for name, (read, form) in figures.items():
        detail = f" ({form.format(read(small))} to {form.format(read(large))})"
        what = f"From 100 to 1,000 accounts: {name}"
        yield _at_most(what, read(large) / read(small), _MOST_GROWTH, "{:.1f} times", detail)


def relogs() -> Iterator[Row]:
    """Whether memory stays level."""
    megabytes, logins = run_with_relogs(100, minutes=20)
    figure = ", ".join(f"{megabytes[minute - 1]:.1f}" for minute in (1, 5, 10, 15, 20))
    yield (
        "Memory of 100 busy sessions over 20 minutes",
        "level: within 2% from minute 5",
        f"{figure} MB at minutes 1, 5, 10, 15 and 20, with {logins:,.0f} relogs",
        max(megabytes[4:]) <= _LEVEL * megabytes[4],
    )


def hunting() -> Iterator[Row]:
    """What a full server's worth of hunters costs, and how soon they react."""
    hunt = run_hunt(126, scrapes=12)
    yield _at_most("CPU at 126 hunting", hunt.window.cores, 0.5, "{:.0%} of a core", _work_of(hunt))
    for what, seconds in (
        ("From a fellow's wound to an idle healer's cast", hunt.tally.to_heal),
        ("From the end of an action to the next", hunt.tally.to_go_on),
    ):
        yield _p99(f"{what}, p99 at 126", seconds)


def hunting_overhead() -> Iterator[Row]:
    """What the actors, the planner, history and metrics add to a hunt."""
    hunt, plain, tally = run_beside_plain_hunt(126, scrapes=4)
    detail = f": {hunt.window.cores:.0%} of a core{_work_of(hunt)} against {plain:.0%} ({_work(tally)})"
    what = "CPU at 126 hunting, against the plain loop"
    yield _at_most(what, hunt.window.cores / plain, 1.25, "{:.2f} times", detail)


def hunting_growth() -> Iterator[Row]:
    """From 36 to 360 hunters."""
    small = run_hunt(36, scrapes=4)
    yield _at_most("CPU at 36 hunting", small.window.cores, 0.15, "{:.1%} of a core", _work_of(small))
    yield _at_most("Memory at 36 hunting", small.ended.megabytes, 130, "{:.0f} MB")
    large = run_hunt(360, scrapes=4)
    for name, times, detail in (
        ("CPU", large.window.cores / small.window.cores, f", to {large.window.cores:.0%}{_work_of(large)}"),
        ("memory", large.ended.megabytes / small.ended.megabytes, f", to {large.ended.megabytes:.0f} MB"),
    ):
        yield _at_most(f"From 36 to 360 hunting: {name}", times, _MOST_GROWTH, "{:.1f} times", detail)


def _work_of(hunt: Hunt) -> str:
    return f" ({_work(hunt.tally)}; {hunt.window['farm_deaths_total']:.0f} deaths)"


def _work(tally: Tally) -> str:
    """So that a run that was starved, or did nothing, shows."""
    deeds = (
        f"{tally.per_minute(each):,.0f} {each}" for each in ("kills", "casts", "heals", "buffs", "pick-ups")
    )
    sent, received = (tally.per_minute(each) / 60 for each in ("packets out", "packets in"))
    return (
        f"{tally.hunting} fellowships with {', '.join(deeds)} a minute; the server sent {sent:,.0f} and "
        f"received {received:,.0f} packets/s on {tally.cores:.0%} of a core"
    )


def main() -> None:
    """Print a Markdown table."""
    parts = {
        part.__name__: part
        for part in (
            thousand,
            overhead,
            promptness,
            tells,
            pauses,
            idle,
            growth,
            relogs,
            hunting,
            hunting_overhead,
            hunting_growth,
        )
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sessions", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; default: all")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - parts.keys():
        parser.error(f"there is no part {min(unknown)!r}; there are {', '.join(parts)}")
    if platform.system() != "Linux":
        parser.error("a farm reports its CPU time and memory only on Linux")
    print("| | Target | Measured | Met |\n|---|---|---|---|")
    for name in chosen:
        for *cells, met in parts[name]():
            print("|", " | ".join(map(str, cells)), "| yes |" if met else "| **no** |", flush=True)


if __name__ == "__main__":
    main()
