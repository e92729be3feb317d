"""The Farm dashboard: whether everything is as wanted."""

from grafana_foundation_sdk.models.dashboard import Dashboard, ValueMap, ValueMappingResult

from dashboards.generator.frame import Row, any_of, dashboard, session_link
from dashboards.generator.panels import Panel, account_states, bars, figure, graph, listing, steps
from dashboards.generator.promql import ACCOUNTS, FARM, hourly, increase, quantile, rate


def build() -> Dashboard:
    """From what matters most, at the top, down to the process itself."""
    rows: list[Row] = [
        (4, _headlines()),
        (8, [_alerts(), *_presence()]),
        (16, [account_states("Account states", ACCOUNTS).data_links([session_link()])]),
        (8, _network()),
        (8, _timing()),
        (8, _process()),
    ]
    variables = [any_of("account", "farm_session_state")]
    return dashboard("Farm", "Whether the whole farm is as it should be.", variables, rows)


def _headlines() -> list[Panel]:
    health = {
        "0": ValueMappingResult(text="Gone", color="red"),
        "1": ValueMappingResult(text="Not ready", color="orange"),
        "2": ValueMappingResult(text="Ready", color="green"),
    }
    return [
        figure(
            "Farm",
            "Ready when every wanted account and fellowship is as wanted. Gone when it does not answer.",
            "none",
            f'max(1 + farm_ready{{{FARM}}} or up{{job="farm", {FARM}}})',
        ).mappings([ValueMap(health)]),
        figure(
            "Alerts firing",
            "The table below names them.",
            "short",
            f'count(ALERTS{{{FARM}, alertstate="firing"}}) or vector(0)',
            {None: "green", 1: "red"},
        ),
        figure("Wanted", "Accounts that should be in the world.", "short", f"farm_accounts_wanted{{{FARM}}}"),
        figure(
            "In world", "Accounts in the world or in a portal.", "short", f"farm_accounts_online{{{FARM}}}"
        ),
        figure(
            "Failed",
            "Accounts that the farm has given up on. `farm why ACCOUNT` gives the reason.",
            "short",
            f'farm_accounts{{{FARM}, state="failed"}}',
            {None: "green", 1: "red"},
        ),
        figure(
            "XP per hour",
            "Of all accounts together, over the last 15 minutes.",
            "short",
            hourly("farm_xp_earned_total", FARM),
        ),
    ]


def _alerts() -> Panel:
    return listing(
        "Alerts",
        "What is wrong now. An alert is pending until its condition has lasted long enough, then firing.",
        f"ALERTS{{{FARM}}}",
        {"alertstate": "State", "alertname": "Alert", "account": "Account", "fellowship": "Fellowship"},
    ).no_value("None")


def _presence() -> list[Panel]:
    return [
        steps(
            "Wanted against in world",
            "A gap between the lines is accounts that should be playing and are not.",
            {
                "wanted": f"sum(farm_session_wanted{{{ACCOUNTS}}})",
                "in world": f"sum(farm_session_online{{{ACCOUNTS}}})",
            },
        ),
        steps(
            "Seats filled",
            "Members that are wanted in all fellowships together, and those that are in theirs.",
            {
                "wanted": f"sum(farm_fellowship_wanted{{{FARM}}})",
                "filled": f"sum(farm_fellowship_members{{{FARM}}})",
            },
        ),
    ]


def _network() -> list[Panel]:
    resends = f"round(sum by (account) (increase(farm_session_resends_total{{{ACCOUNTS}}}[$__range])))"
    resent = f"sum({rate('farm_resends_total', FARM)})"
    sent = rate("farm_packets_total", f'{FARM}, direction="out"')
    return [
        steps(
            "Disconnects by reason",
            "Connections and login attempts that ended around each moment, in the whole farm. "
            "`left` is a logoff that the farm chose.",
            {"{{reason}}": f"{increase('farm_disconnects_total', FARM)} > 0"},
        )
        .point_size(6)
        .no_value("None"),
        graph(
            "Resend ratio",
            "The share of all packets sent that were resends. The alert is at 5%.",
            "percentunit",
            {"resends": f"{resent} / sum({sent})"},
        ),
        bars(
            "Worst resenders",
            "The ten accounts that sent most packets again in the chosen time.",
            "short",
            "{{account}}",
            f"sort_desc(topk(10, {resends}))",
        ).data_links([session_link()]),
    ]


def _timing() -> list[Panel]:
    def spread(title: str, description: str, histogram: str) -> Panel:
        lines = {"median": quantile(0.5, histogram), "99th percentile": quantile(0.99, histogram)}
        return graph(title, description, "s", lines)

    return [
        spread(
            "Tick lateness",
            "How long after its deadline an account's turn begins. It rises when the machine is too busy.",
            "farm_tick_lateness_seconds",
        ),
        spread("Tick duration", "How long an account's turn takes.", "farm_tick_duration_seconds"),
        spread("Login time", "From connecting until in the world.", "farm_login_duration_seconds"),
    ]


def _process() -> list[Panel]:
    return [
        graph(
            "History lag",
            "The age of the oldest event that is not yet in the database. The alert is at 30 s.",
            "s",
            {"lag": f"farm_history_lag_seconds{{{FARM}}}"},
        ),
        steps(
            "Queues and faults",
            "What waits in each queue, what was dropped, and actors that failed. Near zero is healthy.",
            {
                "waiting: {{queue}}": f"farm_queue_depth{{{FARM}}}",
                "dropped: {{queue}}": increase("farm_queue_dropped_total", FARM),
                "dropped: events": increase("farm_events_dropped_total", FARM),
                "actor restarts": increase("farm_actor_restarts_total", FARM),
            },
        ),
        graph(
            "CPU",
            "Of one core. Only a farm on Linux reports it.",
            "percentunit",
            {"CPU": rate("process_cpu_seconds_total", FARM)},
        ),
        graph(
            "Memory",
            "Resident memory. Only a farm on Linux reports it.",
            "bytes",
            {"resident": f"process_resident_memory_bytes{{{FARM}}}"},
        ),
    ]
