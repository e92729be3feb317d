"""Labels and server names, made from any text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from farm.config.labels import EVERYONE, MAX_LABEL_LENGTH

_ROOM_FOR_A_NUMBER = len("-99999")


def slug(text: str) -> str:
    """`Tarn's Reach` as `tarns-reach`, and `Zoë` as `zoe`. It can be empty."""
    plain = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9_-]+", "-", plain.replace("'", "")).strip("-")[:MAX_LABEL_LENGTH]


def names_for(text: str, fallback: str) -> Iterator[str]:
    """Valid names for `text`, the best first and without end."""
    base = slug(text) or fallback
    if base != EVERYONE:
        yield base
    for number in count(2):
        yield f"{base[: MAX_LABEL_LENGTH - _ROOM_FOR_A_NUMBER]}-{number}"
