"""Account labels, and the numbered ranges that stand for many of them."""

import re

from farm.config.problems import quoted

MAX_ACCOUNTS = 10_000
MAX_LABEL_LENGTH = 50
EVERYONE = "all"

_LABEL = re.compile(r"[a-z0-9_-]+")
_RANGE = re.compile(r"([^{}]*)\{([0-9]+)\.\.([0-9]+)\}([^{}]*)")


def numbers_between(first: str, last: str) -> list[str]:
    """Every number from `first` to `last`, padded with zeros to the width of `first`. Raises `ValueError`."""
    if max(len(first), len(last)) > MAX_LABEL_LENGTH or int(last) - int(first) >= MAX_ACCOUNTS:
        raise ValueError(f"a range holds at most {MAX_ACCOUNTS:,} accounts; narrow it")
    if int(first) > int(last):
        raise ValueError("the range runs backwards; put the lower number first")
    numbers = [str(number).zfill(len(first)) for number in range(int(first), int(last) + 1)]
    if numbers[-1] != last:
        raise ValueError("the ends of the range are padded differently; write 01 to 09, or 1 to 9")
    return numbers


def labels_of(table: str) -> dict[str, str | None]:
    """The labels that an `[accounts.*]` table stands for, with a range's numbers. Raises `ValueError`."""
    if match := _RANGE.fullmatch(table):
        before, first, last, after = match.groups()
        _check_label(before + last + after)
        return {before + number + after: number for number in numbers_between(first, last)}
    if "{" in table or ".." in table:
        raise ValueError('not a range; write one as [accounts."hand{01..27}"]')
    _check_label(table)
    return {table: None}


def _check_label(label: str) -> None:
    if label == EVERYONE:
        raise ValueError(f"{quoted(EVERYONE)} means every account, so it cannot be a label; choose another")
    if not _LABEL.fullmatch(label) or len(label) > MAX_LABEL_LENGTH:
        raise ValueError(
            f"a label is 1 to {MAX_LABEL_LENGTH} of a-z, 0-9, _ and -; "
            'give the name that the server knows as login = "..."'
        )
