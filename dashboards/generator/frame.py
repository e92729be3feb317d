"""What the dashboards have in common: variables, links and the grid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from grafana_foundation_sdk.builders import dashboard as builders
from grafana_foundation_sdk.builders.dashboard import DashboardLink, DatasourceVariable, QueryVariable
from grafana_foundation_sdk.models import dashboard as model

from dashboards.generator.panels import DATA_SOURCE, Panel
from dashboards.generator.promql import FARM

_GRID_WIDTH = 24
_SAME_FARM = "${datasource:queryparam}&${farm:queryparam}"


@dataclass(frozen=True)
class Row:
    """Panels side by side. They share the 24 columns equally, unless they are given `widths`."""

    height: int
    panels: Sequence[Panel]
    widths: Sequence[int] = ()


@dataclass(frozen=True)
class Board:
    """One dashboard. A string among its `rows` is the heading of those that follow."""

    title: str
    description: str
    variables: Sequence[QueryVariable]
    rows: Sequence[Row | str]


def dashboard(board: Board, titles: Iterable[str]) -> model.Dashboard:
    """Lay it out, with links to the other `titles`, and variables for the data source and the farm."""
    built = (
        builders.Dashboard(board.title)
        .uid(_uid(board.title))
        .description(board.description)
        .tags(["acfarm"])
        .time("now-1h", "now")
        .refresh("10s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .links([_link(other, f"/d/{_uid(other)}?{_SAME_FARM}") for other in titles if other != board.title])
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
        # `up` outlives the farm's own series, so a farm that is gone can still be chosen.
        .with_variable(_choice("farm", 'up{job="farm"}'))
    )
    for variable in board.variables:
        built.with_variable(variable)
    ids = count(1)
    for row in board.rows:
        if isinstance(row, str):
            built.with_row(builders.Row(row).id(next(ids)))
            continue
        widths = row.widths or [_GRID_WIDTH // len(row.panels)] * len(row.panels)
        for panel, width in zip(row.panels, widths, strict=True):
            built.with_panel(panel.id(next(ids)).height(row.height).span(width))
    return built.build()


def one_of(label: str, metric: str) -> QueryVariable:
    """A variable for one value of the label, in the chosen farm."""
    return _choice(label, f"{metric}{{{FARM}}}")


def any_of(label: str, metric: str) -> QueryVariable:
    """A variable for any values of the label, at first all."""
    everything = model.VariableOption(text="All", value="$__all")
    variable = one_of(label, metric).multi(multi=True).include_all(include_all=True)
    return variable.all_value(".+").current(everything)


def session_url(account: str) -> str:
    """The address of an account's dashboard. `account` is Grafana's name for where its label is."""
    return f"/d/{_uid('Session')}?{_SAME_FARM}&var-account=${{{account}:percentencode}}&${{__url_time_range}}"


def session_link() -> DashboardLink:
    """From a series with an `account` label to that account's dashboard."""
    return _link("Session", session_url("__field.labels.account"))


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
