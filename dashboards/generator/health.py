"""The panels that say whether anything is wrong, with whom, and why. Every dashboard begins with some."""

from grafana_foundation_sdk.builders import statetimeline
from grafana_foundation_sdk.models.common import BigValueColorMode
from grafana_foundation_sdk.models.dashboard import ValueMap, ValueMappingResult

from dashboards.generator.frame import session_url
from dashboards.generator.panels import GREY, Column, Panel, figure, listing, named, timeline, trouble
from dashboards.generator.promql import FARM, RUNNING, STALLED, Always, labelled, numbered, while_running

_FARM_COLOURS = {"Gone": "dark-red", "Stalled": "red", "Not ready": "orange", "Ready": "green"}
_FARM_STATE = Always(f'max(2 + {RUNNING} or 1 + 0 * farm_ready{{{FARM}}} or 0 * up{{job="farm", {FARM}}})')
_FARM_MEANING = (
    "Ready when every wanted account and fellowship is as wanted. Stalled when it answers but serves no "
    "session. Gone when it does not answer."
)

_ACCOUNT_COLOURS = {
    "offline": GREY,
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

_NEEDS_YOU = {
    "farm_gone": "The farm does not answer. Try: farm status",
    "farm_stalled": "The farm has stalled. Restart it",
    "wrong_password": "Wrong password. Correct it, then: farm reload",
    "taken_over": "Someone else logged in. Afterwards: farm resume ACCOUNT",
    "banned": "Banned. Once that is settled: farm up ACCOUNT",
    "booted": "Booted from the server. Once that is settled: farm up ACCOUNT",
    "bad_account": "The server rejects the account's name",
    "wrong_version": "The server wants another version of the client",
    "no_character": "No character to play. Try: farm why ACCOUNT",
    "creation_refused": "The server would not create the character",
    "name_refused": "The server refused the character's name",
    "max_sessions": "More accounts are wanted than max_sessions allows",
}
_MAY_PASS = {
    "server_unavailable": "Its server is down, full or out of reach",
    "logging_in": "Logging in",
    "not_in_fellowship": "Not in its fellowship. Try: farm why fellowship:NAME",
    "duty_blocked": "Its duty cannot be done. Try: farm why ACCOUNT",
    "account_in_use": "The account is in use, perhaps by an earlier session",
    "entry_refused": "The server did not let the character in",
    "handshake": "The login was not completed",
    "internal_error": "An error in the farm. See its log",
    "messages_lost": "Messages from the server were lost",
    "no_address": "The server's name cannot be looked up",
    "no_answer": "The server did not answer the login",
    "no_socket": "The farm could not open a socket",
    "overflow": "The connection had too much waiting",
    "server_down": "The server is shutting down",
    "server_error": "The server reported a fault of its own",
    "server_full": "The server is full or closed",
    "silence": "The server fell silent",
    "stalled": "The connection stalled",
    "stuck": "Stuck while logging in, in a portal or logging off",
}


def farm_state() -> Panel:
    """Whether the rest of a dashboard can be believed."""
    panel = figure("Farm", _FARM_MEANING, "none", _FARM_STATE)
    return panel.mappings([ValueMap(named(_FARM_COLOURS.items()))]).color_mode(BigValueColorMode.BACKGROUND)


def farm_states(title: str) -> statetimeline.Panel:
    """The same over time, which explains the blanks in other panels."""
    return timeline(title, _FARM_MEANING, "farm", _FARM_STATE, _FARM_COLOURS)


def problems(where: str) -> Panel:
    """The accounts that `where` selects, each with its problem. Those that need a person come first."""
    problem = f"farm_session_problem{{{where}}}"
    ranked = f'2 * farm_session_problem{{{where}, problem=~"{"|".join(_NEEDS_YOU)}"}} or {problem}'
    stalled = labelled(STALLED, "problem", "farm_stalled")
    gone = labelled(f"vector(1) unless on () farm_ready{{{FARM}}}", "problem", "farm_gone")
    rows = labelled(f"{while_running(ranked)} or {stalled} or {gone}", "account", "all")
    words = {
        name: ValueMappingResult(text=text, color=colour)
        for colour, texts in (("red", _NEEDS_YOU), ("orange", _MAY_PASS))
        for name, text in texts.items()
    }
    columns = [
        Column("Account", "account", width=150, link=session_url("__data.fields.Account")),
        Column("Problem", "problem", words=words),
    ]
    description = "Red needs you; orange may pass by itself. `farm why ACCOUNT` gives the whole story."
    return listing("Who and why", description, columns, Always(f"sort_desc({rows})")).no_value("No problems")


def problem_counts(where: str) -> Panel:
    """The same over time. A stalled or missing farm has a band too, so that it never reads "None seen"."""
    counts = while_running(f"count by (problem) (farm_session_problem{{{where}}})")
    stalled = labelled(f"count({STALLED})", "problem", "farm_stalled")
    gone = labelled(f'count(up{{job="farm", {FARM}}} == 0)', "problem", "farm_gone")
    description = "How many accounts had each problem, and when the farm itself was stalled or gone."
    return trouble(
        "Problems over time", description, "{{problem}}", Always(f"{counts} or {stalled} or {gone}")
    )


def alerts() -> Panel:
    """The alerts of the chosen farm, each with the account or the fellowship that it concerns."""
    joined = f'label_join(ALERTS{{{FARM}}}, "subject", "", "account", "fellowship")'
    states = {"firing": ValueMappingResult(color="red"), "pending": ValueMappingResult(color="orange")}
    columns = [
        Column("Alert", "alertname", width=150),
        Column("For", "subject"),
        Column("State", "alertstate", width=90, words=states, order="least first"),
    ]
    description = "An alert is pending until its condition has lasted long enough, then firing."
    rows = Always(labelled(joined, "subject", "the farm"))
    return listing("Alerts", description, columns, rows).no_value("No alerts")


def account_states(title: str, where: str) -> statetimeline.Panel:
    """The timeline of the accounts that `where` selects."""
    return timeline(
        title,
        "Green is in the world, grey is not wanted, orange waits to try again, red has failed. "
        "Blank while the farm was stalled or gone.",
        "{{account}}",
        numbered("farm_session_state", where, by="account", label="state", values=_ACCOUNT_COLOURS),
        _ACCOUNT_COLOURS,
    )
