"""The Farm dashboard: whether anything is wrong, with whom, and why."""

from dashboards.generator import health
from dashboards.generator.frame import Board, Row, any_of, session_link
from dashboards.generator.panels import ZERO_IS_GOOD, Panel, bars, coloured, figure, graph, steps
from dashboards.generator.promql import (
    ACCOUNTS,
    FARM,
    Always,
    counted,
    hourly,
    increase,
    or_zero,
    quantile,
    rate,
    while_running,
)


def build() -> Board:
    """From what matters most, at the top, down to the process itself."""
    accounts = health.account_states("Account states", ACCOUNTS).per_page(40).data_links([session_link()])
    rows: list[Row | str] = [
        Row(3, _headlines(), widths=(4, 4, 4, 3, 3, 3, 3)),
        Row(8, [health.problems(FARM), health.alerts()], widths=(14, 10)),
        Row(7, _presence()),
        "Over time",
        Row(4, [health.farm_states("Farm state")]),
        Row(18, [accounts]),
        "Network",
        Row(9, _network(), widths=(10, 7, 7)),
        "Internals",
        Row(7, _timing()),
        Row(7, _process(), widths=(5, 9, 5, 5)),
    ]
    variables = [any_of("account", "farm_session_state")]
    return Board("Farm", "Whether the whole farm is as it should be.", variables, rows)


def _headlines() -> list[Panel]:
    firing = f'count(ALERTS{{{FARM}, alertstate="firing"}})'
    return [
        health.farm_state(),
        figure(
            "Problems",
            "Accounts that are not as wanted, were taken over or cannot do their duty. They are named below.",
            "none",
            or_zero(f"count(farm_session_problem{{{FARM}}})"),
            ZERO_IS_GOOD,
        ),
        figure(
            "Alerts firing",
            "The table below names them.",
            "none",
            Always(f"{firing} or {while_running('vector(0)')}"),
            ZERO_IS_GOOD,
        ),
        figure(
            "Empty seats",
            "Members that are wanted in a fellowship and are not in it.",
            "none",
            or_zero(f"sum(farm_fellowship_wanted{{{FARM}}} - farm_fellowship_members{{{FARM}}})"),
            ZERO_IS_GOOD,
        ),
        figure("Wanted", "Accounts that should be in the world.", "none", f"farm_accounts_wanted{{{FARM}}}"),
        figure(
            "In world", "Accounts in the world or in a portal.", "none", f"farm_accounts_online{{{FARM}}}"
        ),
        figure(
            "XP per hour",
            "Of all accounts together, over the last 15 minutes.",
            "short",
            f"round({hourly('farm_xp_earned_total', FARM)})",
        ),
    ]


def _presence() -> list[Panel]:
    return [
        steps(
            "Wanted against in world",
            "A gap between the lines is accounts that should be playing and are not.",
            {
                "wanted": f"sum(farm_session_wanted{{{ACCOUNTS}}})",
                "in world": f"sum(farm_session_online{{{ACCOUNTS}}})",
            },
        )
        .override_by_name("wanted", coloured("orange"))
        .override_by_name("in world", coloured("green", fill=25)),
        health.problem_counts(ACCOUNTS),
    ]


def _network() -> list[Panel]:
    resent = f"sum({rate('farm_resends_total', FARM)})"
    sent = rate("farm_packets_total", f'{FARM}, direction="out"')
    return [
        bars(
            "Disconnects by reason",
            "Connections and login attempts that ended in the chosen time, in the whole farm. "
            "`left` is a logoff that the farm chose.",
            "none",
            "reason",
            Always(counted("farm_disconnects_total", FARM, by="reason")),
        ).no_value("None seen"),
        graph(
            "Resend ratio",
            "The share of all packets sent that were resends. The alert is at 5%.",
            "percentunit",
            {"resends": f"{resent} / sum({sent})"},
            top=0.1,
        ),
        bars(
            "Worst resenders",
            "The ten accounts that sent most packets again in the chosen time.",
            "none",
            "account",
            Always(f"topk(10, {counted('farm_session_resends_total', ACCOUNTS, by='account')})"),
        )
        .no_value("None seen")
        .data_links([session_link()]),
    ]


def _timing() -> list[Panel]:
    def spread(title: str, description: str, histogram: str, top: float) -> Panel:
        lines = {"median": quantile(0.5, histogram), "99th percentile": quantile(0.99, histogram)}
        return graph(title, description, "s", lines, top=top)

    logins = "farm_login_duration_seconds"
    return [
        spread(
            "Tick lateness",
            "How long after its deadline an account's turn begins, or 0 while no deadline was reached. "
            "It rises when the machine is too busy.",
            "farm_tick_lateness_seconds",
            top=0.01,
        ),
        spread("Tick duration", "How long an account's turn takes.", "farm_tick_duration_seconds", top=0.001),
        graph(
            "Login time",
            "From connecting until in the world. Logins are rare, so this is of all since the farm started.",
            "s",
            {"mean": f"{logins}_sum{{{FARM}}} / ({logins}_count{{{FARM}}} > 0)"},
            top=1,
        ),
    ]


def _process() -> list[Panel]:
    dropped = ("farm_queue_dropped_total", "farm_events_dropped_total")
    return [
        graph(
            "History lag",
            "The age of the oldest event that is not yet in the database. The alert is at 30 s.",
            "s",
            {"lag": f"farm_history_lag_seconds{{{FARM}}}"},
            top=5,
        ),
        steps(
            "Queues and faults",
            "What waits in each queue, what was dropped, and actors that failed. Near zero is healthy.",
            {
                "{{queue}} queue": f"farm_queue_depth{{{FARM}}}",
                "dropped": " + ".join(f"sum({increase(counter, FARM)})" for counter in dropped),
                "actor restarts": increase("farm_actor_restarts_total", FARM),
            },
        ),
        graph(
            "CPU",
            "Of one core. Only a farm on Linux reports it.",
            "percentunit",
            {"CPU": Always(rate("process_cpu_seconds_total", FARM))},
            top=0.1,
        ),
        graph(
            "Memory",
            "Resident memory. Only a farm on Linux reports it.",
            "bytes",
            {"resident": Always(f"process_resident_memory_bytes{{{FARM}}}")},
            top=2**27,
        ),
    ]
