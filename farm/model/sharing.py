"""How levels decide a fellowship's sharing of XP.

See docs/internals/protocol/fellowship.md, sections 3 and 5.
"""

from collections.abc import Collection
from enum import StrEnum

ALWAYS_EVEN_FROM = 50
EVEN_WITHIN = 5
SHARED_WITHIN = 10


class Sharing(StrEnum):
    """How XP is divided."""

    EVEN = "even"
    PROPORTIONAL = "proportional"
    OFF = "off"


def sharing_for(leader: int, levels: Collection[int]) -> Sharing:
    """What ACE's default rules allow for these levels."""
    spread = max(abs(level - leader) for level in levels)
    if min(levels) >= ALWAYS_EVEN_FROM or spread <= EVEN_WITHIN:
        return Sharing.EVEN
    return Sharing.PROPORTIONAL if spread <= SHARED_WITHIN else Sharing.OFF


def client_splits_evenly(leader: int, levels: Collection[int]) -> bool:
    """Whether the retail client shows an even split. It does not know that sharing can stop altogether."""
    return sharing_for(leader, levels) is Sharing.EVEN
