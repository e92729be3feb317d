"""The answer of `farm items list`, put into tables."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from farm.cli.orders import Result
from farm.cli.output import table


def render_carried(results: Sequence[Result]) -> RenderableType:
    """A row for each account, and for a single one also a row for each item."""
    totals = table(
        ("Account", "Items", "Free slots", "Pyreals", "Burden"),
        (
            (
                each["account"],
                len(each["items"]),
                each["free_slots"],
                f"{each['coins']:,}",
                f"{each['burden']:,} of {each['capacity']:,}",
            )
            for each in results
        ),
    )
    if len(results) > 1 or not results[0]["items"]:
        return totals
    rows = (
        (
            each["name"],
            f"{each['count']:,}",
            "wielded" if each["wielded"] else each["pack"],
            f"{each['value']:,}",
            f"{each['burden']:,}",
            f"0x{each['guid']:08X}",
        )
        for each in results[0]["items"]
    )
    return Group(table(("Item", "Count", "Where", "Value", "Burden", "Guid"), rows), "", totals)
