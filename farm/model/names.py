"""Compares character names as the server does."""


def name_key(name: str) -> str:
    """A name as the server matches it: in any case, and with or without the `+` that marks staff."""
    return name.strip().removeprefix("+").casefold()


def same_name(first: str, second: str) -> bool:
    """Whether both name one character."""
    return name_key(first) == name_key(second)
