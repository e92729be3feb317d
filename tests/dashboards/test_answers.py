"""What the panels answer for made-up series, as promtool works it out."""

import json
import subprocess

import pytest

from tests.dashboards.shipped import BOARDS, PANELS, filled, panel

FARM = 'Bob\'s "farm" \\ (2).*'
LABELS = f"farm={json.dumps(FARM)}"

WELL = {
    'up{job="farm"}': 1,
    "farm_ready{}": 1,
    "farm_dispatcher_stalled_seconds{}": 0,
    "farm_accounts_wanted{}": 1,
    "farm_accounts_online{}": 1,
    "farm_xp_earned_total{}": 5,
    'farm_session_state{account="orla", state="in_world"}': 1,
    'farm_session_wanted{account="orla"}': 1,
    'farm_session_online{account="orla"}': 1,
    'farm_session_level{account="orla"}': 7,
    'farm_fellowship_wanted{fellowship="red"}': 1,
    'farm_fellowship_members{fellowship="red"}': 1,
    'farm_fellowship_state{fellowship="red", state="formed"}': 1,
}
STEADY = {series: f"{value}x10" for series, value in WELL.items()}
STALLED = STEADY | {"farm_ready{}": "1x9 0", "farm_dispatcher_stalled_seconds{}": "0x9 30"}
GONE = {series: f"{value}x9 stale" for series, value in WELL.items()} | {'up{job="farm"}': "1x9 0"}


def query(shown, place=0, span="10m"):
    return filled(shown["targets"][place]["expr"], farm=FARM, account="orla", range=span, rate_interval="4m")


@pytest.fixture
def check(program, tmp_path):
    """Gives each series a value a minute, and holds each query to its values, by their labels, at the end."""

    def check(series, answers, at="10m"):
        inputs = [
            {"series": name.replace("{", f"{{{LABELS}, "), "values": values}
            for name, values in series.items()
        ]
        cases = [
            {
                "expr": text,
                "eval_time": at,
                "exp_samples": [{"labels": k, "value": v} for k, v in found.items()],
            }
            for text, found in answers.items()
        ]
        test = {"interval": "1m", "input_series": inputs, "promql_expr_test": cases}
        (tmp_path / "test.yml").write_text(json.dumps({"tests": [test]}), encoding="utf-8")
        command = [program("promtool"), "test", "rules", tmp_path / "test.yml"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    return check


def farm_state(word):
    shown = panel("farm", "Farm")
    [words] = shown["fieldConfig"]["defaults"]["mappings"]
    [number] = [int(number) for number, each in words["options"].items() if each["text"] == word]
    return {query(shown): {"{}": number}}


def problems(found):
    rows = {f'{{account="{account}", problem="{problem}"}}': 1 for account, problem in found.items()}
    return {f"count by (account, problem) ({query(panel('farm', 'Who and why'))})": rows}


def test_a_healthy_farm_of_any_name_shows_zeros(check):
    zeros = {query(panel("farm", title)): {"{}": 0} for title in ("Problems", "Alerts firing", "Empty seats")}
    check(STEADY, farm_state("Ready") | problems({}) | zeros)


@pytest.mark.parametrize(("series", "word"), [(STALLED, "Stalled"), (GONE, "Gone")], ids=["stalled", "gone"])
def test_a_farm_that_is_not_running_says_so_and_shows_no_other_figure(check, series, word):
    saying_so = {"Farm", "Farm state", "Who and why", "Problems over time"}
    exempt = {*saying_so, "Scheduled against actual", "Farm seen running"}
    blank = {
        query(shown, place): {}
        for _, shown in PANELS
        for place in range(len(shown["targets"]))
        if shown["title"] not in exempt
    }
    problem = f"farm_{word.lower()}"
    band = {query(panel("farm", "Problems over time")): {f'{{problem="{problem}"}}': 1}}
    check(series, farm_state(word) | problems({"all": problem}) | band | blank)


def test_an_account_without_ticks_has_no_mean_rather_than_one_that_is_no_number(check):
    idle = {f'farm_session_{name}_total{{account="orla"}}': "3x10" for name in ("ticks", "tick_seconds")}
    check(STEADY | idle, {query(panel("session", "Time per tick")): {}})


def test_a_farm_that_prometheus_does_not_know_has_no_green_zero(check):
    figures = [shown for board in BOARDS.values() for shown in board["panels"] if shown["type"] == "stat"]
    check({}, {query(shown): {} for shown in figures} | problems({"all": "farm_gone"}))


def test_each_account_is_paired_with_its_present_problem(check):
    series = STEADY | {
        "farm_ready{}": "0x10",
        'farm_session_problem{account="orla", problem="logging_in"}': "1x8 stale",
        'farm_session_problem{account="orla", problem="wrong_password"}': "_x9 1 1",
        'farm_session_problem{account="pell", problem="server_unavailable"}': "1x10",
    }
    found = problems({"orla": "wrong_password", "pell": "server_unavailable"})
    check(series, farm_state("Not ready") | found | {query(panel("farm", "Problems")): {"{}": 2}})


def test_no_cell_of_the_alerts_is_empty(check):
    series = {
        'ALERTS{alertname="FarmGone"}': "1x10",
        'ALERTS{alertname="AccountDown", account="orla"}': "1x10",
        'ALERTS{alertname="FellowshipShort", fellowship="red"}': "1x10",
    }
    subjects = {f'{{subject="{subject}"}}': 1 for subject in ("the farm", "orla", "red")}
    check(series, {f"count by (subject) ({query(panel('farm', 'Alerts'))})": subjects})


def test_a_disconnect_counts_even_before_the_first_scrape_but_not_before_the_chosen_time(check):
    series = {
        'farm_disconnects_total{reason="wrong_password"}': "_x7 1x3",
        'farm_disconnects_total{reason="silence"}': "3x7 4x2",
        'farm_disconnects_total{reason="left"}': "9x10",
    }
    found = {'{reason="wrong_password"}': 1, '{reason="silence"}': 1}
    check(series, {query(panel("farm", "Disconnects by reason"), span="5m"): found})


def test_the_week_counts_scheduled_and_whole_hours_but_none_of_a_stall(check):
    # Of four hours: one whole, one with 3 of 4 members, one stalled, and one not scheduled.
    series = {
        "farm_ready{}": "1x240",
        "farm_dispatcher_stalled_seconds{}": "0x120 60x59 0x59",
        'farm_fellowship_wanted{fellowship="red"}': "0 4x179 0x59",
        'farm_fellowship_members{fellowship="red"}': "0 4x59 3x59 4x59 0x59",
        'farm_fellowship_wanted{fellowship="never scheduled"}': "0x240",
        'farm_fellowship_members{fellowship="never scheduled"}': "0x240",
    }
    table = panel("fellowships", "Scheduled against actual")
    answers = {query(table, n, "4h"): {'{fellowship="red"}': value} for n, value in enumerate([2, 1, 7 / 8])}
    ran = query(panel("fellowships", "Farm seen running"), span="4h")
    check(series, answers | {f"round({ran}, 0.5)": {"{}": 3}}, at="4h")
