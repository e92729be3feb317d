"""Turns the board into Prometheus's series, at each scrape. docs/metrics.md lists them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from farm.metrics.board import Board
from farm.planning.status import AccountStatus
from farm.runtime.counters import SessionCounters
from farm.runtime.options import FlushTrigger

Reading = float | Mapping[str, float] | None


@dataclass(frozen=True)
class _SessionSeries:
    """With a `label`, `read` gives a value for each of the label's values."""

    family: type[CounterMetricFamily | GaugeMetricFamily]
    name: str
    help: str
    read: Callable[[AccountStatus, SessionCounters], Reading]
    label: str | None = None


_Counter = partial(_SessionSeries, CounterMetricFamily)
_Gauge = partial(_SessionSeries, GaugeMetricFamily)

_BASIC = (
    _Counter("ticks", "Turns of the account.", lambda _, c: c.ticks),
    _Counter("tick_seconds", "Time spent in the account's turns.", lambda _, c: c.tick_seconds),
    _Counter(
        "resends",
        "Packets that we sent again.",
        lambda _, c: {"nak": c.link.nak_resends, "timeout": c.link.timeout_resends},
        "cause",
    ),
    _Counter(
        "resend_requests",
        "Packets that we asked the server to send again.",
        lambda _, c: c.link.resend_requests,
    ),
    _Gauge("state", "The account's current state, as 1.", lambda s, _: {s.state.value: 1}, "state"),
)
_FULL = (
    *_BASIC,
    _Counter(
        "packets",
        "Datagrams received and sent.",
        lambda _, c: {"in": c.link.packets_in, "out": c.link.packets_out},
        "direction",
    ),
    _Counter(
        "bad_packets", "Packets dropped as malformed or for their checksum.", lambda _, c: c.link.bad_packets
    ),
    _Counter("malformed_messages", "Messages dropped as malformed.", lambda _, c: c.malformed_messages),
    _Counter(
        "unhandled_messages", "Messages skipped as unknown or of no use.", lambda _, c: c.unhandled_messages
    ),
    _Counter(
        "disconnects",
        "Connections and login attempts that ended.",
        lambda _, c: dict(c.disconnects),
        "reason",
    ),
    _Counter(
        "option_flushes",
        "Times that both option words were sent.",
        lambda _, c: {trigger.value: c.option_flushes[trigger] for trigger in FlushTrigger},
        "trigger",
    ),
    _Gauge("generation", "Rises when a connection or a stay in the world ends.", lambda s, _: s.generation),
    _Gauge("rtt_seconds", "Smoothed round trip to the server.", lambda _, c: c.link.round_trip),
)


class FarmCollector(Collector):
    """Rendering competes with the sessions for the interpreter, hence the choice of less detail."""

    def __init__(self, board: Board, detail: str) -> None:
        self._board = board
        self._session_series = _FULL if detail == "full" else _BASIC

    def collect(self) -> Iterator[Metric]:
        board, status = self._board, self._board.status
        accounts = [
            (each, counters) for each in status.accounts if (counters := board.counters.get(each.account))
        ]
        for series in self._session_series:
            labels = ["account", series.label] if series.label else ["account"]
            family = series.family(f"farm_session_{series.name}", series.help, labels=labels)
            for account, counters in accounts:
                reading = series.read(account, counters)
                if isinstance(reading, Mapping):
                    for label, value in reading.items():
                        family.add_metric([account.account, label], value)
                elif reading is not None:
                    family.add_metric([account.account], reading)
            yield family

        members = GaugeMetricFamily(
            "farm_fellowship_members", "Wanted members that are in it.", labels=["fellowship"]
        )
        wanted = GaugeMetricFamily(
            "farm_fellowship_wanted", "Members that are wanted now.", labels=["fellowship"]
        )
        for fellowship in status.fellowships:
            members.add_metric([fellowship.name], fellowship.seated)
            wanted.add_metric([fellowship.name], fellowship.wanted)
        yield from (members, wanted)

        for name, text, histogram in (
            ("farm_tick_duration_seconds", "How long an account's turn takes.", board.tick_duration),
            ("farm_tick_lateness_seconds", "How long after its deadline a turn begins.", board.tick_lateness),
        ):
            yield HistogramMetricFamily(name, text, buckets=histogram.buckets(), sum_value=histogram.sum)
        yield CounterMetricFamily("farm_actor_restarts", "Account actors that failed.", board.actor_restarts)
        yield CounterMetricFamily(
            "farm_events_dropped", "Events that a full queue refused.", board.events_dropped
        )
