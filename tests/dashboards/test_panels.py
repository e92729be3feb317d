"""What the JSON must say for Grafana to draw each panel legibly."""

import re

import pytest

from dashboards.generator.play import DUTY_COLOURS
from farm.metrics.problems import PROBLEMS
from farm.play.owners import FullArbiter
from tests.dashboards.shipped import BOARDS, PANELS, panel

FIRST_SCREEN = 18
"""The rows of the grid that a window 900 pixels high shows."""


def each_of(kind):
    chosen = {f"{name}: {each['title']}": each for name, each in PANELS if each["type"] == kind}
    return pytest.mark.parametrize("shown", chosen.values(), ids=chosen)


def defaults(shown):
    return shown["fieldConfig"]["defaults"]


def column(shown, heading):
    [override] = [each for each in shown["fieldConfig"]["overrides"] if each["matcher"]["options"] == heading]
    return {each["id"]: each["value"] for each in override["properties"]}


@each_of("timeseries")
def test_a_line_of_zeros_gets_an_axis_that_suits_its_unit(shown):
    top = defaults(shown)["custom"]["axisSoftMax"]
    assert top > 0
    assert top <= 1 or defaults(shown)["unit"] != "percentunit"


@each_of("timeseries")
def test_no_rate_has_a_unit_that_grafana_gives_in_thousandths(shown):
    assert defaults(shown)["unit"] not in {"pps", "ops", "cps"}


@each_of("bargauge")
def test_a_lone_bar_has_its_name(shown):
    label = shown["targets"][0]["legendFormat"].strip("{}")
    assert defaults(shown)["displayName"] == f"${{__field.labels.{label}}}"


@each_of("stat")
def test_a_figure_without_data_is_unknown_and_grey(shown):
    base = defaults(shown)["thresholds"]["steps"][0]
    assert (defaults(shown)["noValue"], base["color"]) == ("Unknown", "#808080")


@each_of("stat")
def test_a_shortened_figure_keeps_its_decimals(shown):
    """With none, 1,490,000 reads "1 Mil"."""
    assert (defaults(shown)["unit"], defaults(shown).get("decimals")) != ("short", 0)


@each_of("table")
def test_a_tables_columns_fit_a_laptops_screen(shown):
    headings = shown["transformations"][-1]["options"]["renameByName"].values()
    needed = sum(column(shown, heading).get("custom.width", 150) for heading in headings)
    assert needed <= 1280 * shown["gridPos"]["w"] / 24 - 40


@each_of("state-timeline")
def test_each_band_of_a_timeline_has_room_for_its_name(shown):
    per_page = shown["options"].get("perPage")
    title_and_axis, pages = 80, 32 if per_page else 0
    assert (38 * shown["gridPos"]["h"] - title_and_axis - pages) / (per_page or 1) >= 14


def test_rare_events_and_equal_counts_are_not_drawn_as_lines():
    kinds = {(each["title"], each["type"]) for _, each in PANELS}
    assert {("Disconnects by reason", "bargauge"), ("Members against wanted", "table")} <= kinds
    assert ("Disconnects by reason", "timeseries") not in kinds


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_a_dashboard_begins_with_the_state_of_the_farm(board):
    assert board["panels"][0]["targets"] == panel("farm", "Farm")["targets"]


def test_the_first_screen_says_who_and_why_and_leaves_out_the_internals():
    first = [each for each in BOARDS["farm"]["panels"] if each["gridPos"]["y"] < FIRST_SCREEN]
    assert {"Problems", "Who and why", "Alerts"} <= {each["title"] for each in first}
    assert not re.search(r"farm_(tick|queue|history|resends)|process_", str(first))


def test_every_problem_is_put_into_words():
    [words] = column(panel("farm", "Who and why"), "Problem")["mappings"]
    assert set(words["options"]) == {*PROBLEMS, "farm_gone", "farm_stalled"}


def test_the_weekly_panels_show_a_week_whatever_time_is_chosen():
    titles = ("Scheduled against actual", "Timetable as kept", "Farm seen running", "Farm state")
    assert {panel("fellowships", title)["timeFrom"] for title in titles} == {"7d"}


def test_every_duty_has_a_colour():
    assert set(DUTY_COLOURS) == {duty.name for duty in FullArbiter.DUTIES}
