"""Names for the characters that the farm makes."""

from random import Random

from farm.config.model import Creation

_ONSETS = "bdfghklmnprstvw"
_VOWELS = "aeiou"
_CODAS = "lmnrs"


def name_for(creation: Creation, rng: Random) -> str:
    """The configured name, or the prefix and a word of seven letters, one of two million."""
    if creation.name is not None:
        return creation.name
    word = "".join(rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(3)) + rng.choice(_CODAS)
    return f"{creation.prefix} {word.capitalize()}"
