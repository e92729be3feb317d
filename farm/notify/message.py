"""Declares the message that passes from what decides to what sends."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Message:
    """What a person is told, in plain text that is not escaped."""

    title: str
    body: str
    level: Literal["problem", "over", "info"]
