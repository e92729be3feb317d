"""What the dashboards have in common: variables, links and the grid."""

from collections.abc import Sequence
from itertools import count

from grafana_foundation_sdk.builders.dashboard import (
    Dashboard,
    DashboardLink,
    DatasourceVariable,
    QueryVariable,
)
from grafana_foundation_sdk.models import dashboard as model

from dashboards.generator.panels import DATA_SOURCE, Panel
from dashboards.generator.promql import FARM

Row = tuple[int, Sequence[Panel]]
"""A height, and the panels that share the width equally."""

_TITLES = ("Farm", "Session", "Fellowships")
_GRID_WIDTH = 24
_SAME_FARM = "${datasource:queryparam}&${farm:queryparam}"


def dashboard(
    title: str, description: str, variables: Sequence[QueryVariable], rows: Sequence[Row]
) -> model.Dashboard:
    """With variables for the data source and the farm before its own."""
    board = (
        Dashboard(title)
        .uid(_uid(title))
        .description(description)
        .tags(["acfarm"])
        .time("now-1h", "now")
        .refresh("10s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .links([_link(other, f"/d/{_uid(other)}?{_SAME_FARM}") for other in _TITLES if other != title])
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
        # `up` outlives the farm's own series, so a farm that is gone can still be chosen.
        .with_variable(_choice("farm", 'up{job="farm"}'))
    )
    for variable in variables:
        board.with_variable(variable)
    ids = count(1)
    for height, panels in rows:
        for panel in panels:
            board.with_panel(panel.id(next(ids)).height(height).span(_GRID_WIDTH // len(panels)))
    return board.build()


def one_of(label: str, metric: str) -> QueryVariable:
    """A variable for one value of the label, in the chosen farm."""
    return _choice(label, f"{metric}{{{FARM}}}")


def any_of(label: str, metric: str) -> QueryVariable:
    """A variable for any values of the label, at first all."""
    everything = model.VariableOption(text="All", value="$__all")
    variable = one_of(label, metric).multi(multi=True).include_all(include_all=True)
    return variable.all_value(".+").current(everything)


def session_link() -> DashboardLink:
    """From a series with an `account` label to that account's dashboard."""
    account = "var-account=${__field.labels.account}"
    return _link("Session", f"/d/{_uid('Session')}?{_SAME_FARM}&{account}&${{__url_time_range}}")


def _choice(label: str, series: str) -> QueryVariable:
    return (
        QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATA_SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def _link(title: str, url: str) -> DashboardLink:
    link = DashboardLink(title).type(model.DashboardLinkType.LINK).icon("dashboard")
    # The SDK's default would tuck the link away in a menu, and its builder cannot unset that.
    link.build().placement = None  # type: ignore[assignment]
    return link.url(url).keep_time(keep_time=True)


def _uid(title: str) -> str:
    return f"acfarm-{title.lower()}"
