"""The base of every command."""

from dataclasses import dataclass
from typing import ClassVar

from farm.model.phase import PLAYING, Phase


@dataclass(frozen=True)
class Command:
    """Something for a session to do. Outside `phases` it is refused."""

    phases: ClassVar[frozenset[Phase]] = PLAYING
