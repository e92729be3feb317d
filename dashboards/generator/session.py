"""The Session dashboard: one account."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.generator.frame import Row, dashboard, one_of
from dashboards.generator.panels import Panel, account_states, figure, graph, steps
from dashboards.generator.promql import ACCOUNT, hourly, increase, rate


def build() -> Dashboard:
    """The character first, then its connection, then its actor."""
    rows: list[Row] = [
        (4, _headlines()),
        (4, [account_states("State", ACCOUNT)]),
        (8, _character()),
        (8, _connection()),
        (8, _changes()),
        (8, _ticks()),
    ]
    description = 'One account. Most panels need metrics_detail = "full".'
    return dashboard("Session", description, [one_of("account", "farm_session_state")], rows)


def _now(name: str) -> str:
    return f"farm_session_{name}{{{ACCOUNT}}}"


def _rate(name: str) -> str:
    return rate(f"farm_session_{name}_total", ACCOUNT)


def _increase(name: str) -> str:
    return increase(f"farm_session_{name}_total", ACCOUNT)


def _headlines() -> list[Panel]:
    return [
        figure("Level", "Of the character that is in the world.", "none", _now("level")),
        figure("Total XP", "Of the character that is in the world.", "short", _now("xp")),
        figure("Deaths", "Since the farm started.", "short", _now("deaths_total")),
        figure("Server last heard", "How long ago its last packet came.", "s", _now("silence_seconds")),
    ]


def _character() -> list[Panel]:
    return [
        graph(
            "Vitals",
            "Health, stamina and mana, each as a share of its maximum.",
            "percentunit",
            {"{{vital}}": f"{_now('vital')} / {_now('vital_max')}"},
        ),
        graph(
            "XP per hour",
            "Over the 15 minutes before each moment.",
            "short",
            {"XP": hourly("farm_session_xp_earned_total", ACCOUNT)},
        ),
    ]


def _connection() -> list[Panel]:
    return [
        graph("Packets", "Datagrams received and sent.", "pps", {"{{direction}}": _rate("packets")}),
        graph(
            "Resends by cause",
            "Packets sent again because the server asked (nak) or did not acknowledge them (timeout), "
            "and packets that the farm asked the server for.",
            "pps",
            {"{{cause}}": _rate("resends"), "asked of the server": _rate("resend_requests")},
        ),
        graph("Round trip", "To the server and back, smoothed.", "s", {"round trip": _now("rtt_seconds")}),
    ]


def _changes() -> list[Panel]:
    return [
        steps(
            "Generation",
            "Rises when a connection or a stay in the world ends. A flat line is a steady session.",
            {"generation": _now("generation"), "logins": _now("logins_total")},
        ),
        # A reason's series is born at 1, which increase() would miss.
        steps(
            "Disconnects by reason",
            "Connections and login attempts that have ended since the farm started.",
            {"{{reason}}": _now("disconnects_total")},
        ).no_value("None"),
        steps(
            "Option flushes",
            "Times that the character's options have been sent since the farm started, by trigger.",
            {"{{trigger}}": _now("option_flushes_total")},
        ),
    ]


def _ticks() -> list[Panel]:
    return [
        graph(
            "Ticks",
            "The account's turns. There are none without a connection.",
            "ops",
            {"ticks": _rate("ticks")},
        ),
        graph(
            "Time per tick",
            "The mean length of a turn.",
            "s",
            {"mean": f"{_rate('tick_seconds')} / {_rate('ticks')}"},
        ),
        steps(
            "Dropped input",
            "Around each moment. Unhandled messages are normal: the farm has no use for many.",
            {
                "bad packets": _increase("bad_packets"),
                "malformed messages": _increase("malformed_messages"),
                "unhandled messages": _increase("unhandled_messages"),
            },
        ),
    ]
