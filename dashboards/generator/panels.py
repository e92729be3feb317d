"""The kinds of panel. Each must be given a description, and has a unit.

A panel shows nothing of a time when the farm was stalled or gone, unless its query is `Always`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Literal, TypeVar

from grafana_foundation_sdk.builders import bargauge, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.builders.common import (
    ReduceDataOptions,
    TableSortByFieldState,
    VizLegendOptions,
    VizTooltipOptions,
)
from grafana_foundation_sdk.builders.dashboard import FieldColor, ThresholdsConfig
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import (
    DataTransformerConfig,
    DynamicConfigValue,
    FieldColorModeId,
    Threshold,
    ThresholdsMode,
    ValueMap,
    ValueMappingResult,
)
from grafana_foundation_sdk.models.prometheus import PromQueryFormat, QueryEditorMode

from dashboards.generator.promql import Always, while_running

DATA_SOURCE = common.DataSourceRef(type_val="prometheus", uid="${datasource}")
Panel = bargauge.Panel | stat.Panel | statetimeline.Panel | table.Panel | timeseries.Panel
_Kind = TypeVar("_Kind", bargauge.Panel, stat.Panel, statetimeline.Panel, table.Panel, timeseries.Panel)

GREY = "#808080"
BANDS_PER_PAGE = 8
PER_MINUTE = "suffix:/min"

Colours = Mapping[float, str]
"""Each colour, under the value from which it applies."""

ZERO_IS_GOOD: Colours = {0: "green", 1: "red"}


def graph(
    title: str, description: str, unit: str, lines: Mapping[str, str], *, top: float
) -> timeseries.Panel:
    """Values over time. `lines` has each query under its legend.

    The axis reaches at least to `top`. Grafana would give a line of zeros an axis to 100, or to 10000%.
    """
    legend = VizLegendOptions().show_legend(show_legend=True).display_mode(common.LegendDisplayMode.LIST)
    return (
        _described(timeseries.Panel(), title, description, unit)
        .targets([_query(*line, place).range() for place, line in enumerate(lines.items())])
        .min(0)
        .axis_soft_max(top)
        .line_width(2)
        .show_points(common.VisibilityMode.NEVER)
        .legend(legend.placement(common.LegendPlacement.BOTTOM))
        .tooltip(VizTooltipOptions().mode(common.TooltipDisplayMode.MULTI).sort(common.SortOrder.DESCENDING))
    )


def steps(title: str, description: str, lines: Mapping[str, str]) -> timeseries.Panel:
    """A graph of whole numbers."""
    panel = graph(title, description, "short", lines, top=5)
    return panel.decimals(0).line_interpolation(common.LineInterpolation.STEP_AFTER)


def coloured(colour: str, *, fill: int = 0) -> list[DynamicConfigValue]:
    """The properties that give one of a graph's lines its colour, and an opacity to the area under it."""
    fixed = FieldColor().mode(FieldColorModeId.FIXED).fixed_color(colour).build()
    return [DynamicConfigValue("color", fixed), DynamicConfigValue("custom.fillOpacity", fill)]


def figure(title: str, description: str, unit: str, query: str, colours: Colours | None = None) -> stat.Panel:
    """One present value."""
    return (
        _described(stat.Panel(), title, description, unit)
        .with_target(_query(title, query).instant())
        .reduce_options(ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(common.BigValueGraphMode.NONE)
        .thresholds(_thresholds(colours or {0: "text"}))
        .no_value("Unknown")
    )


def bars(title: str, description: str, unit: str, label: str, query: str) -> bargauge.Panel:
    """Present values to compare, largest first, each named by its `label`."""
    ranked = type(query)(f"sort_desc({query})")
    return (
        _described(bargauge.Panel(), title, description, unit)
        .with_target(_query("{{" + label + "}}", ranked).instant())
        .reduce_options(ReduceDataOptions().calcs(["lastNotNull"]))
        # Grafana names a lone bar only if it has a display name.
        .display_name(f"${{__field.labels.{label}}}")
        .min(0)
        .max_viz_height(32)
        .sizing(common.BarGaugeSizing.MANUAL)
        .name_placement(common.BarGaugeNamePlacement.LEFT)
        .orientation(common.VizOrientation.HORIZONTAL)
        .display_mode(common.BarGaugeDisplayMode.BASIC)
        .color_scheme(FieldColor().mode(FieldColorModeId.FIXED).fixed_color("blue"))
    )


@dataclass(frozen=True)
class Column:
    """A column of a `listing`. It shows a label of the rows, or else the values of a query of its own."""

    heading: str
    label: str = ""
    query: str = ""
    unit: str = "none"
    decimals: int | None = None
    width: int | None = None
    words: Mapping[str, ValueMappingResult] = field(default_factory=dict)
    """What to show in place of each value."""
    colours: Colours | None = None
    link: str = ""
    order: Literal["least first", "most first"] | None = None

    def properties(self) -> list[DynamicConfigValue]:
        coloured = self.colours or any(each.color for each in self.words.values())
        wanted = {
            "unit": self.unit if self.query else "string",
            "decimals": self.decimals,
            "custom.width": self.width,
            "custom.cellOptions": {"type": "color-text"} if coloured else None,
            "mappings": [ValueMap(dict(self.words))] if self.words else None,
            "thresholds": _thresholds(self.colours).build() if self.colours else None,
            "links": [{"title": self.heading, "url": self.link}] if self.link else None,
        }
        return [DynamicConfigValue(name, value) for name, value in wanted.items() if value is not None]


def listing(title: str, description: str, columns: Sequence[Column], rows: str = "") -> table.Panel:
    """A row for each present series of `rows`, or of the columns' queries, whose labels must agree."""
    queries = [rows] if rows else [column.query for column in columns if column.query]
    # Grafana names the values after their query only if there are several.
    values = iter([f"Value #{letter}" for letter in ascii_uppercase] if len(queries) > 1 else ["Value"])
    headings = {column.label or next(values): column.heading for column in columns}
    layout = {
        "includeByName": dict.fromkeys(headings, True),
        "indexByName": {name: place for place, name in enumerate(headings)},
        "renameByName": headings,
    }
    panel = (
        _described(table.Panel(), title, description, "none")
        .targets([_query(title, q, n).instant().format(PromQueryFormat.TABLE) for n, q in enumerate(queries)])
        .with_transformation(DataTransformerConfig(id_val="merge", options={}))
        .with_transformation(DataTransformerConfig(id_val="organize", options=layout))
    )
    for column in columns:
        panel.override_by_name(column.heading, column.properties())
        if column.order:
            panel.sort_by(
                [TableSortByFieldState().display_name(column.heading).desc(column.order == "most first")]
            )
    return panel


def timeline(
    title: str, description: str, legend: str, query: str, colours: Mapping[str, str]
) -> statetimeline.Panel:
    """A band for each series of a query whose values are places in `colours`, as `numbered` gives them."""
    panel = (
        _described(statetimeline.Panel(), title, description, "none")
        .with_target(_query(legend, query).range())
        .mappings([ValueMap(named(colours.items()))])
        # The default scheme, thresholds, would merge the states into one band.
        .color_scheme(FieldColor().mode(FieldColorModeId.PALETTE_CLASSIC))
        .merge_values(merge_values=True)
        .show_value(common.VisibilityMode.AUTO)
        .legend(VizLegendOptions().show_legend(show_legend=False))
    )
    # The SDK's default would put page buttons under a single band, and its builder cannot unset that.
    panel.build().options.per_page = None  # type: ignore[attr-defined]
    return panel


def trouble(title: str, description: str, legend: str, query: str) -> statetimeline.Panel:
    """An orange band for each series while it exists, with its value. Lines would hide each other."""
    orange = FieldColor().mode(FieldColorModeId.FIXED).fixed_color("orange")
    panel = timeline(title, description, legend, query, {})
    return panel.color_scheme(orange).per_page(BANDS_PER_PAGE).no_value("None seen")


def named(colours: Iterable[tuple[str, str]]) -> dict[str, ValueMappingResult]:
    """The name and the colour to show for each number, from 0."""
    return {
        str(place): ValueMappingResult(text=name, color=colour, index=place)
        for place, (name, colour) in enumerate(colours)
    }


def _thresholds(colours: Colours) -> ThresholdsConfig:
    # The first step is also the colour of no data.
    levels = [Threshold(None, GREY), *(Threshold(value, colour) for value, colour in colours.items())]
    return ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(levels)


def _described(panel: _Kind, title: str, description: str, unit: str) -> _Kind:
    return panel.title(title).description(description).unit(unit).datasource(DATA_SOURCE)


def _query(legend: str, text: str, place: int = 0) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(DATA_SOURCE).ref_id(ascii_uppercase[place])
    expression = text if isinstance(text, Always) else while_running(text)
    return query.expr(expression).legend_format(legend).editor_mode(QueryEditorMode.CODE)
