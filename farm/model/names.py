"""Compares character names as the server does, and any text as a search does."""

import unicodedata

# What a word processor, or a web page, makes of quotation marks.
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def name_key(name: str) -> str:
    """A name as the server matches it: in any case, and with or without the `+` that marks staff."""
    return name.strip().removeprefix("+").casefold()


def same_name(first: str, second: str) -> bool:
    """Whether both name one character."""
    return name_key(first) == name_key(second)


def search_key(text: str) -> str:
    """Text as a search compares it: in any case, and however its accents, spaces and quotes were typed."""
    words = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_QUOTES).split()
    key = " ".join(words)
    return key if key.isprintable() else " ".join("".join(filter(str.isprintable, key)).split())
