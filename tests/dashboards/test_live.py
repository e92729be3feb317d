"""The shipped queries, asked of one real Prometheus that scrapes a lossy demo and a steady one."""

import re
import socket
import time
from contextlib import ExitStack, closing
from itertools import product

import pytest

from tests.dashboards.prometheus import scraping
from tests.dashboards.shipped import BOARDS, PANELS, RULES, filled
from tests.end_to_end.user import User
from tests.processes import ENVIRONMENT, Folder, eventually

ACCOUNTS = [f"hand0{number}" for number in range(1, 10)]
LOSSY, STEADY = "farm", 'Bob\'s "farm" \\ (2).*'
RATE_INTERVAL = 5
THRESHOLD = re.compile(r" (==|>) [\d.]+$")

ONLY_OF_TROUBLE = {
    "Who and why",
    "Alerts",
    "Problems over time",
    "Disconnects by reason",
    "Worst resenders",
    "Empty seats",
    "Time to repair",
    "Buffs missing",
    "Failed actions",
}


@pytest.fixture
def prometheus(program, tmp_path, monkeypatch):
    """It has seen both farms missing, and then the demos start."""
    with ExitStack() as stack:
        reserved = {name: stack.enter_context(socket.socket()) for name in (STEADY, LOSSY)}
        for each in reserved.values():
            each.bind(("127.0.0.1", 0))
        targets = {name: f"127.0.0.1:{each.getsockname()[1]}" for name, each in reserved.items()}
        prometheus = stack.enter_context(
            scraping(
                targets[LOSSY],
                program("prometheus"),
                tmp_path / "prometheus",
                others={STEADY: targets[STEADY]},
            )
        )
        eventually(lambda: prometheus.now('ALERTS{alertname="FarmGone"}') == {LOSSY: 1, STEADY: 1})
        for name, folder, accounts, loss in ((STEADY, "steady", "2", "0"), (LOSSY, "lossy", "9", "0.05")):
            reserved[name].close()
            monkeypatch.setitem(ENVIRONMENT, "FARM_METRICS", targets[name])
            demo = ("demo", "--json", "--dir", folder, "--accounts", accounts, "--loss", loss)
            stack.enter_context(closing(Folder(tmp_path))).start(*demo, state=f"{folder}/demo.state")
        yield prometheus


def test_every_query_has_data_in_trouble_and_on_a_steady_farm(prometheus, tmp_path):
    eventually(lambda: prometheus.now("farm_ready") == {LOSSY: 1, STEADY: 1})
    steady_from = time.time() + RATE_INTERVAL
    make_trouble(prometheus, tmp_path / "lossy")

    assert without_data(prometheus, LOSSY) == []
    assert [rule["alert"] for rule in RULES if not prometheus.ever(without_threshold(rule["expr"]))] == []
    assert prometheus.rule_health() == {rule["alert"]: "ok" for rule in RULES}

    # Its logins have left the window of every rate, so nothing happens in it that a panel could rely on.
    eventually(
        lambda: time.time() > steady_from + 1 and prometheus.now("farm_session_rtt_seconds").get(STEADY)
    )
    blank = without_data(prometheus, STEADY, since=steady_from)
    assert {panel["title"] for panel in blank} <= ONLY_OF_TROUBLE
    assert all(panel["fieldConfig"]["defaults"]["noValue"].startswith("No") for panel in blank)

    # A state that the demo does not linger in gives no data, so compare the names.
    states = set(prometheus.label_values("farm_accounts", "state"))
    assert set(re.findall(r'state="(\w+)"', str(RULES))) <= states
    assert set(re.findall(r'farm_session_state\{[^)\n]*?, state="(\w+)"', queries_of("farm"))) == states


def make_trouble(prometheus, folder):
    """Fail an action, stop an account, break a fellowship and mistype a password. The series follow."""
    user = User(folder)

    def shows(query, by, expected):
        eventually(lambda: prometheus.now(f'({query}) and on (farm) up{{farm="{LOSSY}"}}', by) == expected)

    everyone = dict.fromkeys(ACCOUNTS, 1)
    shows("farm_session_online", "account", everyone)
    shows("farm_fellowship_members", "fellowship", {"red": 9})

    user("recall hand08 house", code=1)
    user("down hand09")
    shows("farm_session_wanted", "account", everyone | {"hand09": 0})
    shows("farm_session_online", "account", everyone | {"hand09": 0})

    # While it logs off, give the fellowship something to repair.
    user("fellowship quit hand02")
    eventually(lambda: "hand02" not in str(user.json("status")["fellowships"][0]["members"]))
    user("fellowship auto red")

    shows('farm_session_state{account="hand09"}', "state", {"offline": 1})
    shows('farm_session_disconnects_total{reason="left"}', "account", {"hand09": 1})
    shows("farm_accounts_online", "farm", {"farm": 8})
    shows("farm_fellowship_members", "fellowship", {"red": 8})
    shows("count by (farm) (farm_session_level)", "farm", {"farm": 8})

    with (folder / "farm.toml").open("a", encoding="utf-8") as config:
        config.write('[accounts.hand09]\npassword = "mistyped"\n')
    user("reload")
    user("up hand09")
    shows('farm_session_problem{account="hand09"}', "problem", {"wrong_password": 1})
    eventually(lambda: prometheus.ever("sum(farm_resends_total) > 0"))
    eventually(lambda: prometheus.now("farm_session_rtt_seconds").get(LOSSY))


def queries_of(board):
    return "\n".join(target["expr"] for name, panel in PANELS if name == board for target in panel["targets"])


def without_data(prometheus, farm, since=None):
    """The panels with a query that gives no number, however the variables are set."""
    choices = {name: variable_choices(prometheus, board, farm) for name, board in BOARDS.items()}

    def has_data(name, query):
        by_the_second = query.replace(":1m]", ":1s]")
        return any(prometheus.ever(filled(by_the_second, **choice), since) for choice in choices[name])

    return [panel for name, panel in PANELS if not all(has_data(name, t["expr"]) for t in panel["targets"])]


def variable_choices(prometheus, board, farm):
    """Each way to set the variables for this farm, taking "All" where it is offered."""
    choices = [{"rate_interval": f"{RATE_INTERVAL}s", "range": "20s", "farm": farm}]
    for variable in board["templating"]["list"]:
        if variable["type"] == "query":
            query = filled(variable["query"], **choices[0])
            values = prometheus.label_values(*re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups())
            assert farm in values if variable["name"] == "farm" else values, query
            if variable["name"] != "farm" and not variable.get("includeAll"):
                choices = [choice | {variable["name"]: value} for choice, value in product(choices, values)]
    return choices


def without_threshold(expression):
    """Portal space lasts one round trip here, so that state counts as a threshold too."""
    return THRESHOLD.sub("", expression).replace('state="portal"', "")
