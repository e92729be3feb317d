"""The kinds of panel. Each must be given a description, and has a unit."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.builders.common import ReduceDataOptions, VizLegendOptions, VizTooltipOptions
from grafana_foundation_sdk.builders.dashboard import FieldColor, ThresholdsConfig
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import (
    DataTransformerConfig,
    FieldColorModeId,
    Threshold,
    ThresholdsMode,
    ValueMap,
    ValueMappingResult,
)
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from dashboards.generator.promql import numbered

DATA_SOURCE = common.DataSourceRef(type_val="prometheus", uid="${datasource}")
Panel = bargauge.Panel | stat.Panel | statetimeline.Panel | table.Panel | timeseries.Panel
_Kind = TypeVar("_Kind", bargauge.Panel, stat.Panel, statetimeline.Panel, table.Panel, timeseries.Panel)

_ACCOUNT_COLOURS = {
    "offline": "#808080",
    "queued": "super-light-blue",
    "connecting": "light-blue",
    "selecting": "blue",
    "entering": "dark-blue",
    "portal": "purple",
    "in_world": "green",
    "logging_off": "yellow",
    "backoff": "orange",
    "released": "super-light-purple",
    "failed": "red",
}


def graph(title: str, description: str, unit: str, lines: Mapping[str, str]) -> timeseries.Panel:
    """Values over time. `lines` has each query under its legend."""
    legend = VizLegendOptions().show_legend(show_legend=True).display_mode(common.LegendDisplayMode.LIST)
    return (
        _described(timeseries.Panel(), title, description, unit)
        .targets([_query(*line, place).range() for place, line in enumerate(lines.items())])
        .min(0)
        .fill_opacity(10)
        .legend(legend.placement(common.LegendPlacement.BOTTOM))
        .tooltip(VizTooltipOptions().mode(common.TooltipDisplayMode.MULTI).sort(common.SortOrder.DESCENDING))
    )


def steps(title: str, description: str, lines: Mapping[str, str]) -> timeseries.Panel:
    """A graph of whole numbers."""
    panel = graph(title, description, "short", lines)
    return panel.decimals(0).line_interpolation(common.LineInterpolation.STEP_AFTER)


def figure(
    title: str, description: str, unit: str, query: str, colours: Mapping[float | None, str] | None = None
) -> stat.Panel:
    """One present value. `colours` has the value from which each applies, starting with None."""
    thresholds = [Threshold(value, colour) for value, colour in (colours or {None: "text"}).items()]
    return (
        _described(stat.Panel(), title, description, unit)
        .with_target(_query(title, query).instant())
        .reduce_options(ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(common.BigValueGraphMode.NONE)
        .thresholds(ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(thresholds))
    )


def bars(title: str, description: str, unit: str, legend: str, query: str) -> bargauge.Panel:
    """Present values, to compare."""
    return (
        _described(bargauge.Panel(), title, description, unit)
        .with_target(_query(legend, query).instant())
        .reduce_options(ReduceDataOptions().calcs(["lastNotNull"]))
        .min(0)
        .orientation(common.VizOrientation.HORIZONTAL)
        .display_mode(common.BarGaugeDisplayMode.BASIC)
        .color_scheme(FieldColor().mode(FieldColorModeId.FIXED).fixed_color("blue"))
    )


def listing(title: str, description: str, query: str, columns: Mapping[str, str]) -> table.Panel:
    """A row for each present series. `columns` has the heading of each label to show."""
    layout = {
        "includeByName": dict.fromkeys(columns, True),
        "indexByName": {label: place for place, label in enumerate(columns)},
        "renameByName": dict(columns),
    }
    return (
        _described(table.Panel(), title, description, "none")
        .with_target(_query(title, query).instant().format(PromQueryFormat.TABLE))
        .with_transformation(DataTransformerConfig(id_val="organize", options=layout))
    )


def timeline(
    title: str, description: str, legend: str, query: str, colours: Mapping[str, str]
) -> statetimeline.Panel:
    """A band for each series of a `numbered` query, whose values are the keys of `colours`."""
    names = {
        str(place): ValueMappingResult(text=name, color=colour, index=place)
        for place, (name, colour) in enumerate(colours.items())
    }
    return (
        _described(statetimeline.Panel(), title, description, "none")
        .with_target(_query(legend, query).range())
        .mappings([ValueMap(names)])
        # The default scheme, thresholds, would merge the states into one band.
        .color_scheme(FieldColor().mode(FieldColorModeId.PALETTE_CLASSIC))
        .merge_values(merge_values=True)
        .show_value(common.VisibilityMode.AUTO)
        .per_page(40)
    )


def account_states(title: str, where: str) -> statetimeline.Panel:
    """The timeline of the accounts that `where` selects."""
    return timeline(
        title,
        "Green is in the world, grey is not wanted, orange waits to try again, red has failed. "
        "`farm why ACCOUNT` gives the reasons.",
        "{{account}}",
        numbered("farm_session_state", where, by="account", label="state", values=_ACCOUNT_COLOURS),
        _ACCOUNT_COLOURS,
    )


def _described(panel: _Kind, title: str, description: str, unit: str) -> _Kind:
    return panel.title(title).description(description).unit(unit).datasource(DATA_SOURCE)


def _query(legend: str, text: str, place: int = 0) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(DATA_SOURCE).ref_id(ascii_uppercase[place])
    return query.expr(text).legend_format(legend)
