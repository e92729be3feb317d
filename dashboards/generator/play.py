"""The Play dashboard: what the characters are doing, and what comes of it."""

from dashboards.generator import health
from dashboards.generator.frame import Board, Row, any_of, session_link, session_url
from dashboards.generator.panels import (
    BANDS_PER_PAGE,
    GREY,
    PER_MINUTE,
    ZERO_IS_GOOD,
    Colours,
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
from dashboards.generator.promql import ACCOUNTS, Always, counted, hourly, numbered, or_zero, per_minute

DUTY_COLOURS = {
    "heal": "green",
    "leave_academy": "super-light-purple",
    "fight": "red",
    "recover": "dark-orange",
    "buff": "purple",
    "loot": "yellow",
    "merge": "super-light-yellow",
    "restock": "orange",
    "spend": "super-light-green",
    "follow": "light-blue",
    "route": "blue",
    "hunt": "super-light-blue",
}
_BANDS = {"idle": GREY} | DUTY_COLOURS
_WORST = 5

_PLAYING = f"max by (account) (farm_session_online{{{ACCOUNTS}}} == 1)"
_DUTY = (
    numbered("farm_session_duty", ACCOUNTS, by="account", label="duty", values=_BANDS) + f" or 0 * {_PLAYING}"
)
_BUFFS = f"max by (account) (farm_session_buffs_missing{{{ACCOUNTS}}})"
_BEHIND = f"max by (account) (farm_session_follow_distance_meters{{{ACCOUNTS}}})"
_FAILED = f'{ACCOUNTS}, outcome="failed"'


def build() -> Board:
    """The yield first, then each character, then what holds them up."""
    duties = timeline(
        "Duties",
        "Each character's duty at each scrape, so a short one may be missed. Blank while it is offline.",
        "{{account}}",
        _DUTY,
        _BANDS,
    )
    rows: list[Row | str] = [
        Row(4, [health.farm_state(), *_headlines()]),
        Row(13, [_characters(), _xp()], widths=(16, 8)),
        "In the chosen time",
        Row(9, [duties.per_page(BANDS_PER_PAGE + 1), _pace()], widths=(16, 8)),
        Row(8, _hindrances()),
    ]
    description = 'Duties, buffs, following and hunting. It needs metrics_detail = "full".'
    return Board("Play", description, [any_of("account", "farm_session_state")], rows)


def _total(name: str) -> str:
    return f"farm_session_{name}_total"


def _in_range(name: str, by: str = "") -> str:
    """The chosen time's count, which is 0 wherever the counter is served and has not risen."""
    served = f"0 * sum by ({by}) ({_total(name)}{{{ACCOUNTS}}})"
    return f"{counted(_total(name), ACCOUNTS, by=by)} or {served}"


def _headlines() -> list[Panel]:
    def tally(title: str, meaning: str, name: str, colours: Colours | None = None) -> Panel:
        return figure(title, f"{meaning} in the chosen time.", "locale", _in_range(name), colours)

    blocked = or_zero(f'count(farm_session_problem{{{ACCOUNTS}, problem="duty_blocked"}})')
    return [
        figure(
            "Duties blocked",
            "Characters whose duty cannot be done now. `farm status` says why.",
            "none",
            blocked,
            {0: "green", 1: "orange"},
        ),
        tally("XP", "Earned", "xp_earned"),
        tally("Kills", "Killing blows", "kills"),
        tally("Loot", "Items and stacks taken from corpses", "items_looted"),
        tally("Deaths", "Of the characters", "deaths", ZERO_IS_GOOD),
    ]


def _characters() -> Panel:
    earned = f"sum by (account) ({hourly(_total('xp_earned'), ACCOUNTS)})"
    columns = [
        Column("Account", "account", link=session_url("__data.fields.Account"), order="least first"),
        Column("Duty", query=_DUTY, width=110, words=named(_BANDS.items())),
        Column("Buffs missing", query=_BUFFS, width=115, colours={0: "text", 1: "orange"}),
        Column("Behind", query=_BEHIND, unit="lengthm", decimals=0, width=80),
        Column("XP per hour", query=earned, unit="locale", decimals=0, width=110),
        Column("Kills", query=_in_range("kills", "account"), unit="locale", width=70),
        Column("Loot", query=_in_range("items_looted", "account"), unit="locale", width=70),
        Column("Deaths", query=_in_range("deaths", "account"), width=80, colours={0: "text", 1: "red"}),
    ]
    description = (
        "Duty, buffs and the distance to the leader are of this moment, XP is over the last 15 minutes, "
        "and the counts are of the chosen time."
    )
    return listing("Characters", description, columns)


def _xp() -> Panel:
    return graph(
        "XP earned",
        "By the chosen accounts since the farm started. It is flat while they earn nothing.",
        "short",
        {"XP": f"sum({_total('xp_earned')}{{{ACCOUNTS}}})"},
        top=1000,
    )


def _pace() -> Panel:
    lines = {"kills": "kills", "loot": "items_looted"}
    return graph(
        "Kills and loot",
        "Of the chosen accounts together.",
        PER_MINUTE,
        {legend: f"sum({per_minute(_total(name), ACCOUNTS)})" for legend, name in lines.items()},
        top=5,
    )


def _hindrances() -> list[Panel]:
    return [
        trouble(
            "Buffs missing",
            "The lines that each character should have had, and lacked. `farm buffs ACCOUNT` says why.",
            "{{account}}",
            f"{_BUFFS} > 0",
        ),
        graph(
            "Distance behind the leader",
            f"In a straight line, for the {_WORST} followers who were furthest behind at each moment.",
            "lengthm",
            {"{{account}}": f"topk({_WORST}, {_BEHIND})"},
            top=10,
        )
        .data_links([session_link()])
        .no_value("Nobody follows"),
        bars(
            "Failed actions",
            "In the chosen time. A few are normal: spells fizzle, and monsters die before a blow lands.",
            "none",
            "action",
            Always(counted(_total("actions"), _FAILED, by="action")),
        ).no_value("None seen"),
    ]
