"""Words what a search of the stored items has found."""

from farm.model.stored_items import FoundItem
from farm.model.wording import counted, length

HEADINGS = ("Item", "Count", "Holder", "Seen", "Details")

_DAY = 86_400
_JUST_NOW = 120


def cells(item: FoundItem) -> tuple[str, ...]:
    """The item's row under `HEADINGS`."""
    holder = f"{item.character} ({item.account})"
    return item.name, f"{item.count:,}", holder, _age(item.age_seconds), ", ".join(_details(item))


def line(item: FoundItem) -> str:
    """The same, where there is no room for a table."""
    name, count, holder, seen, details = cells(item)
    return f"{count} {name}: {holder}, {seen}; {details}"


def totals(shown: int, matches: int, unappraised: int) -> str:
    """How many were found, and how many may have been missed."""
    found = counted(matches, "item") + (f", of which {shown} are shown" if shown < matches else "")
    if not unappraised:
        return found
    return f"{found}. Not yet appraised: {unappraised} of all that are stored; `farm items refresh` does that"


def _details(item: FoundItem) -> list[str]:
    details = {
        item.kind: True,
        "wielded": item.wielded,
        f"armour level {item.armour}": item.armour,
        f"damage {item.damage} {item.damage_type}".strip(): item.damage,
        f"workmanship {item.workmanship:g}": item.workmanship,
        f"needs level {item.wield_level}": item.wield_level,
        f"needs {item.wield_skill} {item.wield_requirement}": item.wield_skill,
        "enchanted": item.enchanted,
        "not appraised": not item.appraised,
    }
    return [*(words for words, applies in details.items() if applies), *(item.spells or ())]


def _age(seconds: int) -> str:
    if seconds < _JUST_NOW:
        return "just now"
    return f"{length(seconds) if seconds < _DAY else counted(seconds // _DAY, 'day')} ago"
