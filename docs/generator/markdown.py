"""Builds the Markdown that the generated parts share."""

from collections.abc import Iterable, Sequence


def code(text: object) -> str:
    """The text as inline code."""
    return f"`{text}`"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table. A cell may hold `|` and line breaks."""
    return "\n".join([_row(headings), "|" + "---|" * len(headings), *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"
