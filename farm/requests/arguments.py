"""The kinds of argument that several commands share."""

from typing import Annotated

from pydantic import AfterValidator, Field

from farm.config.values import composed

LONGEST_DURATION = 10 * 365 * 86400


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return composed(text)


Seconds = Annotated[float, Field(ge=0, le=LONGEST_DURATION, allow_inf_nan=False)]
Words = Annotated[str, AfterValidator(_words)]
