import re
import subprocess
from itertools import product

import pytest

from dashboards.generator.files import FOLDER, render
from tests.dashboards.shipped import BOARDS, PANELS, ROOT, RULES, read

each_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


def test_the_committed_dashboards_are_what_the_generator_writes():
    committed = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()}
    assert committed == render(), "run `make dashboards`"


def test_every_panel_has_a_unit_a_description_and_the_chosen_data_source():
    for _, panel in PANELS:
        assert panel["description"]
        assert panel["fieldConfig"]["defaults"]["unit"]
        assert {each["datasource"]["uid"] for each in (panel, *panel["targets"])} == {"${datasource}"}


@each_board
def test_a_dashboard_has_a_variable_for_the_data_source_the_farm_and_the_account(board):
    assert {"datasource", "farm", "account"} <= {each["name"] for each in board["templating"]["list"]}


def test_no_query_mixes_farms():
    queries = [target["expr"] for _, panel in PANELS for target in panel["targets"]]
    selectors = re.findall(
        r'(?<![\w"|])(?:farm_\w+|process_\w+|up|ALERTS)(\{(?:`.*?`|[^}])*\})?', " ".join(queries)
    )
    assert len(selectors) >= len(queries)
    assert all("farm=`${farm:raw}`" in selector for selector in selectors)


@each_board
def test_no_variable_is_left_to_grafanas_escaping(board):
    queries = [target["expr"] for panel in board["panels"] for target in panel.get("targets", ())]
    queries += [variable["query"] for variable in board["templating"]["list"]]
    rest = re.sub(r"=`\$\{\w+:raw\}`|=~`\$\{\w+:regex\}`|\$__\w+", "", " ".join(queries))
    assert "$" not in rest


@each_board
def test_a_dashboard_links_to_the_others(board):
    linked = [re.match(r"/d/([\w-]+)\?", link["url"])[1] for link in board["links"]]
    uids = [f"acfarm-{name}" for name in ("farm", "fellowships", "play", "session")]
    assert sorted([board["uid"], *linked]) == uids


@each_board
def test_panels_fill_the_grid_without_gap_or_overlap(board):
    places = [panel["gridPos"] for panel in board["panels"]]
    cells = [
        cell
        for place in places
        for cell in product(
            range(place["x"], place["x"] + place["w"]), range(place["y"], place["y"] + place["h"])
        )
    ]
    assert sorted(cells) == list(product(range(24), range(places[-1]["y"] + places[-1]["h"])))


def test_grafana_knows_how_often_prometheus_scrapes():
    [source] = read("grafana/provisioning/datasources/prometheus.yml")["datasources"]
    assert (
        source["jsonData"]["timeInterval"] == read("prometheus/prometheus.yml")["global"]["scrape_interval"]
    )


def test_every_alert_has_a_case_that_fires_and_one_that_does_not():
    cases = [case for test in read("prometheus/alerts_test.yml")["tests"] for case in test["alert_rule_test"]]
    covered = {(case["alertname"], "exp_alerts" in case) for case in cases}
    assert covered == {(rule["alert"], fires) for rule in RULES for fires in (True, False)}


@pytest.mark.parametrize("line", ["check config prometheus.yml", "test rules alerts_test.yml"])
def test_promtool_passes(program, line):
    command = [program("promtool"), *line.split()]
    done = subprocess.run(command, cwd=ROOT / "prometheus", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
