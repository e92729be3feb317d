"""The Fellowships dashboard: whether they are whole, now and over the week, and what they earn."""

from collections.abc import Mapping

from dashboards.generator import health
from dashboards.generator.frame import Board, Row, any_of, session_url
from dashboards.generator.panels import (
    BANDS_PER_PAGE,
    GREY,
    ZERO_IS_GOOD,
    Column,
    Panel,
    bars,
    figure,
    graph,
    listing,
    named,
    timeline,
    trouble,
)
from dashboards.generator.promql import (
    ACCOUNTS,
    FELLOWSHIPS,
    Always,
    hourly,
    numbered,
    while_running,
)

_STATE_COLOURS = {"idle": GREY, "forming": "orange", "formed": "green", "disbanding": "yellow"}
_SHARING_COLOURS = {"even": "green", "proportional": "yellow", "off": "red"}
_WEEK_COLOURS = {"whole": "green", "short": "orange", "empty": "red"}

_WANTED = f"sum by (fellowship) (farm_fellowship_wanted{{{FELLOWSHIPS}}})"
_MEMBERS = f"sum by (fellowship) (farm_fellowship_members{{{FELLOWSHIPS}}})"
_EMPTY = f"{_WANTED} - {_MEMBERS}"
_STATE = numbered("farm_fellowship_state", FELLOWSHIPS, by="fellowship", label="state", values=_STATE_COLOURS)
_SHARING = numbered(
    "farm_fellowship_sharing", FELLOWSHIPS, by="fellowship", label="sharing", values=_SHARING_COLOURS
)


def build() -> Board:
    """The `account` variable narrows only the panel of XP by account."""
    state = _timeline("State", "Formed when it is as wanted; idle when not wanted.", _STATE, _STATE_COLOURS)
    sharing = _timeline(
        "Sharing", "How XP is shared. Blank while it does not exist.", _SHARING, _SHARING_COLOURS
    )
    durations = [
        _duration("form", "From becoming wanted until formed"),
        _duration("repair", "From ceasing to be formed until formed again"),
    ]
    rows: list[Row | str] = [
        Row(8, [health.farm_state(), *_seats()], widths=(4, 11, 9)),
        "This week",
        Row(8, [each.time_from("7d") for each in _week()], widths=(10, 14)),
        Row(4, [each.time_from("7d") for each in (_uptime(), health.farm_states("Farm state"))], (10, 14)),
        "In the chosen time",
        Row(8, [state, sharing]),
        Row(8, _earnings(), widths=(16, 8)),
        Row(7, durations),
    ]
    variables = [any_of("fellowship", "farm_fellowship_wanted"), any_of("account", "farm_session_state")]
    return Board("Fellowships", "Whether the fellowships are whole, and what they earn.", variables, rows)


def _timeline(title: str, description: str, query: str, colours: Mapping[str, str]) -> Panel:
    return timeline(title, description, "{{fellowship}}", query, colours).per_page(BANDS_PER_PAGE)


def _seats() -> list[Panel]:
    columns = [
        Column("Fellowship", "fellowship"),
        Column("Empty", query=_EMPTY, order="most first", width=90, colours=ZERO_IS_GOOD),
        Column("Members", query=_MEMBERS, width=90),
        Column("Wanted", query=_WANTED, width=80),
        Column("State", query=_STATE, width=100, words=named(_STATE_COLOURS.items())),
    ]
    return [
        listing(
            "Members against wanted",
            "Now, with the shortest first. `farm why fellowship:NAME` gives the reason for an empty seat.",
            columns,
        ),
        trouble(
            "Empty seats",
            "Members that were wanted in each fellowship and were not in it.",
            "{{fellowship}}",
            f"{_EMPTY} > 0",
        ),
    ]


def _hours(query: str) -> Always:
    """The sum of a query's values at each minute in which the farm ran, in hours."""
    return Always(f"(sum_over_time(({while_running(query)})[$__range:1m]) / 60)")


def _week() -> list[Panel]:
    seats = f"({_WANTED} > 0)"
    scheduled = _hours(f"{seats} > bool 0")
    whole = _hours(f"{_MEMBERS} >= bool {seats}")
    filled = Always(f"{_hours(_MEMBERS)} / {_hours(seats)}")
    columns = [
        Column("Fellowship", "fellowship"),
        Column("Scheduled", query=scheduled, unit="suffix:h", decimals=1, width=100),
        Column("Whole", query=whole, unit="suffix:h", decimals=1, width=90),
        Column("Seats filled", query=filled, unit="percentunit", decimals=1, width=120, order="least first"),
    ]
    kept = f"({_MEMBERS} < bool {seats}) + ({_MEMBERS} == bool 0)"
    return [
        listing(
            "Scheduled against actual",
            "The hours in which each fellowship was wanted, and those in which it had every wanted member. "
            "Time when the farm was not running is in neither, as it cannot say what was scheduled then.",
            columns,
        ),
        _timeline(
            "Timetable as kept",
            "Green had every wanted member, orange lacked some, red had none. Blank was not scheduled, "
            "or the farm was not running.",
            kept,
            _WEEK_COLOURS,
        ),
    ]


def _uptime() -> Panel:
    return figure(
        "Farm seen running",
        "Of the week's 168 hours. For the rest it was stalled or gone, or Prometheus did not run.",
        "suffix:h",
        _hours("vector(1)"),
    ).decimals(1)


def _duration(kind: str, span: str) -> Panel:
    # These are rare, and the first may be over before the first scrape, so a rate would often show nothing.
    histogram, where = "farm_fellowship_formation_duration_seconds", f'{FELLOWSHIPS}, kind="{kind}"'
    seconds, times = (f"last_over_time({histogram}_{part}{{{where}}}[$__range])" for part in ("sum", "count"))
    return bars(
        f"Time to {kind}",
        f"{span}: the mean since the farm started, for the six slowest.",
        "s",
        "fellowship",
        Always(f"topk(6, {seconds} / ({times} > 0))"),
    ).no_value("None seen")


def _earnings() -> list[Panel]:
    earned = hourly("farm_session_xp_earned_total", ACCOUNTS)
    return [
        graph(
            "XP per hour",
            "What the farm's characters gained in each fellowship, over the 15 minutes before each moment.",
            "short",
            {"{{fellowship}}": hourly("farm_fellowship_xp_earned_total", FELLOWSHIPS)},
            top=1000,
        ),
        listing(
            "XP per hour by account",
            "Over the last 15 minutes, with the least first. One far below its fellows may be out of range.",
            [
                Column("Account", "account", link=session_url("__data.fields.Account")),
                Column(
                    "XP per hour", query=earned, unit="locale", decimals=0, width=130, order="least first"
                ),
            ],
        ),
    ]
