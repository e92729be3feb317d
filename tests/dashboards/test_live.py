"""The shipped queries, asked of a real Prometheus that scrapes a lossy demo."""

import re
import socket
from contextlib import closing
from itertools import product
from string import Template

import pytest

from tests.dashboards.prometheus import scraping
from tests.dashboards.shipped import BOARDS, RULES
from tests.end_to_end.user import User
from tests.processes import ENVIRONMENT, Folder, eventually

ACCOUNTS = [f"hand0{number}" for number in range(1, 10)]
GRAFANA_VARIABLES = {"__rate_interval": "5s", "__range": "1h"}
THRESHOLD = re.compile(r" (==|>) [\d.]+$")


@pytest.fixture
def prometheus(program, tmp_path, monkeypatch):
    """It has seen the farm missing, and then the demo start."""
    with socket.socket() as reserved, closing(Folder(tmp_path)) as folder:
        reserved.bind(("127.0.0.1", 0))
        target = f"127.0.0.1:{reserved.getsockname()[1]}"
        monkeypatch.setitem(ENVIRONMENT, "FARM_METRICS", target)
        with scraping(target, program("prometheus"), tmp_path / "prometheus") as prometheus:
            eventually(lambda: prometheus.now('ALERTS{alertname="FarmGone"}') == {"farm": 1})
            reserved.close()
            folder.start("demo", "--json", "--accounts", "9", "--loss", "0.05", state="farm-demo/demo.state")
            yield prometheus


def test_every_query_has_data_and_follows_an_account_that_is_stopped(prometheus, tmp_path):
    user = User(tmp_path / "farm-demo")

    def shows(query, by, expected):
        eventually(lambda: prometheus.now(query, by) == expected)

    everyone = dict.fromkeys(ACCOUNTS, 1)
    shows("farm_ready", "farm", {"farm": 1})
    shows("farm_session_online", "account", everyone)
    shows("farm_fellowship_members", "fellowship", {"red": 9})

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
    eventually(lambda: prometheus.ever("sum(farm_resends_total) > 0"))
    eventually(lambda: prometheus.ever("farm_session_rtt_seconds"))

    assert [where for name in BOARDS for where in queries_without_data(prometheus, name)] == []
    assert [rule["alert"] for rule in RULES if not prometheus.ever(without_threshold(rule["expr"]))] == []
    assert prometheus.rule_health() == {rule["alert"]: "ok" for rule in RULES}

    # A state that the demo does not linger in gives no data, so compare the names.
    states = set(prometheus.label_values("farm_accounts", "state"))
    assert set(re.findall(r'state="(\w+)"', str(RULES))) <= states
    assert set(re.findall(r'farm_session_state\{[^}]*state="(\w+)"', str(BOARDS))) == states


def queries_without_data(prometheus, name):
    choices = variable_choices(prometheus, BOARDS[name])
    for panel in BOARDS[name]["panels"]:
        for target in panel["targets"]:
            if not any(prometheus.ever(Template(target["expr"]).substitute(choice)) for choice in choices):
                yield name, panel["title"], target["expr"]


def variable_choices(prometheus, live):
    """Each way to set the variables, taking "All" where it is offered."""
    choices = [GRAFANA_VARIABLES]
    for variable in live["templating"]["list"]:
        if variable["type"] == "query":
            query = Template(variable["query"]).substitute(choices[0])
            values = prometheus.label_values(*re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups())
            assert values, query
            offered = [variable["allValue"]] if variable.get("includeAll") else values
            choices = [choice | {variable["name"]: value} for choice, value in product(choices, offered)]
    return choices


def without_threshold(expression):
    """Portal space lasts one round trip here, so that state counts as a threshold too."""
    return THRESHOLD.sub("", expression).replace('state="portal"', "")
