"""The Session dashboard: one account."""

from dashboards.generator import health
from dashboards.generator.frame import Board, Row, one_of
from dashboards.generator.panels import PER_MINUTE, Panel, bars, coloured, figure, graph, steps
from dashboards.generator.promql import ACCOUNT, Always, counted, hourly, increase, per_minute, rate


def build() -> Board:
    """What is wrong first, then the character, its connection and its actor."""
    problem = health.problems(ACCOUNT).no_value("No problem with this account")
    rows: list[Row | str] = [
        Row(4, [health.farm_state(), problem], widths=(4, 20)),
        Row(4, [health.account_states("State", ACCOUNT)]),
        Row(3, _headlines()),
        Row(8, _character()),
        "Network",
        Row(7, _connection()),
        Row(7, _changes()),
        "Internals",
        Row(7, _internals()),
    ]
    description = 'One account. Most panels need metrics_detail = "full".'
    return Board("Session", description, [one_of("account", "farm_session_state")], rows)


def _now(name: str) -> str:
    return f"farm_session_{name}{{{ACCOUNT}}}"


def _rate(name: str) -> str:
    return rate(f"farm_session_{name}_total", ACCOUNT)


def _per_minute(name: str) -> str:
    return per_minute(f"farm_session_{name}_total", ACCOUNT)


def _increase(name: str) -> str:
    return increase(f"farm_session_{name}_total", ACCOUNT)


def _headlines() -> list[Panel]:
    return [
        figure("Level", "Of the character that is in the world.", "none", _now("level")),
        figure("Total XP", "Of the character that is in the world.", "locale", _now("xp")),
        figure("Deaths", "Since the farm started.", "none", _now("deaths_total")),
        figure("Server last heard", "How long ago its last packet came.", "s", _now("silence_seconds")),
    ]


def _character() -> list[Panel]:
    return [
        graph(
            "Vitals",
            "Health, stamina and mana, each as a share of its maximum.",
            "percentunit",
            {"{{vital}}": f"{_now('vital')} / {_now('vital_max')}"},
            top=1,
        )
        .override_by_name("health", coloured("red"))
        .override_by_name("stamina", coloured("yellow"))
        .override_by_name("mana", coloured("blue")),
        graph(
            "XP per hour",
            "Over the 15 minutes before each moment.",
            "short",
            {"XP": hourly("farm_session_xp_earned_total", ACCOUNT)},
            top=1000,
        ),
    ]


def _connection() -> list[Panel]:
    return [
        graph(
            "Packets",
            "Datagrams received and sent.",
            PER_MINUTE,
            {"{{direction}}": _per_minute("packets")},
            top=60,
        ),
        graph(
            "Resends by cause",
            "Packets sent again because the server asked (nak) or did not acknowledge them (timeout), "
            "and packets that the farm asked the server for.",
            PER_MINUTE,
            {"{{cause}}": _per_minute("resends"), "asked of the server": _per_minute("resend_requests")},
            top=5,
        ),
        graph(
            "Round trip",
            "To the server and back, smoothed.",
            "s",
            {"round trip": _now("rtt_seconds")},
            top=0.05,
        ),
    ]


def _changes() -> list[Panel]:
    return [
        bars(
            "Disconnects by reason",
            "Connections and login attempts that ended in the chosen time.",
            "none",
            "reason",
            Always(counted("farm_session_disconnects_total", ACCOUNT, by="reason")),
        ).no_value("None seen"),
        steps(
            "Generation",
            "Rises when a connection or a stay in the world ends. A flat line is a steady session.",
            {"generation": _now("generation"), "logins": _now("logins_total")},
        ),
    ]


def _internals() -> list[Panel]:
    return [
        graph(
            "Ticks",
            "The account's turns. There are none without a connection.",
            PER_MINUTE,
            {"ticks": _per_minute("ticks")},
            top=60,
        ),
        graph(
            "Time per tick",
            "The mean length of a turn.",
            "s",
            {"mean": f"{_rate('tick_seconds')} / ({_rate('ticks')} > 0)"},
            top=0.001,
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
        steps(
            "Option flushes",
            "Times that the character's options have been sent since the farm started, by trigger.",
            {"{{trigger}}": _now("option_flushes_total")},
        ),
    ]
