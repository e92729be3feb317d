"""Orders fellowships' members for a server's places. The planner, the plan and the check share the rule."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def seat_order(fellowships: Iterable[tuple[Sequence[T], int | None]], places: float) -> list[T]:
    """Put the members of the fellowships that fit before those of the others.

    Each fellowship comes with its `min_members`, in order of precedence. Without one, it has to fit whole.
    """
    fitting: list[T] = []
    others: list[T] = []
    for members, min_members in fellowships:
        needed = min(len(members), min_members or len(members))
        (fitting if len(fitting) + needed <= places else others).extend(members)
    return fitting + others
