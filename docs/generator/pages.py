"""Fills in the generated parts of the manual's pages.

A page asks for a part with two lines, and whatever stands between them is replaced:

    <!-- generated: NAME -->
    <!-- end generated -->
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from docs.generator import commands, events, items, metrics
from docs.generator.config import CONFIG_PARTS

DOCS = Path(__file__).parents[1]

Parts = Mapping[str, Callable[[], str]]

PARTS: Parts = {
    "farm commands": commands.farm_commands,
    "control commands": commands.control_commands,
    **CONFIG_PARTS,
    "event kinds": events.kinds,
    "item properties": items.properties,
    "metrics per account": metrics.per_account,
    "metrics per fellowship": metrics.per_fellowship,
    "metrics per behaviour": metrics.per_behaviour,
    "metrics for the farm": metrics.for_the_farm,
}
"""Each part's name, and the function that gives its Markdown."""

_MARKED = re.compile(r"^<!-- generated: (.+?) -->\n(?s:.*?)^<!-- end generated -->$", re.MULTILINE)
_OPENING = re.compile(r"^<!-- generated: (.+?) -->$", re.MULTILINE)


def names_in(text: str) -> list[str]:
    """The parts that a page asks for."""
    return _OPENING.findall(text)


def filled(text: str, parts: Parts) -> str:
    """The page with its parts up to date. Raises `ValueError` for a marker that is wrong."""
    closed = _MARKED.findall(text)
    for name in names_in(text):
        if name not in parts:
            raise ValueError(f"no part is called {name!r}; add it to PARTS in docs/generator/pages.py")
        if name not in closed:
            raise ValueError(f"the part {name!r} needs a pair of markers to itself")
    return _MARKED.sub(
        lambda marked: f"<!-- generated: {marked[1]} -->\n\n{parts[marked[1]]()}\n\n<!-- end generated -->",
        text,
    )


def pages() -> dict[Path, str]:
    """Every page of the manual, as it stands."""
    return {path: path.read_text(encoding="utf-8") for path in sorted(DOCS.rglob("*.md"))}


def stale_pages() -> dict[Path, str]:
    """The pages that are out of date, each with the text that it should have."""
    return {path: fresh for path, text in pages().items() if (fresh := filled(text, PARTS)) != text}
