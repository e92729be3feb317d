"""The Fellowships dashboard: whether they are whole, and what they earn."""

from collections.abc import Mapping

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.generator.frame import Row, any_of, dashboard, session_link
from dashboards.generator.panels import Panel, bars, graph, steps, timeline
from dashboards.generator.promql import ACCOUNTS, FELLOWSHIPS, hourly, numbered

_STATE_COLOURS = {"idle": "#808080", "forming": "orange", "formed": "green", "disbanding": "yellow"}
_SHARING_COLOURS = {"even": "green", "proportional": "yellow", "off": "red"}


def build() -> Dashboard:
    """The `account` variable narrows only the panel of XP by account."""
    members = steps(
        "Members against wanted",
        "A gap between a fellowship's two lines is empty seats. `farm why fellowship:NAME` gives the reason.",
        {
            "{{fellowship}}": f"farm_fellowship_members{{{FELLOWSHIPS}}}",
            "{{fellowship}} wanted": f"farm_fellowship_wanted{{{FELLOWSHIPS}}}",
        },
    )
    state = _timeline(
        "state", "Formed when every wanted member is in it; idle when not wanted.", _STATE_COLOURS
    )
    sharing = _timeline("sharing", "How XP is shared. Blank while it does not exist.", _SHARING_COLOURS)
    durations = [
        _duration("form", "From becoming wanted until formed"),
        _duration("repair", "From ceasing to be formed until formed again"),
    ]
    rows: list[Row] = [(9, [members]), (8, [state, sharing]), (7, durations), (9, _earnings())]
    variables = [any_of("fellowship", "farm_fellowship_wanted"), any_of("account", "farm_session_state")]
    return dashboard("Fellowships", "Whether the fellowships are whole, and what they earn.", variables, rows)


def _timeline(label: str, description: str, colours: Mapping[str, str]) -> Panel:
    query = numbered(f"farm_fellowship_{label}", FELLOWSHIPS, by="fellowship", label=label, values=colours)
    return timeline(label.capitalize(), description, "{{fellowship}}", query, colours)


def _duration(kind: str, span: str) -> Panel:
    # These are rare, and the first may be over before the first scrape, so a rate would often show nothing.
    histogram, where = "farm_fellowship_formation_duration_seconds", f'{FELLOWSHIPS}, kind="{kind}"'
    return bars(
        f"Time to {kind}",
        f"{span}: the mean since the farm started.",
        "s",
        "{{fellowship}}",
        f"{histogram}_sum{{{where}}} / ({histogram}_count{{{where}}} > 0)",
    ).no_value("None yet")


def _earnings() -> list[Panel]:
    return [
        graph(
            "XP per hour",
            "What the farm's characters gained in each fellowship, over the 15 minutes before each moment.",
            "short",
            {"{{fellowship}}": hourly("farm_fellowship_xp_earned_total", FELLOWSHIPS)},
        ),
        graph(
            "XP per hour by account",
            "For the chosen accounts, whichever fellowship they are in. One far below its fellows may be "
            "out of range.",
            "short",
            {"{{account}}": hourly("farm_session_xp_earned_total", ACCOUNTS)},
        ).data_links([session_link()]),
    ]
