"""Words the phrases that the output of several layers shares."""


def counted(number: int, noun: str) -> str:
    """Give the number with its noun, as in `1 account` or `2 accounts`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
